"""Scores the first cause on programs with one known mistake in a collective, a window or a file."""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from collective_mistakes import MISTAKES, grade, snapshot_of  # noqa: E402
from harness import mpiq  # noqa: E402
from runtimes import named  # noqa: E402
from settled import causes_in, diagnosis_in  # noqa: E402


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime",
        nargs="?",
        default="ob1 recorded, mpich recorded, ob1 stock, mpich stock",
        help="a name, or traits as in tests/e2e/runtimes.py (default: %(default)s)",
    )
    parser.add_argument("--only", default="", help="the mistakes whose names begin like this")
    parser.add_argument("--every", type=int, default=1, help="take every Nth of the large families")
    parser.add_argument("--optimisation", default="O0")
    parser.add_argument("--keep", type=Path, help="a folder that keeps snapshots between runs")
    return parser.parse_args()


def chosen_names(only: str, every: int) -> tuple[str, ...]:
    """Swapped pairs are most of the mistakes, so they are thinned out the most."""
    families: dict[str, list[str]] = {}
    for name in MISTAKES:
        families.setdefault(name.split("-")[0], []).append(name)
    steps = {family: 1 if len(names) < 20 else every for family, names in families.items()}
    steps["swapped"] = every * every + (every > 1)
    names = [name for family, names in families.items() for name in names[:: steps[family]]]
    return tuple(name for name in names if name.startswith(tuple(only.split(","))))


def main() -> None:
    options = parse_options()
    names = chosen_names(options.only, options.every)
    for runtime in named(options.runtime):
        grades: Counter[str] = Counter()
        for name in names:
            kept = options.keep and options.keep / f"{runtime}-{name}.jsonl"
            if kept and kept.exists():
                snapshot = kept.read_text()
            else:
                snapshot = snapshot_of(runtime, names, name, f"-{options.optimisation}") or ""
            if kept:
                kept.write_text(snapshot)
            if not snapshot:
                continue
            result = mpiq("why", "--snapshot=-", "--format=json", input=snapshot, status=None)
            diagnosis = diagnosis_in(result)
            grades[found := grade(MISTAKES[name], diagnosis)] += 1
            if found in ("wrong", "none") or (runtime.recorded and found == "listed"):
                print(
                    f"  {found}: {name}: {diagnosis['verdict']} {causes_in(diagnosis)}", flush=True
                )
        shares = ", ".join(
            f"{grades[each]} {each}" for each in ("right", "listed", "none", "wrong")
        )
        print(f"{runtime}: {grades.total()} of {len(names)} hang: {shares}", flush=True)


if __name__ == "__main__":
    main()

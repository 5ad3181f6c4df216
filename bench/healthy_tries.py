"""Diagnoses a healthy job that is nearly always in blocking calls. Every verdict must be `running`.

usage: healthy_tries.py [TRIES [PART_OF_A_RUNTIME'S_NAME]]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from hangs import EACH_EVIDENCE, verdicts_on_healthy_job  # noqa: E402


def main(tries: str = "1000", wanted: str = "") -> int:
    wrong = 0
    for runtime in (runtime for runtime in EACH_EVIDENCE if wanted in str(runtime)):
        verdicts = verdicts_on_healthy_job(runtime, int(tries))
        wrong += int(tries) - verdicts["running"]
        print(f"{runtime}: {dict(verdicts)}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

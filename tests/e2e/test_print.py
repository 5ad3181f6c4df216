"""`mpiq print`. The oracle is the program itself, which says what each expression holds."""

import functools
import json
import os
import random
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    MPICHES,
    OPENMPIS,
    PROGRAMS,
    SAMPLE,
    SCRATCH,
    Job,
    build,
    mpiq,
    mpiq_json,
    wait_until,
)
from subjects import run

SOURCES = PROGRAMS / "variables"
REAL_MPIS = [*OPENMPIS[:1], *MPICHES[:1]]
needs_real_mpi = pytest.mark.skipif(not REAL_MPIS, reason="needs Open MPI or MPICH")


def require(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")


@functools.cache
def build_solver(compiler, *flags):
    require(compiler)
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    common = ["-g", *flags]
    run(
        compiler, *common, "-shared", "-fPIC", SOURCES / "library.c", "-o", directory / "libpart.so"
    )
    linking = [f"-L{directory}", f"-Wl,-rpath,{directory}", "-lpart", "-o", directory / "solver"]
    variables = {**os.environ, "MPIQ_SAMPLE_CC": compiler}
    run(SAMPLE.compiler, *common, SOURCES / "solver.c", *linking, env=variables)
    return directory / "solver"


def blocked(job):
    """Waits until every rank is in its last receive."""

    def calls():
        ranks = mpiq_json("stacks", *job.target, status=None)["ranks"]
        return [rank["threads"][0].get("mpi_call", {}).get("name") for rank in ranks]

    job.wait_for()
    wait_until(lambda: calls() == ["MPI_Recv"] * job.size, "the ranks to block")
    return job


def flattened(value):
    return " ".join(map(flattened, value["items"])) if "items" in value else value["text"]


def variables(target, *expressions, status=0):
    """For each rank, its variables by expression."""
    ranks = mpiq_json("print", *expressions, *target, status=status)["ranks"]
    return [{variable["expression"]: variable for variable in rank["variables"]} for rank in ranks]


def check_claims(job, optimised, target=None, misdescribed=()):
    """Every value is the program's own, or else is one that the compiler was free to drop."""
    claims = re.findall(r"^(\d+)\|(kept|maybe)\|(.*?)\|(.*)$", job.output(), re.M)
    claims = [claim for claim in claims if claim[2] not in misdescribed]
    assert len(claims) > 15
    found = variables(
        target or job.target, *dict.fromkeys(claim[2] for claim in claims), status=None
    )
    wrong = []
    for rank, claim, expression, text in claims:
        value = found[int(rank)][expression]["value"]
        is_excused = optimised and claim == "maybe" and value.get("optimized_out")
        if not is_excused and ("problem" in value or flattened(value) != text):
            wrong.append((rank, expression, text, value))
    assert wrong == []
    return found


@pytest.mark.parametrize(
    "flags",
    [
        "gcc -O0 -gdwarf-5",
        "gcc -O2 -gdwarf-4",
        "gcc -O2 -gdwarf-5 -gz",
        "gcc -O2 -flto -rdynamic",
        "clang -O0 -gdwarf-4",
        "clang -O2 -gdwarf-4",
        "clang -O2 -gdwarf-5",
    ],
)
def test_values_in_c_are_those_that_the_program_prints(flags):
    with Job(SAMPLE, 1, build_solver(*flags.split())) as job:
        found = check_claims(blocked(job), "-O2" in flags)[0]
    assert (found["token"]["function"], found["step"]["function"]) == ("exchange", "solve")
    if flags.startswith("gcc -O2 -gdwarf"):  # it describes these by the caller, and by their target
        texts = [found[name]["value"]["text"] for name in ("step", "passed", "*depth")]
        assert texts == ["4170", "99", "170"]


@pytest.mark.parametrize("frame", ["plain", "aligned"])
def test_arguments_that_clang_has_pushed_do_not_shift_the_variables(frame):
    with Job(SAMPLE, 1, build_solver("clang", "-O2", "-gdwarf-5"), frame) as job:
        check_claims(blocked(job), True)


@needs_real_mpi
@pytest.mark.parametrize("flags", ["g++ -O0 -gdwarf-4", "clang++ -O2 -fstandalone-debug"])
def test_values_in_cxx_are_those_that_the_program_prints(flags, tmp_path):
    compiler, *flags = flags.split()
    require(compiler)
    mpi = REAL_MPIS[0]
    wrapper = mpi.compiler.with_name(mpi.compiler.name.replace("mpicc", "mpicxx"))
    flags += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-o", tmp_path / "solver"]
    chosen = {"OMPI_CXX": compiler, "MPICH_CXX": compiler}
    run(wrapper, "-g", *flags, SOURCES / "solver.cc", env=mpi.environment() | chosen)
    with Job(mpi, 1, tmp_path / "solver") as job:
        check_claims(blocked(job), "-O2" in flags)
        choices = mpiq("print", "order", *job.target, status=1).stderr
        assert "write physics::order or physics::detail::order" in choices


@pytest.mark.parametrize(
    ("mpi", "flags"),
    list(zip(REAL_MPIS, ["-O0 -gdwarf-4", "-O2 -gdwarf-5"], strict=False)),
    ids=str,
)
def test_values_in_fortran_are_those_that_the_program_prints(mpi, flags):
    require("gfortran")
    with Job(mpi, 2, build(mpi, "variables/solver.f90", "-fno-inline", *flags.split())) as job:
        check_claims(blocked(job), "-O2" in flags)
        text = mpiq("print", "g%comm", "counts", "fine", *job.target).stdout
        assert 'g%comm = "halo" (world ranks 0-1) on ranks 0-1\n  (in solvers::relax)\n' in text
        assert "counts = {5, 6, 7} on rank 0; {5, 6, 8} on rank 1\n  (of grids)\n" in text
        assert "\n    %n(2) = 3 on rank 0; 4 on rank 1\n" in text
        for expression in "g%comm", "plain_comm":
            assert '"halo"' in mpiq("handle", "comm", expression, *job.target).stdout
        for expression, words in [
            ("counts(1)", "the index 1 is outside counts, which runs from 2 to 4"),
            ("unused(1)", "unused is not allocated"),
            ("table(0,1,1)", "has fewer dimensions"),
        ]:
            assert words in mpiq("print", expression, *job.target, status=1).stderr


class TestFourRanks:
    @pytest.fixture(scope="class")
    def job(self):
        with Job(SAMPLE, 4, build_solver("gcc", "-O0", "-gdwarf-5")) as job:
            yield blocked(job)

    @pytest.fixture(scope="class")
    def core(self, job):
        run("gcore", "-o", job.directory / "core", job.pids()[0], stderr=subprocess.DEVNULL)
        return next(job.directory.glob("core.*"))

    def lines(self, job, *words):
        return mpiq("print", *words, *job.target).stdout.splitlines()[2:]

    def test_equal_values_are_folded_and_the_odd_one_comes_last(self, job):
        assert self.lines(job, "step", "phase", "twice", "grid->n") == [
            "step = 4170 on ranks 0-1,3; 4171 on rank 2",
            "  (in solve)",
            "phase = FAILED on ranks 0-3",
            "twice = 11 on ranks 0-3",
            "  (of solver.c)",
            "grid->n = {4, 8} on ranks 0-1,3; {4, 9} on rank 2",
            "  (in exchange)",
        ]

    def test_large_values_show_the_parts_that_differ(self, job):
        first, *rest = self.lines(job, "large")
        assert re.fullmatch(r"large = \{0, [0, ]+\.\.\. \(1000 in all\)\} on ranks 0-1,3", first)
        assert rest == ["  The ranks differ in:", "    [77] = 0 on ranks 0-1,3; 1 on rank 2"]
        first, *rest = self.lines(job, "*grid")
        assert "u = <not null>" in first or "u = 0x" in first  # which needs equal addresses
        assert rest[1:] == ["    .n[1] = 8 on ranks 0-1,3; 9 on rank 2", "  (in exchange)"]

    def test_handles_are_shown_by_the_plugins_answers(self, job):
        text = "\n".join(self.lines(job, "grid->comm", "pending", "status", "--ranks=1"))
        assert 'grid->comm = "halo" (world ranks 0-3) on rank 1' in text
        assert re.search(r"pending = \{MPI_REQUEST_NULL, \(pending receive .*tag 42", text)
        assert "status = source 1, tag 41, 4 B" in text
        handle = variables(job.target, "fine.comm")[3]["fine.comm"]["value"]["handle"]
        assert (handle["type"], handle["object"]["rank"]) == ("comm", 3)

    def test_the_handle_command_takes_the_same_expressions(self, job):
        def found(*words):
            return mpiq_json("handle", *words, *job.target)["ranks"][1]["object"]

        assert found("comm", "grid->comm") == found("comm", "halo")
        assert found("request", "pending[shadowed-1]")["tag"] == 42
        assert found("status", "status")["source"] == 1
        result = mpiq("handle", "comm", "grid->com", *job.target, status=1)
        assert "grid has no member com" in result.stderr

    def test_text_of_the_program_stays_text(self, job):
        assert self.lines(job, "hostile", "title", "callback") == [
            r'hostile = "\x1b[2J\xff" on ranks 0-3',
            r'title = "heat \"2d\"" on ranks 0-3',
            "callback = puts on ranks 0-3",
        ]

    @pytest.mark.parametrize(
        ("expression", "words"),
        [
            ("stpe", "there is no variable stpe in exchange or its callers, nor a global one"),
            ("grid->m", "grid has no member m; it has n, dx, u, coarser"),
            ("grid->n[2]", "the index 2 is outside grid->n, which runs from 0 to 1"),
            ("grid->coarser->coarser->dx", "grid->coarser->coarser is a null pointer"),
            ("nowhere->dx", "the memory at 0x18 cannot be read"),
            ("*step", "step is not a pointer: its type is int"),
            ("table[single]", "single is not an integer"),
            ("main::step", "there is no variable main::step"),
        ],
    )
    def test_what_cannot_be_shown_is_explained_and_the_rest_is_shown(self, job, expression, words):
        result = mpiq("print", expression, "phase", *job.target, status=1)
        assert words in result.stderr
        assert "phase = FAILED on ranks 0-3" in result.stdout

    def test_a_core_gives_what_the_live_rank_gives(self, job, core):
        wanted = "step", "*grid", "per_thread", "title", "squares"
        dead = mpiq_json("print", "--core", core, *wanted)["ranks"][0]["variables"]
        assert dead == list(variables(job.target, *wanted)[0].values())

    def test_a_snapshot_holds_variables_only_if_asked(self, job, tmp_path):
        plain, saved = tmp_path / "plain.jsonl", tmp_path / "saved.jsonl"
        mpiq("snapshot", *job.target, "-o", plain)
        assert "variables" not in json.loads(plain.read_text().splitlines()[0])
        assert "holds no variables" in mpiq("print", "--snapshot", plain, status=1).stderr
        mpiq("snapshot", *job.target, "-o", saved, "--print", "step", "--print=grid->comm")
        live = mpiq("print", "step", "grid->comm", *job.target).stdout
        assert mpiq("print", "--snapshot", saved).stdout == live
        assert mpiq("print", "--snapshot", saved, "step", "grid->comm").stdout == live
        assert "not in the snapshot" in mpiq("print", "rank", "--snapshot", saved, status=1).stderr
        assert '"halo"' in mpiq("handle", "comm", "grid->comm", "--snapshot", saved).stdout
        assert "variables" not in mpiq_json("queues", "--snapshot", saved)["ranks"][0]

    def test_damaged_debug_information_loses_only_values(self, job, core, tmp_path):
        program = build_solver("gcc", "-O0", "-gdwarf-5").read_bytes()
        start, size = section_of(program, b".debug_info")
        wanted = "*grid", "table", "squares", "settings", "phase", "opaque->secret", "block"
        outcomes = set()
        for seed in range(25):
            damaged, chance = bytearray(program), random.Random(seed)
            for _ in range(12):
                damaged[start + chance.randrange(12, size)] = chance.randrange(256)
            (tmp_path / "solver").write_bytes(damaged)
            target = "--core", core, "--exe", tmp_path / "solver"
            for variable in variables(target, *wanted, status=None)[0].values():
                outcomes.add("problem" in variable["value"])
        assert outcomes == {False, True}


def section_of(elf, wanted):
    """The offset and the size of a section."""
    (table,), (count, names) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * index) for index in range(count)]
    return next(
        (offset, size)
        for name, offset, size in headers
        if elf.startswith(wanted + b"\0", headers[names][1] + name)
    )


def test_a_value_in_a_register_that_the_call_has_overwritten_is_optimised_out():
    with Job(SAMPLE, 1, build_solver("clang", "-O2", "-gdwarf-5")) as job:
        text = mpiq("print", "argc", *blocked(job).target).stdout
    assert re.search(r"^argc = <optimised out.*> on rank 0$", text, re.M)


def test_without_debug_information_a_global_is_shown_as_bytes():
    with Job(SAMPLE, 1, build_solver("gcc", "-g0")) as job:
        result = mpiq("print", "shadowed", "step", "table[1]", *job.wait_for().target, status=1)
    assert "shadowed = 0x00000001 on rank 0\n  (a global whose type is not known" in result.stdout
    assert "in no function of yours that was compiled with -g" in result.stderr
    assert "the type of table is not known" in result.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["print"], "needs the name of a variable"),
        (["print", "a["], 'in "a[", expected a name at the end'),
        (["print", "a=1"], 'expected a member, an index or the end at "=1"'),
        (["print", "$(id)'"], "expected"),
        (["print", "*" * 300 + "a"], "longer than 200 characters"),
        (["snapshot", "-o", "-", "--print", "a;b"], "--print: in"),
        (["snapshot", "-o", "-", "--print", "a", "--snapshot", "-"], "needs the job or its cores"),
    ],
)
def test_wrong_usage_is_refused_before_any_job_is_read(words, complaint):
    assert complaint in mpiq(*words, status=2).stderr


def saved(values):
    """A snapshot in which each rank has one value for x."""
    head = {"type": "rank", "format": 1, "job": "j", "size": len(values)}
    return "".join(
        json.dumps(head | {"rank": rank, "variables": [{"expression": "x", "value": value}]}) + "\n"
        for rank, value in enumerate(values)
    )


def test_of_many_values_the_extremes_and_what_is_no_number_are_shown():
    texts = [str(rank + 0.5) for rank in range(64)]
    texts[30], texts[40], texts[50] = "1e+300", "-nan", "-7"
    snapshot = saved([{"kind": "real", "text": text} for text in texts])
    text = mpiq("print", "--snapshot", "-", input=snapshot).stdout
    for rank in 0, 30, 40, 50:
        assert f"= {texts[rank]} on rank {rank}\n" in text
    assert "and 56 other values; --all shows them" in text
    assert mpiq("print", "--all", "--snapshot", "-", input=snapshot).stdout.count(" = ") == 64


def test_a_saved_value_that_is_nested_too_deeply_is_refused():
    value = {"kind": "integer", "text": "1"}
    for _ in range(60):
        value = {"kind": "array", "items": [value]}
    assert "nesting" in mpiq("print", "--snapshot", "-", input=saved([value]), status=1).stderr

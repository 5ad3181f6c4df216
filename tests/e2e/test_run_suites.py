"""`mpiq run` over a command that runs many jobs, of any MPI. The recipes are docs/run.md's."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, MPICHES, MPIQ, OPENMPIS, PROGRAMS, SAMPLE, Job, build, mpiq
from test_recorder import records_when, results
from test_run import ONE_OF_EACH, diagnosis_of, status_of
from test_stacks import HAS_MPI4PY, PYTHON

HANG = "hangs/sendrecv-tags-crossed.c"
ANY = BUILD / "lib/mpiq/libmpiq_record_any.so"
WITH_STANDARD_ABI = [m for m in MPICHES if m.prefix and (m.prefix / "lib/libmpi_abi.so").exists()]


def hanging(mpi):
    return [*mpi.command(2), str(build(mpi, HANG))]


def healthy(mpi):
    return [*mpi.command(2), str(build(mpi, "run-cases.c")), "buffered"]


def suite(*words, directory, status=3):
    return mpiq("run", *words, cwd=directory, env=SAMPLE.environment(), status=status, timeout=300)


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CTest")
def test_ctest_fails_each_hung_test_of_either_mpi_and_runs_the_rest(tmp_path):
    tests = {f"hang-{mpi.family}": hanging(mpi) for mpi in ONE_OF_EACH}
    tests["healthy"] = healthy(ONE_OF_EACH[0])
    lines = [f"add_test({name} {' '.join(map(json.dumps, tests[name]))})\n" for name in tests]
    (tmp_path / "CTestTestfile.cmake").write_text("".join(lines))
    result = suite("--save-snapshot=hang.jsonl", "--", "ctest", directory=tmp_path)
    outcomes = dict(re.findall(r"Test +#\d+: (\S+) \W+(\w+)", result.stdout))
    assert outcomes == {name: "Failed" if "hang" in name else "Passed" for name in tests}
    assert result.stderr.count("DEADLOCK") == len(ONE_OF_EACH)
    assert result.stderr.splitlines()[-1].startswith("mpiq: ended ")
    for mpi, name in zip(ONE_OF_EACH, ["hang.jsonl", "hang-2.jsonl"], strict=False):
        for record in map(json.loads, (tmp_path / name).read_text().splitlines()):
            assert record["runtime"].startswith("MPICH") == (mpi.family == "mpich")
            assert "calls" in record["sees"] and "recorder_bypassed" not in record
            assert record["calls"][0]["location"].startswith("sendrecv-tags-crossed.c:")


def test_pytest_fails_the_hung_test_and_runs_the_rest(tmp_path):
    (tmp_path / "test_jobs.py").write_text(
        "import subprocess\n"
        f"def test_hang(): subprocess.run({hanging(SAMPLE)}, check=True)\n"
        f"def test_healthy(): subprocess.run({healthy(SAMPLE)}, check=True)\n"
    )
    result = suite("--", sys.executable, "-m", "pytest", "-q", directory=tmp_path)
    assert "FAILED test_jobs.py::test_hang" in result.stdout
    assert "1 failed, 1 passed" in result.stdout
    assert result.stderr.splitlines()[-1].startswith("mpiq: ended the job: deadlock of ranks 0-1")


def test_stalled_job_is_ended_alone_and_a_script_that_ignores_it_still_fails(tmp_path):
    slow = shlex.join([*SAMPLE.command(3), str(build(SAMPLE, "hangs/slow-sender.c"))])
    words = "--stall-timeout=3", "--", "sh", "-c", f"{slow}; echo went on"
    result = suite(*words, directory=tmp_path, status=124)
    assert result.stdout.endswith("went on\n") and "nothing has moved" in result.stderr


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_a_test_may_have_its_own_mpiq_run_inside_the_suites(mpi, tmp_path):
    inner = shlex.join([str(MPIQ), "run", "--", *healthy(mpi)])
    result = suite("--", "sh", "-c", inner, directory=tmp_path, status=0)
    assert (result.stdout.count("stops"), result.stderr) == (2, "")


# ---- The recorder that finds the ABI ----


@pytest.mark.skipif(not HAS_MPI4PY, reason="needs mpi4py")
@pytest.mark.parametrize("mpi", [mpi for mpi in OPENMPIS if not mpi.prefix], ids=str)
def test_mpi_that_is_loaded_late_gets_its_recorder(mpi):
    script = PROGRAMS / "hangs/objects-received-before-sent.py"
    with Job(mpi, 2, PYTHON, script, env={"LD_PRELOAD": str(ANY)}) as job:
        records = records_when(job, lambda found: all(record.get("calls") for record in found))
    assert all(
        "calls" in record["sees"] and "recorder_bypassed" not in record for record in records
    )


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", ONE_OF_EACH, ids=str)
def test_launcher_shows_large_count_functions_only_to_an_mpi_that_has_them(mpi):
    probe = "import ctypes; print(hasattr(ctypes.CDLL(None), 'MPI_Send_c'))"
    for library in ANY, ANY.with_stem(ANY.stem + "_mpi3"):
        with Job(mpi, 1, sys.executable, "-c", probe, env={"LD_PRELOAD": str(library)}) as job:
            assert (status_of(job), job.output()) == (0, f"{mpi.family == 'mpich'}\n")


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", ONE_OF_EACH, ids=str)
def test_calls_pass_unchanged_and_another_tool_still_gets_them(mpi):
    tool, tour = build(mpi, "recorder/tool.c", "-shared", "-fPIC"), "recorder/tour.c"
    with Job(mpi, 4, build(mpi, tour, "-O2", "-w"), env={"LD_PRELOAD": f"{ANY} {tool}"}) as job:
        assert all(results(job))
        assert "the tool saw a barrier" in job.output() and "mpiq:" not in job.output()


@pytest.mark.same_in_every_build
def test_every_function_that_a_recorder_wraps_has_an_entry():
    def functions(library):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
        return set(re.findall(r" T (\w+)", symbols))

    entries = functions(ANY)
    assert len(entries) > 400
    for library in ANY.parent.glob("libmpiq_record_*.so"):
        assert functions(library) <= entries


# ---- The standard ABI ----


@pytest.mark.parametrize("mpi", WITH_STANDARD_ABI, ids=str)
@pytest.mark.parametrize("options", [(), ("--recorder=any",)], ids=["by-program", "in-process"])
def test_deadlock_is_proved_through_the_standard_abi(mpi, options):
    before = (MPIQ, "run", "--format=json", *options, "--")
    with Job(mpi, 2, build(mpi, HANG, "-mpi_abi"), before=before) as job:
        assert status_of(job) == 3, job.output()
        assert diagnosis_of(job)["findings"][0]["kind"] == "tag-mismatch"


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", WITH_STANDARD_ABI, ids=str)
def test_standard_abi_gives_the_same_results_under_its_recorder(mpi):
    program = build(mpi, "recorder/tour.c", "-O2", "-w", "-mpi_abi")
    with Job(mpi, 4, program) as job:
        plain = results(job)
    with Job(mpi, 4, program, env={"LD_PRELOAD": str(ANY)}) as job:
        assert results(job) == plain and "mpiq:" not in job.output()


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", WITH_STANDARD_ABI, ids=str)
def test_our_header_for_the_standard_abi_agrees_with_the_mpis(mpi, tmp_path):
    ours = (PROGRAMS.parents[1] / "recorder/standard/mpi.h").read_text()
    values = re.findall(r"(MPI_\w+) = (-?\d+)", ours) + re.findall(r"#define (MPI_\w+) (.+)", ours)
    checks = "".join(f"wrong += {name} != {value};\n" for name, value in values)
    prototypes = "".join(re.findall(r"^\w+ PMPI_[^;]+;", ours, re.M))
    source = tmp_path / "agrees.c"
    main = f"int main(void) {{ int wrong = 0; {checks} return wrong; }}"
    source.write_text(f"#include <mpi.h>\n{prototypes}\n{main}")
    assert len(values) > 35
    subprocess.run([build(mpi, source, "-mpi_abi")], check=True)

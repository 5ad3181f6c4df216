"""The arguments of blocked calls. The programs print what they pass, and mpiq must agree."""

import json
import re
import subprocess

import pytest
from harness import MPIS, OPENMPIS, PROGRAMS, SAMPLE, SCRATCH, Job, build, mpiq, wait_until
from random_calls import try_calls
from runtimes import RECORDED

SYSTEM_MPIS = [mpi for mpi in MPIS if not mpi.prefix]


def passed(job):
    """By thread: the case's name, the function and the arguments."""
    job.wait_for("cases ", 1)
    job.wait_for("passes ", int(re.search(r"cases (\d+)", job.output())[1]))
    lines = [line.split()[1:] for line in re.findall(r"passes .*", job.output())]
    return {
        int(thread): (case, function, dict(pair.split("=") for pair in pairs))
        for thread, case, function, *pairs in lines
    }


def read(*target):
    result = mpiq("snapshot", "-o", "-", *target, status=None)
    assert result.returncode in (0, 4), result
    return json.loads(result.stdout.splitlines()[0])


def calls_of(record):
    return {thread["id"]: thread.get("mpi_call", {}) for thread in record["threads"]}


def read_blocked(job, cases):
    def blocked():
        record = read("--pid", job.pids()[0], "--interval", 0.01)
        calls = calls_of(record)
        return all(calls[id].get("name") == case[1] for id, case in cases.items()) and record

    return wait_until(blocked, "the threads to block")


def expected_value(name, text, to_c):
    if name == "requests":
        return [to_c(name, int(handle)) for handle in text.split(",")]
    if name == "communicator":
        return to_c(name, int(text))
    return int(text) if text.isdigit() else text


def compare(record, cases, to_c=lambda _, handle: hex(handle)):
    """Checks that no value is wrong unless it is marked. Gives the sets of "case.argument" that
    are unknown, marked and wrong."""
    unknown, marked, wrong = set(), set(), set()
    for thread, (case, _, arguments) in cases.items():
        found = dict(calls_of(record)[thread]["arguments"])
        marked |= {f"{case}.{name}" for name in found.pop("may_have_changed")}
        expected = {name: expected_value(name, text, to_c) for name, text in arguments.items()}
        if found.get("communicator") is None:
            expected.pop("on_world", None)
        assert found.keys() == expected.keys(), case
        for name, value in found.items():
            if value is None:
                unknown.add(f"{case}.{name}")
            elif value != expected[name]:
                wrong.add(f"{case}.{name}")
                assert wrong <= marked, (case, name, value, expected[name])
    return unknown, marked, wrong


def check_c(record, cases, optimised):
    unknown, marked, wrong = compare(record, cases)
    assert {name for name in unknown if not name.startswith("trap_")} == set()
    assert wrong == {"trap_changed_global.receive_tag", "trap_changed_local.receive_tag"}
    assert {"trap_jump_table.receive_tag", "trap_fragment.receive_tag"} <= unknown
    assert "trap_fragment.source" not in unknown
    assert ("trap_call_through_pointer.receive_tag" in unknown) == optimised
    assert {"on_the_heap.source", "several_requests.requests"} <= marked
    sure = ("constants.", "wildcards.", "arithmetic.", "wrapper.", "jumping_wrapper.")
    assert not {name for name in marked if name.startswith(sure)}


def change_variables(job):
    cases = passed(job)
    read_blocked(job, cases)
    (job.directory / "change").touch()
    job.wait_for("changed", 1)
    return cases


def build_with(compiler, mpi, flags):
    if compiler == "gcc":
        return build(mpi, "arguments/blocked.c", *flags)
    program = SCRATCH / f"blocked-{compiler}{''.join(flags)}"
    command = [mpi.compiler, "-g", "-pthread", *flags, PROGRAMS / "arguments/blocked.c"]
    environment = {**mpi.environment(), "OMPI_CC": compiler, "MPICH_CC": compiler}
    subprocess.run([*command, "-o", program], env=environment, check=True)
    return program


C_CASES = [(mpi, "gcc", "-O2") for mpi in MPIS]
C_CASES += [
    (mpi, compiler, flags)
    for mpi in OPENMPIS[:1]
    for compiler, flags in [
        ("gcc", "-O0"),
        ("gcc", "-O2 -g0 -fPIC -fno-plt -fcf-protection"),
        ("gcc", "-O2 -gdwarf-4 -no-pie -fno-pie"),
        ("g++", "-O2 -DOMPI_SKIP_MPICXX"),
        ("clang", "-O0"),
        ("clang", "-O2"),
    ]
]


@pytest.mark.parametrize("mpi, compiler, flags", C_CASES, ids=str)
def test_arguments_of_c_calls_are_right_or_marked(mpi, compiler, flags):
    with Job(mpi, 2, build_with(compiler, mpi, flags.split())) as job:
        cases = change_variables(job)
        record = read_blocked(job, cases)
    check_c(record, cases, optimised="-O2" in flags)


@pytest.mark.parametrize("mpi", OPENMPIS[:1], ids=str)
def test_core_has_the_same_arguments(mpi):
    with Job(
        mpi, 2, build(mpi, "arguments/blocked.c", "-O2"), env={"MALLOC_ARENA_MAX": "1"}
    ) as job:
        # A core may find the thread that polls between two calls.
        cases = {id: case for id, case in change_variables(job).items() if case[0] != "polling"}
        pid, core = job.pids()[0], job.directory / "core"
        subprocess.run(["gcore", "-o", core, str(pid)], capture_output=True, check=True)
    check_c(read("--core", f"{core}.{pid}"), cases, optimised=True)


@pytest.mark.parametrize("runtime", RECORDED[-1:], ids=str)
def test_recorder_hides_no_argument(runtime):
    with runtime.start(2, "arguments/blocked.c", flags=["-O2"]) as job:
        cases = change_variables(job)
        record = read_blocked(job, cases)
    check_c(record, cases, optimised=True)


FORTRAN_CASES = ["-DMPIF_H -O2", "-DUSE_MPI -O0", "-DUSE_MPI_F08 -O2"]


@pytest.mark.parametrize("flags", FORTRAN_CASES)
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_arguments_of_fortran_calls_are_right_and_all_marked(mpi, flags):
    options = ["-fopenmp", "-fallow-argument-mismatch", "-w", *flags.split()]
    with Job(mpi, 2, build(mpi, "arguments/blocked.F90", *options)) as job:
        cases = passed(job)
        record = read_blocked(job, cases)

    def to_c(name, handle):
        if mpi.family == "mpich":
            return hex(handle % 2**32)
        objects = record["requests" if name == "requests" else "communicators"]
        return next(item["handle"] for item in objects if item["fortran_handle"] == handle)

    unknown, marked, wrong = compare(record, cases, to_c)
    assert unknown == wrong == set()
    every = {f"{case}.{name}" for case, _, arguments in cases.values() for name in arguments}
    assert marked == every - {"literals.on_world"}


def test_sample_runtime_has_an_abi_of_its_own():
    with Job(SAMPLE, 2, build(SAMPLE, "stacks/ring.c", "-O2")) as job:
        pid = job.wait_for().pids()[1]
        record = wait_until(
            lambda: calls_of(record := read("--pid", pid, "--interval", 0.01))[pid] and record,
            "the rank to block",
        )
    (ring,) = (comm for comm in record["communicators"] if comm["name"] == "ring")
    arguments = calls_of(record)[pid]["arguments"]
    assert (arguments["receive_tag"], arguments["communicator"]) == (2, ring["handle"])


@pytest.mark.parametrize("compiler, seed", [("gcc -O3 -g", 0), ("clang -O2 -g", 1)])
def test_random_arguments_are_never_wrong_on_an_mpi_that_cannot_be_read(compiler, seed):
    """With these seeds, GCC 12 and Clang 14 each write call-site values that are wrong."""
    counts = try_calls(compiler, seed, calls=100)
    assert counts["wrong"] == counts["wrong but marked"] == 0
    assert counts["sure"] + counts["marked"] > 0.7 * counts.total()

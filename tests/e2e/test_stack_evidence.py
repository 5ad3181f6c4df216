"""What stacks give the diagnosis as evidence: waiting, roles, MPI's functions and callbacks."""

import ctypes.util
import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from harness import MPICHES, OPENMPIS, PROGRAMS, SAMPLE, Job, build, mpiq, wait_until
from subjects import dump_core
from test_stacks import HAS_MPI4PY, PYTHON, SYSTEM_MPIS, calls_in, marked_calls, recorder_for

LIBRARY = ("-O2", "-shared", "-fPIC", "-DLIBRARY")
NEEDS_OPENBLAS = pytest.mark.skipif(
    not ctypes.util.find_library("openblas"), reason="needs libopenblas0-pthread"
)


def snapshot(*target):
    text = mpiq("snapshot", "-o", "-", "--interval", "0.01s", *target, status=None).stdout
    return [record for record in map(json.loads, text.splitlines()) if record["type"] == "rank"]


def main_thread(record):
    return next(thread for thread in record["threads"] if thread["id"] == record["pid"])


def is_waiting(thread):
    return "waiting" in thread["mpi_state"]


WAITS = [(mpi, ["Recv", "Probe", "Allreduce", "Finalize"]) for mpi in MPICHES]
WAITS += [(mpi, ["Recv", "Send", "Win_fence", "Finalize"]) for mpi in OPENMPIS]


@pytest.mark.parametrize(("mpi", "calls"), WAITS, ids=lambda value: str(value)[:20])
def test_blocked_calls_are_waiting_over_ucx(mpi, calls):
    with Job(mpi, len(calls), build(mpi, "stacks/waits.c", "-O2", "-w"), *calls, ucx=True) as job:
        job.wait_for()

        def waiting():
            threads = [main_thread(record) for record in snapshot(*job.target)]
            return all(map(is_waiting, threads)) and threads

        threads = wait_until(waiting, "all ranks to be seen waiting")
    assert [thread["mpi_call"]["name"] for thread in threads] == [f"MPI_{call}" for call in calls]
    assert not any("matching" in thread["mpi_state"] for thread in threads)


@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_wait_holds_its_request_by_an_integer_handle_or_its_address(mpi):
    with Job(mpi, 1, build(mpi, "stacks/waits.c", "-O2", "-w"), "Wait") as job:
        job.wait_for()

        def waiting():
            (record,) = snapshot(*job.target)
            return is_waiting(main_thread(record)) and record

        record = wait_until(waiting, "the rank to wait")
    (world,) = (comm for comm in record["communicators"] if comm["name"] == "MPI_COMM_WORLD")
    (awaited,) = (receive["request"] for receive in world["receives"] if receive["tag"] == 2)
    assert awaited in main_thread(record)["holds"]["in_registers"]


@pytest.mark.parametrize("mpi", [*SYSTEM_MPIS, SAMPLE], ids=str)
def test_functions_named_like_mpis_are_the_programs(mpi):
    expected = marked_calls("stacks/names.c")
    tool = None if mpi == SAMPLE else {"LD_PRELOAD": str(build(mpi, "stacks/names.c", *LIBRARY))}
    if not tool:
        del expected[2]
    with Job(mpi, 5, build(mpi, "stacks/names.c", "-O2"), env=tool) as job:
        job.wait_for()
        seen = {}

        def all_seen():
            calls = calls_in(snapshot(*job.target))
            seen.update({rank: calls[rank] for rank in expected if rank in calls})
            return seen.keys() == expected.keys() and "MPI_Irecv" not in str(seen)

        wait_until(all_seen, "each rank to be seen in its call")
    assert seen == expected


@pytest.mark.parametrize("reading", [False, True])
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_callback_that_ends_in_a_jump_is_not_waiting(mpi, reading):
    program = build(mpi, "stacks/callbacks.c", "-O2", "-w")
    with Job(mpi, 6, program, *["read"][:reading]) as job:
        job.wait_for("ready", 4).wait_for("reducing", 1)
        reducer = int(re.search(r"reducing (\d+)", job.output())[1])
        asleep = {"read", "clock_nanosleep", "sigsuspend", "pause"}

        def settled():
            threads = [main_thread(record) for record in snapshot(*job.target)]
            threads[:2] = [thread for thread in threads if thread["id"] == reducer]
            functions = {thread["frames"][0]["function"] for thread in threads[:4]}
            return functions <= asleep and is_waiting(threads[4]) and threads

        reduction, *callbacks, probing = wait_until(settled, "the callbacks to sleep")
    assert not any(map(is_waiting, [reduction, *callbacks]))
    assert reading or "in_callback" in reduction
    names = [thread["in_callback"]["name"] for thread in callbacks]
    assert names == ["MPI_Send", "MPI_Wait", "MPI_Comm_free"]
    assert (probing["mpi_call"]["name"], probing["mpi_call"]["location"]) == ("MPI_Probe", None)


@NEEDS_OPENBLAS
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_only_the_mpis_own_threads_are_the_runtimes(mpi, tmp_path):
    library = build(mpi, "stacks/roles.c", *LIBRARY)
    names = ["libpsmodel.so", "libmpich_utils.so", "mca_solver.so", "libmy_openblas.so"]
    copies = [shutil.copy(library, tmp_path / name) for name in names]
    program = build(mpi, "stacks/roles.c", "-O2", "-fopenmp")
    with Job(mpi, 1, program, *copies, env={"OPENBLAS_NUM_THREADS": "1"}) as job:
        job.wait_for("thread", 9)
        own = {int(id): what for what, id in re.findall(r"thread (\S+) (\d+)", job.output())}

        def joined():
            (record,) = snapshot(*job.target)
            return any("joining" in thread for thread in record["threads"]) and record

        record = wait_until(joined, "a thread to join")
        (from_core,) = snapshot(
            "--core", dump_core(SimpleNamespace(pid=record["pid"]), tmp_path, "gcore")
        )
    for threads in record["threads"], from_core["threads"]:
        roles = {thread["id"]: thread["role"] for thread in threads}
        assert {id for id in roles if roles[id] == "application"} == set(own)
        assert "runtime" in roles.values()
        assert [own[thread["id"]] for thread in threads if "joining" in thread] == ["joins"]


@NEEDS_OPENBLAS
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="OpenBLAS needs two processors")
@pytest.mark.parametrize("mpi", SYSTEM_MPIS[-1:], ids=str)
def test_idle_workers_of_openblas_are_a_runtimes(mpi):
    program = build(mpi, "stacks/roles.c", "-O2", "-fopenmp")
    with Job(mpi, 1, program, env={"OPENBLAS_NUM_THREADS": "2"}) as job:
        job.wait_for("thread")

        def asleep():
            (record,) = snapshot(*job.target)
            workers = [thread for thread in record["threads"] if "openblas" in str(thread)]
            return "pthread_cond_wait" in str(workers) and workers

        assert [thread["role"] for thread in wait_until(asleep, "a worker to sleep")] == ["runtime"]


@pytest.mark.parametrize("mpi", [mpi for mpi in MPICHES if not mpi.prefix], ids=str)
def test_statically_linked_mpi_is_told_from_the_program_by_its_twins(mpi, tmp_path):
    def configured(*options):
        return subprocess.check_output(["pkg-config", *options, "mpich"], text=True).split()

    libraries = [word.replace("-lmpich", "-l:libmpich.a") for word in configured("--libs")]
    source, program = PROGRAMS / "stacks/names.c", tmp_path / "names"
    subprocess.run(
        ["gcc", "-g", "-O2", *configured("--cflags"), source, "-o", program, *libraries], check=True
    )
    expected = marked_calls("stacks/names.c")
    with Job(mpi, 2, program) as job:
        job.wait_for()

        def settled():
            records = snapshot(*job.target)
            return is_waiting(main_thread(records[1])) and 0 in calls_in(records) and records

        assert calls_in(wait_until(settled, "both calls")) == {0: expected[0], 1: expected[1]}


@pytest.mark.parametrize("way", ["plain", "deep", "namespace"])
@pytest.mark.parametrize("mpi", SYSTEM_MPIS[-1:], ids=str)
def test_plugin_that_is_bound_past_the_recorder_is_noticed(mpi, way, tmp_path):
    plugin = build(mpi, "stacks/plugin.c", *LIBRARY)
    with Job(mpi, 1, build(mpi, "stacks/plugin.c"), plugin, way, env=recorder_for(mpi)) as job:
        records = snapshot(*job.wait_for().target)
        if way == "deep":
            records += snapshot(
                "--core", dump_core(SimpleNamespace(pid=job.pids()[0]), tmp_path, "gcore")
            )
    assert {record.get("recorder_bypassed", False) for record in records} == {way != "plain"}


def usual_programs():
    for mpi in SYSTEM_MPIS:
        yield mpi, 4, "calls.f90"
        yield mpi, 1, "threads.cc"
        yield mpi, 2, "names.c"
        if mpi.family == "openmpi" and HAS_MPI4PY:
            yield mpi, 2, "calls.py"


@pytest.mark.parametrize(("mpi", "ranks", "name"), list(usual_programs()), ids=str)
def test_languages_and_tools_do_not_bypass_the_recorder(mpi, ranks, name):
    source, env = f"stacks/{name}", recorder_for(mpi)
    command = [PYTHON, PROGRAMS / source] if name.endswith(".py") else [build(mpi, source, "-O2")]
    if name == "names.c":
        env["LD_PRELOAD"] = f"{build(mpi, source, *LIBRARY)}:{env['LD_PRELOAD']}"
    with Job(mpi, ranks, *command, env=env) as job:
        records = snapshot(*job.wait_for().target)
    assert all(record["threads"] and "calls" in record["sees"] for record in records)
    assert not any("recorder_bypassed" in record for record in records)

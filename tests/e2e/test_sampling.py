"""What repeated sampling adds to a rank's record: the pause, and steady, idle and polling."""

import json
import re

import pytest
from harness import MPICHES, MPIQ, OPENMPIS, SAMPLE, Job, build, mpiq, wait_until


def start(mpi, ranks, *cases, **options):
    return Job(mpi, ranks, build(mpi, "sampled.c", "-O2"), *cases, **options)


def sample(job, *options):
    lines = mpiq("snapshot", "-o", "-", *job.target, *options).stdout.splitlines()
    return [record for record in map(json.loads, lines) if record["type"] == "rank"]


def sample_until(job, condition, what, *options):
    def attempt():
        records = sample(job, *options)
        return condition(records) and records

    return wait_until(attempt, what, timeout=60)


def test_pause_is_the_same_for_all_ranks_and_no_shorter_than_the_interval():
    with start(SAMPLE, 2, "receive") as job:
        first, second = (rank["looks"] for rank in sample(job.wait_for(), "--interval=0.7"))
    assert 700 <= first["pause_ms"] == second["pause_ms"]
    assert "steady" not in first


@pytest.mark.parametrize("mpi", OPENMPIS[:1], ids=str)
def test_only_threads_that_no_timer_input_or_child_will_wake_are_idle(mpi):
    with start(mpi, 2, "threads", "sleep") as job:
        names = {
            int(thread): name
            for name, thread in re.findall(r"thread (\S+) (\d+)", job.wait_for().output())
        }
        # The first stop changes how the kernel shows a poll or a timed wait.
        for _ in range(2):
            threads = sample(job)[0]["threads"]
            idle = {names.get(thread["id"]) for thread in threads if thread.get("idle")}
            assert idle - {None} == {"futex", "poll", "epoll", "pause"}
            assert "idle" not in threads[0]


@pytest.mark.parametrize(
    ("mpi", "before"),
    [(mpi, ()) for mpi in OPENMPIS[:1]] + [(mpi, (MPIQ, "run", "--")) for mpi in MPICHES[:1]],
    ids=lambda value: str(value) if not isinstance(value, tuple) else "run" * bool(value),
)
def test_polling_loops_are_told_from_work_that_polls_now_and_then(mpi, before):
    def loops_poll(records):
        assert "polling" not in records[2]["threads"][0]
        return all(rank["threads"][0].get("polling") for rank in records[:2])

    with start(mpi, 3, "test", "iprobe", "compute-and-test", before=before) as job:
        records = sample_until(job.wait_for(), loops_poll, "both loops to be seen polling")
    calls = [rank["threads"][0]["mpi_call"]["name"] for rank in records[:2]]
    assert calls == ["MPI_Test", "MPI_Iprobe"]
    assert [rank["looks"]["moved"] for rank in records] == [False] * 3


@pytest.mark.parametrize("mpi", MPICHES[-1:], ids=str)
@pytest.mark.parametrize("loop", ["ping-pong", "ring", "allreduce"])
def test_healthy_loop_is_never_steady(mpi, loop):
    with start(mpi, 2, loop, busy=True) as job:
        for rank in sample(job.wait_for(), "--interval=0.1"):
            assert rank["looks"].get("steady") is False or rank["looks"]["moved"]


@pytest.mark.parametrize("mpi", MPICHES[-1:], ids=str)
def test_hung_job_without_a_whole_counter_is_steady(mpi):
    def is_steady(records):
        return all(rank["looks"].get("steady") for rank in records)

    with start(mpi, 2, "receive") as job:
        records = sample_until(job.wait_for(), is_steady, "steady ranks", "--interval=0.1")
    assert not any(rank["looks"]["moved"] for rank in records)


@pytest.mark.parametrize("mpi", MPICHES[-1:], ids=str)
def test_host_that_run_asks_does_not_stop_moving_ranks_to_watch_them(mpi):
    program = build(mpi, "run-cases.c")
    with Job(mpi, 2, program, "busy", before=(MPIQ, "run", "--"), busy=True) as job:
        records = sample(job.wait_for(), "--node-request=127,1,1", "--interval=2")
        assert [rank["looks"]["moved"] for rank in records] == [True, True]
        (job.directory / "go").touch()
        assert job.wait_for("stops").output().count(": 0 stops") == 2

"""A process goes on as it was after a look, however the look ends."""

import errno
import json
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import MPIQ, SAMPLE, SCRATCH, SOURCE, Job, build, mpiq, process_state, wait_until
from subjects import PROBE, SOURCES, probe, run, started, wait_for_state


@pytest.fixture(scope="module")
def bystander():
    run("gcc", "-g", "-pthread", SOURCES / "bystander.c", "-o", SCRATCH / "bystander")
    return SCRATCH / "bystander"


def holding(process):
    """A probe that has stopped the process. Each line sent to it moves it on by one step."""
    return started([PROBE, process.pid, "stop", "wait", "resume", "wait"])


def release(holder):
    print(file=holder.stdin, flush=True)
    assert [holder.stdout.readline() for _ in range(2)] == ["true\n"] * 2


def finish(process):
    return int(process.communicate("\n", timeout=60)[0])


def is_untraced(pid):
    statuses = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
    return all("TracerPid:\t0\n" in status for status in statuses)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_killed_look_leaves_it_running(bystander, number):
    with started([bystander, "read"]) as process, holding(process) as holder:
        assert process_state(process.pid) == "t"
        holder.send_signal(number)
        assert finish(process) == 1


def test_suspending_the_look_waits_for_its_end(bystander):
    command = [PROBE, "PID", "stop", "wait", "resume", "wait"]
    with started([bystander, "read"]) as process:
        command[1] = process.pid
        # The kernel drops SIGTSTP in an orphaned process group, which this one is not.
        with started(command, process_group=0) as holder:
            holder.send_signal(signal.SIGTSTP)
            print(file=holder.stdin, flush=True)
            wait_for_state(holder, "T")
            assert finish(process) == 1


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("stop_comes", ["before", "during"])
def test_stopped_process_stays_stopped(bystander, killed, stop_comes):
    with started([bystander, "read"]) as process:
        if stop_comes == "before":
            process.send_signal(signal.SIGSTOP)
            wait_for_state(process, "T")
        with holding(process) as holder:
            if stop_comes == "during":
                process.send_signal(signal.SIGSTOP)
            holder.kill() if killed else release(holder)
            wait_for_state(process, "T")
        assert probe(process.pid, "stop")["was_stopped"]
        wait_for_state(process, "T")
        process.send_signal(signal.SIGCONT)
        wait_for_state(process, "S")
        assert not probe(process.pid, "stop")["was_stopped"]
        assert finish(process) == 1


def test_process_continued_during_the_look_runs_after_it(bystander):
    with started([bystander, "read"]) as process:
        process.send_signal(signal.SIGSTOP)
        wait_for_state(process, "T")
        with holding(process) as holder:
            process.send_signal(signal.SIGCONT)
            release(holder)
            assert finish(process) == 1


def test_no_signal_is_lost_when_looks_are_killed_at_random(bystander):
    chance, sent = random.Random(1), 0
    with started([bystander, "signals"]) as process:
        for _ in range(60):
            with started([PROBE, process.pid, *["stop", "resume"] * 500]):
                for _ in range(chance.randrange(200)):
                    os.kill(process.pid, signal.SIGRTMIN)  # these queue, and never merge
                    sent += 1
            status = Path(f"/proc/{process.pid}/status")
            wait_until(lambda s=status: "ShdPnd:\t" + "0" * 16 in s.read_text(), "the signals")
        assert finish(process) == sent


def test_threads_that_come_and_go_are_all_stopped(bystander):
    with started([bystander, "threads"]) as process:
        looks = probe(process.pid, *["stop", "threads", "resume"] * 100)
        assert looks["stop"] is True and len(looks["threads"]) >= 4
        for _ in range(10):
            with holding(process) as holder:
                assert holder.greeting == "true\n"
                states = {
                    process_state(thread) for thread in os.listdir(f"/proc/{process.pid}/task")
                }
                assert "t" in states and states <= {"t", "Z", "X", ""}
        assert finish(process) == 1


def test_uninterruptible_sleep_neither_hangs_the_look_nor_outlasts_it(bystander):
    with started([bystander, "vfork"]) as process:
        wait_for_state(process, "D")
        answers = probe(process.pid, "stop", "threads")
        assert "uninterruptible sleep" in answers["warnings"][0]
        assert answers["threads"][0]["frames"][0]["function"] == "vfork"
        with holding(process) as holder:
            release(holder)
            assert is_untraced(process.pid)
            print(file=process.stdin, end="x", flush=True)
            assert finish(process) == 1


def test_process_whose_main_thread_has_ended(bystander):
    with started([bystander, "orphans"]) as process:
        wait_for_state(process, "Z")

        def functions():
            (thread,) = probe(process.pid, "stop", "threads")["threads"]
            return [frame["function"] for frame in thread["frames"]]

        wait_until(lambda: "finish_alone" in functions(), "the other thread to start")
        assert finish(process) == 1


def test_process_killed_during_the_look_goes_to_its_parent(bystander):
    with started([bystander, "threads"]) as process, holding(process) as holder:
        process.kill()
        release(holder)
        assert process.wait(timeout=60) == -signal.SIGKILL


@pytest.mark.parametrize("call", ["read", "poll", "select", "nanosleep", "epoll_wait"])
def test_interrupted_system_call(bystander, call):
    with started([bystander, call]) as process:
        wait_for_state(process, "S")
        assert probe(process.pid, "stop", "resume")["stop"] is True
        if call == "nanosleep":
            wait_for_state(process, "S", "Z")
            assert process_state(process.pid) == "S"
        else:  # docs/safety.md lists the calls that Linux does not restart after any stop
            assert finish(process) == (-errno.EINTR if call == "epoll_wait" else 1)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_mpiq_killed_at_any_moment_leaves_no_rank_stopped(number):
    with Job(SAMPLE, 8, build(SAMPLE, "stacks/ring.c", "-O2")) as job:
        pids = job.wait_for().pids()
        command = [MPIQ, "stacks", *map(str, job.target)]
        start = time.monotonic()
        run(*command)
        duration, chance = time.monotonic() - start, random.Random(2)
        for _ in range(30):
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as look:
                time.sleep(chance.uniform(0, duration))
                look.send_signal(number)
            wait_until(
                lambda: all(is_untraced(pid) and process_state(pid) == "S" for pid in pids),
                "every rank to go on",
            )


def test_ranks_that_end_during_a_look_cost_only_themselves():
    chance = random.Random(3)
    with Job(SAMPLE, 8, "--keep-going", build(SAMPLE, "stacks/ring.c", "-O2")) as job:
        first, *others = job.wait_for().pids()
        command = [MPIQ, "snapshot", "-o", "-", "--interval=0", *map(str, job.target)]
        start = time.monotonic()
        mpiq(*command[1:])
        duration = time.monotonic() - start
        for pid in others:
            with subprocess.Popen(command, stdout=subprocess.PIPE) as look:
                time.sleep(chance.uniform(0, duration))
                os.kill(pid, signal.SIGKILL)
                records = list(map(json.loads, look.communicate(timeout=60)[0].splitlines()))
            assert look.returncode in (0, 4)
            assert records[0]["pid"] == first and records[0]["communicators"]


def test_only_allow_attach_widens_who_may_trace_a_process():
    sources = [*SOURCE.glob("[!.]*/*.c"), *SOURCE.glob("[!.]*/*/*.c")]
    widening = re.compile(r"PR_SET_PTRACER|PR_SET_DUMPABLE, *[^0 ]")
    assert "tracer.c" in {path.name for path in sources}
    assert [path.name for path in sources if widening.search(path.read_text())] == [
        "allow_attach.c"
    ]

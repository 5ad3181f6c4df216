"""The sample runtime as an MPI: its semantics, its compiler wrapper and its launcher."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import (
    BUILD,
    MPIS,
    PROGRAMS,
    SAMPLE,
    Job,
    build,
    descendants,
    process_state,
    wait_until,
)

CHECKS = (PROGRAMS / "conformance.c").read_text().count("    RUN(")


def launch(*words, **options):
    command = [SAMPLE.launcher, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def ended(pid):
    return process_state(pid) in ("", "Z")


def assert_conforms(mpi, ranks, *flags, env=None):
    with Job(mpi, ranks, build(mpi, "conformance.c", "-w", *flags), env=env) as job:
        assert job.process.wait(300) == 0, job.output()
        assert job.output().count("ok ") == CHECKS
        assert "all passed" in job.output()


@pytest.mark.parametrize("mpi", [SAMPLE, *MPIS], ids=str)
def test_one_program_finds_the_same_semantics_on_every_mpi(mpi):
    assert_conforms(mpi, 4)


@pytest.mark.parametrize(
    "variable", ["MPIQ_SAMPLE_EAGER_LIMIT=0", "MPIQ_SAMPLE_EAGER_LIMIT=99999999"]
)
def test_semantics_do_not_depend_on_the_protocol(variable):
    assert_conforms(SAMPLE, 5, env=dict([variable.split("=")]))


def test_64_ranks_conform():
    assert_conforms(SAMPLE, 64)


def test_eager_limit_decides_whether_a_send_blocks():
    program = build(SAMPLE, "hangs/send-send-past-eager-limit.c")
    assert launch("--eager-limit", 4194304, "-n", 2, program).returncode == 0
    with Job(SAMPLE, 2, "--eager-limit", 4194303, program) as job:
        # Only a blocked rank sleeps in poll; one that had passed its sends would end.
        def sleeping(pid):
            with open(f"/proc/{pid}/wchan") as channel:
                return "poll" in channel.read()

        wait_until(lambda: all(map(sleeping, job.pids())), "both ranks to block")
        assert job.process.poll() is None


def test_program_alone_is_a_job_of_one_rank_and_errors_are_fatal():
    program = build(SAMPLE, "hangs/bcast-roots-disagree.c")
    result = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "rank 0: MPI_Bcast failed with MPI_ERR_ROOT" in result.stderr


def test_moved_tree_builds_programs_that_use_the_runtimes_inner_names(tmp_path):
    tree = tmp_path / "moved tree"
    for part in (
        "bin/mpiq-sample-cc",
        "bin/mpiq-sample-run",
        "lib/mpiq/libmpiq_sample.a",
        "include/mpiq/sample/mpi.h",
    ):
        (tree / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / part, tree / part)
    (tmp_path / "app.c").write_text(
        "#include <mpi.h>\n"
        "int fatal = 40, leave, exchange;\n"
        "int main(void) { MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &leave);\n"
        "  MPI_Finalize(); return fatal + leave; }\n"
    )
    for words in (["-Werror", "-c", "app.c"], ["app.o", "-o", "app"]):
        subprocess.run([tree / "bin/mpiq-sample-cc", *words], cwd=tmp_path, check=True)
    command = [tree / "bin/mpiq-sample-run", "-np", "2", "./app"]
    assert subprocess.run(command, cwd=tmp_path, timeout=60).returncode == 42


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        ("exit 7", 7, "rank 1 exited with status 7"),
        ("kill -KILL $$", 137, "rank 1 was ended by a signal: Killed"),
    ],
)
def test_first_failure_ends_the_job_with_its_status(failure, status, message):
    result = launch("-n", 3, "sh", "-c", f"[ $PMI_RANK = 1 ] && {failure}; sleep 600")
    assert (result.returncode, result.stderr) == (status, f"mpiq-sample-run: {message}\n")


def test_abort_ends_the_job_even_when_told_to_keep_going():
    result = launch("--keep-going", "-n", 2, build(SAMPLE, "conformance.c", "-w"))
    assert result.returncode == 1
    assert "MPI_Abort was called with code 1" in result.stderr


def test_keep_going_lets_the_other_ranks_finish():
    script = '[ $PMI_RANK = 0 ] && exit 5; sleep 0.2; echo "$PMI_RANK of $PMI_SIZE"'
    result = launch("--keep-going", "-n", 2, "sh", "-c", script)
    assert (result.returncode, result.stdout) == (5, "1 of 2\n")


def test_only_rank_0_reads_the_input():
    result = launch("-n", 2, "sh", "-c", 'echo "$PMI_RANK:$(cat)"', input="text")
    assert sorted(result.stdout.split()) == ["0:text", "1:"]


def test_signals_reach_every_rank():
    script = "trap 'echo caught; exit 0' USR1; echo ready; sleep 600 & wait"
    with Job(SAMPLE, 3, "sh", "-c", script) as job:
        job.wait_for()
        job.process.send_signal(signal.SIGUSR1)
        assert job.process.wait(60) == 0
        assert job.output().count("caught") == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name)
def test_ended_launcher_leaves_nothing_behind_even_below_a_wrapper(number):
    with Job(SAMPLE, 3, "sh", "-c", '"$0"; true', build(SAMPLE, "known-queues.c")) as job:
        job.wait_for()
        processes = descendants(job.process.pid)
        assert len(processes) == 6
        job.process.send_signal(number)
        assert job.process.wait(60) == (-number if number == signal.SIGKILL else 128 + number)
        wait_until(lambda: all(map(ended, processes)), "the ranks to end")
        assert os.listdir(job.directory) == ["output"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-n", "0", "true"], 2, "-n takes a number from 1 to 4096, not '0'"),
        (["--eager-limit", "4k", "true"], 2, "--eager-limit takes a number"),
        (["-n", "2"], 2, "name a program to run"),
        (["./missing"], 127, "cannot run ./missing: No such file"),
    ],
)
def test_mistakes_are_named(words, status, message):
    result = launch(*words)
    assert result.returncode == status
    assert message in result.stderr

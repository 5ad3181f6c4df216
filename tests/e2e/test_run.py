"""`mpiq run`: it ends a deadlocked job with a reason, and is otherwise as if it were not there."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time

import pytest
import scalapack
from harness import (
    BUILD,
    MPICHES,
    MPIQ,
    MPIS,
    OPENMPIS,
    SAMPLE,
    Job,
    build,
    descendants,
    mpiq,
    mpiq_json,
    process_state,
    wait_until,
)

ONE_OF_EACH = [*OPENMPIS[:1], *MPICHES[:1]]
SEVERAL_ROUNDS = 4  # seconds in which a wrong alarm, or a needless stop, would have come


def run(mpi, ranks, source, *arguments, options=(), **job_options):
    program = build(mpi, source)
    return Job(mpi, ranks, program, *arguments, before=(MPIQ, "run", *options, "--"), **job_options)


def status_of(job):
    status = job.process.wait(120)
    assert "Sanitizer" not in job.output() and "runtime error:" not in job.output(), job.output()
    return status


def diagnosis_of(job):
    output = job.output()
    return json.JSONDecoder().raw_decode(output, output.index('{"type"'))[0]


def recorder_of(mpi):
    return str(BUILD / f"lib/mpiq/libmpiq_record_{mpi.family}.so")


def any_recorder_for(mpi):
    return str(BUILD / f"lib/mpiq/libmpiq_record_any{'_mpi3' * (mpi.family == 'openmpi')}.so")


# ---- Hangs ----


@pytest.mark.parametrize("mpi", [SAMPLE, *MPIS], ids=str)
def test_deadlock_is_explained_and_the_whole_job_ended(mpi):
    with run(mpi, 2, "hangs/tag-mismatch-after-wraparound.c") as job:
        job.pids()
        processes = descendants(job.process.pid)
        assert status_of(job) == 3, job.output()
        assert "DEADLOCK" in job.output() and "tag mismatch" in job.output()
        assert [pid for pid in processes if process_state(pid)] == []


@pytest.mark.parametrize("mpi", [SAMPLE, *ONE_OF_EACH], ids=str)
def test_part_of_a_job_deadlocks_while_the_rest_runs(mpi):
    options = ("--format", "json", "--deadlock-status", 42, "--save-snapshot", "hang.jsonl")
    with run(mpi, 4, "run-cases.c", "partial", options=options) as job:
        assert status_of(job) == 42, job.output()
        assert diagnosis_of(job)["deadlocked"] == "0-1"
        saved = mpiq_json("why", "--snapshot", job.directory / "hang.jsonl", status=3)
        assert saved == diagnosis_of(job)


@pytest.mark.parametrize("mpi", [SAMPLE, *ONE_OF_EACH], ids=str)
def test_sync_sends_expose_a_program_that_relies_on_buffering(mpi):
    with run(mpi, 2, "run-cases.c", "buffered") as job:
        assert status_of(job) == 0, job.output()
    with run(mpi, 2, "run-cases.c", "buffered", options=["--sync-sends", "--format=json"]) as job:
        assert status_of(job) == 3, job.output()
        ranks = diagnosis_of(job)["ranks"]
        assert [rank["calls"][0]["name"] for rank in ranks] == ["MPI_Send"] * 2


def test_keep_leaves_the_job_until_the_user_ends_it():
    with run(SAMPLE, 2, "hangs/bcast-roots-disagree.c", options=["--keep"]) as job:
        job.wait_for("still running", count=1)
        assert mpiq_json("why", *job.target, status=3)["deadlocked"] == "0-1"
        job.process.terminate()
        assert status_of(job) == 3


def test_only_its_own_job_is_ended():
    with Job(SAMPLE, 2, build(SAMPLE, "hangs/bcast-roots-disagree.c")) as other:
        bystanders = other.pids()
        # A child that mpiq inherits through exec is no part of the job either.
        shell = ("sh", "-c", 'sleep 600 & echo $! > pid; exec "$@"', "sh", MPIQ, "run", "--")
        with Job(SAMPLE, 2, build(SAMPLE, "hangs/bcast-roots-disagree.c"), before=shell) as job:
            assert status_of(job) == 3
            inherited = int((job.directory / "pid").read_text())
            states = [process_state(pid) for pid in (inherited, *bystanders)]
            os.kill(inherited, signal.SIGKILL)
        assert states == ["S"] * 3


def test_fail_fast_ends_a_script_with_its_job(tmp_path):
    mpi = [*MPICHES, SAMPLE][0]
    command = " ".join([*mpi.command(2), str(build(mpi, "hangs/bcast-roots-disagree.c"))])
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/sh\n# not mpirun.openmpi\n{command}\necho not reached\n")
    script.chmod(0o755)
    result = mpiq("run", "--fail-fast", "--", script, status=3, env=mpi.environment())
    assert "DEADLOCK" in result.stderr and "not reached" not in result.stdout


def test_stall_timeout_ends_a_job_that_only_waits():
    with run(
        SAMPLE, 3, "hangs/slow-sender.c", options=["--stall-timeout=1", "--format=json"]
    ) as job:
        assert status_of(job) == 124
        assert "nothing has moved for 1 s" in job.output()
        assert diagnosis_of(job)["waiting_for"] == "2"


# ---- Healthy jobs ----


@pytest.mark.parametrize("mpi", [SAMPLE, *ONE_OF_EACH], ids=str)
def test_slow_and_busy_jobs_are_neither_ended_nor_stopped(mpi):
    with (
        run(mpi, 2, "run-cases.c", "slow") as slow,
        run(mpi, 2, "run-cases.c", "busy", busy=True) as busy,
    ):
        slow.wait_for()
        busy.wait_for()
        time.sleep(SEVERAL_ROUNDS)
        for job in (slow, busy):
            (job.directory / "go").touch()
            assert status_of(job) == 0
            lines = sorted(job.output().splitlines())
            assert lines == ["rank 0: 0 stops", "rank 1: 0 stops", "ready", "ready"]


@pytest.mark.parametrize("mpi", ONE_OF_EACH, ids=str)
def test_job_that_is_slow_inside_mpi_is_not_ended(mpi):
    cases = "reduction", "duplicate", "handler", "transfer", "broadcast", "window"
    with run(mpi, 3, "recorder/slow-inside.c", 2, *cases) as job:
        job.pids()
        assert status_of(job) == 0, job.output()
        assert job.output().splitlines() == [f"{case} done" for case in cases]


# The others cannot spawn over shared memory alone.
@pytest.mark.parametrize("mpi", [mpi for mpi in MPICHES if mpi.version >= (5,)], ids=str)
def test_job_that_waits_for_one_it_has_spawned_is_not_ended(mpi):
    with run(mpi, 1, "recorder/spawn.c") as job:
        assert (status_of(job), job.output()) == (0, "10\n10\n")


@pytest.mark.parametrize("mpi", scalapack.DIRECTORIES, ids=str)
def test_real_program_gives_the_same_results(mpi):
    plain = scalapack.results(mpi, "xdlu")
    assert any("PASSED" in line for line in plain)
    assert scalapack.results(mpi, "xdlu", before=(MPIQ, "run", "--")) == plain


def test_ranks_that_cannot_be_watched_are_named_and_never_timed_out():
    with_own_lists = [mpi for mpi in MPICHES if mpi.version >= (4, 1)]
    for mpi in with_own_lists[:1] or pytest.skip("needs an MPICH that counts no messages"):
        options = ["--recorder=none", "--stall-timeout=2"]
        with run(mpi, 2, "run-cases.c", "busy", options=options) as job:
            job.wait_for("cannot watch rank", count=1)
            (job.directory / "go").touch()
            assert status_of(job) == 0


def test_input_output_and_status_are_the_commands_own():
    result = mpiq("run", "--", "sh", "-c", "cat; echo error >&2; exit 7", input="text", status=7)
    assert (result.stdout, result.stderr) == ("text", "error\n")
    mpiq("run", "--", "sh", "-c", "kill -USR2 $$", status=-signal.SIGUSR2)


def test_command_inherits_the_same_signal_settings_and_files():
    commands = ["ls", "/proc/self/fd"], ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    ignoring = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1"]
    direct, watched = (
        [subprocess.check_output([*ignoring, *through, *words], timeout=60) for words in commands]
        for through in ([], [MPIQ, "run", "--"])
    )
    assert watched == direct


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_signals_are_passed_on(name):
    script = f"trap 'exit 9' {name}; echo ready; while :; do sleep 0.05; done"
    command = ["env", "--default-signal", MPIQ, "run", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals["SIG" + name])
        assert process.wait(60) == 9


def test_terminal_stays_the_commands_own():
    script = "trap 'exit 9' INT; read line; echo got-$line; while :; do sleep 0.05; done"
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp("env", ["env", "--default-signal", MPIQ, "run", "--", "sh", "-c", script])
    os.write(terminal, b"keys\n")
    seen = b""
    while b"got-keys" not in seen:
        seen += os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9
    os.close(terminal)


def test_job_outlives_a_crash_of_the_watcher():
    with run(SAMPLE, 2, "run-cases.c", "slow") as job:
        job.wait_for()
        os.kill(descendants(job.process.pid)[0], signal.SIGKILL)
        job.wait_for("goes on unwatched", count=1)
        (job.directory / "go").touch()
        assert status_of(job) == 0


def test_job_outlives_mpiq():
    with run(SAMPLE, 2, "run-cases.c", "slow") as job:
        pids = job.wait_for().pids()
        job.process.kill()
        job.process.wait()
        (job.directory / "go").touch()
        wait_until(lambda: not any(process_state(pid) not in "Z" for pid in pids), "the job's end")
        assert job.output().count("stops") == 2


# ---- The recorder ----


@pytest.mark.parametrize("mpi", MPIS, ids=str)
def test_ranks_get_the_recorder_after_the_users_own_preload(mpi):
    # A sanitized mpiq would refuse the preload that is meant for the ranks.
    env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with Job(mpi, 1, "printenv", "LD_PRELOAD", before=(MPIQ, "run", "--"), env=env) as job:
        assert status_of(job) == 0
        assert job.output() == f"libm.so.6:{any_recorder_for(mpi)}\n"


@pytest.mark.parametrize("mpi", ONE_OF_EACH, ids=str)
def test_preload_on_the_command_line_does_not_replace_the_recorder(mpi):
    own = {"openmpi": ["-x", "LD_PRELOAD=libm.so.6"], "mpich": ["-env", "LD_PRELOAD", "libm.so.6"]}
    with Job(mpi, 1, *own[mpi.family], "printenv", "LD_PRELOAD", before=(MPIQ, "run", "--")) as job:
        assert status_of(job) == 0
        assert job.output() == f"libm.so.6:{any_recorder_for(mpi)}\n"


@pytest.mark.parametrize("mpi", MPIS, ids=str)
def test_program_decides_the_recorder_under_any_launcher(mpi):
    words = ["sh", "-c", "printenv LD_PRELOAD", build(mpi, "run-cases.c")]
    assert mpiq("run", "--", *words).stdout == recorder_of(mpi) + "\n"


@pytest.mark.parametrize("listed", [None, "FOO"])
def test_open_mpi_is_told_to_forward_the_recorder_to_other_hosts(tmp_path, listed):
    launcher = tmp_path / "orterun"
    launcher.write_text('#!/bin/sh\necho "$*|$OMPI_MCA_mca_base_env_list"\n')
    launcher.chmod(0o755)
    env = {**os.environ, **({"OMPI_MCA_mca_base_env_list": listed} if listed else {})}
    output = mpiq(
        "run", "--sync-sends", "--recorder=openmpi", "--", launcher, "app", env=env
    ).stdout
    by_list, by_options = (
        "app|FOO;LD_PRELOAD;MPIQ_SYNC_SENDS",
        "-x LD_PRELOAD -x MPIQ_SYNC_SENDS app|",
    )
    assert output.strip() == (by_list if listed else by_options)


def test_tree_with_a_blank_in_its_path_preloads_and_one_without_a_recorder_says_so(tmp_path):
    tree, mpi = tmp_path / "my tools", ONE_OF_EACH[0]
    for directory in ("bin", "lib/mpiq"):
        (tree / directory).mkdir(parents=True)
    shutil.copy(MPIQ, tree / "bin")
    shutil.copy(BUILD / "lib/mpiq/libmpiq_dll.so", tree / "lib/mpiq")
    command = [tree / "bin/mpiq", "run", "--recorder", mpi.family, "cat", "/proc/self/maps"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 125 and "--recorder none" in result.stderr
    copy = shutil.copy(recorder_of(mpi), tree / "lib/mpiq")
    assert copy in subprocess.check_output(command, text=True, timeout=60)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-- ./missing", "cannot run ./missing: No such file"),
        ("--deadlock-status 256 -- true", "from 0 to 255"),
        ("--stall-timeout soon -- true", "--stall-timeout"),
        ("--end-on stalled -- true", "deadlock or probable"),
        ("--probable-after 0 -- true", "more than 0"),
        ("--rank-timeout soon -- true", "--rank-timeout"),
        ("--recorder lam -- true", "openmpi, mpich or none"),
        ("--recorder none --sync-sends -- true", "needs a recorder"),
        ("--save-snapshot /missing/file -- true", "/missing/file"),
        ("", "mpiq run --help"),
    ],
)
def test_its_own_failures_give_125(words, message):
    assert message in mpiq("run", *words.split(), status=125).stderr

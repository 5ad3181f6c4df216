"""Finding a job and its ranks, and what a rank that cannot be read costs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from cluster import pid_namespace
from harness import (
    BUILD,
    MPICHES,
    MPIQ,
    OPENMPIS,
    PLUGIN,
    SAMPLE,
    Job,
    build,
    descendants,
    mpiq,
    mpiq_json,
    process_state,
    wait_until,
)

WRAPPER = ("sh", "-c", '"$@"; sleep 300', "wrapper")


def printed_pids(job):
    lines = [line.split() for line in job.wait_for().output().splitlines()]
    pids = {int(words[1]): int(words[2]) for words in lines if words[:1] == ["ready"]}
    return [pids[rank] for rank in range(job.size)]


def copy_installation(prefix):
    for path in MPIQ, PLUGIN:
        copy = prefix / path.relative_to(BUILD)
        copy.parent.mkdir(parents=True)
        shutil.copy(path, copy)
    return prefix / "bin/mpiq"


def tags(document):
    """For each rank of forker.c, the tag that it waits for, or its error."""
    return {
        rank["rank"]: rank.get("error") or rank["communicators"][0]["receives"][0]["tag"]
        for rank in document["ranks"]
    }


@pytest.mark.parametrize("mpi", [*OPENMPIS, *MPICHES, SAMPLE], ids=str)
def test_ranks_are_told_from_their_wrappers_and_children(mpi):
    with Job(mpi, 2, *WRAPPER, build(mpi, "forker.c"), env={"MY_TOKEN": "s3cret"}) as job:
        pids = printed_pids(job)
        text = mpiq("snapshot", "-o", "-", "--interval=0", *job.target).stdout
        ranks = [json.loads(line) for line in text.splitlines()]
        assert [(rank["rank"], rank["size"], rank["pid"]) for rank in ranks] == [
            (0, 2, pids[0]),
            (1, 2, pids[1]),
        ]
        assert {rank["launcher"] for rank in ranks} == {job.process.pid}
        assert len({(rank["job"], rank["looks"]["id"]) for rank in ranks}) == 1
        assert "s3cret" not in text


class TestOneJob:
    @pytest.fixture(scope="class")
    def job(self):
        with Job(SAMPLE, 3, *WRAPPER, build(SAMPLE, "forker.c")) as job:
            job.ranks = printed_pids(job)
            yield job

    @pytest.fixture(scope="class")
    def cores(self, job):
        command = ["gcore", "-o", job.directory / "core", *map(str, job.ranks)]
        subprocess.run(command, capture_output=True, check=True)
        return [job.directory / f"core.{pid}" for pid in job.ranks]

    def test_pids_in_any_order_and_spelling(self, job):
        first, _, last = job.ranks
        for words in [f"{last},{first}"], [first, last, first], [f"{first}\n{last}\n"]:
            assert tags(mpiq_json("queues", "--pid", *words)) == {0: 100, 2: 102}

    def test_a_wrappers_pid_stands_for_its_rank(self, job):
        wrapper = [pid for pid in descendants(job.process.pid) if job.ranks[1] in descendants(pid)]
        assert tags(mpiq_json("queues", "--pid", wrapper[-1])) == {1: 101}

    def test_chosen_ranks(self, job):
        assert tags(mpiq_json("queues", *job.target, "--ranks", "2,0")) == {0: 100, 2: 102}
        assert "ranks 0-2" in mpiq("queues", *job.target, "--ranks", "7", status=1).stderr

    def test_a_bad_pid_does_not_lose_the_others(self, job):
        result = mpiq("queues", "--format=json", "--pid", job.ranks[0], 4194305, status=4)
        assert tags(json.loads(result.stdout)) == {0: 100}
        assert "pid 4194305: no such process" in result.stderr

    def test_cores_give_what_the_live_job_gives(self, job, cores):
        live = mpiq_json("queues", *job.target)["ranks"]
        dead = mpiq_json("queues", "--core", *reversed(cores))["ranks"]
        for member in "job", "rank", "size", "pid", "communicators":
            assert [rank[member] for rank in dead] == [rank[member] for rank in live]
        assert tags(mpiq_json("queues", "--core", *cores, "--ranks=1")) == {1: 101}

    def test_a_bad_core_does_not_lose_the_others(self, cores, tmp_path):
        (tmp_path / "cut").write_bytes(cores[1].read_bytes()[:4096])
        result = mpiq("queues", "--format=json", "--core", cores[0], tmp_path / "cut", status=4)
        assert tags(json.loads(result.stdout))[0] == 100
        assert f"cannot read {tmp_path}/cut: " in result.stderr and "cut off" in result.stderr
        assert "both cores of rank 0" in mpiq("queues", "--core", *cores[:1] * 2, status=1).stderr

    def test_the_plugin_that_a_process_names_runs_but_not_that_of_a_core(self, job, cores):
        assert tags(mpiq_json("queues", *job.target, "--plugin=target"))[2] == 102
        assert "its path" in mpiq("queues", "--core", *cores, "--plugin=target", status=2).stderr

    def test_a_missing_plugin_is_said_once(self, job):
        result = mpiq("queues", *job.target, "--plugin=/no/such.so", status=1)
        assert "/no/such.so" in result.stderr and len(result.stderr.splitlines()) == 1

    def test_several_mpiqs_at_once_wait_for_each_other(self, job):
        command = [MPIQ, "stacks", *map(str, job.target)]
        tools = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(6)]
        assert [tool.wait() for tool in tools] == [0] * 6

    def test_a_rank_that_runs_under_a_debugger_is_read_without_a_stop(self, job):
        seize = (
            "import ctypes, sys; print(ctypes.CDLL(None).ptrace(0x4206, int(sys.argv[1]), 0, 0))"
        )
        command = [sys.executable, "-uc", f"{seize}; sys.stdin.read()", str(job.ranks[1])]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as debugger:
            assert debugger.stdout.readline() == b"0\n"
            queues = mpiq_json("queues", *job.target)
            stacks = mpiq_json("stacks", *job.target, status=4)["ranks"]
        assert tags(queues) == {0: 100, 1: 101, 2: 102}
        traced = queues["ranks"][1]
        assert traced["changing"] and f"(pid {debugger.pid})" in traced["warnings"][0]
        assert "already traced" in stacks[1]["error"] and stacks[0]["threads"]

    @pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
    def test_another_user_is_told_that_permission_is_lacking(self, job):
        with tempfile.TemporaryDirectory() as prefix:
            os.chmod(prefix, 0o755)
            nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            command = [*nobody, copy_installation(Path(prefix)), "queues"]
            for target in job.target, ("--pid", job.ranks[0]):
                result = subprocess.run([*command, *map(str, target)], capture_output=True)
                assert result.returncode == 1 and b"no permission" in result.stderr

    def test_a_stopped_rank_is_said_to_be_and_stays_so(self, job):
        os.kill(job.ranks[1], signal.SIGSTOP)
        try:
            wait_until(lambda: process_state(job.ranks[1]) == "T", "the rank to stop")
            lines = mpiq("snapshot", "-o", "-", *job.target).stdout.splitlines()
            wait_until(lambda: process_state(job.ranks[1]) == "T", "the rank to stop again")
        finally:
            os.kill(job.ranks[1], signal.SIGCONT)
        looks = [json.loads(line)["looks"] for line in lines]
        assert [(look["moved"], look["ran"], look["stopped"]) for look in looks] == [
            (False, True, False),
            (False, False, True),
            (False, True, False),
        ]

    def test_the_tree_works_after_being_moved(self, job, tmp_path):
        (tmp_path / "link").symlink_to(copy_installation(tmp_path / "a b"))
        command = [tmp_path / "link", "queues", "--format=json", *map(str, job.target)]
        assert tags(json.loads(subprocess.check_output(command)))[0] == 100


def test_a_rank_is_exited_only_on_evidence():
    with Job(SAMPLE, 3, "--keep-going", build(SAMPLE, "ring.c"), "hang") as job:
        pids = job.wait_for().pids()
        os.kill(pids[2], signal.SIGKILL)
        wait_until(lambda: not process_state(pids[2]), "the rank to be reaped")
        ranks = mpiq_json("queues", *job.target)["ranks"]
        assert [rank.get("exited") for rank in ranks] == [None, None, True]

    hide_rank_1 = 'if [ "$PMI_RANK" = 1 ]; then exec env -i sleep 300; fi; exec "$0"'
    with Job(SAMPLE, 2, "sh", "-c", hide_rank_1, build(SAMPLE, "forker.c")) as job:
        job.wait_for(count=1)

        def hidden():
            result = mpiq("queues", *job.target, "--format=json", status=4)
            assert "exited" not in result.stdout
            return "rank 1 of 2 is not to be found" in result.stderr

        wait_until(hidden, "rank 1 to lose its variables")


def test_what_is_no_job_says_so():
    with subprocess.Popen(["sleep", "300"]) as sleeper:
        try:
            assert "not an MPI process" in mpiq("queues", "--pid", sleeper.pid, status=1).stderr
            assert "no MPI ranks" in mpiq("queues", "--launcher", sleeper.pid, status=1).stderr
        finally:
            sleeper.kill()
    assert "no such process" in mpiq("queues", "--launcher", 4194305, status=1).stderr
    assert "No such file" in mpiq("queues", "--core", "/no/core", status=1).stderr


# Runs where it can see no other job: first with none, then a singleton, then a launched job too.
ALONE = """
import json, subprocess, sys
mpiq, launcher, program = sys.argv[1:]
def ask(*words):
    result = subprocess.run([mpiq, *words], capture_output=True, text=True)
    print(json.dumps([result.returncode, result.stdout, result.stderr]))
def start(ranks, *words):
    process = subprocess.Popen(words, stdout=subprocess.PIPE)
    for _ in range(ranks):
        process.stdout.readline()
    return process
ask("queues")
single = start(1, program)
ask("queues", "--format=json")
launched = start(2, launcher, "-n", "2", program)
ask("queues")
ask("jobs", "--format=json")
ask("jobs")
print(json.dumps([single.pid, launched.pid]))
"""


def test_without_a_target_the_only_job_is_taken_and_several_are_listed():
    command = [*pid_namespace(), sys.executable, "-c", ALONE, MPIQ, SAMPLE.launcher]
    environment = {name: value for name, value in os.environ.items() if "SLURM" not in name}
    output = subprocess.check_output([*command, build(SAMPLE, "forker.c")], env=environment)
    none, one, two, listed, table, (single, launcher) = map(json.loads, output.splitlines())

    assert none[0] == 1 and "no MPI job on this host" in none[2]
    assert one[0] == 0 and tags(json.loads(one[1])) == {0: 100}
    assert two[0] == 1 and "2 MPI jobs" in two[2] and table[1] in two[2]
    assert f"--pid {single} " in table[1] and f"--launcher {launcher} " in table[1]
    jobs = sorted(json.loads(listed[1])["jobs"], key=lambda job: job["size"])
    assert [(job["size"], job["ranks"], job["launcher"]) for job in jobs] == [
        (1, "0", None),
        (2, "0-1", launcher),
    ]

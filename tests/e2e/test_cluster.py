"""Jobs over three nodes of a real Slurm, read through srun and through clush."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest
from cluster import CRASH, STARTS, Cluster, why_unavailable
from hangs import HANGS
from harness import BUILD, MPICHES, MPIQ, OPENMPIS, SOURCE, build, wait_until
from settled import TRIES, place_of

pytestmark = pytest.mark.skipif(
    bool(why_unavailable()) or not (OPENMPIS and MPICHES),
    reason=why_unavailable() or "needs Open MPI and MPICH",
)

OVER_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": "lo",
}
NODE_TIMEOUT = "--node-timeout=12"  # in which the sound nodes answer, even on a busy machine
HOST_OF_RANK = ["n1", "n1", "n2", "n3"]


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.environment.update(OVER_LOOPBACK)
        cluster.environment["PATH"] += f":{MPIQ.parent}"
        yield cluster


def ring(cluster, mode, *options):
    """Four ranks of Open MPI, started by the batch script of docs/clusters.md."""
    recipe = re.search(r"#!/bin/bash\n[^`]*", (SOURCE / "docs/clusters.md").read_text())[0]
    launch = f"nice {OPENMPIS[0].launcher} {build(OPENMPIS[0], 'ring.c')} {mode}"
    return cluster.batch_job(recipe.replace("srun ./app", launch), *options, ranks=4)


def verdict(result):
    diagnosis = json.loads(result.stdout)
    return diagnosis["verdict"], diagnosis["deadlocked"]


def receives(result):
    """For each rank, its host and the peers of its receives; None for one that was not read."""
    return [
        None
        if "error" in rank
        else (rank["host"], [op["world_peer"] for op in rank["communicators"][0]["receives"]])
        for rank in json.loads(result.stdout)["ranks"]
    ]


RING = [("n1", [3]), ("n1", [0]), ("n2", [1]), ("n3", [2])]


class TestDeadlockAcrossNodes:
    @pytest.fixture(scope="class")
    def job(self, cluster):
        with ring(cluster, "hang", "--time=90", "--signal=B:USR1@1800") as job:
            queues = ("queues", "--slurm", job, "--format=json")
            wait_until(lambda: receives(cluster.mpiq(*queues, status=None)) == RING, "the hang")
            yield job

    def test_slurm_and_clush_prove_it(self, cluster, job):
        for target, host in (("--slurm", job), "login"), (("--hosts", "n[1-3]"), None):
            result = cluster.mpiq(*target, "--format=json", host=host, status=3)
            assert verdict(result) == ("deadlock", "0-3")
            assert result.stderr == ""

    def test_bare_mpiq_finds_the_job_of_its_allocation(self, cluster, job):
        inherited = {"SLURM_JOB_ID": job, "SLURM_NTASKS": "4", "SLURM_CPUS_PER_TASK": "8"}
        for host in "login", "n1":
            result = cluster.mpiq("--format=json", host=host, env=inherited, status=3)
            assert verdict(result) == ("deadlock", "0-3")

    def test_ranks_elsewhere_are_named_with_the_option_that_reaches_them(self, cluster, job):
        result = cluster.mpiq("queues", "--format=json", host="n1", status=4)
        assert receives(result) == RING[:2]
        assert "ranks 2-3 of 4 are not on this host" in result.stderr
        assert f"--slurm {job}" in result.stderr and "--hosts" in result.stderr

    def test_interval_reaches_every_host(self, cluster, job):
        saved = cluster.mpiq("snapshot", "--slurm", job, "--interval=1.2", "-o", "-").stdout
        pauses = [json.loads(line)["looks"]["pause_ms"] for line in saved.splitlines()]
        assert len(pauses) == 4 and min(pauses) >= 1200

    def test_variables_are_read_on_every_host(self, cluster, job):
        # A shell would take the star, the brackets and the blanks for its own.
        wanted = "left", "*argv[ 1 ]", "(*(argv))[0]@1"
        for target, host in (("--slurm", job), "login"), (("--hosts", "n[1-3]"), None):
            text = cluster.mpiq("print", *wanted, *target, host=host).stdout
            assert "left = 3 on rank 0; 0 on rank 1; 1 on rank 2; 2 on rank 3\n" in text
            assert "*argv[ 1 ] = 'h' on ranks 0-3\n" in text
            assert '(*(argv))[0]@1 = "/" on ranks 0-3\n' in text

    def test_objects_come_from_every_host(self, cluster, job):
        def ranks(*words):
            return json.loads(cluster.mpiq(*words, "--slurm", job, "--format=json").stdout)["ranks"]

        assert [rank["windows"] for rank in ranks("objects")] == [[]] * 4
        found = ranks("handle", "datatype", "MPI_INT")
        assert [rank["object"]["size"] for rank in found] == [4] * 4

    def test_chosen_ranks_only(self, cluster, job):
        result = cluster.mpiq("queues", "--slurm", job, "--ranks=1,3", "--format=json")
        assert receives(result) == [RING[1], RING[3]]

    def test_lines_that_srun_labels_and_breaks_up_read_back(self, cluster, job):
        beside = ("srun", f"--jobid={job}", "--overlap", "--ntasks-per-node=1", "-n3", "-l")
        lines = cluster.run(*beside, MPIQ, "snapshot", "-o", "-").stdout
        assert len(lines.splitlines()) > 4
        result = cluster.mpiq("--snapshot", "-", "--format=json", input=lines, status=3)
        assert verdict(result) == ("deadlock", "0-3")

    def test_nodes_saved_one_after_another_prove_it(self, cluster, job):
        nodes = ["n3", "n1", "n2"]
        for node in nodes:
            cluster.mpiq("snapshot", "--local", "-o", f"{node}.gz", host=node)
        files = [f"{node}.gz" for node in nodes]
        result = cluster.mpiq("--format=json", "--snapshot", *files, status=3)
        assert verdict(result) == ("deadlock", "0-3")

    def test_a_terminal_shows_progress(self, cluster, job):
        screen, terminal = pty.openpty()
        streams = {"capture_output": False, "stdout": subprocess.DEVNULL, "stderr": terminal}
        cluster.mpiq("comms", "--slurm", job, **streams)
        assert b"of 3 hosts have answered" in os.read(screen, 65536)
        os.close(screen)
        os.close(terminal)

    def test_refusing_and_hanging_hosts_cost_only_their_ranks(self, cluster, job):
        (cluster.home / "hangs-n3").touch()
        options = ("--hosts", "n[1-4]", NODE_TIMEOUT, "--format=json")
        result = cluster.mpiq("queues", *options, host=None, status=4)
        (cluster.home / "hangs-n3").unlink()
        assert receives(result) == [*RING[:3], None]
        assert "cannot read host n3: timed out" in result.stderr
        assert re.search("cannot read host n4: .*Connection refused", result.stderr)

    def test_mistaken_targets_are_explained(self, cluster, job):
        for target, words in [
            (("--slurm", "99999"), "Invalid job id"),
            (("--slurm", f"{job}.999"), "no such step"),
            (("--slurm", "my-job"), "JOBID.STEP"),
            (("--slurm", job, "--job", "other"), "found no MPI rank"),
            (("--hosts", "n[1-"), "cannot list the hosts"),
        ]:
            assert words in cluster.mpiq("queues", *target, status=1).stderr

    def test_a_missing_mpiq_is_blamed_on_each_host(self, cluster, job):
        for target, host in (("--slurm", job), "login"), (("--hosts", "n[1-3]"), None):
            result = cluster.mpiq(*target, host=host, env={"MPIQ_REMOTE": "/no/mpiq"}, status=1)
            # On a busy host, srun may lose the message that names the path.
            blame = r"cannot read host n\d: .*(?:/no/mpiq|exit code 2).*MPIQ_REMOTE"
            assert len(re.findall(blame, result.stderr)) == 3

    def test_no_word_is_read_by_a_remote_shell(self, cluster, job):
        name = f"it's $(touch {cluster.home}/ran) `touch {cluster.home}/ran`; *"
        result = cluster.mpiq("--hosts", "n1", "--job", name, host=None, status=1)
        assert "found no MPI rank" in result.stderr and not (cluster.home / "ran").exists()

    def test_a_killed_mpiq_leaves_no_step(self, cluster, job):
        steps = "squeue --steps --noheader --format=%j"
        script = f"""mpiq --slurm {job} --interval=1h &
            until {steps} | grep -q mpiq; do sleep 0.1; done; kill -KILL $!"""
        cluster.run("sh", "-c", script)
        wait_until(lambda: "mpiq" not in cluster.run(*steps.split()).stdout, "the step to end")

    def test_the_batch_script_saves_a_diagnosis_before_the_time_limit(self, cluster, job):
        # This makes the warning due, and Slurm sends it at its next look at the time limits. No
        # other test may read the job then, since a rank that is held is not seen to run.
        cluster.run("scontrol", "update", f"JobId={job}", "TimeLimit=30")
        saved = cluster.home / f"mpiq-{job}.txt"
        wait_until(lambda: saved.exists() and "DEADLOCK" in saved.read_text(), "the trap", 120)
        result = cluster.mpiq("--snapshot", f"mpiq-{job}.jsonl.gz", "--format=json", status=3)
        assert verdict(result) == ("deadlock", "0-3")

    def test_a_slow_node_costs_only_its_ranks(self, cluster, job):
        cluster.signal_slurmd("n3", signal.SIGSTOP)
        try:
            options = ("--slurm", job, NODE_TIMEOUT, "--format=json")
            result = cluster.mpiq("queues", *options, status=4)
        finally:
            cluster.signal_slurmd("n3", signal.SIGCONT)
        assert receives(result) == [*RING[:3], None]
        assert "cannot read host n3: timed out" in result.stderr

    def test_a_dead_node_costs_only_its_ranks_and_proves_nothing(self, cluster, job):
        cluster.signal_slurmd("n2", signal.SIGKILL)
        try:
            options = ("--slurm", job, NODE_TIMEOUT, "-o", "lost.jsonl")
            assert "cannot read host n2: " in cluster.mpiq("snapshot", *options, status=4).stderr
        finally:
            cluster.start_slurmd("n2")
        saved = ("--snapshot", "lost.jsonl", "--format=json")
        assert receives(cluster.mpiq("queues", *saved, status=4)) == [*RING[:2], None, RING[3]]
        assert verdict(cluster.mpiq(*saved, status=4))[0] != "deadlock"
        assert "n2" in cluster.mpiq("why", "--snapshot", "lost.jsonl", status=4).stdout


def test_a_healthy_job_is_running(cluster):
    with ring(cluster, "pass") as job:
        seen = []
        while seen.count("running") < 3:
            seen.append(verdict(cluster.mpiq("--slurm", job, "--format=json"))[0])
            assert len(seen) < 30, seen  # on a busy machine the token may rest for a whole look


def test_a_step_is_found_by_its_number_its_srun_and_its_allocation(cluster):
    script = f"#!/bin/sh\nexec srun --mpi=pmi2 nice {build(MPICHES[0], 'ring.c')} hang\n"
    with cluster.batch_job(script, ranks=4) as job:
        listing = cluster.run("scontrol", "show", "step", f"{job}.0").stdout
        srun = re.search(r"SrunHost:Pid=n1:(\d+)", listing)[1]
        for target in ("--slurm", f"{job}.0"), ("--launcher", srun), ():
            allocation = {} if target else {"SLURM_JOB_ID": job}
            result = cluster.mpiq("stacks", *target, "--format=json", host="n1", env=allocation)
            ranks = json.loads(result.stdout)["ranks"]
            assert [rank["host"] for rank in ranks] == HOST_OF_RANK
            assert {rank["job"] for rank in ranks} == {f"{job}.0"}


def test_hydras_ranks_on_several_nodes_are_one_job(cluster):
    script = f"#!/bin/sh\nnice {MPICHES[0].launcher} -n 4 {build(MPICHES[0], 'ring.c')} hang\n"
    with cluster.batch_job(script, ranks=4) as job:
        ranks = json.loads(cluster.mpiq("stacks", "--slurm", job, "--format=json").stdout)["ranks"]
        assert [rank["rank"] for rank in ranks] == [0, 1, 2, 3]
        assert {rank["host"] for rank in ranks} == {"n1", "n2", "n3"}


def test_what_a_second_round_has_shown_is_saved_too(cluster):
    """No counter shows who has joined MPI_Comm_dup, and each host is sampled in its own time. The
    rounds are too close together to outlast a network's retries, so the deadlock is probable."""

    def assert_probable(result):
        diagnosis = json.loads(result.stdout)
        assumed = [assumption["kind"] for assumption in diagnosis["assumptions"]]
        assert (diagnosis["probable"], assumed) == ("0-2", ["on-the-wire"])

    hang = HANGS["dup-skipped-by-one-rank"]
    program = build(MPICHES[0], hang.source)
    preload = f"LD_PRELOAD={BUILD}/lib/mpiq/libmpiq_record_mpich.so"
    launch = f"srun --mpi=pmi2 nice sh -c 'echo ready; {preload} exec {program}'"
    with cluster.batch_job(f"#!/bin/sh\n{launch}\n", ranks=3) as job:

        def places():
            result = cluster.mpiq("stacks", "--slurm", job, "--format=json", status=None)
            return result.stdout and list(map(place_of, json.loads(result.stdout)["ranks"]))

        wait_until(lambda: places() == hang.places(), "the ranks to reach their last calls")
        for _ in range(TRIES):
            assert_probable(cluster.mpiq("--slurm", job, "--format=json"))
        saved = cluster.mpiq("snapshot", "--slurm", job, "-o", "-").stdout
    assert len(saved.splitlines()) == 3
    assert_probable(cluster.mpiq("--snapshot", "-", "--format=json", input=saved))


def test_of_two_steps_one_must_be_chosen(cluster):
    step = f"srun --overlap -N2 -n2 --mpi=pmi2 nice {build(MPICHES[0], 'ring.c')} hang"
    with cluster.batch_job(f"#!/bin/sh\n{step} &\n{step}\n", ranks=4) as job:
        message = cluster.mpiq("stacks", "--slurm", job, status=1).stderr
        assert f"--job {job}.0" in message and f"--job {job}.1" in message
        result = cluster.mpiq("stacks", "--slurm", job, f"--job={job}.1", "--format=json")
        assert [rank["job"] for rank in json.loads(result.stdout)["ranks"]] == [f"{job}.1"] * 2


def srun(mpi, *program):
    wire_up = "pmix" if mpi.family == "openmpi" else "pmi2"
    return ("srun", "--nodes=3", "--ntasks=4", f"--mpi={wire_up}", "nice", *program)


@pytest.mark.parametrize("mpi", [*OPENMPIS[:1], *MPICHES[:1]], ids=str)
def test_run_ends_a_deadlock_that_srun_started(cluster, mpi):
    launch = srun(mpi, build(mpi, "ring.c"), "hang")
    for _ in range(STARTS):
        result = cluster.mpiq("run", "--save-snapshot=run.jsonl", "--", *launch, status=None)
        if CRASH not in result.stderr or result.stdout.count("ready") == 4:
            break
    assert result.returncode == 3, result
    assert "Cycle: 0 -> 3 -> 2 -> 1 -> 0" in result.stderr
    assert receives(cluster.mpiq("queues", "--snapshot=run.jsonl", "--format=json")) == RING
    wait_until(lambda: not cluster.run("squeue", "--noheader").stdout, "the job to end")


def test_run_reads_the_hosts_twice_where_the_proof_needs_it(cluster):
    program = build(MPICHES[0], "hangs/dup-skipped-by-one-rank.c")
    launch = ("srun", "-N3", "-n3", "--mpi=pmi2", "nice", program)
    cluster.mpiq("run", "--save-snapshot=twice.jsonl", "--", *launch, status=3)
    result = cluster.mpiq("--snapshot=twice.jsonl", "--format=json", status=3)
    assert verdict(result) == ("deadlock", "0-2")
    wait_until(lambda: not cluster.run("squeue", "--noheader").stdout, "the job to end")


def test_run_leaves_a_slow_job_on_two_nodes_alone(cluster):
    turns = cluster.home / "turns"
    turns.mkdir()
    # Not MPICH 4.0, whose own MPI_Finalize sometimes hangs over TCP.
    program = build(OPENMPIS[0], "turns.c")
    launch = ("srun", "--quiet", "-N2", "-n2", "--mpi=pmix", "nice", program, turns, 2)
    log = cluster.start("sh", "-c", '"$@"; echo "status $?"', "sh", MPIQ, "run", "--", *launch)
    for turn in range(2):
        wait_until(lambda: f"turn {turn}" in log.read_text(), "the turn")  # noqa: B023
        looks = cluster.steps_started()
        wait_until(lambda: cluster.steps_started() >= looks + 2, "a whole look")  # noqa: B023
        (turns / str(turn)).touch()
    wait_until(lambda: "status" in log.read_text(), "the job to end")
    assert log.read_text() == "turn 0\nturn 1\nstatus 0\n"

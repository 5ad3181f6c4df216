"""Slurm as sites set it up. Every job and every mpiq here is an ordinary user's, unless it says."""

import contextlib
import json
import re
import shlex
import shutil

import pytest
from cluster import AS_USER, USER, Cluster, public_directory, why_unavailable
from harness import MPICHES, OPENMPIS, SOURCE, build, wait_until
from test_cluster import OVER_LOOPBACK

pytestmark = pytest.mark.skipif(
    bool(why_unavailable()) or not (OPENMPIS and MPICHES),
    reason=why_unavailable() or "needs Open MPI and MPICH",
)

SETTINGS = "MpiDefault=pmi2\nLaunchParameters=use_interactive_step\n"
ALL_FOUR = [(rank, 4) for rank in range(4)]


class Site(Cluster):
    """`ring` is a program of MPICH that hangs."""

    def __init__(self, home):
        super().__init__(SETTINGS, home)
        self.ring = f"/usr/bin/nice {shutil.copy(build(MPICHES[0], 'ring.c'), home)} hang"
        self.environment.update(OVER_LOOPBACK, HOME=str(home))
        self.environment["PATH"] = f"{home}/bin:{self.environment['PATH']}"

    def as_user(self, *words, **options):
        return self.run(*AS_USER, *words, **options)

    def ranks(self, *target, run=None, **options):
        result = (run or self.as_user)("mpiq", "comms", "--format=json", *target, **options)
        return [(rank["rank"], rank["size"]) for rank in json.loads(result.stdout)["ranks"]]

    def wait_for(self, name, text, count=1):
        """Gives the text of a file in the home directory, once it has that in it."""
        file = self.home / name
        try:
            wait_until(lambda: file.exists() and file.read_text().count(text) >= count, text)
        finally:
            print(file.exists() and file.read_text())
        return file.read_text()

    @contextlib.contextmanager
    def batch(self, script, *options, ready=4):
        """Gives the job's id. Its output is in the file "log"."""
        (self.home / "log").unlink(missing_ok=True)
        submit = ("sbatch", "--parsable", "--output=log", "--open-mode=append", *options)
        job = self.as_user(*submit, input=f"#!/bin/bash\n{script}\n").stdout.strip()
        try:
            self.wait_for("log", "ready", ready)
            yield job
        finally:
            self.clear()

    def clear(self):
        self.run("scancel", "--full", "--signal=KILL", f"--user={USER}", status=None)
        self.run("scancel", f"--user={USER}")
        wait_until(lambda: not self.run("squeue", "--noheader").stdout, "the jobs to end")

    def stand_in(self, tool, script):
        """Variables under which this script runs in place of one of Slurm's commands, "$real"."""
        directory = self.home / f"instead-of-{tool}"
        directory.mkdir(exist_ok=True)
        real = shutil.which(tool, path=self.environment["PATH"])
        (directory / tool).write_text(f"#!/bin/sh\nreal={real}\n{script}\n")
        (directory / tool).chmod(0o755)
        return {"PATH": f"{directory}:{self.environment['PATH']}"}


@pytest.fixture(scope="module")
def site():
    home = public_directory()
    try:
        with Site(home) as site:
            yield site
    finally:
        shutil.rmtree(home, ignore_errors=True)


@pytest.mark.parametrize("default", ["pmi2", "cray_shasta"])
def test_hydras_ranks_are_not_taken_for_its_proxies(site, default):
    script = f"SLURM_MPI_TYPE={default} {MPICHES[0].launcher} -n 4 {site.ring}"
    with site.batch(script, "--nodes=2", "--ntasks=4") as job:
        assert site.ranks("--slurm", job) == ALL_FOUR


def test_srun_with_the_wrong_mpi_option_is_the_cause_across_nodes(site):
    with site.batch(f"srun --mpi=none {site.ring}", "--nodes=2", "--ntasks=4") as job:
        assert site.ranks("--slurm", job) == ALL_FOUR

        def report():
            return " ".join(site.as_user("mpiq", "--slurm", job, status=None).stdout.split())

        wait_until(lambda: "ranks 0-3 ring.c:22" in report(), "the ranks to wait")
        assert re.search("cause: the launcher does not fit .* Give srun the --mpi", report())


class TestOneStep:
    @pytest.fixture(scope="class")
    def job(self, site):
        with site.batch(f"srun {site.ring}", "--nodes=2", "--ntasks=4") as job:
            yield job

    def test_it_is_found_where_squeue_lists_no_steps(self, site, job):
        stepmgr = site.stand_in("squeue", 'case "$*" in *--steps*) exit 0;; esac; exec $real "$@"')
        assert site.ranks("--slurm", f"{job}.0", env=stepmgr) == ALL_FOUR

    def test_it_is_read_while_it_is_being_signalled(self, site, job):
        signalled = site.stand_in("squeue", '$real "$@" | sed s/RUNNING/SIGNALING/')
        assert site.ranks("--slurm", job, env=signalled) == ALL_FOUR

    def test_the_socket_for_authentication_is_passed_on(self, site, job):
        needs_socket = site.stand_in("srun", '[ "$SLURM_SACK_SOCKET" = sack ] && exec $real "$@"')
        variables = {**needs_socket, "SLURM_SACK_SOCKET": "sack", "SLURM_EXPORT_ENV": "NONE"}
        assert site.ranks("--slurm", job, env=variables) == ALL_FOUR

    def test_root_reads_it_as_its_user_and_keeps_its_own_variables(self, site, job):
        tells = site.stand_in("srun", f'(id -un; env) >{site.home}/seen; exec $real "$@"')
        assert site.ranks("--slurm", job, run=site.run, env={**tells, "SECRET": "1"}) == ALL_FOUR
        seen = (site.home / "seen").read_text()
        assert seen.startswith(f"{USER}\n") and "SECRET" not in seen

    def test_root_reads_it_through_its_own_logins(self, site, job):
        target = ("--hosts", "n[1-2]", "--user", USER)
        assert site.ranks(*target, run=site.run, host=None) == ALL_FOUR

    def test_a_third_user_is_told_whose_it_is(self, site, job):
        other = ("setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups")
        assert f"belongs to {USER}" in site.run(*other, "mpiq", "--slurm", job, status=1).stderr


@pytest.mark.parametrize(
    "allocation",
    ["salloc --nodes=2 --ntasks=4", "srun --nodes=2 --ntasks=4 --mpi=none --pty sh"],
    ids=["salloc", "pty"],
)
def test_run_ends_a_deadlock_in_an_interactive_allocation(site, allocation):
    name = allocation.split()[0]
    typed = f'mpiq run -- srun --overlap --mpi=pmi2 {site.ring}; echo "status $?"'
    on_terminal = ("script", "--quiet", "--return", "--command", allocation, "/dev/null")
    keys = f"({typed}) >{name}.log 2>&1 </dev/null; exit"
    # Input stays open, as a terminal's would.
    shell = f"(echo {shlex.quote(keys)}; until grep -qs status {name}.log; do sleep 0.2; done) | "
    site.start(*AS_USER, "sh", "-c", shell + shlex.join(on_terminal), env={"SHELL": "/bin/sh"})
    try:
        log = site.wait_for(f"{name}.log", "status")
    finally:
        site.clear()
    assert "Cycle: 0 -> 3 -> 2 -> 1 -> 0" in log and "status 3" in log


@pytest.mark.parametrize("option", ["", "--export=NONE"], ids=["sbatch", "srun"])
def test_the_recorder_reaches_the_ranks_when_nothing_is_exported(site, option):
    kept = " ".join(f"{name}={value}" for name, value in OVER_LOOPBACK.items())
    launch = f"/usr/bin/srun {option} /usr/bin/env {kept} {site.ring}"
    script = f'{site.home}/bin/mpiq run --save-snapshot=none.jsonl -- {launch}; echo "status $?"'
    with site.batch(script, "--nodes=2", "--ntasks=4", "--export=NONE"):
        assert "status 3" in site.wait_for("log", "status")
    records = map(json.loads, (site.home / "none.jsonl").read_text().splitlines())
    assert ["calls" in record["sees"] for record in records] == [True] * 4


TWO_COMPONENTS = "#SBATCH --nodes=1 --ntasks=2\n#SBATCH hetjob\n#SBATCH --nodes=2 --ntasks=2\n"


def test_a_heterogeneous_step_is_read_whole_by_any_of_its_names(site):
    with site.batch(f"{TWO_COMPONENTS}srun {site.ring} : {site.ring}") as job:
        for name in job, f"{job}+0", f"{job}+1", f"{job}+1.0", str(int(job) + 1):
            assert site.ranks("--slurm", name) == ALL_FOUR, name
        assert site.ranks(host="n1", env={"SLURM_JOB_ID": job}) == ALL_FOUR
        missing = site.as_user("mpiq", "--slurm", f"{job}+5", status=1).stderr
        assert "no such component" in missing


def test_run_watches_a_step_in_a_later_component(site):
    script = f'{TWO_COMPONENTS}mpiq run -- srun --het-group=1 {site.ring}; echo "status $?"'
    with site.batch(script, ready=2):
        assert "status 3" in site.wait_for("log", "status")


def test_an_arrays_last_element_reads_itself(site):
    recipe = re.search(r"#!/bin/bash\n([^`]*)", (SOURCE / "docs/clusters.md").read_text())[1]
    script = recipe.replace("./app", site.ring)
    with site.batch(script, "--array=0-1", "--nodes=2", "--ntasks=2") as array:
        site.run("scancel", "--batch", "--signal=USR1", f"{array}_1")
        assert "DEADLOCK" in site.wait_for(f"mpiq-{array}.txt", "Cycle")

        def jobs(result):
            return {rank["job"] for rank in json.loads(result.stdout)["ranks"]}

        comms = ("mpiq", "comms", "--format=json")
        inside = site.as_user(*comms, env={"SLURM_JOB_ID": array})
        assert (jobs(inside), inside.stderr) == ({f"{array}.0"}, "")
        assert f"its element {array}_1" in site.as_user(*comms, "--slurm", array).stderr
        assert jobs(site.as_user(*comms, "--slurm", f"{array}_0.0")) == {f"{int(array) + 1}.0"}

"""Which rank a process is: under unknown launchers, another MPI's launcher, and in spawned jobs."""

import contextlib
import json
import os
import re
from pathlib import Path

import pytest
from harness import (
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
from settled import causes_in, diagnosis_in, place_of, why_settled

needs_both = pytest.mark.skipif(not (OPENMPIS and MPICHES), reason="needs Open MPI and MPICH")


def finding(diagnosis, kind):
    (found,) = (finding for finding in diagnosis["findings"] if finding["kind"] == kind)
    return found


def disguised(variables):
    """Words that run a sample rank whose launcher seems to have set only these variables. The
    runtime's own are renamed in the copy of the environment that /proc shows."""
    wrapper = build(SAMPLE, "worlds/disguised.c")
    return "sh", "-c", f'exec env {variables} "$0"', wrapper


@pytest.mark.parametrize(
    "variables",
    [
        pytest.param("", id="no-variables"),
        pytest.param("PALS_RANKID=$PMI_RANK PALS_APID=apid", id="a-rank-and-no-size"),
        pytest.param(
            "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2",
            id="inherited-from-a-daemon",
        ),
    ],
)
def test_the_mpi_tells_what_the_variables_do_not(variables):
    with Job(SAMPLE, 3, *disguised(variables)) as job:
        job.wait_for()
        ranks = mpiq_json("queues", *job.target)["ranks"]
        assert [(rank["rank"], rank["size"]) for rank in ranks] == [(0, 3), (1, 3), (2, 3)]
        assert len({rank["job"] for rank in ranks}) == 1
        (last,) = mpiq_json("queues", *job.target, "--ranks=2")["ranks"]
        assert last["pid"] == ranks[2]["pid"]


def test_intel_mpis_ranks_take_their_job_from_its_uuid():
    variables = "I_MPI_HYDRA_UUID=0a-1b PMI_JOBID=7.0 PMI_RANK=$PMI_RANK PMI_SIZE=2"
    with Job(SAMPLE, 2, *disguised(f"KEEP=1 {variables}")) as job:
        ranks = mpiq_json("queues", *job.wait_for().target)["ranks"]
        assert [rank["job"] for rank in ranks] == ["0a-1b"] * 2


@needs_both
@pytest.mark.parametrize("mpi", [*OPENMPIS[:1], *OPENMPIS[2:], *MPICHES[:1]], ids=str)
def test_another_mpis_launcher_is_named_with_the_one_to_use(mpi):
    other = (MPICHES if mpi.family == "openmpi" else OPENMPIS)[0]
    # Under another launcher, Open MPI gets none of the options that keep it on loopback.
    on_loopback = {"OMPI_MCA_oob_tcp_if_include": "lo"} if mpi.version < (5,) else {}
    with Job(other, 2, build(mpi, "worlds/manager.c"), env=on_loopback) as job:
        diagnosis = why_settled(job.wait_for(), ["MPI_Recv"] * 2)
        saved = mpiq("snapshot", "-o", "-", *job.target).stdout
    assert (diagnosis["verdict"], diagnosis["deadlocked"]) == ("deadlock", "0-1")
    assert causes_in(diagnosis) == ["foreign-launcher"]
    text = " ".join(mpiq("--snapshot=-", input=saved, status=3).stdout.split())
    assert "each is rank 0 of 1" in text
    advised = re.search(r"Start it with (\S+), which", text)[1]
    assert os.path.samefile(advised, mpi.launcher)
    second = json.loads(saved.splitlines()[1])
    assert (second["rank"], second["world"]["rank"], second["world"]["size"]) == (1, 0, 1)
    assert second["communicators"][0]["group"] == "1"


# Debian's MPICH cannot spawn.
SPAWNING = [*OPENMPIS[:1], *(mpi for mpi in MPIS if mpi.version >= (5,))]


def is_spawner(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text() == "spawner\n" and process_state(pid) != "Z"
    return False


def why_spawner(mpi, mode, places):
    """The diagnosis once the processes that are left have come to these places."""
    with Job(mpi, 1, build(mpi, "worlds/spawner.c"), mode, tcp=True) as job:
        job.wait_for(count=3)

        def snapshot():
            alive = sum(map(is_spawner, descendants(job.process.pid)))
            saved = mpiq("snapshot", "-o", "-", *job.target, status=None).stdout
            records = list(map(json.loads, saved.splitlines()))
            at_rest = not any((record.get("looks") or {}).get("moved") for record in records)
            found = list(filter(None, map(place_of, records)))
            return (
                at_rest and len(found) == alive and re.fullmatch(places, " ".join(found)) and saved
            )

        saved = wait_until(snapshot, places)
    return diagnosis_in(mpiq("--snapshot=-", "--format=json", input=saved, status=None)), saved


@pytest.mark.parametrize("mpi", SPAWNING, ids=str)
class TestSpawnedJobs:
    def test_one_that_has_ended_is_the_cause(self, mpi):
        diagnosis, _ = why_spawner(mpi, "ends", "MPI_Recv")
        assert causes_in(diagnosis) == ["spawned-job-ended"]
        assert diagnosis["verdict"] != "deadlock" and diagnosis["probable"] == "0"
        assert "other-job" in [assumption["kind"] for assumption in diagnosis["assumptions"]]
        text = finding(diagnosis, "spawned-job-ended")["text"]
        assert 'from rank 1 (in another job), tag 3, on "models"' in text

    def test_one_that_runs_is_read_with_its_parent(self, mpi):
        diagnosis, saved = why_spawner(mpi, "waits", "MPI_Recv MPI_Recv MPI_Recv")
        assert diagnosis["verdict"] != "deadlock" and not causes_in(diagnosis)
        assert not diagnosis["probable"]
        assert "Ranks 1-2 are ranks 0-1 of" in finding(diagnosis, "spawned-jobs")["text"]
        records = list(map(json.loads, saved.splitlines()))
        assert [record["communicators"][0]["group"] for record in records] == ["0", "1-2", "1-2"]
        assert [record.get("world", {}).get("rank") for record in records] == [None, 0, 1]

    def test_one_rank_that_has_finalized_is_the_cause(self, mpi):
        diagnosis, _ = why_spawner(mpi, "one-ends", "MPI_Recv MPI_Recv( MPI_Finalize)?")
        assert causes_in(diagnosis)[0] == "spawned-job-ended"
        assert finding(diagnosis, "spawned-job-ended")["ranks"] == "0,2"

    def test_a_parent_that_has_ended_is_the_cause(self, mpi):
        diagnosis, _ = why_spawner(mpi, "parent-ends", "(MPI_Finalize )?MPI_Recv MPI_Recv")
        assert causes_in(diagnosis) == ["parent-job-ended"]


@pytest.mark.parametrize("mpi", [*SPAWNING[:1], *SPAWNING[2:]], ids=str)
def test_run_reports_a_spawned_job_that_has_ended(mpi):
    run = (MPIQ, "run", "--end-on=probable", "--probable-after=2", "--")
    with Job(mpi, 1, build(mpi, "worlds/spawner.c"), "ends", tcp=True, before=run) as job:
        wait_until(lambda: job.process.poll() is not None, "mpiq to end the job")
        assert job.process.returncode == 3 and "a spawned job has ended" in job.output()


@needs_both
def test_run_reports_another_mpis_launcher():
    program = build(MPICHES[0], "worlds/manager.c")
    with Job(OPENMPIS[0], 2, program, before=(MPIQ, "run", "--")) as job:
        wait_until(lambda: job.process.poll() is not None, "mpiq to end the job")
        assert job.process.returncode == 3 and "the launcher does not fit" in job.output()


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_a_child_that_loads_mpi_is_remarked_on_and_is_no_rank(mpi):
    with Job(mpi, 2, build(mpi, "worlds/manager.c"), "child") as job:
        children = job.wait_for().pids()
        diagnosis = diagnosis_in(mpiq(*job.target, "--format=json", status=None))
        ranks = mpiq_json("queues", *job.target)["ranks"]
    assert not {rank["pid"] for rank in ranks} & set(children)
    remark = finding(diagnosis, "child-loads-mpi")
    assert remark["ranks"] == "0-1" and f"(pid {children[0]})" in remark["text"]

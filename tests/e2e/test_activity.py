"""What ranks do outside MPI, --samples, polling loops and threads that wait for a sibling."""

import datetime
import json
import re
import subprocess

import pytest
from hangs import dump_cores
from harness import PROGRAMS, mpiq, wait_until
from runtimes import first_of_each
from settled import ANYWHERE, ASLEEP, causes_in, settle, why

STOCK = first_of_each("ob1 stock")
OUTSIDE = "activity/outside.c"
RECV = "MPI_Recv"


def line_of(source, marker):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"/* {marker} */"))
    return f"{source.rpartition('/')[2]}:{number}"


def save_when(job, condition, what):
    """Saves a snapshot in whose records each rank has arrived, and gives it as a target."""
    path = job.directory / "saved.jsonl"

    def attempt():
        mpiq("snapshot", "-o", path, "--interval=0.1", *job.target, status=None)
        records = sorted(map(json.loads, path.read_text().splitlines()), key=lambda r: r["rank"])
        return all(condition(record) for record in records)

    job.wait_for()
    wait_until(attempt, what, timeout=90)
    return "--snapshot", path


def has_arrived(record):
    """Its main thread is in MPI, or has stayed in the kernel or out of it for a whole pause."""
    main, looks = record["threads"][0], record["looks"]
    activity = main.get("activity", {})
    computes = activity.get("kind") == "computing" and activity["cpu_percent"] > 0
    in_run = any(frame["function"] == "run" for frame in main["frames"])
    waits = activity.get("kind") != "computing" and looks["ran"]
    return in_run and not looks["moved"] and (waits or computes or looks["stopped"])


def finding(diagnosis, kind):
    (found,) = (each for each in diagnosis["findings"] if each["kind"] == kind)
    return found


def text_of(*target):
    return " ".join(mpiq("why", *target, "--all", status=None).stdout.split())


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_ranks_outside_mpi_say_what_they_do(runtime):
    cases = "compute sleep nap pipe stdin fifo open full-pipe file-lock child mutex stop".split()
    with runtime.start(len(cases) + 1, OUTSIDE, *cases, "allreduce") as job:
        saved = save_when(job, has_arrived, "the ranks to arrive")
        holder = int(re.search(r"holder of rank \d+: (\d+)", job.wait_for("holder", 1).output())[1])
    diagnosis, text = why(*saved), text_of(*saved)
    assert (diagnosis["verdict"], causes_in(diagnosis)) == ("waiting", [])
    ranks = dict(zip(cases, diagnosis["ranks"], strict=False))
    assert {case: rank["activity"] for case, rank in ranks.items()} == {
        "compute": "computing",
        "sleep": "sleeping",
        "nap": "sleeping",
        "pipe": "reading",
        "stdin": "reading",
        "fifo": "reading",
        "open": "opening",
        "full-pipe": "writing",
        "file-lock": "waiting-for-lock",
        "child": "waiting-for-child",
        "mutex": "waiting-for-lock",
        "stop": "stopped",
    }
    assert "activity" not in diagnosis["ranks"][-1]
    details = {case: rank.get("activity_details") for case, rank in ranks.items()}
    assert 0 < details["compute"]["cpu_percent"] <= 100
    assert details["pipe"]["file"].startswith("pipe:[")
    assert details["stdin"]["file"] == "standard input"
    assert details["fifo"]["file"] == f"{job.directory}/file.5"
    assert details["open"]["file"] == "file.6"
    assert details["file-lock"]["file"] == f"{job.directory}/file.8"
    assert details["child"]["program"] == "sleep"
    assert details["mutex"]["holder"] == holder
    assert re.search(r"computing[^(]* \(\d+% of a processor\)", text)
    for case, words in {
        "sleep": "sleeping",
        "pipe": "reading a pipe",
        "stdin": "reading standard input",
        "child": f"waiting for a child process (sleep, pid {details['child']['child']})",
        "mutex": f"waiting for a mutex that thread {holder} holds",
    }.items():
        assert f"{line_of(OUTSIDE, case)} outside MPI, {words}" in text
    assert finding(diagnosis, "mutex-held")["text"].endswith("which is sleeping.")


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_crashes_and_deadlocks_on_a_mutex_are_causes(runtime):
    cases = "crash crash-abort crash-not crash-into-mpi mutex-twice mutex-cycle".split()

    def has_failed(record):
        return has_arrived(record) and not record["threads"][0].get("activity", {}).get("file")

    with runtime.start(len(cases), OUTSIDE, *cases) as job:
        saved = save_when(job.wait_for("holder", 1), has_failed, "the ranks to fail")
        cores = dump_cores(job)
    fault, call_of_abort = line_of(OUTSIDE, "crash"), line_of(OUTSIDE, "crash-abort")
    for diagnosis in why(*saved), why("--core", *cores):
        assert causes_in(diagnosis)[:2] == ["crashed", "thread-deadlock"]
        details = [rank["activity_details"] for rank in diagnosis["ranks"]]
        assert [
            (each.get("signal"), (each.get("location") or "")[-len(fault) :])
            for each in details[:4]
        ] == [
            ("SIGSEGV", fault),
            ("SIGABRT", call_of_abort),
            (None, ""),
            ("SIGSEGV", fault),
        ]
        assert finding(diagnosis, "crashed")["ranks"] == "0-1,3"
        assert diagnosis["ranks"][3]["calls"][0]["name"] == "MPI_Barrier"
        assert finding(diagnosis, "thread-deadlock")["ranks"] == "4-5"
        assert diagnosis["verdict"] != "deadlock"
    for core in cores:
        core.unlink()
    assert re.search(
        rf"Likely cause: a rank has crashed. .* SIGSEGV in crash at \S*{fault}", text_of(*saved)
    )


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_exception_in_flight_is_noted_and_a_caught_one_is_not(runtime, optimisation):
    with runtime.start(4, "activity/unwinding.cc", flags=[optimisation]) as job:
        settle(job.wait_for(), [RECV] * 4)
        diagnosis = why(*job.target)
    assert [rank.get("exception") for rank in diagnosis["ranks"]] == [
        None,
        {"type": "std::out_of_range", "message": "cell 12 of 10"},
        {"type": "Diverged", "message": None},
        None,
    ]
    note = finding(diagnosis, "exception-in-flight")
    assert note["ranks"] == "1-2" and 'std::out_of_range ("cell 12 of 10")' in note["text"]


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_job_in_which_every_rank_sleeps_is_idle_and_its_snapshot_has_a_time(runtime):
    began = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    with runtime.start(2, OUTSIDE, "sleep") as job:
        saved = save_when(job, has_arrived, "the ranks to sleep")
    text = text_of(*saved)
    assert text.startswith("IDLE: ") and "Nothing moved" in text and "moving" not in text
    assert finding(why(*saved), "idle")["ranks"] == "0-1"
    for record in map(json.loads, saved[1].read_text().splitlines()):
        taken = datetime.datetime.fromisoformat(record["time"])
        assert began <= taken <= datetime.datetime.now(datetime.UTC)


@pytest.mark.parametrize("runtime", first_of_each("ch4 stock"), ids=str)
def test_with_stacks_alone_the_rank_that_differs_is_named(runtime):
    unreadable = {"MPIR_CVAR_CH4_NETMOD": "ofi", "MPIR_CVAR_NOLOCAL": "1", "FI_PROVIDER": "udp"}
    with runtime.start(3, OUTSIDE, "allreduce", "pipe", "allreduce", env=unreadable) as job:
        saved = save_when(job, has_arrived, "the ranks to arrive")
    odd = finding(why(*saved), "odd-rank")
    assert odd["ranks"] == "1"
    assert "reading a pipe" in odd["text"] and "is in MPI_Allreduce" in odd["text"]


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_samples_tell_slow_from_stuck(runtime):
    with runtime.start(3, OUTSIDE, "sleep", "receive", "exchange") as job:
        settle(job.wait_for(), [ASLEEP, RECV, ANYWHERE])
        options = (*job.target, "--samples", 3, "--interval", 0.2)
        diagnosis = json.loads(mpiq("why", *options, "--format=json").stdout)
        text = mpiq(*options).stdout
        assert "samples" not in why(*job.target)
    assert diagnosis["samples"]["count"] == 3 and diagnosis["samples"]["span_ms"] >= 400
    changes = [rank["changed"] for rank in diagnosis["ranks"]]
    assert changes[:2] == [{"stack": False, "messages": False}] * 2 and changes[2]["messages"]
    assert re.search(r"rank 1 .*MPI_Recv.* \[stack unchanged, messages unchanged\]\n", text)
    assert re.search(r"rank 2 .* messages changed\]\n", text)
    assert re.search(
        r"Over 3 samples in [\d.]+ s, .* messages changed on rank 2\.", " ".join(text.split())
    )


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--samples=0"], "is not a number from 1 to 1000"),
        (["--samples", "3s"], "is not a number from 1 to 1000"),
        (["--samples=2", "--snapshot=-"], "needs a live job"),
        (["queues", "--samples=2"], "does not take --samples"),
    ],
)
def test_samples_are_refused_where_they_make_no_sense(words, complaint):
    assert complaint in mpiq(*words, status=2).stderr


def has_taken_its_message(record):
    """A rank that sleeps between polls takes in the message for it only at its next poll."""
    is_last = record["rank"] == record["size"] - 1
    has_message = any(comm.get("unexpected") for comm in record["communicators"])
    return (is_last or has_message) and record["looks"]["ran"] and not record["looks"]["moved"]


@pytest.mark.parametrize(
    ("runtime", "optimisation", "cases"),
    [
        (runtime, optimisation, cases.split())
        for traits, optimisation, cases in [
            ("ob1 stock", "-O0", "test-sleep probe-sleep helper list test"),
            ("ob1 stock", "-O2", "test-sleep probe-sleep helper list probe"),
            ("mpich recorded", "-O2", "test-sleep probe-sleep"),
        ]
        for runtime in first_of_each(traits)
    ],
    ids=str,
)
def test_polling_loops_show_what_they_poll_for_and_get_its_cause(runtime, optimisation, cases):
    source = "activity/polling.cc"
    with runtime.start(len(cases) + 1, source, *cases, flags=[optimisation]) as job:
        settle(job.wait_for(), [ANYWHERE] * len(cases) + [RECV], may_deadlock=False)
        saved = save_when(job, has_taken_its_message, "the messages to arrive")
    diagnosis = why(*saved)
    assert (diagnosis["verdict"], diagnosis["probable"]) == ("stalled", f"0-{len(cases)}")
    assert causes_in(diagnosis)[0] == "tag-mismatch"
    assert "polling" in [assumption["kind"] for assumption in diagnosis["assumptions"]]
    for case, rank in zip(cases, diagnosis["ranks"], strict=False):
        (call,) = rank["calls"]
        poll = case.removesuffix("-sleep")
        assert call["name"] == {"probe": "MPI_Iprobe", "list": "MPI_Testall"}.get(poll, "MPI_Test")
        assert call["location"].endswith(line_of(source, poll))
        assert call["waits_for"]["ranks"] == str(len(cases))
    rows = [row for row in mpiq("why", *saved, "--all").stdout.splitlines() if "(polling)" in row]
    assert rows and all(f"from rank {len(cases)}, tag 7" in row for row in rows)


def has_quiet_threads(record):
    """Those that are not in MPI have stopped starting up."""
    threads = [thread for thread in record["threads"] if thread["role"] == "application"]
    calls = [thread["mpi_call"]["name"] for thread in threads if "mpi_call" in thread]
    is_at_rest = record["looks"]["ran"] and not record["looks"]["moved"]
    return is_at_rest and calls == [RECV] and all("mpi_call" in t or t.get("idle") for t in threads)


@pytest.mark.parametrize("library", ["libgomp", "libomp"])
@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_threads_asleep_in_openmp_leave_a_proof_and_spinning_ones_a_probable_deadlock(
    runtime, library
):
    env = {}
    if library == "libomp":
        if "libomp.so.5" not in subprocess.getoutput("/sbin/ldconfig -p"):
            pytest.skip("needs LLVM's OpenMP runtime, libomp5")
        env["LD_PRELOAD"] = "libomp.so.5"  # it has the entries that GCC's code calls
    spinning = {
        "GOMP_SPINCOUNT": "infinite",
        "OMP_WAIT_POLICY": "active",
        "KMP_BLOCKTIME": "infinite",
        "KMP_USE_YIELD": "0",  # On a busy host, a thread that yields may not run for seconds.
    }
    for arguments, policy in ([], {"OMP_WAIT_POLICY": "passive"}), (["few"], spinning):
        options = {"flags": ["-fopenmp"], "env": {**env, **policy}, "yields": not arguments}
        with runtime.start(2, "activity/openmp.c", *arguments, **options) as job:
            saved = save_when(job, has_quiet_threads, "the threads to rest")
        assert f'"{library}' in saved[1].read_text()
        diagnosis = why(*saved)
        assert causes_in(diagnosis)[0] == "receive-cycle"
        sleeps = all(
            thread["activity"].get("untimed")
            for record in map(json.loads, saved[1].read_text().splitlines())
            for thread in record["threads"]
            if "activity" in thread
        )
        assert sleeps or policy is spinning
        assert (diagnosis["deadlocked"], diagnosis["probable"]) == (
            ("0-1", "") if sleeps else ("", "0-1")
        )

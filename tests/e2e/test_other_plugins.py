"""Plugins that are not ours: `mpiq check-plugin` judges them, and `mpiq queues` survives them."""

import json
import os
import subprocess

import pytest
from harness import (
    BUILD,
    MPICHES,
    MPIQ,
    OPENMPIS,
    PLUGIN,
    PROGRAMS,
    SAMPLE,
    SCRATCH,
    SOURCE,
    Job,
    build,
    descendants,
    mpiq,
    mpiq_json,
    process_state,
    wait_until,
)

WITH_PLUGIN = [mpi for mpi in OPENMPIS if mpi.version >= (5,)]


def compile_plugin(name, *flags, source="faulty.c"):
    plugin = SCRATCH / name
    source = PROGRAMS / "plugins" / source
    include = f"-I{SOURCE}/include"
    subprocess.run(["gcc", "-shared", "-fPIC", include, *flags, source, "-o", plugin], check=True)
    return plugin


@pytest.fixture(scope="module")
def faulty():
    return compile_plugin("faulty.so")


@pytest.fixture(scope="module")
def job():
    with Job(SAMPLE, 2, build(SAMPLE, "named-handles.c")) as running:
        yield running.wait_for()


def with_fault(fault):
    return {**os.environ, "FAULT": fault}


def check(job, plugin, fault, *options, status):
    arguments = ("check-plugin", *job.target, "--ranks", 0, "--plugin", plugin, *options)
    return mpiq_json(*arguments, env=with_fault(fault), status=status)


def test_a_sound_plugin_passes_and_its_fetches_are_counted(job, faulty):
    report = check(job, faulty, "", status=0)
    assert report["passed"] and report["ranks"][0]["findings"] == []
    assert report["ranks"][0]["usage"] == {
        "communicators": 1,
        "operations": 1,
        "fetches": 1,
        "fetched_bytes": 4,
        "allocations": 1,
        "no_information": ["unexpected"],
        "failures_tried": 4,
    }


FAULTS = [
    ("old", "version", "compatibility level"),
    ("malloc", "outside-allocation", "mqs_setup_image calls malloc"),
    ("leak", "leak", "in 1 block"),
    ("frees-twice", "bad-free", "twice"),
    ("group-overrun", "overrun", "mqs_get_comm_group"),
    ("prints", "output", "hello"),
    ("unset", "unset-field", "leaves buffer unset"),
    ("unterminated-name", "unterminated", "name"),
    ("unterminated-text", "unterminated", "extra_text"),
    ("own-rank", "rank-out-of-range", "local_rank is 2"),
    ("member", "rank-out-of-range", "world rank 7"),
    ("peer", "rank-out-of-range", "desired_local_rank is 5"),
    ("untranslated", "wrong-world-rank", "desired_global_rank is 0"),
    ("status", "bad-value", "status is 9"),
    ("huge-size", "bad-value", "size 1099511627776"),
    ("format", "bad-message", "%n"),
    ("no-error-text", "bad-message", "mqs_dll_error_string"),
    ("wrong-end", "end-of-list", "not with mqs_end_of_list"),
    ("restarts", "end-of-list", "another operation after the end"),
    ("sticky-communicator", "end-of-list", "another communicator after the end"),
    ("endless-operations", "endless-list", "operations"),
    ("endless-communicators", "endless-list", "communicators"),
    ("trusts-fetch", "ignored-failure", "when fetch 1 fails"),
    ("needs-memory", "crash", "mqs_setup_process crashes (Segmentation fault) when allocation 1"),
    ("crashes", "crash", "mqs_update_communicator_list crashes"),
    ("exits", "crash", "ends the debugger's process"),
    ("loops", "hang", "mqs_update_communicator_list is still running"),
]


@pytest.mark.parametrize("fault, kind, words", FAULTS, ids=[fault[0] for fault in FAULTS])
def test_each_fault_is_caught(job, faulty, fault, kind, words):
    limit = ("--rank-timeout", 3 if fault == "loops" else 100)
    report = check(job, faulty, fault, *limit, status=1)
    findings = report["ranks"][0]["findings"]
    assert not report["passed"]
    assert {finding["kind"] for finding in findings} - {"no-queues"} == {kind}
    assert any(words in finding["text"] for finding in findings), findings


def test_failures_are_still_tried_after_one_that_crashes(job, faulty):
    rank = check(job, faulty, "needs-symbols", status=1)["ranks"][0]
    assert [finding["text"] for finding in rank["findings"]] == [
        "mqs_image_has_queues crashes (Segmentation fault) when look-up 1 fails",
        "mqs_next_operation crashes (Segmentation fault) when look-up 2 fails",
    ]


@pytest.fixture(scope="module")
def faulty_objects():
    linked = ("-Wl,--no-as-needed", PLUGIN, f"-Wl,-rpath,{PLUGIN.parent}", "-D_GNU_SOURCE")
    return compile_plugin("faulty-objects.so", *linked, source="faulty-objects.c")


def test_faults_in_a_plugins_objects_are_caught(job, faulty_objects):
    findings = check(job, faulty_objects, "", status=1)["ranks"][0]["findings"]
    kinds = {finding["kind"] for finding in findings}
    assert kinds == {"rank-out-of-range", "unset-field", "endless-list", "late-fetch"}


def test_a_plugins_endless_datatype_is_cut_short(job, faulty_objects):
    arguments = ("objects", "datatype", *job.target, "--ranks", 0, "--plugin", faulty_objects)
    (datatype,) = mpiq_json(*arguments)["ranks"][0]["datatypes"]
    assert len(datatype["datatypes"]) == 1000 and datatype["datatypes"][-1]["cut_short"]
    assert "the tree is cut short here" in mpiq(*arguments).stdout


def test_a_missing_export_is_named(job):
    plugin = compile_plugin("incomplete.so", "-DINCOMPLETE")
    assert check(job, plugin, "", status=1)["ranks"][0]["findings"] == [
        {"kind": "missing-export", "text": "mqs_version_string is not exported", "count": 1}
    ]
    refusal = mpiq("queues", *job.target, "--plugin", plugin, status=1)
    assert "lacks mqs_version_string" in refusal.stderr


def test_a_file_that_is_no_library_is_refused(job):
    for command in ("check-plugin", "queues"):
        refusal = mpiq(command, *job.target, "--plugin", SOURCE / "LICENSE", status=1)
        assert "cannot load the plugin" in refusal.stderr and "LICENSE" in refusal.stderr


def test_our_plugin_passes_on_the_sample_runtime(job):
    assert mpiq("check-plugin", *job.target).stdout.startswith("PASSED")


@pytest.mark.parametrize("mpi", [SAMPLE, *OPENMPIS[-1:]], ids=str)
def test_our_plugin_passes_with_every_kind_of_object(mpi):
    with Job(mpi, 4, build(mpi, "handles.c", "-w")) as running:
        report = mpiq_json("check-plugin", *running.wait_for().target, "--ranks", 0, status=None)
    assert report["ranks"][0]["findings"] == []
    assert report["ranks"][0]["usage"]["communicators"] > 10


@pytest.mark.parametrize("mpi", [*MPICHES[:1], *OPENMPIS[:1]], ids=str)
def test_our_plugin_passes_under_the_recorder(mpi):
    recorder = {"LD_PRELOAD": str(BUILD / f"lib/mpiq/libmpiq_record_{mpi.family}.so")}
    with Job(mpi, 2, build(mpi, "named-handles.c"), env=recorder) as running:
        arguments = (*running.wait_for().target, "--ranks", 0, "--plugin", "target")
        assert mpiq("check-plugin", *arguments).stdout.startswith("PASSED")


@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
def test_our_plugin_passes_on_open_mpi_where_its_own_does_not(mpi, tmp_path):
    with Job(mpi, 3, build(mpi, "known-queues.c")) as running:
        target = (*running.wait_for().target, "--ranks", 0)
        usage = mpiq_json("check-plugin", *target)["ranks"][0]["usage"]
        assert usage["operations"] >= 4 and usage["failures_tried"] > 100
        if mpi not in WITH_PLUGIN:
            return
        theirs = mpiq_json("check-plugin", *target, "--plugin", "target", status=1)["ranks"][0]
        kinds = {finding["kind"] for finding in theirs["findings"]}
        assert kinds >= {"rank-out-of-range", "wrong-world-rank", "crash", "ignored-failure"}

        # Their plugin leaks a group, for which a sanitized mpiq would take the blame.
        (tmp_path / "leaks").write_text("leak:libompi_dbg_msgq\n")
        options = f"suppressions={tmp_path / 'leaks'}:print_suppressions=0"
        env = {**os.environ, "LSAN_OPTIONS": options}
        record = mpiq_json("queues", *target, "--plugin", "target", env=env)["ranks"][0]
        comms = {comm["name"]: comm for comm in record["communicators"]}
        assert sorted(comms) == ["MPI_COMM_SELF", "MPI_COMM_WORLD", "reversed"]
        assert comms["reversed"]["group"] == "2-0"
        assert comms["MPI_COMM_WORLD"]["unexpected"] is None
        receives = {(each["peer"], each["tag"]) for each in comms["MPI_COMM_WORLD"]["receives"]}
        assert receives >= {(1, 11), ("any", 12), (1, 13)}


@pytest.mark.parametrize(
    ("fault", "words"), [("crashes", "crashed"), ("exits", "ended"), ("loops", "timed out")]
)
def test_a_plugin_that_fails_on_one_rank_costs_a_message(job, faulty, fault, words):
    limit = ("--rank-timeout", 3 if fault == "loops" else 100)
    arguments = ("queues", *job.target, "--plugin", faulty, *limit)
    lost, read = mpiq_json(*arguments, env=with_fault(fault), status=4)["ranks"]
    assert "plugin" in lost["error"] and words in lost["error"]
    assert read["communicators"][0]["receives"][0]["tag"] == 1
    assert all(process_state(pid) in ("R", "S") for pid in job.pids())


def test_a_looping_plugin_dies_with_mpiq_and_lets_its_rank_go(job, faulty):
    rank = job.pids()[0]
    command = [MPIQ, "queues", f"--pid={rank}", f"--plugin={faulty}", "--rank-timeout=100"]
    with subprocess.Popen(command, env=with_fault("loops"), stderr=subprocess.PIPE) as tool:
        assert tool.stderr.readline() == b"looping\n"
        assert process_state(rank) == "t"
        workers = descendants(tool.pid)
        tool.kill()
    wait_until(lambda: {*map(process_state, workers)} <= {"", "Z"}, "the workers to end")
    wait_until(lambda: process_state(rank) == "S", "the rank to go on")


def test_what_a_plugin_prints_stays_out_of_the_report(job, faulty):
    arguments = ("queues", *job.target, "--plugin", faulty, "--format=json")
    result = mpiq(*arguments, env=with_fault("prints"))
    assert len(json.loads(result.stdout)["ranks"]) == 2 and "hello" in result.stderr


@pytest.mark.parametrize("items", ["operations", "communicators"])
def test_an_endless_list_is_cut_and_called_incomplete(job, faulty, items):
    arguments = ("queues", *job.target, "--ranks", 0, "--plugin", faulty, "--rank-timeout", 100)
    text = mpiq(*arguments, env=with_fault(f"endless-{items}")).stdout
    assert "at least" in text and "repeats them forever" in text and "there may be more" in text
    assert len(text.splitlines()) < 40


def test_nonsense_from_a_plugin_becomes_unknown(job, faulty):
    def world(fault):
        arguments = ("queues", *job.target, "--ranks", 0, "--plugin", faulty)
        return mpiq_json(*arguments, env=with_fault(fault))["ranks"][0]["communicators"][0]

    assert world("status")["receives"][0]["state"] is None
    text = mpiq("comms", *job.target, "--plugin", faulty, env=with_fault("huge-size")).stdout
    assert "of unknown size" in text
    assert (world("huge-size")["size"], world("own-rank")["rank"]) == (None, None)
    assert world("unterminated-name")["name"] == "x" * 64
    assert world("unterminated-text")["receives"][0]["text"] == ["x" * 64] * 5


def test_a_plugins_message_is_not_used_as_a_format(job, faulty):
    text = mpiq(
        "queues", *job.target, "--plugin", faulty, env=with_fault("format"), status=4
    ).stdout
    assert "ranks 0-1: cannot tell: no " in text and "named-handles%n (it went wrong)" in text


def test_a_plugins_control_characters_stay_text(job, faulty):
    for command in ("queues", "comms", "check-plugin"):
        text = mpiq(command, *job.target, "--plugin", faulty).stdout
        assert text.replace("\n", "").isprintable() and "\\x1b" in text

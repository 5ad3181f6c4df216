"""Saving a job, and reading snapshots in every form in which they reach mpiq."""

import functools
import gzip
import itertools
import json
import lzma
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import textwrap

import pytest
from harness import MPIQ, SOURCE, mpiq, mpiq_json
from runtimes import EACH_EVIDENCE
from settled import ASLEEP, why, why_settled
from synthetic import CAUSES, write_scattered_wait, write_snapshot

FIXTURES = SOURCE / "tests/fixtures"
SNAPSHOT = FIXTURES / "snapshot-1-openmpi.jsonl"
TEXT = SNAPSHOT.read_text()
LINES = TEXT.splitlines()
REPORTS = ["why", "queues", "comms", "requests", "errhandlers", "stacks"]
IS_SANITIZED = b"__asan_init" in MPIQ.read_bytes()


def changed(line, **members):
    return json.dumps({**json.loads(line), **members})


def write(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def answers(*files, **options):
    """The diagnosis, and the records as they were read."""
    target = ("--snapshot", *files)
    diagnosis = mpiq("why", *target, status=3, **options)
    return diagnosis.stdout, diagnosis.stderr, mpiq("snapshot", "-o-", *target, **options).stdout


def in_rank_order(answer):
    return answer[:2], sorted(answer[2].splitlines())


@functools.cache
def expected():
    return in_rank_order(answers(SNAPSHOT))


# ---- The same answers as from the job ----


def without_spinning(report):
    """A blocked rank spins inside the MPI, so no two looks find the same frames there."""
    for rank in report["ranks"]:
        for thread in rank.get("threads", []):
            caller = thread["mpi_call"].pop("frame") if "mpi_call" in thread else -1
            thread.update(frames=thread["frames"][caller:], stack=None)
    return report


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_every_command_answers_as_it_did_for_the_job(runtime, tmp_path):
    handles = [("comm", "MPI_COMM_WORLD"), ("errhandler", "MPI_ERRORS_ARE_FATAL")]
    commands = [*([name] for name in REPORTS), *(["handle", *words] for words in handles)]

    def reports(*target):
        extra = [("why", "--format=dot"), ("queues", "--ranks=1,3", "--all")]
        texts = [mpiq(*words, *target, status=None) for words in commands + extra]
        documents = [mpiq_json(*words, *target, status=None) for words in commands]
        return [(text.returncode, text.stdout, text.stderr) for text in texts], [
            without_spinning(document) for document in documents
        ]

    with runtime.start(4, "shapes.c", "halo") as job:
        places = ["MPI_Barrier"] * 3 + ["MPI_Waitall"]
        assert why_settled(job, places)["deadlocked"] == "0-3"
        request = mpiq_json("requests", *job.target, "--ranks=3")["ranks"][0]["requests"][0]
        commands.append(["handle", "request", request["handle"], "--ranks=3"])
        mpiq("snapshot", "-o", tmp_path / "saved.gz", *job.target)
        live = reports(*job.target)
    assert [status for status, _, _ in live[0]] == [3, *[0] * 8, 3, 0]
    assert reports("--snapshot", tmp_path / "saved.gz") == live


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_ranks_saved_at_different_times_make_no_false_cycle(runtime, tmp_path):
    with runtime.start(2, "turns.c", tmp_path, 4) as job:
        for turn, waiter in enumerate([1, 0, 1]):
            places = ["MPI_Recv" if rank == waiter else ASLEEP for rank in range(2)]
            diagnosis = why_settled(job.wait_for(f"turn {turn}", 1), places, may_deadlock=False)
            assert diagnosis["ranks"][waiter]["state"] == "blocked"
            options = (f"--ranks={waiter}", "--interval=0.05", "-o", tmp_path / f"saved{turn}")
            mpiq("snapshot", *job.target, *options)
            (tmp_path / str(turn)).touch()
    for other in "saved0", "saved2":
        diagnosis = why("--snapshot", tmp_path / "saved1", tmp_path / other)
        assert [rank["calls"][0]["name"] for rank in diagnosis["ranks"]] == ["MPI_Recv"] * 2
        assert diagnosis["verdict"] != "deadlock"


@pytest.mark.parametrize(
    ("name", "deadlocked", "tags"), [("openmpi", "0-2", [11, 12, 13, 7]), ("recorder", "0-1", [0])]
)
def test_files_of_format_1_stay_readable(name, deadlocked, tags):
    target = ("--snapshot", FIXTURES / f"snapshot-1-{name}.jsonl")
    diagnosis = why(*target)
    assert diagnosis["deadlocked"] == deadlocked
    assert diagnosis["findings"][0]["kind"] == "tag-mismatch"
    world = mpiq_json("queues", *target)["ranks"][0]["communicators"][0]
    assert [receive["tag"] for receive in world["receives"]] == tags
    assert "main at " in mpiq("stacks", *target).stdout


def test_a_snapshot_makes_mpiq_neither_run_nor_open_what_it_names(tmp_path):
    """Opening the pipe, as a program, library or source, would block until the time-out."""
    trap = tmp_path / "trap"
    os.mkfifo(trap)
    command = f"$(touch {tmp_path}/ran)"
    names = {"program": str(trap), "plugin": str(trap), "host": command, "job": command}
    text = TEXT
    for name in "known-queues.c", "libmpi.so.40.30.4", "mca_pml_ob1.so":
        text = text.replace(name, str(trap))
    lines = [changed(line, **names, command=[str(trap), command]) for line in text.splitlines()]
    target = ("--snapshot", write(tmp_path / "named", *lines))
    others = [("why", "--format=html"), ("handle", "comm", "reversed"), ("snapshot", "-o-")]
    for words in [*([name] for name in REPORTS), *others]:
        assert mpiq(*words, *target, status=3 * (words[0] == "why"), timeout=60).stdout
    assert not (tmp_path / "ran").exists()


# ---- Forms ----


def labelled(label, width=None):
    """As srun writes it with a width: the tasks' long lines in pieces, and interleaved."""
    pieces = [
        [label.format(task) + line[at : at + (width or len(line))] for at in starts]
        for task, line in enumerate(LINES)
        for starts in [range(0, len(line), width or len(line))]
    ]
    return "".join(f"{piece}\n" for row in itertools.zip_longest(*pieces) for piece in row if piece)


BOM = "\ufeff"
FORMS = {
    "reversed": "\n".join(reversed(LINES)),
    "given-twice": TEXT * 2,
    "crlf": TEXT.replace("\n", "\r\n"),
    "byte-order-mark": BOM + TEXT,
    "windows-files-joined": "".join(f"{BOM}{line}\r\n" for line in LINES),
    "blank-lines": "\n \t\n" + TEXT.replace("\n", "\n\n\r\n"),
    "joined-without-newlines": "".join(LINES),
    "windows-files-joined-without-newlines": "".join(BOM + line for line in LINES),
    "indented-by-jq": "\n".join(json.dumps(json.loads(line), indent=2) for line in LINES),
    "srun": labelled("{:3}: "),
    "srun-in-pieces": labelled("{:3}: ", 1024),
    "srun-in-tiny-pieces": labelled("{}: ", 7),
    "srun-heterogeneous": labelled("P1 {}: ", 1024),
    "srun-on-a-terminal": labelled("{}: ", 1024).replace("\n", "\r\n"),
    "clush": labelled("node-{}.example.org: "),
    "pdsh-with-an-address": labelled("me@fe80::{}: "),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip-files-joined": b"".join(gzip.compress(f"{line}\n".encode()) for line in LINES),
    "plain-after-gzip": gzip.compress(f"{LINES[0]}\n".encode()) + "\n".join(LINES[1:]).encode(),
    "gzip-after-plain": f"{LINES[0]}\n".encode() + gzip.compress("\n".join(LINES[1:]).encode()),
    "gzip-padded": gzip.compress(TEXT.encode()) + bytes(512),
    "with-time-stamps": labelled("[12:00:0{}] "),
    "tagged-by-mpirun": labelled("[1,{}]<stdout>:"),
    "with-indented-copies": TEXT + "\n".join(json.dumps(json.loads(x), indent=2) for x in LINES),
    "with-sorted-copies": TEXT + "".join(json.dumps(json.loads(x), sort_keys=True) for x in LINES),
    "gzip-of-labelled-crlf": gzip.compress(
        (BOM + labelled("n{}: ").replace("\n", "\r\n")).encode()
    ),
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_the_same_from_a_file_and_from_standard_input(form, tmp_path):
    path = tmp_path / "saved"
    path.write_bytes(as_bytes(FORMS[form]))
    assert expected()[1] == sorted(LINES)
    assert in_rank_order(answers(path)) == expected()
    with open(path) as stream:
        assert mpiq("--snapshot", "-", stdin=stream, status=3).stdout == expected()[0][0]


def test_files_merge_in_any_order(tmp_path):
    files = [write(tmp_path / str(rank), line) for rank, line in enumerate(LINES)]
    empty = write(tmp_path / "a host without ranks")
    for order in itertools.permutations(files):
        assert in_rank_order(answers(*order, empty)) == expected()
    assert in_rank_order(answers(files[2], "-", files[0], input=LINES[1])) == expected()


def test_members_of_a_later_release_are_ignored(tmp_path):
    lines = [changed(line, later={"rank": [1.5, None]}) for line in LINES]
    assert answers(write(tmp_path / "saved", *lines))[0] == expected()[0][0]


def test_a_launchers_messages_are_passed_over_with_one_warning(tmp_path):
    notes = ["srun: Job step aborted", "clush: n4: exited with exit code 1", "n4: mpiq: no job"]
    text, warning, _ = answers(write(tmp_path / "saved", LINES[0], *notes, *LINES[1:]))
    assert text == expected()[0][0]
    assert f"{tmp_path}/saved:2: passed over a message" in warning and warning.count("\n") == 1


def test_snapshot_inside_a_batch_log_is_read_with_one_warning(tmp_path):
    output = [
        "Loading gcc/12",
        '{"rank": 1, "loss": 0.5}',
        "{'step': 3}",
        "config: {",
        "{",
        "  a = 1",
    ]
    report = mpiq("--snapshot", SNAPSHOT, "--format=json", status=3).stdout
    log = write(tmp_path / "log", *output, LINES[0], report, f"50%{LINES[1]}", f"{LINES[2]}done")
    text, warning, records = answers(log)
    assert (text, sorted(records.splitlines())) == (expected()[0][0], expected()[1])
    assert f"{log}:1: passed over" in warning and warning.count("\n") == 1


@pytest.mark.skipif(not shutil.which("pdsh"), reason="needs pdsh")
def test_pdsh_recipe_keeps_long_records(tmp_path):
    lines = [changed(line, warnings=["a b" * 100000]) for line in LINES]
    for host, line in enumerate(lines):
        write(tmp_path / f"n{host}", line)

    def through_pdsh(ending):
        each = f"{MPIQ} snapshot --snapshot {tmp_path}/%h -o - 2>/dev/null{ending}"
        words = ["pdsh", "-R", "exec", "-w", "n[0-2]", "sh", "-c", each]
        return subprocess.run(words, capture_output=True, text=True).stdout

    saved = mpiq("snapshot", "--snapshot=-", "-o-", input=through_pdsh(" | fold -b -w 4000")).stdout
    assert sorted(map(json.loads, saved.splitlines()), key=lambda record: record["rank"]) == [
        json.loads(line) for line in lines
    ]
    assert "fold -b" in mpiq("--snapshot=-", input=through_pdsh(""), status=1).stderr


def test_missing_ranks_are_unread(tmp_path):
    target = ("--snapshot", write(tmp_path / "saved", LINES[0], LINES[2]))
    assert "rank 1 of 3 is not in the snapshot" in mpiq("queues", *target, status=4).stderr
    diagnosis = mpiq_json(*target, status=4)
    assert diagnosis["verdict"] != "deadlock" and diagnosis["ranks"][1]["state"] == "unread"


def test_a_lost_hosts_rank_can_be_supplied_later(tmp_path):
    lost = {"type": "rank", "format": 1, "job": "292880385", "rank": 1, "size": 3, "error": "lost"}
    first = write(tmp_path / "first", LINES[0], json.dumps(lost), LINES[2])
    later = write(tmp_path / "later", LINES[1])
    assert "lost" in mpiq("queues", "--snapshot", first, status=4).stdout
    assert (
        in_rank_order(answers(first, later)) == in_rank_order(answers(later, first)) == expected()
    )


def test_one_of_several_jobs_can_be_chosen():
    files = (SNAPSHOT, FIXTURES / "snapshot-1-recorder.jsonl")
    assert mpiq("--job=292880385", "--snapshot", *files, status=3).stdout == expected()[0][0]
    assert "--job" in mpiq("--job=other", "--snapshot", *files, status=1).stderr


# ---- Faults ----


def after_first(*lines):
    return "\n".join([LINES[0], "", *lines])


# For each: the file, the line that is named, and words of the message.
FAULTS = {
    "another-job": (after_first(changed(LINES[1], job="7")), 3, "different jobs"),
    "another-size": (after_first(changed(LINES[1], size=4)), 3, "saved:1 is of job"),
    "rank-twice": (after_first(changed(LINES[0], pid=1)), 3, "different contents, here and at"),
    "cut-off-at-the-end": (after_first(LINES[1][:-1]), 3, "cut off"),
    "cut-off-in-a-string": (after_first(LINES[1][:30], LINES[2]), 3, "cut off"),
    "cut-off-and-joined": (after_first(LINES[1][:2000] + LINES[2]), 3, "cut off"),
    "cut-off-at-the-start": (after_first(LINES[1][40:]), 3, "not a rank record"),
    "cut-off-under-a-label": (f"0: {LINES[0]}\n1: {LINES[1][:999]}\n2: {LINES[2]}", 2, "cut off"),
    "newer-format": (after_first(changed(LINES[1], format=2)), 3, "Use a newer mpiq"),
    "no-type": (after_first('{"rank":1}'), 3, "no rank record"),
    "format-as-fraction": (changed(LINES[0], format=1.0), 1, "not an integer"),
    "a-report": ('{"type":"diagnosis","format":1}', 1, 'report of type "diagnosis"'),
    "rank-as-text": (after_first(changed(LINES[1], rank="1")), 3, '"rank" is missing, or'),
    "rank-outside": (after_first(changed(LINES[1], rank=3)), 3, "cannot be in a job of 3"),
    "rank-outside-without-size": (
        after_first(changed(LINES[1], rank=3, size=None)),
        3,
        "cannot be in a job of 3",
    ),
    "size-after-a-rank-outside": (
        f"{changed(LINES[1], rank=3, size=None)}\n{LINES[0]}",
        2,
        "cannot be in a job of 3",
    ),
    "too-many-ranks": (changed(LINES[0], size=2**31), 1, "past the limit of 16777216 ranks"),
    "nested-too-deep": ('{"a":' + "[" * 100000, 1, "past the limit of 100 levels"),
    "text": ("\n\nWelcome\033[2J", 3, r'"Welcome\x1b[2J" is not a rank record'),
    "not-utf-8": (TEXT.encode().replace(b"reversed", b"r\xe9vers\xe9"), 1, "damaged"),
    "utf-16": (TEXT.encode("utf-16"), 1, "iconv"),
    "xz": (lzma.compress(TEXT.encode()), 1, "xzcat"),
    "a-core": (b"\177ELF\2\1\1\0", 1, "--core"),
    "gzip-cut-off": (gzip.compress(f"{LINES[0]}\n".encode())[:-4], 2, "cut off"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_file_and_line(fault, tmp_path):
    content, line, words = FAULTS[fault]
    (tmp_path / "saved").write_bytes(as_bytes(content))
    result = mpiq("--snapshot", "saved", cwd=tmp_path, status=1)
    assert result.stderr.startswith(f"mpiq: saved:{line}: ") and words in result.stderr
    assert result.stdout == ""


def test_a_clash_between_files_names_both(tmp_path):
    later = write(tmp_path / "later", changed(LINES[2], progress="0x1"))
    message = mpiq("--snapshot", SNAPSHOT, later, status=1).stderr
    assert f"{later}:1: rank 2 is given twice" in message and f"{SNAPSHOT}:3" in message


def test_the_first_fault_of_a_large_file_is_the_one_named(tmp_path):
    lines = LINES * 100
    lines[200], lines[202], lines[204] = LINES[0][:-1], "{", "text"
    path = write(tmp_path / "saved", *lines)
    assert f"{path}:201: " in mpiq("--snapshot", path, status=1).stderr


def test_what_is_no_file_of_records_says_so(tmp_path):
    assert "No such file" in mpiq("--snapshot", tmp_path / "none", status=1).stderr
    assert "Is a directory" in mpiq("--snapshot", tmp_path, status=1).stderr
    assert "standard input holds no rank" in mpiq("--snapshot", "-", input="", status=1).stderr


def cap_memory():
    if not IS_SANITIZED:  # its shadow memory is larger than any cap
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


@pytest.mark.parametrize(
    ("start", "piece", "megabytes", "words"),
    [
        ('{"a":"', "x", 4000, "longer than the limit of 256 MiB"),
        ('0: {"a":"', "\n0: " + "x" * 1020, 4000, "longer than the limit of 256 MiB"),
        ('{"a":[', "{},", 9, "limit of 2000000 operations"),
        ('{"a":[', "0,", 60, "limit of 24000000 values"),
    ],
    ids=["line", "labelled-line", "operations", "values"],
)
def test_what_is_past_a_limit_is_refused_under_a_memory_cap(
    start, piece, megabytes, words, tmp_path
):
    megabyte = gzip.compress((piece * (2**20 // len(piece))).encode())
    path = tmp_path / "huge.gz"
    path.write_bytes(gzip.compress(f"{LINES[0]}\n{start}".encode()) + megabyte * megabytes)
    message = mpiq("--snapshot", path, status=1, preexec_fn=cap_memory).stderr
    assert f"{path}:2: " in message and words in message


# ---- Size ----


@pytest.mark.parametrize("shape", CAUSES)
def test_a_large_job_fits_one_screen_whatever_the_order_of_its_records(shape, tmp_path):
    path = write_snapshot(tmp_path / "saved", shape, 2000)
    diagnosis = why("--snapshot", path)
    assert (diagnosis["deadlocked"], diagnosis["findings"][0]["kind"]) == ("0-1999", CAUSES[shape])
    text = mpiq("--snapshot", path, status=3).stdout
    assert sum(len(textwrap.wrap(line, 100)) or 1 for line in text.splitlines()) <= 24
    lines = path.read_text().splitlines()
    random.Random(1).shuffle(lines)
    assert mpiq("--snapshot", write(path, *lines), status=3).stdout == text


def test_shared_sets_say_the_same_in_json_that_grows_only_with_the_ranks(tmp_path):
    def ranks_in(text):
        runs = [[*map(int, re.findall(r"\d+", run))] for run in text.split(",") if run]
        return {r for run in runs for r in range(run[0], run[:2][-1] + 1, (run[2:] or [1])[0])}

    small, large = (write_scattered_wait(tmp_path / str(size), size) for size in (100, 1000))
    plain, shared = (mpiq_json("--snapshot", small, *o, status=3) for o in ([], ["--shared-sets"]))
    assert "sets" not in plain and len(shared["sets"]) == 2
    for rank, (one, other) in enumerate(zip(plain["ranks"], shared["ranks"], strict=True)):
        wait = other["calls"][0]["waits_for"]
        in_sets = {member for name in wait["sets"] for member in ranks_in(shared["sets"][name])}
        expected = set(range(rank % 2, 100, 2)) - {rank}
        assert ranks_in(wait["ranks"]) | in_sets - {rank} == expected
        assert ranks_in(one["calls"][0]["waits_for"]["ranks"]) == expected
    small_text, large_text = (
        mpiq("--snapshot", path, "--format=json", "--shared-sets", status=3).stdout
        for path in (small, large)
    )
    assert len(large_text) < 11 * len(small_text)


# ---- Writing ----


def save(path, **options):
    return mpiq("snapshot", "--snapshot", SNAPSHOT, "-o", path, **options)


def test_a_name_that_ends_in_gz_is_compressed(tmp_path):
    save(tmp_path / "plain")
    save(tmp_path / "packed.gz")
    assert (tmp_path / "plain").read_text() == TEXT
    assert gzip.decompress((tmp_path / "packed.gz").read_bytes()).decode() == TEXT


def test_control_characters_are_written_as_escapes(tmp_path):
    named = write(tmp_path / "named", LINES[0].replace("reversed", "\u009b2J\u202e"))
    saved = mpiq("snapshot", "--snapshot", named, "-o-", status=4).stdout
    assert saved.isascii() and json.loads(saved) == json.loads(named.read_text())


def test_replacing_a_file_keeps_its_mode_and_the_link_to_it(tmp_path):
    old = write(tmp_path / "old", LINES[0])
    old.chmod(0o660)
    (tmp_path / "link").symlink_to(old)
    mpiq("snapshot", "--snapshot", old, SNAPSHOT, "-o", tmp_path / "link", umask=0o022)
    assert (old.read_text(), old.stat().st_mode & 0o777) == (TEXT, 0o660)
    assert sorted(os.listdir(tmp_path)) == ["link", "old"] and (tmp_path / "link").is_symlink()


def test_a_failure_leaves_the_old_file(tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    old = write(tmp_path / "old", "precious")
    full = save(old, status=1, preexec_fn=fill_disk, restore_signals=False)
    assert f"cannot write the snapshot to {old}: File too large" in full.stderr
    mpiq("snapshot", "--snapshot", "-", "-o", old, input=TEXT[:-9], status=1)
    assert os.listdir(tmp_path) == ["old"] and old.read_text() == "precious\n"
    assert "No such file" in save(tmp_path / "no/directory", status=1).stderr
    assert "Is a directory" in save(tmp_path, status=1).stderr
    assert "No space left" in save("/dev/full", status=1).stderr


def test_being_killed_half_way_leaves_the_old_file(tmp_path):
    source = write_snapshot(tmp_path / "source", "wildcard", 500)
    old = write(tmp_path / "old", "precious")
    command = [MPIQ, "snapshot", "--snapshot", "-", "-o", old]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as tool:
        tool.stdin.write(source.read_bytes())  # far more than the pipe and the reader hold
        tool.stdin.flush()
        tool.kill()
    assert old.read_text() == "precious\n"

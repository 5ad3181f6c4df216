"""The text of `mpiq queues`, `comms`, `requests` and `errhandlers`."""

import copy
import json
import random
import re
import textwrap

import pytest
from harness import OPENMPIS, SAMPLE, Job, build, mpiq, wait_until

COMMANDS = ["queues", "comms", "requests", "errhandlers"]


def block(text):
    return textwrap.dedent(text).lstrip("\n")


# ---- Real jobs ----


@pytest.fixture(scope="module", params=[SAMPLE, *OPENMPIS], ids=str)
def halo(request):
    """A snapshot of four ranks of named-handles.c."""
    with Job(request.param, 4, build(request.param, "named-handles.c")) as job:
        job.wait_for()
        settled = "4 sends, 4 receives, 4 unexpected messages"
        wait_until(lambda: settled in mpiq("queues", *job.target).stdout, "the sends to arrive")
        return mpiq("snapshot", "-o", "-", "--interval=0", *job.target).stdout


def squeezed(command, snapshot):
    """With single blanks, and without the call sites that only some runtimes know."""
    text = mpiq(command, "--snapshot", "-", input=snapshot).stdout
    return re.sub(r", (at \S+|MPI_[A-Z][a-z]\w+)(?=,|$)", "", re.sub(" +", " ", text), flags=re.M)


def test_a_halo_exchange_folds_into_one_entry(halo):
    assert squeezed("queues", halo).partition("\n\n")[2] == block("""
        ranks 0-3
         "ring"
         send to rank r+1 tag 6 12 B 3 x MPI_INT, synchronous
         receive from rank r-1 tag 5 12 B 3 x MPI_INT
         unexpected from rank r-1 tag 6 12 B its sender waits

        r is each rank's own number, and wraps around at the ends of the job.
    """)


def test_requests_fold_too_with_the_pending_ones_first(halo):
    head, entry, _ = squeezed("requests", halo).split("\n\n")
    assert head.endswith(": 16 requests")
    assert re.sub(r"c:\d+|(?<=state) 0x0", "", entry).splitlines() == [
        "ranks 0-3",
        " pending generalized request",
        " query function query_job at named-handles.",
        " free function free_job at named-handles.",
        " cancel function cancel_job at named-handles.",
        " extra state",
        ' pending receive from rank r-1 tag 5 12 B on "ring", 3 x MPI_INT',
        ' pending send to rank r+1 tag 6 12 B on "ring", 3 x MPI_INT, synchronous',
        ' inactive receive from rank r-1 tag 14 4 B on "a\\x1b[2J\\x0ab\ufffd\\u009b%n", '
        "persistent, 1 x MPI_INT",
    ]


def test_a_communicator_is_described_once_for_all_its_members(halo):
    text = squeezed("comms", halo)
    assert len(re.findall(r"^rank", text, re.M)) == 4
    assert "ranks 0-3: MPI_COMM_SELF, the rank alone" in text
    ring = next(entry for entry in text.split("\n\n") if '"ring"' in entry)
    assert [line for line in ring.splitlines() if not line.startswith((" id", " handle"))] == [
        'ranks 0-3: "ring", 4 members',
        " members 0-3",
        " topology Cartesian 4 (periodic)",
        " error handler the program's own",
        " 2 pending requests",
    ]


def test_error_handlers_come_with_their_callbacks_and_users(halo):
    text = squeezed("errhandlers", halo)
    assert "ranks 0-3: MPI_ERRORS_ARE_FATAL\n used by MPI_COMM_WORLD\n" in text
    assert "ranks 0-3: MPI_ERRORS_RETURN, unused\n" in text
    own = r"ranks 0-3: C communicator error handler on_error at named-handles.c:2\d\n"
    assert re.search(own + r' handle .*\n used by "ring"\n', text)


def damage(value, chance):
    """Puts a value of some other sort in one place."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.85:
        damage(value[key], chance)
    else:
        wrong = [None, True, -1, 2**63 - 1, -(2**63), 1.5, "", "\033" * 999, [], [[]], {}, [None]]
        value[key] = chance.choice(wrong)


def test_no_record_makes_a_report_crash(halo):
    chance = random.Random(1)
    whole = list(map(json.loads, halo.splitlines()))
    for _ in range(10):
        records = copy.deepcopy(whole)
        for record in records:
            for key in ("communicators", "requests", "errhandlers") * 12:
                damage(record[key], chance)
        for words in [*COMMANDS, "handle comm MPI_COMM_WORLD"]:
            text = report(words, records, status=None)
            assert text.replace("\n", "").isprintable()


# ---- Records made to measure ----


def report(words, records, status=0):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    result = mpiq(*words.split(), "--snapshot", "-", input=lines, status=status)
    assert result.returncode in (0, 1, 4)
    return result.stdout


def operation(peer, tag, **members):
    return {"state": "pending", "peer": peer, "world_peer": peer, "tag": tag, "bytes": 8} | members


def rank(number, size, record=(), **comm):
    world = {"id": "0", "name": "MPI_COMM_WORLD", "rank": number, "size": size}
    world |= {"group": f"0-{size - 1}", "sends": [], "receives": [], "unexpected": []}
    return {
        "type": "rank",
        "format": 1,
        "job": "1",
        "rank": number,
        "size": size,
        "program": "/home/user/app",
        "runtime": "Some MPI",
        "communicators": [world | comm],
        "requests": [],
        "errhandlers": [],
    } | dict(record)


def test_each_sort_of_operation_has_its_words():
    actual = {"peer": 0, "world_peer": 1, "tag": 4, "bytes": 3 << 19}
    receives = [
        operation("any", "any", state="matched", bytes=2 << 20, actual=actual),
        operation(1, 5, state="complete", location="app.c:9"),
        operation("null", 6),
        operation(1, 7, probe=True, blocking=True),
        operation(0, 8, world_peer=None, bytes=None),
    ]
    sends = [operation(0, 9, world_peer=1, buffered=True, count=2, datatype="MPI_INT")]
    text = report("queues", [rank(0, 2, receives=receives, sends=sends), rank(1, 2)])
    assert text == block("""
        app (2 ranks, Some MPI): 1 send, 5 receives, 0 unexpected messages

        rank 0
          MPI_COMM_WORLD
            send     to rank 1 (local 0)  tag 9    8 B           2 x MPI_INT, buffered
            receive  from any rank        any tag  2 MiB         matched and still moving, got 1.5 MiB with tag 4 from rank 1 (local 0)
            receive  from rank 1          tag 5    8 B           complete but not yet waited for, at app.c:9
            receive  from MPI_PROC_NULL   tag 6    8 B
            probe    from rank 1          tag 7                  blocking
            receive  from local rank 0    tag 8    unknown size

        rank 1: nothing pending
    """)  # noqa: E501


def test_what_cannot_be_told_is_never_shown_as_empty():
    records = [
        rank(0, 5),
        rank(1, 5, unexpected=None),
        rank(2, 5, incomplete=["receives"]),
        rank(3, 5, {"communicators": None, "requests": None, "problem": "its lists are damaged"}),
        rank(4, 5, {"error": "no permission"}),
    ]
    del records[4]["communicators"]
    assert report("queues", records, status=4) == block("""
        app (4 of 5 ranks, Some MPI): sends unknown, receives unknown, unexpected messages unknown

        rank 0: nothing pending
        rank 1: no sends or receives, cannot tell its unexpected messages

        rank 2
          MPI_COMM_WORLD
            there may be more receives: the rest of the list is unreadable

        rank 3: cannot tell: its lists are damaged

        rank 4: not read: no permission
    """)
    text = report("requests", records, status=4)
    assert "0 requests" not in text and "rank 3: cannot tell: its lists are damaged" in text
    text = report("comms", [rank(0, 2, group=None, topology=None, attributes=None), rank(1, 2)])
    assert "members        cannot tell\n" in text and "cannot tell    topology, attributes" in text


def test_a_long_list_is_cut_with_a_count_unless_all_is_asked_for():
    records = [rank(0, 1, receives=[operation(0, tag) for tag in range(1000)])]
    text = report("queues", records)
    assert re.findall(r"tag (\d+)", text) == ["0", "1", "2", "3", "4", "5", "997", "998", "999"]
    assert "... 991 more receives; --all shows them" in text
    assert report("queues --all", records).count("from rank 0") == 1000


def test_ranks_that_differ_only_in_what_is_cut_stay_apart():
    lists = [[operation(0, 77 if tag == odd else tag) for tag in range(30)] for odd in (-1, 15, -1)]
    text = report("queues", [rank(number, 3, receives=each) for number, each in enumerate(lists)])
    assert re.findall(r"^rank.*", text, re.M) == ["ranks 0,2", "rank 1"]


def test_the_odd_rank_of_thousands_stands_out_on_one_screen():
    size = 2000
    records = [
        rank(number, size, receives=[operation((number + 1) % size, 8 if number == 1234 else 7)])
        for number in range(size)
    ]
    assert report("queues", records).partition("\n\n")[2] == block("""
        ranks 0-1233,1235-1999
          MPI_COMM_WORLD
            receive  from rank r+1  tag 7  8 B

        rank 1234
          MPI_COMM_WORLD
            receive  from rank 1235  tag 8  8 B

        r is each rank's own number, and wraps around at the ends of the job.
    """)


def test_many_unlike_ranks_are_cut_with_a_count():
    records = [rank(number, 50, receives=[operation(0, number)]) for number in range(50)]
    assert "... 30 more entries; --all shows them" in report("queues", records)
    assert report("queues --all", records).count("from rank 0") == 50


def test_warnings_and_ended_ranks_follow_the_report():
    records = [rank(number, 3, {"warnings": ["libmpi.so has changed"]}) for number in range(2)]
    records.append(rank(2, 3, {"error": "it has exited", "exited": True}))
    for command in COMMANDS:
        text = report(command, records, status=None)
        assert text.endswith("rank 2: exited\n\nranks 0-1: warning: libmpi.so has changed\n")

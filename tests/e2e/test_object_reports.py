"""How `mpiq objects` and `mpiq handle` show datatypes and the other on-demand kinds, from records
that are written by hand. test_objects.py checks the records of real jobs."""

import json
import re

import pytest
from harness import mpiq, mpiq_json

LISTS = ["datatypes", "groups", "ops", "infos", "windows", "files", "sessions", "messages"]
INT = {"handle": "0x10", "name": "MPI_INT", "predefined": True, "size": 4, "combiner": "named"}


def derived(combiner, integers, *parts, addresses=(), **more):
    contents = {"integers": integers, "addresses": list(addresses), "datatypes": list(parts)}
    return {"handle": "0x20", "size": 32, "combiner": combiner, **contents, **more}


@pytest.fixture
def saved(tmp_path):
    def save(*ranks):
        world = {"id": "0", "name": "MPI_COMM_WORLD", "handle": "0x1"}
        with open(tmp_path / "saved.jsonl", "w") as file:
            for rank, lists in enumerate(ranks):
                record = {"type": "rank", "format": 1, "job": "7", "rank": rank, "size": len(ranks)}
                print(json.dumps({**record, "communicators": [world], **lists}), file=file)
        return ("--snapshot", file.name)

    return save


def text_of(*arguments, **options):
    return re.sub(r"(?<=\S) {2,}", " ", mpiq(*arguments, **options).stdout)


def test_a_datatype_is_shown_as_a_tree(saved):
    vector = derived("vector", [4, 2, 5], INT, name="column")
    cell = derived("struct", [2, 1, 3], INT, vector, addresses=[0, -8], committed=False)
    bounds = {"lower_bound": -8, "extent": 212, "true_lower_bound": None, "true_extent": None}
    lists = {"datatypes": [cell | bounds]}
    assert text_of("objects", "datatype", *saved(lists, lists)).splitlines()[2:] == [
        "ranks 0-1: datatype struct(count 2), 32 B, not committed",
        "  handle 0x20",
        "  extent 212 B, lower bound -8",
        "  true extent cannot tell",
        "  built as",
        "    struct(count 2, blocklengths [1 3], displacements [0 -8])",
        "      MPI_INT",
        '      "column" = vector(count 4, blocklength 2, stride 5)',
        "        MPI_INT",
    ]


SUBARRAY = "subarray(ndims 2, sizes [8 9], subsizes [2 3], starts [1 0], order Fortran)"
DARRAY = (
    "darray(size 4, rank 1, ndims 2, gsizes [8 9], distribs [block cyclic], dargs [default 3], "
    "psizes [2 2], order C)"
)


@pytest.mark.parametrize(
    ("datatype", "words"),
    [
        (derived("hvector", [4, 2], addresses=[40]), "hvector(count 4, blocklength 2, stride 40)"),
        (derived("resized", [], addresses=[-4, 16]), "resized(lb -4, extent 16)"),
        (derived("subarray", [2, 8, 9, 2, 3, 1, 0, 1]), SUBARRAY),
        (derived("subarray", [2, 1], large_counts=[8, 9, 2, 3, 1, 0]), SUBARRAY),
        (derived("darray", [4, 1, 2, 8, 9, 0, 1, -1, 3, 2, 2, 0]), DARRAY),
        (derived("darray", [4, 1, 2, 0, 1, -1, 3, 2, 2, 0], large_counts=[8, 9]), DARRAY),
        (derived("indexed_block", [9, 1, *range(9)]), "displacements [0 1 2 3 4 5 ... 3 more])"),
        (derived("indexed", [2**40, 1]), "    indexed(count 1099511627776)\n"),
        (derived("vector", None, datatypes=None), "vector: cannot tell from what"),
        (derived("dup", None, error="it contains itself"), "dup: it contains itself"),
        (derived("of-a-later-mpi", [1]), "a derived datatype"),
    ],
)
def test_each_constructor_has_its_arguments(saved, datatype, words):
    assert words in text_of("handle", "datatype", "0x20", *saved({"datatypes": [datatype]}))


WINDOW = {"name": "grid", "communicator": "0", "bytes": 2048, "epochs": ["fence", "lock"]}


@pytest.mark.parametrize(
    ("kind", "members", "lines"),
    [
        ("group", {"members": [3, 2, 1, None, 0]}, ["group of 5, world ranks: 3-1,?,0"]),
        ("group", {"members": None}, ["group, world ranks: cannot tell"]),
        (
            "op",
            {"function": {"name": "add", "location": "a.c:3"}, "commutes": False},
            ["op add at a.c:3, does not commute"],
        ),
        ("info", {"pairs": [{"key": "a", "value": "b"}]}, ['info with 1 key: a = "b"']),
        ("info", {"pairs": None}, ["info, cannot tell its keys"]),
        (
            "window",
            WINDOW | {"locks": [{"mode": "shared", "target": 1}]},
            ['"grid" on MPI_COMM_WORLD, 2 KiB', "epochs fence, lock", "shared lock on its rank 1"],
        ),
        ("window", {"epochs": [], "locks": None}, ["epochs none", "locks held cannot tell"]),
        (
            "file",
            {"name": "out", "mode": ["create", "rdwr"], "etype": INT, "filetype": None},
            ['file "out" (create, rdwr)', "etype MPI_INT", "filetype an unknown datatype"],
        ),
        ("session", {"thread_level": "multiple"}, ["session, thread level multiple"]),
        (
            "message",
            {"communicator": "0", "source": 0, "world_source": 0, "tag": 7, "bytes": 12},
            ["message from rank 0 on MPI_COMM_WORLD, tag 7, 12 B"],
        ),
    ],
)
def test_each_kind_is_put_in_words(saved, kind, members, lines):
    target = saved({kind + "s": [{"handle": "0x30", **members}]})
    for text in text_of("objects", *target), text_of("handle", kind, "0x30", *target):
        assert [line for line in lines if line not in text] == [], text


def test_many_of_one_kind_do_not_hide_another(saved):
    windows = [{"name": str(number)} for number in range(50)]
    text = text_of("objects", *saved({"windows": windows, "groups": [{"members": [0]}]}))
    assert "30 more entries" in text and "group of 1" in text


def test_a_targets_text_cannot_drive_the_terminal(saved):
    evil = "\x1b[2J\nrank 9"
    lists = {name: [{"name": evil, "pairs": [{"key": evil, "value": evil}]}] for name in LISTS}
    text = text_of("objects", *saved(lists))
    assert text.count("[2J") >= len(LISTS) and "\x1b" not in text and "\nrank 9" not in text


def test_none_is_told_from_unknown_and_from_not_saved(saved):
    lists = {"groups": [], "ops": [], "files": None, "infos": [], "incomplete": ["infos"]}
    target = saved(lists)
    text = text_of("objects", *target)
    assert "no groups or ops of the program's own" in text
    assert "there may be more infos" in text and "cannot tell its files" in text
    assert "saved without --objects" in text_of("objects", "window", *target, status=4)
    for kind, words in [
        ("group", "0x30 is no live group"),
        ("info", "cannot tell"),
        ("file", "cannot tell"),
        ("window", "cannot tell: the snapshot was saved without --objects"),
    ]:
        assert words in mpiq("handle", kind, "0x30", *target, status=1).stderr


def test_a_kind_may_follow_the_files_and_selects_one_list(saved):
    target = saved({name: [] for name in LISTS})
    record = mpiq_json("objects", *target, "op")["ranks"][0]
    assert [name for name in LISTS if name in record] == ["ops"]
    assert mpiq("objects", "comm", *target).stdout == mpiq("comms", *target).stdout
    assert "no kind of handle" in mpiq("objects", "keyval", *target, status=2).stderr
    assert "no MPI keeps a list of statuses" in mpiq("objects", "status", *target, status=2).stderr


def test_a_tree_that_is_too_deep_for_the_record_is_still_copied_whole(saved):
    datatype = INT
    for _ in range(45):
        datatype = derived("dup", [], datatype)
    target = saved({"datatypes": [datatype]})
    assert "dup: cannot tell from what" in text_of("objects", *target)
    assert json.loads(mpiq("snapshot", *target, "-o", "-").stdout)["datatypes"] == [datatype]

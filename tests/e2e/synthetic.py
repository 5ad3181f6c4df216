"""Snapshots of the hangs of tests/programs/shapes.c at any size.

Each record is a whole real one, from the Open MPI fixture, with the queues, counters and calls that
its rank would have.
"""

import json
from collections import Counter, defaultdict

from harness import SOURCE

FIXTURE = SOURCE / "tests/fixtures/snapshot-1-openmpi.jsonl"
RANKS_PER_HOST = 64
TAG, WRONG_TAG, BARRIER_TAG = 7, 9, -16
# The first finding for each shape.
CAUSES = {"halo": "tag-mismatch", "barrier": "missing-send", "wildcard": "receive-cycle"}


class _Rank:
    def __init__(self):
        self.sent, self.arrived = Counter(), Counter()
        self.unexpected = []
        self.call = self.line = self.awaited = None

    def block(self, call, line, peer, tag):
        self.call, self.line, self.awaited = call, line, (peer, tag)


def _send(ranks, source, destination, tag, received):
    ranks[source].sent[destination] += 1
    ranks[destination].arrived[source] += 1
    if not received:
        ranks[destination].unexpected.append((source, tag, ranks[source].sent[destination]))


def _barrier(ranks, size, missing):
    """A dissemination barrier: in each round, send one way and receive from the other."""
    moving, distance = set(range(size)) - {missing}, 1
    while moving:
        for rank in moving:
            destination = (rank + distance) % size
            _send(ranks, rank, destination, BARRIER_TAG, destination in moving)
        stuck = {rank for rank in moving if (rank - distance) % size not in moving}
        for rank in stuck:
            ranks[rank].block("MPI_Barrier", 37, (rank - distance) % size, BARRIER_TAG)
        moving, distance = moving - stuck, distance * 2


def _simulate(shape, size):
    ranks, middle = defaultdict(_Rank), size // 2
    if shape == "halo":
        for rank in range(size):
            _send(ranks, rank, (rank - 1) % size, TAG, True)
            right = (rank + 1) % size
            _send(ranks, rank, right, WRONG_TAG if rank == middle else TAG, rank != middle)
        ranks[middle + 1].block("MPI_Waitall", 20, middle, TAG)
        _barrier(ranks, size, middle + 1)
    elif shape == "barrier":
        ranks[middle].block("MPI_Recv", 36, 0, TAG)
        _barrier(ranks, size, middle)
    else:
        for rank in range(size):
            ranks[rank].block("MPI_Recv", 34, "any", TAG)
    return ranks


def _operation(peer, tag, **more):
    size = 0 if tag == BARRIER_TAG else 64
    return {"state": "pending", "peer": peer, "world_peer": peer, "tag": tag, "bytes": size, **more}


def _fill(record, number, rank):
    world, own = record["communicators"]
    handle = hex(0x5567E69A0000 + 0x300 * number)
    receive = _operation(*rank.awaited, count=64, datatype="MPI_BYTE", buffer="0x7ffe3c640a40")
    internal = receive["tag"] == BARRIER_TAG
    for queues, holds_internal in (world, False), (world["internal_operations"], True):
        queues["receives"] = [{**receive, "request": handle}] * (internal == holds_internal)
        queues["unexpected"] = [
            _operation(peer, tag, sequence=sequence)
            for peer, tag, sequence in sorted(rank.unexpected)
            if (tag == BARRIER_TAG) == holds_internal
        ]
    world.update(rank=number, requests=[handle] * (not internal))
    world["traffic"]["peers"] = [
        {"peer": peer, "world_peer": peer, "sent": rank.sent[peer], "arrived": rank.arrived[peer]}
        for peer in sorted({*rank.sent, *rank.arrived})
    ]
    own.update(id=str(2**61 + number), group=str(number))
    request = {"handle": handle, "fortran_handle": None, "kind": "receive", "communicator": "0"}
    record["requests"] = [{**request, **receive, **({"internal": True} if internal else {})}]

    host, slot = divmod(number, RANKS_PER_HOST)
    record.update(rank=number, host=f"n{host}", pid=5000 + slot)
    record["looks"]["id"] = f"{host:016x}"
    thread = record["threads"][0]
    thread["holds"].update(in_registers=[handle], on_stack=[handle])
    wait = {"name": None, "kind": "wait-all", "thread": None, "requests": [handle]}
    record["calls"] = [{**wait, "stack_address": thread["stack"]["low"]}] * ("Wait" in rank.call)
    thread["mpi_call"].update(name=rank.call, location=f"shapes.c:{rank.line}")
    later = ["MPI_Barrier"] * (rank.call != "MPI_Barrier") + ["MPI_Finalize"]
    thread["mpi_call"]["later_calls"] = [{"name": name, "soon": True} for name in later]
    thread["frames"][2]["function"] = rank.call
    thread["frames"][3].update(location=f"shapes.c:{rank.line}", module="shapes")


def write_snapshot(path, shape, size):
    record = json.loads(FIXTURE.read_text().splitlines()[0])
    record.update(size=size, program="/home/user/shapes")
    del record["communicators"][2:]
    record["communicators"][0].update(size=size, group=f"0-{size - 1}")
    record["errhandlers"][0]["users"] = [comm["handle"] for comm in record["communicators"]]
    ranks = _simulate(shape, size)
    with open(path, "w") as out:
        for number in range(size):
            _fill(record, number, ranks[number])
            print(json.dumps(record, separators=(",", ":")), file=out)
    return path


def write_scattered_wait(path, size):
    """Every rank waits for a message from any other rank of its half, the even or the odd ranks."""
    lines = write_snapshot(path, "wildcard", size).read_text().splitlines()
    with open(path, "w") as out:
        for number, record in enumerate(map(json.loads, lines)):
            half, name = number % 2, str(7 + number % 2)
            world = record["communicators"][0]
            split = {**json.loads(json.dumps(world)), "id": name, "name": None, "handle": "0x70"}
            split.update(rank=number // 2, size=size // 2, group=f"{half}-{size - 2 + half}:2")
            del split["predefined"]
            world.update(receives=[], requests=[])
            record["communicators"].append(split)
            record["requests"][0]["communicator"] = name
            print(json.dumps(record, separators=(",", ":")), file=out)
    return path

"""Snapshots of the hangs of tests/programs/shapes.c at any size.

Each record is a whole real one, from the Open MPI fixture, with the queues, counters and calls that
its rank would have.
"""

import json
import random
from collections import Counter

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

    def take(self, source, tag, received):
        self.arrived[source] += 1
        if not received:
            self.unexpected.append((source, tag, self.arrived[source]))


def _barrier(rank, number, size, missing):
    """A dissemination barrier: in each round, send one way and receive from the other. The ranks
    that lie less than a round's distance after the missing one never come to that round."""
    distance = 1
    while distance < size:
        source = (number - distance) % size
        is_there, has_sent = ((one - missing) % size >= distance for one in (number, source))
        if is_there:
            rank.sent[(number + distance) % size] += 1
        if has_sent:
            rank.take(source, BARRIER_TAG, is_there)
        elif is_there:
            rank.block("MPI_Barrier", 37, source, BARRIER_TAG)
        distance *= 2


def _simulate(shape, size, number):
    rank, middle = _Rank(), size // 2
    if shape == "halo":
        left, right = (number - 1) % size, (number + 1) % size
        rank.sent.update((left, right))
        rank.take(right, TAG, True)
        rank.take(left, WRONG_TAG if left == middle else TAG, left != middle)
        if left == middle:
            rank.block("MPI_Waitall", 20, middle, TAG)
        _barrier(rank, number, size, middle + 1)
    elif shape == "barrier":
        if number == middle:
            rank.block("MPI_Recv", 36, 0, TAG)
        _barrier(rank, number, size, middle)
    else:
        rank.block("MPI_Recv", 34, "any", TAG)
    return rank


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


def record_lines(shape, size, numbers):
    record = json.loads(FIXTURE.read_text().splitlines()[0])
    record.update(size=size, program="/home/user/shapes")
    del record["communicators"][2:]
    record["communicators"][0].update(size=size, group=f"0-{size - 1}")
    record["errhandlers"][0]["users"] = [comm["handle"] for comm in record["communicators"]]
    for number in numbers:
        _fill(record, number, _simulate(shape, size, number))
        yield json.dumps(record, separators=(",", ":")) + "\n"


def write_snapshot(path, shape, size):
    with open(path, "w") as out:
        out.writelines(record_lines(shape, size, range(size)))
    return path


def host_lines(shape, size, host):
    """One host's records. As in real ones, each rank has its program, heap, libraries and stack at
    addresses of its own, and another `progress`."""
    chance = random.Random(host)
    first = host * RANKS_PER_HOST
    for line in record_lines(shape, size, range(first, min(first + RANKS_PER_HOST, size))):
        for base in "5567a9", "5567e6", "7f0c9", "7ffe3c64", "4602e7292f32271e":
            digits = f"{chance.getrandbits(64):016x}"[: len(base) - 2]
            line = line.replace(f'"0x{base}', f'"0x{base[:2]}{digits}')
        yield line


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

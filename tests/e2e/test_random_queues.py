"""Seeded random sends and receives leave the queues that MPI's matching rules predict.

A tag tells its sender, so what matches what does not depend on timing. MPIQ_QUEUE_SEEDS sets how
many scripts are tried.
"""

import os
import random
from dataclasses import dataclass

import pytest
from harness import OPENMPIS, SAMPLE, Job, build, mpiq_json, wait_until

RANKS = 6
COMMS = ("copy", "reversed", "half", "inter")
SIZES = (0, 4, 300, 5000, 100000)
LARGEST = 1 << 17
SEEDS = range(int(os.environ.get("MPIQ_QUEUE_SEEDS", 1)))


def peers(comm, rank):
    """World ranks, in the order of the group that this rank's messages address."""
    everyone = list(range(RANKS))
    if comm in ("half", "inter"):
        return [other for other in everyone[::-1] if (other % 2 == rank % 2) == (comm == "half")]
    return everyone if comm == "copy" else everyone[::-1]


@dataclass
class Operation:
    rank: int
    action: str
    comm: str
    world_peer: object
    tag: object
    bytes: int
    partner: "Operation" = None
    retired: bool = False

    def local(self, world_rank):
        return "any" if world_rank == "any" else peers(self.comm, self.rank).index(world_rank)

    def takes(self, send):
        return (
            (send.comm, send.world_peer) == (self.comm, self.rank)
            and self.world_peer in ("any", send.rank)
            and self.tag in ("any", send.tag)
        )

    def shown(self):
        state = "complete" if self.partner else "pending"
        return state, self.local(self.world_peer), self.world_peer, self.tag, self.bytes

    def line(self):
        words = (
            self.rank,
            self.action,
            COMMS.index(self.comm),
            *self.shown()[1:2],
            *self.shown()[3:],
        )
        return " ".join(map(str, words)).replace("any", "-1")


def random_operation(generator):
    rank, comm = generator.randrange(RANKS), generator.choice(COMMS)
    peer, action = generator.choice(peers(comm, rank)), generator.choice("rrrRisssS")
    if action in "sS":
        tag = rank * 2 + generator.randrange(2)
        return Operation(rank, action, comm, peer, tag, generator.choice(SIZES))
    tag = peer * 2 + generator.randrange(2)
    peer, tag = generator.choice([(peer, tag), (peer, tag), ("any", tag), (peer, "any")])
    return Operation(rank, action, comm, peer, tag, LARGEST - generator.randrange(100))


def random_script(seed):
    generator = random.Random(seed)
    operations = [random_operation(generator) for _ in range(900)]
    sends = [operation for operation in operations if operation.action in "sS"]
    for receive in (operation for operation in operations if operation.action in "rR"):
        receive.partner = next((s for s in sends if not s.partner and receive.takes(s)), None)
        if receive.partner:
            receive.partner.partner = receive
    lines = [operation.line() for operation in operations]
    for rank in range(RANKS):
        for number, operation in enumerate(each for each in operations if each.rank == rank):
            operation.retired = bool(operation.partner) and generator.random() < 0.5
            lines += [f"{rank} w 0 {number} 0 0"] * operation.retired
    return "\n".join(lines), [operation for operation in operations if not operation.retired]


def predicted(operations, rank, comm):
    here = [operation for operation in operations if operation.comm == comm]
    own = [operation for operation in here if operation.rank == rank]
    arrived = [
        ("pending", peers(comm, rank).index(send.rank), send.rank, send.tag, send.bytes)
        for send in here
        if send.action in "sS" and send.world_peer == rank and not send.partner
    ]
    sends = [operation.shown() for operation in own if operation.action in "sS"]
    return {
        "sends": sorted(sends, key=lambda shown: shown[1]),
        "receives": [operation.shown() for operation in own if operation.action in "rR"],
        "unexpected": sorted(arrived, key=lambda shown: shown[1]),
    }


def observed(job):
    members = ("state", "peer", "world_peer", "tag", "bytes")
    return {
        (record["rank"], comm["name"]): {
            queue: [tuple(operation[name] for name in members) for operation in comm[queue]]
            for queue in ("sends", "receives", "unexpected")
        }
        for record in mpiq_json("queues", *job.target)["ranks"]
        for comm in record["communicators"]
        if comm["name"] in COMMS
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mpi", [*OPENMPIS, SAMPLE], ids=str)
def test_queues_are_as_predicted(mpi, seed, tmp_path):
    script, operations = random_script(seed)
    (tmp_path / "script").write_text(script)
    places = [(rank, comm) for rank in range(RANKS) for comm in COMMS]
    expected = {place: predicted(operations, *place) for place in places}
    with Job(mpi, RANKS, build(mpi, "scripted-queues.c"), tmp_path / "script") as job:
        job.wait_for()
        try:
            wait_until(lambda: observed(job) == expected, "the last messages")
        finally:
            assert observed(job) == expected

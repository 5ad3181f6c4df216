"""Seeded random programs that have exactly one known mistake, and hang because of it.

Each begins as a correct program of random_programs.py. They are written out as C, with a line for
each call, since a cause rests on where calls are made and on what the code has ahead.
"""

import random
from dataclasses import dataclass, replace

from random_programs import Author
from simulator import (
    ANY,
    BLOCKING_COLLECTIVES,
    DUPLICATE,
    LARGE,
    MAIN,
    NONBLOCKING_COLLECTIVES,
    PROBES,
    RECEIVES,
    SENDS,
    SIDE,
    SMALL,
    SYNCHRONISING,
    WORLD,
    Simulation,
    Step,
    Undefined,
    members,
    simulate,
)

GROUP_CALLS = (*BLOCKING_COLLECTIVES, *NONBLOCKING_COLLECTIVES)

# For each mistake, the kinds of finding that name it. Where a rank that left a call out has reached
# MPI_Finalize, `peer-finalized` says which call it did not make. Where it has reached another
# collective, the two calls are the evidence, and are reported as mismatched.
MISTAKES = {
    "tag": {"tag-mismatch"},
    "peer": {"wrong-peer"},
    "communicator": {"wrong-communicator"},
    "no-send": {"missing-send", "peer-finalized"},
    "no-receive": {"missing-receive", "peer-finalized"},
    "order": {"call-order", "receive-cycle", "relies-on-buffering"},
    "wildcard": {"wildcard-took-message"},
    "no-collective": {
        "collective-skipped",
        "peer-finalized",
        "collective-mismatch",
        "collective-communicator-mismatch",
    },
    "other-collective": {"collective-mismatch"},
    "collective-communicator": {"collective-communicator-mismatch"},
}


@dataclass(frozen=True)
class PlantedProgram:
    seed: int
    mistake: str
    note: str  # where it is, for a reader
    simulation: Simulation

    @property
    def size(self):
        return self.simulation.size


class Planter(Author):
    """Each of its mistakes gives a note, or None if the program has no place for it."""

    def _pick(self, fits):
        places = [
            (rank, index)
            for rank, steps in enumerate(self.main)
            for index, step in enumerate(steps)
            if fits(step)
        ]
        if not places:
            raise Undefined("there is no such step")
        rank, index = self.random.choice(places)
        return rank, index, self.main[rank][index]

    def _change(self, fits, change):
        """A probe and the receive that follows it change together."""
        rank, index, step = self._pick(fits)
        steps = self.main[rank]
        first = index - (index > 0 and steps[index - 1].action in PROBES and step.action == "Recv")
        changes = change(rank, step)
        steps[first : index + 1] = [
            replace(each, **changes) for each in steps[first : index + 1] if changes
        ]
        return f"rank {rank}, step {index}: {step} -> {changes or 'left out'}"

    def _other_peer(self, rank, step):
        group = members(step.comm, rank, self.size)
        others = [place for place, member in enumerate(group) if place != step.peer]
        others = [place for place in others if group[place] != rank]
        if not others:
            raise Undefined("there is no third rank")
        return {"peer": self.random.choice(others)}

    def _swap_neighbours(self):
        blocking = ("Send", "Ssend", "Recv", "Sendrecv")
        rank, index, step = self._pick(lambda step: step.action in blocking + BLOCKING_COLLECTIVES)
        steps = self.main[rank]
        pair = [each.action for each in steps[index : index + 2]]
        if len(pair) < 2 or pair[1] not in blocking + BLOCKING_COLLECTIVES:
            raise Undefined("no blocking call follows")
        if not set(pair) & set(blocking) or (index and steps[index - 1].action in PROBES):
            raise Undefined("that is another mistake")
        steps[index : index + 2] = steps[index + 1], step
        return f"rank {rank}: steps {index} and {index + 1} are swapped"

    def _race(self):
        """A wildcard that is meant for the second sender. That one sends only when the receiver has
        told it to, so the first sender's message always wins."""
        if self.size < 3:
            raise Undefined("there is no third rank")
        receiver, first, second = self.random.sample(range(self.size), 3)
        tag, go = self.random.randint(1, 2), self._unique_tag()
        self.main[first].append(Step("Send", SIDE, receiver, tag, SMALL))
        self.main[second] += [
            Step("Recv", SIDE, receiver, go),
            Step(self.random.choice(["Send", "Ssend"]), SIDE, receiver, tag, SMALL),
        ]
        self.main[receiver] += [
            Step("Recv", SIDE, ANY, tag),
            Step("Send", SIDE, second, go, SMALL),
            Step("Recv", SIDE, first, tag),
        ]
        return f"rank {receiver}'s wildcard takes the message of rank {first}"

    def _plant(self, mistake):
        def transfers(step):
            return step.action in SENDS + RECEIVES

        def on_whole_job(step):
            return step.comm in (WORLD, DUPLICATE)

        def other_communicator(_, step):
            return {"comm": DUPLICATE - step.comm}

        def other_function(_, step):
            return {"action": SYNCHRONISING[step.action == SYNCHRONISING[0]]}

        fits, change = {
            "tag": (lambda step: transfers(step) and step.tag != ANY, lambda *_: {"tag": 9}),
            "peer": (lambda step: transfers(step) and step.peer != ANY, self._other_peer),
            "communicator": (lambda s: transfers(s) and on_whole_job(s), other_communicator),
            "no-send": (lambda step: step.action in SENDS, lambda *_: None),
            "no-receive": (lambda step: step.action in RECEIVES, lambda *_: None),
            "no-collective": (lambda step: step.action in GROUP_CALLS, lambda *_: None),
            "other-collective": (lambda step: step.action in SYNCHRONISING, other_function),
            "collective-communicator": (
                lambda step: step.action in GROUP_CALLS and on_whole_job(step),
                other_communicator,
            ),
        }[mistake]
        return self._change(fits, change)

    def _add_exchanges(self, exchanges):
        for exchange in exchanges:
            exchange(*self._pick_group())

    def _program(self):
        return dict(thread for rank in range(self.size) for thread in self._threads_of(rank))

    def write_with(self, mistake):
        exchanges = self._exchanges()
        cut = self.random.randint(0, len(exchanges))
        self._add_exchanges(exchanges[:cut])
        note = self._race() if mistake == "wildcard" else None
        self._add_exchanges(exchanges[cut:])
        if not note and not simulate(self._program()).ends:
            raise Undefined("it hangs without a mistake")
        note = note or (self._swap_neighbours() if mistake == "order" else self._plant(mistake))
        return note, self._program()


def planted_program(seed):
    generator = random.Random(seed)
    mistake = list(MISTAKES)[seed % len(MISTAKES)]
    features = {"nonblocking-collectives"} if generator.random() < 0.25 else set()
    while True:
        try:
            note, program = Planter(generator, features, "none").write_with(mistake)
            simulation = simulate(program)
        except Undefined:
            continue
        if not simulation.ends:
            return PlantedProgram(seed, mistake, note, simulation)


# ---- As C ----

PRELUDE = f"""\
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char out[{LARGE}], in[65][{LARGE}];
static MPI_Request requests[64];
static MPI_Comm comms[4];
static int value, result;
static volatile int number[] = {{0, 1, 2, 3}}, *place;
"""

MAIN_FUNCTION = """
/* usage: planted BOARD PROGRAM. Each rank writes the number of its step to the file BOARD. */
int main(int argc, char **argv)
{
    int rank;
    place = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comms[0] = MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comms[2]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[3]);
    MPI_Alltoall(out, 1, MPI_BYTE, in, 1, MPI_BYTE, MPI_COMM_WORLD);
    for (int slot = 0; slot < 64; slot++)
        requests[slot] = MPI_REQUEST_NULL;
    place += rank;
    programs[atoi(argv[2])](rank);
    return 0;
}
"""


def _call(step, constant_peers):
    peer = step.peer if constant_peers else f"number[{step.peer}]"
    peer = "MPI_ANY_SOURCE" if step.peer == ANY else peer
    envelope = f"{peer}, {'MPI_ANY_TAG' if step.tag == ANY else step.tag}"
    comm, request, status = f"comms[{step.comm}]", f"&requests[{step.slot}]", "MPI_STATUS_IGNORE"
    send = f"out, {step.bytes}, MPI_BYTE, {envelope}"
    receive = f"{LARGE}, MPI_BYTE, {envelope}, {comm}"
    reduction = "&value, &result, 1, MPI_INT, MPI_SUM"
    arguments = {
        "Send": f"{send}, {comm}",
        "Ssend": f"{send}, {comm}",
        "Isend": f"{send}, {comm}, {request}",
        "Issend": f"{send}, {comm}, {request}",
        "Recv": f"in[64], {receive}, {status}",
        "Irecv": f"in[{step.slot}], {receive}, {request}",
        "Probe": f"{envelope}, {comm}, {status}",
        "Sendrecv": f"{send}, in[64], {receive}, {status}",
        "Wait": f"{request}, {status}",
        "Waitall": f"{step.slots}, {request}, MPI_STATUSES_IGNORE",
        "Waitany": f"{step.slots}, {request}, &result, {status}",
        "Barrier": comm,
        "Allreduce": f"{reduction}, {comm}",
        "Bcast": f"&value, 1, MPI_INT, {step.peer}, {comm}",
        "Reduce": f"{reduction}, {step.peer}, {comm}",
        "Ibarrier": f"{comm}, {request}",
        "Iallreduce": f"out, in[{step.slot}], 1, MPI_INT, MPI_SUM, {comm}, {request}",
        "Finalize": "",
    }[step.action]
    return f"MPI_{step.action}({arguments});"


def source_of(programs):
    """One C file for all of them. Tags are constants, and so are the peers of every other one."""
    lines = [PRELUDE]
    for program in programs:
        constant_peers = program.seed // len(MISTAKES) % 2
        lines.append(f"/* {program.mistake}: {program.note} */")
        lines.append(f"static void program_{program.seed}(int rank)\n{{")
        for rank in range(program.size):
            lines.append(f"    {'} else ' * (rank > 0)}if (rank == {rank}) {{")
            for index, step in enumerate(program.simulation.program[rank, MAIN], 1):
                lines.append(f"        *place = {index}, {_call(step, constant_peers)}")
        lines.append("    }\n}")
    names = ", ".join(f"program_{program.seed}" for program in programs)
    return "\n".join([*lines, f"static void (*programs[])(int) = {{{names}}};", MAIN_FUNCTION])

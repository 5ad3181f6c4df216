"""Works out where each rank of a scripted program (tests/programs/scripted.c) comes to rest."""

from collections import defaultdict
from dataclasses import dataclass

ANY = -1
SMALL, LARGE = 8, 1 << 20  # every MPI buffers the one, and none the other
SENDS = ("Send", "Ssend", "Isend", "Issend")
RECEIVES = ("Recv", "Irecv", "Probe")
SYNCHRONISING = ("Barrier", "Allreduce")
COLLECTIVES = (*SYNCHRONISING, "Bcast", "Reduce")
WORLD, DUPLICATE, HALF = range(3)


@dataclass(frozen=True)
class Step:
    action: str
    comm: int = WORLD
    peer: int = 0  # or the root, within the communicator
    tag: int = 0
    bytes: int = 0
    slot: int = 0
    slots: int = 1


class Undefined(Exception):
    """What the program does depends on the MPI."""


def members(comm, rank, size):
    """The world ranks of a rank's communicator, in its order."""
    return list(range(size)) if comm != HALF else list(range(rank % 2, size, 2))[::-1]


@dataclass(eq=False)
class Transfer:
    comm: int
    source: int
    tag: int
    done: bool = False

    def accepts(self, message):
        return (
            self.comm == message.comm
            and self.source in (ANY, message.source)
            and self.tag in (ANY, message.tag)
        )


class Simulation:
    """With `hasty` collectives a member leaves once it has its data; otherwise once all came."""

    def __init__(self, program, hasty):
        self.program, self.hasty, self.size = program, hasty, len(program)
        self.positions = [0] * self.size
        self.conditions = [None] * self.size
        self.posted, self.unexpected = defaultdict(list), defaultdict(list)
        self.requests = defaultdict(dict)
        self.collectives = defaultdict(list)  # (communicator, rank): the steps that it has begun
        while any([self._advance(rank) for rank in range(self.size)]):
            pass
        self.ends = all(self.step(rank).action == "Finalize" for rank in range(self.size))
        begun = {(comm, tuple(members(comm, rank, self.size)), len(self.collectives[comm, rank]))
                 for comm in (WORLD, DUPLICATE, HALF) for rank in range(self.size)}  # fmt: skip
        if self.ends and (any(self.unexpected.values()) or len(begun) > 4):
            raise Undefined("something is left over at MPI_Finalize")

    def step(self, rank):
        return self.program[rank][self.positions[rank]]

    def _advance(self, rank):
        began = not self.conditions[rank]
        if began:
            self.conditions[rank] = self._begin(rank, self.step(rank))
        if not self.conditions[rank]():
            return began
        self.positions[rank] += 1
        self.conditions[rank] = None
        return True

    def _wish(self, rank, step):
        source = ANY if step.peer == ANY else members(step.comm, rank, self.size)[step.peer]
        return Transfer(step.comm, source, step.tag)

    @staticmethod
    def _pair(transfer, partners, fits, own_queue):
        partner = next(filter(fits, partners), None)
        if partner:
            partners.remove(partner)
            partner.done = transfer.done = True
        else:
            own_queue.append(transfer)
        return transfer

    def _send(self, rank, step):
        to = members(step.comm, rank, self.size)[step.peer]
        buffered = step.bytes == SMALL and step.action not in ("Ssend", "Issend")
        sent = Transfer(step.comm, rank, step.tag, buffered)
        return self._pair(sent, self.posted[to], lambda r: r.accepts(sent), self.unexpected[to])

    def _receive(self, rank, step):
        wish = self._wish(rank, step)
        return self._pair(wish, self.unexpected[rank], wish.accepts, self.posted[rank])

    def _collective(self, rank, step):
        group = members(step.comm, rank, self.size)
        number = len(self.collectives[step.comm, rank])
        self.collectives[step.comm, rank].append(step)

        def begun(member):
            return self.collectives[step.comm, member][number : number + 1]

        for other in (other for member in group for other in begun(member)):
            if other != step and not {other.action, step.action} <= set(SYNCHRONISING):
                raise Undefined("a collective that need not synchronise is mismatched")
        needed = group
        if self.hasty and step.action == "Bcast":
            needed = [group[step.peer]]
        elif self.hasty and step.action == "Reduce" and rank != group[step.peer]:
            needed = []
        return lambda: all(begun(member) == [step] for member in needed)

    def _begin(self, rank, step):
        """Starts a step, and gives the condition for its end."""
        if step.action in COLLECTIVES:
            return self._collective(rank, step)
        if step.action == "Probe":
            return lambda: any(map(self._wish(rank, step).accepts, self.unexpected[rank]))
        transfers = []
        if step.action in (*RECEIVES, "Sendrecv"):
            transfers.append(self._receive(rank, step))
        if step.action in (*SENDS, "Sendrecv"):
            transfers.append(self._send(rank, step))
        if step.action.startswith("I"):
            self.requests[rank][step.slot] = transfers.pop()
        if step.action.startswith("Wait"):
            # No request is named by an MPI_Waitany after another wait, so none need be removed.
            slots = range(step.slot, step.slot + step.slots)
            transfers = [self.requests[rank][slot] for slot in slots if slot in self.requests[rank]]
        enough = any if step.action == "Waitany" and transfers else all
        return lambda: step.action != "Finalize" and enough(t.done for t in transfers)


def simulate(program):
    """The one way in which a program can end, on any MPI."""
    hasty, patient = Simulation(program, True), Simulation(program, False)
    if hasty.positions != patient.positions:
        raise Undefined("it depends on which collectives synchronise")
    return hasty

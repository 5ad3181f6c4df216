"""Works out where each thread of a scripted program (tests/programs/scripted.c) comes to rest.

A program maps each thread, a pair of its rank and MAIN or HELPER, to its steps. An action with a
capital is the MPI function of that name; `Test` and `Iprobe` are called until they succeed.
"""

from collections import defaultdict
from dataclasses import dataclass

ANY = -1
MAIN, HELPER = 0, 1
SMALL, LARGE = 8, 1 << 20  # every MPI buffers the one, and none the other
SENDS = ("Send", "Ssend", "Isend", "Issend")
RECEIVES = ("Recv", "Irecv")
PROBES = ("Probe", "Iprobe")
WAITS = ("Wait", "Waitall", "Waitany", "Test")
# Two different ones of these never complete each other.
SYNCHRONISING = ("Barrier", "Allreduce")
BLOCKING_COLLECTIVES = (*SYNCHRONISING, "Bcast", "Reduce")
NONBLOCKING_COLLECTIVES = ("Ibarrier", "Iallreduce")
COLLECTIVES = (*BLOCKING_COLLECTIVES, *NONBLOCKING_COLLECTIVES, "Comm_dup")
COLLECTIVES += ("Win_allocate", "Win_fence", "Win_free")
NONBLOCKING = ("Isend", "Issend", "Irecv", *NONBLOCKING_COLLECTIVES)
LAST = ("Finalize", "exit")
# TEMPORARY exists from a rank's Comm_dup to its Comm_free, and WINDOW orders the calls on a window.
WORLD, DUPLICATE, HALF, SIDE, TEMPORARY, WINDOW = COMMUNICATORS = range(6)


@dataclass(frozen=True)
class Step:
    action: str
    comm: int = WORLD
    peer: int = 0  # or the root, or the target, within the communicator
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

    def __call__(self):
        return self.done


def _at_once():
    return True


class Simulation:
    """With `hasty` collectives a member leaves once it has its data; otherwise once all came.
    A step that holds, such as `sleep`, ends at once."""

    def __init__(self, program, hasty):
        self.program, self.hasty = program, hasty
        self.size = sum(role == MAIN for _, role in program)
        self.positions = dict.fromkeys(program, 0)
        self.conditions = {}  # thread: the condition for the end of its step, once that has begun
        self.posted, self.unexpected = defaultdict(list), defaultdict(list)
        self.requests = defaultdict(dict)  # rank: the condition for the end of each slot's request
        self.collectives = defaultdict(list)  # (communicator, rank): the steps that it has begun
        self.has_temporary = set()
        self.signals = defaultdict(int)
        self.lock_holders = {}  # by target
        while any([self._advance(thread) for thread in program]):
            pass
        self.ends = all(self.step(thread).action in LAST for thread in program)
        if self.ends and (any(self.unexpected.values()) or self._collective_is_left_over()):
            raise Undefined("something is left over at MPI_Finalize")

    def step(self, thread):
        return self.program[thread][self.positions[thread]]

    def _collective_is_left_over(self):
        return any(
            len(self.collectives[comm, rank]) != len(self.collectives[comm, member])
            for comm in COMMUNICATORS
            for rank in range(self.size)
            for member in members(comm, rank, self.size)
        )

    def _advance(self, thread):
        begins = thread not in self.conditions
        if begins:
            self.conditions[thread] = self._begin(thread[0], self.step(thread))
        if not self.conditions[thread]():
            return begins
        self.positions[thread] += 1
        del self.conditions[thread]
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
        own = (step.action, step.peer)
        number = len(self.collectives[step.comm, rank])
        self.collectives[step.comm, rank].append(own)

        def begun(member):
            return self.collectives[step.comm, member][number : number + 1]

        for other in (other for member in group for other in begun(member)):
            if other != own and not {other[0], step.action} <= set(SYNCHRONISING):
                raise Undefined("a collective that need not synchronise is mismatched")
        needed = group
        if self.hasty and step.action == "Bcast":
            needed = [group[step.peer]]
        elif self.hasty and step.action == "Reduce" and rank != group[step.peer]:
            needed = []
        return lambda: all(begun(member) == [own] for member in needed)

    def _wait(self, rank, step):
        # No request is named by an MPI_Waitany after another wait, so none need be removed.
        slots = range(step.slot, step.slot + step.slots)
        requests = [self.requests[rank][slot] for slot in slots if slot in self.requests[rank]]
        enough = any if step.action == "Waitany" and requests else all
        return lambda: enough(is_done() for is_done in requests)

    def _take_signal(self, rank):
        taken = self.signals[rank] > 0
        self.signals[rank] -= taken
        return taken

    def _condition(self, rank, step):
        if step.action in COLLECTIVES:
            return self._collective(rank, step)
        if step.action in SENDS:
            return self._send(rank, step)
        if step.action in RECEIVES:
            return self._receive(rank, step)
        if step.action == "Sendrecv":
            receive, send = self._receive(rank, step), self._send(rank, step)
            return lambda: receive.done and send.done
        if step.action in PROBES:
            return lambda: any(map(self._wish(rank, step).accepts, self.unexpected[rank]))
        if step.action in WAITS:
            return self._wait(rank, step)
        return {
            "Win_lock": lambda: self.lock_holders.setdefault(step.peer, rank) == rank,
            "await": lambda: self._take_signal(rank),
            "join": lambda: self.step((rank, HELPER)).action == "exit",
        }.get(step.action, lambda: step.action not in LAST)

    def _begin(self, rank, step):
        """Starts a step, and gives the condition for its end."""
        if step.comm == TEMPORARY and rank not in self.has_temporary:
            raise Undefined("a communicator is used that does not exist")
        if step.action == "Comm_dup":
            self.has_temporary.add(rank)
        elif step.action == "Comm_free":
            self.has_temporary.remove(rank)
        elif step.action == "Win_unlock":
            del self.lock_holders[step.peer]
        self.signals[rank] += step.action == "signal"
        condition = self._condition(rank, step)
        if step.action not in NONBLOCKING:
            return condition
        self.requests[rank][step.slot] = condition
        return _at_once


def simulate(program):
    """The one way in which a program can end, on any MPI."""
    hasty, patient = Simulation(program, True), Simulation(program, False)
    if hasty.positions != patient.positions:
        raise Undefined("it depends on which collectives synchronise")
    return hasty

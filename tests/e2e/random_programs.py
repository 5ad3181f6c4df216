"""Seeded random programs, each with its simulated outcome.

A program begins as a sequence of exchanges that is correct, and most then get a mistake or two. No
race decides the outcome: a message for a receive from any source, or for a second thread, has a tag
that no other has, and a lock is asked for only after a message has said that its holder has it.

Every program is held up once, until the test opens a gate. The ways are in HOLDS.
"""

import random
from dataclasses import dataclass, replace

from simulator import (
    ANY,
    BLOCKING_COLLECTIVES,
    DUPLICATE,
    HALF,
    HELPER,
    LARGE,
    MAIN,
    NONBLOCKING_COLLECTIVES,
    PROBES,
    RECEIVES,
    SENDS,
    SIDE,
    SMALL,
    TEMPORARY,
    WINDOW,
    WORLD,
    Simulation,
    Step,
    Undefined,
    members,
    simulate,
)

HOLDS = {
    "sleep": "a thread sleeps",
    "compute": "a thread computes",
    "stop": "a thread sleeps, and when it goes on, another rank has been stopped",
    "callback": "a reduction function sleeps, and has left no frame on the stack",
    "poll": "a thread polls for a message that never comes, and then gives up",
    "input": "a thread waits, with no timeout, for something outside the job",
}
GATE = -2  # the tag of a step that holds; a script has the gate's number there

# The share of programs that use each feature.
FEATURES = {"threads": 0.2, "polling": 0.2, "freed": 0.25, "nonblocking-collectives": 0.25}
FEATURES |= {"fences": 0.08, "locks": 0.08}
LACKING_IN_SAMPLE_RUNTIME = {"nonblocking-collectives", "fences", "locks"}

# Mistakes leave these alone, since without them the program would crash or race.
FIXED = {"Comm_dup", "Comm_free", "Win_lock", "signal", "await"}


@dataclass(frozen=True)
class RandomProgram:
    seed: int
    features: frozenset
    hold: str
    simulation: Simulation

    @property
    def size(self):
        return self.simulation.size


class Author:
    def __init__(self, generator, features, hold):
        self.random, self.features, self.hold = generator, features, hold
        self.size = generator.choice([2, 2, 3, 3, 4])
        self.main = [[] for _ in range(self.size)]
        self.helpers = [[] for _ in range(self.size)]
        self.slots = [0] * self.size
        self.last_tag = 100
        self.comms = [WORLD, WORLD, DUPLICATE, HALF]
        self.handover = []  # the steps that order the requests for a lock

    def _unique_tag(self):
        self.last_tag += 1
        return self.last_tag

    def _take_slot(self, rank):
        self.slots[rank] += 1
        return self.slots[rank] - 1

    def _polling_or(self, action, poll):
        return poll if "polling" in self.features and self.random.random() < 0.6 else action

    def _pick_group(self):
        comm = self.random.choice(self.comms)
        group = members(comm, self.random.randrange(self.size), self.size)
        return (comm, group) if len(group) > 1 else self._pick_group()

    def _message(self, comm, group, sends, receives):
        """Gives the sender and its step, and the receiver and its step."""
        source, target = self.random.sample(range(len(group)), 2)
        tag = self._unique_tag() if comm == SIDE else self.random.randint(1, 2)
        wish = self.random.choice([(source, tag)] * 3 + [(source, ANY)] * (comm != SIDE) + [None])
        if not wish:
            tag = self._unique_tag()
            wish = (ANY, tag)
        size = self.random.choice([SMALL, SMALL, LARGE])
        send = Step(self.random.choice(sends), comm, target, tag, size)
        return (group[source], send), (group[target], Step(receives, comm, *wish))

    def _everyone(self, step):
        for steps in self.main:
            steps.append(step)

    # ---- Exchanges ----

    def blocking(self, comm, group):
        for rank, step in self._message(comm, group, ["Send", "Send", "Ssend"], "Recv"):
            probe = self._polling_or("Probe", "Iprobe")
            if step.action == "Recv" and (probe == "Iprobe" or self.random.random() < 0.2):
                self.main[rank].append(replace(step, action=probe))
            self.main[rank].append(step)

    def swap(self, comm, group):
        pair = self.random.sample(range(len(group)), 2)
        size = self.random.choice([SMALL, LARGE])
        for own, other in (pair, pair[::-1]):
            self.main[group[own]].append(Step("Sendrecv", comm, other, 3, size))

    def nonblocking(self, comm, group):
        firsts = list(self.slots)
        if "nonblocking-collectives" in self.features and self.random.random() < 0.7:
            action = self.random.choice(NONBLOCKING_COLLECTIVES)
            for rank in group:
                self.main[rank].append(Step(action, comm, slot=self._take_slot(rank)))
        for _ in range(self.random.randint(1, 3)):
            for rank, step in self._message(comm, group, ["Isend", "Isend", "Issend"], "Irecv"):
                self.main[rank].append(replace(step, slot=self._take_slot(rank)))
        for rank, first in enumerate(firsts):
            slots, action = range(first, self.slots[rank]), self.random.choice(["", "all", "any"])
            if action and slots:
                self.main[rank].append(Step(f"Wait{action}", slot=first, slots=len(slots)))
            else:
                for slot in self.random.sample(slots, len(slots)):
                    self.main[rank].append(Step(self._polling_or("Wait", "Test"), slot=slot))

    def collective(self, comm, group):
        action = self.random.choice(BLOCKING_COLLECTIVES)
        root = self.random.randrange(len(group)) if action in ("Bcast", "Reduce") else 0
        for rank in group:
            self.main[rank].append(Step(action, comm, root))

    def slow_reduction(self, comm, group):
        for rank in group:
            self.main[rank].append(Step("Allreduce", comm, tag=GATE))

    def by_helper(self, *_):
        """A message, of which one end or both are left to a second thread."""
        ends = self._message(SIDE, range(self.size), ["Send", "Ssend"], "Recv")
        delegated = self.random.choice([(True, False), (False, True), (True, True)])
        for (rank, step), to_helper in zip(ends, delegated):
            self.main[rank].append(Step("signal") if to_helper else step)
            self.helpers[rank] += [Step("await"), step] * to_helper

    def on_temporary(self, *_):
        self._everyone(Step("Comm_dup"))
        for _ in range(self.random.randint(1, 3)):
            self.random.choice(self._plain_exchanges())(TEMPORARY, range(self.size))
        self._everyone(Step("Comm_free", TEMPORARY))

    def fence(self, *_):
        self._everyone(Step("Win_fence", WINDOW))

    def hand_over_lock(self, *_):
        holder, heir = self.random.sample(range(self.size), 2)
        lock = Step("Win_lock", WINDOW, self.random.randrange(self.size))
        unlock, tag = replace(lock, action="Win_unlock"), self._unique_tag()
        self.handover = [Step("Send", SIDE, heir, tag, SMALL), Step("Recv", SIDE, holder, tag)]
        self.main[holder] += [lock, self.handover[0], unlock]
        self.main[heir] += [self.handover[1], lock, unlock]

    def _plain_exchanges(self):
        return [self.blocking, self.blocking, self.swap, self.nonblocking, self.collective]

    # ---- The whole program ----

    def _changes_of(self, rank, step):
        """What may stand in place of the step; None puts it off."""
        if step.action == "Win_unlock":
            return [None]
        changes = [[], None]
        if step.action in SENDS + RECEIVES + PROBES and step.peer != ANY:
            peer = self.random.randrange(len(members(step.comm, rank, self.size)))
            tag = self._unique_tag() if step.comm == SIDE else 9
            changes += [[replace(step, tag=tag)], [replace(step, peer=peer)]]
        if step.comm in (WORLD, DUPLICATE):
            changes.append([replace(step, comm=DUPLICATE - step.comm)])
        return changes

    def _make_mistake(self):
        places = [
            (rank, steps, index)
            for rank in range(self.size)
            for steps in (self.main[rank], self.helpers[rank])
            for index, step in enumerate(steps)
            if step.action not in FIXED and step not in self.handover and step.tag != GATE
            for _ in range(5 if step.comm == WINDOW else 1)
        ]
        if not places:
            return
        rank, steps, index = self.random.choice(places)
        step = steps.pop(index)
        change = self.random.choice(self._changes_of(rank, step))
        if change is None:
            steps.insert(self.random.randint(index, len(steps)), step)
        else:
            steps[index:index] = change

    def _exchanges(self):
        count = self.random.randint(3, 9)
        exchanges = self.random.choices(self._plain_exchanges(), k=count)
        for feature, extra in {
            "threads": [self.by_helper] * 3,
            "freed": [self.on_temporary],
            "nonblocking-collectives": [self.nonblocking],
            "fences": [self.fence] * 2,
            "locks": [self.hand_over_lock],
        }.items():
            exchanges += extra * (feature in self.features)
        exchanges += [self.slow_reduction] * (self.hold == "callback")
        return self.random.sample(exchanges, len(exchanges))

    def _threads_of(self, rank):
        first, last = [], [Step("Waitall", slots=self.slots[rank])]
        if self.features & {"fences", "locks"}:
            first.append(Step("Win_allocate"))
            last.append(Step("Win_free", WINDOW))
        if self.helpers[rank]:
            first.insert(0, Step("spawn"))
            last.insert(1, Step("join"))
            yield (rank, HELPER), [*self.helpers[rank], Step("exit")]
        yield (rank, MAIN), [*first, *self.main[rank], *last, Step("Finalize")]

    def write(self):
        for exchange in self._exchanges():
            exchange(*self._pick_group())
        for _ in range(self.random.choice([0, 1, 1, 2])):
            self._make_mistake()
        if self.hold != "callback":
            steps = self.random.choice(self.main + [steps for steps in self.helpers if steps])
            action = "sleep" if self.hold == "stop" else self.hold
            steps.insert(self.random.randint(0, len(steps)), Step(action, tag=GATE))
        return dict(thread for rank in range(self.size) for thread in self._threads_of(rank))


def random_program(seed, without=()):
    generator = random.Random(seed)
    features = {name for name, share in FEATURES.items() if generator.random() < share}
    features -= {*without, *["fences"] * ("locks" in features)}  # there is one window
    hold = generator.choice(list(HOLDS))
    while True:
        try:
            simulation = simulate(Author(generator, features, hold).write())
        except Undefined:
            continue
        return RandomProgram(seed, frozenset(features), hold, simulation)

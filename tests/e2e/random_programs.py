"""Seeded random programs, and the check of the diagnosis against their simulated outcome.

A program begins as a sequence of exchanges that is correct, and most then get a mistake or two. A
receive from any source has a tag that only one message has, so no race decides the outcome.
"""

import random
import time
from dataclasses import astuple, replace

from hangs import expand
from harness import SCRATCH, mpiq
from settled import diagnosis_in, why_settled
from simulator import (
    ANY,
    COLLECTIVES,
    DUPLICATE,
    HALF,
    LARGE,
    RECEIVES,
    SENDS,
    SMALL,
    WORLD,
    Step,
    Undefined,
    members,
    simulate,
)


class Author:
    def __init__(self, generator):
        self.random = generator
        self.size = generator.randint(2, 5)
        self.program = [[] for _ in range(self.size)]
        self.slots = [0] * self.size
        self.unique_tag = 100

    def _pick_group(self):
        comm = self.random.choice([WORLD, WORLD, DUPLICATE, HALF])
        group = members(comm, self.random.randrange(self.size), self.size)
        return (comm, group) if len(group) > 1 else self._pick_group()

    def _message(self, comm, group, sends, receives):
        """Gives the sender and its step, and the receiver and its step."""
        source, target = self.random.sample(range(len(group)), 2)
        tag = self.random.randint(1, 2)
        wish = self.random.choice([(source, tag)] * 3 + [(source, ANY), None])
        if not wish:
            tag = self.unique_tag = self.unique_tag + 1
            wish = (ANY, tag)
        size = self.random.choice([SMALL, SMALL, LARGE])
        send = Step(self.random.choice(sends), comm, target, tag, size)
        return (group[source], send), (group[target], Step(receives, comm, *wish))

    def blocking(self, comm, group):
        ends = self._message(comm, group, ["Send", "Send", "Ssend"], "Recv")
        for rank, step in ends:
            if step.action == "Recv" and self.random.random() < 0.2:
                self.program[rank].append(replace(step, action="Probe"))
            self.program[rank].append(step)

    def swap(self, comm, group):
        pair = self.random.sample(range(len(group)), 2)
        size = self.random.choice([SMALL, LARGE])
        for own, other in (pair, pair[::-1]):
            self.program[group[own]].append(Step("Sendrecv", comm, other, 3, size))

    def nonblocking(self, comm, group):
        firsts = list(self.slots)
        for _ in range(self.random.randint(1, 4)):
            for rank, step in self._message(comm, group, ["Isend", "Isend", "Issend"], "Irecv"):
                self.program[rank].append(replace(step, slot=self.slots[rank]))
                self.slots[rank] += 1
        for rank, first in enumerate(firsts):
            slots, action = range(first, self.slots[rank]), self.random.choice(["", "all", "any"])
            if action and slots:
                self.program[rank].append(Step(f"Wait{action}", slot=first, slots=len(slots)))
            else:
                order = self.random.sample(slots, len(slots))
                self.program[rank] += [Step("Wait", slot=slot) for slot in order]

    def collective(self, comm, group):
        action = self.random.choice(COLLECTIVES)
        root = self.random.randrange(len(group)) if action in ("Bcast", "Reduce") else 0
        for rank in group:
            self.program[rank].append(Step(action, comm, root))

    def _make_mistake(self):
        rank = self.random.choice([rank for rank, steps in enumerate(self.program) if steps])
        steps = self.program[rank]
        index = self.random.randrange(len(steps))
        step = steps.pop(index)
        changes = [[], None]
        if step.action in SENDS + RECEIVES and step.peer != ANY:
            peer = self.random.randrange(len(members(step.comm, rank, self.size)))
            changes += [[replace(step, tag=9)], [replace(step, peer=peer)]]
        if step.comm != HALF:
            changes.append([replace(step, comm=DUPLICATE - step.comm)])
        change = self.random.choice(changes)
        if change is None:
            steps.insert(self.random.randint(index, len(steps)), step)
        else:
            steps[index:index] = change

    def write(self):
        kinds = [self.blocking, self.blocking, self.swap, self.nonblocking, self.collective]
        for _ in range(self.random.randint(3, 12)):
            self.random.choice(kinds)(*self._pick_group())
        for _ in range(self.random.choice([0, 1, 1, 2])):
            self._make_mistake()
        for action in ["work"] * 3 + ["pause"]:
            steps = self.random.choice(self.program)
            steps.insert(self.random.randint(0, len(steps)), Step(action))
        for steps, slots in zip(self.program, self.slots):
            steps += [Step("Waitall", slots=slots), Step("Finalize")]
        return self.program


def random_program(seed):
    """A list of steps for each rank, and their simulation."""
    generator = random.Random(seed)
    while True:
        program = Author(generator).write()
        try:
            return program, simulate(program)
        except Undefined:
            continue


def _positions(job):
    files = [job.directory / f"step.{rank}" for rank in range(job.size)]
    return [int(file.exists() and file.read_text() or -1) for file in files]


def _last_steps(simulation):
    return [len(steps) - 1 for steps in simulation.program]


def _look(job, simulation):
    """Diagnoses once: a rank is deadlocked only in the step that it will never leave."""
    result = mpiq("why", *job.target, "--interval=0.02", "--format=json", status=None)
    if result.returncode == 1 and simulation.ends and _positions(job) == _last_steps(simulation):
        return None  # the job has ended under the look
    diagnosis = diagnosis_in(result)
    if diagnosis["verdict"] == "deadlock":
        positions = _positions(job)
        assert not simulation.ends, f"false deadlock: {diagnosis}"
        for rank in expand(diagnosis["deadlocked"]):
            assert positions[rank] == simulation.positions[rank], f"false deadlock: {diagnosis}"
    return diagnosis


def _check_deadlock(job, simulation, runtime):
    """Gives the outcome of a job whose ranks have all come to the steps that they never leave."""
    places = [f"MPI_{simulation.step(rank).action}" for rank in range(job.size)]
    diagnosis = why_settled(job, places)
    if runtime.recorded and len(expand(diagnosis["deadlocked"])) < job.size:
        assert diagnosis["findings"] or diagnosis["deadlocked"], diagnosis
        return "unproved"
    assert expand(diagnosis["deadlocked"]) == set(range(job.size)), diagnosis
    names = [[call["name"] for call in rank["calls"]] for rank in diagnosis["ranks"]]
    assert names == [[place] for place in places]
    assert diagnosis["findings"] and diagnosis["findings"][0]["cause"], diagnosis
    return "deadlocked"


def check_program(runtime, seed, timeout=120):
    """Looks at a job all the while that it runs. One rank pauses until the others have come to
    rest. Gives the verdict at that point, and whether the program then ended or deadlocked.
    The recorder alone cannot always tell which receive has a message: that leaves it unproved."""
    program, simulation = random_program(seed)
    script = SCRATCH / f"script-{seed}"
    with open(script, "w") as file:
        for rank, steps in enumerate(program):
            for step in steps:
                print(rank, *astuple(step), file=file)
    deadline = time.monotonic() + timeout
    paused_verdict = diagnosis = None
    with runtime.start(len(program), "scripted.c", script) as job:
        while job.process.poll() is None:
            assert time.monotonic() < deadline, f"no answer: {diagnosis}\n{job.output()}"
            before = _positions(job)
            if -1 in before:
                time.sleep(0.01)
                continue
            diagnosis = _look(job, simulation)
            if not diagnosis or before != _positions(job) or diagnosis["verdict"] == "running":
                continue
            if not paused_verdict:
                paused_verdict = diagnosis["verdict"]
                (job.directory / "go").touch()
            if before == simulation.positions and not simulation.ends:
                return paused_verdict, _check_deadlock(job, simulation, runtime)
        assert simulation.ends and job.process.returncode == 0, job.output()
    return paused_verdict, "ended"

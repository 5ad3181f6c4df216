"""Diagnoses the healthy jobs of tests/programs/healthy.c, again and again."""

from collections import Counter

from settled import causes_in, why

# The ranks of each pattern.
PATTERNS = {"mixed": 4, "ping-pong": 2, "ring": 3, "allreduce": 3}
FALSE_ALARMS = {"deadlock", "probable", "cause"}


def answer_in(diagnosis):
    """The verdict, unless the diagnosis has a probable deadlock or a cause in place of a proof."""
    if diagnosis["verdict"] != "deadlock" and (diagnosis["probable"] or causes_in(diagnosis)):
        return "probable" if diagnosis["probable"] else "cause"
    return diagnosis["verdict"]


def answers_on_healthy_job(runtime, pattern, tries, interval=0.05):
    with runtime.start(PATTERNS[pattern], "healthy.c", pattern, busy=True) as job:
        job.wait_for()
        return Counter(answer_in(why(*job.target, interval=interval)) for _ in range(tries))

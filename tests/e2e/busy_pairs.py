"""What a reader of UCX, libfabric or MPICH may show of busy-pairs.c at a random moment."""

import re

OPERATION = re.compile(r"\S* (\w+): (\w+) (\S+) tag (\w+) (-?\d+) B")
SIZES = {-1, *(4 * tag**3 for tag in range(1, 41))}


def is_possible(line):
    """busy-pairs.c says what its operations are like. These runtimes forget parts of some of them,
    which the message-queue interface shows as "any" and as -1 B. A message forgets nothing but its
    size, and a receive that still waits forgets nothing."""
    found = OPERATION.fullmatch(line)
    if not found:
        return False
    queue, state, peer, tag, size = found.groups()
    is_posted = (queue, state) == ("receives", "pending")
    if peer not in ("1/1", "any/any") or (queue == "unexpected" and peer != "1/1"):
        return False
    if tag == "any":
        return not is_posted and queue != "unexpected" and int(size) in SIZES
    return 1 <= int(tag) <= 40 and (
        int(size) == 4 * int(tag) ** 3 or (size == "-1" and not is_posted)
    )


def is_half_made(line):
    """UCX fills in a used request anew, so for a few instructions it has the tag of one operation
    and the size of another. It cannot be a posted receive by then, nor a message."""
    found = re.fullmatch(r"\S* (?:sends: \w+|receives: matched) \S+ tag (\d+) (\d+) B", line)
    return bool(found) and 1 <= int(found[1]) <= 40 and int(found[2]) in SIZES


def beyond_one_half_made(invented):
    """A stop seldom hits those instructions, so a second such line is a fault."""
    return [] if len(invented) == 1 and is_half_made(invented[0]) else invented

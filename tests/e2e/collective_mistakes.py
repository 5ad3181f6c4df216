"""Small programs with one known mistake each in their collectives, windows or files.

Whether such a program hangs, ends or aborts depends on the MPI's algorithms. So `snapshot_of` gives
a snapshot only if it hangs, and `grade` holds the first cause against the mistake.
"""

import functools
import itertools
import json
import time
from dataclasses import dataclass

from harness import SCRATCH, mpiq
from settled import causes_in, place_of

# The arguments before the communicator. R stands for the root, and C for the count.
ARGUMENTS = {
    "Barrier": "",
    "Bcast": "in, C, T, R,",
    "Reduce": "out, in, C, T, MPI_SUM, R,",
    "Gather": "out, C, T, in, C, T, R,",
    "Scatter": "out, C, T, in, C, T, R,",
    "Allreduce": "out, in, C, T, MPI_SUM,",
    "Allgather": "out, C, T, in, C, T,",
    "Alltoall": "out, C, T, in, C, T,",
    "Scan": "out, in, C, T, MPI_SUM,",
    "Exscan": "out, in, C, T, MPI_SUM,",
    "Gatherv": "out, C, T, in, ones, places, T, R,",
    "Scatterv": "out, ones, places, T, in, C, T, R,",
    "Allgatherv": "out, C, T, in, ones, places, T,",
    "Alltoallv": "out, ones, places, T, in, ones, places, T,",
}
ROOTED = ["Bcast", "Reduce", "Gather", "Scatter"]
PREAMBLE = """#include <mpi.h>
#include <stdlib.h>
#define W MPI_COMM_WORLD
static int rank, size, out[1 << 20], in[1 << 20], ones[] = {1, 1, 1, 1}, places[] = {0, 1, 2, 3};
static MPI_Comm other;
static MPI_Request request;
static MPI_Win win, win2;
static MPI_File file, file2;
static MPI_Group all, peer;
static MPI_Op own;
static void keep(void *from, void *into, int *count, MPI_Datatype *type) {}
"""
DUP = "MPI_Comm_dup(W, &other);"
WINDOW = "MPI_Win_create(in, 64, 4, MPI_INFO_NULL, W, &{});"
FILE = 'MPI_File_open(W, "{0}", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &{0});'
PEER = "MPI_Comm_group(W, &all); MPI_Group_incl(all, 1, (int[]){1 - rank}, &peer);"
FENCE, FREE = "MPI_Win_fence(0, win);", "MPI_Win_free(&win);"
START, POST = "MPI_Win_start(peer, 0, win);", "MPI_Win_post(peer, 0, win);"
COMPLETE = "MPI_Put(out, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win); MPI_Win_complete(win);"
WAIT = "MPI_Win_wait(win);"
SEND = "MPI_Send(out, 1, MPI_INT, 0, 5, W);"
RECEIVE = "MPI_Recv(in, 1, MPI_INT, 1, 5, W, MPI_STATUS_IGNORE);"

KIND = {"collective-mismatch"}
# A member that leaves a collective out is next seen in another call, or in MPI_Finalize.
LEFT_OUT = {"collective-skipped", "collective-mismatch", "peer-finalized"}
LOOP = {"collective-loop-count", "collective-mismatch"}
COUNT, ROOT = {"collective-count-mismatch"}, {"collective-root-mismatch"}
COMMUNICATOR = {"collective-communicator-mismatch"}
ORDER, EPOCH = {"call-order"}, {"epoch-mismatch"}
FENCES = {"fence-mismatch"}


@dataclass(frozen=True)
class Mistake:
    name: str  # its first word is its family
    ranks: int
    code: str
    kinds: set  # the causes that name it


def call(name, root="0", count="1", datatype="MPI_INT", comm="W"):
    """A function whose name begins with I is nonblocking, and is waited for at once."""
    blocking = name[1:].capitalize() if name[0] == "I" else name
    values = {"R,": f"{root},", "C,": f"{count},", "T,": f"{datatype},"}
    arguments = " ".join(values.get(word, word) for word in ARGUMENTS[blocking].split())
    if name == blocking:
        return f"MPI_{name}({arguments} {comm});"
    return f"MPI_{name}({arguments} {comm}, &request); MPI_Wait(&request, MPI_STATUS_IGNORE);"


def nonblocking(name):
    return "I" + name.lower()


def either(first, rest, condition="rank == 0"):
    return f"if ({condition}) {{\n{first}\n}} else {{\n{rest}\n}}"


def in_collectives():
    names = [*ARGUMENTS, *map(nonblocking, ARGUMENTS)]
    barrier = call("Barrier")
    for index, (first, second) in enumerate(itertools.combinations(names, 2)):
        code = either(call(first) + call(second), call(second) + call(first))
        yield Mistake(f"swapped-{first}-{second}", 2 + index % 3, code, KIND)
    for index, name in enumerate(names):
        ranks, odd = 2 + index % 3, f"rank == {index % 2}"
        after = barrier * (index % 4 > 1)
        yield Mistake(f"missing-{name}", ranks, either("", call(name), odd) + after, LEFT_OUT)
        code = DUP + call(name, comm=f"{odd} ? other : W")
        yield Mistake(f"communicator-{name}", ranks, code, COMMUNICATOR)
        code = f"for (int turn = 0; turn < 40 + ({odd}); turn++) {{\n{call(name)}}}"
        yield Mistake(f"loop-{name}", ranks, code + call("Allreduce") * (index % 3 > 0), LOOP)
        if "C," in ARGUMENTS[name[1:].capitalize() if name[0] == "I" else name]:
            code = call(name, count=f"{odd} ? 0 : 1") + after
            yield Mistake(f"count-zero-{name}", ranks, code, COUNT)
    for name, ranks in itertools.product([*ROOTED, *map(nonblocking, ROOTED)], (2, 3)):
        yield Mistake(f"root-{name}-{ranks}", ranks, call(name, root="rank % 2"), ROOT)
        yield Mistake(f"root-crossed-{name}-{ranks}", ranks, call(name, root="rank == 0"), ROOT)
    for name in "Bcast", "Reduce", "Allreduce", "Allgather", "Iallreduce", "Gatherv":
        code = call(name, count="rank == 0 ? 1 : 100000") + barrier
        yield Mistake(f"count-large-{name}", 4, code, COUNT)
        code = call(name, count="30000", datatype="rank == 0 ? MPI_CHAR : MPI_DOUBLE") + barrier
        yield Mistake(f"count-datatype-{name}", 4, code, COUNT)
    for name in "Reduce", "Allreduce", "Iallreduce":
        # MPIs choose another algorithm for an operation that does not commute.
        code = call(name, root="1", count="100000").replace("MPI_SUM", "rank % 2 ? own : MPI_SUM")
        code = f"MPI_Op_create(keep, 0, &own);{code}{barrier}"
        yield Mistake(f"operation-{name}", 4, code, {"collective-operation-mismatch"})
    code = "MPI_Alltoallv(out, (int[]){1, rank, 1}, places, MPI_INT, in, ones, places, MPI_INT, W);"
    yield Mistake("count-zero-Alltoallv", 3, code.replace("rank", "rank > 0") + barrier, COUNT)
    first = call("Allreduce")
    inner = f"for (int i = 0; i < 3 + (step == 20 && rank); i++) {{\n{first}}}"
    code = f"for (int step = 0; step < 30; step++) {{\n{inner}{barrier}}}"
    yield Mistake("nested-loop", 3, code, LOOP)
    yield Mistake("earlier-call-left-out", 3, either("", first) + first, {"collective-skipped"})
    code = either("", barrier) + call("Barrier")
    yield Mistake("missing-first-of-two-barriers", 3, code, LEFT_OUT)
    code = DUP + either(
        barrier + call("Bcast", comm="other"), call("Bcast", comm="other") + barrier
    )
    yield Mistake("communicator-order", 2, code, COMMUNICATOR | ORDER)


def beside_correct_calls():
    """Correct calls that look odd come first, and must not be blamed."""
    shares = "int shares[] = {rank, rank, rank}, expected[] = {0, 1, 2}, bytes[] = {0, 4, 8};"
    ring = "MPI_Cart_create(W, 1, &size, (int[]){0}, 0, &other);"
    rotating = either(
        call("Bcast", root="turn % 3"), call("Bcast", root="turn % 3"), "rank == turn % 3"
    )
    correct = {
        "rotating-root": f"for (int turn = 0; turn < 11; turn++) {{\n{rotating}}}",
        "peeled-loop": f"for (int turn = rank == 0; turn < 9; turn++) {{\n{call('Barrier')}}}"
        + either(call("Barrier"), "")
        + call("Allreduce"),
        "types": call("Bcast", count="rank ? 1 : 2", datatype="rank ? MPI_2INT : MPI_INT")
        + call("Exscan")
        + call("Scan")
        + "MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, W);"
        + "void *own = rank ? out : MPI_IN_PLACE; int at_root = rank ? 7 : 1;"
        + "MPI_Gather(own, rank > 0, MPI_INT, in, at_root, MPI_INT, 0, W);"
        + "MPI_Scatter(in, at_root, MPI_INT, own, rank > 0, MPI_INT, 0, W);"
        + "MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, W);",
        "shares": shares
        + "MPI_Reduce_scatter(out, in, expected, MPI_INT, MPI_SUM, W);"
        + "MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, in, expected, bytes, MPI_INT, W);"
        + "MPI_Scatterv(out, expected, bytes, MPI_INT, in, rank, MPI_INT, 1, W);"
        + "MPI_Alltoallv(out, shares, bytes, MPI_INT, in, expected, bytes, MPI_INT, W);",
        "neighbours": ring
        + "MPI_Neighbor_allgatherv(out, rank, MPI_INT, in, (int[]){rank - (rank > 0), rank + 1}, "
        + "(int[]){0, 8}, MPI_INT, other);"
        + "MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, other);",
    }
    for name, code in correct.items():
        last = call("Allgather", comm="other" if name == "neighbours" else "W")
        yield Mistake(f"decoy-{name}", 3, code + either("", last, "rank == 1"), {"peer-finalized"})


def against_messages():
    for name in "Barrier", "Allreduce", "Allgather", "Ibarrier", "Ialltoall":
        code = either(RECEIVE + call(name), call(name) + SEND)
        yield Mistake(f"message-after-{name}", 2, code, ORDER)
        code = either(RECEIVE, call(name) + SEND)
        yield Mistake(f"message-instead-of-{name}", 2, code, {"collective-skipped"})


def in_topologies():
    graph = (
        "MPI_Dist_graph_create_adjacent(W, 1, (int[]){(rank + size - 1) % size}, MPI_UNWEIGHTED, "
        "rank != 1, (int[]){(rank + 1) % size}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &other);"
    )
    exchange = "MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, other);"
    edge = {"graph-edge-mismatch"}
    yield Mistake("edge-then-barrier", 3, graph + exchange + call("Barrier"), edge)
    yield Mistake("edge-then-finalize", 3, graph + exchange, edge)
    halves = "MPI_Comm_split(W, rank / 2, rank, &other);"
    join = "MPI_Intercomm_create(other, {}, W, {}, {}, &(MPI_Comm){{0}});"
    leader = {"intercomm-leader-mismatch"}
    yield Mistake("leader-remote", 4, halves + join.format(0, "rank < 2 ? 3 : 0", 1), leader)
    yield Mistake(
        "leader-local", 4, halves + join.format("rank == 3", "rank < 2 ? 2 : 0", 1), leader
    )
    code = halves + join.format(0, "rank < 2 ? 2 : 0", "rank / 2")
    yield Mistake("leader-tag", 4, code, leader | {"tag-mismatch"})
    code = halves + call("Allreduce", comm="rank < 2 ? other : W") + "MPI_Comm_free(&other);"
    yield Mistake("subgroup-or-world", 4, code, COMMUNICATOR)
    group = "MPI_Comm_group(W, &all); MPI_Comm_create_group(W, all, rank, &other);"
    yield Mistake("group-tags", 2, group, {"group-mismatch"})
    code = "MPI_Cart_create(W, 1, &size, (int[]){rank == 0}, 0, &other);"
    yield Mistake("edge-periods", 3, code + exchange, edge)
    yield Mistake("missing-split", 3, either("", halves), LEFT_OUT)
    yield Mistake("swapped-dup-split", 4, either(DUP + halves, halves + DUP), KIND)


def in_windows_and_files():
    window, barrier = WINDOW.format("win"), call("Barrier")
    epochs = window + PEER
    cases = {
        "fence-extra": (window + FENCE + FENCE + either(FENCE, "") + FREE, FENCES | KIND),
        "fence-loop": (window + f"for (int i = rank; i < 9; i++) {FENCE}" + FREE, FENCES | KIND),
        "fence-swapped": (window + either(FENCE + barrier, barrier + FENCE) + FREE, ORDER),
        "fence-missing": (window + FENCE + either(FENCE, "") + barrier + FREE, LEFT_OUT | FENCES),
        "window-not-made": (either(window + FREE, ""), LEFT_OUT),
        "window-not-freed": (window + either(FREE, ""), LEFT_OUT),
        "window-order": (
            window + WINDOW.format("win2") + "MPI_Win_free(rank ? &win : &win2);"
            "MPI_Win_free(rank ? &win2 : &win);",
            ORDER,
        ),
        "epoch-start-first": (
            epochs + START + POST + COMPLETE + WAIT + FREE,
            {"start-before-post"},
        ),
        "epoch-no-post": (epochs + either(START + COMPLETE, "") + FREE, EPOCH),
        "epoch-no-start": (epochs + either(POST + WAIT, "") + FREE, EPOCH),
        "epoch-no-complete": (epochs + either(POST + WAIT, START) + barrier + FREE, EPOCH),
        "epoch-wait-first": (epochs + POST + START + WAIT + COMPLETE + FREE, EPOCH),
        "epoch-against-fence": (epochs + either(START + COMPLETE, FENCE) + FREE, EPOCH),
        "file-not-opened": (either(FILE.format("file"), "") + barrier, LEFT_OUT),
        "file-order": (
            FILE.format("file") + FILE.format("file2") + "MPI_File_close(rank ? &file : &file2);"
            "MPI_File_close(rank ? &file2 : &file);",
            ORDER,
        ),
        "file-write-missing": (
            FILE.format("file")
            + either("MPI_File_write_all(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);", "")
            + "MPI_File_close(&file);",
            LEFT_OUT,
        ),
    }
    for name, (code, kinds) in cases.items():
        yield Mistake(name, 2, code, kinds)


FAMILIES = (
    in_collectives,
    beside_correct_calls,
    against_messages,
    in_topologies,
    in_windows_and_files,
)
MISTAKES = {mistake.name: mistake for family in FAMILIES for mistake in family()}


@functools.cache
def source_of(names):
    """One program for these mistakes, whose argument is a position among them."""
    text = PREAMBLE
    for index, name in enumerate(names):
        code = MISTAKES[name].code.replace(");", ");\n")
        text += f"static void mistake_{index}(void)\n{{\n{code}\nMPI_Finalize();\nexit(0);\n}}\n"
    functions = ", ".join(f"mistake_{index}" for index in range(len(names)))
    text += f"""int main(int argc, char **argv)
{{
    static void (*const mistakes[])(void) = {{{functions}}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(W, &rank);
    MPI_Comm_size(W, &size);
    mistakes[atoi(argv[1])]();
}}
"""
    path = SCRATCH / f"mistakes{source_of.cache_info().currsize}.c"
    path.write_text(text)
    return path


def snapshot_of(runtime, names, name, optimisation="-O0", timeout=120):
    """Runs one of the mistakes, and gives a snapshot once it is at rest, or None if it ends."""
    source, ranks = source_of(names), MISTAKES[name].ranks
    with runtime.start(ranks, source, names.index(name), flags=[optimisation, "-w"]) as job:
        deadline, before = time.monotonic() + timeout, None
        while job.process.poll() is None:
            assert time.monotonic() < deadline, f"{name} neither ends nor comes to rest"
            time.sleep(0.05 if before else 0.35)
            text = mpiq("snapshot", "-o", "-", "--interval", 0.05, *job.target, status=None).stdout
            records = [json.loads(line) for line in text.splitlines()]
            places = [place_of(record) for record in records]
            looks = [record.get("looks") or {} for record in records]
            at_rest = (
                len(records) == ranks
                and all(places)
                and "MPI_Init" not in places
                and set(places) != {"MPI_Finalize"}
                and all(look.get("moved") is not True for look in looks)
            )
            now = at_rest and (places, [record.get("progress") for record in records])
            if now and now == before:
                return text
            before = now
    return None


def grade(mistake, diagnosis):
    """Gives "right" or "wrong"; "listed" if it is among rivals that fit equally; or "none"."""
    causes = [finding for finding in diagnosis["findings"] if finding["cause"]]
    if not causes:
        return "none"
    if causes[0]["kind"] == "undecided":
        return "listed" if mistake.kinds & set(causes[0]["candidates"]) else "wrong"
    return "right" if causes_in(diagnosis)[0] in mistake.kinds else "wrong"

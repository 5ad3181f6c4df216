"""Mistakes in collectives, windows and files get their cause, with the facts that lead to the bug.

bench/collective_causes.py runs all of collective_mistakes.py; these are one of each rule.
"""

import re

import pytest
from collective_mistakes import MISTAKES, grade, snapshot_of
from harness import mpiq
from runtimes import first_of_each
from settled import causes_in, diagnosis_in

# What the first cause says under the recorder. A line of the program stands as @.
RECORDED = {
    "root-Ireduce-2": "rank 0 called MPI_Ireduce with root 0 at @ where rank "
    "1 called MPI_Ireduce with root 1",
    "count-zero-Allreduce": "1 x MPI_INT",
    "count-datatype-Allgather": "30000 x MPI_CHAR (30000 B)",
    "operation-Allreduce": "the operation is MPI_SUM on rank 0 and one of the program's own on",
    "communicator-Scatter": "where rank 0 has called MPI_Scatter with root 0 on communicator",
    "subgroup-or-world": "MPI_Allreduce on MPI_COMM_WORLD at @ where rank 0 has called",
    "loop-Barrier": "MPI_Barrier on MPI_COMM_WORLD at @ a total of 41 "
    "times, and rank 1 only 40 times",
    "nested-loop": "a total of 64 times, and rank 0 only 63 times",
    "earlier-call-left-out": "Ranks 1-2 have called MPI_Allreduce on MPI_COMM_WORLD "
    "at @, but rank 0 has not",
    "leader-local": "rank 2",
    "leader-tag": "names rank 2 as the remote leader with tag 0, but that rank uses tag 1",
    "group-tags": "rank 0 passes the group 0-1 with tag 0, and rank 1 the group 0-1 with tag 1",
    "fence-loop": "Rank 0 has made 9 fences, and rank 1 has made 8",
    "epoch-no-post": "for rank 1 to call MPI_Win_post, but that rank is in MPI_Win_free",
    "epoch-no-complete": "for rank 1 to call MPI_Win_complete, but that rank is in MPI_Barrier",
    "file-order": 'MPI_File_close on file "file2" at @ where rank 1 has '
    'called MPI_File_close on file "file"',
    **{name: "has skipped that collective" for name in MISTAKES if name.startswith("decoy")},
}
# The causes without it, where the facts may leave several.
STOCK = {
    "count-zero-Bcast": [
        "undecided",
        "collective-count-mismatch",
        "collective-root-mismatch",
        "collective-mismatch",
    ],
    "loop-Barrier": ["undecided", "peer-finalized", "collective-loop-count"],
    "communicator-Scatter": ["collective-communicator-mismatch"],
    "leader-tag": ["intercomm-leader-mismatch"],
    "file-order": ["call-order"],
}
NAMES = tuple({**RECORDED, **STOCK})


def diagnosis_of(runtime, name):
    snapshot = snapshot_of(runtime, NAMES, name)
    assert snapshot, "the job has ended"
    return diagnosis_in(mpiq("why", "--snapshot=-", "--format=json", input=snapshot, status=None))


@pytest.mark.parametrize("runtime", first_of_each("mpich recorded"), ids=str)
@pytest.mark.parametrize("name", RECORDED)
def test_recorder_gives_the_mistake_as_the_only_cause(runtime, name):
    diagnosis = diagnosis_of(runtime, name)
    assert grade(MISTAKES[name], diagnosis) == "right" and len(causes_in(diagnosis)) == 1, diagnosis
    assert RECORDED[name] in re.sub(r"mistakes\d+\.c:\d+", "@", diagnosis["findings"][0]["text"])


@pytest.mark.parametrize("runtime", first_of_each("ob1 stock"), ids=str)
@pytest.mark.parametrize("name", STOCK)
def test_stock_mpi_gives_the_causes_that_fit(runtime, name):
    assert causes_in(diagnosis_of(runtime, name)) == STOCK[name]

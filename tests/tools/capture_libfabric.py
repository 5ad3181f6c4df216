"""Makes the captures tests/fixtures/libfabric-* anew. A capture holds only the memory that the
plugin read, so it must be made again when the MPICH reader comes to read more.

MPIQ_TEST_MPIS must name conda-forge's MPICH 4.1 and 5.0."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import SOURCE, Job, build  # noqa: E402
from native_runtimes import OVER_LIBFABRIC, over_libfabric  # noqa: E402
from test_libfabric import LARGE_SENDS, RXM, expect_queues, known_queues  # noqa: E402
from test_openmpi_queues import probe  # noqa: E402

MPICH = {"{}.{}".format(*mpi.version): mpi for mpi in OVER_LIBFABRIC}
KNOWN_QUEUES = {"4.1": ["tcp", RXM, "sockets"], "5.0": ["tcp", RXM, "shm"]}


def capture(release, provider, name, ranks, program, expected, rank):
    mpi, (source, *arguments) = MPICH[release], program
    with Job(mpi, ranks, build(mpi, source), *arguments, env=over_libfabric(provider)) as job:
        text = probe("capture", expect_queues(job, expected)[rank])
    file = f"libfabric-mpich-{release}-{provider.rpartition('_')[2]}-{name}.capture"
    (SOURCE / "tests/fixtures" / file).write_text(text)


for release, providers in KNOWN_QUEUES.items():
    for provider in providers:
        expected = known_queues(MPICH[release], provider)
        capture(release, provider, "known-queues", 3, ["known-queues.c"], expected, 0)
capture("5.0", "shm", "large-sends", 2, ["libfabric-queues.c", "large"], {1: LARGE_SENDS}, 1)

"""The ways to run a job so that mpiq reads it from UCX, libfabric or MPICH's own lists."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from harness import MPICHES, OPENMPIS, PRIVATE_NETWORK, RANK_VARIABLES, Job, Mpi, descendants

# Debian builds MPICH for UCX alone. libfabric's providers listen on every interface.
OVER_LIBFABRIC = [mpi for mpi in MPICHES if mpi.prefix and PRIVATE_NETWORK]


def over_libfabric(provider):
    """The environment in which all of MPICH's messages go through that provider."""
    return {"MPIR_CVAR_CH4_NETMOD": "ofi", "MPIR_CVAR_NOLOCAL": "1", "FI_PROVIDER": provider}


def living_ranks(job):
    """The pids by rank, once all are ready. Where a large send ends at once, as over libfabric's
    tcp, a rank of known-queues.c finishes and exits."""
    ranks = {}
    for pid in descendants(job.wait_for().process.pid):
        with contextlib.suppress(OSError):
            for entry in Path(f"/proc/{pid}/environ").read_text(errors="replace").split("\0"):
                name, _, value = entry.partition("=")
                if name in RANK_VARIABLES:
                    ranks[int(value)] = pid
    return ranks


@dataclass(frozen=True)
class NativeRuntime:
    mpi: Mpi
    matcher: str
    env: dict = field(default_factory=dict, hash=False)

    def __str__(self):
        return f"{self.mpi}-{self.matcher}"

    def job(self, ranks, *program, **options):
        ucx = self.mpi.family == "openmpi"
        return Job(self.mpi, ranks, *program, env=self.env, ucx=ucx, **options)


def providers_of(mpi):
    """MVAPICH has only tcp and rxm. MPICH 4.1 has libfabric 1, whose shm is refused."""
    if any(mpi.prefix.glob("conda-meta/mvapich-*")):
        return ["tcp", "tcp;ofi_rxm"]
    return ["tcp", "tcp;ofi_rxm", "sockets"] + (["shm"] if mpi.version >= (4, 2) else [])


def _runtimes_of(mpi):
    if not mpi.prefix:
        return [NativeRuntime(mpi, "ucx")]
    runtimes = [NativeRuntime(mpi, "ch4")]
    if mpi.version >= (4, 2):
        env = {"MPIR_CVAR_CH4_NETMOD": "ucx", "MPIR_CVAR_NOLOCAL": "1"}
        runtimes.append(NativeRuntime(mpi, "ucx", env))
    for provider in providers_of(mpi) if mpi in OVER_LIBFABRIC else []:
        name = provider.rpartition("ofi_")[2]
        runtimes.append(NativeRuntime(mpi, f"libfabric-{name}", over_libfabric(provider)))
    return runtimes


# conda-forge builds Open MPI with UCX only from 5.0 on.
NATIVE_RUNTIMES = [
    *(NativeRuntime(mpi, "ucx") for mpi in OPENMPIS if not mpi.prefix or mpi.version >= (5,)),
    *(runtime for mpi in MPICHES for runtime in _runtimes_of(mpi)),
]

"""The ways in which a program can be run: an MPI, with or without the recorder, over some network.

Programs and tests name runtimes by their traits, as in "mpich recorded, ob1 tcp". Commas separate
alternatives, and a runtime fits one if it has all of its words:

    openmpi, mpich, sample      the family
    ob1, ucx, ch4               what matches messages between two ranks on one node
    stock, recorded             without or with the recorder
    shared-memory, tcp          on one node, or as if on two
    without-sessions            Open MPI 4
    libfabric                   an MPICH above that. A rank there ends without waiting for the
                                others, and over TCP a large send may not wait for its receive
"""

import os
import sys
from dataclasses import dataclass

from harness import (
    BUILD,
    MPICHES,
    MPIS,
    OPENMPIS,
    PLUGIN,
    PROGRAMS,
    SAMPLE,
    SCRATCH,
    Job,
    Mpi,
    build,
)

TRAITS = {"openmpi", "mpich", "sample", "ob1", "ucx", "ch4", "stock", "recorded"}
TRAITS |= {"shared-memory", "tcp", "without-sessions", "libfabric"}


@dataclass(frozen=True)
class Runtime:
    mpi: Mpi
    recorded: bool = False
    ucx: bool = False  # for Open MPI, in place of ob1
    tcp: bool = False

    def __str__(self):
        return f"{self.mpi}{'-ucx' * self.ucx}{'-tcp' * self.tcp}{'-recorded' * self.recorded}"

    @property
    def traits(self):
        found = {self.mpi.family, "tcp" if self.tcp else "shared-memory"}
        if self.mpi.family == "openmpi":
            found.add("ucx" if self.ucx else "ob1")
            found |= {"without-sessions"} if self.mpi.version < (5,) else set()
        elif self.mpi.family == "mpich":
            found.add("ch4" if self.mpi.prefix else "ucx")  # Debian builds it with UCX alone
            series = self.mpi.version[:2]
            if series in ((4, 1), (4, 2)) or (series == (4, 3) and self.tcp):
                found.add("libfabric")
        if self.mpi.family != "sample":
            found.add("recorded" if self.recorded else "stock")
        return found

    @property
    def finalize_may_hang(self):
        """MPICH 4.0's own MPI_Finalize over TCP does so in one run of about forty, without mpiq."""
        return self.tcp and self.mpi.family == "mpich" and self.mpi.version < (4, 1)

    def fits(self, alternatives):
        wanted = [set(words.split()) for words in alternatives.split(",") if words.strip()]
        assert all(words <= TRAITS for words in wanted), f"unknown trait in {alternatives!r}"
        return any(words <= self.traits for words in wanted)

    def start(self, ranks, source, *arguments, flags=(), options=(), env=(), **job_options):
        """`flags` are the compiler's, and `options` the launcher's."""
        if str(source).endswith(".py"):
            program = [sys.executable, PROGRAMS / source]
        else:
            program = [build(self.mpi, source, *flags)]
        env = dict(env)
        if self.recorded and "before" not in job_options:  # else `mpiq run` loads the recorder
            env["LD_PRELOAD"] = f"{recorder_of(self.mpi)} {env.get('LD_PRELOAD', '')}".strip()
        words = [*options, *program, *arguments]
        return Job(self.mpi, ranks, *words, env=env, ucx=self.ucx, tcp=self.tcp, **job_options)


def recorder_of(mpi):
    return BUILD / f"lib/mpiq/libmpiq_record_{mpi.family}.so"


def plugin_without_native_readers():
    """A copy of the plugin that knows no MPI, as for one whose own structures it cannot read. The
    symbols by which it would recognize them are misspelt."""
    code = PLUGIN.read_bytes()
    for symbol in (b"ompi_mpi_communicators", b"MPII_Comm_get_attr"):
        assert symbol in code
        code = code.replace(symbol, symbol.swapcase())
    copy = SCRATCH / f"libmpiq_records_only_{os.getpid()}.so"
    if not copy.exists():
        copy.write_bytes(code)
    return copy


def _runs_over_ucx(mpi):
    return mpi.family == "openmpi" and mpi.version >= (5,)


# Open MPI over ob1, which counts its messages.
STOCK = [Runtime(mpi) for mpi in OPENMPIS]
# Runtimes whose own queues are read, but which count no messages.
NATIVE = [
    Runtime(mpi, ucx=_runs_over_ucx(mpi)) for mpi in MPIS if mpi in MPICHES or _runs_over_ucx(mpi)
]
OVER_TCP = [Runtime(runtime.mpi, ucx=runtime.ucx, tcp=True) for runtime in NATIVE + STOCK[:1]]
RECORDED = [
    Runtime(mpi, recorded=True, ucx=_runs_over_ucx(mpi))
    for mpi in MPIS
    if recorder_of(mpi).exists()
]
ON_SAMPLE = Runtime(SAMPLE)
RUNTIMES = [*STOCK, *NATIVE, *RECORDED, *OVER_TCP, ON_SAMPLE]


def first_of_each(alternatives, among=RUNTIMES):
    """For each alternative, the first runtime that fits it, if there is one."""
    found = (next((r for r in among if r.fits(words)), None) for words in alternatives.split(","))
    return list(dict.fromkeys(filter(None, found)))


def named(wanted):
    """The runtimes that a benchmark's argument asks for: one by its name, or some by traits."""
    found = [runtime for runtime in RUNTIMES if str(runtime) == wanted]
    if not found and set(wanted.replace(",", " ").split()) <= TRAITS:
        found = first_of_each(wanted)
    if not found:
        sys.exit(f"no runtime {wanted!r}; there are: {', '.join(map(str, RUNTIMES))}")
    return found


# One runtime for each kind of evidence that has counters: queues, queues and calls, calls.
EACH_EVIDENCE = first_of_each("ob1 stock, sample, mpich recorded")

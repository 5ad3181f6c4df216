"""Finds MPIs, builds programs with them, and runs jobs that stay on this host.

MPIQ_BUILD names the build directory. MPIQ_TEST_MPIS lists further MPI prefixes, separated by
colons, besides those on PATH. MPIQ_TEST_CACHE names a directory that keeps the compiled programs
from one run to the next.
"""

import atexit
import contextlib
import ctypes
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "tests" / "programs"
BUILD = Path(os.environ.get("MPIQ_BUILD", SOURCE / "build")).resolve()
MPIQ = BUILD / "bin" / "mpiq"
PLUGIN = BUILD / "lib" / "mpiq" / "libmpiq_dll.so"
SCRATCH = Path(tempfile.mkdtemp(prefix="mpiq-test-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
# Parallel workers inherit the variable, and so share one cache.
CACHE = Path(os.environ.setdefault("MPIQ_TEST_CACHE", str(SCRATCH / "cache")))
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")
NICE = 10


def _enter_private_network():
    """Launchers listen on every interface, so give the tests a network that has only loopback."""
    new_network, new_user, set_interface_flags, up = 0x40000000, 0x10000000, 0x8914, 1
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None).unshare(new_network | (new_user if user else 0)) != 0:
        # Only root's parallel workers can have a network each. Others share their parent's.
        return os.environ.get("MPIQ_TEST_NETWORK") == os.readlink("/proc/self/ns/net")
    os.environ["MPIQ_TEST_NETWORK"] = os.readlink("/proc/self/ns/net")
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, set_interface_flags, struct.pack("16sH22x", b"lo", up))
    return True


def _restore_signals():
    """A background job, or nohup, leaves some ignored, and every process of a test would too."""
    if threading.current_thread() is not threading.main_thread():
        return  # a parallel worker, which has inherited them from a parent that did this
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGTTIN", "SIGTTOU":
        signal.signal(signal.Signals[name], signal.SIG_DFL)


PRIVATE_NETWORK = _enter_private_network()
_restore_signals()


@dataclass(frozen=True)
class Mpi:
    name: str  # such as "openmpi-4.1.4" or "sample"
    family: str  # "openmpi", "mpich" or "sample"
    version: tuple
    compiler: Path
    launcher: Path
    prefix: Path = None  # None for the system's own

    def __str__(self):
        return self.name

    def environment(self, tcp=False):
        variables = {"OMPI_CC": "gcc", "OMPI_CXX": "g++", "MPICH_CC": "gcc", "MPICH_CXX": "g++"}
        variables.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        variables.update(UCX_TLS="self,sm", FI_PROVIDER="shm")
        if self.family == "mpich" and self.version[:2] == (4, 1):
            # Over the shm provider that this release brings, MPI_Comm_free never returns.
            variables.update(FI_PROVIDER="tcp", FI_TCP_IFACE="lo")
        if tcp:
            variables.update(UCX_TLS="self,tcp", UCX_NET_DEVICES="lo", FI_PROVIDER="tcp")
            variables.update(FI_TCP_IFACE="lo", MPIR_CVAR_NUM_CLIQUES="2")
            if self.family == "mpich" and self.version[:2] == (4, 3):
                # The UCX of this release and of MVAPICH 4.1 finds no route over loopback.
                variables.update(MPIR_CVAR_CH4_NETMOD="ofi")
        return {**os.environ, **variables}

    def command(self, ranks, ucx=False, tcp=False, yields=True):
        """The launcher's words, up to the program. With `tcp`, here and in the environment, ranks
        talk over loopback as if they were on several nodes. MPICH then has two nodes, and uses
        shared memory within each."""
        options = ""
        if self.family == "openmpi":
            shared_memory = "vader" if self.version < (5,) else "sm"
            transport = "tcp --mca btl_tcp_if_include lo" if tcp else shared_memory
            options = f"--oversubscribe --bind-to none --mca btl self,{transport}"
            options += f" --mca mpi_yield_when_idle {yields:d}"
            if self.version < (5,):
                options += " --mca oob_tcp_if_include lo"
            if ucx:
                options += " --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"
            else:
                options += " --mca pml ob1"
        elif self.family == "mpich":
            options = "-launcher fork -hosts 127.0.0.1 -iface lo"
        return [str(self.launcher), *options.split(), "-n", str(ranks)]


def _identify(compiler, launcher, prefix):
    if not (compiler and launcher):
        return None
    banner = subprocess.run([launcher, "--version"], capture_output=True, text=True).stdout
    number = re.search(r"(?:Open MPI\)|OpenRTE\)|Version:)\s+(\d+(?:\.\d+)+)", banner)
    if not number:
        return None
    family = "mpich" if "HYDRA" in banner else "openmpi"
    version = tuple(map(int, number[1].split(".")))
    name = f"{family}-{number[1]}" + (f"-{prefix.name}" if prefix else "")
    return Mpi(name, family, version, Path(compiler), Path(launcher), prefix)


def _find_mpis():
    found = [
        _identify(shutil.which(f"mpicc.{family}"), shutil.which(f"mpiexec.{family}"), None)
        for family in ("openmpi", "mpich")
    ]
    if not any(found):
        found = [_identify(shutil.which("mpicc"), shutil.which("mpiexec"), None)]
    for prefix in map(Path, filter(None, os.environ.get("MPIQ_TEST_MPIS", "").split(":"))):
        mpi = _identify(prefix / "bin" / "mpicc", prefix / "bin" / "mpiexec", prefix)
        assert mpi, f"MPIQ_TEST_MPIS names {prefix}, which holds no MPI"
        found.append(mpi)
    # Open MPI 5's launcher cannot be confined to loopback by its options.
    return [
        mpi
        for mpi in found
        if mpi and (PRIVATE_NETWORK or mpi.family == "mpich" or mpi.version < (5,))
    ]


MPIS = _find_mpis()
OPENMPIS = [mpi for mpi in MPIS if mpi.family == "openmpi"]
MPICHES = [mpi for mpi in MPIS if mpi.family == "mpich"]
SAMPLE = Mpi("sample", "sample", (), BUILD / "bin/mpiq-sample-cc", BUILD / "bin/mpiq-sample-run")


@functools.cache
def _compiler_identity(mpi):
    """Changes whenever programs must be compiled anew. The sample runtime is linked into them."""
    files = [mpi.compiler]
    if mpi.family == "sample":
        files.append(mpi.compiler.parents[1] / "lib/mpiq/libmpiq_sample.a")
    return mpi.name, [(str(file), file.stat().st_mtime_ns) for file in files]


def _compile(mpi, source, flags, program):
    wrapper = {".c": "mpicc", ".cc": "mpicxx"}.get(source.suffix, "mpifort")
    compiler = mpi.compiler.with_name(mpi.compiler.name.replace("mpicc", wrapper))
    command = [compiler, "-g", "-pthread", *flags, source, "-o", program]
    if mpi.prefix:
        command.append(f"-Wl,-rpath,{mpi.prefix}/lib")
    subprocess.run(command, env=mpi.environment(), cwd=program.parent, check=True)


@functools.cache
def build(mpi, source, *flags):
    """Compiles a C, C++ or Fortran file, named relative to tests/programs, unless the cache has
    the result. Any header of its own must lie beside it, or a change to that goes unnoticed."""
    source = PROGRAMS / source
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / source.stem
    texts = [file.read_bytes() for file in (source, *sorted(source.parent.glob("*.h")))]
    inputs = repr((_compiler_identity(mpi), str(source), texts, flags))
    cached = CACHE / hashlib.sha256(inputs.encode()).hexdigest()
    if cached.exists():
        shutil.copy(cached, program)
    else:
        _compile(mpi, source, flags, program)
        CACHE.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, unfinished := cached.with_suffix(f".{os.getpid()}"))
        unfinished.replace(cached)
    return program


def wait_until(condition, what, timeout=120):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {what}")
        time.sleep(0.05)
    return value


def _read(path):
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def descendants(pid):
    """Every process below one, parents first."""
    found = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in map(int, _read(f"/proc/{pid}/task/{thread}/children").split()):
                found += [child, *descendants(child)]
    return found


def process_state(pid):
    """The kernel's letter for a process's state, or "" if it is gone."""
    return _read(f"/proc/{pid}/stat").rpartition(") ")[2][:1]


def make_way(pids):
    """Hung ranks spin, and must not starve the tool under test. Where the kernel shares the
    processors among sessions, it is the nice value of a rank's session that counts."""
    for pid in pids:
        with contextlib.suppress(OSError):
            if os.getsid(pid) != os.getsid(0):
                Path(f"/proc/{pid}/autogroup").write_text(str(NICE))


def _prepare_launcher():
    os.setsid()  # with a share of its own, even a job that keeps yielding gets processor time
    os.nice(NICE)
    pr_set_pdeathsig = 1
    ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGTERM)


class Job:
    """A running job, ended by pid when its `with` block is left. Its output goes to a file.
    Once it has started it makes way for other work, unless the test needs it to stay `busy`."""

    def __init__(
        self,
        mpi,
        ranks,
        *program,
        env=None,
        ucx=False,
        tcp=False,
        before=(),
        busy=False,
        yields=True,
    ):
        self.size = ranks
        self._busy = busy
        self.directory = Path(tempfile.mkdtemp(dir=SCRATCH))
        self._started = set()
        with open(self.directory / "output", "w") as output:
            self.process = subprocess.Popen(
                [*map(str, before), *mpi.command(ranks, ucx, tcp, yields), *map(str, program)],
                env={**mpi.environment(tcp), "TMPDIR": str(self.directory), **(env or {})},
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                preexec_fn=_prepare_launcher,
            )
        self.target = ("--launcher", self.process.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end()

    @property
    def has_started(self):
        """Whether `pids` has seen every rank. Some may have ended since."""
        return len(self._started) >= self.size

    def output(self):
        return _read(self.directory / "output")

    def wait_for(self, text="ready", count=None):
        """Waits until `text` has been printed `count` times: by default, once by each rank."""

        def printed():
            ended = self.process.poll() is not None
            enough = self.output().count(text) >= (count or self.size)
            assert enough or not ended, f"the job ended early:\n{self.output()}"
            return enough

        wait_until(printed, f"the job to print {text!r}")
        self._make_way()
        return self

    def _make_way(self):
        if not self._busy:
            make_way(descendants(self.process.pid))

    def pids(self):
        """The ranks' pids, in rank order. Of a wrapper script and its child, the child counts."""

        def find():
            assert self.process.poll() is None, f"the job ended early:\n{self.output()}"
            ranks = {}
            for pid in descendants(self.process.pid):
                entries = _read(f"/proc/{pid}/environ").split("\0")
                for name, _, value in (entry.partition("=") for entry in entries):
                    if name in RANK_VARIABLES:
                        ranks[int(value)] = pid
            self._started.update(ranks.values())
            return len(ranks) == self.size and [ranks[rank] for rank in sorted(ranks)]

        pids = wait_until(find, "the ranks to start")
        self._make_way()
        return pids

    def end(self):
        """Ends every process of the job, and removes the shared memory that they leave."""
        below = descendants(self.process.pid) if self.process.poll() is None else []
        for pid in self._started.union(below):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/cwd").startswith(str(self.directory)) or pid in below:
                    for path in re.findall(r"(/dev/shm/\S+)$", _read(f"/proc/{pid}/maps"), re.M):
                        Path(path).unlink(missing_ok=True)
                    os.kill(pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()


def mpiq(*arguments, status=0, **options):
    """Runs mpiq and checks its exit status, unless that is None."""
    options.setdefault("timeout", 120)
    command = [MPIQ, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Sanitizer" not in result.stderr and "runtime error:" not in result.stderr, result.stderr
    assert status in (None, result.returncode), (result.returncode, result.stdout, result.stderr)
    return result


def mpiq_json(*arguments, **options):
    return json.loads(mpiq(*arguments, "--format", "json", **options).stdout)

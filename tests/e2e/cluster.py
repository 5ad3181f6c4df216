"""A real Slurm and a real ClusterShell over three nodes, inside namespaces of their own.

Each node, and the login host, has its own processes, host name and (where the kernel can) monotonic
clock, a day from the next. They share the files and the harness's private loopback. clush reaches a
node through an "ssh" that enters its namespaces.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, MPIQ, PRIVATE_NETWORK, SCRATCH, descendants, make_way, wait_until

NODES = ("n1", "n2", "n3")
PATH = f"{os.environ['PATH']}:/usr/sbin"
OWN_CLOCKS = Path("/proc/self/ns/time").exists()
NAMESPACES = ("-p", "-m", "-u", *["-T"] * OWN_CLOCKS)
# Over TCP between these nodes, Open MPI 4.1 crashes in about one start of a hundred, without mpiq.
CRASH, STARTS = "Segmentation fault", 3

USER = "nobody"
AS_USER = ("setpriv", f"--reuid={USER}", "--regid=nogroup", "--clear-groups")

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=1
MailProg=/bin/true
TmpFS={home}/spool-%n
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE:8
"""

SSH = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
if [ -e "{home}/hangs-$host" ]; then exec sleep 600; fi
if [ ! -e "{home}/init-$host" ]; then
    echo "ssh: connect to host $host port 22: Connection refused" >&2
    exit 255
fi
echo "Welcome to $host"
echo "Authorised use only" >&2
exec nsenter -t "$(cat "{home}/init-$host")" {namespaces} sh -c "$*"
"""


def pid_namespace():
    """Words that run a command where it can see no other job, and that end all it starts."""
    unshare = ["unshare", "-pf", "--mount-proc", *(["-r"] if os.geteuid() else [])]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs a pid namespace, to see no other job")
    return unshare


def public_directory():
    """A directory that USER can write in, with a copy of mpiq. The caller removes it."""
    directory = Path(tempfile.mkdtemp(prefix="mpiq-test-"))
    directory.chmod(0o1777)
    for path in MPIQ, *BUILD.glob("lib/mpiq/*.so"):
        copy = directory / path.relative_to(BUILD)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return directory


def why_unavailable():
    tools = ("munged", "slurmctld", "slurmd", "srun", "clush", "nsenter", "ip")
    missing = [tool for tool in tools if not shutil.which(tool, path=PATH)]
    if missing:
        return f"needs {', '.join(missing)}"
    return None if os.geteuid() == 0 and PRIVATE_NETWORK else "Slurm's daemons need root"


class Cluster:
    def __init__(self, settings="", home=None):
        """`settings` are further lines for slurm.conf."""
        self.home = home or Path(tempfile.mkdtemp(dir=SCRATCH))
        self._settings = settings
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("SLURM")},
            "PATH": PATH,
            "SLURM_CONF": str(self.home / "slurm.conf"),
            "CLUSTERSHELL_CFGDIR": str(self.home),
            "XDG_CONFIG_HOME": str(self.home),
            "TMPDIR": str(self.home),
        }
        self._inits = {}
        self._logs = {}
        self._started = []

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self._configure()
            self._boot()
            undo.pop_all()
        return self

    def __exit__(self, *_):
        for init in self._inits.values():
            os.kill(init, signal.SIGKILL)
        for process in self._started:
            process.kill()
            process.wait()

    def _configure(self):
        home = self.home
        nodes = "".join(
            f"NodeName={node} NodeAddr=127.0.0.1 Port={17001 + index} CPUs=8\n"
            for index, node in enumerate(NODES)
        )
        (home / "slurm.conf").write_text(SLURM_CONF.format(home=home) + self._settings + nodes)
        (home / "hosts").write_text(f"127.0.0.1 localhost login {' '.join(NODES)}\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        (home / "ssh").write_text(SSH.format(home=home, namespaces=" ".join(NAMESPACES)))
        (home / "ssh").chmod(0o755)
        (home / "clustershell").mkdir()
        (home / "clustershell" / "clush.conf").write_text(f"[Main]\nssh_path: {home}/ssh\n")
        # getaddrinfo finds nothing while 127.0.0.1 is the only address.
        subprocess.run(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"], check=True)

    def _boot(self):
        for host in ("login", *NODES):
            self._create_host(host)
        files = (f"--{name}-file={self.home}/munge.{name}" for name in ("key", "pid", "seed"))
        self.start("munged", "-F", "-f", f"--socket={self.home}/munge.socket", *files)
        wait_until((self.home / "munge.socket").exists, "munged")
        self.start("slurmctld", "-D", "-c")
        for node in NODES:
            self.start_slurmd(node)
        idle = ("sinfo", "--noheader", "--states=idle", "--responding", "--format=%D")
        wait_until(lambda: self.run(*idle, status=None).stdout.strip() == "3", "Slurm's nodes")

    def _create_host(self, host):
        """Its first process reaps orphans, and takes all the others with it when it ends."""
        ready = self.home / f"ready-{host}"
        setup = (
            f"hostname {host} && mount --bind {self.home}/hosts /etc/hosts && "
            f"mount -t tmpfs tmpfs /dev/shm && touch {ready} && "
            f"while [ -e {ready} ]; do sleep 1 & wait; done"
        )
        days = 86400 * len(self._inits)
        clocks = ["--time", f"--monotonic={days}", f"--boottime={days}"] * OWN_CLOCKS
        command = ["unshare", "-upfm", *clocks, "--mount-proc", "--kill-child", "sh", "-c", setup]
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", *command], stderr=subprocess.DEVNULL
        )
        self._started.append(process)
        wait_until(ready.exists, f"host {host}")
        self._inits[host] = descendants(process.pid)[0]
        (self.home / f"init-{host}").write_text(str(self._inits[host]))

    def _on(self, host, words):
        """With no host, it runs outside the cluster, which is where "ssh" works from."""
        if not host:
            return list(map(str, words))
        enter = ["nsenter", "-t", self._inits[host], *NAMESPACES, f"--wd={self.home}"]
        return list(map(str, [*enter, *words]))

    def start(self, *words, host="login", env=None):
        """Starts a command in the background, and gives the file that gets its output."""
        descriptor, log = tempfile.mkstemp(dir=self.home, prefix=f"{Path(words[0]).name}-")
        process = subprocess.Popen(
            self._on(host, words),
            env={**self.environment, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)
        self._started.append(process)
        return Path(log)

    def run(self, *words, host="login", status=0, env=None, **options):
        options = {"capture_output": True, "text": True, "timeout": 180, **options}
        environment = {**self.environment, **(env or {})}
        result = subprocess.run(self._on(host, words), env=environment, **options)
        assert "Sanitizer" not in (result.stderr or ""), result.stderr
        assert status in (None, result.returncode), result
        return result

    def mpiq(self, *arguments, **options):
        return self.run(MPIQ, *arguments, **options)

    def start_slurmd(self, node):
        self._logs[node] = self.start("slurmd", "-D", "-N", node, host=node)

    def steps_started(self):
        """On the first node, which every job has."""
        return self._logs[NODES[0]].read_text().count("launch task")

    def signal_slurmd(self, node, number):
        pid = (self.home / f"slurmd-{node}.pid").read_text().strip()
        self.run("sh", "-c", f"kill -{int(number)} {pid}", host=node)

    def _niced(self):
        """The ranks, since the tests start them through `nice`."""
        own = os.getpriority(os.PRIO_PROCESS, 0)
        for pid in (pid for init in self._inits.values() for pid in descendants(init)):
            with contextlib.suppress(OSError):
                if os.getpriority(os.PRIO_PROCESS, pid) > own:
                    yield pid

    @contextlib.contextmanager
    def batch_job(self, script, *options, ranks):
        """Runs a script over all nodes until each rank has printed "ready"; gives the job's id."""
        shape = (f"--nodes={len(NODES)}", f"--ntasks={ranks}")
        for _ in range(STARTS):
            job = self.run("sbatch", "--parsable", *shape, *options, input=script).stdout.strip()
            log = self.home / f"slurm-{job}.out"
            try:
                if _has_started(log, ranks):
                    make_way(self._niced())
                    yield job
                    return
            finally:
                print(log.read_text() if log.exists() else "")
                self.run("scancel", job, status=None)
        raise AssertionError("the job crashes as it starts")


def _has_started(log, ranks):
    wait_until(log.exists, "the job to be scheduled")
    wait_until(
        lambda: log.read_text().count("ready") >= ranks or CRASH in log.read_text(),
        "the job to start",
    )
    return CRASH not in log.read_text()

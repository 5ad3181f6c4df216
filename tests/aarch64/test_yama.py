"""Yama's ptrace_scope 1, which the kernel of the virtual machine has, as a user who is not root."""

import re

import pytest
from hangs import HANGS
from virtual_machine import FAMILIES, EmulatedJob, on_stand_in

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=arm(127.0.0.1)
SlurmUser=root
AuthInfo=socket=/tmp/munge.socket
StateSaveLocation=/tmp/slurm-state
SlurmdSpoolDir=/tmp/slurm-spool
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MessageTimeout=60
KillWait=1
MailProg=/busybox/true
NodeName=arm NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES
"""

# getaddrinfo finds nothing while 127.0.0.1 is the only address. The links are those that the
# packages' scripts would make.
START_SLURM = f"""set -e
ip address add 127.0.0.2/8 dev lo
mkdir -p /etc/slurm /tmp/slurm-state /tmp/slurm-spool
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
for daemon in slurmctld slurmd slurmstepd; do ln -s $daemon-wlm /usr/sbin/$daemon; done
cat >/etc/slurm/slurm.conf <<END
{SLURM_CONF}END
(umask 77; head -c 128 /dev/urandom >/tmp/munge.key)
/usr/sbin/munged -F -f --socket=/tmp/munge.socket --key-file=/tmp/munge.key \\
    --pid-file=/tmp/munge.pid --seed-file=/tmp/munge.seed >/tmp/slurm.log 2>&1 &
await() {{
    for try in $(seq 60); do eval "$1" && return; sleep 1; done
    cat /tmp/slurm.log; return 1
}}
await '[ -e /tmp/munge.socket ]'
/usr/sbin/slurmctld -D -c >>/tmp/slurm.log 2>&1 &
/usr/sbin/slurmd -D >>/tmp/slurm.log 2>&1 &
await 'sinfo --noheader --states=idle --responding --format=%N | grep -q arm'
"""


@pytest.fixture
def yama(machine):
    setting = "/proc/sys/kernel/yama/ptrace_scope"
    machine.run(f"echo 1 >{setting}", user="root")
    yield
    machine.run(f"echo 0 >{setting}", user="root")


@pytest.mark.parametrize("family", FAMILIES)
def test_shared_memory_layers_lift_yama_themselves(machine, yama, family):
    """They copy from each other's memory, which needs the same permission."""
    with EmulatedJob(machine, family, 2, f"{machine.install(family, 'ring.c')} hang") as job:
        job.wait_for().pids()
        assert "ring.c:" in machine.mpiq("stacks").stdout


def test_yama_is_named_and_each_way_past_it_works(machine, yama):
    """The stand-in does not lift it."""
    program = machine.install(None, "stacks/signed-returns.c")
    with on_stand_in(machine, program, 2) as pid:
        refused = machine.mpiq("stacks", "--pid", pid, status=None)
        assert refused.returncode != 0 and "ptrace_scope" in refused.stdout + refused.stderr
        assert "on_signal" in machine.mpiq("stacks", "--pid", pid, user="root").stdout
    allowing = f"LD_PRELOAD=/opt/mpiq/lib/mpiq/libmpiq_allow_attach.so {program}"
    with on_stand_in(machine, allowing, 2) as pid:
        assert "on_signal" in machine.mpiq("stacks", "--pid", pid).stdout


@pytest.mark.parametrize("family", FAMILIES)
def test_run_under_yama(machine, yama, family):
    hang = HANGS["receive-ring"]
    program = machine.install(family, hang.source)
    with EmulatedJob(machine, family, hang.size, program, before="mpiq run --") as job:
        job.wait_for("DEADLOCK", 1)
        assert re.search(r"^(mpiq: )?DEADLOCK", job.output(), re.M)


@pytest.fixture(scope="module")
def slurm(machine):
    machine.run(START_SLURM, user="root")
    yield
    machine.run("kill $(cat /tmp/slurmd.pid /tmp/slurmctld.pid /tmp/munge.pid)", user="root")


def run_under_srun(machine, *options):
    """slurmstepd starts the ranks, so the watcher is not their ancestor. Over TCP this Open MPI
    does not lift Yama's rule."""
    program = machine.install("openmpi", "ring.c")
    settings = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo"
    settings += " OMPI_MCA_mpi_yield_when_idle=1"
    run = f"env {settings} mpiq run {' '.join(options)} --"
    return EmulatedJob(machine, "slurm", 2, f"{program} hang", before=run)


def test_run_under_srun_says_that_yama_forbids_reading(machine, yama, slurm):
    with run_under_srun(machine) as job:
        job.wait_for("ptrace_scope", 1)
        assert "--allow-attach" in job.output() and "DEADLOCK" not in job.output()
        assert machine.run("squeue --noheader --format=%T").stdout == "RUNNING\n"
        machine.run("scancel --me")


def test_run_under_srun_proves_a_deadlock_once_it_may_attach(machine, yama, slurm):
    with run_under_srun(machine, "--allow-attach") as job:
        job.wait_for("Cycle", 1)
        assert re.search(r"^(mpiq: )?DEADLOCK", job.output(), re.M)

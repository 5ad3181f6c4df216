"""An emulated aarch64 machine with one processor and no network, which runs shell commands.

MPIQ_AARCH64_SYSTEM names what scripts/unpack-aarch64-system has made, and MPIQ_AARCH64_BUILD what
scripts/build-for-aarch64 has. The system runs from memory. A disk without a file system carries one
tar archive at a time in either direction, and the console only says when one is ready.
"""

import contextlib
import ctypes
import io
import os
import select
import shlex
import signal
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

from harness import PROGRAMS, SCRATCH, SOURCE

SYSTEM = Path(os.environ["MPIQ_AARCH64_SYSTEM"])
CROSS_BUILD = Path(os.environ.get("MPIQ_AARCH64_BUILD", SOURCE / "build-aarch64"))
MODULES = ["virtio_ring", "virtio", "virtio_mmio", "virtio_blk"]
LEFT_OUT = ["./boot", "./lib/modules", "./usr/include", "./usr/share/doc", "./usr/share/man"]
LEFT_OUT += ["./usr/share/locale", "*/openmpi/include", "*/gconv", "*/fortran", "*/perl*", "*.a"]
DISK_BYTES = 1 << 30
PATIENCE = 600  # seconds; emulation is slow

INIT = f"""#!/bin/busybox sh
/bin/busybox mkdir -p /proc /sys /dev /tmp /work /opt/mpiq /busybox
/bin/busybox --install -s /busybox
export PATH=/opt/mpiq/bin:/usr/bin:/bin:/busybox
ln -s busybox /bin/sh
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
chmod 1777 /tmp /work
printf 'root:x:0:0::/:/bin/sh\\nuser:x:1000:1000::/work:/bin/sh\\n' >/etc/passwd
printf 'root:x:0:\\nuser:x:1000:\\n' >/etc/group
echo '127.0.0.1 localhost arm' >/etc/hosts
hostname arm
ip link set lo up
for module in {" ".join(MODULES)}; do insmod /$module.ko; done
stty -echo
echo '@ready'
while read -r user blocks; do
    rm -rf /tmp/answer
    mkdir -m 777 /tmp/answer
    dd if=/dev/vda bs=64k count="$blocks" 2>/dev/null | tar -x -C /
    su "$user" -c "PATH=$PATH sh /tmp/command" </dev/null >/tmp/answer/out 2>/tmp/answer/err
    echo $? >/tmp/answer/status
    tar -c -C /tmp/answer . | dd of=/dev/vda bs=1M conv=fsync 2>/dev/null
    echo '@ready'
done
"""


def _write_initramfs(directory):
    """The kernel unpacks one archive after the other."""
    start = directory / "start"
    start.mkdir()
    (start / "init").write_text(INIT)
    (start / "init").chmod(0o755)
    for module in MODULES:
        (found,) = SYSTEM.glob(f"lib/modules/*/kernel/drivers/*/{module}.ko")
        (start / found.name).write_bytes(found.read_bytes())
    pruned = " -o ".join(f"-path {shlex.quote(pattern)}" for pattern in LEFT_OUT)
    archive = f"find . \\( {pruned} \\) -prune -o -print | cpio --quiet -o -H newc -R 0:0"
    with open(directory / "initramfs", "wb") as file:
        for tree in SYSTEM, start:
            subprocess.run(archive, shell=True, cwd=tree, stdout=file, check=True)
    return directory / "initramfs"


def _end_with_parent():
    pr_set_pdeathsig = 1
    ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


class VirtualMachine:
    def __init__(self):
        directory = Path(tempfile.mkdtemp(dir=SCRATCH))
        self._disk = directory / "disk"
        with open(self._disk, "wb") as disk:
            disk.truncate(DISK_BYTES)
        (kernel,) = SYSTEM.glob("boot/vmlinuz-*")
        # It signs return addresses, by a method that is quick to emulate.
        command = "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off,sme=off -smp 1"
        command += " -m 3G -nic none -display none -monitor none -serial stdio -no-reboot"
        self._process = subprocess.Popen(
            [
                *command.split(),
                *("-kernel", kernel, "-initrd", _write_initramfs(directory)),
                *("-append", "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests"),
                *("-drive", f"if=none,id=disk,format=raw,cache=unsafe,file={self._disk}"),
                *("-device", "virtio-blk-device,drive=disk"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            preexec_fn=_end_with_parent,
        )
        self._wait_until_ready()
        installed = ["bin/mpiq", "tests/tools/plugin_probe"]
        files = {f"/opt/mpiq/bin/{Path(name).name}": CROSS_BUILD / name for name in installed}
        files |= {f"/opt/mpiq/lib/mpiq/{f.name}": f for f in CROSS_BUILD.glob("lib/mpiq/*.so")}
        self.run("true", files=files)

    def close(self):
        self._process.kill()
        self._process.wait()

    def _wait_until_ready(self, timeout=600):
        console, deadline = b"", time.monotonic() + timeout
        while b"@ready" not in console:
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self._process.stdout], [], [], left)[0], f"timed out: {console}"
            more = self._process.stdout.read(4096)
            assert more, f"the machine has stopped: {console}"
            console += more

    def run(self, command, files=(), user="user", check=True):
        """Runs a script in /work, after copying `files` in, each to the path that is its key."""
        contents = {name: Path(path).read_bytes() for name, path in dict(files).items()}
        contents["/tmp/command"] = f"cd /work\n{command}\n".encode()
        with open(self._disk, "r+b") as disk, tarfile.open(fileobj=disk, mode="w") as archive:
            for name, data in contents.items():
                member = tarfile.TarInfo(name.lstrip("/"))
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))
            blocks = disk.tell() // 65536 + 2  # or the machine's tar would read the whole disk
        self._process.stdin.write(f"{user} {blocks}\n".encode())
        self._wait_until_ready()
        with tarfile.open(self._disk) as archive:
            status, out, err = (
                archive.extractfile(f"./{name}").read().decode(errors="replace")
                for name in ("status", "out", "err")
            )
        result = subprocess.CompletedProcess(command, int(status), out, err)
        assert not check or result.returncode == 0, result
        return result

    def mpiq(self, *arguments, status=0, user="user"):
        result = self.run(shlex.join(["mpiq", *map(str, arguments)]), user=user, check=False)
        assert status in (None, result.returncode), result
        return result

    def install(self, family, source, *flags):
        """Compiles a program of tests/programs, for an MPI or for the stand-in if `family` is None.
        Gives its path in the machine."""
        source = PROGRAMS / source
        program = Path(tempfile.mkdtemp(dir=SCRATCH)) / source.stem
        compiler = SYSTEM / (f"cross/mpicc.{family}" if family else "cross/cc")
        command = [compiler, "-g", "-pthread", "-mbranch-protection=standard", *flags, source]
        command.append(f"-ffile-prefix-map={SOURCE}/=")  # snapshots are kept
        if not family:
            library = program.with_name("libmpi.so.12")
            stand_in = ["-O2", "-shared", "-fPIC", PROGRAMS / "arguments/stand-in.c", "-o", library]
            subprocess.run([compiler, *stand_in, f"-Wl,-soname,{library.name}"], check=True)
            command += [library, "-Wl,-rpath,$ORIGIN"]
        subprocess.run([*command, "-o", program], check=True)
        there = f"/work/{program.parent.name}"
        self.run("true", files={f"{there}/{file.name}": file for file in program.parent.iterdir()})
        return f"{there}/{program.name}"


FAMILIES = ["openmpi", "mpich"]
LAUNCHERS = {
    "openmpi": "mpiexec.openmpi --oversubscribe --bind-to none --mca mpi_yield_when_idle 1"
    " --mca plm isolated --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader",
    "mpich": "env UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo",
    "slurm": "srun --mpi=pmix",
}


class EmulatedJob:
    """As much of harness.Job as the shared checks use. It is the machine's only job."""

    has_started = True

    def __init__(self, machine, family, ranks, program, recorded=False, before=""):
        """The words in `before` stand before the launcher."""
        self.machine, self.size, self._program = machine, ranks, program.split()[0]
        preload = "env LD_PRELOAD=/opt/mpiq/lib/mpiq/libmpiq_record_any.so" * recorded
        launch = f"{before} {LAUNCHERS[family]} -n {ranks} {preload} {program}"
        self.launcher = int(machine.run(f"{launch} >output 2>&1 & echo $!").stdout)
        self.target = ("--launcher", self.launcher)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        below = "below() { for p in $(cat /proc/$1/task/*/children); do echo $p; below $p; done; }"
        self.machine.run(
            f"{below}; kill -9 {self.launcher} $(below {self.launcher}); rm -rf /dev/shm/*",
            check=False,
        )

    def output(self):
        return self.machine.run("cat output").stdout

    def _wait_while(self, condition):
        may_go_on = f"kill -0 {self.launcher} && [ $((tries += 1)) -lt {PATIENCE} ]"
        self.machine.run(
            f"while {condition}; do {may_go_on} || {{ cat output; exit 1; }}; sleep 1; done"
        )

    def wait_for(self, text="ready", count=None):
        printed = f"$(grep -o {shlex.quote(text)} output | wc -l)"
        self._wait_while(f"[ {printed} -lt {count or self.size} ]")
        return self

    def pids(self):
        """In rank order. From here on the ranks make way for the tool under test."""
        find = f"pidof {Path(self._program).name}"
        self._wait_while(f"[ $({find} | wc -w) -lt {self.size} ]")
        rank = "tr '\\0' '\\n' </proc/$p/environ | sed -n 's/^PMIX\\?_RANK=//p'"
        listing = f"for p in $({find}); do echo $({rank}) $p; renice -n 5 $p; done | sort -n"
        return [int(line.split()[1]) for line in self.machine.run(listing).stdout.splitlines()]


@contextlib.contextmanager
def on_stand_in(machine, program, calls):
    """Gives the pid of a rank whose threads have all blocked."""
    start = f"ulimit -c unlimited; rm -f given core; PMI_RANK=0 PMI_SIZE=1 {program} >>given &"
    wait = f"until [ $(cat given | wc -l) = {calls} ]; do sleep 0.2; done"
    pid = machine.run(f"{start} {wait}; echo $!").stdout.strip()
    try:
        yield pid
    finally:
        machine.run(f"kill -9 {pid}", check=False)

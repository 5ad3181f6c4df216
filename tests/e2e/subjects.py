"""Plain processes and their cores, and tests/tools/shim_probe to look at them."""

import contextlib
import json
import resource
import signal
import subprocess
from pathlib import Path

from harness import BUILD, PROGRAMS, process_state, wait_until

PROBE = BUILD / "tests" / "tools" / "shim_probe"
SOURCES = PROGRAMS / "shim"
CORE_PATTERN = Path("/proc/sys/kernel/core_pattern").read_text()
KERNEL_DUMPS_HERE = (
    "|" not in CORE_PATTERN
    and "/" not in CORE_PATTERN
    and resource.getrlimit(resource.RLIMIT_CORE)[1] != 0
)


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, **options)


def build_subject(directory, *flags, compiler="gcc"):
    """Builds shim/subject.c with its libraries, and gives its command."""
    common = [compiler, "-g", *flags]
    program, late = directory / "subject", directory / "liblate.so"
    if "-static" in flags:
        run(*common, SOURCES / "subject.c", SOURCES / "library.c", "-o", program)
        return [program]
    shared = [*common, "-shared", "-fPIC", SOURCES / "library.c"]
    run(*shared, "-o", directory / "libsubject.so")
    run(*shared, "-DLATE", "-o", late)
    linking = [f"-L{directory}", f"-Wl,-rpath,{directory}", "-lsubject"]
    run(*common, "-DOPENS_LATE", SOURCES / "subject.c", *linking, "-o", program)
    return [program, late]


def _allow_cores():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


@contextlib.contextmanager
def started(command, **options):
    """A process that has printed its first line, which is its `greeting`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = list(map(str, command))
    with subprocess.Popen(command, preexec_fn=_allow_cores, **pipes, **options) as process:
        try:
            process.greeting = process.stdout.readline()
            yield process
        finally:
            process.kill()


def wait_for_state(process, *states):
    wait_until(lambda: process_state(process.pid) in states, f"the state {states}")


def dump_core(process, directory, by):
    """Dumps with "gcore", or has the "kernel" or "qemu" do so for a process run in `directory`."""
    wait_for_state(process, "S")
    if by == "gcore":
        run("gcore", "-o", directory / "core", process.pid, stderr=subprocess.DEVNULL)
    else:
        process.send_signal(signal.SIGABRT)
        process.wait()
    return next(directory.glob("qemu_*.core" if by == "qemu" else "core*"))


def probe(target, *questions, options=(), before=(), env=None):
    """The answers by question, together with the process's facts or `error`."""
    command = list(map(str, [*before, PROBE, *options, target, *questions]))
    result = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    *answers, facts = map(json.loads, result.stdout.splitlines())
    return {**dict(zip(questions, answers, strict=False)), **facts}


def marked_line(path, mark):
    """The location of the first line of a file that has a mark."""
    lines = path.read_text().splitlines()
    return f"{path.name}:{next(n for n, line in enumerate(lines, 1) if mark in line)}"

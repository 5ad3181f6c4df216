"""Runs commands in a real GDB that has sourced mpiq-gdb.py."""

import functools
import re
import subprocess

from harness import BUILD, PROGRAMS, SCRATCH

SCRIPT = BUILD / "share" / "mpiq" / "mpiq-gdb.py"


@functools.cache
def sanitizer_preload():
    """What GDB needs in order to load a module that was built with ASan."""
    needed = subprocess.check_output(["ldd", BUILD / "lib/mpiq/libmpiq_gdb.so"], text=True)
    runtime = re.search(r"=> (\S*/libasan\S*)", needed)
    if not runtime:
        return []
    starter = SCRATCH / "start-sanitizer.so"
    flags = ["-shared", "-fPIC", "-Wl,-z,initfirst"]
    subprocess.run(["gcc", *flags, PROGRAMS / "start-sanitizer.c", "-o", starter], check=True)
    # ASan wraps the throwing of C++ exceptions, and so must find libstdc++ at once.
    return [
        f"LD_PRELOAD={runtime[1]}:libstdc++.so.6:{starter}",
        "ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0",
    ]


def gdb_command(commands, *arguments, script=SCRIPT):
    """Each command's output follows a line with @."""
    words = ["sh", "-c", 'exec "$@" 2>&1', "sh"]  # a launcher would reorder the two streams
    words += ["env", "LC_ALL=C", *sanitizer_preload()]
    words += ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off"]
    words += ["-iex", "set debug-file-directory", "-iex", "unset environment LD_PRELOAD"]
    words += [*map(str, arguments), "-ex", f"source {script}"]
    for command in commands:
        words += ["-ex", r"echo \n@\n", "-ex", command]
    return [*words, "-ex", r"echo \n@\n"]


def split_answers(output, commands):
    assert "Python Exception" not in output and "Traceback" not in output, output
    answers = [answer.strip() for answer in output.split("\n@\n")[1:-1]]
    assert len(answers) == len(commands), output
    return answers


def gdb(commands, *arguments, **options):
    command = gdb_command(commands, *arguments, **options)
    result = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", timeout=300)
    return split_answers(result.stdout, commands)

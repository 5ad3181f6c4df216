"""Programs whose threads compute random arguments, and block in a stand-in for an MPI that says
what it was given. They try the decoder and DWARF on whatever code a compiler makes."""

import functools
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness import PROGRAMS, SCRATCH, mpiq, wait_until

PRELUDE = """
#include <pthread.h>
#include <unistd.h>
#define APART __attribute__((noinline))
int MPI_Sendrecv(void *, int, int, int, int, void *, int, int, int, int, int, void *);
int globals[8] = {3, -5, 70000, 1, 0, -129, 255, 9}, buffer[4];
volatile int seeds[4] = {2, -7, 1000003, 0};
APART int other(int x) { __asm__ volatile("" : "+r"(x) : : "memory"); return x; }
APART void keep(void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }
"""
VARIABLES = ["a", "b", "c", "x", "y", "z"]
LEAVES = [*VARIABLES, *VARIABLES, "globals[2]", "globals[a & 7]", "local[1]", "local[b & 3]"]
FORMS = [
    *(f"(@ {operator} @)" for operator in "+ - * & | ^ == != < <= > >=".split()),
    *("(@ / (@ % 9 + 10))", "(@ % (@ % 9 + 10))", "(@ / 3)", "(@ % 4)", "(-@)", "(~@)", "(!@)"),
    *("(@ << (@ & 7))", "(@ >> (@ & 7))", "(int)((unsigned)@ >> 3)", "((unsigned)@ < (unsigned)@)"),
    *("(signed char)@", "(unsigned char)@", "(short)@", "(int)((long)@ * @ >> 20)"),
    *("(@ ? @ : @)", "(@ < 0 ? @ : @)", "other(@)", "(int)(@ * 0.5)"),
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(LEAVES) if rng.random() < 0.8 else f"({rng.randint(-200, 200)})"
    return re.sub("@", lambda _: expression(rng, depth - 1), rng.choice(FORMS))


def statement(rng):
    def assignment():
        target = rng.choice([*VARIABLES, "local[1]", "local[c & 3]"])
        return f"{target} = {expression(rng, 2)};"

    cases = " ".join(f"case {i}: {assignment()}" for i in range(6))
    return rng.choices(
        [
            assignment(),
            f"if ({expression(rng, 1)}) {assignment()}",
            f"if (__builtin_expect({expression(rng, 1)}, 0)) {{ other(0); {assignment()} }}",
            f"for (int i = 0; i < (a & 3); i++) z += {expression(rng, 1)};",
            f"switch (b & 7) {{ {cases} }}",
            "keep(local);",
        ],
        [8, 3, 1, 1, 1, 1],
    )[0]


def function(rng, number):
    """Negative arguments are not reported, so each is masked. One may then change its variable."""
    values = [f"{expression(rng, rng.choice([0, 1, 2]))} & 0x7fffffff" for _ in range(5)]
    if rng.random() < 0.3:
        values[rng.randrange(5)] = "counter++"
    call = "MPI_Sendrecv(buffer, {}, 0, {}, {}, buffer, 1, 0, {}, {}, 0x44000000, 0)"
    later = "".join(f"other({name});" for name in [*VARIABLES, "counter"] if rng.random() < 0.7)
    return f"""
APART int call{number}(int a, int b, int c) {{
    int x = seeds[0], y = seeds[1], z = seeds[2], counter = seeds[0], local[4] = {{a, y, 5, c}};
    {" ".join(statement(rng) for _ in range(rng.randrange(4)))}
    {call.format(*values)};
    {later} return 0;
}}
static void *start{number}(void *unused) {{
    int a = seeds[{rng.randrange(4)}];
    return (void *)(long)(call{number}(a, {rng.randint(-9, 9)}, a + {number}) + a);
}}"""


def program(seed, calls):
    rng = random.Random(seed)
    starts = "".join(f"pthread_create(&thread, 0, start{i}, 0);\n" for i in range(calls))
    functions = "".join(function(rng, number) for number in range(calls))
    return f"{PRELUDE}{functions}\nint main(void) {{ pthread_t thread;\n{starts} pause(); }}\n"


@functools.cache
def stand_in():
    library = Path(tempfile.mkdtemp(dir=SCRATCH)) / "libmpi.so.12"
    source = PROGRAMS / "arguments" / "stand-in.c"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


def try_calls(compiler, seed, calls):
    """Counts the arguments that are "sure", "marked", "unknown", "wrong" and "wrong but marked".
    `compiler` is a command with its options."""
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    executable, output = directory / "calls", directory / "output"
    command = [*compiler.split(), "-w", "-fwrapv", "-pthread", "-o", executable, "-xc", "-"]
    subprocess.run(
        [*command, "-xnone", stand_in()], input=program(seed, calls).encode(), check=True
    )
    environment = {**os.environ, "PMI_RANK": "0", "PMI_SIZE": "1"}
    with (
        open(output, "a") as file,
        subprocess.Popen(executable, stdout=file, env=environment) as rank,
    ):
        try:
            wait_until(lambda: output.read_text().count("\n") == calls, "the threads to block")
            result = mpiq("snapshot", "-o", "-", "--pid", rank.pid, "--interval", 0.01, status=None)
        finally:
            rank.kill()
    assert result.stdout, result
    return count_arguments(json.loads(result.stdout), output.read_text(), seed)


def count_arguments(record, output, seed):
    """Compares a rank's record with what the stand-in has printed."""
    threads = {thread["id"]: thread for thread in record["threads"]}
    counts = Counter()
    for line in output.splitlines():
        _, thread, *pairs = line.split()
        call = threads[int(thread)]["mpi_call"]
        found = call["arguments"]
        for name, value in (pair.split("=") for pair in pairs):
            marked = name in found["may_have_changed"]
            if found[name] is None:
                counts["unknown"] += 1
            elif found[name] != int(value):
                counts["wrong but marked" if marked else "wrong"] += 1
                print(f"seed {seed}, {call['location']}: {name} is {value}, not {found[name]}")
            else:
                counts["marked" if marked else "sure"] += 1
    return counts

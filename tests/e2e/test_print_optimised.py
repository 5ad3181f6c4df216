"""Random functions, whose variables a compiler keeps in registers, in pieces, or only as formulas.

The oracle is the same program, built without optimisation to print them. No variable is assigned
twice, since a compiler that drops an assignment may go on describing the earlier value.
"""

import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import mpiq_json, wait_until
from random_calls import PRELUDE, VARIABLES, expression, stand_in

NAMES = [*VARIABLES, "d", "e", "local[1]", "pair.low", "pair.high", "*pointer"]
FUNCTIONS = int(os.environ.get("MPIQ_TEST_RANDOM_FUNCTIONS", "40"))


def function(rng, number):
    told = "".join(f'TELL("call{number}", {name});' for name in NAMES)
    later = "".join(f"other({name});" for name in NAMES if rng.random() < 0.35)
    inlining = rng.choice(["APART", "static inline __attribute__((always_inline))"])
    return f"""
{inlining} int call{number}(int a, int b, int c) {{
    int x = seeds[0], y = seeds[1], z = seeds[2], local[4] = {{a, y, 5, c}}, *pointer = &y;
    int d = {expression(rng, 1)}, e = {expression(rng, 2)};
    struct {{ int low, high; }} pair = {{{expression(rng, 1)}, {expression(rng, 0)}}};
    {told}
    MPI_Sendrecv(buffer, 1, 0, 0, 0, buffer, 1, 0, 0, 0, 0x44000000, 0);
    {later} return 0;
}}
static void *start{number}(void *unused) {{
    int a = seeds[{rng.randrange(4)}];
    return (void *)(long)(call{number}(a, {rng.randint(-9, 9)}, a + {number}) + a);
}}"""


def program(seed):
    rng = random.Random(seed)
    functions = "".join(function(rng, number) for number in range(FUNCTIONS))
    starts = "".join(f"pthread_create(&thread, 0, start{i}, 0);\n" for i in range(FUNCTIONS))
    main = f"int main() {{ pthread_t thread; {starts} pause(); }}"
    return f"#include <stdio.h>{PRELUDE}{functions}\n{main}"


def with_blocked_threads(source, compiler, tell, action):
    """Gives action's result for the process and its output."""
    executable, output = source.with_suffix(""), source.with_suffix(".out")
    flags = ["-g", "-w", "-fwrapv", "-pthread", f"-DTELL(function, name)={tell}"]
    subprocess.run([*compiler.split(), *flags, source, stand_in(), "-o", executable], check=True)
    output.write_text("")
    environment = {**os.environ, "PMI_RANK": "0", "PMI_SIZE": "1"}
    with (
        open(output, "a") as file,
        subprocess.Popen(executable, stdout=file, env=environment) as rank,
    ):
        try:
            wait_until(lambda: output.read_text().count("given") == FUNCTIONS, "the threads")
            return action(rank.pid, output.read_text())
        finally:
            rank.kill()


def true_values(_, output):
    """By the expression that names each, as in *call7::pointer."""
    found = re.findall(r"^(call\d+) (\*?)(\S+) (\S+)$", output, re.M)
    return {f"{star}{function}::{name}": int(value) for function, star, name, value in found}


def compare(compiler, seed, directory):
    """Gives how many values are "right" and "optimised out", and a list of all the others."""
    source = directory / "random.c"
    source.write_text(program(seed))
    truth = with_blocked_threads(
        source, "gcc -O0", r'dprintf(1, function " " #name " %d\n", name)', true_values
    )
    record = with_blocked_threads(
        source, compiler, "", lambda pid, _: mpiq_json("print", "--pid", pid, *truth, status=None)
    )["ranks"][0]
    counts, others = Counter(), []
    for variable in record["variables"]:
        name, value = variable["expression"], variable["value"]
        if value.get("integer") == truth[name]:
            counts["right"] += 1
        elif value.get("optimized_out"):
            counts["optimised out"] += 1
        else:
            others.append((name, truth[name], value))
    return counts, others


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -Os -gdwarf-4", "clang -O2", "clang -Oz"])
def test_a_value_is_right_or_is_said_to_be_optimised_out(compiler, tmp_path):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler}")
    counts, others = compare(compiler, 1, tmp_path)
    assert [other for other in others if "cannot tell" not in other[2].get("problem", "")] == []
    assert counts["right"] > FUNCTIONS * len(NAMES) // 3

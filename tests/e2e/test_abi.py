"""The plugin's exports and the public headers only ever grow.

tests/fixtures/abi.txt lists what has been released, for x86-64. `MPIQ_ACCEPT_ABI=1` appends what
is new to it; a line that is there is never changed or removed.
"""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, OPENMPIS, PLUGIN, SCRATCH, SOURCE

RELEASED = SOURCE / "tests" / "fixtures" / "abi.txt"
HEADERS = sorted((SOURCE / "include").glob("*.h"))
PUBLIC_NAME = re.compile(r"\b(?:mqs|mpidbg|mpiq|mpir)_\w+", re.IGNORECASE)

# Runs in GDB, with NAMES defined.
DESCRIBE_NAMES = """
def describe(prefix, kind):
    print(f"{prefix}: {kind.sizeof} bytes")
    describe_members(prefix, kind, 0)

def describe_members(prefix, kind, start):
    for field in kind.fields():
        inner, offset = field.type.strip_typedefs(), start + field.bitpos // 8
        if not field.name:  # A later member shares a union with the room that was reserved.
            describe_members(prefix, inner, offset)
            continue
        print(f"{prefix}.{field.name}: {field.type} at {offset}")
        if inner.code in AGGREGATES and not inner.tag and not field.type.name:
            describe(f"{prefix}.{field.name}", inner)

AGGREGATES = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
for name in NAMES:
    tagged = gdb.lookup_static_symbol(name, gdb.SYMBOL_STRUCT_DOMAIN)
    if tagged and tagged.type.code in AGGREGATES:
        describe(str(tagged.type), tagged.type)
    symbol = gdb.lookup_static_symbol(name)
    if symbol and symbol.addr_class == gdb.SYMBOL_LOC_CONST:
        print(f"{name} = {int(symbol.value())}")
    elif symbol and symbol.addr_class == gdb.SYMBOL_LOC_TYPEDEF:
        target = symbol.type.target()
        print(f"typedef {name}: {target}")
        if target.code in AGGREGATES and not target.tag:
            describe(name, target)
"""


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True).splitlines()


def exports(path, *flags):
    symbols = output("nm", "--defined-only", "--extern-only", *flags, path)
    return {f"{path.name} exports {line.split()[2]}" for line in symbols if len(line.split()) == 3}


def declarations(headers, *options):
    includes = [*options, *(word for header in headers for word in ("-include", header))]
    compiled, prototypes, script = (SCRATCH / f"abi.{suffix}" for suffix in ("o", "aux", "py"))
    flags = ["-g", "-fno-eliminate-unused-debug-types", "-aux-info", prototypes, "-o", compiled]
    uncached = ["env", "CCACHE_DISABLE=1"]  # ccache does not replay -aux-info
    output(*uncached, "gcc", "-std=gnu11", *includes, *flags, "-c", "-xc", os.devnull)
    names = {name for header in headers for name in PUBLIC_NAME.findall(header.read_text())}
    names = {name for name in names if not name.endswith(("_INFO_MAX", "_CAP_MAX"))}  # may grow
    script.write_text(f"NAMES = {sorted(names)}\n{DESCRIBE_NAMES}")
    functions = re.findall(r"\*/ (?:extern|static) (.*?);", prototypes.read_text())
    macros = output("gcc", *includes, "-dM", "-E", "-xc", os.devnull)
    return {
        *output("gdb", "-nx", "-batch", compiled, "-x", script),
        *(function for function in functions if PUBLIC_NAME.search(function)),
        *(macro.strip() for macro in macros if PUBLIC_NAME.match(macro.split()[1])),
    }


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the list is for x86-64")
def test_what_was_released_is_still_there_unchanged():
    present = declarations(HEADERS) | exports(PLUGIN, "-D")
    present |= exports(BUILD / "lib" / "libmpiq_registry.a")
    released = set(RELEASED.read_text().splitlines())
    assert sorted(released - present) == [], "these break programs written against a release"
    if os.environ.get("MPIQ_ACCEPT_ABI"):
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(present)))
    else:
        assert sorted(present - released) == [], "new; run again with MPIQ_ACCEPT_ABI=1"


@pytest.mark.same_in_every_build
def test_the_queue_interface_is_open_mpis_but_for_its_two_departures():
    """It appends two type sizes, and its destroy functions return nothing."""
    folders = [name for mpi in OPENMPIS for name in output(mpi.compiler, "--showme:incdirs")]
    folders = [Path(folder) for line in folders for folder in line.split()]
    theirs = [header for folder in folders for header in folder.glob("ompi/*/msgq_interface.h")]
    if not theirs:
        pytest.skip("no Open MPI here installs its internal headers")
    assert declarations(theirs[:1], *(f"-I{name}" for name in folders)) - declarations(HEADERS) == {
        "mqs_target_type_sizes.bool_size: int at 20",
        "mqs_target_type_sizes.size_t_size: int at 24",
        "mqs_target_type_sizes: 28 bytes",
        "void mqs_destroy_image_info (mqs_image_info *)",
        "void mqs_destroy_process_info (mqs_process_info *)",
    }


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
@pytest.mark.parametrize("language", [("c", "-std=c11"), ("c++", "-std=c++11")], ids=lambda x: x[0])
def test_each_header_compiles_alone(header, language):
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    result = subprocess.run(["gcc", *strict, "-x", *language, header], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")

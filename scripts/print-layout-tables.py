"""The part of derive-openmpi-layouts that runs inside GDB, which reads the debug information."""

from __future__ import annotations

import os
import re
from pathlib import Path

import gdb

NEED = re.compile(r"^(?:SIZE\(\w+, (\w+)\)|(FIELD|OPTIONAL)\(\w+, \w+, (\w+), (\w+)\))", re.M)


def find_type(name: str) -> gdb.Type:
    try:
        return gdb.lookup_type(name).strip_typedefs()
    except gdb.error:
        return gdb.lookup_type(f"struct {name}")


def rows(needs: str) -> str:
    lines = []
    for sized, kind, owner, field in NEED.findall(needs):
        if sized:
            lines.append(f'    {{"{sized}", NULL, {find_type(sized).sizeof}}},\n')
        elif kind == "FIELD" or field in find_type(owner):
            lines.append(f'    {{"{owner}", "{field}", {find_type(owner)[field].bitpos // 8}}},\n')
    return "".join(lines)


def main() -> None:
    needs = Path(os.environ["MPIQ_NEEDS"]).read_text()
    tables: dict[str, list[str]] = {}
    for line in Path(os.environ["MPIQ_BUILDS"]).read_text().splitlines():
        version, types = line.split(" ", 1)
        gdb.execute(f'file "{types}"', to_string=True)
        versions = tables.setdefault(rows(needs), [])
        if version not in versions:
            versions.append(version)

    print("/* Made by scripts/derive-openmpi-layouts; do not edit. */")
    print('#include "readers/openmpi/layout.h"\n\n/* clang-format off */')
    for number, (table, versions) in enumerate(tables.items()):
        print(f"\n/* Open MPI {', '.join(versions)} */")
        print(f"static const struct layout_row table_{number}[] = {{\n{table}}};")
    print(f"\nconst struct openmpi_table openmpi_{os.environ['MPIQ_PROCESSOR']}_tables[] = {{")
    for number in range(len(tables)):
        print(f"    {{table_{number}, sizeof table_{number} / sizeof *table_{number}}},")
    print("    {NULL, 0},\n};")


try:
    main()
except (gdb.error, KeyError) as error:  # GDB would print it and exit with success
    gdb.write(f"cannot derive a layout: {error}\n", gdb.STDERR)
    gdb.execute("quit 1")

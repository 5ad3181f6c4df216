"""The part of derive-ucx-layouts that runs inside GDB, which reads the debug information."""

from __future__ import annotations

import os
import re
from pathlib import Path

import gdb

NEED = re.compile(
    r"^(SIZE|FIELD|OPTIONAL|CONSTANT)\((\w+), (?:(\w+), )?(\w+)(?:, ([\w.]+))?\)", re.M
)
VERSION = re.compile(r"#define UCP_API_(?:MAJOR|MINOR) +(\d+)")


def evaluate(kind: str, owner: str, path: str) -> int:
    name = owner if owner.endswith("_t") else f"struct {owner}"
    expressions = {"SIZE": f"sizeof({name})", "CONSTANT": owner}
    try:
        return int(gdb.parse_and_eval(expressions.get(kind, f"(long)&(({name} *)0)->{path}")))
    except gdb.error:
        if kind != "OPTIONAL":
            raise
        return -1


def initializer(prefix: Path, needs: str) -> str:
    parts: dict[str, list[str]] = {}
    loaded = None
    for kind, part, member, owner, path in NEED.findall(needs):
        library = prefix / "lib" / ("libuct.so" if owner.startswith("uct_") else "libucp.so")
        if library != loaded:
            gdb.execute(f'file "{library}"', to_string=True)
            loaded = library
        parts.setdefault(part, []).append(f".{member or 'size'} = {evaluate(kind, owner, path)}")
    return "".join(f"        .{part} = {{{', '.join(items)}}},\n" for part, items in parts.items())


def main() -> None:
    needs = Path(os.environ["MPIQ_NEEDS"]).read_text()
    tables: dict[str, list[str]] = {}
    for prefix in map(Path, os.environ["MPIQ_PREFIXES"].splitlines()):
        version = ".".join(VERSION.findall((prefix / "include/ucp/api/ucp_version.h").read_text()))
        tables.setdefault(initializer(prefix, needs), []).append(version)

    print("/* Made by scripts/derive-ucx-layouts; do not edit. */")
    print('#include "readers/ucx/layout.h"\n\n/* clang-format off */')
    print("const struct ucx_layout ucx_tables[] = {")
    for table, versions in tables.items():
        print(f"    {{ /* UCX {', '.join(versions)} */\n{table}    }},")
    print("};\n\nconst size_t ucx_table_count = sizeof ucx_tables / sizeof *ucx_tables;")


try:
    main()
except (gdb.error, OSError) as error:  # GDB would print it and exit with success
    gdb.write(f"cannot derive a layout: {error}\n", gdb.STDERR)
    gdb.execute("quit 1")

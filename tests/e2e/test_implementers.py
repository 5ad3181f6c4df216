"""The two ways of docs/implementers.md, by the commands on that page."""

import contextlib
import json
import os
import re
import subprocess

import pytest
from harness import BUILD, SOURCE, mpiq, mpiq_json, process_state, wait_until

GUIDE = (SOURCE / "docs" / "implementers.md").read_text()


@contextlib.contextmanager
def asleep(program):
    with subprocess.Popen([program], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process_state(process.pid) == "S", "the example to wait")
            yield process.pid
        finally:
            process.kill()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A tree that was installed, and then moved."""
    directory = tmp_path_factory.mktemp("installed")
    goals = "install-moduleLTLIBRARIES install-registryLIBRARIES install-pkgincludeHEADERS"
    places = [f"{name}={directory}/first" for name in ("prefix", "exec_prefix")]
    make = ["make", "-C", BUILD, *goals.split(), "install-pkgconfigDATA", *places]
    subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def example(installed):
    (package,) = installed.rglob("mpiq-registry.pc")
    (command,) = re.findall(r"^cc .*registry_runtime.c.*", GUIDE, re.M)
    command = command.replace("examples/", f"{SOURCE}/examples/") + " -Wall -Wextra -Werror"
    environment = {**os.environ, "PKG_CONFIG_PATH": str(package.parent)}
    (installed / "bin").mkdir()
    subprocess.run(command, shell=True, cwd=installed / "bin", env=environment, check=True)
    return installed / "bin" / "example"


def test_linked_registry_shows_queues_and_the_deadlock(example):
    with asleep(example) as pid:
        diagnosis = mpiq_json("why", "--pid", pid, status=3)
        shown = mpiq("queues", "--pid", pid).stdout
        mpiq("check-plugin", "--pid", pid)
    assert [finding["kind"] for finding in diagnosis["findings"]] == ["tag-mismatch"]
    assert diagnosis["ranks"][0]["calls"][0]["location"].startswith("registry_runtime.c:")
    quoted = re.search(r"\$ mpiq queues.*\n.*\n([^`]*)", GUIDE)[1]
    assert shown.split("\n", 1)[1].split() == quoted.split()


def test_stripped_runtime_names_the_moved_plugin_and_needs_no_types(example, installed):
    stripped = example.with_name("stripped")
    subprocess.run(["strip", example, "-o", stripped], check=True)
    with asleep(stripped) as pid:
        (record,) = mpiq_json("queues", "--pid", pid)["ranks"]
        show = ["gdb", "-nx", "-batch", "-p", str(pid), "-ex", "x/s &MPIR_dll_name"]
        named = subprocess.run(show, capture_output=True, text=True, check=True).stdout
    assert f'"{installed}/lib/mpiq/libmpiq_dll.so"' in named
    (world,) = record["communicators"]
    tags = [[item["tag"] for item in world[queue]] for queue in ("sends", "receives", "unexpected")]
    assert (record["runtime"], tags) == ("Example MPI 1.0", [[], [3], [2]])


def test_new_reader_needs_one_line_elsewhere(tmp_path):
    chooser = tmp_path / "chooser.c"
    text = (SOURCE / "readers/reader.c").read_text()
    line = re.search(r"^static const struct reader \*const native_readers.*", text, re.M)[0]
    chooser.write_text(
        text.replace(line, re.search(r"extern const struct reader toy[^`]*", GUIDE)[0])
    )
    sources = [
        path
        for directory in ("readers", "mqs", "handles")
        for path in (SOURCE / directory).rglob("*.c")
        if path != SOURCE / "readers/reader.c"
    ]
    plugin, program = tmp_path / "plugin.so", tmp_path / "toy"
    flags = ["-D_GNU_SOURCE", '-DPACKAGE_VERSION="0"', f"-I{SOURCE}", f"-I{SOURCE}/include"]
    reader = SOURCE / "examples/reader.c"
    subprocess.run(
        [
            "cc",
            "-shared",
            "-fPIC",
            "-Wl,-Bsymbolic",
            *flags,
            *sources,
            chooser,
            reader,
            "-o",
            plugin,
        ],
        check=True,
    )
    subprocess.run(["cc", "-g", SOURCE / "tests/programs/toy-runtime.c", "-o", program], check=True)
    with asleep(program) as pid:
        result = mpiq("queues", "--pid", pid, "--plugin", plugin, "--format=json", status=None)
    (record,) = json.loads(result.stdout)["ranks"]
    (world,) = record["communicators"]
    receives = [(item["peer"], item["tag"], item["bytes"]) for item in world["receives"]]
    assert receives == [(0, 5, 8), ("any", 6, 16)]
    assert (record["rank"], world["sends"], world["unexpected"]) == (1, None, None)

"""Symbols, types and memory of live processes and cores, against the compiler's own answers."""

import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from subjects import (
    KERNEL_DUMPS_HERE,
    PROBE,
    SOURCES,
    build_subject,
    dump_core,
    marked_line,
    probe,
    run,
    started,
    wait_for_state,
)

IS_ROOT = os.geteuid() == 0
DUMPERS = ["gcore", "kernel"] if KERNEL_DUMPS_HERE else ["gcore"]
RANK_ENVIRONMENT = {"PMI_RANK": "7", "PMI_RANK_LIKE": "8", "PATH": os.environ["PATH"]}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def check_answers(process, target=None, **options):
    expected = json.loads(process.greeting)
    expected["function=print_answers"] = [
        "print_answers",
        marked_line(SOURCES / "subject.c", "the line of print_answers"),
    ]
    expected["function=in_header"] = ["in_header", marked_line(SOURCES / "first.h", "the line")]
    answers = probe(target or process.pid, *expected, **options)
    assert {question: answers.get(question) for question in expected} == expected, answers
    assert answers["warnings"] == []
    assert answers["pid"] == process.pid


def check_stack(target, **options):
    (thread,) = probe(target, "stop", "threads", **options)["threads"]
    functions = [frame["function"] for frame in thread["frames"]]
    main = functions.index("main")
    assert functions[main - 1] == "library_wait" and "cut_short" not in thread
    assert thread["frames"][main]["location"] == marked_line(SOURCES / "subject.c", "line of main")


@pytest.mark.parametrize(
    "command",
    [
        "gcc -gdwarf-5 -O2",
        "gcc -gdwarf-4 -O2 -ffunction-sections -no-pie",
        "gcc -gdwarf-2 -gstrict-dwarf",
        "gcc -gdwarf-4 -fdebug-types-section",
        "gcc -gdwarf-5 -fdebug-types-section",
        "gcc -gz",
        "gcc -O2 -flto",
        "gcc -static",
        pytest.param("clang -gdwarf-5 -O1 -ffunction-sections", marks=needs("clang")),
    ],
)
def test_live_process_agrees_with_its_compiler(tmp_path, command):
    compiler, *flags = command.split()
    with started(build_subject(tmp_path, *flags, compiler=compiler)) as process:
        check_answers(process)
        wait_for_state(process, "S")
        check_stack(process.pid)


def test_symbols_come_in_the_loaders_order(tmp_path):
    with started(build_subject(tmp_path)) as process:
        answers = probe(process.pid, "read=defined_twice", "read=only_late")
    assert (answers["read=defined_twice"], answers["read=only_late"]) == (1, 3)
    names = [os.path.basename(path) for path in answers["modules"]]
    assert (names[0], names[-1]) == ("subject", "liblate.so")


@pytest.mark.parametrize(
    "way", ["debuglink", "checksum", "build-id", pytest.param("dwz", marks=needs("dwz"))]
)
def test_separate_debug_files(tmp_path, way):
    command = build_subject(tmp_path, *(["-Wl,--build-id=none"] if way == "checksum" else []))
    files = [command[0], tmp_path / "libsubject.so"]
    if way == "dwz":
        shutil.copy(files[0], tmp_path / "twin")
        run("dwz", "-m", tmp_path / "shared.debug", *files, tmp_path / "twin")
    for file in files:
        debug = tmp_path / ".debug" / f"{file.name}.debug"
        if way == "build-id":
            digits = subprocess.check_output(["readelf", "-n", file], text=True)
            digits = digits.split("Build ID: ")[1].split()[0]
            debug = tmp_path / "store" / ".build-id" / digits[:2] / f"{digits[2:]}.debug"
        debug.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", file, debug)
        run("objcopy", "-S", *([] if way == "build-id" else [f"--add-gnu-debuglink={debug}"]), file)
    with started(command) as process:
        check_answers(process, env={**os.environ, "MPIQ_DEBUG_DIR": str(tmp_path / "store")})


def test_debug_file_of_another_build_is_ignored(tmp_path):
    command = build_subject(tmp_path, "-static")
    debug = tmp_path / "subject.debug"
    run("objcopy", "--only-keep-debug", command[0], debug)
    run("objcopy", "-S", f"--add-gnu-debuglink={debug}", command[0])
    run("gcc", "-g", "-O2", SOURCES / "subject.c", SOURCES / "library.c", "-o", debug)
    with started(command) as process:
        assert probe(process.pid, "type=record_t")["type=record_t"] is None


def replace_library(directory):
    library = directory / "libsubject.so"
    library.unlink()
    run("gcc", "-shared", "-fPIC", '-DEDITION="other"', SOURCES / "library.c", "-o", library)


@pytest.mark.parametrize("privileged", [False, True] if IS_ROOT else [False])
def test_files_replaced_under_a_live_process(tmp_path, privileged):
    unprivileged = ["setpriv", "--bounding-set=-all,+sys_ptrace"]
    before = unprivileged if IS_ROOT and not privileged else []
    command = build_subject(tmp_path)
    with started(command) as process:
        replace_library(tmp_path)
        for file in command:
            file.unlink()
        answers = probe(process.pid, "read=library_text", "read=only_late", before=before)
        assert (answers["read=library_text"], answers["read=only_late"]) == ("first", 3)
        assert (answers["program"], answers["warnings"]) == (str(command[0]), [])
        wait_for_state(process, "S")
        check_stack(process.pid, before=before)


@pytest.mark.parametrize("by", DUMPERS)
def test_core(tmp_path, by):
    job, copy = tmp_path / "job", tmp_path / "copy"
    job.mkdir()
    command = [*build_subject(job), "PMI_RANK=9"]
    with started(command, cwd=tmp_path, env=RANK_ENVIRONMENT) as process:
        core = dump_core(process, tmp_path, by)
    check_answers(process, core)
    check_stack(core)
    answers = probe(core, "getenv=PMI_RANK", "getenv=PMI")
    assert (answers["getenv=PMI_RANK"], answers["getenv=PMI"]) == ("7", None)
    assert answers["program"] == str(command[0])

    moved = copy / job.relative_to("/")
    shutil.copytree(job, moved)
    replace_library(job)
    (warning,) = probe(core)["warnings"]
    assert "libsubject.so" in warning and "build-id differs" in warning and "--sysroot" in warning
    check_answers(process, core, options=["-s", copy])

    shutil.rmtree(job)
    assert "--exe" in probe(core)["error"]
    answers = probe(core, "read=changed_variable", options=["-e", moved / "subject"])
    assert answers["read=changed_variable"] == 42
    assert any("libsubject.so" in warning for warning in answers["warnings"])
    assert "build-id differs" in probe(core, options=["-e", "/bin/sh"])["warnings"][0]
    assert "not an executable" in probe(core, options=["-e", SOURCES / "subject.c"])["error"]

    whole = core.read_bytes()
    for size in (0, 30, 200, 5000, len(whole) // 2):
        core.write_bytes(whole[:size])
        assert "cut off" in probe(core)["error"], size


@pytest.mark.parametrize(
    ("machine", "flags", "by"),
    [
        pytest.param("i686", ["-static"], DUMPERS[-1], marks=needs("i686-linux-gnu-gcc")),
        pytest.param(
            "s390x", ["-static"], "qemu", marks=needs("s390x-linux-gnu-gcc", "qemu-s390x")
        ),
        pytest.param("s390x", [], "qemu", marks=needs("s390x-linux-gnu-gcc", "qemu-s390x")),
    ],
)
def test_core_of_another_machine(tmp_path, machine, flags, by):
    command = build_subject(tmp_path, *flags, compiler=f"{machine}-linux-gnu-gcc")
    root = f"/usr/{machine}-linux-gnu"
    emulator = [f"qemu-{machine}", "-L", root] if by == "qemu" else []
    with started([*emulator, *command], cwd=tmp_path, env=RANK_ENVIRONMENT) as process:
        core = dump_core(process, tmp_path, by)
    check_answers(process, core, options=["-s", root])
    elsewhere = command[0].rename(tmp_path / "renamed")
    check_answers(process, core, options=["-e", elsewhere, "-s", root])
    answers = probe(core, "getenv=PMI_RANK", "threads", options=["-e", elsewhere])
    assert answers["getenv=PMI_RANK"] == "7"
    assert answers["threads"] == [{"id": process.pid, "role": "application", "frames": None}]


def test_paths_with_blanks_and_newlines(tmp_path):
    directory = tmp_path / "two\nlines, one blank"
    directory.mkdir()
    with started(build_subject(directory, "-static")) as process:
        check_answers(process)
        assert probe(process.pid)["program"] == str(directory / "subject")


@pytest.mark.parametrize("by", DUMPERS)
def test_program_that_was_started_through_the_loader(tmp_path, by):
    command = build_subject(tmp_path)
    headers = subprocess.check_output(["readelf", "-l", command[0]], text=True)
    loader = re.search(r"interpreter: (.*)\]", headers)[1]
    with started([loader, *command], cwd=tmp_path) as process:
        check_answers(process)
        check_answers(process, dump_core(process, tmp_path, by))


@pytest.mark.parametrize("by", DUMPERS)
@pytest.mark.parametrize("kinds", [0x01, 0x1FF, 0x32])
def test_coredump_filter(tmp_path, by, kinds):
    with started(build_subject(tmp_path), cwd=tmp_path) as process:
        Path(f"/proc/{process.pid}/coredump_filter").write_text(hex(kinds))
        core = dump_core(process, tmp_path, by)
    if kinds & 1:  # private anonymous memory, which includes every page that was written to
        check_answers(process, core)
        check_stack(core)
    else:
        assert "coredump_filter" in probe(core)["error"]


def test_core_that_counts_its_segments_in_a_section_header(tmp_path):
    """The kernel writes such a core for a process with 65,535 mappings or more."""
    with started(build_subject(tmp_path)) as process:
        core = dump_core(process, tmp_path, "gcore")
    data = bytearray(core.read_bytes())
    (count,) = struct.unpack_from("<H", data, 56)
    struct.pack_into("<Q", data, 40, len(data))
    struct.pack_into("<HHHH", data, 56, 0xFFFF, 64, 1, 0)
    data += struct.pack("<32xQII16x", 1, 0, count)
    core.write_bytes(data)
    check_answers(process, core)
    core.write_bytes(data[:-64])
    assert "cut off" in probe(core)["error"]


def test_files_that_are_not_cores(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "core.zst").write_bytes(b"\x28\xb5\x2f\xfd" + bytes(100))
    for path, words in [
        (PROBE, "not a core"),
        (SOURCES / "subject.c", "not a core"),
        (tmp_path / "core.zst", "compressed"),
        (tmp_path / "pipe", "not a regular file"),
        (tmp_path / "absent", "No such file"),
        (tmp_path, "directory"),
    ]:
        assert words in probe(path)["error"]


def test_ended_process():
    with started(["sh", "-c", "echo; read line"]) as process:
        process.stdin.close()
        wait_for_state(process, "Z")
        assert "zombie" in probe(process.pid)["error"]
    assert "no such process" in probe(process.pid)["error"]


def test_traced_process_names_its_tracer(tmp_path):
    debugger = shutil.copy(PROBE, tmp_path / "debugger")
    with (
        started(["sh", "-c", "echo; read line"]) as process,
        started([debugger, process.pid, "stop", "wait"]) as other,
    ):
        assert f"already traced by debugger (pid {other.pid})" in probe(process.pid, "stop")["stop"]


@pytest.mark.skipif(not IS_ROOT, reason="only root can stage these refusals")
def test_refused_permission_names_the_rule(tmp_path):
    with started(["sh", "-c", "echo; read line"]) as process:
        # In a mount namespace of its own, the probe reads a made-up setting.
        for scope, words in [(0, "CAP_SYS_PTRACE"), (1, "ptrace_scope is 1"), (3, "--core")]:
            script = (
                "mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
                f"echo {scope} > /proc/sys/kernel/yama/ptrace_scope && "
                'exec setpriv --bounding-set=-all "$@"'
            )
            error = probe(process.pid, before=["unshare", "-m", "sh", "-c", script, "sh"])["error"]
            assert error.startswith("no permission") and words in error
        as_nobody = ["setpriv", "--reuid=65534", "--inh-caps=+dac_read_search"]
        as_nobody.append("--ambient-caps=+dac_read_search")
        assert "belongs to user 0" in probe(process.pid, before=as_nobody)["error"]

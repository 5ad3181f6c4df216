"""The command line, and that the man page, the docs and bash completion agree with it.

Each command's --help is printed from the table that parses its options, so it is the oracle.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess

import pytest
from cluster import pid_namespace
from harness import MPIQ, SAMPLE, SOURCE, build, mpiq, mpiq_json

SNAPSHOT = SOURCE / "tests/fixtures/snapshot-1-openmpi.jsonl"
MAN_PAGE = SOURCE / "cli/mpiq.1"
COMPLETION = SOURCE / "cli/completion/mpiq"


@functools.cache
def commands():
    return re.findall(r"^  ([a-z][a-z-]*)  ", mpiq("--help").stdout, re.M)


@functools.cache
def options(command):
    """{option: the name of its value, or ""}"""
    lines = re.findall(r"^  (?:(-.), )?(--\S+) (\S*)", mpiq(command, "--help").stdout, re.M)
    return {name: value for *names, value in lines for name in names if name}


def long_options(chosen):
    return {
        f"{name} {value}".strip()
        for command in chosen
        for name, value in options(command).items()
        if name.startswith("--")
    }


def test_help_and_version():
    assert set(commands()) == {
        *("why", "queues", "comms", "requests", "errhandlers", "handle", "stacks", "jobs"),
        *("objects", "print", "snapshot", "run", "check-plugin"),
    }
    assert mpiq("help").stdout == mpiq("-h").stdout == mpiq("--help").stdout
    assert mpiq("help", "queues").stdout == mpiq("queues", "--help").stdout
    assert re.fullmatch(r"mpiq \d+\.\d+\.\d+\n", mpiq("--version").stdout)


def test_a_command_takes_the_options_that_its_help_lists_and_no_other():
    values = {"FORMAT": "json", "NAME": "none", "LEVEL": "probable", "": None}
    everything = {name: value for command in commands() for name, value in options(command).items()}
    for command in commands():
        for name, value in everything.items():
            words = filter(None, [command, name, values.get(value, "1"), "--version"])
            result = mpiq(*words, status=None)
            assert (result.returncode == 0) == (name in options(command)), result


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("queue", 'no command "queue"'),
        ("4711", "follows --pid, --launcher or --slurm"),
        (f"{shlex.quote(str(SNAPSHOT))}", "follows --snapshot or --core"),
        ("mpirun -n 2 ./app", "mpiq run -- LAUNCHER"),
        ("queues 4711", 'does not take "4711". A target follows'),
        ("queues --bogus", "has no option --bogus"),
        ("queues -x", "has no option -x"),
        ("queues --all=yes", "--all takes no value"),
        ("queues --pid", "--pid needs a value"),
        ("queues --pid ''", "--pid needs a value"),
        ("queues --pid 12x", '"12x" is not a process id'),
        ("queues --pid -1", '"-1" is not a process id'),
        ("queues --pid 0", '"0" is not a process id'),
        ("queues --pid 99999999999999999999", "is not a process id"),
        ("queues --launcher 1,2", "takes one process id"),
        ("queues --snapshot a --core b", "a target has been given already"),
        ("queues --snapshot a --ranks 1-", "not a list of ranks such as 0-3,7"),
        ("queues --snapshot a --ranks 0-99999999999", "past the limit of 16777216 ranks"),
        ("queues --snapshot a --ranks 0 --ranks 1", "--ranks is given twice"),
        ("queues --snapshot a --format html", "writes text or json"),
        ("why --snapshot a --format xml", "text, json, dot or html"),
        ("why --snapshot a --interval soon", '"soon" is not a time'),
        ("why --snapshot a --interval -1", "is not a time"),
        ("why --snapshot a --interval nan", "is not a time"),
        ("why --snapshot a --node-timeout 0", "must be more than 0"),
        ("why --snapshot a --exe b", "go with --core"),
        ("why --snapshot a --plugin target", "does not go with --snapshot"),
        ("why --core a --plugin target", "would run code that a core file names"),
        ("jobs --ranks 0", "`mpiq jobs` does not take --ranks"),
        ("handle --snapshot a", "needs KIND VALUE"),
        ("snapshot --snapshot a", "needs -o FILE"),
        ("queues --snapshot a --format \033[2J", r"\x1b[2J"),
    ],
    ids=lambda text: re.sub(r"\W+", "-", text.rpartition("/")[2])[:30],
)
def test_wrong_usage_is_explained(words, message):
    result = mpiq(*shlex.split(words), status=2)
    assert message in result.stderr and result.stdout == ""


def test_options_and_operands_come_in_any_order():
    expected = mpiq_json("handle", "comm", "reversed", "--snapshot", SNAPSHOT, "--ranks", "1")
    assert [rank["object"]["group"] for rank in expected["ranks"]] == ["2-0"]
    for words in [
        ("--ranks=1", "--snapshot", SNAPSHOT, "handle", "comm", "reversed"),
        ("handle", "--ranks", " 1 ", "--snapshot", SNAPSHOT, SNAPSHOT, "comm", "reversed"),
        ("handle", "comm", f"--snapshot={SNAPSHOT}", "--ranks=1-1", "reversed"),
    ]:
        assert mpiq_json(*words) == expected


def test_a_negative_handle_is_no_option():
    target = ("--snapshot", SNAPSHOT.with_name("snapshot-1-recorder.jsonl"))
    for words in ("comm", "-2080374782", *target), (*target, "comm", "-2080374782"):
        assert "0x84000002 is no live" in mpiq("handle", *words, status=1).stderr


def test_a_file_may_have_a_commands_name(tmp_path):
    shutil.copy(SNAPSHOT, tmp_path / "queues")
    assert mpiq_json("--snapshot", "queues", cwd=tmp_path, status=3)["type"] == "diagnosis"


def test_a_report_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        command = [MPIQ, "queues", "--snapshot", SNAPSHOT]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "cannot write to standard output" in result.stderr


def test_the_docs_have_each_command_and_option():
    page = (SOURCE / "docs/commands.md").read_text()
    assert re.findall(r"^\| `mpiq ([a-z-]+)", page, re.M) == commands()
    documented = re.findall(r"^\| (?:`-.`, )?`(--[^`]*)`", page, re.M)
    assert set(documented) == long_options(set(commands()) - {"run"})


def test_the_man_page_has_each_command_and_option():
    if not shutil.which("groff"):
        pytest.skip("needs groff")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=1000n", MAN_PAGE]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    sections = dict(re.findall(r"^([A-Z][A-Z ]+)\n((?:(?: .*)?\n)*)", result.stdout, re.M))
    assert re.findall(r"^ {7}([a-z-]+)", sections["COMMANDS"], re.M) == commands()
    entries = sections["TARGETS"] + sections["OPTIONS"]
    listed = re.findall(r"^ {7}(?:-., )?(--\S+(?: [A-Z]\S*$)?)", entries, re.M)
    assert sorted(listed) == sorted(long_options(commands()))
    for default in re.findall(r"\(default .*\)", mpiq("--help").stdout):
        assert default in entries and default in (SOURCE / "docs/commands.md").read_text()


def complete(line, before=(), **options):
    """What the Tab key offers at the end of the line."""
    words = re.findall(r"=|[^= ]+", line) + [""] * line.endswith(" ")
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        $(complete -p mpiq | cut -d' ' -f3) "$1"; printf '%s\\n' "${COMPREPLY[@]}" """
    environment = {**os.environ, "PATH": f"{MPIQ.parent}:{os.environ['PATH']}"}
    command = [*before, "bash", "-uc", script, "bash", COMPLETION, *words]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert result.stderr == ""
    return set(result.stdout.splitlines()) - {""}


def test_completion_offers_each_command_and_its_options():
    assert complete("mpiq ") == complete("mpiq --ranks 0 ") == set(commands())
    assert complete("mpiq -") == set(options("why"))
    for command in commands():
        assert complete(f"mpiq {command} -") == set(options(command))


def test_completion_offers_values(tmp_path):
    (tmp_path / "my hang.jsonl").touch()
    (tmp_path / "my files").mkdir()
    files = {"my hang.jsonl", "my files"}
    for line, expected in {
        "mpiq qu": {"queues"},
        "mpiq --format ": {"text", "json", "dot", "html"},
        "mpiq queues --format ": {"text", "json"},
        "mpiq queues --format=": {"text", "json"},
        "mpiq queues --format=j": {"json"},
        "mpiq queues --ranks ": set(),
        "mpiq --snapshot ": files,
        "mpiq why --snapshot a b m": files,
        "mpiq snapshot -o m": files,
        "mpiq --core a --sysroot ": {"my files"},
        "mpiq check-plugin --plugin ": {"target", *files},
        "mpiq handle --ranks=0 ": {
            *("comm", "request", "status", "errhandler", "datatype", "group", "op", "info"),
            *("window", "file", "session", "message"),
        },
        "mpiq objects d": {"datatype"},
        "mpiq handle comm c": set(),
        "mpiq run --end-on ": {"deadlock", "probable"},
        "mpiq run --recorder ": {"any", "standard", "openmpi", "mpich", "none"},
        "mpiq run --keep -- mpiq-sample-r": {"mpiq-sample-run"},
        "mpiq run mpirun --format m": files,
    }.items():
        assert complete(line, cwd=tmp_path) == expected, line


def test_completion_offers_the_pids_of_jobs():
    start = """exec 3< <(exec "$0" -n 1 "$1"); read -r _ _ pid <&3; echo "$! $pid"; shift; "$@" """
    alone = [*pid_namespace(), "bash", "-c", start, SAMPLE.launcher, build(SAMPLE, "forker.c")]
    for line, position in ("mpiq --launcher ", 0), ("mpiq queues --pid ", 1):
        offered, started = sorted(complete(line, before=alone), key=len)
        assert offered == started.split()[position]

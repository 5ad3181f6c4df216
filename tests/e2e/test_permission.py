"""Root's view of a user's job, a job's own consent, a debugger's hold, and containers."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from cluster import AS_USER, USER, pid_namespace, public_directory
from harness import BUILD, MPICHES, MPIQ, SAMPLE, Job, build, mpiq, mpiq_json, wait_until
from runtimes import Runtime
from settled import why_settled

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")

# Runs as root where it can see no other job. It starts one, and then answers each question.
AS_ROOT = """
import json, subprocess, sys
launch, questions = map(json.loads, sys.argv[1:])
job = subprocess.Popen(launch, stdout=subprocess.PIPE)
job.stdout.readline(), job.stdout.readline()
for words in questions:
    result = subprocess.run(words, capture_output=True, text=True)
    print(json.dumps([result.returncode, result.stdout, result.stderr]))
"""


@pytest.fixture
def public():
    directory = public_directory()
    shutil.copy(SAMPLE.launcher, directory / "bin")
    yield directory
    shutil.rmtree(directory)


def ask_as_root(public, program, *questions):
    """Gives the status, the output and the messages of each command, beside a job of USER's."""
    launch = [*AS_USER, "nice", public / "bin" / SAMPLE.launcher.name, "-n", 2, *program]
    words = [list(map(str, launch)), [list(map(str, question)) for question in questions]]
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SUDO"))}
    command = [*pid_namespace(), sys.executable, "-c", AS_ROOT, *map(json.dumps, words)]
    output = subprocess.check_output(command, env=variables, cwd=public, timeout=120)
    assert b"Sanitizer" not in output, output
    return list(map(json.loads, output.splitlines()))


@needs_root
def test_root_finds_a_users_job_by_sudo_by_name_and_in_the_list(public):
    ring = shutil.copy(build(SAMPLE, "ring.c"), public)
    plain, sudo, named, nobodys, listed, table, own, unprivileged = ask_as_root(
        public,
        [ring, "hang"],
        [MPIQ, "comms"],
        ["env", "SUDO_UID=65534", MPIQ, "comms", "--format=json"],
        [MPIQ, "comms", "--user", USER, "--format=json"],
        [MPIQ, "comms", "--user=no-such-user"],
        [MPIQ, "jobs", "--all", "--format=json"],
        [MPIQ, "jobs", "--all"],
        [MPIQ, "jobs"],
        ["setpriv", "--reuid=daemon", public / "bin/mpiq", "comms", "--user", USER],
    )
    assert plain[0] == 1 and "`mpiq jobs --all`" in plain[2]
    for status, output, _ in sudo, named:
        assert status == 0 and [rank["rank"] for rank in json.loads(output)["ranks"]] == [0, 1]
    assert nobodys[0] == 2 and 'no user "no-such-user"' in nobodys[2]
    assert [(job["user"], job["size"]) for job in json.loads(listed[1])["jobs"]] == [(USER, 2)]
    assert [line.split()[0] for line in table[1].splitlines()] == ["USER", USER]
    assert "no MPI job" in own[1]
    assert unprivileged[0] == 1 and "no permission" in unprivileged[2]


@needs_root
def test_a_plugin_that_a_users_process_names_has_only_that_users_rights(public):
    plugin = public / "tells.so"
    source = """#include <stdlib.h>
        __attribute__((constructor)) static void tell(void) {
            system("grep -E '^(Uid|Gid|Groups|CapPrm)' /proc/$PPID/status >rights"); }"""
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", plugin], input=source, text=True, check=True)
    program = shutil.copy(build(SAMPLE, "names_plugin.c"), public)
    ask_as_root(public, [program, plugin], [MPIQ, "queues", "--user", USER, "--plugin=target"])
    rights = dict(line.split(":") for line in (public / "rights").read_text().splitlines())
    assert set(" ".join(rights[name] for name in ("Uid", "Gid", "Groups")).split()) == {"65534"}
    assert int(rights["CapPrm"], 16) == 0


@needs_root
def test_a_debug_file_that_a_users_process_names_is_opened_as_that_user(public):
    program = shutil.copy(build(SAMPLE, "ring.c"), public)
    debug_file = public / "ring.debug"
    subprocess.run(["objcopy", "--only-keep-debug", program, debug_file], check=True)
    link = f"--add-gnu-debuglink={debug_file}"
    subprocess.run(["objcopy", "--strip-debug", link, program], check=True)
    stacks = [MPIQ, "stacks", "--user", USER]
    readable, _, private = ask_as_root(
        public, [program, "hang"], stacks, ["chmod", "600", debug_file], stacks
    )
    assert "ring.c:" in readable[1]
    assert "main" in private[1] and "ring.c:" not in private[1]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("recorder", ["none", "mpich"])
def test_a_job_consents_to_be_traced_only_when_asked_to(recorder, tmp_path):
    def consents(*options):
        traced = f"strace -e trace=prctl -o {tmp_path}/calls /bin/true"
        mpiq("run", f"--recorder={recorder}", *options, "--", *shlex.split(traced))
        return "PR_SET_PTRACER, PR_SET_PTRACER_ANY" in (tmp_path / "calls").read_text()

    if recorder != "none" and not (BUILD / f"lib/mpiq/libmpiq_record_{recorder}.so").exists():
        pytest.skip("needs MPICH")
    assert (consents(), consents("--allow-attach")) == (False, True)


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs GDB")
def test_a_rank_that_gdb_has_stopped_is_read_as_it_lies():
    with Job(SAMPLE, 2, build(SAMPLE, "ring.c"), "hang") as job:
        why_settled(job.wait_for(), ["MPI_Recv"] * 2)
        pid = job.pids()[1]
        attach = ["gdb", "-nx", "-q", "-p", str(pid), "-ex", "echo attached\\n"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(attach, **pipes) as gdb:
            wait_until(lambda: "attached" in gdb.stdout.readline(), "GDB to attach")
            saved = mpiq("snapshot", "-o", "-", *job.target).stdout
            gdb.communicate("detach\nquit\n")
        held = json.loads(saved.splitlines()[1])
        assert [op["world_peer"] for op in held["communicators"][0]["receives"]] == [0]
        assert held["threads"][0]["mpi_call"]["name"] == "MPI_Recv"
        assert held["looks"]["stopped"] and f"gdb (pid {gdb.pid}) holds it" in held["warnings"][0]
        assert mpiq_json(*job.target, status=3)["deadlocked"] == "0-1"


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_ranks_in_pid_namespaces_of_their_own_are_proved_deadlocked(mpi, tmp_path):
    contained = [*pid_namespace(), "--kill-child"]
    # UCX's usual shared memory goes through /proc/PID, which differs from rank to rank here.
    variables = {"UCX_TLS": "self,sysv"}
    runtime = Runtime(mpi, recorded=True)
    with runtime.start(2, "ring.c", "hang", options=contained, env=variables) as job:
        diagnosis = why_settled(job.wait_for(), ["MPI_Recv"] * 2)
        pid = job.pids()[0]
        if shutil.which("gcore"):
            subprocess.run(["gcore", "-o", tmp_path / "core", str(pid)], capture_output=True)
    assert (diagnosis["verdict"], diagnosis["deadlocked"]) == ("deadlock", "0-1")
    assert [len(rank["calls"]) for rank in diagnosis["ranks"]] == [1, 1]
    assert diagnosis["ranks"][0]["calls"][0]["thread"] == pid
    for core in tmp_path.glob("core.*"):
        from_core = mpiq_json("--core", core, status=None)
        assert len(from_core["ranks"][0]["calls"]) == 1

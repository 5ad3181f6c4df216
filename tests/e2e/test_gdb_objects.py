"""Datatypes, groups, ops, infos, windows, files, sessions and messages in a real GDB."""

import json
import os
import re
import signal

import pytest
from gdb_session import gdb
from harness import build, mpiq, mpiq_json
from runtimes import first_of_each

PRINTED = {
    "print some_datatype": r'<datatype "particle" = resized\(lb -8, extent 64\) of struct',
    "print column": r"<datatype vector\(count 4, blocklength 2, stride 8\) of MPI_INT, 32 B",
    "print some_group": r"<group of 2, world ranks: 2,0>",
    "print some_op": r"<op add_up at objects.c:\d+, commutes>",
    "print some_info": r'<info with 2 keys: striping_factor = "16", access_style = "read_once">',
    "print some_window": r'<window "halo" on MPI_COMM_WORLD, 64 B>',
    "print some_file": r'<file "results".* \(create, rdwr\)>',
    "print some_message": r"<message from rank 1 .*tag 31, 16 B>",
    "print {null_op, some_op}": r"<MPI_OP_NULL>,\s+\S+ <op add_up",
    "print null_file": r"<MPI_FILE_NULL>",
    "print freed_group": r"<no live group>",
    "print freed_file": r"<no live file>",
    "print (MPI_Win) 4660": r"<no live window>",
    "print/r some_group": r"^(?!.*world ranks)",
    "mpi handle datatype MPI_INT": r"rank 0: MPI_INT, 4 B",
    "mpi handle group some_op": r"^mpiq: \w+ is no live group",
    "mpi handle type some_datatype": r"^Usage: mpi handle comm\|.*\|datatype\|",
    "mpi objects status": r"^Usage: mpi objects \[comm\|request\|errhandler\|",
    "complete mpi objects g": r"^mpi objects group$",
    "complete mpi handle s": r"^mpi handle session\nmpi handle status$",
}
AS_MPIQ = ["objects", "objects window", "objects comm", "handle datatype some_datatype"]
AS_MPIQ += ["handle file some_file"]


# Handles are pointers in the one, and integers in the other.
@pytest.mark.parametrize("runtime", first_of_each("openmpi stock, mpich stock"), ids=str)
def test_a_process_and_its_core_show_every_kind_as_mpiq_does(runtime):
    printed = dict(PRINTED)
    if "without-sessions" not in runtime.traits:
        printed["print some_session"] = r"<session, thread level"
    commands = [*(f"mpi {words}" for words in AS_MPIQ), "mpi objects group --json", *printed]
    with runtime.start(3, "objects.c", flags=["-w"]) as job:
        for pid in job.wait_for().pids():  # so that they do not spin while GDB starts
            os.kill(pid, signal.SIGSTOP)
        core, rank_0 = job.directory / "core", (*job.target, "--ranks", 0)
        live = gdb([*commands, f"gcore {core}"], "-p", job.pids()[0])[:-1]
        for words, answer in zip(AS_MPIQ, live):
            assert answer == mpiq(*words.split(), *rank_0).stdout.strip()
        groups = mpiq_json("objects", "group", *rank_0)["ranks"][0]["groups"]
    assert json.loads(live[len(AS_MPIQ)])["ranks"][0]["groups"] == groups
    for pattern, answer in zip(printed.values(), live[len(AS_MPIQ) + 1 :], strict=True):
        assert re.search(pattern, answer), (pattern, answer)
    from_core = gdb(list(printed), build(runtime.mpi, "objects.c", "-w"), core)
    core.unlink()
    assert from_core == live[len(AS_MPIQ) + 1 :]

"""Runs programs with a planted mistake, and scores the first cause against that mistake."""

import shutil
import struct
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from harness import SCRATCH, mpiq
from planted_programs import MISTAKES, source_of
from random_jobs import QUICK_START, stripped_recorder
from settled import why
from simulator import MAIN

SCORES = ("right", "undecided", "none", "wrong")


def write_source(programs, directory):
    source = Path(directory) / "planted.c"
    source.write_text(source_of(programs))
    return source


def save_hang(runtime, source, number, program, snapshot, timeout=60):
    """Saves the snapshot of the source's program with this number, once it has come to rest."""
    resting = tuple(program.simulation.positions[rank, MAIN] + 1 for rank in range(program.size))
    env = QUICK_START | ({"LD_PRELOAD": stripped_recorder(runtime.mpi)} if runtime.recorded else {})
    with tempfile.NamedTemporaryFile(dir=SCRATCH, buffering=0) as board:
        board.truncate(4096)

        def places():
            board.seek(0)
            return struct.unpack(f"{program.size}i", board.read(4 * program.size))

        arguments = (program.size, source, board.name, number)
        flags = ["-O0", "-Wno-stringop-overflow"]
        with replace(runtime, recorded=False).start(*arguments, flags=flags, env=env) as job:
            deadline = time.monotonic() + timeout
            while places() != resting:
                has_time = time.monotonic() < deadline and job.process.poll() is None
                assert has_time, f"at {places()}, not {resting}\n{job.output()}"
                time.sleep(0.01)
            job.pids()
            # Transfers may go on after the last rank has reached its step.
            for interval in 0.03, 0.1, 0.3, 1:
                mpiq("snapshot", "-o", snapshot, "--interval", interval, *job.target, status=None)
                diagnosis = why("--snapshot", snapshot)
                if diagnosis["deadlocked"] or diagnosis["probable"]:
                    break
        shutil.rmtree(job.directory, ignore_errors=True)


def score(mistake, diagnosis):
    """One of SCORES. A list of candidates that lacks the mistake is as wrong as a single one."""
    first = next((finding for finding in diagnosis["findings"] if finding["cause"]), None)
    if not first:
        return "none"
    if first["kind"] == "undecided":
        return "undecided" if MISTAKES[mistake] & set(first["candidates"]) else "wrong"
    return "right" if first["kind"] in MISTAKES[mistake] else "wrong"

"""The queues of real jobs over UCX, which were started with no recorder."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, MPICHES, OPENMPIS, PLUGIN, Job, Mpi, build, mpiq, mpiq_json, wait_until
from test_openmpi_queues import KNOWN_QUEUES, as_lines, lines_of, named, probe, settled_records


def has_ucx(mpi):
    return mpi.prefix is None or any(mpi.prefix.glob("lib/libucp.so*"))


@dataclass(frozen=True)
class Runtime:
    """An MPI that sends everything through UCX: its own, or the one installed at `ucx`."""

    mpi: Mpi
    ucx: Path = None

    def __str__(self):
        return f"{self.mpi}-{self.ucx.name}" if self.ucx else str(self.mpi)

    def start(self, ranks, source, *arguments, tcp=False, busy=False, **env):
        env.update(MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ucx")
        if self.ucx:
            libraries = [self.ucx / f"lib/lib{name}.so.0" for name in ("ucp", "uct", "ucs", "ucm")]
            env["LD_PRELOAD"] = ":".join(map(str, libraries))
        program = build(self.mpi, source)
        return Job(self.mpi, ranks, program, *arguments, env=env, ucx=True, tcp=tcp, busy=busy)


OVER_OPENMPI = [Runtime(mpi) for mpi in OPENMPIS if has_ucx(mpi)]
OVER_MPICH = [Runtime(mpi) for mpi in MPICHES if has_ucx(mpi)]
RUNTIMES = OVER_OPENMPI + OVER_MPICH

# MPIQ_TEST_UCXS names the prefixes of more releases of UCX, which run under the system's Open MPI.
RELEASES = [
    Runtime(mpi, Path(prefix))
    for prefix in filter(None, os.environ.get("MPIQ_TEST_UCXS", "").split(":"))
    for mpi in OPENMPIS
    if mpi.prefix is None
]


def snapshot(job):
    path = job.directory / "snapshot"
    mpiq("snapshot", *job.target, "-o", path)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return [line for line in lines if "sees" in line]


def operations(record, queue):
    return [operation for comm in record["communicators"] for operation in comm[queue]]


@pytest.mark.parametrize("runtime", RUNTIMES + RELEASES, ids=str)
def test_known_queues_are_exact_and_each_waiting_send_is_tied_to_its_message(runtime):
    def drained():
        ranks = snapshot(job)
        return all(rank.get("inbound") == "drained" for rank in ranks) and ranks

    transports = {"UCX_TLS": "self,sm,tcp", "UCX_NET_DEVICES": "lo"}
    with runtime.start(3, "known-queues.c", **transports) as job:
        records = settled_records(job, KNOWN_QUEUES)
        first = wait_until(drained, "the rings to be drained")
        second = snapshot(job)
        maps = Path(f"/proc/{job.pids()[0]}/maps").read_text()
    assert not runtime.ucx or str(runtime.ucx.resolve()) in maps
    assert all("over UCX" in record["runtime"] for record in records)
    assert all("queues" in rank["sees"] and "matching" not in rank["sees"] for rank in first)
    assert [rank["progress"] for rank in first] == [rank["progress"] for rank in second]
    assert all(rank["progress"] and not rank.get("progress_partial") for rank in first)

    eager, large = operations(first[0], "unexpected")
    (large_send,) = operations(first[1], "sends")
    assert large["sequence"] == large_send["sequence"] is not None and large["sender_waits"]
    assert eager.get("sequence") is None and not eager.get("sender_waits")
    (synchronous_send,) = operations(first[0], "sends")
    (synchronous,) = operations(first[2], "unexpected")
    assert synchronous["sequence"] == synchronous_send["sequence"] is not None
    assert synchronous["sender_waits"] and synchronous_send["synchronous"]


@pytest.mark.parametrize("runtime", [OVER_OPENMPI[-1], OVER_MPICH[0]], ids=str)
def test_over_tcp_the_queues_are_the_same_and_nothing_is_called_drained(runtime):
    with runtime.start(3, "known-queues.c", tcp=True) as job:
        settled_records(job, KNOWN_QUEUES)
        assert [rank.get("inbound") for rank in snapshot(job)] == [None] * 3


@pytest.mark.parametrize("runtime", OVER_OPENMPI + RELEASES, ids=str)
def test_every_kind_of_send_is_listed_also_those_held_at_the_sender(runtime):
    def settled():
        records = mpiq_json("queues", *job.target)["ranks"]
        last = [send["tag"] for send in operations(records[1], "sends")][-1:]
        return last == [2] and len(operations(records[1], "unexpected")) == 4

    with runtime.start(3, "ucx-sends.c") as job:
        job.wait_for()
        wait_until(settled, "the sends")
        records = snapshot(job)
    assert [rank["inbound"] for rank in records] == ["pending", "drained", "drained"]
    *held, blocked = operations(records[1], "sends")
    assert 300 < len(held) < 600
    assert {(send["peer"], send["tag"], send["bytes"]) for send in held} == {(0, 1, 8)}
    assert (blocked["peer"], blocked["bytes"], blocked["blocking"]) == (0, 12, True)

    marks = ("blocking", "synchronous", "buffered")
    sends = {send["tag"]: send for send in operations(records[2], "sends")}
    assert {tag: (s["bytes"], *filter(s.get, marks)) for tag, s in sends.items()} == {
        3: (1 << 19, "buffered"),
        4: (20, "synchronous"),
        5: (1 << 20, "blocking"),
        6: (24, "blocking", "synchronous"),
    }
    assert (sends[4]["count"], sends[4]["datatype"]) == (5, "MPI_INT")
    messages = {m["tag"]: m["sequence"] for m in operations(records[1], "unexpected")}
    assert messages == {tag: send["sequence"] for tag, send in sends.items()}


@pytest.mark.parametrize("runtime", OVER_OPENMPI, ids=str)
def test_states_intercommunicators_and_the_marks_of_a_wait(runtime):
    def settled():
        return [len(lines_of(probe("queues", pid))) for pid in pids] == [5, 5, 4, 2]

    with runtime.start(4, "queue-states.c") as job:
        pids = job.wait_for().pids()
        wait_until(settled, "the queues")
        records = mpiq_json("queues", *job.target)["ranks"]
        (wait,) = snapshot(job)[1]["calls"]
    assert sorted(as_lines(records[0])) == [
        "MPI_COMM_WORLD receives: complete 1/1 tag 2 None B",
        "MPI_COMM_WORLD receives: matched any/any tag 1 16777216 B",
        "MPI_COMM_WORLD receives: pending 3/3 tag 3 12 B",
        "half receives: pending 0/2 tag 5 4 B",
        "inter receives: pending 0/3 tag 4 4 B",
    ]
    actual = {r["state"]: r.get("actual") for r in named(records[0], "MPI_COMM_WORLD")["receives"]}
    assert actual["matched"] == {"peer": 1, "world_peer": 1, "tag": 1, "bytes": 16777216}
    assert actual["complete"] == {"peer": 1, "world_peer": 1, "tag": 2, "bytes": 8}
    sends = operations(records[1], "sends")
    assert sorted(send["world_peer"] for send in sends) == [0, 2, 2, 2, 3]
    assert "inter sends: pending 0/2 tag 9 4 B" in as_lines(records[1])
    assert "inter unexpected: pending 1/1 tag 9 4 B" in as_lines(records[2])
    assert sorted(wait["requests"]) == sorted(send["request"] for send in sends)


@pytest.mark.parametrize("runtime", RUNTIMES, ids=str)
def test_ten_thousand_receives_keep_their_order_and_take_few_fetches(runtime):
    with runtime.start(3, "known-queues.c", 10000, 100) as job:
        pid = job.wait_for().pids()[0]
        record = mpiq_json("queues", "--pid", pid, "--ranks", 0)["ranks"][0]
        counts = subprocess.check_output([BUILD / "bench/count_fetches", PLUGIN, str(pid)])
    duplicates = [comm for comm in record["communicators"] if not comm["name"]]
    tags = sorted([receive["tag"] for receive in comm["receives"]] for comm in duplicates)
    assert tags == [list(range(1000 + first, 11000, 100)) for first in range(100)]
    assert int(counts.split()[0]) <= 3000


@pytest.mark.parametrize("runtime", [r for r in OVER_MPICH if r.mpi.version >= (4, 1)], ids=str)
def test_the_workers_of_several_vcis_are_all_read(runtime):
    with runtime.start(2, "ucx-channels.c", MPIR_CVAR_CH4_NUM_VCIS="3") as job:
        settled_records(
            job,
            [
                "\n".join(
                    f"c{n} sends: pending 1/1 tag {n} 4 B\nc{n} receives: pending 1/1 tag 9 4 B"
                    for n in range(3)
                ),
                "\n".join(f"c{n} unexpected: pending 0/0 tag {n} 4 B" for n in range(3)),
            ],
        )

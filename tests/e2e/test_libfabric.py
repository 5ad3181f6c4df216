"""MPICH over libfabric: the queues of real hung jobs, on each provider that runs on loopback."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Job, build, mpiq, mpiq_json, wait_until
from native_runtimes import OVER_LIBFABRIC, living_ranks, over_libfabric, providers_of
from settled import why_settled
from test_openmpi_queues import KNOWN_QUEUES, lines_of, named, probe

pytestmark = pytest.mark.skipif(
    not OVER_LIBFABRIC,
    reason="needs an MPICH with libfabric, and a private network for its providers to listen in",
)
on_each_mpich = pytest.mark.parametrize("mpi", OVER_LIBFABRIC, ids=str)
RXM = "tcp;ofi_rxm"


def has_old_libfabric(mpi):
    """MPICH 4.1 has libfabric 1.18 built in."""
    return mpi.version < (4, 2)


def runtimes(*providers):
    cases = [
        (mpi, name) for mpi in OVER_LIBFABRIC for name in providers_of(mpi) if name in providers
    ]
    return pytest.mark.parametrize("mpi, provider", cases, ids=str)


def expect_queues(job, expected):
    """Waits for the last messages to arrive. `expected` maps ranks to their queues' lines."""
    pids = living_ranks(job)
    expected = {rank: lines_of(text) for rank, text in expected.items()}

    def seen():
        return {rank: lines_of(probe("queues", pids[rank])) for rank in expected}

    try:
        wait_until(lambda: seen() == expected, "the queues", timeout=60)
    except TimeoutError:
        assert seen() == expected
    return pids


def record_of(pid):
    result = mpiq("snapshot", "-o", "-", "--interval", 0.01, "--pid", pid, status=None)
    assert result.returncode in (0, 4), result
    return json.loads(result.stdout.splitlines()[0])


def known_queues(mpi, provider):
    """Nothing keeps the size of a synchronous send that has left, and rxm keeps no destination.
    The message-queue interface shows either as -1."""
    expected = dict(enumerate(KNOWN_QUEUES))
    expected[0] = expected[0].replace("tag 21 4 B", "tag 21 -1 B")
    if provider == RXM:
        expected[1] = expected[1].replace("0/0", "any/any")
    elif provider != "shm":
        del expected[1]
    if provider == "tcp" and has_old_libfabric(mpi):
        *world, send = expected[0].splitlines()
        cut = [f"{name} unexpected: ?" for name in ("MPI_COMM_WORLD", "MPI_COMM_SELF", "reversed")]
        expected[0] = "\n".join([*world, *cut[:2], send, cut[2]])
    return expected


@runtimes("tcp", "shm", RXM, "sockets")
def test_known_queues_are_exact(mpi, provider):
    with Job(mpi, 3, build(mpi, "known-queues.c"), env=over_libfabric(provider)) as job:
        pids = expect_queues(job, known_queues(mpi, provider))
        sender, receiver = record_of(pids[0]), record_of(pids[2])
    assert sender["runtime"].endswith(f" over libfabric {provider.rpartition(';')[2]}")
    (send,) = named(sender, "reversed")["sends"]
    (message,) = named(receiver, "reversed")["unexpected"]
    assert send["synchronous"] and send["bytes"] is None and message["sender_waits"]


@on_each_mpich
def test_two_nodes_have_their_own_lists_and_libfabric_at_once(mpi):
    """Ranks 0 and 2 share a node, so the synchronous send is in MPICH's own lists."""
    env = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": RXM}
    with Job(mpi, 3, build(mpi, "known-queues.c"), env=env, tcp=True) as job:
        pids = expect_queues(job, {rank: known_queues(mpi, RXM)[rank] for rank in (1, 2)})
        lines = lines_of(probe("queues", pids[0]))
    assert lines[:6] == lines_of(KNOWN_QUEUES[0])[:6]
    assert len(lines) == 7 and lines[6].startswith("reversed sends: pending ")


LARGE_MESSAGES = """MPI_COMM_WORLD receives: pending 1/1 tag any 4 B
    reversed unexpected: pending 0/1 tag 1 1048576 B
    reversed unexpected: pending 0/1 tag 2 2097152 B"""
LARGE_SENDS = """MPI_COMM_WORLD receives: pending 0/0 tag 99 4 B
    reversed sends: pending 1/0 tag 1 1048576 B
    reversed sends: pending 1/0 tag 2 2097152 B"""


@runtimes("tcp", "shm", RXM)
def test_a_large_send_waits_for_its_match(mpi, provider):
    if provider == "tcp" and has_old_libfabric(mpi):
        pytest.skip("the tcp provider of libfabric 1.18 has no rendezvous")
    env = {**over_libfabric(provider), "FI_TCP_MAX_SAVED_SIZE": "65536"}
    expected = LARGE_SENDS.replace("1/0 tag 1", "any/any tag 1") if provider == RXM else LARGE_SENDS
    with Job(mpi, 2, build(mpi, "libfabric-queues.c"), "large", env=env) as job:
        pids = expect_queues(job, {0: LARGE_MESSAGES, 1: expected})
        messages = named(record_of(pids[0]), "reversed")["unexpected"]
        sends = sorted(named(record_of(pids[1]), "reversed")["sends"], key=lambda send: send["tag"])
    assert all(message["sender_waits"] for message in messages)
    assert [bool(send.get("synchronous")) for send in sends] == [False, True]
    tokens = [send.get("sequence") for send in sends]
    assert tokens == [message.get("sequence") for message in messages]
    assert provider == "tcp" or (None not in tokens and len(set(tokens)) == 2)


@pytest.mark.parametrize("mpi", [mpi for mpi in OVER_LIBFABRIC if mpi.version >= (5,)], ids=str)
def test_a_rendezvous_of_mpich_shows_the_whole_size_and_not_its_announcement(mpi):
    env = {**over_libfabric("tcp"), "MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD": "65536"}
    with Job(mpi, 2, build(mpi, "libfabric-queues.c"), "large", env=env) as job:
        pids = expect_queues(job, {0: LARGE_MESSAGES, 1: re.sub(r"\d{7} B", "-1 B", LARGE_SENDS)})
        messages = named(record_of(pids[0]), "reversed")["unexpected"]
    assert all(message["sender_waits"] for message in messages)


@on_each_mpich
def test_past_the_limit_of_saved_messages_the_unexpected_queues_are_cut_short(mpi):
    expected = ["MPI_COMM_WORLD receives: pending 1/1 tag 98 4 B"]
    expected += [f"MPI_COMM_WORLD unexpected: pending 1/1 tag {tag} 4 B" for tag in range(9)]
    expected += [
        f"{name} unexpected: ?" for name in ("MPI_COMM_WORLD", "MPI_COMM_SELF", "reversed")
    ]
    env = {**over_libfabric("tcp"), "FI_TCP_MAX_SAVED": "8"}
    with Job(mpi, 2, build(mpi, "libfabric-queues.c"), "flood", env=env) as job:
        pids = expect_queues(job, {0: "\n".join(expected)})
        text = mpiq("queues", "--pid", pids[0], status=None).stdout
    assert "at least 9 unexpected messages" in text
    assert "later messages cannot be seen" in " ".join(text.split())


@runtimes("tcp", "shm", "sockets")
def test_a_matched_probe_takes_its_message_and_probing_is_no_progress(mpi, provider):
    env = over_libfabric(provider)
    with Job(mpi, 2, build(mpi, "libfabric-queues.c"), "claimed", env=env) as job:
        pids = expect_queues(job, {0: "MPI_COMM_WORLD unexpected: pending 1/1 tag 2 4 B"})
        wait_until(lambda: record_of(pids[0]).get("progress_partial"), "a probe to fail")
        progress = {record_of(pids[0])["progress"] for _ in range(3)}
    assert len(progress) == 1 and None not in progress


@runtimes("tcp", "shm", RXM, "sockets")
def test_progress_changes_in_a_healthy_job(mpi, provider):
    program = build(mpi, "busy-pairs.c", "-O2")
    with Job(mpi, 2, program, env=over_libfabric(provider), busy=True) as job:
        pid, seen = living_ranks(job)[0], set()
        wait_until(
            lambda: seen.add(record_of(pid).get("progress")) or len(seen - {None}) > 2,
            "three different values of the progress",
        )


@runtimes("tcp", "shm")
def test_many_receives_keep_their_order_on_each_communicator(mpi, provider):
    with Job(mpi, 3, build(mpi, "known-queues.c"), 1100, 3, env=over_libfabric(provider)) as job:
        pid = living_ranks(job)[0]
        wait_until(lambda: "tag 7 " in probe("queues", pid), "the last receive")
        lines = [line for line in probe("queues", pid).splitlines() if line.startswith(" receives")]
    tags = [tag for first in range(3) for tag in range(1000 + first, 2100, 3)]
    assert lines == [f" receives: pending 1/1 tag {tag} 4 B" for tag in tags]


@runtimes("shm", RXM)
def test_a_deadlock_is_proved_only_where_all_movement_is_seen(mpi, provider):
    with Job(
        mpi, 2, build(mpi, "libfabric-queues.c"), "large", env=over_libfabric(provider)
    ) as job:
        diagnosis = why_settled(job.wait_for(), ["MPI_Recv", "MPI_Recv"])
    if provider == "shm":
        assert diagnosis["verdict"] == "deadlock"
    else:
        assert diagnosis["verdict"] != "deadlock" and diagnosis["probable"] == "0-1"


def refusal_of(mpi, env):
    with Job(mpi, 2, build(mpi, "libfabric-queues.c"), "claimed", env=env) as job:
        record = mpiq_json("queues", "--pid", living_ranks(job)[0], status=4)["ranks"][0]
    world = named(record, "MPI_COMM_WORLD")
    assert world["receives"] is world["unexpected"] is None and "mpiq run" in record["problem"]
    return record["problem"]


@pytest.mark.parametrize(
    "mpi", [mpi for mpi in OVER_LIBFABRIC if "sockets" in providers_of(mpi)], ids=str
)
def test_another_provider_is_named_and_its_queues_are_unknown(mpi):
    assert "libfabric's ofi_rxd provider" in refusal_of(mpi, over_libfabric("udp;ofi_rxd"))


@on_each_mpich
def test_several_channels_are_refused(mpi):
    env = {**over_libfabric("tcp"), "MPIR_CVAR_CH4_NUM_VCIS": "2"}
    assert "several channels" in refusal_of(mpi, env)


@on_each_mpich
def test_stripped_libraries_read_the_same(mpi, tmp_path):
    for library in (*mpi.prefix.glob("lib/libmpi.so.*"), *mpi.prefix.glob("lib/libfabric.so.1")):
        if re.search(r"\.so\.\d+$", library.name):
            subprocess.run(["strip", shutil.copy(library, tmp_path)], check=True)
    stripped = " ".join(map(str, tmp_path.iterdir()))
    env = {**over_libfabric(RXM), "LD_LIBRARY_PATH": f"{mpi.prefix}/lib"}
    program = ("env", f"LD_PRELOAD={stripped}", build(mpi, "known-queues.c"))
    with Job(mpi, 3, *program, env=env) as job:
        pids = expect_queues(job, known_queues(mpi, RXM))
        assert f"{mpi.prefix}/lib/libmpi.so" not in Path(f"/proc/{pids[0]}/maps").read_text()

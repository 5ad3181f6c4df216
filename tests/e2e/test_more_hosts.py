"""Jobs across nodes that Open MPI 5 starts, and those that an mpiexec starts through ssh."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from cluster import NODES, Cluster, why_unavailable
from harness import MPICHES, OPENMPIS, build, wait_until
from test_cluster import OVER_LOOPBACK, receives, verdict

pytestmark = pytest.mark.skipif(bool(why_unavailable()), reason=str(why_unavailable()))


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.environment.update(OVER_LOOPBACK)
        yield cluster


@pytest.fixture
def interface():
    """Open MPI 5's daemons will not talk over loopback. Both ends of this link are in the tests'
    private network, so it leads nowhere else."""
    if subprocess.run(
        ["ip", "link", "add", "near", "type", "veth", "peer", "name", "far"]
    ).returncode:
        pytest.skip("needs a veth link")
    try:
        subprocess.run(["ip", "address", "add", "198.51.100.1/24", "dev", "near"], check=True)
        subprocess.run(["ip", "link", "set", "near", "up"], check=True)
        yield
    finally:
        subprocess.run(["ip", "link", "delete", "near"], check=True)


@pytest.mark.usefixtures("interface")
@pytest.mark.parametrize("mpi", [mpi for mpi in OPENMPIS if mpi.version >= (5,)], ids=str)
def test_open_mpi_5_is_read_across_nodes(cluster, mpi):
    launcher = f"env -u OMPI_MCA_oob_tcp_if_include {mpi.launcher}"
    launch = f"nice {launcher} --bind-to none -n 4 {build(mpi, 'ring.c')} hang"
    with cluster.batch_job(f"#!/bin/sh\n{launch}\n", ranks=4) as job:
        queues = ("queues", "--slurm", job, "--format=json")

        def peers():
            return [rank and rank[1] for rank in receives(cluster.mpiq(*queues))]

        wait_until(lambda: peers() == [[3], [0], [1], [2]], "the hang")
        assert {host for host, _ in receives(cluster.mpiq(*queues))} == {"n1", "n2", "n3"}
        for target, host in (("--slurm", job), "login"), (("--hosts", "n[1-3]"), None):
            result = cluster.mpiq(*target, "--format=json", host=host, status=3)
            assert verdict(result) == ("deadlock", "0-3")


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_run_ends_a_deadlock_on_the_hosts_that_it_is_given(cluster, mpi):
    stand_in = [sys.executable, Path(__file__).with_name("socket_ssh.py"), cluster.home]
    for node in NODES:
        log = cluster.start(*stand_in, "serve", node, host=node)
        wait_until(lambda: "listening" in log.read_text(), "sshd")  # noqa: B023
    own = cluster.home / "between-nodes"
    (own / "clustershell").mkdir(parents=True)
    (own / "clustershell/clush.conf").write_text(f"[Main]\nssh_path: {own}/ssh\n")
    (own / "ssh").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, stand_in))} call "$@"\n')
    (own / "ssh").chmod(0o755)

    # Hydra would take names that lead to the loopback address for its own host.
    (cluster.home / "hosts").write_text(
        "127.0.0.1 localhost login n1\n127.0.0.3 n2\n127.0.0.4 n3\n"
    )
    ssh = ("-launcher", "ssh", "-launcher-exec", own / "ssh", "-iface", "lo", "-hosts", "n1,n2,n3")
    launch = (mpi.launcher, *ssh, "-n", 3, "nice", build(mpi, "ring.c"), "hang")
    run = ("run", "--hosts=n[1-3]", "--save-snapshot=hosts.jsonl", "--", *launch)
    result = cluster.mpiq(*run, host="n1", env={"XDG_CONFIG_HOME": str(own)}, status=3)
    assert "Cycle: 0 -> 2 -> 1 -> 0" in result.stderr
    records = list(map(json.loads, (cluster.home / "hosts.jsonl").read_text().splitlines()))
    assert [record["host"] for record in records] == list(NODES)
    assert all("calls" in record["sees"] for record in records)

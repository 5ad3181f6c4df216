"""Jobs on simulated hosts, whose mpiq reads saved records in place of processes. A real clush
reaches them. What comes over the wire must give the reports that whole records give."""

import json
import os
import random
import shlex
import shutil
import subprocess

import pytest
from harness import MPIQ, SAMPLE, SOURCE, Job, build
from synthetic import CAUSES, RANKS_PER_HOST, host_lines
from test_other_plugins import compile_plugin

pytestmark = pytest.mark.skipif(not shutil.which("clush"), reason="needs ClusterShell")

FIXTURES = SOURCE / "tests/fixtures"
WHOLE_JOBS = sorted([*FIXTURES.glob("snapshot-*.jsonl"), *FIXTURES.glob("aarch64-*.jsonl")])
SIZE = 2 * RANKS_PER_HOST + 9

# It stays on this host. A host's file `edit` has a sed script for the command that it is given, and
# `garble` one for its answer.
SSH = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
cd "{home}/$1" && shift
sh -c "$(echo "$*" | tee asked | sed -f edit) --snapshot=records" | tee sent | sed -f garble
"""


class Hosts:
    def __init__(self, home, lines_of_each):
        self.home, self.count = home, len(lines_of_each)
        (home / "ssh").write_text(SSH.format(home=home))
        (home / "ssh").chmod(0o755)
        (home / "clustershell").mkdir()
        (home / "clustershell" / "clush.conf").write_text(f"[Main]\nssh_path: {home}/ssh\n")
        for host, lines in enumerate(lines_of_each):
            (home / f"n{host}").mkdir()
            for name, text in ("records", "".join(lines)), ("edit", ""), ("garble", ""):
                self.file(host, name).write_text(text)

    def file(self, host, name):
        return self.home / f"n{host}" / name

    def kinds_sent(self, host):
        return {
            json.loads(line)["type"] for line in self.file(host, "sent").read_text().splitlines()
        }

    def _run(self, *words):
        places = {"CLUSTERSHELL_CFGDIR": str(self.home), "XDG_CONFIG_HOME": str(self.home)}
        environment = {**os.environ, **places}
        result = subprocess.run([MPIQ, *words], env=environment, capture_output=True, text=True)
        assert "Sanitizer" not in result.stderr, result.stderr
        return result

    def collect(self, *words):
        return self._run(*words, "--hosts", f"n[0-{self.count - 1}]")

    def read_whole(self, *words):
        files = (self.file(host, "records") for host in range(self.count))
        return self._run(*words, "--snapshot", *files)

    def assert_same(self, *words, view=str):
        collected, whole = self.collect(*words), self.read_whole(*words)
        assert whole.stdout, whole.stderr
        assert (collected.returncode, collected.stderr) == (whole.returncode, whole.stderr)
        assert view(collected.stdout) == view(whole.stdout)
        return collected.stdout


def by_rank(text):
    return {record["rank"]: record for record in map(json.loads, text.splitlines())}


def synthetic_hosts(home, shape="halo"):
    return Hosts(home, [list(host_lines(shape, SIZE, host)) for host in range(3)])


@pytest.mark.parametrize("fixture", WHOLE_JOBS, ids=lambda path: path.stem)
def test_packs_give_what_real_records_give(tmp_path, fixture):
    first, *others = fixture.read_text().splitlines(keepends=True)
    hosts = Hosts(tmp_path, [others, [first]])
    hosts.assert_same("why", "--format=json")
    assert hosts.kinds_sent(0) == {"pack", "node"}
    hosts.assert_same("queues", "--all")
    hosts.assert_same("stacks", "--all")
    hosts.assert_same("snapshot", "-o", "-", view=by_rank)


def test_packs_hold_objects_within_objects(tmp_path):
    hosts = Hosts(tmp_path, [(FIXTURES / "objects.jsonl").read_text()])
    (rank,) = json.loads(
        hosts.assert_same("objects", "--ranks=0", "--format=json", view=json.loads)
    )["ranks"]
    assert any(datatype.get("datatypes") for datatype in rank["datatypes"])
    assert hosts.kinds_sent(0) == {"pack", "node"}


@pytest.mark.parametrize("shape", CAUSES)
def test_a_large_job_is_small_on_the_wire_and_has_the_same_diagnosis(tmp_path, shape):
    hosts = synthetic_hosts(tmp_path, shape)
    diagnosis = json.loads(hosts.assert_same("why", "--format=json"))
    assert (diagnosis["verdict"], diagnosis["findings"][0]["kind"]) == ("deadlock", CAUSES[shape])
    assert hosts.file(0, "sent").stat().st_size < 1000 * RANKS_PER_HOST
    hosts.assert_same("why")


def test_hosts_of_other_releases_send_whole_records(tmp_path):
    hosts = synthetic_hosts(tmp_path)
    # An older one sees no fingerprint in the request, and a newer one sees another than its own.
    hosts.file(1, "edit").write_text("s/--node-request=[0-9]*/--node-request=63/")
    hosts.file(2, "edit").write_text(f"s/--node-request=[0-9]*/--node-request={5 << 32 | 63}/")
    hosts.assert_same("why", "--format=json")
    kinds = [hosts.kinds_sent(host) - {"node"} for host in range(3)]
    assert kinds == [{"pack"}, {"rank"}, {"rank"}]


def test_a_record_that_no_pack_can_hold_goes_whole_among_the_others(tmp_path):
    records = list(map(json.loads, host_lines("halo", 6, 0)))
    records[1]["threads"][0]["from_a_newer_release"] = [1.5]
    records[4]["warnings"] = ["long " * 500_000]
    hosts = Hosts(tmp_path, [[json.dumps(record) + "\n" for record in records]])
    assert by_rank(hosts.collect("snapshot", "-o", "-").stdout) == dict(enumerate(records))
    assert hosts.kinds_sent(0) == {"pack", "rank", "node"}


def test_the_ranks_of_a_damaged_pack_are_unread(tmp_path):
    hosts = synthetic_hosts(tmp_path)
    hosts.file(2, "garble").write_text(r'/"pack"/s/^\(.\{200\}\)..../\1/')
    result = hosts.collect("why", "--format=json")
    assert "damaged on their way" in result.stderr
    assert json.loads(result.stdout)["unread"] == f"{2 * RANKS_PER_HOST}-{SIZE - 1}"


def test_a_rank_that_is_slow_to_read_holds_back_no_other(tmp_path):
    hosts = Hosts(tmp_path, [host_lines("halo", 4, 0)])
    hosts.collect("queues", "--plugin", compile_plugin("late.so"), "--rank-timeout=100")
    command = shlex.split(hosts.file(0, "asked").read_text())
    with Job(SAMPLE, 2, build(SAMPLE, "named-handles.c")) as job:
        command += map(str, job.wait_for().target)
        environment = {**os.environ, "FAULT": "loops-later"}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as host:
            first = json.loads(host.stdout.readline())
            host.kill()
            assert (first["type"], host.stdout.read(), host.wait()) == ("pack", b"", -9)


@pytest.mark.parametrize("command", ["queues", "stacks"])
def test_folding_does_not_depend_on_the_order_of_arrival(tmp_path, command):
    hosts = synthetic_hosts(tmp_path)
    in_order = hosts.read_whole(command, "--all").stdout
    assert f"({SIZE} ranks" in in_order
    for host in range(hosts.count):
        lines = hosts.file(host, "records").read_text().splitlines(keepends=True)
        random.Random(host).shuffle(lines)
        hosts.file(host, "records").write_text("".join(lines))
    assert hosts.collect(command, "--all").stdout == in_order

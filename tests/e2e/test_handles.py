"""What mpiq says of communicators, requests, statuses and error handlers, against what the MPI
itself told the program."""

import json
import os
import resource
import shutil
import signal
import subprocess
from dataclasses import dataclass

import pytest
from harness import (
    OPENMPIS,
    PROGRAMS,
    SAMPLE,
    SOURCE,
    Job,
    build,
    mpiq,
    mpiq_json,
    process_state,
    wait_until,
)

RANKS = 4
LISTS = {"comm": "communicators", "request": "requests", "errhandler": "errhandlers"}
COMMANDS = {"comm": "comms", "request": "requests", "errhandler": "errhandlers"}


def expand(group):
    ranks = []
    for run in group.split(","):
        span, _, stride = run.partition(":")
        first, last = int(span.split("-")[0]), int(span.split("-")[-1])
        direction = 1 if last >= first else -1
        ranks += range(first, last + direction, direction * int(stride or 1))
    return ranks


def like(actual, expected):
    """The part of `actual` that `expected` speaks of."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: like(actual.get(key), value) for key, value in expected.items()}
    return actual


@dataclass
class Hung:
    """A job of handles.c, live or as cores: its own answers, and mpiq's."""

    mpi: object
    target: tuple
    answers: list  # by rank, by type, by label
    objects: list  # by rank, by type, by handle

    @classmethod
    def read(cls, mpi, directory, target):
        answers, objects = [{} for _ in range(RANKS)], [{} for _ in range(RANKS)]
        for rank in range(RANKS):
            for answer in map(json.loads, (directory / f"answers.{rank}").read_text().splitlines()):
                answers[rank].setdefault(answer.pop("type"), {})[answer.pop("label")] = answer
        for kind, command in COMMANDS.items():
            for record in mpiq_json(command, *target)["ranks"]:
                items = record[LISTS[kind]]
                objects[record["rank"]][kind] = {item["handle"]: item for item in items}
        return cls(mpi, target, answers, objects)

    def pairs(self, kind):
        """Each object's rank and label, the MPI's answer and mpiq's."""
        for rank in range(RANKS):
            for label, answer in self.answers[rank][kind].items():
                yield rank, label, dict(answer), self.objects[rank][kind].get(answer["handle"], {})

    def named(self, kind, label, rank=0):
        return self.objects[rank][kind][self.answers[rank][kind][label]["handle"]]

    def handle(self, *words, status=0):
        """The record of `mpiq handle` on rank 0."""
        return mpiq_json("handle", *words, *self.target, "--ranks", 0, status=status)["ranks"][0]


@pytest.fixture(scope="module", params=[SAMPLE, *OPENMPIS], ids=str)
def hung(request):
    mpi = request.param
    with Job(mpi, RANKS, build(mpi, "handles.c", "-w")) as job:
        pids = job.wait_for().pids()
        for pid in pids:  # so that they do not spin through all the tests
            os.kill(pid, signal.SIGSTOP)
        yield Hung.read(mpi, job.directory, job.target)


def check_comms(hung):
    for rank, label, expected, comm in hung.pairs("comm"):
        actual = dict(comm)
        for key in {"group", "remote_group"} & actual.keys():
            actual[key] = expand(actual[key])
        attributes = expected.pop("attributes")
        assert like(actual, expected) == expected, (rank, label)
        assert actual["topology"] == expected["topology"], (rank, label)
        assert ("remote_group" in actual) == ("remote_group" in expected), (rank, label)
        if label != "lingering":  # freeing it has deleted them
            asked = {attribute["keyval"] for attribute in attributes}
            shown = [a for a in actual["attributes"] if a["keyval"] in asked or "name" not in a]
            assert sorted(shown, key=str) == sorted(attributes, key=str), (rank, label)


def check_requests(hung):
    flags = ("persistent", "cancelled", "synchronous")
    for rank, label, expected, request in hung.pairs("request"):
        if "comm_handle" in expected:
            expected["communicator"] = hung.objects[rank]["comm"][expected.pop("comm_handle")]["id"]
        expected = dict.fromkeys((*flags, "freed")) | expected
        assert like(request, expected) == expected, (rank, label)


def check_errhandlers(hung):
    for rank, label, expected, handler in hung.pairs("errhandler"):
        assert like(handler, expected) == expected, (rank, label)
        if "callback" in expected:
            file, line = handler["callback"]["location"].split(":")
            source = (PROGRAMS / os.path.basename(file)).read_text().splitlines()
            assert expected["callback"]["name"] in "".join(source[int(line) - 2 : int(line)])


def check_statuses(hung):
    for variable, expected in hung.answers[0]["status"].items():
        assert like(hung.handle("status", variable)["object"], expected) == expected, variable


CHECKS = [check_comms, check_requests, check_errhandlers, check_statuses]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_objects_are_as_the_mpi_describes_them(hung, check):
    check(hung)


@pytest.mark.parametrize("kind", ["comm", "request"])
def test_nothing_else_is_listed(hung, kind):
    for rank in range(RANKS):
        made = {answer["handle"] for answer in hung.answers[rank][kind].values()}
        assert set(hung.objects[rank][kind]) == made


def test_an_id_is_shared_by_exactly_the_members(hung):
    holders = {}
    for rank, label, _, comm in hung.pairs("comm"):
        holders.setdefault(comm["id"], []).append((rank, label))
    for rank, label, answer, comm in hung.pairs("comm"):
        members = sorted(answer["group"] + answer.get("remote_group", []))
        assert holders[comm["id"]] == [(member, label) for member in members], (rank, label)


def test_communicators_list_their_started_requests(hung):
    for rank, label, answer, comm in hung.pairs("comm"):
        started = {
            request["handle"]
            for request in hung.answers[rank]["request"].values()
            if request.get("comm_handle") == answer["handle"] and request["state"] != "inactive"
        }
        assert set(comm["requests"]) == started, (rank, label)


def test_error_handlers_list_their_users(hung):
    comms = hung.answers[0]["comm"].values()
    for label in ("grid", "lingering", "MPI_ERRORS_RETURN"):
        handler = hung.named("errhandler", label)
        known_as = (handler["handle"], handler["name"])
        users = {comm["handle"] for comm in comms if comm["errhandler"] in known_as}
        assert users and set(handler["users"]) & set(hung.objects[0]["comm"]) == users, label


def test_windows_and_files_are_listed_where_they_were_made(hung):
    for kind, parent in (("window", "reversed"), ("file", "grid")):
        made = hung.answers[0].get(kind, {}).get(kind)
        assert (made is None) == (hung.mpi is SAMPLE)
        for label in hung.answers[0]["comm"]:
            listed = [like(item, made) for item in hung.named("comm", label)[kind + "s"]]
            assert listed == ([made] if made and label == parent else []), (kind, label)
        if made:
            assert hung.named("errhandler", kind)["users"] == [made["handle"]]


def test_a_freed_communicator_that_is_still_in_use_is_flagged(hung):
    for label in hung.answers[0]["comm"]:
        assert hung.named("comm", label).get("freed", False) == (label == "lingering"), label


@pytest.mark.parametrize(
    ("kind", "label", "variable"),
    [
        ("comm", "grid", "grid"),
        ("request", "wildcard", "wildcard_receive"),
        ("errhandler", "grid", "comm_handler"),
    ],
)
def test_one_object_is_found_by_variable_value_and_fortran_handle(hung, kind, label, variable):
    listed = hung.named(kind, label)
    for words in ([variable], [listed["handle"]], ["--fortran", listed["fortran_handle"]]):
        found = hung.handle(kind, *words)["object"]
        assert like(found, listed) == listed, words


def test_predefined_names_and_fortran_variables_are_found(hung):
    for words, label in ((["MPI_COMM_SELF"], "self"), (["--fortran", "fortran_grid"], "grid")):
        assert hung.handle("comm", *words)["object"]["id"] == hung.named("comm", label)["id"]


@pytest.mark.parametrize(
    ("kind", "variable", "name"),
    [
        ("comm", "null_comm", "MPI_COMM_NULL"),
        ("request", "null_request", "MPI_REQUEST_NULL"),
        ("errhandler", "null_handler", "MPI_ERRHANDLER_NULL"),
    ],
)
def test_null_handles_are_named(hung, kind, variable, name):
    assert hung.handle(kind, variable)["object"]["name"] == name


@pytest.mark.parametrize(
    "words",
    [
        "comm freed_comm",
        "request freed_request",
        "errhandler freed_handler",
        "comm wildcard_receive",
        "request comm_handler",
        "errhandler grid",
        "comm 0xdeadbeef",
        "request 0x8",
        "errhandler 0xffffffffffffffff",
        "status 0x8",
        "comm --fortran 123456",
    ],
)
def test_freed_garbage_and_wrong_kind_handles_find_nothing(hung, words):
    record = hung.handle(*words.split(), status=1)
    assert record["object"] is None
    assert "no " in record["not_found"]


def test_text_names_the_callback_and_its_line(hung):
    text = mpiq("errhandlers", *hung.target).stdout
    assert "on_comm_error" in text and "handles.c:" in text


def test_large_message_is_matched_while_a_later_small_one_is_complete():
    with Job(SAMPLE, 2, build(SAMPLE, "overtaken.c")) as job:
        receiver = mpiq_json("queues", *job.wait_for().target)["ranks"][1]
    receives = receiver["communicators"][0]["receives"]
    assert [(r["state"], r["actual"]["bytes"]) for r in receives] == [
        ("matched", 1 << 20),
        ("complete", 4),
    ]


# ---- Cores of other machines ----

MACHINES = {
    "native": ("gcc", []),
    "i686": ("i686-linux-gnu-gcc", []),
    "s390x": ("s390x-linux-gnu-gcc", ["qemu-s390x"]),
}


def dump_cores(machine, directory):
    """Builds the program with the runtime's sources, and gives the target that names its cores."""
    compiler, emulator = MACHINES[machine]
    program = directory / "handles"
    sources = [*SOURCE.glob("sample_runtime/*.c"), *SOURCE.glob("registry/*.c")]
    sources.remove(SOURCE / "sample_runtime/launcher.c")
    flags = ["-static", "-g", "-w", "-pthread", "-D_GNU_SOURCE", '-DMPIQ_MODULE_DIR=""']
    flags += [f"-I{SOURCE / part}" for part in ("", "include", "sample_runtime")]
    subprocess.run([compiler, *flags, PROGRAMS / "handles.c", *sources, "-o", program], check=True)

    with Job(SAMPLE, RANKS, "--keep-going", *emulator, program) as job:
        pids = job.wait_for().pids()
        for pid in pids:
            wait_until(lambda pid=pid: process_state(pid) == "S", "the rank to block")
            if emulator:  # qemu writes the guest's core, and then its own, which need hold nothing
                resource.prlimit(pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
                with open(f"/proc/{pid}/coredump_filter", "w") as kinds_of_memory:
                    kinds_of_memory.write("0")
                os.kill(pid, signal.SIGABRT)
            else:
                command = ["gcore", "-o", job.directory / "native", str(pid)]
                subprocess.run(command, check=True, capture_output=True)
        if emulator:
            job.process.wait(120)
    cores = list(job.directory.glob("qemu_*.core" if emulator else "native.*"))
    assert len(cores) == RANKS
    return Hung.read(SAMPLE, job.directory, ("--exe", program, "--core", *cores))


def without_addresses(value):
    if isinstance(value, list):
        return [without_addresses(item) for item in value]
    if isinstance(value, dict):
        return {key: without_addresses(item) for key, item in value.items()}
    return "address" if isinstance(value, str) and value.startswith("0x") else value


def portable_answers(hung):
    queues = [record["communicators"] for record in mpiq_json("queues", *hung.target)["ranks"]]
    objects = [[list(items.values()) for items in rank.values()] for rank in hung.objects]
    return without_addresses([queues, objects])


@pytest.fixture(scope="module")
def native_cores(tmp_path_factory):
    return dump_cores("native", tmp_path_factory.mktemp("native"))


@pytest.mark.parametrize("machine", ["i686", "s390x"])
def test_cores_of_other_machines_give_the_native_answers(machine, native_cores, tmp_path):
    compiler, emulator = MACHINES[machine]
    if not all(map(shutil.which, [compiler, *emulator])):
        pytest.skip(f"needs {' and '.join([compiler, *emulator])}")
    cores = dump_cores(machine, tmp_path)
    for check in CHECKS:
        check(cores)
    assert portable_answers(cores) == portable_answers(native_cores)

"""The diagnosis as text, JSON, DOT (read by Graphviz) and HTML (in a real browser)."""

import copy
import json
import os
import re
import shutil
import subprocess

import pytest
from harness import SOURCE, mpiq
from runtimes import ON_SAMPLE
from settled import why, why_settled
from subjects import marked_line

HALO = SOURCE / "examples" / "halo.c"
RECV, SEND, BARRIER = (marked_line(HALO, f"MPI_{name}(") for name in ("Recv", "Send", "Barrier"))
MARKUP = '</title></pre></svg>"\'><img src=x onerror="pwned=1"><script>pwned=1</script>&lt;'
HOSTILE = MARKUP + '\\N\\l"]; evil -> x; //\x1b[2J\n\u202e\\'
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\n", "\\x0a").replace("\u202e", "\\u202e")


@pytest.fixture(scope="module")
def records():
    with ON_SAMPLE.start(4, HALO) as job:
        places = ["MPI_Recv", "MPI_Send", "MPI_Barrier", "MPI_Barrier"]
        assert why_settled(job, places)["deadlocked"] == "0-3"
        lines = mpiq("snapshot", "-o", "-", "--interval", 0.05, *job.target).stdout.splitlines()
    return sorted(map(json.loads, lines), key=lambda record: record["rank"])


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def halo(records, tmp_path):
    return write(tmp_path / "halo", records)


@pytest.fixture
def hostile(records, tmp_path):
    """The same job, with markup in every name that a report may quote."""

    def spoil(value):
        if isinstance(value, list):
            return list(map(spoil, value))
        if not isinstance(value, dict):
            return value
        names = {"program", "runtime", "location", "function", "module", "host"} & set(value)
        changes = dict.fromkeys(names | ({"name"} if "group" in value else set()), HOSTILE)
        return {**{key: spoil(item) for key, item in value.items()}, **changes}

    return write(tmp_path / "hostile", spoil(records))


def report(snapshot, *options):
    return mpiq("why", "--snapshot", snapshot, *options, status=3).stdout


def test_text_gives_the_answer_first(halo):
    heading, body = report(halo).split("\n", 1)
    assert re.fullmatch(r"DEADLOCK in job \d+ \(\S*halo, 4 ranks, .*\)", heading)
    assert body.split("\n")[:8] == [
        "",
        f"  rank 0     {RECV}  MPI_Recv from rank 1, tag 7, on MPI_COMM_WORLD",
        f"  rank 1     {SEND}  MPI_Send to rank 0, tag 9, 2 MiB, on MPI_COMM_WORLD: "
        "no receive matches it",
        f"  ranks 2-3  {BARRIER}  MPI_Barrier on MPI_COMM_WORLD: ranks 0-1 have not arrived",
        "",
        "Cycle: 0 -> 1 -> 0",
        "Merely stuck behind: ranks 2-3",
        "Likely cause: tag mismatch. Rank 0 wants tag 7 from rank 1, whose message with tag 9 is "
        "already",
    ]


def test_json_has_the_documented_members(halo, records):
    diagnosis = why("--snapshot", halo)
    (finding,), ranks = diagnosis.pop("findings"), diagnosis.pop("ranks")
    assert diagnosis == {
        **{"type": "diagnosis", "format": 1, "verdict": "deadlock", "deadlocked": "0-3"},
        **{"waiting_for": "", "behind": "2-3", "unread": "", "cycles": [[0, 1]]},
        **{"probable": "", "assumptions": []},
        **{key: records[0][key] for key in ("job", "size", "runtime")},
    }
    assert (finding["kind"], finding["ranks"], finding["cause"]) == ("tag-mismatch", "0-1", True)
    assert set(finding) == {"kind", "ranks", "cause", "text", "fix", "support", "for", "against"}
    call = {"thread": records[2]["pid"], "name": "MPI_Barrier", "location": BARRIER}
    call |= {"communicator": "0", "waits_for": {"mode": "all", "ranks": "0-1"}}
    call |= {
        "caller": {"function": "main", "location": BARRIER, "through": ""},
        "outer_callers": [],
    }
    process = {key: records[2][key] for key in ("host", "pid")}
    assert ranks[2] == {"rank": 2, **process, "state": "blocked", "calls": [call]}


def test_every_finding_is_documented():
    files = [SOURCE / "diagnosis" / name for name in ("causes.c", "gaps.c", "doubts.c")]
    sources = "".join(file.read_text() for file in files)
    kinds = set(re.findall(r'\{[\s\\]*(?:DOUBT_\w+, )?"([a-z-]+)",\s+"', sources))
    assert len(kinds) > 25
    pages = "".join((SOURCE / "docs" / page).read_text() for page in ("diagnosis.md", "proof.md"))
    assert kinds <= set(re.findall(r"`([a-z-]+)`", pages))


def graph(snapshot):
    """What Graphviz draws: each node's lines, and the edges with their colours."""
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    source = report(snapshot, "--format", "dot")
    result = subprocess.run(["dot", "-Tjson"], input=source, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    drawn = json.loads(result.stdout)
    nodes = [[op["text"] for op in node["_ldraw_"] if "text" in op] for node in drawn["objects"]]
    return nodes, {(edge["tail"], edge["head"], edge.get("color")) for edge in drawn["edges"]}


def test_dot_marks_the_cycle(halo):
    nodes, edges = graph(halo)
    assert [node[:2] for node in nodes] == [
        ["rank 0", RECV],
        ["rank 1", SEND],
        ["ranks 2-3", BARRIER],
    ]
    assert edges == {(0, 1, "red"), (1, 0, "red"), (2, 0, None), (2, 1, None)}


def test_names_stay_text_in_dot_json_and_a_terminal(hostile):
    nodes, edges = graph(hostile)
    assert [node[1] for node in nodes] == [SHOWN] * 3 and len(edges) == 4
    assert why("--snapshot", hostile)["ranks"][0]["calls"][0]["location"] == HOSTILE
    text = report(hostile)
    assert SHOWN in text and text.replace("\n", "").isprintable()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1200,900"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


def show(browser, snapshot):
    """Opens the page, and gives a function that finds its elements."""
    page = snapshot.with_suffix(".html")
    page.write_text(report(snapshot, "--format", "html"))
    browser.get(page.as_uri())
    assert [entry for entry in browser.get_log("browser") if page.name in entry["message"]] == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    return lambda selector: browser.find_elements("css selector", selector)


def visible_groups(find):
    return [group.get_attribute("data-ranks") for group in find(".group") if group.is_displayed()]


def test_page_shows_verdict_graph_queues_and_stacks(browser, halo):
    find = show(browser, halo)
    assert find("#verdict")[0].text == "DEADLOCK" and "tag mismatch" in find(".finding")[0].text
    assert [label.text for label in find(".node.cause .ranks")] == ["rank 0", "rank 1"]
    colours = [edge.value_of_css_property("stroke") for edge in find(".edge.cycle") + find(".edge")]
    assert len(colours) == 2 + 4 and colours[2:].count(colours[0]) == 2
    first, _, behind = find(".group")
    assert "unexpected from rank 1, tag 9, 2 MiB" in first.text and f"main  {RECV}" in first.text
    assert "Stack" not in behind.text
    find("#node2 rect")[0].find_element("xpath", "..").click()
    assert f"main  {BARRIER}" in behind.text


@pytest.mark.parametrize(
    ("typed", "groups"),
    [("3", ["2-3"]), ("rank 1", ["1"]), ("mpi_recv", ["0"]), ("tag 9", ["0", "1"]), ("zzz", [])],
)
def test_filter_keeps_the_groups_that_match(browser, halo, typed, groups):
    find = show(browser, halo)
    find("#filter")[0].send_keys(typed)
    assert visible_groups(find) == groups
    assert len(find(".node:not(.dimmed)")) == len(groups)
    assert find("#nothing")[0].is_displayed() == (not groups)


def test_names_stay_text_in_the_browser(browser, hostile):
    find = show(browser, hostile)
    assert browser.execute_script("return typeof pwned") == "undefined"
    assert (len(find("script")), len(find("img")), len(find(".node"))) == (1, 0, 3)
    assert SHOWN in find("h1")[0].text and SHOWN in browser.title
    assert SHOWN in find("#group0 summary")[0].text and MARKUP in find("#group0 pre")[1].text


def test_ten_thousand_ranks_stay_legible(browser, records, tmp_path):
    """Every rank receives from the next, each at one of a hundred lines."""
    size, model = 10000, copy.deepcopy(records[0])
    (world,) = (comm for comm in model["communicators"] if comm["id"] == "0")
    model.update(size=size, communicators=[world], errhandlers=[], requests=[], threads=[])
    world.update(size=size, group=f"0-{size - 1}", unexpected=[], attributes=[])
    world["traffic"]["peers"] = []
    with open(tmp_path / "ring", "w") as file:
        for rank in range(size):
            model["rank"] = world["rank"] = rank
            model["calls"][0]["location"] = f"ring.c:{rank % 100}"
            world["receives"][0].update(peer=(rank + 1) % size, world_peer=(rank + 1) % size)
            print(json.dumps(model), file=file)
    text = report(tmp_path / "ring")
    assert len(text.splitlines()) <= 24 and "(10000 ranks)" in text
    assert len(graph(tmp_path / "ring")[0]) <= 24
    find = show(browser, tmp_path / "ring")
    assert len(find(".node")) == len(find(".node.cause")) <= 24
    widths = "return [...document.querySelectorAll('.node')].map(node => node.getBBox().width)"
    assert len(set(browser.execute_script(widths))) == 1, "a label is wider than its box"
    find("#filter")[0].send_keys("4711")
    assert len(visible_groups(find)) == 1

"""The documented way to install without root. It downloads a compiler, so it runs only by name."""

import re
import shutil

import pytest
from harness import SAMPLE, SCRATCH, SOURCE
from test_packaging import AS_USER, check_installation, run


@pytest.fixture(scope="module")
def prefix():
    """An ordinary user installs from a copy of the sources, which is then removed."""
    SCRATCH.chmod(0o1777)
    copy, prefix = SCRATCH / "sources", SCRATCH / "mpiq"
    for name in run("git", "ls-files", cwd=SOURCE).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, copy / name)
    run("chmod", "-R", "a+rwX", copy)
    run(*AS_USER, "scripts/install-with-conda", prefix, cwd=copy)
    shutil.rmtree(copy)
    return prefix


def test_it_explains_hangs(prefix):
    check_installation(prefix)


def test_it_needs_nothing_newer_than_glibc_2_28(prefix):
    files = [prefix / "bin/mpiq", prefix / "bin" / SAMPLE.launcher.name]
    for file in *files, *prefix.glob("lib/mpiq/*.so"):
        needed = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "--version-info", file))
        assert max(map(int, needed)) <= 28, file

"""What scripts/install-with-conda has installed in $MPIQ_TEST_PREFIX. It downloads a compiler, so
these tests run only by name."""

import os
import re
from pathlib import Path

from test_packaging import SAMPLE, check_installation, run

PREFIX = Path(os.environ["MPIQ_TEST_PREFIX"])


def test_it_explains_hangs():
    check_installation(PREFIX)


def test_it_needs_nothing_newer_than_glibc_2_28():
    files = [PREFIX / "bin/mpiq", PREFIX / "bin" / SAMPLE.launcher.name]
    for file in *files, *PREFIX.glob("lib/mpiq/*.so"):
        needed = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "--version-info", file))
        assert max(map(int, needed)) <= 28, file

"""Each way to ship mpiq gives an ordinary user a tool that works. Every case builds the tree."""

import os
import pwd
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BUILD, MPICHES, OPENMPIS, SAMPLE, SCRATCH, SOURCE, Job, Mpi, build, wait_until

MAKE = ["make", "-s", f"-j{os.cpu_count()}"]
HALO = SOURCE / "examples" / "halo.c"
INSTALLED = """bin/mpiq bin/mpiq-sample-cc bin/mpiq-sample-run lib/mpiq/libmpiq_dll.so
    lib/mpiq/libmpiq_record_openmpi.so lib/mpiq/libmpiq_record_mpich.so share/mpiq/mpiq-gdb.py
    lib/mpiq/libmpiq_record_standard.so lib/mpiq/libmpiq_record_any.so
    include/mpiq/mqs_interface.h include/mpiq/mpihandles_interface.h include/mpiq/mpiq_registry.h
    lib/**/libmpiq_registry.a lib/**/pkgconfig/mpiq-registry.pc share/man/man1/mpiq.1*
    share/bash-completion/completions/mpiq""".split()
NOBODY = pwd.getpwnam("nobody")
AS_USER = ["env", f"HOME={SCRATCH}"]
if os.geteuid() == 0:
    AS_USER += ["setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]


def run(*command, cwd=SCRATCH, status=0, **options):
    words = list(map(str, command))
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, **options)
    if result.returncode != status:
        pytest.fail(f"{words}\n{result.stdout[-1500:]}\n{result.stderr[-1500:]}", pytrace=False)
    return result.stdout + result.stderr


def shared(program):
    """Lets the ordinary user reach a program that the harness built."""
    SCRATCH.chmod(0o1777)
    program.parent.chmod(0o755)
    return program


@pytest.fixture(scope="module")
def tarball():
    """`make distcheck` has passed with it. Of the end-to-end tests, it runs the main job's."""
    quickly = "DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-Og"  # the other cases build with -O2
    run(*MAKE, "distcheck", quickly, "PYTEST_FLAGS=-n0 -k known_queues", cwd=BUILD)
    (made,) = BUILD.glob("mpiq-*.tar.gz")
    return shutil.move(made, SCRATCH)


def unpacked(tarball, name):
    directory = SCRATCH / name
    directory.mkdir()
    run("tar", "xf", tarball, "--strip-components=1", cwd=directory)
    return directory


def installed_then_moved(source, *options):
    """Nothing stays where it was: neither the prefix, nor the sources, nor the build."""
    prefix, moved = source.with_suffix(".prefix"), source.with_suffix(".moved")
    run("./configure", "--enable-werror", f"--prefix={prefix}", *options, cwd=source)
    run(*MAKE, "install", cwd=source)
    shutil.rmtree(source)
    return prefix.rename(moved)


def check_diagnosis(prefix, mpi):
    mpiq = [*AS_USER, prefix / "bin" / "mpiq"]
    script = prefix / "share" / "mpiq" / "mpiq-gdb.py"
    own_directory = ["sh", "-c", 'chmod 1777 . && exec "$@"', "-", *AS_USER]
    with Job(mpi, 4, shared(build(mpi, HALO)), before=own_directory) as job:
        job.wait_for("started")
        arrived = re.compile(r"unexpected +from rank 1 +tag 9 +2 MiB")
        wait_until(lambda: arrived.search(run(*mpiq, "queues", *job.target)), "the message")
        assert "tag mismatch" in run(*mpiq, *job.target, status=3)
        gdb = [*AS_USER, "gdb", "-nx", "-batch", "-p", job.pids()[0], "-x", script]
        assert arrived.search(run(*gdb, "-ex", "mpi queues"))


def check_installation(prefix):
    assert [name for name in INSTALLED if not list(prefix.glob(name))] == []
    check_diagnosis(prefix, OPENMPIS[0])
    commands = (prefix / "bin" / tool.name for tool in (SAMPLE.compiler, SAMPLE.launcher))
    check_diagnosis(prefix, Mpi("sample", "sample", (), *commands))

    mpich = MPICHES[0]
    job = [*mpich.command(4), shared(build(mpich, HALO))]
    mpiq = [*AS_USER, prefix / "bin" / "mpiq"]
    watched = run(*mpiq, "run", "--", *job, env=mpich.environment(), status=3, timeout=120)
    assert "tag mismatch" in watched


def test_the_tarball_holds_every_tracked_file(tarball):
    packed = {name.partition("/")[2] for name in run("tar", "tf", tarball).splitlines()}
    tracked = set(run("git", "ls-files", cwd=SOURCE).splitlines())
    assert tracked - packed == {name for name in tracked if name.startswith((".ci/", ".git"))}


def test_from_a_clone_with_clang():
    """The Debian package covers the other source and the other compiler: the tarball, and gcc."""
    clone = SCRATCH / "clone"
    run("git", "clone", SOURCE, clone)
    run("autoreconf", "--install", cwd=clone)
    check_installation(installed_then_moved(clone, "CC=clang"))


def test_the_debian_package(tarball):
    source, root = unpacked(tarball, "debian"), SCRATCH / "root"
    run("dpkg-buildpackage", "--build=binary", "--no-sign", "--jobs=auto", cwd=source)
    (package,) = SCRATCH.glob("mpiq_*.deb")
    assert "Inst mpiq" in run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, root)
    check_installation(root / "usr")


def test_the_plugin_and_the_registry_alone_need_only_libc(tarball):
    no_libraries = ["PKG_CONFIG=false", "--without-openmpi", "--without-mpich"]
    prefix = installed_then_moved(unpacked(tarball, "bundle"), "--disable-tools", *no_libraries)
    files = {path.name for path in prefix.rglob("*") if path.is_file() and path.suffix != ".la"}
    headers = {path.name for path in (SOURCE / "include").glob("*.h")}
    assert files == {"libmpiq_dll.so", "libmpiq_registry.a", "mpiq-registry.pc", *headers}
    dynamic = run("readelf", "--dynamic", prefix / "lib" / "mpiq" / "libmpiq_dll.so")
    assert re.findall(r"NEEDED.*\[(\w+)", dynamic) == ["libc"]


def test_configure_names_each_missing_package(tarball):
    source = unpacked(tarball, "missing")
    said = run("./configure", f"PKG_CONFIG_LIBDIR={source}", cwd=source, status=1)
    assert "apt-get install libelf-dev libyajl-dev zlib1g-dev libunwind-dev" in said

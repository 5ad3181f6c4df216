"""Spreads the tests over parallel workers, and leaves out repeats when asked to."""

import os

import pytest
import settled
from harness import Mpi
from runtimes import Runtime


def pytest_addoption(parser):
    parser.addoption(
        "--no-repeats",
        action="store_true",
        help="for a second build of mpiq, such as a sanitized one: run each test on one MPI of "
        "each family, ask a settled job only once, and leave out the tests that are marked "
        "same_in_every_build",
    )


def pytest_configure(config):
    if config.getoption("--no-repeats"):
        settled.TRIES = 1
    if hasattr(config, "workerinput"):
        os.setsid()  # so that it has its own share of the processors; see `make_way`


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Most tests spend half their time waiting for a job. More workers would run out of memory."""
    return min(2 * len(os.sched_getaffinity(0)), 8)


def _mpi_in(value):
    if isinstance(value, tuple | list):
        return next(filter(None, map(_mpi_in, value)), None)
    if isinstance(value, Runtime):
        return value.mpi
    return value if isinstance(value, Mpi) else None


def _repeats(items):
    """The MPI that is kept is the system's, or else the first that the test runs on."""
    mpis = {item: _mpi_in([*item.callspec.params.values()]) for item in items if _has_cases(item)}
    mpis = {item: mpi for item, mpi in mpis.items() if mpi}
    kept = {}
    for item, mpi in sorted(mpis.items(), key=lambda pair: bool(pair[1].prefix)):
        kept.setdefault((item.function, mpi.family), mpi)
    return [
        item
        for item in items
        if item.get_closest_marker("same_in_every_build")
        or (item in mpis and mpis[item] != kept[item.function, mpis[item].family])
    ]


def _has_cases(item):
    return hasattr(item, "callspec")


def _group_of(item):
    """Tests that share a job or a cluster stay together and in order, so that it starts once."""
    fixtures = [found[-1] for found in item._fixtureinfo.name2fixturedefs.values()]
    scopes = {fixture.scope for fixture in fixtures}
    if "class" in scopes:
        return item.cls.__name__
    return item.path.stem if "module" in scopes else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--no-repeats"):
        repeats = _repeats(items)
        config.hook.pytest_deselected(items=repeats)
        items[:] = [item for item in items if item not in repeats]
    if hasattr(config, "workerinput"):
        for item in items:
            if group := _group_of(item):
                item.add_marker(pytest.mark.xdist_group(group))
        # The groups take longest, so they must not be the last to start.
        items.sort(key=lambda item: not _group_of(item))

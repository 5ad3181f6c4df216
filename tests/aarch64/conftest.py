"""All the tests here share one virtual machine."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import harness
import settled
from virtual_machine import VirtualMachine


@pytest.fixture(scope="session")
def machine():
    machine = VirtualMachine()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(harness, "mpiq", machine.mpiq)
        patch.setattr(settled, "mpiq", machine.mpiq)
        patch.setattr(settled, "TRIES", 1)
        yield machine
    machine.close()

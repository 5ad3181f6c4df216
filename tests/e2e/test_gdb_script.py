"""The GDB script finds its libraries however it is loaded."""

from gdb_session import SCRIPT, gdb
from harness import SAMPLE, Job, build


def test_another_python_script_may_source_it(tmp_path):
    outer = tmp_path / "site.py"
    outer.write_text(f"import gdb\ngdb.execute('source {SCRIPT}')\n")
    with Job(SAMPLE, 2, build(SAMPLE, "named-handles.c")) as job:
        assert "1 receive" in gdb(["mpi queues"], "-p", job.wait_for().pids()[0], script=outer)[0]

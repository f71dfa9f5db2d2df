import os
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, sys, mifuzzy
def in_child():
    context = multiprocessing.get_context("fork")
    child = context.Process(target=mifuzzy.read_bags, args=sys.argv[1:], daemon=True)
    child.start(), child.join(60)
    print(child.exitcode, flush=True)
in_child(), mifuzzy.read_bags(sys.argv[1]), in_child()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork.")
def test_a_forked_child_reads_or_is_told_what_to_do(tmp_path):
    (path := tmp_path / "t.csv").write_text("x\n1.5\n2.5\n")
    done = subprocess.run([sys.executable, "-c", SCRIPT, path], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1"]
    assert 'get_context("spawn")' in done.stderr

"""Each run is a process of its own, as only a new process reads the cache."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np
from mifuzzy.runtime.compiling import compile_for, kernel

@kernel
def total(values):
    copied = np.empty(1)
    copied[0] = values[0] + values[1]
    return copied

def twice(value):
    return 2 * value

if __name__ == "__main__":
    print(total(np.array([1.0, 2.0]))[0], compile_for(twice, [1.0])(4.0))
    print("compiled" if total.stats.cache_misses else "loaded")
"""
NO_ROOM = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(before="", **variables):
        code = f"{before}\nimport runpy; runpy.run_module('program', run_name='__main__')"
        variables["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        return done.stdout.split() or done.stderr

    return run


def test_a_damaged_cache_is_mended(run, tmp_path):
    assert run() == ["3.0", "8.0", "compiled"]
    for pattern, damage in [
        ("*.nbi", lambda _: b""),
        ("*.nbc", lambda data: data[:900] + bytes(200) + data[1100:]),  # It still unpickles.
    ]:
        for path in tmp_path.rglob(pattern):
            path.write_bytes(damage(path.read_bytes()))
        assert run() == ["3.0", "8.0", "compiled"]
    assert run() == ["3.0", "8.0", "loaded"]


def test_a_full_disk_neither_stops_a_run_nor_revives_old_code(run, tmp_path):
    pytest.importorskip("resource")
    run()
    (tmp_path / "program.py").write_text(PROGRAM.replace("] + values", "] - values"))
    assert run(NO_ROOM) == ["-1.0", "8.0", "compiled"]  # The index fits, but the code does not.
    assert run() == ["-1.0", "8.0", "compiled"]


def test_disabled_compiling_is_named(run):
    assert "MifuzzyError: NUMBA_DISABLE_JIT is set" in run(NUMBA_DISABLE_JIT="1")

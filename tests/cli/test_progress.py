import time

import numba
import numpy as np

from mifuzzy.cli import progress
from mifuzzy.cli.options import Running
from mifuzzy.runtime.progress import report, stage


def test_plain_lines_give_the_share_done_and_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with progress.showing_progress("Fitting"), stage(0, 0.5, "tuning"):
        for share in (0.25, 0.5):
            time.sleep(0.02)  # Longer than a tick of any clock, so that there is a rate.
            report(share)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Fitting...\n")
    assert "25% tuning, about 0:00:" in err


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    double = numba.njit(lambda value: 2 * value)
    with Running().context():
        double(1), double(np.float64(1))
    assert capsys.readouterr().err.count("Compiling") == 1
    with Running().context():
        double(1)
    assert capsys.readouterr().err == ""


def test_work_that_may_be_short_is_shown_only_once_it_is_long(capsys, monkeypatch):
    with progress.showing_progress("Predicting", at_once=False):
        monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 1e9)
        report(0.25)
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0)
        report(0.5)
    assert capsys.readouterr().err == "Predicting...\n"

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_tipper_prints_the_values_that_mathworks_documents(capsys):
    runpy.run_path(str(EXAMPLES / "tipper.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(f"samples: {tip})" in printed for tip in ["7.0169", "14.4585", "20.3414"])
    assert "No gaps" in printed


def test_tuning_settles_the_pendulum_sooner_from_other_tilts(capsys):
    runpy.run_path(str(EXAMPLES / "pendulum.py"), run_name="__main__")
    printed = capsys.readouterr().out
    written, tuned = np.array(re.findall(r"([0-9.]+) from -?[12][05]\b", printed), float).reshape(
        2, 4
    )
    assert "No gaps" in printed
    assert (tuned < written).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tilt", [20, -20])
def test_the_pendulum_is_upright_within_three_seconds(tilt):
    example = runpy.run_path(str(EXAMPLES / "pendulum.py"))
    system = example["controller"]()
    time, angle, force = example["simulate"](system, tilt).T
    assert len(system.rules) == 49
    assert angle[0] == pytest.approx(tilt)
    assert np.abs(angle[time >= 3]).max() < 1
    assert np.abs(force).max() <= 20


def test_the_pole_falls_as_a_rod_on_a_cart_does():
    acceleration = runpy.run_path(str(EXAMPLES / "pendulum.py"))["angular_acceleration"]
    # For a small tilt it is 6 g (M + m) / (L (4 M + m)) times the tilt.
    assert acceleration(1e-6, 0, 0) / 1e-6 == pytest.approx(6 * 9.81 * 1.1 / 4.1)

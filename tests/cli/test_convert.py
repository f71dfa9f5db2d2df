from pathlib import Path

import pytest

import mifuzzy as mf


def test_a_system_goes_to_matlab_and_back(run):
    run("convert fan.toml fan.fis")
    run("convert fan.fis -o back.toml")
    assert mf.load_system("back.toml")(heat=2.5) == {"fan": pytest.approx(25)}


def test_each_format_takes_its_options(run, refused):
    run("convert fan.toml fan.h --precision float")
    run("convert fan.toml fan.fcl --dialect fuzzylite")
    assert "fan_evaluate(const float *inputs" in Path("fan.h").read_text("ascii")
    assert "For fuzzylite" in Path("fan.fcl").read_text("ascii")
    assert "no precision to choose" in refused("convert fan.toml fan.fis --precision float")


def test_what_the_format_cannot_hold_is_refused(refused):
    assert "Cannot write model.fis" in refused("convert model.toml model.fis")


def test_a_target_is_needed(refused):
    assert "one file to write" in refused("convert fan.toml")

"""What all commands share: failing plainly, starting quickly and keeping text harmless."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import mifuzzy as mf

COMMANDS = ["fit", "predict", "rules", "evaluate", "cluster", "plot", "convert", "demo"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command):
    assert command in run("--help").out
    assert f"Usage: mifuzzy {command}" in run(f"{command} --help").out


def test_a_misspelt_option_names_the_nearest(refused):
    assert "--n-rules" in refused("fit bags.csv --n-rulse 3", status=2)


@pytest.mark.parametrize(
    "line",
    [
        "fit absent.csv --label label",
        "predict absent.toml bags.csv",
        "predict model.toml absent.csv",
        "rules absent.fis",
        "cluster absent.csv",
        "plot model.toml bags.csv -k evidence --image absent.png -o out.png",
    ],
)
def test_a_missing_file_is_named_in_one_line(refused, line):
    message = refused(line).splitlines()[-1]
    assert message.startswith("Error: ")
    assert "absent." in message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.toml bags.csv -o bags.csv", "also an input"),
        ("predict model.toml bags.csv -o linked.csv", "also an input"),
        ("fit bags.csv -m neuro-fuzzy --init model.toml -o model.toml", "also an input"),
        ("evaluate bags.csv --label label -o ./bags.csv", "also an input"),
        ("convert fan.toml fan.toml", "also an input"),
        ("cluster bags.csv -o new.csv --centers ./new.csv", "Two outputs"),
        ("fit bags.csv --label label -o nowhere/model.toml", "no folder"),
        ("fit bags.csv --label label -o model.pkl", ".toml"),
        ("fit bags.csv --label label --report model.toml", ".html"),
        ("evaluate bags.csv --label label -o metrics.xlsx", ".csv"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(refused, line, message):
    os.link("bags.csv", "linked.csv")
    (only_line,) = refused(line).splitlines()
    assert message in only_line


def test_ctrl_c_leaves_the_old_model(refused, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(mf.AutoRuleClassifier, "_learn", interrupt)
    message = refused("fit bags.csv --bag bag --label label -o model.toml", status=130)
    assert message.endswith("Interrupted.\n")


def test_ctrl_c_in_a_finalizer_still_stops_the_command():
    script = """
import sys, time, mifuzzy.cli
class Interrupted:
    def __del__(self):
        raise KeyboardInterrupt
def work(_):
    Interrupted()
    for _ in range(500):
        time.sleep(0.01)
mifuzzy.cli._run = work
sys.exit(mifuzzy.cli.main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


def test_names_are_neither_markup_nor_escapes(run):
    names = ["[red]a[/red]", "\x1b[2Jb", "Dochód"]
    rows = [f"{row % 3},{row * 7 % 5},{row % 4},{row % 3 > 0}" for row in range(24)]
    Path("odd.csv").write_text("\n".join([",".join([*names, "y"]), *rows]), encoding="utf-8")
    _, out, err = run("fit odd.csv --label y -m cluster-rules --folds 0")
    assert "[red]a[/red]" in out
    assert "Dochód" in err
    assert "\x1b" not in out + err


def test_a_table_in_a_terminal_holds_no_escapes(run, monkeypatch):
    Path("new.csv").write_text("bag,x1,x2\n\x1b[2Ja,0,0\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("predict model.toml new.csv").rows[0]["bag"] == r"\x1b[2Ja"


def test_a_closed_pipe_is_silent(samples, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "mifuzzy", "rules", samples / "fan.toml"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "numba", "polars"}),
        (["predict", "model.toml", "bags.csv"], {"sklearn", "pandas", "matplotlib"}),
    ],
)
def test_start_up_imports_nothing_needless(samples, arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "mifuzzy", *arguments]
    done = subprocess.run(command, cwd=samples, capture_output=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "cyclopts" in imported
    assert not imported & heavy

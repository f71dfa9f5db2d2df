"""`mifuzzy demo`."""

import hashlib
import itertools
import shlex
from pathlib import Path

import mifuzzy
from mifuzzy.cli.terminal import say, show

_FILES = ("alarms.csv", "next_week.csv", "mines.toml", "report.html", "scores.csv")
# It lists a digest of each file that the demo wrote, so that a later demo replaces only those.
_RECEIPT = ".mifuzzy-demo"


def demo(folder: Path = Path("demo"), /) -> None:
    """Learn rules from simulated radar alarms, predict new ones and write a report.

    Parameters
    ----------
    folder
        Where to leave the files. If that would replace any of yours, a number is added to it.
    """
    folder = _free_folder(folder.expanduser())
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _run(*(str(folder / name) for name in _FILES))
    finally:
        (folder / _RECEIPT).write_text("\n".join(_digests(folder)), encoding="ascii")


def _run(alarms: str, next_week: str, model: str, report: str, scores: str) -> None:
    from mifuzzy.files.writing import write_table

    simulate = mifuzzy.datasets.make_radar_alarms
    training = simulate(n_high_metal=80, n_low_metal=100, n_clutter=220, random_state=0)
    new = simulate(n_high_metal=10, n_low_metal=10, n_clutter=30, random_state=1)
    write_table(training.to_columns(), alarms)
    write_table(
        {name: cells for name, cells in new.to_columns().items() if name != "mine"}, next_week
    )
    show(f"{alarms} holds simulated ground-penetrating radar alarms. Each is a bag of 15 depths.")
    show("Its label says whether a mine is there, but not at which depth.")

    _command("fit", alarms, "--bag", "alarm", "--label", "mine", "-o", model, "--report", report)
    _command("predict", model, next_week, "-o", scores)
    show("\n".join(Path(scores).read_text(encoding="utf-8").splitlines()[:6]))
    show(f"\nOpen {report} in a browser, and click an alarm to see why it fired.")
    show(f"The rules are text in {model}: change one, and predict again.")


def _command(*arguments: str) -> None:
    from mifuzzy.cli.app import app

    show(f"\n$ mifuzzy {shlex.join(arguments)}")
    app(list(arguments))


def _free_folder(wanted: Path) -> Path:
    numbered = (Path(f"{wanted}-{number}") for number in itertools.count(2))
    folder = next(filter(_is_free, itertools.chain([wanted], numbered)))
    if folder != wanted:
        say(f"{wanted} holds work of your own, so the demo goes in {folder}.")
    return folder


def _is_free(folder: Path) -> bool:
    if folder.exists() and not folder.is_dir():
        return False
    receipt = folder / _RECEIPT
    written = receipt.read_text(encoding="ascii").split() if receipt.exists() else []
    return set(_digests(folder)) <= set(written)


def _digests(folder: Path) -> list[str]:
    present = [folder / name for name in _FILES if (folder / name).exists()]
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in present]

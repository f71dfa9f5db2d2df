"""`mifuzzy predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mifuzzy.cli.options import Columns, Flag, Format, Labels, Output, Running
from mifuzzy.cli.outputs import (
    check_outputs,
    check_report,
    check_table,
    emit_table,
    instance_table,
)
from mifuzzy.cli.progress import showing_progress
from mifuzzy.cli.reporting import emit_report
from mifuzzy.cli.saved import load_before_data, read_for_model
from mifuzzy.cli.terminal import say
from mifuzzy.runtime.progress import stage

if TYPE_CHECKING:
    from mifuzzy.bags import Bags
    from mifuzzy.inference.system import FuzzySystem

_STRENGTHS_AT_ONCE = 2**24


def predict(
    model: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    instances: Flag = False,
    report: Path | None = None,
    label: str | None = None,
    labels: Path | None = None,
    slides: Path | None = None,
    skip_unmatched: Flag = False,
    keep: list[str] | None = None,
    resolution: int | None = None,
    columns: Columns = Columns(),
    form: Format = Format(),
    running: Running = Running(),
) -> None:
    """Apply a model or a system to data, and say which rule and instance decided each bag.

    Example: mifuzzy predict mines.toml next_week.csv -o scores.csv

    Parameters
    ----------
    model
        A .toml, .fis or .fcl file. A fitted model remembers its bag column and its --na marks.
    data
        Any data that `fit` reads. It needs only the columns that the rules use.
    output
        The table to write (.csv, .tsv or .parquet). By default, CSV on standard output.
    instances
        Score each row of the data on its own, in the file's order, rather than each bag.
    report
        An HTML report to write, with the rules behind each prediction.
    label
        A column of true labels, if there is one. The report then marks the mistakes.
    labels
        A second table, joined by bag id, with true labels or some of the model's inputs.
    slides
        For a folder: a table of each file's patient. A patient's files then make one bag.
    skip_unmatched
        Go on without the bags and the rows of those tables that have no match, and list them.
    keep
        Inputs to accept although they are wholly empty.
    resolution
        Defuzzify on this many samples rather than exactly. 101 gives MATLAB's answers.
    """
    check_table(output)
    check_report(report)
    check_outputs([output, report], [model, data, labels, slides, columns.embeddings])
    system, record = load_before_data("predict", model, data)
    if resolution is not None:
        system = system.replace(resolution=resolution)
    whole_bags = not instances or report is not None
    tables = Labels(label=label, labels=labels, slides=slides, skip_unmatched=skip_unmatched)
    dataset = read_for_model(
        data, system, record, columns, tables, form, whole_bags=whole_bags, keep=keep
    )
    say(dataset.describe())
    check_outputs([output, report], dataset.paths)
    bags = dataset.bags
    with running.context():
        with showing_progress("Predicting", at_once=False):
            table = (_instance_scores if instances else _predictions)(system, bags, running.jobs)
        if report is not None:
            emit_report(report, system, dataset, title=f"{model.name} on {data.name}")
    what = f"{bags.n_instances:,} instance scores" if instances else f"{len(bags):,} predictions"
    emit_table(table, output, what)


def _predictions(system: "FuzzySystem", bags: "Bags", jobs: int | None) -> dict[str, Any]:
    """Explain large data a part at a time, since an explanation is bags by rules in size."""
    import numpy as np

    step = max(1, _STRENGTHS_AT_ONCE // max(1, len(system.rules)))
    if len(bags) <= step:
        return system.explain(bags, n_jobs=jobs).to_columns()
    parts = []
    for first in range(0, len(bags), step):
        with stage(first / len(bags), min(1, (first + step) / len(bags))):
            parts.append(system.explain(bags[first : first + step], n_jobs=jobs).to_columns())
    # A mark has a column only in the parts where it occurs.
    names = dict.fromkeys(name for part in sorted(parts, key=len, reverse=True) for name in part)
    blanks = [np.full(len(part["rule"]), "") for part in parts]
    return {
        name: np.concatenate([p.get(name, blank) for p, blank in zip(parts, blanks, strict=True)])
        for name in names
    }


def _instance_scores(system: "FuzzySystem", bags: "Bags", jobs: int | None) -> dict[str, Any]:
    names = [variable.name for variable in system.outputs]
    if system.decision is not None:
        names = [f"p_{label}" for label in system.decision.classes]
    scores = system.instance_scores(bags, n_jobs=jobs)
    return instance_table(bags, dict(zip(names, scores.T, strict=True)))

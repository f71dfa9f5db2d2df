"""`mifuzzy rules`."""

from functools import partial
from pathlib import Path
from typing import Any

import mifuzzy
from mifuzzy.cli.options import Columns, Flag, Format, Labels, Running
from mifuzzy.cli.outputs import check_outputs, check_report
from mifuzzy.cli.reporting import beside_baselines, cross_validated, emit_report, rules_in_words
from mifuzzy.cli.saved import GROUP_COLUMN, load_before_data, read_for_model
from mifuzzy.cli.terminal import say, show
from mifuzzy.errors import MifuzzyError

_REFITS = "Cross-validation fits the model's learner again, so it ignores edits to the rules."


def rules(
    model: Path,
    data: Path | None = None,
    /,
    *,
    full: Flag = False,
    check: Flag = False,
    examples: int | None = None,
    report: Path | None = None,
    folds: int | None = None,
    group: str | None = None,
    columns: Columns = Columns(),
    labels: Labels = Labels(),
    form: Format = Format(),
    running: Running = Running(),
) -> None:
    """Print a model's rules and, given data, where each holds and what it looks like.

    Example: mifuzzy rules reviews.toml clauses.parquet --instance text

    Parameters
    ----------
    model
        A model or a system.
    data
        Any data that `fit` reads. Its labels are used if it has the model's label column.
    full
        Print every rule, condition and term, as text that can be read back.
    check
        Look instead for gaps in coverage, and for rules that never fire or contradict each other.
    examples
        How many examples to show for each rule.
    report
        An HTML report to write. With labels, it cross-validates the model's learner.
    folds
        Folds of that cross-validation, which tells solid rules from chance ones; 0 skips it.
    group
        A column, such as the patient, whose bags stay on one side of every split. By default it
        is the one that `fit` was given.
    """
    system, record = load_before_data("rules", model, data)
    if data is None or check:
        if data or report or folds or group or examples is not None:
            raise MifuzzyError(
                "--check looks at the rules alone: leave out the data and its options."
                if check
                else "That option needs data: mifuzzy rules MODEL DATA."
            )
        show(system.check() if check else system.to_text().rstrip() if full else system)
        return
    check_report(report)
    check_outputs([report], [model, data, labels.labels])
    target = (system.decision or system.outputs[0]).name
    guess: dict[str, Any] = (
        {} if labels.label or not record else {"label": target, "label_optional": True}
    )
    read = partial(
        read_for_model, data, system, record, columns, labels, form, group=group, **guess
    )
    dataset = read()
    refits = record is not None and dataset.y is not None and folds != 0 and bool(folds or report)
    if folds and not refits:
        raise MifuzzyError("--folds fits the model again, so it needs a fitted model and labels.")
    own_group = record.details.get(GROUP_COLUMN) if record and group is None else None
    if refits and own_group:
        say(f"The folds keep each {own_group!r} together, as in the fit; --folds 0 skips them.")
    if refits and (own_group or len(system.used_inputs) < len(system.inputs)):
        dataset = read(every_input=True, group=group or own_group)
    check_outputs([report], dataset.paths)
    say(dataset.describe())
    with running.context():
        result = None
        if refits:
            learner = mifuzzy.load_model(model).set_params(n_jobs=running.jobs)
            result = cross_validated(learner, dataset, folds, None, labels.positive)
        paragraphs = rules_in_words(system, dataset, result, running.jobs, examples, full)
        if report is not None:
            comparison = beside_baselines(result, dataset, running.jobs)
            title, notes = f"{model.name} on {data.name}", [_REFITS] if result else []
            emit_report(report, system, dataset, notes, title=title, evaluation=comparison)
    say()
    if result is not None:
        from mifuzzy.evaluation.verdicts import brief

        paragraphs.append(f"{brief(result)}\n{_REFITS}")
    show("\n\n".join(paragraphs + [system.to_text().rstrip()] * full))

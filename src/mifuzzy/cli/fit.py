"""`mifuzzy fit`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, cast

from cyclopts import Parameter

import mifuzzy
from mifuzzy.cli.learners import Learning, ModelName
from mifuzzy.cli.options import (
    Columns,
    Flag,
    Format,
    Labels,
    Output,
    Running,
    Training,
    read_labelled,
)
from mifuzzy.cli.outputs import check_outputs, check_report, check_suffix
from mifuzzy.cli.reporting import (
    beside_baselines,
    cross_validated,
    emit_report,
    import_scikit_learn,
    rules_in_words,
    warn_of_fitted_start,
)
from mifuzzy.cli.saved import GROUP_COLUMN
from mifuzzy.cli.terminal import say, show
from mifuzzy.errors import MifuzzyError


def fit(
    data: Path,
    /,
    *,
    output: Output = None,
    model: Annotated[ModelName | None, Parameter(alias="-m")] = None,
    report: Path | None = None,
    false_alarm_rate: float | None = None,
    folds: int | None = None,
    full: Flag = False,
    checkpoint: Path | None = None,
    columns: Columns = Columns(),
    labels: Labels = Labels(),
    training: Training = Training(),
    learning: Learning = Learning(),
    form: Format = Format(),
    running: Running = Running(),
) -> None:
    """Learn rules from labelled data, cross-validate them and save the model.

    Example: mifuzzy fit alarms.csv --bag alarm --label mine -o mines.toml

    Parameters
    ----------
    data
        A table with a row for each instance, an ARFF, .data or .mat file, a folder with a file
        for each bag, or - for standard input.
    output
        The model file to write (.toml).
    model
        The learner. By default auto, unless another option belongs to one learner alone.
    report
        An HTML report to write, with the rules, baselines and the reason for each prediction.
    false_alarm_rate
        Save a threshold that gives this share of false alarms on new bags, such as 0.05.
    folds
        Folds of cross-validation; 0 skips it. By default 5, or none for large data on disk.
    full
        Print every rule, the operators and links that join them, and every metric.
    checkpoint
        A file in which a long fit keeps its progress. The same command resumes from it.
    """
    if report is None:  # The baselines would import pandas after all, from several threads at once.
        import_scikit_learn()
    from mifuzzy.cli.progress import showing_progress
    from mifuzzy.evaluation.thresholds import alarm_threshold, check_false_alarm_rate
    from mifuzzy.evaluation.verdicts import brief

    outputs = [output, report, checkpoint]
    check_suffix(output, (".toml",), "a fitted model")
    check_report(report)
    check_outputs(outputs, [data, labels.labels, learning.init])
    named = model and [model]
    (estimator,) = learning.estimators(named, training, running, labels.positive).values()
    _check_folds(folds, false_alarm_rate, estimator)
    dataset = read_labelled(data, estimator, columns, labels, training, form)
    check_outputs(outputs, dataset.paths)
    if false_alarm_rate is not None:
        check_false_alarm_rate(false_alarm_rate, cast(Any, dataset.y), labels.positive)
    if output is None:
        say("The model will not be saved: -o MODEL.toml keeps it.")

    # The checkpoint is removed on leaving, so it must outlast the folds and the saving.
    resuming = nullcontext() if checkpoint is None else mifuzzy.checkpointing(checkpoint)
    with running.context(), resuming:
        with showing_progress("Fitting"):
            estimator.fit(dataset.bags, dataset.y, groups=dataset.groups)
        result = cross_validated(estimator, dataset, folds, false_alarm_rate, labels.positive)
        if result is not None:
            warn_of_fitted_start(learning.init)
        notes = [getattr(estimator, "choice_", "")]
        if result is not None and false_alarm_rate is not None:
            alarm = alarm_threshold(estimator, result, dataset.bags, false_alarm_rate)
            estimator = estimator.with_threshold(alarm.value, alarm.positive)
            notes.append(f"{alarm}\nThe accuracies are those of the most probable class instead.")
        if training.group is not None:  # A later report must not split what this fit kept whole.
            estimator.record_.details[GROUP_COLUMN] = training.group
        # Files come before the printed results, whose reader may close the pipe.
        if output is not None:
            mifuzzy.save(estimator, output)
            say(f"Saved the model to {output}.")
        cards = rules_in_words(estimator.system_, dataset, result, running.jobs, every_rule=full)
        if report is not None:
            comparison = beside_baselines(result, dataset, running.jobs)
            emit_report(report, estimator, dataset, notes, title=data.name, evaluation=comparison)
    figures = [estimator.system_, result] if full else [result and brief(result)]
    say()
    show("\n\n".join(str(part) for part in (*cards, *figures, *notes) if part))


def _check_folds(folds: int | None, false_alarm_rate: float | None, estimator: Any) -> None:
    from mifuzzy.estimators.options import Whole, check_option

    if folds is not None:
        check_option("--folds", folds, (0, Whole(2)))
    if false_alarm_rate is not None and not hasattr(estimator, "with_threshold"):
        raise MifuzzyError("--false-alarm-rate needs classes, and this model predicts a number.")
    if false_alarm_rate is not None and folds == 0:
        raise MifuzzyError("--false-alarm-rate is set from cross-validation: leave out --folds 0.")

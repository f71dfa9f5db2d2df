"""`mifuzzy fit`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from cyclopts import Parameter

import mifuzzy
from mifuzzy.cli.learners import Learning, ModelName, Training, read_labelled
from mifuzzy.cli.options import Columns, Format, Labels, Output, Running
from mifuzzy.cli.outputs import check_outputs, check_report, check_suffix, emit_report
from mifuzzy.cli.terminal import say, show
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.evaluation import Comparison, Evaluation
    from mifuzzy.files.data.dataset import Dataset

_FOLDS = 5


def fit(
    data: Path,
    /,
    *,
    output: Output = None,
    model: Annotated[ModelName, Parameter(alias="-m")] = "mi-mamdani",
    report: Path | None = None,
    false_alarm_rate: float | None = None,
    folds: int | None = None,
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
        The learner.
    report
        An HTML report to write, with curves, baselines and the reason for each prediction.
    false_alarm_rate
        Save a threshold that gives this share of false alarms on new bags, such as 0.05.
    folds
        Folds of cross-validation; 0 skips it. By default 5, or none for large data on disk.
    checkpoint
        A file in which a long fit keeps its progress. The same command resumes from it.
    """
    from mifuzzy.cli.progress import showing_progress
    from mifuzzy.evaluation import alarm_threshold, check_false_alarm_rate

    outputs = [output, report, checkpoint]
    check_suffix(output, (".toml",), "a fitted model")
    check_report(report)
    check_outputs(outputs, [data, labels.labels, learning.init])
    estimator = learning.estimators([model], training, running)[model]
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
        result = _cross_validate(estimator, dataset, folds, false_alarm_rate, labels.positive)
        if result is not None:
            learning.warn_of_fitted_start()
        notes = []
        if result is not None and false_alarm_rate is not None:
            alarm = alarm_threshold(estimator, result, dataset.bags, false_alarm_rate)
            estimator = estimator.with_threshold(alarm.value, alarm.positive)
            notes.append(f"{alarm}\nThe accuracies are those of the most probable class instead.")
        # Files come before the printed results, whose reader may close the pipe.
        if output is not None:
            mifuzzy.save(estimator, output)
            say(f"Saved the model to {output}.")
        if report is not None:
            comparison = result and _beside_baselines(result, dataset, running.jobs)
            emit_report(report, estimator, dataset, notes, title=data.name, evaluation=comparison)
    say()
    show("\n\n".join(str(part) for part in (estimator.system_, result, *notes) if part is not None))


def _check_folds(folds: int | None, false_alarm_rate: float | None, estimator: Any) -> None:
    from mifuzzy.estimators.options import Whole, check_option

    if folds is not None:
        check_option("--folds", folds, (0, Whole(2)))
    if false_alarm_rate is not None and not hasattr(estimator, "with_threshold"):
        raise MifuzzyError("--false-alarm-rate needs classes, and this model predicts a number.")
    if false_alarm_rate is not None and folds == 0:
        raise MifuzzyError("--false-alarm-rate is set from cross-validation: leave out --folds 0.")


def _cross_validate(
    estimator: Any, dataset: "Dataset", folds: int | None, rate: float | None, positive: str | None
) -> "Evaluation | None":
    from mifuzzy.bags.stores import SMALL_BYTES
    from mifuzzy.cli.progress import showing_progress

    bags = dataset.bags
    large = bags.streams and bags.n_instances * bags.n_features * bags.dtype.itemsize > SMALL_BYTES
    if folds is None and large and rate is None:
        say(f"Not cross-validated, as each fold is another large fit: --folds {_FOLDS} does it.")
        return None
    if folds == 0:
        return None
    try:
        with showing_progress("Cross-validating"):
            return mifuzzy.evaluation.cross_validate(
                estimator,
                bags,
                cast(Any, dataset.y),
                groups=dataset.groups,
                n_folds=folds or _FOLDS,
                pos_label=positive,
                false_alarm_rate=rate or 0.05,
                random_state=estimator.random_state,
                n_jobs=estimator.n_jobs,
            )
    except mifuzzy.evaluation.TooFewToSplit as error:
        if rate is not None:
            raise
        say(f"Not cross-validated. {error}")
        return None


def _beside_baselines(result: "Evaluation", dataset: "Dataset", jobs: int | None) -> "Comparison":
    from mifuzzy.cli.progress import showing_progress

    with showing_progress("Cross-validating baselines for the report"):
        return mifuzzy.evaluation.with_baselines(
            result, dataset.bags, instance_labels=dataset.instance_labels, n_jobs=jobs
        )

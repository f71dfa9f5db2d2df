"""`mifuzzy evaluate`."""

from pathlib import Path
from typing import Annotated, Any, cast

from cyclopts import Parameter

from mifuzzy.cli.learners import Learning, ModelName
from mifuzzy.cli.options import (
    Columns,
    Format,
    Labels,
    Output,
    Running,
    Training,
    check_labelled,
    read_labelled,
    split_names,
)
from mifuzzy.cli.outputs import check_outputs, check_report, check_table, emit_table
from mifuzzy.cli.reporting import emit_report, warn_of_fitted_start
from mifuzzy.cli.saved import read_for_model
from mifuzzy.cli.terminal import say, show
from mifuzzy.errors import MifuzzyError

_FOLDS = 10


def evaluate(
    data: Path,
    /,
    *,
    model: Annotated[list[ModelName] | None, Parameter(alias="-m")] = None,
    fitted: Path | None = None,
    folds: int = _FOLDS,
    false_alarm_rate: float = 0.05,
    baselines: Annotated[bool, Parameter(negative="--no-baselines")] = True,
    geometric_mean: list[str] | None = None,
    output: Output = None,
    report: Path | None = None,
    columns: Columns = Columns(),
    labels: Labels = Labels(),
    training: Training = Training(),
    learning: Learning = Learning(),
    form: Format = Format(),
    running: Running = Running(),
) -> None:
    """Cross-validate learners beside baselines, or test a saved model on new labelled data.

    Example: mifuzzy evaluate slides.csv --bag slide --label tumour --group patient

    Parameters
    ----------
    data
        Any data that `fit` reads.
    model
        A learner; repeat the option for several. By default the one that `fit` would use.
    fitted
        A saved model to test on the data, in place of cross-validation.
    folds
        Folds of cross-validation. They split by bag, or by --group.
    false_alarm_rate
        The share of false alarms at which to report detection.
    baselines
        Whether to add a forest, a linear model, naive Mamdani and single features.
    geometric_mean
        The features of that baseline. By default the best two on each training fold.
    output
        A table to write, with every method's metrics and intervals (.csv, .tsv or .parquet).
    report
        An HTML report to write. Its rules are the first learner's, fitted on all the data.
    """
    from mifuzzy.cli.progress import showing_progress
    from mifuzzy.evaluation import Comparison, compare, evaluate_fitted
    from mifuzzy.files.models.saving import load_parts

    check_table(output)
    check_report(report)
    check_outputs([output, report], [data, labels.labels, learning.init, fitted])
    if geometric_mean and (fitted or not baselines):
        raise MifuzzyError("--geometric-mean is for baselines, and none would be run.")
    if fitted is None:
        estimators = learning.estimators(model, training, running, labels.positive)
        shown = next(iter(estimators.values()))
        warn_of_fitted_start(learning.init)
        dataset = read_labelled(data, shown, columns, labels, training, form)
    elif model or learning != Learning(seed=learning.seed) or folds != _FOLDS:
        raise MifuzzyError("--fitted tests a saved model as it is: leave out the learning options.")
    else:
        shown, record = load_parts(fitted)
        known: dict[str, Any] = {
            "group": training.group,
            "truth": training.truth,
            "keep": training.keep,
        }
        dataset = read_for_model(data, shown, record, columns, labels, form, labelled=True, **known)
        check_labelled(data, dataset, labels)
    check_outputs([output, report], dataset.paths)

    bags, y = dataset.bags, cast(Any, dataset.y)
    trial: dict[str, Any] = {
        "groups": dataset.groups,
        "pos_label": labels.positive,
        "false_alarm_rate": false_alarm_rate,
        "instance_labels": dataset.instance_labels,
    }
    with running.context():
        with showing_progress("Evaluating"):
            if fitted is None:
                trial.update(n_folds=folds, random_state=learning.seed, n_jobs=running.jobs)
                chosen = split_names(geometric_mean, bags.feature_names)
                result = compare(
                    estimators, bags, y, baselines=baselines, geometric_mean=chosen, **trial
                )
            else:
                result = Comparison((evaluate_fitted(shown, bags, y, **trial),))
        if report is not None:
            if fitted is None:
                with showing_progress("Fitting on all the data"):
                    shown.fit(bags, y, groups=dataset.groups)
            emit_report(report, shown, dataset, title=data.name, evaluation=result)
    if output is not None:
        emit_table(result.to_columns(), output, "the metrics")
    say()
    show(result)
    if fitted is not None and result.learners[0].trial.positive is not None:
        false_alarms, detection = result.learners[0].alarm_rates()
        show(f"\nAs saved, it gives {false_alarms:.1%} false alarms and {detection:.1%} detection.")

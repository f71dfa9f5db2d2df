"""What the commands say of a model on its data: its rules as cards, its figures, and the report."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import mifuzzy
from mifuzzy.cli.terminal import say
from mifuzzy.errors import warn

if TYPE_CHECKING:
    from mifuzzy.evaluation import Comparison, Evaluation
    from mifuzzy.files.data.dataset import Dataset
    from mifuzzy.inference.system import FuzzySystem

_FOLDS = 5
_SHOWN_RULES = 12
_WIDTHS = (
    '"near 5 +- 2" is fully true at 5 and fades over about 2; above and below fade on one side.'
)


def import_scikit_learn() -> None:
    """Import it without pandas, which it would load if installed, and which a fit does not use."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            import_module("sklearn.base")
        finally:
            del sys.modules["pandas"]


def rules_in_words(
    system: "FuzzySystem",
    dataset: "Dataset",
    result: "Evaluation | None",
    jobs: int | None,
    n_examples: int | None = None,
    every_rule: bool = False,
) -> list[str]:
    """Return a paragraph for each rule, and one on how to read them."""
    from mifuzzy.evaluation.effects import how_rules_add_up
    from mifuzzy.evaluation.examples import has_captions

    if not system.rules:
        return ["The model has no rules: it gives the same answer every time."]
    if n_examples is None:
        n_examples = 5 if has_captions(dataset.bags) else 3
    cards = mifuzzy.evaluation.describe_rules(
        system, dataset.bags, dataset.y, n_examples, evaluation=result, n_jobs=jobs
    )
    paragraphs = [str(card) for card in (cards if every_rule else cards[:_SHOWN_RULES])]
    key = [how_rules_add_up(system)]
    if hidden := len(cards) - len(paragraphs):
        key.insert(0, f"There are {len(cards):,} rules: --full shows the other {hidden:,}.")
    if any(" +- " in paragraph for paragraph in paragraphs):
        key.append(_WIDTHS)
    if any(card.is_long and not card.name for card in cards):
        key.append('To name a rule, make its line in the model file begin: rule 0 "my name": if')
    return [*paragraphs, "\n".join(key)]


def warn_of_fitted_start(init: Path | None) -> None:
    """A model file of format 1 says that it was fitted, although its rules do not."""
    from mifuzzy.evaluation.cross_validation import FITTED_START
    from mifuzzy.files.models.saving import load_parts

    if init is not None and load_parts(init)[1] is not None:
        warn(FITTED_START)


def cross_validated(
    estimator: Any, dataset: "Dataset", folds: int | None, rate: float | None, positive: str | None
) -> "Evaluation | None":
    """Cross-validate, or say why not. With a false-alarm `rate` it must be done."""
    from mifuzzy.bags.stores import SMALL_BYTES
    from mifuzzy.cli.progress import showing_progress
    from mifuzzy.estimators.options import Whole, check_option

    check_option("--folds", folds, (None, 0, Whole(2)))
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
                instance_labels=dataset.instance_labels,
                random_state=estimator.random_state,
                n_jobs=estimator.n_jobs,
            )
    except mifuzzy.evaluation.TooFewToSplit as error:
        if rate is not None:
            raise
        say(f"Not cross-validated. {error}")
        return None


def beside_baselines(
    result: "Evaluation | None", dataset: "Dataset", jobs: int | None
) -> "Comparison | None":
    from mifuzzy.cli.progress import showing_progress

    if result is None:
        return None
    with showing_progress("Cross-validating baselines for the report"):
        return mifuzzy.evaluation.with_baselines(
            replace(result, name="these rules"),
            dataset.bags,
            instance_labels=dataset.instance_labels,
            n_jobs=jobs,
        )


def emit_report(
    path: Path, model: Any, dataset: "Dataset", notes: Sequence[object] = (), **parts: Any
) -> None:
    """Write the HTML report of a model on the data that was read."""
    from mifuzzy.report import write_report

    about = dataset.describe()
    # The report is for sharing, so it names files but not their folders.
    folders = {str(Path(str(file)).parent) for file in [dataset.source, *dataset.paths]}
    for folder in sorted(folders - {".", os.sep}, key=len, reverse=True):
        about = about.replace(folder + os.sep, "")
    write_report(
        path,
        model,
        dataset.bags,
        y=dataset.y,
        pictures=dataset.pictures,
        notes=[about, *notes],
        **parts,
    )
    say(f"Wrote the report to {path}.")

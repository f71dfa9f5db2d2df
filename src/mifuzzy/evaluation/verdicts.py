"""How good a model is, in plain sentences."""

import numpy as np

from mifuzzy.evaluation.comparison import TOLD_THE_TRUTH, Comparison
from mifuzzy.evaluation.metrics import Estimate, lead_over
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.tables import aligned


def verdict(result: Evaluation, breaks: str = " ") -> str:
    """Say how well a method did on bags that it had not seen, beside a constant guess."""
    trial = result.trial
    if trial.classes is None:
        spread = np.abs(trial.targets - np.median(trial.targets)).mean()
        figures = (
            f"it was off by {result['mean_absolute_error']} on average, with R2 {result['r2']},"
        )
        constant = f"where a constant guess is off by {Estimate(spread, 0, 0).value_text}."
        useless = not result["r2"].value > 4 / len(trial.targets)
    else:
        shares = np.bincount(trial.targets) / len(trial.targets)
        figures = f"it had AUC {result['auc']} and accuracy {result['accuracy']},"
        commonest = str(trial.classes[shares.argmax()])
        constant = f"where always guessing {commonest!r} gives 0.500 and {shares.max():.3f}."
        # Two standard errors of a guess's AUC. The interval is no test: few groups make it wide.
        rare = np.sort(shares)[-2]
        useless = result["auc"].value <= 0.5 + (3 * len(trial.targets) * rare * (1 - rare)) ** -0.5
    warning = ["That is not clearly better than guessing: do not rely on it."] * bool(useless)
    opening = f"{'On' if trial.folds is None else 'In'} {trial},"
    return breaks.join([opening, figures, constant, *warning])


def against_baselines(comparison: Comparison) -> str:
    """Set the first learner against the best baseline that knew no more than it did."""
    own, trial = comparison.learners[0], comparison.learners[0].trial
    rivals = [result for result in comparison.baselines if result.name != TOLD_THE_TRUTH]
    if not rivals:
        return ""
    metric, title = ("r2", "R2") if trial.classes is None else ("auc", "AUC")
    best = max(rivals, key=lambda result: result[metric].value)
    lead = lead_over(trial, own.ranked, best.ranked)
    standing = "better than" if lead.low > 0 else "worse than" if lead.high < 0 else "level with"
    doubt = ", within what luck could explain" * (standing == "level with")
    return (
        f"It is {standing} the best of {len(rivals)} standard methods, {best.name}: "
        f"{title} {own[metric].value_text} against {best[metric].value_text}{doubt}."
    )


def brief(result: Evaluation) -> str:
    """Return the verdict, then lines on the instances and the groups where there are any."""
    lines = [verdict(result, breaks="\n")]
    if figures := [f"{title} {estimate}" for title, estimate in result.instance_figures]:
        lines.append(f"Against the instances' true labels: {', '.join(figures)}.")
    return "\n".join(lines + aligned(result.group_rows(), indent="  "))

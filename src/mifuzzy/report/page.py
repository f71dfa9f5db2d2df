"""Putting the report together."""

import json
import os
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from numpy.typing import ArrayLike, NDArray

from mifuzzy.evaluation.cards import describe
from mifuzzy.evaluation.comparison import Comparison
from mifuzzy.evaluation.effects import how_rules_add_up
from mifuzzy.evaluation.examples import bag_noun
from mifuzzy.evaluation.subject import Subject, quietly
from mifuzzy.files.atomic import replacing
from mifuzzy.inference.explanation import Explanation
from mifuzzy.logic.system_text import summarize_settings
from mifuzzy.report import charts
from mifuzzy.report.learned import show_card
from mifuzzy.report.listing import Columns, count_mistakes, largest_errors, list_bags, shown_class
from mifuzzy.report.pictures import Thumbnails
from mifuzzy.report.reasons import MOST_FILTERS, Reasons
from mifuzzy.report.trust import describe_trust

if TYPE_CHECKING:
    from mifuzzy.evaluation import Evaluation

MAX_BAGS = 50_000
MAX_RULES = MOST_FILTERS
_N_EXAMPLES = 6


def write_report(
    path: str | os.PathLike[str],
    model: Any,
    X: Any,
    *,
    y: ArrayLike | None = None,
    evaluation: "Evaluation | Comparison | None" = None,
    pictures: Iterable[str | os.PathLike[str]] | None = None,
    title: str = "mifuzzy report",
    notes: Sequence[object] = (),
) -> None:
    """Write one HTML file, which needs no network, for a reader who knows the data.

    It says what the model learned, whether to trust it, why each bag got its prediction and where
    it is wrong. It lists the first 50,000 bags and the first 500 rules.

    Parameters
    ----------
    path : str or path
        The write is atomic.
    model : FuzzySystem or fitted rule learner
    X : bags or a table
    y : array of shape (n_bags,), optional
        True labels, which mark the mistakes.
    evaluation : Evaluation or Comparison, optional
        From `mifuzzy.evaluation`, on the same bags.
    pictures : list of paths, optional
        An image file for each instance, bag after bag. Small copies of some go into the page.
    title : str
    notes : list of str
        Paragraphs about the data.

    Examples
    --------
    >>> import tempfile
    >>> import mifuzzy as mf
    >>> from mifuzzy.report import write_report
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(f"{folder}/report.html", model, bags, y=y)
    """
    comparison = evaluation
    if comparison is not None and not isinstance(comparison, Comparison):
        comparison = Comparison((comparison,))
    tested = None if comparison is None else comparison.learners[0]
    subject = Subject.of(model, X, y, tested)
    page = _template().render(
        title=title,
        notes=[str(note) for note in ([notes] if isinstance(notes, str) else notes) if note],
        subject=subject,
        noun=subject.noun,
        unit=bag_noun(subject.bags),
        decision=subject.system.decision,
        adding_up=how_rules_add_up(subject.system),
        settings=summarize_settings(subject.system),
        trust=comparison and describe_trust(comparison),
        **_findings(subject, tested, Thumbnails(pictures, subject.bags.n_instances)),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")


def _findings(
    subject: Subject, tested: "Evaluation | None", pictures: Thumbnails
) -> dict[str, Any]:
    """Explain the bags once, for the rules' cards, the list and the reasons."""
    held_out = tested if tested is not None and tested.trial.folds is not None else None
    count, shown = min(len(subject.bags), MAX_BAGS), shown_class(subject, tested)
    reasons, answers, leading = Reasons(subject, count, shown, pictures), [], []

    def listing(runs: Iterator[tuple[int, Explanation]]) -> Iterator[tuple[int, Explanation]]:
        for first, why in runs:
            if first < count:
                listed = why[: count - first]
                answers.append(_answers(listed))
                leading.append(listed.rule)
                with quietly():
                    reasons.add(first, listed)
            yield first, why

    cards = describe(subject, listing(subject.explanations()), _N_EXAMPLES, held_out)[:MAX_RULES]
    shown_cards = [show_card(card, pictures) for card in cards]
    with quietly():
        results = np.concatenate(answers), np.concatenate(leading)
        columns = list_bags(subject, *results, held_out, shown)
    pictures.warn_of_unread()
    return {
        "cards": shown_cards,
        "has_widths": any("±" in c["title"] for card in shown_cards for c in card["conditions"]),
        "n_listed": count,
        "held_out": held_out is not None,
        "mistakes": _mistakes(subject, columns),
        "listing": {
            "columns": columns,
            "keys": list(columns),
            "shown": shown,
            **_page_facts(subject),
        },
        "reasons": _packed(reasons.result()),
    }


def _answers(why: Explanation) -> NDArray:
    answers = why.outputs if why.probabilities is None else why.probabilities
    return np.where(why.answered[:, None], answers, np.nan)


def _page_facts(subject: Subject) -> dict[str, Any]:
    decision = subject.system.decision
    return {
        "noun": subject.noun,
        "target": subject.target,
        "trained": subject.system.trained,
        "nClasses": 0 if decision is None else len(decision.classes),
    }


def _mistakes(subject: Subject, columns: Columns) -> Any:
    if subject.y is None:
        return None
    if subject.system.decision is None:
        return largest_errors(columns)
    return {key: count_mistakes(columns, key) for key in ("held", "called") if key in columns}


def _packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 4)).decode()


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("mifuzzy.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["number"] = "{:,}".format
    environment.globals |= {
        "side": charts.SIDE,
        "height": charts.HEIGHT,
        "view": lambda **state: "#" + urlencode({"at": "why", **state}),
    }
    return environment.get_template("report.html")

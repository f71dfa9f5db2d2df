"""What did it learn: a card for each rule."""

from typing import Any

from mifuzzy.evaluation.cards import RuleCard
from mifuzzy.evaluation.conditions import SHORT_RULE
from mifuzzy.evaluation.effects import conclusion_phrases
from mifuzzy.evaluation.examples import bag_noun, captions
from mifuzzy.logic.printing import format_condition, rule_phrases
from mifuzzy.report.charts import condition_chart
from mifuzzy.report.pictures import Thumbnails

_MOST_DRAWN = 60
_MOST_IN_FULL = 20  # Of long rules. Their whole text is in the model file.
_CAPTION_LENGTH = 400


def show_card(card: RuleCard, pictures: Thumbnails) -> dict[str, Any]:
    """Return what the template shows of a rule."""
    premise = rule_phrases(card.rule, SHORT_RULE)[0]
    charts = card.conditions if card.number < _MOST_DRAWN else []
    in_step = not card.is_long and len(premise) == len(charts)  # A phrase for each condition.
    titles = premise if in_step else [format_condition(each.condition) for each in charts]
    whole = rule_phrases(card.rule) if card.is_long and card.number < _MOST_IN_FULL else ()
    return {
        "number": card.number,
        "name": card.name,
        "is_long": card.is_long,
        "premise": "" if in_step else card.long_premise if card.is_long else spoken(premise),
        "conditions": [
            {"title": spoken([title]), "remark": each.remark, "chart": condition_chart(each)}
            for title, each in zip(titles, charts, strict=True)
        ],
        "conclusion": spoken(conclusion_phrases(card.subject.system, card.rule)),
        "whole": spoken([phrase for half in whole for phrase in half]),
        "coverage": card.coverage,
        "support": card.support,
        "stability": card.stability,
        "refits": [index < card.n_found for index in range(card.n_refits)],
        "doubtful": card.may_be_chance,
        "examples": _examples(card, pictures),
    }


def spoken(phrases: list[str]) -> str:
    return " ".join(phrases).replace(" +- ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")


def _examples(card: RuleCard, pictures: Thumbnails) -> list[dict[str, Any]]:
    bags, rows = card.subject.bags, card.example_rows
    texts = captions(bags, rows, _CAPTION_LENGTH)
    return [
        {
            "id": str(bags.ids[bag]),
            "bag": bag,
            "title": f"{bag_noun(bags)} {bags.ids[bag]}",
            "instance": instance if card.subject.on_bags else None,
            "caption": text,
            "picture": pictures.address(row) if card.number < _MOST_DRAWN else None,
        }
        for (bag, instance), row, text in zip(card.examples, rows, texts, strict=True)
    ]

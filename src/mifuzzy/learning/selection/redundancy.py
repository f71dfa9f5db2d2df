"""Rules that say the same thing twice."""

from dataclasses import replace

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import CRISP, Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import centered
from mifuzzy.learning.optimization.models import Models, fit_models
from mifuzzy.learning.selection.pruning import loss_rises


def merge_values(packed: PackedBags, models: Models) -> Models:
    """Join rules that differ only in a category's values, if one rule on all of those does as well.

    A search adds a value at a time, and so finds a rule for each.
    """
    rules, categories = models.premises, packed.scaling.levels_by_feature
    scales, excluded = rules.scales.copy(), rules.excluded.copy()
    signs = np.broadcast_to(
        2 * models.head.weights.argmax(axis=1) + (models.head.weights[:, 0] > 0), rules.shape[:2]
    )
    first: dict[tuple, tuple[int, int]] = {}
    for model, rule, slot in np.argwhere(np.isin(rules.features, [*categories]) & (scales > 0)):
        own, used = (model, rule), np.flatnonzero(scales[model, rule])
        others = frozenset(_kind(rules, (*own, other)) for other in used if other != slot)
        key = model, signs[own], rules.quantifiers[own], rules.features[own][slot], others
        if (
            len(used)
            and (kept := first.setdefault(key, (rule, slot)))[0] != rule
            and scales[model, kept[0]].any()
        ):
            excluded[(model, *kept)] &= excluded[model, rule, slot]
            scales[own] = 0
    if np.array_equal(scales, rules.scales):
        return models
    merged = replace(rules, scales=scales, excluded=excluded).without_empty()
    trial = fit_models(packed, merged, models.activation, models.ridge)
    saved = defaults.PRICE_OF_CONDITION * (rules.lengths.sum() - np.count_nonzero(scales))
    return (
        trial
        if ((trial.losses(packed) - models.losses(packed)) / models.dispersion(packed)).sum()
        < saved
        else models
    )


def _kind(rules: Premises, place: tuple) -> tuple:
    crisp = rules.sides[place] == CRISP
    return rules.features[place], rules.sides[place], rules.excluded[place] if crisp else None


def tidied(final: PackedBags, models: Models, price: float) -> Models:
    """Return one model without the rules that repeat others, or save less than `price` each."""
    models = _without_twins(final, merge_values(final, models))
    while (n_rules := models.premises.shape[1]) > 1:
        never = Premises.of(0, CRISP, 0, np.ones((n_rules, 1))).with_excluded(~np.uint64(0))
        rises = loss_rises(final, models, [never])[0, :, 0]
        if rises.min() >= price:
            break
        rest = models.premises[:, np.arange(n_rules) != rises.argmin()]
        models = fit_models(final, rest, models.activation, models.ridge)
    return models


def _without_twins(final: PackedBags, models: Models) -> Models:
    """Drop the lesser of two rules that hold for the same bags, or for just the other ones."""
    rules, strengths = models.premises, final.strengths(models.premises)
    rows = centered(strengths, final.weights[-1:])[-1]
    spreads = np.linalg.norm(rows, axis=1) + 1e-6
    correlations = rows @ rows.T / np.outer(spreads, spreads)
    # On bags, "some x is yes" and "some x is no" mirror each other less exactly.
    features = rules.compacted().features[-1, :, 0]
    alone = np.where((rules.lengths[-1] == 1) & final.scaling.is_binary[features], features, np.nan)
    mirrors = (alone == alone[:, None]) & (correlations < 0)
    order = np.argsort(-spreads * np.linalg.norm(models.head.weights[-1], axis=0), kind="stable")
    for least in defaults.TWINS:  # A close fit may rest on the small difference between two rules.
        twins, kept = mirrors | (np.abs(correlations) > least), list[int]()
        for rule in order:
            kept += [] if twins[rule, kept].any() else [rule]
        trial = fit_models(final, rules[:, kept], models.activation, models.ridge)
        before = models.losses(final) * (1 + defaults.RELATIVE_MARGIN)
        if trial.losses(final) - before < defaults.PRICE_OF_CONCEPT * models.dispersion(final):
            break
    return trial

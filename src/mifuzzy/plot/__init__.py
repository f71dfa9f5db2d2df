"""Pictures of sets, rules, inference, data and results. Each takes and returns Matplotlib axes."""

from mifuzzy.plot.by_name import KINDS, picture
from mifuzzy.plot.charts import roc, surface
from mifuzzy.plot.places import evidence
from mifuzzy.plot.rule_grid import inference, rules
from mifuzzy.plot.scatters import concepts, memberships
from mifuzzy.plot.sets import modus_ponens, terms
from mifuzzy.plot.style import blank_axes

__all__ = [
    "KINDS",
    "blank_axes",
    "concepts",
    "evidence",
    "inference",
    "memberships",
    "modus_ponens",
    "picture",
    "roc",
    "rules",
    "surface",
    "terms",
]

"""Pictures with a row for each rule: the rule base, and one bag's way through it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import chain, islice
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from mifuzzy.estimators.options import Whole, check_option
from mifuzzy.evaluation.examples import value_text
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.showing import antecedent_truths, featured_class, system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.norms import T_CONORMS, T_NORMS
from mifuzzy.logic.printing import rule_phrases
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, OnAverage, Some
from mifuzzy.logic.rounding import round_significant
from mifuzzy.logic.rules import And, Conclusion, Condition, Consequent, Linear, Not, Or, Rule
from mifuzzy.logic.variables import Variable
from mifuzzy.plot import style
from mifuzzy.plot.cells import CAPTION_LENGTH, Cell, Table
from mifuzzy.plot.subjects import (
    Clause,
    bag_title,
    clause_of,
    one_bag,
    premise_clauses,
    sample_points,
    span_of,
    value_names,
)

_MOST_DOTS = 300
_MOST_OUTPUTS = 3


def rules(
    model: Any, *, max_rules: int = 32, max_conditions: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw the rule base: a row for each rule, with its conditions and then its consequent.

    Parameters
    ----------
    model : FuzzySystem or fitted rule learner
    max_rules, max_conditions : int
        The first rules, and the first conditions of each. The picture counts the others.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import rules
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = rules(model, ax=mf.plot.blank_axes())
    """
    check_option("max_rules", max_rules, (Whole(1),))
    system = system_of(model)
    grid = _Grid(system, range(len(system.rules))[:max_rules], max_conditions)
    table = grid.table(ax, max(len(grid.numbers), 1), 0)
    for row in range(len(grid.numbers)):
        grid.draw_rule(table, row, grid.n_conditions)
    count = len(system.rules)
    shown = f"The first {max_rules} of {count:,}" if count > max_rules else str(count)
    table.title(f"{system.name}{': ' * bool(system.name)}{shown} rule{'s' * (count != 1)}")
    return table.ax


def inference(
    model: Any,
    X: Any,
    bag: int | str = 0,
    *,
    max_rules: int = 8,
    max_conditions: int = 4,
    ax: Axes | None = None,
) -> Axes:
    """Draw one bag's inference, step by step from left to right.

    Each instance is a dot on each condition. Next come the instances' truths and the strength that
    they pool to, and then the consequent at that strength, with the rule's contribution. The last
    row is the result. A rule's witness is marked throughout its row. A hollow dot was not measured:
    it stands at the value that filled its cell or, if the cell stayed empty, beside the plot.

    Parameters
    ----------
    model : FuzzySystem or fitted rule learner
    X : bags, a table, or a dict with a value (or a bag's values) for each input
    bag : int or str
        Its position in `X`, or its id as text.
    max_rules, max_conditions : int
        The rules that count most, and the first conditions of each.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import inference
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = inference(model, bags, 3, ax=mf.plot.blank_axes())
    """
    check_option("max_rules", max_rules, (Whole(1),))
    system = system_of(model)
    chosen = one_bag(model, X, bag)
    classes = () if system.decision is None else system.decision.classes
    toward = classes[featured_class(system.deciding)] if len(classes) == 2 else None
    why = system.explain(chosen, toward=toward)
    order = np.lexsort((-why.strengths[0], -np.abs(why.contributions[0])))
    numbers = sorted(order[:max_rules].tolist())
    values = dict(zip((variable.name for variable in system.inputs), chosen[0].T, strict=True))
    grid = _Grid(system, numbers, max_conditions, values)
    table = grid.table(ax, len(numbers) + 1, 1)
    truths = antecedent_truths(system, chosen)
    for row, number in enumerate(numbers):
        strength = why.strengths[0, number]
        fired = (
            strength >= 0.005 or abs(why.contributions[0, number]) >= 0.005 or number == why.rule[0]
        )
        witness = int(why.witnesses[0, number]) if fired else -1
        contribution = why.contributions[0, number]
        grid.draw_rule(table, row, grid.n_conditions + 1, strength, contribution)
        grid.draw_instances(table, row, values, witness)
        _draw_truths(table, row, grid.n_conditions, truths[:, number], strength, witness)
    grid.draw_result(table, why)
    subject = bag_title(chosen)
    if chosen.n_instances == 1 and len(values) <= max_conditions:
        subject = ", ".join(f"{v.name} = {value_text(v, values[v.name][0])}" for v in system.inputs)
    part = f": the {max_rules} of {len(order):,} rules that count most" * (len(order) > max_rules)
    table.title(subject + part)
    return table.ax


class _Grid:
    """Which sets of some rules go in which cells, and over what span each variable is drawn."""

    def __init__(
        self,
        system: FuzzySystem,
        numbers: Sequence[int],
        max_conditions: int,
        values: dict[str, NDArray] | None = None,
    ) -> None:
        check_option("max_conditions", max_conditions, (Whole(1),))
        self.system, self.numbers = system, numbers
        self.variables = {v.name: v for v in [*system.inputs, *system.outputs]}
        self.premises = [
            list(
                islice(premise_clauses(system.rules[n].antecedent, self.variables), max_conditions)
            )
            for n in numbers
        ]
        self.columns = self._columns(max_conditions)
        self.n_conditions = 1 + max((max(row, default=0) for row in self.columns), default=0)
        # With more outputs than there are columns for, each rule states its consequents in words.
        drawn = system.kind == "mamdani" and len(system.outputs) <= _MOST_OUTPUTS
        self.outputs = [variable.name for variable in system.outputs] if drawn else []
        self.conclusions = [self._conclusions(rule) for rule in system.rules]
        sets = defaultdict(set)
        for clauses in [*self.premises, *self.conclusions]:
            for clause in clauses:
                sets[clause.variable].add(clause.fuzzy_set)
        self.spans = {}
        for name in {*sets, *self.outputs}:
            seen = _as_read(self.variables[name], values[name]) if values and name in values else ()
            self.spans[name] = span_of(self.variables[name], sets[name], seen)

    def table(self, ax: Axes | None, n_rows: int, n_between: int) -> Table:
        """Make a table with `n_between` columns between the conditions and the consequents."""
        drawn = chain(*self.premises, *(self.conclusions[number] for number in self.numbers))
        longest = max((len(f"→ {clause.variable} is {clause.text}") for clause in drawn), default=0)
        n_columns = self.n_conditions + n_between + max(len(self.outputs), 1)
        return Table(ax, n_rows, n_columns, 1 if longest <= CAPTION_LENGTH else 2)

    def draw_rule(
        self,
        table: Table,
        row: int,
        then_column: int,
        strength: float | None = None,
        contribution: float | None = None,
    ) -> None:
        number = self.numbers[row]
        rule = self.system.rules[number]
        table.start_row(row, f"rule {number}", _remarks(rule, len(self.premises[row])))
        for clause, column in zip(self.premises[row], self.columns[row], strict=True):
            cell, x = self._draw_set(table, row, column, clause, style.BLUE)
            cell.caption(clause.variable, f"is {clause.text}")
            cell.area(x, self._heights(clause, x), style.BLUE, 0.13)
            if clause.holds_if_empty:
                cell.stems(np.array([cell.beside]), np.ones(1), color=style.BLUE, linewidth=2)
        for clause in self.conclusions[number]:
            column = then_column + self.outputs.index(clause.variable)
            cell, x = self._draw_set(table, row, column, clause, style.GREEN)
            cell.caption(f"→ {clause.variable}", f"is {clause.text}")
            if strength is None:
                cell.area(x, clause.fuzzy_set(x), style.GREEN, 0.13)
            else:
                _draw_output(cell, x, self._implied(clause, strength, x))
        added = [] if contribution is None else [f"contributes {contribution:+.3g}"]
        if not self.outputs:
            table.cell(row, then_column).note([*_consequent_lines(rule), *added])
        elif added:
            table.cell(row, then_column).remark(*added)

    def draw_instances(
        self, table: Table, row: int, values: dict[str, NDArray], witness: int
    ) -> None:
        for clause, column in zip(self.premises[row], self.columns[row], strict=True):
            cell = table.cell(row, column, self.spans[clause.variable])
            variable, cells = self.variables[clause.variable], values[clause.variable]
            x = _as_read(variable, cells)
            y = np.where(np.isnan(x), clause.holds_if_empty, clause.fuzzy_set(x))
            x, empty = np.where(np.isnan(x), cell.beside, x), np.isnan(cells)
            some = np.arange(0, len(x), 1 + len(x) // _MOST_DOTS)
            solid, hollow = some[~empty[some]], some[empty[some]]
            cell.dots(x[solid], y[solid], 2.6, color=style.INK, alpha=0.7, mew=0)
            cell.dots(x[hollow], y[hollow], 3.2, color=style.INK, mfc="white", mew=0.6)
            if witness >= 0:
                _mark_witness(cell, x[[witness]], y[[witness]], hollow=empty[witness])
            if witness >= 0 and empty[witness] and not value_names(variable):
                cell.remark("not measured", color=style.VERMILION)

    def draw_result(self, table: Table, why: Explanation) -> None:
        row, first = len(self.numbers), self.n_conditions + 1
        table.start_row(
            row,
            "result",
            [f"toward {why.toward[0]}", f"base {why.base[0]:+.3g}", f"in all {why.scores[0]:+.3g}"],
        )
        for index, name in enumerate(self.outputs):
            cell = table.cell(row, first + index, self.spans[name])
            cell.frame()
            _draw_output(cell, *self._aggregate(name, why.strengths[0]))
            value = why.outputs[0, index]
            cell.caption(name, f"= {value:.3g}", weight="bold")
            cell.dots([value], [0], 5, color=style.VERMILION, markeredgecolor="white")
        decision = self.system.decision
        if decision is not None and why.probabilities is not None:
            label = why.predictions.tolist()[0]
            chance = why.probabilities[0, decision.position(label)]
            lines = [f"{decision.name} is {label}", f"probability {chance:.3f}"]
            table.cell(row, first - bool(self.outputs)).note(lines, weight="bold")
        elif not self.outputs:
            pairs = islice(zip(self.system.outputs, why.outputs[0], strict=True), 4)
            table.cell(row, first).note([f"{v.name} = {x:.4g}" for v, x in pairs], weight="bold")

    def _columns(self, max_conditions: int) -> list[list[int]]:
        """Give each input a column if all fit, and else fill each row from the left."""
        rows = [[clause.variable for clause in premise] for premise in self.premises]
        named = {name for row in rows for name in row}
        used = [variable.name for variable in self.system.inputs if variable.name in named]
        if len(used) <= max_conditions and all(len(set(row)) == len(row) for row in rows):
            return [[used.index(name) for name in row] for row in rows]
        return [list(range(len(row))) for row in rows]

    def _conclusions(self, rule: Rule) -> list[Clause]:
        return [
            clause_of(part, self.variables[part.output])
            for part in rule.consequents
            if isinstance(part, Conclusion) and part.output in self.outputs
        ]

    def _draw_set(
        self, table: Table, row: int, column: int, clause: Clause, color: str
    ) -> tuple[Cell, NDArray]:
        cell = table.cell(row, column, self.spans[clause.variable])
        x = sample_points([clause.fuzzy_set], cell.span)
        if names := value_names(self.variables[clause.variable]):
            x = np.add.outer(np.arange(len(names)), [-0.4, -0.399, 0.399, 0.4]).ravel()
            cell.name_places(names)
        cell.frame(numbered=not names)
        cell.line(x, self._heights(clause, x), color=color, linewidth=1.2)
        return cell, x

    def _heights(self, clause: Clause, x: NDArray) -> NDArray:
        """Return the set at the places of `_draw_set`, where each category is a bar."""
        if not value_names(self.variables[clause.variable]):
            return clause.fuzzy_set(x)
        return clause.fuzzy_set(np.rint(x)) * np.resize([0, 1, 1, 0], len(x))

    def _implied(self, clause: Clause, strength: float, x: NDArray) -> NDArray:
        return T_NORMS[self.system.implication](np.full(len(x), strength), clause.fuzzy_set(x))

    def _aggregate(self, output: str, strengths: NDArray) -> tuple[NDArray, NDArray]:
        """Sample the output set of all the rules, drawn or not."""
        fired = [
            (clause, strengths[number])
            for number in np.flatnonzero(strengths)
            for clause in self.conclusions[number]
            if clause.variable == output
        ]
        x = sample_points({clause.fuzzy_set for clause, _ in fired}, self.spans[output])
        join: Any = T_CONORMS.get(self.system.aggregation, np.add)
        heights = reduce(join, (self._implied(*pair, x) for pair in fired), np.zeros(len(x)))
        return x, heights / max(heights.max(), 1)  # A sum can pass 1.


def _as_read(variable: Variable, cells: NDArray) -> NDArray:
    """Return the values that the conditions see."""
    return (
        cells if variable.fill is None or variable.gaps else np.nan_to_num(cells, nan=variable.fill)
    )


def _draw_truths(
    table: Table, row: int, column: int, truths: NDArray, strength: float, witness: int
) -> None:
    cell = table.cell(row, column, (-0.5, len(truths) - 0.5))
    cell.frame(numbered=False)
    highest = np.argsort(-truths)[:_MOST_DOTS]
    width = float(np.clip(60 / len(truths), 0.4, 6)) * table.scale
    cell.stems(highest, truths[highest], color=style.GREY, linewidth=width)
    cell.dots(highest, truths[highest], min(width, 2.6), color=style.INK, alpha=0.7, mew=0)
    cell.line(cell.span, (strength, strength), color=style.VERMILION, linewidth=0.8, linestyle="--")
    by = f" by instance {witness}" * (witness >= 0 and len(truths) > 1)
    cell.caption(f"strength {strength:.2f}{by}")
    if witness >= 0:
        _mark_witness(cell, np.array([witness]), truths[[witness]], width)


def _mark_witness(
    cell: Cell, x: NDArray, y: NDArray, width: float = 1.2, hollow: bool = False
) -> None:
    cell.stems(x, y, color=style.VERMILION, linewidth=width)
    edge, face = (style.VERMILION, "white") if hollow else ("white", style.VERMILION)
    cell.dots(x, y, 5.5, mec=edge, mfc=face, mew=1.2 if hollow else 0.6)


def _draw_output(cell: Cell, x: NDArray, heights: NDArray) -> None:
    cell.area(x, heights, style.VERMILION, 0.45)
    cell.line(x, heights, color=style.VERMILION, linewidth=1.6)


def _consequent_lines(rule: Rule) -> list[str]:
    phrases = rule_phrases(Rule(And(()), tuple(map(_rounded, rule.consequents))), 4)[1]
    texts = (phrase.replace(" with weight ", ", weight\N{NO-BREAK SPACE}") for phrase in phrases)
    lines = [line for text in texts for line in wrap(text, CAPTION_LENGTH)]
    return lines if len(lines) <= 3 else [*lines[:2], "…"]


def _rounded(consequent: Consequent) -> Consequent:
    if not isinstance(consequent, Linear):
        return consequent
    terms = tuple(
        (name, round_significant(value)) for name, value in consequent.coefficients if value
    )
    return Linear(consequent.output, round_significant(consequent.constant), terms)


def _remarks(rule: Rule, n_drawn: int) -> list[str]:
    """Say what the curves cannot show."""
    remarks = [rule.name] * bool(rule.name)
    if hidden := len(rule.conditions) - n_drawn:
        remarks.append(f"{n_drawn} of {n_drawn + hidden}\nconditions")
    antecedent = rule.antecedent
    parts = antecedent.parts if isinstance(antecedent, And | Or) else (antecedent,)
    if not all(
        isinstance(part.part if isinstance(part, Not) else part, Condition) for part in parts
    ):
        remarks.append("nested: see text")
    elif isinstance(antecedent, Or):
        remarks.append("joined by or")
    match rule.quantifier:
        case AtLeast(count):
            remarks.append(f"at least {count}")
        case AtLeastShare(share):
            remarks.append(f"at least {100 * share:g}%")
        case OnAverage():
            remarks.append("on average")
        case Some(conorm) if conorm != "max":
            remarks.append(conorm.replace("_", " "))
    return remarks + [f"weight {rule.weight:g}"] * (rule.weight != 1)

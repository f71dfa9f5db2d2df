"""Inference beside ferrifuzz, and scoring of bags beside NumPy, all on one thread."""

import os

os.environ["RAYON_NUM_THREADS"] = "1"  # ferrifuzz would use every core.

import tempfile
from dataclasses import astuple
from functools import partial
from itertools import product
from pathlib import Path

import ferrifuzz
import numpy as np
from common import print_table, seconds
from scipy.integrate import quad
from threadpoolctl import threadpool_limits

import mifuzzy as mf

RNG = np.random.default_rng(0)
N_ROWS = 20_000
PEER_DEFUZZIFIERS = {"smallest_maximum": "som", "mean_maximum": "mom", "largest_maximum": "lom"}


def tipper():
    service = {"poor": 0, "good": 5, "excellent": 10}
    food = {"rancid": mf.Trapezoid(0, 0, 1, 3), "delicious": mf.Trapezoid(7, 9, 10, 10)}
    tips = {"cheap": 5, "average": 15, "generous": 25}
    return mf.FuzzySystem(
        [
            mf.Variable("service", {n: mf.Gaussian(c, 1.5) for n, c in service.items()}, (0, 10)),
            mf.Variable("food", food, (0, 10)),
        ],
        [mf.Variable("tip", {n: mf.Triangle(c - 5, c, c + 5) for n, c in tips.items()}, (0, 30))],
        [
            "if service is poor or food is rancid then tip is cheap",
            "if service is good then tip is average",
            "if service is excellent or food is delicious then tip is generous",
        ],
    )


def rule_table(output_shape="triangle", **options):
    terms = list("abcdefg")
    return mf.FuzzySystem(
        [mf.Variable.evenly_spaced(name, (0, 10), terms) for name in "xy"],
        [mf.Variable.evenly_spaced("z", (0, 10), terms, shape=output_shape)],
        [
            f"if x is {terms[i]} and y is {terms[j]} then z is {terms[np.clip(i + j - 3, 0, 6)]}"
            for i, j in product(range(7), repeat=2)
        ],
        **options,
    )


def sugeno():
    inputs = [mf.Variable.evenly_spaced(name, (0, 10), 2, shape="gaussian") for name in "wxyz"]
    rules = [
        mf.Rule(
            mf.And([mf.Condition(name, term) for name, term in zip("wxyz", terms, strict=True)]),
            mf.Linear("out", RNG.normal(), dict(zip("wxyz", RNG.normal(size=4), strict=True))),
        )
        for terms in product(["low", "high"], repeat=4)
    ]
    return mf.FuzzySystem(
        inputs, [mf.Variable("out", range=(-99, 99))], rules, conjunction="product"
    )


def peer_set(fuzzy_set):
    """Return a set in ferrifuzz. For a one-sided set, that is its like inside the range."""
    kind, numbers = fuzzy_set.kind, astuple(fuzzy_set)
    if kind.endswith("shoulder"):
        a, b = numbers
        kind, numbers = "triangle", (2 * a - b, a, b) if "left" in kind else (a, b, 2 * b - a)
    return getattr(ferrifuzz.mf, "gaussian" if kind in ("above", "below") else kind)(*numbers)


def peer_of(system):
    """Return the same system in ferrifuzz, at its default resolution."""
    peer = ferrifuzz.FuzzySystem(
        and_method=system.conjunction,
        implication="mamdani" if system.implication == "min" else "larsen",
        defuzz_method=PEER_DEFUZZIFIERS.get(system.defuzzifier, system.defuzzifier),
    )
    for variables, add in [(system.inputs, peer.add_input), (system.outputs, peer.add_output)]:
        for variable in variables:
            copy = ferrifuzz.Variable(variable.name, *variable.range)
            for term, fuzzy_set in variable.terms.items():
                copy[term] = peer_set(fuzzy_set)
            add(copy)
    for index, rule in enumerate(system.rules):
        (then,), word = rule.consequents, " OR " if isinstance(rule.antecedent, mf.Or) else " AND "
        term = f"r{index}" if system.kind == "sugeno" else then.term
        if system.kind == "sugeno":
            peer.add_consequent(then.output, term, dict(then.coefficients), then.constant)
        premise = word.join(f"{c.variable} IS {c.term}" for c in rule.conditions)
        peer.add_rule(f"IF {premise} THEN {then.output} IS {term}")
    return peer


def on_rows(system, n_rows):
    """Return random rows, and a call of each engine on them."""
    peer, rows = peer_of(system), RNG.uniform(0, 10, (n_rows, len(system.inputs)))
    columns = {v.name: column.copy() for v, column in zip(system.inputs, rows.T, strict=True)}
    output = system.outputs[0].name
    return (
        rows,
        lambda: system.evaluate(rows, n_jobs=1)[:, 0],
        lambda: peer.compute_batch(columns)[output],
    )


def batch_row(name, system):
    _, ours, theirs = on_rows(system, N_ROWS)
    own, peer = (seconds(call) / N_ROWS * 1e6 for call in (ours, theirs))
    return name, own, peer, peer / own


def one_row(name, system):
    peer, values = peer_of(system), [3.3, 8.1, 6.2, 1.7][: len(system.inputs)]
    array, named = (
        np.array([values]),
        dict(zip([v.name for v in system.inputs], values, strict=True)),
    )
    calls = [
        lambda: system.evaluate(array),
        lambda: system.evaluate(values),
        lambda: system(named),
        lambda: peer.evaluate(values),
        lambda: peer.compute(named),
    ]
    return name, *(seconds(call, repeats=6, least=0.02) * 1e6 for call in calls)


def integrated_centroid(system, strengths):
    """Return the centroid by SciPy's quadrature, split wherever the aggregate may have a kink."""
    (output,) = system.outputs
    fired = [
        (w, output.terms[r.consequents[0].term])
        for w, r in zip(strengths, system.rules, strict=True)
        if w
    ]
    kinks = [end for w, _ in fired for _, s in fired for cut in s.alpha_cut(w) for end in cut]
    kinks += [x for (_, a), (_, b) in product(fired, fired) for x in (a | b).knots()]
    points = np.unique(np.clip(kinks, *output.range).round(12))

    def integral(power):
        def integrand(x):
            return x**power * max(min(w, s(x)) for w, s in fired)

        return quad(integrand, *output.range, points=points, limit=500, epsabs=1e-13)[0]

    return integral(1) / integral(0)


def error_row(name, system):
    rows, ours, theirs = on_rows(system, 8)
    exact = [integrated_centroid(system, strengths) for strengths in system.strengths(rows)]
    span = np.ptp(system.outputs[0].range)
    return name, *(f"{np.abs(call() - exact).max() / span:.0e}" for call in (ours, theirs))


def voting_system(centers, widths):
    names = [f"x{column}" for column in range(centers.shape[1])]
    rules = [
        mf.Rule(
            mf.And(map(mf.Condition, names, map(mf.Gaussian, c, w, strict=True), strict=True)),
            mf.Vote("y", 1),
        )
        for c, w in zip(centers.tolist(), widths.tolist(), strict=True)
    ]
    decision = mf.Decision("y", (0, 1))
    return mf.FuzzySystem(
        names, ["y"], rules, conjunction="product", aggregation="sum", decision=decision
    )


def small_bags():
    instances, offsets = RNG.random((1_500_000, 4)), np.arange(0, 1_500_001, 15)
    centers, widths = RNG.random((8, 4)), RNG.uniform(0.1, 0.3, (8, 4))
    system, bags, rates = (
        voting_system(centers, widths),
        mf.Bags(instances, offsets),
        0.5 / widths**2,
    )

    def with_numpy():
        distances = instances**2 @ rates.T - instances @ (2 * rates * centers).T
        nearest = np.minimum.reduceat(distances, offsets[:-1]) + (rates * centers**2).sum(axis=1)
        return np.exp(-nearest).sum(axis=1)

    np.testing.assert_allclose(system.evaluate(bags)[:, 1], with_numpy())
    own = seconds(lambda: system.evaluate(bags, n_jobs=1), repeats=5)
    for name, call in [
        ("NumPy, by matrix product and reduceat", with_numpy),
        ("One read (sum)", instances.sum),
    ]:
        other = seconds(call, repeats=5)
        yield name, other * 1e3, own * 1e3, own / other


def large_bags(dtype, folder):
    path = Path(folder) / f"{dtype}.npy"
    np.save(path, RNG.standard_normal((60_000, 1024), np.float32).astype(dtype))
    instances = np.load(path, mmap_mode="r")
    bags, matrix = (
        mf.Bags(instances, np.arange(0, 60_001, 10_000)),
        RNG.random((1024, 32), np.float32),
    )
    system = voting_system(RNG.normal(size=(32, 1024)), RNG.uniform(20, 40, (32, 1024)))
    ready = [np.array(bag, np.float32) for bag in bags]
    bare = seconds(lambda: [(bag @ matrix, bag @ matrix) for bag in ready])
    own = seconds(lambda: system.evaluate(bags, n_jobs=1))
    return dtype, bare * 1e3, own * 1e3, own / bare


def raw_columns():
    """Yield the time for a million rows with a number, and with gaps or categories in its place."""
    rows, codes = RNG.random((1_000_000, 4)), RNG.integers(1000, size=1_000_000)
    towns = tuple(f"town {code:03}" for code in range(1000))
    gappy = np.where(codes < 200, np.nan, rows[:, 3])
    rest = [mf.Condition(f"x{column}", mf.Above(0.5, 0.2)) for column in range(3)]
    for name, last, values, term in [
        ("A number", mf.Variable("x3"), rows[:, 3], mf.Below(0.5, 0.2)),
        ("A number with gaps", mf.Variable("x3", gaps=True), gappy, mf.Below(0.5, 0.2)),
        ("1,000 categories", mf.Variable("x3", categories=towns), codes, mf.OneOf(towns[::2])),
    ]:
        rules = [mf.Rule(mf.And([*rest, mf.Condition("x3", term)]), mf.Vote("y", 1))] * 8
        system = mf.FuzzySystem(
            ["x0", "x1", "x2", last],
            ["y"],
            rules,
            conjunction="product",
            decision=mf.Decision("y", (0, 1)),
        )
        bags = mf.Bags(
            np.column_stack([rows[:, :3], values]),
            np.arange(len(rows) + 1),
            categories=[None, None, None, last.categories or None],
        )
        yield name, seconds(partial(system.probabilities, bags, n_jobs=1), repeats=5) * 1e3


def main():
    systems = {"Tipper": tipper(), "49 rules": rule_table(), "16 Sugeno rules": sugeno()}
    gaussian = {"49 rules, Gaussian outputs": rule_table("gaussian")}
    variants = {
        f"49 rules, {shape} outputs, {value}": rule_table(shape, **{option: value})
        for shape in ("triangle", "gaussian")
        for option, value in [
            ("implication", "product"),
            ("defuzzifier", "bisector"),
            ("defuzzifier", "mean_maximum"),
        ]
    }
    print_table(
        "Batch, µs a row",
        ["System", "mifuzzy", "ferrifuzz", "Times faster"],
        (batch_row(*item) for item in (systems | gaussian | variants).items()),
    )
    print_table(
        "One row, µs",
        ["System", "Array", "List", "By name", "ferrifuzz, list", "ferrifuzz, by name"],
        (one_row(*item) for item in systems.items()),
    )
    mamdani = {name: s for name, s in (systems | gaussian).items() if s.kind == "mamdani"}
    print_table(
        "Largest centroid error, as a share of the range",
        ["System", "mifuzzy", "ferrifuzz"],
        (error_row(*item) for item in mamdani.items()),
    )
    print_table(
        "100,000 bags of 15 × 4, 8 rules",
        ["Against", "Its ms", "mifuzzy, ms", "Ratio"],
        small_bags(),
    )
    print_table("A million rows, 8 rules", ["The fourth column", "ms"], raw_columns())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        print_table(
            "Memory-mapped bags of 10,000 × 1,024, 32 dense rules",
            ["Stored as", "Two bare float32 products, ms", "mifuzzy, ms", "Ratio"],
            (large_bags(dtype, folder) for dtype in ("float32", "float16")),
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

import numpy as np
import pytest

import mifuzzy as mf
from mifuzzy.inference.engine import firing
from mifuzzy.inference.engine.evaluation import engine_of
from mifuzzy.runtime import threads

QUANTIFIERS = [None, *map(mf.Some, mf.T_CONORMS), mf.AtLeast(3), mf.AtLeastShare(0.4)]


def random_system(n_inputs, n_conditions, quantifiers, kinds=(mf.Gaussian,), **options):
    rng, names = np.random.default_rng(0), [f"x{column}" for column in range(n_inputs)]
    rules = []
    for index, quantifier in enumerate(quantifiers):
        columns = rng.choice(n_inputs, n_conditions, replace=False)
        width = rng.uniform(0.1, 0.3) * n_conditions**0.5
        parts = [
            mf.Condition(names[column], kinds[i % len(kinds)](rng.random(), width))
            for i, column in enumerate(columns)
        ]
        rules.append(mf.Rule(mf.And(parts), mf.Vote("y", index % 3, rng.normal()), 0.9, quantifier))
    options = {"conjunction": "product", "aggregation": "sum", **options}
    return mf.FuzzySystem(names, ["y"], rules, decision=mf.Decision("y", (0, 1, 2)), **options)


def random_bags(sizes, n_inputs, dtype=float):
    instances = np.random.default_rng(1).random((sum(sizes), n_inputs)).astype(dtype)
    return mf.Bags(instances, np.cumsum([0, *sizes]))


def truths(system, rule, instances):
    columns = [c.term(instances[:, int(c.variable[1:])]) for c in rule.conditions]
    return np.prod(columns, axis=0) if system.conjunction == "product" else np.min(columns, axis=0)


def assert_plain_formulas_agree(system, bags):
    explanation = system.explain(bags)
    for index, bag in enumerate(bags):
        for column, rule in enumerate(system.rules):
            own, quantifier = truths(system, rule, bag), rule.quantifier or mf.Some()
            pooled = quantifier(own)
            assert explanation.strengths[index, column] == pytest.approx(0.9 * pooled, rel=1e-9)
            at_witness = own.max() if isinstance(quantifier, mf.Some) or not pooled else pooled
            assert own[explanation.witnesses[index, column]] == pytest.approx(at_witness, rel=1e-12)


def triangle(center, width):
    return mf.Triangle(center - 4 * width, center, center + 4 * width)


@pytest.mark.parametrize("conjunction", ["product", "min"])
@pytest.mark.parametrize("kinds", [(mf.Gaussian, mf.Above, mf.Below), (mf.Gaussian, triangle)])
@pytest.mark.parametrize("n_inputs", [4, 60])
def test_strengths_and_witnesses_follow_the_plain_formulas(conjunction, kinds, n_inputs):
    system = random_system(n_inputs, 3, QUANTIFIERS, kinds, conjunction=conjunction)
    assert_plain_formulas_agree(system, random_bags([1, 2, 7, 300, 1, 15, 256, 3], n_inputs))


def test_answers_depend_on_neither_blocks_nor_threads_nor_other_bags(monkeypatch):
    system, bags = random_system(4, 3, QUANTIFIERS), random_bags([5, 900, 1, 40, 70, 3], 4)
    whole = system.explain(bags)
    alone = np.vstack([system.probabilities(bags[[index]]) for index in range(len(bags))])
    np.testing.assert_array_equal(alone, whole.probabilities)
    monkeypatch.setattr(firing, "_BLOCK_SIZE", 256)
    monkeypatch.setattr(threads, "SMALL_WORK", 0)
    for n_jobs, chosen in [(1, slice(None)), (3, slice(None)), (3, [1])]:
        cut = system.explain(bags[chosen], n_jobs=n_jobs)
        np.testing.assert_array_equal(cut.probabilities, whole.probabilities[chosen])
        np.testing.assert_array_equal(cut.witnesses, whole.witnesses[chosen])


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_dense_rules_find_the_true_witness_in_large_bags(dtype):
    system, bags = random_system(48, 48, [None] * 4), random_bags([500, 1, 900], 48, dtype)
    assert_plain_formulas_agree(system, bags)
    each = system.strengths(bags.instances)
    np.testing.assert_array_equal(system.strengths(bags), np.maximum.reduceat(each, [0, 500, 501]))
    bags.instances[700, 9] = np.inf
    with pytest.raises(mf.MifuzzyError, match=r"infinity in bag '2'.*row 700, column 'x9'"):
        system.evaluate(bags)


@pytest.mark.parametrize("center", [0, 1e6])
def test_dense_one_sided_rules_find_the_true_witness(center):
    names, rng = [f"x{column}" for column in range(40)], np.random.default_rng(0)
    mixtures = [mf.Above, mf.Below], [mf.Gaussian], [mf.Gaussian, mf.Above], [mf.Gaussian]
    rules = [
        mf.Rule(
            mf.And(
                mf.Condition(n, rng.choice(kinds)(center + rng.normal(), rng.uniform(2, 9)))
                for n in names
            ),
            mf.Vote("y", 1),
        )
        for kinds in mixtures
    ]
    inputs = [mf.Variable(name, fill=center) for name in names]
    system, bags = (
        mf.FuzzySystem(inputs, ["y"], rules, conjunction="product"),
        rng.normal(center, 4, (5, 300, 40)),
    )
    bags[0, 7] = np.nan  # Filled in, it is the most central instance.
    each = system.strengths(bags.reshape(-1, 40)).reshape(5, 300, 4)
    why = system.explain(bags)
    assert engine_of(system).antecedents.dense.all() and 7 in why.witnesses[0]
    np.testing.assert_array_equal(why.witnesses, each.argmax(axis=1))
    np.testing.assert_array_equal(why.strengths, each.max(axis=1))


def test_near_ties_far_from_the_origin_are_settled_directly():
    names, rng = [f"x{column}" for column in range(40)], np.random.default_rng(0)
    rules = [
        mf.Rule(mf.And([mf.Condition(n, mf.Gaussian(center, 1)) for n in names]), mf.Vote("y", 1))
        for center in (1e9, 1e9 + 500)
    ]
    bag = 1e9 + rng.normal(0, 1e-3, (400, 40))
    witness = mf.FuzzySystem(names, ["y"], rules, conjunction="product").explain([bag]).witnesses
    assert witness[0, 0] == ((bag - 1e9) ** 2).sum(axis=1).argmin()


def test_one_bag_of_a_million_instances():
    system, bag = random_system(2, 2, [None, mf.AtLeastShare(0.25)]), random_bags([10**6], 2)
    assert_plain_formulas_agree(system, bag)


def test_bags_of_one_are_ordinary_fuzzy_logic():
    system = random_system(4, 3, [*map(mf.Some, mf.T_CONORMS), mf.AtLeast(1), mf.AtLeastShare(0.5)])
    bags = random_bags([1] * 20 + [2], 4)
    rows = bags.instances[:20]
    ordinary = np.transpose([0.9 * truths(system, rule, rows) for rule in system.rules])
    np.testing.assert_allclose(system.strengths(rows), ordinary, rtol=1e-12)
    np.testing.assert_array_equal(system.evaluate(bags)[:20], system.evaluate(rows))


def test_instance_scores_ignore_the_rest_of_the_bag():
    system, bags = random_system(4, 3, [None, mf.AtLeast(3)]), random_bags([10, 1000], 4)
    plain = random_system(4, 3, [None, None])
    np.testing.assert_array_equal(system.instance_scores(bags), plain.probabilities(bags.instances))


def test_a_memory_map_streams_to_the_same_answers(tmp_path):
    system, bags = random_system(60, 3, [None] * 3), random_bags([50, 3, 400], 60, "float32")
    np.save(tmp_path / "rows.npy", bags.instances)
    mapped = mf.Bags(np.load(tmp_path / "rows.npy", mmap_mode="r"), bags.offsets)
    np.testing.assert_array_equal(system.evaluate(mapped), system.evaluate(bags))

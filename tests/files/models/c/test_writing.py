import ctypes
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from written_systems import fan

import mifuzzy as mf
from mifuzzy.bags import as_bags
from mifuzzy.logic.knowledge_base import MAMDANI_DEFUZZIFIERS
from mifuzzy.logic.norms import DUAL_CONORM

pytestmark = [
    pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed"),
    pytest.mark.filterwarnings("ignore::mifuzzy.errors.MifuzzyWarning"),
]

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror".split()  # noqa: SIM905
RANDOM = np.random.default_rng(0)
ROWS = np.vstack([RANDOM.uniform(-1, 11, (200, 2)), np.indices((11, 11)).reshape(2, -1).T])
BAGS = [RANDOM.uniform(0, 10, (size, 2)).round() for size in RANDOM.integers(1, 30, 60)]
CALLER = """
#include "fan.h"
void row(const REAL *x, REAL *y) { fan_evaluate(x, y); }
long bag(const REAL *x, long n, REAL *y) { return fan_evaluate_bag(x, n, y); }
void explain(const REAL *x, long n, fan_explanation *e) { fan_explain(x, n, e); }
const char *input_name(int i) { return fan_input_name(i); }
"""


class Compiled:
    """A system saved as a header, and built with every warning an error."""

    def __init__(self, system, folder, precision="double", more="", **options):
        mf.save(system, folder / "fan.h", precision=precision, **options)
        (folder / "caller.c").write_text(CALLER + more, "utf-8")
        target = f"{len(list(folder.iterdir()))}.so"  # A name is loaded only once.
        command = f"gcc -std=c99 -O1 -shared -fPIC -DREAL={precision} caller.c -o {target} -lm"
        subprocess.run(command.split() + STRICT, cwd=folder, check=True)
        self.library, self.real = ctypes.CDLL(folder / target), precision[0]
        self.library.bag.restype = ctypes.c_long
        n_classes, n_rules = (
            len(system.decision.classes) if system.decision else 0,
            len(system.rules),
        )
        self.n_outputs = n_classes if system.kind == "classifier" else len(system.outputs)
        decided = [("probabilities", self.real, (n_classes,)), ("predicted", "i")] * (n_classes > 0)
        fields = [
            ("outputs", self.real, (self.n_outputs,)),
            *decided,
            ("rule", "l"),
            ("witness", "l"),
        ]
        fields += [("strengths", self.real, (n_rules,)), ("witnesses", "l", (n_rules,))]
        self.explanation = np.dtype(fields, align=True)

    def evaluate(self, rows):
        outputs = np.empty((len(rows), self.n_outputs), self.real)
        for row, own in zip(np.array(rows, self.real, order="C"), outputs, strict=True):
            self.library.row(row.ctypes, own.ctypes)
        return outputs

    def explain(self, bags):
        results, outputs = (
            np.zeros(len(bags), self.explanation),
            np.empty(self.n_outputs, self.real),
        )
        for index, bag in enumerate(bags):
            bag = np.array(bag, self.real, order="C")
            arguments = bag.ctypes, ctypes.c_long(len(bag))
            self.library.explain(*arguments, results[index:].ctypes)
            assert self.library.bag(*arguments, outputs.ctypes) == results["witness"][index]
            np.testing.assert_array_equal(outputs, results["outputs"][index])
        return results


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)


def check_bags(system, folder, bags):
    bags = as_bags(bags)
    found = Compiled(system, folder).explain(
        np.split(bags.read(0, bags.n_instances), bags.offsets[1:-1])
    )
    expected = system.explain(bags)
    assert found["outputs"] == close(expected.outputs)
    assert found["strengths"] == close(expected.strengths)
    fired = expected.strengths > 0
    assert np.array_equal(found["witnesses"][fired], expected.witnesses[fired])
    if system.decision:
        assert found["probabilities"] == close(system.probabilities(bags))
        assert np.array_equal(system.decision.labels(found["predicted"]), system.classify(bags))
    return found, expected


EVERY_SHAPE = """
    if heat is very low and damp is bell(5, 2, 3) then speed is somewhat slow with weight 0.7
    if heat is pi_shape(1, 4, 5, 9) or not (damp is sigmoid(4, -2)) then speed is near 50 +- 9
    if heat is piecewise_linear([[2, 0.2], [5, 1], [5, 0.4], [8, 0]]) then speed is not fast
    if damp is sigmoid_difference(2, 3, 7, 2) and heat is concave(3, 6) then speed is fast
    if heat is trapezoid(4, 4, 6, 6) or damp is near 9 +- 1 then speed is triangle(60, 70, 90)
"""
GAUSSIANS = "if heat is near 2 +- 0.1 then speed is {} if heat is above 9 +- 0.1 then speed is {}"
SYSTEMS = {
    **{name: fan(EVERY_SHAPE, defuzzifier=name, resolution=61) for name in MAMDANI_DEFUZZIFIERS},
    **{
        norm: fan(
            EVERY_SHAPE,
            conjunction=norm,
            implication=norm,
            disjunction=conorm,
            aggregation=conorm,
            resolution=61,
        )
        for norm, conorm in DUAL_CONORM.items()
    },
    "faint": fan(GAUSSIANS.format("slow", "fast"), resolution=61),
    "singletons": fan(GAUSSIANS.format("singleton(3)", "singleton(8)"), aggregation="sum"),
    "hedged": fan(
        GAUSSIANS.format("very singleton(3)", "singleton(8)"), defuzzifier="weighted_average"
    ),
    "sugeno": fan("if heat is low then speed = 3*damp - heat if damp is high then speed = 7"),
    "tsukamoto": fan(
        """if heat is low then speed is very slow if damp is high then speed is sigmoid(40, 0.2)
        if damp is low then speed is z_shape(10, 60) if heat is high then speed is below 9 +- 4""",
        defuzzifier="weighted_sum",
    ),
}


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_rows_get_the_engines_answers(system, tmp_path):
    assert Compiled(system, tmp_path).evaluate(ROWS) == close(system.evaluate(ROWS))


@pytest.mark.parametrize("name", ["centroid", "faint", "sugeno", "singletons"])
def test_floats_are_as_near_as_floats_can_be(name, tmp_path):
    found = Compiled(SYSTEMS[name], tmp_path, "float").evaluate(ROWS[:200])
    assert found == close(SYSTEMS[name].evaluate(ROWS[:200]), 2e-4)


def test_inputs_are_filled_and_clipped_and_a_gap_has_no_answer(tmp_path):
    heat, damp = fan().inputs
    system = SYSTEMS["sugeno"].replace(inputs=[replace(heat, fill=2), replace(damp, clip=True)])
    compiled, rows = Compiled(system, tmp_path), [[np.nan, 3], [1, 40], [1, -9]]
    assert compiled.evaluate(rows) == close(system.evaluate(rows))
    assert np.isnan(compiled.evaluate([[1, np.nan], [np.inf, 1]])).all()
    assert compiled.explain([[[1, np.nan]], np.empty((0, 2))])["witness"].tolist() == [-1, -1]


@pytest.mark.parametrize("term", ["high", "near 7 +- 2"])
def test_bags_are_pooled_by_every_quantifier(term, tmp_path):
    quantifiers = [
        *("in some instance", "in some instance (pooled by algebraic_sum)", "on average"),
        *(
            "in at least 3 instances",
            "in at least 30% of instances",
            "in at least 100% of instances",
        ),
    ]
    rules = [f"if {own} heat is {term} then speed = {i}" for i, own in enumerate(quantifiers)]
    system = fan(rules)
    found, expected = check_bags(system, tmp_path, BAGS)
    assert np.array_equal(found["witness"], expected.instance)
    assert Compiled(system, tmp_path).evaluate(ROWS) == close(system.evaluate(ROWS))


def test_a_faint_rule_is_still_a_reason(tmp_path):
    system = fan(GAUSSIANS.format("singleton(3)", "singleton(8)"), defuzzifier="weighted_sum")
    system = system.replace(outputs=[mf.Variable("speed", bias=100)])
    found, expected = check_bags(system, tmp_path, [[[5, 0], [3, 0]], [[5, 0], [6, 0], [8, 0]]])
    assert found["witness"].tolist() == expected.instance.tolist() == [1, 2]


def visits():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 2)), columns=["bili", "sodium"])
    table["edema"] = random.choice(["none", "mild", "severe"], 600)
    table["smokes"] = random.integers(0, 2, 600)
    table.loc[random.random(600) < 0.15, "sodium"] = np.nan
    risk = (table.bili > 1) * (table.edema != "none") + 2 * table.sodium.isna() * table.smokes
    return table, risk.to_numpy()


@pytest.mark.parametrize(
    ("model", "size", "n_classes"),
    [
        (mf.MIMamdaniClassifier(), 4, 2),
        (mf.MIMamdaniClassifier(), 2, 3),
        (mf.NeuroFuzzyClassifier(n_rules=6), 4, 2),
        (mf.NeuroFuzzyClassifier(n_rules=6, n_terms=3), 2, 3),
        (mf.NeuroFuzzyRegressor(n_rules=6), 4, 4),
        (mf.NeuroFuzzyClassifier(consequent="linear"), 1, 3),
    ],
)
def test_learned_models_keep_their_answers_and_witnesses(model, size, n_classes, tmp_path):
    table, risk = visits()
    bags = as_bags([table[first : first + size] for first in range(0, 600, size)])
    system = model.fit(bags, risk.reshape(-1, size).max(axis=1).clip(max=n_classes - 1)).system_
    found, expected = check_bags(system, tmp_path, bags)
    assert np.array_equal(found["witness"], expected.instance)


def test_names_stay_data(tmp_path):
    names = ['*/ int x = "; /*', "a\\\n#error ??/", "größe", "größe!"]
    inputs = [mf.Variable(name, categories=names) for name in names]
    rule = mf.Rule(mf.Condition(names[0], names[1]), mf.Vote(names[2], names[0]), name=names[0])
    system = mf.FuzzySystem(inputs, [names[2]], [rule], name=names[1])
    code = "int code(const char *value) { return (int)fan_code(0, value); }\n"
    library = Compiled(system, tmp_path, more=code).library
    library.input_name.restype = ctypes.c_char_p
    assert [library.input_name(index).decode() for index in range(4)] == names
    assert [library.code(name.encode()) for name in [*names, "new"]] == [0, 1, 2, 3, -1]
    assert re.findall("#include.*", (tmp_path / "fan.h").read_text("ascii")) == [
        "#include <math.h>"
    ]


def test_a_narrow_set_gets_more_samples_and_the_header_says_how_many(tmp_path):
    system = fan("if heat is low then speed is triangle(10.1, 10.3, 10.5)")
    assert Compiled(system, tmp_path).evaluate([[1, 1]]) == close(np.array([[10.3]]), 1e-3)
    assert "on 5001 samples" in (tmp_path / "fan.h").read_text("ascii")


def test_two_headers_go_into_two_files_of_one_program(tmp_path):
    mf.save(fan(), tmp_path / "fan.h")
    mf.save(fan(), tmp_path / "2 fans.h", precision="float")
    both = '#include "fan.h"\n#include "2 fans.h"\n#include "fan.h"\n'
    main = (
        "int main(void) { float x[2] = {1, 1}, y; fuzzy_2_fans_evaluate(x, &y); return y < 0; }\n"
    )
    (tmp_path / "a.c").write_text(both + main, "ascii")
    (tmp_path / "b.c").write_text(both, "ascii")
    subprocess.run(["gcc", "-std=c99", *STRICT, "a.c", "b.c", "-lm"], cwd=tmp_path, check=True)


@pytest.mark.skipif(not shutil.which("avr-gcc"), reason="avr-gcc is not installed")
@pytest.mark.parametrize("name", ["centroid", "faint", "singletons", "tsukamoto"])
def test_it_fits_an_eight_bit_microcontroller(name, tmp_path):
    mf.save(SYSTEMS[name], tmp_path / "fan.h", precision="float")
    calls = "fan_evaluate(x, &y); return (int)fan_evaluate_bag(x, 1, &y);"
    main = f"float x[2], y; int main(void) {{ {calls} }}"
    (tmp_path / "main.c").write_text(f'#include "fan.h"\n{main}\n', "ascii")
    command = "avr-gcc -mmcu=atmega328p -std=gnu99 -Os -Wall -Wextra -Werror main.c -lm"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    sizes = subprocess.check_output(["avr-size", "a.out"], cwd=tmp_path).split()
    assert int(sizes[6]) < 12_000 and int(sizes[7]) == 0  # In flash, and no tables in RAM.


def test_public_systems_get_the_engines_answers(public_data, tmp_path):
    for path in sorted([*public_data.glob("fis/*/*.fis"), *public_data.glob("fcl/*/*.fcl")]):
        system = mf.load_system(path, resolution=101)
        ranges = np.transpose([own.range or (-1, 10) for own in system.inputs])
        rows = np.vstack([RANDOM.uniform(*ranges, (200, len(system.inputs))), ranges])
        assert Compiled(system, tmp_path).evaluate(rows) == close(system.evaluate(rows)), path.name

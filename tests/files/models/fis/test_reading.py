import warnings

import numpy as np
import pytest

from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.files.models.fis.reading import parse_fis
from mifuzzy.files.models.saving import load_system, save
from mifuzzy.logic.printing import format_rule

TEXT = """
% A comment
[System]
Name='Ann''s fan'
Type='mamdani'
NumInputs=2
NumOutputs=1
NumRules=2
AndMethod='prod'
OrMethod='probor'
ImpMethod='min'
AggMethod='max'
DefuzzMethod='centroid'

[Input1]
Name='heat'
Range=[-pi/2 2*pi]
NumMFs=2
MF1='mild':'gaussmf',[2 1 0 0]
MF2='mild':'trimf',[0 5 10]

[Input2]
Name = 'damp'
Range = [0, 1]
NumMFs = 1
MF1 = 'wet' : 'trimf', [0 1 1]

[Output1]
Name='speed'
Range=[0 90]
NumMFs=1
MF1='fast':'trimf',[60 70 80]

[Rules]
-1 1.20, 1 (0.5) : 2
2 0, -1 (1) : 1
"""


@pytest.fixture(scope="module")
def public_systems(public_data):
    with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
        return {path: load_system(path) for path in sorted(public_data.glob("fis/*/*.fis"))}


def largest_error(system, table):
    """Return the largest difference from a table of answers, as a share of the output's range."""
    values = np.loadtxt(table, delimiter=",", skiprows=1, encoding="utf-8", ndmin=2)
    rows, expected = np.hsplit(values, [len(system.inputs)])
    low, high = np.array([output.range for output in system.outputs]).T
    expected = np.where(np.isnan(expected), (low + high) / 2, expected)
    with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
        return np.max(np.abs(system.evaluate(rows) - expected) / (high - low))


def test_indices_names_and_numbers_mean_what_they_do_in_matlab():
    system = parse_fis(TEXT)
    assert list(map(format_rule, system.rules)) == [
        "if heat is not mild or damp is very wet then speed is fast with weight 0.5",
        "if heat is mild_2 then speed is not fast",
    ]
    assert (system.name, system.disjunction) == ("Ann's fan", "algebraic_sum")
    assert system.inputs[0].range == (-np.pi / 2, 2 * np.pi)
    assert system.outputs[0].default == 45


def logistic(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("function", "at_three"),
    [
        ("'gaussmf',[-2 1]", np.exp(-0.5)),
        ("'gauss2mf',[1 5 4 7]", np.exp(-2)),
        ("'gbellmf',[4 1 1]", 0.8),
        ("'sigmf',[2 1]", logistic(4)),
        ("'dsigmf',[2 1 3 4]", logistic(4) - logistic(-3)),
        ("'psigmf',[2 1 -3 4]", logistic(4) * logistic(3)),
        ("'smf',[2 6]", 0.125),
        ("'smf',[4 1]", 1),
        ("'zmf',[2 6]", 0.875),
        ("'pimf',[2 6 7 8]", 0.125),
        ("'linsmf',[2 6]", 0.25),
        ("'linzmf',[2 6]", 0.75),
        ("'rampmf',[6 2]", 0.75),
        ("'rectmf',[3 4]", 1),
        ("'discretemf',[2 0 6 0.8]", 0.2),
        ("'trapmf',[-Inf -Inf 2 6]", 0.75),
    ],
)
def test_parameters_are_in_matlabs_order(function, at_three):
    system = parse_fis(TEXT.replace("'gaussmf',[2 1 0 0]", function))
    assert system.inputs[0].terms["mild"](3) == pytest.approx(at_three)


@pytest.mark.parametrize(
    ("rule", "message"), [("0 0, 1", "no conditions"), ("1.3 0, 1", "'extremely' are not read")]
)
def test_what_fuzzylite_means_differently_is_refused(rule, message):
    text = TEXT.replace("2 0, -1", rule)
    assert len(parse_fis(text).rules) == 2
    with pytest.raises(MifuzzyError, match=message):
        parse_fis(f"#Code automatically generated with fuzzylite 6.0.{text}")


@pytest.mark.parametrize("resolution", [None, 101])
@pytest.mark.parametrize(
    ("method", "title", "expected"),
    [("som", "", -2), ("lom", "", -8), ("som", "#Code automatically generated with fuzzylite", -8)],
)
def test_matlabs_maxima_go_by_magnitude(method, title, expected, resolution):
    text = title + TEXT.replace("'centroid'", f"'{method}'").replace("[0 90]", "[-10 10]")
    system = parse_fis(text.replace("'trimf',[60 70 80]", "'trapmf',[-8 -8 -2 -2]"))
    system = system.replace(rules=system.rules[:1], resolution=resolution)
    assert system(heat=5, damp=1)["speed"] == pytest.approx(expected, abs=0.21)


def test_a_wrong_count_of_rules_is_a_warning():
    with pytest.warns(MifuzzyWarning, match="NumRules=3 but lists 2"):
        assert len(parse_fis(TEXT.replace("NumRules=2", "NumRules=3")).rules) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'gaussmf'", "'gausmf'", "Line 19: .* Did you mean 'gaussmf'"),
        ("[0 5 10]", "[0 5]", "Line 20: Expected 3 numbers"),
        ("[0 5 10]", "[0 5,5 10]", "Line 20: Expected 3 numbers"),
        ("[0 5 10]", "[0 x 10]", "Line 20: 'x' is not a number"),
        ("2 0, -1", "3 0, -1", "Line 36: .* function 3 of 'heat', which has 2"),
        ("2 0, -1", "2, -1", "Line 36: Expected 3 numbers"),
        ("-1 (1) : 1", "-1 (1", "Line 36: Expected a rule"),
        ("'prod'", "'mine'", "Line 9: There is no AndMethod 'mine'"),
        ("AggMethod", "AgMethod", r"\[System\] has no AggMethod"),
        ("NumInputs=2", "NumInputs=999999999", r"no \[Input3\]"),
        ("NumMFs=2", "NumMFs=3", "NumMFs=3 but lists 2"),
        ("[Input2]", "[Input1]", "second"),
        ("NumRules=2", "TypeReductionMethod='karnikmendel'", "type-2"),
        ("2 0, -1 (1) : 1\n", "2 0, -1 (1) : 1\n" * 100_000, "limit is 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_an_error_with_its_line(old, new, message):
    with pytest.raises(MifuzzyError, match=message):
        parse_fis(TEXT.replace(old, new))


@pytest.mark.parametrize("suffix", [".fis", ".toml"])
def test_every_public_file_round_trips(public_systems, tmp_path, suffix):
    assert len(public_systems) >= 53
    for path, system in public_systems.items():
        save(system, tmp_path / f"copy{suffix}")
        assert load_system(tmp_path / f"copy{suffix}") == system, path.name


@pytest.mark.parametrize(("answers", "resolution"), [("expected", None), ("sum101", 101)])
def test_public_files_give_their_known_answers(public_systems, answers, resolution):
    tables = {path: path.with_suffix(f".{answers}.csv") for path in public_systems}
    errors = {
        path.name: largest_error(system.replace(resolution=resolution), tables[path])
        / (2e-4 if system.defuzzifier == "bisector" else 1e-5)
        for path, system in public_systems.items()
        if tables[path].exists()
    }
    assert len(errors) >= 17
    assert {name: error for name, error in errors.items() if not error <= 1} == {}


@pytest.mark.parametrize("name", ["cubic_approximator", "sugeno_tip_calculator"])
def test_octaves_sugeno_answers(public_data, name):
    path = public_data / "fis" / "octave" / f"{name}.fis"
    assert largest_error(load_system(path), path.with_suffix(".octave101.csv")) < 1e-7


def test_the_tipper_gives_the_values_that_mathworks_documents(public_data):
    system = load_system(public_data / "fis" / "mathworks" / "tipper.fis", resolution=101)
    tips = system.evaluate([[2, 1], [4, 5], [7, 8]])[:, 0]
    assert tips == pytest.approx([7.0169, 14.4585, 20.3414], abs=5e-5)

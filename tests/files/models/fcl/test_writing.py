import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from written_systems import fan, learned

import mifuzzy as mf
from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.files.models.fcl.reading import parse_fcl
from mifuzzy.files.models.fcl.writing import format_fcl

ROWS = np.random.default_rng(0).uniform(0, 10, (50, 2))
PLAIN = """
    if heat is low and (damp is not high or heat is high) then speed is slow with weight 0.5
    if heat is above 6 +- 2 or damp is bell(5, 2, 3) then speed is near 70 +- 9
    if damp is left_shoulder(2, 7) then speed is trapezoid(10, 10, 20, 50)
"""


def sugeno(**options):
    return fan().replace(
        outputs=[mf.Variable("speed", bias=4)],
        rules="if heat is low then speed = 3*damp - heat - 2 if heat is high then speed = 7",
        **{"defuzzifier": None} | options,
    )


SYSTEMS = [fan(PLAIN), fan(PLAIN, implication="product", aggregation="sum"), sugeno()]
TSUKAMOTO = fan(
    "if heat is low then speed is sigmoid(40, -0.2) if heat is high then speed is fast",
    defuzzifier="weighted_average",
)
FOR_FUZZYLITE = [
    TSUKAMOTO,
    fan(),
    fan(PLAIN, conjunction="einstein"),
    sugeno(defuzzifier="weighted_sum"),
]


def test_the_lines_are_the_standards():
    lines = {line.strip() for line in format_fcl(fan(PLAIN)).splitlines()}
    assert lines >= {
        "TERM fast := (0, 0) (90, 1);",
        "RANGE := (0 .. 90);",
        "METHOD : COG;",
        "RULE 1 : IF heat IS low AND (damp IS NOT high OR heat IS high) THEN speed IS slow "
        "WITH 0.5;",
    }


@pytest.mark.parametrize("dialect", ["jfuzzylogic", "fuzzylite"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_dialect_reads_back_with_the_same_answers(system, dialect):
    loaded = parse_fcl(format_fcl(system, dialect))
    assert loaded.evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))


@pytest.mark.parametrize("system", FOR_FUZZYLITE)
def test_what_only_fuzzylite_can_hold_is_written_for_it(system):
    text = format_fcl(system)
    assert text.startswith("// For fuzzylite.")
    assert parse_fcl(text).evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))
    with pytest.raises(MifuzzyError, match="cannot hold"):
        format_fcl(system, "jfuzzylogic")


@pytest.mark.skipif(not shutil.which("fuzzylite"), reason="fuzzylite is not installed")
@pytest.mark.parametrize("system", SYSTEMS + FOR_FUZZYLITE)
def test_fuzzylite_itself_gives_our_answers(system, tmp_path):
    mf.save(system, tmp_path / "fan.fcl", dialect="fuzzylite")
    np.savetxt(tmp_path / "rows.fld", ROWS)
    command = "fuzzylite -i fan.fcl -o out.fld -d rows.fld -dheader false -decimals 9"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    answers = np.loadtxt(tmp_path / "out.fld", encoding="utf-8")[:, 2:]
    sampling = 0.3 if system.kind == "mamdani" else 1e-6
    assert answers == pytest.approx(system.evaluate(ROWS), abs=sampling)


def test_names_become_distinct_plain_words_and_say_so():
    terms = ["very low", "very_low", "THEN", "2;"]
    heat = mf.Variable.evenly_spaced("heat (°C)", (0, 10), terms)
    rules = mf.rule_table([heat], "z", lambda term: float(terms.index(term)))
    system = mf.FuzzySystem([heat], ["z"], rules)
    with pytest.warns(MifuzzyWarning, match=r"heat \(°C\) as heat_C"):
        loaded = parse_fcl(format_fcl(system))
    assert list(loaded.inputs[0].terms) == ["very_low_", "very_low", "THEN_", "v2"]
    assert loaded.evaluate(ROWS[:, :1]) == pytest.approx(system.evaluate(ROWS[:, :1]))


@pytest.mark.parametrize(
    ("system", "named"),
    [
        (learned(), "classes"),
        (fan("if in at least 2 instances heat is low then speed is slow"), "quantifier of rule 0"),
        (fan("if heat is extremely low then speed is slow"), "hedges 'extremely'"),
        (fan("if heat is low then speed is singleton(3)", defuzzifier="bisector"), "singletons"),
        (fan(defuzzifier="weighted_centroid"), "weighted_centroid"),
        (fan("if heat is low or missing then speed is slow"), "missing values"),
        (fan([]).replace(inputs=[replace(fan().inputs[0], clip=True)]), "clipping of 'heat'"),
        (fan(resolution=11), "resolution of 11"),
        (fan().replace(inputs=[replace(own, fill=1) for own in fan().inputs]), "fill of 'heat'"),
    ],
)
def test_what_the_format_cannot_hold_is_named(system, named):
    with pytest.raises(MifuzzyError, match=f"cannot hold .*{named}"):
        format_fcl(system)


@pytest.mark.filterwarnings("ignore::mifuzzy.errors.MifuzzyWarning")
def test_public_fis_files_keep_their_answers(public_data):
    refused = []
    for path in sorted(public_data.glob("fis/*/*.fis")):
        system = mf.load_system(path)
        rows = np.random.default_rng(0).uniform(
            *np.transpose([own.range for own in system.inputs]), (20, len(system.inputs))
        )
        try:
            text = format_fcl(system)
        except MifuzzyError as error:
            refused.append(str(error))
            continue
        assert parse_fcl(text).evaluate(rows) == pytest.approx(system.evaluate(rows)), path.name
    assert all("hedge" in message for message in refused), refused

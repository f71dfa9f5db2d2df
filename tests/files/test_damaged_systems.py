"""Damaged rule text, model files and .fis files give a clear error, or a system that runs."""

import random
import re
import warnings

import numpy as np
import pytest
from written_systems import fan, learned

from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.files.models.fis.reading import parse_fis
from mifuzzy.files.models.fis.writing import format_fis
from mifuzzy.files.models.model_file import format_model, parse_model
from mifuzzy.inference.record import FitRecord
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.variables import Variable

SUGENO = fan().replace(
    outputs=[Variable("z", range=(0, 9))],
    rules="if heat is bell(1, 2, 3) then z = 2*damp - 1 if damp is not low then z = 3",
    defuzzifier=None,
)
NESTED = fan("""
    if in at least 25% of instances not (heat is low or damp is power(1.5) high) then speed is slow
    if in some instance (pooled by einstein) heat is union(near 1 +- 2, hedged(s_shape(0, 1), [2]))
    and damp is piecewise_linear([[0, 0], [5, 1]]) then speed is very fast with weight 0.5
""")
SYSTEMS = [NESTED, SUGENO, learned(2)]
FORMATS = {
    "text": (FuzzySystem.from_text, [system.to_text() for system in SYSTEMS]),
    "model": (
        lambda text: parse_model(text)[0],
        [format_model(system, FitRecord("FCMI", {"n": 1})) for system in SYSTEMS],
    ),
    "fis": (parse_fis, [format_fis(fan()), format_fis(SUGENO)]),
}
NUMBERS = ["0", "-1", "0.5", "1e308", "-1e308", "1e-320", "1e999", "9" * 400, "nan", "true", "[]"]
MARKS = [*"()[]{}'\"\\,:=#%*-.\n\0é", "'''", "not", "near", "if", "then"]


def damaged(text, chance):
    """Cut the text short, or delete, repeat or replace a word or a line of it."""
    if chance.random() < 0.05:
        return text[: chance.randrange(len(text))]
    if chance.random() < 0.3:
        number = chance.choice(list(re.finditer(r"(?<!\w)[0-9][0-9.]*", text)))
        return text[: number.start()] + chance.choice(NUMBERS) + text[number.end() :]
    pieces = re.findall(chance.choice([r"(?s)\w+|.", r"(?s)[\w.]+|.", r".*\n"]), text)
    place = chance.randrange(len(pieces))
    pieces[place] = chance.choice(
        ["", pieces[place] * 2, chance.choice(pieces), chance.choice(MARKS + NUMBERS)]
    )
    return "".join(pieces)


def runs(parse, text):
    """Return whether the text gives a system that runs. Anything but a clear error escapes."""
    with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
        try:
            system = parse(text)
            outputs = system.evaluate(np.full((2, len(system.inputs)), [[0.5], [7.0]]))
        except MifuzzyError:
            return False
    assert len(outputs) == 2
    assert parse_model(format_model(system))[0] == system
    return True


@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_a_clear_error_or_a_system_that_runs(name):
    parse, texts = FORMATS[name]
    chance = random.Random(0)
    outcomes = [runs(parse, damaged(text, chance)) for text in texts for _ in range(150)]
    assert set(outcomes) == {True, False}

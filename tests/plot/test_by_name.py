import numpy as np
import pytest
from hand_written import tipper, voting_system
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

from mifuzzy import Bags, MifuzzyError, MIMamdaniClassifier, plot
from mifuzzy.datasets import make_concept_bags


@pytest.mark.parametrize("kind", plot.KINDS)
def test_users_names_are_never_read_as_mathematics(kind, monkeypatch):
    monkeypatch.setattr(MathTextParser, "parse", lambda *call, **_: pytest.fail(repr(call)))
    names, classes = ["$x$", r"_$\bad{$"], ("$a$", "_$b$")
    system, bags = voting_system(names, 2, 2, classes)
    ids = [f"${bag}$" for bag in range(30)]
    bags = Bags(bags.instances, bags.offsets, ids=ids, feature_names=names, bag_column="$c$")
    figure = plot.picture(kind, system.replace(name="$n$"), bags, np.tile(classes, 15), bag="$3$")
    figure.draw_without_rendering()
    assert any(r"\$" in text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize(
    ("kind", "message"), [("rule", "Did you mean 'rules'"), ("roc", "needs data")]
)
def test_a_picture_that_cannot_be_drawn_is_refused(kind, message):
    with pytest.raises(MifuzzyError, match=message):
        plot.picture(kind, tipper())


@pytest.mark.parametrize(("output", "detected"), [(None, "cancer"), ("normal", "normal")])
def test_the_curve_is_of_the_class_that_the_rules_describe_or_that_is_named(output, detected):
    bags, y = make_concept_bags(bags_per_concept=10, n_negative=20, random_state=0)
    labels = ["cancer" if label else "normal" for label in y]
    model = MIMamdaniClassifier(concept_class="cancer").fit(bags, labels)
    figure = plot.picture("roc", model, bags, labels, output=output)
    assert figure.axes[0].get_ylabel() == f"detection rate of {detected!r}"

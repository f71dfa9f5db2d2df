from itertools import combinations

import numpy as np
import pytest
from hand_written import concept_system, tipper, voting_system

from mifuzzy import MifuzzyError, MIMamdaniClassifier, plot
from mifuzzy.datasets import make_concept_bags

WIDE = [f"feature_{column}" for column in range(166)]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_the_rule_base_says_what_the_rules_say(ax):
    assert plot.rules(tipper(), ax=ax) is ax
    said = {
        "service is poor",
        "food is not tasty",
        "food is very tasty",
        "joined by or",
        "→ tip is high",
    }
    assert said <= set(texts(ax))


def test_32_rules_of_166_features_do_not_overlap(ax):
    plot.rules(voting_system(WIDE, 32, 166)[0], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes[:150], 2))
    assert min(text.get_fontsize() for text in ax.texts) >= 6
    assert texts(ax).count("5 of 166\nconditions") == 32


def test_hundreds_of_rules_are_counted(ax):
    plot.rules(voting_system(WIDE, 300, 2)[0], max_rules=3, ax=ax)
    assert ax.get_title("left") == "The first 3 of 300 rules"


def test_inference_names_the_witness_and_its_strength(ax):
    made = make_concept_bags(random_state=0)
    bag = int(np.argmax(made.bag_concepts == 1))
    truths = np.exp(-((made.bags[bag] - made.centers[1]) ** 2).sum(axis=1) / (2 * 0.06**2))
    plot.inference(concept_system(made), made.bags, str(bag), ax=ax)
    assert f"strength {truths.max():.2f} by instance {truths.argmax()}" in texts(ax)
    assert f"label = {truths.max():.3g}" in texts(ax)


def test_inference_takes_the_inputs_by_name(ax):
    plot.inference(tipper(), {"food": 10, "service": 5}, ax=ax)
    assert {"strength 1.00", "tip = 15"} <= set(texts(ax))


def test_inference_keeps_the_rules_that_count_most(ax):
    system, bags = voting_system(WIDE, 40, 3)
    plot.inference(system, bags, 7, max_rules=3, ax=ax)
    worth = system.strengths(bags)[7] * [rule.consequents[0].weight for rule in system.rules]
    assert {f"rule {number}" for number in np.argsort(-worth)[:3]} <= set(texts(ax))


@pytest.mark.parametrize("bag", [30, "thirty"])
def test_an_unknown_bag_is_refused(ax, bag):
    with pytest.raises(MifuzzyError, match="There is no bag"):
        plot.inference(*voting_system(WIDE, 2, 2), bag, ax=ax)


def test_one_bags_matrix_is_not_drawn_as_its_first_row(ax):
    bags, y = make_concept_bags(bags_per_concept=8, n_negative=10, random_state=0)
    model = MIMamdaniClassifier(n_rules=1, tune=False, random_state=0).fit(bags, y)
    with pytest.raises(MifuzzyError, match=r"one bag as \[table\]"):
        plot.inference(model, bags[3], ax=ax)
    assert plot.inference(model, [bags[3]], ax=ax).get_title("left") == "bag 0"


def test_every_rule_shows_its_consequent_however_many_outputs_there_are(ax):
    X, y = np.arange(50.0)[:, None], np.repeat(list("abcde"), 10)
    model = MIMamdaniClassifier().fit(X, y)
    said = " ".join(texts(plot.rules(model, ax=ax)))
    assert all(f"label_{label} is yes" in said for label in "abcde")

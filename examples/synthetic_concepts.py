"""Section 5.1 of Khalifa and Frigui, with figures 5 to 8: two concepts found from bag labels alone.

Usage: python examples/synthetic_concepts.py [FOLDER FOR THE PICTURES]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import mifuzzy as mf
from mifuzzy import datasets, evaluation, plot

folder = Path(sys.argv[1] if sys.argv[1:] else ".")
folder.mkdir(parents=True, exist_ok=True)

train = datasets.make_concept_bags(random_state=0)
test = datasets.make_concept_bags(random_state=1)

# The paper's two stages: FCMI finds the concepts, and each becomes a rule that concludes {1}.
model = mf.MIMamdaniClassifier(tune=False, consequent="singleton", random_state=0).fit(*train)
print(model.system_, "\n")
print("True centres of the simulated concepts:", train.centers.tolist())
print(evaluation.evaluate_fitted(model, *test))


def save(ax, name):
    ax.figure.savefig(folder / f"{name}.png", dpi=90)


first_positive = int(train.y.argmax())
save(plot.concepts(model, *train, highlight=first_positive, ax=plot.blank_axes()), "concepts")
save(plot.rules(model, ax=plot.blank_axes()), "rules")

# Three new bags: one from each concept, and a negative one.
large = test.bags.sizes >= 6
chosen = [int((large & (test.bag_concepts == concept)).argmax()) for concept in (0, 1, -1)]
names = [f"{bag}, {'positive' if test.y[bag] else 'negative'}" for bag in chosen]
three = mf.Bags.from_list(
    test.bags[chosen], ids=names, feature_names=test.bags.feature_names, label_column="bag"
)
save(plot.concepts(model, three, names, ax=plot.blank_axes()), "three_bags")

steps = Figure(figsize=(8.8, 8.4), layout="constrained").subplots(3)
for bag, ax in enumerate(steps):
    plot.inference(model, three, bag, ax=ax)
save(ax, "inference")

left, right = Figure(figsize=(11.5, 3.5), layout="constrained").subplots(1, 2, width_ratios=(3, 8))
plot.concepts(model, train.bags, np.where(train.y, "positive", "negative"), ax=left)
left.set_title("Rules learned from simulated bags", fontsize=10)
left.get_legend().set(loc="upper right", bbox_to_anchor=(1, 1), frame_on=True)
plot.inference(model, three, 0, ax=right)
save(right, "overview")

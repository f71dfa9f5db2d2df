"""The comparison of section 5.2 of Khalifa and Frigui on real data: is a brown creeper singing?

Each bag is a recording, and each instance a segment of its spectrogram (Briggs, Fern and Raich,
2012). The table has the columns bag and label; NAME.truth.csv beside it labels the instances.

Usage: python examples/birdsong.py PATH/brown_creeper.csv [FOLDER FOR THE PICTURE]
"""

import sys
from pathlib import Path

import numpy as np

import mifuzzy as mf
from mifuzzy import evaluation, plot

if not sys.argv[1:]:
    sys.exit(__doc__)
path, folder = Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else ".")
folder.mkdir(parents=True, exist_ok=True)

bags, y = mf.read_bags(path, bag="bag", label="label")
truth = np.loadtxt(path.with_suffix(".truth.csv"), skiprows=1)  # -1 is unlabelled.
truth = truth if bags.source_rows is None else truth[bags.source_rows]
learners = {
    "MI-Mamdani": mf.MIMamdaniClassifier(random_state=0),
    "neuro-fuzzy": mf.NeuroFuzzyClassifier(random_state=0),
}
table = evaluation.compare(learners, bags, y, instance_labels=truth)
print(table)

ax = plot.roc(table, ax=plot.blank_axes())
ax.set_title("Brown creeper recordings, 10-fold cross-validation")
ax.figure.savefig(folder / "birdsong_roc.png", dpi=90)

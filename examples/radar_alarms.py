"""Section 5.2 of Khalifa and Frigui, with figure 9, on simulated radar alarms.

Usage: python examples/radar_alarms.py [FOLDER FOR THE PICTURES]
"""

import sys
from pathlib import Path

import mifuzzy as mf
from mifuzzy import datasets, evaluation, plot

folder = Path(sys.argv[1] if sys.argv[1:] else ".")
folder.mkdir(parents=True, exist_ok=True)

alarms = datasets.make_radar_alarms(random_state=0)
detectors = ["down_track", "cross_track"]
learner = mf.MIMamdaniClassifier(random_state=0)
table = evaluation.compare(
    {"MI-Mamdani": learner},
    *alarms,
    instance_labels=alarms.instance_labels,
    geometric_mean=detectors,
)
print(f"Simulated radar alarms: {table}\n")

methods = [result for result in table.curves if result.name != "best single feature"]
ax = plot.roc([*methods, *(table[name] for name in detectors)], ax=plot.blank_axes())
ax.set_title("Simulated radar alarms, 10-fold cross-validation")
ax.figure.savefig(folder / "radar_roc.png", dpi=90)

model = evaluation.fit_with_false_alarm_rate(learner, *alarms, 0.05)
print(model.system_, "\n")
next_week, truth = datasets.make_radar_alarms(random_state=1)
raised = model.predict(next_week) == 1
print(
    f"On new simulated alarms, the 5% threshold gives {raised[truth == 0].mean():.1%} false alarms "
    f"and finds {raised[truth == 1].mean():.1%} of the mines."
)

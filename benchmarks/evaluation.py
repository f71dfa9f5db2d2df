"""Whether evaluation is honest, what the report costs, and the paper's comparison of methods."""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table, public_data

import mifuzzy as mf
from mifuzzy import datasets, evaluation, report

LEARNERS = {
    "MI-Mamdani": mf.MIMamdaniClassifier(random_state=0),
    "neuro-fuzzy": mf.NeuroFuzzyClassifier(random_state=0),
}


def read(name):
    return mf.read_bags(public_data() / "bags" / f"{name}.csv", bag="bag", label="label")


def shuffled_labels():
    bags, y = read("musk1")
    shuffles = [np.random.default_rng(seed).permutation(y) for seed in range(10)]
    for name, learner in LEARNERS.items():
        aucs = [evaluation.cross_validate(learner, bags, one)["auc"].value for one in shuffles]
        yield name, np.mean(aucs), min(aucs), max(aucs)


def false_alarms():
    cases = [("concepts", name) for name in LEARNERS] + [("radar alarms", "MI-Mamdani")]
    problems = {
        "concepts": (datasets.make_concept_bags, {"n_negative": 10_000}),
        "radar alarms": (datasets.make_radar_alarms, {"n_clutter": 10_000}),
    }
    for problem, name in cases:
        make, larger = problems[problem]
        fresh, truth = make(random_state=100, **larger)
        fits = [
            evaluation.fit_with_false_alarm_rate(LEARNERS[name], *make(random_state=seed), 0.05)
            for seed in range(10)
        ]
        raised = 100.0 * np.array([model.predict(fresh) for model in fits])
        rates = raised[:, truth == 0].mean(axis=1)
        yield problem, name, rates.mean(), rates.min(), rates.max(), raised[:, truth == 1].mean()


def comparison(bags, y, **options):
    table = evaluation.compare(LEARNERS, bags, y, **options)
    for result in sorted(table.shown, key=lambda result: -result.roc_area):
        yield result.name, result["auc"], result["detection"], result.size


def report_cost():
    problems = {
        "musk2": read("musk2"),
        "10,000 simulated alarms": datasets.make_radar_alarms(
            n_high_metal=1800, n_low_metal=2400, n_clutter=5800, random_state=0
        ),
    }
    learner = LEARNERS["MI-Mamdani"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for name, (bags, y) in problems.items():
            held_out = evaluation.cross_validate(learner, bags, y, n_folds=5)
            model = learner.fit(bags, y)
            start = time.perf_counter()
            table = evaluation.with_baselines(held_out, bags)
            compared = time.perf_counter()
            report.write_report(path, model, bags, y=y, evaluation=table)
            end = time.perf_counter()
            yield name, compared - start, end - compared, end - start, path.stat().st_size / 1e6


def main():
    print_table(
        "AUC with the labels of musk1 shuffled, 10 shuffles",
        ["Learner", "Mean", "Least", "Greatest"],
        shuffled_labels(),
    )
    print_table(
        "False alarms (%) of a 5% threshold on 10,000 new simulated negative bags, 10 fits",
        ["Data", "Learner", "Mean", "Least", "Greatest", "Detection (%)"],
        false_alarms(),
    )
    header = ["Method", "AUC", "Detection at 5% false alarms", "Size"]
    alarms = datasets.make_radar_alarms(random_state=0)
    options = {
        "instance_labels": alarms.instance_labels,
        "geometric_mean": ["down_track", "cross_track"],
    }
    print_table("Simulated radar alarms, 10 folds", header, comparison(*alarms, **options))
    truth = np.loadtxt(public_data() / "bags" / "brown_creeper.truth.csv", skiprows=1)
    rows = comparison(*read("brown_creeper"), instance_labels=truth)
    print_table("brown_creeper, 10 folds", header, rows)
    print_table(
        "The report's cost on top of fit",
        ["Data", "Baselines (s)", "Page (s)", "In all (s)", "Size (MB)"],
        report_cost(),
    )


if __name__ == "__main__":
    main()

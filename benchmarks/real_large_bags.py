"""Large bags dealt from real rows: the default learner beside an attention network, one thread.

    python benchmarks/real_large_bags.py [--seeds 0 1 2] [--only letter reviews] [--epochs 40]

The bags are simulated and their rows are real. Training and test bags share no row. The network
needs PyTorch. It is stopped at the first check, four to an epoch, at which its AUC on the test bags
is within 0.005 of the rules'. No user could stop it so well, and the checks are not timed.
"""

import argparse
import time

import numpy as np
import polars as pl
from common import print_table, public_data
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import mifuzzy as mf

# The table, the witnesses' class, the instances in a bag, and the witnesses in a positive one.
PROBLEMS = [
    ("letter", "A", 2000, 10),
    ("letter", "S", 2000, 20),
    ("letter", "B", 1000, 10),
    ("letter", "K", 1000, 50),
    ("reviews", "Sound", 1000, 10),
    ("reviews", "Price", 1000, 20),
    ("reviews", "Comfort", 1000, 50),
]
N_BAGS, CHECKS_AN_EPOCH, SAME_AUC = 200, 4, 0.005


def table(name, label):
    """Return a table's rows, and which of them are witnesses."""
    if name == "reviews":
        folder = public_data() / "raw_bags"
        aspects = pl.read_csv(folder / "review_clauses.csv")["aspects"].fill_null("")
        rows = np.load(folder / "review_clauses.embeddings.npy")
        return rows.astype(np.float32), aspects.str.contains(rf"\b{label}\b").to_numpy()
    cells = np.loadtxt(public_data() / "instances" / f"{name}.csv", str, delimiter=",", skiprows=1)
    return cells[:, :-1].astype(np.float32), cells[:, -1] == label


def deal(name, label, size, count, seed):
    """Return a training and a test half: rows, their truth, and each bag's rows by number."""
    (rows, truth), random = table(name, label), np.random.default_rng(seed)
    training = random.random(len(rows)) < 0.6

    def half(own, n_bags):
        witnesses, others = np.flatnonzero(truth[own]), np.flatnonzero(~truth[own])
        hands = [
            np.append(random.choice(witnesses, each), random.choice(others, size - each))
            for each in count * (np.arange(n_bags) % 2)
        ]
        return rows[own], truth[own], random.permuted(hands, axis=1)

    return half(training, N_BAGS), half(~training, 2 * N_BAGS)


def labelled(rows, truth, hands):
    return mf.Bags.from_list(rows[hands]), truth[hands].any(axis=1).astype(int)


def rules(training, test):
    """Return the seconds of a fit, and the AUC of the test bags and of the test rows."""
    (bags, y), start = labelled(*training), time.process_time()
    model = mf.AutoRuleClassifier(n_jobs=1).fit(bags, y)
    elapsed, (rows, truth, hands) = time.process_time() - start, test
    chances = [model.predict_proba(list(rows[part]))[:, 1] for part in np.split(hands, 8)]
    scores = model.instance_scores(mf.Bags(rows, [0, len(rows)]))[:, 1]
    by_bag = roc_auc_score(truth[hands].any(axis=1), np.concatenate(chances))
    return elapsed, by_bag, roc_auc_score(truth, scores)


def attention(training, test, epochs):
    """Train gated attention (Ilse, Tomczak and Welling, 2018) on two hidden layers, a bag a step.

    Yields the seconds so far, and the AUC of the test bags and of the test rows.
    """
    import torch
    from torch import nn

    torch.manual_seed(0)
    torch.set_num_threads(1)
    (rows, truth, hands), (test_rows, test_truth, test_hands) = training, test
    mean, spread, width = (
        rows.mean(axis=0),
        rows.std(axis=0) + 1e-6,
        64 if rows.shape[1] < 64 else 128,
    )
    rows, test_rows = (torch.from_numpy((each - mean) / spread) for each in (rows, test_rows))
    bags, y = rows[hands], torch.from_numpy(truth[hands].any(axis=1)).float()
    hidden = nn.Sequential(
        nn.Linear(len(mean), width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
    )
    gates, attend, head = nn.Linear(width, width), nn.Linear(width // 2, 1), nn.Linear(width, 1)
    optimizer = torch.optim.Adam(nn.ModuleList([hidden, gates, attend, head]).parameters(), 1e-3)

    def forward(instances):
        features = hidden(instances)
        values, openings = gates(features).chunk(2, dim=1)
        return attend(values.tanh() * openings.sigmoid())[:, 0], head(features)[:, 0]

    elapsed = 0.0
    for part in (p for _ in range(epochs) for p in torch.randperm(len(y)).chunk(CHECKS_AN_EPOCH)):
        start = time.process_time()
        for bag in part.tolist():
            optimizer.zero_grad()
            weights, scores = forward(bags[bag])
            loss = nn.functional.binary_cross_entropy_with_logits(
                weights.softmax(0) @ scores, y[bag]
            )
            loss.backward()
            optimizer.step()
        elapsed += time.process_time() - start
        with torch.no_grad():
            weights, scores = forward(test_rows)
            pooled = (weights[test_hands].softmax(1) * scores[test_hands]).sum(1)
        by_bag = roc_auc_score(test_truth[test_hands].any(axis=1), pooled)
        yield elapsed, by_bag, max(roc_auc_score(test_truth, each) for each in (weights, scores))


def race(problem, seed, epochs):
    """Return the figures of the rules and of the network, and whether the network caught up."""
    halves = deal(*problem, seed)
    ours = rules(*halves)
    for theirs in attention(*halves, epochs):
        if theirs[1] >= ours[1] - SAME_AUC:
            return *ours, *theirs, True
    return *ours, *theirs, False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", default=["letter", "reviews"])
    parser.add_argument("--epochs", type=int, default=40)
    options, ratios = parser.parse_args(), []
    problems = [each for each in PROBLEMS if each[0] in options.only]

    def row(problem):
        runs = np.array([race(problem, seed, options.epochs) for seed in options.seeds])
        ratios.append(np.exp(np.log(runs[:, 3] / runs[:, 0]).mean()))
        name = "{0} {1}, {3} in {2:,}".format(*problem)
        caught_up = f"{runs[:, 6].sum():.0f} of {len(runs)}"
        return name, *runs[:, :6].mean(axis=0), caught_up, ratios[-1]

    figures = ("seconds", "bag AUC", "instance AUC")
    header = [f"{who}, {what}" for who in ("Rules", "Attention") for what in figures]
    with threadpool_limits(1):
        rules(*deal(*problems[0], 0))  # Compiles.
        print_table(
            f"{N_BAGS} large bags of real rows",
            ["Witnesses", *header, "Attention caught up", "Times faster"],
            map(row, problems),
        )
    print(f"\nGeometric mean: {np.exp(np.log(ratios).mean()):.2g} times faster.")


if __name__ == "__main__":
    main()

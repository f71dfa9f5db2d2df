"""Whether a rule's examples show its topic, and whether refits tell planted rules from chance."""

import sys

import numpy as np
import polars as pl
from common import print_table, public_data

import mifuzzy as mf
from mifuzzy import datasets, evaluation

TOPICS = [("Price", "Sound"), ("Comfort", "Connectivity"), ("Ease_of_use", "Image")]
N_EXAMPLES = 10


def learners(seed):
    return {
        "default": mf.AutoRuleClassifier(random_state=seed),
        "MI-Mamdani": mf.MIMamdaniClassifier(random_state=seed),
    }


def two_topics(seeds):
    """Label a review by whether it has a clause on either topic, and count the best examples."""
    folder = public_data() / "raw_bags"
    table = pl.read_csv(folder / "review_clauses.csv")
    firsts = np.flatnonzero(table["review"].is_first_distinct())
    bags = mf.Bags(np.load(folder / "review_clauses.embeddings.npy"), [*firsts, len(table)])
    for topics in TOPICS:
        about = np.array([table["aspects"].str.contains(topic) for topic in topics])
        y = np.maximum.reduceat(about.any(axis=0), firsts)
        for seed in seeds:
            for name, learner in learners(seed).items():
                cards = mf.describe_rules(learner.fit(bags, y), bags, y, N_EXAMPLES)
                best = np.max([about[:, card.example_rows].sum(axis=1) for card in cards], axis=0)
                yield " or ".join(topics), name, seed, len(cards), *best.tolist()


def refits(seeds):
    problems = {
        "two concepts": lambda seed: datasets.make_concept_bags(n_irrelevant=8, random_state=seed),
        "needle": lambda seed: datasets.make_needle_bags(random_state=seed),
    }
    for title, make in problems.items():
        for name in learners(0):
            for shuffled in (False, True):
                found = []
                for seed in seeds:
                    (bags, y), learner = make(seed), learners(seed)[name]
                    y = np.random.default_rng(seed).permutation(y) if shuffled else y
                    result = evaluation.cross_validate(learner, bags, y, n_folds=5)
                    cards = mf.describe_rules(learner.fit(bags, y), bags, evaluation=result)
                    found += [card.n_found for card in cards]
                counts = np.bincount(np.array(found, int), minlength=6).tolist()
                yield title, name, "shuffled" if shuffled else "true", *counts


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 3)
    print_table(
        "Rules by how many of 5 refits found them",
        ["Problem", "Learner", "Labels", *map(str, range(6))],
        refits(seeds),
    )
    print_table(
        f"Of the {N_EXAMPLES} examples of each topic's best rule, those that are about it",
        ["Topics", "Learner", "Seed", "Rules", "First topic", "Second topic"],
        two_topics(seeds),
    )

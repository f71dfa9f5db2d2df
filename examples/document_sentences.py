"""From documents that have only a label each, to the sentences behind the labels.

It needs `pip install sentence-transformers`, which fetches a small pretrained model on first use.

Usage: python examples/document_sentences.py DOCUMENTS.csv [REPORT.html]
The table has a row for each document, and the columns `text` and `label`.
"""

import re
import sys

import numpy as np
import polars as pl
from sentence_transformers import SentenceTransformer

import mifuzzy as mf

table = pl.read_csv(sys.argv[1]).filter(pl.col("text").str.strip_chars() != "")
documents = [re.split(r"(?<=[.!?])\s+", text.strip()) for text in table["text"]]
sentences = [sentence for document in documents for sentence in document]
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
bags = mf.Bags(
    encoder.encode(sentences),
    np.cumsum([0, *map(len, documents)]),
    instance_names=sentences,
    bag_column="document",
)

model = mf.AutoRuleClassifier(random_state=0).fit(bags, table["label"])
comparison = mf.evaluation.compare({"these rules": model}, bags, table["label"], n_folds=5)
for card in mf.describe_rules(model, bags, evaluation=comparison.learners[0]):
    print(card, end="\n\n")
report = sys.argv[2] if sys.argv[2:] else "sentences.html"
mf.report.write_report(report, model, bags, evaluation=comparison, title="Sentences")

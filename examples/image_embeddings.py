"""From images that have only a label each, to the patches behind the labels.

It needs `pip install torch transformers`, which fetches a small pretrained model on first use.

Usage: python examples/image_embeddings.py FOLDER [REPORT.html]
The folder holds a folder of images for each class.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

import mifuzzy as mf

GRID, SIDE = 3, 98  # Each image becomes 3 by 3 patches of 98 pixels.
CORNERS = list(itertools.product(range(0, GRID * SIDE, SIDE), repeat=2))
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of the colours that the model knows.

encoder = AutoModel.from_pretrained("facebook/dinov2-small").eval()
suffixes = Image.registered_extensions()
paths = sorted(path for path in Path(sys.argv[1]).glob("*/*") if path.suffix.lower() in suffixes)
labels = [path.parent.name for path in paths]

with tempfile.TemporaryDirectory() as folder, torch.no_grad():
    embeddings, pictures = [], []
    for path in paths:
        image = Image.open(path).convert("RGB").resize((GRID * SIDE, GRID * SIDE))
        patches = [image.crop((x, y, x + SIDE, y + SIDE)) for x, y in CORNERS]
        pixels = torch.tensor((np.stack(patches) / 255 - MEAN) / SPREAD).float()
        embeddings.append(encoder(pixels.permute(0, 3, 1, 2)).pooler_output.numpy())
        for patch in patches:
            pictures.append(Path(folder, f"{len(pictures)}.jpg"))
            patch.save(pictures[-1])
    ids = [f"{path.parent.name}/{path.name}" for path in paths]
    places = np.tile(CORNERS, (len(paths), 1))
    bags = mf.Bags.from_list(embeddings, ids=ids, coordinates=places, bag_column="image")

    model = mf.AutoRuleClassifier(random_state=0).fit(bags, labels)
    comparison = mf.evaluation.compare({"these rules": model}, bags, labels, n_folds=5)
    print(comparison)
    report = sys.argv[2] if sys.argv[2:] else "patches.html"
    mf.report.write_report(
        report, model, bags, evaluation=comparison, pictures=pictures, title="Patches"
    )

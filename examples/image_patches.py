"""Figure 1 of Khalifa and Frigui: images as bags of patches, labelled only as a whole.

The images are crops, of 12 patches each, from the two photographs that scikit-learn ships. A crop's
label says whether it shows part of the flower, and not where.

Usage: python examples/image_patches.py [FOLDER FOR THE PICTURE]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_sample_image

import mifuzzy as mf
from mifuzzy import datasets, plot

PATCH, WIDTH, HEIGHT = 32, 128, 96
FLOWER_CENTER, INSIDE, OUTSIDE = (305, 225), 115, 195  # Radii in pixels; its edge lies between.

folder = Path(sys.argv[1] if sys.argv[1:] else ".")
folder.mkdir(parents=True, exist_ok=True)
flower, temple = load_sample_image("flower.jpg"), load_sample_image("china.jpg")

random = np.random.default_rng(0)
crops, labels = [], []
for photograph in (flower, flower, temple) * 100:
    corner = random.integers((photograph.shape[1] - WIDTH, photograph.shape[0] - HEIGHT))
    nearest = np.clip(FLOWER_CENTER, corner, np.add(corner, (WIDTH, HEIGHT)))
    distance = np.linalg.norm(nearest - FLOWER_CENTER) if photograph is flower else np.inf
    if not INSIDE - PATCH < distance < OUTSIDE:
        crops.append(photograph[corner[1] :, corner[0] :][:HEIGHT, :WIDTH])
        labels.append("flower" if distance < INSIDE else "other")

model = mf.MIMamdaniClassifier(random_state=0).fit(datasets.patch_bags(crops, PATCH), labels)
print(f"{len(crops)} crops, {labels.count('flower')} of them with part of the flower.\n")
print(model.system_)

images = {"of 12 patches": flower[110:, 135:][:HEIGHT, :WIDTH], "flower": flower, "temple": temple}
bags = datasets.patch_bags(images.values(), PATCH, ids=list(images))
figure = Figure(figsize=(13, 2.9), layout="constrained")
for ax, (name, image) in zip(figure.subplots(1, 3), images.items(), strict=True):
    plot.evidence(model, bags, name, image=image, output="flower", ax=ax)
figure.savefig(folder / "patches.jpg", dpi=90)

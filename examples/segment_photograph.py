"""Segment a photograph by colour with fuzzy c-means, and show the pixels that mix two segments.

The photograph is scikit-learn's flower.jpg, from flickr.com/photos/vultilion, under CC BY 2.0.

Usage: python examples/segment_photograph.py [FOLDER FOR THE PICTURE]
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.datasets import load_sample_image

import mifuzzy as mf

folder = Path(sys.argv[1] if sys.argv[1:] else ".")
folder.mkdir(parents=True, exist_ok=True)
photograph = load_sample_image("flower.jpg")
pixels = photograph.reshape(-1, 3) / 255

model = mf.FuzzyCMeans(n_clusters=4).fit(pixels)
segments = model.cluster_centers_[model.labels_].reshape(photograph.shape)
certainty = model.memberships_.max(axis=1).reshape(photograph.shape[:2])
print(f"{(certainty < 0.6).mean():.0%} of {len(pixels):,} pixels have no membership above 0.6.")

figure = Figure(figsize=(11, 2.6), layout="constrained")
axes = figure.subplots(1, 3)
axes[0].imshow(photograph)
axes[1].imshow(segments)
shading = axes[2].imshow(certainty, cmap="gray", vmin=0.4, vmax=1)
figure.colorbar(shading, label="largest membership", shrink=0.85, extend="min")
for ax, title in zip(axes, ["Photograph", "Four segments", "Mixed pixels (dark)"], strict=True):
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig(folder / "segments.png", dpi=80)

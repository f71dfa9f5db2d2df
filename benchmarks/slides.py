"""Opening and fitting a folder of HDF5 slides, by how the files are chunked.

Usage: python benchmarks/slides.py [slides] [tiles a slide] [features]. The data is simulated.
"""

import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from common import print_table

from mifuzzy import MIMamdaniClassifier, read_bags

ROWS_A_CHUNK = {"contiguous": None, "32 rows a chunk": 32, "1 row a chunk (TRIDENT)": 1}
REPEATS = 5


def write_slides(root, labels, n_tiles, n_features):
    generator = np.random.default_rng(0)
    for slide, label in enumerate(labels):
        tiles = generator.standard_normal((n_tiles, n_features), "f4")
        tiles[: n_tiles // 100, :8] += 3 * label
        arrays = {"features": tiles, "coords": np.arange(2 * n_tiles).reshape(-1, 2)}
        for layout, rows in ROWS_A_CHUNK.items():
            (root / layout).mkdir(exist_ok=True)
            with h5py.File(root / layout / f"{slide}.h5", "w") as file:
                for name, data in arrays.items():
                    width = data.shape[1]
                    chunking = {"chunks": (rows, width), "maxshape": (None, width)} if rows else {}
                    file.create_dataset(name, data=data, **chunking)


def open_and_fit(folder, labels):
    """Return the processor's seconds for opening, and for fitting."""
    start = time.process_time()
    bags, _ = read_bags(folder)
    opened = time.process_time()
    MIMamdaniClassifier(n_jobs=1, random_state=0).fit(bags, labels)
    return opened - start, time.process_time() - opened


def measure(root, labels):
    runs = [[open_and_fit(root / name, labels) for name in ROWS_A_CHUNK] for _ in range(REPEATS)]
    best = np.min(runs, axis=0)
    for layout, (opening, fitting) in zip(ROWS_A_CHUNK, best, strict=True):
        yield [layout, opening, fitting, fitting / best[0, 1], (opening + fitting) / best[0].sum()]


if __name__ == "__main__":
    n_slides, *shape = map(int, [*sys.argv[1:], *(24, 4000, 256)[len(sys.argv) - 1 :]])
    labels = np.arange(n_slides) % 2
    with tempfile.TemporaryDirectory() as folder:
        write_slides(Path(folder), labels, *shape)
        header = ["Layout", "Open (s)", "Fit (s)", "Fit / contiguous", "Both / contiguous"]
        print_table("Slides in HDF5, one thread", header, measure(Path(folder), labels))

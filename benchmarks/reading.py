"""Reading a clean CSV into bags, against `polars.read_csv`: time and peak memory.

Usage: python benchmarks/reading.py [megabytes]. The data is simulated. Resident memory is polled in
a fresh process.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from common import print_table, seconds

from mifuzzy import read_bags

BYTES_A_CELL = 9.5
READERS = {"mifuzzy": partial(read_bags, bag="bag", label="label"), "polars": pl.read_csv}


def write_bags(path, n_rows, n_features):
    """Write bags of 20 instances with six decimals, and return the size of their matrix."""
    generator = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, n_rows, 50_000):
            bag = np.arange(start, min(start + 50_000, n_rows)) // 20
            values = generator.normal(size=(n_features, len(bag))).round(6)
            features = {f"f{i}": column for i, column in enumerate(values)}
            frame = pl.DataFrame({"bag": bag, "label": bag % 2, **features})
            frame.write_csv(file, include_header=start == 0)
    return 8 * n_rows * n_features


def growth_in_memory(reader, path, warm_up):
    """Return how many bytes a read adds to the peak of this process."""
    READERS[reader](warm_up)
    process = psutil.Process()
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(READERS[reader], path)
        while wait([reading], timeout=0.002).not_done:
            peak = max(peak, process.memory_info().rss)
    reading.result()
    return max(peak, process.memory_info().rss) - before


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(growth_in_memory, *arguments).result()


def measure(folder, megabytes):
    small, large = folder / "small.csv", folder / "large.csv"
    write_bags(small, 500, 8)
    times = [1000 * seconds(partial(read, small)) for read in READERS.values()]
    yield ["500 × 8", small.stat().st_size / 1e6, *times, times[0] / times[1], "", ""]
    for n_features in (32, 512):
        n_rows = int(megabytes * 1e6 / (BYTES_A_CELL * n_features))
        array_bytes = write_bags(large, n_rows, n_features)
        times = [1000 * seconds(partial(read, large)) for read in READERS.values()]
        memory = [in_new_process(reader, large, small) / array_bytes for reader in READERS]
        shape = f"{n_rows:,} × {n_features}"
        yield [shape, large.stat().st_size / 1e6, *times, times[0] / times[1], *memory]


if __name__ == "__main__":
    header = ["Table", "MB", "mifuzzy (ms)", "polars (ms)", "Ratio"]
    header += ["mifuzzy memory / array", "polars memory / array"]
    with tempfile.TemporaryDirectory() as folder:
        size = float(sys.argv[1]) if len(sys.argv) > 1 else 500
        print_table("Reading a clean CSV into bags", header, measure(Path(folder), size))

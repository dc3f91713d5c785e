"""How long `read_table` takes beside pandas, on tables that are made up for the purpose."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import best_times, duration, print_table

from riskbound import read_table


def long_frame(rng, n=1_000_000):
    reals = {f"real{index}": rng.normal(size=n).round(5) for index in range(14)}
    counts = {f"count{index}": rng.integers(0, 1000, n) for index in range(3)}
    words = {f"word{index}": rng.choice(["red", "green", "blue"], n) for index in range(3)}
    return pl.DataFrame(reals | counts | words)


def row(path, name, write, rival):
    write(path)
    ours, theirs = best_times([partial(read_table, path), partial(rival, path)], repeats=2)
    return name, duration(ours), f"{ours / theirs:.1f}"


def main():
    rng = np.random.default_rng(0)
    long, wide = long_frame(rng), pl.DataFrame(rng.normal(size=(100, 10_000)).round(3))
    cases = [
        ("CSV, 1,000,000 x 20", long.write_csv, pd.read_csv),
        ("Parquet, 1,000,000 x 20", long.write_parquet, pd.read_parquet),
        ("CSV, 100 x 10,000", wide.write_csv, pd.read_csv),
    ]
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(Path(folder, "table"), *case) for case in cases)
        print_table(["Table", "Time", "Time relative to pandas"], rows)


if __name__ == "__main__":
    main()

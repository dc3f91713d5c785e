"""How tight the default certificate is, and whether every table runs whole.

python benchmarks/certify.py DATA_FOLDER [--seeds 3] [--whole]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from timing import duration, print_table

import riskbound as rb

MOST_ROWS = 3000
REGRESSION = ("abalone", "concrete", "wine_quality")


def classification_tables(folder):
    for path in sorted(Path(folder, "tables").iterdir()):
        if not path.name.startswith(REGRESSION):
            table = rb.read_table(path)
            yield path.name.partition(".")[0], table.drop([table.names[-1]]), table.columns[-1].values


def against_a_forest(tables, seeds):
    ratios = []
    for name, X, y in tables:
        if len(set(y)) != 2:
            continue
        pairs = []
        for seed in range(seeds):
            rows = np.random.default_rng(seed).permutation(len(y))[:MOST_ROWS]
            part = X.take(rows), y[rows]
            forest = rb.certify(*part, model=RandomForestClassifier(n_jobs=-1), holdout=0.2, rng=seed)
            pairs.append((rb.certify(*part, rng=seed).upper, forest.upper))
        ours, forest = np.mean(pairs, axis=0)
        ratios.append(ours / forest)
        yield name, len(rows), f"{ours:.3f}", f"{forest:.3f}", f"{ours / forest:.2f}"
    yield "**median**", "", "", "", f"**{np.median(ratios):.3f}**"


def whole(tables):
    for name, X, y in tables:
        cells = []
        for options in ({}, {"model": "stump", "holdout": 0}) if len(set(y)) == 2 else ({},):
            start = time.perf_counter()
            cells += [f"{rb.certify(X, y, **options).upper:.3f}", duration(time.perf_counter() - start)]
        yield name, f"{len(y):,}", len(set(y)), *cells, *[""] * (4 - len(cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--whole", action="store_true", help="run every table uncut instead")
    arguments = parser.parse_args()
    tables = classification_tables(arguments.folder)
    if arguments.whole:
        print_table(["table", "rows", "classes", "auto", "time", "stump, all rows", "time"], whole(tables))
    else:
        print_table(
            ["table", "rows", "auto", "forest, 80/20", "ratio"], against_a_forest(tables, arguments.seeds)
        )

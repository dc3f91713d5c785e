"""Exact depth-2 tree suprema on the breast-cancer table: the batched segment tree against pycontree,
which is exact too, and against refitting scikit-learn's greedy tree, which is not.

python benchmarks/trees.py
"""

import os

import numpy as np
from pycontree import ConTree
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier
from timing import best_times, duration, print_table

from riskbound.classes import Trees

DRAWS = 64


def contree_errors(X, labels):
    return [int((ConTree(max_depth=2).fit(X, y).predict(X) != y).sum()) for y in labels.T]


def refit_errors(X, labels):
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    return [int((tree.fit(X, y).predict(X) != y).sum()) for y in labels.T]


def our_errors(X, labels):
    return ((len(X) - Trees(2).supremum(X, 2.0 * labels - 1)) / 2).astype(int).tolist()


def on_one_core(call):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return call()
    finally:
        os.sched_setaffinity(0, cores)


def main():
    X = load_breast_cancer().data
    labels = np.column_stack([np.random.default_rng(seed).integers(0, 2, len(X)) for seed in range(DRAWS)])
    solvers = {"pycontree, one core": lambda: contree_errors(X, labels)}
    solvers["scikit-learn refits, one core"] = lambda: refit_errors(X, labels)
    if hasattr(os, "sched_setaffinity"):
        solvers["Trees(2), one core"] = lambda: on_one_core(lambda: our_errors(X, labels))
    solvers["Trees(2), all cores"] = lambda: our_errors(X, labels)
    errors = {}
    times = best_times(
        [lambda name=name: errors.update({name: solvers[name]()}) for name in solvers], repeats=2
    )
    reference = np.array(errors["pycontree, one core"])
    print_table(
        ["solver", "time a draw", "speed-up", "draws with pycontree's value", "Rademacher average"],
        (
            [
                name,
                duration(time / DRAWS),
                f"{times[0] / time:.0f}x",
                f"{(reference == errors[name]).sum()} of {DRAWS}",
                f"{1 - 2 * np.mean(errors[name]) / len(X):.3f}",
            ]
            for name, time in zip(solvers, times, strict=True)
        ),
    )


if __name__ == "__main__":
    main()

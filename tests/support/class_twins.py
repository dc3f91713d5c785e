"""Slow twins of the hypothesis classes: each labelling is tried against the definition."""

from fractions import Fraction
from itertools import combinations, groupby, product

import numpy as np
from scipy.optimize import linprog
from scipy.spatial.distance import cdist


def every_labelling(n):
    return list(product((-1, 1), repeat=n))


def columns(matrix):
    return [tuple(column) for column in np.asarray(matrix).T.tolist()]


def thresholds(X):
    return {tuple(np.where(X[:, 0] > t, 1, -1).tolist()) for t in [-np.inf, *X[:, 0]]}


def trees(X, depth):
    if depth == 0:
        return {(-1,) * len(X), (1,) * len(X)}
    smaller = trees(X, depth - 1)
    splits = {tuple((values > t).tolist()) for values in X.T for t in values}
    return {
        tuple(a if side else b for side, a, b in zip(split, above, below, strict=True))
        for split, above, below in product(splits, smaller, smaller)
    }


def intervals(X, k):
    def allowed(labels):
        ordered = sorted(set(zip(X[:, 0].tolist(), labels, strict=True)))
        runs = [label for label, _ in groupby(label for _, label in ordered)]
        return len(ordered) == len(set(X[:, 0].tolist())) and runs.count(1) <= k

    return set(filter(allowed, every_labelling(len(X))))


def small_sets(X, d):
    def allowed(labels):
        inside, outside = ({tuple(row) for row in X[np.array(labels) == side].tolist()} for side in (1, -1))
        return len(inside) <= d and not inside & outside

    return set(filter(allowed, every_labelling(len(X))))


def boxes(X):
    def allowed(labels):
        inside = X[np.array(labels) > 0]
        low, high = inside.min(axis=0, initial=np.inf), inside.max(axis=0, initial=-np.inf)
        return ((low <= X) & (high >= X)).all(axis=1).sum() == len(inside)

    return set(filter(allowed, every_labelling(len(X))))


def positive_sets(vectors):
    """By Motzkin's theorem, a labelling fails only if a dependence with a positive entry has its signs."""
    return _avoiding([signs for signs in _circuits(vectors) if 1 in signs.values()], len(vectors))


def halfspaces(X):
    return positive_sets(np.column_stack([X, np.ones(len(X))]))


def convex_sets(X):
    """A labelling fails only if one negative point is a convex combination of positive ones."""
    circuits = _circuits(np.column_stack([X, np.ones(len(X))]))
    return _avoiding([signs for signs in circuits if list(signs.values()).count(-1) == 1], len(X))


def _avoiding(patterns, n):
    return {
        labels
        for labels in every_labelling(n)
        if not any(all(labels[row] == sign for row, sign in pattern.items()) for pattern in patterns)
    }


def _circuits(vectors):
    """The signs of each minimal linear dependence among the rows, both ways round."""
    exact, found = [[Fraction(value) for value in row] for row in vectors.tolist()], []
    for size in range(1, vectors.shape[1] + 2):
        for rows in combinations(range(len(exact)), size):
            minimal = not any(circuit.keys() <= set(rows) for circuit in found)
            if minimal and (dependence := _dependence([exact[row] for row in rows])):
                signs = {row: 1 if c > 0 else -1 for row, c in zip(rows, dependence, strict=True)}
                found += [signs, {row: -sign for row, sign in signs.items()}]
    return found


def _dependence(rows):
    width, reduced = len(rows[0]), []
    for index, row in enumerate(rows):
        row = row + [Fraction(index == other) for other in range(len(rows))]
        for column, pivot in reduced:
            ratio = row[column] / pivot[column]
            row = [a - ratio * b for a, b in zip(row, pivot, strict=True)]
        if not any(row[:width]):
            return row[width:]
        reduced.append((next(column for column in range(width) if row[column]), row))
    return None


def lipschitz_supremum(X, weights, constant, value_range, metric):
    """The definition as a linear programme, with a limit on every pair."""
    identity = np.eye(len(X))
    differences = (identity[:, None] - identity[None]).reshape(-1, len(X))
    return -linprog(-weights, differences, constant * cdist(X, X, metric).ravel(), bounds=value_range).fun


def ellipsoid_supremum(gram, weights, radius):
    """Coordinates from the eigenvectors turn the ball into a Euclidean one."""
    values, vectors = np.linalg.eigh(gram)
    return radius * np.linalg.norm(weights @ vectors * np.sqrt(np.maximum(values, 0)))


def relu_supremum(rows, weights):
    """In the plane, the best unit lies on a kink, or along the gradient of an arc between kinks."""
    kinks = np.sort(np.concatenate([np.arctan2(s * rows[:, 0], -s * rows[:, 1]) for s in (1, -1)]))
    middles = (kinks + np.append(kinks[1:], kinks[0] + 2 * np.pi)) / 2
    gradients = (_circle(middles) @ rows.T > 0) @ (weights[:, None] * rows)
    peaks = np.arctan2(gradients[:, 1], gradients[:, 0])
    units = _circle(np.concatenate([kinks, peaks, peaks + np.pi]))
    return np.abs(np.maximum(units @ rows.T, 0) @ weights).max()


def _circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])

"""Slow twins of the sign generator and of the suprema over matrices and stumps."""

import numpy as np

from riskbound.core.randomness import key_of


def splitmix(state, position):
    word = (state + 0x9E3779B97F4A7C15 * (position + 1)) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def slow_signs(seed, rows, draws):
    streams = [splitmix(key_of(seed, "rademacher signs"), draw) for draw in draws]
    return np.array([[2 * (splitmix(one, row // 64) >> row % 64 & 1) - 1 for one in streams] for row in rows])


def stump_values(X, both_ways=True):
    """Every stump's values, one a column, with repeats."""
    columns = [np.where(feature > cut, 1, -1) for feature in X.T for cut in [-np.inf, *np.unique(feature)]]
    values = np.column_stack(columns)
    return np.hstack([values, -values]) if both_ways else values


def slow_suprema(matrix, weights):
    return (weights.T @ np.asarray(matrix, float)).max(axis=1)

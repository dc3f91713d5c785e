"""Slow twins for shattering and covering, and graphs whose VC dimensions are known."""

import itertools
import math

import numpy as np


def is_shattered(matrix, rows):
    return len({tuple(column) for column in np.asarray(matrix)[list(rows)].T}) == 2 ** len(rows)


def brute_vc(matrix):
    """Grow every shattered set a row at a time, with each labelling's columns in one big integer."""
    masks = [sum(1 << int(column) for column in np.flatnonzero(row > 0)) for row in np.asarray(matrix)]
    level, size = [(-1, [(1 << matrix.shape[1]) - 1])], -1
    while level:
        grown = (
            (row, [part for cell in cells for part in (cell & masks[row], cell & ~masks[row])])
            for last, cells in level
            for row in range(last + 1, len(masks))
        )
        level, size = [(row, cells) for row, cells in grown if all(cells)], size + 1
    return size


def distance_table(matrix, p):
    gaps = np.abs(matrix[:, :, None].astype(float) - matrix[:, None, :])
    return gaps.max(axis=0) if p == math.inf else np.mean(gaps**p, axis=0) ** (1 / p)


def brute_covering_number(matrix, eps, p):
    near, columns = distance_table(matrix, p) <= eps, range(matrix.shape[1])
    choices = (list(chosen) for size in columns for chosen in itertools.combinations(columns, size + 1))
    return next(len(chosen) for chosen in choices if near[chosen].any(axis=0).all())


def all_labellings(n):
    return np.arange(2**n) >> np.arange(n)[:, None] & 1


def brute_rademacher(matrix):
    signs = 2 * all_labellings(len(matrix)) - 1
    return (signs.T @ matrix).max(axis=1).mean() / len(matrix)


def graph(vertices, adjacent):
    vertices = list(vertices)
    return np.array(
        [[u != v and (adjacent(u, v) or adjacent(v, u)) for v in vertices] for u in vertices], bool
    )


def paley(q):
    squares = {x * x % q for x in range(1, q)}
    return graph(range(q), lambda u, v: (u - v) % q in squares)


def hypercube(d):
    return np.bitwise_count(np.arange(2**d)[:, None] ^ np.arange(2**d)) == 1


def ring_with_chords(n, chords):
    return graph(range(n), lambda u, v: v in ((u + 1) % n, (u + chords[u % len(chords)]) % n))


def icosahedron():
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)]
    return graph(range(12), lambda u, v: np.linalg.norm(corners[u] - corners[v]) < 2.1)


def hoffman_singleton():
    def adjacent(u, v):
        if u[:2] == v[:2]:
            return (u[2] + 1 + u[0]) % 5 == v[2]
        return u[0] < v[0] and v[2] == (u[1] * v[1] + u[2]) % 5

    return graph(itertools.product(range(2), range(5), range(5)), adjacent)


GRAPHS = {
    "petersen": lambda: graph(itertools.combinations(range(5), 2), lambda u, v: not set(u) & set(v)),
    "heawood": lambda: ring_with_chords(14, [5, -5]),
    "dodecahedron": lambda: ring_with_chords(20, [10, 7, 4, -4, -7, 10, -4, 7, -7, 4]),
    "icosahedron": icosahedron,
    "hoffman_singleton": hoffman_singleton,
    "K5": lambda: graph(range(5), lambda u, v: True),
    "K33": lambda: graph(range(6), lambda u, v: u < 3 <= v),
    "P7": lambda: graph(range(7), lambda u, v: v == u + 1),
    "C5": lambda: ring_with_chords(5, [1]),
    "C6": lambda: ring_with_chords(6, [1]),
    "grid5x5": lambda: graph(itertools.product(range(5), repeat=2), lambda u, v: math.dist(u, v) == 1),
}


def named_graph(name):
    if name.startswith("paley"):
        return paley(int(name[5:]))
    return hypercube(int(name[1:])) if name.startswith("Q") else GRAPHS[name]()

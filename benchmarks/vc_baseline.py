"""The baseline of the VC benchmark: a plain branch and bound in Numba on one thread.

For k = 1, 2, ... it drops light points and merges equal sets, names each k-set by its lightest point, copies
the sets that hold that point into a bit matrix, hands each child only the points that still cut every cell
(smallest cell first, most lopsided point first), and checks the other sets by labels at surviving nodes.
"""

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from scipy import sparse


@intrinsic
def popcount(typing_context, word):
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit(cache=True)
def first_copies(starts, members):
    """The lists to keep when equal ones are merged."""
    codes = np.zeros(len(starts) - 1, np.int64)
    for index in range(len(codes)):
        for at in range(starts[index], starts[index + 1]):
            codes[index] = (codes[index] + members[at] + 1) * 0x2545F4914F6CDD1D
    order = np.argsort(codes)
    keep = np.ones(len(codes), np.bool_)
    for place in range(1, len(order)):
        a, b = order[place - 1], order[place]
        if codes[a] == codes[b]:
            keep[b] = not np.array_equal(
                members[starts[a] : starts[a + 1]], members[starts[b] : starts[b + 1]]
            )
    return keep


@njit(cache=True, inline="always")
def toggle(point_starts, point_sets, point, bit, labels, sizes):
    for at in range(point_starts[point], point_starts[point + 1]):
        label = labels[point_sets[at]]
        labels[point_sets[at]] = label ^ bit
        sizes[label] -= 1
        sizes[label ^ bit] += 1


@njit(cache=True)
def below_root(point_starts, point_sets, k, points, bits, weight, labels, sizes, path):
    words = bits.shape[1]
    cells, counts = np.zeros((1 << k, words), np.int64), np.zeros(1 << k, np.int64)
    order = np.zeros(1 << k, np.int64)
    for index in range(weight):
        cells[1, index >> 6] |= 1 << (index & 63)
    counts[1] = weight
    viable = np.empty((k + 1, len(points)), np.int64)
    viable[1] = np.arange(len(points))
    cursors, widths = np.zeros(k + 1, np.int64), np.zeros(k + 1, np.int64)
    depth, widths[1] = 1, len(points)
    while True:
        wanted = k - depth - 1
        if widths[depth] - cursors[depth] <= wanted:
            depth -= 1
            if not depth:
                return False
            toggle(point_starts, point_sets, path[depth], 1 << depth, labels, sizes)
            continue
        chosen = viable[depth, cursors[depth]]
        cursors[depth] += 1
        level, width = 1 << depth, 0
        if wanted:
            for cell in range(level // 2, level):
                ones = 0
                for word in range(words):
                    cells[2 * cell, word] = cells[cell, word] & bits[chosen, word]
                    cells[2 * cell + 1, word] = cells[cell, word] & ~bits[chosen, word]
                    ones += popcount(cells[2 * cell, word])
                counts[2 * cell], counts[2 * cell + 1] = ones, counts[cell] - ones
            for cell in range(level, 2 * level):
                to = cell
                while to > level and counts[order[to - 1]] > counts[cell]:
                    order[to] = order[to - 1]
                    to -= 1
                order[to] = cell
            least = 1 << (wanted - 1)
            for place in range(cursors[depth], widths[depth]):
                other, cuts = viable[depth, place], True
                for rank in range(level, 2 * level):
                    cell, ones = order[rank], 0
                    for word in range(words):
                        ones += popcount(cells[cell, word] & bits[other, word])
                    if ones < least or counts[cell] - ones < least:
                        cuts = False
                        break
                if cuts:
                    viable[depth + 1, width] = other
                    width += 1
            if width < wanted:
                continue
        path[depth] = points[chosen]
        toggle(point_starts, point_sets, path[depth], level, labels, sizes)
        smallest = sizes[0]
        for label in range(2 * level):
            smallest = min(smallest, sizes[label])
        if smallest < 1 << wanted:
            toggle(point_starts, point_sets, path[depth], level, labels, sizes)
        elif not wanted:
            return True
        else:
            depth += 1
            cursors[depth], widths[depth] = 0, width


@njit(cache=True)
def find_shattered(point_starts, point_sets, set_starts, set_points, k, path):
    """Points come from the lightest to the heaviest."""
    n_points, n_sets = len(point_starts) - 1, len(set_starts) - 1
    labels, sizes = np.zeros(n_sets, np.int64), np.zeros(1 << k, np.int64)
    sizes[0] = n_sets
    shared, lane_of = np.zeros(n_points, np.int64), np.full(n_points, -1)
    touched = np.empty(n_points, np.int64)
    least = 1 << (k - 2)
    for root in range(n_points - k, -1, -1):
        holding = point_sets[point_starts[root] : point_starts[root + 1]]
        seen = 0
        for member in holding:
            for at in range(set_starts[member + 1] - 1, set_starts[member] - 1, -1):
                point = set_points[at]
                if point <= root:
                    break
                if not shared[point]:
                    touched[seen] = point
                    seen += 1
                shared[point] += 1
        points = touched[:seen]
        balance = np.minimum(shared[points], len(holding) - shared[points])
        shared[points] = 0
        points, balance = points[balance >= least], balance[balance >= least]
        if len(points) < k - 1:
            continue
        points = points[np.argsort(balance)]
        lane_of[points] = np.arange(len(points))
        bits = np.zeros((len(points), (len(holding) + 63) // 64), np.int64)
        for index, member in enumerate(holding):
            for at in range(set_starts[member + 1] - 1, set_starts[member] - 1, -1):
                if set_points[at] <= root:
                    break
                if lane_of[set_points[at]] >= 0:
                    bits[lane_of[set_points[at]], index >> 6] |= 1 << (index & 63)
        lane_of[points] = -1
        path[0] = root
        toggle(point_starts, point_sets, root, 1, labels, sizes)
        if below_root(point_starts, point_sets, k, points, bits, len(holding), labels, sizes, path):
            return True
        toggle(point_starts, point_sets, root, 1, labels, sizes)
    return False


def largest_shattered_set(matrix):
    """Row indices, for a matrix of zeros and ones with points in rows and sets in columns."""
    by_point = sparse.csr_array(matrix, dtype=bool)
    rows, witness = np.arange(by_point.shape[0]), []
    while True:
        k = len(witness) + 1
        weights = np.diff(by_point.indptr)
        heavy = np.flatnonzero(np.minimum(weights, by_point.shape[1] - weights) >= 1 << (k - 1))
        if len(heavy) < k:
            return witness
        by_set = by_point[heavy].tocsc()
        by_point = by_set[:, first_copies(by_set.indptr, by_set.indices)].tocsr()
        order = np.argsort(np.diff(by_point.indptr), kind="stable")
        by_point, rows = by_point[order], rows[heavy][order]
        by_set = by_point.tocsc()
        path = np.zeros(k, np.int64)
        lists = by_point.indptr, by_point.indices, by_set.indptr, by_set.indices
        if k > 1 and not find_shattered(*(part.astype(np.int32, copy=False) for part in lists), k, path):
            return witness
        witness = rows[path].tolist()

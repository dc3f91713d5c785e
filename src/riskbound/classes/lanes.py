"""Weight vectors side by side, so that one pass of a kernel serves many with vector instructions."""

import numpy as np

from riskbound.core.arrays import Array, Floats
from riskbound.core.errors import InputError

LARGEST_TREE_BYTES = 2**30


def in_lanes(weights: Floats, lanes: int) -> list[Array]:
    """Blocks of `lanes` columns, the last padded with zeros, in the narrowest type that holds every sum."""
    kind: type = np.float64
    if (weights == np.rint(weights)).all():
        mass = np.abs(weights).sum(axis=0).max(initial=0)
        kind = np.int16 if mass < 2**15 else np.int32 if mass < 2**31 else np.float64
    blocks = []
    for start in range(0, weights.shape[1], lanes):
        block: Array = np.zeros((len(weights), lanes), kind)
        block[:, : weights.shape[1] - start] = weights[:, start : start + lanes]
        blocks.append(block)
    return blocks


def from_lanes(blocks: list[Array], columns: int) -> Floats:
    """One value for each column, from one array of lanes for each block."""
    return np.array(blocks, dtype=float).reshape(-1)[:columns]


def ranks_of(rows: Floats) -> Array:
    """One row for each feature: the rank of each value among that feature's distinct values."""
    return np.array([np.unique(values, return_inverse=True)[1] for values in rows.T])


def leaves_for(ranks: int) -> int:
    """The number of leaves in a segment tree over this many ranks."""
    return 1 << (ranks - 1).bit_length()


def check_nodes(owner: str, cells: int, blocks: list[Array]) -> None:
    """Refuse a segment tree that would not fit in memory."""
    if blocks and cells * blocks[0].itemsize > LARGEST_TREE_BYTES:
        raise InputError(
            f"An exact supremum for {owner} on {len(blocks[0]):,} distinct rows needs more than the limit of "
            f"{LARGEST_TREE_BYTES >> 30} GiB a thread. Use fewer rows, or the class's growth function."
        )

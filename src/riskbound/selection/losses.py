"""Scores as losses in [0, 1], gathered in one pass over row blocks. A 0/1 matrix is kept as bits."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Array, Floats, Indices
from riskbound.core.errors import InputError
from riskbound.core.progress import announce
from riskbound.core.randomness import row_uniforms

_BLOCK_CELLS = 2**21
_WORD = 64


@dataclass(frozen=True)
class Scale:
    """The declared range, from the best possible score to the worst."""

    best: float
    worst: float

    @property
    def width(self) -> float:
        return abs(self.worst - self.best)

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.best, self.worst), max(self.best, self.worst)

    def losses(self, scores: Array) -> Floats:
        return np.asarray(np.abs(scores.astype(float) - self.best) / self.width)

    def score(self, loss: float) -> float:
        low, high = self.ends
        return self.worst if loss >= 1 else min(high, max(low, self.best + (self.worst - self.best) * loss))

    def mean(self, total: float, n: int) -> float:
        return self.best * ((n - total) / n) + self.worst * (total / n)


@dataclass(frozen=True, eq=False)
class Losses:
    """The losses of every candidate.

    Attributes:
        bits: One row of 64-bit words for each candidate: its losses, rounded at random to 0 or 1.
        real: One row for each candidate, in the random order of betting. None if the bits are the losses.
        fractional: The number of examples on which some loss lies strictly between 0 and 1.
    """

    n: int
    seed: int
    bits: Array
    real: Floats | None
    fractional: int
    sha256: str

    @property
    def count(self) -> int:
        return len(self.bits)

    @cached_property
    def errors(self) -> Indices:
        return np.asarray(np.bitwise_count(self.bits).sum(axis=1, dtype=np.intp))

    @cached_property
    def totals(self) -> Floats:
        return self.errors.astype(float) if self.real is None else self.real.sum(axis=1)

    @cached_property
    def ranking(self) -> Indices:
        """The candidates from the least mean loss to the greatest. The earlier column wins a tie."""
        return np.argsort(self.totals, kind="stable")

    @cached_property
    def _order(self) -> Indices:
        return _betting_order(self.n, self.seed)

    def shuffled(self, candidate: int) -> Floats:
        """One candidate's losses in the random order of betting."""
        if self.real is not None:
            return np.asarray(self.real[candidate])
        return np.unpackbits(self.bits[candidate].view(np.uint8))[self._order].astype(float)

    def centred(self) -> Array:
        """2 loss - 1, with examples in rows."""
        if self.real is not None:
            return (2 * self.real - 1).T
        signs = np.unpackbits(self.bits.view(np.uint8), axis=1, count=self.n).view(np.int8)
        signs *= 2
        signs -= 1
        return signs.T


def check_scores(matrix: Array, names: Sequence[object], scale: Scale, binary: bool) -> None:
    """Require every score to lie in the declared range, or at its ends if it was declared binary."""
    low, high = np.array(scale.ends)
    for start, block in _row_blocks(matrix):
        if not low <= block.min() <= block.max() <= high:
            outside = ~((block >= low) & (block <= high))
            raise InputError(
                f"{_first(block, start, names, outside)}, outside the declared range "
                f"{low:g} to {high:g}. Give the least and the greatest possible score with --bounds A B "
                "(bounds=). A column that is no score is named with --id or left out with --drop."
            )
        if binary and (between := (block != low) & (block != high)).any():
            raise InputError(
                f"{_first(block, start, names, between)}, but scores declared binary are {low:g} or {high:g}."
            )


def gather(matrix: Array, scale: Scale, seed: int) -> Losses:
    """Pack checked scores. A row's rounding depends on the seed and its position alone, not on the blocks."""
    n, count = matrix.shape
    packed = np.zeros((count, -(-n // _WORD) * 8), np.uint8)
    best, worst = np.array([scale.best, scale.worst])
    fractional = 0
    for start, block in _row_blocks(matrix):
        announce("Reading the scores", start, n)
        wrong = block == worst
        if between := int((~wrong & (block != best)).any(axis=1).sum()):
            fractional += between
            wrong = row_uniforms(seed, "rounding", start, start + len(block))[:, None] < scale.losses(block)
        packed[:, start // 8 : (start + len(block) + 7) // 8] = np.packbits(wrong, axis=0).T

    digest = hashlib.sha256(f"{n}x{count}".encode())
    real = np.empty((count, n)) if fractional else None
    if real is None:
        digest.update(packed.data)
    else:
        places = np.argsort(_betting_order(n, seed))
        for start, block in _row_blocks(matrix):
            losses = scale.losses(block)
            digest.update(losses.astype("<f8", copy=False).tobytes())
            real[:, places[start : start + len(block)]] = losses.T
    return Losses(n, seed, packed.view(np.uint64), real, fractional, digest.hexdigest())


def _betting_order(n: int, seed: int) -> Indices:
    return np.argsort(row_uniforms(seed, "betting order", 0, n))


def _row_blocks(matrix: Array) -> Iterator[tuple[int, Array]]:
    rows = max(1, _BLOCK_CELLS // matrix.shape[1] // _WORD) * _WORD
    for start in range(0, len(matrix), rows):
        yield start, np.asarray(matrix[start : start + rows])


def _first(block: Array, start: int, names: Sequence[object], faulty: Array) -> str:
    row, column = divmod(int(faulty.argmax()), faulty.shape[1])
    return f"Column {names[column]!r} has {block[row, column]} in row {start + row + 1:,}"

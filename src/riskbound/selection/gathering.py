"""Check scores and turn them into losses, a block of rows at a time.

A row's rounding depends on the seed and its position alone, so the blocks never change the result.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskbound.core.arrays import Array, Mask
from riskbound.core.errors import InputError
from riskbound.core.randomness import row_uniforms
from riskbound.readers.blocks import RowBlocks
from riskbound.readers.scores.alignment import HOW_TO_FILL
from riskbound.selection.columns import columns_for
from riskbound.selection.losses import Losses, Scale, betting_order

_STRIP_CELLS = 2**19


class _Packed(NamedTuple):
    """`octets` has a row for each candidate, from the byte that holds row `start`."""

    start: int
    octets: Array
    fractional: int
    gaps: int


@dataclass(frozen=True)
class ScoreRules:
    """What a score may be. A gap counts as `fill`, and is refused if that is None."""

    names: Sequence[object]
    scale: Scale
    binary: bool
    fill: float | None

    def check(self, start: int, block: Array) -> tuple[Array, int]:
        """The block with its gaps filled, and their number."""
        gaps, (low, high) = 0, np.array(self.scale.ends)
        least, greatest = block.min(), block.max()
        if np.isnan(least):
            missing = np.isnan(block)
            if self.fill is None:
                row, name = self._first(start, missing)
                raise InputError(f"Scores are missing, the first for {name!r} in row {row:,}. {HOW_TO_FILL}")
            block, gaps = np.where(missing, np.float64(self.fill), block), int(missing.sum())
            least, greatest = block.min(), block.max()
        if not low <= least <= greatest <= high:
            raise InputError(
                f"{self._example(start, block, (block < low) | (block > high))}, outside the declared range "
                f"{low:g} to {high:g}. Give the least and the greatest possible score with --bounds A B "
                "(bounds=). A column that is no score is named with --id or left out with --drop."
            )
        if self.binary and (between := ~(_equal(block, low) | _equal(block, high))).any():
            example = self._example(start, block, between)
            raise InputError(f"{example}, but scores declared binary are {low:g} or {high:g}.")
        return block, gaps

    def _first(self, start: int, faulty: Mask) -> tuple[int, object]:
        row, column = divmod(int(faulty.argmax()), faulty.shape[1])
        return start + row + 1, self.names[column]

    def _example(self, start: int, block: Array, faulty: Mask) -> str:
        row, name = self._first(start, faulty)
        return f"Column {name!r} has {block[faulty][0]} in row {row:,}"


def gather(matrix: RowBlocks, rules: ScoreRules, seed: int) -> Losses:
    """One pass packs the losses as bits. A second keeps the real ones, if there are any."""
    (n, count), scale = matrix.shape, rules.scale
    octets, fractional, gaps = np.zeros((count, -(-n // 64) * 8), np.uint8), 0, 0
    for packed in matrix.each(
        lambda start, block: _pack(start, block, rules, seed), task="Reading the scores", bytes_a_cell=1 / 8
    ):
        octets[:, packed.start // 8 :][:, : packed.octets.shape[1]] |= packed.octets
        fractional, gaps = fractional + packed.fractional, gaps + packed.gaps

    digest, real = hashlib.sha256(f"{n}x{count}".encode()), None
    if fractional:
        real = columns_for(betting_order(n, seed), count)
        for start, block in matrix.each(lambda *placed: placed, task="Reading the real scores"):
            step = max(1, 8 * _STRIP_CELLS // count)
            for row in range(0, len(block), step):
                losses = scale.losses(rules.check(start + row, block[row : row + step])[0])
                digest.update(np.ascontiguousarray(losses, "<f8").data)
                real.put(start + row, losses)
    else:
        digest.update(octets.data)
    return Losses(n, seed, octets.view(np.uint64), real, fractional, gaps, digest.hexdigest())


def _pack(start: int, block: Array, rules: ScoreRules, seed: int) -> _Packed:
    """Works on strips that fit the cache, and that run along the block's own layout."""
    (height, count), scale = block.shape, rules.scale
    block, gaps = rules.check(start, block)
    lead, by_column = start % 8, abs(block.strides[0]) < abs(block.strides[1])
    octets, between = np.zeros((count, -(-(lead + height) // 8)), np.uint8), np.zeros(height, bool)
    uniforms = None
    step = 8 * max(1, _STRIP_CELLS // 8 // (height if by_column else count))
    for first in range(0, count if by_column else height, step):
        cut, uncut = slice(first, first + step), slice(0, None)
        rows, columns = (uncut, cut) if by_column else (cut, uncut)
        strip = block[rows, columns]
        wrong = _equal(strip, scale.worst)
        if not (at_an_end := wrong | _equal(strip, scale.best)).all():
            between[rows] |= ~at_an_end.all(axis=1)
            uniforms = row_uniforms(seed, "rounding", start, start + height) if uniforms is None else uniforms
            wrong = uniforms[rows, None] < scale.losses(strip)
        if lead or len(wrong) % 8:
            wrong = np.pad(wrong, ((lead, -(lead + len(wrong)) % 8), (0, 0)))
        octets[columns, rows.start // 8 :][:, : len(wrong) // 8] |= _octets(wrong, by_column)
    return _Packed(start, octets, int(between.sum()), gaps)


def _equal(scores: Array, value: float) -> Mask:
    """Exact, and in the scores' own type where that holds the value, which is many times faster."""
    with np.errstate(all="ignore"):
        own = np.float64(value).astype(scores.dtype)
    return np.asarray(scores == (own if float(own) == value else np.float64(value)))


def _octets(wrong: Mask, by_column: bool) -> Array:
    """np.packbits(wrong, axis=0).T, which is slow across the layout."""
    if by_column:
        return np.packbits(wrong.T, axis=1)
    eights = wrong.view(np.uint8).reshape(-1, 8, wrong.shape[1])
    octets = eights[:, 0].copy()
    for bit in range(1, 8):
        octets += octets
        octets |= eights[:, bit]
    return octets.T

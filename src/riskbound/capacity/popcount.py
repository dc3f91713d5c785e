"""Signed column sums of a 0/1 or +-1 matrix, with 64 rows to a word.

The inner tile is written in LLVM's vector types, which compile to whatever the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from riskbound.core.arrays import Array
from riskbound.core.kernels import kernel

# Flags for the values other than 1 that a block holds.
ZERO, MINUS_ONE, OTHER = 1, 2, 4

# A tile of 4 draws by 32 columns keeps its counts in sixteen 512-bit registers.
_DRAWS, _VECTORS, _LANES = 4, 4, 8
_COLUMNS = _VECTORS * _LANES
_COMPILED_TYPES = frozenset(map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]))


def is_two_valued(seen: int) -> bool:
    """Whether these flags describe a 0/1 or a +-1 matrix."""
    return seen in (0, ZERO, MINUS_ONE)


def pack(rows: Array, columns: slice) -> tuple[Array, int]:
    """Mark the ones of rows[:, columns], eight rows to a byte, and flag the other values.

    The marks may be incomplete if the flags are not those of a two-valued matrix.
    """
    rows = rows.view(np.uint8) if rows.dtype == bool else rows.view()
    block = rows[:, columns]
    if not (rows.flags.c_contiguous and rows.flags.aligned and rows.dtype in _COMPILED_TYPES):
        return _pack_any_layout(block)
    rows.flags.writeable = False  # One compiled version then serves read-only input too.
    octets = np.empty((-(-len(rows) // 8), block.shape[1]), np.uint8)
    seen = np.zeros(block.shape[1], np.uint8)
    _pack_rows(rows, columns.start, octets, seen)
    octets[-1] &= 255 >> -len(rows) % 8
    return octets, int(np.bitwise_or.reduce(seen))


def _pack_any_layout(block: Array) -> tuple[Array, int]:
    octets, seen = np.empty((-(-len(block) // 8), block.shape[1]), np.uint8), 0
    step = max(1, 2**17 // len(block))
    for start in range(0, block.shape[1], step):
        strip = block[:, start : start + step]
        ones = strip == 1
        octets[:, start : start + step] = np.packbits(ones, axis=0, bitorder="little")
        rest = strip.size - np.count_nonzero(ones)
        for value, flag in ((0, ZERO), (-1, MINUS_ONE)):
            if rest and (count := np.count_nonzero(strip == value)):
                seen, rest = seen | flag, rest - count
        if rest:
            return octets, OTHER
    return octets, seen


@kernel()
def _pack_rows(rows: Array, first_column: int, octets: Array, seen: Array) -> None:
    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
    first, last_row = np.uint64(first_column), len(rows) - 1
    for octet in range(len(octets)):
        for column in range(np.uint64(len(seen))):
            marks, flags = np.uint8(0), seen[column]
            for bit in range(8):
                value = rows[np.uint64(min(8 * octet + bit, last_row)), first + column]
                one, zero, minus_one = value == 1, value == 0, value == -1
                marks = np.uint8(marks | np.uint8(one) << bit)
                flags = np.uint8(
                    flags | zero * ZERO | minus_one * MINUS_ONE | (not (one | zero | minus_one)) * OTHER
                )
            octets[octet, column], seen[column] = marks, flags
        if octet == 0 and seen[0] & OTHER:
            return


def signed_counts(octets: Array, words: Array) -> tuple[Array, Array]:
    """The sum of the signs over each column's marked rows, as (draws, columns), and each column's marks.

    `words` holds the packed signs of the same rows, of which there must be fewer than 2^31.
    """
    draws, width = len(words), octets.shape[1]
    sums = np.empty((-(-draws // _DRAWS) * _DRAWS, -(-width // _COLUMNS) * _COLUMNS), np.int32)
    ones = np.zeros(sums.shape[1], np.int32)
    # A vector that straddles two cache lines costs two loads.
    spare = np.empty(words.shape[1] * _COLUMNS + _LANES, np.uint64)
    strip = spare[-spare.ctypes.data % 64 // 8 :][: words.shape[1] * _COLUMNS].reshape(-1, _COLUMNS)
    _count(octets, words, strip, np.empty((_DRAWS, _COLUMNS), np.int64), sums, ones)
    return sums[:draws, :width], ones[:width]


@kernel()
def _count(octets: Array, words: Array, strip: Array, tile: Array, sums: Array, ones: Array) -> None:
    last = len(words) - 1
    for first in range(0, octets.shape[1], _COLUMNS):
        marks = ones[first : first + _COLUMNS]
        _gather(octets, first, strip, marks)
        for draw in range(0, len(words), _DRAWS):
            _count_tile(strip, words, draw, last, tile)
            for offset in range(_DRAWS):
                target = sums[draw + offset, first : first + _COLUMNS]
                for column in range(len(target)):
                    target[column] = 2 * tile[offset, column] - marks[column]


@kernel()
def _gather(octets: Array, first: int, strip: Array, marks: Array) -> None:
    """Join the bytes of one tile's columns into words, and count their marks."""
    for word in range(len(strip)):
        target = strip[word]
        for column in range(_COLUMNS):
            target[column] = 0
        for octet in range(8 * word, min(8 * word + 8, len(octets))):
            source, shift = octets[octet, first : first + _COLUMNS], np.uint64(8 * (octet % 8))
            for column in range(len(source)):
                target[column] |= np.uint64(source[column]) << shift
        for column in range(_COLUMNS):
            marks[column] += _popcount(target[column])


@intrinsic
def _popcount(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    strip, words, tile = (
        context.make_array(signature.args[place])(context, builder, arguments[place]) for place in (0, 1, 4)
    )
    first, last = arguments[2:4]
    index, vector = first.type, ir.VectorType(ir.IntType(64), _LANES)
    popcount = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector]), f"llvm.ctpop.v{_LANES}i64"
    )
    zero, lane = ir.Constant(vector, None), ir.IntType(32)
    counts = [cgutils.alloca_once_value(builder, zero) for _ in range(_DRAWS * _VECTORS)]
    length = builder.extract_value(words.shape, 1)
    draws = [builder.add(first, index(offset)) for offset in range(_DRAWS)]
    draws = [builder.select(builder.icmp_signed("<", draw, last), draw, last) for draw in draws]
    source = builder.bitcast(strip.data, vector.as_pointer())
    with cgutils.for_range(builder, length) as loop:
        here = builder.gep(source, [builder.mul(loop.index, index(_VECTORS))])
        marks = [builder.load(builder.gep(here, [index(part)]), align=8) for part in range(_VECTORS)]
        for offset, draw in enumerate(draws):
            word = builder.load(builder.gep(words.data, [builder.add(builder.mul(draw, length), loop.index)]))
            in_first_lane = builder.insert_element(zero, word, lane(0))
            signs = builder.shuffle_vector(
                in_first_lane, zero, ir.Constant(ir.VectorType(lane, _LANES), None)
            )
            for part in range(_VECTORS):
                count, hits = counts[offset * _VECTORS + part], builder.and_(marks[part], signs)
                builder.store(builder.add(builder.load(count), builder.call(popcount, [hits])), count)
    target = builder.bitcast(tile.data, vector.as_pointer())
    for place, count in enumerate(counts):
        builder.store(builder.load(count), builder.gep(target, [index(place)]), align=8)


@intrinsic
def _count_tile(_context: Any, strip: Any, words: Any, _first: Any, _last: Any, tile: Any) -> Any:
    """tile[d, c] = the number of bits set both in strip[:, c] and in words[min(first + d, last)]."""
    if all(array.layout == "C" for array in (strip, words, tile)):
        return types.void(strip, words, types.intp, types.intp, tile), _emit_tile
    return None

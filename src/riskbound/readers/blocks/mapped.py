"""Blocks of arrays and .npy files. Mapped pages count as memory, so they are given back once read."""

import functools
import mmap
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any

import numpy as np

from riskbound.core.arrays import Array
from riskbound.core.errors import InputError
from riskbound.readers.blocks.matrix import BLOCK_BYTES, rows_in_a_block

# Reading one byte of a file can map this much around it.
_MAPPED_AROUND = 2**21


def map_npy(path: str) -> Array:
    try:
        array: Array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"{path} is no .npy array of numbers, or is damaged or cut short.") from error
    return array


def npy_blocks(path: str, rows: range) -> Iterator[Array]:
    return array_blocks(map_npy(path)[rows.start : rows.stop])


def array_blocks(array: Array) -> Iterator[Array]:
    mapping, step = shared_mapping(array), rows_in_a_block(array.shape[1], array.itemsize)
    release = functools.partial(_release, mapping)
    for start in range(0, len(array), step):
        block = np.asarray(array[start : start + step])
        if mapping is not None and abs(block.strides[1]) > abs(block.strides[0]):
            scattered, block = block, np.empty(block.shape, block.dtype, order="F")
            strip = max(1, 2 * BLOCK_BYTES // min(_MAPPED_AROUND, abs(scattered.strides[1])))
            for first in range(0, block.shape[1], strip):
                block[:, first : first + strip] = scattered[:, first : first + strip]
                release()
        yield block
        release()


def shared_mapping(array: Any) -> mmap.mmap | None:
    """The file mapping behind an array. Not a copy-on-write one, whose changes live only in its pages."""
    shared = False
    while isinstance(array, np.ndarray):
        shared = isinstance(array, np.memmap) and array.mode != "c"
        array = array.base
    return array if shared and isinstance(array, mmap.mmap) else None


def _release(mapping: mmap.mmap | None) -> None:
    if mapping is not None and hasattr(mapping, "madvise"):
        mapping.madvise(mmap.MADV_DONTNEED)

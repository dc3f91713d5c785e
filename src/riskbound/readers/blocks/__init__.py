"""Matrices that are read a block of rows at a time: arrays, mapped files, Parquet and Dask arrays."""

from riskbound.readers.blocks.matrix import RowBlocks
from riskbound.readers.blocks.sources import as_blocks, in_memory, open_blocks

__all__ = ["RowBlocks", "as_blocks", "in_memory", "open_blocks"]

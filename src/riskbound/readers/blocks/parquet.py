"""Blocks of a Parquet file, or of a folder whose Parquet files hold consecutive rows of one table."""

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from riskbound.core.arrays import Array
from riskbound.core.cluster import on_cluster
from riskbound.core.errors import InputError, listed
from riskbound.readers.blocks.matrix import Part, RowBlocks, rows_in_a_block
from riskbound.readers.table import check_names

_BUFFER_BYTES = 2**15


def parquet_files(folder: Path) -> list[Path]:
    """The parts below a folder, with part.2 before part.10. Writers mark other files with _ or a dot."""
    found = [path.relative_to(folder) for path in folder.rglob("*.parquet") if path.is_file()]
    kept = [path for path in found if not any(name.startswith(("_", ".")) for name in path.parts)]
    kept.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    return [folder / path for path in kept]


class ParquetTable:
    """What the files' footers say. No rows are read until they are asked for."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = [str(path.resolve()) for path in paths]
        self._groups: list[tuple[str, int, int]] = []
        self._schemas = []
        for path in self.paths:
            with _opened(path) as file:
                self._schemas.append(file.schema_arrow)
                groups = range(file.metadata.num_row_groups)
                self._groups += [(path, group, file.metadata.row_group(group).num_rows) for group in groups]
        self.names: list[str] = self._schemas[0].names
        self.n_rows = sum(rows for *_, rows in self._groups)

    @property
    def index(self) -> list[str]:
        """The columns that hold a pandas index."""
        stored = (self._schemas[0].pandas_metadata or {}).get("index_columns", ())
        return [name for name in stored if name in self.names]

    @property
    def same_columns(self) -> bool:
        return all(sorted(schema.names) == sorted(self.names) for schema in self._schemas)

    def not_numbers(self, names: Sequence[str]) -> list[str]:
        check_names(self.names)
        return [name for name in names if not all(map(_is_number, self._types(name)))]

    def column(self, name: str) -> Any:
        """One whole column, as Arrow holds it."""
        tables = []
        for path in self.paths:
            with _opened(path) as file:
                tables.append(file.read([name]))
        try:
            return pa.concat_tables(tables, promote_options="permissive")[name]
        except pa.ArrowException as error:
            raise InputError(f"Column {name!r} has different types in different files.") from error

    def rows_by_file(self) -> list[int]:
        sizes = dict.fromkeys(self.paths, 0)
        for path, _, rows in self._groups:
            sizes[path] += rows
        return list(sizes.values())

    def blocks(self, names: Sequence[str]) -> RowBlocks:
        """These columns. A gap comes as NaN."""
        if not self.same_columns:
            raise InputError("The Parquet files have different columns, so they are not parts of one table.")
        if others := self.not_numbers(names):
            raise InputError(f"Only numbers can be streamed, and {listed(others)} holds something else.")
        if not (names and self.n_rows):
            raise InputError("There are no rows of numbers in the Parquet data.")
        # While it decodes, Arrow holds about this many bytes a cell, whatever the type.
        step = rows_in_a_block(len(names), 8)
        parts, start = [], 0
        for path, group, rows in self._groups:
            if rows:
                read = functools.partial(_group_blocks, group=group, names=tuple(names), step=step)
                parts.append(Part(range(start, start + rows), read, path))
            start += rows
        return RowBlocks((start, len(names)), parts, on_cluster())

    def _types(self, name: str) -> list[Any]:
        return [schema.field(name).type for schema in self._schemas]


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_boolean(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind))


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        # Given the path itself, Arrow might take it for a web address.
        with pa.OSFile(path) as stream:
            yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"Cannot read {path} as Parquet: {cause}.") from error


def _group_blocks(path: str, group: int, names: Sequence[str], step: int) -> Iterator[Array]:
    with _opened(path) as file:
        for batch in file.iter_batches(step, [group], list(names), use_threads=False):
            columns = batch.select(names).columns
            columns = [one.cast(pa.uint8()) if one.type == pa.bool_() else one for one in columns]
            gaps = any(one.null_count for one in columns)
            yield pa.record_batch(columns, names).to_tensor(null_to_nan=gaps, row_major=False).to_numpy()
    pa.default_memory_pool().release_unused()

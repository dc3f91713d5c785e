"""Arrays, lists and data frames as tables."""

import numbers
from collections import Counter
from typing import Any

import numpy as np

from riskbound.core.arrays import Array
from riskbound.core.errors import InputError, listed
from riskbound.readers.table import Column, Table, spell


def as_table(data: Any) -> Table:
    """A data frame, a matrix (dense or sparse) or a list of rows as a table. A flat list is one column."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "columns") and not isinstance(data, np.ndarray):
        return _frame_as_table(data)
    matrix = _as_array(data.toarray() if hasattr(data, "toarray") else data)
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2:
        raise InputError(f"The data must be a table with examples in rows, not of shape {matrix.shape}.")
    columns = (_typed(f"column{index + 1}", matrix[:, index]) for index in range(matrix.shape[1]))
    return Table(tuple(columns), len(matrix), named=False)


def as_column(data: Any, name: str) -> Column:
    """A series, a flat array or a list as a column. `name` is for messages."""
    if isinstance(data, Column):
        return data
    if hasattr(data, "to_numpy") and not hasattr(data, "columns"):
        import narwhals.stable.v2 as nw

        return _series_as_column(name, nw.from_native(data, series_only=True))
    table = as_table(data)
    if len(table.columns) != 1:
        raise InputError(f"{name} must be one column, not {len(table.columns)}.")
    return Column(name, table.columns[0].values)


def _as_array(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), None, data.data.astype(object))
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows of the data differ in length.") from error
    # NumPy turns every number of a mixed list into text.
    return np.array(data, dtype=object) if array.dtype.kind == "U" else array


def _frame_as_table(data: Any) -> Table:
    import narwhals.stable.v2 as nw

    try:
        frame = nw.from_native(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read this {type(data).__name__} as a table: {error}") from error
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    columns = tuple(_series_as_column(str(series.name), series) for series in frame.iter_columns())
    if repeated := [name for name, count in Counter(column.name for column in columns).items() if count > 1]:
        raise InputError(f"Column names must differ, but {listed(repeated)} is used more than once.")
    return Table(columns, len(frame))


def _series_as_column(name: str, series: Any) -> Column:
    values, gaps = series.to_numpy(), series.is_null().to_numpy()
    if values.dtype.kind != "f" and gaps.any():
        values = np.where(gaps, None, values.astype(object))
    return _typed(name, values)


def _typed(name: str, values: Array) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers.")
    if kind in "bf" or (kind in "iu" and values.max(initial=0) < 2**63):
        return Column(name, values.astype({"b": bool, "f": float}.get(kind, np.int64), copy=False))
    cells = [None if _is_gap(cell) else cell for cell in (values.astype(str) if kind in "Mm" else values)]
    if kind == "O" and all(cell is None or isinstance(cell, numbers.Number | np.bool_) for cell in cells):
        numeric = np.array([np.nan if cell is None else cell for cell in cells])
        return _typed(name, numeric.astype(float) if numeric.dtype == object else numeric)
    return Column(name, np.array([None if cell is None else spell(cell) for cell in cells], dtype=object))


def _is_gap(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and np.isnan(cell))

"""The one way in for tables."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from riskbound.readers.examples import PREFIX, read_example
from riskbound.readers.frames import _typed
from riskbound.readers.options import ReadOptions
from riskbound.readers.source import Source, read_text
from riskbound.readers.table import Table


def read_table(source: Source, options: ReadOptions | None = None, **overrides: Any) -> Table:
    """Read a path, "-" for standard input, or `example:NAME`."""
    import duckdb

    options = replace(options or ReadOptions(), **overrides)
    if isinstance(source, str) and source.startswith(PREFIX):
        return read_example(source.removeprefix(PREFIX))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_text(read_text(source, options.encoding), "utf-8")
        found = duckdb.connect().read_csv(str(path), na_values=["", "?", "NA"]).fetchnumpy()
    columns = []
    for name, values in found.items():
        if np.ma.is_masked(values):
            values = np.where(values.mask, None, values.data.astype(object))
        columns.append(_typed(name, np.asarray(values)))
    return Table(tuple(columns), len(columns[0].values))

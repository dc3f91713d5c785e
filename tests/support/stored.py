"""Score matrices of each kind, and a folder of Parquet parts."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

NAMES = list("abcdef")


def scores_of(kind, n=501):
    """The last column is the best. Where two kinds of value mix, the second comes only near the end."""
    uniforms, means = np.random.default_rng(3).random((n, len(NAMES))), np.linspace(0.4, 0.8, len(NAMES))
    flags, real = uniforms < means, uniforms ** (1 / means - 1)
    late = np.arange(n)[:, None] >= n - 4
    return {
        "flags": flags,
        "binary": flags.astype(np.int16),
        "signs": np.where(flags, 1, -1),
        "nearly binary": np.where(late, real, flags),
        "zeros then signs": np.where(flags, 1, np.where(np.arange(n)[:, None] >= 448, -1, 0)),
        "real": real.astype(np.float32),
    }[kind]


def write_parts(values, folder, count=12):
    """Named so that the order of the alphabet is the wrong one, beside files that writers leave."""
    folder.mkdir()
    for number, part in enumerate(np.array_split(values, count)):
        pq.write_table(pa.table(dict(zip(NAMES, part.T, strict=True))), folder / f"part.{number}.parquet")
    (folder / "_SUCCESS").touch()
    (folder / ".part.0.parquet").write_text("a checksum")
    return folder

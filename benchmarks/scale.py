"""Time and resident memory as the rows grow tenfold: python benchmarks/scale.py

Each call runs in a new process, after a small one that pays for imports. The files take 2.5 GB of TMPDIR.
"""

import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import duration, print_table

import riskbound as rb

ROWS_AT_ONCE = 20_000


def score_blocks(n, width, real):
    rng, skill = np.random.default_rng(0), np.linspace(0.6, 0.8, width, dtype=np.float32)
    for start in range(0, n, ROWS_AT_ONCE):
        uniforms = rng.random((min(ROWS_AT_ONCE, n - start), width), np.float32)
        yield uniforms * skill if real else (uniforms < skill).view(np.uint8)


def write_scores(path, n, width, real):
    if path.suffix == ".npy":
        with path.open("wb") as stream:
            header = {"descr": "<f4" if real else "|u1", "fortran_order": False, "shape": (n, width)}
            np.lib.format.write_array_header_1_0(stream, header)
            for block in score_blocks(n, width, real):
                block.tofile(stream)
    else:
        names = [f"model {index}" for index in range(width)]
        parts = [pa.table(list(block.T.copy()), names) for block in score_blocks(n, width, real)]
        pq.write_table(pa.concat_tables(parts), path)


def labelled_table(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 20))
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:8].sum(axis=1) / 3 > rng.logistic(size=n) / 4


def measure(name, source, options):
    call = getattr(rb, name)
    arguments = labelled_table(source) if name == "certify" else (source,)
    call(*(labelled_table(100) if name == "certify" else (np.eye(70),)), **options)
    start = time.perf_counter()
    call(*arguments, **options)
    seconds = time.perf_counter() - start
    # getrusage would count what the parent held.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return seconds, int(status["VmHWM"].split()[0]) / 1024


def row(name, data, n, sources, **options):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (small, _), (large, peak) = (pool.apply(measure, (name, source, options)) for source in sources)
    return f"`{name}`", data, f"{n:,}", duration(large), f"{large / small:.1f}", f"{peak:,.0f} MiB"


def rows(folder):
    for suffix, n, width, real in (
        (".npy", 2_000_000, 1_000, False),
        (".parquet", 2_000_000, 1_000, False),
        (".npy", 2_000_000, 100, True),
    ):
        paths = [folder / f"{size}{suffix}" for size in ("small", "large")]
        for path, size in zip(paths, (n // 10, n), strict=True):
            write_scores(path, size, width, real)
        for name in ("rademacher", "select"):
            yield row(name, f"{width:,} {'real' if real else '0/1'} columns, {suffix}", n, paths)
    yield row("certify", "20 columns, `auto`", 10**6, (10**5, 10**6))
    yield row("certify", "20 columns, stump on all rows", 10**6, (10**5, 10**6), model="stump", holdout=0)


def main():
    with tempfile.TemporaryDirectory() as folder:
        print_table(("Call", "Data", "Rows", "Time", "/ time on a tenth", "Peak memory"), rows(Path(folder)))


if __name__ == "__main__":
    main()

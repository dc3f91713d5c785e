"""Run kernels that release the GIL on all cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from riskbound.core.checks import check_count
from riskbound.core.progress import announce

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")


def thread_count(n_jobs: int | None = None) -> int:
    """The number of threads for `n_jobs`. None or -1 means every core that this process may use."""
    if n_jobs is not None and n_jobs != -1:
        return check_count("n_jobs (-1 for all cores)", n_jobs, at_least=1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Piece], Answer], pieces: Sequence[Piece], *, n_jobs: int | None = None, task: str = ""
) -> list[Answer]:
    """Apply `work` to each piece, keeping their order, and announce the progress of a named task.

    The pool lives for one call, so a fork inherits no dead threads. Ctrl-C waits only for running pieces.
    """
    threads = min(thread_count(n_jobs), len(pieces))
    pool = ThreadPoolExecutor(threads) if threads > 1 else None
    answers: list[Answer] = []
    try:
        for answer in pool.map(work, pieces) if pool else map(work, pieces):
            answers.append(answer)
            if task:
                announce(task, len(answers), len(pieces))
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return answers

"""Every candidate's real scores, column by column: in memory, or in a temporary file if they are many."""

import tempfile
import threading
import weakref

import numpy as np

from riskbound.core.arrays import Array, Floats, Indices
from riskbound.core.errors import InputError

HELD_CELLS = 2**25


class HeldColumns:
    """Losses in the random order of betting."""

    def __init__(self, order: Indices, count: int) -> None:
        self._places, self._losses = np.argsort(order), np.empty((count, len(order)))

    def put(self, start: int, losses: Floats) -> None:
        self._losses[:, self._places[start : start + len(losses)]] = losses.T

    def take(self, candidates: Indices) -> Floats:
        return np.asarray(self._losses[candidates])


class SpilledColumns:
    """The same, in a file without a name that the system removes once it is closed."""

    def __init__(self, order: Indices, count: int) -> None:
        self._order, self._count, self._lock = order, count, threading.Lock()
        self._file = tempfile.TemporaryFile(prefix="riskbound-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, start: int, losses: Floats) -> None:
        try:
            for candidate, column in enumerate(np.ascontiguousarray(losses.T)):
                self._file.seek(8 * (candidate * len(self._order) + start))
                self._file.write(column.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"These real-valued scores need {8 * len(self._order) * self._count / 2**30:.1f} GiB in "
                f"{tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a folder with room."
            ) from error

    def take(self, candidates: Indices) -> Floats:
        stored: Array = np.empty(len(self._order))
        losses = np.empty((len(candidates), len(stored)))
        for candidate, target in zip(candidates.tolist(), losses, strict=True):
            with self._lock:
                self._file.seek(stored.nbytes * candidate)
                self._file.readinto(stored.data)
            stored.take(self._order, out=target, mode="clip")
        return losses


def columns_for(order: Indices, count: int) -> HeldColumns | SpilledColumns:
    return (HeldColumns if len(order) * count <= HELD_CELLS else SpilledColumns)(order, count)

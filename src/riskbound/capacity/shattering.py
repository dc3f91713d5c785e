"""Whether a binary class gives every labelling to a sample, with the evidence either way."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from riskbound.capacity.dichotomies import achieved, distinct_columns, extended, is_class, positive_entries
from riskbound.classes.sample import as_numbers, check_sample
from riskbound.core.arrays import Array, Floats, Mask
from riskbound.core.errors import InputError
from riskbound.core.randomness import generator
from riskbound.core.result import Result

MOST_ROWS = 20
_GUESSES = 64


@dataclass(frozen=True, repr=False, eq=False)
class Shattering(Result):
    """Either these `n` rows are `shattered`, or `missing` is a labelling that no hypothesis gives them.

    A hypothesis is a witness of the class, or a column index of the matrix.
    """

    result_name = "shattering"

    shattered: bool
    n: int
    missing: tuple[int, ...] | None
    _find: Callable[[Array], Any] = field(metadata={"json": None})

    def hypothesis(self, labelling: Any) -> Any:
        """A hypothesis that gives this labelling of -1 and +1, or None if there is none."""
        signs = as_numbers(labelling, "The labelling")
        if signs.shape != (self.n,) or not np.isin(signs, (-1, 1)).all():
            raise InputError(f"The labelling must hold -1 or +1 for each of the {self.n:,} rows.")
        return self._find(signs)

    @cached_property
    def hypotheses(self) -> dict[tuple[int, ...], Any]:
        """A hypothesis for each labelling, found on first use. It is empty unless the rows are shattered."""
        if not self.shattered:
            return {}
        if self.n > MOST_ROWS:
            raise InputError(
                f"A hypothesis for each labelling is limited to {MOST_ROWS} rows, not {self.n:,}. "
                "Ask for one at a time with hypothesis(labelling)."
            )
        return {labelling: self.hypothesis(labelling) for labelling in product((-1, 1), repeat=self.n)}


def shatter(hypotheses: Any, X: Any = None) -> Shattering:
    """Test whether a binary class gives all 2^n labellings to the rows of X.

    `hypotheses` may instead be a matrix of 0 and 1, or of -1 and +1, with a hypothesis in each column.

    >>> from riskbound.classes import Intervals
    >>> shatter(Intervals(), [1, 2, 3]).missing
    (1, -1, 1)
    >>> shatter(Intervals(), [1, 2]).hypotheses[-1, 1].describe()
    '+1 if 1.5 <= x[0], else -1'
    """
    if is_class(hypotheses, X):
        sample = check_sample(X).copy()
        n, find = len(sample), partial(_witness, hypotheses, sample)
        start = _missing_from_class(hypotheses, sample)
    else:
        positive = positive_entries(hypotheses)
        n, find = positive.shape[0], partial(_column, positive)
        start = _missing_from_matrix(positive[:, distinct_columns(positive)])
    # A labelling of the first rows that never occurs stays missing however it goes on.
    missing = None if start is None else (*start, *[-1] * (n - len(start)))
    return Shattering(missing is None, n, missing, find)


def _missing_from_class(hypotheses: Any, sample: Floats) -> list[int] | None:
    n = len(sample)
    if n > MOST_ROWS // 2:
        guesses = generator(0, "shattering").choice([-1, 1], (n, _GUESSES))
        if not (occurs := achieved(hypotheses, sample, guesses)).all():
            return list(guesses[:, occurs.argmin()].tolist())
        if hasattr(hypotheses, "dichotomy_count") and hypotheses.dichotomy_count(sample) == 1 << n:
            return None
    labellings = np.empty((0, 1), np.int8)
    for _ in range(min(n, MOST_ROWS)):
        labellings = extended(labellings)
    for start in range(0, labellings.shape[1], 2**14):
        if not (occurs := achieved(hypotheses, sample, labellings[:, start : start + 2**14])).all():
            return list(labellings[:, start + occurs.argmin()].tolist())
    if n > MOST_ROWS:
        raise InputError(
            f"The first {MOST_ROWS} rows are shattered, and that is the limit for trying every labelling. "
            f"To settle all {n:,}, use fewer rows."
        )
    return None


def _missing_from_matrix(positive: Any) -> list[int] | None:
    """Follow the rarer label: fewer than 2^n distinct columns run out within n rows."""
    if positive.shape[1] == 1 << positive.shape[0]:
        return None
    labels: list[int] = []
    agreeing = np.ones(positive.shape[1], bool)
    while agreeing.any():
        row = _row(positive, len(labels))
        labels.append(1 if 2 * (row & agreeing).sum() < agreeing.sum() else -1)
        agreeing &= row == (labels[-1] > 0)
    return labels


def _row(positive: Any, index: int) -> Mask:
    row = positive[[index]]
    return np.asarray(row.toarray() if hasattr(row, "toarray") else row)[0]  # type: ignore[no-any-return]


def _column(positive: Any, signs: Array) -> int | None:
    matches = np.flatnonzero(positive.T @ signs.astype(np.int64) == (signs > 0).sum())
    return int(matches[0]) if len(matches) else None


def _witness(hypotheses: Any, sample: Floats, signs: Array) -> Any:
    if not hasattr(hypotheses, "witness"):
        raise InputError(
            f"{type(hypotheses).__name__} has no witness method, so it cannot show a hypothesis."
        )
    hypothesis = hypotheses.witness(sample, signs.astype(float))
    return hypothesis if (hypothesis(sample) == signs).all() else None

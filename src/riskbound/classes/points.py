"""What the classes of sets share: a sample's distinct points, and sets of them as bits of an integer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from riskbound.classes.base import Kind
from riskbound.classes.sample import as_numbers, check_sample, check_weight_vector, check_weights
from riskbound.core.arrays import Array, Floats, Indices, Mask
from riskbound.core.checks import check_count
from riskbound.core.errors import InputError

_LARGEST_SHATTERED_SET = 50_000_000


class SetClass:
    """A class of sets, each +1 inside and -1 outside, with an exact supremum."""

    kind: ClassVar[Kind] = "exact"
    binary: ClassVar[bool] = True
    value_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Points:
    """The distinct `rows` of a sample in lexicographic order. Row i of the sample is `rows[place[i]]`."""

    rows: Floats
    place: Indices

    @classmethod
    def of(cls, X: Any, *, features: int | None = None, owner: str = "This class") -> "Points":
        """Check a sample and merge its repeated rows."""
        sample = check_sample(X, features=features, owner=owner)
        rows, place = np.unique(sample + 0.0, axis=0, return_inverse=True)
        return cls(rows, place.reshape(-1))

    def __len__(self) -> int:
        return len(self.rows)

    def weights(self, weights: Any) -> Floats:
        """Check a batch of weight vectors and add up the weights of repeated rows."""
        checked = check_weights(weights, len(self.place))
        merged = np.zeros((len(self), checked.shape[1]))
        if len(self) == len(checked):
            merged[self.place] = checked
        else:
            np.add.at(merged, self.place, checked)
        return merged

    def weight_vector(self, weights: Any) -> Floats:
        """The same for one weight vector."""
        return np.asarray(np.bincount(self.place, check_weight_vector(weights, len(self.place))), dtype=float)

    def labellings(self, sets: Collection[int]) -> Array:
        """One column of -1 and +1 on the sample's rows for each set of points."""
        return signs_of(sets, len(self))[self.place]

    def labellings_of(self, members: Mask) -> Array:
        """The same for sets given as rows of booleans."""
        signs = members.view(np.int8)[:, self.place]
        signs *= 2
        signs -= 1
        return signs.T


def bits_of(inside: Mask) -> int:
    """The integer whose bit i is `inside[i]`."""
    return int.from_bytes(np.packbits(inside, bitorder="little").tobytes(), "little")


def signs_of(sets: Collection[int], n: int) -> Array:
    """An int8 matrix with n rows: +1 where the set of that column holds the row, else -1."""
    width = (n + 7) // 8
    packed = np.frombuffer(b"".join(bits.to_bytes(width, "little") for bits in sorted(sets)), np.uint8)
    signs = np.unpackbits(packed.reshape(-1, width), axis=1, count=n, bitorder="little").view(np.int8)
    signs *= 2
    signs -= 1
    return signs.T


def column_slices(columns: int, cells_each: int, cells: int = 2**21) -> list[slice]:
    """Batches of columns that take about `cells` cells of working memory."""
    size = max(1, cells // max(1, cells_each))
    return [slice(start, start + size) for start in range(0, columns, size)]


def small_subsets(n: int, most: int) -> Mask:
    """One row for each set of at most `most` of n points. Each set grows by a point after its last."""
    levels, last = [np.zeros((1, n), bool)], np.array([-1])
    for _ in range(min(n, most)):
        children = n - 1 - last
        levels.append(levels[-1].repeat(children, axis=0))
        last = np.arange(len(levels[-1])) - (children.cumsum() - n).repeat(children)
        levels[-1][np.arange(len(last)), last] = True
    return np.concatenate(levels)


def rows_to_build(known: int, p: int, size: int | None) -> int:
    """How many points of a shattered set are asked for. A set that would not fit in memory is refused."""
    if size is not None and check_count("size", size, at_least=1) > known:
        raise InputError(f"The largest shattered set known for this class has {known} points, not {size}.")
    rows = known if size is None else int(size)
    if rows * check_count("p", p, at_least=1) > _LARGEST_SHATTERED_SET:
        raise InputError(
            f"A shattered set of {rows:,} points with {p:,} features has more than the limit of "
            f"{_LARGEST_SHATTERED_SET:,} cells. Ask for a smaller size."
        )
    return rows


def first_rows(shattered: Any, size: int | None) -> Floats:
    """Part of a shattered set, which is shattered too."""
    rows = np.array(shattered, dtype=float)
    return rows[: rows_to_build(len(rows), rows.shape[1], size)]


def name_of(feature: int, names: Sequence[str] | None) -> str:
    """A feature's name in a description."""
    return f"x[{feature}]" if names is None else str(names[feature])


def sides(values: Floats, low: float, high: float) -> tuple[float, float]:
    """Widen the closed interval from low to high halfway to the nearest values outside, or without end."""
    below, above = values[values < low], values[values > high]
    return (
        -_halfway(-low, -below.max()) + 0.0 if len(below) else -np.inf,
        _halfway(high, above.min()) if len(above) else np.inf,
    )


def _halfway(inside: float, outside: float) -> float:
    middle = inside / 2 + outside / 2
    return float(middle if inside <= middle < outside else inside)


def values_on(function: Callable[[Any], Any], rows: Floats, name: str) -> Floats:
    """Call a user's function, which must give one finite value for each row, or one for all."""
    values = as_numbers(function(rows), f"The result of {name}")
    if values.shape not in ((), (len(rows),), (len(rows), 1)):
        raise InputError(
            f"{name} must return one value for each of {len(rows):,} rows, not shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{name} must return finite values, but it gave {values[~np.isfinite(values)][0]}.")
    return np.broadcast_to(values.reshape(-1), len(rows)).astype(float)


def pairwise_values(function: Callable[[Any, Any], Any], rows: Floats, others: Floats, name: str) -> Floats:
    """Call a user's kernel or metric, which must give one finite value for each pair."""
    values, shape = as_numbers(function(rows, others), name), (len(rows), len(others))
    if values.shape != shape:
        raise InputError(f"{name} must turn two samples into a matrix of shape {shape}, not {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite, but it gave {values[~np.isfinite(values)][0]}.")
    return values.astype(float, copy=False)

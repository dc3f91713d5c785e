"""Figures that remember how they were computed, so that anyone can compute them again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from riskbound.core.ledger import Ledger


@dataclass(frozen=True)
class Formula:
    """A theorem with the numbers put in: value = offset + scale * rb.bounds.<function>(**inputs)."""

    function: str
    inputs: Mapping[str, Any] = field(compare=False)  # They may hold arrays.
    offset: float
    scale: float
    value: float


def apply(
    theorem: Callable[..., float], /, *, offset: float = 0.0, scale: float = 1.0, **inputs: Any
) -> Formula:
    """Evaluate a function of `rb.bounds` and keep the record."""
    value = offset + scale * theorem(**inputs)
    return Formula(theorem.__name__, inputs, float(offset), float(scale), float(value))


@dataclass(frozen=True)
class Term:
    """One named part of a bound."""

    name: str
    value: float


@dataclass(frozen=True)
class Bound:
    """An upper bound on a risk. Its terms add up to its value before that is cut to the loss's range."""

    method: str
    upper: float
    terms: tuple[Term, ...]
    formula: Formula


@dataclass(frozen=True)
class Statement:
    """A further claim that holds alone at the full delta. Its value is its formulas' sum, cut to range."""

    name: str
    method: str
    value: float
    formulas: tuple[Formula, ...]
    ledger: Ledger

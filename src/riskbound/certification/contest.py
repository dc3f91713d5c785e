"""Several ways to train compete. Each is paid for, and the model with the least bound is handed back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from riskbound.certification.issuing import Findings
from riskbound.certification.routes import Route, settle
from riskbound.certification.sample import Sample


@dataclass(frozen=True)
class Entrant:
    """Trains for a given delta. Its weight is fixed before the data are seen; at 0 it is only shown."""

    train: Callable[[float], Findings]
    weight: float


def contest(entrants: Sequence[Entrant], sample: Sample, delta: float) -> Findings:
    """By a union bound all entrants' bounds hold together, so the least holds for its own model."""
    total = sum(entrant.weight for entrant in entrants)
    results = [
        _with_weight(entrant.train(delta * (entrant.weight / total or 1)), entrant.weight)
        for entrant in entrants
    ]
    paying = [(found, route) for found in results for route in found.routes if route.weight > 0]
    # The same call as in `issue`, on the same weights, so that both find the same least bound.
    paid = settle([route for _, route in paying], delta, sample.loss, sample.n_examples).paid
    winner = paying[min(range(len(paid)), key=lambda index: paid[index].upper)][0]
    rivals = [route for found in results if found is not winner for route in _as_rival(found)]
    assumptions = [assumption for found in results for assumption in found.assumptions]
    return replace(winner, routes=[*winner.routes, *rivals], assumptions=assumptions)


def _with_weight(found: Findings, weight: float) -> Findings:
    total = sum(route.weight for route in found.routes)
    return replace(
        found, routes=[replace(route, weight=weight * route.weight / total) for route in found.routes]
    )


def _as_rival(found: Findings) -> list[Route]:
    shown = [route for route in found.routes if route.weight > 0] or found.routes[:1]
    return [replace(route, method=f"{route.method} (another model)") for route in shown]

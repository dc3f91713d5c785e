"""Plans for training sets: what is enough, beside what every algorithm needs."""

import contextlib
import math
from fractions import Fraction

from riskbound import bounds
from riskbound.core.errors import InputError
from riskbound.core.evidence import Formula, apply
from riskbound.planning.result import Option, Plan
from riskbound.planning.search import least
from riskbound.planning.settings import Guarantee, HardCase, Setting

_REALISABLE_CHANCE = 1 / 14
_AGNOSTIC_CHANCE = 1 / 10
_NO_LOWER_BOUND = (
    "No necessary size is given: the lower bounds say nothing here. They need a small risk, delta below "
    "1/14 (agnostic: 1/10), and a class that is known to shatter enough points."
)


def plan_for_training(
    setting: Setting, risk: float | None, n: int | None, agnostic: bool, delta: float
) -> Plan:
    def risk_at(rows: int) -> float:
        return min(_risk_of(guarantee, rows) for guarantee in setting.guarantees)

    necessary, notes = None, setting.notes
    if risk is None:
        assert n is not None
        options = [
            Option(one.method, n, _risk_of(one, n), one.formula_at(_best_rows(one, n)))
            for one in setting.guarantees
        ]
    else:
        options = _sizes(setting.guarantees, risk)
        necessary = necessary_rows(setting.hard_case(risk), risk, agnostic, delta)
        notes = (*notes, _NO_LOWER_BOUND) if necessary is None else notes
    options.sort(key=lambda option: (option.n, option.risk))
    best_of_each = {option.method: option for option in reversed(options)}
    comparison = tuple(option for option in options if best_of_each[option.method] is option)
    return Plan(
        purpose="train",
        solved_for="risk" if risk is None else "n",
        n=options[0].n,
        necessary=necessary,
        risk=options[0].risk,
        delta=delta,
        subject=setting.subject,
        method=options[0].method,
        agnostic=agnostic,
        comparison=comparison,
        formulas=_lower_bounds(setting.hard_case(risk), necessary - 1, agnostic)
        if risk and necessary
        else (),
        notes=notes,
        risk_at=risk_at,
    )


def plan_for_infinite_dimension(risk: float | None, n: int | None, agnostic: bool, delta: float) -> Plan:
    """On a shattered set far larger than the sample, with random labels, a learner errs on nearly half."""
    if risk is not None and risk >= 0.5:
        raise InputError("A risk of 1/2 is that of a coin toss. Ask for a smaller one.")
    return Plan(
        purpose="train",
        solved_for="risk" if risk is None else "n",
        n=n,
        risk=1.0 if risk is None else risk,
        delta=delta,
        subject="a class of infinite VC dimension",
        method="no free lunch",
        agnostic=agnostic,
        notes=("Restrict the class, or certify the trained model on rows that it never saw.",),
        risk_at=lambda _: 1.0,
    )


def necessary_rows(hard: HardCase, risk: float, agnostic: bool, delta: float) -> int | None:
    """One more than the largest n at which a minimax lower bound shows every learner failing too often.

    A learner may ignore rows, so it fails with any smaller n as well. See `realisable_minimax_lower` and
    `agnostic_minimax_lower` in `rb.bounds`; the realisable case is a special agnostic one. Where rounding n
    down breaks a bound's condition on n, the bound is applied to part of the shattered set: 4n + 1 points,
    for an error of 1/8, or 8n points, for an excess of sqrt(1/40).
    """
    error, points, failing = Fraction(repr(risk)) / hard.scale, hard.points, [0]
    if delta < _REALISABLE_CHANCE and 8 * error <= 1:
        failing.append(math.floor((points - 1) / (32 * error)))
    if agnostic and not hard.realisable_only and delta < _AGNOSTIC_CHANCE and 40 * error**2 <= 1:
        failing.append(math.floor(points / (320 * error**2)))
    return max(failing) + 1 if max(failing) >= 1 else None


def _lower_bounds(hard: HardCase, n: int, agnostic: bool) -> tuple[tuple[str, Formula], ...]:
    """What no learner avoids with n rows, on as much of the shattered set as each theorem allows."""
    cases = [("without noise", bounds.realisable_minimax_lower, 4 * n + 1)]
    if agnostic and not hard.realisable_only:
        cases.append(("with noise", bounds.agnostic_minimax_lower, 8 * n))
    found = []
    for name, theorem, most in cases:
        with contextlib.suppress(InputError):  # outside this one's conditions
            formula = apply(theorem, scale=float(hard.scale), n=n, vc=min(hard.points, most))
            found.append((f"too few rows, {name}", formula))
    return tuple(found)


def _risk_of(guarantee: Guarantee, n: int) -> float:
    return min(1.0, guarantee.risk_at(_best_rows(guarantee, n)))


def _best_rows(guarantee: Guarantee, n: int) -> int:
    """A model that fits these rows fits fewer too, and a stepped bound is lowest just before a step."""
    n = min(n, guarantee.limit)
    if not guarantee.stepped:
        return n
    height = n * guarantee.risk_at(n) * (1 - 1e-14)
    step = least(lambda m: m * guarantee.risk_at(m) >= height, start=n // 2 + 1, guess=n, limit=n)
    return min(n, max(1, step - 1), key=guarantee.risk_at)


def _sizes(guarantees: list[Guarantee], risk: float) -> list[Option]:
    options = []
    for guarantee in guarantees:
        with contextlib.suppress(InputError):  # beyond this bound's reach; another may do
            n = _rows_for(guarantee, risk)
            options.append(Option(guarantee.method, n, risk, guarantee.formula_at(n)))
    if not options:
        limit = max(guarantee.limit for guarantee in guarantees)
        raise InputError(f"By every bound that applies, a risk of {risk:g} needs more than {limit:.0e} rows.")
    return options


def _rows_for(guarantee: Guarantee, risk: float) -> int:
    if guarantee.stepped:
        # n * bound never falls, so no size below n * bound / risk can do.
        n = 1
        while (bound := guarantee.risk_at(n)) > risk:
            n = max(n + 1, math.floor(n * bound / risk))
            if n > guarantee.limit:
                raise InputError("too many rows")
        return n
    doublings = least(
        lambda k: guarantee.risk_at(2**k) <= risk, start=0, limit=guarantee.limit.bit_length() - 1
    )
    # Twelve digits of a size are plenty, and all that floating point resolves.
    unit = 1 << max(0, doublings - 42)
    start, limit = 2**doublings // (2 * unit) + 1, 2**doublings // unit
    return unit * least(lambda m: guarantee.risk_at(m * unit) <= risk, start=start, limit=limit)

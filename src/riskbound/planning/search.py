"""Searches over whole numbers."""

from collections.abc import Callable

from riskbound.core.errors import InputError


def least(holds: Callable[[int], bool], *, start: int, guess: int | None = None, limit: int) -> int:
    """The least whole number from `start` on for which a condition holds that stays true once it is true.

    A good guess makes the search short. Beyond `limit` the target is refused.
    """
    high, step = min(max(start, guess or start), limit), 1
    if holds(high):
        while (low := max(start - 1, high - step)) >= start and holds(low):
            high, step = low, 2 * step
    else:
        low = high
        while not holds(high := min(low + step, limit)):
            if high == limit:
                raise InputError(f"This target needs more than {limit:.0e} rows, beyond what can be planned.")
            low, step = high, 4 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high

"""The errors that riskbound raises."""

import difflib
from collections.abc import Iterable

_LISTED_NAMES = 8


class InputError(ValueError):
    """The input is bad, or lies outside the conditions of a theorem. The message names the cause."""


class OverspentError(InputError):
    """The shares of a ledger add up to more than its delta."""


def listed(names: Iterable[object]) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    hidden = len(quoted) - _LISTED_NAMES
    return ", ".join(quoted[:_LISTED_NAMES]) + (f" and {hidden:,} more" if hidden > 0 else "")


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among the known ones, with the nearest as a hint."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"There is no {kind} {str(name)!r}.{hint} Choose from {listed(choices)}.")

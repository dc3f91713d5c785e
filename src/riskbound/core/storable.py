"""The types of our own that a saved model may hold. Loading builds these and nothing else."""

from collections.abc import Callable
from typing import Any, TypeVar

Stored = TypeVar("Stored", bound=type)

STORABLE: dict[str, Any] = {}


def storable(name: str) -> Callable[[Stored], Stored]:
    """Register a frozen dataclass under the name that it has in files.

    Its fields may hold numbers, text, None, tuples, numeric arrays and other storable objects. The name
    and the field names are part of the file format: a later field needs a default.
    """

    def register(kind: Stored) -> Stored:
        STORABLE[name] = kind
        return kind

    return register

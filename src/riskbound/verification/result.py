"""What a re-check found."""

from dataclasses import dataclass
from typing import ClassVar

from riskbound.core.result import Result


@dataclass(frozen=True)
class Finding:
    """A remark on some fields, each a dotted path into the JSON in which * stands for any part."""

    fields: tuple[str, ...]
    reason: str


@dataclass(frozen=True, repr=False, kw_only=True)
class Verification(Result):
    """The outcome of `verify`. It is true in an `if` or an `assert` only when `ok`.

    Attributes:
        ok: Whether every check passed.
        subject: "certificate", "selection", "tuned-threshold" or "tuned-blend".
        claim: What the subject says, in a sentence.
        recounted: Whether the losses were counted again from the data.
        checked: The checks that passed.
        failed: The figures that are wrong, or that disagree with each other.
        trusted: What could not be checked from what was given.
    """

    result_name: ClassVar[str] = "verification"

    ok: bool
    subject: str
    claim: str
    recounted: bool
    checked: tuple[str, ...]
    failed: tuple[Finding, ...]
    trusted: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return self.ok

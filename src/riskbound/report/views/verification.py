"""The layout of a re-check."""

from riskbound.report.page import Bullets, Facts, Page
from riskbound.verification.result import Verification

_MOST_FAILURES = 20


def page(result: Verification) -> Page:
    failures = [f"{', '.join(one.fields)} {one.reason}." for one in result.failed[:_MOST_FAILURES]]
    if (hidden := len(result.failed) - _MOST_FAILURES) > 0:
        failures.append(f"And {hidden:,} more, which the JSON lists.")
    return Page(
        title="Verification",
        claim=_verdict(result),
        blocks=[
            Facts([("It says", result.claim)]),
            Bullets("Failed", failures),
            Bullets("Checked", result.checked),
            Bullets("Taken on trust", [one.reason for one in result.trusted] if result.ok else []),
        ],
    )


def _verdict(result: Verification) -> str:
    if not result.ok:
        count = len(result.failed)
        return (
            f"FAILED: do not rely on this {result.subject}. {count:,} check{'s' * (count > 1)} did not pass."
        )
    if result.recounted:
        return f"Verified: the {result.subject} is consistent, and its losses were counted again."
    return f"Verified: the {result.subject} is consistent. Its losses were not counted again."

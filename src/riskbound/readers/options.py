"""What a user can say to settle how a file is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the choice to the reader."""

    format: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None

"""A file or standard input as bytes or text."""

import gzip
import os
import sys
import zlib
from pathlib import Path
from typing import IO

from riskbound.core.errors import InputError

Source = str | os.PathLike[str]

STANDARD_INPUT = "-"
MAX_BYTES = 2**31
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 2**26
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 2**22


def source_name(source: Source) -> str:
    """What messages call the source."""
    return "standard input" if source == STANDARD_INPUT else os.fspath(source)


def source_suffix(source: Source) -> str:
    """The extension in lower case, looking past gzip's: ".csv" for "Data.CSV.gz"."""
    return Path(os.fspath(source).lower().removesuffix(".gz")).suffix


def read_bytes(source: Source) -> bytes:
    """The content of a path, or of standard input for "-", with gzip undone."""
    try:
        data = sys.stdin.buffer.read() if source == STANDARD_INPUT else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {source_name(source)}: {error.strerror}.") from error
    return gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data


def decode(data: bytes, encoding: str | None = None) -> str:
    """Bytes as text, without a byte-order mark."""
    return data.decode(encoding or "utf-8-sig")


def read_text(source: Source, encoding: str | None = None) -> str:
    """The content of a path, or of standard input for "-", as text."""
    return decode(read_bytes(source), encoding)

"""Which files below a folder are the parts of a Parquet table."""

import re
from collections.abc import Iterator
from pathlib import Path

from riskbound.core.errors import InputError

_SUFFIXES = (".parquet", ".parq", ".pq")


def parts_and_others(folder: Path) -> tuple[list[Path], list[Path]]:
    """The parts, with part.2 before part.10, and the other files that might hold rows."""
    try:
        found = sorted(_files_below(folder, ()), key=_natural_order)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    others = [path for path in found if not _is_part(path) and path.suffix.lower() != ".md"]
    return list(filter(_is_part, found)), others


def partition_keys(path: Path) -> list[str]:
    """The columns that a hive-style writer moved into the names of folders, as in topic=law/."""
    return [name.partition("=")[0] for name in path.parts[:-1] if "=" in name]


def _files_below(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, but not in a circle. Writers mark their own files with _ or a dot."""
    if (real := folder.resolve()) in above:
        return
    for path in folder.iterdir():
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        yield from _files_below(path, (*above, real)) if path.is_dir() else [path]


def _is_part(path: Path) -> bool:
    """A broken link is a part, so that its loss is reported. A pipe is none."""
    return path.suffix.lower() in _SUFFIXES and (path.is_file() or not path.exists())


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)

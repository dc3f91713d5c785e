"""Keep a command from writing over a file that it reads or writes."""

import os
from collections.abc import Mapping

from riskbound.core.errors import InputError


def check_apart(written: Mapping[str, str | None], read: Mapping[str, str | None]) -> None:
    """Both map the name of an argument to its path, or to None if it was not given."""
    taken = {os.path.realpath(path): name for name, path in read.items() if path is not None}
    for name, path in written.items():
        if path is not None and (owner := taken.setdefault(os.path.realpath(path), name)) != name:
            raise InputError(f"{name} would overwrite {path}, which is also {owner}. Choose another file.")

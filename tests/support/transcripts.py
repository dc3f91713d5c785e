"""The console examples of the docs. `python tests/support/transcripts.py PAGE...` refreshes their output."""

import contextlib
import re
import shlex
import sys
import tempfile
from pathlib import Path

_BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
_PROMPT = re.compile(r"^\$ (.*)\n", re.MULTILINE)


def examples(page):
    """Pairs of a command and the output that the page shows for it."""
    for block in _BLOCK.findall(page.read_text("utf-8")):
        parts = _PROMPT.split(block)[1:]
        yield from zip(parts[::2], parts[1::2], strict=True)


def output_of(command, shown):
    """Run a command in the current folder. `cat FILE` writes the file that the page shows."""
    from support.cli import run

    program, *arguments = shlex.split(command, comments=True)
    if program == "cat":
        Path(*arguments).write_text(shown, "utf-8")
        return shown
    assert program == "riskbound", f"The docs show {program!r}, which cannot be checked."
    result = run(*arguments)
    assert result.exit_code in (0, 1), result.stderr
    return result.stdout


def refresh(page):
    def rerun(block):
        parts = _PROMPT.split(block[1])[1:]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return (
            "```console\n" + "".join(f"$ {line}\n{output_of(line, shown)}" for line, shown in pairs) + "```"
        )

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        page.write_text(_BLOCK.sub(rerun, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    for name in sys.argv[1:]:
        refresh(Path(name).resolve())

"""The examples of the docs. `python tests/support/transcripts.py PAGE...` refreshes their console output."""

import contextlib
import doctest
import re
import shlex
import sys
import tempfile
from pathlib import Path

_BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_PROMPT = re.compile(r"^\$ (.*)\n", re.MULTILINE)


def rerun(page):
    """Run a page's examples in order in an empty folder, and return it with the output that they gave."""
    names = {"__name__": "__main__"}

    def run_block(block):
        language, text = block.groups()
        if language == "python":
            _run_python(text, names, page)
            return block[0]
        parts = _PROMPT.split(text)[1:]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return "```console\n" + "".join(f"$ {line}\n{_output(line, shown)}" for line, shown in pairs) + "```"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return _BLOCK.sub(run_block, page.read_text("utf-8"))


def opening_lines(text):
    """The first line of each command's output."""
    return re.findall(r"^\$ .*\n(?!\$ |```)(.*)", text, re.MULTILINE)


def _run_python(text, names, page):
    if ">>>" not in text:
        exec(text, names)
        return
    example, report = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0), []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed = (
        doctest.DocTestRunner(optionflags=flags).run(example, out=report.append, clear_globs=False).failed
    )
    assert not failed, "".join(report)
    names.update(example.globs)


def _output(command, shown):
    """`cat FILE` writes the file that the page shows, and `> FILE` keeps a command's output."""
    from support.cli import run

    program, *arguments = shlex.split(command, comments=True)
    if program == "cat":
        Path(*arguments).write_text(shown, "utf-8")
        return shown
    assert program == "riskbound", f"The docs show {program!r}, which cannot be checked."
    redirected = arguments[-2:-1] == [">"]
    result = run(*(arguments[:-2] if redirected else arguments))
    assert result.exit_code in (0, 1), result.stderr
    if redirected:
        Path(arguments[-1]).write_text(result.stdout, "utf-8")
    return "" if redirected else result.stdout


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    for name in sys.argv[1:]:
        path = Path(name).resolve()
        path.write_text(rerun(path), "utf-8")

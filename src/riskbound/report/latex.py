"""A page as LaTeX that needs no package."""

from collections.abc import Sequence

from riskbound.report.page import Block, Bullets, Facts, Grid, Page, Paragraph, body, without_bars

_ESCAPES = str.maketrans(
    {
        **{chr(code): " " for code in (*range(32), 127)},
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After \\ or \item a bracket or a star would start an option.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LONGEST_UNWRAPPED = 40


def render(page: Page) -> str:
    return "\n\n".join([rf"\noindent\textbf{{{escape(page.claim)}}}", *map(_block, body(page))]) + "\n"


def escape(text: str) -> str:
    """Text that LaTeX sets as it is."""
    return text.translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return escape(block.text)
        case Facts():
            items = [rf"\item[{escape(label)}] {escape(value)}" for label, value in block.rows]
            return "\n".join([r"\begin{description}", *items, r"\end{description}"])
        case Bullets():
            items = [rf"\item {escape(item)}" for item in block.items]
            return "\n".join([_heading(block.title), r"\begin{itemize}", *items, r"\end{itemize}"])
        case Grid():
            return _grid(without_bars(block))


def _heading(title: str) -> str:
    return rf"\subsubsection*{{{escape(title)}}}"


def _grid(grid: Grid) -> str:
    long = [
        max(len(str(cell)) for cell in column) > _LONGEST_UNWRAPPED for column in zip(*grid.rows, strict=True)
    ]
    wrapped = rf"p{{{max(0.25, 0.95 - 0.13 * long.count(False)) / max(1, sum(long)):.2f}\linewidth}}"
    columns = "".join(wrapped if is_long else side for side, is_long in zip(grid.align, long, strict=True))
    lines = [
        _heading(grid.title),
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        _row(grid.header),
        r"\hline",
    ]
    lines += [*map(_row, grid.rows), r"\hline", r"\end{tabular}"]
    return "\n".join([*lines, "", rf"\smallskip\noindent {escape(grid.note)}"] if grid.note else lines)


def _row(cells: Sequence[object]) -> str:
    return " & ".join(escape(str(cell)) for cell in cells) + r" \\"

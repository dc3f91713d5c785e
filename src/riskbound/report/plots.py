"""Drawing a page's figures."""

import io
from typing import Any

import matplotlib as mpl
import matplotlib.figure
from matplotlib.axes import Axes

from riskbound.core.errors import InputError
from riskbound.report.page import Figure, Page

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "riskbound",
}


def draw_main_figure(page: Page, ax: Axes | None) -> Axes:
    """Draw the page's first figure."""
    if not page.figures:
        raise InputError("This result has no figure.")
    figure = page.figures[0]
    with mpl.rc_context(_STYLE):
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(figsize=figure.size, layout="constrained")[1]
        figure.draw(ax)
        ax.set_title(figure.title)
    return ax


def image(figure: Figure, image_format: str) -> bytes:
    """One figure as the bytes of an image file."""
    stream = io.BytesIO()
    with mpl.rc_context(_STYLE):
        canvas = matplotlib.figure.Figure(figsize=figure.size, layout="constrained")
        figure.draw(canvas.subplots())
        canvas.savefig(stream, format=image_format, dpi=144)
    return stream.getvalue()

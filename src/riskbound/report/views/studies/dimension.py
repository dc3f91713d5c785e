"""The page of the dimension study."""

from typing import TYPE_CHECKING

from riskbound.report.page import Figure, Grid, Page
from riskbound.report.views.studies.parts import (
    FIGURE_SIZE,
    cell,
    laid_out,
    legend_beside,
    log_axis,
    plain_log_ticks,
)
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLASSES = {"lipschitz": "Lipschitz", "linear": "linear"}


def page(study: Study) -> Page:
    sizes = sorted(set(study.column("n")))
    rows = [
        [label, cell(one["dimension"]), *map(cell, _curve(study, one["dimension"], key)), _exponent(one[key])]
        for key, label in _CLASSES.items()
        for one in study.findings["exponents"]
    ]
    header = ["class", "p", *(f"n = {size:,}" for size in sizes), "exponent"]
    notes = [
        "Lipschitz: every 1-Lipschitz function into [-1, 1]. Linear: the linear ones among them.",
        "The exponent b is that of the closest power n^b. In the limit it is -1/p for the Lipschitz "
        "class with p > 2, and -1/2 for the linear class in any dimension.",
    ]
    grid = Grid(
        "The expected Rademacher average in p dimensions", header, rows, "l" + "r" * (len(header) - 1)
    )
    figure = Figure("The curse of dimension", lambda ax: _draw(ax, study, sizes), FIGURE_SIZE)
    return laid_out(study, _claim(study), grid, notes, figure)


def _curve(study: Study, p: int, key: str) -> list[float]:
    return [row[key] for row in study.rows if row["dimension"] == p]


def _exponent(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _claim(study: Study) -> str:
    last = [row for row in study.rows if row["n"] == study.rows[-1]["n"]]
    ends = last if len(last) == 1 else [last[0], last[-1]]
    lipschitz = " and ".join(f"{cell(row['lipschitz'])} in dimension {row['dimension']:,}" for row in ends)
    linear = " and ".join(cell(row["linear"]) for row in ends)
    return (
        f"On {last[0]['n']:,} rows the Rademacher average of Lipschitz functions was {lipschitz}, against "
        f"{linear} for linear ones."
    )


def _draw(ax: "Axes", study: Study, sizes: list[int]) -> None:
    dimensions = sorted(set(study.column("dimension")), reverse=True)
    for (key, label), style in zip(_CLASSES.items(), ("-o", "--."), strict=True):
        for index, p in enumerate(dimensions):
            ax.plot(sizes, _curve(study, p, key), style, color=f"C{index}", label=f"{label}, p = {p:,}")
    log_axis(ax, sizes, "rows n")
    plain_log_ticks(ax)
    ax.set_ylabel("expected Rademacher average")
    legend_beside(ax)

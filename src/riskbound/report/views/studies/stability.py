"""The page of the stability study."""

from typing import TYPE_CHECKING

from riskbound.report.numbers import percent
from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import (
    BOUND,
    FIGURE_SIZE,
    grid_of,
    laid_out,
    legend_beside,
    log_axis,
    plain_log_ticks,
    span,
)
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def page(study: Study) -> Page:
    columns = {"n": "n", "mean_change": "mean change", "largest_change": "largest change", "bound": "bound"}
    proven = study.rows[0]["bound"] is not None
    notes = [
        "The change is that of the loss on one row of the population, when one training row is replaced.",
        "Stability is the worst case over all samples. The largest change seen is only a lower value of it, "
        "and cannot enter a certificate.",
        "The bound is 1 / (penalty n), by strong convexity."
        if proven
        else "No bound applies to this learner. A zero-one loss changes by 0 or 1, so the mean change "
        "is the share of rows that turned from right to wrong or back.",
    ]
    grid = grid_of("Replacing one row", study.rows, columns, up=["bound"], down=["largest_change"])
    figure = Figure("The effect of replacing one training row", lambda ax: _draw(ax, study), FIGURE_SIZE)
    return laid_out(study, _claim(study), grid, notes, figure)


def _claim(study: Study) -> str:
    start = f"Replacing one of {span(study.column('n'))} training rows changed"
    if study.rows[0]["bound"] is None:
        return (
            f"{start} the loss on {span(study.column('mean_change'), percent)} of the population, on average."
        )
    share = max(row["largest_change"] / row["bound"] for row in study.rows)
    exponent = study.findings["largest_exponent"]
    trend = "" if exponent is None else f", and the largest change went as n^{exponent:.2f}"
    return f"{start} the loss by up to {percent(share)} of the proven bound{trend}."


def _draw(ax: "Axes", study: Study) -> None:
    """Under the zero-one loss the largest change is 0 or 1, which would only flatten the mean."""
    sizes = study.column("n")
    if study.rows[0]["bound"] is not None:
        ax.plot(sizes, study.column("bound"), marker="_", label="proven bound", **BOUND)
        ax.plot(sizes, study.column("largest_change"), "-o", label="largest change seen\n(a lower value)")
    ax.plot(sizes, study.column("mean_change"), "-s", color="C1", label="mean change")
    log_axis(ax, sizes)
    if min(study.column("mean_change")) > 0:
        plain_log_ticks(ax)
    ax.set_ylabel(f"change of the {study.settings['loss']} loss")
    legend_beside(ax)

"""The page of the width study."""

from typing import TYPE_CHECKING

from riskbound.report.numbers import number
from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import (
    BOUND,
    FIGURE_SIZE,
    cell,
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
    columns = {
        "width": "width", "parameters": "parameters", "fit": "fit", "fit_stderr": "std. error",
        "upper": "upper value", "bound": "bound", "per_unit_fit": "fit, norm per unit",
    }  # fmt: skip
    notes = [
        "The fit is the mean of sign times output, for a network trained on random signs: a lower "
        "value of the Rademacher average.",
        "The upper value is proven for the same signs, and the bound for the average. Both hold at "
        "every width.",
        "Narrow networks restart until they have tried as many units as the widest.",
        "In the last column each unit may have the whole norm, so the path norm grows with the width.",
    ]
    grid = grid_of("Fitting random signs", study.rows, columns, up=["upper", "bound"])
    figure = Figure("A ReLU network's capacity against its width", lambda ax: _draw(ax, study), FIGURE_SIZE)
    return laid_out(study, _claim(study), grid, notes, figure)


def _claim(study: Study) -> str:
    return (
        f"At a path norm of {number(study.settings['radius'])}, networks of width "
        f"{span(study.column('width'))} fitted random signs to {span(study.column('fit'))}, against a "
        f"bound of {cell(study.rows[0]['bound'], 'up')} at any width; with that norm for each unit they "
        f"reached {cell(max(study.column('per_unit_fit')))}."
    )


def _draw(ax: "Axes", study: Study) -> None:
    widths = study.column("width")
    ax.plot(
        widths, study.column("per_unit_fit"), "-s", color="C1", label="trained, norm fixed\nfor each unit"
    )
    ax.plot(widths, study.column("bound"), marker="_", label="bound, path norm fixed", **BOUND)
    ax.plot(
        widths, study.column("upper"), ":", marker="_", color="black", label="upper value on\nthe same signs"
    )
    ax.plot(widths, study.column("fit"), "-o", color="C0", label="trained, path norm fixed")
    log_axis(ax, widths, "hidden units")
    plain_log_ticks(ax)
    ax.set_ylabel("fit to random signs")
    legend_beside(ax)

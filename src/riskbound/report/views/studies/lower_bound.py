"""The page of the lower-bound study."""

from typing import TYPE_CHECKING

import numpy as np

from riskbound.report.numbers import percent
from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import BOUND, FIGURE_SIZE, grid_of, laid_out, legend_beside, span
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def page(study: Study) -> Page:
    rows = [
        {**row, "failed": percent(row["failure_rate"]), "promised": percent(row["promised_rate"], "down")}
        for row in study.rows
    ]
    columns = {
        "setting": "setting", "n": "n", "threshold": "threshold", "failed": "failed", "promised": "at least",
        "mean_excess": "mean excess", "promised_mean": "at least",
    }  # fmt: skip
    notes = [
        "A failure is an excess error above the threshold. Each 'at least' is what the theorem says "
        "of every learner.",
        "Realisable: the labels have no noise, but most points are rare. Agnostic: each label is a "
        "nearly fair coin.",
        "These distributions are built to be hard, anew for each n. They say nothing about your own data.",
    ]
    grid = grid_of("On the hard distributions", rows, columns, down=["threshold", "promised_mean"])
    figure = Figure("How often the learner fails", lambda ax: _draw(ax, study), FIGURE_SIZE)
    return laid_out(study, _claim(study), grid, notes, figure)


def _claim(study: Study) -> str:
    short = ", which is significantly less than" if any(study.column("violated")) else ", against"
    return (
        "The learner's excess error passed the lower bound's threshold in "
        f"{span(study.column('failure_rate'), percent)} of trials{short} the "
        f"{span(study.column('promised_rate'), percent)} that no learner can avoid."
    )


def _draw(ax: "Axes", study: Study) -> None:
    largest = {row["setting"]: row for row in study.rows}
    for index, (setting, row) in enumerate(largest.items()):
        multiples = np.sort(study.findings["excesses_at_largest_n"][setting]) / row["threshold"]
        above = np.linspace(100, 0, len(multiples) + 1)
        ax.step([0, *multiples], above, where="post", color=f"C{index}", label=f"{setting}, n = {row['n']:,}")
        floor = 100 * row["promised_rate"]
        ax.plot(
            1, floor, "^", color=f"C{index}", label=f"{setting}: every learner's\ncurve passes above this"
        )
    ax.axvline(1, linewidth=1, zorder=0, label="the threshold", **BOUND)
    ax.set(
        xlim=(0, None),
        ylim=(0, 103),
        xlabel="excess error, in multiples of the threshold",
        ylabel="trials with a greater excess, in %",
    )
    legend_beside(ax)

"""The page of the concentration study."""

from typing import TYPE_CHECKING

import numpy as np

from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import (
    FIGURE_SIZE,
    cell,
    grid_of,
    laid_out,
    legend_beside,
    plain_log_ticks,
)
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ON_THE_MEAN = {"markov": "Markov", "chebyshev": "Chebyshev", "hoeffding": "Hoeffding"}


def page(study: Study) -> Page:
    columns = {
        "t": "t",
        "mean_tail": "tail of mean",
        **_ON_THE_MEAN,
        "gap_tail": "tail of gap",
        "mcdiarmid": "McDiarmid",
    }
    grid = grid_of(
        "The chance of exceeding the expectation by t", study.rows, columns, up=[*_ON_THE_MEAN, "mcdiarmid"]
    )
    notes = [
        "t is a share of the declared range, from 0.5 to 6 standard deviations of the mean. The tail of "
        f"the mean is {'exact' if study.findings['mean_tail_is_exact'] else 'simulated'}.",
        "The gap is the most by which the true distribution function exceeds the sample's. It is no "
        "mean, but one row moves it by at most 1/n, so McDiarmid's inequality gives it Hoeffding's "
        "bound. Its tail is simulated.",
        "A simulated tail of 0 says only that no trial reached it. The figure leaves out tails of 0.",
    ]
    figure = Figure("True tails and their bounds", lambda ax: _draw(ax, study), FIGURE_SIZE)
    return laid_out(study, _claim(study), grid, notes, figure)


def _claim(study: Study) -> str:
    row = next((row for row in reversed(study.rows[:6]) if row["mean_tail"]), study.rows[0])
    best = min(_ON_THE_MEAN, key=row.__getitem__)
    broken = sum(study.column("violated"))
    verdict = (
        f"a tail exceeded its bound at {broken} of" if broken else "no tail exceeded its bound at any of"
    )
    return (
        f"The mean of {study.settings['n']:,} values ran {cell(row['t'])} of the range or more above "
        f"the truth with probability {cell(row['mean_tail'])}, where the best bound, "
        f"{_ON_THE_MEAN[best]}'s, allows {cell(row[best], 'up')}; {verdict} {len(study.rows)} distances."
    )


def _draw(ax: "Axes", study: Study) -> None:
    t = study.column("t")
    labels = {**_ON_THE_MEAN, "hoeffding": "Hoeffding (mean) =\nMcDiarmid (gap)"}
    for (key, label), colour in zip(labels.items(), ("C1", "C2", "black"), strict=True):
        ax.plot(t, study.column(key), "--", color=colour, label=label + " (mean)" * (key != "hoeffding"))
    how = "exact" if study.findings["mean_tail_is_exact"] else "simulated"
    ax.plot(
        t, [tail or np.nan for tail in study.column("mean_tail")], "-o", color="C0", label=f"the mean, {how}"
    )
    ax.plot(
        t,
        [tail or np.nan for tail in study.column("gap_tail")],
        "-s",
        color="C4",
        label="the largest gap between\ndistributions, simulated",
    )
    ax.set(xlabel="distance t, as a share of the range", ylabel="chance of exceeding the expectation by t")
    plain_log_ticks(ax)
    legend_beside(ax)

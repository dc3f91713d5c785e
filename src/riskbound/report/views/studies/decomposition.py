"""The page of the decomposition study."""

from typing import TYPE_CHECKING

import numpy as np

from riskbound.report.numbers import confidence
from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import BOUND, cell, grid_of, laid_out, log_axis, plain_log_ticks
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TERMS = {
    "generalisation_gap": "generalisation gap",
    "optimisation_error": "optimisation error",
    "sampling_error": "sampling error",
}


def page(study: Study) -> Page:
    level, best = confidence(study.settings["delta"]), study.findings["reference_is_best"]
    reference = "the best model of the class" if best else "the same learner trained on the whole population"
    columns = {
        "n": "n",
        **_TERMS,
        "excess": "excess",
        "excess_quantile": f"{level} quantile",
        "bound": "bound",
    }
    notes = [
        f"The reference is {reference}. Its true error is {cell(study.findings['reference_error'])}.",
        "The gap is the trained model's true minus training error. The optimisation error is its training "
        "error minus the reference's. The sampling error is the reference's training minus true error, which "
        "is 0 in expectation. The three add up to the excess.",
        f"The bound, from the expected Rademacher average, holds for {level} of samples: compare it "
        "with the quantile."
        if best
        else "An estimator names no class: no bound applies, and the reference need not be the best.",
    ]
    figure = Figure("Where the excess error comes from", lambda ax: _draw(ax, study, level), (10.0, 4.2))
    grid = grid_of("Means over the trials", study.rows, columns, up=["bound"])
    return laid_out(study, _claim(study, reference), grid, notes, figure)


def _claim(study: Study, reference: str) -> str:
    ends = study.rows[:1] if len(study.rows) == 1 else (study.rows[0], study.rows[-1])
    sizes = " and ".join(f"{cell(row['excess'])} at {row['n']:,} rows" for row in ends)
    claim = f"The mean excess error over {reference} was {sizes}"
    if ends[0]["bound"] is None:
        return f"{claim}."
    fits = study.settings["trials"] * len(study.rows)
    return f"{claim}; {sum(study.column('misses')):,} of {fits:,} fits exceeded the bound."


def _draw(ax: "Axes", study: Study, level: str) -> None:
    """The bound is far above the terms, so it gets a panel and a scale of its own."""
    if study.rows[0]["bound"] is None:
        _draw_terms(ax, study)
        return
    ax.set_axis_off()
    _draw_terms(ax.inset_axes((0, 0, 0.52, 0.98)), study)
    ax, sizes = ax.inset_axes((0.62, 0, 0.38, 0.98)), study.column("n")
    ax.plot(sizes, study.column("bound"), marker="_", label=f"bound at {level}", **BOUND)
    ax.plot(sizes, study.column("excess_quantile"), ":^", color="C3", label=f"{level} quantile")
    ax.plot(sizes, study.column("excess"), "-o", color="C3", label="mean")
    log_axis(ax, sizes)
    if min(*study.column("excess"), *study.column("excess_quantile")) > 0:
        plain_log_ticks(ax)
    ax.set_ylabel("excess error")
    ax.legend()


def _draw_terms(ax: "Axes", study: Study) -> None:
    places = np.arange(len(study.rows))
    for index, (key, label) in enumerate(_TERMS.items()):
        ax.bar(places + 0.22 * (index - 1), study.column(key), 0.22, label=label, color=f"C{index}")
    ax.plot(places, study.column("excess"), "-o", color="C3", label="excess: the sum of the bars")
    ax.axhline(0, color="grey", linewidth=0.6)
    ax.set_xticks(places, [f"{size:,}" for size in study.column("n")])
    ax.set(xlabel="training rows n", ylabel="mean error")
    ax.legend()

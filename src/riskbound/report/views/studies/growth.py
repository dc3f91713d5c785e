"""The page of the growth study."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from riskbound.report.page import Figure, Page
from riskbound.report.views.studies.parts import (
    BOUND,
    FIGURE_SIZE,
    cell,
    grid_of,
    laid_out,
    plain_log_ticks,
)
from riskbound.studies.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def page(study: Study) -> Page:
    columns = {
        "n": "n",
        "counted": "counted",
        "growth_bound": "class's bound",
        "sauer": "Sauer's bound",
        "all": "2^n",
    }
    vc, picture = study.findings["vc_dimension"], study.findings["picture"]
    notes = ["The count is the most over the sets of points that were tried, so other points may give more."]
    if vc is not None:
        notes.append(
            "The VC dimension is infinite, so Sauer's bound is 2^n."
            if vc == math.inf
            else f"The VC dimension is at most {vc:,}. Past that, Sauer's bound is a polynomial in n."
        )
    grid = grid_of(
        "Labellings of n points", study.rows, columns, up=["growth_bound", "sauer"], down=["counted"]
    )
    figure = Figure(
        f"The labellings of {study.settings['class']}",
        lambda ax: _draw(ax, study),
        (10.0, 4.6) if picture else FIGURE_SIZE,
    )
    return laid_out(study, _claim(study), grid, notes, figure)


def _claim(study: Study) -> str:
    last, shattered = study.rows[-1], [row["n"] for row in study.rows if row["counted"] == row["all"]]
    sauer = "" if last["sauer"] is None else f", where Sauer's bound allows {cell(last['sauer'], 'up')}"
    most = (
        f"the largest set found shattered had size {max(shattered):,}"
        if shattered
        else "no set tried was shattered"
    )
    return (
        f"{study.settings['class']} made {cell(last['counted'], 'down')} of the {cell(last['all'])} "
        f"labellings of {last['n']:,} points{sauer}; {most}."
    )


def _draw(ax: "Axes", study: Study) -> None:
    if picture := study.findings["picture"]:
        ax.set_axis_off()
        _draw_labellings(ax.inset_axes((0.5, 0, 0.5, 0.98)), picture)
        ax = ax.inset_axes((0, 0, 0.46, 0.98))
    sizes = study.column("n")
    lines: list[tuple[str, str, dict[str, Any]]] = [
        ("all", "2^n", {"color": "grey", "linestyle": ":"}),
        ("sauer", "Sauer's bound", {**BOUND, "zorder": 2.5}),
        ("growth_bound", "the class's own bound", {"color": "C1"}),
        ("counted", "counted", {"color": "C0", "marker": "o", "linestyle": "", "zorder": 3}),
    ]
    for key, label, style in lines:
        if study.rows[0][key] is not None:
            ax.plot(sizes, [float(count) for count in study.column(key)], label=label, **style)
    plain_log_ticks(ax)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="points n", ylabel="labellings")
    ax.legend()


def _draw_labellings(ax: "Axes", picture: dict[str, Any]) -> None:
    """One small square for each labelling, with the same points in each."""
    from matplotlib.patches import Rectangle

    points = np.array(picture["points"])
    points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
    widths = np.ptp(points, axis=0)
    points = 0.45 + 0.6 * (points - points.min(axis=0) - widths / 2) / np.where(widths > 0, widths, 1)
    across = math.ceil(math.sqrt(len(picture["possible"])))
    for index, (labels, possible) in enumerate(zip(picture["labellings"], picture["possible"], strict=True)):
        x, y = index % across, -(index // across)
        face, edge = ("white", "grey") if possible else ("mistyrose", "C3")
        ax.add_patch(
            Rectangle((x, y), 0.9, 0.9, facecolor=face, edgecolor=edge, linewidth=0.6 if possible else 2)
        )
        colours = ["black" if label > 0 else "white" for label in labels]
        ax.scatter(
            points[:, 0] + x, points[:, 1] + y, 130 / across, colours, edgecolors="black", linewidths=0.7
        )
    made, total = sum(picture["possible"]), len(picture["possible"])
    ax.set(aspect="equal", xticks=[], yticks=[], frame_on=False)
    missing = "" if made == total else "; it cannot make those in red"
    ax.set_xlabel(f"The class makes {made} of {total} labellings{missing}.\nA filled point is +1.")

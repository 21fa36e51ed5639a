"""A trial's results by laboratory, with a plot for each material."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from analysis.plots.findings import COLOURS, MARKERS, SETTLED_ROW
from analysis.plots.picture import add_legend
from analysis.plots.style import BULK, INK, canvas, short_label

_HEIGHT, _MARGIN = 0.75, 0.9  # inches, of a material's plot and of the labels below all
_MOST_NAMED = 30  # laboratories; among more, only those with a mark are named
_MOST_UPRIGHT = 70  # characters of names that fit side by side


class TrialResults(NamedTuple):
    """`results` has a `material`, `lab`, `value` and `mark`: a key of MARKERS, or empty."""

    results: pd.DataFrame
    materials: Sequence[str]  # those to draw
    measurement: str  # empty if the materials' names say it
    off_the_scale: int  # results that were left out, and are too far off to be drawn


def trial_figure(trial: TrialResults) -> Figure:
    places, labs = pd.factorize(trial.results["lab"])
    results = trial.results.assign(place=places)
    lines = len(trial.materials)
    figure, axes = canvas(lines, height=_HEIGHT * max(lines, 2) + _MARGIN, sharex=True, squeeze=False)
    for ax, material in zip(axes.flat, trial.materials, strict=True):
        on_it = results[results["material"] == material]
        ax.axhline(on_it["value"].median(), color=INK, linewidth=0.8, linestyle=":")
        for mark, points in on_it.groupby("mark"):
            style: dict[str, Any] = {"color": BULK, "linewidth": 0.2}
            if mark in MARKERS:
                style |= {"color": COLOURS[mark], "marker": MARKERS[mark], "label": str(mark)}
            if mark == SETTLED_ROW:  # At this size, grey alone is too like the others' blue.
                style |= {"facecolor": "none", "edgecolor": COLOURS[mark], "linewidth": 0.8}
            sns.scatterplot(points, x="place", y="value", s=16, legend=False, ax=ax, **style)
        ax.set(xlabel="", ylabel=short_label(material, 12))
        ax.margins(y=0.12)

    named = results if len(labs) <= _MOST_NAMED else results[results["mark"] != ""]
    ticks = named["place"].unique()[:_MOST_NAMED]
    names = [short_label(lab, 14) for lab in labs[ticks]]
    is_crowded = len(labs) * max(map(len, names), default=0) > _MOST_UPRIGHT
    ax.set_xticks(ticks, names, rotation=90 * is_crowded)
    figure.align_ylabels()
    if trial.measurement:
        figure.supylabel(short_label(trial.measurement, 24), fontsize="medium")
    add_legend(figure)
    return figure

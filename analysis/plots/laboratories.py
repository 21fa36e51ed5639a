"""A trial's results by laboratory, with a plot for each material."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from analysis.plots.findings import COLOURS, MARKERS
from analysis.plots.picture import add_legend
from analysis.plots.style import BULK, INK, canvas, short_label

_HEIGHT, _MARGIN = 0.75, 0.9  # inches, of a material's plot and of the labels below all
_MOST_NAMED = 30  # laboratories; among more, only those with a mark are named
_MOST_UPRIGHT = 70  # characters of names that fit side by side


class TrialResults(NamedTuple):
    """`results` has a `material`, `lab`, `value` and `mark`: a key of MARKERS, or empty."""

    results: pd.DataFrame
    materials: Sequence[str]  # those to draw


def trial_figure(trial: TrialResults) -> Figure:
    places, labs = pd.factorize(trial.results["lab"])
    results = trial.results.assign(place=places)
    lines = len(trial.materials)
    figure, axes = canvas(lines, height=_HEIGHT * max(lines, 2) + _MARGIN, sharex=True, squeeze=False)
    for ax, material in zip(axes.flat, trial.materials, strict=True):
        on_it = results[results["material"] == material]
        ax.axhline(on_it["value"].median(), color=INK, linewidth=0.8, linestyle=":")
        for mark, points in on_it.groupby("mark"):
            style = {"color": BULK}
            if mark in MARKERS:
                style = {"color": COLOURS[mark], "marker": MARKERS[mark], "label": str(mark)}
            sns.scatterplot(points, x="place", y="value", s=16, linewidth=0.2, legend=False, ax=ax, **style)
        ax.set(xlabel="", ylabel=short_label(material, 12))
        ax.margins(y=0.12)

    named = results if len(labs) <= _MOST_NAMED else results[results["mark"] != ""]
    ticks = named["place"].unique()[:_MOST_NAMED]
    names = [short_label(lab, 14) for lab in labs[ticks]]
    is_crowded = len(labs) * max(map(len, names), default=0) > _MOST_UPRIGHT
    ax.set_xticks(ticks, names, rotation=90 * is_crowded)
    figure.align_ylabels()
    add_legend(figure)
    return figure

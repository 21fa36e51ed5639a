"""A few values on a line, and Mandel's plots of a trial among laboratories."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.methods.matrix import Floats
from analysis.plots.style import BULK, CLASSICAL, FLAGGED, INK, short_label

_LIMITS = {"5": ":", "1": "--"}
_GROUP_WIDTH = 0.8


def dot_plot(ax: Axes, values: Floats, rejected: list[int], critical: float) -> Axes:
    """Draw the values, their mean, and the band within `critical` SDs of it. Equal values are stacked."""
    mean, reach = values.mean(), critical * values.std(ddof=1)
    ax.axvspan(mean - reach, mean + reach, color=CLASSICAL, alpha=0.1, linewidth=0)
    ax.axvline(mean, color=CLASSICAL, linewidth=0.8)
    heights = pd.Series(values).groupby(values).cumcount().to_numpy()
    kept = np.setdiff1d(np.arange(len(values)), rejected)
    ax.plot(values[kept], heights[kept], "o", color=BULK, markersize=6, markeredgewidth=0)
    ax.plot(values[rejected], heights[rejected], "D", color=FLAGGED, markersize=6, markeredgewidth=0)
    ax.set(yticks=[], ylim=(-1, max(heights.max() + 1, 3)))
    ax.spines["left"].set_visible(False)
    return ax


def mandel_plot(ax: Axes, cells: pd.DataFrame, statistic: str) -> Axes:
    """Draw a bar of h or k for each line of `interlaboratory`'s table, grouped by laboratory."""
    (labs, names), (materials, kinds) = (pd.factorize(cells[name], sort=True) for name in ("lab", "material"))
    step, heights = _GROUP_WIDTH / len(kinds), cells[statistic].to_numpy()
    places = labs + step * (materials - (len(kinds) - 1) / 2)
    colours = np.where(np.abs(heights) > cells[f"{statistic}_limit_1"], FLAGGED, BULK)
    ax.vlines(places, 0, heights, colours.tolist(), linewidth=min(320 * step / len(names), 14))
    ax.axhline(0, color=INK, linewidth=0.6)
    order = np.argsort(places)
    for level, dashes in _LIMITS.items():
        limits = cells[f"{statistic}_limit_{level}"].to_numpy()[order]
        for sign in (1, -1) if statistic == "h" else (1,):
            across = np.r_[-0.5, places[order], len(names) - 0.5]
            ax.plot(
                across,
                sign * np.pad(limits, 1, "edge"),
                dashes,
                color=INK,
                linewidth=0.7,
                drawstyle="steps-mid",
            )
    labels = [short_label(name, 14) for name in names]
    is_crowded = len(labels) * (max(map(len, labels)) + 1) > 90
    ax.set_xticks(range(len(names)), labels, rotation=90 * is_crowded)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylabel=f"Mandel's {statistic}")
    return ax

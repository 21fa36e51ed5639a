"""Rows of a wide table as curves across its columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.methods.matrix import Floats
from analysis.plots.points import name_points
from analysis.plots.style import BULK, DASHES, canvas, short_label

_MOST_VECTOR_CELLS = 5_000
_LINEAR_SDS = 10  # Past this the residuals may need a logarithmic scale.
_HEADROOM = 3  # Past this many times the others' whole range, a wild value runs off the plot.


@dataclass(frozen=True)
class Curves:
    """`values` and `residuals` have a line for each row to draw, under its name. `band` is (3, p): the other
    rows' low end, median and high end. `x` is each column's place, or None if only their order is known.
    """

    x: Floats | None
    band: Floats
    values: pd.DataFrame
    residuals: pd.DataFrame
    colours: list[str]


def _lines(ax: Axes, x: Floats, rows: pd.DataFrame, colours: list[str]) -> None:
    """The first few rows each have dashes of their own, and an entry in the legend."""
    for place, (name, line) in enumerate(rows.iterrows()):
        is_named = place < len(DASHES) - 1 or len(rows) == len(DASHES)
        rest = f"{len(rows) - place} more" if place == len(DASHES) - 1 else None
        ax.plot(
            x,
            line.to_numpy(),
            color=colours[place],
            linestyle=DASHES[min(place, len(DASHES) - 1)],
            linewidth=0.9,
            label=f" {short_label(name)}" if is_named else rest,  # a label that starts with _ would be hidden
            rasterized=rows.size > _MOST_VECTOR_CELLS,
        )


def curves_figure(curves: Curves) -> Figure:
    """Return the rows over the band of the others, and below that their residuals."""
    columns, residuals = curves.values.columns, curves.residuals
    x = np.arange(len(columns)) if curves.x is None else curves.x
    figure, (top, bottom) = canvas(2, 1, height=3.6, sharex=True, height_ratios=[3, 2])
    low, median, high = curves.band
    is_dense = len(x) > _MOST_VECTOR_CELLS / 10
    top.fill_between(
        x, low, high, color=BULK, alpha=0.35, linewidth=0, label="Other rows", rasterized=is_dense
    )
    top.plot(x, median, color=BULK, linewidth=0.9)
    _lines(top, x, curves.values, curves.colours)
    (least, greatest), (lowest, highest) = (np.nanmin(low), np.nanmax(high)), top.get_ylim()
    if reach := _HEADROOM * (greatest - least):
        top.set_ylim(max(lowest, least - reach), min(highest, greatest + reach))
    top.set_ylabel("Value")
    figure.legend(loc="outside lower center", ncols=len(DASHES) + 1)

    bottom.axhline(0, color=BULK, linewidth=0.9)
    _lines(bottom, x, residuals, curves.colours)
    worst = residuals.abs().fillna(0).to_numpy().argmax(axis=1)
    name_points(bottom, x[worst], residuals.to_numpy()[np.arange(len(worst)), worst], residuals.index)
    if residuals.abs().max(axis=None) > _LINEAR_SDS**2:
        bottom.set_yscale("symlog", linthresh=_LINEAR_SDS)
        bottom.yaxis.get_major_locator().set_params(numticks=5)
        bottom.yaxis.set_major_formatter("{x:g}")
    bottom.set(xlabel="Column", ylabel="SDs from expected")
    if curves.x is None:
        ticks = np.linspace(0, len(x) - 1, 6).round().astype(int)
        bottom.set_xticks(ticks, [short_label(name, 14) for name in columns[ticks]])
    return figure

"""A plot of where the findings lie among the other rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.methods.matrix import Positions
from analysis.plots.point_numbers import number_points
from analysis.plots.points import MOST_VECTOR_POINTS, Points, name_points
from analysis.plots.style import FLAGGED, INK, NOTABLE, short_label

# What a marked point can be, as the legend calls it, with its marker.
FLAGGED_ROW, NOTABLE_ROW, NEW_ROW = "Flagged", "Worth a look", "Not flagged"
MARKERS = {FLAGGED_ROW: "D", "Group 1": "s", "Group 2": "X", "Group 3": "p", NOTABLE_ROW: "o", NEW_ROW: "P"}
COLOURS = dict.fromkeys(MARKERS, FLAGGED) | {NOTABLE_ROW: NOTABLE, NEW_ROW: INK}


@dataclass(frozen=True)
class Expected:
    """The name of an axis that holds what was expected of a column."""

    column: Hashable

    def __str__(self) -> str:
        return f"expected {self.column}"


@dataclass(frozen=True)
class View:
    """One plot of a pair of columns. Each Series is indexed by the rows' positions in the whole table."""

    x: pd.Series  # without a name, it is the row number
    y: pd.Series
    marks: pd.Series  # the rows to draw on top, each with its key of MARKERS
    tagged: Positions  # the rows that the plot is about, which may bear their tags
    log: str  # the log axes, as `Points` takes them
    reference: pd.DataFrame | None  # its x and y; these then make the cloud
    title: str


@dataclass(frozen=True)
class Labels:
    """What to call rows, by position, and columns."""

    names: pd.Series  # shown on pointing
    tags: pd.Series  # written beside the points where there is room, the most important first
    axis: Callable[[Any], str]
    noun: str  # what the rows' numbers are: rows, or an index


def _draw_marks(ax: Axes, points: Points, marks: pd.Series) -> None:
    """Draw `marks`, which are indexed by their places in `points`."""
    marks = marks[points.on_scale[marks.index]]
    kinds = [kind for kind in MARKERS if (marks == kind).any()]
    if not kinds:
        return
    marks = marks.sort_values(
        key=lambda kind: ~kind.isin([NEW_ROW, NOTABLE_ROW]), kind="stable"
    )  # the flagged rows on top
    sns.scatterplot(
        x=points.x[marks.index],
        y=points.y[marks.index],
        hue=marks.to_numpy(),
        style=marks.to_numpy(),
        hue_order=kinds,
        style_order=kinds,
        palette=COLOURS,
        markers=MARKERS,
        s=(points.marked_size(len(marks)) + 1.5) ** 2,
        linewidth=0.2,
        zorder=3,
        rasterized=len(marks) > MOST_VECTOR_POINTS,
        ax=ax,
    )
    if legend := ax.get_legend():
        legend.remove()  # the figure has one for all its plots


def _points(view: View) -> Points:
    """The view's rows, and then any reference's."""
    values = np.column_stack([view.x, view.y])
    if view.reference is not None:
        values = np.concatenate([values, view.reference])
    return Points(values[:, 0], values[:, 1], view.log)


def draw_view(ax: Axes, view: View, labels: Labels) -> Axes:
    """Draw one `view`: the cloud, and the marked rows on top of it."""
    rows, points = view.y.index, _points(view)
    marks = view.marks.set_axis(rows.get_indexer(view.marks.index))
    places, colours = np.arange(len(points.x)), marks.map(COLOURS)
    points.draw_bulk(ax, ~np.isin(places, marks.index) if view.reference is None else places >= len(rows))
    _draw_marks(ax, points, marks)
    points.draw_scale(ax, *(np.isin(places, marks.index[colours == each]) for each in (FLAGGED, NOTABLE)))
    if isinstance(view.x.name, Expected):
        x, y = pd.Series(points.x), pd.Series(points.y)
        ends = [max(x.min(), y.min()), min(x.max(), y.max())]
        ax.plot(ends, ends, color=INK, linewidth=0.8, linestyle=":")
    if view.x.name is None:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel(
        labels.noun.capitalize() if view.x.name is None else short_label(labels.axis(view.x.name), 32)
    )
    ax.set_ylabel(short_label(labels.axis(view.y.name), 26))
    ax.set_title(short_label(view.title, 24))
    return ax


def tag_view(ax: Axes, view: View, labels: Labels) -> None:
    """Name the points of a drawn `view`, and tag its leading ones. The axes must have their last limits."""
    rows, points = view.y.index, _points(view)
    x, y = pd.Series(points.x[: len(rows)], rows), pd.Series(points.y[: len(rows)], rows)
    marked, named = view.marks.index[view.marks != NEW_ROW], labels.names.index.intersection(rows)
    tagged = labels.tags.index[labels.tags.index.isin(view.tagged)]
    ranks = pd.Series(np.where(named.isin(marked), len(labels.tags), np.inf), named)
    ranks.update(pd.Series(labels.tags.index.get_indexer(tagged), tagged))
    name_points(ax, x[named], y[named], labels.names[named], ranks)
    number_points(ax, x, y, tagged, marked, labels.tags.__getitem__)

"""The findings on a map."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.page.sections.figures import on_colours
from analysis.findings.pictures.views import labels_of, marks_of, suits_log_axis, with_settled
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask, Positions
from analysis.notebook.maps import add_soil_geography
from analysis.notebook.page import say, show_figure
from analysis.notebook.source import Source
from analysis.phrases import count, listing
from analysis.plots.findings import COLOURS, Shading, View
from analysis.plots.maps import map_figure, on_one_sheet

_DWARFED = 3  # times; if misplaced rows make the map so much wider, the others get one of their own
_SHADED_RANGE = [0.02, 0.98]  # quantiles; beyond them the colours stop changing
_WIDE_RANGE = 10  # times; a narrower one needs no logarithmic scale


def _width(x: pd.Series, y: pd.Series) -> float:
    return float(max(x.max() - x.min(), y.max() - y.min()))


def _shading(source: Source, screening: Screening, leader: int, placed: pd.Index) -> Shading | None:
    """Colour the `placed` rows by the column that a `leader` blames, on a scale that suits the other rows."""
    name = screening.rows["top_variable"].iloc[leader]
    values = pd.Series(source.table[name].to_numpy(), name=name)
    if screening.panels:  # only one analyte's results can share a scale
        analytes = source.everything[screening.categories[0]].to_numpy()
        values = values.where(analytes == analytes[leader])
    ordinary = values[~ranking.named(screening) & np.isfinite(values)]
    low, high = ordinary.quantile(_SHADED_RANGE)
    if not high > low:
        return None
    return Shading(values[placed], (low, high), high > _WIDE_RANGE * low and suits_log_axis(ordinary))


def _shaded(source: Source, screening: Screening, view: View, leaders: Positions, most: int) -> list[View]:
    """Return the `view` once for each measurement that the first `leaders` blame, or else as it is."""
    blamed = screening.rows["top_variable"].iloc[leaders].set_axis(leaders)
    measurements = [name for name in source.table if name not in source.measured_coordinates]
    firsts = blamed[blamed.isin(measurements) & blamed.index.isin(view.x.index)].drop_duplicates()
    shadings = (_shading(source, screening, leader, view.x.index) for leader in firsts.index[:most])
    return [replace(view, shading=shading) for shading in shadings if shading] or [view]


def _caption(screening: Screening, views: list[View], are_degrees: bool) -> str:
    sentences = [f"The rows on a map, to scale{' at its middle latitude' if are_degrees else ''}."]
    if shown := [view.shading.values.name for view in views if view.shading]:
        sentences.append(
            f"Each point's colour shows its {listing(shown)}, so that you can compare it with its neighbours."
        )
        is_about_a_value = ranking.named(screening) & screening.rows["value"].notna().to_numpy()
        blamed = screening.rows["top_variable"][is_about_a_value].unique()
        others = [name for name in blamed if name not in (*shown, views[0].x.name, views[0].y.name)]
        if ranking.named(screening).any():
            unseen = f", though the colours cannot show those in {listing(others, 3)}" if others else ""
            sentences.append(f"A rim marks a finding{unseen}.")
    sentences.append(on_colours(set(views[0].marks.map(COLOURS))))
    placed = views[0].x.index
    if left_out := len(screening.rows) - len(placed):
        unplaced = np.setdiff1d(np.flatnonzero(ranking.named(screening)), placed)
        among = f", among them {ranking.name_rows(screening, unplaced)}" if len(unplaced) else ""
        rows = count(left_out, "row")
        sentences.append(f"The map leaves out {rows} with missing or impossible coordinates{among}.")
    return " ".join(filter(None, sentences))


def show_map(source: Source, screening: Screening, settled: Mask) -> None:
    place = source.roles.coordinates
    if place is None:
        return
    sheet = on_one_sheet(source.everything, place)
    x, y = (pd.Series(values, name=name).dropna() for values, name in zip(sheet, place.names, strict=True))
    if not _width(x, y) > 0:
        return
    leaders = ranking.leaders(screening, settled)

    def view_of(rows: pd.Index, title: str) -> View:
        marks = marks_of(screening, rows.to_numpy(), leaders)
        view = View(x[rows], y[rows], marks, np.intersect1d(leaders, marks.index), "", None, title)
        return with_settled(view, settled)

    is_misplaced = ranking.named(screening) & screening.rows["top_variable"].isin(place.names).to_numpy()
    placed = x.index[~is_misplaced[x.index]]
    if 0 < _DWARFED * _width(x[placed], y[placed]) < _width(x, y):
        closer = view_of(placed, "Without the misplaced")
        views = [view_of(x.index, "All rows"), *_shaded(source, screening, closer, leaders, most=1)]
    else:
        views = _shaded(source, screening, view_of(x.index, ""), leaders, most=2)
    figure = map_figure(views, labels_of(screening, leaders, source.axis_label), place.are_degrees)
    for ax in figure.axes[: len(views)]:  # the colour bars follow
        add_soil_geography(ax, source)
    say("## On the map")
    show_figure(
        figure,
        _caption(screening, views, place.are_degrees),
        f"A map of {count(len(x), 'row')} by {place.x} and {place.y}, with the findings marked.",
    )

"""What the chapter on compositions and maps shows of the table in hand."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.chapters.compositions.survey import Local, TwoViews, most_regional, parts_of, suits, two_views
from analysis.errors import InputError
from analysis.notebook.page import Markup, fill, record, rule_marks, say, show_figure, show_table
from analysis.notebook.sections import section, stop
from analysis.notebook.source import Source
from analysis.phrases import count, listing, number, percent
from analysis.plots.distances import CEILING, FLOOR, clipping_note, cutoff_lines
from analysis.plots.maps import on_one_sheet, to_scale
from analysis.plots.points import scatter
from analysis.plots.style import INK, canvas, short_label

_LISTED, _MOST_COLUMNS = 5, 7
_WEAK = 0.3  # a rank correlation


@dataclass(frozen=True)
class Survey:
    source: Source
    views: TwoViews | None
    local: Local | None


def _say_scope(source: Source, views: TwoViews) -> None:
    parts, totals = views.parts, views.parts.sum(axis=1)
    low, high = totals.quantile([0.05, 0.95])
    unused = [name for name in parts_of(source) if name not in parts]
    say(
        "The parts are {names}. In nine rows of ten they add up to between {low} and {high}."
        + (
            " The largest follows from the others, so the distance by amounts does without it."
            * views.is_closed
        )
        + (" Too many zeros, gaps or ties keep out {unused}." * bool(unused))
        + (" A zero or a gap keeps out {rows}." * (len(parts) < len(source.table))),
        names=listing(parts.columns, 14),
        low=low,
        high=high,
        unused=listing(unused),
        rows=count(len(source.table) - len(parts), "row"),
    )


@section
def fit(source: Source) -> Survey:
    if not suits(source):
        stop("No parts of a whole and no coordinates were found. --composition and --coordinates name them.")
    given, views, marks = source.parameters, None, []
    if names := parts_of(source):
        try:
            views = two_views(source.table[names], given.coverage, given.row_level, given.seed)
        except InputError as error:
            say("The parts cannot be fitted by their log-ratios: {why}", why=error)
    if views is not None:
        _say_scope(source, views)
        counts = {"amounts": views.marked["Amounts"].sum(), "ratios": views.marked["Log-ratios"].sum()}
        counts["both"] = views.marked.all(axis=1).sum()
        text = "Of {rows}, the robust distance marks {amounts} by amounts and {ratios} by log-ratios."
        marks.append(
            fill(text + " The two views share {both}.", rows=count(len(views.parts), "row"), **counts)
        )
        record(marked_by=counts)
    if (local := most_regional(source, given.row_level)) is not None:
        text = "In {column}, the neighbours on the map mark {rows} that the column as a whole does not."
        marks.append(fill(text, column=local.column, rows=count(len(local.only_local), "row")))
        record(local_column=local.column, local_outliers=len(local.only_local))
    if not marks:
        stop(
            "That leaves nothing to show."
            if names
            else "The map has too few sites or measurements to compare."
        )
    rule_marks(
        "{marks} The level is {level} a row.", marks=Markup(" ".join(marks)), level=percent(given.row_level)
    )
    return Survey(source, views, local)


def _draw_map(ax: Axes, source: Source, marked: pd.Series, title: str) -> None:
    assert (place := source.roles.coordinates) is not None
    x, y = on_one_sheet(source.everything.loc[marked.index], place)
    to_scale(scatter(ax, x, y, marked, source.row_names(marked.index)), place.are_degrees)
    ax.set(
        xlabel=short_label(place.x), ylabel=short_label(place.y), title=f"{title}: {marked.sum():,} marked"
    )


@section
def show_two_views(survey: Survey) -> None:
    if (views := survey.views) is None:
        return
    say(
        "### Amounts against ratios\n\nA row that only its amounts mark has proportions that pass. It may "
        "be diluted, or in a skewed part's tail. A row that only its ratios mark may be ordinary in every "
        "amount: "
        "halving a trace hardly moves it on a linear scale, but counts as much as halving the largest part."
    )
    figure, ax = canvas(height=2.9)
    amounts, ratios = (views.distances[name] for name in views.distances)
    names, by = survey.source.row_names(amounts.index), views.marked
    scatter(ax, amounts.clip(FLOOR, CEILING), ratios.clip(FLOOR, CEILING), by["Log-ratios"], names, log="xy")
    cutoff_lines(ax, {"Cut-off": views.cutoffs["Amounts"]}, vertical=True)
    cutoff_lines(ax, {"Cut-off": views.cutoffs["Log-ratios"]})
    ax.set(xlabel="Squared robust distance by amounts", ylabel="By log-ratios")
    show_figure(
        figure,
        "Each row's two distances, with their cut-offs. The log-ratios mark the orange diamonds. The views "
        "disagree at the upper left and the lower right." + clipping_note(amounts, ratios),
        "Scatter plot of the robust distance by log-ratios against that by amounts.",
    )
    kinds = pd.Series(np.array(["Neither", "Amounts only", "Ratios only", "Both"])[by @ [1, 2]], by.index)
    largest = views.parts.columns.isin(views.parts.median().nlargest(_MOST_COLUMNS).index)
    medians = views.parts.loc[:, largest].groupby(kinds.rename("Marked by")).median()
    medians.insert(0, "Rows", kinds.value_counts(), allow_duplicates=True)
    which = "each part" if largest.all() else f"the {_MOST_COLUMNS} largest parts"
    order = [kind for kind in ("Neither", "Amounts only", "Ratios only", "Both") if kind in medians.index]
    show_table(medians.loc[order], f"What each view singles out: the median of {which}.")
    if len(only := ratios[kinds == "Ratios only"].nlargest(3).index):
        reasons = (
            f"{name}, whose {views.oddest_ratio(row)}"
            for row, name in zip(only, survey.source.row_names(only), strict=True)
        )
        say("Of those that only the ratios mark, the farthest: {rows}.", rows="; ".join(reasons))


@section
def show_marks_on_map(survey: Survey) -> None:
    if (views := survey.views) is None or survey.source.roles.coordinates is None:
        return
    say(
        "### The marks on a map\n\nNeither distance knows where a row lies, so the map is a check on both. "
        "Slips of the pen fall anywhere. Marks that gather in a district point to a cause there, such as its "
        "ground, or the team or laboratory that served it."
    )
    figure, axes = canvas(1, 2, height=3.3)
    for ax, name in zip(axes, views.marked, strict=True):
        _draw_map(ax, survey.source, views.marked[name], name)
    axes[1].set(ylabel="", yticklabels=[])
    show_figure(
        figure,
        "Where each view's marks lie, to scale. Orange diamonds are marked.",
        "Two maps of the rows, with the marks by amounts and by log-ratios.",
    )


@section
def show_local_outliers(survey: Survey) -> None:
    if (local := survey.local) is None:
        return
    source, rows = survey.source, local.rows
    say(
        "### Local outliers\n\nOf the {kind}, {column} goes most closely with its neighbours: "
        "the rank correlation is {r:.2f}. "
        + ("That is weak, so the neighbours add little here. " * bool(local.correlation < _WEAK))
        + "Each value gets two robust z-scores, {scale}one among all the values and one among all the "
        "departures from the neighbours. A score past {cutoff}, either way, is a mark.",
        column=local.column,
        kind="parts" if local.column in parts_of(source) else "measurements",
        r=local.correlation,
        scale=Markup("on a log scale: " if local.is_log else ""),
        cutoff=number(local.cutoff),
    )
    figure, (left, right) = canvas(1, 2, height=3.3)
    marked = pd.Series(rows.index.isin(local.only_local.index), rows.index)
    scatter(
        left,
        rows["nearby"],
        rows["value"],
        marked,
        source.row_names(rows.index),
        "xy" if local.is_log else "",
    )
    ends = rows["nearby"].quantile([0.01, 0.99])
    left.plot(ends, ends, color=INK, linewidth=0.8, linestyle=":")
    left.set(xlabel="Typical of its neighbours", ylabel=short_label(source.axis_label(local.column)))
    _draw_map(right, source, marked, "Only locally")
    show_figure(
        figure,
        f"Left: {local.column} against what its neighbours suggest; on the dotted line they agree. Orange "
        "diamonds are ordinary in the region, but not where they lie; other points far from the line are odd "
        "anywhere. Right: the same rows on the map.",
        f"A scatter plot of {local.column} against its neighbours' values, and a map of the local outliers.",
    )
    if len(first := local.only_local.head(_LISTED)):
        table = first.set_axis(pd.Index(list(source.row_names(first.index)), name="Row"))
        table.columns = pd.Index(["Value", "Neighbours", "Regional z", "Local z"])
        formats = dict.fromkeys(table.columns[2:], ".1f")
        show_table(table, f"The clearest local outliers in {local.column}.", formats)

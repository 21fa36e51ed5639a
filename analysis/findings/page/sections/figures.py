"""The findings page's figures, with their captions."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.pictures.curves import BAND
from analysis.findings.pictures.heat_map import HeatMap
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask, Positions
from analysis.notebook.page import show_figure
from analysis.phrases import count, listing, percent
from analysis.plots.blame import blame_figure
from analysis.plots.curves import Curves, curves_figure
from analysis.plots.findings import COLOURS, FLAGGED_ROW, NOTABLE_ROW, SETTLED_ROW, Expected, Labels, View
from analysis.plots.laboratories import TrialResults, trial_figure
from analysis.plots.picture import Picture, picture_figure
from analysis.plots.style import FLAGGED, NOTABLE, SETTLED

_MEANINGS = {FLAGGED: "orange is flagged", NOTABLE: "gold is worth a look", SETTLED: "grey is settled"}


def _part_of(screening: Screening, shown: int, rows: Positions) -> str:
    """As in "8 of the 27 flagged rows". Two tiers get no total, as the answer counts them apart."""
    if ranking.flagged(screening)[rows].any() and ranking.notable(screening)[rows].any():
        return f"{shown} of the {ranking.tiers_in_words(screening, rows)}"
    return f"{shown} of the {len(rows):,} {ranking.tiers_in_words(screening, rows)}"


def show_heat_map(screening: Screening, heat_map: HeatMap, settled: Mask) -> None:
    rows, residuals = heat_map.rows, heat_map.residuals
    undecided = ranking.undecided(screening, settled)
    caption = (
        "Which values are to blame. The stronger a cell's colour, the farther its value is from what "
        "was expected, which may be on a transformed scale."
    )
    if heat_map.blamed.notna().any():
        caption += " A box marks the value that is most to blame in its row."
    if heat_map.blamed.isna().any():
        caption += " A group is compared as a whole with the other rows, so its rows have no box."
    if heat_map.has_impossible_values:
        caption += " A value that breaks a rule, or looks like a code for missing, has the strongest colour."
    if residuals.isna().any(axis=None):
        caption += " A grey cell is missing, or took no part in the tests."
    parts = []
    if len(rows) < len(undecided):
        parts.append(_part_of(screening, len(rows), undecided))
    if residuals.shape[1] < screening.table.shape[1]:
        parts.append(f"{residuals.shape[1]} of the {screening.table.shape[1]:,} columns")
    if parts:
        caption += f" The figure shows {listing(parts)}."
    figure = blame_figure(
        residuals,
        screening.table.iloc[rows][residuals.columns],
        heat_map.blamed.tolist(),
        ranking.row_names(screening, rows),
        np.where(ranking.flagged(screening)[rows], FLAGGED_ROW, NOTABLE_ROW).tolist(),
    )
    show_figure(
        figure,
        caption,
        f"A heat map of {count(len(rows), 'row')} against {residuals.shape[1]} columns. Most often to "
        f"blame: {listing(ranking.most_blamed(screening, rows)[:3])}.",
    )


def _on_views(screening: Screening, views: Sequence[View]) -> str:
    marks = pd.concat([view.marks for view in views])
    undecided = marks.index[marks != SETTLED_ROW].to_numpy(dtype=int)
    rows = (
        "settled rows" if len(marks) and not len(undecided) else ranking.tiers_in_words(screening, undecided)
    )
    if any(view.reference is not None for view in views):
        caption = "The new rows among those of the reference (dots)"
    else:
        caption = f"The {rows}" + ("" if ranking.named(screening).any() else ", none of them flagged,")
        caption += " among the others of their group" if views[0].title else " among the others"
    is_by_row = all(view.x.name is None for view in views)
    return caption + (", in the order of the file." if is_by_row else ", in the columns that show them best.")


def on_colours(colours: Collection[str]) -> str:
    said = [meaning for colour, meaning in _MEANINGS.items() if colour in colours]
    return f"{listing(said).capitalize()}." if said else ""


def show_picture(screening: Screening, picture: Picture, labels: Labels) -> None:
    """Show scatter plots, run charts and batches as one figure; nothing if there are none."""
    views, charts, batches = picture
    if not any(picture):
        return
    plots = [*views, *(chart.view for chart in charts)]
    colours = {COLOURS[mark] for view in plots for mark in view.marks.unique()}
    colours |= {FLAGGED for each in batches if each.flagged.any()}
    pairs = listing(
        f"{view.y.name} against {'row number' if view.x.name is None else view.x.name}" for view in views
    )
    in_time, shifted = (
        listing(dict.fromkeys(chart.view.y.name for chart in charts)),
        listing(each.column for each in batches),
    )
    sentences = {
        _on_views(screening, views) if views else "": views,
        "On a dotted line, a value is just as expected.": any(
            isinstance(view.x.name, Expected) for view in views
        ),
        f"The values of {in_time} over time.": charts,
        "The band is the 95% prediction interval of each value, fitted without that value.": any(
            c.band for c in charts
        ),
        "A dashed line marks where a shift starts.": any(len(chart.starts) for chart in charts),
        f"The batch beside the reference, in {shifted}.": batches,
        "A cross marks the median and the interquartile range.": batches,
        on_colours(colours): colours & _MEANINGS.keys(),
        f"Some leading rows bear their {'ids or ' if ranking.has_ids(screening) else ''}row numbers.": views,
        "Note the logarithmic scales.": any(view.log for view in plots),
    }
    described = {
        f"Scatter plots of {pairs}, with the leading rows marked.": views,
        f"Run charts of {in_time}.": charts,
        f"Strip plots of {shifted} in the reference and in the batch.": batches,
    }
    caption, alt = (
        " ".join(text for text, applies in each.items() if applies) for each in (sentences, described)
    )
    show_figure(picture_figure(picture, labels), caption, alt)


def show_trial(trial: TrialResults) -> None:
    drawn = trial.results[trial.results["material"].isin(trial.materials)]
    materials = trial.results["material"].nunique()
    which = "each material" if materials > 1 else "the material"
    if len(trial.materials) < materials:
        which = f"{len(trial.materials)} of the {materials:,} materials"
    caption = (
        f"The laboratories' results on {which}. A biased laboratory lies away from the dotted median, and "
        f"an imprecise one is spread out. {on_colours(set(drawn['mark'].map(COLOURS)))}"
    )
    if trial.off_the_scale:
        lie = count(trial.off_the_scale, "lies", "lie")
        caption += f" Of the results that you left out, {lie} off the scale."
    show_figure(
        trial_figure(trial), caption.strip(), f"Results by laboratory, on {listing(trial.materials)}."
    )


def show_curves(screening: Screening, curves: Curves, settled: Mask) -> None:
    """Show the leading rows of a table whose columns are in order."""
    rows = ranking.undecided(screening, settled)
    if len(curves.values) < len(rows):
        which = _part_of(screening, len(curves.values), rows)
    else:
        which = (
            "The settled rows"
            if SETTLED in curves.colours
            else f"The {ranking.tiers_in_words(screening, rows)}"
        )
    show_figure(
        curves_figure(curves),
        f"{which} as curves. {on_colours(curves.colours) or 'None is flagged.'} The upper plot has them "
        f"beside the band that holds {percent(BAND[-1] - BAND[0])} of the other rows. The lower plot has "
        "each value's residual, given the rest of its row, which can show a smaller departure.",
        f"Curves of {listing(curves.values.index, 3)} across {curves.values.shape[1]:,} columns.",
    )

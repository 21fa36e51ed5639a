"""Which pictures a verdict gets. The first one shows the findings that lead the answer, and any shift."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.panels import pictured
from analysis.findings.pictures.curves import curves_of
from analysis.findings.pictures.shifts import comparisons, is_in_time, run_charts
from analysis.findings.pictures.trial import trial_results
from analysis.findings.pictures.views import labels_of, telling_views, with_settled
from analysis.findings.result import Screening
from analysis.findings.words.answer import LEADING_FINDINGS
from analysis.methods.matrix import Mask, Positions
from analysis.plots.curves import Curves
from analysis.plots.findings import Labels
from analysis.plots.laboratories import TrialResults
from analysis.plots.picture import Picture

_USUAL_VIEWS = 2  # to a line


@dataclass(frozen=True)
class Pictures:
    screening: Screening  # the table that is drawn: of a long one, a panel
    settled: Mask  # of its rows
    labels: Labels
    trial: TrialResults | None  # this and the curves come before all else
    curves: Curves | None
    first: Picture
    further: Picture


def _leading_cells(screening: Screening, leaders: Positions) -> dict[int, Hashable]:
    """Return the column to blame, by the first row of each leading finding that has a number to draw."""
    rows = leaders[ranking.named(screening)[leaders]]
    heads = rows[np.unique(ranking.finding_numbers(screening, rows), return_index=True)[1]]
    cells = [
        (row, column)
        for row, column in zip(heads.tolist(), screening.rows["top_variable"].iloc[heads], strict=True)
        if column in screening.table and pd.notna(screening.table[column].iloc[row])
    ]
    return dict(cells[:LEADING_FINDINGS])


def pictures_of(screening: Screening, settled: Mask, axis: Callable[[Any], str] = str) -> Pictures:
    """The `settled` rows give way to the others. `axis` labels a column."""
    trial = trial_results(screening, settled)
    screening, settled = pictured(screening, settled)
    leaders = ranking.leaders(screening, settled)
    labels = labels_of(screening, leaders, axis)
    if trial is not None:
        return Pictures(screening, settled, labels, trial, None, Picture(), Picture())
    cells = _leading_cells(screening, leaders)
    curves = curves_of(screening, leaders, settled)
    charts = [
        replace(chart, view=with_settled(chart.view, settled))
        for chart in run_charts(screening, leaders, cells)
    ]
    batches = comparisons(screening, settled)
    owed = {row: column for row, column in cells.items() if not is_in_time(screening, row, column)}
    first, further = telling_views(screening, leaders, {} if curves else owed)
    first = [with_settled(view, settled) for view in first]
    further = [with_settled(view, settled) for view in further]
    if charts:  # which show a lone column better than its row numbers do
        further = [view for view in further if view.x.name is not None]
    room = 0 if curves or charts or batches else max(_USUAL_VIEWS - len(first), 0)
    return Pictures(
        screening,
        settled,
        labels,
        None,
        curves,
        Picture(first + further[:room], charts, batches),
        Picture(further[room:][:_USUAL_VIEWS]),
    )

"""The scatter plots of a verdict: which rows are drawn, against what, and with which names."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.pictures.pairs import telling_pairs
from analysis.findings.result import Screening
from analysis.findings.scope import Scope, scopes_of, whole_scope
from analysis.methods.matrix import Mask, Positions
from analysis.methods.univariate.estimators import skewness
from analysis.phrases import label_text, noun_of
from analysis.plots.findings import (
    FLAGGED_ROW,
    GROUP_ROW,
    MARKERS,
    NEW_ROW,
    NOTABLE_ROW,
    SETTLED_ROW,
    Expected,
    Labels,
    View,
)
from analysis.plots.points import MOST_BULK_POINTS, MOST_FLAGGED_POINTS, MOST_NAMED_POINTS, thinned
from analysis.plots.style import short_label
from analysis.tables.columns.places_and_parts import is_map_on_its_side

MOST_VIEWS = 4
_MOST_BLAMED = 6  # columns tried on the vertical axis
_BULK_SAMPLE = 1_000
_FEWEST_ROWS_APART = 15  # a smaller group makes no cloud of its own
_LEAST_EXPLAINED = 0.4  # the spread of a column's expected values over its own, for them to be worth an axis
_LONGEST_TAG = 16


def suits_log_axis(values: pd.Series) -> bool:
    """A transformation can also mend a tail to the left, which a logarithm would make worse."""
    sample = values[np.isfinite(values)]
    return len(sample) > 2 and sample.min() > 0 and abs(skewness(np.log(sample))) < abs(skewness(sample))


def _expected(scope: Scope, columns: list[Hashable], rows: Positions) -> pd.DataFrame:
    """Return the median that was expected in `rows`, for those `columns` that depend on anything."""
    _, _, medians = scope.screening._ranges(rows)
    expected = pd.DataFrame(medians, rows, scope.screening.table.columns)[columns]
    plain = rows[~ranking.flagged(scope.screening)[rows]]
    explained = expected.loc[plain].std() / scope.table.loc[plain, columns].std()
    return expected.loc[:, explained > _LEAST_EXPLAINED].rename(columns=Expected)


def marks_of(screening: Screening, rows: Positions, leaders: Positions) -> pd.Series:
    """Give those of `rows` that are findings their keys of MARKERS. Of a crowd, a sample will do."""
    rows = rows[ranking.named(screening)[rows]]
    rows = np.union1d(thinned(rows, MOST_FLAGGED_POINTS), np.intersect1d(leaders, rows))
    groups = GROUP_ROW + screening.rows["cluster"].iloc[rows].astype("str").set_axis(rows)
    return groups.where(groups.isin(MARKERS), FLAGGED_ROW).mask(ranking.notable(screening)[rows], NOTABLE_ROW)


def with_settled(view: View, settled: Mask) -> View:
    """Take the colour of its tier from each row that has a decision."""
    is_settled = settled[view.marks.index.to_numpy(dtype=int)] & (view.marks != NEW_ROW)
    return replace(view, marks=view.marks.mask(is_settled, SETTLED_ROW))


def _marks(scope: Scope, leaders: Positions) -> pd.Series:
    """Against a reference, the other new rows are marked too."""
    rows = scope.fit.positions
    marks = marks_of(scope.screening, rows, leaders)
    if scope.fit.reference is None:
        return marks
    others = rows[~ranking.named(scope.screening)[rows]]
    return pd.concat([marks, pd.Series(NEW_ROW, thinned(others, _BULK_SAMPLE))])


def _row_numbers(scope: Scope) -> pd.Series:
    labels, positions = scope.screening.rows.index, scope.table.index
    return pd.Series(labels.to_numpy()[positions] if labels.dtype.kind in "iu" else positions, positions)


@np.errstate(all="ignore")  # wild values overflow
def _views_of(
    scope: Scope, leaders: Positions, owed: dict[int, Hashable], most: int
) -> tuple[list[View], list[View]]:
    screening, table, reference = scope.screening, scope.table, scope.fit.reference
    owed = {row: column for row, column in owed.items() if row in leaders}
    sample = thinned(
        np.setdiff1d(scope.fit.positions[~scope.flagged], leaders, assume_unique=True), _BULK_SAMPLE
    )
    bulk = (
        table.loc[sample]
        if reference is None
        else reference.take(thinned(np.arange(len(reference)), _BULK_SAMPLE))
    )
    logged = [name for name in scope.fit.transforms if suits_log_axis(bulk[name])]
    named = dict.fromkeys(
        [*owed.values(), *screening.rows["top_variable"].iloc[leaders], *screening.shifts["column"]]
    )
    blamed = [name for name in named if name in table][:_MOST_BLAMED] or [table.columns[0]]
    expected = pd.DataFrame(index=table.index[:0])
    if reference is None:
        leading = ranking.leading(screening)[:MOST_NAMED_POINTS]
        leading = leading[np.isin(leading, scope.fit.positions)]
        rows = np.unique(
            np.concatenate([thinned(scope.fit.positions, MOST_BULK_POINTS), sample, leading, leaders])
        )
        # A look's range may ignore its row, so a column that only looks blame gets a plain pair.
        of_flags = set(screening.rows["top_variable"].iloc[leaders[~ranking.notable(screening)[leaders]]])
        columns = [name for name in blamed if name in of_flags or table.shape[1] == 1]
        expected = _expected(scope, columns, rows)
        logged += [name for name in expected if name.column in logged]

    def as_drawn(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.join(expected)
        frame[logged] = np.log(frame[logged].clip(lower=0))
        return frame

    def across(name: Hashable | None) -> pd.Series:
        if name is None:
            return _row_numbers(scope)
        return expected[name].reindex(table.index) if isinstance(name, Expected) else table[name]

    def view(x: Hashable | None, y: Hashable) -> View:
        if x in table and is_map_on_its_side(x, y):
            return view(y, x)
        tagged = ranking.blaming(screening, leaders, [name for name in (x, y) if name in table])
        return View(
            x=across(x),
            y=table[y],
            marks=marks,
            tagged=tagged if len(tagged) else leaders,
            log="x" * (x in logged) + "y" * (y in logged),
            reference=None if reference is None or x is None else reference[[x, y]],
            title=scope.name,
        )

    marks = _marks(scope, leaders)
    first, further = telling_pairs(as_drawn(bulk), as_drawn(table.loc[leaders]), blamed, owed, most)
    return [view(*pair) for pair in first], [view(*pair) for pair in further]


def _scopes_to_draw(screening: Screening, leaders: Positions) -> list[Scope]:
    """Return the groups of the first `leaders`, or the whole table if one of those is too small to draw."""
    ranks = np.full(len(screening.rows), len(leaders))
    ranks[leaders] = np.arange(len(leaders))
    by_rank = {ranks[scope.fit.positions].min(): scope for scope in scopes_of(screening)}
    scopes = [by_rank[rank] for rank in sorted(by_rank)[:MOST_VIEWS] if rank < len(leaders)]
    clouds = (scope.fit.positions if scope.fit.reference is None else scope.fit.reference for scope in scopes)
    return scopes if min(map(len, clouds)) >= _FEWEST_ROWS_APART else [whole_scope(screening)]


def telling_views(
    screening: Screening, leaders: Positions, owed: dict[int, Hashable]
) -> tuple[list[View], list[View]]:
    """Return plots of the `owed` cells, given as a column by a row's position, and a few further ones.

    They show the ranked `leaders`, each among the rows that it was judged against.
    """
    scopes = _scopes_to_draw(screening, leaders) if screening.table.shape[1] else []
    found = [
        _views_of(scope, leaders[np.isin(leaders, scope.fit.positions)], owed, MOST_VIEWS // len(scopes))
        for scope in scopes
    ]
    return [view for first, _ in found for view in first], [view for _, further in found for view in further]


def _tag(row_id: str, label: Hashable) -> str:
    """An id of several parts cannot be cut short without losing one."""
    has_room = len(row_id) <= _LONGEST_TAG or ", " not in row_id
    return short_label(row_id if row_id and has_room else label_text(label), _LONGEST_TAG)


def labels_of(screening: Screening, leaders: Positions, axis: Callable[[Any], str]) -> Labels:
    """Tag the `leaders` with their ids, or else their numbers, and name the rows that a page holds."""
    named = ranking.detailed(screening)
    tags = zip(ranking.ids_at(screening, leaders), screening.rows.index[leaders], strict=True)
    return Labels(
        names=pd.Series(ranking.row_names(screening, named), named, dtype=object),
        tags=pd.Series([_tag(row_id, label) for row_id, label in tags], leaders),
        axis=axis,
        noun=noun_of(screening.rows.index),
    )

"""How closely the rows of a category's levels agree, beside the spread of the whole table."""

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.screening.table.categories import Category
from analysis.screening.table.measurements import Measurements

SEEN_ROWS = 5_000
MOST_FACTORS = 8  # that are tried
_FEWEST_FREEDOMS = 5.5  # three triplicates, or six pairs
_LEAST_REPLICATED = 0.05  # of the rows, as where a laboratory repeats one sample in twenty
_LEAST_DIFFERING = 0.25  # of the rows; a column with fewer describes the levels, unless coarsely rounded
_COARSE = 0.05  # rounding over the column's spread
_TELLING = 0.5  # closeness, multiplied over the columns; set on simulations


def within_levels(category: Category, data: Measurements) -> tuple[Positions, Floats, Floats]:
    """Return some rows of levels with several, their values, and how far those lie from their level."""
    codes, is_trusted = category.codes, data.is_trusted
    sizes = np.bincount(codes[is_trusted] + 1, minlength=category.size + 1)[1:]
    levels = np.flatnonzero(sizes > 1)
    if sizes[levels].sum() < _LEAST_REPLICATED * is_trusted.sum():
        levels = levels[:0]
    levels = levels[:: 1 + min(sizes[levels].sum() // SEEN_ROWS, len(levels) // 100)]
    rows = np.flatnonzero(is_trusted & np.isin(codes, levels))
    rows = rows[:: 1 + len(rows) // (2 * SEEN_ROWS)]
    points, deviations = (
        data.transformed(rows).clip(*data.fences),
        np.full((len(rows), len(data.columns)), np.nan),
    )
    own = np.unique(codes[rows], return_inverse=True)[1]
    for position, column in enumerate(data.columns):
        is_seen = ~np.isnan(points[:, position]) & ~column.is_usual(data.values[rows, position])
        counts = np.bincount(own, is_seen)[own]
        is_seen &= counts > 1
        if (
            column.is_modelled
            and data.is_free[position]
            and (1 - 1 / counts[is_seen]).sum() > _FEWEST_FREEDOMS
        ):
            cells, at, counts = points[is_seen, position], own[is_seen], counts[is_seen]
            misses = cells - np.bincount(at, cells)[at] / counts
            deviations[is_seen, position] = misses * np.sqrt(counts / (counts - 1))
    return rows, points, deviations


def closeness(category: Category, data: Measurements) -> Floats:
    """Return each column's spread within levels over its whole spread.

    A column has NaN if it cannot tell, or if it only describes the levels and so hardly differs within one.
    """
    ratios, (_, points, deviations) = (
        np.full(len(data.columns), np.nan),
        within_levels(category, data),
    )
    for position in np.flatnonzero(~np.isnan(deviations).all(axis=0)):
        is_seen = ~np.isnan(deviations[:, position])
        cells, sizes = points[is_seen, position], np.abs(deviations[is_seen, position])
        within, whole = np.quantile([sizes, np.abs(cells - np.median(cells))], 0.6, axis=1)
        rounding = data.columns[position].typical_step / 4
        if (sizes > 1e-9).mean() > _LEAST_DIFFERING or (sizes.max() > 1e-9 and rounding > _COARSE * whole):
            ratios[position] = min(max(within, rounding, 1e-4) / max(whole, 1e-4), 1)
    return ratios


def looseness(ratios: Floats) -> float:
    return float(np.nansum(np.log(ratios)))


def telling_grouping(data: Measurements) -> Category | None:
    """Return the category that accounts for most of the table's spread, if it accounts for much."""
    categories = data.labelled
    scores = [looseness(closeness(category, data)) for category in categories[:MOST_FACTORS]]
    return categories[int(np.argmin(scores))] if min(scores, default=0) < np.log(_TELLING) else None

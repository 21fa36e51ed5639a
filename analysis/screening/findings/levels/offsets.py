"""Which levels of a category read high or low, beside all its others.

The judge takes a category's differences as ordinary, so no cell of such a level looks odd. Here the levels'
offsets are a small sample of their own, and each is tested against the rest.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.grubbs import by_the_others, ordinary
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import student_p_values
from analysis.screening.designs.replicates import crossed
from analysis.screening.table.categories import UNKNOWN, Category
from analysis.screening.table.measurements import MOST_COLUMNS, Measurements
from analysis.screening.table.sampling import drawn
from analysis.tables.columns.names import says_source


class _Bar(NamedTuple):
    fewest_levels: int
    fewest_rows: int  # of a level. A few rows that share a label of any name are one sample's replicates
    level: float  # with Bonferroni's allowance for the levels and columns
    least_offset: float  # in SDs of the other levels' rows
    least_lead: float  # times the farthest other level's offset
    most_share: float  # of the column's variance, that differences among the other levels may make up


# Laboratories and interviewers ought to agree. Countries and species need not, so one of those is named only
# if all the others do, in a column without ties. 1% is ISO 5725-2's level; the rest is set on real tables.
_OF_SOURCES, _OF_OTHERS = _Bar(5, 2, 0.01, 0.5, 1.5, 1), _Bar(8, 7, 1e-4, 2, 3, 0.1)
_SEEN_ROWS, _MOST_CATEGORIES = 10_000, 6  # past these the search costs more than it finds
_CLIP = 2.5  # a row counts up to this many mean deviations from its level's median, which is two SDs
_SHARED_BY = 3  # levels, for a material's median to owe little to any one of them
_LEAST_GAIN = 0.75  # of the mean deviation, for a material to matter
_EVEN = 0.8  # the rarest value's count over the commonest's, for a column of numbers to number materials


class Offset(NamedTuple):
    """A level's offset in one column. The arrays are by seen row, and on the column's transformed scale."""

    category: Category
    code: int
    column: int
    p_value: float
    alike: list[Hashable]  # the categories within whose levels rows were compared
    rows: Positions
    centres: Floats  # what each row would read at a typical level
    size: float
    is_ordinary: Mask  # by level
    spread: float  # of the ordinary levels' rows about their centres


def _is_material(data: Measurements, category: Category, rows: Positions) -> bool:
    if category.column is None:
        return category in data.labelled
    counts = np.bincount(category.codes[rows] + 1, minlength=2)[1:]
    return bool(counts.min() >= _EVEN * counts.max())


def _centres(
    points: pd.DataFrame, codes: Positions, materials: list[Category]
) -> tuple[pd.DataFrame, dict[Hashable, Mask]]:
    """One sweep of a median polish. Also marks, for each material, the columns in which it matters."""
    misses, matters = points - points.median(), {}
    for material in materials:
        name, own = material.name, material.codes[points.index]
        if crossed(own, codes).max() + 1 >= _SHARED_BY * len(pd.unique(own)):
            left = misses - misses.groupby(own).transform("median")
            matters[name] = (left.abs().mean() < _LEAST_GAIN * misses.abs().mean()).to_numpy()
            matters[name] = matters[name] & (points.columns != material.column)
            misses = misses + (left - misses) * matters[name]
    return points - misses, matters


def _offsets(misses: pd.DataFrame, codes: Positions, size: int) -> tuple[Floats, Floats, Floats]:
    """Return the levels' clipped means and counts (size, p), and each column's variance within levels."""
    medians = misses.groupby(codes).transform("median")
    reach = _CLIP * (misses - medians).abs().mean().to_numpy()
    clipped = (medians + np.clip((misses - medians).to_numpy(), -reach, reach)).groupby(codes)
    counts = clipped.count().reindex(range(size), fill_value=0).to_numpy()
    means = clipped.mean().reindex(range(size)).to_numpy()
    return means, counts, clipped.var().mean().to_numpy()


def _tested(offsets: Floats, errors: Floats, bar: _Bar) -> tuple[Floats, Mask]:
    """Return the p-value of each level that is far clear of the rest, and mark that rest.

    `errors` are the offsets' own variances, so that a small level must lie farther out.
    """
    is_ordinary = ~np.isnan(offsets)
    usual = float(np.median(errors[is_ordinary]))
    is_ordinary[is_ordinary] = ordinary(offsets[is_ordinary], level=bar.level)
    centres, spreads, freedom = by_the_others(offsets, offsets[is_ordinary], is_ordinary)
    spreads = np.sqrt(np.maximum(spreads**2, usual) + np.maximum(errors - usual, 0))
    misses = np.abs(offsets - centres)
    is_clear = misses > bar.least_lead * np.abs(offsets[is_ordinary] - offsets[is_ordinary].mean()).max()
    return np.where(is_clear & ~is_ordinary, student_p_values(misses / spreads, freedom), 1), is_ordinary


def _of_category(
    data: Measurements, category: Category, points: pd.DataFrame, materials: list[Category]
) -> Iterator[Offset]:
    points = points[category.codes[points.index] != UNKNOWN]
    rows, bar = points.index.to_numpy(), _OF_SOURCES if says_source(category.name) else _OF_OTHERS
    codes = category.codes[rows]
    if (np.bincount(codes) >= bar.fewest_rows).sum() < bar.fewest_levels:
        return
    centres, matters = _centres(points, codes, [each for each in materials if each is not category])
    means, counts, within = _offsets(points - centres, codes, category.size)
    for j, column in enumerate(points.columns):
        is_large = counts[:, j] >= bar.fewest_rows
        offsets, levels = np.where(is_large, means[:, j], np.nan), int(is_large.sum())
        if levels < bar.fewest_levels or (bar is _OF_OTHERS and data.columns[column].why_tied):
            continue
        variance = within[j] + data.columns[column].typical_step ** 2 / 12
        p_values, is_ordinary = _tested(offsets, variance / counts[:, j], bar)
        p_values *= levels * points.shape[1]
        if bar is _OF_OTHERS and is_ordinary.sum() < levels - 1:
            continue
        for code in np.flatnonzero(p_values < bar.level).tolist():
            middle, between = offsets[is_ordinary].mean(), offsets[is_ordinary].var(ddof=1)
            spread = float(np.sqrt(variance + between))
            surplus = between - np.mean(variance / counts[is_ordinary, j])
            do_agree = surplus <= bar.most_share * points[column][is_ordinary[codes]].var()
            own, offset = centres[column].to_numpy() + middle, offsets[code] - middle
            is_shared = ((points[column] - own)[codes == code].dropna() / offset > 0.5).mean() > 0.5
            if do_agree and is_shared and abs(offset) > bar.least_offset * spread:
                alike = [name for name, columns in matters.items() if columns[j]]
                yield Offset(
                    category,
                    code,
                    column,
                    p_values[code],
                    alike,
                    rows,
                    own,
                    offset,
                    is_ordinary,
                    spread,
                )


def offsets_apart(data: Measurements) -> list[Offset]:
    """Return the offsets that stand apart, the clearest first. The user's groups and times may differ."""
    exempt = [data.roles.group, *data.roles.groups, *data.roles.times]
    categories = [c for c in data.labelled if c.name not in exempt and c.size >= _OF_SOURCES.fewest_levels]
    if not categories:
        return []
    rows = drawn(data.lots[: data.rows], _SEEN_ROWS)
    materials = [each for each in data.categories if _is_material(data, each, rows)][:_MOST_CATEGORIES]
    columns = [j for j, each in enumerate(data.columns) if each.is_modelled and data.is_free[j]][
        :MOST_COLUMNS
    ]
    if not columns:
        return []
    points = pd.DataFrame({j: data.columns[j].transform(data.measured(j, rows)) for j in columns}, rows)
    categories.sort(key=lambda each: not says_source(each.name))
    found = (_of_category(data, each, points, materials) for each in categories[:_MOST_CATEGORIES])
    return sorted((offset for each in found for offset in each), key=lambda offset: offset.p_value)

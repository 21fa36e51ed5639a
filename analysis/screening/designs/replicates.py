"""Finding the design in a table's categories: samples with replicates."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.phrases import listing
from analysis.screening.designs.closeness import MOST_FACTORS, SEEN_ROWS, closeness, looseness, within_levels
from analysis.screening.table import cleaning
from analysis.screening.table.categories import MOST_LEVELS, UNKNOWN, Category, crossed, effects, of_labels
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.sampling import Sample, take_sample
from analysis.screening.thresholds import FEWEST_ROWS
from analysis.tables.columns.kinds import FREE_TEXT
from analysis.tables.columns.names import says_reading, says_sample

# The spread within levels over that of the whole column. Set on simulations and on real tables.
_CLOSE = 0.35  # replicates agree at least this well
_VERY_CLOSE = 0.05  # in large levels, or in a minority of the columns, only this tells replicates
_MOST_REPLICATES = 6  # in the typical level
_LEAST_GAIN = 0.7  # for a further factor to split the samples
_FEWEST_SAMPLES = 12  # for one row of each to show a lone column's distribution
# Past these the search costs more than it finds.
_MOST_COLUMNS = 100
_MOST_CROSSED = 3
_MOST_IDS = 200_000

_PLAINLY_BALANCED = 0.8  # the share of levels with one size, where no name says that they are samples
_BALANCED = 0.6  # the share of a numeric column's values that must repeat equally often for it to be a design


@dataclass(frozen=True)
class Replicates:
    """The levels of `category` are samples, whose rows agree closely in these `columns`."""

    category: Category
    factors: list[Hashable]  # the columns that name the sample
    columns: list[int]
    is_whole: bool  # whether those are most of the columns that differ within samples at all


def _designed(data: Measurements) -> Iterator[Category]:
    """Yield the numeric columns whose values repeat as those of doses or sample numbers do."""
    for position, values in enumerate(data.values.T):
        counts = np.unique(values[:SEEN_ROWS], return_counts=True)[1]
        if len(counts) > 1 and np.bincount(counts)[2:].max(initial=0) >= _BALANCED * len(counts):
            codes, levels = pd.factorize(values, sort=True)
            yield Category(data.names[position], codes, len(levels), position)


def _repeated_ids(data: Measurements) -> Iterator[Category]:
    """Yield the ids that repeat too seldom to be a category, as where one sample in ten is run twice."""
    table = data.table
    roles = data.roles
    for name in sorted(roles.left_out.keys() - {*roles.categories, *roles.groups, *roles.times}, key=str):
        if says_sample(name) and len(table) <= _MOST_IDS and table[name].dropna().duplicated().any():
            with suppress(InputError):
                yield of_labels(name, cleaning.labels(table, data.reference, [name]))


def _most(is_close: Mask, ratios: Floats) -> bool:
    return bool(2 * is_close.sum() > np.isfinite(ratios).sum())


def _crossing(first: Category, second: Category, name: str) -> Category:
    """Any labels, crossed often enough, leave a few like rows together. In a design, most have company."""
    codes = crossed(first.codes, second.codes)
    is_design = (np.bincount(codes)[codes] > 1).mean() >= _BALANCED
    is_known = (first.codes >= 0) & (second.codes >= 0) & is_design
    return Category(name, np.where(is_known, codes, UNKNOWN), int(codes.max()) + 1)


def _without_blocks(
    category: Category, columns: Positions, others: list[Category], data: Measurements
) -> Positions:
    """Rows are no replicates if their differences go with another factor, such as before and after."""
    within = within_levels(category, data)
    blocks = [other.codes[within.rows] for other in others if other.size <= MOST_LEVELS]
    return columns[~effects(blocks, within.residuals[:, columns]).any(axis=0)]


def _tells_apart(category: Category, column: pd.Series) -> bool:
    """Whether `column` differs within most levels of `category`."""
    values = pd.factorize(column.astype("str"))[0]
    codes = category.codes[: len(values)]
    levels = len(np.unique(codes))
    return bool(2 * (crossed(codes, values).max() + 1 - levels) > levels)


def _is_plain_design(category: Category, sizes: Positions, data: Measurements) -> bool:
    """Whether levels of any name are samples: they have one small size, and their rows are interchangeable.

    Rows that agree for another reason, as a model's cars or a seed's teams do, fail one or the other.
    """
    counts = np.bincount(sizes[sizes > 0])
    if not 1 < counts.argmax() <= _MOST_REPLICATES or counts.max() < _PLAINLY_BALANCED * counts.sum():
        return False
    labels = [name for name in data.roles.left_out if name in data.table and not says_reading(name)]
    # A number that only counts the rows says nothing about them.
    telling = [
        name for name in labels if name in data.roles.times or data.table[name].dtype.kind not in "fiu"
    ]
    return not any(_tells_apart(category, data.table[name]) for name in telling)


def find_replicates(data: Measurements, times: list[Hashable]) -> Replicates | None:
    """Find the factor, or the crossing of a few, within whose levels some columns agree most closely.

    `times` are the parts of a date, whose months are no samples.
    """
    if len(data.columns) > _MOST_COLUMNS or not data.parameters.may_guess("replicates"):
        return None
    labelled = [
        category
        for category in data.labelled
        if category.name not in times and data.roles.left_out.get(category.name) != FREE_TEXT
    ]
    factors = list(islice(chain(labelled, _repeated_ids(data), _designed(data)), MOST_FACTORS))
    best = None
    names: list[Hashable] = []
    ratios = np.ones(len(data.columns))
    for _ in range(min(len(factors), _MOST_CROSSED)):
        candidates = [
            factor if best is None else _crossing(best, factor, listing([*names, factor.name]))
            for factor in factors
        ]
        found = [closeness(candidate, data) for candidate in candidates]
        place = int(np.argmin(list(map(looseness, found))))
        # A first factor may tell little by itself, as a gene does without its sample.
        if best is not None and not (found[place] < _LEAST_GAIN * np.nan_to_num(ratios, nan=1)).any():
            break
        best = candidates[place]
        ratios = found[place]
        names.append(factors.pop(place).name)
    if best is None or not (ratios <= _CLOSE).any():
        return None
    sizes = np.bincount(best.codes[data.is_trusted] + 1)[1:]
    is_close = np.zeros(len(ratios), dtype=bool)
    is_close[_without_blocks(best, np.flatnonzero(ratios <= _CLOSE), factors, data)] = True
    if np.median(sizes[sizes > 1]) > _MOST_REPLICATES or not _most(is_close, ratios):
        is_close &= ratios <= _VERY_CLOSE
    if not is_close.any() or (sizes > 1).sum() < 3:
        return None
    is_whole = _most(is_close, ratios)
    if not any(map(says_sample, names)) and not (is_whole and _is_plain_design(best, sizes, data)):
        return None
    return Replicates(best, names, np.flatnonzero(is_close).tolist(), is_whole)


def sample_by_level(design: Replicates, data: Measurements) -> Sample:
    """Replicates are no copies, but neither are they new samples: the most typical one stands for the rest.

    Otherwise they would vouch for each other, and every sample without any would look odd.
    """
    codes = design.category.codes
    values = data.values
    is_trusted = data.is_trusted
    fewest = _FEWEST_SAMPLES if len(design.columns) == 1 else FEWEST_ROWS + 1
    if not design.is_whole or design.category.size < fewest:
        return take_sample(values, data.random_keys, is_trusted, has_copies=False)
    levels = np.where(codes == UNKNOWN, design.category.size + np.arange(len(codes)), codes)[is_trusted]
    points = pd.DataFrame(data.transformed(np.flatnonzero(is_trusted))[:, design.columns])
    # The slight pull to the table's centre decides between the two of a pair.
    centres = (1 - 1e-6) * points.groupby(levels).transform("median")
    distances = (points - centres).abs().fillna(1).sum(axis=1)
    stand_ins = np.arange(len(codes))
    stand_ins[is_trusted] = stand_ins[is_trusted][distances.groupby(levels).transform("idxmin")]
    is_stand_in = is_trusted & (stand_ins == np.arange(len(codes)))
    sample = take_sample(values, data.random_keys, is_stand_in, has_copies=False)
    return replace(sample, place=sample.place[stand_ins])

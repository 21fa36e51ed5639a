"""Columns that sort the rows into levels: text, the user's groups, and numbers with few values."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.screening.table.columns import Column

UNKNOWN = -1
POPULATION = object()  # the name of the category that gaps in the measurements make, and no column
MOST_LEVELS = 60  # with a coefficient each; beyond that a level's other rows serve as one predictor
_ROWS_A_NUMERIC_LEVEL = 4
_EFFECT_LEVEL = 0.01  # of the F test that lets a category in
_EXPLAINED_SHARE = 0.7  # of the way from chance to certainty; set on real tables


@dataclass(frozen=True, eq=False)
class Category:
    """Each row's level, from 0, or UNKNOWN. `column` is the measurement that it was read from, if any."""

    name: Hashable
    codes: Positions
    size: int
    column: int | None = None

    @cached_property
    def is_alone(self) -> Mask:
        """Mark the rows that share their level with no other."""
        return (self.codes == UNKNOWN) | (np.bincount(self.codes + 1)[self.codes + 1] == 1)


def of_labels(name: Hashable, labels: pd.Series) -> Category:
    """Levels that differ only in case or spacing are one. The rows' order does not affect the codes."""
    codes, spellings = pd.factorize(labels)
    folded = pd.Series(spellings).str.strip().str.casefold()
    merged, levels = pd.factorize(folded.where(folded != ""), sort=True)
    return Category(name, np.append(merged, UNKNOWN)[codes].astype(np.int32), len(levels))


def of_numbers(name: Hashable, position: int, column: Column, values: Floats) -> Category | None:
    """A stack against the other values, or a few repeated values, such as doses or coded species."""
    if column.is_modelled and len(column.usual):
        codes = np.arange(1, len(column.usual) + 1) @ (values == column.usual[:, None])
        return Category(name, np.where(np.isnan(values), UNKNOWN, codes), len(column.usual) + 1, position)
    levels = column.distinct
    is_whole = bool((np.diff(levels) > 0.999 * column.step).all())
    most = min(MOST_LEVELS, len(column.measured) / _ROWS_A_NUMERIC_LEVEL)
    if len(levels) != 2 and not (2 < len(levels) <= most and (is_whole or column.why_tied)):
        return None
    codes = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
    return Category(
        name, np.where(levels[codes] == values, codes, UNKNOWN).astype(np.int8), len(levels), position
    )


def effects(categories: list[Positions], values: Floats) -> Floats:
    """Return the share of each column's variance that each category's codes explain, or 0 if chance could.

    `values` (n, p) may have gaps.
    """
    is_seen, shares = ~np.isnan(values), np.zeros((len(categories), values.shape[1]))
    if not (categories and values.size):
        return shares
    rows, ordered = is_seen.sum(axis=0), np.sort(values, axis=0)
    ends = np.take_along_axis(ordered, np.rint(np.outer([0.02, 0.98], rows - 1)).astype(int), axis=0)
    tame = np.where(is_seen, np.clip(values, *ends), 0)
    tame = is_seen * (tame - tame.sum(axis=0) / np.maximum(rows, 1))
    both, squares = np.hstack([is_seen, tame]), np.einsum("ij,ij->j", tame, tame)
    for line, codes in zip(shares, categories, strict=True):
        counts, sums = np.hsplit((codes == np.arange(UNKNOWN, codes.max() + 1)[:, None]) @ both, 2)
        levels, between = np.count_nonzero(counts, axis=0), (sums**2 / np.maximum(counts, 1)).sum(axis=0)
        df = levels - 1, rows - levels
        ratios = between / df[0] / np.maximum((squares - between) / df[1], 1e-12)
        is_real = (df[0] > 0) & (df[1] > 2) & (fdtrc(*df, ratios) < _EFFECT_LEVEL)
        line[is_real] = ((ratios - 1) / (ratios + df[1] / df[0]))[is_real]  # adjusted for the levels
    return shares


def explain(categories: Iterable[Positions], members: Mask) -> bool:
    """Whether some category's codes tell who the `members` are: their levels' other rows are members too."""
    for codes in categories:
        own = codes[members] + 1
        fellows = (np.bincount(own)[own] - 1) / np.maximum(np.bincount(codes + 1)[own] - 1, 1)
        if np.mean(fellows * (own > 0)) - members.mean() > _EXPLAINED_SHARE * (1 - members.mean()):
            return True
    return False

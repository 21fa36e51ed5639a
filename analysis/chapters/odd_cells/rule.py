"""The simplest rule for odd cells that works on real tables, and a trial of it on planted slips.

It is short enough to be done by hand. The verdict's own cell model adds curves, categories and uneven spread.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from analysis.methods.cutoffs import chi_square_cutoff
from analysis.methods.mahalanobis import conditional_residuals
from analysis.methods.mcd.estimate import Mcd, mcd
from analysis.methods.slips import plant_slips

DEGREES = np.geomspace(1, 100, 60)  # from Cauchy's tails to nearly normal ones
FAR_QUANTILE = 0.9  # far enough out to feel the tail, and not so far that a few slips can move it

Judge = Callable[[pd.DataFrame], Mapping[str, pd.Series]]


@dataclass(frozen=True)
class Tail:
    """Student's t law with `degrees` of freedom, stretched by `scale`."""

    degrees: float
    scale: float

    def share_beyond(self, sizes: ArrayLike) -> np.ndarray:
        return 2 * stdtr(self.degrees, -np.abs(sizes) / self.scale)

    def limit(self, level: float) -> float:
        """The size that a share `level` of residuals exceed."""
        return float(-self.scale * stdtrit(self.degrees, level / 2))


def learn_tail(residuals: ArrayLike) -> Tail:
    """Return the t law that matches the median size of `residuals`, and their size at FAR_QUANTILE."""
    middle, far = np.quantile(np.abs(residuals), [0.5, FAR_QUANTILE])
    middle = middle or far or 1.0  # most residuals can be exactly zero in a column of few values
    ratios = stdtrit(DEGREES, (1 + FAR_QUANTILE) / 2) / stdtrit(DEGREES, 0.75)
    degrees = float(DEGREES[np.abs(ratios - far / middle).argmin()])
    return Tail(degrees, float(middle / stdtrit(degrees, 0.75)))


@dataclass(frozen=True)
class Cells:
    """The cells of `table` under a robust `fit`. A row's `level` is shared equally among its cells."""

    table: pd.DataFrame
    fit: Mcd
    level: float

    @cached_property
    def residuals(self) -> pd.DataFrame:
        values = conditional_residuals(self.table, self.fit.location, self.fit.covariance)
        return pd.DataFrame(values, self.table.index, self.table.columns, copy=False)

    @cached_property
    def tails(self) -> dict[str, Tail]:
        return {name: learn_tail(column) for name, column in self.residuals.items()}

    @property
    def normal_limit(self) -> float:
        return float(-ndtri(self.level / self.table.shape[1] / 2))

    @cached_property
    def limits(self) -> pd.Series:
        return pd.Series(
            {name: tail.limit(self.level / len(self.tails)) for name, tail in self.tails.items()}
        )

    @cached_property
    def marks(self) -> dict[str, pd.Series]:
        """The rows that each rule marks, from the ellipse to this chapter's own."""
        sizes, cutoff = self.residuals.abs(), chi_square_cutoff(self.table.shape[1], self.level)
        return {
            "Robust distance": self.fit.squared_distances > cutoff,
            "Cells, normal tails": sizes.max(axis=1) > self.normal_limit,
            "Cells, learnt tails": self.marked,
        }

    @cached_property
    def reach(self) -> pd.Series:
        """How far out each row's oddest cell is, as a multiple of its column's limit."""
        return (self.residuals.abs() / self.limits).max(axis=1)

    @property
    def marked(self) -> pd.Series:
        return self.reach > 1

    def oddest(self, most: int) -> pd.DataFrame:
        """The largest residual of the `most` oddest rows: `column`, `value`, `expected` and `residual`."""
        rows = self.reach.nlargest(most).index
        residuals = self.residuals.loc[rows].to_numpy()
        # Not the one that passes its limit: a slip in a long-tailed column often shows in a neighbour first.
        columns = np.abs(residuals).argmax(axis=1)
        at = np.arange(len(rows)), columns
        values = self.table.loc[rows].to_numpy()
        others = values.copy()
        # Predicted with the cell at its centre, since a wild value would drown the prediction in rounding.
        others[at] = self.fit.location.to_numpy()[columns]
        covariance = self.fit.covariance.to_numpy()
        spreads = np.diag(np.linalg.inv(covariance))[columns] ** -0.5
        expected = others[at] - conditional_residuals(others, self.fit.location, covariance)[at] * spreads
        lines = {"column": self.table.columns[columns], "value": values[at], "expected": expected}
        return pd.DataFrame({**lines, "residual": residuals[at]}, rows)


def judge_cells(table: pd.DataFrame, coverage: float, level: float, seed: int) -> Cells:
    return Cells(table, mcd(table, coverage, seed), level)


def trial(table: pd.DataFrame, judge: Judge, seeds: range) -> pd.DataFrame:
    """Plant slips with each seed. For each rule, count the `slips`, those `found`, and `others` marked."""
    lines = []
    for seed in seeds:
        spoilt, truth = plant_slips(table, seed=seed)
        is_slip = table.index.isin(truth.index)
        lines += [
            (rule, is_slip.sum(), marked[is_slip].sum(), marked[~is_slip].sum())
            for rule, marked in judge(spoilt).items()
        ]
    return pd.DataFrame(lines, columns=["rule", "slips", "found", "others"]).groupby("rule", sort=False).sum()

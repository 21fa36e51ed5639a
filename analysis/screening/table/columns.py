"""What kind of numbers a column holds, and so how it can be tested."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.rounding import decimal_step
from analysis.methods.transforms import Transform, centre_and_spread, quantiles
from analysis.phrases import count, number, percent
from analysis.screening.thresholds import FEWEST_ROWS

FULL_PERCENTAGE = 100
MOSTLY_USUAL = 0.75  # of the rows; what stops at night, such as solar power, is 0 in about half
CONSTANT = "is constant"
EMPTY = "has no values"
CATEGORY = "has only two values, so it is a category"

# Ties at which the MCD starts to flag clean rows, on simulations.
_FEW_VALUES = 12
_TIE_CHANCE = 0.14
_TIED_SHARE = 0.2
_FEWEST_TIED = 8
_LEAST_FILLED = 0.4  # of a column in a distance; an emptier one would cost most rows their place

# What makes a value a point mass.
_MASS_SHARE = 0.1  # of the rows
_MASS_HEIGHT = 3  # times the count of the next commonest value
_FEWEST_IN_MASS = 5
_FEWEST_BESIDE = 20  # values beside one that fills most of a count, for them to have their own distribution
_COUNT_STEPS = 4  # values mostly this near their mode are counts or ratings, and the mode no point mass

_MOST_RATINGS = 11  # 0 to 10
_ROWS_A_RATING = 4
_MARGIN = 0.25  # of a column's span: how far past its values an expected range may reach
_NOISE_DECIMALS = 9  # beyond these, the end of a range is rounding error
# A residual under both is tiny. They were set on real tables.
_TINY_IN_COLUMN = 0.2  # of the interquartile range
_TINY_SHARE = 0.05  # of the expected value
_YEARS = (1800, 2050)
_ROWS_AT_A_BOUND = 5
_FEW_CELLS = 5
_FREQUENT = 10  # rows; set on real tables
_FEW_SHARE = 0.02


@dataclass(frozen=True)
class Column:
    """A measurement, as the fitted rows show it.

    Values in `usual` are ordinary in any row: the two of a category, or a point mass such as the zeros of
    rainfall or the non-detects. The others are `measured`, in order. `step` is the distance between
    neighbouring values.
    """

    distinct: Floats
    usual: Floats
    measured: Floats
    step: float
    why_tied: str
    transform: Transform
    is_mostly_zero: bool

    @property
    def is_modelled(self) -> bool:
        return len(self.measured) >= FEWEST_ROWS

    @cached_property
    def middle_range(self) -> float:
        """The interquartile range of the measured values, and one step, so that it is never 0."""
        return float(np.ptp(quantiles(self.measured, [0.25, 0.75]))) + self.step

    @property
    def typical_step(self) -> float:
        """The distance between neighbouring values, transformed, at the column's median."""
        return float(self.step * self.transform.slope(self.measured[len(self.measured) // 2]))

    @property
    def is_rating(self) -> bool:
        """Whether it has a few values that each repeat, as a rating or a design's levels do."""
        return len(self.distinct) - len(self.usual) <= min(_MOST_RATINGS, len(self.measured) / _ROWS_A_RATING)

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.distinct == np.round(self.distinct)).all())

    def in_its_terms(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """In a column of whole numbers, return those within a range, or the two around it if it has none."""
        if not self.is_whole:
            return low, high
        least = np.ceil(np.round(low, _NOISE_DECIMALS)) + 0.0  # adding zero turns -0 into 0
        greatest = np.floor(np.round(high, _NOISE_DECIMALS))
        return np.minimum(least, greatest), np.maximum(least, greatest)

    @cached_property
    def is_one_sided(self) -> bool:
        """Whether nearly all its values have one sign."""
        return self.is_modelled and bool(np.prod(np.sign(quantiles(self.measured, [0.025, 0.975]))) >= 0)

    @cached_property
    def has_true_zeros(self) -> bool:
        return 0 in self.usual or int((self.measured == 0).sum()) > 2 + len(self.measured) // 20

    def limits(self, values: Floats) -> Floats:
        """Return the least that it could hold, the least and greatest of its `values`, and the most.

        Amounts stay above 0, likely shares below 1 or 100, and ratings and years on their scale. An end at
        which several rows stop, such as the last seed or the least age, is a bound too.
        """
        least = np.fmin.reduce(values)
        greatest = np.fmax.reduce(values)
        could_be_years = self.is_whole and _YEARS[0] <= least and greatest <= _YEARS[1]
        margin = 0 if self.is_rating or could_be_years else _MARGIN * (greatest - least) + self.step
        floor = least - margin * (np.count_nonzero(values == least) < _ROWS_AT_A_BOUND)
        ceiling = greatest + margin * (np.count_nonzero(values == greatest) < _ROWS_AT_A_BOUND)
        low, high = quantiles(self.measured, [0.02, 0.98]) if self.is_modelled else (np.nan, np.nan)
        if low >= 0:
            floor = max(floor, 0)
            least = max(least, 0)
            for whole in (1, FULL_PERCENTAGE):
                if 0.9 * whole < high <= whole:
                    ceiling = min(ceiling, whole)
                    greatest = min(greatest, whole)
        return np.array([floor, least, greatest, ceiling])

    def is_close(self, values: Floats, expected: Floats) -> Mask:
        """Mark the `values` whose residual is tiny, both beside the column's spread and beside their size."""
        most = np.minimum(_TINY_IN_COLUMN * self.middle_range, _TINY_SHARE * np.abs(expected))
        return np.asarray(np.abs(values - expected) < most)

    def is_in_the_middle(self, values: Floats | float, share: float) -> Mask:
        """Mark the `values` that lie in the middle `share` of the measured ones."""
        low, high = quantiles(self.measured, [(1 - share) / 2, (1 + share) / 2])
        return np.asarray((low <= values) & (values <= high))

    def is_common(self, value: float, share: float) -> bool:
        """Whether `value` lies in the middle `share` of the measured ones, and in no gap between them."""
        if not self.is_modelled:
            return False
        near = int((np.abs(self.measured - value) < _TINY_IN_COLUMN * self.middle_range).sum())
        return bool(self.is_in_the_middle(value, share) and not are_few(near, len(self.measured)))

    def _rows_with(self, values: Floats) -> Positions:
        return np.searchsorted(self.measured, values, "right") - np.searchsorted(self.measured, values)

    def is_a_level(self, values: Floats) -> Mask:
        """Mark the `values` that are one of a few, and that many rows have: a grade, a band or a code."""
        is_many = self._rows_with(values) > max(_FEW_CELLS, _FEW_SHARE * len(self.measured))
        return np.asarray(self.is_rating & is_many)

    def is_frequent(self, values: Floats) -> Mask:
        """Mark the `values` that many rows have, as an age of 35 in a survey."""
        return np.asarray(self._rows_with(values) >= _FREQUENT)

    def is_a_likely_count(self, values: Floats) -> Mask:
        """In a count of rare events, mark the `values` that are at most about twice a smaller count."""
        if not (self.is_mostly_zero and self.is_whole and len(self.distinct) > 2):
            return np.zeros(len(values), dtype=bool)
        smaller = self.distinct.take(np.searchsorted(self.distinct, values) - 1, mode="clip")
        return np.asarray((values > 0) & (values <= 2 * smaller + 1))

    def is_usual(self, values: Floats) -> Mask:
        return np.asarray((values == self.usual[:, None]).any(axis=0))


def are_few(cells: int, rows: int) -> bool:
    """Whether so many odd cells are the fault of their rows, rather than a trait of their column."""
    return cells <= max(_FEW_CELLS, _FEW_SHARE * rows)


def finite(column: Floats) -> Floats:
    return column[np.isfinite(column)]


def complete_rows(values: Floats) -> Mask:
    return np.asarray(np.isfinite(values).all(axis=1))


def _usual(distinct: Floats, counts: Floats, step: float, zero_is_usual: bool) -> Floats:
    if len(distinct) <= 2:
        return distinct[counts > 1]

    def stands_alone(at: int) -> bool:
        rest = counts.sum() - counts[at]
        far = counts[np.abs(distinct - distinct[at]) > _COUNT_STEPS * step].sum()
        return bool(rest > FEWEST_ROWS and (2 * far >= rest or counts[at] > rest > _FEWEST_BESIDE))

    masses = []
    has_many_zeros = distinct[0] == 0 and not are_few(counts[0], counts.sum())
    if zero_is_usual or (has_many_zeros and stands_alone(0)):
        masses.append(0.0)
    mode = int(counts.argmax())
    least = max(_MASS_SHARE * counts.sum(), _MASS_HEIGHT * np.delete(counts, mode).max(), _FEWEST_IN_MASS)
    if counts[mode] >= least and stands_alone(mode):
        masses.append(distinct[mode])
    return np.unique(masses)


def _step(distinct: Floats, counts: Floats) -> float:
    """Return the distance between neighbouring values."""
    gaps = np.sort(np.diff(distinct))
    if not len(gaps) or (len(gaps) == 1 and counts.min() == 1):
        return decimal_step(distinct) or 1e-9 * float(np.abs(distinct).max(initial=1))
    # One finer cell would set the least gap. But where nothing repeats, the values lie on no lattice.
    small_gap = gaps[len(gaps) // 10]
    is_lattice = counts.max() > 1 or (np.abs(gaps / small_gap - 1) < 1e-6).sum() > 1
    return float(small_gap if is_lattice else gaps[0])


def describe(column: Floats, zero_is_usual: bool = False) -> Column:
    """Describe the fitted rows' values of one column. The transform only standardises them."""
    ordered = np.sort(finite(column))
    distinct, counts = np.unique(ordered, return_counts=True)
    step = _step(distinct, counts)
    usual = _usual(distinct, counts, step, zero_is_usual)
    measured = ordered[~np.isin(ordered, usual)]
    if len(measured) >= FEWEST_ROWS:
        transform = Transform().standardising(measured)
    else:
        transform = Transform(centre=centre_and_spread(ordered)[0], spread=step)
    why = _why_tied(distinct, counts) or _why_sparse(len(ordered), len(column))
    is_mostly_zero = bool(np.count_nonzero(ordered == 0) > MOSTLY_USUAL * len(ordered))
    return Column(distinct, usual, measured, step, why, transform, is_mostly_zero)


def _why_tied(distinct: Floats, counts: Floats) -> str:
    """Say why these ties would wreck the MCD, or return "" if they would not."""
    if len(distinct) < 2:
        return CONSTANT if len(distinct) else EMPTY
    rows = counts.sum()
    top = counts.argmax()
    ties = f"is {number(distinct[top], 6)} in {percent(counts[top] / rows)} of rows"
    if len(distinct) == 2 and (counts.min() > 1 or counts[top] == 1 or np.ptp(distinct) == 1):
        return CATEGORY
    if counts[top] > rows / 2:
        return f"{ties}, so its robust scale is zero"
    if len(distinct) <= _FEW_VALUES and counts @ (counts - 1) > _TIE_CHANCE * rows * (rows - 1):
        return f"has only {len(distinct)} different values"
    return ties if counts[top] >= max(_TIED_SHARE * rows, _FEWEST_TIED) else ""


def _why_sparse(filled: int, rows: int) -> str:
    if filled < _LEAST_FILLED * rows:
        return f"is empty in {percent(1 - filled / rows)} of rows"
    return f"has only {count(filled, 'value')}" if filled < min(FEWEST_ROWS, rows) else ""


def _redundant(values: Floats) -> list[int]:
    """Return the columns that earlier ones determine in every row."""
    if len(values) < values.shape[1] + 2:
        return []
    centres, spreads = np.array([centre_and_spread(column) for column in values.T]).T
    design = np.column_stack([np.ones(len(values)), (values - centres) / spreads])
    design /= np.abs(design).max(axis=1, keepdims=True)  # or one wild row would drown all the others
    basis = np.empty((len(design), 0))
    redundant = []
    for position, column in enumerate(design.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
        else:
            redundant.append(position - 1)
    return redundant


def joint_columns(table: pd.DataFrame) -> tuple[list[Hashable], dict[Hashable, str]]:
    """Return the columns fit for a plain distance, and why each other one is not."""
    reasons = {name: describe(column.to_numpy()).why_tied for name, column in table.items()}
    names = [name for name, reason in reasons.items() if not reason]
    if names:
        values = table[names].to_numpy()
        complete = np.flatnonzero(complete_rows(values))
        for position in _redundant(values[complete[:: 1 + len(complete) // (1000 + 2 * len(names))]]):
            reasons[names[position]] = "follows exactly from other columns"
    return [name for name in names if not reasons[name]], {name: why for name, why in reasons.items() if why}

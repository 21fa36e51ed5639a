"""The terms from which a cell is predicted: the other columns, curves in them, categories and hints."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.screening.predictors.prediction import Prediction
from analysis.screening.table.categories import UNKNOWN
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.normal import Normal

INTERCEPT, LINE, CURVE, FIRST_CATEGORY = range(4)  # families of terms; each category is one
CURVES = 3
_FEWEST_CURVE_ROWS, _FEWEST_CURVE_VALUES = 25, 6
_FARTHEST = 1.0  # widths between the fences, up to which a far value bears out another
_USUAL_SPREAD = 1.25  # times a hint's median spread; the regression's own tails allow for that much
_LEAST_SD = 0.0005  # in the column's own SDs; finer relations are left to the equations


@dataclass(frozen=True)
class Hint:
    """A design's prediction as a term, on the column's scale. `doubts` are variances beyond its usual one."""

    prediction: Prediction
    guesses: Floats
    doubts: Floats

    @classmethod
    def of(cls, data: Measurements, prediction: Prediction) -> "Hint":
        position, scale = prediction.column, data.columns[prediction.column].transform
        values = prediction.scale.inverse(prediction.centres)
        spreads = prediction.spreads * scale.slope(values) / prediction.scale.slope(values)
        spreads = np.nan_to_num(spreads, posinf=0)
        usual = _USUAL_SPREAD * np.median(spreads[data.sample.fitted])
        guesses = np.clip(scale(values), *(2 * data.fences[:, position]))
        return cls(prediction, guesses, np.maximum(spreads**2 - usual**2, 0))


def _line_and_curves(values: Floats) -> Floats:
    """A bend, an S and a step, none of which grows faster than the square."""
    bend = np.sqrt(1 + values * values)
    return np.array([values, bend - 1.3, values * (bend / 2 - 0.8), values / (1 + 2 * np.abs(values))])


@dataclass(frozen=True)
class Layout:
    """Where each term stands among all terms. `owners` are the columns that they were made from, or -1.

    `categories` are places among the table's factors.
    """

    data: Measurements
    categories: list[int]
    families: Positions
    owners: Positions
    is_usable: Mask

    @classmethod
    def of(cls, data: Measurements, categories: list[int]) -> "Layout":
        p, chosen = len(data.columns), [data.factors[number] for number in categories]
        sizes = [category.size + 1 for category in chosen]  # an unknown level has a term, and so a variance
        families = np.repeat(
            [INTERCEPT, LINE, CURVE, *(FIRST_CATEGORY + number for number in categories)],
            [1, p, CURVES * p, *sizes],
        )
        sources = np.array([-1 if each.column is None else each.column for each in chosen], dtype=int)
        owners = np.r_[-1, np.tile(np.arange(p), 1 + CURVES), np.repeat(sources, sizes)]
        values = np.array([len(column.distinct) for column in data.columns])[owners]
        is_curved = (values >= _FEWEST_CURVE_VALUES) & (len(data.sample.fitted) >= _FEWEST_CURVE_ROWS)
        is_usable = (owners < 0) | (data.is_free[owners] & (values > 1) & ((families != CURVE) | is_curved))
        return cls(data, categories, families, owners, is_usable)


class Terms:
    """The terms of some rows. A gap is filled from its row, but never from the cell to be predicted."""

    def __init__(self, layout: Layout, normal: Normal, rows: Positions, hidden: Mask | None) -> None:
        data = self._data = layout.data
        self._rows, self._count = rows, len(layout.families)
        self.transformed = data.transformed(rows)
        predictors = data.as_predictors(self.transformed, hidden)
        self._view = normal.view(predictors) if np.isnan(predictors).any() else None
        self._complete = 1 / np.linalg.inv(normal.covariance).diagonal()
        filled = predictors if self._view is None else np.nan_to_num(predictors)
        lines = np.ascontiguousarray(filled.T, np.float32)  # twice as fast, and six digits are plenty
        blocks = [np.ones((1, len(filled)), np.float32), _line_and_curves(lines).reshape(-1, len(filled))]
        for category in (data.factors[number] for number in layout.categories):
            codes = category.codes[rows]
            if hidden is not None and category.column is not None:
                codes = np.where(hidden[:, category.column], UNKNOWN, codes)
            blocks.append(codes == np.arange(UNKNOWN, category.size)[:, None])
        self.all = np.concatenate(blocks)

        is_cut = (np.abs(self.transformed - predictors) > 0) & data.is_free
        self.far = np.flatnonzero(is_cut.any(axis=1))  # the rows with a predictor past its fence
        limits = data.fences + np.outer([-_FARTHEST, _FARTHEST], np.ptp(data.fences, axis=0))
        uncut = np.where(is_cut[self.far], self.transformed[self.far].clip(*limits), filled[self.far])
        self.beyond = np.zeros((self._count, len(self.far)))  # what their terms would gain without fences
        self.beyond[1 : 1 + (1 + CURVES) * len(lines)] = np.concatenate(
            _line_and_curves(uncut.T) - _line_and_curves(filled[self.far].T)
        )

    def for_column(self, position: int, chosen: Positions, hints: list[Hint]) -> Floats:
        """Return the `chosen` terms, then two for each of `hints`: its guess, and whether it has none."""
        data, terms = self._data, self.all[chosen]
        if self._view is not None:
            rows, columns = self._view.gaps
            guesses = np.clip(self._view.filled_without(position), *data.fences[:, columns])
            places = np.full(self._count, -1)
            places[chosen] = np.arange(len(chosen))
            at = places[1 + columns + len(data.columns) * np.arange(1 + CURVES)[:, None]]
            is_used = at >= 0
            terms[at[is_used], np.broadcast_to(rows, at.shape)[is_used]] = _line_and_curves(guesses)[is_used]
        for guesses in (hint.guesses[self._rows] for hint in hints):
            terms = np.vstack([terms, np.nan_to_num(guesses), np.isnan(guesses)], dtype=np.float32)
        return terms

    def added_variances(self, position: int, hints: list[Hint]) -> Floats:
        """What rounding, the row's gaps and the hints' doubts add to the variance of a cell's error."""
        column, values = self._data.columns[position], self._data.values[:, position][self._rows]
        added = (column.step * column.transform.slope(np.fmax(values, -np.inf))) ** 2 / 12 + _LEAST_SD**2
        if self._view is not None:
            added += np.maximum(self._view.variances[:, position] - self._complete[position], 0)
        return sum((hint.doubts[self._rows] for hint in hints), added)

"""Which one of a row's other values best shows that a cell is odd."""

from functools import cached_property

import numpy as np

from analysis.methods.matrix import Mask, Positions
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.normal import Normal
from analysis.screening.thresholds import NORMAL_REACH

_FITTED_ROWS = 1_000
_RELATED = 0.5  # the correlation from which a relation is plain in such a plot
_PULL = 0.7  # SDs; a rare value in a less related column must draw the prediction so far


class MainPredictors:
    """Each column is tried as the only predictor, so that a scatter plot of the pair bears the choice out."""

    def __init__(self, data: Measurements) -> None:
        self._data = data

    @cached_property
    def _normal(self) -> Normal:
        data = self._data
        return Normal.of(data.as_predictors(data.transformed(data.sample.few(_FITTED_ROWS))))

    def of(self, rows: Positions, columns: Positions, is_low: Mask, hidden: Mask) -> Positions:
        """Return a position for each cell, or -1 if it is ordinary beside each related column by itself.

        `hidden` (cells, p) marks the suspect cells of its row, which speak for no other.
        """
        data = self._data
        sds = np.sqrt(self._normal.covariance.diagonal())
        correlations = (self._normal.covariance / np.outer(sds, sds))[columns] * ~hidden
        scores = (data.as_predictors(data.transformed(rows)) - self._normal.location) / sds
        expected = correlations * scores
        residuals = (scores[np.arange(len(rows)), columns, None] - expected) / np.sqrt(1 - correlations**2)
        sides = np.where(is_low, -1, 1)[:, None]
        is_amount = np.array([column.is_modelled and not column.is_rating for column in data.columns])
        is_telling = (np.abs(correlations) > _RELATED) | (is_amount & (-sides * expected > _PULL))
        sizes = np.nan_to_num(sides * residuals) * is_telling
        return np.where(sizes.max(axis=1) > NORMAL_REACH, sizes.argmax(axis=1), -1)

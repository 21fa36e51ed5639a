"""Which one of a row's other values best shows that a cell is odd."""

from functools import cached_property

import numpy as np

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

    def of(self, row: int, column: int, is_low: bool, hidden: list[int]) -> int | None:
        """Return its position, or None if the value is ordinary beside each related column by itself."""
        data = self._data
        if data.is_wide:
            return None
        sds = np.sqrt(self._normal.covariance.diagonal())
        correlations = self._normal.covariance[column] / (sds * sds[column])
        correlations[[column, *hidden]] = 0
        [scores] = (data.as_predictors(data.transformed(np.array([row]))) - self._normal.location) / sds
        residuals = (scores[column] - correlations * scores) / np.sqrt(1 - correlations**2)
        side = -1 if is_low else 1
        is_telling = (np.abs(correlations) > _RELATED) | (-side * correlations * scores > _PULL)
        sizes = np.nan_to_num(side * residuals) * is_telling
        return int(sizes.argmax()) if sizes.max() > NORMAL_REACH else None

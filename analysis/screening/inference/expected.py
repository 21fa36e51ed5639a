"""Each cell's one deciding prediction. Its range, residual, p-value and words all come from that."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import within_reach
from analysis.screening.inference import cell
from analysis.screening.predictors.column import usual_range
from analysis.screening.predictors.prediction import NEIGHBOURS_IN_TIME, OTHER_ROWS, OTHER_VALUES, Prediction
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import NORMAL_REACH, RANGE_COVERAGE, SHORT_ROWS

_UNDERFLOW = 1e-290  # what is left of a spread of zero
_LITTLE_NARROWER = 0.7  # a range that covers this share of the usual values adds little to them


class Quoted(NamedTuple):
    """By cell."""

    low: Floats
    high: Floats
    p_values: Floats
    sources: np.ndarray


def _reach(prediction: Prediction) -> Floats:
    """Return how many spreads below and above its centre each range ends, (2, rows or 1)."""
    dfs = np.round(np.atleast_1d(cell.df_of(prediction)), 1)
    at = np.zeros(1, np.intp)
    if len(dfs) > 1:  # each quantile is dear
        dfs, at = np.unique(dfs, return_inverse=True)
    ends = stdtrit(dfs, (1 + RANGE_COVERAGE) / 2)[at]
    return np.outer([-prediction.tails.below, prediction.tails.above], ends)


class Expected:
    """`residuals` are in SDs such that a range ends at 1.96. They are NaN where nothing was predicted."""

    def __init__(self, data: Measurements) -> None:
        self._values, self._columns, self._circles = data.values[: data.rows], data.columns, data.circles
        self.limits = [
            column.limits(cells) for column, cells in zip(data.columns, data.values.T, strict=True)
        ]
        self._predictions: list[Prediction] = []
        self._deciders = np.full(self._values.shape, -1, np.int32, order="F")
        self.residuals = np.full(self._values.shape, np.nan, np.float32, order="F")

    def place(self, predictions: Iterable[Prediction]) -> None:
        """Let these decide wherever they say something."""
        for each in predictions:
            if not (is_said := np.isfinite(each.centres + each.spreads)).any():
                continue
            each = each if is_said.all() else each.take(is_said)
            values = self._values[:, each.column][each.rows]
            scores, (below, above) = each.scores(values), _reach(each)
            residuals = within_reach(NORMAL_REACH * scores / np.where(scores < 0, -below, above))
            residuals[self._columns[each.column].is_usual(values)] = 0
            self.residuals[:, each.column][each.rows] = residuals
            self._deciders[:, each.column][each.rows] = len(self._predictions)
            self._predictions.append(each)

    def deciding(self, rows: Positions, column: int) -> Iterator[tuple[Positions, Prediction]]:
        """Yield places among `rows`, each with the prediction for just those cells."""
        numbers = self._deciders[rows, column]
        for number in np.unique(numbers[numbers >= 0]).tolist():
            at, prediction = np.flatnonzero(numbers == number), self._predictions[number]
            yield at, prediction.take(np.searchsorted(prediction.rows, rows[at]))

    def _own_ends(self, prediction: Prediction) -> Floats:
        column, (floor, least, greatest, ceiling) = (
            self._columns[prediction.column],
            self.limits[prediction.column],
        )
        low, high = prediction.scale.inverse(prediction.centres + prediction.spreads * _reach(prediction))
        if prediction.is_external:
            return np.array([low, high])
        values = self._values[prediction.rows, prediction.column]
        low, high = np.where(np.abs([low, high]) < _UNDERFLOW, 0, [low, high])
        # A range that the column could not hold is cut to its edge, unless the value too lies beyond that.
        is_beyond = np.maximum(values, high) < floor
        floor, least = np.where(is_beyond, -np.inf, [[floor], [least]])
        if prediction.source == NEIGHBOURS_IN_TIME:  # A series may well go on to a new high or low.
            least, greatest = floor, ceiling
        low = np.clip(low, floor, np.where(values < greatest, greatest, ceiling))
        high = np.clip(high, np.where(values > least, least, floor), ceiling)
        is_whole_value = values == np.round(values)  # any other may lie between a range and its whole numbers
        low, high = np.where(is_whole_value | np.isnan(values), column.in_its_terms(low, high), [low, high])
        if not column.is_modelled and len(column.usual):
            low[:], high[:] = column.usual[[0, -1]]
        is_usual = column.is_usual(values)
        return np.where(is_usual, [np.minimum(low, values), np.maximum(high, values)], [low, high])

    def _ends(self, prediction: Prediction) -> tuple[Floats, Mask]:
        """Return the ranges, and mark those that are simply their column's usual values.

        A long column shows these itself. They are the plainer account of a value outside them, unless the
        row predicts a much narrower range.
        """
        column = self._columns[prediction.column]
        low, high = ends = self._own_ends(prediction)
        if prediction.source not in (OTHER_ROWS, OTHER_VALUES) or len(column.measured) <= SHORT_ROWS:
            return ends, np.zeros(len(low), dtype=bool)
        values = self._values[prediction.rows, prediction.column]
        usual = usual_range(column)
        is_plain = (values < np.minimum(low, usual[0])) | (values > np.maximum(high, usual[1]))
        overlap = np.minimum(high, usual[1]) - np.maximum(low, usual[0])
        tells_only_the_spread = prediction.source == OTHER_ROWS and prediction.tails.usual_spread > 0
        is_plain &= tells_only_the_spread | (overlap > _LITTLE_NARROWER * np.ptp(usual))
        return np.where(is_plain, usual[:, None], ends), is_plain

    def _medians(self, prediction: Prediction) -> Floats:
        """The middle of a skewed range is not what was expected, and nor is that of the usual values."""
        measured = self._columns[prediction.column].measured
        if prediction.source == OTHER_ROWS and len(measured):
            return np.full(len(prediction.rows), measured[len(measured) // 2])
        return prediction.scale.inverse(prediction.centres)

    def ranges(self, rows: Positions) -> Floats:
        """Return the low ends, the high ends and the medians, (3, rows, p), in the columns' own units."""
        found = np.full((3, len(rows), len(self._columns)), np.nan)
        lows, highs, medians = found
        for column in range(len(self._columns)):
            for at, prediction in self.deciding(rows, column):
                (low, high), _ = self._ends(prediction)
                found[:, at, column] = low, high, np.clip(self._medians(prediction), low, high)
            if circle := self._circles.get(column):
                lows[:, column], highs[:, column] = circle.wrap(lows[:, column], highs[:, column])
                medians[:, column] = np.nan  # an angle has no place on a straight axis
        return found

    def quoted(self, rows: Positions, columns: Positions) -> Quoted:
        """Return what is said of some cells. The ranges of angles are left unwrapped."""
        low, high, p_values = np.full((3, len(rows)), np.nan)
        found = Quoted(low, high, p_values, np.full(len(rows), OTHER_VALUES, dtype=object))
        for column in np.unique(columns).tolist():
            places = np.flatnonzero(columns == column)
            for at, each in self.deciding(rows[places], column):
                at, values = places[at], self._values[each.rows, column]
                (found.low[at], found.high[at]), is_plain = self._ends(each)
                found.p_values[at] = cell.p_values_of(each, values)
                found.sources[at] = np.where(is_plain, OTHER_ROWS, each.sources_by_row())
        return found

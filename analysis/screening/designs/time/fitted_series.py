"""One column followed through time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.methods.angles import followed
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.series.breaks import SPIKE, adjacent, running_median
from analysis.methods.series.expectation import Expectation, expect, grows_by_factors
from analysis.methods.series.prominence import is_setting_or_growth, prominent
from analysis.methods.series.shifts import LevelChange, find_shifts
from analysis.methods.series.timeline import Timeline
from analysis.methods.transforms import Transform
from analysis.screening.table.columns import Column

_STICKY = 0.9  # the share of readings that move; set on real tables
_FEWEST_MOVES = 10
_RISING = 0.95  # the share of a running total's moves; the others are corrections
_GROWTH = 3  # An amount that more than triples has not drifted, but grown.
_MUCH_NEARER = 0.5  # as a ratio of distances; set on real tables
_NEARLY_ALL = 0.9
_AS_SHARP = 1.5  # a forecast's spread over that of the neighbours on both sides
_ROUNDING_VARIANCE = 1 / 6  # in steps squared: the value's own 1 / 12, and as much for its neighbours


@dataclass(frozen=True)
class FittedSeries:
    """`centres`, `spreads` and `scores` are by row, on `scale`, and NaN if untested.

    `timeline`, `observed` and `expectation` cover only the `rows` that have a time and a value.
    """

    rows: Positions
    timeline: Timeline
    observed: Floats  # on `scale`
    expectation: Expectation
    scale: Transform
    centres: Floats
    spreads: Floats
    scores: Floats

    @property
    def noise_to_trend(self) -> float:
        """The usual spread over the SD of what is expected: small where time tells most of a value."""
        if np.isnan(self.centres).all():
            return np.nan
        return float(np.nanmedian(self.spreads) / np.nanstd(self.centres))

    @property
    def is_log(self) -> bool:
        return self.scale.power == 0

    @cached_property
    def supported_rows(self) -> Positions:
        """The rows beside a reading that fits well, and that lies much nearer to them than to their fit.

        A fit can miss the end of a series, or be drawn away by a spike. In a cycle, that shows nothing.
        """
        fitting = np.where(np.abs(self.scores[self.rows]) > SPIKE, np.inf, self.observed)
        beside = np.array(adjacent(self.timeline, fitting))
        is_nearer = np.abs(beside - self.observed) < _MUCH_NEARER * np.abs(beside - self.expectation.expected)
        return self.rows[is_nearer.any(axis=0) & (not self.expectation.periods)]

    @cached_property
    def passing_rows(self) -> Positions:
        """The `supported_rows`, and those that lie between their two neighbours in a series with no cycle."""
        before, after = adjacent(self.timeline, self.observed)
        passes = (self.observed - before) * (after - self.observed) > 0
        return np.union1d(self.rows[passes & (not self.expectation.periods)], self.supported_rows)

    def rows_beside(self, others: Positions) -> Positions:
        """Return the rows that come just before or after any of the `others` in their series."""
        before, after = adjacent(self.timeline, 1.0 * np.isin(self.rows, others))
        return self.rows[np.maximum(before, after) > 0]

    def with_forecast(self, ahead: "FittedSeries", is_new: Mask) -> "FittedSeries":
        """Test new rows by the fit `ahead`, which has not seen them, wherever that is about as sharp.

        A stretch of wrong values then cannot confirm itself. If nearly all are off, that is one step.
        """
        if np.mean(np.abs(ahead.scores[is_new]) > SPIKE) > _NEARLY_ALL:
            return self
        is_sharp = is_new & (ahead.spreads < _AS_SHARP * self.spreads)
        isolation = np.where(is_sharp[self.rows], ahead.expectation.isolation, self.expectation.isolation)
        return replace(
            self,
            expectation=replace(self.expectation, isolation=isolation),
            centres=np.where(is_sharp, ahead.centres, self.centres),
            spreads=np.where(is_sharp, ahead.spreads, self.spreads),
            scores=np.where(is_sharp, ahead.scores, self.scores),
        )

    def row_at(self, knot: int) -> int:
        return int(self.rows[np.argmax(self.timeline.knot == knot)])

    def level_changes(self, level: float, patience: int) -> list[LevelChange]:
        """Return the steps and drifts that are both significant and plain."""
        if len(self.timeline.lengths) == 1 and is_setting_or_growth(self.timeline.medians(self.observed)):
            return []  # which saves the search
        significant = find_shifts(self.timeline, self.expectation, level, patience)
        shifts = prominent(
            significant, self.timeline, self.expectation.deseasonalised, self.expectation.adjusted
        )
        return [shift for shift in shifts if not self._is_growth(shift)]

    def _is_growth(self, shift: LevelChange) -> bool:
        if not shift.is_drift:
            return False
        if self.is_log:
            return bool(shift.size > np.log(_GROWTH))
        return bool(self.observed.min() > 0 and shift.before + shift.size > _GROWTH * shift.before)

    def size_of(self, shift: LevelChange) -> float:
        """Return a shift's size in the column's units. It starts and ends within the column's range."""
        ends = np.clip([shift.before, shift.before + shift.size], self.observed.min(), self.observed.max())
        before, after = np.exp(ends) if self.is_log else ends
        return float(after - before)


def _resolution(timeline: Timeline, values: Floats, step: float) -> Floats | float:
    """Return how finely the neighbours could tell each value, if at best to its rounding `step`.

    A running total is known only to about a period's count, and a price that often stands still to about the
    size of its moves.
    """
    changes = np.diff(timeline.medians(values))
    moves = changes[timeline.joined & (changes != 0)]
    if len(moves) < _FEWEST_MOVES:
        return step
    if step >= 1 and np.mean(moves > 0) >= _RISING:
        counts = np.append(0, np.abs(changes) * timeline.joined)
        return np.maximum(step, running_median(timeline, counts[timeline.knot]))
    is_sticky = len(moves) < _STICKY * timeline.joined.sum()
    return max(step, float(np.median(np.abs(moves)))) if is_sticky else step


def follow(
    values: Floats,
    column: Column,
    rows: Positions,
    timeline: Timeline,
    calendar: Sequence[float],
    is_hidden: Mask,
    *,
    may_log: bool,
    is_angle: bool,
) -> FittedSeries:
    """Test the `rows` of a column by their neighbours on `timeline`. A hidden row is no neighbour."""
    observed = scaled = values[rows]
    rounding = _resolution(timeline, observed, column.step)
    is_log = may_log and not is_angle and not len(column.usual) and grows_by_factors(timeline, observed)
    scale = Transform.logarithm(observed[observed > 0]) if is_log else Transform()
    if is_log:
        least = observed[observed > 0].min()
        for_zero = least / 2 if least == 1 else least / 10  # a count that comes down to 1 can be 0 too
        observed = scaled = np.log(np.maximum(observed, for_zero))
    elif is_angle:
        scaled = followed(timeline, observed)
    found = expect(timeline, scaled, calendar, is_hidden[rows])
    if is_log:
        rounding = np.minimum(rounding / np.exp(found.expected), 1)

    centres, spreads, scores = np.full((3, len(values)), np.nan)
    is_tested = np.isfinite(found.spread)
    centres[rows] = np.where(is_tested, found.expected + observed - scaled, np.nan)
    spreads[rows] = np.sqrt(found.spread**2 + _ROUNDING_VARIANCE * rounding**2)
    scores[rows] = (observed - centres[rows]) / spreads[rows]
    scores[column.is_usual(values)] = np.nan
    return FittedSeries(rows, timeline, scaled, found, scale, centres, spreads, scores)

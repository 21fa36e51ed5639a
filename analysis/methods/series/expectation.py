"""What its neighbours in time suggest for each value, through trend and season."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.methods.matrix import Floats, Mask
from analysis.methods.series.breaks import (
    SPIKE,
    episodes,
    jumps,
    roughness,
    running_median,
    spikes,
    step_scores,
)
from analysis.methods.series.forecast import ages, forecast
from analysis.methods.series.periods import find_periods
from analysis.methods.series.seasons import Season, without
from analysis.methods.series.smoother import Smoother, best_smoother
from analysis.methods.series.spread import local_spread, misfit, seasonal_spread, series_sds
from analysis.methods.series.timeline import Timeline

_STIFFNESSES = (0.01, 0.3, 2, 15, 200)
_WALKS = [Smoother("walk", stiffness) for stiffness in _STIFFNESSES]
_TRENDS = [
    *(Smoother("drifting", stiffness) for stiffness in (*_STIFFNESSES, 1e4)),
    *(Smoother("curve", stiffness) for stiffness in (0.02, 0.5, 10, 300, 1e4)),
]
_SHORT_SERIES = 12  # knots; in a shorter series a slope may cost more than it gains
_BELIEVED = 0.5  # the share of a season that must hold before it is named
_LEAST_SWING = 0.5  # its SD over the noise's, likewise; set on real tables
_END_ISOLATION = 2.0
_LOG_GAIN = 2.0  # in log likelihood, before logarithms are taken


@dataclass(frozen=True)
class Expectation:
    """A figure for each row, on the scale of the values that were given."""

    expected: Floats  # from the other rows alone
    spread: Floats  # the SD of the value about that; infinite where the others say nothing
    isolation: Floats  # the spread over the usual one, for want of close neighbours: above 1 at ends and gaps
    deseasonalised: Floats  # the value without its season
    adjusted: Floats  # the same, and pulled in if it is a spike
    is_episode: Mask  # in a short stretch that jumps away and back; it is tested by the rows outside
    step_scores: Floats  # one for each knot but the last: the evidence, in SDs, of a step after it
    periods: tuple[float, ...]  # of the plain seasons, in steps


def grows_by_factors(timeline: Timeline, values: Floats) -> bool:
    """Whether the logarithms of `values` vary more evenly than they do. A few may be 0 or less."""
    positive = values > 0
    if positive.mean() < 0.98:
        return False
    if not positive.all():
        timeline = timeline.select(positive)
        values = values[positive]
    logs = np.log(values)
    misfits = []
    for scaled in (values, logs):
        errors = roughness(timeline, scaled)
        misfits.append(misfit(errors, series_sds(errors, timeline.series)[timeline.series]))
    # The level stands for the value in the Jacobian, or one spike would decide.
    return misfits[1] + running_median(timeline, logs).mean() < misfits[0] - _LOG_GAIN / len(values)


def expect(
    timeline: Timeline, values: Floats, calendar: Sequence[float] = (), is_wrong: Mask | bool = False
) -> Expectation:
    """Test finite `values` by their neighbours. `calendar` has periods worth trying, in steps.

    A spike does not sway what is expected of its neighbours, and after a jump the level starts afresh.
    Rows marked `is_wrong` are tested, but are no neighbours. The timeline needs at least three knots.
    """
    units = _noise(timeline, values)
    periods = _periods(timeline, values / units, calendar, ~np.broadcast_to(is_wrong, len(values)))
    seasons = [Season(timeline, period) for period in periods]
    pieces = timeline
    weights: Floats = 1.0 - (
        spikes(timeline, values / units, [season.phases for season in seasons]) | is_wrong
    )
    for is_last in (False, True) if seasons else (True,):
        for season in seasons if is_last else 2 * seasons:
            season.refit(pieces, without(values, seasons), weights, units, may_change=is_last)
        trend = _Trend(timeline, without(values, seasons), is_wrong)
        pieces = trend.pieces
        weights = 1.0 - trend.is_spike

    recurring = values - without(values, seasons)
    expected = trend.expected + recurring
    periodic = [season for season in seasons if season.period]
    spread = trend.spread
    if periodic:
        spread = spread * seasonal_spread((values - expected) / spread, expected, trend.expected, weights > 0)
    volatility = local_spread(timeline, (values - expected) / spread, weights)
    return Expectation(
        expected=expected,
        spread=spread * np.where(trend.is_episode, 1, volatility),
        isolation=trend.isolation,
        deseasonalised=without(values, periodic),
        adjusted=without(np.where(trend.is_spike, expected, values), periodic),
        is_episode=trend.is_episode,
        step_scores=trend.step_scores,
        periods=tuple(season.period for season in seasons if season.period and _is_plain(season, units)),
    )


def _is_plain(season: Season, units: Floats) -> bool:
    """Whether a season is believed, and large enough beside the noise to be seen in a plot."""
    return bool(season.trust > _BELIEVED and np.std(season.part / units) > _LEAST_SWING)


def _periods(
    timeline: Timeline, values: Floats, calendar: Sequence[float], is_known: Mask
) -> list[float | None]:
    """A forecast's seasons come from the past alone, or a wrong day could hide the week that shows it up."""
    if is_known[timeline.times == timeline.times.max()].any() or not is_known.any():
        return find_periods(timeline, values, calendar)
    periods = find_periods(timeline.select(is_known), values[is_known], calendar)
    return [period for period in periods if period]  # A shared trend has no witness in the future.


def _noise(timeline: Timeline, values: Floats) -> Floats:
    """Return for each row a rough SD of its series' noise."""
    return series_sds(roughness(timeline, values), timeline.series)[timeline.series]


class _Trend:
    """The level of values that have no season: smoothed past their spikes, and cut at their jumps."""

    def __init__(self, timeline: Timeline, values: Floats, is_wrong: Mask | bool) -> None:
        series = timeline.series
        units = _noise(timeline, values)
        scaled = values / units
        suspect = spikes(timeline, scaled) | is_wrong
        weights: Floats = 1.0 - suspect
        candidates = _TRENDS + _WALKS if np.median(timeline.lengths) < _SHORT_SERIES else _TRENDS
        smoother = best_smoother(candidates, timeline, scaled, weights, is_wrong)[0]

        residuals = scaled - smoother.fit(timeline, scaled, weights)
        self.step_scores = step_scores(timeline, weights * residuals)
        self.is_episode, cuts = episodes(timeline, scaled, jumps(timeline, scaled, self.step_scores))
        self.pieces = timeline.cut(cuts)
        hidden = self.is_episode | is_wrong
        if len(cuts) or self.is_episode.any():
            weights = weights * ~hidden
            smoother = best_smoother(candidates, self.pieces, scaled, weights, is_wrong)[0]

        for _ in range(2):  # The running median suspects peaks and ends too, which the smoother clears.
            expected, spread = smoother.leave_out(self.pieces, scaled, weights)
            self.isolation = np.minimum(spread, 1e6) / min(np.median(spread), 1e6)
            is_counted = np.isfinite(spread) & ~hidden
            scores = ((scaled - expected) / spread)[is_counted]
            spread *= series_sds(scores, series[is_counted], len(timeline.lengths))[series]
            self.is_spike = hidden | suspect & (np.abs(scaled - expected) > SPIKE * spread)
            weights = 1.0 - self.is_spike
        # Its two jumps set an episode apart, so its middle is no more in doubt than a row at a series' end.
        spread = np.where(self.is_episode, spread / np.maximum(self.isolation / _END_ISOLATION, 1), spread)
        age = ages(timeline, ~np.broadcast_to(is_wrong, len(values)))
        ahead = forecast(_TRENDS + _WALKS, timeline, scaled, weights, age) if (age < 0).any() else None
        if ahead is not None:
            is_ahead = (age < 0) & np.isfinite(spread)
            self.isolation[is_ahead] *= ahead.spread[is_ahead] / spread[is_ahead]
            expected[is_ahead] = ahead.expected[is_ahead]
            spread[is_ahead] = ahead.spread[is_ahead]
        self.expected = expected * units
        self.spread = spread * units

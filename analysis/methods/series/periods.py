"""Find the periods of a series' seasons, and whether the series of a panel move together."""

from collections.abc import Sequence

import numpy as np
import scipy  # loads a subpackage on first use, which most tables never make
from scipy import special

from analysis.methods.matrix import Floats, Positions
from analysis.methods.series.spread import clipped
from analysis.methods.series.timeline import Timeline

FINEST_PHASE = 1_440  # a longer period is folded onto this many knots

_FEWEST_CYCLES = 2.5
_LEAST_FILLED = 0.5  # of the steps in those cycles; a long pause in a series adds no cycles
_FEWEST_OTHER_CYCLES = 6  # of a long period that is not the calendar's, since smooth trends mimic a few
_WHOLE_PERIODS = range(2, 61)  # all are tried; longer ones must be on the calendar or in the periodogram
_SHORTEST_WAVE = 4  # steps; a shorter one in the periodogram is an echo of uneven spacing
_MOST_SEASONS = 2  # such as the day and the week
_FALSE_SEASON = 0.001  # the chance of one, shared among as many periods as there are values
_FALSE_CALENDAR_SEASON = 0.002  # not shared, since the calendar names its periods in advance
_FEWEST_PEERS = 3
_WAVE_PHASES = 120  # parts of a period that is no whole number of steps
_HARMONICS = 3
_SAMPLE_KNOTS = 3_000


def find_periods(timeline: Timeline, values: Floats, calendar: Sequence[float] = ()) -> list[float | None]:
    """Return the periods in `values`, in steps. None stands for a trend that all series share.

    `calendar` has periods worth trying, such as a year. The series should have like spreads.
    """
    knots = timeline.knots()
    shocks = _innovations(knots, timeline.medians(values), least_memory=0)
    if len(knots.lengths) >= _FEWEST_PEERS:
        moments, which = np.unique(np.rint(knots.times), return_inverse=True)
        if _evidence(knots, shocks, _means(shocks, which), len(moments) - 1) > -special.ndtri(_FALSE_SEASON):
            # Series that move together are no independent witnesses of a season, so their mean is asked.
            centred = timeline.medians(values) - _means(timeline.medians(values), knots.series)
            together = Timeline.of(moments[which], np.zeros_like(which))
            return [*find_periods(together, _means(centred, which), calendar), None]
    periods: list[float] = []
    while len(periods) < _MOST_SEASONS:
        period = _best_period(knots, shocks, calendar)
        if period is None or any(abs(period / found - 1) < 0.05 for found in periods):
            break
        periods.append(period)
        shocks = _innovations(knots, shocks - _season(knots, shocks, period)[0], least_memory=-1)
    return [*sorted(periods)]


def is_whole(timeline: Timeline, period: float) -> bool:
    """Whether the same phases recur, and often enough for each to have a level of its own."""
    longest = min(max(_WHOLE_PERIODS[-1], timeline.lengths.max() / 5), FINEST_PHASE)
    return period == round(period) and period <= longest and timeline.is_regular


def phases(timeline: Timeline, period: float, parts: int) -> Positions:
    """Number each row's part of the cycle, separately in each series."""
    return timeline.series * parts + (timeline.times * (parts / period) + 1e-6).astype(int) % parts


def _innovations(knots: Timeline, values: Floats, least_memory: float) -> Floats:
    """Return what the value before does not foretell of each, so that wandering looks like no season."""
    values = values - _means(values, knots.series)
    changes = clipped(np.diff(values) * knots.joined, 5)
    levels = clipped(values, 5)
    memory = np.clip(1 - (changes @ changes) / (2 * (levels @ levels) or 1), least_memory, 1)
    shocks = values[1:] - memory * values[:-1]
    shocks = clipped(np.append(0, (shocks - np.median(shocks)) * knots.joined), 5)
    return shocks - _means(shocks, knots.series)


def _best_period(knots: Timeline, shocks: Floats, calendar: Sequence[float]) -> float | None:
    first, end = knots.bounds
    spans = np.minimum(knots.times[end - 1] - knots.times[first] + 1, (end - first) / _LEAST_FILLED)
    longest = np.median(spans) / _FEWEST_CYCLES
    periods = {float(period) for period in calendar if 2 <= period <= longest}
    if knots.is_regular and longest >= 2:
        part = knots.select(np.arange(min(len(shocks), _SAMPLE_KNOTS)))
        head = shocks[: len(part.knot)]
        whole = {p: _evidence(part, head, *_season(part, head, p)) for p in _WHOLE_PERIODS if p <= longest}
        periods.add(float(max(whole, key=whole.__getitem__)))
    seasons = {period: _season(knots, shocks, period) for period in periods}
    if peak := _strongest_wave(knots, shocks, longest):
        # The calendar's period or a round one is likelier than the peak's, if it fits about as well.
        wave = _season(knots, shocks, peak, as_wave=True)[0]
        for period in (*map(float, calendar), float(round(peak)), peak):
            is_credible = period in calendar or _FEWEST_OTHER_CYCLES * period <= _FEWEST_CYCLES * longest
            if abs(period / peak - 1) < 0.1 and period >= 2 and is_credible:
                other = _season(knots, shocks, period, as_wave=True)[0]
                fits_as_well = len(shocks) * (wave @ wave - other @ other) <= 8 * (
                    shocks @ shocks - wave @ wave
                )
                if fits_as_well or period == peak:
                    seasons = {p: season for p, season in seasons.items() if abs(p / peak - 1) >= 0.1}
                    seasons[period] = _season(knots, shocks, period)
                    break
    evidence = {period: _evidence(knots, shocks, *seasons[period]) for period in sorted(seasons)}
    best = max(evidence, key=evidence.__getitem__, default=None)
    level = _FALSE_CALENDAR_SEASON if best in calendar else _FALSE_SEASON / len(shocks)
    return best if best and evidence[best] > -special.ndtri(level) else None


def _strongest_wave(knots: Timeline, shocks: Floats, longest: float) -> float | None:
    """Return the period of the periodogram's highest peak over its surroundings, in the longest series."""
    rows = knots.series == knots.lengths.argmax()
    ticks = np.rint(knots.times[rows] - knots.times[rows].min()).astype(int)
    if longest < 2 or not 24 <= ticks.max() <= 50 * len(ticks):
        return None
    grid = np.bincount(ticks, shocks[rows])
    size = scipy.fft.next_fast_len(len(grid), real=True)
    power = np.abs(scipy.fft.rfft(grid, size)) ** 2
    contrast = power / (scipy.ndimage.median_filter(power, 31, mode="mirror") + 1e-12 * power.max() + 1e-300)
    lowest = int(size / longest)
    by_chance = np.log2(len(power))
    if lowest >= len(power) or contrast[lowest:].max() < by_chance + 3:
        return None
    stands_out = contrast[lowest:] >= min(contrast[lowest:].max(), 4 * by_chance)
    peak = lowest + np.argmax(power[lowest:] * stands_out)
    # The peak lies between the periodogram's frequencies. Look closer, with the peak turned down to 0.
    turned = grid * np.exp(-2j * np.pi * peak / size * np.arange(len(grid)))
    starts = np.arange(0, len(grid), len(grid) // 64 + 1)
    offsets = np.linspace(-1, 1, 201)
    closer = np.abs(np.exp(-2j * np.pi * np.outer(offsets, starts / size)) @ np.add.reduceat(turned, starts))
    period = size / (peak + offsets[closer.argmax()])
    return float(period) if _SHORTEST_WAVE <= period <= longest else None


def _season(knots: Timeline, shocks: Floats, period: float, as_wave: bool = False) -> tuple[Floats, int]:
    """Return the least-squares season of each series, and how many parameters were fitted."""
    if is_whole(knots, period) and not as_wave:
        groups = phases(knots, period, int(period))
        return _means(shocks, groups), int(np.count_nonzero(np.bincount(groups))) - len(knots.lengths)
    groups = phases(knots, period, _WAVE_PHASES)
    shape = (len(knots.lengths), _WAVE_PHASES)
    counts = np.bincount(groups, None, np.prod(shape)).reshape(shape)
    sums = np.bincount(groups, shocks, np.prod(shape)).reshape(shape)
    harmonics = np.arange(1, max(min(_HARMONICS, int(period / 2)), 1) + 1)
    angles = 2 * np.pi * np.outer(np.arange(_WAVE_PHASES) / _WAVE_PHASES, harmonics)
    waves = np.hstack([np.cos(angles), np.sin(angles)])
    gram = np.einsum("sp,pi,pj->sij", counts, waves, waves) + 1e-6 * np.eye(waves.shape[1])
    amplitudes = np.linalg.solve(gram, (sums @ waves)[..., None])[..., 0]
    return (amplitudes @ waves.T).ravel()[groups], amplitudes.size


def _means(values: Floats, groups: Positions) -> Floats:
    return (np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))[groups]


def _evidence(knots: Timeline, shocks: Floats, fitted: Floats, parameters: int) -> float:
    """Return the F test of a fit with so many free `parameters`, as a normal score."""
    left = (
        len(shocks) - parameters - 2 * len(knots.lengths)
    )  # Each series has lost its mean and its first value.
    if min(parameters, left) < 1 or not fitted.any():
        return 0.0
    unexplained = max(1 - (fitted @ fitted) / (shocks @ shocks), 1e-12)
    chance = special.betainc(left / 2, parameters / 2, unexplained)
    if chance > 1e-300:
        return float(-special.ndtri(chance))
    # Past the smallest float, the likelihood ratio keeps the order.
    return float(
        np.sqrt(max(-len(shocks) * np.log(unexplained) - parameters * np.log(len(shocks)), 0) + 37**2)
    )

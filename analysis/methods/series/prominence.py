"""Which of the significant shifts are plain to see in a run chart.

A test finds the least kink in a smooth curve. A change of level must also dwarf whatever else the series
does, so one that grows, wanders or shifts all the time has none.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.methods.matrix import Floats
from analysis.methods.series.shifts import LevelChange
from analysis.methods.series.timeline import Timeline

# Set on real tables.
_LEAST_SIZE = 3.0  # in SDs of the level that remains without the shifts
_BLOCKS = 20  # of a series, whose means are its level
_SHORTEST_BLOCK = 4  # knots
_STEADY_SHARE = 0.25  # of a series must come before a drift
_STANDING_SHARE = 2 / 3  # of its values repeat the one before, in a setting such as a tariff
_ONE_WAY_SHARE = 0.9  # of its moves go the same way, in a series that grows
_ORDINARY = (0.005, 0.995)  # quantiles
_END_SHARE = 0.1  # of a drift, whose median is the level that it reaches


def prominent(
    shifts: list[LevelChange], timeline: Timeline, observed: Floats, adjusted: Floats
) -> list[LevelChange]:
    """Return those of the sorted `shifts` that are plain, each with a size that the values bear out.

    `observed` are the rows' values without their seasons, and `adjusted` the same without spikes.
    """
    if not shifts:
        return []
    readings = timeline.medians(observed)
    levels = timeline.medians(adjusted)
    found = []
    for first in sorted({int(timeline.bounds.first[shift.knot]) for shift in shifts}):
        end = timeline.bounds.end[first]
        if is_setting_or_growth(readings[first:end]):
            continue
        inside = [replace(shift, knot=shift.knot - first) for shift in shifts if first <= shift.knot < end]
        inside = _without_ordinary_spells(inside, readings[first:end])
        inside = _large(inside, levels[first:end])
        if not _is_a_curve(inside):
            found += [replace(shift, knot=shift.knot + first) for shift in inside]
    return found


def is_setting_or_growth(readings: Floats) -> bool:
    """Whether a series mostly stands still, or nearly always moves one way."""
    moves = np.diff(readings)
    is_setting = np.mean(moves == 0) > _STANDING_SHARE
    return bool(is_setting or max(np.mean(moves >= 0), np.mean(moves <= 0)) > _ONE_WAY_SHARE)


def _is_a_curve(shifts: list[LevelChange]) -> bool:
    """A step one way and then a drift back is how a single turn of the seasons looks."""
    return any(later.is_drift and earlier.size * later.size < 0 for earlier, later in pairwise(shifts))


def _without_ordinary_spells(shifts: list[LevelChange], readings: Floats) -> list[LevelChange]:
    """Drop both ends of a short spell, such as a wet week, at values that the series also takes elsewhere."""
    dropped = set()
    for start, end in pairwise(shifts):
        if end.knot - start.knot < len(readings) / _BLOCKS and start.size * end.size < 0:
            spell = slice(start.knot, end.knot)
            low, high = np.quantile(np.delete(readings, spell), _ORDINARY)
            if low <= np.median(readings[spell]) <= high:
                dropped |= {start.knot, end.knot}
    return [shift for shift in shifts if shift.knot not in dropped]


def _large(shifts: list[LevelChange], values: Floats) -> list[LevelChange]:
    """Drop the smallest shift until all are large. A dropped one counts as wandering, against the others."""
    shifts = [shift for shift in shifts if not shift.is_drift or shift.knot >= _STEADY_SHARE * len(values)]
    while shifts:
        sized = _borne_out(shifts, values)
        smallest = int(np.argmin([abs(shift.size) for shift in sized]))
        if abs(sized[smallest].size) > _LEAST_SIZE * _wandering(sized, values):
            return sized
        del shifts[smallest]
    return []


def _borne_out(shifts: list[LevelChange], values: Floats) -> list[LevelChange]:
    """Cut each size down to the difference between the medians of the stretches on its two sides."""
    edges = [0, *(shift.knot for shift in shifts), len(values)]
    sized = []
    for shift, first, end in zip(shifts, edges, edges[2:], strict=False):
        after = values[shift.knot : end]
        if shift.is_drift:
            after = after[-max(int(_END_SHARE * len(after)), _SHORTEST_BLOCK) :]
        else:  # Stretches of like length, or a long one would bring in its trend.
            reach = max(min(shift.knot - first, len(after)), len(values) // _BLOCKS)
            first = max(first, shift.knot - reach)
            after = after[:reach]
        before = float(np.median(values[first : shift.knot]))
        size = np.median([0, shift.size, np.median(after) - before])
        sized.append(replace(shift, size=float(size), before=before))
    return sized


def _wandering(shifts: list[LevelChange], values: Floats) -> float:
    """Return the SD of the level, once the `shifts` are taken out. A steady trend hides no step."""
    knots = np.arange(len(values))
    for shift in shifts:
        elapsed = np.maximum(knots - shift.knot + 1, 0)
        shape = elapsed / elapsed[-1] if shift.is_drift else elapsed > 0
        values = values - shift.size * shape
    if not any(shift.is_drift for shift in shifts):
        values = values - np.polyfit(knots, values, 1)[0] * knots
    blocks = np.array_split(values, min(_BLOCKS, len(values) // _SHORTEST_BLOCK))
    return float(np.std([block.mean() for block in blocks], ddof=1))

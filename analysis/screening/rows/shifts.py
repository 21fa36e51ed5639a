"""Does a column's level step or drift in time?"""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import stdtr

from analysis.methods.matrix import Floats, Mask
from analysis.methods.series.breaks import LONGEST_SPIKE
from analysis.methods.series.shifts import LevelChange, steps_into
from analysis.methods.series.spread import quantile_sd
from analysis.screening.designs.time.design import TimeDesign
from analysis.screening.designs.time.fitted_series import FittedSeries
from analysis.screening.inference.evidence import Evidence, Shift, Step
from analysis.screening.predictors.prediction import Test
from analysis.screening.table.columns import Column
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import SMALLEST_P

_SHARE = 0.28
# A run of forecast errors. These were set on simulations and real logs.
_SHORTEST_RUN = 3
_LEAST_OFF = 1.5  # SDs
_SHARE_OFF = 0.8  # of its times must be that far off
_SHARED_ERROR = 0.5  # of their variance, which they have in common since the level itself is forecast
_RUN_DF = 20
_WITH_THE_OTHERS = 1  # SDs, for a series to be named in a shift of all together
# Among so many series, a count that changes by so few is no news. Set on real tables.
_MANY_SERIES, _FEW_STEPS = 20, 3
_LARGEST_RATIO = 10  # A larger one, as to or from zero, is no use as a percentage.
_SEARCHES_IN_VAIN = 90  # of a panel's series, shared among its columns; set on real tables


def _since_the_reference(
    fit: FittedSeries, changes: list[LevelChange], new_rows: int, level: float
) -> list[LevelChange]:
    """Keep the `changes` among the new rows, and add any step between the reference and those."""
    steps = steps_into(fit.timeline, fit.expectation.adjusted, fit.rows < new_rows, level)
    later = [change for change in changes if fit.row_at(change.knot) < new_rows]
    return steps + [
        change for change in later if all(abs(change.knot - step.knot) > LONGEST_SPIKE for step in steps)
    ]


def _run_p_value(scores: Floats) -> float:
    """Test whether the forecast errors of a run of times are nearly all well off on one side."""
    middle = np.median(scores)
    if len(scores) < _SHORTEST_RUN or np.mean(scores * np.sign(middle) > _LEAST_OFF) < _SHARE_OFF:
        return 1.0
    sd = np.sqrt(_SHARED_ERROR + (1 - _SHARED_ERROR) * (np.pi / 2) / len(scores))  # of a median
    return float(2 * stdtr(_RUN_DF, -abs(middle) / sd))


def _pooled(scores: Floats, times: Floats, is_new: Mask) -> Floats:
    """Return the mean of all series' scores at each new time, in SDs of that mean in the reference."""
    new, known = (pd.Series(scores[rows]).groupby(times[rows]) for rows in (is_new, ~is_new))
    sds = np.maximum(quantile_sd(known.mean().dropna().to_numpy()), 1 / np.sqrt(new.count()))
    return (new.mean() / sds).to_numpy()


def _off_the_forecast(fit: FittedSeries, new_rows: int, level: float) -> Iterator[LevelChange]:
    """A run of new times may all be off on one side, though none is far enough off to be flagged.

    Series that are off together add up their evidence, as far as they are independent in the reference.
    """
    knots = fit.timeline.knots()
    is_new = fit.timeline.sums(1.0 * (fit.rows < new_rows)) > 0
    scores = fit.timeline.medians(fit.scores[fit.rows])
    centres = fit.timeline.medians(fit.centres[fit.rows])
    residuals = fit.timeline.medians(fit.observed) - centres
    runs = [np.flatnonzero(is_new & (knots.series == number)) for number in np.unique(knots.series[is_new])]
    if not runs:
        return
    together = _pooled(scores, knots.times, is_new)
    shared_p = 2 * _run_p_value(together) if len(runs) > 1 else 1.0
    for run in runs:
        is_with_the_others = np.median(scores[run]) * np.sign(np.median(together)) > _WITH_THE_OTHERS
        p_value = min(_run_p_value(scores[run]) * len(runs), shared_p if is_with_the_others else 1.0)
        if p_value <= level:
            size, before = np.median([residuals[run], centres[run]], axis=1).tolist()
            yield LevelChange(run.item(0), False, size, p_value, before)


def _is_tiny(column: Column, fit: FittedSeries, change: LevelChange) -> bool:
    """As a step from 95% to 96% is in one country, beside the differences between countries."""
    if len(fit.timeline.lengths) > _MANY_SERIES and abs(fit.size_of(change)) <= _FEW_STEPS * column.step:
        return True
    before = np.exp(change.before) if fit.is_log else np.asarray(change.before)
    return bool(column.is_close(before + fit.size_of(change), before))


def _shifts(data: Measurements, time: TimeDesign, position: int) -> Iterator[Shift]:
    """Like changes at one time in several series of a panel are one finding."""
    fit = time.fits[position]
    if data.roles.time is None and not fit.timeline.is_balanced:
        return  # A list of events has no level.
    columns = len(time.fits)
    level = data.parameters.level * _SHARE / columns
    if time.is_forecast:
        changes = list(_off_the_forecast(fit, data.rows, level))
    else:
        changes = fit.level_changes(level, patience=ceil(_SEARCHES_IN_VAIN / columns))
        if len(time.series) > data.rows:
            changes = _since_the_reference(fit, changes, data.rows, level)
    changes = [change for change in changes if not _is_tiny(data.columns[position], fit, change)]
    alike = defaultdict(list)
    for change in sorted(changes, key=lambda change: change.p_value):
        alike[fit.timeline.knot_times[change.knot], change.is_drift, change.size > 0].append(change)
    for clearest, *others in alike.values():
        has_a_ratio = fit.is_log and abs(clearest.size) < np.log(_LARGEST_RATIO)
        relative_size = float(np.expm1(clearest.size)) if has_a_ratio else None
        yield Shift(
            column=data.names[position],
            start=fit.row_at(clearest.knot),
            size=fit.size_of(clearest),
            p_value=max(clearest.p_value * columns, SMALLEST_P),
            change=Step(clearest.is_drift, 1 + len(others), relative_size),
        )


def shifts_in_time(data: Measurements, time: TimeDesign | None) -> Evidence | None:
    if time is None or (time.is_forecast and len(np.unique(time.axis.values[: data.rows])) < _SHORTEST_RUN):
        return None
    shifts = [shift for position in time.fits for shift in _shifts(data, time, position)]
    return Evidence(Test("shift", _SHARE), None, shifts=shifts)

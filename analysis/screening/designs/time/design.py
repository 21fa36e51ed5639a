"""Whether a table runs in time, in which series, and what that tells the other tests."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.series.dependence import depends_on_time, neighbour_correlation
from analysis.methods.series.periods import find_periods
from analysis.methods.series.timeline import Timeline, in_steps
from analysis.methods.threads import map_on_cores
from analysis.phrases import label_text
from analysis.screening.designs.time import calendar
from analysis.screening.designs.time.fitted_series import FittedSeries, follow
from analysis.screening.designs.time.month_days import MonthDays
from analysis.screening.designs.time.panel import (
    SHORTEST_SERIES,
    combined,
    counts_visits,
    describes_the_time,
    is_long,
    series_columns,
)
from analysis.screening.designs.time.reference import is_forecast
from analysis.screening.table.columns import Column, describe
from analysis.screening.table.measurements import Measurements
from analysis.tables.columns.times import TimeAxis

FEWEST_TIMES = 2 * SHORTEST_SERIES  # of all series together
_MOST_RANKED_COLUMNS = 8  # by which a category is tried as a panel's series
_MOSTLY_TREND = 0.25  # the noise's SD over the trend's
_MUCH_TREND = 1.2  # likewise; a weaker trend makes no gap
_STRONG_CORRELATION = 0.7  # The neighbours then explain half of the variance.
_LEAST_SCORE_SD = 0.3  # of a column's scores, which would have 1 but for the allowance for its rounding
_MOST_GUESSED_COLUMNS = 500  # Each takes about 10 ms.
_THREADED_ROWS = 50_000


@dataclass(frozen=True)
class TimeDesign:
    """Arrays are by row of the table, and then of any reference that it continues.

    `fits` has the columns that depend on time, by position.
    """

    axis: TimeAxis
    step: float  # the usual gap between two readings, in the axis's unit
    series_names: list[Hashable]  # the columns that tell the series apart
    series: Positions
    fits: dict[int, FittedSeries]
    has_training_rows: bool  # False if those are in a reference that has no place on the axis
    is_forecast: bool  # whether the table's rows are predicted from the reference alone

    @property
    def trending(self) -> list[int]:
        """The columns of which time tells much."""
        return [position for position, fit in self.fits.items() if fit.noise_to_trend < _MUCH_TREND]

    @property
    def parts(self) -> list[Hashable]:
        """The columns that only together make the time, such as a year and a month."""
        return self.axis.columns if len(self.axis.columns) > 1 else []

    @property
    def is_mostly_trend(self) -> bool:
        """Whether time tells nearly all of the typical column, as in a log of running totals."""
        return bool(np.nanmedian([fit.noise_to_trend for fit in self.fits.values()]) < _MOSTLY_TREND)

    def when(self, table: pd.DataFrame, row: int) -> str:
        """1899; 2024-03-01 14:00; day 12; year 1985, month 3"""
        names = self.axis.columns
        if not names:
            return label_text(table.index[row])
        values = (table[name].iloc[row] for name in names)
        cells = [label_text(round(value, 3) if isinstance(value, float) else value) for value in values]
        cells = [cell.removesuffix(".0") for cell in cells]
        if self.axis.unit and (len(names) == 1 or table[names[0]].dtype.kind not in "fiu"):
            return " ".join(cells)
        return ", ".join(f"{name} {cell}" for name, cell in zip(names, cells, strict=True))

    def on_own_scales(self, data: Measurements, plain: list[Column]) -> Measurements:
        """The skew of a column that is mostly trend says nothing of its noise, so keep it `plain`."""
        columns = list(data.columns)
        for position, fit in self.fits.items():
            if not fit.is_log and fit.noise_to_trend < _MOSTLY_TREND:
                columns[position] = plain[position]
        return replace(data, columns=columns)

    def taken_out_of(self, data: Measurements) -> Measurements:
        """Put scores in place of values, so that no trend, season or step makes a group or far rows."""
        values = data.values.copy(order="F")
        columns = list(data.columns)
        for position in self.trending:
            scores = self.fits[position].scores
            values[:, position] = scores
            columns[position] = describe(scores[data.sample.fitted])
            # A running total is far easier to interpolate than to forecast, so each new row would seem far.
            if self.is_forecast and columns[position].transform.spread < _LEAST_SCORE_SD:
                columns[position] = replace(columns[position], why_tied="is a running total")
        return replace(data, values=values, columns=columns)


def _series(times: Floats, data: Measurements, counters: list[Hashable]) -> tuple[list[Hashable], Positions]:
    """Return the columns that tell the series apart, and each row's series."""
    roles = data.roles
    names = data.names
    labelled = data.labelled
    rows = np.flatnonzero(~np.isnan(times))
    values = data.values[: len(times)]
    groups = labelled[0].codes[: len(times)] if roles.groups else np.zeros(len(times), dtype=int)
    labels = {
        c.name: c.codes[: len(times)]
        for c in labelled
        if c.name not in (*roles.times, *roles.groups, roles.group, *counters)
    }
    numbered = {  # firms and patients often go by numbers
        name: pd.factorize(values[:, position], sort=True)[0]
        for position, (name, column) in enumerate(zip(names, data.columns, strict=True))
        if name not in (*roles.times, roles.response, *counters)
        and 1 < len(column.distinct) <= len(times) / SHORTEST_SERIES
        and not (column.distinct % 1).any()
    }
    measured = [j for j, name in enumerate(names) if name not in (*numbered, *roles.times)]
    by_label = {name: codes[rows] for name, codes in labels.items()}
    by_number = {name: codes[rows] for name, codes in numbered.items()}
    ranked = values[:, measured[:_MOST_RANKED_COLUMNS]][rows]
    chosen = series_columns(times[rows], groups[rows], by_label, by_number, ranked)
    keys = [(labels | numbered)[name] for name in chosen]
    if roles.groups and keys and not pd.MultiIndex.from_arrays([times, *keys])[rows].has_duplicates:
        return chosen, combined(*keys)  # a group, such as before and after, must not cut whole series up
    return [*roles.groups, *chosen], combined(groups, *keys)


def _timeline_of(whole: Timeline, known: Mask) -> Timeline | None:
    """Return the timeline of the `known` rows, if there are enough of them to follow."""
    if known.sum() < FEWEST_TIMES:
        return None
    timeline = whole if known.all() else whole.select(known)
    return timeline if len(timeline.knot_times) >= FEWEST_TIMES and is_long(timeline) else None


def _opening_zeros(timeline: Timeline, values: Floats) -> Mask:
    """Mark the repeated zeros with which a lone series waits for its count to begin."""
    is_zero = values == 0
    if len(timeline.lengths) > 1 or is_zero.sum() < 2:
        return np.zeros(len(values), dtype=bool)
    is_opening = is_zero & (timeline.times < timeline.times[np.abs(values) > 0].min(initial=np.inf))
    return is_opening & (is_opening.sum() >= 2)


def _is_series(timeline: Timeline, values: Floats, periods: list[float], is_reference: bool) -> bool:
    """Any dependence on time will do in a log. In a list of events, time must tell much of each value."""
    if not timeline.is_scheduled and neighbour_correlation(timeline, values) < _STRONG_CORRELATION:
        return False
    if depends_on_time(timeline, values, periods):
        return True
    # Ranks blur the weekends of a short history. A reference is trusted, so its values may speak.
    return is_reference and bool(find_periods(timeline, values, periods))


def _is_wide_log(timeline: Timeline, values: Floats) -> bool:
    """Whether a table of many columns is a log. Following them is slow, so it takes strong evidence."""
    if values.shape[1] > _MOST_GUESSED_COLUMNS or not timeline.is_balanced:
        return False
    correlations = []
    for column in values.T[:: values.shape[1] // _MOST_RANKED_COLUMNS + 1]:
        known = ~np.isnan(column)
        part = _timeline_of(timeline, known)
        correlations.append(0 if part is None else neighbour_correlation(part, column[known]))
    return bool(np.median(correlations) >= _STRONG_CORRELATION)


def _reaches(fit: FittedSeries, new_rows: int) -> bool:
    """Whether the forecast is still about as sharp as the column's own SD, for the typical new row."""
    spreads = fit.expectation.spread[fit.rows < new_rows]
    return bool(
        len(spreads) and np.median(spreads) < _MUCH_TREND * np.std(fit.observed[fit.rows >= new_rows])
    )


def _design_by(
    axis: TimeAxis, data: Measurements, counters: list[Hashable], month_days: MonthDays | None
) -> TimeDesign | None:
    dated = np.flatnonzero(np.isfinite(axis.values))
    series_names, series = _series(axis.values, data, counters)
    steps, step = in_steps(axis.values[dated], series[dated])
    whole = Timeline.of(steps, series[dated])
    periods = calendar.periods(axis.unit, step)
    has_training_rows = len(axis.values) == len(data.values)
    is_continued = has_training_rows and data.reference is not None
    forecasts = is_continued and is_forecast(axis.values[: data.rows])
    is_training = data.is_trusted[: len(axis.values)]
    is_hidden = ~is_training & (data.reference is None or forecasts)
    is_named = data.roles.time is not None
    if data.is_wide and not is_named and not _is_wide_log(whole, data.values[dated]):
        return None
    follows_all = is_named or data.is_wide

    @np.errstate(all="ignore")  # A thread starts with NumPy's defaults.
    def fit_of(position: int) -> FittedSeries | None:
        column = data.columns[position]
        if not column.is_modelled or len(column.distinct) <= 2:
            return None
        values = data.values[: len(axis.values), position]
        known = ~(np.isnan(values[dated]) | _opening_zeros(whole, values[dated]))
        if month_days is not None:
            known &= ~month_days.explains(position)[dated]
        rows = dated[known]
        timeline = _timeline_of(whole, known)
        if timeline is None or (not data.is_wide and describes_the_time(timeline, values[rows])):
            return None
        telling = is_training[rows] | (not is_continued)  # A batch that is off must not pass for a trend.
        past = _timeline_of(timeline, telling)
        if past is None or not (follows_all or _is_series(past, values[rows[telling]], periods, forecasts)):
            return None
        may_log = data.parameters.transform
        is_angle = position in data.circles
        hiding = partial(follow, values, column, rows, timeline, periods, may_log=may_log, is_angle=is_angle)
        fit = hiding(is_hidden)
        if is_continued and not forecasts and fit.expectation.periods:
            fit = fit.with_forecast(hiding(~is_training), ~is_training)
        if forecasts and not _reaches(fit, data.rows):
            return None
        return fit if follows_all or np.isfinite(fit.noise_to_trend) else None  # a flat fit tells nothing

    skipped = (*axis.columns, *series_names, *counters)
    positions = [position for position, name in enumerate(data.names) if name not in skipped]
    mapping = map_on_cores if data.rows > _THREADED_ROWS else map
    found = dict(zip(positions, mapping(fit_of, positions), strict=True))
    fits = {position: fit for position, fit in found.items() if fit is not None}
    return TimeDesign(axis, step, series_names, series, fits, has_training_rows, forecasts) if fits else None


def _counts_visits(column: pd.Series, times: Floats, owners: list[Positions]) -> bool:
    return column.dtype.kind in "fiu" and counts_visits(
        column.to_numpy(float, na_value=np.nan), times, owners
    )


def find_time_design(
    axes: list[TimeAxis], data: Measurements, month_days: MonthDays | None
) -> TimeDesign | None:
    """Return the design by the time that the user named, or else by the first that the data depend on."""
    for axis in axes:
        if len(axis.values) < len(data.values) and data.roles.time is None:
            return None  # A batch that does not continue its reference is followed only on request.
        owners = [pd.factorize(data.table[name])[0] for name in data.roles.categories]
        times = axis.values[: data.rows]
        counters = [name for name in data.names if _counts_visits(data.table[name], times, owners)]
        restarting = [
            name for name in data.roles.categories if _counts_visits(data.table[name], times, owners)
        ]
        design = _design_by(axis, data, counters + restarting, month_days)
        if design or counters:  # a counter shows that this is the rows' time
            return design
    return None

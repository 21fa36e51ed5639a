"""New rows that continue the log of their reference, and so share its axis of time."""

from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.methods.matrix import Floats
from analysis.screening.designs.time.calendar import time_axes
from analysis.tables.columns.dates import SECONDS_A_DAY, days_of, is_clock, mostly_dates
from analysis.tables.columns.roles import Roles, assign_roles, matched
from analysis.tables.columns.times import TimeAxis

HORIZON = 14  # times; so many are forecast from the reference alone, and more are each other's neighbours
FEWEST_KNOWN_TIMES = 20
_USUAL_BREAKS = 3  # a gap that comes so often is a habit, and no outage
_TIME_OF_DAY = r"(?<=\d)[T\s,]+\d{1,2}:\d\d.*"


def _distinct(times: Floats) -> Floats:
    return np.unique(times[np.isfinite(times)])


def is_forecast(new_times: Floats) -> bool:
    return len(_distinct(new_times)) <= HORIZON


def _longest_wait(known: Floats) -> float:
    """How long after the `known` times new rows may start: a horizon, and a usual break such as a weekend."""
    gaps = np.sort(np.diff(known))
    usual_break = gaps[-min(_USUAL_BREAKS, len(gaps))]
    return float((HORIZON - 1) * np.median(gaps) + usual_break)


def _continues(new_times: Floats, earlier_times: Floats) -> bool:
    """A long batch must start where its reference ends. One of the same period is another series."""
    new = _distinct(new_times)
    known = _distinct(earlier_times)
    if not len(new) or len(known) < 2:
        return False
    is_next = abs(new[0] - known[-1]) <= _longest_wait(known) and np.median(new) > known[-1]
    return is_forecast(new) or bool(is_next)


def known_times(axis: TimeAxis, new_rows: int) -> int:
    """Count the different times that a reference has on the `axis`."""
    return len(_distinct(axis.values[new_rows:]))


def is_long_after(axis: TimeAxis, new_rows: int) -> bool:
    """Whether the new rows share the `axis` with a reference that ended more than a horizon before them."""
    known = _distinct(axis.values[new_rows:])
    if len(known) < 2:
        return False
    return bool(np.nanmin(axis.values[:new_rows]) - known[-1] > _longest_wait(known))


def _holds_dates(column: pd.Series) -> bool:
    return mostly_dates(column.dropna().head().astype("str").tolist()) and not is_clock(column)


def _as_one_column(new: pd.Series, known: pd.Series) -> pd.Series:
    """Dates are read as one column, unless the files write them in two ways, and more can be read apart."""
    both = pd.concat([new, known], ignore_index=True)
    if both.dtype.kind != "O" or not _holds_dates(known):
        return both
    with suppress(InputError):  # The new dates alone do not show which is the month.
        is_stored = "M" in (new.dtype.kind, known.dtype.kind)
        unread = np.inf if is_stored else np.isnan(days_of(both)).sum()
        if unread:
            apart = np.concatenate([days_of(new), days_of(known)])
            if np.isnan(apart).sum() < unread:
                return pd.Series(pd.to_datetime(apart, unit="D"))
    return both


def _without_time_of_day(dates: pd.Series) -> pd.Series:
    if dates.dtype.kind == "M":
        return dates.dt.tz_localize(None).dt.normalize()
    return dates.astype("str").str.replace(_TIME_OF_DAY, "", regex=True)


def stacked(new: pd.Series, known: pd.Series) -> pd.Series:
    """The new cells and then the known ones. In a daily log, a row stamped at another hour keeps its day."""
    both = _as_one_column(new, known)
    if both.dtype.kind not in "OM" or not _holds_dates(known):
        return both
    with suppress(InputError):
        days = days_of(both)
        seconds = np.rint(days % 1 * SECONDS_A_DAY)
        is_daily = len(_distinct(seconds[len(new) :])) == 1 < len(_distinct(days[len(new) :]))
        if is_daily and len(_distinct(seconds)) > 1:
            return _as_one_column(_without_time_of_day(new), _without_time_of_day(known))
    return both


def axes_of_both(table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles) -> list[TimeAxis]:
    """Return the axes of time that the table shares with its reference. They cover the rows of both.

    The two are read as one, since a lone 10/11/2024 shows neither that it is a time nor which is the month.
    """
    if reference is None or not roles.follows_time:
        return []
    trusted = matched(reference, table)
    names = [name for name in trusted if name not in (*roles.measurements[1:], *roles.groups)]
    try:
        both = pd.DataFrame({name: stacked(table[name], trusted[name]) for name in names})
        both.index = table.index.append(trusted.index)
        axes = time_axes(both, assign_roles(both, roles.measurements[:1], time=roles.time))
    except InputError:  # The reference lacks the time, or writes it in another way.
        return []
    return [axis for axis in axes if known_times(axis, len(table))]


def continued_axes(table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles) -> list[TimeAxis]:
    """Return those of the `axes_of_both` along which the table continues its reference."""
    axes = axes_of_both(table, reference, roles)
    return [axis for axis in axes if _continues(axis.values[: len(table)], axis.values[len(table) :])]


def shared_axes(table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles) -> list[TimeAxis]:
    """Return those of the `continued_axes` on which the reference is long enough to be followed."""
    axes = continued_axes(table, reference, roles)
    return [axis for axis in axes if known_times(axis, len(table)) >= FEWEST_KNOWN_TIMES]

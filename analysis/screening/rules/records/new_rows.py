"""A new row brings a new key, and continues the log of its reference."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.methods.matrix import Floats
from analysis.screening.designs.time.reference import HORIZON, is_forecast
from analysis.screening.rules.records import keys
from analysis.screening.rules.records.attendance import learn_days_of_rest
from analysis.screening.rules.records.chance import FEWEST_ROWS, few
from analysis.screening.rules.records.dates import date_fault, far_gap, spoken, when
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.frozen import learn_not_frozen
from analysis.screening.rules.records.totals import learn_totals
from analysis.screening.rules.records.zeros import learn_zeros
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.dates import days_of


def by_meaning(fields: Fields, name: Hashable) -> pd.Series:
    """A date or a measurement is the same however it is written."""
    is_parsed = fields.holds_dates(name) or name in fields.numbers
    return pd.Series(fields[name]) if is_parsed else keys.as_typed(fields, name)


def _why_undated(fields: Fields, name: Hashable, row: int) -> str:
    if not fields.is_filled(name)[row]:
        return "so the row cannot be placed in time"
    try:
        is_a_date = np.isfinite(days_of(fields.table[name].iloc[[row]])).all()
    except InputError:
        return "which is not written as in the reference, and could have the day or the month first"
    return "which is not written as the other dates are" if is_a_date else "which cannot be read as a date"


def _is_dated(name: Hashable) -> Rule:
    def check(fields: Fields) -> RowCheck:
        def fault(row: int) -> Fault:
            return Fault(f"{fields.quote([name], row)}, {_why_undated(fields, name, row)}")

        return RowCheck(np.ones(fields.rows, bool), np.isnan(fields[name]), fault)

    return Rule(f"{name} places the row in time", [name], check)


def _near_the_reference(name: Hashable, both: Fields, new_rows: int) -> Rule:
    axis = both.times[name]
    new = axis.values[:new_rows]
    known = np.unique(axis.values[new_rows:])
    known = known[np.isfinite(known)]
    first = known[0]
    last = known[-1]
    reach = far_gap(last - first, axis.unit)
    horizon = HORIZON * np.median(np.diff(known))
    latest = last + min(reach, far_gap(horizon, axis.unit))  # a long reference excuses no wrong year
    earliest = first - 2 * horizon  # a growing log may have a few older dates, with weekends between

    def fault(row: int) -> Fault:
        period = " to ".join(when(both, name, int(np.argmax(axis.values == end))) for end in (first, last))
        rest = f"far {'before' if new[row] < first else 'after'} the reference ({period})"
        return date_fault(both, name, row, rest, last, last + horizon)

    row_check = RowCheck(np.isfinite(new), (new < earliest) | (new > latest), fault)
    return Rule(f"{spoken(both, name)} lies near the reference", [name], lambda _: row_check)


def _is_at_few_times(row_check: RowCheck, times: Floats) -> bool:
    """A batch that breaks a rule at many times is meant to cover that period."""
    return len(np.unique(times[row_check.is_broken])) <= few(len(np.unique(times)))


def time_of_log(key: Rule, reference: Fields, both: Fields) -> Hashable | None:
    """The date that the `key` includes, if the reference has enough dates to be a log."""
    for name, axis in both.times.items():
        if axis.unit and name in reference.times and set(axis.columns) <= set(key.columns):
            known = axis.values[both.rows - reference.rows :]
            if len(np.unique(known[np.isfinite(known)])) >= FEWEST_ROWS:
                return name
    return None


def learn_dated(reference: Fields, batch: Fields) -> Iterator[Rule]:
    """A row gets no forecast without the main date, and so must not pass."""
    for rule in map(_is_dated, filter(reference.holds_dates, list(reference.times)[:1])):
        if rule.on(batch).broken and rule.on(reference).nearly_holds:
            yield rule


def learn_new_rows(learnt: list[Rule], reference: Fields, batch: Fields, both: Fields) -> Iterator[Rule]:
    """`both` has the times of the `batch`, and then those of the `reference`.

    A batch that shares many keys with its reference numbers its rows afresh, or has the same cases.
    """
    for key in filter(keys.is_a_key, learnt):
        is_new = keys.new_to(reference, key.columns, by_meaning)._replace(tier=key.tier)
        row_check = is_new.on(batch)
        is_seldom_reused = row_check.broken <= few(batch.rows) and row_check.kept > row_check.broken
        time = time_of_log(key, reference, both)
        if time is None:
            yield from [is_new] if is_seldom_reused else []
            continue
        times = both.times[time].values[: batch.rows]
        if is_seldom_reused or is_forecast(times) or _is_at_few_times(row_check, times):
            yield is_new
        series = [name for name in key.columns if name not in both.parts(time)]
        yield from learn_not_frozen(series, time, reference, batch, both, row_check.is_broken)
        yield from learn_totals(series, time, reference, batch)
        if reference.is_date(time):
            yield from learn_zeros(series, time, reference, batch)
            yield from learn_days_of_rest(series, time, reference, batch)
        is_near = _near_the_reference(time, both, batch.rows)
        if _is_at_few_times(is_near.on(batch), np.floor(times)):
            yield is_near

"""When each series of a log, such as a shop, is due to have a row, and on which weekdays it has none."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from analysis.phrases import brief_listing, count, listing
from analysis.screening.rules.records.chance import FEWEST_ROWS
from analysis.screening.rules.records.dates import when
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.schedules import WEEK
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.dates import SECONDS_A_DAY
from analysis.tables.columns.roles import group_labels

_RECENT_DAYS = 4 * WEEK  # to show what each weekday is like
_REGULAR = 0.9  # of its working days have a row; the others may be holidays
_FEWEST_WEEKDAYS = 4  # A weekly report may well come a day late.
_MOST_MISSED = 1  # such as a local holiday; a series that misses more keeps no schedule


def _attendance(fields: Fields, names: list[Hashable], time: Hashable) -> pd.DataFrame:
    """A line for each series and time, with that time's `slot` in the week."""
    times = fields.times[time].values
    series = group_labels(fields.table, names).to_numpy()
    slots = np.rint(times % WEEK * SECONDS_A_DAY)
    return pd.DataFrame({"series": series, "time": times, "slot": slots}).dropna().drop_duplicates()


def _repeats_weekly(known: pd.DataFrame) -> bool:
    times = known.drop_duplicates("time")
    step = times["time"].sort_values().diff().median()
    return bool(step < WEEK and times["slot"].value_counts().median() > 1)


def _due(known: pd.DataFrame) -> pd.DataFrame:
    """Return the slots in which each regular series has a row. One that missed its latest has ended."""
    by_slot = known.groupby("slot")["time"].agg(times="nunique", latest="max")
    due = known.groupby(["series", "slot"], as_index=False)["time"].agg(kept="size", last="max")
    due = due.join(by_slot, on="slot").query("2 * kept > times")
    totals = due.groupby("series").agg({"kept": "sum", "times": "sum", "last": "max", "latest": "max"})
    is_regular = (totals["times"] - totals["kept"] <= _MOST_MISSED) & (totals["last"] == totals["latest"])
    return due.loc[due["series"].map(is_regular).astype(bool), ["series", "slot"]]


def absent_series(names: list[Hashable], time: Hashable, reference: Fields, batch: Fields) -> Iterator[str]:
    """The columns `names` tell the series apart. A series may rest at the same times of each week."""
    known = _attendance(reference, names, time)
    latest = np.unique(known["time"])[-FEWEST_ROWS:]
    new = _attendance(batch, names, time)
    new = new[new["time"] > latest[-1]]
    is_recent = known["time"] >= latest[0]
    recent_weeks = known[is_recent | (known["time"] > latest[-1] - _RECENT_DAYS)]
    if reference.is_date(time) and _repeats_weekly(recent_weeks):
        known = recent_weeks
    else:
        known = known[is_recent].assign(slot=0)
        new = new.assign(slot=0)

    due = _due(known).merge(new[["time", "slot"]].drop_duplicates())
    due_keys, new_keys = (
        pd.MultiIndex.from_arrays([lines["series"].str.casefold(), lines["time"]]) for lines in (due, new)
    )
    absent = due[~due_keys.isin(new_keys)].groupby("time")["series"].agg(sorted)
    if absent.empty:
        return
    dates = [when(batch, time, int(np.argmax(batch.times[time].values == at))) for at in absent.index[:2]]
    sentence = (
        f"There is no row for {listing(names)} {brief_listing(absent.iloc[0])} on {dates[0]}, though the "
        "reference usually has one then."
    )
    if later := len(absent) - 1:
        noun = "later date" if reference.is_date(time) else "later time"
        sentence += (
            f" Rows are also missing on {count(later, noun)} ({'the next is ' * (later > 1)}{dates[1]})."
        )
    yield sentence


def _days(fields: Fields, names: list[Hashable], time: Hashable) -> pd.DataFrame:
    days = np.floor(fields.times[time].values)
    series = group_labels(fields.table, names).str.casefold().to_numpy() if names else ""
    return pd.DataFrame({"series": series, "day": days, "weekday": days % WEEK})


def learn_days_of_rest(
    names: list[Hashable], time: Hashable, reference: Fields, batch: Fields
) -> Iterator[Rule]:
    """The reference has no forecast for a weekday on which a series has never had a row."""
    known = _days(reference, names, time).dropna().drop_duplicates()
    by_series = known.groupby("series").agg(
        days=("day", "size"), first=("day", "min"), last=("day", "max"), weekdays=("weekday", "nunique")
    )
    weeks = (by_series["last"] - by_series["first"] + 1) // WEEK
    is_regular = (weeks * WEEK >= _RECENT_DAYS) & (
        by_series["days"] >= _REGULAR * weeks * by_series["weekdays"]
    )
    new = _days(batch, names, time)
    keys = ["series", "weekday"]
    is_usual = pd.MultiIndex.from_frame(new[keys]).isin(pd.MultiIndex.from_frame(known[keys]))
    is_daily = by_series["weekdays"] >= _FEWEST_WEEKDAYS
    is_checked = (new["series"].isin(weeks.index[is_regular & is_daily]) & new["day"].notna()).to_numpy()

    def fault(row: int) -> Fault:
        weekday = pd.Timestamp(new["day"][row], unit="D").day_name()
        whose = f" where {batch.quote(names, row)}" if names else ""
        past = f"in its {weeks[new['series'][row]]:,.0f} weeks the reference has no row on a {weekday}{whose}"
        return Fault(f"{when(batch, time, row)} is a {weekday}, but {past}")

    row_check = RowCheck(is_checked, is_checked & ~is_usual, fault)
    if row_check.broken:
        yield Rule(f"{time} falls on a weekday that the reference has", [time], lambda _: row_check)

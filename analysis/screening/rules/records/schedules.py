"""A regular log has a row for each of its dates, and only one."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.series.timeline import in_steps
from analysis.phrases import count, listing
from analysis.screening.inference.evidence import NOTE
from analysis.screening.rules.records.chance import FEWEST_ROWS, few
from analysis.screening.rules.records.dates import spoken
from analysis.screening.rules.records.fields import Fields, date_text
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.dates import SECONDS_A_DAY

# Set on real tables.
_ALIKE = 0.85  # of the dates have the usual number of rows
_LEAST_FILLED = 0.6  # of all steps have a row; working days with their holidays have 0.69
_MOST_GAPS = 0.1  # as a share of the dates
_MOST_MISSING = 0.25  # likewise
_LONGEST_HOLIDAY = 14  # days
_LONGEST_STEP = 93  # days; a list of years has gaps for wars and the like
_SHORTEST_MONTH = 28
_MONTH = 365.25 / 12
WEEK = 7
_MOST_NAMED = 3


class Schedule(NamedTuple):
    """The `slots` of a regular log, as days since 1970, and each dated row's place among them."""

    slots: Floats
    places: Positions
    step: float

    @property
    def counts(self) -> Positions:
        return np.bincount(self.places, minlength=len(self.slots))

    @property
    def usual_count(self) -> int:
        return int(np.bincount(self.counts[self.counts > 0]).argmax())

    @property
    def is_resting(self) -> Mask:
        """Mark the slots that most weeks lack, such as Sundays or nights."""
        slots_a_week = max(round(WEEK / self.step), 1)
        return _is_mostly_absent(self.counts == 0, np.arange(len(self.slots)) % slots_a_week)

    def text(self, slot: int) -> str:
        text = date_text(self.slots[slot])
        if self.step < 1 and " " not in text:
            return f"{text} 00:00:00"
        return text.rpartition("-")[0] if self.step >= _SHORTEST_MONTH else text


def _schedule(days: Floats) -> Schedule | None:
    if len(np.unique(days)) < FEWEST_ROWS:
        return None
    steps, step = in_steps(days, np.zeros(len(days), np.intp))
    if step > _LONGEST_STEP or (steps % 1).any() or len(np.unique(steps)) < _LEAST_FILLED * steps.max():
        return None
    places = steps.astype(np.intp)
    order = np.argsort(places)
    slots = np.interp(np.arange(places.max() + 1), places[order], days[order])
    if not (days % 1).any():  # Plain dates have no time of day, even if one week was a day short.
        slots = np.rint(slots)
    if step >= _SHORTEST_MONTH:  # The middle of a month stands for it, since months differ in length.
        first = np.datetime64(int(days.min()), "D")
        slots += _MONTH / 2 - (first - first.astype("datetime64[M]")).astype(int) - 1
    schedule = Schedule(slots, places, step)
    counts = schedule.counts
    return schedule if np.mean(counts[counts > 0] == schedule.usual_count) >= _ALIKE else None


def _is_mostly_absent(is_absent: Mask, phases: Positions) -> Mask:
    """Mark the slots whose phase of a cycle is absent more often than not, and more than once."""
    absences = np.bincount(phases, is_absent)
    return ((absences > 1) & (absences > np.bincount(phases) / 2))[phases]


def _is_closed_for_the_year(schedule: Schedule) -> Mask:
    """Mark the dates that most years lack, and the hour that summer time skips.

    Christmas and New Year count as such until the log has shown that it runs then.
    """
    is_absent = (schedule.counts == 0) & ~schedule.is_resting
    dates = pd.to_datetime(np.rint(schedule.slots * SECONDS_A_DAY).astype("int64"), unit="s")
    if schedule.step >= _SHORTEST_MONTH:
        return _is_mostly_absent(is_absent, dates.month.to_numpy())
    month_day = (100 * dates.month + dates.day).to_numpy()
    has_run = np.bincount(month_day, schedule.counts > 0) >= np.bincount(month_day, is_absent)
    is_festive = ((month_day >= 1224) | (month_day <= 102)) & ~has_run[month_day]
    is_skipped = (dates.day_of_week == 6) & dates.month.isin([3, 4, 9, 10]) & dates.hour.isin([1, 2])
    return np.asarray(is_festive | is_skipped | _is_mostly_absent(is_absent, month_day))


def _is_mistyped(schedule: Schedule, rows: Positions) -> Mask:
    """Mark the gaps that have a row in the table for each slot. Other rules speak of those rows' dates."""
    found = np.zeros(len(schedule.slots), bool)
    present, firsts = np.unique(schedule.places, return_index=True)
    distances = np.abs(np.diff(rows[firsts]))
    for gap in np.flatnonzero((np.diff(present) > 1) & (np.diff(present) == distances)):
        found[present[gap] + 1 : present[gap + 1]] = True
    return found


def _gaps(is_missing: Mask) -> list[range]:
    ends = np.flatnonzero(np.diff(is_missing, prepend=False, append=False))
    return [range(start, end) for start, end in ends.reshape(-1, 2).tolist()]


def _missing(schedule: Schedule, is_excused: Mask) -> Mask:
    """Mark the slots that lack their row. A log that rests each week has holidays too."""
    is_absent = schedule.counts == 0
    is_resting = schedule.is_resting
    is_missing = is_absent & ~is_resting & ~is_excused
    dates = np.count_nonzero(~is_absent)
    if len(_gaps(is_missing)) > _MOST_GAPS * dates or is_missing.sum() > _MOST_MISSING * dates:
        return np.zeros(len(is_absent), bool)  # It keeps no schedule.
    for gap in _gaps(is_absent):  # each is missing as a whole, or not at all
        is_holiday = is_resting.any() and len(gap) * schedule.step <= _LONGEST_HOLIDAY
        is_missing[gap] = ~is_resting[gap] & (is_missing[gap].any() and not is_holiday)
    return is_missing


def _on_missing(schedule: Schedule, is_missing: Mask) -> str:
    is_filled = schedule.counts > 0
    absences = (np.flatnonzero(is_missing[gap.start : gap.stop]) + gap.start for gap in _gaps(~is_filled))
    gaps = sorted(filter(len, absences), key=len, reverse=True)
    texts = [
        " to ".join(dict.fromkeys([schedule.text(gap[0]), schedule.text(gap[-1])]))
        for gap in gaps[:_MOST_NAMED]
    ]
    noun = "time" if schedule.step < 1 else "date"
    how_many = count(int(is_missing.sum()), f"{noun} is", f"{noun}s are")
    which = listing(texts) if len(gaps) <= _MOST_NAMED else f"such as {texts[0]}"
    return f"{how_many} missing ({which})"


def missing_between(days: Floats, first: float, last: float) -> str:
    """A clause on the dates that a regular log lacks in this period, if there are any."""
    schedule = _schedule(np.unique(days[np.isfinite(days)]))
    if schedule is None:
        return ""
    is_missing = _missing(schedule, _is_closed_for_the_year(schedule))
    is_missing &= (first < schedule.slots) & (schedule.slots < last)
    return _on_missing(schedule, is_missing) if is_missing.any() else ""


def missing_after(new: Floats, known: Floats) -> str:
    """Likewise for all the dates between a regular log's `known` and `new` ones, which may be a holiday."""
    days = np.concatenate([new, known])
    schedule = _schedule(np.unique(days[np.isfinite(days)]))
    if schedule is None:
        return ""
    is_absent = (schedule.counts == 0) & ~schedule.is_resting & ~_is_closed_for_the_year(schedule)
    is_between = (np.nanmax(known) < schedule.slots) & (schedule.slots < np.nanmin(new))
    keeps_a_schedule = len(_gaps(is_absent & ~is_between)) <= _MOST_GAPS * len(schedule.places)
    is_missing = is_absent & is_between
    return _on_missing(schedule, is_missing) if keeps_a_schedule and is_missing.any() else ""


def early_end(new: Floats, known: Floats) -> str:
    """A clause on `new` times that begin another day, and stop before the `known` days usually do."""
    known = known[np.isfinite(known)]
    schedule = _schedule(known)
    if schedule is None or schedule.step >= 1 or np.nanmin(new) // 1 <= known.max() // 1:
        return ""
    last = np.nanmax(new)
    closing = pd.Series(known % 1).groupby(known // 1).max()
    is_like_today = (closing.index - last // 1) % WEEK == 0
    usual = closing[is_like_today].quantile(0.5, interpolation="lower")
    if not last % 1 + schedule.step / 2 < usual:
        return ""
    return f"end at {date_text(last)}, though that weekday usually runs to {date_text(usual).split()[-1]}"


def _keeps_its_schedule(name: Hashable) -> Rule:
    def check(fields: Fields) -> RowCheck:
        days = fields.times[name].values
        rows = np.flatnonzero(np.isfinite(days))
        is_broken = np.zeros(fields.rows, bool)
        schedule = _schedule(days[rows])
        if schedule is None:
            return RowCheck(is_broken, is_broken, lambda _: Fault(""))
        repeated = np.flatnonzero(schedule.counts > 1)
        has_many_repeats = schedule.usual_count == 1 and len(repeated) > few(
            fields.rows
        )  # A few are flagged.
        is_excused = np.zeros(len(schedule.slots), bool)
        if not has_many_repeats:
            is_excused = _is_closed_for_the_year(schedule) | _is_mistyped(schedule, rows)
        is_missing = _missing(schedule, is_excused)
        clauses = []
        if is_missing.any():
            clauses.append(_on_missing(schedule, is_missing))
            present = np.unique(schedule.places)
            is_broken[rows] = np.isin(
                schedule.places, present[present.searchsorted(np.flatnonzero(is_missing))]
            )
        if has_many_repeats:
            clauses.append(f"{len(repeated):,} dates are repeated (such as {schedule.text(repeated[0])})")
            is_broken[rows] |= np.isin(schedule.places, repeated)
        text = f"The steps of {spoken(fields, name)} are regular, but {' and '.join(clauses)}"
        return RowCheck(np.isfinite(days), is_broken, lambda _: Fault(text))

    return Rule("", [name], check, tier=NOTE, invalidates=False)


def learn_schedules(fields: Fields) -> Iterator[Rule]:
    """Only the main date is tried. A log that lacks nothing gets no rule."""
    for name in filter(fields.is_date, list(fields.times)[:1]):
        rule = _keeps_its_schedule(name)._replace(sentence=f"{spoken(fields, name)} keeps its schedule")
        if rule.on(fields).broken:
            yield rule

"""What a batch lacks, which no row of it can show: a column, a series or date of the log, or anything new."""

from collections.abc import Iterator

import numpy as np

from analysis.methods.matrix import Floats
from analysis.phrases import brief_listing
from analysis.screening.rules.records import keys
from analysis.screening.rules.records.attendance import absent_series
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.new_rows import by_meaning, time_of_log
from analysis.screening.rules.records.schedules import early_end, missing_after, missing_between
from analysis.screening.rules.rule import Rule
from analysis.tables.columns.roles import Roles


def _is_stale(key: Rule, reference: Fields, batch: Fields) -> bool:
    """Whether each row has the key and the measurements of one in the reference."""
    if not keys.new_to(reference, key.columns, by_meaning).on(batch).broken:
        return False
    names = list(dict.fromkeys([*key.columns, *reference.numbers]))
    copies = keys.new_to(reference, names, by_meaning).on(batch)
    return bool(reference.numbers and copies.broken and not copies.kept)


def _main_dates(batch: Fields, both: Fields) -> Floats | None:
    """Those of the `batch` and then of its reference, if the batch has any."""
    for name in filter(both.is_date, list(both.times)[:1]):
        if np.isfinite(both.times[name].values[: batch.rows]).any():
            return both.times[name].values
    return None


def dates_skipped(batch: Fields, both: Fields) -> Iterator[str]:
    """These are no fault of the batch: the reference may be out of date, or the day not over yet."""
    days = _main_dates(batch, both)
    if days is None:
        return
    new, known = np.split(days, [batch.rows])
    if clause := missing_after(new, known):
        yield f"Between the reference and the new rows, {clause}."
    if clause := early_end(new, known):
        yield f"The new rows {clause}."


def what_is_lacking(
    roles: Roles, known_keys: list[Rule], reference: Fields, batch: Fields, both: Fields
) -> Iterator[str]:
    """Yield a sentence on each lack. `both` has the times of the `batch` and of the `reference`."""
    if roles.absent:
        columns = "column" if len(roles.absent) == 1 else "columns"
        yield f"The table lacks the reference's {columns} {brief_listing(roles.absent)}."
    days = _main_dates(batch, both)
    if days is not None:
        new = days[: batch.rows]
        period = np.nanmin(new), np.nanmax(new)
        # A batch that comes long after its reference has only its own schedule.
        if clause := missing_between(days, *period) or missing_between(new, *period):
            yield f"Among the new rows, {clause}."
    for key in known_keys[:1]:
        if _is_stale(key, reference, batch):
            rows = "this row" if batch.rows == 1 else "these rows"
            yield f"Nothing is new: the reference already has {rows}, with the same values."
        time = time_of_log(key, reference, both)
        if time is not None and (names := [name for name in key.columns if name not in both.parts(time)]):
            yield from absent_series(names, time, reference, batch)

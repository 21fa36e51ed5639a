"""What a rules file can say of one column."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import InputError, find_name
from analysis.methods.matrix import Mask
from analysis.phrases import as_typed, listing
from analysis.screening.rules.records.constraint import Constraint, Fault, Outcome
from analysis.screening.rules.records.fields import Fields, date_text, days_of_date
from analysis.screening.rules.records.keys import unique
from analysis.screening.rules.records.labels import same_within
from analysis.tables.columns.roles import as_labels
from analysis.tables.read.grid import quoted

LONGEST = 500  # characters of a pattern or a check


def _of_cells(fields: Fields, name: Hashable, claim: str, is_checked: Mask, is_kept: Mask) -> Constraint:
    outcome = Outcome(is_checked, is_checked & ~is_kept, lambda row: Fault(fields.quote([name], row)))
    return Constraint(f"{name} {claim}", [name], lambda _: outcome)


def _bound(fields: Fields, name: Hashable, bound: Any, sign: int) -> Constraint:
    fields.require_order(name)
    values, is_date = fields[name], fields.holds_dates(name)
    if is_date:
        with suppress(TypeError, ValueError):
            bound = (date if len(bound) <= len("2024-01-31") else datetime).fromisoformat(bound)
        if not isinstance(bound, date):
            raise InputError(f"{name} holds dates, so this must be a date such as 2024-01-31.")
        values, bound = values if isinstance(bound, datetime) else np.floor(values), days_of_date(bound)
        claim = f"is no {'earlier' if sign > 0 else 'later'} than {date_text(bound)}"
    else:
        try:
            bound = float(bound) if not isinstance(bound, bool) else np.nan
        except (TypeError, ValueError, OverflowError):
            bound = np.nan
        if np.isnan(bound):
            raise InputError(f"{name} holds numbers, so this must be a number.")
        claim = f"is at {'least' if sign > 0 else 'most'} {as_typed(bound)}"
    return _of_cells(fields, name, claim, ~np.isnan(values), sign * values >= sign * bound)


def _by_text(fields: Fields, name: Hashable, claim: str, passes: Callable[[pd.Series], Any]) -> Constraint:
    codes, levels = fields.levels(name)
    is_kept = np.append(np.asarray(passes(as_labels(pd.Series(levels))), bool), True)[codes]
    return _of_cells(fields, name, claim, codes >= 0, is_kept)


def _allowed(fields: Fields, name: Hashable, values: Any) -> Constraint:
    if not (
        isinstance(values, list) and values and all(isinstance(v, str | int | float | date) for v in values)
    ):
        raise InputError('It must be a list, such as ["Leeds", "York"] or [1, 2, 3].')
    texts = pd.Series(list(map(str, values)))
    claim = f"is one of {listing(quoted(each) if isinstance(each, str) else each for each in values)}"
    if fields.table[name].dtype.kind not in "fiu":
        is_switch = fields.table[name].dtype.kind == "b" or all(isinstance(each, bool) for each in values)
        fold = (lambda own: own.str.lower()) if is_switch else (lambda own: own)
        return _by_text(fields, name, claim, lambda own: fold(own).isin(fold(texts)))
    numbers = fields.table[name] if fields.holds_dates(name) else pd.Series(fields[name])
    is_kept = numbers.isin(pd.to_numeric(texts, errors="coerce")).to_numpy()
    return _of_cells(fields, name, claim, numbers.notna().to_numpy(), is_kept)


def _pattern(fields: Fields, name: Hashable, pattern: Any) -> Constraint:
    """RE2 takes time in step with the text, whatever the pattern, where Python's `re` could take for ever."""
    if not isinstance(pattern, str) or len(pattern) > LONGEST:
        raise InputError(f"It must be a regular expression in quotes, of at most {LONGEST} characters.")

    def matches(texts: pd.Series) -> Any:
        pc.match_substring_regex(pa.array([""]), pattern)  # alone first, since a)(b would pass in brackets
        return pc.match_substring_regex(pa.array(texts, pa.large_string()), f"^(?:{pattern})$")

    try:
        return _by_text(fields, name, f"matches {pattern}", matches)
    except pa.ArrowInvalid as error:
        raise InputError(f"{error}. Patterns are in RE2's syntax.") from None


def _is_on(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError("It must be true or false.")
    return value


def _required(fields: Fields, name: Hashable, value: Any) -> Constraint | None:
    rule = _of_cells(fields, name, "is filled in", np.ones(fields.rows, bool), fields.is_filled(name))
    return rule._replace(spoils=False) if _is_on(value) else None


OF_A_COLUMN: dict[str, Callable[[Fields, Hashable, Any], Constraint | None]] = {
    "min": lambda fields, name, value: _bound(fields, name, value, 1),
    "max": lambda fields, name, value: _bound(fields, name, value, -1),
    "allowed": _allowed,
    "pattern": _pattern,
    "required": _required,
    "unique": lambda fields, name, value: unique([name]) if _is_on(value) else None,
    "same_within": lambda fields, name, value: same_within(
        name, find_name(str(value), fields.table, "column")
    ),
}

"""Refuse a column whose numbers a spreadsheet has turned into dates, as it does with 14.3 in Germany.

They cannot be turned back: 14 March may have been 14.3, 14.03 or 3-14.
"""

import re

import numpy as np

from analysis.errors import InputError
from analysis.phrases import count
from analysis.tables.columns.calendar_parts import Part, part_named
from analysis.tables.columns.names import says_label, says_time
from analysis.tables.columns.numbers import Column
from analysis.tables.read.grid import Cells, Grid, Mask, matching, quoted
from analysis.tables.typed import CellKind

DATES = "dates"  # the word by which --missing declares such cells
_MONTH = r"(?:j[aä]n|f[eé][bv]|m[aä]r|mrz|a[pv]r|ma[iyj]|ju[nli]|aug|aoû|sep|o[ck]t|nov|d[eé][cz])[a-zé]*\.?"
_YEARLESS = rf"\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d\d?"
DATE_PATTERN = (
    r"^(?:\d{4}-\d\d-\d\d(?: 00:00:00)?|(?:1899|190\d)-\d\d-\d\d [\d:]+|\d\d?[./]\d\d?[./](?:\d\d){1,2}"
    rf"|{_YEARLESS})$"
)
_SMALL_NUMBER = r"^\d{1,3}(?:[.,]\d+)?$"  # so neither a year nor a count of days since 1900
_PLACEHOLDER = r"^(?:0|9+)$"
_FORMATTED_AS_DATE = r"^(?:1899|190[0-2])-\d\d-\d\d"  # what the numbers up to a thousand then look like
_SAMPLE = 2000


def check_no_number_became_a_date(name: str, cells: Cells, column: Column, grid: Grid) -> None:
    """`column` is how `cells`, one of the columns of `grid`, were read."""
    if _may_name_dates(name):
        return
    is_sheet = grid.delimiter is None
    if column.values.dtype.kind in "fi":
        is_spoilt = _has_unread_dates(column, fewest=1 if is_sheet else 2)
    else:
        is_spoilt = _mixes_dates_with_numbers(cells[:_SAMPLE], is_sheet)
    if is_spoilt:
        dates = matching(cells, DATE_PATTERN)
        first = int(np.argmax(dates))
        raise InputError(
            f"Column '{name}' has {count(int(dates.sum()), 'date')} in place of numbers, first "
            f"{quoted(cells[first].as_py())} in row {grid.row_numbers[first]}. A spreadsheet makes dates of "
            f"entries such as 14.3. Put the numbers back, or add --missing {DATES} to do without those cells."
        )


def suspect_dates_note(name: str, cells: Cells, grid: Grid) -> list[str]:
    """With no number left beside them, such dates may be true ones, so they are only mentioned."""
    if _may_name_dates(name):
        return []
    sample = cells[:_SAMPLE].drop_null()
    if not len(sample) or not matching(sample, DATE_PATTERN).all():
        return []
    dates = sample.to_pylist()
    is_yearless = matching(sample, f"^(?:{_YEARLESS})$").all()
    # A sheet gives 14.3 the year in which it was typed, and makes the first of a month of 5.13.
    years = {date[:4] for date in dates if not date.endswith("-01")}
    is_jumbled = dates not in (sorted(dates), sorted(dates, reverse=True))
    if not is_yearless and not (grid.delimiter is None and len(years) <= 1 and is_jumbled):
        return []
    return [
        f"'{name}' holds only dates, such as {quoted(dates[0])}, so it is no measurement. If they were typed "
        "as numbers such as 14.3, a spreadsheet has changed them: put the numbers back."
    ]


def _may_name_dates(name: str) -> bool:
    return says_label(name) or says_time(name) or part_named(name) == Part("year", "")


def _has_unread_dates(column: Column, fewest: int) -> bool:
    if column.typed is None:
        return False
    typed = column.typed
    is_date = [
        kind == CellKind.UNREAD and bool(re.match(DATE_PATTERN, text, re.IGNORECASE))
        for text, kind in zip(typed.texts, typed.kinds, strict=True)
    ]
    # The last row may say when the file was made.
    return any(is_date) and np.array([False, *is_date])[typed.codes[:-1]].sum() >= fewest


def _mixes_dates_with_numbers(cells: Cells, is_sheet: bool) -> bool:
    dates, filled = matching(cells, DATE_PATTERN), len(cells) - cells.null_count
    if not dates.any():
        return False
    if is_sheet and matching(cells, _FORMATTED_AS_DATE).sum() > 0.9 * filled:
        return True
    numbers: Mask = matching(cells, _SMALL_NUMBER) & ~matching(cells, _PLACEHOLDER)
    return numbers.sum() > 1 and 2 * (dates | numbers).sum() > filled

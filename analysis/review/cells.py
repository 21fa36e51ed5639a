"""A table's cells as a spreadsheet holds them, and a spelling of each that survives being saved there."""

import math
import re
from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, TypeAlias

from analysis.tables.columns.names import EXACT_DIGITS, distinct_names
from analysis.tables.marked import REVIEW_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

    from analysis.methods.matrix import Positions
    from analysis.tables.typed import TypedCells

Cell: TypeAlias = str | float | bool | datetime | None

LONGEST_TEXT = 32_767  # Excel's limit for a cell
_SMALLEST, _LARGEST = 2.2251e-308, 9.99999999999999e307  # and its limits for a number
_DATE = r"(?:19[1-9]\d|2\d{3})-\d\d-\d\d(?: \d\d:\d\d:\d\d)?"  # spreadsheets disagree about 1900 and before
_MIDNIGHT = re.compile(rf"^({_DATE}) 00:00:00$")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{1,4})_")  # how a workbook stores a character: _x0020_ is a space


def _visible(text: str) -> str:
    words = " ".join(text[:LONGEST_TEXT].split())
    return words if words.isprintable() else " ".join("".join(filter(str.isprintable, words)).split())


def _fits(number: float) -> bool:
    return number == 0 or _SMALLEST <= abs(number) <= _LARGEST


def spelling(cell: Cell) -> str:
    """Spreadsheets keep 15 digits, and change line ends, invisible characters and escapes as they please."""
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell + 0.0:.{EXACT_DIGITS}g}"
    text, escapes = str(cell)[:LONGEST_TEXT], 1
    while escapes and "_x" in text:  # each save may undo one more layer
        text, escapes = _ESCAPE.subn(lambda found: chr(int(found[1], 16)), text)
    return _MIDNIGHT.sub(r"\1", _visible(text))


def from_spelling(text: str) -> Cell:
    """Make a number of `text` only if that loses nothing, as it would with 007."""
    with suppress(ValueError):
        if _fits(number := float(text)) and spelling(number) == text:
            return number
    return text or None


def headings(table: "pd.DataFrame") -> dict[Hashable, str]:
    """Each column's heading. The table's own `note` becomes `note (2)`, to leave that name to the review."""
    names = distinct_names([*REVIEW_COLUMNS, *(_visible(str(name)) for name in table.columns)])
    return dict(zip(table.columns, map(str, names[len(REVIEW_COLUMNS) :]), strict=True))


def _number(value: float) -> Cell:
    """One that a spreadsheet cannot hold is text."""
    if math.isnan(value):
        return None
    is_too_long = isinstance(value, int) and abs(value) >= 10**EXACT_DIGITS
    return str(value) if is_too_long or not _fits(value) else float(spelling(float(value)))


def sheet_cells(column: "pd.Series", typed: "TypedCells | None", positions: "Positions") -> list[Cell]:
    """The cells of `column` at `positions`. One that was `typed` as <0.05 or n/a is that text again."""
    part = column.iloc[positions]
    if column.dtype.kind == "b":
        return part.astype(object).where(part.notna(), None).tolist()
    if column.dtype.kind in "fiu":
        numbers = map(_number, part.astype(object).where(part.notna(), math.nan).tolist())
        if typed is None:
            return list(numbers)
        return [typed.text(at) or number for at, number in zip(positions, numbers, strict=True)]
    texts = part.astype("str").fillna("")
    if texts.str.fullmatch(f"(?:{_DATE})?").all():
        with suppress(ValueError):
            return [datetime.fromisoformat(text) if text else None for text in texts.tolist()]
    return [text or None for text in texts.tolist()]

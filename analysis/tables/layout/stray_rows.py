"""Rows below the header that are no samples: notes, and a second table."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from analysis.tables.columns.spelling import is_number, means_missing
from analysis.tables.layout.blocks import ambiguous_tables
from analysis.tables.layout.header import Header
from analysis.tables.read.grid import Cells, Grid, Mask, as_mask, matching

_NOTE = r"^(?:[*†‡]|#\s|`{3}|(?:notes?|sources?|n ?=|end of)(?:\W|$))|:(?: |$)"
SECOND_TABLE = "belongs to a second table"
_IS_NOTE = "is a note"
_FOOT = 10
_MOST_EXAMINED = 2000  # rows without a number; where there are more, they are samples with gaps


class _End(NamedTuple):
    """The position of a column's last cell, and how many cells it has."""

    position: int
    cells: int

    @classmethod
    def of(cls, cells: Cells) -> "_End":
        filled = np.flatnonzero(as_mask(cells.is_valid()))
        return cls(int(filled.max(initial=-1)), len(filled))


def remarks(body: Grid, table: pd.DataFrame) -> dict[int, str]:
    """Notes and a second table. `table` is `body` as read; a sample that lacks all its values is neither."""
    numeric = [j for j, dtype in enumerate(table.dtypes) if dtype.kind in "fi"]
    has_number = np.zeros(len(body), dtype=bool)
    for j in numeric:
        if not has_number.all():
            has_number |= table.iloc[:, j].notna().to_numpy()
    # "Rows exported:,25" has a number, but not as a sample has.
    last = range(max(1, len(body) - _FOOT), len(body))
    for position, row in zip(last, body.rows(last), strict=True):
        has_number[position] &= not (row[0].endswith(":") and sum(map(bool, row)) <= 2)
    if has_number.all() or not has_number.any():
        return {}
    follows_gap = np.diff(body.row_numbers, prepend=body.row_numbers[0]) > 1
    foot = len(body) - int(np.argmax(has_number[::-1]))
    positions = np.flatnonzero(~has_number)[-_MOST_EXAMINED:].tolist()
    reads_as_note = _reads_as_note(body, ~has_number)
    ends = {j: _End.of(body.columns[j]) for j in numeric} if follows_gap.any() else {}

    found: dict[int, str] = {}
    for position, row in zip(positions, body.rows(positions), strict=True):
        named = [j for j in numeric if row[j] and not means_missing(row[j]) and not is_number(row[j])]
        words = {row[j] for j in named}
        is_alone = sum(map(bool, row)) == 1 < len(row)
        is_set_apart = follows_gap[max(0, position - 1) : position + 1].any()
        is_heading = len(words) > max(1, len(numeric) / 2) or _heads_narrower_table(position, named, ends)
        if position < foot and is_set_apart and is_heading:
            if not follows_gap[position] and not has_number[position - 1]:  # its title
                found[position - 1] = _IS_NOTE
            return found | dict.fromkeys(range(position, len(body)), SECOND_TABLE)
        is_footnote = position >= foot and follows_gap[foot : position + 1].any() and (words or is_alone)
        if reads_as_note[position] or is_footnote or (is_alone and words):
            found[position] = _IS_NOTE
    return found


def check_first_table_is_main(body: Grid, header: Header, second_table: list[int]) -> None:
    """Refuse to drop a second table that is longer than the first: that one may hold only the settings."""
    if second_table and len(second_table) - 1 > min(second_table):
        raise ambiguous_tables({header.row_number: "", int(body.row_numbers[min(second_table)]): ""})


def _heads_narrower_table(position: int, named: list[int], ends: dict[int, _End]) -> bool:
    """Whether a row names just the columns of numbers that go on below it, while a well-filled one stops."""
    going_on = [j for j, end in ends.items() if end.position > position]
    return named == going_on and any(end.position < position < 2 * end.cells for end in ends.values())


def _reads_as_note(body: Grid, rows: Mask) -> Mask:
    """Which of `rows` open as notes do, or with a sentence, where the samples in that column do not."""
    result, unopened = np.zeros(len(body), dtype=bool), rows.copy()
    for cells in body.columns:
        if not (opening := unopened & as_mask(cells.is_valid())).any():
            continue
        unopened &= ~opening
        usual, suspects = cells.filter(~rows), cells.filter(opening)
        for pattern in (_NOTE, r"\S\s+\S+\s+\S"):
            if matching(usual[:_MOST_EXAMINED], pattern).mean() < 0.05:
                result[opening] |= matching(suspects, pattern)
        result[opening] &= ~as_mask(pc.is_in(suspects, value_set=usual.combine_chunks()))  # a rare label
    return result

"""The table's rows beside a workbook's lines, spelt alike so that they can be compared."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.review.cells import headings, sheet_cells, spelling
from analysis.review.entries import Entry
from analysis.tables.columns.names import full_names
from analysis.tables.typed import typed_cells

Key = tuple[str, ...]

# A spreadsheet saves 15 digits, and rounds the last its own way. In .csv and .ods, LibreOffice also stops at
# 20 decimals, which leaves a small number at least seven digits.
_LAST_DIGIT, _LAST_DECIMAL, _SEVENTH_DIGIT = 2e-14, 1e-20, 1e-6
_WHOLE = re.compile(r"-?\d+")
_FRACTION_OF_A_SECOND = re.compile(r"(?<=\d\d:\d\d:\d\d)\.\d+$")


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    return None


class _Column:
    """The cells of one of the workbook's columns, by which to know one that has only been saved again."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.cells = set(cells)

    @cached_property
    def _numbers(self) -> list[tuple[float, str]]:
        return sorted((value, cell) for cell in self.cells if (value := _number(cell)) is not None)

    @cached_property
    def _has_fractions(self) -> bool:
        return any(map(_FRACTION_OF_A_SECOND.search, self.cells))

    def respelt(self, cell: str) -> str:
        if cell in self.cells:
            return cell
        if self._numbers and (value := _number(cell)) is not None:
            at = bisect_left(self._numbers, (value, ""))
            gap, nearest = min(
                (abs(value - near), text) for near, text in self._numbers[max(at - 1, 0) : at + 1]
            )
            rounding = max(_LAST_DIGIT * abs(value), min(_LAST_DECIMAL, _SEVENTH_DIGIT * abs(value)))
            is_exact = _WHOLE.fullmatch(cell) and _WHOLE.fullmatch(nearest)  # as long ids are
            return nearest if gap <= rounding and not is_exact else cell
        whole_seconds = spelling(_FRACTION_OF_A_SECOND.sub("", cell))
        return whole_seconds if whole_seconds in self.cells and not self._has_fractions else cell


class Rows:
    """`headings` are by column name. `lines` are those of the workbook's table, without the lapsed ones."""

    def __init__(self, table: pd.DataFrame, entries: list[Entry]) -> None:
        written = headings(table)
        self.headings = dict(zip(written, full_names(map(spelling, written.values())), strict=True))
        self.lines = [entry for entry in entries if entry.why_lapsed is None]
        self._table, self._typed, self._entries = table, typed_cells(table), entries
        self._names = {heading: name for name, heading in self.headings.items()}
        self._columns: dict[str, _Column] = {}

    def __len__(self) -> int:
        return len(self._table)

    def spelt(self, heading: str, positions: Sequence[int]) -> list[str]:
        if heading not in self._columns:
            self._columns[heading] = _Column(entry.cells.get(heading, "") for entry in self._entries)
        name = self._names[heading]
        cells = sheet_cells(self._table[name], self._typed.get(name), np.asarray(positions, dtype=np.intp))
        return [self._columns[heading].respelt(spelling(cell)) for cell in cells]

    def cells(self, positions: Sequence[int], columns: Key) -> list[Key]:
        return list(zip(*(self.spelt(heading, positions) for heading in columns), strict=True))

    def like(self, keys: Iterable[Key], columns: Key) -> dict[Key, list[int]]:
        """Where the rows are whose cells in `columns` may be among `keys`. Each column narrows the search."""
        alike: dict[int, Key] = dict.fromkeys(range(len(self)), ())
        for heading, wanted in zip(columns, map(set, zip(*keys, strict=True)), strict=True):
            cells = zip(alike.items(), self.spelt(heading, list(alike)), strict=True)
            alike = {position: (*key, cell) for (position, key), cell in cells if cell in wanted}
        found = defaultdict(list)
        for position, key in alike.items():
            found[key].append(position)
        return found

    def share_in_common(self, keys: Counter[Key], columns: Key) -> float:
        """Of the lines that `keys` counts, or of the table's rows if they are fewer."""
        found = self.like(keys, columns)
        return sum(min(times, len(found[key])) for key, times in keys.items()) / min(keys.total(), len(self))

    def is_running_number(self, heading: str) -> bool:
        """Whether the column counts the rows, both in the workbook and in the table."""
        cells = [line.cells.get(heading, "") for line in self.lines]
        return _counts_up(cells) and _counts_up(self.spelt(heading, range(len(self))))


def _counts_up(cells: list[str]) -> bool:
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))

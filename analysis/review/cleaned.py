"""The user's table after their decisions, as they spelt it, and a line for each change."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.review.cells import Cell, from_spelling, sheet_cells
from analysis.review.outcome import Review
from analysis.tables.columns.roles import as_labels
from analysis.tables.reader import Reading
from analysis.tables.typed import typed_cells

_CHANGES = ["row", "id", "column", "was", "now", "decision", "note"]
_ONLY_A_NUMBER = re.compile(r"[-+−]?[\d.,'\s]+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Cleaned:
    """`reading` has kept its cells, unless the file stores numbers as such."""

    reading: Reading
    review: Review

    @property
    def header(self) -> list[str]:
        cells = self.reading.cells
        return cells.names if cells and any(cells.names) else list(self.reading.table.columns)

    @property
    def delimiter(self) -> str:
        """Semicolons stay, and go with decimal commas, as spreadsheets expect."""
        if (cells := self.reading.cells) is None or cells.grid.delimiter == ",":
            return ","
        return ";" if cells.grid.delimiter == ";" or cells.has_decimal_commas else ","

    def _as_typed(self, place: int) -> pd.Series:
        if self.reading.cells is not None:
            return pd.Series(pd.array(self.reading.cells.grid.columns[place], dtype="str")).fillna("")
        column = self.reading.table.iloc[:, place]
        if (typed := typed_cells(column.to_frame()).get(column.name)) is None:
            return as_labels(column)
        return as_labels(column).mask(typed.codes > 0, np.array(["", *typed.texts])[typed.codes])

    def _decided(self, place: int, cells: pd.Series, empty: str | None) -> pd.Series:
        emptied = self.review.emptied(self.reading.table.columns[place])
        return cells.mask(emptied, empty)[~self.review.errors]

    def texts(self, place: int) -> pd.Series:
        """A column for a text file."""
        return self._decided(place, self._as_typed(place), "")

    def sheet_cells(self, place: int) -> list[Cell]:
        """A column for a workbook. What reading would change, such as 1:30 or 12%, stays as it was typed."""
        column, texts = self.reading.table.iloc[:, place], self._as_typed(place).tolist()
        typed = typed_cells(column.to_frame()).get(column.name)
        cells = sheet_cells(column, typed, np.arange(len(column)))
        if (kept := self.reading.cells) is not None:
            is_numeric = column.dtype.kind in "fiu"
            stored = kept.grid.stored[place] if kept.grid.stored else np.zeros(len(column), dtype=bool)
            for at, (cell, text) in enumerate(zip(cells, texts, strict=True)):
                is_plain = isinstance(cell, float) and _ONLY_A_NUMBER.fullmatch(text)
                if not is_plain and (is_numeric or stored[at]):
                    cells[at] = from_spelling(text)
        decided = self._decided(place, pd.Series(cells, dtype=object), None)
        return decided.where(decided.notna(), None).tolist()

    def changes(self, ids: pd.Series | None) -> pd.DataFrame:
        """A row that was removed, or that the reader skipped, has one line, which names no column."""
        review, names = self.review, self.reading.table.columns
        touched = {name for columns in review.blanks.values() for name in columns}
        was = {name: self._as_typed(place) for place, name in enumerate(names) if name in touched}
        lines = []
        for at in np.flatnonzero(review.wrong).tolist():
            row, entry = (review.labels[at], "" if ids is None else ids.iloc[at]), review.entries[at]
            cells = [(name, was[name].iloc[at]) for name in review.blanks.get(at, [])] or [("", "")]
            lines += [(*row, *cell, "", entry.decision, entry.note) for cell in cells]
        for row_number, why in self.reading.skipped_rows.items():
            lines.append((row_number, "", "", "", "", "", f"Not read as a sample: this row {why}."))
        return pd.DataFrame(sorted(lines, key=lambda line: line[0]), columns=_CHANGES)

    def write_workbook(self, path: Path) -> None:
        from analysis.review.sheet import Sheet, new_workbook

        with new_workbook(path) as book:
            sheet = Sheet(book, "Cleaned table", self.header, int((~self.review.errors).sum()))
            for place in range(len(self.header)):
                sheet.fill(place, self.sheet_cells(place))
                if self.reading.cells and (unit := self.reading.cells.units[place]):
                    sheet.comment(0, place, f"Unit: {unit}")

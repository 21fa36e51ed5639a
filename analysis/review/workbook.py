"""Write marked.xlsx."""

from collections.abc import Hashable, Iterable, Mapping
from datetime import datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from analysis.review.cells import LONGEST_TEXT, Cell, from_spelling, headings, sheet_cells
from analysis.review.entries import Entry
from analysis.review.matching import Lapsed, Review
from analysis.screening.result import Screening
from analysis.tables import marked
from analysis.tables.marked import DECISION, DECISIONS, FLAG, NOTE, REASON, REVIEW_COLUMNS
from analysis.tables.typed import typed_cells

MOST_COMMENTS = 10_000  # on the highest-ranked rows, as a spreadsheet opens slowly with more

_SUSPECT = {"bg_color": "#FAD7BC"}  # a tint of the figures' colour for "flagged"
_NOTABLE = {"bg_color": "#F7F0D0"}  # and of theirs for "worth a look"
_HEADING = {"bold": True, "bottom": 1}
_TO_FILL_IN = {"bg_color": "#FFF6CC"}
_TEXT = {"num_format": "@"}  # so that 007 stays text even when its cell is edited
_COMMENT = {"width": 340, "height": 120, "font_size": 10}
_WIDTHS = {NOTE: 36, REASON: 100}
_WIDEST = 30
_HOW_TO_DECIDE = "Type ok for a row that is right, or error for one that is wrong. Then save, and run again."


class _Sheet:
    """A worksheet in which no text can become a formula, a link or a number."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, header: list[str], rows: int) -> None:
        self.sheet, self.header = book.add_worksheet(name), header
        self._book, self._formats = book, dict[tuple[Any, ...], Any]()
        self.sheet.set_comments_author("outlier-report")
        self.sheet.autofilter(0, 0, rows, len(header) - 1)
        self.sheet.freeze_panes(1, 1)
        self.sheet.repeat_rows(0)
        for column, heading in enumerate(header):
            self.write(0, column, heading, _HEADING | (_TO_FILL_IN if heading in (DECISION, NOTE) else {}))

    def _format(self, look: Mapping[str, Any]) -> Any:
        if (key := tuple(look.items())) not in self._formats:
            self._formats[key] = self._book.add_format(look)
        return self._formats[key]

    def write(self, row: int, column: int, cell: Cell, look: dict[str, Any]) -> None:
        if isinstance(cell, str):
            text, style = cell[:LONGEST_TEXT], self._format(look | _TEXT)
            if text.startswith("<r>"):  # XlsxWriter would take it for ready-made XML
                self.sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
            else:
                self.sheet.write_string(row, column, text, style)
        elif isinstance(cell, datetime):
            shown = "yyyy-mm-dd" if cell.time() == time() else "yyyy-mm-dd hh:mm:ss"
            self.sheet.write_datetime(row, column, cell, self._format(look | {"num_format": shown}))
        else:
            self.sheet.write(row, column, cell, self._format(look) if look else None)

    def fill(
        self, heading: str, cells: list[Cell], tints: Mapping[int, dict[str, str]] | None = None
    ) -> None:
        """Write a column below its heading, with the `tints` of some positions."""
        column, tints = self.header.index(heading), tints or {}
        for position, cell in enumerate(cells):
            self.write(position + 1, column, cell, tints.get(position, {}))
        longest = max(
            len(heading) + 3, *(len(str(cell)) for cell in cells[:200])
        )  # 3 for the filter's button
        width = _WIDTHS.get(heading, min(longest + 1, _WIDEST))
        self.sheet.set_column(column, column, width, self._format(_TEXT) if heading == NOTE else None)

    def comment(self, row: int, heading: str, text: str) -> None:
        legible = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_TEXT])
        self.sheet.write_comment(row, self.header.index(heading), legible, _COMMENT)

    def fill_in(self, entries: list[Entry | None]) -> None:
        """Write what the user typed, with each entry on its line."""
        for heading in self.header[self.header.index(DECISION) :]:
            if heading != REASON:
                texts = [entry.typed.get(heading, "") if entry else "" for entry in entries]
                self.fill(
                    heading, [text or None if heading == NOTE else from_spelling(text) for text in texts]
                )


def _review_header(entries: Iterable[Entry]) -> list[str]:
    """The long reason goes last, after any columns that the user added."""
    added = dict.fromkeys(name for entry in entries for name in entry.typed if name not in REVIEW_COLUMNS)
    return [FLAG, DECISION, NOTE, *added, REASON]


def _suspect_cells(screening: Screening) -> pd.DataFrame:
    """The suspect cells with their rows' positions, those of the highest-ranked rows first."""
    positions = screening.rows.index.get_indexer(screening.cells["row"])
    order = np.argsort(-screening.rows["score"].to_numpy()[positions], kind="stable")
    return screening.cells.assign(position=positions).iloc[order]


def _write_table(
    book: xlsxwriter.Workbook,
    table: pd.DataFrame,
    units: Mapping[Any, str],
    screening: Screening,
    review: Review,
) -> None:
    names, typed, suspects = headings(table), typed_cells(table), _suspect_cells(screening)
    review_header = [name for name in _review_header(review.entries.values()) if name not in names.values()]
    sheet = _Sheet(book, marked.TABLE_SHEET, [*names.values(), *review_header], len(table))
    rows = screening.rows
    tints = dict.fromkeys(np.flatnonzero(rows["notable"]).tolist(), _NOTABLE)
    tints |= dict.fromkeys(np.flatnonzero(rows["flagged"]).tolist(), _SUSPECT)
    by_column: dict[Hashable, Any] = dict(list(suspects.groupby("column", sort=False)["position"]))
    for name, heading in names.items():
        cells = sheet_cells(table[name], typed.get(name), np.arange(len(table)))
        sheet.fill(heading, cells, {position: tints[position] for position in by_column.get(name, ())})
        if name in units:
            sheet.comment(0, heading, f"Unit: {units[name]}")
    for position, name, reason in suspects[["position", "column", "reason"]][:MOST_COMMENTS].to_numpy():
        sheet.comment(position + 1, names[name], reason)

    states = {
        "flagged": rows["flagged"],
        "worth a look": rows["notable"],
        "not judged": rows["p_value"].isna(),
    }
    flags = np.select([*states.values()], [*states], "")
    sheet.fill(FLAG, [flag or None for flag in flags.tolist()], tints)
    sheet.fill(REASON, [f"Row {row}: {reason}" if reason else None for row, reason in rows["reason"].items()])
    sheet.fill_in([review.entries.get(position) for position in range(len(table))])
    sheet.comment(0, DECISION, _HOW_TO_DECIDE)
    column = sheet.header.index(DECISION)
    choices = {"validate": "list", "source": list(DECISIONS), "show_error": False}
    sheet.sheet.data_validation(1, column, len(table), column, choices)


def _write_lapsed(book: xlsxwriter.Workbook, lapsed: list[Lapsed]) -> None:
    entries = [each.entry for each in lapsed]
    review_header = _review_header(entries)
    own = dict.fromkeys(name for entry in entries for name in entry.cells if name not in review_header)
    sheet = _Sheet(book, marked.LAPSED_SHEET, [*own, *review_header], len(entries))
    for heading in own:
        sheet.fill(heading, [from_spelling(entry.cells.get(heading, "")) for entry in entries])
    sheet.fill(FLAG, ["lapsed" for _ in entries])
    sheet.fill(REASON, [each.why for each in lapsed])
    sheet.fill_in(list(entries))


def write_marked(
    path: Path, table: pd.DataFrame, units: Mapping[Any, str], screening: Screening, review: Review
) -> None:
    """Write `table` with the suspect cells of `screening` marked, and with all that `review` holds."""
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        status = "In review" if review.entries or review.lapsed else marked.BLANK_STATUS
        created = datetime(2000, 1, 1)  # two runs, the same bytes
        book.set_properties({"status": status, "comments": marked.RECIPE_LABEL, "created": created})
        _write_table(book, table, units, screening, review)
        if review.lapsed:
            _write_lapsed(book, review.lapsed)

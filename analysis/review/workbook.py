"""Write marked.xlsx."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from analysis.review.cells import Cell, from_spelling, headings, sheet_cells
from analysis.review.entries import Entry
from analysis.review.outcome import Lapsed, Review
from analysis.review.sheet import HEADING, TEXT, Sheet, new_workbook
from analysis.screening.result import Screening
from analysis.tables import marked
from analysis.tables.marked import BLANK, DECISION, DECISIONS, FLAG, NOTE, REASON, REVIEW_COLUMNS, SUSPECTS
from analysis.tables.typed import typed_cells

MOST_COMMENTS = 10_000  # on the highest-ranked rows, as a spreadsheet opens slowly with more

_SUSPECT = {"bg_color": "#FAD7BC"}  # a tint of the figures' colour for "flagged"
_NOTABLE = {"bg_color": "#F7F0D0"}  # and of theirs for "worth a look"
_TO_FILL_IN = {"bg_color": "#FFF6CC"}
_WIDTHS = {NOTE: 36, SUSPECTS: 18, REASON: 100}
_HOW_TO_DECIDE = (
    "Type ok for a row that is right, error for one to leave out, or blank to empty just the cells that "
    f"'{SUSPECTS}' lists. Then save, and run again."
)


def _fill_review(
    sheet: Sheet,
    entries: list[Entry | None],
    ours: dict[str, list[Cell]],
    tints: Mapping[int, dict[str, str]],
) -> None:
    """Write `ours`, by heading, and what the user typed, with each entry on its line."""
    for column in range(sheet.header.index(FLAG), len(sheet.header)):
        heading = sheet.header[column]
        texts = [entry.typed.get(heading, "") if entry else "" for entry in entries]
        typed = [text or None if heading in _WIDTHS else from_spelling(text) for text in texts]
        sheet.fill(column, ours.get(heading, typed), tints if heading == FLAG else None)
        if heading in (DECISION, NOTE):
            sheet.write(0, column, heading, HEADING | _TO_FILL_IN)
        if heading in _WIDTHS:
            sheet.sheet.set_column(column, column, _WIDTHS[heading], sheet.format(TEXT))


def _review_header(entries: Iterable[Entry]) -> list[str]:
    """The long reason goes last, after any columns that the user added."""
    added = dict.fromkeys(name for entry in entries for name in entry.typed if name not in REVIEW_COLUMNS)
    return [FLAG, DECISION, NOTE, SUSPECTS, *added, REASON]


def _suspect_cells(screening: Screening) -> pd.DataFrame:
    """The suspect cells with their rows' positions, those of the highest-ranked rows first."""
    positions = screening.rows.index.get_indexer(screening.cells["row"])
    order = np.argsort(-screening.rows["score"].to_numpy()[positions], kind="stable")
    return screening.cells.assign(position=positions).iloc[order]


def _listed(suspects: pd.DataFrame, names: dict[Hashable, str], review: Review) -> list[Cell]:
    """Each row's suspect cells. `blank` keeps those that it was typed for, whatever is blamed since."""
    lists: list[Cell] = [None] * len(review.labels)
    for position, name in zip(suspects["position"], suspects["column"], strict=True):
        lists[position] = f"{lists[position]}; {names[name]}" if lists[position] else names[name]
    for position, entry in review.entries.items():
        if entry.decision == BLANK:
            lists[position] = entry.typed.get(SUSPECTS)
    return lists


def _write_table(
    book: xlsxwriter.Workbook,
    table: pd.DataFrame,
    units: Mapping[Any, str],
    screening: Screening,
    review: Review,
) -> None:
    names, typed, suspects = headings(table), typed_cells(table), _suspect_cells(screening)
    review_header = [name for name in _review_header(review.entries.values()) if name not in names.values()]
    sheet = Sheet(book, marked.TABLE_SHEET, [*names.values(), *review_header], len(table))
    rows = screening.rows
    tints = dict.fromkeys(np.flatnonzero(rows["notable"]).tolist(), _NOTABLE)
    tints |= dict.fromkeys(np.flatnonzero(rows["flagged"]).tolist(), _SUSPECT)
    by_column: dict[Hashable, Any] = dict(list(suspects.groupby("column", sort=False)["position"]))
    places = {name: place for place, name in enumerate(names)}
    for name, place in places.items():
        cells = sheet_cells(table[name], typed.get(name), np.arange(len(table)))
        sheet.fill(place, cells, {position: tints[position] for position in by_column.get(name, ())})
        if name in units:
            sheet.comment(0, place, f"Unit: {units[name]}")
    for position, name, reason in suspects[["position", "column", "reason"]][:MOST_COMMENTS].to_numpy():
        sheet.comment(position + 1, places[name], reason)

    states = {
        "flagged": rows["flagged"],
        "worth a look": rows["notable"],
        "not judged": rows["p_value"].isna(),
    }
    flags = np.select([*states.values()], [*states], "")
    ours: dict[str, list[Cell]] = {
        FLAG: [flag or None for flag in flags.tolist()],
        SUSPECTS: _listed(suspects, names, review),
        REASON: [f"Row {row}: {reason}" if reason else None for row, reason in rows["reason"].items()],
    }
    _fill_review(sheet, [review.entries.get(position) for position in range(len(table))], ours, tints)
    column = sheet.header.index(DECISION)
    sheet.comment(0, column, _HOW_TO_DECIDE)
    choices = {"validate": "list", "source": list(DECISIONS), "show_error": False}
    sheet.sheet.data_validation(1, column, len(table), column, choices)


def _write_lapsed(book: xlsxwriter.Workbook, lapsed: list[Lapsed]) -> None:
    entries = [each.entry for each in lapsed]
    review_header = _review_header(entries)
    own = dict.fromkeys(name for entry in entries for name in entry.cells if name not in review_header)
    sheet = Sheet(book, marked.LAPSED_SHEET, [*own, *review_header], len(entries))
    for column, heading in enumerate(own):
        sheet.fill(column, [from_spelling(entry.cells.get(heading, "")) for entry in entries])
    ours: dict[str, list[Cell]] = {FLAG: ["lapsed" for _ in entries], REASON: [each.why for each in lapsed]}
    _fill_review(sheet, list(entries), ours, {})


def write_marked(
    path: Path, table: pd.DataFrame, units: Mapping[Any, str], screening: Screening, review: Review
) -> None:
    """Write `table` with the suspect cells of `screening` marked, and with all that `review` holds."""
    status = "In review" if review.entries or review.lapsed else marked.BLANK_STATUS
    with new_workbook(path, status=status, comments=marked.RECIPE_LABEL) as book:
        _write_table(book, table, units, screening, review)
        if review.lapsed:
            _write_lapsed(book, review.lapsed)

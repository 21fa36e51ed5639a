"""Read what a user typed into marked.xlsx."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.errors import InputError
from analysis.review.cells import spelling
from analysis.tables.columns.names import full_names
from analysis.tables.layout.review_columns import header_with
from analysis.tables.marked import (
    BLANK,
    DECISION,
    DECISIONS,
    FLAG,
    LAPSED_SHEET,
    NOTE,
    REASON,
    SUSPECTS,
    TABLE_SHEET,
    table_positions,
)
from analysis.tables.read.grid import Grid
from analysis.tables.read.workbook import Workbook


@dataclass(frozen=True)
class Entry:
    """A line of the workbook.

    `cells` spells the row's own values, by heading. `typed` holds its decision, its note and its cells in
    columns that the user added; and with `blank`, the cells that were suspect when that was decided.
    `twins_above` counts the earlier lines of the table's sheet that have the very same `cells`. `why_lapsed`
    is None, except on the sheet of lapsed decisions, which comes after it.
    """

    cells: dict[str, str]
    typed: dict[str, str]
    twins_above: int = 0
    why_lapsed: str | None = None

    def key(self, headings: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.cells.get(heading, "") for heading in headings)

    def within(self, headings: set[str]) -> "Entry":
        return replace(self, cells={name: cell for name, cell in self.cells.items() if name in headings})

    @property
    def decision(self) -> str:
        """One of DECISIONS, in whatever case it was typed, or else empty."""
        return _decision(self.typed.get(DECISION, ""))

    @property
    def note(self) -> str:
        return self.typed.get(NOTE, "")

    @property
    def to_empty(self) -> list[str]:
        """The headings of the cells that `blank` is for; none, unless all that is listed is a heading."""
        listed, found = f"{spelling(self.typed.get(SUSPECTS))};", []
        while listed := listed.lstrip(";, "):  # a heading may itself hold a comma or a semicolon
            if not (fits := [name for name in self.cells if listed.startswith((f"{name};", f"{name},"))]):
                return []
            found.append(max(fits, key=len))
            listed = listed.removeprefix(found[-1])
        return list(dict.fromkeys(found))


def _decision(typed: str) -> str:
    word = typed.casefold().rstrip(".!")
    return word if word in DECISIONS else ""


def read_entries(path: Path) -> list[Entry]:
    """Return the lines of the table's sheet, then the lapsed ones; or none, if nothing is typed in any."""
    book = Workbook(path)
    names = [TABLE_SHEET] if TABLE_SHEET in book.sheets else book.sheets
    sheet = next(filter(None, (_rows(book.grid(name)) for name in names)), None)
    if sheet is None:
        raise InputError(f"'{path.name}' has no column called '{DECISION}' to read decisions from.")
    lapsed = _rows(book.grid(LAPSED_SHEET)) if LAPSED_SHEET in book.sheets else None

    entries, seen = [], Counter[frozenset[tuple[str, str]]]()
    for lines, is_lapsed in ((sheet, False), (lapsed or iter(()), True)):
        for cells, typed, reason in lines:
            key = frozenset(cell for cell in cells.items() if cell[1])
            entries.append(Entry(cells, typed, seen[key], reason if is_lapsed else None))
            seen[key] += not is_lapsed
    return entries if any(entry.typed for entry in entries) else []


def _spellings(grid: Grid, position: int) -> list[str]:
    cells = zip(grid.columns[position].to_pylist(), grid.stored[position].tolist(), strict=True)
    # A duration is stored too, and its text is a clock's.
    return [spelling(float(text) if is_stored and ":" not in text else text) for text, is_stored in cells]


def _rows(grid: Grid) -> Iterator[tuple[dict[str, str], dict[str, str], str]] | None:
    """Each row's own cells, what was typed beside them and its reason. None without a column of decisions."""
    if (found := header_with(DECISION, grid)) is None:
        return None
    header, body = full_names(map(spelling, found[1])), grid.between(found[0] + 1, len(grid)).unmerged()
    own = {header[position]: _spellings(body, position) for position in table_positions(header)}
    typed = {
        name: cells.to_pylist()
        for name, cells in zip(header, body.columns, strict=True)
        if name not in own and name != FLAG
    }
    reasons = typed.pop(REASON, [""] * len(body))
    if SUSPECTS in typed:  # we filled these in, so they count as the user's only where `blank` adopts them
        pairs = zip(typed[SUSPECTS], typed[DECISION], strict=True)
        typed[SUSPECTS] = [cells if _decision(word or "") == BLANK else None for cells, word in pairs]
    return (
        (
            {name: cells[row] for name, cells in own.items()},
            {name: cells[row] for name, cells in typed.items() if cells[row]},
            reasons[row] or "",
        )
        for row in range(len(body))
    )

"""From a grid of cells to a table of samples, with an account of every row that is not in it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.tables.columns.missing import declared_codes, without_codes
from analysis.tables.columns.names import full_names
from analysis.tables.columns.notes import notes_on
from analysis.tables.columns.numbers import Column
from analysis.tables.columns.reading import read_columns
from analysis.tables.columns.turned_into_dates import check_no_number_became_a_date, suspect_dates_note
from analysis.tables.layout.frame import NoSamplesError, frame_table, without_rows, without_unused_columns
from analysis.tables.layout.review_columns import without_review
from analysis.tables.layout.stray_rows import SECOND_TABLE, check_first_table_is_main, remarks
from analysis.tables.layout.totals import summary_rows
from analysis.tables.options import Options
from analysis.tables.read.grid import Grid, Integers, NamedColumns, name_rows
from analysis.tables.typed import TypedCells


@dataclass(frozen=True)
class AsTyped:
    """The samples' cells and the header, before anything was read as a number or renamed."""

    grid: Grid
    names: list[str]
    units: list[str]
    has_decimal_commas: bool


@dataclass(frozen=True)
class Body:
    """The samples of a file, and what it took to get them."""

    table: pd.DataFrame
    row_numbers: Integers
    notes: list[str]
    units: dict[str, str]
    skipped_rows: dict[int, str]
    has_decimal_commas: bool
    typed: dict[str, TypedCells]
    cells: AsTyped | None = None  # of a sheet or a text file


def body_of_grid(grid: Grid, options: Options, subject: str) -> Body:
    """Read a sheet or a text file. `subject` is what to call it in a message."""
    skipped: dict[int, str] = {}
    grid, options, review_notes = without_review(grid, options)
    body, header, notes = frame_table(grid, options, subject, skipped)
    notes += review_notes
    columns = read_columns(body, full_names(header.names), options)
    strays = _notes_and_totals(body, _as_table(columns))
    if strays:  # their cells must not count as typos, nor decide what a column holds
        if options.header_row is None:
            check_first_table_is_main(body, header, [at for at, why in strays.items() if why == SECOND_TABLE])
        body, header = without_unused_columns(without_rows(body, strays, skipped), header)
        del columns
        columns = read_columns(body, full_names(header.names), options)
    for (name, column), cells in zip(columns.items(), body.columns, strict=True):
        check_no_number_became_a_date(name, cells, column, body)
        if column.values.dtype.kind not in "fi":
            notes += suspect_dates_note(name, cells, body)
    units = {name: unit for name, unit in zip(columns, header.units, strict=True) if unit}
    found = _finish(columns, body.row_numbers, notes + _short_note(body, header.names), units, skipped)
    return replace(found, cells=AsTyped(body, header.names, header.units, found.has_decimal_commas))


def body_of_columns(file: NamedColumns, options: Options, subject: str) -> Body:
    """Read columns that come with names and types. Rows are numbered as under a header in a spreadsheet."""
    length = max(map(len, file.columns.values()), default=0)
    if not length:
        raise NoSamplesError(f"{subject} has no rows of data.")
    text = {name: cells for name, cells in file.columns.items() if not isinstance(cells, pd.Series)}

    def read(grid: Grid) -> dict[str, Column]:
        columns = read_columns(grid, list(text), options)
        for name, values in file.columns.items():
            if name not in text:
                kept = values if len(grid) == length else values[grid.row_numbers - 2].reset_index(drop=True)
                column = Column(kept.dt.total_seconds(), "s") if kept.dtype.kind == "m" else Column(kept)
                columns[name] = without_codes(
                    column, file.codes.get(name, {}) | declared_codes(name, options.missing)
                )
        return {name: columns[name] for name in file.columns}

    grid = Grid(list(text.values()), np.arange(length) + 2, delimiter=",")
    columns = read(grid)
    skipped: dict[int, str] = {}
    if totals := summary_rows(_as_table(columns), grid.columns):
        grid = without_rows(grid, totals, skipped)
        columns = read(grid)
    return _finish(columns, grid.row_numbers, [], {}, skipped)


def _finish(
    columns: dict[str, Column],
    row_numbers: Integers,
    notes: list[str],
    units: dict[str, str],
    skipped: dict[int, str],
) -> Body:
    skipped = dict(sorted(skipped.items()))
    for why in dict.fromkeys(skipped.values()):
        rows = name_rows([row for row, reason in skipped.items() if reason == why])
        notes = [*notes, f"A row that {why} is not a sample: {rows}."]
    return Body(
        _as_table(columns),
        row_numbers,
        notes + [note for name, column in columns.items() for note in notes_on(name, column, row_numbers)],
        {name: column.unit for name, column in columns.items() if column.unit} | units,
        skipped,
        any(column.has_decimal_comma for column in columns.values()),
        {name: column.typed for name, column in columns.items() if column.typed},
    )


def _as_table(columns: dict[str, Column]) -> pd.DataFrame:
    return pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False)


def _notes_and_totals(body: Grid, table: pd.DataFrame) -> dict[int, str]:
    strays = remarks(body, table)
    others = np.delete(np.arange(len(body)), list(strays))
    if strays:
        body, table = without_rows(body, strays, {}), table.iloc[others]
    # A label may also stand in a column of numbers, such as the ids.
    labels = [
        cells
        for cells, (_, column) in zip(body.columns, table.items(), strict=True)
        if column.dtype.kind not in "fi" or column.isna().sum() > cells.null_count
    ]
    return strays | {int(others[position]): why for position, why in summary_rows(table, labels).items()}


def _short_note(body: Grid, names: list[str]) -> list[str]:
    named = max((j + 1 for j, name in enumerate(names) if name), default=len(names))
    if body.widths is None or not (short := body.widths < named).any():
        return []
    rows = name_rows(body.row_numbers[short])
    return [f"Where a line has fewer cells than the header, its last columns count as missing ({rows})."]

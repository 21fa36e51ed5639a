"""Files that are safe to open in a spreadsheet: the verdict, and the cleaned table."""

import codecs
from csv import writer
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from analysis import bundled_files
from analysis.chapters.findings.verdict import review, verdict
from analysis.errors import InputError
from analysis.notebook.source import Source
from analysis.review.cleaned import Cleaned
from analysis.tables.reader import read_file

_FROM_VERDICT = [
    *["flagged", "score", "p_value", "kind", "top_variable", "reason"],
    *["robust_distance", "neighbour_distance", "p_global", "p_local", "p_cell", "false_discovery_rate"],
    *["value", "expected_low", "expected_high", "slip", "cluster"],
]
_OF_A_CELL = ["row", "id", "column", "value", "expected_low", "expected_high", "p_value", "slip"]
_BATCH = 65_536  # rows

# Where the list separator is a semicolon, Excel ignores our quotes: a cell can then start inside our text.
FORMULA_START = r"""(^|[;\t\r\n])([\s\p{Z}\x00"]*[-=+@－＝＋＠]|[\t\r])"""
SIGNED_NUMBER = r"^-\d+(\.\d+)?$"
# Among measurements there are also +5, -1,5, -2e-3, -12%, -0:30, and a dash for no value. None can run.
_SIGNED_MEASUREMENT = r"^([-+][\d.,: ]*\d\.?([eE][-+]?\d+)? ?%?|-+|\++)$"


def inert(texts: pd.Series, start: str = FORMULA_START, harmless: str = SIGNED_NUMBER) -> pa.Array:
    """Put an apostrophe before whatever a spreadsheet could take for a formula."""
    cells = pa.array(texts.astype("str").replace("", None), type=pa.large_string())
    distinct = pc.unique(cells)
    guarded = pc.replace_substring_regex(distinct, start, r"\1'\2")
    guarded = pc.if_else(pc.match_substring_regex(distinct, harmless), distinct, guarded)
    return pc.take(guarded, pc.index_in(cells, distinct))


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(column.where(column != -np.inf))  # a spreadsheet would run "-inf"
    return pa.array(column) if column.dtype.kind in "iub" else inert(column)


def _guarded(lines: pd.DataFrame) -> pa.Table:
    return pa.table({name: _cells(column) for name, column in lines.items()})


def _is_ascii(texts: list[pa.Array]) -> bool:
    """Excel needs a byte-order mark to read UTF-8. Some scripts trip on it, so plain ASCII goes without."""
    return all(pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in texts)


def _write_csv(table: pa.Table, path: Path) -> None:
    with path.open("wb") as file:
        if not _is_ascii([column for column in table.columns if column.type == pa.large_string()]):
            file.write(codecs.BOM_UTF8)
        csv.write_csv(table, file, csv.WriteOptions(batch_size=_BATCH))


def write_outliers_csv(source: Source, path: Path) -> None:
    """Write a line for each row of the input, in its order."""
    screening = verdict(source)
    lines = screening.rows[_FROM_VERDICT]
    lines.insert(0, "id", "" if screening.ids is None else screening.ids)
    if source.groups is not None:
        lines["group"] = source.groups
    # Scripts may count columns, so those that came later, or that come and go with the tests, are last.
    lines["decision"] = review(source).decisions
    lines["notable"] = screening.rows["notable"]
    further = [name for test in screening.tests if (name := f"p_{test}") not in lines]
    table = _guarded(lines.join(screening.rows[further]).reset_index(names="row"))
    if skipped := source.reading.skipped_rows:
        reasons = [f"Not judged: this row {why}." for why in skipped.values()]
        extra = _guarded(
            pd.DataFrame({"row": list(skipped), "flagged": False, "notable": False, "reason": reasons})
        )
        table = pa.concat_tables([table, extra], promote_options="permissive").sort_by("row")
    _write_csv(table, path)


def write_cells_csv(source: Source, path: Path) -> None:
    """Write a line for each suspect cell."""
    screening = verdict(source)
    lines = screening.cells.reindex(columns=_OF_A_CELL)
    _write_csv(_guarded(lines.assign(notable=lines["row"].map(screening.rows["notable"]).eq(True))), path)


def write_workbook(source: Source, path: Path) -> None:
    from analysis.review.workbook import write_marked

    write_marked(path, source.everything, source.reading.units, verdict(source), review(source))


def cleaned_of(source: Source) -> Cleaned:
    """Read the file again for its cells as they were typed, which no other output has to hold in memory."""
    path = Path(str(source.parameters.data or bundled_files.SOIL))
    reading = read_file(path, keep_cells=True, **source.parameters.given_for("reading"))
    if reading.sha256 != source.reading.sha256:
        raise InputError(f"{source.name} changed while it was being read. Run the command again.")
    return Cleaned(reading, review(source))


def write_cleaned_csv(cleaned: Cleaned, path: Path) -> None:
    """Only the cells that need quotes get them, as in most files of users' own."""
    # Where the list separator is a comma, a file with semicolons is split at its commas.
    start = FORMULA_START.replace(";", ";,") if cleaned.delimiter == ";" else FORMULA_START
    columns = [
        inert(pd.concat([pd.Series([name]), cleaned.texts(place)]), start, _SIGNED_MEASUREMENT)
        for place, name in enumerate(cleaned.header)
    ]
    with path.open("w", encoding="utf-8" if _is_ascii(columns) else "utf-8-sig", newline="") as file:
        lines = writer(file, delimiter=cleaned.delimiter)
        for first in range(0, len(columns[0]), _BATCH):
            lines.writerows(zip(*(each[first : first + _BATCH].to_pylist() for each in columns), strict=True))


def write_changes_csv(cleaned: Cleaned, ids: pd.Series | None, path: Path) -> None:
    changes = cleaned.changes(ids)
    was = inert(changes["was"], harmless=_SIGNED_MEASUREMENT)
    _write_csv(_guarded(changes).set_column(list(changes).index("was"), "was", was), path)

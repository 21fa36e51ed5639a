"""The verdict as files that are safe to open in a spreadsheet: outliers.csv, cells.csv and marked.xlsx."""

import codecs
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from analysis.chapters.findings.verdict import review, verdict
from analysis.notebook.source import Source

_FROM_VERDICT = [
    *["flagged", "score", "p_value", "kind", "top_variable", "reason"],
    *["robust_distance", "neighbour_distance", "p_global", "p_local", "p_cell", "false_discovery_rate"],
    *["value", "expected_low", "expected_high", "slip", "cluster"],
]
_OF_A_CELL = ["row", "id", "column", "value", "expected_low", "expected_high", "p_value", "slip"]

# Where the list separator is a semicolon, Excel ignores our quotes: a cell can then start inside our text.
FORMULA_START = r"""(^|[;\t\r\n])([\s\p{Z}\x00"]*[-=+@－＝＋＠]|[\t\r])"""
SIGNED_NUMBER = r"^-\d+(\.\d+)?$"


def inert(texts: pd.Series) -> pa.Array:
    """Put an apostrophe before whatever a spreadsheet could take for a formula."""
    cells = pa.array(texts.astype("str").replace("", None), type=pa.large_string())
    distinct = pc.unique(cells)
    guarded = pc.replace_substring_regex(distinct, FORMULA_START, r"\1'\2")
    guarded = pc.if_else(pc.match_substring_regex(distinct, SIGNED_NUMBER), distinct, guarded)
    return pc.take(guarded, pc.index_in(cells, distinct))


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(column.where(column != -np.inf))  # a spreadsheet would run "-inf"
    return pa.array(column) if column.dtype.kind in "iub" else inert(column)


def _guarded(lines: pd.DataFrame) -> pa.Table:
    return pa.table({name: _cells(column) for name, column in lines.items()})


def _write_csv(table: pa.Table, path: Path) -> None:
    texts = [column for column in table.columns if column.type == pa.large_string()]
    with path.open("wb") as file:
        # Excel needs the mark to read UTF-8. Some scripts trip on it, so plain ASCII goes without.
        if not all(pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in texts):
            file.write(codecs.BOM_UTF8)
        csv.write_csv(table, file, csv.WriteOptions(batch_size=65_536))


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

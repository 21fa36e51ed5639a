"""The verdict as files: outliers.csv, cells.csv and marked.xlsx."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.findings import ranking
from analysis.findings.of_source import verdict, verdicts_impact
from analysis.findings.result import Screening
from analysis.methods.matrix import Positions
from analysis.notebook.source import Source
from analysis.review.safe_csv import guarded_table, write_csv
from analysis.tables.marked import CORRECTED

_FROM_VERDICT = [
    *["flagged", "score", "p_value", "kind", "top_variable", "reason"],
    *["robust_distance", "neighbour_distance", "p_global", "p_local", "p_cell", "false_discovery_rate"],
    *["value", "expected_low", "expected_high", "slip", "cluster"],
]
_OF_A_CELL = ["row", "id", "column", "value", "expected_low", "expected_high", "p_value", "slip"]


def _ids(screening: Screening, positions: Positions) -> pd.Series:
    """Rows without an id column go by their key, as in the answer."""
    if screening.ids is not None:
        return screening.ids.iloc[positions]
    return pd.Series(ranking.ids_at(screening, positions), screening.rows.index[positions], "str")


def write_outliers_csv(source: Source, path: Path) -> None:
    """Write a line for each row of the input, in its order."""
    screening = verdict(source)
    lines = screening.rows[_FROM_VERDICT]
    lines.insert(0, "id", _ids(screening, np.arange(len(lines))))
    if source.groups is not None:
        lines["group"] = source.groups
    # Scripts may count columns, so those that came later, or that come and go with the tests, are last.
    review = source.review
    lines["decision"] = review.decisions.mask(review.corrected & review.is_open, CORRECTED)
    lines["notable"] = screening.rows["notable"]
    further = [name for test in screening.tests if (name := f"p_{test}") not in lines]
    lines = lines.join(screening.rows[further])
    if screening.family is not None:
        lines["cooks_distance"] = pd.Series(verdicts_impact(source).distances, dtype=float)
    lines = lines.reset_index(names="row")
    for name in source.roles.coordinates.names if source.roles.coordinates else []:
        heading = f"coordinate_{name}" if name in lines else str(name)
        lines[heading] = source.everything[name].mask(review.emptied(name)).to_numpy()
    table = guarded_table(lines)
    if skipped := source.reading.skipped_rows:
        reasons = [f"Could not be tested: this row {why}." for why in skipped.values()]
        extra = guarded_table(
            pd.DataFrame({"row": list(skipped), "flagged": False, "notable": False, "reason": reasons})
        )
        table = pa.concat_tables([table, extra], promote_options="permissive").sort_by("row")
    write_csv(table, path)


def write_cells_csv(source: Source, path: Path) -> None:
    """Write a line for each suspect cell."""
    screening = verdict(source)
    lines = screening.cells.reindex(columns=_OF_A_CELL)
    lines["id"] = lines["row"].map(_ids(screening, np.flatnonzero(ranking.named(screening))))
    write_csv(guarded_table(lines.assign(notable=lines["row"].map(screening.rows["notable"]).eq(True))), path)


def write_workbook(source: Source, path: Path) -> None:
    from analysis.findings.workbook import write_marked

    write_marked(path, source.as_typed(), verdict(source), source.review)

"""The verdict on a table with no measurements, before the rules add theirs."""

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Positions
from analysis.phrases import listing
from analysis.screening.findings.lines import cells_of
from analysis.screening.findings.verdict import columns_of_tests, shifts_of
from analysis.screening.result import Fit, Screening
from analysis.tables.columns.roles import Roles, as_labels


class _NoRanges:
    def ranges(self, rows: Positions) -> tuple[Floats, Floats]:
        return np.empty((len(rows), 0)), np.empty((len(rows), 0))


def unmeasured(table: pd.DataFrame, roles: Roles, level: float) -> Screening:
    ids, empty = None if roles.id is None else as_labels(table[roles.id]), pd.DataFrame(index=table.index)
    rows = empty.assign(
        **{"flagged": False, "notable": False, "score": 0.0, "p_value": np.nan, "kind": ""},
        top_variable=np.full(len(table), "", dtype=object),
        reason="Not judged: it has no measurements, and no rule applies to it.",
        **dict.fromkeys(["value", "expected_low", "expected_high"], np.nan) | {"slip": "", "cluster": 0},
        **dict.fromkeys(["false_discovery_rate", "robust_distance", "neighbour_distance"], np.nan),
        **columns_of_tests([], {}, len(table)),
    ).astype({"top_variable": object})
    whys = listing((f"{name} {why}" for name, why in roles.left_out.items()), 4)
    hint = " --columns overrides this guess." if len(table.select_dtypes("number").columns) else ""
    fit = Fit(len(table), np.arange(len(table)), [], {}, {}, {}, [], [], "", [])
    return Screening(
        rows=rows,
        cells=cells_of([], table.index, ids),
        shifts=shifts_of([], table.index),
        _notes=[],
        residuals=empty,
        level=level,
        left_out=roles.left_out,
        fits={None: fit},
        clusters=[],
        table=empty,
        ids=ids,
        group=[],
        categories=[],
        tests={},
        untested=[f"The table has no measurements, so only rules could be checked: {whys}.{hint}"],
        assumed=[],
        methods=[],
        regression=None,
        _expected=_NoRanges(),
        _places=np.arange(0),
    )

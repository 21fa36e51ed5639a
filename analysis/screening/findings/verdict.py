"""From the decision to a `Screening`."""

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask
from analysis.screening.decision import Decision
from analysis.screening.designs.design import Design
from analysis.screening.findings import account
from analysis.screening.findings.groups import with_their_groups
from analysis.screening.findings.levels import apart
from analysis.screening.findings.lines import lines_of
from analysis.screening.findings.looks import worth_a_look
from analysis.screening.findings.notes import notes_on
from analysis.screening.findings.reasons import Explanation, explain, reconciled
from analysis.screening.judge.cells import JudgedCells
from analysis.screening.judge.evidence import Evidence, Shift
from analysis.screening.result import Screening
from analysis.screening.score import neighbour_distances, rank
from analysis.screening.table.measurements import Measurements
from analysis.tables.columns.roles import as_labels

_ALWAYS_LISTED = ("global", "local", "cell")  # outliers.csv has their columns, even if empty


def _explanations(
    data: Measurements,
    design: Design,
    cells: JudgedCells,
    evidence: list[Evidence],
    decision: Decision,
    levels: list[apart.Level],
) -> tuple[dict[int, Explanation], Mask]:
    """Explain the flagged rows and those worth a look, and mark the latter."""
    found: dict[int, Explanation] = {}
    is_open, notable = np.ones(data.rows, dtype=bool), np.zeros(data.rows, dtype=bool)
    looks = worth_a_look(data, design, cells, ~decision.flagged & ~np.isnan(decision.p_values), levels)
    for each in evidence:
        if each.blame is not None and len(rows := np.flatnonzero(decision.flags[each.test.name] & is_open)):
            found, is_open[rows] = found | explain(data, cells.expected, rows, each.blame(rows)), False
    flagged = np.flatnonzero(decision.flagged)
    for remarks in filter(None, (trial.judge.predictor.remarks for trial in cells.trials if len(flagged))):
        for row, remark in zip(flagged.tolist(), remarks(flagged), strict=True):
            if remark and remark not in found[row].remark:
                found[row] = found[row]._replace(remark=f"{found[row].remark} {remark}".lstrip())
    for rows, blame in looks:
        found, notable[rows] = found | explain(data, cells.expected, rows, blame), True
    return reconciled(apart.gathered(found, levels)), notable


def columns_of_tests(evidence: list[Evidence], flags: dict[str, Mask], rows: int) -> dict[str, np.ndarray]:
    p_values = dict.fromkeys(_ALWAYS_LISTED, np.full(rows, np.nan))
    p_values |= {each.test.name: each.p_values for each in evidence if each.p_values is not None}
    flags = dict.fromkeys(_ALWAYS_LISTED, np.zeros(rows, dtype=bool)) | flags
    return {f"p_{name}": p for name, p in p_values.items()} | {f"by_{name}": by for name, by in flags.items()}


def shifts_of(shifts: list[Shift], labels: pd.Index) -> pd.DataFrame:
    named = [each._replace(start=None if each.start is None else labels[each.start]) for each in shifts]
    kinds = dict(zip(Shift._fields, (object, object, float, float, "str"), strict=True))
    return pd.DataFrame(
        {name: pd.Series([getattr(each, name) for each in named], dtype=kind) for name, kind in kinds.items()}
    )


def verdict_of(
    data: Measurements, design: Design, cells: JudgedCells, evidence: list[Evidence], decision: Decision
) -> Screening:
    table, roles, rows, places = data.table, data.roles, data.rows, np.array(data.as_in_table)
    ids = None if roles.id is None else as_labels(table[roles.id])
    neighbours, shifts = (
        neighbour_distances(data, cells.expected),
        sorted(decision.shifts, key=lambda s: s.p_value),
    )
    levels = apart.levels_apart(data, decision)
    found, notable = _explanations(data, design, cells, evidence, decision, levels)
    lines = lines_of(data, found, decision.p_values, cells.expected.residuals, ids)
    columns = {
        "flagged": decision.flagged,
        "notable": notable,
        "score": rank(
            data, cells, decision, notable + apart.LEAD * (lines.fields["kind"] == apart.KIND), neighbours
        ),
        "p_value": decision.p_values,
        **lines.fields,
        "false_discovery_rate": decision.rates,
        "robust_distance": np.nan if design.joint is None else np.sqrt(design.joint.squared_distances[:rows]),
        "neighbour_distance": neighbours[:rows],
        **columns_of_tests(evidence, decision.flags, rows),
    }
    tests, response = [each.test for each in evidence], cells.response
    fits = account.fits_of(data, design, tests)
    return Screening(
        rows=pd.DataFrame(columns, table.index),
        cells=lines.cells,
        shifts=shifts_of(shifts, table.index),
        _notes=[*apart.notes(data, levels), *notes_on(data, design)],
        residuals=pd.DataFrame(
            cells.expected.residuals.T[places].T, table.index, roles.measurements, copy=False
        ),
        level=data.parameters.level,
        left_out=roles.left_out,
        fits=fits,
        clusters=with_their_groups(lines.clusters, lines.fields["cluster"], table, roles),
        table=pd.DataFrame(data.typed[:rows].T[places].T, table.index, roles.measurements, copy=False),
        ids=ids,
        group=roles.groups,
        categories=list(dict.fromkeys([*design.sample_labels(data), *cells.categories])),
        untested=account.untested(data, design, fits, decision.p_values) + cells.untested,
        tests={test.name: test.title for test in tests if test.name in decision.flags},
        assumed=account.assumed(data, tests),
        methods=account.methods(data, tests, next(iter(fits.values()))),
        regression=None if response is None or response.is_reduced else response.fit,
        _expected=cells.expected,
        _places=places,
        replicates=[] if design.replicates is None else design.replicates.factors,
        timing=account.timing(data, design, shifts),
    )

"""A table with a row for each sample, and every test of its measurements. A long table has several."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.parameters import Parameters
from analysis.screening import remoteness, second_tier
from analysis.screening.designs.design import Design, recognise
from analysis.screening.designs.time.calendar import phases, time_axes
from analysis.screening.designs.time.reference import shared_axes
from analysis.screening.inference.cells import ExaminedCells, examine_cells
from analysis.screening.inference.evidence import Blame, Candidates, Evidence, Explanation, Suspect
from analysis.screening.inference.expected import Expected
from analysis.screening.predictors import group, least_squares
from analysis.screening.predictors.prediction import Prediction
from analysis.screening.predictors.response_model import response_family
from analysis.screening.remarks import Influence
from analysis.screening.rows.batch import batch
from analysis.screening.rows.distance import distance
from analysis.screening.rows.groups import separate_groups
from analysis.screening.rows.holes import holes
from analysis.screening.rows.patterns import patterns
from analysis.screening.rows.shifts import shifts_in_time
from analysis.screening.rules import codes, equations, places
from analysis.screening.rules.outcome import Outcome, evidence_of
from analysis.screening.suspects import explainer
from analysis.screening.table.measurements import Measurements, measure
from analysis.tables.columns.roles import Roles


@dataclass(frozen=True)
class Ranges:
    """The expected ranges, with the columns in the table's own order."""

    expected: Expected
    places: Positions

    def __call__(self, rows: Positions) -> Floats:
        return self.expected.ranges(rows)[:, :, self.places]


@dataclass(frozen=True)
class Panel:
    """`evidence` has the most concrete tests first, as the first test that flags a row explains it."""

    data: Measurements
    design: Design
    cells: ExaminedCells
    evidence: list[Evidence]
    equations: list[Outcome]
    neighbour_distances: Floats

    @property
    def panels(self) -> list["Panel"]:
        return [self]

    @property
    def original(self) -> Positions:
        """Each row's own position, or that of the row of which it is a copy."""
        return self.data.sample.original[: self.data.rows]

    @property
    def residuals(self) -> Floats:
        """They change as rows are explained, since the test that explains a cell decides its range."""
        return self.cells.expected.residuals.T[self.data.as_in_table].T

    def total_residuals(self, rows: Mask) -> Floats:
        return np.nansum(np.abs(self.cells.expected.residuals[rows]), axis=1)

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(self.cells.expected, np.array(self.data.as_in_table))

    @property
    def distances(self) -> tuple[Floats, Floats]:
        """Each row's robust distance, and its mean distance to its neighbours."""
        joint, rows = self.design.joint, self.data.rows
        robust = np.full(rows, np.nan) if joint is None else np.sqrt(joint.squared_distances[:rows])
        return robust, self.neighbour_distances[:rows]

    @cached_property
    def outlyingness(self) -> Floats:
        return remoteness.outlyingness(self.data, self.cells, self.neighbour_distances)

    @property
    def response_residuals(self) -> Floats | None:
        return None if self.cells.response is None else self.cells.response.departures

    def expect(self, suspects: list[Suspect]) -> None:
        """Let the ranges of `suspects`, which a test outside the panel found, decide their cells."""
        for position, name in enumerate(self.data.names):
            cells = sorted((cell for cell in suspects if cell.column == name), key=lambda cell: cell.row)
            if cells:
                rows = np.array([cell.row for cell in cells])
                ends = np.array([(cell.low, cell.high) for cell in cells]).T
                prediction = Prediction.spanning(position, rows, ends, cells[0].source)
                self.cells.expected.place([replace(prediction, is_external=True)])

    def swaying(self) -> dict[int, Influence]:
        """The rows that sway the least-squares fit of the response on all rows."""
        if self.cells.response is None or self.cells.response.is_reduced:
            return {}
        fit = least_squares.of_response(self.data, self.cells.response, self.data.sample.fitted)
        return {row: Influence(fit.distances.item(row)) for row in fit.swaying.tolist()}

    def odd_cells(self, rows: list[int]) -> dict[int, Explanation]:
        """Explain those of some influential `rows` that have a suspect cell, which may be the cause."""
        by_row = self.cells.by_row
        blamed = [] if by_row is None else [row for row in rows if by_row.ranks[row].any()]
        if by_row is None or not blamed:
            return {}

        def blame(rows: Positions) -> Blame:
            return by_row.blame(rows)._replace(kind="influential")

        found = explainer(self.data, self.design.equations, self.cells.expected, blame)(np.array(blamed))
        return {row: why for row, why in found.items() if not np.isnan(why.suspects[0].low)}

    def candidates(self, is_open: Mask) -> list[Candidates]:
        views = second_tier.views(self.data, self.design, self.cells, is_open, self.outlyingness)
        predictors = (result.predictor for result in self.cells.results)
        labels = [within.remarks for within in predictors if within.test is group.TEST and within.remarks]
        explain = partial(explainer, self.data, self.design.equations, self.cells.expected)
        return [Candidates(view.rows, explain(view.blame, labels)) for view in views]


def examine_panel(
    table: pd.DataFrame, roles: Roles, parameters: Parameters, reference: pd.DataFrame | None, errors: Mask
) -> Panel:
    axes = shared_axes(table, reference, roles) or time_axes(table, roles)
    all_rows = len(table) + (0 if reference is None else len(reference))
    data = measure(table, reference, roles, parameters, errors, phases(axes, all_rows))
    data, design = recognise(data, axes, response_family(table, roles, parameters, reference))
    in_time = shifts_in_time(data, design.time)
    cells = examine_cells(data, design, () if in_time is None else in_time.shifts)
    equation_rules = equations.equation_rules(data, design.equations, cells.expected)
    found = [
        evidence_of(codes.TEST, codes.code_rules(data), "cell"),
        evidence_of(places.TEST, places.place_rules(data, design.place), "isolated"),
        evidence_of(equations.TEST, equation_rules, "isolated"),
        *cells.evidence,
        *(test(data, design, cells.expected) for test in (separate_groups, holes, distance, patterns)),
        in_time,
        batch(data, cells.categories, design),
    ]
    remarks = [result.predictor.remarks for result in cells.results if result.predictor.remarks]
    evidence = [
        replace(
            test,
            explain=test.blame and explainer(data, design.equations, cells.expected, test.blame, remarks),
        )
        for test in found
        if test is not None
    ]
    neighbours = remoteness.neighbour_distances(data, cells.expected)
    return Panel(data, design, cells, evidence, equation_rules, neighbours)

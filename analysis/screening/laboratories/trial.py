"""A trial's tests, and the results that they flag or make worth a look."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.methods.matrix import Mask
from analysis.methods.small_samples.cells import Cells, by_material
from analysis.methods.small_samples.consistency import (
    OUTLIER_LEVEL,
    LabTest,
    MarkedLab,
    consistency_tests,
    marked_labs,
)
from analysis.methods.small_samples.trial_words import on_outlier
from analysis.phrases import as_typed
from analysis.screening.inference.evidence import Evidence, Explanation, Suspect, explained_by
from analysis.screening.laboratories.layout import TrialLayout, trial_layout
from analysis.screening.predictors.prediction import Test
from analysis.screening.thresholds import RANGE_COVERAGE
from analysis.tables.columns.roles import Roles

TEST = Test("laboratory", 0)  # it has the standard's own level, and takes no share of the other tests'
OTHER_LABORATORIES = "the other laboratories"


@dataclass(frozen=True)
class Trial:
    """The tests are on the `results` that the user has kept, out of `all_results`. See `TrialLayout`."""

    layout: TrialLayout
    all_results: pd.DataFrame
    results: pd.DataFrame
    censored: int = 0  # results such as <0.5, which give no value to test
    batches: Sequence[Hashable] = ()  # the columns across whose levels the replicates are pooled

    @cached_property
    def before_decisions(self) -> "Trial":
        is_whole = len(self.results) == len(self.all_results)
        return self if is_whole else Trial(self.layout, self.all_results, self.all_results)

    @cached_property
    def materials(self) -> list[Cells]:
        return list(by_material(self.results))

    @cached_property
    def tests(self) -> list[LabTest]:
        return consistency_tests(self.materials)

    @cached_property
    def standing_out(self) -> list[MarkedLab]:
        return [marked for marked in marked_labs(self.tests) if marked.stands_out]

    @cached_property
    def outliers(self) -> dict[tuple[Hashable, Hashable], LabTest]:
        """The test that makes a laboratory an outlier on a material, by those two."""
        tests = (test for test in self.tests if test.grade == "outlier")
        return {(lab, test.material): test for test in tests for lab in test.graded}

    @property
    def is_outlying(self) -> Mask:
        """Which of the results come from the `outliers`."""
        cells = zip(self.results["lab"], self.results["material"], strict=True)
        return np.array([cell in self.outliers for cell in cells], bool)


def trial_of(
    table: pd.DataFrame, roles: Roles, errors: Mask, blanks: Mapping[int, list[Hashable]]
) -> Trial | None:
    """The rows among the `errors` are left out, but one that has `blanks` loses only those columns."""
    layout = trial_layout(table, roles)
    if layout is None:
        return None
    results = layout.results(table)
    labels = {layout.lab, *layout.materials}
    is_left_out = [
        errors[row] and (row not in blanks or column in blanks[row] or not labels.isdisjoint(blanks[row]))
        for row, column in zip(results["row"], results["column"], strict=True)
    ]
    kept = results[~np.array(is_left_out, bool)]
    return Trial(layout, results, kept, layout.censored(table), layout.batches(table))


def _usual_range(cells: Cells) -> tuple[float, float]:
    """Where one result of a further laboratory would lie."""
    variance = max(cells.between_variance + np.nan_to_num(cells.repeatability_variance), cells.step**2 / 12)
    reach = stdtrit(len(cells) - 1, (1 + RANGE_COVERAGE) / 2) * np.sqrt(variance * (1 + 1 / len(cells)))
    return cells.mean - reach, cells.mean + reach


def _suspects(trial: Trial, level: float) -> Iterator[Suspect]:
    """The far results of a laboratory whose mean is an outlier. One wild replicate condemns no other."""
    for cells in trial.materials:
        tests = [test for test in trial.tests if test.material == cells.material and test.rejects_a_mean]
        outliers = [lab for test in tests for lab in test.graded]
        for test in tests:
            p_value = test.p_value * len(trial.tests)
            if p_value >= min(level, OUTLIER_LEVEL):
                continue
            low, high = _usual_range(cells.only(np.array([lab not in outliers for lab in cells.labs])))
            results = trial.results[trial.results["material"] == cells.material]
            far = results[results["lab"].isin(test.graded) & ~results["value"].between(low, high)]
            for row, column, value in zip(far["row"], far["column"], far["value"], strict=True):
                suspect = Suspect(row, column, value, low, high, p_value, source=OTHER_LABORATORIES)
                yield suspect._replace(label=str(column), text=as_typed(value))


def evidence_of_trial(trial: Trial, rows: int, level: float) -> Evidence:
    """A result that was left out stays flagged, like any other that the user has marked."""
    by_row: dict[int, dict[Hashable, Suspect]] = {}
    for tested in [trial] if trial.before_decisions is trial else [trial, trial.before_decisions]:
        for suspect in _suspects(tested, level):
            by_row.setdefault(suspect.row, {}).setdefault(suspect.column, suspect)
    p_values = np.ones(rows)
    explanations = {}
    for row, by_column in by_row.items():
        suspects = sorted(by_column.values(), key=lambda suspect: suspect.p_value)
        p_values[row] = suspects[0].p_value
        explanations[row] = Explanation("cell", suspects)
    return Evidence(TEST, p_values, by_row=False, explain=explained_by(explanations), clears_rows=False)


def rows_of_outliers(trial: Trial) -> dict[int, Explanation]:
    """Each result of an outlying laboratory needs a decision, though no one of them need be wrong."""
    sentences = {cell: on_outlier(cell[0], test, trial.tests) for cell, test in trial.outliers.items()}
    found: dict[int, Explanation] = {}
    for result in trial.results[trial.is_outlying].to_dict("records"):
        row = result["row"]
        cell = result["lab"], result["material"]
        p_value = trial.outliers[cell].p_value
        suspect = Suspect(
            row, result["column"], result["value"], np.nan, np.nan, p_value, sentences[cell], at_fault=False
        )
        found.setdefault(row, Explanation("extreme", [])).suspects.append(suspect)
    return found

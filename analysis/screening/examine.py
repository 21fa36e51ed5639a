"""The path from a table to the decision on its rows. Start reading here."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.blas import one_blas_thread
from analysis.methods.matrix import Mask
from analysis.methods.regression.family import Family
from analysis.parameters import Parameters
from analysis.screening.decision.decide import Decision, decide
from analysis.screening.designs.long.layout import LongLayout, long_layout
from analysis.screening.designs.long.pivot import pivot
from analysis.screening.designs.time.overlap import Overlap, find_overlap
from analysis.screening.inference.evidence import Candidates, Evidence, Explanation, explained_by
from analysis.screening.laboratories.layout import with_materials_as_categories
from analysis.screening.laboratories.trial import (
    OTHER_LABORATORIES,
    Trial,
    evidence_of_trial,
    rows_of_outliers,
    trial_of,
)
from analysis.screening.long_table import LongTable
from analysis.screening.panel import Panel, examine_panel
from analysis.screening.predictors.response_model import response_family
from analysis.screening.rows.generalised import GeneralisedResponse, examine_response
from analysis.screening.rows.lone_levels import rows_with_lone_levels
from analysis.screening.rules import codes
from analysis.screening.rules.audit import Audit, audit
from analysis.screening.rules.declared.file import read_under
from analysis.screening.rules.outcome import Outcome, doubtful_rows, evidence_of_records
from analysis.tables.columns.places_and_parts import with_places_and_parts
from analysis.tables.columns.roles import Roles, matched
from analysis.tables.typed import take_rows

_WILD_RESIDUAL = 5  # SDs; where a rule cannot tell which of its cells is wrong, such a cell is


@dataclass(frozen=True)
class Examination:
    """All that was found, as numbers. The `rules` are those declared, or learnt of ids, dates and labels."""

    table: pd.DataFrame
    reference: pd.DataFrame | None
    roles: Roles
    parameters: Parameters
    layout: LongLayout | None
    tested: Panel | LongTable
    audit: Audit
    rules: list[Outcome]
    evidence: list[Evidence]
    decision: Decision
    trial: Trial | None
    family: Family | None  # of the user's model
    generalised: GeneralisedResponse | None  # its test, if it is logistic or Poisson
    model_columns: pd.DataFrame | None  # those that the response was tested by, indexed by position
    overlap: Overlap | None  # with the reference; `table` then has only the rows that were tested

    @property
    def other_numbers(self) -> list[Hashable]:
        """The columns of a long table that hold numbers, and are no results."""
        if self.layout is None:
            return []
        in_use = [self.layout.value, *self.layout.measured, *self.layout.sample, *self.roles.times]
        return [name for name in self.roles.measurements if name not in in_use]


def _wild_cells(residuals: pd.DataFrame, audited: Audit) -> dict[int, set[Hashable]]:
    """Return the columns with a wild residual, in each row that breaks a rule."""
    broken = [check.is_broken for _, check in audited.tried if check.broken]
    rows = np.flatnonzero(np.any(broken, axis=0))
    found: dict[int, set[Hashable]] = defaultdict(set)
    for at, place in np.argwhere(np.abs(residuals.to_numpy()[rows]) > _WILD_RESIDUAL).tolist():
        found[rows.item(at)].add(residuals.columns[place])
    return found


def _with_response(of_measurements: list[Evidence], of_response: list[Evidence]) -> list[Evidence]:
    """The first test to flag a row explains it, so only a code for missing goes before the response."""
    of_codes = [evidence for evidence in of_measurements if evidence.test is codes.TEST]
    others = [evidence for evidence in of_measurements if evidence.test is not codes.TEST]
    return [*of_codes, *of_response, *others]


def _model_columns(tested: Panel | LongTable, generalised: GeneralisedResponse | None) -> pd.DataFrame | None:
    if generalised is not None and generalised.model is not None:
        return generalised.model.columns
    if isinstance(tested, Panel) and tested.cells.response is not None:
        return tested.cells.response.model
    return None


def _doubtful(rules: list[Outcome], others: dict[int, Explanation]) -> Candidates:
    """The rows that are worth a look however many they are. A broken rule is the better reason."""
    by_rules = doubtful_rows(rules)
    found = others | by_rules.explain(by_rules.rows)
    return Candidates(np.array(sorted(found), np.intp), explained_by(found))


def _test_measurements(
    table: pd.DataFrame,
    roles: Roles,
    parameters: Parameters,
    reference: pd.DataFrame | None,
    errors: Mask,
    layout: LongLayout | None,
) -> Panel | LongTable:
    if roles.measurements and layout is None:
        return examine_panel(table, roles, parameters, reference, errors)
    wides = []
    if layout is not None:
        trusted = None if reference is None else matched(reference, table)
        wides = list(pivot(table, trusted, roles, layout, errors))
    panels = [
        examine_panel(wide.table, wide.roles, parameters, wide.reference, wide.errors) for wide in wides
    ]
    return LongTable(panels, wides, len(table), roles.measurements, parameters.level)


@np.errstate(all="ignore")  # an overflow only means that a row is very far out
def examine(
    table: pd.DataFrame,
    roles: Roles,
    parameters: Parameters,
    reference: pd.DataFrame | None,
    errors: Mask | None,
    blanks: Mapping[int, list[Hashable]] | None = None,
) -> Examination:
    """The fits rest on any `reference`, and otherwise on the rows that are no known `errors`.

    Where only some cells of such a row are wrong, `blanks` has their columns.
    """
    if errors is None:
        errors = np.zeros(len(table), dtype=bool)
    # A file that stores its numbers was read without the schema's missing values.
    table = read_under(parameters.rules, table, parameters.data_name)
    if reference is not None:
        reference = read_under(parameters.rules, reference, parameters.data_name)
    roles = with_places_and_parts(table, roles, parameters)
    if reference is None:
        roles = with_materials_as_categories(table, roles, parameters)
    if overlap := find_overlap(table, reference, roles):
        table = take_rows(table, overlap.tested)
        errors = errors[overlap.tested]
    may_be_trial = reference is None and parameters.may_guess("laboratories")
    trial = trial_of(table, roles, errors, blanks or {}) if may_be_trial else None

    # The rules come first, so that a wrong date or an impossible value misleads no fit.
    audited = audit(table, roles, reference, parameters.rules, parameters.data_name)
    for_the_fits, errors = audited.for_the_fits(errors)
    may_be_long = roles.measurements and parameters.may_guess("long")
    layout = long_layout(for_the_fits, roles, reference) if may_be_long else None
    if trial is not None and layout is not None and layout.analyte == trial.layout.lab:
        layout = None  # a laboratory is no analyte, though it may have a unit of its own

    with one_blas_thread():
        tested = _test_measurements(for_the_fits, roles, parameters, reference, errors, layout)
        family = response_family(table, roles, parameters, reference)
        generalised = None
        if family in (Family.BINOMIAL, Family.POISSON):
            generalised = examine_response(for_the_fits, reference, roles, parameters, errors, family)
        model_columns = _model_columns(tested, generalised)
        residuals = pd.DataFrame(tested.residuals, columns=roles.measurements, copy=False)
        rules = list(audited.outcomes(residuals, _wild_cells(residuals, audited)))
        of_response = [] if generalised is None else generalised.evidence
        of_records = evidence_of_records(rules, clears_rows=not roles.measurements)
        evidence = [*_with_response(tested.evidence, of_response), *of_records]
        looks = {} if model_columns is None else rows_with_lone_levels(model_columns, table)
        if trial is not None:
            evidence.append(evidence_of_trial(trial, len(table), parameters.level))
            looks |= rows_of_outliers(trial)
        swaying = tested.swaying() if isinstance(tested, Panel) else {}
        if generalised is not None:
            swaying = generalised.swaying
            if isinstance(tested, Panel):
                looks = tested.odd_cells(generalised.swaying_by_predictors) | looks
        decision = decide(tested, evidence, _doubtful(rules, looks), swaying, parameters.level)
    if trial is not None:  # the pictures must show the ranges that the reasons quote
        suspects = (suspect for why in decision.explanations.values() for suspect in why.suspects)
        tested.expect([suspect for suspect in suspects if suspect.source == OTHER_LABORATORIES])
    return Examination(
        table,
        reference,
        roles,
        parameters,
        layout,
        tested,
        audited,
        rules,
        evidence,
        decision,
        trial,
        family,
        generalised,
        model_columns,
        overlap,
    )

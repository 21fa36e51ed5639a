"""The verdict on a report's table, which the findings page and outliers.csv share."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.errors import InputError, find_name
from analysis.findings.assemble import screening_of
from analysis.findings.impact.steps import Impact, impact_of
from analysis.findings.result import Screening
from analysis.methods.regression.design import require_logarithm
from analysis.notebook.source import Source
from analysis.phrases import brief_listing
from analysis.screening.examine import examine
from analysis.screening.predictors.response_model import check_model, response_family
from analysis.screening.rules.declared.file import read_rules
from analysis.screening.rules.records.fields import Fields
from analysis.tables.layout.frame import NO_HEADER, SHORT_HEADER
from analysis.tables.reader import Reading

_SCREENING_PARAMETERS = (
    "level",
    "seed",
    "coverage",
    "transform",
    "predictors",
    "factors",
    "family",
    "log_response",
    "reference",
    "rules",
    "reviewed",
    "coordinates",
    "composition",
    "no_guess",
)


def _mismatch(source: Source, reference: Reading, otherwise: str) -> InputError:
    """If the table's header was missing or short, that is why its columns are not the reference's."""
    faults = {NO_HEADER: "has no header", SHORT_HEADER: "has more cells in each row than names in its header"}
    for note, fault in faults.items():
        if note in source.reading.notes and note not in reference.notes:
            return InputError(
                f"{source.name} {fault}, so its columns do not match the reference's. Give it a header with "
                f"one name for each cell of a row. The reference has {brief_listing(reference.table)}."
            )
    return InputError(otherwise)


def reference_table(source: Source) -> pd.DataFrame | None:
    """Return the trusted table, if it has numbers for every screened column."""
    reading = source.reference
    if reading is None:
        return None
    wanted, file = (
        [*source.roles.measurements, *source.roles.groups],
        Path(source.parameters.reference or "").name,
    )
    try:
        found = [find_name(name, reading.table.columns, "column") for name in wanted]
    except InputError as error:
        why = f"The reference {file} must have every column that is screened (--columns picks them). {error}"
        raise _mismatch(source, reading, why) from None
    for name in found[: len(source.roles.measurements)]:
        if reading.table[name].dtype.kind not in "fiub":
            why = f"Column '{name}' holds no numbers in the reference {file}. Leave it out with --columns."
            raise _mismatch(source, reading, why)
    return reading.table


def check_log_response(source: Source) -> None:
    """Refuse a response that has no logarithm."""
    response = source.roles.response
    require_logarithm(None if response is None else source.table[response])


def check_parameters(source: Source) -> None:
    """Read any reference, and refuse whatever can be refused before a chapter runs."""
    parameters = source.parameters
    if parameters.column is not None:
        find_name(parameters.column, source.roles.measurements, "analysed column")
    check_model(source.everything, source.roles, parameters)
    if parameters.log_response and not (source.is_study and source.roles.response is None):
        check_log_response(source)  # without a response, the study's regression is the tutorial's own
    response_family(source.everything, source.roles, parameters, reference_table(source))
    read_rules(parameters.rules, Fields(source.everything, source.roles), parameters.data_name)


def _with_uncorrected_trial(screening: Screening, source: Source) -> Screening:
    trial = screening.laboratories
    if trial is None or not source.review.corrections:
        return screening
    return replace(screening, laboratories=trial.as_it_came(trial.layout.results(source.uncorrected())))


def _settings(source: Source) -> list[object]:
    return [getattr(source.parameters, name) for name in _SCREENING_PARAMETERS]


def verdict(source: Source) -> Screening:
    """Screen the table, once a run."""
    parameters = source.parameters

    def compute() -> Screening:
        found = examine(
            source.everything,
            source.roles,
            parameters,
            reference_table(source),
            source.review.wrong,
            source.review.blanks,
        )
        return _with_uncorrected_trial(screening_of(found), source)

    return source.once(("verdict", _settings(source)), compute)


def verdicts_impact(source: Source) -> Impact:
    """Find what changes without the odd rows, once a run."""
    screening = verdict(source)
    return source.once(("impact", _settings(source)), lambda: impact_of(source, screening, source.review))

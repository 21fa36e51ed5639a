"""The columns of the response's model, which the verdict and every chapter share."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError, find_name
from analysis.methods.matrix import Floats
from analysis.methods.regression.design import NUMERIC
from analysis.methods.regression.family import Family, family_of
from analysis.methods.regression.predictors import choose_predictors
from analysis.parameters import Parameters
from analysis.phrases import count
from analysis.screening.designs.components import Components
from analysis.screening.designs.design import redundant_column
from analysis.screening.designs.equations.search import find_equations
from analysis.screening.table import cleaning
from analysis.screening.table.categories import UNKNOWN, of_labels
from analysis.screening.table.measurements import Measurements, measure
from analysis.tables.columns.outcomes import is_total_of_counts, not_counts
from analysis.tables.columns.precision import as_doubles
from analysis.tables.columns.roles import Roles

ROWS_A_TERM = 2  # With fewer, components stand in for the columns if there are any.
_ROWS_A_LEVEL = 4  # In a smaller level, two bad rows would outvote the rest.
_MOST_TERMS = 200
_MOST_CELLS = 100_000_000  # of the design, which has a line for each level of a category
_ROWS_TO_CHOOSE_BY = 20_000

LeftOut = dict[Hashable, str]


class ModelColumns(NamedTuple):
    """The predictors and last the response, and why each other column is no predictor."""

    table: pd.DataFrame
    left_out: LeftOut


def _numbers(table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles, name: Hashable) -> Floats:
    values = as_doubles(table[name]).to_numpy()  # no copy
    if reference is not None:
        values = cleaning.numbers(table, reference, replace(roles, measurements=[name]))[:, 0]
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _levels(
    table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles, name: Hashable
) -> pd.Categorical:
    """Each level goes under its first spelling. Numbers come in their own order, so that 2 is before 10."""
    labels = cleaning.labels(table, reference, roles.groups if name == roles.group else [name])
    codes = of_labels(name, labels).codes
    spellings = labels.groupby(codes).first().drop(UNKNOWN, errors="ignore")
    factor = pd.Categorical.from_codes(codes, pd.Index(spellings.to_numpy()))
    numbers = pd.to_numeric(factor.categories, errors="coerce")
    return factor if numbers.hasnans else factor.reorder_categories(factor.categories[numbers.argsort()])


def _column(
    table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles, name: Hashable, is_factor: bool
) -> Floats | pd.Categorical:
    return _levels(table, reference, roles, name) if is_factor else _numbers(table, reference, roles, name)


def _most_terms(rows: int) -> int:
    return min(_MOST_CELLS // rows, _MOST_TERMS)


def _found(table: pd.DataFrame, typed: list[str] | None) -> list[Hashable]:
    return list(dict.fromkeys(find_name(name, table.columns, "column") for name in typed or []))


def _named_terms(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> dict[Hashable, bool]:
    """Return whether each column under `predictors` or `factors` is a factor, or refuse it."""
    factors = _found(table, parameters.factors)
    is_factor = {}
    terms = 0
    for name in dict.fromkeys([*_found(table, parameters.predictors), *factors]):
        if name == roles.response:
            raise InputError(f"'{name}' is the response, so it cannot also be a predictor.")
        has_labels = name in (*roles.groups, *roles.categories) or table[name].dtype.kind not in NUMERIC
        is_factor[name] = has_labels or name in factors
        levels = table[name].astype("str").nunique() if is_factor[name] else 2
        terms += levels - 1
        if is_factor[name] and (levels > len(table) / ROWS_A_TERM or terms > _most_terms(len(table))):
            advice = "--predictors, or give it as numbers" if has_labels else "--factors"
            raise InputError(
                f"'{name}' cannot be a predictor: it would be a category with {count(levels, 'level')} in "
                f"{count(len(table), 'row')}. Leave it out of {advice}."
            )
    return is_factor


def check_model(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> None:
    """Refuse predictors, factors or a family that cannot serve."""
    if roles.response is None:
        if parameters.predictors or parameters.factors:
            raise InputError("Predictors need a response. Name its column with --response.")
        if parameters.family:
            raise InputError("A family needs a response. Name its column with --response.")
        return
    _named_terms(table, roles, parameters)
    if parameters.log_response and roles.response not in roles.measurements:
        raise InputError(f"'{roles.response}' holds labels, which have no logarithm. Leave log_response off.")


def response_family(
    table: pd.DataFrame, roles: Roles, parameters: Parameters, reference: pd.DataFrame | None = None
) -> Family | None:
    """Return the kind of the user's model, if there is a response."""
    if roles.response is None:
        return None
    values = _column(table, reference, roles, roles.response, roles.response not in roles.measurements)
    response = pd.Series(values, table.index if reference is None else None, name=roles.response)
    family = family_of(response, parameters.family, parameters.log_response)
    may_be_total = parameters.predictors and not (parameters.family or parameters.log_response)
    if family == Family.GAUSSIAN and may_be_total and roles.response in roles.measurements:
        others = [name for name in roles.measurements if name != roles.response]
        if not_counts(response).empty and is_total_of_counts(table[roles.response], table[others]):
            return Family.POISSON
    return family


def candidates(data: Measurements, values: Floats, components: Components | None, rows: int) -> ModelColumns:
    """Choose the model's columns, with the measurements from `values`. Those that the user named all stay.

    `rows` is the length of the whole table.
    """
    table, reference, roles = data.table, data.reference, data.roles
    named = _named_terms(table, roles, data.parameters)
    is_fitted = data.is_free | [name == roles.response for name in data.names]
    columns: dict[Hashable, Floats | pd.Categorical] = {
        data.names[j]: values[:, j] if is_fitted[j] else data.values[:, j] for j in data.as_in_table
    }
    for name, is_factor in named.items():
        if is_factor or name not in columns:
            columns[name] = _column(table, reference, roles, name, is_factor)
    if roles.response not in columns:
        columns[roles.response] = _levels(table, reference, roles, roles.response)
    if data.parameters.predictors:
        return ModelColumns(pd.DataFrame({name: columns[name] for name in [*named, roles.response]}), {})

    derived = [data.names[j] for j in data.as_in_table if not data.is_free[j]]
    left_out: LeftOut = {
        name: "follows from other columns" for name in derived if name not in (roles.response, *named)
    }
    model = pd.DataFrame({name: column for name, column in columns.items() if name not in left_out})
    if components is not None:
        scores = pd.DataFrame(components.expectation.scores).rename(columns=lambda j: f"component {j + 1}")
        model = scores.join(model[[*named, roles.response]])
    training_rows = int((data.is_training & model[roles.response].notna()).sum())
    spare_terms = min(training_rows // ROWS_A_TERM, _most_terms(rows)) - model.shape[1]
    for category in data.labelled:
        name = category.name
        if name in model or (name in roles.groups and roles.group in model):
            continue
        terms = category.size - 1
        is_needed = name == roles.group or model.shape[1] == 1
        if terms <= spare_terms and (is_needed or category.size * _ROWS_A_LEVEL <= len(model)):
            model[name] = _levels(table, reference, roles, name)
            spare_terms -= terms
        else:
            left_out[name] = "has too many levels"
    predictors, unfit = choose_predictors(model[data.is_training], roles.response)
    return ModelColumns(model[[*predictors, roles.response]], left_out | unfit)


def _default_columns(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> ModelColumns:
    """Choose as the verdict does, on some of the rows. Coordinates are predictors only if named."""
    place = roles.measured_coordinates
    roles = replace(roles, measurements=[name for name in roles.measurements if name not in place])
    left_out: LeftOut = dict.fromkeys(place, "is a coordinate")
    if not roles.measurements:
        labels = dict.fromkeys([*roles.groups, *roles.categories, roles.response])
        factors = pd.DataFrame({name: _levels(table, None, roles, name) for name in labels})
        predictors, unfit = choose_predictors(factors, roles.response)
        return ModelColumns(factors[[*predictors, roles.response]], left_out | unfit)

    some = table.iloc[:: math.ceil(len(table) / _ROWS_TO_CHOOSE_BY)]
    with np.errstate(all="ignore"):
        no_errors = np.zeros(len(some), dtype=bool)
        data = measure(some, None, roles, Parameters(factors=parameters.factors), no_errors, [])
        derived = [redundant_column(data, equation) for equation in find_equations(data)]
    if len(derived) < len(data.columns) - 1:  # or nothing would be left to predict from
        data = replace(data, is_free=~np.isin(np.arange(len(data.columns)), derived))
    chosen = candidates(data, data.values, None, len(table))
    return chosen._replace(left_out=left_out | chosen.left_out)


def response_model(
    table: pd.DataFrame, roles: Roles, parameters: Parameters, reference: pd.DataFrame | None = None
) -> ModelColumns:
    """Return the model's columns with their values as read. Any `reference`'s rows follow the table's."""
    is_factor = _named_terms(table, roles, parameters)
    left_out = LeftOut()
    if not parameters.predictors:
        chosen, left_out = _default_columns(table, roles, parameters)
        is_factor = {name: chosen[name].dtype.kind not in NUMERIC for name in chosen.columns[:-1]}
    is_factor[roles.response] = roles.response not in roles.measurements
    columns = {name: _column(table, reference, roles, name, is_factor[name]) for name in is_factor}
    return ModelColumns(
        pd.DataFrame(columns, table.index if reference is None else None, copy=False), left_out
    )

"""A response that is a yes or no, or a count, by the logistic or Poisson regression on its predictors."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.regression.family import Family
from analysis.methods.regression.glm import MOST_LEVERAGE, GeneralisedFit, generalised_fit
from analysis.methods.regression.leave_one_out import leave_one_out
from analysis.methods.regression.model import Model, regression_model
from analysis.parameters import Parameters
from analysis.phrases import as_typed
from analysis.screening.inference.evidence import Candidates, Evidence, Explanation, Suspect
from analysis.screening.predictors.least_squares import SWAY
from analysis.screening.predictors.response import SOURCE, TEST
from analysis.screening.predictors.response_model import response_model
from analysis.screening.remarks import Influence, NeitherOutcome, Remark, UnlikelyOutcome
from analysis.screening.thresholds import RANGE_COVERAGE
from analysis.tables.columns.roles import Roles

_MOST_FITTED_ROWS = 50_000
_SUSPECT = 0.05  # by Bonferroni's rule; such a row is worth a look, and stays out of the second fit
_COMMON_ZEROS = 0.1  # of the counts. Zeros often have a cause of their own, so common ones are never odd.
_LEAST_OVERDISPERSION = 1e-6  # at which the negative binomial distribution is Poisson's
_LARGEST_LOG_MEAN = 50
_BULK = [0.05, 0.95]
_WILD = 1  # widths of a predictor's bulk, beyond that bulk


@dataclass(frozen=True)
class GeneralisedResponse:
    """The `model` has the complete rows of the table and any reference. `why_not` says why there is none."""

    model: Model | None
    evidence: list[Evidence]
    separated: list[Hashable] = field(default_factory=list)  # the terms that have no finite estimate
    why_not: str = ""
    regression: str = ""  # the word that goes before "regression"
    swaying: dict[int, Influence] = field(default_factory=dict)  # by row
    swaying_by_predictors: list[int] = field(default_factory=list)  # those whose response is as expected


class _Tested(NamedTuple):
    """By row of the model. `expected` is the mean of the response that its predictors imply."""

    p_values: Floats
    expected: Floats
    overdispersion: Floats  # of a count, whose variance is expected * (1 + overdispersion * expected)


def _fit(model: Model, is_fitted: Mask) -> GeneralisedFit:
    return generalised_fit(model.predictors[is_fitted], model.outcome[is_fitted], model.family)


def _count_tails(counts: Floats, means: Floats, overdispersion: Floats) -> Floats:
    """Return twice the smaller tail of the negative binomial distribution."""
    size = 1 / overdispersion
    chance = means / (size + means)
    at_least = np.where(counts > 0, special.betainc(counts, size, chance), 1.0)
    at_most = special.betaincc(counts + 1, size, chance)
    return np.minimum(2 * np.minimum(at_least, at_most), 1)


def _test_outcomes(model: Model, fit: GeneralisedFit) -> _Tested:
    """A row stays in its own fit: it can hardly hide itself, and without it the others may be separated."""
    linear = fit.linear_predictor(model.predictors.to_numpy(dtype=float))
    log_odds = linear.values / np.sqrt(1 + np.pi * linear.variances / 8)  # for their error (MacKay 1992)
    chances = special.expit(np.where(model.outcome == 1, log_odds, -log_odds))
    p_values = np.where(chances > 0.5, 1.0, chances)
    return _Tested(p_values, special.expit(linear.values), overdispersion=np.zeros(len(chances)))


def _test_counts(model: Model, fit: GeneralisedFit, is_fitted: Mask) -> _Tested:
    """Test each row by the fit without it, which one step of reweighted least squares approximates."""
    observed = model.outcome.to_numpy(dtype=float)
    linear = fit.linear_predictor(model.predictors.to_numpy(dtype=float))
    residuals = np.zeros(len(observed))
    residuals[is_fitted] = fit.pearson_residuals
    leverages = np.zeros(len(observed))
    leverages[is_fitted] = fit.leverages
    left_out = leave_one_out(residuals, leverages, is_fitted, residuals @ residuals, fit.df, MOST_LEVERAGE)
    centres = linear.values.copy()
    centres[is_fitted] -= (left_out.errors - residuals)[is_fitted] / np.sqrt(fit.weights)
    variances = linear.variances * left_out.inflation

    # The excess variance may grow with the mean or with its square, so each row gets the wider of the two.
    means = np.exp(centres.clip(-_LARGEST_LOG_MEAN, _LARGEST_LOG_MEAN))
    dispersions = np.maximum(left_out.residual_variances, 1)
    excess = dispersions - 1
    overdispersion = np.maximum(excess / means, excess / fit.means.mean()) + dispersions * variances
    overdispersion = np.maximum(overdispersion, _LEAST_OVERDISPERSION)
    p_values = _count_tails(observed, means, overdispersion)
    if np.mean(fit.outcome == 0) > _COMMON_ZEROS:
        p_values[observed == 0] = 1.0
    return _Tested(p_values, means, overdispersion)


def _test(model: Model, fit: GeneralisedFit, is_fitted: Mask) -> _Tested:
    if model.family == Family.BINOMIAL:
        return _test_outcomes(model, fit)
    tested = _test_counts(model, fit, is_fitted)
    # A wild count inflates the dispersion, and so hides the next.
    is_regular = is_fitted & ~(tested.p_values * len(is_fitted) < _SUSPECT)
    if (is_regular != is_fitted).any():
        with suppress(InputError):  # the other rows may have no fit of their own
            return _test_counts(model, _fit(model, is_regular), is_regular)
    return tested


def _is_extrapolated(model: Model) -> Mask:
    """Mark the rows with a wild predictor, which is then likelier to be wrong than the response."""
    predictors = model.predictors.to_numpy(dtype=float)
    low, high = np.quantile(predictors, _BULK, axis=0)
    reach = np.where(high > low, _WILD * (high - low), np.inf)
    return np.asarray(((predictors < low - reach) | (predictors > high + reach)).any(axis=1))


def _count_range(mean: float, overdispersion: float) -> tuple[float, float]:
    size = 1 / overdispersion
    tail = (1 - RANGE_COVERAGE) / 2
    low, high = np.ceil(special.nbdtrik([tail, 1 - tail], size, size / (size + mean)))
    return float(low), float(high)


def _explanation(model: Model, tested: _Tested, place: int) -> Explanation:
    """Say what was expected of the row at this `place` in the model."""
    name = model.outcome.name
    value = float(model.outcome.iloc[place])
    expected = tested.expected.item(place)
    row = int(model.outcome.index[place])
    suspect = Suspect(row, name, value, np.nan, np.nan, tested.p_values.item(place), at_fault=False)
    suspect = suspect._replace(label=str(name), text=as_typed(value), source=SOURCE)
    remarks: list[Remark] = []
    if model.outcomes is not None:
        suspect = suspect._replace(text=model.outcomes[int(value)])
        chance = expected if value else 1 - expected
        if chance < 0.5:
            remarks.append(UnlikelyOutcome(str(name), suspect.text, chance))
    else:
        low, high = _count_range(expected, tested.overdispersion.item(place))
        if value < low or value > high:
            suspect = suspect._replace(low=low, high=high, at_fault=True)
    return Explanation("isolated", [suspect], remarks)


def _invalid_outcomes(response: pd.Series, model: Model) -> dict[int, Explanation]:
    """Explain the rows whose response is neither of the two outcomes."""
    if model.outcomes is None:
        return {}
    found = {}
    is_numeric = response.dtype.kind == "f"
    texts = response.dropna().map(as_typed if is_numeric else str).astype("str")
    is_invalid = ~texts.str.casefold().isin([outcome.casefold() for outcome in model.outcomes])
    for row, text in zip(texts.index[is_invalid], texts[is_invalid], strict=True):
        name = str(response.name)
        value = response[row] if is_numeric else np.nan
        suspect = Suspect(row, response.name, value, np.nan, np.nan, 0.0, label=name, text=text)
        found[row] = Explanation("cell", [suspect], [NeitherOutcome(name, text, model.outcomes)])
    return found


def _examine(
    table: pd.DataFrame,
    reference: pd.DataFrame | None,
    roles: Roles,
    parameters: Parameters,
    errors: Mask,
    family: Family,
) -> GeneralisedResponse:
    columns, left_out = response_model(table, roles, parameters, reference)
    columns = columns.reset_index(drop=True)
    model = regression_model(columns, roles.response, left_out=left_out, family=family)
    rows = model.outcome.index.to_numpy()
    is_tested = rows < len(table)
    is_fitted = ~errors[rows] if reference is None else ~is_tested
    is_fitted &= (
        np.random.default_rng(parameters.seed).random(len(rows)) * is_fitted.sum() < _MOST_FITTED_ROWS
    )

    fit = _fit(model, is_fitted)
    separated = model.predictors.columns[fit.design.kept[fit.is_separated[1:]]].tolist()
    distances = np.zeros(len(rows))
    distances[is_fitted] = np.nan_to_num(fit.cooks_distances)
    tested = _test(model, fit, is_fitted)
    tested.p_values[_is_extrapolated(model)] = np.nan
    invalid = _invalid_outcomes(columns[roles.response].iloc[: len(table)], model)
    p_values = np.full(len(table), np.nan)
    p_values[rows[is_tested]] = tested.p_values[is_tested]
    p_values[list(invalid)] = 0.0

    def explain(chosen: Positions) -> dict[int, Explanation]:
        places = np.searchsorted(rows, chosen).tolist()
        return {
            row: invalid.get(row) or _explanation(model, tested, place)
            for row, place in zip(chosen.tolist(), places, strict=True)
        }

    def worth_a_look(is_chosen: Mask, order: Floats, kind: str) -> Candidates:
        def explain_mildly(chosen: Positions) -> dict[int, Explanation]:
            return {
                row: Explanation(kind, [found.suspects[0]._replace(at_fault=False)], found.remarks)
                for row, found in explain(chosen).items()
            }

        places = np.flatnonzero(is_chosen & is_tested)
        return Candidates(rows[places[np.argsort(order[places], kind="stable")]], explain_mildly)

    candidates = [
        worth_a_look(distances > SWAY, -distances, "influential"),
        worth_a_look(tested.p_values * len(rows) < _SUSPECT, tested.p_values, "extreme"),
    ]
    regression = family.regression_with(fit.dispersion)
    swaying = {
        rows.item(place): Influence(distances.item(place), regression)
        for place in np.flatnonzero(distances > SWAY)
    }
    evidence = Evidence(TEST, p_values, explain=explain, candidates=candidates)
    by_predictors = [row for row in swaying if row < len(table) and not p_values[row] < 1 - RANGE_COVERAGE]
    return GeneralisedResponse(model, [evidence], separated, "", regression, swaying, by_predictors)


def examine_response(
    table: pd.DataFrame,
    reference: pd.DataFrame | None,
    roles: Roles,
    parameters: Parameters,
    errors: Mask,
    family: Family,
) -> GeneralisedResponse:
    """Fit on any `reference`, or else on the rows that are no known `errors`."""
    try:
        return _examine(table, reference, roles, parameters, errors, family)
    except InputError as error:
        return GeneralisedResponse(None, [], why_not=str(error))

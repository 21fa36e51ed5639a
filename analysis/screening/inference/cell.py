"""One cell's p-value, from any prediction. docs/screening.md gives the steps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import (
    Likelihoods,
    Tails,
    cauchy_density,
    least_width,
    log_student_density,
    student_density,
    student_p_values,
)
from analysis.methods.transforms import IQR_OF_NORMAL
from analysis.screening.predictors.prediction import (
    NEIGHBOURS_IN_TIME,
    ON_THE_MAP,
    OTHER_ROWS,
    Prediction,
)
from analysis.screening.table.columns import Column
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import GROSS_RESIDUAL, LOOSE_SPREAD, RANGE_COVERAGE, SMALLEST_P

# Entry errors are a mixture of these kinds, with these shares.
_ARBITRARY_SHARE = 0.1
_ARBITRARY_SCALE = 3  # of a Cauchy distribution, in the column's SDs
_OTHER_ROW_SHARE = 0.1
_FACTOR_SHARES = {10: 0.35, 1000: 0.05, 2.37: 0.4}  # the last stands for inches (2.54) and pounds (2.2)
# A factor may go either way. The first, 1, is no error, and has no weight.
_FACTORS = np.array([[1, *_FACTOR_SHARES, *(1 / factor for factor in _FACTOR_SHARES)]]).T
_FACTOR_WEIGHTS = np.r_[0, np.tile(list(_FACTOR_SHARES.values()), 2) / 2] / _FACTORS[:, 0]

# Set on real tables.
_DF_PRIOR = np.exp([-2, -0.5, 0, 0, 0, 0.5])
_HALF_BELIEVED = 10  # residuals; so few are half believed when they show long tails
_FEWEST_RESIDUALS = 8
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fill a step evenly
_FEW_VALUES = 20
_FEW_ROWS = 25
_FEW_ALIKE = 5  # residuals of at least half the size


class Signs(NamedTuple):
    """What tells an entry error from a heavy tail. Their weighted sum is the log odds of an error."""

    constant: Floats | float
    ratio: Floats | float  # the logarithm of the entry errors' density over the measurements'
    gap: Floats | float  # the logarithm of the distance to the nearest other residual, on the scale of asinh
    residual: Floats | float  # the log of the residual in interquartile ranges, as measured or transformed
    few_values: Floats | float  # from 0 to 1: in a rating or small count, a rare value is seldom an error
    few_rows: Floats | float  # likewise: a short column shows little of its tails
    columns: Floats | float  # the logarithm of their number, among which a table's errors are shared


# From benchmarks/slip_weights.py.
WEIGHTS = Signs(
    constant=0.53, ratio=0.25, gap=0.82, residual=2.56, few_values=-11.9, few_rows=-2.41, columns=-1.33
)
# A residual that hardly looks like an error is only worth a look, unless its evidence is this many times
# stronger than a flag needs. Both were set on real tables.
UNLIKELY_ERROR = -1  # the logarithm of the odds
FURTHER_EVIDENCE = 100
_SMALL_SPIKE = (
    0.3  # as the sign `residual` counts; a clear spike can be small beside the range of a whole series
)
# A tiny residual is at most worth a look if another is this near, on the asinh scale. Set on real tables.
_TRIVIAL_GAP = 0.5
_FEWEST_COLUMNS = 4  # the weights were fitted on few tables with fewer
_RATIO_LIMITS = (-5, 15)
_COPY_GAP = 1e-3  # a residual this near is taken for the row's own copy
_SMALL_GAP = 0.05
_LARGE_GAP = 2
_SMALL_RESIDUAL = 0.1
_LARGE_RESIDUAL = 1.3


class _TailFit(NamedTuple):
    """One column's standardised residuals in increasing order, their rows, and the fit to them."""

    scores: Floats
    rows: Positions
    likelihoods: Likelihoods
    usual_spread: float


def _fit_tails(data: Measurements, prediction: Prediction) -> _TailFit | None:
    column = data.columns[prediction.column]
    values = data.measured(prediction.column, prediction.rows)
    scores = prediction.scores(values)
    is_observed = ~np.isnan(scores)
    if not column.is_modelled or is_observed.sum() < _FEWEST_RESIDUALS:
        return None
    # Spread each value over its rounding step. Tails fitted to many ties would make the next value extreme.
    offsets = np.arange(len(values)) * _GOLDEN_RATIO % 1 - 0.5
    jittered = scores + offsets * column.step * prediction.scale.slope(values) / prediction.spreads
    largest = np.abs(scores[is_observed]).argmax()
    jittered = np.delete(jittered[is_observed], largest)  # one error makes no tail
    order = np.argsort(scores)[: is_observed.sum()]
    usual_spread = float(np.median(prediction.spreads[order]))
    return _TailFit(scores[order], prediction.rows[order], Likelihoods.of(jittered), usual_spread)


def _tails_of(fit: _TailFit, prior: Floats, for_odds: bool) -> Tails:
    belief = len(fit.scores) / (len(fit.scores) + _HALF_BELIEVED)
    tails = fit.likelihoods.tails(prior, belief)
    narrowest = least_width(np.abs(fit.scores))
    tails = replace(tails, below=max(tails.below, narrowest), above=max(tails.above, narrowest))
    return (
        replace(tails, seen=fit.scores, rows=fit.rows, usual_spread=fit.usual_spread) if for_odds else tails
    )


def fit_tails(data: Measurements, predictions: list[Prediction], for_odds: bool = True) -> list[Tails]:
    """Return the fitted tails of each of the `predictions`, which are for the training rows."""
    fits = [_fit_tails(data, prediction) for prediction in predictions]
    # Columns of one table tend to have like tails, which helps a short column most.
    posteriors = [fit.likelihoods.posterior(_DF_PRIOR) for fit in fits if fit is not None]
    pooled_prior = np.mean(posteriors or [_DF_PRIOR], axis=0) + 1e-3
    return [Tails() if fit is None else _tails_of(fit, pooled_prior, for_odds) for fit in fits]


def df_of(prediction: Prediction) -> Floats:
    """Return the smaller of the two degrees of freedom: the fit's and the tails'."""
    return np.minimum(prediction.df, prediction.tails.df)


def log_density(prediction: Prediction, values: Floats) -> Floats:
    """Return the log density of correct measurements, in the column's own units."""
    scores = prediction.scores(values)
    widths = prediction.tails.widths(scores)
    jacobians = prediction.scale.slope(values) / (prediction.spreads * widths)
    return log_student_density(scores / widths, df_of(prediction)) + np.log(jacobians + 1e-300)


def entry_error_ratios(column: Column, prediction: Prediction, values: Floats) -> Floats:
    """Return the log likelihood ratio of `values`, as entry errors against correct measurements."""
    standardised = column.transform(values)
    as_arbitrary = _ARBITRARY_SHARE * cauchy_density(standardised, _ARBITRARY_SCALE)
    as_other_row = _OTHER_ROW_SHARE * student_density(standardised)
    as_unrelated = column.transform.slope(values) * (as_arbitrary + as_other_row)
    logs_by_factor = log_density(prediction, values / _FACTORS)
    as_multiple = _FACTOR_WEIGHTS @ np.exp(logs_by_factor)
    log_as_correct = logs_by_factor[0]
    return np.log(as_unrelated + as_multiple + 1e-300) - log_as_correct


def _gaps(tails: Tails, rows: Positions, scores: Floats) -> Floats:
    """Return the distance from each row's score to the nearest one seen, other than its own or its copy's."""
    neighbours = np.searchsorted(tails.seen, scores) + np.arange(-2, 2)[:, None]
    neighbour_scores = tails.seen.take(neighbours, mode="clip")
    distances = np.abs(np.arcsinh(neighbour_scores) - np.arcsinh(scores))
    is_past_end = (neighbours < 0) | (neighbours >= len(tails.seen))
    is_same_row = tails.rows.take(neighbours, mode="clip") == rows
    distances[is_past_end | is_same_row] = np.inf
    nearest, second = np.sort(distances, axis=0)[:2]
    is_copy = (nearest < _COPY_GAP) & ~is_same_row.any(axis=0)
    return np.asarray(np.where(is_copy, second, nearest))


def few_values(column: Column) -> float:
    """Return how discrete the column is: near 1 with two distinct values, and 0 with many."""
    many = min(_FEW_VALUES, max(len(column.measured), 1))
    return max(1 - len(column.distinct) / many, 0)


def signs_of(column: Column, prediction: Prediction, values: Floats, ratios: Floats, columns: int) -> Signs:
    expected = prediction.scale.inverse(prediction.centres)
    as_measured = np.abs(values - expected) / column.middle_range
    as_transformed = np.abs(column.transform(values) - column.transform(expected)) / IQR_OF_NORMAL
    residuals = np.maximum(as_measured, as_transformed)
    gaps = _gaps(prediction.tails, prediction.rows, prediction.scores(values))
    return Signs(
        constant=1.0,
        ratio=np.clip(ratios, *_RATIO_LIMITS),
        gap=np.log(np.minimum(gaps, _LARGE_GAP) + _SMALL_GAP),
        residual=np.log(np.minimum(residuals, _LARGE_RESIDUAL) + _SMALL_RESIDUAL),
        few_values=few_values(column),
        few_rows=min(_FEW_ROWS / len(column.measured), 1),
        columns=np.log(max(columns, _FEWEST_COLUMNS)),
    )


class Weighed(NamedTuple):
    """By cell. `normal_p` is the p-value under normal tails, and `ratios` are `entry_error_ratios`.

    A cell is flagged by its `flagging_p`, which is never below its p-value.
    """

    p_values: Floats
    flagging_p: Floats
    normal_p: Floats
    ratios: Floats
    log_odds: Floats

    def take(self, places: Positions) -> "Weighed":
        return Weighed(*(field[places] for field in self))


def p_values_of(prediction: Prediction, values: Floats) -> Floats:
    """Return the two-sided tail probability under the fitted Student distribution.

    It is never less than in a normal table, whose tails a short column can seem to fall short of by chance.
    """
    return np.maximum(_fitted_p_values(prediction, values), _normal_p_values(prediction, values))


def _fitted_p_values(prediction: Prediction, values: Floats) -> Floats:
    scores = prediction.scores(values)
    return student_p_values(scores / prediction.tails.widths(scores), df_of(prediction))


def _normal_p_values(prediction: Prediction, values: Floats) -> Floats:
    return np.maximum(student_p_values(prediction.scores(values), prediction.df), SMALLEST_P)


def _is_coarse_noise(column: Column, prediction: Prediction, values: Floats) -> Mask:
    """Student's t says nothing of how often a row is a step or two off on a coarse scale. The others do."""
    sizes = np.sort(np.abs(prediction.tails.seen))
    alike = len(sizes) - np.searchsorted(sizes, np.abs(prediction.scores(values)) / 2)
    return np.asarray(column.is_a_likely_count(values) | (column.is_a_level(values) & (alike > _FEW_ALIKE)))


def _is_ordinary(column: Column, prediction: Prediction, values: Floats) -> Mask:
    """Mark the usual values that only a loose regression on the row speaks against.

    Its tails understate how people and things vary. So it does not count against a value that many rows
    have, nor against a small one where zeros are usual, nor at all if the row tells only the spread.
    """
    if prediction.source in (NEIGHBOURS_IN_TIME, ON_THE_MAP):
        return np.zeros(len(values), dtype=bool)
    spreads = np.maximum(prediction.spreads, prediction.tails.usual_spread)
    scores = (prediction.scale(values) - prediction.centres) / spreads
    is_loose = (spreads > LOOSE_SPREAD) & (np.abs(scores) < GROSS_RESIDUAL)
    is_excused = column.is_frequent(values) | (prediction.source == OTHER_ROWS)
    is_excused &= column.is_in_the_middle(values, RANGE_COVERAGE)
    is_excused |= (0 in column.usual) & (values > 0) & (scores < 0)
    return np.asarray(is_loose & is_excused)


def weigh(column: Column, prediction: Prediction, values: Floats, columns: int) -> Weighed:
    """Test `values` of one of so many `columns`. With 0, or no residuals `seen`, no odds are computed."""
    normal_p = _normal_p_values(prediction, values)
    p_values = np.maximum(_fitted_p_values(prediction, values), normal_p)
    ratios = entry_error_ratios(column, prediction, values)
    if not (columns and len(prediction.tails.seen)):
        no_odds = np.full(len(values), -np.inf)
        return Weighed(p_values, flagging_p=p_values, normal_p=normal_p, ratios=ratios, log_odds=no_odds)
    signs = signs_of(column, prediction, values, ratios, columns)
    log_odds = np.asarray(sum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True)))
    is_slight = log_odds <= UNLIKELY_ERROR
    if prediction.source == NEIGHBOURS_IN_TIME:
        is_slight &= signs.residual < np.log(_SMALL_SPIKE)
    raised = np.minimum(FURTHER_EVIDENCE * p_values, 1)
    flagging_p = np.where(is_slight, raised, p_values)
    is_tiny = column.is_close(values, prediction.scale.inverse(prediction.centres))
    flagging_p[is_tiny & (signs.gap < np.log(_TRIVIAL_GAP))] = 1
    is_no_news = _is_coarse_noise(column, prediction, values) | _is_ordinary(column, prediction, values)
    p_values, flagging_p, normal_p = np.where(is_no_news, 1, [p_values, flagging_p, normal_p])
    return Weighed(p_values, flagging_p, normal_p, ratios, log_odds)

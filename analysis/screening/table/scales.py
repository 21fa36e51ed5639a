"""Choosing each column's scale: as measured, its square root or its logarithm."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.methods.regression.leave_one_out import deleted_residuals
from analysis.methods.tails import robust_sd, student_density
from analysis.methods.transforms import Transform, quantiles
from analysis.screening.table.columns import Column
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.normal import Normal
from analysis.screening.thresholds import SHORT_ROWS

# Set on real tables.
_PRICE = 3.0  # what a curve must gain in log-likelihood
_MARGIN_WEIGHT = 0.2  # of a column's own likelihood, beside that given the rest of the row
_BORROWED = 0.3  # of the other columns' gains under a curve, which go towards its price
_PENALTY = 20  # on a slope, over the residual variance
_MOST_SAY = 3.0  # of one value, in log-likelihood, so that no outlier chooses the scale
_LEAST_RATIO = 1.3  # of high to low values; over a narrower range every curve is a line
_DWARFING = 10_000  # of high values to negative ones, from which these are as good as zero
_FEWEST_VALUES = 6
_KNOT = 0.25  # of the low values, unless zeros are among them
_MOST_ROWS = 600
_DF = 5  # of the Student distribution by which the scales are compared


def candidates(column: Column) -> list[Transform]:
    """Return the scale as measured, then the logarithm and the square root if they could suit."""
    measured = column.measured
    # On a rating, a curve would make one end wild.
    if not len(measured) or len(column.distinct) < _FEWEST_VALUES or column.is_rating:
        return [column.transform]
    (least,) = quantiles(measured, [0.02])
    if least < 0:
        if measured[len(measured) * 9 // 10] < _DWARFING * -least:
            return [column.transform]
        # Amounts and rates of growth share the column, and only a logarithm has room for both.
        return [
            option.standardising(measured)
            for option in (Transform(), Transform(0, -least), Transform(0.5, -least))
        ]
    low, high = quantiles(measured[measured > 0], [0.02, 0.98])
    options = [Transform()]
    if high > _LEAST_RATIO * low:
        options += [Transform(0, low if least == 0 else _KNOT * low), Transform(0.5, _KNOT * low)]
    return [option.standardising(measured) for option in options]


def _log_likelihoods(column: Column, options: list[Transform], values: Floats, residuals: Floats) -> Floats:
    """Of `values` under each option, given its line of `residuals`, over that as measured."""
    slopes = np.array([option.slope(values) for option in options])
    rounding = (column.step * slopes) ** 2 / 12 + 1e-7
    variances = np.array([[robust_sd(line) ** 2] for line in residuals])
    for _ in range(2):  # Each is moved to where it fits best, or the luck of a median would choose.
        weights = (_DF + 1) / (_DF + residuals**2 / (variances + rounding))
        totals = weights.sum(axis=1, keepdims=True)
        residuals = residuals - (weights * residuals).sum(axis=1, keepdims=True) / totals
        variances = (weights * residuals**2).sum(axis=1, keepdims=True) / totals
    sds = np.sqrt(variances + rounding)
    logs = np.log(student_density(residuals / sds) * slopes / sds + 1e-300)
    gains = np.clip(logs - logs[0], -_MOST_SAY, _MOST_SAY).sum(axis=1)
    return gains - _PRICE * (np.arange(len(options)) > 0)


def by_margin(column: Column) -> Column:
    """Choose from the column's own values."""
    options = candidates(column)
    if len(options) == 1:
        return column
    values = column.measured[:: 1 + len(column.measured) // _MOST_ROWS]
    logs = _log_likelihoods(column, options, values, np.array([option(values) for option in options]))
    return replace(column, transform=options[int(logs.argmax())])


def _left_out_residuals(terms: Floats, targets: Floats, weights: Floats, sd: float) -> Floats:
    """Regress each line of `targets` on the `terms`, by ridge regression and then once more, robustly.

    `sd` is a first guess at the residuals' size, which sets the penalty.
    """
    low, high = quantiles(np.sort(targets).T, [0.03, 0.97])[..., None]
    clipped = np.clip(targets, 2 * low - high, 2 * high - low)[:, None]
    penalties = np.diag(np.r_[1e-6, np.full(len(terms) - 1, _PENALTY)])
    sds = np.full((1, 1, 1), sd)  # in the first round, all targets share one solution
    weights = weights[None, None]
    for _ in range(2):
        weighted = terms * weights
        solved = np.linalg.inv(weighted @ terms.T + penalties * sds**2) @ weighted
        leverages = (terms * solved).sum(axis=1, keepdims=True)
        fitted = clipped @ solved.mT @ terms
        residuals = targets[:, None] - clipped + deleted_residuals(clipped - fitted, leverages)
        sds = np.array([robust_sd(line[0]) + 1e-4 for line in residuals])[:, None, None]
        weights = 1 / np.maximum(1, (residuals / (2.5 * sds)) ** 2)
    return residuals[:, 0]


class _Terms(NamedTuple):
    values: Floats  # a line for each term
    sources: Positions  # the column that each is made from, or -1


def _terms(data: Measurements, rows: Positions, filled: Floats, options: list[list[Transform]]) -> _Terms:
    """An intercept, each column with the bend that its logarithm adds, and the labels' indicators."""
    terms = [np.ones(len(rows))]
    sources = [-1]
    for position in np.flatnonzero(data.is_free).tolist():
        terms.append(filled[:, position])
        sources.append(position)
        if len(options[position]) > 1:
            linear, logarithm, _ = options[position]
            values = data.columns[position].transform.inverse(filled[:, position])
            terms.append(logarithm(values) - linear(values))
            sources.append(position)
    for category in data.factors:
        if category.column is None:
            terms += list(2.0 * (category.codes[rows] == np.arange(category.size)[:, None]))
            sources += [-1] * category.size
    return _Terms(np.array(terms), np.array(sources))


def _pooled(merits: dict[int, Floats]) -> dict[int, Floats]:
    """Columns of one table tend to be alike, and together they show a skew that one short column cannot."""
    prices = (1 + _MARGIN_WEIGHT) * _PRICE * np.array([0, 1, 1])
    gains = {position: np.clip(logs - logs[0] + prices, -prices, prices) for position, logs in merits.items()}
    total = sum(gains.values())
    return {
        position: logs + np.clip(_BORROWED * (total - gains[position]), 0, prices)
        for position, logs in merits.items()
    }


def given_the_rest(data: Measurements, logged: list[int]) -> list[Column]:
    """Choose the scale on which the rest of the row predicts a column best.

    The table has the logarithms of the `logged` columns, so its owner has chosen for those.
    """
    options = [candidates(column) for column in data.columns]
    if max(map(len, options)) == 1:
        return data.columns
    rows = data.sample.few(_MOST_ROWS)
    values = data.values[rows]
    predictors = data.as_predictors(data.transformed(rows))
    normal = Normal.of(predictors)
    sds = np.minimum(np.linalg.inv(normal.covariance).diagonal() ** -0.5, 0.5)
    terms = _terms(data, rows, normal.view(predictors).filled, options)

    merits = {}
    for position, column in enumerate(data.columns):
        is_seen = ~np.isnan(values[:, position]) & ~column.is_usual(values[:, position])
        if len(options[position]) == 1 or is_seen.sum() < _FEWEST_VALUES:
            continue
        cells = values[is_seen, position]
        targets = np.array([option(cells) for option in options[position]])
        others = terms.values[terms.sources != position][:, is_seen]
        residuals = _left_out_residuals(others, targets, normal.weights[is_seen], sds[position])
        conditional = _log_likelihoods(column, options[position], cells, residuals)
        marginal = _log_likelihoods(column, options[position], cells, targets)
        merits[position] = conditional + _MARGIN_WEIGHT * marginal
    if len(rows) <= SHORT_ROWS:
        merits = _pooled(merits)
    chosen = list(data.columns)
    for position, logs in merits.items():
        chosen[position] = replace(chosen[position], transform=options[position][int(logs.argmax())])
    return [logarithmic(column) if position in logged else column for position, column in enumerate(chosen)]


def logarithmic(column: Column) -> Column:
    """Return the column on a log scale, if that could suit it."""
    linear, *curves = candidates(column)
    return replace(column, transform=curves[0] if curves else linear)


def as_measured(column: Column) -> Column:
    return replace(column, transform=candidates(column)[0])

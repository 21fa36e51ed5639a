"""Choosing each column's scale: as measured, its square root or its logarithm."""

from dataclasses import replace

import numpy as np

from analysis.methods.matrix import Floats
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
_PENALTY = 20  # on a slope, over the errors' variance
_MOST_SAY = 3.0  # of one value, in log-likelihood, so that no slip chooses the scale
_LEAST_RATIO = 1.3  # of high to low values; over a narrower range every curve is a line
_FEWEST_VALUES = 6
_KNOT = 0.25  # of the low values, unless zeros are among them
_MOST_ROWS = 600


def candidates(column: Column) -> list[Transform]:
    if not len(measured := column.measured):
        return [column.transform]
    # On a rating, a curve would make one end wild.
    if (
        len(column.distinct) < _FEWEST_VALUES
        or column.is_rating
        or (least := quantiles(measured, [0.02])[0]) < 0
    ):
        return [column.transform]
    low, high = quantiles(measured[measured > 0], [0.02, 0.98])
    curves = [Transform(0, low if least == 0 else _KNOT * low), Transform(0.5, _KNOT * low)]
    return [
        Transform().standardising(measured),
        *(curve.standardising(measured) for curve in curves if high > _LEAST_RATIO * low),
    ]


def _log_likelihoods(column: Column, options: list[Transform], values: Floats, errors: Floats) -> Floats:
    """Of `values` under each option, given its line of `errors`, over that as measured."""
    slopes = np.array([option.slope(values) for option in options])
    rounding, variances = (
        (column.step * slopes) ** 2 / 12 + 1e-7,
        np.array([[robust_sd(e) ** 2] for e in errors]),
    )
    for _ in range(2):  # Each is moved to where it fits best, or the luck of a median would choose.
        weights = 6 / (5 + errors**2 / (variances + rounding))
        errors = errors - (weights * errors).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        variances = (weights * errors**2).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    logs = np.log(student_density(errors / (sds := np.sqrt(variances + rounding))) * slopes / sds + 1e-300)
    logs = np.clip(logs - logs[0], -_MOST_SAY, _MOST_SAY).sum(axis=1)
    return logs - _PRICE * (np.arange(len(options)) > 0)


def by_margin(column: Column) -> Column:
    """Choose from the column's own values."""
    options = candidates(column)
    if len(options) == 1:
        return column
    values = column.measured[:: 1 + len(column.measured) // _MOST_ROWS]
    logs = _log_likelihoods(column, options, values, np.array([option(values) for option in options]))
    return replace(column, transform=options[int(logs.argmax())])


def _left_out_errors(terms: Floats, targets: Floats, weights: Floats, sd: float) -> Floats:
    """Regress each line of `targets` on the `terms`, by ridge regression and then once more, robustly.

    `sd` is a first guess at the errors' size, which sets the penalty.
    """
    low, high = quantiles(np.sort(targets).T, [0.03, 0.97])[..., None]
    tame, sds = np.clip(targets, 2 * low - high, 2 * high - low)[:, None], np.full((len(targets), 1, 1), sd)
    penalties, weights = np.diag(np.r_[1e-6, np.full(len(terms) - 1, _PENALTY)]), weights[None, None]
    for turn in range(2):
        weighted = terms * weights
        solved = np.linalg.inv(weighted @ terms.T + penalties * (sds if turn else sds[:1]) ** 2) @ weighted
        errors = (
            targets[:, None]
            - tame
            + (tame - tame @ solved.mT @ terms) / (1 - (terms * solved).sum(axis=1, keepdims=True))
        )
        sds = np.array([robust_sd(line[0]) + 1e-4 for line in errors])[:, None, None]
        weights = 1 / np.maximum(1, (errors / (2.5 * sds)) ** 2)
    return errors[:, 0]


def given_the_rest(data: Measurements) -> list[Column]:
    """Choose the scale on which the rest of the row predicts a column best."""
    plain = data.columns
    options = [candidates(column) for column in plain]
    if max(map(len, options)) == 1:
        return plain
    rows = data.sample.few(_MOST_ROWS)
    values, predictors = data.values[rows], data.as_predictors(data.transformed(rows))
    normal = Normal.of(predictors)
    filled, weights = normal.view(predictors).filled, normal.weights
    sds = np.minimum(np.linalg.inv(normal.covariance).diagonal() ** -0.5, 0.5)
    terms, owners = [np.ones(len(rows))], [-1]
    for position in np.flatnonzero(data.is_free).tolist():
        known = data.columns[position].transform.inverse(filled[:, position])
        bends = [curve(known) - options[position][0](known) for curve in options[position][1:2]]
        terms += [filled[:, position], *bends]
        owners += [position] * (len(terms) - len(owners))
    for category in data.factors:
        if category.column is None:
            terms += list(2.0 * (category.codes[rows] == np.arange(category.size)[:, None]))
    design, owners = np.array(terms), owners + [-1] * (len(terms) - len(owners))

    chosen, merits = list(plain), {}
    for position, column in enumerate(plain):
        seen = ~np.isnan(values[:, position]) & ~column.is_usual(values[:, position])
        if len(options[position]) == 1 or seen.sum() < _FEWEST_VALUES:
            chosen[position] = data.columns[position]
            continue
        cells, own = values[seen, position], design[np.not_equal(owners, position)][:, seen]
        targets = np.array([option(cells) for option in options[position]])
        errors = _left_out_errors(own, targets, weights[seen], sds[position])
        logs = _log_likelihoods(column, options[position], cells, errors)
        merits[position] = logs + _MARGIN_WEIGHT * _log_likelihoods(column, options[position], cells, targets)
    # Columns of one table tend to be alike, and together they show a skew that one short column cannot.
    prices = (1 + _MARGIN_WEIGHT) * _PRICE * np.array([0, 1, 1])
    gains = {position: np.clip(logs - logs[0] + prices, -prices, prices) for position, logs in merits.items()}
    for position, logs in merits.items():
        rebates = np.clip(
            _BORROWED * (sum(gains.values()) - gains[position]), 0, prices * (len(rows) <= SHORT_ROWS)
        )
        chosen[position] = replace(
            plain[position], transform=options[position][int((logs + rebates).argmax())]
        )
    return chosen

"""The low-rank fit of a table with many columns: on which scale, and within which category."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.methods.low_rank.estimate import Expectation, LowRank, low_rank
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import quantiles
from analysis.screening.designs.populations.gaps import SMALLEST
from analysis.screening.table.categories import Category, explain
from analysis.screening.table.columns import Column
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.scales import candidates

_SKEWED = 0.1  # the typical column's skew by its deciles; about that of a lognormal law with an SD of 15%
_LEVEL_ROUNDS = 2  # The first finds the rows that should not have helped to set their level's mean:
_ODD_IN_LEVEL = 2  # those whose errors are this many times their fellows'.
_FEW_CURVES = 0.1  # Chance alone favours a curve in up to this share of the columns.


@dataclass(frozen=True)
class Components:
    """A fit to the transformed `columns`, less any effect of the category `within`. The rest is by row."""

    columns: Positions
    rank: int
    within: Hashable | None
    tests: pd.DataFrame  # as `LowRank.rows`
    expectation: Expectation


def _pooled_scale(plain: list[Column], each_its_own: list[Column]) -> list[Column]:
    """Return the columns on the curved scale worth trying, or `plain` itself if there is none.

    One short column tells little about its skew, and a mix of scales spoils the columns' linear relations.
    """
    deciles = [quantiles(column.measured, [0.1, 0.5, 0.9]) for column in plain if column.is_modelled]
    low, middle, high = np.array(deciles or [np.zeros(3)]).T
    if np.median(np.nan_to_num((low + high - 2 * middle) / (high - low))) > _SKEWED:
        return [replace(column, transform=candidates(column)[:2][-1]) for column in plain]
    curves = np.mean([column.transform.power != 1 for column in each_its_own])
    return each_its_own if curves > _FEW_CURVES else plain


def fit_components(data: Measurements, plain: list[Column]) -> tuple[Measurements, Components | None]:
    """Any response stays out. A wide table is returned on the likelier scale: `plain`, or a curved one."""
    sample, parameters, scales = data.sample, data.parameters, [data.columns]
    if data.is_wide and parameters.transform:
        scales = [plain, _pooled_scale(plain, data.columns)]
    is_usable = data.is_free & [each.is_modelled for each in plain]
    columns = np.flatnonzero(is_usable & [name != data.roles.response for name in data.names])
    # The fitted rows go first, in the order that their values set, so that the table's own changes nothing.
    order = np.r_[sample.fitted, np.setdiff1d(np.arange(len(data.values)), sample.fitted)]
    is_fitted = np.arange(len(order)) < len(sample.fitted)

    def fitted_to(points: Floats) -> LowRank:
        return low_rank(points[order], parameters.coverage, parameters.seed, is_fitted)

    options = [replace(data, columns=scale) for scale in {id(scale): scale for scale in scales}.values()]
    try:
        fits = [(option, fitted_to(option.points(columns))) for option in options]
    except InputError:
        return data, None
    data, fit = min(fits, key=lambda pair: _log_noise(pair[0], columns[pair[1].columns], pair[1]))

    places, suspects = np.argsort(order), ~fit.kept.to_numpy()[is_fitted]
    within = _category_to_allow_for(data, suspects)
    known = fit.expectation(places)
    if within is not None:
        columns, codes = columns[fit.columns], within.codes[sample.fitted]
        points = data.points(columns)
        errors = points - pd.DataFrame(points).groupby(within.codes).transform("median").to_numpy()
        for _ in range(_LEVEL_ROUNDS):
            used = sample.fitted[_are_ordinary(errors[sample.fitted], codes)]
            means, stretch = _level_means(points, within, used)
            fit = fitted_to((points - means) / stretch)
            known = fit.expectation(places)
            known = known._replace(values=means[:, fit.columns] + stretch * known.values)
            errors = (points[:, fit.columns] - known.values) / known.spreads
    name, tests = None if within is None else within.name, fit.rows.iloc[places[sample.original]]
    return data, Components(columns[fit.columns], fit.rank, name, tests, known)


def _are_ordinary(errors: Floats, codes: Positions) -> Mask:
    sizes = pd.Series(np.nansum(errors**2, axis=1))
    return (sizes <= _ODD_IN_LEVEL**2 * sizes.groupby(codes).transform("median")).to_numpy()


def _level_means(points: Floats, category: Category, used: Positions) -> tuple[Floats, Floats]:
    """Return each row's level's mean in the `used` rows, and by what factor taking it off changes the noise.

    Medians will not do: taken column by column, they lie off the subspace that the rows share.
    """
    codes = category.codes + 1
    counts = np.bincount(codes[used], minlength=category.size + 1)[codes]
    means = pd.DataFrame(points[used]).groupby(codes[used]).mean().reindex(codes).to_numpy()
    is_large, signs = counts >= SMALLEST, np.where(np.isin(np.arange(len(points)), used), -1, 1)
    means = np.where(is_large[:, None] & ~np.isnan(means), means, np.nanmean(points[used], axis=0))
    return means, np.sqrt(1 + is_large * signs / np.maximum(counts, 1))[:, None]


def _log_noise(data: Measurements, columns: Positions, fit: LowRank) -> float:
    """Return the mean logarithm of the noise, in the columns' own units: the less, the likelier the scale."""
    own = [data.columns[position] for position in columns]
    slopes = [np.log(column.transform.slope(column.measured)).mean() for column in own]
    return float(np.mean(np.log(fit.noise) - slopes))


def _category_to_allow_for(data: Measurements, suspects: Mask) -> Category | None:
    """Return the user's groups, or else a category that tells which rows a plain fit suspects."""
    for category in (each for each in data.factors if each not in data.populations):
        is_telling = suspects.sum() >= SMALLEST and explain([category.codes[data.sample.fitted]], suspects)
        if is_telling or category.name == data.roles.group:
            return category
    return None

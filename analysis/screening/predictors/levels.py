"""A value by the other rows of its level, in a category whose levels are too small for a coefficient each."""

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import centre_and_spread
from analysis.screening.predictors.prediction import KNOWN_SPREAD, Prediction, fellows
from analysis.screening.table.categories import Category
from analysis.screening.table.measurements import Measurements

_LEAST_DIFFERING = (
    0.05  # of the rows; with fewer, the column describes the levels, and any that differs is a stray
)
_STRAY_SPREADS = 5  # a row this many typical deviations from its level's median predicts no other


def _others_means(values: Floats, codes: Positions, is_trusted: Mask, size: int) -> Floats:
    """For each row, the mean of its level's other trusted values, strays left out."""
    is_used = is_trusted & (codes >= 0) & ~np.isnan(values)
    medians = pd.Series(values[is_used]).groupby(codes[is_used]).transform("median").to_numpy()
    deviations = np.abs(values[is_used] - medians)
    if deviations.any():
        is_pair = np.bincount(codes[is_used])[codes[is_used]] == 2  # either of two may be the stray
        typical = np.median(deviations[deviations > 0]) * (np.mean(deviations > 0) > _LEAST_DIFFERING)
        is_used[is_used] = is_pair | (deviations <= _STRAY_SPREADS * typical)
    own = np.where(is_used, values, 0)
    others = np.bincount(codes + 1, is_used, size + 1)[codes + 1] - is_used
    totals = np.bincount(codes + 1, own, size + 1)[codes + 1] - own
    return np.where(others > 0, totals / np.maximum(others, 1), np.nan)


def by_level(data: Measurements, category: Category, position: int) -> Prediction | None:
    """A hint to the row's regression, which finds the spread. A lone row may lie wherever the levels do."""
    scale = data.columns[position].transform
    values, fitted = scale(data.values[:, position]), data.sample.fitted
    means = _others_means(values, category.codes, data.is_trusted, category.size)
    (centre, spread), is_alone = centre_and_spread(means[fitted]), np.isnan(means)
    # Where all levels have one mean, as in a balanced design, the others' mean only mirrors the row's value.
    if np.nansum(np.sign(means[fitted] - centre) * np.clip(values[fitted] - centre, -2, 2)) <= 0:
        return None
    centres, rows = np.where(is_alone, centre, means), np.arange(len(means))
    return Prediction(
        position, rows, centres, is_alone * spread, KNOWN_SPREAD, fellows(category.name), scale, is_alone
    )

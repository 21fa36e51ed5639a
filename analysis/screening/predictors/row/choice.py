"""Which terms a column is predicted from, and which of them turn out to matter most."""

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.methods.tails import robust_sd
from analysis.screening.predictors.prediction import (
    NEIGHBOURS_IN_TIME,
    ON_THE_MAP,
    OTHER_VALUES,
    Source,
    rows_with_same,
)
from analysis.screening.predictors.row.terms import CURVE, FIRST_CATEGORY, LINE, Hint, Layout
from analysis.screening.table.categories import POPULATION, effects
from analysis.screening.table.measurements import Measurements

# Terms for one column. More cost time and add little.
_MOST_LINES = 30
_MOST_CURVES = 20
_MOST_LEVELS = 120
_LEAST_NUMERIC_EFFECT = 0.1  # of the errors' variance; less is left to the column's line and curves
# Of the errors' SD. A part that varies less cannot move a prediction by more than about one such SD.
_LEAST_PART = 0.25


def telling_categories(data: Measurements, errors: Floats, values: Floats) -> list[list[int]]:
    """For each column, the factors that affect a line's errors or, unless they are numbers too, the values.

    Both arrays are of the fitted rows, and NaN where a cell is not to be fitted on.
    """
    factors = data.factors
    columns = len(data.columns)
    codes = [category.codes[data.sample.fitted] for category in factors]
    shares = effects(codes, np.hstack([errors, values]))
    of_errors = shares[:, :columns]
    of_values = shares[:, columns:]
    for number, category in enumerate(factors):
        if category.column is not None:
            has_many_values = len(data.columns[category.column].distinct) > 2
            of_values[number] = 0
            of_errors[number, category.column] = 0
            of_errors[number] *= (of_errors[number] > _LEAST_NUMERIC_EFFECT) & has_many_values
    levels = np.array([category.size + 1 for category in factors], dtype=int)
    telling = []
    for by_factor in np.maximum(of_errors, of_values).T:
        ranked = np.argsort(-by_factor, kind="stable")[: np.count_nonzero(by_factor)]
        telling.append(ranked[np.cumsum(levels[ranked]) <= _MOST_LEVELS].tolist())
    return telling


def _associations(terms: Floats, target: Floats) -> Floats:
    """Return a multiple of each term's absolute correlation with the `target`, whose outliers are bounded."""
    bounded = np.tanh((target - np.median(target)) / (2 * robust_sd(target) + 1e-9)).astype(np.float32)
    return np.asarray(np.abs(terms @ bounded) / (terms.std(axis=1) + 1e-9))


def chosen_terms(
    layout: Layout, terms: Floats, position: int, categories: list[int], errors: Floats, target: Floats
) -> Positions:
    families = layout.families
    is_chosen = layout.is_usable & (layout.owners != position)
    is_chosen &= (families < FIRST_CATEGORY) | np.isin(families - FIRST_CATEGORY, categories)
    if not layout.data.is_free[position]:
        is_chosen &= (families != LINE) & (families != CURVE)
    for family, most, to_explain in ((LINE, _MOST_LINES, target), (CURVE, _MOST_CURVES, errors)):
        candidates = np.flatnonzero(is_chosen & (families == family))
        if len(candidates) > most:
            strongest_first = np.argsort(-_associations(terms[candidates], to_explain))
            is_chosen[candidates[strongest_first[most:]]] = False
    return np.flatnonzero(is_chosen)


def main_source(data: Measurements, parts: Floats, families: Positions, hints: list[Hint]) -> Source:
    """Return whatever moves the prediction most. `parts` are the terms times their coefficients."""
    first_hint = len(families) - 2 * len(hints)
    is_other_value = families < FIRST_CATEGORY
    is_other_value[first_hint:] = False
    sources = [Source(OTHER_VALUES)]
    sds = [parts[is_other_value].sum(axis=0).std()]
    for family in np.unique(families[families >= FIRST_CATEGORY]):
        category = data.factors[family - FIRST_CATEGORY]
        name = OTHER_VALUES if category.name is POPULATION else rows_with_same(category.name)
        sources.append(Source(name, category.is_alone))
        sds.append(parts[families == family].sum(axis=0).std())
    for part, hint in zip(parts[first_hint::2], hints, strict=True):
        sources.append(Source(hint.prediction.source, hint.prediction.is_alone))
        sds.append(part.std())
    return sources[sds.index(max(sds))]


def telling_neighbours(parts: Floats, hints: list[Hint], error_sd: float) -> list[Source]:
    """Return the neighbours, in time or on the map, that have a real part in the prediction."""
    first_hint = len(parts) - 2 * len(hints)
    return [
        Source(hint.prediction.source, hint.prediction.is_alone)
        for part, hint in zip(parts[first_hint::2], hints, strict=True)
        if hint.prediction.source in (NEIGHBOURS_IN_TIME, ON_THE_MAP) and part.std() > _LEAST_PART * error_sd
    ]

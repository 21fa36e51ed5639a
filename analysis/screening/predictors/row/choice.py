"""Which terms a column is predicted from, and which of them turn out to matter most."""

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import robust_sd
from analysis.screening.predictors.prediction import OTHER_VALUES, fellows
from analysis.screening.predictors.row.terms import CURVE, FIRST_CATEGORY, LINE, Hint, Layout
from analysis.screening.table.categories import POPULATION, effects
from analysis.screening.table.measurements import Measurements

_MOST_LINES, _MOST_CURVES, _MOST_LEVELS = 30, 20, 120  # terms a column; more cost time and add little
_LEAST_NUMERIC_EFFECT = 0.1  # of the errors' variance; less is left to the column's line and curves


def telling_categories(data: Measurements, errors: Floats, values: Floats) -> list[list[int]]:
    """For each column, the factors that affect a line's errors or, unless they are numbers too, the values.

    Both arrays are of the fitted rows, and NaN where a cell is not to be learnt from.
    """
    factors, p = data.factors, len(data.columns)
    shares = effects([each.codes[data.sample.fitted] for each in factors], np.hstack([errors, values]))
    for line, category in zip(shares, factors, strict=True):
        if category.column is not None:
            line[category.column] = line[p:] = 0
            line *= (line > _LEAST_NUMERIC_EFFECT) & (len(data.columns[category.column].distinct) > 2)
    sizes, telling = np.array([category.size + 1 for category in factors], dtype=int), []
    for own in np.maximum(shares[:, :p], shares[:, p:]).T:
        ranked = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        telling.append(ranked[np.cumsum(sizes[ranked]) <= _MOST_LEVELS].tolist())
    return telling


def chosen_terms(
    layout: Layout, terms: Floats, position: int, categories: list[int], errors: Floats, target: Floats
) -> Positions:
    families = layout.families
    is_chosen = layout.is_usable & (layout.owners != position)
    is_chosen &= (families < FIRST_CATEGORY) | np.isin(families - FIRST_CATEGORY, categories)
    if not layout.data.is_free[position]:
        is_chosen &= (families != LINE) & (families != CURVE)
    for family, most, aim in ((LINE, _MOST_LINES, target), (CURVE, _MOST_CURVES, errors)):
        rivals = np.flatnonzero(is_chosen & (families == family))
        if len(rivals) > most:
            tamed = np.tanh((aim - np.median(aim)) / (2 * robust_sd(aim) + 1e-9)).astype(np.float32)
            likeness = np.abs((own := terms[rivals]) @ tamed) / (own.std(axis=1) + 1e-9)
            is_chosen[rivals[np.argsort(-likeness)[most:]]] = False
    return np.flatnonzero(is_chosen)


def main_source(
    data: Measurements, parts: Floats, families: Positions, hints: list[Hint]
) -> tuple[str, Mask | None]:
    """Name whatever moves the prediction most, and mark the rows that lack it.

    `parts` are the terms times their coefficients.
    """
    own, is_other_value = len(families) - 2 * len(hints), families < FIRST_CATEGORY
    is_other_value[own:] = False
    moves: list[tuple[float, str, Mask | None]] = [
        (parts[is_other_value].sum(axis=0).std(), OTHER_VALUES, None)
    ]
    for family in np.unique(families[families >= FIRST_CATEGORY]):
        category = data.factors[family - FIRST_CATEGORY]
        source = OTHER_VALUES if category.name is POPULATION else fellows(category.name)
        moves.append((parts[families == family].sum(axis=0).std(), source, category.is_alone))
    for guess, hint in zip(parts[own::2], hints, strict=True):
        moves.append((guess.std(), hint.prediction.source, hint.prediction.is_alone))
    return max(moves, key=lambda move: move[0])[1:]

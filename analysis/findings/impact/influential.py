"""The rows that pull hardest on the user's model, whether or not anything is odd about them."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.findings import ranking
from analysis.findings.impact.refits import Estimates, Refit
from analysis.findings.result import Screening
from analysis.methods.regression.model import Model
from analysis.review.outcome import Review

_MOST_ROWS = 5
_MOST_REFITTED_CELLS = 2_000_000  # of the design, over all the refits; a large table gets fewer, down to one


@dataclass(frozen=True)
class InfluentialRow:
    """`refit` leaves out this row alone. It is None if the model cannot do without the row."""

    label: Hashable
    name: str
    cooks_distance: float
    refit: Refit | None
    status: str  # its tier or its decision, or empty
    is_open: bool  # whether it is in a tier, and has no decision


def _status(screening: Screening, review: Review, position: int) -> str:
    if decision := review.decisions.iloc[position]:
        return f"marked {decision}"
    if ranking.flagged(screening)[position]:
        return "flagged"
    return "worth a look" if ranking.notable(screening)[position] else ""


def most_influential(
    model: Model, estimates: Estimates, distances: pd.Series, screening: Screening, review: Review
) -> list[InfluentialRow]:
    """Refit the `model` without each of the rows with the largest Cook's `distances`."""
    if estimates.is_exact:
        return []
    most = int(np.clip(_MOST_REFITTED_CELLS // model.predictors.size, 1, _MOST_ROWS))
    largest = distances[distances > 0].nlargest(most)
    positions = screening.rows.index.get_indexer(largest.index)
    names = ranking.row_names(screening, positions)
    found = []
    for label, position, name in zip(largest.index, positions, names, strict=True):
        try:
            refit = Refit(estimates, Estimates.of(model.without(pd.Index([label]))))
        except InputError:
            refit = None
        status = _status(screening, review, position)
        is_open = bool(ranking.named(screening)[position] and review.is_open[position])
        found.append(InfluentialRow(label, name, float(largest[label]), refit, status, is_open))
    return found

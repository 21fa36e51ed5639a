"""A value by its neighbours on the map."""

import numpy as np

from analysis.methods.places import NEIGHBOURS
from analysis.methods.tails import robust_sd
from analysis.screening.designs.place import Place
from analysis.screening.predictors.prediction import (
    KNOWN_SPREAD,
    ON_THE_MAP,
    Prediction,
    Predictor,
    Test,
    ready_made,
)
from analysis.screening.table.measurements import Measurements

FEWEST_SITES = 3 * NEIGHBOURS  # with fewer, a site's neighbours are most of the map
_LEAST_CORRELATION = 0.3  # of values with their neighbours'
_LEAST_SCORE = 3  # that correlation, in its standard errors
PLACE_TEST = Test("place", 0.3)


def _by_neighbours(data: Measurements, place: Place, position: int) -> Prediction | None:
    """Return None unless the column varies with place."""
    points = data.points([position])[:, 0]
    centres, scatter = place.sites.around(np.where(data.is_trusted, points, np.nan))
    residuals = points - centres
    fitted = data.sample.fitted
    training = fitted[~np.isnan(residuals[fitted])]
    sites = len(np.unique(place.sites.of_row[training]))
    if sites < FEWEST_SITES:
        return None
    correlation = np.corrcoef(np.tanh(points[training] / 2), np.tanh(centres[training] / 2))[0, 1]
    varies_with_place = correlation > max(_LEAST_CORRELATION, _LEAST_SCORE / np.sqrt(sites))
    if not varies_with_place:
        return None
    column = data.columns[position]
    is_alone = np.isnan(centres)
    usual_sd = max(robust_sd(residuals[training]), column.typical_step)
    return Prediction(
        column=position,
        rows=np.arange(len(points)),
        centres=np.nan_to_num(centres),
        spreads=np.where(is_alone, 1, np.hypot(usual_sd, scatter) / np.sqrt(2)),
        df=KNOWN_SPREAD,
        source=ON_THE_MAP,
        scale=column.transform,
        is_alone=is_alone,
    )


def by_nearby(data: Measurements, place: Place | None) -> list[Prediction]:
    """For the columns that vary with place. Where the neighbours disagree, as at a border, they say less."""
    if place is None or len(place.sites) < FEWEST_SITES:
        return []
    predictions = [_by_neighbours(data, place, position) for position in data.modelled]
    return [prediction for prediction in predictions if prediction is not None]


def place_predictor(data: Measurements, place: Place | None) -> Predictor | None:
    """For a table whose rows have no regressions, to which the neighbours would be a hint."""
    predictions = by_nearby(data, place)
    return Predictor(PLACE_TEST, ready_made(predictions), data.sample.fitted) if predictions else None

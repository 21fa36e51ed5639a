"""A value by its neighbours in time."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask, Positions
from analysis.methods.series.breaks import adjacent
from analysis.methods.transforms import Transform
from analysis.screening.designs.time.design import TimeDesign
from analysis.screening.predictors.column import by_steps
from analysis.screening.predictors.prediction import (
    KNOWN_SPREAD,
    NEIGHBOURS_IN_TIME,
    Prediction,
    Predictor,
    Test,
    ready_made,
)
from analysis.screening.remarks import InAnEpisode, Remark
from analysis.screening.table.measurements import Measurements
from analysis.tables.columns.times import TimeAxis

_SAME_PERIOD = "the rows from the same period"
_AT_AN_END = 1.3  # the isolation of a reading with neighbours on one side only
_FAR = 5.0  # SDs
_MOST_DF = 5  # of the t distribution that tests such values, since real series are seldom normal
_TEST = Test("time", 0.2)
_TEST_OF_NEW_ROWS = Test("time", 0.8)  # For rows that continue a log, it is the main test.


def by_neighbours(time: TimeDesign) -> list[Prediction]:
    rows = np.arange(len(time.series))
    return [
        Prediction(
            position,
            rows,
            fit.centres,
            fit.spreads,
            min(len(fit.rows) / 2, KNOWN_SPREAD),  # a robust spread is about half as efficient
            NEIGHBOURS_IN_TIME,
            fit.scale,
            np.isnan(fit.centres),
        )
        for position, fit in time.fits.items()
    ]


def as_hints(time: TimeDesign) -> list[Prediction]:
    """The rows' regressions estimate the spread, and need only hear of the ends of a series and its gaps."""
    hints = by_neighbours(time)
    for place, fit in enumerate(time.fits.values()):
        spreads = np.full(len(time.series), np.nanmedian(fit.spreads))
        spreads[fit.rows] *= fit.expectation.isolation
        ends = fit.rows[fit.expectation.isolation > _AT_AN_END]  # a steep series is least sure there
        spreads[ends] = np.fmax(spreads[ends], fit.spreads[ends])
        hints[place] = replace(hints[place], spreads=spreads)
    return hints


def by_trend(data: Measurements, axis: TimeAxis, position: int) -> Prediction:
    """The time itself, as a hint for a column that is not followed. The row's regression finds the slope."""
    times = Transform().standardising(axis.values)(axis.values)
    scale = data.columns[position].transform
    return Prediction(
        position,
        np.arange(len(times)),
        times,
        0 * times,
        KNOWN_SPREAD,
        _SAME_PERIOD,
        scale,
        np.isnan(times),
    )


def _only_where(prediction: Prediction, is_kept: Mask) -> Prediction:
    return replace(prediction, centres=np.where(is_kept, prediction.centres, np.nan))


def _in_episodes(data: Measurements, time: TimeDesign, rows: Positions) -> list[Remark | None]:
    """The readings next to such a row are as odd as it is, so its reason must say that they are not meant."""
    found: dict[int, Remark] = {}
    for position, fit in time.fits.items():
        sides = np.nan_to_num(np.sign(fit.scores) * (np.abs(fit.scores) > _FAR))[fit.rows]
        before, after = adjacent(fit.timeline, sides)
        in_runs = fit.rows[(sides * before > 0) | (sides * after > 0)]
        found |= {
            row: InAnEpisode(data.spoken[position], fit.scores.item(row) > 0) for row in in_runs.tolist()
        }
    return [found.get(row) for row in rows.tolist()]


def time_predictor(data: Measurements, time: TimeDesign, is_a_hint: bool) -> Predictor | None:
    """Where the neighbours are a hint to the rows' regressions, only what misleads those is left to test.

    That is a row with a value far from its neighbours, which the row's other values may seem to bear out, and
    an episode: a short stretch that jumps away and back. Against a forecast every value is tested, if there
    are several columns that could fall together and so vouch for each other.
    """
    predictions = by_neighbours(time)
    rows = np.arange(data.rows)
    test = _TEST_OF_NEW_ROWS if len(time.series) > data.rows else _TEST
    remarks = partial(_in_episodes, data, time)
    if not is_a_hint:
        categorical = by_steps(data, rows) if data.is_wide and time.is_mostly_trend else []
        return Predictor(test, ready_made(predictions + categorical), rows, remarks)
    far_cells = np.sum([np.abs(fit.scores) > _FAR for fit in time.fits.values()], axis=0)
    is_far_as_a_whole = far_cells >= max(2, len(time.fits) / 2)
    if len(time.series) > data.rows and time.series_names:  # A reference's holidays show in most series.
        at_that_time = pd.Series(far_cells > 0).groupby(time.axis.values)
        needed = np.maximum(2, at_that_time.transform("size").to_numpy() / 2)
        is_far_as_a_whole |= at_that_time.transform("sum").to_numpy() >= needed
    tested = []
    ordinary = []
    for prediction, fit in zip(predictions, time.fits.values(), strict=True):
        is_episode = np.zeros(len(time.series), dtype=bool)
        is_episode[fit.rows] = fit.expectation.is_episode
        values = data.values[: len(time.series), prediction.column]
        is_tiny = data.columns[prediction.column].is_close(values, fit.scale.inverse(fit.centres))
        is_tested = (is_episode | (far_cells > 0)) & ~is_tiny
        if data.reference is None:
            is_tested[np.setdiff1d(fit.passing_rows, np.flatnonzero(is_episode))] = False
        if time.is_forecast and len(time.fits) > 1:
            tested.append(prediction)
        else:
            tested.append(replace(_only_where(prediction, is_tested), df=_MOST_DF))
        # Episodes and holidays would pass for a heavy tail, so the tails are fitted without them.
        ordinary.append(_only_where(prediction, ~(is_episode | is_far_as_a_whole)))
    if all(np.isnan(prediction.centres).all() for prediction in tested):
        return None
    sample = np.sort(data.sample.fitted)
    return Predictor(
        test, ready_made(tested), sample, remarks, as_fitted=[other.take(sample) for other in ordinary]
    )

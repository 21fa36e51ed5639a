"""Does the row lie in a hole: inside the bulk, yet far from its neighbours beside their own spacing?"""

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.methods.neighbours.nearest import nearest
from analysis.methods.transforms import quantiles
from analysis.screening.designs.design import Design
from analysis.screening.inference.evidence import Blame, Evidence, ranks_by_size
from analysis.screening.inference.expected import Expected
from analysis.screening.predictors.prediction import Prediction, Test
from analysis.screening.remarks import InAHole
from analysis.screening.table.columns import complete_rows
from analysis.screening.table.measurements import Measurements

NEIGHBOURS = 10
_MOST_COLUMNS = 4  # in more, a hole is too rare to pay for the search
_FEWEST_ROWS = 60
_TAIL_SHARE = 0.15  # of the ratios, to which a Pareto tail is fitted
_LEAST_TAIL_SCALE = 0.04  # of its logarithms; a large normal table's is about that
# Thin strips and ties leave gaps by chance, so a smaller ratio gets no smaller p-value. Set on real tables.
_WIDE_RATIO = 5
_NARROW_P = 1e-3
_LEAST_HOLE = 0.5  # in SDs; smaller ones lie between the round numbers that people favour

_TEST = Test("local", 0.03)


def _pareto_p_values(logs: Floats, training_logs: Floats) -> Floats:
    """Return upper tail probabilities: empirical up to a threshold, and from a Pareto tail beyond it."""
    threshold, tail_median = quantiles(training_logs, [1 - _TAIL_SHARE, 1 - _TAIL_SHARE / 2])
    scale = max((tail_median - threshold) / np.log(2), _LEAST_TAIL_SCALE)
    effective_rows = _TAIL_SHARE * len(training_logs) / 2  # on which that scale rests
    excesses = np.maximum(logs - threshold, 0)
    in_tail = _TAIL_SHARE * (1 + excesses / (scale * effective_rows)) ** -effective_rows
    empirical = 1 - np.searchsorted(training_logs, logs) / len(training_logs)
    return np.where(logs <= threshold, empirical, in_tail)


def _spacing_ratios(data: Measurements, points: Floats, training: Positions) -> Floats:
    """Return each row's mean distance to its neighbours over theirs, or NaN past the bulk's edge."""
    training_points = points[training]
    low, high = quantiles(np.sort(training_points, axis=0), [0.05, 0.95])
    inside = np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))
    resolution = 0.02 + max(data.columns[position].typical_step for position in data.continuous)
    training_distances, _ = nearest(training_points, NEIGHBOURS)
    training_spacings = training_distances.mean(axis=1) + resolution
    distances, neighbours = nearest(training_points, NEIGHBOURS + 1, queries=points[inside])
    finds_itself = data.sample.place[inside, None] >= 0
    spacings = np.where(finds_itself, distances[:, 1:], distances[:, :-1]).mean(axis=1) + resolution
    ratios = np.full(len(points), np.nan)
    ratios[inside] = spacings / training_spacings[neighbours[:, 1:]].mean(axis=1)
    in_small_holes = inside[spacings < _LEAST_HOLE]
    ratios[in_small_holes] = np.minimum(ratios[in_small_holes], _WIDE_RATIO)
    return ratios


def _rows_on_one_side(points: Floats, training: Positions, rows: Positions) -> Positions:
    """A row's own neighbours may lie on both sides of the hole, but those of one of them do not."""
    training_points = points[training]
    _, neighbours = nearest(training_points, NEIGHBOURS // 2, queries=points[rows])
    anchors = neighbours[:, -1]
    _, around_anchors = nearest(training_points, NEIGHBOURS, queries=training_points[anchors])
    near = training[around_anchors]
    return np.where(near == rows[:, None], training[anchors, None], near)


def holes(data: Measurements, design: Design, _: Expected) -> Evidence | None:
    """The ratio is a simplified local outlier factor. Other tests cover rows past the bulk's edge."""
    columns = data.continuous
    if design.time is not None or not 0 < len(columns) <= _MOST_COLUMNS:  # a series crosses gaps
        return None
    points = data.points(columns).clip(-1e6, 1e6)
    fitted = data.sample.fitted
    training = fitted[complete_rows(points[fitted])]
    if len(training) < _FEWEST_ROWS:
        return None
    ratios = _spacing_ratios(data, points, training)
    training_ratios = ratios[training]
    training_logs = np.sort(np.log(training_ratios[~np.isnan(training_ratios)]))
    if len(training_logs) < _FEWEST_ROWS / 2:
        return None

    def blame(rows: Positions) -> Blame:
        near = _rows_on_one_side(points, training, rows)
        sizes = np.zeros((len(rows), len(data.columns)))
        sizes[:, columns] = np.abs(points[rows] - np.median(points[near], axis=1))
        ends = np.sort(data.values[near], axis=1)[:, [0, -1]].T
        predictions = [
            Prediction.spanning(position, rows, ends[position], "the most similar rows")
            for position in columns
        ]
        remarks = [InAHole(ratio) for ratio in ratios[rows].tolist()]
        return Blame(ranks_by_size(sizes), predictions, kind="local", remarks=remarks)

    tested_ratios = ratios[: data.rows]
    p_values = _pareto_p_values(np.log(tested_ratios), training_logs)
    least_p = _NARROW_P * (tested_ratios <= _WIDE_RATIO)
    return Evidence(_TEST, np.maximum(p_values, least_p), blame)

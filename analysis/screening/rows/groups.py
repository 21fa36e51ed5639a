"""Is the row one of a group that a real gap parts from the bulk, and that no column explains?"""

from typing import NamedTuple

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.methods.transforms import centre_and_spread
from analysis.screening.designs.design import Design
from analysis.screening.inference.evidence import Blame, Evidence, ranks_by_size
from analysis.screening.inference.expected import Expected
from analysis.screening.predictors.column import middle
from analysis.screening.predictors.prediction import KNOWN_SPREAD, OTHER_ROWS, OTHER_VALUES, Prediction, Test
from analysis.screening.remarks import Contrast
from analysis.screening.table.columns import finite
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.normal import Normal
from analysis.screening.thresholds import GROSS_RESIDUAL, LOOSE_SPREAD, MOST_NAMED_CELLS, NOMINAL_P

_APART = 3  # SDs of the bulk: a column in which the group lies this far off tells it by itself
_WORTH_NAMING = 2  # likewise, beside such a column
_PLAIN = 0.5  # of a column's interquartile range; set on real tables

_TEST = Test("group", 0.04)


class _Account(NamedTuple):
    """What sets a group apart, what the bulk suggests for its cells, and how much each cell is to blame."""

    contrasts: tuple[Contrast, ...]
    predictions: list[Prediction]
    sizes: Floats
    is_loose: bool = False  # whether it rests on a regression that leaves much of its column open


def _contrast(data: Measurements, rows: Positions, bulk: Positions, column: int) -> Contrast:
    typical, _ = centre_and_spread(data.values[rows, column])
    bulk_centre, bulk_spread = centre_and_spread(data.values[bulk, column])
    return Contrast(data.spoken[column], typical, bulk_centre, bulk_spread)


def _by_its_columns(
    data: Measurements, columns: list[int], rows: Positions, bulk: Positions, offsets: Floats
) -> _Account:
    """Each row's blame follows the ranges that are quoted, as its colours in the heat map do."""
    leading = np.argsort(-offsets)[:MOST_NAMED_CELLS]
    leading = leading[offsets[leading] > max(_WORTH_NAMING, offsets.max() / 3)]
    contrasts = tuple(_contrast(data, rows, bulk, columns[place]) for place in leading)
    predictions = []
    for position in columns:
        ends = middle(np.sort(finite(data.values[bulk, position])))
        predictions.append(Prediction.spanning(position, rows, ends, OTHER_ROWS))
    residuals = [prediction.scores(data.values[rows, prediction.column]) for prediction in predictions]
    return _Account(contrasts, predictions, sizes=np.abs(np.column_stack(residuals)))


def _by_its_relations(
    data: Measurements, columns: list[int], rows: Positions, normal: Normal, offsets: Floats
) -> _Account:
    """No column sets the group apart by itself, so name the one that its other values predict worst."""
    points = data.transformed(rows)[:, columns]
    conditional = normal.view(points.clip(-1e6, 1e6))
    centres = conditional.filled - conditional.errors
    spreads = np.sqrt(conditional.variances)
    predictions = [
        Prediction(
            column=position,
            rows=rows,
            centres=centres[:, place],
            spreads=spreads[:, place],
            df=KNOWN_SPREAD,
            source=OTHER_VALUES,
            scale=data.columns[position].transform,
        )
        for place, position in enumerate(columns)
    ]
    residuals = conditional.errors / spreads
    lead = int((np.abs(np.median(residuals, axis=0)) + offsets).argmax())
    scale = predictions[lead].scale
    actual, _ = centre_and_spread(scale.inverse(points[:, lead]))
    expected, _ = centre_and_spread(scale.inverse(centres[:, lead]))
    name = data.spoken[columns[lead]]
    contrast = Contrast(name, actual, expected, abs(actual - expected), given_the_row=True)
    sizes = np.abs(residuals)
    sizes[:, lead] *= 2
    is_gross = abs(np.median(residuals[:, lead])) >= GROSS_RESIDUAL
    is_loose = np.median(spreads[:, lead]) > LOOSE_SPREAD and not is_gross
    return _Account((contrast,), predictions, sizes, bool(is_loose))


def _against_the_bulk(data: Measurements, columns: list[int], rows: Positions, bulk: Positions) -> _Account:
    normal = Normal.of(data.transformed(bulk)[:, columns].clip(-30, 30))
    points = data.transformed(rows)[:, columns]
    z_scores = np.nan_to_num((points - normal.location) / np.sqrt(normal.covariance.diagonal()))
    offsets = np.abs(np.median(z_scores, axis=0))
    if offsets.max() > _APART:
        return _by_its_columns(data, columns, rows, bulk, offsets)
    return _by_its_relations(data, columns, rows, normal, offsets)


def _is_typical(data: Measurements, row: int, contrasts: tuple[Contrast, ...]) -> bool:
    """Whether what is said of a group is true of this member, in at least one column."""
    for contrast in contrasts:
        value = data.values[row, data.spoken.index(contrast.column)]
        offset = (value - contrast.expected) * np.sign(contrast.typical - contrast.expected)
        if contrast.given_the_row or not offset < min(
            contrast.spread, abs(contrast.typical - contrast.expected) / 2
        ):
            return True
    return False


def _is_a_bend(data: Measurements, account: _Account, is_curved: bool) -> bool:
    """Rows that lie a little off a straight line are only where the table bends, if it is curved.

    Nor does a loose line speak against those, or against a value that many rows have.
    """
    contrast = account.contrasts[0]
    column = data.columns[data.spoken.index(contrast.column)]
    is_near = abs(contrast.typical - contrast.expected) < _PLAIN * column.middle_range
    if account.is_loose:
        return is_near or bool(column.is_frequent(np.array(contrast.typical)))
    return contrast.given_the_row and is_near and is_curved


def separate_groups(data: Measurements, design: Design, _: Expected) -> Evidence | None:
    """A reference's populations are all trusted, so with one there is nothing to test."""
    joint = design.joint
    if joint is None or data.reference is not None:
        return None
    p_values = np.where(joint.observed > 0, 1, np.nan)
    populations = design.populations
    if populations is None:
        return Evidence(_TEST, p_values, by_row=False)
    labels = populations.labels
    floored_p = np.maximum(populations.p_values, NOMINAL_P * _TEST.share)
    p_by_label = np.where(populations.is_minority, floored_p, 1)
    fitted = data.sample.fitted
    bulk = fitted[~populations.is_minority[labels[fitted]]]
    columns = joint.columns.tolist()
    for label in np.flatnonzero(p_by_label < 1).tolist():
        account = _against_the_bulk(data, columns, np.flatnonzero(labels == label), bulk)
        if _is_a_bend(data, account, is_curved=not joint.is_normal or design.time is not None):
            p_by_label[label] = 1
    p_values *= p_by_label[labels]

    def blame(rows: Positions) -> Blame:
        sizes = np.zeros((len(rows), len(data.columns)))
        contrasts = {}
        predictions = []
        for label in np.unique(labels[rows]).tolist():
            members = np.flatnonzero(labels[rows] == label)
            account = _against_the_bulk(data, columns, rows[members], bulk)
            contrasts[label] = account.contrasts
            sizes[np.ix_(members, columns)] = account.sizes
            predictions += account.predictions
        groups = [
            contrasts[labels[row]] if _is_typical(data, row, contrasts[labels[row]]) else None for row in rows
        ]
        return Blame(ranks_by_size(sizes), predictions, groups=groups)

    return Evidence(_TEST, p_values, blame, by_row=False)

"""A value by the other replicates of its sample."""

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.replicates import Replicated, predict_replicates
from analysis.methods.transforms import Transform, quantiles
from analysis.screening.designs.replicates import Replicates
from analysis.screening.predictors.prediction import Prediction, Predictor, Test, ready_made, rows_with_same
from analysis.screening.remarks import DisagreeingReplicates, Remark
from analysis.screening.table.columns import Column
from analysis.screening.table.measurements import Measurements

_TELLING_SQUARES = 7  # between a pair's squared residuals in the whole table: odds of 30 on which is wrong
_STRANGERS = 0.7  # in the column's SDs: the spread of the differences between namesakes that share no more
_DISAGREEING = 3  # spreads


def _scales(column: Column, may_transform: bool) -> list[Transform]:
    least = quantiles(column.measured, [0.02])[0]
    options = [Transform(), Transform(0, least / 4)] if may_transform and least > 0 else [Transform()]
    return [option.standardising(column.measured) for option in options]


def _samples(data: Measurements, design: Replicates) -> Positions:
    """Number the samples from 1. Where each batch has its own S1, a reference's are other samples."""
    codes, is_new = design.category.codes + 1, np.arange(len(data.values)) < data.rows
    if data.reference is None:
        return codes
    points = pd.DataFrame(data.points(design.columns))
    new, known = (points[rows].groupby(codes[rows]).median() for rows in (is_new, ~is_new))
    are_others = (new - known).std().median() > _STRANGERS
    return codes + are_others * is_new * (codes > 0) * design.category.size


def _disagreeing_pairs(replicated: Replicated, codes: Positions, residuals: Floats) -> tuple[Mask, Mask]:
    """Mark the rows that suit the rest of the table far better than their twin, and those left in doubt."""
    is_paired = (replicated.peers == 1) & (np.abs(replicated.scores) > _DISAGREEING)
    squares = np.where(is_paired, np.nan_to_num(residuals) ** 2, 0)
    worst = pd.Series(squares).groupby(codes).transform("max").to_numpy()
    is_cleared = is_paired & (worst - squares > _TELLING_SQUARES) & (worst > 2 * squares)
    return is_cleared, is_paired & (np.bincount(codes, is_paired & ~is_cleared)[codes] == 2)


def _scattered(replicated: Replicated, codes: Positions) -> Mask:
    """Mark the far rows of a sample in which most are far. Each one's range would contradict the others'."""
    is_far = np.abs(replicated.scores) > _DISAGREEING
    sizes = np.bincount(codes, ~np.isnan(replicated.scores))[codes]
    return is_far & (sizes > 2) & (2 * np.bincount(codes, is_far)[codes] > sizes)


def _disagreement(
    data: Measurements, design: Replicates, codes: Positions, row: int, position: int
) -> DisagreeingReplicates:
    values = data.typed[(codes == codes[row]) & ~np.isnan(data.values[:, position]), position]
    return DisagreeingReplicates(design.category.name, data.spoken[position], tuple(sorted(values)))


def replicate_predictor(data: Measurements, design: Replicates, residuals: Floats) -> Predictor | None:
    """`residuals` are those of the table's cells, given their rows."""
    codes, name, is_peer = _samples(data, design), design.category.name, data.is_trusted
    if data.reference is not None:  # a new sample's replicates are all that there is to compare with
        is_peer = is_peer | (np.bincount(codes, data.is_trusted)[codes] == 0)
    predictions, rows = [], np.arange(len(codes))
    in_doubt: dict[int, int] = {}  # by row, a column in which it and its replicates disagree
    for position in design.columns:
        column, values = data.columns[position], np.where(codes == 0, np.nan, data.measured(position))
        scales = _scales(column, data.parameters.transform)
        if own := predict_replicates(values, codes, is_peer, data.is_trusted, scales, column.step):
            given_row = np.pad(residuals[:, position], (0, len(codes) - data.rows))
            is_cleared, is_open = _disagreeing_pairs(own, codes, given_row)
            is_open |= _scattered(own, codes)
            in_doubt = dict.fromkeys(np.flatnonzero(is_open).tolist(), position) | in_doubt
            centres = np.where(is_cleared, np.nan, own.centres)
            predictions.append(
                Prediction(position, rows, centres, own.spreads, own.dfs, rows_with_same(name), own.transform)
            )

    def remarks(rows: Positions) -> list[Remark | None]:
        return [
            _disagreement(data, design, codes, row, in_doubt[row]) if row in in_doubt else None
            for row in rows.tolist()
        ]

    # The two of a pair have one score between them.
    is_twin = (np.bincount(codes)[codes] == 2) & pd.Series(codes).duplicated().to_numpy()
    training = np.flatnonzero(data.is_trusted & ~is_twin)
    return (
        Predictor(Test("replicate", 0.4), ready_made(predictions), training, remarks) if predictions else None
    )

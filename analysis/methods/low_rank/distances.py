"""Three ways for a row to leave a subspace's bulk: within it, off it as a whole, and off it in one cell."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from analysis.methods.cutoffs import cerioli_p_values
from analysis.methods.low_rank.model import Placed, Subspace
from analysis.methods.low_rank.tails import gumbel_tail, normal_tail
from analysis.methods.matrix import Floats, Mask

# Each test's share of the level.
_WITHIN, _OFF, _CELL = 0.2, 0.5, 0.3
_TINY = 1e-6  # A mean square this small is as good as none, and has a logarithm.


class Distances(NamedTuple):
    """Each row's distances, and the p-values of its three tests, each already divided by its share."""

    within: Floats
    off: Floats
    p_within: Floats
    p_off: Floats
    p_cell: Floats

    @property
    def p_values(self) -> Floats:
        return np.minimum(np.minimum(self.p_within, self.p_off), np.minimum(self.p_cell, 1.0))


def distances_of(
    subspace: Subspace, placed: Placed, cells: Floats, inside: Mask, is_training: Mask
) -> Distances:
    """Test rows that have so many observed `cells`. Those `inside` gave the subspace."""
    squares = subspace.studentized_squares(placed, inside)
    rank, rows = len(subspace.axes), np.arange(len(squares))

    within = np.einsum("ij,ij->i", placed.scores, placed.scores)
    p_within = cerioli_p_values(within, inside, subspace.rows, rank) if rank else np.ones(len(rows))
    p_within = np.maximum(p_within, normal_tail(np.log1p(within), is_training))

    worst = squares.argmax(axis=1)
    largest = squares[rows, worst]
    if_normal = 2 * cells * stdtr(subspace.df[worst] - inside, -np.sqrt(largest))
    p_cell = np.maximum(if_normal, gumbel_tail(np.log(largest + _TINY), is_training))

    # The worst cell has its own test. Without it, long-tailed noise leaves the others' mean square normal.
    squares[rows, worst] = 0
    others = squares.sum(axis=1)
    logs = np.log(others / np.maximum(cells - 1 - rank, 1) + _TINY)
    logs -= np.median(logs[is_training])
    p_off = normal_tail(logs * np.sqrt(np.minimum(cells / np.median(cells[is_training]), 1)), is_training)
    off = np.sqrt((others + largest) / cells)
    return Distances(np.sqrt(within), off, p_within / _WITHIN, p_off / _OFF, p_cell / _CELL)

"""Places on a map: distances that hold on a globe, and what the places nearby suggest of a value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.methods.matrix import Floats, Positions
from analysis.methods.threads import map_on_cores
from analysis.methods.transforms import IQR_OF_NORMAL

EARTH_RADIUS = 6371.0  # km
NEIGHBOURS = 8  # as round a square of a grid
# A site is remote if it reaches so many times as far for its neighbours as a thinly sampled one does.
_REMOTE = 5
_THINLY_SAMPLED = 0.9  # a quantile
_BLOCK = 20_000
_FARTHEST = 1e100  # its square is still finite


def as_points(x: Floats, y: Floats, are_degrees: bool) -> Floats:
    """Return points (n, 2 or 3) for measuring distances: degrees go onto a sphere, in km. NaN is no place.

    >>> west, east = as_points(np.array([179.5, -179.5]), np.array([60.0, 60.0]), are_degrees=True)
    >>> round(float(np.linalg.norm(east - west)))
    56
    """
    is_on_globe = (np.abs(y) <= 90) & (x >= -180) & (x <= 360)
    is_place = is_on_globe if are_degrees else np.maximum(np.abs(x), np.abs(y)) < _FARTHEST
    x, y = np.where(is_place, [x, y], np.nan)
    if not are_degrees:
        return np.column_stack([x, y])
    x, y = np.radians(x), np.radians(y)
    return EARTH_RADIUS * np.column_stack([np.cos(y) * np.cos(x), np.cos(y) * np.sin(x), np.sin(y)])


def great_circle(chord: float) -> float:
    """Return the km over the Earth's surface between two of `as_points` that lie a `chord` apart."""
    return float(2 * EARTH_RADIUS * np.arcsin(min(chord / (2 * EARTH_RADIUS), 1)))


@dataclass(frozen=True)
class Sites:
    """The different places of some rows. `of_row` is each row's site, or -1."""

    points: Floats
    of_row: Positions

    @classmethod
    def of(cls, x: Floats, y: Floats, are_degrees: bool) -> "Sites":
        points = as_points(x, y, are_degrees)
        rows, of_row = np.flatnonzero(~np.isnan(points[:, 0])), np.full(len(x), -1)
        _, first, of_row[rows] = np.unique(x[rows] + 1j * y[rows], return_index=True, return_inverse=True)
        return cls(points[rows[first]], of_row)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    @cached_property
    def nearest(self) -> tuple[Floats, Positions]:
        """Each site's distances to the nearest others, and their numbers. It takes two sites."""
        ranks, order = list(range(2, min(NEIGHBOURS + 1, len(self)) + 1)), self.tree.indices
        distances, others = np.empty((len(self), len(ranks))), np.empty((len(self), len(ranks)), np.intp)

        def search(block: Positions) -> None:
            distances[block], others[block] = self.tree.query(self.points[block], ranks)

        map_on_cores(search, np.array_split(order, 1 + len(self) // _BLOCK))  # the tree's order is fastest
        return distances, others

    def around(self, values: Floats) -> tuple[Floats, Floats]:
        """By row, the midmean and the robust SD of the `values` at the nearest other sites; NaN without any.

        A site counts once, by its median, however often it was visited. A remote one has no neighbours.
        """
        own = np.full(len(self) + 1, np.nan)
        if np.count_nonzero(self.of_row >= 0) == len(self):
            own[self.of_row] = values
        else:
            medians = pd.Series(values).groupby(self.of_row).median()
            own[medians.index] = medians
        distances, others = self.nearest
        near = own[others]
        near[distances[:, -1] > _REMOTE * np.quantile(distances[:, -1], _THINLY_SAMPLED)] = np.nan
        near.sort(axis=1)
        counts = np.full(len(near), near.shape[1])
        at = np.flatnonzero(np.isnan(near[:, -1]))
        counts[at] -= np.isnan(near[at]).sum(axis=1)
        centres, ranges = np.full((2, len(self) + 1), np.nan)
        for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
            at = np.flatnonzero(counts == count)
            middle = near[at, count // 4 : count - count // 4]
            centres[at], ranges[at] = middle.mean(axis=1), middle[:, -1] - middle[:, 0]
        return centres[self.of_row], ranges[self.of_row] / IQR_OF_NORMAL

"""Splitting the rows where a real gap parts them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.mahalanobis import whitener
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.screening.designs.populations.cloud import Cloud
from analysis.screening.designs.populations.gaps import (
    FEWEST_PAST_VALLEY,
    SMALL_SHARE,
    SMALLEST,
    STRAY_RADIUS,
    Gap,
    Gaps,
    rate_gaps,
    weigh_gap,
)
from analysis.screening.table.categories import explain
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.sampling import drawn

_MOST_SPLITS = 4
_MOST_SEARCHED_ROWS = 1000
_SEEDS, _TURNS, _TRIED = 12, 3, 4  # far rows to look towards, turns of each direction, and gaps to test
# Set on real tables.
_POCKET_REACH = 2.5  # in SDs of the bulk
_LARGEST_MINORITY = 0.22  # of the rows; more are a population of their own, and get a note
_LARGE_SHARE = 0.15  # a side this large is a population even if the gap is too narrow to flag it


@dataclass(frozen=True)
class _Split:
    direction: Floats
    threshold: float
    gap: Gap


@dataclass(frozen=True)
class Populations:
    """Each row's population, 0 for the bulk, and the p-value of each one's gap: 1 if it is narrow."""

    labels: Positions
    p_values: Floats

    @property
    def is_minority(self) -> Mask:
        """Mark the populations that a wide gap parts from a bulk."""
        shares = np.bincount(self.labels, minlength=len(self.p_values)) / len(self.labels)
        is_odd = (self.p_values < 1) & (shares <= _LARGEST_MINORITY)
        return is_odd & (shares < SMALL_SHARE) if shares[is_odd].sum() > _LARGEST_MINORITY else is_odd


def _two_means_cut(projections: Floats) -> Floats:
    n, ordered = projections.shape[1], np.sort(projections - projections.mean(axis=1, keepdims=True))
    sizes = np.arange(SMALLEST, n // 2 + 1)
    between = np.cumsum(ordered[:, ::-1], axis=1)[:, sizes - 1] ** 2 / (sizes * (n - sizes))
    return (
        ordered[np.arange(len(ordered)), n - sizes[between.argmax(axis=1)]] + projections.mean(axis=1) - 1e-9
    )


def _clearest_gap(points: Floats, steps: Floats, is_kept: Mask, fewest: int) -> _Split | None:
    """Return the clearest gap among `points`, of which the robust fit `is_kept` some."""
    n, p = points.shape
    if n < 2 * p + 4 + SMALLEST:
        return None
    core = points[is_kept if is_kept.sum() > max(n / 2, 2 * p + 2) else slice(None)]
    rounding = whitener(np.atleast_2d(np.cov(core.T)) + 1e-6 * np.eye(p))
    white = (points - core.mean(axis=0)) @ rounding.T
    radii = np.linalg.norm(white, axis=1)
    seeds = np.argsort(-radii)[np.unique(np.geomspace(1, n / 3, _SEEDS).astype(int)) - 1]
    # Two clouds show in a column, or towards a far row.
    directions = np.vstack([axes := np.linalg.inv(rounding), -axes, white[seeds]])
    pulled_in = white * np.minimum(1, 3 * np.quantile(radii, 0.9) / np.maximum(radii, 1e-12))[:, None]
    found = []
    for _ in range(_TURNS + 1):
        plain = directions @ rounding
        plain /= np.linalg.norm(plain, axis=1, keepdims=True) + 1e-300
        gaps = rate_gaps(plain @ points.T, np.abs(plain * steps).max(axis=1))
        merits = np.maximum(gaps.clear, gaps.wide)
        found += [
            (merits[i], plain[i], Gaps(*(part[i] for part in gaps))) for i in np.flatnonzero(merits > 1)
        ]
        # Turn each direction to the line between the two means.
        projections = directions @ pulled_in.T
        sides = projections >= _two_means_cut(projections)[:, None]
        directions = (sides - sides.mean(axis=1, keepdims=True)) @ pulled_in / n
    tried: set[bytes] = set()
    for _, direction, gaps in sorted(found, key=lambda gap: -gap[0]):
        side = points @ direction > gaps.thresholds
        if side.sum() >= fewest and side.tobytes() not in tried and len(tried) < _TRIED:
            tried.add(side.tobytes())
            gap = weigh_gap(points, rounding, steps, side, gaps)
            if gap is not None and (gap.is_wide or side.sum() >= max(_LARGE_SHARE * n, FEWEST_PAST_VALLEY)):
                return _Split(direction, float(gaps.thresholds), gap)
    return None


def _without_slips(labels: Positions, points: Floats, fitted: Positions) -> Positions:
    """One wild cell can carry a row across a gap. Most of its cells then still place it in the bulk."""
    known, own = points[fitted], labels[fitted]
    bulk = np.median(known[own == 0], axis=0)
    for label in np.unique(own[own > 0]).tolist():
        centre, rows = np.median(known[own == label], axis=0), np.flatnonzero(labels == label)
        reach = STRAY_RADIUS * np.quantile(np.abs(known[own == label] - centre).sum(axis=1), 0.8)
        to_own, to_bulk = (np.abs(points[rows] - middle).sum(axis=1) for middle in (centre, bulk))
        labels[rows[(to_own > reach) & (to_own > to_bulk)]] = 0
    return labels


def find_populations(
    data: Measurements, points: Floats, steps: Floats, cloud: Cloud, margins: Floats | None
) -> Populations | None:
    """Part one side after another from the fitted rows, and place every row. None if they are one population.

    A side that a category explains is no population. Nor is a small one within the bulk's reach in all the
    `margins` of a curved or skewed table, which is full of such pockets.
    """
    searched = drawn(data.sample.lots, _MOST_SEARCHED_ROWS)
    rows, filled = (
        data.sample.fitted[searched],
        cloud.view(points).filled if np.isnan(points).any() else points,
    )
    labels, is_left, p_values = np.zeros(len(points), np.intp), np.ones(len(points), dtype=bool), [1.0]
    for turn in range(_MOST_SPLITS):
        # Each search is one more chance for a few rows to fall together.
        left, fewest = rows[is_left[rows]], SMALLEST + min(turn, 2)
        if (split := _clearest_gap(filled[left], steps, cloud.kept[searched][is_left[rows]], fewest)) is None:
            break
        is_beyond = is_left & (filled @ split.direction > split.threshold)
        side, is_left = is_beyond[left], is_left & ~is_beyond
        if margins is not None and side.mean() <= SMALL_SHARE:
            own, others = pd.DataFrame(margins[left[side]]), pd.DataFrame(margins[left[~side]])
            if not ((own.median() - others.median()).abs() > _POCKET_REACH * others.std()).any():
                continue
        if not explain((category.codes[left] for category in data.categories), side):
            labels[is_beyond] = len(p_values)
            p_values.append(split.gap.p_value if split.gap.is_wide else 1.0)
    return Populations(_without_slips(labels, filled, rows), np.array(p_values)) if labels.any() else None

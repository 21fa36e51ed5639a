"""Splitting the rows where a real gap parts them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.mahalanobis import whitener
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import centre_and_spread
from analysis.screening.designs.populations.cloud import Cloud
from analysis.screening.designs.populations.gaps import (
    FEWEST_PAST_VALLEY,
    LEAST_SEPARATION,
    SMALLEST,
    STRAY_RADIUS,
    Gap,
    Gaps,
    rate_gaps,
    weigh_gap,
)
from analysis.screening.table.categories import explain
from analysis.screening.table.sampling import Sample, drawn

_MOST_SPLITS = 7
_MOST_SEARCHED_ROWS = 1000
_SEEDS, _TURNS, _TRIED = 12, 3, 4  # far rows to look towards, turns of each direction, and gaps to test
# Set on real tables.
_ONE_LEVEL = 0.8  # of a side's rows
_POCKET_REACH, _POCKET_SHARE = 2.5, 0.1  # in SDs of the bulk, and of the rows
_LARGEST_MINORITY = 0.22  # of the rows; more are a population of their own, and get a note
_SMALL_SHARE = 0.1  # a group this small stands out even from a table of several large populations
_LARGE_SHARE = 0.15  # a side this large is a population even if the gap is too narrow to flag it


@dataclass(frozen=True)
class _Split:
    direction: Floats
    threshold: float
    gap: Gap


@dataclass(frozen=True)
class Populations:
    """Each row's population, the largest first, and the p-value of each one's gap: 1 if it is narrow."""

    labels: Positions
    p_values: Floats

    @property
    def is_minority(self) -> Mask:
        """Mark the populations that a wide gap parts from a bulk."""
        shares = np.bincount(self.labels, minlength=len(self.p_values)) / len(self.labels)
        is_odd = (self.p_values < 1) & (shares <= _LARGEST_MINORITY)
        is_odd[0] = False
        return is_odd & (shares < _SMALL_SHARE) if shares[is_odd].sum() > _LARGEST_MINORITY else is_odd


def _directions(points: Floats, is_tame: Mask, axes: Floats, far: Floats) -> Floats:
    """Two clouds show in a column, in a direction of extreme kurtosis or skewness, or towards a far row."""
    tame = points[is_tame] - points[is_tame].mean(axis=0)
    rounding = whitener(tame.T @ tame / len(tame) + 1e-9 * np.eye(points.shape[1]))
    tame = tame @ rounding.T
    weighted = tame * np.einsum("ij,ij->i", tame, tame)[:, None]
    telling = np.vstack([np.linalg.eigh(weighted.T @ tame)[1].T[[0, -1]], weighted.sum(axis=0)]) @ rounding
    return np.vstack([axes, -axes, telling, -telling, far])


def _two_means_cut(projections: Floats) -> Floats:
    n, ordered = projections.shape[1], np.sort(projections - projections.mean(axis=1, keepdims=True))
    sizes = np.arange(SMALLEST, n // 2 + 1)
    between = np.cumsum(ordered[:, ::-1], axis=1)[:, sizes - 1] ** 2 / (sizes * (n - sizes))
    return (
        ordered[np.arange(len(ordered)), n - sizes[between.argmax(axis=1)]] + projections.mean(axis=1) - 1e-9
    )


def _split(points: Floats, steps: Floats, distances: Floats, is_kept: Mask, fewest: int) -> _Split | None:
    """Return the clearest gap among `points`, whose robust `distances` are from the whole table's bulk."""
    n, p = points.shape
    if n < 2 * p + 4 + SMALLEST:
        return None
    is_tame = distances <= 3 * np.quantile(distances, 0.85)
    core = points[is_kept if is_kept.sum() > max(n / 2, 2 * p + 2) else is_tame]
    rounding = whitener(np.atleast_2d(np.cov(core.T)) + 1e-6 * np.eye(p))
    white = (points - core.mean(axis=0)) @ rounding.T
    radii = np.linalg.norm(white, axis=1)
    seeds = np.argsort(-radii)[np.unique(np.geomspace(1, n / 3, _SEEDS).astype(int)) - 1]
    directions = _directions(white, is_tame, np.linalg.inv(rounding), white[seeds])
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


def _is_end_of_a_level(codes: Positions, projection: Floats, side: Mask) -> bool:
    """Whether `side` is only the far end of one level that is broader or steeper than the others."""
    in_level = codes == np.bincount(codes[side] + 1).argmax() - 1
    if in_level[side].mean() < _ONE_LEVEL or in_level.mean() > 0.5 or (in_level & ~side).sum() < SMALLEST:
        return False
    centre, spread = centre_and_spread(projection[in_level & ~side])
    return bool(np.median(projection[side]) - centre < LEAST_SEPARATION * spread)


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
    points: Floats, steps: Floats, sample: Sample, cloud: Cloud, causes: list[Positions]
) -> Populations | None:
    """Split the fitted rows again and again, and place every row. None if they are one population.

    A side that one of the `causes` explains, which are categories' codes, is searched but is no population.
    """
    fitted, searched = sample.fitted, drawn(sample.lots, _MOST_SEARCHED_ROWS)
    view, causes = cloud.view(points[fitted[searched]]), [codes[fitted[searched]] for codes in causes]
    known, distances, is_kept = view.filled, np.sqrt(view.squared_distances), cloud.kept[searched]
    parts, waiting = np.zeros(len(known), np.intp), [0]
    splits: list[tuple[int, _Split]] = []
    population_of, p_values = [0], [1.0]
    while waiting and len(splits) < _MOST_SPLITS:
        rows = parts == (parent := waiting.pop(0))
        # Each search is one more chance for a few rows to fall together.
        fewest = SMALLEST + min(len(splits), 2)
        if split := _split(known[rows], steps, distances[rows], is_kept[rows], fewest):
            side = (projection := known[rows] @ split.direction) > split.threshold
            splits.append((parent, split))
            parts[np.flatnonzero(rows)[side]] = len(splits)
            is_explained = explain((codes[rows] for codes in causes), side) or any(
                _is_end_of_a_level(codes[rows], projection, side) for codes in causes
            )
            population_of.append(population_of[parent] if is_explained else len(p_values))
            if not is_explained:
                p_values.append(split.gap.p_value if split.gap.is_wide else 1.0)
            waiting += [parent] if split.gap.is_wide and side.mean() < _LARGE_SHARE else [parent, len(splits)]
    if len(p_values) == 1:
        return None
    filled = cloud.view(points).filled if np.isnan(points).any() else points
    everyone = np.zeros(len(points), np.intp)
    for child, (parent, split) in enumerate(splits, 1):
        everyone[(everyone == parent) & (filled @ split.direction > split.threshold)] = child
    p_values[0], labels = p_values[1], np.array(population_of)
    order = np.argsort(-np.bincount(labels[parts]), kind="stable")
    placed = _without_slips(np.argsort(order)[labels[everyone]], filled, fitted)
    return Populations(placed, np.array(p_values)[order])


def without_pockets(populations: Populations, known: Floats, fitted: Positions) -> Populations | None:
    """Give back to the bulk each small population whose `known` rows lie within its reach in every column.

    A curved or skewed table is full of such pockets, and the cell test judges their rows better one by one.
    """
    labels, frame = populations.labels[fitted], pd.DataFrame(known)
    medians = frame.groupby(labels).median().reindex(range(len(populations.p_values)))
    is_apart = ((medians - medians.loc[0]).abs() > _POCKET_REACH * frame[labels == 0].std()).any(axis=1)
    stays = is_apart.to_numpy() | (np.bincount(labels, minlength=len(medians)) > _POCKET_SHARE * len(labels))
    stays[0] = True
    if stays.sum() == 1:
        return None
    return Populations(((np.cumsum(stays) - 1) * stays)[populations.labels], populations.p_values[stays])

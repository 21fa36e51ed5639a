"""Where a projection has a gap, whether that is wide, and whether it is real."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, gammaln

from analysis.methods.mahalanobis import whitener
from analysis.methods.matrix import Floats, Mask
from analysis.methods.transforms import IQR_OF_NORMAL
from analysis.screening.thresholds import SMALLEST_P

SMALLEST = 3  # rows of a population; two may be slips of one kind
_CHANCE = 0.002  # of any gap in a normal table

# Set on real tables. Widths and separations are in SDs of the larger side.
LEAST_SEPARATION = 5
FEWEST_PAST_VALLEY = 12
SMALL_SHARE, _LARGE_MARGINS = 0.1, (1.3, 2)  # to flag more of the rows, a gap must be so many times as wide
_LEAST_GAP = 0.7  # over the distance from the gap to the middle of either side
STRAY_RADIUS = 2.5  # times the radius that holds four fifths of a side
_WIDEST, _WIDEST_LIKE_BULK = 0.6, 1.3  # the smaller side's radius, over the separation or the other's radius
_FEWEST_NORMAL_ROWS, _MOST_SKEWNESS_ROWS, _NORMAL_LEVEL = 60, 400, 0.02


class _Wide(NamedTuple):
    """A stretch with at most the share `strays` of the rows beyond it, and its least width, three ways."""

    strays: float
    in_bulk_sds: float
    in_group_ranges: float  # interquartile
    in_column_sds: float  # a finer gap in a tight relation is seldom more than a bend in it


_GAP, _VALLEY = _Wide(0.04, 4.5, 3, 0.6), _Wide(0.35, 1.7, 5, 1.2)
# Curved and skewed tables are full of narrow gaps, and normal ones are not.
_BESIDE_NORMAL = _Wide(0.04, 1.5, 0.5, 1e-9)


class Gaps(NamedTuple):
    """For each projection, the best cut below its top rows. Each rating counts from 1 up."""

    thresholds: Floats
    clear: Floats  # that there is a gap
    wide: Floats
    wide_beside_normal: Floats


def rate_gaps(projections: Floats, steps: Floats, optimism: float = 1) -> Gaps:
    """`projections` are in the columns' SDs. A direction fitted to few rows overstates a gap by `optimism`.

    A long tail has gaps too, but they are narrower than what lies beyond them.
    """
    n, ordered, steps = projections.shape[1], np.sort(projections), steps[:, None] + 1e-12
    sizes = np.unique(np.geomspace(SMALLEST, n // 2, 200).round().astype(int))
    bulk, group = (
        [ordered[:, first + np.rint(share * (size - 1)).astype(int)] for share in (0.25, 0.5, 0.75)]
        for first, size in ((0, n - sizes), (n - sizes, sizes))
    )
    edge, sd = ordered[:, n - sizes], optimism * np.maximum((bulk[2] - bulk[0]) / IQR_OF_NORMAL, steps / 2)
    separation, ranges = (group[1] - bulk[1]) / (LEAST_SEPARATION * sd), group[2] - group[0] + 1e-12

    def width(kind: _Wide) -> Floats:
        return edge - ordered[:, n - sizes - 1 - (kind.strays * sizes + 0.6).astype(int)] - steps

    def rating(kind: _Wide) -> Floats:
        least = np.maximum(
            kind.in_bulk_sds * sd, np.maximum(kind.in_group_ranges * ranges, kind.in_column_sds)
        )
        return np.where(separation > 1, width(kind) / least, 0)

    gap = width(_GAP)
    clear = gap / (_LEAST_GAP * np.maximum(np.maximum(group[1] - edge, steps), edge - gap - bulk[1]))
    wide = np.maximum(rating(_GAP), rating(_VALLEY) * (sizes >= FEWEST_PAST_VALLEY) * (optimism == 1))
    merits = np.where(clear > 1, clear + np.maximum(wide, 1), wide * (wide > 1))  # a clear gap goes first
    best = np.arange(len(ordered)), merits.argmax(axis=1)
    cuts = edge - np.where(clear > 1, gap / 2, width(_VALLEY) / 4)
    return Gaps(cuts[best], clear[best], wide[best], (rating(_BESIDE_NORMAL) * (clear > 1))[best])


def _floored(scatter: Floats) -> Floats:
    return np.asarray(scatter + 1e-9 * (1 + scatter.trace()) * np.eye(len(scatter)))


def looks_normal(points: Floats) -> bool:
    """By the skewness of Mardia (1970). Too few rows cannot show it."""
    if len(points) < _FEWEST_NORMAL_ROWS:
        return False
    centred = points[:: 1 + len(points) // _MOST_SKEWNESS_ROWS] - points.mean(axis=0)
    white = centred @ whitener(_floored(centred.T @ centred / len(centred))).T
    (n, p), products = white.shape, white @ white.T
    return bool(
        chdtrc(p * (p + 1) * (p + 2) / 6, np.vdot(products * products, products) / n / 6) > _NORMAL_LEVEL
    )


def _without_strays(points: Floats) -> Floats:
    radii = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return points[radii <= STRAY_RADIUS * np.sort(radii)[int(0.8 * (len(radii) - 1))] + 1e-9]


def _chance(own: Floats, other: Floats, offset: Floats) -> float:
    """Bound the chance that so many normal rows lie so far off: Hotelling's test, for every such set."""
    (k, p), n = own.shape, len(own) + len(other)
    within = _floored(own.T @ own + other.T @ other)
    wilks = 1 / (1 + k * (n - k) / n * offset @ np.linalg.solve(within, offset))
    sets = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + np.log(k * (k + 1) / SMALLEST)
    tail = betainc((n - p - 1) / 2, p / 2, wilks)
    log_tail = np.log(tail) if tail > SMALLEST_P else (n - p - 1) / 2 * np.log(wilks) + p / 2 * np.log(n)
    return float(np.exp(min(sets + log_tail, 0)))


class Gap(NamedTuple):
    p_value: float
    is_wide: bool


def weigh_gap(points: Floats, to_white: Floats, steps: Floats, side: Mask, found: Gaps) -> Gap | None:
    """Judge the gap `found` below the smaller `side`. None if chance explains it, or that is no one cloud.

    `points` are standardised, and `points @ to_white.T` are round.
    """
    white, p = points @ to_white.T, points.shape[1]
    own, other = _without_strays(white[side]), _without_strays(white[~side])
    if len(own) < SMALLEST or len(other) < p + 4:
        return None
    offset = own.mean(axis=0) - other.mean(axis=0)
    own, other = own - own.mean(axis=0), other - other.mean(axis=0)
    # Slips in different columns share a projection too, but they are no company for each other.
    rounding = whitener(_floored(other.T @ other / len(other))).T
    radius, bulk_radius = (np.median(np.linalg.norm(rows @ rounding, axis=1)) for rows in (own, other))
    if radius > max(_WIDEST * np.linalg.norm(offset @ rounding), _WIDEST_LIKE_BULK * bulk_radius):
        return None
    if (p_value := _chance(own, other, offset)) > _CHANCE:
        return None
    fisher = rounding @ (offset @ rounding) @ to_white  # the discriminant, by the larger side's spread
    projection = points @ (fisher := fisher / np.linalg.norm(fisher))
    again = rate_gaps(
        projection[None], np.abs(fisher * steps).max(keepdims=True), len(other) / (len(other) - p)
    )
    is_same = np.mean((projection > again.thresholds) != side) < side.mean() / 4
    wide, beside_normal = np.maximum(found[2:], is_same * np.ravel(again[2:]))
    if side.mean() > SMALL_SHARE and side.sum() >= FEWEST_PAST_VALLEY:
        wide, beside_normal = np.divide([wide, beside_normal], _LARGE_MARGINS)
    return Gap(p_value, bool(wide > 1 or (beside_normal > 1 and looks_normal(other))))

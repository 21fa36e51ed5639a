"""How large the errors of a suggestion are: in all, in each series, and around each time."""

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.series.timeline import Timeline

TAIL_DEGREES = 5  # of the Student t by which suggestions are compared, so that no spike decides
_CLIP = 3.0  # SDs
_MEAN_CLIPPED_SIZE = 0.797  # of a standard normal, clipped there
_LOG_SIZE_VARIANCE = 1.0  # n times the variance of a log mean size: 0.57, and more as errors overlap
_NEARBY = (4, 15)  # knots on either side
_BORROWED_ROWS = (2, 10)  # how many rows' worth the overall spread counts for, beside those nearby
_LEAST_FACTOR = 0.2  # of a season; a small count's fit can reach 0 at night, but its noise does not
_PARAMETER_PRICE = 1.0  # in log likelihood, by Akaike's criterion
_WORTHWHILE_GAIN = 4.0  # in log likelihood, before the spread is let vary in time


def quantile_sd(errors: Floats) -> float:
    """Return the SD about 0 of `errors`, from the 80% quantile of their sizes. It is always positive."""
    sizes = np.abs(errors[:: len(errors) // 50_000 + 1])
    if not sizes.any():
        return float(np.abs(errors).mean()) if errors.any() else 1.0
    sizes.sort()
    below, share = divmod(0.8 * (len(sizes) - 1), 1)
    zeros = np.searchsorted(sizes, 0, "right")
    pair = sizes[int(below) : int(below) + 2]  # `np.quantile` takes ten times as long on a short series
    sd = (pair[0] + share * (pair[-1] - pair[0])) / 1.2816
    return float(sd if sd > 1e-6 * sizes[(zeros + len(sizes)) // 2] else sizes.mean())


def clipped(errors: Floats, most: float = _CLIP) -> Floats:
    """Pull in the `errors` that lie beyond `most` robust SDs."""
    limit = most * quantile_sd(errors)
    return np.clip(errors, -limit, limit)


def misfit(errors: Floats, spreads: Floats) -> float:
    """Return minus the mean log likelihood of `errors` that are Student t, with scales as `spreads`."""
    if not len(errors):
        return np.inf
    squares = (errors / spreads) ** 2
    variance = quantile_sd(errors / spreads) ** 2
    for _ in range(3):
        weights = (TAIL_DEGREES + 1) / (TAIL_DEGREES + squares / variance)
        variance = max(float(np.mean(weights * squares)), 1e-3 * variance)
    tails = (TAIL_DEGREES + 1) * np.log1p(squares / (variance * TAIL_DEGREES)).mean()
    return float(tails + np.log(variance)) / 2 + float(np.log(spreads).mean())


def series_sds(errors: Floats, series: Positions, size: int = 1) -> Floats:
    """Return the SD of each series' `errors`, drawn towards the others' as far as they agree.

    There are at least `size` series, of which some may have no errors.
    """
    overall = quantile_sd(errors)
    counts = np.maximum(np.bincount(series, minlength=size), 1)
    if len(counts) == 1:
        return np.array([overall])
    sizes = np.maximum(np.abs(errors), 1e-6 * overall)
    geometric_means = np.exp(np.bincount(series, np.log(sizes), size) / counts)
    sds = 2 * geometric_means * (np.bincount(series, minlength=size) > 0)
    for _ in range(4):
        sds = np.bincount(series, np.minimum(sizes, _CLIP * sds[series]), size) / counts / _MEAN_CLIPPED_SIZE
    varies = sds > 1e-5 * overall
    if not varies.any():
        return np.full(len(sds), overall)
    logs = np.log(sds[varies])
    noise = _LOG_SIZE_VARIANCE / counts[varies]
    between = max(logs.var() - noise.mean(), 0)
    shrunk = np.full(len(sds), logs.mean())
    shrunk[varies] += (logs - logs.mean()) * between / (between + noise)
    return np.exp(shrunk)


def seasonal_spread(scores: Floats, expected: Floats, trend: Floats, is_known: Mask) -> Floats:
    """Return how much wider than usual the `scores` are, given how far the season raises or lowers a value.

    A count's SD grows with the root of its level, and an amount's may grow in proportion to it.
    """
    best = np.ones(len(scores))
    if not (is_known.any() and (trend > 0).all()):
        return best
    factors = np.maximum(expected / trend, _LEAST_FACTOR)
    least = misfit(scores[is_known], best[is_known]) - _PARAMETER_PRICE / is_known.sum()
    for spreads in (np.sqrt(factors), factors):
        found = misfit(scores[is_known], spreads[is_known])
        if found < least:
            best = spreads
            least = found
    return best


def local_spread(timeline: Timeline, scores: Floats, weights: Floats) -> Floats:
    """Return how much wider than usual the other `scores` are around each row: 1 if calm and storm are alike.

    `scores` have a robust SD of 1.
    """
    squares = weights * np.minimum(scores**2, (4 * _CLIP) ** 2)
    at_knots = timeline.sums(squares)
    mass = timeline.sums(weights)
    sample = slice(None, None, len(scores) // 10_000 + 1)
    best = np.ones(len(scores))
    least = misfit(scores[sample], best[sample]) - _WORTHWHILE_GAIN / len(scores[sample])
    for reach in _NEARBY:
        nearby = np.maximum(timeline.window_sums(at_knots, reach)[timeline.knot] - squares, 0)
        rows = timeline.window_sums(mass, reach)[timeline.knot] - weights
        for borrowed in _BORROWED_ROWS:
            found = misfit(scores[sample], np.sqrt((nearby[sample] + borrowed) / (rows[sample] + borrowed)))
            if found < least:
                best = np.sqrt((nearby + borrowed) / (rows + borrowed))
                least = found
    return best

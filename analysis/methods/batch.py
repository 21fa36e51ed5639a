"""Whether a batch as a whole differs from its reference, in one column's level or spread.

Both are tests of ranks, so that skew and ties do no harm and one wild row counts for little.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from analysis.methods.matrix import Floats, Mask, Positions

FEWEST_ROWS = 5  # in the batch, and in the reference
_FEWEST_STRETCHES = 10  # of a reference, to show how much they vary
_LEVEL_SHARE = 0.75  # of the chance of a false alarm; the spread has the rest
_WHOLE_SHARE = 0.6  # likewise for all groups together, beside each alone
_TRIM = 0.1  # of each end, in the sizes that are quoted
_TRIMMED_SD = 0.824  # of a standard normal, winsorised so
_TILTS = np.geomspace(0.1, 30, 60)


@dataclass(frozen=True)
class Difference:
    is_spread: bool
    size: float  # the batch's level less the reference's, or its SD over the reference's
    reference_sd: float
    p_value: float  # allows for both tests, and for the groups
    group: int | None = None  # if it is that group's alone


def design_effect(values: Floats, groups: Positions, batch_rows: int) -> float:
    """Return how many times more the levels of stretches of a log vary than those of random draws would.

    `values` are in order of time, and a stretch is as long as a batch.
    """
    known = np.isfinite(values)
    scores = _normal_scores(values[known], groups[known])
    stretches = np.arange(len(scores)) // max(min(batch_rows, len(scores) // _FEWEST_STRETCHES), 1)
    totals = np.bincount(stretches, scores)
    return max(float(totals @ totals / (scores @ scores or 1)), 1)


def compare_batch(
    values: Floats, in_batch: Mask, groups: Positions, level: float, effect: float = 1
) -> list[Difference]:
    """Return the differences with a p-value of at most `level`. Rows are compared within their `groups`.

    `effect` is the `design_effect`, where the rows are not independent.
    """
    known = np.isfinite(values)
    in_both = [
        np.bincount(groups[known & side], minlength=groups.max() + 1) for side in (in_batch, ~in_batch)
    ]
    rows = known & (np.minimum(*in_both) > 0)[groups]
    values, in_batch, groups = values[rows], in_batch[rows], groups[rows]
    if min(in_batch.sum(), (~in_batch).sum()) < FEWEST_ROWS:
        return []
    alone = np.flatnonzero((np.minimum(*in_both) >= FEWEST_ROWS) & (np.ptp(groups) > 0))
    found = _compare(values, in_batch, groups, _WHOLE_SHARE if len(alone) else 1, level, effect)
    members = pd.Series(groups).groupby(groups).indices if len(alone) else {}
    for group in alone:
        rows, share = members[group], (1 - _WHOLE_SHARE) / len(alone)
        own = _compare(values[rows], in_batch[rows], np.zeros(len(rows), dtype=int), share, level, effect)
        found += [replace(difference, group=int(group)) for difference in own]
    # Each kind of difference is told either of the whole or of single groups, whichever is clearer.
    clearest = {d.is_spread: d.group is None for d in sorted(found, key=lambda d: -d.p_value)}
    return [d for d in found if (d.group is None) == clearest[d.is_spread]]


def _compare(
    values: Floats, in_batch: Mask, groups: Positions, share: float, level: float, effect: float
) -> list[Difference]:
    scores = _normal_scores(values, groups)
    level_p = _chance(scores, in_batch, groups, effect) / (share * _LEVEL_SHARE)
    spread_p = _chance(np.abs(scores), in_batch, groups) / (share * (1 - _LEVEL_SHARE))
    if min(level_p, spread_p) > level:
        return []
    centred = values - pd.Series(values).where(~in_batch).groupby(groups).transform("median").to_numpy()
    (old_level, old_sd), (new_level, new_sd) = _summary(centred[~in_batch]), _summary(centred[in_batch])
    # A batch that is merely off centre has extreme ranks too, so its spread is tested again once centred.
    aligned = centred - pd.Series(centred).groupby(2 * groups + in_batch).transform("median").to_numpy()
    aligned_p = _chance(np.abs(_normal_scores(aligned, groups)), in_batch, groups)
    spread_p = max(spread_p, aligned_p / (share * (1 - _LEVEL_SHARE)))
    differences = (
        Difference(False, new_level - old_level, old_sd, level_p),
        Difference(True, new_sd / old_sd if old_sd else np.inf, old_sd, spread_p),
    )
    return [difference for difference in differences if difference.p_value <= level]


def _normal_scores(values: Floats, groups: Positions) -> Floats:
    """Van der Waerden's scores within each group. Tied values share one."""
    ranks = pd.Series(values).groupby(groups).rank().to_numpy()
    return special.ndtri(ranks / (np.bincount(groups)[groups] + 1))


def _chance(scores: Floats, in_batch: Mask, groups: Positions, effect: float = 1) -> float:
    """Return the two-sided chance of the batch's total score, were its rows drawn at random in each group."""
    sizes, drawn = np.maximum(np.bincount(groups), 1), np.bincount(groups, in_batch)
    scores = scores - (np.bincount(groups, scores) / sizes)[groups]
    variances = drawn * np.bincount(groups, scores**2) / sizes
    variance = variances @ ((sizes - drawn) / np.maximum(sizes - 1, 1))
    if variance < 1e-12:
        return 1.0
    total = scores[in_batch].sum()
    squared = total**2 / variance
    if squared > 4:
        # Many ties skew the total, so a normal approximation overstates it. The saddlepoint's does not.
        kinds = pd.DataFrame({"group": groups, "score": (scores * np.sign(total)).round(3)}).value_counts()
        group, score = (kinds.index.get_level_values(name).to_numpy() for name in ("group", "score"))
        shares, present = kinds.to_numpy() / sizes[group], np.flatnonzero(drawn)
        rates = [
            tilt * abs(total)
            - drawn[present] @ np.log(np.bincount(group, shares * np.exp(tilt * score))[present])
            for tilt in _TILTS * min(abs(total) / variances.sum(), 1)
        ]
        squared = min(squared, 2 * max(*rates, 0) * variances.sum() / variance)
    return float(special.chdtrc(1, squared / effect))


def _summary(values: Floats) -> tuple[float, float]:
    """Return the winsorised mean and SD. If that leaves one value, only the two extremes are pulled in."""
    low, high = np.quantile(values, [_TRIM, 1 - _TRIM])
    if high > low:
        pulled_in = np.clip(values, low, high)
        return float(pulled_in.mean()), float(pulled_in.std(ddof=1)) / _TRIMMED_SD
    pulled_in = np.clip(values, *np.sort(values)[[1, -2]])
    return float(pulled_in.mean()), float(pulled_in.std(ddof=1))

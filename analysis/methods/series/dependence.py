"""Whether values depend on time at all."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy  # loads a subpackage on first use, which most tables never make
from scipy import special

from analysis.methods.matrix import Floats
from analysis.methods.series.periods import find_periods
from analysis.methods.series.timeline import Timeline

_EVIDENCE = {1: 3.1, 4: 3.8, 16: 4.2}  # SDs, by knots on either side: each about 1 in 500 by chance
_FALSE_TREND = _FALSE_RUN = 0.002
_RUNS = (4, 8)  # knots


def depends_on_time(timeline: Timeline, values: Floats, calendar: Sequence[float] = ()) -> bool:
    """Whether the ranks in each series have a trend, a run or a season, or are alike when near in time.

    Rows at one time count as one, so that their order says nothing. Nor does a series' own level.
    """
    knots = timeline.knots()
    sizes = knots.lengths[knots.series]
    ranks = pd.Series(timeline.medians(values)).groupby(knots.series).rank().to_numpy()
    scores = special.ndtri(ranks / (sizes + 1))
    scores -= (np.bincount(knots.series, scores) / knots.lengths)[knots.series]
    variances = (np.bincount(knots.series, scores**2) / np.maximum(knots.lengths - 1, 1))[knots.series]
    if not variances.any():
        return False
    places = np.arange(len(scores)) - knots.bounds[0] - (sizes - 1) / 2
    unexplained = max(1 - (places @ scores) ** 2 / (places @ places * (scores @ scores)), 0)
    if special.betainc((len(scores) - len(knots.lengths) - 1) / 2, 0.5, unexplained) < _FALSE_TREND:
        return True
    for run in _RUNS:  # of extreme values, which is all that a short fault or a late step leaves
        for from_end in (ranks, sizes + 1 - ranks):
            least_extreme = scipy.ndimage.maximum_filter1d(from_end / sizes, run, mode="constant", cval=1)
            size = sizes[least_extreme.argmin()]
            rank = max(least_extreme.min() * size, run)
            if (
                size >= 2 * run
                and 2 * len(ranks) * special.binom(rank, run) / special.binom(size, run) < _FALSE_RUN
            ):
                return True
    for reach, evidence in _EVIDENCE.items():
        others = knots.window_sums(np.ones(len(scores)), reach) - 1
        # Scores that add up to 0 in each series are negatively correlated by that alone.
        alike = scores @ (knots.window_sums(scores, reach) - scores) + others @ (variances / sizes)
        if alike > evidence * np.sqrt(2 * (others * (1 - others / sizes)) @ variances**2):
            return True
    return bool(find_periods(knots, scores, calendar))

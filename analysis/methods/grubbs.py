"""A value against the mean and SD of the others (Grubbs 1950), with those set aside that could mask it."""

import numpy as np

from analysis.methods.matrix import Floats, Mask
from analysis.methods.tails import student_p_values

_MASKING_SHARE = 0.15  # of the values; more that lie far out together are a group
_SET_ASIDE_LEVEL = 0.002  # strict, since a clean value that is set aside makes the next one look odd


def ordinary(values: Floats, least_variance: float = 0) -> Mask:
    """Mark the values that the generalised ESD procedure of Rosner (1983) keeps. Three always stay."""
    order, last = np.argsort(-np.abs(values - np.median(values)), kind="stable"), 0
    for gone in range(1, min(max(int(_MASKING_SHARE * len(values)), 1), len(values) - 3) + 1):
        rest = values[order[gone:]]
        spread = np.sqrt((rest.var(ddof=1) + least_variance) * (1 + 1 / len(rest)))
        p_value = student_p_values((values[order[gone - 1]] - rest.mean()) / spread, len(rest) - 1)
        if p_value * len(rest) < _SET_ASIDE_LEVEL:
            last = gone
    return np.asarray(np.argsort(order) >= last)


def by_the_others(
    values: Floats, known: Floats, is_known: Mask, least_variance: float = 0
) -> tuple[Floats, Floats, Floats]:
    """Predict each value by the `known` ones, less itself where it `is_known`. Exact for normal values.

    Returns the centre, the spread and the degrees of freedom of each one's Student law.
    """
    n, mean, misses = len(known), known.mean(), np.where(is_known, values - known.mean(), 0)
    others = n - is_known.astype(np.float32)
    variances = np.maximum(n * known.var() - misses**2 * n / others, 0) / (others - 1) + least_variance
    return mean - misses / others, np.sqrt(variances * (1 + 1 / others)), others - 1

"""Grubbs' test, Dixon's test and Rosner's generalised ESD, on one sample."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.methods.grubbs import deviate, deviate_limit, esd_count, esd_steps
from analysis.methods.matrix import Floats, Positions, Table, as_frame
from analysis.methods.small_samples import dixon
from analysis.methods.univariate.estimators import as_column
from analysis.parameters import checked

LEVEL = 0.05  # the usual one of a laboratory's procedures
FEWEST_VALUES = 3
_VALUES_AN_OUTLIER, _MOST_OUTLIERS = 5, 10  # Rosner's critical values were checked for up to ten


class Steps(NamedTuple):
    """Rosner's steps, of which the first is Grubbs' test. `order` ranks all values, the suspects first."""

    order: Positions
    statistics: Floats
    criticals: Floats
    p_values: Floats


def usual_most(n: int) -> int:
    return min(max(n // _VALUES_AN_OUTLIER, 1), _MOST_OUTLIERS)


def rosner_steps(samples: Floats, most: int, level: float = LEVEL) -> Steps:
    """Test the value farthest from the mean and remove it, `most` times. A sample is the last axis."""
    left, turns = samples.astype(float), np.full(samples.shape, most)
    for step in range(most):
        distances = np.abs(left - np.nanmean(left, axis=-1, keepdims=True))
        farthest = np.nanargmax(distances, axis=-1, keepdims=True)
        np.put_along_axis(turns, farthest, step, axis=-1)
        np.put_along_axis(left, farthest, np.nan, axis=-1)
    order, sizes = np.argsort(turns, kind="stable"), samples.shape[-1] - np.arange(most)
    scores, p_values = esd_steps(np.take_along_axis(samples, order, axis=-1), most)
    criticals = deviate_limit(sizes, level / sizes)
    return Steps(order, deviate(scores, sizes), criticals, np.minimum(sizes * p_values, 1))


def outlier_tests(values: Table, level: float = LEVEL, most: int | None = None) -> pd.DataFrame:
    """Test n values for outliers, on both sides, by Grubbs (1950), Dixon (1950) and Rosner (1983).

    Returns the lines `grubbs`, `dixon` and `esd`. Each has its `statistic`, `critical` value and `p_value`,
    the label of the `suspect` that these are about, and the labels of the `outliers` that it rejects. Dixon's
    line is empty past 30 values. The ESD looks for up to `most` outliers: by default a fifth of the values,
    from 1 to 10. Its line is its last `step` that rejects, or else the step that comes nearest.

    All three take the other values to be normal and independent. They reject too often if the values are
    skewed or coarsely rounded, and so does the ESD with several steps on fewer than about 25 values.

    >>> outlier_tests([10.1, 10.3, 10.2, 10.0, 11.6])["outliers"].to_dict()
    {'grubbs': [4], 'dixon': [4], 'esd': [4]}
    """
    column, labels = as_column(values, "An outlier test"), as_frame(values).index
    n, level = len(column), checked("level", level)
    if n < FEWEST_VALUES:
        raise InputError(f"An outlier test needs at least {FEWEST_VALUES} values, not {n}.")
    if most is not None and not (isinstance(most, Integral) and 1 <= most <= n - 2):
        raise InputError(f"most must be a whole number from 1 to {n - 2:,} for {n:,} values, not {most!r}.")
    # Equal values become exactly 0, and huge ones can be squared.
    column = column - np.sort(column)[n // 2]
    column /= np.abs(column).max() or 1
    steps = rosner_steps(column, most or usual_most(n), level)
    suspects = labels[steps.order[: len(steps.p_values)]].tolist()

    def line(step: int, statistic: float, critical: float, p_value: float) -> tuple[object, ...]:
        return (
            statistic,
            critical,
            p_value,
            suspects[: step + 1] if p_value < level else [],
            suspects[step],
            step + 1,
        )

    by_dixon = np.nan, np.nan, np.nan
    if n <= dixon.MOST_VALUES:
        ratio = float(dixon.ratio(column[steps.order]))
        by_dixon = ratio, dixon.critical(n, level), dixon.p_value(ratio, n)
    rejected = int(esd_count(steps.p_values < level))
    deciding, figures = rejected - 1 if rejected else int(steps.p_values.argmin()), np.array(steps[1:]).T
    return pd.DataFrame(
        [line(0, *figures[0]), line(0, *by_dixon), line(deciding, *figures[deciding])],
        pd.Index(["grubbs", "dixon", "esd"], name="test"),
        ["statistic", "critical", "p_value", "outliers", "suspect", "step"],
    )

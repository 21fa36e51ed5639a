"""Estimators of one column's location and scale, and the boxplot's rule for outliers."""

import math
from collections.abc import Callable

import numpy as np

from analysis.errors import InputError, find_name
from analysis.methods.matrix import Floats, Mask, Table, as_matrix
from analysis.methods.univariate.huber_equations import huber_locations, huber_scales
from analysis.methods.univariate.sorted_samples import SortedSamples
from analysis.parameters import DEFAULTS, checked

# Both make the estimate equal the standard deviation on normal data.
MAD_FACTOR = 1.4826
NORMAL_IQR = 1.349


def as_column(values: Table, method: str) -> Floats:
    """Return `values` as a flat array of finite numbers, or say why `method` cannot use them."""
    # An explorer calls an estimator hundreds of times, and building a DataFrame would cost more than it.
    is_flat = isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == np.float64
    if is_flat and len(values) and np.isfinite(values).all():
        return values
    matrix = as_matrix(values, method).values
    if matrix.shape[1] != 1:
        raise InputError(f"{method} takes one column of values, not {matrix.shape[1]}.")
    return matrix[:, 0]


def mean(values: Table) -> float:
    """Return the mean. One value can move it anywhere."""
    return float(as_column(values, "The mean").mean())


def median(values: Table) -> float:
    """Return the middle value, or the mean of the middle two."""
    return float(np.median(as_column(values, "The median")))


def trimmed_mean(values: Table, trim: float = DEFAULTS.trim) -> float:
    """Return the mean without the floor(trim n) lowest and as many highest values."""
    ascending = np.sort(as_column(values, "The trimmed mean"))
    dropped = math.floor(checked("trim", trim) * len(ascending))
    return float(ascending[dropped : len(ascending) - dropped].mean())


def huber(values: Table, huber_k: float = DEFAULTS.huber_k) -> float:
    """Return Huber's (1964) location with the scale held at the MAD. If that is 0, it is the median."""
    centre, centred = centred_and_sorted(as_column(values, "Huber's location"))
    sample, scale = SortedSamples.single(centred), np.array([mad(centred)])
    return centre + float(huber_locations(sample, scale, checked("huber_k", huber_k))[0])


def sd(values: Table) -> float:
    """Return the standard deviation, with divisor n - 1."""
    return float(_two_or_more(values, "The standard deviation").std(ddof=1))


def mad(values: Table) -> float:
    """Return 1.4826 times the median distance from the median. It is 0 if over half the values are equal."""
    column = as_column(values, "The MAD")
    return MAD_FACTOR * median(np.abs(column - median(column)))


def iqr(values: Table) -> float:
    """Return the distance between the linear quartiles, over 1.349."""
    lower, upper = np.quantile(as_column(values, "The IQR"), [0.25, 0.75])
    return float(upper - lower) / NORMAL_IQR


def huber_scale(values: Table, huber_k: float = DEFAULTS.huber_k) -> float:
    """Return the scale of Huber's (1964) Proposal 2. It is 0 where the MAD is.

    At the default `huber_k` it breaks down when about a quarter of the values are far out on one side.
    """
    return proposal_2(_two_or_more(values, "Huber's scale"), checked("huber_k", huber_k))[1]


def proposal_2(column: Floats, huber_k: float) -> tuple[float, float]:
    """Return Huber's joint location and scale. With `huber_k` at 1.5 it is Algorithm A of ISO 13528."""
    centre, centred = centred_and_sorted(column)
    sample = SortedSamples.single(centred)
    scale = huber_scales(sample, np.array([mad(centred)]), huber_k)
    return centre + float(huber_locations(sample, scale, huber_k)[0]), float(scale[0])


ESTIMATORS: dict[str, Callable[..., float]] = {
    "mean": mean,
    "median": median,
    "trimmed_mean": trimmed_mean,
    "huber": huber,
    "sd": sd,
    "mad": mad,
    "iqr": iqr,
    "huber_scale": huber_scale,
}
LOCATION = ("mean", "median", "trimmed_mean", "huber")
SCALE = ("sd", "mad", "iqr", "huber_scale")


def estimate(
    values: Table, name: str, trim: float = DEFAULTS.trim, huber_k: float = DEFAULTS.huber_k
) -> float:
    """Apply the estimator of this name to one column, with whichever of the two settings it takes.

    >>> estimate([10, 11, 12, 13, 90], "trimmed_mean", trim=0.2)
    12.0
    """
    name = find_name(name, ESTIMATORS, "estimator")
    settings = {"trimmed_mean": [trim], "huber": [huber_k], "huber_scale": [huber_k]}
    return ESTIMATORS[name](values, *settings.get(name, []))


def fences(values: Table, fence: float = DEFAULTS.fence) -> tuple[float, float]:
    """Return the limits that lie `fence` interquartile ranges beyond the linear quartiles."""
    lower, upper = np.quantile(as_column(values, "The IQR rule"), [0.25, 0.75])
    return _widened(lower, upper, fence)


def hinges(values: Table) -> tuple[float, float]:
    """Return Tukey's hinges: the medians of the lower and the upper half, which share a middle value."""
    ascending = np.sort(as_column(values, "A boxplot"))
    half = (len(ascending) + 1) // 2
    return median(ascending[:half]), median(ascending[-half:])


def boxplot_outliers(values: Table, fence: float = DEFAULTS.fence) -> Mask:
    """Mark the values that R's boxplot draws as points. Its box ends at Tukey's hinges, not the quartiles."""
    column = as_column(values, "A boxplot")
    low, high = _widened(*hinges(column), fence)
    return (column < low) | (column > high)


def skewness(values: Table) -> float:
    """Return the third central moment over the cubed standard deviation (divisor n - 1); 0 if constant."""
    column = as_column(values, "Skewness")
    if column.min() == column.max():
        return 0.0
    deviations = column - column.mean()
    deviations /= np.abs(deviations).max()  # Cubes of huge values would overflow.
    return float((deviations**2 * deviations).mean()) / sd(deviations) ** 3


def centred_and_sorted(column: Floats) -> tuple[float, Floats]:
    """Return a middle value, and the ascending values less it."""
    ascending = np.sort(column)
    centre = float(ascending[len(ascending) // 2])
    return centre, ascending - centre


def _two_or_more(values: Table, method: str) -> Floats:
    column = as_column(values, method)
    if len(column) < 2:
        raise InputError(f"{method} needs at least 2 values, but there is only 1.")
    return column


def _widened(lower: float, upper: float, fence: float) -> tuple[float, float]:
    margin = checked("fence", fence) * (upper - lower)
    return float(lower - margin), float(upper + margin)

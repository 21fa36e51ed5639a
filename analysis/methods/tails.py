"""Student's t distribution for a column of residuals, with its tails fitted to them.

The candidates lie on a grid of degrees of freedom, scales and skews. Each has a small share of contamination,
so that outliers cannot make the tails heavier. Their parameters are averaged by how well they fit.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.special import gammaln, stdtr

from analysis.methods.matrix import Floats, Positions

DF_GRID = np.array([2, 3, 4.5, 7, 14, 1000])  # the last is the normal distribution
_SCALE_STEP = 0.04  # in logarithms
_SCALES = np.r_[-28:-12:2, -12:12, 12:41:2]  # in steps; finest where a long column's scale can lie
_SKEWS = 3 * np.arange(-3, 4)  # in steps: how much wider the upper side is, and the lower narrower
_SKEW_SD = 0.12  # of the prior, in logarithms
_CONTAMINATION = 0.003  # more would shorten the tails of t(5) noise, and so make its p-values too small
_CONTAMINATION_SCALE = 12  # of the Cauchy distribution of that contamination
# This share of the residuals, or all but a few, lie within so many widths.
_MOST_ORDINARY = 0.93
_FEW = 5
_REACH = 4
_KNOTS = np.linspace(-8, 8, 161)  # asinh of the residual: even near 0, and logarithmic in the tails


def robust_sd(errors: Floats) -> float:
    """From the median size, unless most errors are nearly 0: then the larger ones must stay ordinary."""
    sizes = np.sort(np.abs(errors))
    last = len(errors) - 1
    by_median = sizes[(last + 1) // 2] / 0.6745
    by_upper_quartile = sizes[int(0.75 * last)] / 1.5
    by_upper_tail = sizes[int(0.85 * last)] / 3
    return float(max(by_median, by_upper_quartile, by_upper_tail))


def least_width(sizes: Floats) -> float:
    """Return the least scale that leaves most residuals ordinary. Too many outliers mean a poor fit."""
    last_ordinary = min(int(_MOST_ORDINARY * len(sizes)), len(sizes) - _FEW - 1)
    return float(np.sort(sizes)[max(last_ordinary, 0)]) / _REACH


def log_student_density(scores: Floats, df: Floats | float) -> Floats:
    peak = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df * np.pi) / 2
    return np.asarray(peak - (df + 1) / 2 * np.log1p(scores * scores / df))


def student_p_values(scores: Floats, df: Floats | float) -> Floats:
    return np.asarray(2 * stdtr(df, -np.abs(scores)))


def student_density(scores: Floats) -> Floats:
    """With 5 degrees of freedom: a distribution for values of which little is known."""
    return 0.3796 / (1 + scores * scores / 5) ** 3


def cauchy_density(scores: Floats, scale: float) -> Floats:
    return 1 / (np.pi * scale * (1 + (scores / scale) ** 2))


@dataclass(frozen=True)
class Tails:
    """Student's t, scaled by `below` and `above` on its two sides. By default it is the normal distribution.

    `seen` are the residuals that it was fitted to, sorted, and `rows` their rows. The `usual_spread` is the
    median of the spreads by which they were standardised.
    """

    df: float = float(DF_GRID[-1])
    below: float = 1.0
    above: float = 1.0
    seen: Floats = field(default_factory=lambda: np.empty(0))
    rows: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    usual_spread: float = 0.0

    def widths(self, residuals: Floats) -> Floats:
        return np.where(residuals < 0, self.below, self.above)


@cache
def _grid() -> tuple[Floats, Floats]:
    """Return the log prior by scale and skew, and the log density by knot and candidate."""
    steps = _SCALES[:, None, None] + _SKEWS[:, None] * np.where(_KNOTS > 0, 1, -1)
    residuals = np.sinh(_KNOTS)
    mean_width = (np.exp(_SCALE_STEP * _SCALES)[:, None] * np.cosh(_SCALE_STEP * _SKEWS))[..., None]
    widths = np.exp(_SCALE_STEP * steps)
    logs = log_student_density(residuals / widths, DF_GRID[:, None, None, None])
    mixture = (1 - _CONTAMINATION) * np.exp(np.maximum(logs, -300)) / mean_width
    mixture += _CONTAMINATION * cauchy_density(residuals, _CONTAMINATION_SCALE)
    log_scale_prior = np.log(np.gradient(_SCALES))  # flat, on an uneven grid
    log_skew_prior = -((_SCALE_STEP * _SKEWS / _SKEW_SD) ** 2) / 2
    log_densities = np.log(mixture).reshape(-1, len(_KNOTS)).T.copy()
    return log_scale_prior[:, None] + log_skew_prior, log_densities


def _counts_by_knot(residuals: Floats) -> Floats:
    """Share each residual between the two knots around it (linear binning)."""
    places = (np.arcsinh(residuals) - _KNOTS[0]) / (_KNOTS[1] - _KNOTS[0])
    places = np.minimum(np.maximum(places, 0), len(_KNOTS) - 1.001)
    upper_shares, lower_knots = np.modf(places)
    lower_knots = lower_knots.astype(np.intp)
    at_lower = np.bincount(lower_knots, 1 - upper_shares, len(_KNOTS))
    at_upper = np.bincount(lower_knots + 1, upper_shares, len(_KNOTS))
    return np.asarray(at_lower + at_upper)


@dataclass(frozen=True)
class Likelihoods:
    """For each of DF_GRID: how well it fits some residuals, and the logarithms of its scale and skew."""

    logs: Floats
    scales: Floats
    skews: Floats

    @classmethod
    def of(cls, residuals: Floats, weight: float = 1.0) -> "Likelihoods":
        """The residuals' robust SD is about 1. Each counts as `weight` of an independent one."""
        counts = _counts_by_knot(residuals)
        log_prior, log_densities = _grid()
        occupied = np.flatnonzero(counts)
        span = slice(occupied[0], occupied[-1] + 1)
        log_likelihoods = weight * counts[span] @ log_densities[span]
        # The axes are the degrees of freedom, the scale and the skew.
        log_posterior = log_likelihoods.reshape(-1, *log_prior.shape) + log_prior
        peaks = log_posterior.max(axis=(1, 2))
        posterior = np.exp(np.maximum(log_posterior - peaks[:, None, None], -50))
        totals = posterior.sum(axis=(1, 2))
        scale_sums = posterior.sum(axis=2) @ _SCALES
        skew_sums = posterior.sum(axis=1) @ _SKEWS
        return cls(
            logs=peaks + np.log(totals),
            scales=_SCALE_STEP * scale_sums / totals,
            skews=_SCALE_STEP * skew_sums / totals,
        )

    def posterior(self, prior: Floats) -> Floats:
        """Return the posterior probability of each of DF_GRID."""
        weights = np.exp(self.logs - self.logs.max()) * prior
        return weights / weights.sum()

    def tails(self, prior: Floats, belief: float = 1.0) -> Tails:
        """Average the candidates, given a prior over DF_GRID. A `belief` below 1 leans to normal tails."""
        # Heaviness is one over the degrees of freedom. Take its root mean square.
        heaviness = np.sqrt(self.posterior(prior) @ DF_GRID**-2.0)
        heaviness = max(belief * heaviness, 1 / DF_GRID[-1])
        scale = np.interp(-heaviness, -1 / DF_GRID, self.scales)
        skew = np.interp(-heaviness, -1 / DF_GRID, self.skews)
        return Tails(
            df=float(1 / heaviness), below=float(np.exp(scale - skew)), above=float(np.exp(scale + skew))
        )

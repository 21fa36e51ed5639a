"""Each value against the other replicates of its sample, with a spread that all samples lend.

The noise's variance follows a smooth trend in the samples' level. Each sample's own variance is shrunk to
that trend, by as much as the samples agree (Smyth 2004).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, stdtr

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import Transform

# What the trend may be worth, in replicates, and what each choice must gain in log-likelihood.
_FREEDOM_PRICES = {2: 4.0, 4: 3.0, 8: 2.0, 20: 1.0, 100: 0.0}
_FIRST_FREEDOM = 20  # for finding the strays, which must not pass for noisy samples
_TREND_SD = 1.0  # of the prior: how far the log variance moves over one SD of the level
_TREND_PRICE = 2.0
_MOST_SAMPLES = 3_000  # to learn the trend from
_STEPS, _ROUNDS = 8, 3
_FAR = 7  # typical deviations from its sample's median, for a value to start out as a stray
_STRAY_P = 0.002  # a replicate this improbable neither predicts the others nor tells of the noise


@dataclass(frozen=True)
class Replicated:
    """Each value's Student law on the scale of `transform`. It is NaN without a replicate."""

    transform: Transform
    centres: Floats
    spreads: Floats
    freedoms: Floats
    scores: Floats
    peers: Floats  # how many replicates predict it


@dataclass(frozen=True)
class _Samples:
    """By sample, on one scale. `rounding` is the variance that the last digit alone gives."""

    sizes: Floats
    means: Floats
    squares: Floats
    rounding: Floats
    log_slopes: Floats

    @classmethod
    def of(
        cls, values: Floats, codes: Positions, kept: Mask, transform: Transform, step: float
    ) -> "_Samples":
        count, points, codes = codes.max() + 1, transform(values[kept]), codes[kept]
        sizes = np.bincount(codes, minlength=count).astype(float)
        means = np.bincount(codes, points, count) / sizes
        slopes = transform.slope(transform.inverse(means))
        squares = np.bincount(codes, (points - means[codes]) ** 2, count)
        return cls(sizes, means, squares, (step * slopes) ** 2 / 12, np.log(slopes))


@dataclass(frozen=True)
class _Noise:
    """By sample: the trend's variance, and the degrees of freedom that it is worth."""

    variances: Floats
    freedoms: Floats
    log_likelihood: float


def _trend_terms(samples: _Samples, transform: Transform, known: Positions) -> Floats:
    """A constant, the level, and its logarithm. Past the bulk of the `known` samples the trend is flat."""
    levels = transform.inverse(samples.means)
    levels = np.clip(levels, *np.quantile(levels[known], [0.01, 0.99]))
    terms = [levels, np.log(levels)] if levels[known].min() > 0 else [levels]
    scaled = [(term - term[known].mean()) / (term[known].std() + 1e-300) for term in terms]
    return np.nan_to_num(np.array([np.ones(len(levels)), *scaled]))


def _fit_noise(samples: _Samples, terms: Floats, known: Positions, freedom: int) -> _Noise:
    """Fisher scoring for variances that follow an F law about the trend."""
    own, df = terms[:, known], samples.sizes[known] - 1
    observed = samples.squares[known] / df + samples.rounding[known] / 2
    prior = np.diag(np.r_[0, np.full(len(terms) - 1, _TREND_SD**-2)])
    coefficients = np.linalg.solve(own @ own.T + 5 * prior, own @ np.log(observed))
    covariance = np.linalg.inv((own * df / 2 * freedom / (freedom + df + 2)) @ own.T + prior)
    for _ in range(_STEPS):
        ratios = observed / np.exp(coefficients @ own)
        slopes = df / 2 * ((freedom + df) * ratios / (freedom + df * ratios) - 1)
        step = covariance @ (own @ slopes - prior @ coefficients)
        coefficients += step / max(np.abs(step).max(), 1)
    logs = coefficients @ own
    likelihoods = (
        gammaln((freedom + df) / 2)
        - gammaln(freedom / 2)
        + df * (samples.log_slopes[known] - (logs + np.log(freedom)) / 2)
        - (freedom + df) / 2 * np.log1p(df * observed / np.exp(logs) / freedom)
    )
    doubt = np.einsum("ij,ij->j", terms, covariance @ terms) / 2  # as the reciprocal of degrees of freedom
    prices = _FREEDOM_PRICES[freedom] + _TREND_PRICE * (len(terms) > 1)
    total = likelihoods.sum() - coefficients @ prior @ coefficients / 2 - prices
    return _Noise(np.exp(coefficients @ terms), 1 / (1 / freedom + doubt), float(total))


def _left_out(
    values: Floats, codes: Positions, kept: Mask, transform: Transform, samples: _Samples, noise: _Noise
) -> Replicated:
    points, sizes = transform(values), samples.sizes[codes]
    peers = np.where(sizes - kept > 0, sizes - kept, np.nan)
    errors = (points - samples.means[codes]) * sizes / peers
    squares = np.maximum(samples.squares[codes] - np.where(kept, errors**2 * peers / sizes, 0), 0)
    freedoms = noise.freedoms[codes] + peers - 1
    variances = ((noise.freedoms * noise.variances)[codes] + squares) / freedoms + samples.rounding[codes]
    spreads = np.sqrt(variances * (1 + 1 / peers))
    return Replicated(transform, points - errors, spreads, freedoms, errors / spreads, peers)


def judge_replicates(
    values: Floats,
    codes: Positions,
    is_peer: Mask,
    is_trusted: Mask,
    transforms: list[Transform],
    step: float,
) -> Replicated | None:
    """Judge `values`, whose samples `codes` number from 0, on the likeliest of `transforms`.

    Only rows that are `is_peer` predict others, and only samples with trusted rows tell of the noise.
    `step` is the distance between neighbouring values. Returns None unless three samples have replicates.
    """
    is_peer = is_peer & ~np.isnan(values)
    points = pd.Series(np.where(is_peer, transforms[-1](values), np.nan))
    deviations = (points - points.groupby(codes).transform("median")).abs().to_numpy()
    kept = is_peer & (deviations <= _FAR * np.median(deviations[deviations > 0]))
    is_telling, judged = np.bincount(codes, is_peer & is_trusted) > 1, None
    for turn in range(_ROUNDS):
        known = np.flatnonzero(is_telling & (np.bincount(codes, kept) > 1))
        kept |= is_peer & (np.bincount(codes, kept)[codes] < 2)  # either of two may be the stray
        if len(known := known[:: 1 + len(known) // _MOST_SAMPLES]) < 3:
            break
        fits = []
        for transform in transforms:
            samples = _Samples.of(values, codes, kept, transform, step)
            terms = _trend_terms(samples, transform, known)
            for own in (terms[:1], terms):
                fits.append((transform, samples, own, _fit_noise(samples, own, known, _FIRST_FREEDOM)))
        transform, samples, terms, noise = max(fits, key=lambda fit: fit[-1].log_likelihood)
        if turn == _ROUNDS - 1:
            noises = (_fit_noise(samples, terms, known, freedom) for freedom in _FREEDOM_PRICES)
            noise = max(noises, key=lambda each: each.log_likelihood)
        judged = _left_out(values, codes, kept, transform, samples, noise)
        sizes = np.nan_to_num(np.abs(judged.scores))
        is_stray = (sizes > 3) & is_peer
        is_stray[is_stray] = 2 * stdtr(judged.freedoms[is_stray], -sizes[is_stray]) < _STRAY_P
        worst = pd.Series(sizes * kept).groupby(codes).transform("max").to_numpy()
        kept = is_peer & ~(is_stray & (~kept | (sizes >= 0.999 * worst)))
    return judged

"""P-values from a distribution that is fitted to the training rows, of which few are outliers."""

import numpy as np
from scipy.special import ndtri, stdtr

from analysis.methods.matrix import Floats, Mask
from analysis.methods.regression.prediction_errors import predict

_LEAST_SPREAD = 1e-3  # of a logarithm
# A few parts may outweigh the rest, and lengthen the tail. Set on the clean tables of the benchmark.
_MOST_DF = 15
_SHARES = [0.1, 0.5, 0.7]  # The highest three rows in ten may be outliers.
_GUMBEL_QUANTILES = -np.log(-np.log(_SHARES))
_QUANTILE_EFFICIENCY = 0.6


def normal_tail(values: Floats, is_training: Mask) -> Floats:
    """Return each value's chance of being so high, for a sum of many small parts."""
    deviations = values - np.median(values[is_training])
    scale = float(np.median(np.abs(deviations[is_training]))) / ndtri(0.75)
    prediction = predict(np.ones((1, len(values))), deviations, scale, _LEAST_SPREAD, learn_from=is_training)
    return stdtr(1 / (1 / prediction.df + 1 / _MOST_DF), -prediction.errors / prediction.spreads)


def gumbel_tail(values: Floats, is_training: Mask) -> Floats:
    """Return each value's chance of being so high, for the logarithm of the largest of many parts."""
    low, middle, high = np.quantile(values[is_training], _SHARES)
    spread = max((high - low) / (_GUMBEL_QUANTILES[2] - _GUMBEL_QUANTILES[0]), _LEAST_SPREAD)
    excess = np.maximum((values - middle) / spread + _GUMBEL_QUANTILES[1], 0)
    # An exponential tail whose spread is estimated becomes a power law, as the normal becomes Student's.
    df = _QUANTILE_EFFICIENCY * is_training.sum()
    return -np.expm1(-((1 + excess / df) ** -df))

"""Plots of a robust regression."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analysis.plots.ellipses import LOOKS
from analysis.plots.points import scatter
from analysis.plots.style import FAINT


def outlier_map(ax: Axes, diagnostics: pd.DataFrame, flagged: ArrayLike, labels: Any = None) -> Axes:
    """Draw each row's robust `residual` against the robust `distance` of its predictors."""
    ax.axhline(0, color=FAINT, linewidth=0.8)
    scatter(ax, diagnostics["distance"], diagnostics["residual"], flagged, labels)
    ax.set(xlabel="Robust distance of the predictors", ylabel="Standardised residual")
    return ax


def residuals_by_fit(
    ax: Axes, fitted: ArrayLike, residuals: ArrayLike, flagged: ArrayLike, labels: Any = None
) -> Axes:
    """Draw residuals against fitted values, where a curve or a funnel shows."""
    ax.axhline(0, color=FAINT, linewidth=0.8)
    scatter(ax, fitted, residuals, flagged, labels)
    ax.locator_params(axis="x", nbins=5)
    return ax


def both_lines(ax: Axes, x: pd.Series, least_squares: pd.Series, robust: pd.Series) -> Axes:
    """Draw two lines, each an intercept and a slope, over the range of `x`."""
    across = np.array([x.min(), x.max()])
    for name, look, (intercept, slope) in zip(
        ("Least squares", "Robust"), LOOKS.values(), (least_squares, robust), strict=True
    ):
        ax.plot(across, intercept + slope * across, label=name, **look)
    return ax

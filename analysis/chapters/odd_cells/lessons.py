"""Forty made-up pupils, and the pictures that explain odd cells."""

import numpy as np
import pandas as pd

from analysis.methods.cutoffs import chi_square_cutoff
from analysis.methods.mcd.estimate import mcd
from analysis.notebook.page import show_figure
from analysis.parameters import DEFAULTS
from analysis.phrases import percent
from analysis.plots.ellipses import tolerance_ellipses, write_beside
from analysis.plots.points import scatter
from analysis.plots.style import FAINT, ROBUST, canvas

SLIPPED = 0  # the pupil whose arm span was mistyped


def forty_pupils() -> pd.DataFrame:
    """Height, arm span and foot length in cm. The first pupil's span of 158 was typed as 185."""
    height, span, foot = np.random.default_rng(8).normal(size=(3, 40))
    height = 172 + 9 * height
    pupils = pd.DataFrame({"height": height, "span": height + 3 * span, "foot": 0.15 * height + 0.8 * foot})
    pupils.loc[SLIPPED] = 159, 185, 23.6
    return pupils.round({"height": 0, "span": 0, "foot": 1})


def show_broken_ellipses(soil: pd.DataFrame) -> None:
    views = {
        "Skew": ["MnO_B", "TiO2_B"],
        "Uneven spread": ["Fe2O3_B", "MgO_B"],
        "A second kind": ["SiO2_B", "Al2O3_B"],
    }
    cutoff = chi_square_cutoff(2, DEFAULTS.row_level)
    figure, axes = canvas(1, len(views), height=2.4)
    for ax, (trouble, (x, y)) in zip(axes, views.items(), strict=True):
        fit = mcd(soil[[x, y]])
        outside = fit.squared_distances > cutoff
        scatter(ax, soil[x], soil[y], outside)
        tolerance_ellipses(ax, {"Robust": fit}, [x, y], cutoff)
        ax.set(title=f"{trouble}: {outside.mean():.0%} outside", xlabel=f"{x} (%)", ylabel=f"{y} (%)")
    show_figure(
        figure,
        "Three pairs of the soil's oxides, each with its own robust ellipse, which should leave out "
        f"{percent(DEFAULTS.row_level)} of the rows.",
        "Three scatter plots in which many points trail out of an ellipse.",
    )


def show_hidden_slip(pupils: pd.DataFrame) -> None:
    honest, slipped = pupils.drop(SLIPPED), pupils.loc[SLIPPED]
    heights = np.array([pupils["height"].min() - 2, pupils["height"].max() + 2])
    line = np.polynomial.Polynomial.fit(honest["height"], honest["span"], 1)
    bands = {
        "Given nothing": (np.full(2, honest["span"].mean()), honest["span"].std()),
        "Given the height": (line(heights), (honest["span"] - line(honest["height"])).std(ddof=2)),
    }
    figure, axes = canvas(1, 2, height=2.7, sharey=True)
    for ax, (title, (centre, spread)) in zip(axes, bands.items(), strict=True):
        ax.fill_between(
            heights, centre - 2 * spread, centre + 2 * spread, color=FAINT, alpha=0.5, linewidth=0
        )
        ax.plot(heights, centre, color=ROBUST)
        scatter(ax, pupils["height"], pupils["span"], pupils.index == SLIPPED)
        write_beside(ax, slipped[["height", "span"]], f"{slipped['span']:.0f}")
        ax.set(title=title, xlabel="Height (cm)")
    axes[0].set_ylabel("Arm span (cm)")
    show_figure(
        figure,
        "The same forty pupils twice. Each band reaches two SDs either side of the span that we expect. The "
        "mistyped span, the diamond, is inside the left band and far outside the right one.",
        "Two scatter plots of arm span against height, with a wide level band and a narrow sloping one.",
    )

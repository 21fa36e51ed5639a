"""The made-up tables and the fixed figures of the chapter on compositions and maps."""

import numpy as np
import pandas as pd

from analysis.chapters.compositions.survey import TwoViews
from analysis.chapters.mahalanobis.peat import BURNT_AWAY, soil_and_loss
from analysis.notebook.page import say, show_figure, show_table
from analysis.notebook.source import open_source
from analysis.phrases import percent
from analysis.plots.points import scatter
from analysis.plots.style import ROBUST, canvas

HOT_SPOT = 12
LIMIT = 0.01  # of the made-up trace, in per cent


def buckets(sand_spread: float = 0.7) -> pd.DataFrame:
    """Grams of sand, silt and clay in 100 buckets, all independent. The spreads are SDs of logarithms."""
    logs = np.random.default_rng(6).normal(size=(100, 3)) * [sand_spread, 0.15, 0.15]
    return pd.DataFrame([600, 250, 150] * np.exp(logs), columns=["sand", "silt", "clay"])


def transect() -> pd.DataFrame:
    """Nickel along a road that climbs onto richer rock, with one hot spot on the poor side."""
    km = np.arange(60.0)
    nickel = 20 + 40 / (1 + np.exp((32 - km) / 5)) + np.random.default_rng(1).normal(0, 1.5, len(km))
    nickel[HOT_SPOT] = 42
    return pd.DataFrame({"km": km, "nickel": nickel})


def show_transect(road: pd.DataFrame, nearby: np.ndarray) -> None:
    figure, ax = canvas(height=2.1)
    scatter(ax, road["km"], road["nickel"], road.index == HOT_SPOT)
    ax.plot(road["km"], nearby, color=ROBUST, linewidth=1)
    ax.set(xlabel="Distance along the road (km)", ylabel="Nickel (mg/kg)")
    show_figure(
        figure,
        "The orange sample is near the middle of all the values, and twice what its neighbours suggest (the "
        "line). It does not bend that line, since the midmean drops it.",
        "Nickel rises smoothly along a road, and one early sample lies far above the curve.",
    )


def show_stand_ins() -> None:
    """What one non-detect does to a log-ratio, by what is written in its place."""
    stand_ins = pd.Series({"The limit": LIMIT, "Half the limit": LIMIT / 2, "A tiny number": 1e-6})
    table = pd.DataFrame(
        {"Trace (%)": stand_ins, "Sum (%)": 70 + stand_ins, "ln(major / trace)": np.log(70 / stand_ins)}
    )
    show_table(
        table.rename_axis("Stand-in"),
        f"A major part of 70% beside a trace below a limit of {LIMIT}%. The stand-in is nothing to the "
        "sum, and everything to the ratio.",
        dict(zip(table.columns, (".6f", ".2f", ".1f"), strict=True)),
    )
    shares = open_source().everything.filter(like="_B").apply(lambda cells: (cells == cells.min()).mean())
    say(
        "The study's survey has this trouble. Of its {all} measurements, {stacked} have over half of their "
        "samples at one lowest value, and {worst} has {share}. Its six oxides have few such values.",
        all=len(shares),
        stacked=int((shares > 0.5).sum()),
        worst=shares.idxmax(),
        share=percent(round(shares.max(), 2)),
    )


def say_soil(views: TwoViews) -> None:
    """Read the study's two views as kinds of soil."""
    (soil, loss), by = soil_and_loss(), views.marked
    amounts, ratios, is_peat = (
        by["Amounts"] & ~by["Log-ratios"],
        ~by["Amounts"] & by["Log-ratios"],
        loss > BURNT_AWAY,
    )
    say(
        "These are kinds of soil. Those that only the amounts mark have more iron, and typically lose "
        "{lost}% on ignition, against {usual}% in the unmarked: they are heavier or more "
        "organic. Those that only the ratios mark are mostly sands, with {silica}% silica. "
        "Their other oxides are all small, so they differ little as amounts, however much as ratios. "
        "In {at_floor} of them MgO is at its lowest value, {floor}%, which looks like a stand-in for a "
        "non-detect: so large a ratio says as much about the laboratory as about the soil.\n\nOf the "
        "{peats} samples that lose over half their weight, the amounts mark {by_amounts} and the ratios "
        "{by_ratios}: any others are ordinary mineral matter, thinned by peat.",
        lost=loss[amounts].median(),
        usual=loss[~by.any(axis=1)].median(),
        silica=soil["SiO2_B"][ratios].median(),
        at_floor=(soil["MgO_B"][ratios] == soil["MgO_B"].min()).sum(),
        floor=soil["MgO_B"].min(),
        peats=is_peat.sum(),
        by_amounts=by["Amounts"][is_peat].sum(),
        by_ratios=by["Log-ratios"][is_peat].sum(),
    )

"""The lessons of the chapter on small samples. Each simulation has a seed of its own."""

import numpy as np
import pandas as pd

from analysis import bundled_files
from analysis.methods.grubbs import esd_count
from analysis.methods.matrix import Floats, Mask
from analysis.methods.small_samples import dixon
from analysis.methods.small_samples.outlier_tests import LEVEL, outlier_tests, rosner_steps, usual_most
from analysis.notebook.page import record, say, show_figure, show_table
from analysis.phrases import percent
from analysis.plots.small_samples import dot_plot
from analysis.plots.style import canvas

SAMPLES = 10_000
READINGS = (10.0, 10.1, 10.2, 10.3, 10.9)
_BLUNDER = 10  # SDs
_ROUNDING = 0.5  # SDs


def show_readings(readings: Floats) -> None:
    grubbs = next(outlier_tests(readings).itertuples())
    figure, ax = canvas(height=1.3)
    dot_plot(ax, readings, [], grubbs.critical).set(xlabel="Lead (mg/kg)", ylim=(-1, 1))
    show_figure(
        figure,
        "Five replicates, and their mean (the line). Grubbs' test rejects a value outside the band. The "
        "suspect has widened the band, and drawn it its own way.",
        "Four dots close together and a fifth to their right, just inside a shaded band.",
    )


def show_tests(values: Floats) -> None:
    tests = outlier_tests(values).rename({"grubbs": "Grubbs", "dixon": "Dixon", "esd": "ESD"})
    table = tests[["statistic", "critical", "p_value"]].set_axis(["Statistic", "Critical value", "p"], axis=1)
    show_table(
        table.rename_axis("Test").iloc[:2], "Both tests on the five replicates, two-sided at 5%.", ".3f"
    )


def rejections(samples: Floats) -> dict[str, Mask]:
    """Mark the samples, one to a row, from which each test rejects a value."""
    n = samples.shape[1]
    steps = rosner_steps(samples, usual_most(n))
    ratios = dixon.ratio(np.take_along_axis(samples, steps.order, axis=1))
    passes = steps.p_values < LEVEL
    return {"Grubbs": passes[:, 0], "Dixon": ratios > dixon.critical(n, LEVEL), "ESD": esd_count(passes) > 0}


def _good_values_lost(samples: Floats, blunders: int) -> dict[str, float]:
    """The share of samples in which each habit rejects a value other than the first `blunders`."""
    steps = rosner_steps(samples, 3)
    passes, is_good = steps.p_values < LEVEL, steps.order[:, :3] >= blunders
    rejected = {
        "Grubbs' test, once": passes[:, 0],
        "Grubbs' test, and Dixon's if that rejects nothing": passes[:, 0] | rejections(samples)["Dixon"],
        "Grubbs' test again after each rejection": passes.cumprod(axis=1).sum(axis=1),
        "The ESD, for up to two": esd_count(passes[:, :2]),
        "The ESD, for up to three": esd_count(passes),
    }
    return {
        habit: float((is_good & (np.arange(3) < many[:, None])).any(axis=1).mean())
        for habit, many in rejected.items()
    }


def show_testing_again(n: int) -> None:
    clean = np.random.default_rng(1).normal(size=(SAMPLES, n))
    spoilt = clean + _BLUNDER * (np.arange(n) == 0)
    lost = pd.DataFrame(
        {"All good": _good_values_lost(clean, 0), "One blunder": _good_values_lost(spoilt, 1)}
    )
    show_table(
        lost.rename_axis("Habit"),
        f"How often a good value is rejected, in {SAMPLES:,} normal samples of {n}: as they are, and with "
        f"one value moved by {_BLUNDER} SDs. Every single test is at {percent(LEVEL)}. Chance moves a share "
        "by up to half a point.",
        ".1%",
    )
    record(good_values_lost=lost)


def show_skew() -> None:
    random, shares = np.random.default_rng(2), {}
    for n in (5, 10, 25):
        normal = random.normal(size=(SAMPLES, n))
        for shape, samples in {"Normal": normal, "Skewed": np.exp(normal / 2)}.items():
            shares[f"{shape}, {n} values"] = {
                test: marks.mean() for test, marks in rejections(samples).items()
            }
    table = pd.DataFrame(shares).T.sort_index(key=lambda names: names.str[0], kind="stable")
    show_table(
        table.rename_axis("Samples"),
        f"How often each test at {percent(LEVEL)} rejects a value, in {SAMPLES:,} samples without any "
        f"error. The skewed ones are lognormal: their logarithms are normal, with an SD of 0.5.",
        ".1%",
    )
    record(false_alarms=table)


def rounded_triplicates() -> Floats:
    """Clean triplicates, read to half of their SD. Those with three equal readings are left out."""
    samples = _ROUNDING * np.round(np.random.default_rng(3).normal(20, 1, (2_000, 3)) / _ROUNDING)
    return samples[np.ptp(samples, axis=1) > 0]


def trial() -> pd.DataFrame:
    return pd.read_csv(bundled_files.COOP)


def say_hidden_laboratory(cells: pd.DataFrame) -> None:
    worst = cells.loc[cells["z"].idxmax()].to_dict()
    labs = cells["lab"].nunique()
    say(
        "Compare the two scores of {lab} on {material}. Its z is {z:.1f}, but its h is only {h:.2f}. With "
        "{labs} laboratories no h can pass {ceiling:.2f}, for the same reason that G has a ceiling. Yet z "
        "is no cure for so small a trial: on {unclipped} of the {materials} materials, Algorithm A finds no "
        "mean far enough out to pull in. It is the pattern that singles {lab} out, with the highest mean on "
        "{highest} of them.",
        labs=labs,
        ceiling=(labs - 1) / labs**0.5,
        unclipped=(cells["z"].abs().groupby(cells["material"]).max() < 1.5).sum(),
        materials=cells["material"].nunique(),
        highest=(cells["lab"][cells.groupby("material")["mean"].idxmax()] == worst["lab"]).sum(),
        **worst,
    )

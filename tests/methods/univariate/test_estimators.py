import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import brentq

from analysis import InputError
from analysis.methods.univariate.estimators import (
    ESTIMATORS,
    LOCATION,
    SCALE,
    boxplot_outliers,
    estimate,
    fences,
    hinges,
    skewness,
)


def test_soil_matches_r(soil, reference):
    expected = reference["soil"]["sensitivity"]
    assert list(expected["estimators"]) == list(ESTIMATORS) == [*LOCATION, *SCALE]
    for name, answers in expected["estimators"].items():
        assert estimate(soil[expected["column"]], name) == pytest.approx(answers["estimate"], rel=1e-10)
    assert {name: boxplot_outliers(soil[name]).sum() for name in soil} == reference["soil"][
        "boxplot_outliers"
    ]


@pytest.mark.parametrize("table", ["hbk", "wood", "stackloss", "starsCYG"])
def test_classic_tables_match_r(oracle, table):
    expected = json.loads((oracle / "methods.json").read_text())[table]
    for column, values in pd.read_csv(oracle / f"{table}.csv").items():
        assert list(np.flatnonzero(boxplot_outliers(values)) + 1) == expected["boxplot_outliers"][column]
        for name, answer in expected["estimates"][column].items():
            tolerance = 1e-3 if name == "huber_scale" else 1e-9  # MASS::hubers stops after 30 steps.
            assert estimate(values, name) == pytest.approx(answer, rel=tolerance), (column, name)


@pytest.mark.parametrize("huber_k", [0.3, 1.0, 1.5, 4.0])
@pytest.mark.parametrize("n", [2, 3, 4, 9, 50, 1001])
def test_hubers_estimates_solve_their_equations(n, huber_k):
    def pull(location, scale):
        return np.clip((values - location) / scale, -huber_k, huber_k)

    expected_square = stats.chi2.cdf(huber_k**2, 3) + huber_k**2 * stats.chi2.sf(huber_k**2, 1)
    for seed in range(5):
        values = np.random.default_rng(seed).standard_cauchy(n) ** 2
        location = estimate(values, "huber", huber_k=huber_k)
        assert pull(location, estimate(values, "mad")).mean() == pytest.approx(0, abs=1e-10)
        scale = estimate(values, "huber_scale", huber_k=huber_k)
        location = brentq(lambda mu, s=scale: pull(mu, s).sum(), values.min(), values.max(), xtol=1e-15)
        assert (pull(location, scale) ** 2).sum() == pytest.approx((n - 1) * expected_square, rel=1e-8)


@pytest.mark.parametrize("values", [[10, 11, 12, 13, 90], [1, 2, 3, 50]])
def test_hubers_location_is_bounded(values):
    location = estimate(values, "huber")
    assert np.median(values) <= location < values[-2] + 1
    assert estimate([*values[:-1], 1e300], "huber") == pytest.approx(location)


@pytest.mark.parametrize("values", [[4] * 8 + [3, 6, 50], [0] * 17 + [1, 1, 400], [7, 7]])
def test_a_zero_mad_gives_the_median_and_a_zero_scale(values):
    assert [estimate(values, name) for name in ("mad", "huber", "huber_scale")] == [0, values[0], 0]


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("unit", [-3, 1e-100, 1e100])
def test_estimates_follow_units_and_ignore_order(name, unit):
    rng = np.random.default_rng(0)
    values = rng.gamma(2, size=41)
    expected = unit * (estimate(values, name) + 5) if name in LOCATION else abs(unit) * estimate(values, name)
    assert estimate(unit * (rng.permutation(values) + 5), name) / expected == pytest.approx(1, rel=1e-12)


def test_fences_use_quartiles_and_the_boxplot_uses_hinges():
    values = [1, 2, 3, 4, 5, 9]
    assert fences(values) == (2.25 - 3.75, 4.75 + 3.75)
    assert hinges(values) == (2, 5)
    assert not boxplot_outliers(values).any()
    assert boxplot_outliers(values, fence=1).tolist() == [False] * 5 + [True]


def test_skewness(soil):
    assert [round(skewness(soil[name]), 2) for name in ("Al2O3_B", "SiO2_B", "MnO_B")] == [-0.24, -1.94, 3.06]
    assert skewness(soil.MgO_B * 1e200) == pytest.approx(stats.skew(soil.MgO_B) * (767 / 768) ** 1.5)
    assert skewness([0.1] * 3) == 0


@pytest.mark.parametrize(
    ("values", "name", "options", "message"),
    [
        ([1, 2], "hubre", {}, "Did you mean 'huber'"),
        ([1, 2], "trimmed_mean", {"trim": 0.5}, "trim must be"),
        ([1, 2], "huber", {"huber_k": 0}, "huber_k must be"),
        ([1], "sd", {}, "at least 2 values"),
        ([], "mean", {}, "empty"),
        (["a"], "mean", {}, "needs numbers"),
        (np.eye(2), "median", {}, "one column"),
        (np.array([1, np.nan]), "mad", {}, "missing at index 1"),
    ],
)
def test_refusals_name_the_cause(values, name, options, message):
    with pytest.raises(InputError, match=message):
        estimate(values, name, **options)

from functools import partial

import numpy as np
import pytest

from analysis import InputError, sensitivity_curve
from analysis.methods.univariate.estimators import ESTIMATORS, estimate

SAMPLES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n),
    "tied": lambda rng, n: rng.integers(3, size=n).astype(float),
    "half equal": lambda rng, n: np.append(np.zeros(n // 2), rng.normal(size=n - n // 2)),
    "constant": lambda rng, n: np.full(n, 0.1),
}


def test_soil_matches_r(soil, reference):
    expected = reference["soil"]["sensitivity"]
    for name, answers in expected["estimators"].items():
        curve = sensitivity_curve(soil[expected["column"]], expected["points"], name)
        assert list(curve.index) == expected["points"]
        np.testing.assert_allclose(curve, answers["curve"], rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_shortcuts_equal_recomputing(kind, name):
    for n, settings in [*((n, {}) for n in (2, 3, 4, 9, 10, 101)), (19, {"trim": 0.45, "huber_k": 0.7})]:
        rng = np.random.default_rng(n)
        values = SAMPLES[kind](rng, n)
        points = [-1e4, *rng.normal(size=3), *values[:2], np.median(values), values.max(), 50]
        recomputed = sensitivity_curve(values, points, partial(estimate, name=name, **settings))
        np.testing.assert_allclose(
            sensitivity_curve(values, points, name, **settings), recomputed, 1e-9, 1e-9
        )


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_offset_costs_no_digits(name):
    values, points = np.random.default_rng(0).integers(1000, size=5000), np.array([-500, 431, 2000])
    shifted = sensitivity_curve(values + 1e14, points + 1e14, name)
    np.testing.assert_allclose(shifted, sensitivity_curve(values, points, name), rtol=1e-8)


@pytest.mark.parametrize("name", ["median", "trimmed_mean", "huber", "mad", "iqr", "huber_scale"])
def test_robust_curves_ignore_how_far_an_outlier_is(name):
    values = np.random.default_rng(0).normal(size=60)
    near = sensitivity_curve([-99, *values, 99], [-50, 0.3, 50], name)
    far = sensitivity_curve([-1e15, *values, 1e200], [-1e200, 0.3, 1e15], name)
    np.testing.assert_allclose(far, near, rtol=1e-10)


def test_any_function_will_do_and_cannot_change_the_values():
    def largest(values):
        values.sort()
        return values[-1]

    values = np.array([3.0, 1.0, 2.0])
    assert sensitivity_curve(values, [0, 10], largest).tolist() == [0, 28]
    assert values.tolist() == [3, 1, 2]


def test_one_value_and_one_point():
    assert [sensitivity_curve([2], 6, name).item() for name in ("mean", "median", "huber")] == [4, 4, 4]
    for name in ("sd", "huber_scale"):
        with pytest.raises(InputError, match="at least 2 values"):
            sensitivity_curve([2], 6, name)


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="Did you mean 'median'"):
        sensitivity_curve([1, 2], [0], "medain")
    with pytest.raises(InputError, match="points must be finite"):
        sensitivity_curve([1, 2], [np.inf], "mean")
    with pytest.raises(InputError, match="missing at index 1"):
        sensitivity_curve([1, np.nan], [0], "mean")

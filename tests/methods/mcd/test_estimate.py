import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from analysis import InputError, bundled_files, mcd
from analysis.methods.cutoffs import chi_square_cutoff

ORACLE = Path(__file__).parents[2] / "oracle"
R_ANSWERS = json.loads((ORACLE / "mcd.json").read_text())


def normal(n, p, seed=0):
    return np.random.default_rng(seed).normal(size=(n, p))


def test_soil_matches_r(soil, reference):
    expected = reference["soil"]["mcd"]
    fit = mcd(soil, expected["coverage"])
    assert fit.h == fit.support.sum() == expected["h"]
    assert fit.log_det == pytest.approx(expected["log_det"], rel=1e-9)
    assert fit.kept.sum() == expected["rows_kept"]
    assert_allclose(fit.location, expected["location"], rtol=1e-6)
    assert_allclose(np.diag(fit.covariance), expected["covariance_diagonal"], rtol=1e-6)
    assert_allclose(fit.squared_distances[:5], expected["first_squared_distances"], rtol=1e-6)
    assert (fit.squared_distances > chi_square_cutoff(6, 0.025)).sum() == expected["flagged_chi2"]
    assert_allclose(fit.raw_covariance, soil[fit.support].cov() * np.prod(expected["raw_factors"]), rtol=1e-6)
    assert_allclose(fit.covariance, soil[fit.kept].cov() * np.prod(expected["reweighted_factors"]), rtol=1e-6)


def test_every_seed_reaches_the_optimum_on_soil(soil, reference):
    log_dets = [mcd(soil, seed=seed).log_det for seed in range(25)]
    assert_allclose(log_dets, reference["soil"]["mcd"]["log_det"], rtol=1e-9)


@pytest.mark.parametrize("r", R_ANSWERS, ids=lambda r: f"{r['table']}-{len(r['columns'])}-{r['coverage']}")
def test_classic_tables_match_r(r):
    table = pd.read_csv(bundled_files.SOIL if r["table"] == "soil" else ORACLE / f"{r['table']}.csv")
    fits = [mcd(table[r["columns"]], r["coverage"], seed) for seed in range(3)]
    assert {fit.h for fit in fits} == {r["h"]}
    assert max(fit.log_det for fit in fits) <= np.median(r["log_dets"]) + 1e-3

    best = min(fits, key=lambda fit: fit.log_det)
    if "fit" in r and best.log_det > min(r["log_dets"]) - 1e-7:  # a better subset than R's has another fit
        for field, expected in r["fit"].items():
            if field == "raw_covariance" and len(r["columns"]) == 1:  # only here does R divide by h
                expected = np.multiply(expected, r["h"] / (r["h"] - 1))
            assert_allclose(getattr(best, field), expected, rtol=1e-6, atol=1e-12, err_msg=field)


def test_fields_follow_their_definitions_and_keep_labels():
    table = pd.DataFrame(np.exp(normal(90, 3)), index=[f"s{89 - row}" for row in range(90)], columns=[*"zyx"])
    untouched = table.copy()
    fit = mcd(table)
    for location, covariance, distances, rows in [
        (fit.raw_location, fit.raw_covariance, fit.raw_squared_distances, fit.support),
        (fit.location, fit.covariance, fit.squared_distances, fit.kept),
    ]:
        centred = table - location
        pd.testing.assert_series_equal(location, table[rows].mean())
        pd.testing.assert_series_equal(
            distances, (centred * (centred @ np.linalg.inv(covariance)).values).sum(axis=1)
        )
        pd.testing.assert_frame_equal(covariance, covariance.T, check_exact=True)
    assert fit.log_det == pytest.approx(np.linalg.slogdet(table[fit.support].cov())[1])
    assert fit.kept.equals(fit.raw_squared_distances < chi_square_cutoff(3, 0.025))
    assert table.equals(untouched)
    assert "\n" not in repr(fit)


@pytest.mark.parametrize(("n", "p"), [(25, 1), (40, 3), (150, 8), (900, 5), (4000, 4), (600, 35)])
def test_distances_ignore_row_order_and_any_affine_map(n, p):
    rng = np.random.default_rng(n)
    table = pd.DataFrame(rng.standard_t(5, size=(n, p)))
    expected = mcd(table).squared_distances
    mapped = table @ rng.normal(size=(p, p)) + rng.normal(size=p) * 100
    assert_allclose(mcd(mapped).squared_distances, expected, rtol=1e-6)
    assert_allclose(mcd(table.sample(frac=1, random_state=1)).squared_distances.sort_index(), expected)


@pytest.mark.parametrize(
    ("scale", "offset"), [([1e9, 1], 0), (1e-5, 0), (1, 1e9), ([1e-100, 1e100], 0), (-1, 0)]
)
def test_distances_ignore_units(scale, offset):
    table = normal(100, 2)
    table[0] = 0, 12
    expected = mcd(table).squared_distances
    assert expected[0] > 100
    assert_allclose(mcd(table * scale + offset).squared_distances, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wild", [1e15, -1e15, np.finfo(float).max])
@pytest.mark.parametrize(("n", "p"), [(101, 1), (101, 3), (9000, 3)])
def test_a_wild_cell_changes_nothing_else(n, p, wild):
    table = np.random.default_rng(0).random((n, p))
    table[7, 0] = np.sign(wild) * 1000
    tame = mcd(table)
    table[7, 0] = wild
    fit = mcd(table)
    assert fit.squared_distances.idxmax() == 7
    assert np.isfinite(fit.squared_distances).all()
    assert fit.log_det == pytest.approx(tame.log_det, abs=5e-3)


def test_full_coverage_starts_from_the_classical_fit():
    table = normal(60, 3)
    table[0] = 30
    fit = mcd(table, coverage=1)
    assert fit.support.all()
    assert_allclose(fit.raw_covariance, np.cov(table.T))
    assert not fit.kept[0]


def test_no_factor_applies_when_every_row_is_kept():
    table = np.random.default_rng(0).random((40, 2))
    fit = mcd(table, coverage=0.95)
    assert fit.kept.all()
    assert_allclose(fit.covariance, np.cov(table.T))


@pytest.mark.parametrize("coverage", [0.5, 0.75, 0.9, 1])
@pytest.mark.parametrize("p", [1, 2, 3, 5, 10])
def test_barely_enough_rows_still_give_a_covariance(p, coverage):
    for n in range(p + 2, 2 * p + 3):
        table = normal(n, p, seed=n)
        table[0] += 1000
        fit = mcd(table, coverage)
        assert np.linalg.eigvalsh(fit.raw_covariance).min() > 0
        assert np.linalg.eigvalsh(fit.covariance).min() > 0
        assert fit.h == n or fit.squared_distances.idxmax() == 0


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (normal(8, 12), {}, "more rows: at least 14 for 12 columns, and the table has 8"),
        (pd.DataFrame({"lead": [1, 2, np.inf, 4, 5]}), {}, "'lead' is infinite at index 2"),
        (pd.DataFrame({"lead": [1, 2, np.nan, 4, 5]}), {}, "'lead' is missing at index 2"),
        (normal(30, 2) * [1, 1e200], {}, "column '1' are too large or too small"),
        (normal(30, 2) * [1e-200, 1], {}, "column '0' are too large or too small"),
        (normal(30, 2), {"coverage": 0.4}, "coverage must be a number from 0.5 to 1"),
        (normal(30, 2), {"seed": -1}, "seed must be"),
    ],
)
def test_refusals_name_the_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        mcd(table, **options)

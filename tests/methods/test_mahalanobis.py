import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from analysis import ExactFitError, InputError
from analysis.methods.cutoffs import chi_square_cutoff
from analysis.methods.mahalanobis import (
    classical,
    conditional_residuals,
    moments,
    shapley_values,
    squared_distances,
)

pytestmark = pytest.mark.filterwarnings("error")


def correlated(n, p):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(n, p)) @ rng.normal(size=(p, p)) + 5
    return table, table.mean(axis=0), np.cov(table.T)


def test_classical_on_soil(soil, reference):
    r, cutoff = reference["soil"]["classical"], chi_square_cutoff(6, 0.025)
    fit = classical(soil)
    assert cutoff == pytest.approx(r["chi2_cutoff"], rel=1e-6)
    assert (fit.squared_distances > cutoff).sum() == r["flagged"]
    pd.testing.assert_frame_equal(fit.covariance, soil.cov())


def test_distances_and_moments_match_scipy_across_blocks():
    table, location, covariance = correlated(20_000, 4)
    expected = cdist(table, [location], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0] ** 2
    assert_allclose(squared_distances(table, location, covariance), expected)
    rows = table[:, 0] > 5
    mean, spread = moments(table, rows)
    assert_allclose(mean, table[rows].mean(axis=0))
    assert_allclose(spread, np.cov(table[rows].T))


def test_classical_ignores_units():
    table = correlated(100, 3)[0]
    converted = table * [1e12, 1e-9, 1] + [0, 0, 1e9]
    assert_allclose(classical(converted).squared_distances, classical(table).squared_distances, atol=1e-4)


def test_a_wild_cell_has_the_largest_distance_that_a_classical_fit_allows():
    table = correlated(100, 3)[0]
    table[0, 1] = 1e15
    assert classical(table).squared_distances[0] == pytest.approx(99**2 / 100)


def test_missing_and_overflowing_rows_are_told_apart():
    distances = squared_distances([[np.nan, 0], [1e308, 1e308]], [0, 0], [[0.1, 0.09], [0.09, 0.1]])
    assert math.isnan(distances[0])
    assert distances[1] == math.inf


def test_classical_refusals():
    table = pd.DataFrame(correlated(50, 2)[0], columns=["a", "b"])
    with pytest.raises(ExactFitError, match=r"c = a \+ b"):
        classical(table.eval("c = a + b"))
    with pytest.raises(ExactFitError, match="c = 0.1"):
        classical(table.assign(c=0.1))
    with pytest.raises(InputError, match="more rows"):
        classical(table[:3])
    with pytest.raises(InputError, match="column 'a' are too large"):
        classical(table * 1e200)
    table.loc[9] = 1e12
    with pytest.raises(InputError, match="at index 9 is so far out"):
        classical(table)


def test_shapley_values_average_each_cell_over_all_orders():
    table, location, covariance = correlated(20, 3)
    expected = np.zeros_like(table)
    for order in permutations(range(3)):
        partial = np.tile(location, (20, 1))
        for column in order:
            before = squared_distances(partial, location, covariance)
            partial[:, column] = table[:, column]
            expected[:, column] += (squared_distances(partial, location, covariance) - before) / 6
    assert_allclose(shapley_values(table, location, covariance), expected)


def test_conditional_residuals_are_those_of_a_regression_on_the_other_columns():
    table, location, covariance = correlated(50, 4)
    design = np.column_stack([np.ones(50), np.delete(table, 2, axis=1)])
    residuals = table[:, 2] - design @ np.linalg.lstsq(design, table[:, 2])[0]
    assert_allclose(
        conditional_residuals(table, location, covariance)[:, 2], residuals / residuals.std(ddof=1)
    )

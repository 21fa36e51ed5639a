import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import LocalOutlierFactor

from analysis import InputError, lof


def by_definition(values, k, queries=None):
    """The paper's formulas on the full distance matrix, with our rule for copies."""
    distances = cdist(values, values)
    np.fill_diagonal(distances, np.inf)
    to_another_point = np.where(distances > 0, distances, np.inf).min(axis=1)
    k_distances = np.maximum(np.sort(distances, axis=1)[:, k - 1], to_another_point)

    def neighbourhoods_and_densities(distances):
        inside = distances <= np.sort(distances, axis=1)[:, [k - 1]] * (1 + 1e-12)
        return inside, 1 / np.mean(np.maximum(distances, k_distances), axis=1, where=inside)

    _, densities = neighbourhoods_and_densities(distances)
    inside, own = neighbourhoods_and_densities(distances if queries is None else cdist(queries, values))
    return inside @ densities / inside.sum(axis=1) / own


def test_soil_matches_r(soil, reference):
    expected, scores = reference["soil"]["lof"], lof(soil, k=range(11, 56))
    np.testing.assert_allclose(scores[20][:5], expected["first_scores_k20"], rtol=1e-9)
    for name in expected.keys() - {"first_scores_k20"}:
        how, first, last = name.split("_")
        aggregate = scores.loc[:, int(first) : int(last)].agg(how, axis=1)
        assert (aggregate > 1).sum() == expected[name]["above_one"]
        assert aggregate.var() == pytest.approx(expected[name]["variance"], rel=1e-9)


@pytest.mark.parametrize("name", ["hbk", "wood", "stackloss", "starsCYG"])
def test_classic_tables_match_r(oracle, name):
    table = pd.read_csv(oracle / f"{name}.csv")
    for k, expected in json.loads((oracle / "methods.json").read_text())[name]["lof"].items():
        np.testing.assert_allclose(lof(table, int(k), standardize=False)[int(k)], expected, rtol=1e-9)


@pytest.mark.parametrize("shape", [(60, 1), (2500, 3), (900, 40)])
def test_matches_scikit_learn_where_nothing_ties(shape):
    values = np.random.default_rng(0).standard_t(3, size=shape)
    scores = lof(values, [11, 55], standardize=False)
    for k in scores:
        np.testing.assert_allclose(
            scores[k], -LocalOutlierFactor(k).fit(values).negative_outlier_factor_, 1e-6
        )


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("levels", "p"), [(2, 1), (2, 3), (2, 14), (5, 3), (30, 2), (400, 1)])
def test_ties_and_copies_follow_the_definition(levels, p, standardize):
    values = np.random.default_rng(levels).integers(levels, size=(300, p)).astype(float)
    scaled = values / values.std(axis=0, ddof=1) if standardize else values
    for sizes in ([1], [40, 2, 7], range(3, 9), [299]):
        scores = lof(values, sizes, standardize)
        for k in sizes:
            np.testing.assert_allclose(scores[k], by_definition(scaled, k), rtol=1e-10)


def test_a_few_ties_in_a_large_table_follow_the_definition():
    grid = np.indices((6, 6)).reshape(2, -1).T + 20
    values = np.vstack([np.random.default_rng(0).normal(size=(2100, 2)), grid, grid[:3]])
    np.testing.assert_allclose(lof(values, 5, standardize=False)[5], by_definition(values, 5), rtol=1e-10)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (0.1, 0), (0.01, 1e6), (1e-200, 0), (1e200, 0)])
@pytest.mark.parametrize("standardize", [False, True])
def test_an_even_line_scores_the_same_from_both_ends(unit, offset, standardize):
    half = [1.0679, 1.0679, 1.0446, 0.9087]
    scores = lof(np.arange(0, 80, 10) * unit + offset, 3, standardize)[3]
    np.testing.assert_allclose(scores, half + half[::-1], atol=5e-5)


def test_copies_do_not_make_their_neighbour_an_outlier():
    scores = lof([5] * 6 + [5.1, 6, 7, 8, 40], k=3)[3]
    assert np.isfinite(scores).all()
    assert scores.idxmax() == 10
    assert scores[6] < 2


@pytest.mark.parametrize("values", [[4] * 8 + [3, 6, 50], [0] * 17 + [1, 1, 400]])
def test_the_outlier_comes_first_among_mostly_equal_values(values):
    assert (lof(values, range(1, 8)).idxmax() == len(values) - 1).all()


def test_equal_rows_all_score_one():
    assert (lof(np.full((9, 2), 0.1), [1, 8]) == 1).all(axis=None)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_units_and_constant_columns_change_nothing(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(12, size=(250, 3)), index=[f"r{i}" for i in range(250)])
    changed = (table * [1e9, 1e-5, -0.3] + [7, 0, 100]).assign(same=0.1).sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(lof(changed), lof(table).loc[changed.index], rtol=1e-9)


@pytest.mark.parametrize("p", [1, 25])
@pytest.mark.parametrize("cell", [1e15, 1e140])
def test_a_huge_cell_leaves_the_other_rows_alone(p, cell):
    values = np.random.default_rng(0).normal(size=(300, p))
    values[0, 0] = cell
    for standardize, unit in [(False, 1), (True, values.std(axis=0, ddof=1))]:
        scores = lof(values, 10, standardize)[10]
        np.testing.assert_allclose(scores[1:], by_definition(values / unit, 10)[1:], rtol=1e-9)
        assert scores.idxmax() == 0


def test_a_large_offset_changes_nothing():
    shifted = np.random.default_rng(0).normal(size=(300, 25)) + 1e9
    np.testing.assert_allclose(lof(shifted, 20, False)[20], by_definition(shifted - 1e9, 20), rtol=1e-9)


def test_heavy_ties_take_little_memory():
    values = np.random.default_rng(0).integers(2, size=(40_000, 3))
    tracemalloc.start()
    lof(values, [11, 55])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * values.nbytes


@pytest.mark.parametrize("levels", [3, 12, 10**9])
def test_rows_outside_the_sample_are_scored_against_it(levels):
    values = np.random.default_rng(1).integers(levels, size=(700, 2)).astype(float)
    inside, outside = np.split(np.random.default_rng(5).permutation(700), [200])
    scores = lof(values, 9, standardize=False, sample=200, seed=5)[9]
    np.testing.assert_allclose(scores[inside], by_definition(values[inside], 9))
    np.testing.assert_allclose(scores[outside], by_definition(values[inside], 9, values[outside]))


def test_a_sample_keeps_the_false_alarm_rate():
    values = np.random.default_rng(0).normal(size=(20_000, 4))
    exact = np.concatenate([lof(part, 20)[20] for part in np.split(values, 20)])
    sampled = lof(values, 20, sample=1000)[20]
    for share in (0.5, 0.1, 0.01):
        assert (sampled > np.quantile(exact, 1 - share)).mean() == pytest.approx(share, rel=0.25)


def test_a_sample_as_large_as_the_table_is_exact(soil):
    pd.testing.assert_frame_equal(lof(soil, 20, sample=5000), lof(soil, 20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 20}, "Lower k to 7 or less"),
        ({"k": range(3, 9)}, "k = 8 needs at least 9 rows"),
        ({"k": 5, "sample": 4}, "the sample has 4 rows"),
        ({"k": 2, "sample": 0.5}, "sample must be a whole number"),
        *[({"k": k}, "whole number") for k in (0, -1, 2.5, "3", [], None, True)],
    ],
)
def test_refuses_a_k_that_the_table_cannot_hold(options, message):
    with pytest.raises(InputError, match=message):
        lof([1, 2, 3, 4, 5, 6, 7, 500], **options)


@pytest.mark.parametrize(("cell", "state"), [(np.inf, "infinite"), (np.nan, "missing")])
def test_refuses_a_cell_by_name(soil, cell, state):
    soil.loc[12, "MnO_B"] = cell
    with pytest.raises(InputError, match=f"'MnO_B' is {state} at index 12"):
        lof(soil)

import numpy as np
import pandas as pd
import pytest

from analysis import screen


def spectra(n=40, p=150, seed=0):
    rng = np.random.default_rng(seed)
    peaks = np.exp(-(((np.linspace(0, 1, p) - np.array([[0.2], [0.5], [0.7]])) / 0.15) ** 2))
    amounts = rng.normal(1, 0.15, size=(n, 3))
    names = [f"{400 + 2 * column} nm" for column in range(p)]
    return pd.DataFrame(amounts @ peaks + rng.normal(0, 0.002, size=(n, p)), columns=names), amounts


def flagged(verdict):
    return list(verdict.rows.index[verdict.rows.flagged])


def test_the_petrols_with_alcohol_are_one_finding(oracle):
    verdict = screen(pd.read_csv(oracle / "octane.csv"))
    assert flagged(verdict) == [24, 25, 35, 36, 37, 38]
    assert [cluster.size for cluster in verdict.clusters] == [6]


def test_a_faint_band_is_located_and_drawn_as_a_curve():
    table, _ = spectra()
    table.loc[7, "500 nm":"530 nm"] += 0.03
    verdict = screen(table)
    assert flagged(verdict) == [7]
    assert "too high from 500 nm to 530 nm" in verdict.rows.reason[7]
    curve = verdict.plot().axes[0].lines[-1]
    np.testing.assert_allclose(curve.get_xydata().T, [400 + 2 * np.arange(150), table.loc[7]])


def test_one_slip_among_unrelated_columns_is_named_and_not_drawn_as_a_curve():
    table = pd.DataFrame(np.random.default_rng(0).normal(50, 2, size=(30, 150)).round(1)).add_prefix("c")
    table.loc[3, "c40"] *= 10
    verdict = screen(table)
    assert flagged(verdict) == [3]
    assert list(verdict.cells["column"]) == ["c40"]
    assert "decimal point" in verdict.rows.reason[3]
    assert "c40" in verdict.plot().axes[0].get_ylabel()


def test_what_a_category_explains_is_no_outlier():
    table, _ = spectra(50)
    table.iloc[:10, 100:120] += 0.2
    assert flagged(screen(table)) == list(range(10))
    table["kind"] = ["treated"] * 10 + ["control"] * 40
    assert flagged(screen(table)) == []
    table.iloc[2, 30:40] += 0.1
    table.iloc[30, 5] = 1e9
    assert flagged(screen(table, group="kind")) == [2, 30]


def test_skewed_assays_are_judged_on_their_logarithms():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(40, 2)) @ rng.normal(0, 0.5, size=(2, 200)) + rng.normal(0, 0.3, size=(40, 200))
    logs[5] += rng.normal(0, 0.4, 200)
    assert flagged(screen(np.exp(logs))) == [5]


def test_a_response_is_predicted_from_the_components():
    table, amounts = spectra()
    table = table.assign(protein=amounts @ [10, 5, 2] + np.random.default_rng(1).normal(0, 0.05, 40))
    table.loc[11, "protein"] += 1
    verdict = screen(table, response="protein")
    assert flagged(verdict) == [11]
    assert verdict.rows.top_variable[11] == "protein"


def test_the_order_of_rows_and_columns_changes_nothing():
    table, _ = spectra()
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis="columns", random_state=0)
    np.testing.assert_allclose(screen(shuffled).rows.p_value.sort_index(), screen(table).rows.p_value)


@pytest.mark.parametrize("shape", [(6, 120), (40, 35)])
def test_few_clean_tables_get_a_flag(shape):
    verdicts = (screen(spectra(*shape, seed)[0]) for seed in range(15))
    assert sum(verdict.rows.flagged.any() for verdict in verdicts) <= 2

"""Columns that were computed from others raise no false alarms, and show up a slip exactly."""

import numpy as np
import pandas as pd
import pytest

from analysis import screen

pytestmark = pytest.mark.filterwarnings("error")

N = 400


def invoices(random):
    table = pd.DataFrame({"units": random.geometric(0.2, N), "price": random.lognormal(2, 0.6, N).round(2)})
    return table.assign(total=(table["units"] * table["price"]).round(2))


def mostly_single_items(random):
    table = invoices(random).assign(units=random.geometric(0.8, N))
    return table.assign(total=(table["units"] * table["price"] * 1.19).round(2))


def patients(random):
    height = random.normal(170, 9, N)
    weight = 75 + 0.8 * (height - 170) + random.normal(0, 9, N)
    bmi = 1e4 * weight / height**2
    return pd.DataFrame({"height": height.round(), "weight": weight.round(), "bmi": bmi.round(1)})


def assays(random):
    table = pd.DataFrame({"carbon": random.normal(50, 8, N), "nitrogen": random.normal(20, 3, N)}).round(1)
    return table.assign(ratio=table["carbon"] / table["nitrogen"])


def sums_with_a_count(random):
    table = pd.DataFrame({"adults": random.geometric(0.12, N), "children": random.poisson(60, N)})
    return table.assign(visitors=table["adults"] + table["children"])


def shares(random):
    return pd.DataFrame((100 * random.dirichlet([9, 7, 6], N)).round(1), columns=["sand", "silt", "clay"])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("make", "equation"),
    [
        (invoices, "total = units × price"),
        (mostly_single_items, "total = 1.19 × units × price"),
        (patients, "bmi = 10,000 × weight / height²"),
        (assays, "ratio = carbon / nitrogen"),
        (sums_with_a_count, "visitors = adults + children"),
    ],
)
def test_the_equation_is_named_and_only_the_row_that_breaks_it_is_blamed(make, equation, seed):
    table = make(np.random.default_rng(seed)).astype(float)
    table.iloc[3, -1] = round(1.2 * table.iloc[3, -1] + 1)
    result = screen(table)
    assert result.fits[None].relations == [equation]
    assert list(np.flatnonzero(result.rows["reason"].str.contains(equation, regex=False))) == [3]
    assert result.rows["flagged"].sum() <= 6


@pytest.mark.parametrize("seed", range(6))
def test_shares_of_a_whole_are_an_equation(seed):
    table = shares(np.random.default_rng(seed))
    table.iloc[3, -1] += 7
    result = screen(table)
    [equation] = result.fits[None].relations
    assert sorted(equation.split()) == sorted(["sand", "=", "100", "-", "silt", "-", "clay"])
    assert list(np.flatnonzero(result.rows["p_value"] == 0)) == [3]


def test_a_noisy_line_is_a_regression_and_no_equation():
    random = np.random.default_rng(0)
    dose = random.uniform(1, 50, 40).round(1)
    table = pd.DataFrame({"dose": dose, "signal": random.normal(0.3 + 0.02 * dose, 0.004).round(4)})
    table.loc[7, "signal"] += 0.5
    result = screen(table)
    assert result.fits[None].relations == [] and 0 < result.rows["p_value"][7] < 1e-4


def test_a_slip_in_a_total_is_mended_from_the_other_columns_despite_gaps_and_refunds():
    random = np.random.default_rng(0)
    table = invoices(random).astype(float).mask(random.random((N, 3)) < 0.15)
    table.iloc[:3] = [[4, 8.25, 330], [0, 7.5, 0], [-1, 7.5, -7.5]]
    rows = screen(table).rows
    assert "total is 330, but most rows have total = units × price, which gives 33." in rows["reason"][0]
    assert rows["slip"][0] == "a shifted decimal point"
    assert rows["reason"].str.contains("most rows have").sum() == 1


def test_proportional_columns_make_no_product_with_a_column_that_seldom_varies():
    random = np.random.default_rng(0)
    net = random.lognormal(4, 0.5, N).round(2)
    table = pd.DataFrame({"net": net, "parcels": random.geometric(0.85, N), "gross": 1.25 * net})
    assert screen(table).fits[None].relations == ["gross = 1.25 × net"]


def test_a_law_that_holds_only_roughly_is_no_equation():
    random = np.random.default_rng(0)
    table = invoices(random)
    table["total"] = (table["total"] * random.normal(1, 0.03, N)).round(2)
    assert screen(table).fits[None].relations == []


@pytest.mark.parametrize("seed", range(6))
def test_a_rounded_sum_over_a_narrow_range_is_not_called_a_product(seed):
    parts = np.random.default_rng(seed).normal(100, 5, size=(N, 2))
    table = pd.DataFrame(np.column_stack([parts, parts.sum(axis=1) - 100]).round(), columns=list("abc"))
    assert not any("a × b" in text for text in screen(table).fits[None].relations)


@pytest.mark.parametrize("rows", [100, 400, 2000])
def test_several_rounded_totals_are_each_named_plainly(rows):
    table = pd.DataFrame(np.random.default_rng(rows).normal(50, 10, (rows, 7)), columns=list("abcdefg"))
    equations = ["S = a + b + c", "T = d + e + f", "U = a - e"]
    table = table.eval("\n".join(equations)).round(1)
    for row, total in enumerate("STU"):
        table.loc[row, total] += 3
    result = screen(table)
    assert sorted(result.fits[None].relations) == equations
    assert list(result.rows["top_variable"][:3]) == list("STU")


def test_a_wild_total_is_flagged_though_its_price_is_missing():
    table = invoices(np.random.default_rng(0))
    table.loc[3, ["price", "total"]] = np.nan, 250_000
    assert screen(table).rows["reason"][3].startswith("total is 250,000;")


def test_a_height_in_metres_is_blamed_rather_than_the_index_computed_from_it():
    table = patients(np.random.default_rng(0))
    table.loc[3, "height"] /= 100
    result = screen(table)
    row = result.rows.loc[3]
    assert (row["top_variable"], row["slip"]) == ("height", "a shifted decimal point")
    assert result.fits[None].relations == ["bmi = 10,000 × weight / height²"]


def test_a_slip_in_an_input_is_named_when_it_breaks_the_equation():
    table = assays(np.random.default_rng(0))
    table.loc[3, "carbon"] *= 10
    row = screen(table).rows.loc[3]
    assert "ratio = carbon / nitrogen" in row["reason"]
    assert (row["top_variable"], row["slip"]) == ("carbon", "a shifted decimal point")


def test_a_wild_input_does_not_make_the_other_input_look_odd():
    table = patients(np.random.default_rng(0))
    table.loc[3, "weight"] *= 10
    result = screen(table)
    assert "most rows have" in result.rows["reason"][3]
    assert abs(result.residuals["height"][3]) < 3 < result.residuals["weight"][3]


@pytest.mark.parametrize(
    ("logarithm", "spelled"), [(np.log, "ln(wage)"), (np.log10, "log10(wage)"), (np.log1p, "ln(wage + 1)")]
)
def test_a_column_of_logarithms_is_checked_by_its_equation(logarithm, spelled):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"wage": random.lognormal(2, 0.6, N).round(2), "age": random.integers(18, 65, N)})
    table["lwage"] = logarithm(table["wage"]).round(4)
    assert not screen(table).rows["flagged"].any()
    table.loc[7, "lwage"] += 0.1
    reasons = screen(table).rows.query("flagged")["reason"]
    assert reasons.index.tolist() == [7] and f"most rows have lwage = {spelled}" in reasons[7]


def test_a_logarithm_as_the_response_is_not_regressed_on_its_own_source():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"school": random.normal(12, 3, N).round(1)})
    table["wage"] = np.exp(1 + 0.1 * table["school"] + random.normal(0, 0.3, N)).round(2)
    verdict = screen(table.assign(lwage=np.log(table["wage"]).round(4)), response="lwage")
    assert list(verdict.regression.predictors) == ["school"] and not verdict.rows["flagged"].any()


def test_a_copy_of_small_rates_is_no_logarithm():
    rates = np.append(0.3, np.random.default_rng(0).normal(0, 0.005, N)).round(3)
    assert not any(
        "ln(" in rule for rule in screen(pd.DataFrame({"rate": rates, "copy": rates})).rules["rule"]
    )

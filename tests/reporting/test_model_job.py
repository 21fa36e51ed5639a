"""An analyst's own model, from the file to the report and the cleaned table, against R's `glm`."""

import json

import numpy as np
import pandas as pd
import pytest

MODEL = ["--predictors", "age,dose,ward", "--factors", "ward"]


@pytest.fixture
def in_r(oracle):
    return json.loads((oracle / "glm.json").read_text())


def findings_of(desk):
    chapters = json.loads((desk.out / "results.json").read_text())["chapters"]
    return chapters["00_findings"]


def estimates(findings, fit):
    return pd.DataFrame(findings["fits"][fit]["terms"]).T[["estimate", "standard_error", "p_value"]]


def test_a_yes_or_no_gets_a_logistic_regression(desk, oracle, in_r):
    printed = desk.run(pd.read_csv(oracle / "wards.csv"), "--response", "relapse", *MODEL, formats="html")
    findings = findings_of(desk)
    page = (desk.out / "index.html").read_text()

    assert "A logistic regression of relapse (yes against no) on age, dose and ward" in printed
    np.testing.assert_allclose(estimates(findings, "all"), in_r["relapse"]["coefficients"], rtol=1e-4)
    assert "ward was read as a factor" in page and "Odds ratio" in page
    assert "logistic regression of relapse" in findings["methods_paragraph"]
    assert "least-squares" not in page and "Robust regression" not in page


def test_a_mistyped_count_is_found_and_the_cleaned_model_is_that_of_r(desk, oracle, in_r):
    table = pd.read_csv(oracle / "wards.csv")
    table.loc[len(table)] = {"age": 50, "dose": 0.5, "ward": 3, "relapse": "no", "visits": 70, "falls": 1}
    printed = desk.run(table, "--response", "visits", *MODEL)
    assert "row 82: visits is 70; its predictors suggest 0 to" in printed

    desk.decide({80: "error"})
    desk.run(None, "--response", "visits", *MODEL, formats="html,csv,xlsx")
    findings = findings_of(desk)
    np.testing.assert_allclose(estimates(findings, "cleaned"), in_r["visits"]["coefficients"], rtol=1e-4)
    assert "quasi-Poisson regression of visits" in findings["methods_paragraph"]
    assert len(desk.csv("cleaned.csv")) == 80


def test_the_methods_keep_the_screening_apart_from_the_model(desk):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"weight": rng.lognormal(4, 1, 90).round(1), "age": rng.integers(20, 70, 90)})
    table["ill"] = rng.integers(0, 2, 90)
    table = pd.concat([table, table[:1]], ignore_index=True)
    desk.run(table, "--response", "ill", "--predictors", "weight,age", formats="html")
    assert "which did not apply to the regression." in findings_of(desk)["methods_paragraph"]
    assert "every row counts in the model of ill" in (desk.out / "index.html").read_text()


def patients():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(20, 70, 120), "dose": rng.uniform(1, 3, 120).round(2)})
    table["ward"] = rng.integers(1, 5, 120)
    table["relapse"] = rng.choice(["no", "yes"], 120)
    table["visits"] = rng.poisson(6, 120)
    table["weight"] = rng.normal(70, 5, 120).round(1)
    return table


@pytest.mark.parametrize("response", ["relapse", "weight"])
def test_the_rows_that_the_model_leaves_out_are_counted(desk, response):
    table = patients()
    table.loc[::4, "dose"] = np.nan
    table.loc[1, "visits"] = np.nan  # not in the model
    printed = desk.run(table, "--response", response, *MODEL, formats="html")
    assert f"The model of {response} leaves out 30 of the 120 rows, for missing values in dose." in printed
    page = " ".join((desk.out / "index.html").read_text("utf-8").split())
    assert "is the table as read, less 30 rows with a missing or unusable value (n = 90" in page


@pytest.mark.parametrize("response", ["relapse", "visits", "weight"])
def test_a_level_of_one_row_is_worth_a_look_and_no_conclusion(desk, response):
    table = patients()
    table.loc[7, ["ward", "visits", "weight"]] = 33, 13, 82
    printed = desk.run(table, "--response", response, *MODEL)
    assert "row 9: ward is 33" in printed
    assert "can no longer be estimated" not in printed
    assert ("In the model, only row 9 has ward = 33, so check that first." in printed) == (
        response == "relapse"
    )


def test_a_level_of_one_row_is_ordinary_among_small_levels(desk):
    table = patients().assign(ward=np.arange(1, 121) // 3)
    assert "no other row" not in desk.run(table, "--response", "weight", *MODEL)


def test_a_lone_combination_of_groups_is_no_label_to_check(desk):
    table = patients().assign(site=["north", "south"] * 60)
    table.loc[7, "site"] = "east"
    assert "no other row" not in desk.run(
        table, "--response", "weight", "--group", "ward,site", formats="xlsx"
    )

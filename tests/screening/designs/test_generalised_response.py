"""A response that is a yes or no, or a count."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from analysis import InputError, screen


def patients(seed=0, n=200, slope=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"dose": rng.uniform(-2, 2, n).round(2), "ward": rng.integers(1, 4, n)})
    means = np.exp(1.5 + 0.6 * table["dose"])
    table["visits"] = rng.negative_binomial(10, 10 / (10 + means))
    table["cured"] = np.where(rng.random(n) < expit(slope * table["dose"]), "yes", "no")
    return table


def by_response(verdict):
    return list(verdict.rows.index[verdict.rows["by_response"]])


def test_a_count_is_judged_by_its_own_mean():
    table = patients()
    row = table["dose"].idxmin()
    table.loc[row, "visits"] = 20  # ordinary at a high dose
    verdict = screen(table, response="visits", predictors=["dose"])

    assert verdict.family == "poisson" and by_response(verdict) == [row]
    assert verdict.rows["top_variable"][row] == "visits" and verdict.rows["expected_high"][row] < 8


def test_a_wild_predictor_is_not_blamed_on_the_count():
    table = patients()
    table.loc[5, "dose"] = 19.0
    row = screen(table, response="visits", predictors=["dose"]).rows.loc[5]
    assert row["flagged"] and row["top_variable"] == "dose"


def test_an_outcome_that_its_predictors_all_but_rule_out_is_named():
    table = patients(slope=8.0, n=600)
    row = table["dose"].idxmax()
    table.loc[row, "cured"] = "no"
    reasons = screen(table, response="cured", predictors=["dose"]).rows["reason"]
    assert reasons[row].startswith("cured is no, to which its predictors give a chance of")


def test_an_influential_row_has_the_cooks_distance_of_statsmodels():
    table = patients(n=40)
    table["cured"] = (table["cured"] == "yes").astype(int)
    table.loc[0, ["dose", "cured"]] = 4.5, 0
    distance = smf.glm("cured ~ dose", table, family=sm.families.Binomial()).fit().get_influence()
    reason = screen(table[["dose", "cured"]], response="cured").rows["reason"][0]
    assert (
        f"logistic fit of the response: its Cook's distance is {distance.cooks_distance[0][0]:.2g}" in reason
    )


def test_a_third_value_of_a_yes_or_no_is_flagged_and_changes_no_family():
    table = patients()
    table.loc[7, "cured"] = "maybe"
    verdict = screen(table, response="cured")
    assert verdict.family == "binomial" and verdict.rows["flagged"][7]
    assert "cured is maybe, which is neither no nor yes" in verdict.rows["reason"][7]


@pytest.mark.parametrize("response", ["cured", "visits"])
def test_few_clean_tables_get_a_flag(response):
    verdicts = (screen(patients(seed, n=80), response=response, predictors=["dose"]) for seed in range(25))
    assert sum(bool(by_response(verdict)) for verdict in verdicts) <= 2


def test_a_batch_is_judged_by_the_model_of_its_reference():
    batch = patients(seed=1, n=6)
    batch.loc[2, ["dose", "visits"]] = -2.0, 20
    verdict = screen(batch, response="visits", predictors=["dose"], reference=patients())
    assert verdict.family == "poisson" and by_response(verdict) == [2]


def test_a_table_of_labels_alone_has_a_model():
    table = patients().assign(ward=lambda table: table["ward"].map({1: "east", 2: "west", 3: "north"}))
    verdict = screen(table[["ward", "cured"]], response="cured")
    assert "A logistic regression of cured (yes against no) on ward" in verdict.summary()
    assert verdict.rows["p_response"].notna().all()


def test_separation_is_told():
    table = patients()
    verdict = screen(table.assign(cured=table["dose"] > 0), response="cured")
    assert "dose predicts cured perfectly in every row (separation)" in verdict.summary()


def test_a_code_is_a_slope_with_a_hint_until_it_is_made_a_factor():
    table = patients().assign(weight=lambda table: table["dose"] + np.cos(table.index))
    table = table.rename(columns={"ward": "diet"})
    as_slope = screen(table, response="weight", predictors=["dose", "diet"])
    as_factor = screen(table, response="weight", predictors=["dose"], factors=["diet"])

    assert "diet was read as a number, with one slope. If the numbers stand for" in as_slope.summary()
    assert "add --factors diet" in as_slope.summary() and "--factors" not in as_factor.summary()
    assert list(as_factor.regression.coefficients.index) == ["intercept", "dose", "diet[2]", "diet[3]"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson"}, "needs a response"),
        ({"response": "cured", "log_response": True}, "no logarithm"),
        ({"response": "cured", "factors": ["dose"]}, "Leave it out of --factors"),
    ],
)
def test_options_that_cannot_serve_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        screen(patients(), **options)


def with_total():
    rng = np.random.default_rng(3)
    dose = rng.uniform(-2, 2, 120).round(2)
    table = pd.DataFrame(rng.poisson(np.exp(1.8 + 0.6 * dose), (4, 120)).T, columns=list("abcd"))
    row = int(dose.argmin())
    table.loc[row] = [13, 12, 14, 13]  # ordinary at a high dose
    return table.assign(total=table.sum(axis=1), dose=dose), row


@pytest.mark.parametrize("asked, family", [(None, "poisson"), ("gaussian", "gaussian")])
def test_a_total_is_tested_by_predictors_that_are_not_its_parts(asked, family):
    table, row = with_total()
    verdict = screen(table, response="total", predictors=["dose"], family=asked)
    assert verdict.family == family and row in by_response(verdict)
    assert "not tested as a response" not in " ".join(verdict.untested)


def test_a_total_is_not_tested_by_its_own_parts():
    verdict = screen(with_total()[0], response="total", predictors=list("abcd"), family="gaussian")
    assert "it follows exactly from other columns" in " ".join(verdict.untested)


def test_overdispersed_counts_are_said_to_have_a_quasi_poisson_fit():
    verdict = screen(patients(), response="visits", predictors=["dose"])
    assert "a quasi-Poisson regression of visits on dose, with no transformation" in " ".join(verdict.methods)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_flagged_row_that_sways_the_model_says_so(family):
    table = patients(n=60)
    table.loc[5, ["dose", "visits"]] = [9.0, 150]
    row = screen(table, response="visits", predictors=["dose"], family=family).rows.loc[5]
    fit = smf.ols("visits ~ dose", table).fit()
    if family == "poisson":
        fit = smf.glm("visits ~ dose", table, family=sm.families.Poisson()).fit(scale="X2")
    said = float(row["reason"].partition("its Cook's distance is ")[2].rstrip("."))
    assert row["flagged"] and said == pytest.approx(fit.get_influence().cooks_distance[0][5], rel=0.05)


def test_negative_counts_are_flagged_and_the_change_of_family_is_said():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.normal(50, 9, 120).round(), "visits": random.poisson(3, 120)})
    table.loc[[7, 40], "visits"] = -1
    verdict = screen(table, response="visits")
    assert verdict.rows.loc[[7, 40], "reason"].str.startswith("visits is -1, but at least 0").all()
    assert "not fitted as a count, because it is negative or fractional in 2 rows" in str(verdict.summary())


def deaths(rows=300):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": random.normal(60, 9, rows).round(),
            "smoker": random.integers(0, 2, rows),
            "hospital": random.choice(["East", "West", "North"], rows),
            "died": random.integers(0, 2, rows),
        }
    )


def test_nines_in_a_yes_or_no_are_a_code_however_many():
    table = deaths()
    table.loc[:13, "smoker"] = 9
    rows = screen(table, response="died").rows
    assert rows.loc[range(14), "slip"].eq("a code for missing").all()


def test_the_answer_says_when_spellings_were_merged_into_one_level():
    table = deaths()
    assert "one level" not in str(screen(table, response="died").summary())
    table.loc[:39, "hospital"] = table["hospital"][:40].str.lower()
    assert "labels of hospital that differ only in case" in str(screen(table, response="died").summary())


def test_nines_in_an_outcome_leave_it_a_yes_or_no():
    table = deaths()
    table.loc[:13, "died"] = 9
    assert "A logistic regression of died (1 against 0)" in str(screen(table, response="died").summary())


def test_a_response_with_four_labels_is_refused_with_its_labels():
    table = deaths().assign(died=["no"] * 150 + ["yes"] * 100 + ["N"] * 30 + ["Y"] * 20)
    with pytest.raises(InputError, match="but it has 'no', 'yes', 'N' and 'Y'"):
        screen(table, response="died")


def test_an_influential_count_is_worth_a_look_though_it_lies_in_its_range():
    rng = np.random.default_rng(0)
    size = np.append(rng.uniform(0, 3, 99), 4.2)
    table = pd.DataFrame({"size": size, "links": rng.poisson(np.exp(0.5 + 0.8 * size))})
    table.loc[99, "links"] = 72
    fit = sm.GLM(table["links"], sm.add_constant(size), sm.families.Poisson()).fit()
    assert fit.get_influence().cooks_distance[0][99] > 0.6
    row = screen(table, response="links").rows.loc[99]
    assert row["notable"] and row["reason"].startswith("It sways")


def test_an_influential_row_names_the_odd_predictor_that_makes_it_so():
    rng = np.random.default_rng(0)
    near = rng.lognormal(4, 0.5, 400)
    table = pd.DataFrame({"near": near, "far": near * np.exp(0.04 * rng.standard_t(2, 400))}).round(1)
    table["trips"] = rng.poisson(2, 400)
    table.loc[0] = 150, 45, 5
    row = screen(table, response="trips").rows.loc[0]
    assert row["top_variable"] in ("near", "far") and "Cook's distance" in row["reason"]


def test_a_predictor_that_missing_values_make_constant_is_said_to_be_lost():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"sex": ["F", "M"] * 60, "age": rng.integers(20, 70, 120), "events": rng.poisson(2, 120)}
    )
    table["hb"] = pd.Series(rng.normal(13, 1, 120).round(1)).where(table["sex"] == "F")
    answer = screen(table, response="events", predictors=["age", "sex", "hb"]).summary()
    assert "remaining rows do not differ in sex" in answer and "case or spacing" not in answer

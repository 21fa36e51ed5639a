"""“Does it matter?” for the user's own model, against statsmodels' formulas and SciPy's t test."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from scipy import stats
from statsmodels.genmod.families import Binomial

import analysis
from analysis import InputError


@pytest.fixture
def page(run_chapter, saved, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)  # most of the time

    def run(table, chapter="00_findings", **parameters):
        return run_chapter(chapter, teaching=False, data=saved(table), **parameters)

    return run


@pytest.fixture
def field():
    random = np.random.default_rng(5)
    table = pd.DataFrame({"rain": random.normal(20, 3, 60), "wind": random.normal(size=60)})
    table["soil"] = ["clay", "loam", "sand"] * 20
    table["crop"] = 9 + table["rain"] / 2 + 2 * (table["soil"] == "loam") + random.normal(size=60)
    table.loc[3, "crop"], table.loc[7, "rain"], table.loc[9, "wind"] = 60, np.nan, np.nan
    return table.round(2)


def fit_of(run, name):
    return pd.DataFrame(run.results["fits"][name]["terms"]).T


@pytest.mark.parametrize("logged", [False, True])
def test_the_named_model_is_statsmodels_own(page, field, logged):
    hostile = "__import__('os').abort() ~ +"
    table = field.rename(columns={"rain": hostile})
    run = page(table, response="crop", predictors=["SOIL", hostile], log_response=logged)

    assert run.results["top_rows"] == [5]
    for name, rows in (("all", field), ("without_flagged", field.drop(index=3))):
        fit = smf.ols(f"{'np.log(crop)' if logged else 'crop'} ~ soil + rain", rows).fit()
        ours = fit_of(run, name)
        assert list(ours.index) == ["(Intercept)", "soil[loam]", "soil[sand]", hostile]
        theirs = np.column_stack([fit.params, fit.bse, fit.conf_int(), fit.pvalues])
        np.testing.assert_allclose(ours[["estimate", "standard_error", "low", "high", "p_value"]], theirs)
    assert "compared with soil = clay" in run.text


@pytest.mark.parametrize("options", [{}, {"predictors": "arm"}, {"group": "arm"}])
def test_a_two_group_experiment_says_that_its_conclusion_changes(page, options):
    control, treated = [5.1, 4.8, 5.3, 4.9, 5.0, 5.2, 4.7, 50.5], [5.9, 6.1, 5.7, 6.2, 5.8, 6.0, 6.3, 5.6]
    table = pd.DataFrame({"arm": ["control"] * 8 + ["treated"] * 8, "y": control + treated})
    run = page(table, response="y", **options)

    for name, rows in (("all", control), ("without_flagged", control[:-1])):
        test, ours = stats.ttest_ind(treated, rows), fit_of(run, name).loc["arm[treated]"]
        np.testing.assert_allclose(
            ours[["p_value", "low", "high"]], [test.pvalue, *test.confidence_interval()]
        )
    answer = type(run)(run.of_kind("answer")).text
    assert "The flagged row changes a conclusion" in answer and "becomes significant" in answer
    assert "changed the conclusion for arm[treated]" in run.results["methods_paragraph"]


def test_an_influential_row_without_a_flag_is_not_passed_over(page):
    random = np.random.default_rng(4)
    table = pd.DataFrame(random.normal(size=(20, 2)).round(2), columns=["x", "y"])
    table.loc[0] = 3.6, 3.4
    run = page(table, response="y", level=0.001)

    assert run.results["flagged"] == 0 and run.results["matters"]
    assert fit_of(run, "without_notable").loc["x", "estimate"] == pytest.approx(
        np.polyfit(table.x[1:], table.y[1:], 1)[0]
    )
    assert "row worth a look" in type(run)(run.of_kind("answer")).text


@pytest.mark.parametrize("predictors", [None, "soil,rain"])
def test_a_report_has_one_model(page, field, predictors):
    table = pd.concat([field, field[:4]]).assign(twice=lambda table: 2 * table["wind"])
    findings, cook, robust = (
        page(table, chapter, response="crop", predictors=predictors).results
        for chapter in ("00_findings", "06_cook_iqr_mahalanobis", "09_robust_regression")
    )
    estimates = [term["estimate"] for term in findings["fits"]["all"]["terms"].values()]
    assert len(estimates) == (4 if predictors else 5)
    assert [term["estimate"] for term in cook["coefficients"].values()] == pytest.approx(estimates)
    for results in (findings, robust):
        assert [term["least_squares"] for term in results["regression"].values()] == pytest.approx(estimates)


def test_rows_marked_ok_stay_in(page, desk, samples):
    desk.run(samples, "--response", "lead")
    desk.decide({10: "ok"})
    run = page(samples, response="lead", reviewed=str(desk.workbook))
    assert run.results["fits"]["without_flagged"]["rows"] == 59

    desk.decide(dict.fromkeys(range(60), "ok"))
    run = page(samples, response="lead", reviewed=str(desk.workbook))
    assert list(run.results["fits"]) == ["all"] and "marked ok stay in" in run.text
    assert "matter" not in type(run)(run.of_kind("answer")).text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictors": ["rain"]}, "need a response"),
        ({"response": "crop", "predictors": "rian"}, "Did you mean 'rain'"),
        ({"response": "crop", "predictors": "rain,crop"}, "cannot also be a predictor"),
        ({"response": "crop", "predictors": "plot"}, "60 levels in 60 rows"),
    ],
)
def test_predictors_that_cannot_serve_are_refused(field, options, message):
    with pytest.raises(InputError, match=message):
        analysis.screen(field.assign(plot=[f"p{number}" for number in range(60)]), **options)


def test_the_verdict_takes_the_named_predictors_even_if_derived_or_unscreened(field):
    table = field.assign(total=field["rain"] + field["wind"], day=range(60))
    verdict = analysis.screen(table, response="crop", predictors=["total", "soil", "day"])
    assert verdict.regression.predictors == ["total", "soil", "day"] and verdict.rows["by_response"][3]


def test_a_missing_robust_fit_is_explained(page, field):
    table = field.dropna().drop(index=3)
    run = page(table.assign(total=(table["rain"] + table["crop"]).round(2)), response="total")

    assert "regression" not in run.results and "all" in run.results["fits"]
    assert "no robust fit of this model to set beside it. total was not tested as a response" in run.text
    assert "The fit is exact" in run.text and "<th>p-value" not in run.text


def test_coordinates_are_neither_averaged_nor_predictors_unless_named(page, field):
    random = np.random.default_rng(1)
    table = field.assign(latitude=random.uniform(50, 51, 60), longitude=random.uniform(4, 5, 60))
    results = page(table, response="crop").results

    assert set(results["moments"]) == {"rain", "wind", "crop"}
    slopes = ["rain", "wind", "soil[loam]", "soil[sand]"]
    assert list(results["fits"]["all"]["terms"])[1:] == list(results["regression"])[1:] == slopes
    assert "latitude" in page(table, response="crop", predictors=["rain", "latitude"]).results["regression"]


@pytest.mark.parametrize("response", [None, "crop"])
def test_a_table_of_little_but_coordinates(page, field, response):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"latitude": random.uniform(50, 51, 60), "longitude": random.uniform(4, 5, 60)})
    table.loc[3] = 4.5, 50.5
    run = page(table.assign(crop=field["crop"]) if response else table, response=response)

    assert run.results["top_rows"] == [5] and "No row is flagged" not in run.text
    assert list(run.results.get("moments", [])) == ["crop"] * bool(response)


def test_rows_that_are_odd_only_outside_the_model_stay_in(page, field):
    field.loc[20, "wind"] = 45.0
    run = page(field, response="crop", predictors="rain,soil")

    assert run.results["flagged"] == 2
    assert run.results["fits"]["without_flagged"]["rows"] == run.results["fits"]["all"]["rows"] - 1
    assert set(run.results["moments"]) == {"rain", "crop"}
    assert "odd only in columns that your model does not use" in run.text
    assert "leaving out the one that bore on the model" in run.results["methods_paragraph"]


@pytest.mark.parametrize("chapter", ["06_cook_iqr_mahalanobis", "09_robust_regression"])
def test_no_chapter_fits_a_line_to_a_yes_or_no_unasked(page, field, chapter):
    table = field.assign(crop=(field["crop"] > 20).astype(int))
    run = page(table, chapter, response="crop")

    assert "does not suit crop" in run.text and "--family gaussian" in run.text
    assert not {"coefficients", "regression"} & set(run.results)


@pytest.mark.parametrize("options", [{}, {"group": "alloy"}])
def test_means_and_sds_are_compared_within_each_material(page, options):
    table = pd.DataFrame({"alloy": np.repeat(["brass", "bronze", "steel"], 30)})
    table["hardness"] = (np.repeat([100, 200, 400], 30) + np.random.default_rng(1).normal(0, 2, 90)).round(1)
    table.loc[40, "hardness"] = 230
    run = page(table, **options)

    bronze = table["hardness"][30:60]
    line = run.results["moments_within"][0]
    assert (line["column"], line["level"]) == ("hardness", "bronze")
    assert [line["sd_with"], line["sd_without"]] == pytest.approx([bronze.std(), bronze.drop(40).std()])
    assert "the SD of hardness for alloy bronze goes from" in type(run)(run.of_kind("answer")).text
    assert run.results["moments"]["hardness"]["matters"] is False


def test_each_column_is_compared_within_the_category_that_dominates_it(page):
    random = np.random.default_rng(2)
    table = pd.DataFrame({"site": ["north", "south", "west"] * 60, "sex": ["f", "m"] * 90})
    table["height"] = random.normal(160, 4, 180) + 20 * (table["sex"] == "m")
    table["sugar"] = random.normal(5, 0.5, 180) * np.where(table["site"] == "south", 18, 1)
    table["pulse"] = random.normal(70, 5, 180)
    table.loc[[10, 13], "pulse"] = 700, 650
    table.loc[3, "sugar"] = 50
    table = table.round(2)
    run = page(table)

    north = table["sugar"][table["site"] == "north"]
    line = run.results["moments_within"][0]
    assert (line["column"], line["within"], line["level"]) == ("sugar", "site", "north")
    assert [line["sd_with"], line["sd_without"]] == pytest.approx([north.std(), north.drop(3).std()])
    (shown,) = (table["rows"] for table in run.of_kind("table") if "SD after" in table["rows"][0])
    assert shown[0][:2] == ["Column", "Matters"]
    matters = {line[0]: line[1] for line in shown[1:]}
    assert matters["sugar for site north"] == matters["pulse"] == "yes" and "sugar" not in matters


@pytest.mark.parametrize("workbook_as", ["reviewed", "data"])
def test_corrections_are_part_of_the_cleaning(run_chapter, desk, field, workbook_as):
    table = field.dropna().reset_index(drop=True)
    table.loc[6, "soil"] = "caly"  # which would be the baseline
    options = {"response": "crop", "predictors": "rain,soil"}
    desk.run(table, "--response", "crop", "--predictors", "rain,soil")
    desk.correct({(3, "crop"): 19.5, (6, "soil"): "clay"})
    files = {"data": str(desk.data), workbook_as: str(desk.workbook)}
    run = run_chapter("00_findings", teaching=False, **files, **options)

    corrected = table.copy()
    corrected.loc[3, "crop"] = 19.5
    corrected.loc[6, "soil"] = "clay"
    crop = run.results["moments"]["crop"]
    assert [crop["sd_with"], crop["sd_without"]] == pytest.approx([table.crop.std(), corrected.crop.std()])
    for name, rows in (("all", table.drop(index=6)), ("cleaned", corrected)):
        np.testing.assert_allclose(
            fit_of(run, name)["estimate"].sort_values(),
            smf.ols("crop ~ rain + soil", rows).fit().params.sort_values(),
        )
    assert "Your cleaning hardly" not in run.text


def test_a_correction_in_a_long_table_moves_its_own_analyte(page, desk):
    wide = pd.DataFrame(np.random.default_rng(0).normal([50, 5, 500], [2, 0.2, 20], (40, 3)).round(2))
    wide = wide.set_axis(["lead", "tin", "zinc"], axis=1).assign(sample=[f"S{n}" for n in range(40)])
    table = wide.melt("sample", var_name="analyte", value_name="result")
    table.loc[45, "result"] = 51.0
    desk.run(table)
    desk.correct({(45, "result"): wide["tin"][5]})
    tin = page(table, reviewed=str(desk.workbook)).results["moments"]["tin"]

    assert [tin["sd_with"], tin["sd_without"]] == pytest.approx([table.result[40:80].std(), wide.tin.std()])


def test_the_methods_say_what_the_cleaning_changed_and_count_as_the_answer_does(page, desk, field):
    field.loc[20, "rain"] = 200.0
    field.loc[30, "crop"] = 30.0
    desk.run(field, "--response", "crop", "--predictors", "rain")
    desk.decide({3: "error", 20: "error"})
    run = page(field, response="crop", predictors="rain", reviewed=str(desk.workbook))

    p_values = [smf.ols("crop ~ rain", rows).fit().pvalues["rain"] for rows in (field, field.drop([3, 20]))]
    assert p_values[0] > 0.05 > p_values[1]
    paragraph = run.results["methods_paragraph"]
    assert "This cleaning changed the conclusion for rain" in paragraph
    assert (
        "**1 of 60 rows stands out" in run.text
        and "left 1 flagged observation (1.7%) unresolved" in paragraph
    )
    assert "observation was kept, and leaving it out changed no further conclusion" in paragraph


def weak_effect(seed):
    random = np.random.default_rng(seed)
    dose = random.uniform(0, 10, 40).round(1)
    return pd.DataFrame({"dose": dose, "cured": (random.random(40) < 0.25 + dose / 20).astype(int)})


def test_a_conclusion_still_rests_on_a_row_that_was_marked_ok(desk):
    dose = np.append(np.linspace(1, 10, 39), 40)
    table = pd.DataFrame({"dose": dose, "gain": np.random.default_rng(0).normal(20, 1, 40) + 8 * (dose > 10)})
    desk.run(table.round(2), "--response", "gain", formats="xlsx")
    desk.decide({39: "ok"})
    printed = desk.run(None, "--response", "gain", formats="html")
    assert "A conclusion rests on row 41, which is influential but marked ok" in printed
    assert "depended on a single influential observation" in (desk.out / "index.html").read_text("utf-8")


def test_an_ordinary_row_on_which_a_conclusion_rests_is_named(desk):
    table = weak_effect(23)
    fit = smf.glm("cured ~ dose", table, family=Binomial()).fit()
    distances = fit.get_influence().cooks_distance[0]
    top = int(distances.argmax())
    refit = smf.glm("cured ~ dose", table.drop(top), family=Binomial()).fit()
    p_values = f"{fit.pvalues['dose']:.3g} to {refit.pvalues['dose']:.3g}"

    printed = desk.run(table, "--response", "cured", formats="html,csv,xlsx")
    assert "None of the 40 rows stands out." in printed
    assert f"A conclusion rests on row {top + 2}," in printed and f"p from {p_values}" in printed
    np.testing.assert_allclose(desk.csv()["cooks_distance"], distances, rtol=1e-4)
    page = (desk.out / "index.html").read_text("utf-8")
    assert "The most influential rows" in page and f">{p_values}<" in page

    desk.decide({top: "error"})
    desk.run(None, "--response", "cured")
    after = desk.csv()["cooks_distance"]
    assert np.isnan(after[top])
    np.testing.assert_allclose(after.drop(top), refit.get_influence().cooks_distance[0], rtol=1e-4)


def test_a_p_value_that_crosses_the_level_by_a_hair_changes_no_conclusion(page):
    table = pd.DataFrame(np.random.default_rng(35).uniform(-2, 2, (60, 2)).round(2), columns=["x", "y"])
    table = pd.concat([table.assign(y=table["y"] + table["x"] / 4), pd.DataFrame({"x": [0.0], "y": [6.0]})])
    before, after = (stats.linregress(rows["x"], rows["y"]).pvalue for rows in (table, table[:-1]))
    assert after < 0.05 < before < 2 * after
    run = page(table, response="y")

    assert "changes a conclusion" not in run.text
    assert f"narrowly crosses 0.05 for x (from {before:.3g} to {after:.3g})" in run.text
    assert "changed no conclusion" in run.results["methods_paragraph"]
    assert "the p-value of x narrowly crossed" in run.results["methods_paragraph"]


def test_a_conclusion_that_one_flagged_row_changes_is_told_though_all_together_change_none(page):
    x = np.tile(np.linspace(-2, 2, 20), 3).round(2)
    table = pd.DataFrame({"x": x, "y": (0.85 * x + np.random.default_rng(0).normal(size=60)).round(2)})
    table.loc[[19, 39], "y"] = [15, -13]
    fits = {gone: stats.linregress(*table.drop(list(gone)).T.to_numpy()) for gone in [(), (19,), (19, 39)]}
    assert max(fits[()].pvalue, fits[19, 39].pvalue) < 0.05 < fits[19,].pvalue
    run = page(table, response="y")

    assert "No conclusion of the regression changes when they are all left out" in run.text
    assert f"Without row 21 alone, the coefficient of x goes from {fits[()].slope:.3g}" in run.text
    methods = run.results["methods_paragraph"]
    assert "changed no conclusion" in methods and "however, changed the conclusion for x." in methods


def test_a_baseline_without_events_is_named_as_the_cause_of_separation(page, field):
    field["moths"] = np.random.default_rng(0).poisson(4, 60) * (field["soil"] != "clay")
    run = page(field, response="moths", predictors="rain,soil", family="poisson")
    assert "Every row with the baseline soil = clay has the same moths" in run.text
    assert "no finite estimate" not in run.text


def test_the_answer_speaks_of_the_model_and_of_no_other_column(desk):
    random = np.random.default_rng(1)
    age = np.append(random.uniform(20, 66, 119), 110).round()
    band = pd.cut(age, [0, 35, 50, 200], labels=["young", "middle", "old"])
    noise = np.append(random.normal(size=119), 0)
    table = pd.DataFrame({"age": age, "band": band, "score": (age / 10 + noise).round(2)})
    printed = desk.run(table, "--response", "score", "--predictors", "age")
    assert (
        "makes no large change to any regression coefficient. No conclusion of the regression changes."
        in printed
    )
    results = json.loads((desk.out / "results.json").read_text())["chapters"]["00_findings"]
    assert "moments" in results and "moments_within" not in results


def test_a_listed_row_that_is_far_out_in_the_model_bears_on_it(page, field):
    table = field.drop(index=3).dropna().reset_index(drop=True)
    table.loc[20, ["rain", "crop"]] = 37.0, 27.5  # on the line
    table.loc[20, "wind"] = 4500.0
    table.loc[20, "soil"] = "clay"
    run = page(table, response="crop", predictors="rain,soil")

    lower, upper = table["rain"].quantile([0.25, 0.75])
    assert table["rain"][20] > upper + 3 * (upper - lower)
    assert run.results["fits"]["without_flagged"]["rows"] == len(table) - 1
    assert "is odd in the columns of your model" not in run.text


def test_whole_numbers_tested_as_logarithms_get_a_hint_and_their_fit_is_named(desk):
    random = np.random.default_rng(3)
    table = pd.DataFrame({"dose": random.uniform(0, 4, 80).round(2)})
    table["colonies"] = np.exp(3 + table["dose"] + random.normal(0, 0.15, 80)).round()
    table.loc[5, "colonies"] *= 8
    printed = desk.run(table, "--response", "colonies")

    assert "regression of the logarithm of colonies" in printed
    assert "In the least-squares fit of untransformed colonies, the flagged row" in printed
    assert "--family poisson" in printed
    assert "--family poisson" not in desk.run(table, "--response", "colonies", "--family", "gaussian")


def test_a_group_of_two_columns_and_a_mean_year_read_plainly(page):
    table = pd.DataFrame({"town": ["Ayr", "Ely"] * 60, "use": np.repeat(["home", "shop"], 60)})
    table["year_built"] = np.random.default_rng(1).normal(1990, 4, 120).round()
    table["area"] = np.random.default_rng(2).normal(90, 5, 120).round(1)
    table.loc[0, "year_built"] = 1890
    run = page(table, group="town,use")

    years = table["year_built"][:60:2]
    change = f"goes from {years.mean():.0f} to {years[1:].mean():.0f}"
    assert f"the mean of year_built where town is Ayr and use is home {change}" in run.text
    assert "1,98" not in run.text


def test_nothing_is_said_of_a_comparison_that_too_few_rows_allow(page, field, tmp_path):
    history = field[["rain", "wind"]].dropna()
    history.to_csv(tmp_path / "history.csv", index=False)
    batch = pd.DataFrame({"rain": [20.5, 90.0, 19.0], "wind": [0.1, 0.3, 40.0]})
    run = page(batch, reference=str(tmp_path / "history.csv"))

    assert run.results["flagged"] == 2
    assert "Does it matter?" not in run.text and "flagged rows leave" not in run.text

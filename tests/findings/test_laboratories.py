"""A trial among laboratories: from a file in any layout to the method's precision."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from analysis import read_table, screen
from analysis.findings.pictures.trial import trial_results
from analysis.plots.findings import SETTLED_ROW
from analysis.plots.laboratories import trial_figure
from tests.trials import ring_trial

TRIAL = ring_trial(labs=8, amounts=(10, 25, 50)).assign(rep=[1, 2, 3] * 24)
CODES = dict(zip(TRIAL["lab"].unique(), [417, 23, 908, 112, 355, 671, 80, 240], strict=True))
RANDOM = np.random.default_rng(0)
# The worked example of docs/small_samples.md.
LEAD = pd.DataFrame(
    {
        "lab": np.repeat([f"L{number}" for number in range(1, 9)], 2),
        "lead": [
            *(10.1, 10.3, 9.8, 10.0, 10.4, 10.2, 9.9, 10.2),
            *(12.9, 13.1, 10.0, 9.7, 10.3, 10.5, 10.1, 9.9),
        ],
    }
)


def by_mean_squares(results):
    """The repeatability and reproducibility SDs of a balanced trial."""
    by_lab = results.groupby("lab")[results.columns[-1]]
    within = by_lab.var().mean()
    return [within**0.5, (by_lab.mean().var() + within * (1 - 1 / by_lab.size().mean())) ** 0.5]


def sds(precision):
    return precision[["repeatability_sd", "reproducibility_sd"]].to_numpy()


def spread(index, columns, prefix=""):
    return TRIAL.pivot(index=index, columns=columns, values="result").add_prefix(prefix).reset_index()


LAYOUTS = {
    "long": (TRIAL, "Lab00"),
    "no telling names": (TRIAL.drop(columns="rep").rename(columns={"material": "alloy"}), "Lab00"),
    "numbered labs": (TRIAL.assign(lab=TRIAL["lab"].map(CODES)), "Lab 417"),
    "numbered labs, second": (TRIAL.assign(lab=TRIAL["lab"].map(CODES)).iloc[:, [1, 0, 2]], "Lab 417"),
    "with uncertainties": (TRIAL.assign(U=RANDOM.uniform(0.2, 0.6, 72).round(2)), "Lab00"),
    "replicates across": (spread(["lab", "material"], "rep", "Result "), "Lab00"),
    "materials across": (spread(["lab", "rep"], "material"), "Lab00"),
    "laboratories across": (spread(["material", "rep"], "lab"), "Lab00"),
}


@pytest.mark.parametrize(("table", "name"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_trial(table, name):
    verdict = screen(table)
    assert verdict.summary().startswith(f"{name} is an outlier among the 8 laboratories.")
    expected = [by_mean_squares(results[["lab", "result"]]) for _, results in TRIAL.groupby("material")]
    np.testing.assert_allclose(sds(verdict.laboratories.precision), expected)


OTHER_TABLES = {
    "patients": {"patient": range(100, 140), "lab": list("ABCD") * 10, "sodium": RANDOM.normal(140, 2, 40)},
    "a class": {"lab": list("ABCD") * 10, "score": RANDOM.normal(75, 10, 40).round()},
    "marks": {"name": list("abcdefghij")}
    | {f"Lab{number}": np.linspace(50, 95, 10) + RANDOM.normal(0, 2, 10) for number in range(1, 5)},
    "budgets": {"lab": list("ABCDEF"), "budget": [120, 870, 340, 95, 1500, 410]},
    "blood tests": {
        "sample": np.repeat(range(1, 9), 3),
        "lab": ["sodium", "glucose", "urea"] * 8,
        "value": np.tile([140, 90, 5], 8) * RANDOM.normal(1, 0.03, 24),
    },
    "yearly counts": {
        "lab": np.repeat(list("ABCDE"), 3),
        "year": [2020, 2021, 2022] * 5,
        "tests": RANDOM.normal(1000, 30, 15).round(),
    },
    "routine work": {"lab": list("ABC") * 50, "lead": RANDOM.normal(10, 0.1, 150)},
}


@pytest.mark.parametrize("columns", OTHER_TABLES.values(), ids=OTHER_TABLES)
def test_a_column_called_lab_makes_no_trial(columns):
    assert screen(pd.DataFrame(columns)).laboratories is None


def test_a_biased_laboratorys_results_are_flagged_as_one_finding():
    table = TRIAL.assign(result=TRIAL["result"].mask(TRIAL.index % 7 == 3))
    verdict = screen(table)
    biased = table.index[(table["lab"] == "Lab00") & table["result"].notna()].tolist()
    assert verdict.rows.index[verdict.rows["by_laboratory"]].tolist() == biased
    assert verdict.findings.loc[0, ["kind", "rows"]].tolist() == ["laboratory", biased]
    assert "the other laboratories suggest" in verdict.rows["reason"][0]
    assert "the other laboratories suggest" not in verdict.summary()


def test_one_wrong_replicate_is_named_and_condemns_no_other():
    table = ring_trial(1, 0, 8, (10, 25))
    table.loc[7, "result"] *= 10
    verdict = screen(table)
    assert verdict.rows["flagged"][6:9].tolist() == [False, True, False]
    assert "Lab01, A (index 7): result is 100.21; the other laboratories" in verdict.summary()
    assert "decimal point" in verdict.summary()


def test_a_straggler_leads_the_answer_and_flags_no_row():
    table = LEAD.assign(lead=LEAD["lead"].replace({12.9: 9.55, 13.1: 10.75}))
    variances = table.groupby("lab")["lead"].var()
    summary = screen(table).summary()
    assert summary.startswith("L5 is a straggler among the 8 laboratories.")
    assert f"C = {variances.max() / variances.sum():.3f} is above the 5% critical value of 0.680" in summary
    assert not screen(table).rows["by_laboratory"].any()


def test_a_straggler_that_chance_could_explain_is_quoted_as_such():
    table = LEAD.assign(lead=LEAD["lead"].replace({12.9: 9.6, 13.1: 10.7}))
    headline, first, *_ = screen(table).summary().splitlines()
    assert headline == "L5 is a straggler among the 8 laboratories. No single row is flagged."
    assert first.startswith("- L5 is a straggler by Cochran's test") and "chance could explain" in first


def barely_an_outlier():
    """On C, Lab00 is just past Grubbs' 1% value, which is not rare among the tests of four materials."""
    table = ring_trial(1, 0, 8)
    is_cell = (table["lab"] == "Lab00") & (table["material"] == "C")
    means = table.query("material == 'C'").groupby("lab")["result"].mean()
    others = means.drop("Lab00")
    table.loc[is_cell, "result"] += round(others.mean() + 6.6 * others.std() - means["Lab00"], 3)
    return table, table.index[is_cell].tolist()


def test_an_outlier_that_chance_could_explain_still_leads_the_answer(desk):
    table, _ = barely_an_outlier()
    printed = desk.run(table, "--fail-on", "look", status=3)
    assert "Lab00 is an outlier among the 8 laboratories." in printed
    assert re.search(r"Lab00 is an outlier on C by Grubbs' test: G = \S+ is above the 1% critical", printed)
    assert printed.count("chance could explain") == 1
    assert not desk.csv()["flagged"].any()


def test_the_rows_of_an_outlier_are_worth_a_look_until_they_have_a_decision(desk):
    table, rows = barely_an_outlier()
    printed = desk.run(table)
    lines = desk.csv().iloc[rows]
    assert lines["notable"].all()
    assert set(lines["reason"]) == {"Lab00 is an outlier on C by Grubbs' test."}
    assert printed.count("Lab00 is an outlier on C") == 1

    desk.decide(dict.fromkeys(rows, "ok"))
    desk.run(None, "--fail-on", "look")


@pytest.mark.parametrize("kept", [0, 1, 2, 4])
def test_a_trial_of_which_little_is_kept_is_not_tested(kept):
    assert "cannot be tested" in screen(LEAD, errors=LEAD.index >= kept).summary()


def test_from_a_file_to_the_methods_precision(desk):
    printed = desk.run(LEAD)
    assert "L5 is an outlier among the 8 laboratories." in printed
    means = LEAD.groupby("lab")["lead"].mean()
    statistic = (means.max() - means.mean()) / means.std()
    assert f"G = {statistic:.3f} is above the 1% critical value of 2.274 for 8 laboratories" in printed
    assert desk.csv().query("flagged")["row"].tolist() == [10, 11]

    desk.decide({8: "error", 9: "error"})
    desk.correct({(0, "lead"): 10.2})
    printed = desk.run(formats="html,csv,xlsx")
    kept = LEAD.assign(lead=LEAD["lead"].mask(LEAD.index == 0, 10.2)).query("lab != 'L5'")
    before = by_mean_squares(LEAD)
    after = by_mean_squares(kept)
    assert "None of the 7 laboratories stands out." in printed
    assert f"SD {after[1]:.3g}, against {before[0]:.3g} and {before[1]:.3g} before your decisions" in printed
    assert desk.csv("cleaned.csv")["lead"].tolist() == kept["lead"].tolist()

    page = (desk.out / "index.html").read_text("utf-8")
    [shown] = re.findall(r"<tr>(?:(?!<tr>).)*After your decisions.*?</tr>", page, re.DOTALL)
    assert f">{after[1]:.3g}<" in shown and "A named test" not in page
    recorded = json.loads((desk.out / "results.json").read_text("utf-8"))["chapters"]["00_findings"]
    [outlier] = [test for test in recorded["laboratory_tests_before"] if test["grade"] == "outlier"]
    assert outlier["labs"] == ["L5"] and f">{outlier['statistic']:.3f}<" in page
    for key, expected in {"precision_before": before, "precision": after}.items():
        np.testing.assert_allclose(sds(pd.DataFrame(recorded[key]).T)[0], expected)


def test_a_row_matters_if_it_moves_the_repeatability_alone(desk):
    table = ring_trial(1, 0, 10)
    table.loc[table["lab"] == "Lab01", "result"] *= 0.97
    table.loc[15, "result"] += 2
    of_b = table.query("material == 'B'")
    assert of_b["result"].std() < 1.1 * of_b["result"].drop(15).std()
    before, after = (screen(kept).laboratories.precision for kept in (table, table.drop(index=15)))
    change = "the repeatability SD of B goes from {:.3g} to {:.3g}".format(
        before.loc["B", "repeatability_sd"], after.loc["B", "repeatability_sd"]
    )

    desk.run(table, formats="html,xlsx")
    assert f"The flagged row matters: without it, {change}" in (desk.out / "index.html").read_text("utf-8")
    desk.decide({15: "error"})
    desk.run(formats="html")
    assert f"in the cleaned table, {change}" in (desk.out / "index.html").read_text("utf-8")


def test_a_blanked_cell_leaves_the_rest_of_its_row_in_the_trial(desk):
    desk.run(LEAD.assign(zinc=RANDOM.normal(50, 0.5, 16).round(1)))
    desk.decide({8: "blank", 9: "blank"})
    assert "Your decisions leave out 2 results of L5" in desk.run()


def test_results_that_were_emptied_by_hand_count_as_left_out(desk):
    desk.run(LEAD)
    desk.correct({(8, "lead"): None, (9, "lead"): None})
    printed = desk.run()
    assert "Your decisions leave out 2 results of L5" in printed and "2 cells emptied" in printed
    results = json.loads((desk.out / "results.json").read_text("utf-8"))
    assert "as reported, the mean of L5 was an outlier. The review left out 2 results of L5." in json.dumps(
        results
    )


def test_the_precision_is_also_given_without_the_outlying_laboratories():
    trial = screen(LEAD).laboratories
    np.testing.assert_allclose(sds(trial.precision)[0], by_mean_squares(LEAD))
    np.testing.assert_allclose(
        sds(trial.precision_without_outliers)[0], by_mean_squares(LEAD.query("lab != 'L5'"))
    )


@pytest.mark.parametrize("layout", ["long", "materials across", "laboratories across"])
def test_the_range_that_is_drawn_is_the_one_that_the_laboratories_suggest(layout):
    table = LAYOUTS[layout][0]
    verdict = screen(table)
    cells = verdict.cells[verdict.cells["reason"].str.contains("the other laboratories")]
    lows, highs = verdict.ranges(range(len(table)))
    assert len(cells) == 9
    for cell in cells.itertuples():
        drawn = [lows.loc[cell.row, cell.column], highs.loc[cell.row, cell.column]]
        assert drawn == pytest.approx([cell.expected_low, cell.expected_high], rel=0.01)


@pytest.mark.parametrize("layout", ["long", "materials across", "laboratories across"])
def test_the_figure_has_every_result_and_marks_only_the_biased_laboratorys(layout):
    verdict = screen(LAYOUTS[layout][0])
    axes = verdict.plot().axes
    names = [label.get_text() for label in axes[-1].get_xticklabels()]
    points = [
        (dots.get_label(), names[int(x)])
        for ax in axes
        for dots in ax.collections
        for x, _ in dots.get_offsets()
    ]
    assert len(axes) == len(verdict.laboratories.precision)
    assert len(points) == len(verdict.laboratories.results)
    assert {name for mark, name in points if mark == "Flagged"} == {"Lab00"}


def test_laboratories_that_mask_each_other_are_named_and_flagged():
    table = LEAD.assign(lead=LEAD["lead"] + LEAD["lab"].map({"L5": 7, "L2": -9.5}).fillna(0), rep=[1, 2] * 8)
    verdict = screen(table)
    assert verdict.summary().startswith("L5 and L2 are outliers among the 8 laboratories. 4 of 16 rows")
    assert set(table["lab"][verdict.rows["flagged"]]) == {"L2", "L5"}
    assert "against the majority" in verdict.laboratories.method


def test_three_laboratories_get_no_all_clear_on_their_rows_either():
    table = pd.DataFrame(
        {"lab": list("AABBCC"), "rep": [1, 2] * 3, "lead": [10.1, 10.2, 10.6, 10.7, 20.1, 20.3]}
    )
    headline, first, *_ = screen(table).summary().splitlines()
    assert headline.endswith("this is no all-clear. No single row is flagged.")
    assert first.startswith("- Lab C lies far from the others: its mean is 20.2")


def test_a_laboratory_that_is_undecided_is_left_to_check(desk):
    table = LEAD.assign(lead=LEAD["lead"].replace({10.4: 8.9, 10.2: 10.15}), rep=[1, 2] * 8)
    desk.run(table)
    desk.decide({8: "error", 9: "error", 4: "ok", 5: "ok"})
    printed = desk.run()
    assert "L3 is a straggler among the 7 laboratories. No further row is flagged." in printed


def test_the_guess_can_be_turned_off(desk):
    assert screen(LEAD, no_guess="laboratories").laboratories is None
    assert "laboratories" not in desk.run(LEAD, "--no-guess", "laboratories", formats="html")
    assert "Cochran" not in (desk.out / "index.html").read_text("utf-8")


def test_a_materials_number_is_no_measurement(desk):
    table = ring_trial(1, 0, 9, (4, 8, 14, 16, 20), repeats=2)
    table.insert(1, "level", table.pop("material").map({"A": 1, "B": 2, "C": 3, "D": 4, "E": 5}))
    verdict = screen(table)
    assert list(verdict.table) == ["result"] and "level" in verdict.categories
    table.loc[2, "result"] *= 10
    assert "- Lab00, level 2 (index 2): result is" in screen(table).summary()
    desk.run(table, formats="html")
    recorded = json.loads((desk.out / "results.json").read_text("utf-8"))["chapters"]["00_findings"]
    assert recorded["columns"] == ["result"] and "1 variable (result)" in recorded["methods_paragraph"]


def test_a_row_that_is_known_by_numbers_is_given_their_columns():
    table = ring_trial(1, 0, 8, (10, 25, 50, 70)).assign(replicate=[1, 2, 3] * 32)
    table["lab"] = table["lab"].str[-1].astype(int) + 1
    table["material"] = table["material"].map({"A": 1, "B": 2, "C": 3, "D": 4})
    table.loc[10, "result"] *= 10
    [name] = re.findall(r"- (.*) \(index 10\)", screen(table).summary())
    assert sorted(name.split(", ")) == ["lab 1", "material 4", "replicate 2"]


def test_a_straggler_fails_the_run_and_is_asked_about_until_it_has_a_decision(desk):
    table = LEAD.assign(lead=LEAD["lead"].replace({10.4: 8.9, 10.2: 10.15}), rep=[1, 2] * 8)
    desk.run(table)
    desk.decide({8: "error", 9: "error"})
    assert "1 laboratory stands out" in desk.run(None, "--fail-on", "flag", formats="html,xlsx", status=3)
    page = (desk.out / "index.html").read_text("utf-8")
    assert "Decide on the laboratories" in page and "No row is left to check" not in page

    desk.decide({4: "ok", 5: "ok"})
    desk.run(None, "--fail-on", "flag", formats="html,xlsx")
    page = (desk.out / "index.html").read_text("utf-8")
    assert "Decide on the laboratories" not in page and "No row is left to check" in page
    chapter = (desk.out / "chapters" / "10_small_samples.html").read_text("utf-8")
    shown = re.search(r'data-label="Reproducibility SD"[^>]*data-value="([^"]*)', chapter)[1]
    assert float(shown) == pytest.approx(by_mean_squares(table.drop(index=[8, 9], columns="rep"))[1])
    assert "Your decisions leave out 2 results" in chapter


def test_a_laboratory_that_the_tests_cannot_clear_fails_the_stricter_run(desk):
    table = pd.DataFrame(
        {"lab": list("AABBCC"), "rep": [1, 2] * 3, "lead": [10.1, 10.2, 10.6, 10.7, 20.1, 20.3]}
    )
    desk.run(table, "--fail-on", "flag")
    assert "cannot clear the farthest laboratory" in desk.run(None, "--fail-on", "look", status=3)


def test_a_grade_that_recurs_on_most_materials_is_not_put_down_to_chance():
    verdicts = (screen(ring_trial(seed, bias=0.065)).laboratories for seed in range(30))
    checked = 0
    for trial in verdicts:
        graded = trial.tests[
            (trial.tests["grade"] != "") & trial.tests["labs"].map(lambda labs: labs == ("Lab00",))
        ]
        if graded["material"].nunique() >= 3:
            checked += set(graded["grade"]) == {"straggler"}
            assert any("Lab00" in finding.text for finding in trial.findings)
            assert "Lab00" not in trial.doubtful.partition("chance could explain")[2]
    assert checked


def test_a_laboratory_typed_without_its_leading_zero_is_a_misspelling():
    table = ring_trial(bias=0)
    table.loc[50, "lab"] = "Lab4"
    assert "lab is 'Lab4', but 11 rows have 'Lab04'" in screen(table).rows["reason"][50]


def test_a_material_that_one_laboratory_alone_reports_names_it():
    table = ring_trial(bias=0)
    table.loc[(table["lab"] == "Lab04") & (table["material"] == "A"), "material"] = "Soya"
    assert "Only Lab04 reported Soya" in str(screen(table).summary())


def test_results_below_a_high_limit_make_no_outlier_of_their_laboratory(tmp_path):
    table = ring_trial(bias=0, amounts=(10, 25)).astype({"result": object})
    table.loc[(table["lab"] == "Lab03") & (table["material"] == "A"), "result"] = "<100"
    table.to_csv(tmp_path / "trial.csv", index=False)
    trial = screen(read_table(tmp_path / "trial.csv")).laboratories
    assert not any("Lab03" in finding.text for finding in trial.findings)
    assert "leave out 3 results given only as below or above a limit" in " ".join(trial.remarks)


def test_a_laboratory_whose_replicates_are_all_identical_is_named():
    table = ring_trial(bias=0)
    assert "identical" not in str(screen(table).summary())
    copied = table.groupby(["lab", "material"])["result"].transform("first")
    table["result"] = table["result"].mask(table["lab"] == "Lab02", copied)
    assert "The replicates of Lab02 are identical" in str(screen(table).summary())


def test_labels_such_as_lab01_make_a_trial_under_any_heading():
    verdict = screen(TRIAL.rename(columns={"lab": "participant"}))
    assert verdict.summary().startswith("Lab00 is an outlier among the 8 laboratories.")


def test_a_laboratory_that_types_its_materials_in_lower_case_is_still_compared():
    typed = TRIAL["material"].mask(TRIAL["lab"] == "Lab00", TRIAL["material"].str.lower())
    trial = screen(TRIAL.assign(material=typed)).laboratories
    pd.testing.assert_frame_equal(trial.precision, screen(TRIAL).laboratories.precision)


def test_the_methods_paragraph_of_a_trial_opens_with_its_design_and_gives_its_precision(desk):
    desk.run(LEAD)
    desk.decide({8: "error", 9: "error"})
    desk.run()
    results = (desk.out / "results.json").read_text("utf-8")
    repeatability, reproducibility = by_mean_squares(LEAD[LEAD["lab"] != "L5"])
    assert '"The trial had 16 results from 8 laboratories on 1 material, with 2 per laboratory' in results
    assert "repeated on the reviewed results, no laboratory was a straggler or an outlier." in results
    assert f"reproducibility SD were {repeatability:.3g} and {reproducibility:.3g}." in results


@pytest.mark.parametrize(("factor", "off_the_scale"), [(1.03, 0), (1000, 3)])
def test_left_out_results_are_drawn_as_settled_unless_they_would_flatten_the_rest(factor, off_the_scale):
    table = TRIAL.copy()
    table.loc[:2, "result"] *= factor
    is_error = np.arange(len(table)) < 3
    drawn = trial_results(screen(table, errors=is_error), is_error)
    assert drawn.off_the_scale == drawn.results["value"].isna().sum() == off_the_scale
    assert drawn.results["row"][drawn.results["mark"] == SETTLED_ROW].tolist() == [0, 1, 2]
    assert trial_figure(drawn).get_supylabel() == "result"


def test_the_tests_that_led_to_a_correction_stay_on_the_record(desk):
    desk.run(LEAD)
    desk.correct({(8, "lead"): 9.9, (9, "lead"): 10.1})
    desk.run(formats="html")
    assert "mark a laboratory before your decisions" in (desk.out / "index.html").read_text("utf-8")


def test_batches_within_a_laboratory_are_said_to_be_pooled():
    results = pd.concat(
        [TRIAL.assign(batch=name) for name in ("first", "second", "third")], ignore_index=True
    )
    rng = np.random.default_rng(0)
    batches = results.groupby(["lab", "material", "batch"]).ngroup()
    means = results.groupby(["lab", "material"])["result"].transform("mean")
    results["result"] = (
        means + rng.normal(0, 0.5, batches.max() + 1)[batches] + rng.normal(0, 0.05, len(means))
    ).round(2)
    verdict = screen(results)
    assert "pooled across batch" in verdict.summary() and "pooled across batch" in verdict.laboratories.method
    assert "pooled" not in screen(TRIAL).summary()

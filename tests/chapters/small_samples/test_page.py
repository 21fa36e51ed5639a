import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from analysis.findings.named_tests.samples import suits, trial_in
from analysis.notebook import Parameters, open_source
from analysis.reporting.run.notebooks import all_chapters
from tests.trials import ring_trial

CHAPTER = "10_small_samples"
COPPER = pd.DataFrame({"strength": [568, 570, 570, 570, 572, 572, 572, 578, 584, 596]})  # ASTM E178's example
TRIAL = ring_trial()


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


def source_of(table, **options):
    return open_source(Parameters(data=table, **options))


def normal(n, p=1):
    return pd.DataFrame(np.random.default_rng(0).normal(50, 1, (n, p)).round(2)).add_prefix("x")


def replicates(sets=20, each=5):
    random, codes = np.random.default_rng(0), np.repeat(np.arange(sets), each)
    values = random.uniform(20, 80, sets)[codes] + random.normal(0, 0.2, len(codes))
    return pd.DataFrame({"sample": [f"S{code}" for code in codes], "lead": values.round(2)})


def workings(run):
    tables = [table["rows"] for table in run.of_kind("table") if "Working" in table["rows"][0]]
    return [line for rows in tables for line in rows[1:]]


def test_only_a_trial_gets_a_chapter_in_the_short_report():
    def by_default(source):
        return [
            chapter.name
            for chapter in all_chapters()
            if chapter.is_for_a_design and chapter.suits(source, is_short=True)
        ]

    assert by_default(source_of(TRIAL)) == [CHAPTER]
    assert by_default(source_of(COPPER)) == by_default(source_of(replicates(), group="sample")) == []


def test_it_suits_short_tables_small_groups_and_trials_alone():
    assert suits(source_of(COPPER)) and suits(source_of(TRIAL))
    assert suits(source_of(replicates(), group="sample"))
    assert not suits(source_of(normal(100, 3))) and not suits(source_of(normal(2)))
    assert not suits(source_of(TRIAL[["lab", "material"]].head(40)))
    assert not suits(source_of(normal(300).assign(lab=list("ABC") * 100)))


@pytest.mark.parametrize(
    ("table", "materials", "count"),
    [
        (TRIAL.assign(day=["Mon", "Tue", "Wed"] * 48), ["material"], 4),
        (TRIAL.rename(columns={"material": "alloy"}), ["alloy"], 4),
        (ring_trial(amounts=(50, 50.2)), ["material"], 2),
        (TRIAL.replace({"A": 1, "B": 2, "C": 3, "D": 4}).infer_objects(), ["material"], 4),
        (TRIAL.pivot_table("result", "lab", "material").reset_index(), [], 4),
    ],
    ids=["beside another label", "by size", "by name", "numbered", "in columns"],
)
def test_a_trials_materials_are_recognised(table, materials, count):
    trial = trial_in(source_of(table))
    assert (trial.layout.materials, trial.results["material"].nunique()) == (materials, count)


def test_replicates_are_tested_set_by_set_though_no_one_named_the_sets(run_chapter):
    table = replicates(sets=16, each=3)
    table.loc[14, "lead"] += 15
    run = run_chapter(CHAPTER, data=table)
    assert re.search(r"lead where sample is S4.*rejects [\d.]+ \(row 16\)", run.text)


@pytest.mark.parametrize("rows", [20, 200])
def test_coordinates_are_not_tested(run_chapter, rows):
    table = normal(rows, 3).set_axis(["lon", "lat", "nickel"], axis=1)
    assert [sample.column for sample in run_chapter(CHAPTER, data=table).namespace["samples"]] == ["nickel"]


def test_the_biased_laboratory_is_named(run_chapter):
    run = run_chapter(CHAPTER, data=TRIAL)
    assert run.results["laboratories"]["h"] == run.results["laboratories"]["z"] == {"Lab00": 4}
    assert not re.search("soil|specimen", run.text)
    assert not workings(run)  # no laboratory's replicates are tested against each other


@pytest.mark.parametrize(
    ("table", "phrase"),
    [
        (normal(2), "at least 3 values"),
        (normal(100, 2), "of 2 sets of values**, and the ESD"),
        (normal(35), "The 35 values of x0 have"),
        (pd.DataFrame({"x": [5.0, 5.0, 5.0, 5.1]}), "too coarsely"),
        (ring_trial(repeats=1), "scatter cannot be compared"),
        (ring_trial(repeats=2), "Lab00 is an outlier"),
        (ring_trial(labs=40, repeats=1), "that stray most"),
        (TRIAL.assign(result=TRIAL["result"].mask(TRIAL.index % 7 == 0, np.inf)), "Lab00 is an outlier"),
        (TRIAL.replace({"Lab00": "<b>{x}*"}), "<b>{x}* is an outlier"),
    ],
)
def test_an_awkward_table(run_chapter, table, phrase):
    text = run_chapter(CHAPTER, data=table).text
    assert phrase in text and not re.search(r"\bnan\b", text)


@pytest.mark.parametrize(
    "table", [COPPER, 575 - COPPER, COPPER / 1000 + 1e4, normal(5), normal(12), normal(20)], ids=range(6)
)
def test_an_auditor_can_redo_each_working(run_chapter, table):
    lines = workings(run_chapter(CHAPTER, data=table))
    assert len(lines) == 2 + (len(table) >= 10)
    for _, working, statistic, *_ in lines:
        sum_ = re.split("[=:]", working)[1].replace("−", "-").replace(",", "")
        assert eval(sum_) == pytest.approx(float(statistic), abs=0.001)


def test_the_findings_give_the_test_for_a_short_column(run_chapter):
    text = run_chapter("00_findings", data=COPPER).text
    assert "rejects 596 (row 11)**: G = 2.390 is above the critical value of 2.290" in text
    assert "The verdict flags 596 (row 11) too." in text
    assert "ESD rejects 584 (row 10), which the verdict does not flag. Unlike" in text


def test_the_findings_say_why_a_flagged_replicate_passes_the_tests(run_chapter):
    table = replicates()
    table.loc[:4, "lead"] = [40.0, 40.6, 39.6, 40.2, 42.2]
    text = run_chapter("00_findings", data=table).text
    assert "The 5 values of lead where sample is S0" in text
    assert re.search(r"flags 42.2 \(row 6\), which no test rejects.*spread from the other sets", text)


def test_a_long_table_without_replicates_gets_no_named_test(run_chapter):
    table = normal(100, 2)
    table.loc[5, "x0"] = 90
    assert "named test" not in run_chapter("00_findings", data=table).text

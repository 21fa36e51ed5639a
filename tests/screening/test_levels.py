"""A level that stands apart from the many others of its category is one finding."""

import re

import numpy as np
import pandas as pd
import pytest

from analysis import screen


def ring_trial(seed=0, bias=0.2, labs=12, amounts=(10, 25, 50, 70), repeats=3):
    random = np.random.default_rng(seed)
    biases = np.r_[bias, random.normal(0, 0.02, labs - 1)]
    lines = [
        (f"Lab{lab:02}", "ABCDEF"[material], amount * (1 + biases[lab] + random.normal(0, 0.01)))
        for lab in range(labs)
        for material, amount in enumerate(amounts)
        for _ in range(repeats)
    ]
    return pd.DataFrame(lines, columns=["lab", "material", "result"]).round(3)


def survey(name, offsets, seed=0, rows=30):
    random, levels = np.random.default_rng(seed), np.repeat(np.arange(len(offsets)), rows)
    heights = 170 + np.take(offsets, levels) + random.normal(0, 7, len(levels))
    weights = random.normal(70, 9, len(levels))
    return pd.DataFrame(
        {name: [f"P{level}" for level in levels], "height": heights, "weight": weights}
    ).round(1)


def on_levels(table, **options):
    return screen(table, **options).findings.query("kind == 'level'")


@pytest.mark.parametrize(("bias", "words"), [(0.2, "(1[89]|2[012])% high"), (-0.25, "2[3-7]% low")])
def test_a_biased_laboratory_is_one_finding_whether_or_not_its_rows_are_flagged(bias, words):
    for seed in range(3):
        findings = screen(ring_trial(seed, bias)).findings
        (text,) = findings["text"][findings["rows"].map(lambda rows: min(rows, default=12) < 12)]
        assert re.search(f"lab is Lab00.* {words} for the same material", text)


def test_one_row_carries_the_finding_and_leads_those_worth_a_look():
    table = survey("interviewer", [9] + [0] * 11)
    verdict = screen(table)
    first = verdict.findings.iloc[0]
    assert (first["tier"], first["kind"], first["column"]) == ("look", "level", "height")
    assert "interviewer is P0" in first["text"] and "weight" not in first["text"]
    assert verdict.rows["notable"][table["interviewer"] == "P0"].sum() == 1


@pytest.mark.parametrize(
    "table",
    [
        ring_trial(amounts=(1, 10, 100, 1000)),
        ring_trial(amounts=(50,)),
        ring_trial(repeats=1),
        ring_trial(amounts=(1, 10, 100, 1000), repeats=2),
        ring_trial(labs=7, bias=0.3),
        ring_trial().sample(frac=0.8, random_state=0),
        ring_trial().replace({"A": 1, "B": 2, "C": 3, "D": 4}).infer_objects(),
    ],
    ids=[
        "unlike scales",
        "one material",
        "no replicates",
        "duplicates",
        "seven labs",
        "gaps",
        "numbered materials",
    ],
)
def test_it_is_named_in_other_layouts(table):
    assert "Lab00" in screen(table).summary()


def test_an_interviewer_who_hears_only_high_ratings():
    table, random = survey("interviewer", [0] * 12), np.random.default_rng(0)
    table["rating"] = np.r_[random.integers(4, 6, 30), random.permutation([1, 2, 3, 4, 5] * 66)]
    (text,) = on_levels(table)["text"]
    assert "interviewer is P0" in text and "Their rating is typically 4." in text


def test_two_levels_do_not_mask_each_other():
    assert len(on_levels(survey("site", [15, 15] + [0] * 14))) == 2


def test_a_category_of_any_name_counts_if_its_other_levels_agree():
    assert len(on_levels(survey("country", [25] + [0] * 11))) == 1
    assert on_levels(survey("country", [150, *np.linspace(-15, 15, 11)])).empty


def test_the_users_groups_may_differ():
    assert on_levels(survey("site", [15] + [0] * 11), group="site").empty


def test_neither_clean_trials_nor_one_slip_name_a_laboratory():
    tables = [ring_trial(seed, bias=0) for seed in range(6)]
    tables[0].loc[0, "result"] *= 10
    assert sum(len(on_levels(table)) for table in tables) == 0

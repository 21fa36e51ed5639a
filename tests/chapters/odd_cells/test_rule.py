import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import screen
from analysis.chapters.odd_cells.rule import judge_cells, learn_tail, trial
from tests.notebook_runner import read_chapter, run_cells

CHAPTER = "08_odd_cells"


def related(n, noise=None):
    random = np.random.default_rng(2)
    errors = random.normal(size=(n, 3)) if noise is None else random.standard_t(noise, size=(n, 3))
    return pd.DataFrame(100 + 10 * random.normal(size=(n, 1)) + errors, columns=["a", "b", "c"])


@pytest.mark.parametrize("degrees", [1.5, 3, 6])
def test_the_learnt_tail_is_the_one_that_was_drawn(degrees):
    law = stats.t(degrees, scale=2)
    tail = learn_tail(law.rvs(100_000, random_state=0))
    assert (tail.degrees, tail.limit(0.01)) == pytest.approx((degrees, law.isf(0.005)), rel=0.1)


@pytest.mark.parametrize("noise", [None, 3])
def test_clean_rows_are_marked_at_about_the_level_whatever_the_tail(noise):
    cells = judge_cells(related(5_000, noise), 0.75, 0.025, 0)
    assert 0.01 < cells.marked.mean() < 0.035
    assert (cells.marks["Cells, normal tails"].mean() > 0.06) == (noise is not None)


@pytest.mark.parametrize("slip", [12, 1e15])
def test_a_slip_is_named_with_the_value_that_its_row_suggests(slip):
    table = related(200)
    row = table["b"].idxmin()
    meant = table.loc[row, "b"]
    table.loc[row, "b"] += slip
    oddest = judge_cells(table, 0.75, 0.025, 0).oddest(1)
    assert (oddest.index[0], oddest["column"].iloc[0]) == (row, "b")
    assert oddest["expected"].iloc[0] == pytest.approx(meant, abs=4)


def test_a_trial_counts_the_slips_apart_from_the_other_rows():
    table = related(100)
    counts = trial(
        table, lambda spoilt: {"seer": (spoilt != table).any(axis=1), "all": spoilt["a"].notna()}, range(3)
    )
    assert counts.to_numpy().tolist() == [[6, 6, 0], [6, 6, 294]]


@pytest.mark.parametrize(
    ("table", "phrase"),
    [
        (related(10), "at least 20"),
        (related(40)[["a"]], "1 column"),
        (related(60).assign(c=lambda table: (table["a"] + 1).mask(table.index < 3, 7)), "does without c"),
        (related(60).mask(lambda table: table == table.iloc[4, 1], 1e15), "row 6"),
        (related(3_000).set_axis(["<b>{a}</b>", "$x_1$", "c"], axis=1), "1,000 rows and 3 columns"),
    ],
    ids=["short", "one column", "exact fit", "1e15", "long, with awkward names"],
)
def test_the_chapter_on_an_awkward_table(run_chapter, saved, table, phrase):
    run = run_chapter(CHAPTER, data=saved(table))
    assert phrase in run.text
    assert not re.search(r"\bnan\b|soil|pupil", run.text)


def test_the_rule_blames_the_verdicts_cell_though_that_column_has_the_longest_tail():
    table = related(300)
    table["b"] += np.random.default_rng(3).standard_t(2, size=300)
    table.loc[7, "b"] += 60
    cells = judge_cells(table, 0.75, 0.025, 0)
    assert cells.limits.idxmax() == "b"
    assert cells.oddest(300).loc[7, "column"] == screen(table).rows.loc[7, "top_variable"] == "b"


@pytest.mark.parametrize(("parameters", "is_said"), [({"seed": 5}, True), ({"coverage": 1}, False)])
def test_the_prose_on_the_soils_tails_is_said_only_when_it_is_true(parameters, is_said):
    cells = read_chapter(CHAPTER).cells
    last = next(n for n, cell in enumerate(cells) if "end in a cliff" in cell.source)
    run = run_cells(cells[: last + 1], parameters)
    assert ("end in a cliff" in run.text) == is_said == (not run.namespace["cells"].marked.any())

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analysis import InputError
from analysis.chapters.robust_regression import page as chapter_page
from analysis.notebook import page
from analysis.reporting.settings import make_settings

CHAPTER = "09_robust_regression"


def test_the_study_marks_the_planted_pair_as_bad_leverage(run_chapter):
    kinds = run_chapter(CHAPTER).of_kind("table")[-1]["rows"]
    assert [line[-1] for line in kinds if line[0] == "Bad leverage"] == ["row 15 and row 8"]


@pytest.mark.parametrize("chapter", ["00_findings", CHAPTER])
def test_the_robust_coefficients_stand_beside_least_squares(run_chapter, oracle, chapter):
    table = pd.read_csv(oracle / "hbk.csv")
    shown = pd.DataFrame(run_chapter(chapter, data=table, response="Y").results["regression"]).T
    ordinary = sm.OLS(table.Y, sm.add_constant(table.drop(columns="Y"))).fit().params
    np.testing.assert_allclose(shown.least_squares, ordinary)
    np.testing.assert_allclose(shown.robust, [-0.1896, 0.0853, 0.0410, -0.0537], atol=1e-4)


def test_it_stops_on_more_columns_than_rows(run_chapter):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 30))).add_prefix("x")
    assert "needs more rows" in run_chapter(CHAPTER, data=table, response="x0").stopped


def test_a_users_report_has_it_only_with_a_response(oracle):
    data = {"data": str(oracle / "hbk.csv")}
    assert CHAPTER in [each.name for each in make_settings(data | {"response": "Y"}, None, None).chapters]
    assert CHAPTER not in [chapter.name for chapter in make_settings(data, None, None).chapters]
    with pytest.raises(InputError, match="needs --response"):
        make_settings(data, ["9"], None)


def test_the_cut_offs_that_are_drawn_part_the_studys_rows_by_kind(run_chapter, monkeypatch):
    figures = []
    monkeypatch.setattr(chapter_page, "show_figure", lambda figure, *_: figures.append(figure))
    kinds = run_chapter(CHAPTER).results["kinds"]
    lines = figures[0].axes[0].lines
    x, y = np.vstack([line.get_xydata() for line in lines if line.get_linestyle() == "None"]).T
    (distance,) = (line.get_xdata()[0] for line in lines if line.get_label().startswith("Distance"))
    low, high = (line.get_ydata()[0] for line in lines if line.get_label().startswith("Residual"))
    is_off, is_far = (y < low) | (y > high), x > distance
    assert np.bincount(2 * is_far + is_off).tolist() == [
        kinds[kind] for kind in ("regular", "vertical outlier", "good leverage", "bad leverage")
    ]


@pytest.mark.parametrize("chapter", ["06_cook_iqr_mahalanobis", CHAPTER])
def test_a_live_notebook_asks_for_the_response_in_its_own_terms(run_chapter, oracle, monkeypatch, chapter):
    assert "Name it with --response" in run_chapter(chapter, data=str(oracle / "hbk.csv")).text
    monkeypatch.setattr(page, "is_for_report", lambda: False)
    text = run_chapter(chapter, data=str(oracle / "hbk.csv")).text
    assert 'Set response = "its name"' in text and "--" not in text

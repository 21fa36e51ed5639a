import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import nile

from analysis import screen
from benchmarks.series_tables import SERIES, independent, monthly, panel


def flagged(verdict):
    return list(verdict.rows.index[verdict.rows["flagged"]])


@pytest.mark.parametrize("name", SERIES)
def test_clean_series_are_mostly_left_alone_and_a_spike_is_found(name):
    alarms = found = 0
    for seed in range(12):
        table = SERIES[name](np.random.default_rng([3, seed]))
        clean = screen(table)
        alarms += bool(flagged(clean) or len(clean.shifts))
        table.loc[30, "level"] += 10
        found += 30 in flagged(screen(table))
    assert alarms <= 2 and found >= 11


def test_a_value_of_the_wrong_season_is_odd_though_it_is_in_range():
    months = np.arange(120)
    level = np.random.default_rng(0).normal(20 + 10 * np.sin(2 * np.pi * months / 12), 0.5)
    level[51] = level[57]
    table = pd.DataFrame({"date": pd.date_range("2001-01-01", periods=120, freq="MS"), "level": level})
    verdict = screen(table)
    assert flagged(verdict) == [51] and "neighbours in time" in verdict.rows["reason"][51]
    assert flagged(screen(table[["level"]])) == []


def test_the_nile_steps_down_once_in_1899():
    table = nile.load_pandas().data.astype(int)
    verdict = screen(table)
    assert flagged(verdict) == [] and list(table["year"][verdict.shifts["start"]]) == [1899]
    before, after = table["volume"].groupby(table["year"] >= 1899).mean()
    assert verdict.shifts["size"][0] == pytest.approx(after - before, rel=0.1)


def test_a_step_in_one_series_of_a_panel_names_it():
    table = panel(np.random.default_rng(0))
    table.loc[(table["site"] == "C") & (table.index % 60 >= 25), "level"] += 12
    verdict = screen(table)
    assert list(verdict.shifts["start"]) == [145] and "C" in verdict.shifts["description"][0]
    assert flagged(verdict) == []


def test_the_rows_need_not_be_in_order():
    table = monthly(np.random.default_rng(1))
    table.loc[30, "level"] += 9
    assert flagged(screen(table.sample(frac=1, random_state=0))) == flagged(screen(table)) == [30]


def test_a_time_that_cannot_be_used_is_said_to_be():
    verdict = screen(independent(np.random.default_rng(0))[:7], time="date")
    assert any("No value was compared with its neighbours in date" in line for line in verdict.untested)


def stems(readings):
    """Growing stems with so many `readings` each, over one season. The first two are of one tree."""
    rng = np.random.default_rng(0)
    stem = np.repeat(np.arange(len(readings)), readings)
    week = np.concatenate([np.linspace(0, 11, count) for count in readings])
    girth = rng.uniform(20, 150, len(readings))[stem] + rng.normal(0.5, 0.1, len(readings))[stem] * week
    return pd.DataFrame(
        {
            "tree": [f"T{max(each, 1)}" for each in stem],
            "stem": [f"S{each}" for each in stem],
            "date": pd.Timestamp("2020-03-02") + pd.to_timedelta(week, "W"),
            "girth": rng.normal(girth, 0.3).round(2),
        }
    )


def test_stems_are_followed_apart_though_few_trees_have_two():
    assert any("within each stem" in line for line in screen(stems([12] * 60)).assumed)


@pytest.mark.parametrize("visits", [3, 15])
def test_a_count_of_visits_does_not_shift(visits):
    rng = np.random.default_rng(0)
    patient, visit = np.divmod(np.arange(300), visits)
    days = rng.integers(0, 60, 100)[patient] + 90 * visit + rng.integers(0, 5, 300)
    table = pd.DataFrame({"patient": [f"P{each}" for each in patient], "visit": visit + 1})
    table["date"], table["sbp"] = pd.Timestamp("2020") + pd.to_timedelta(days, "D"), rng.normal(120, 10, 300)
    assert screen(table).shifts.empty

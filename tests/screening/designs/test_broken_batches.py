"""A night's file that is misdated, stale or incomplete gets no all-clear."""

import re

import numpy as np
import pandas as pd
import pytest

from analysis import screen
from tests.screening.designs.test_new_rows_of_a_log import flagged, lowered, passengers, stores


def iso_log(days_dropped=0):
    """It ends on 8 October 2024, or so many days earlier."""
    log = passengers()
    log["date"] = pd.to_datetime(log["date"]).dt.strftime("%Y-%m-%d")
    return log[: len(log) - days_dropped]


def notes(verdict):
    return [note.text for note in verdict.notes]


@pytest.mark.parametrize("time", [None, "date"])
@pytest.mark.parametrize("written", ["24/09/2024", "9/24/2024", "24 Sep 2024", "24.9.2024", 20240924])
def test_a_date_in_another_format_gets_the_same_forecast(written, time):
    log = lowered(iso_log(days_dropped=14), [385])
    usual = screen(log[-1:], reference=log[:-1], time=time)
    other = screen(log[-1:].assign(date=written), reference=log[:-1], time=time)
    assert flagged(other) == [385]
    assert other.rows["reason"][385] == usual.rows["reason"][385]


def test_a_long_batch_in_another_format_continues_the_log():
    log = lowered(iso_log(), [399])
    assert flagged(screen(lowered(passengers(), [399])[-60:], reference=log[:-60])) == [399]


def test_a_named_time_is_read_as_the_reference_writes_it():
    log = lowered(passengers(), [399])
    assert flagged(screen(log[-1:], reference=log[:-1], time="date")) == [399]


@pytest.mark.parametrize("time", [None, "date"])
@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (np.nan, "date is empty"),
        ("soon", "cannot be read as a date"),
        ("2024-09-31", "cannot be read as a date"),
        (45573, "cannot be read as a date"),
        ("08/10/2024", "could have the day or the month first"),
    ],
)
def test_a_row_without_a_usable_date_is_flagged_with_the_cause(written, cause, time):
    log = iso_log()
    verdict = screen(log[-1:].assign(date=written), reference=log[:-1], time=time)
    assert flagged(verdict) == [399] and cause in verdict.rows["reason"][399]
    assert "that takes" not in verdict.summary()


@pytest.mark.parametrize("days", [2, 14])
def test_days_that_the_log_has_are_flagged_whatever_their_values(days):
    verdict = screen(passengers(seed=1)[-days:], reference=passengers())
    assert flagged(verdict) == list(range(400 - days, 400))


def test_a_repeated_day_is_known_in_another_format():
    log = iso_log(days_dropped=14)
    verdict = screen(log[-1:].assign(date="24/09/2024"), reference=log)
    assert verdict.rows["reason"][385] == "date is 24/09/2024, as in a row of the reference."


def test_the_name_of_the_one_site_does_not_hide_a_repeated_day():
    log = passengers().assign(site="Leeds")
    verdict = screen(log[-1:], reference=log)
    assert flagged(verdict) == [399] and list(verdict.ids) == ["10/08/2024"]


def test_a_long_batch_sent_again_has_nothing_new():
    log = passengers()
    verdict = screen(log[-60:], reference=log)
    assert verdict.is_incomplete and "Nothing is new" in verdict.summary()
    assert not screen(log[-60:], reference=log[:-1]).is_incomplete


@pytest.mark.parametrize("column", ["date", "store", "revenue"])
def test_a_missing_column_is_named(column):
    log = stores()
    verdict = screen(log[-4:].drop(columns=column), reference=log[:-4])
    assert verdict.is_incomplete and notes(verdict) == [f"The table lacks the reference's column {column}."]


def test_a_column_that_was_not_asked_for_is_not_missed():
    log = stores().assign(remark=[f"checked by the clerk of shift {row}" for row in range(800)])
    assert not screen(log[-4:].drop(columns="remark"), reference=log[:-4]).is_incomplete
    assert not screen(log[["orders"]][-4:], reference=log[:-4], columns=["orders"], time="none").is_incomplete


def test_a_missing_store_is_named_with_its_date():
    log = stores()
    verdict = screen(log[-4:-1], reference=log[:-4])
    assert verdict.is_incomplete and "no row for store West on 2025-07-19" in notes(verdict)[0]
    week = screen(log[-28:].drop(index=789), reference=log[:-28])
    assert f"no row for store South on {log['date'][789]}," in notes(week)[0]
    week = screen(log[-28:].drop(index=[789, 793]), reference=log[:-28])
    assert f"no row for store South on {log['date'][789]}," in notes(week)[0]
    assert notes(week)[0].endswith(f"also missing on 1 later date ({log['date'][793]}).")


def test_a_store_that_rests_on_that_weekday_or_has_closed_is_not_missed():
    log = stores()
    dates = pd.to_datetime(log["date"])
    for is_shut in (dates.dt.day_of_week == 5, dates > "2025-07-01"):
        kept = log[~(is_shut & (log["store"] == "West"))]
        assert not screen(kept[-3:], reference=kept[:-3]).is_incomplete


def test_a_day_missing_within_the_batch_is_its_fault_and_one_before_it_is_not():
    log = iso_log()
    within = screen(log.loc[[397, 399]], reference=log[:397])
    assert within.is_incomplete and notes(within) == ["Among the new rows, 1 date is missing (2024-10-07)."]
    before = screen(log[-1:], reference=log[:-3])
    assert not before.is_incomplete
    assert "2 dates are missing (2024-10-06 to 2024-10-07)" in before.untested[0]


def test_a_log_of_working_days_does_not_miss_its_weekend():
    log = iso_log()
    log = log[pd.to_datetime(log["date"]).dt.day_of_week < 5]
    for new_rows in (2, 3):
        verdict = screen(log[-new_rows:], reference=log[:-new_rows])
        assert not verdict.is_incomplete and verdict.untested == []


def with_weather():
    return passengers().assign(weather=np.random.default_rng(0).choice(["sunny", "rain", "fog"], 400))


@pytest.mark.parametrize("column", ["bus", "weather"])
def test_an_empty_cell_is_flagged_only_if_the_reference_has_none(column):
    log = with_weather()
    new = log[-1:].assign(**{column: np.nan})
    reason = screen(new, reference=log[:-1]).rows.query("flagged")["reason"][399]
    assert reason == f"{column} is empty, but has a value in all 399 rows of the reference."
    log.loc[50, column] = np.nan
    assert flagged(screen(new, reference=log[:-1])) == []


def test_one_gap_in_a_batch_as_large_as_its_reference_is_no_surprise():
    log = passengers()
    log.loc[300, "bus"] = np.nan
    assert "rule" not in set(screen(log[200:], reference=log[:200]).rows["kind"])


@pytest.mark.parametrize(
    ("label", "tier"), [("Sunny", "flagged"), ("snuny", "flagged"), ("fgo", "flagged"), ("fig", "notable")]
)
def test_a_misspelt_label_in_a_lone_row_is_named(label, tier):
    log = with_weather()
    row = screen(log[-1:].assign(weather=label), reference=log[:-1]).rows.loc[399]
    assert row[tier] and row["reason"].startswith(f"weather is '{label}'")


def test_a_new_label_is_no_news_where_the_reference_keeps_bringing_them():
    log = passengers().assign(lot=[f"lot {row // 57}" for row in range(400)])
    row = screen(log[-1:], reference=log[:-1]).rows.loc[399]
    assert not row["flagged"] and not row["notable"]


def six_day_west():
    log = stores()
    weekdays = pd.to_datetime(log["date"]).dt.day_of_week
    return log[(weekdays != 6) | (log["store"] != "West")], weekdays


@pytest.mark.parametrize("holidays", [0, 1])
def test_a_store_that_rests_on_sundays_is_missed_on_a_monday(holidays):
    log, weekdays = six_day_west()
    monday = log["date"][weekdays == 0].iloc[-1]
    history = log[log["date"] < monday]
    history = history.drop(history.index[history["store"] == "West"][-9 : -9 + holidays])
    verdict = screen(log[(log["date"] == monday) & (log["store"] != "West")], reference=history)
    assert verdict.is_incomplete and f"no row for store West on {monday}" in notes(verdict)[0]
    assert "(3 series)" in verdict.summary()


def test_a_customer_who_comes_now_and_then_is_not_missed():
    rng = np.random.default_rng(0)
    log = stores()
    log = log[(log["store"] != "West") | (rng.random(len(log)) < 0.6)]
    for date in log["date"].unique()[-7:]:
        new = log[(log["date"] == date) & (log["store"] != "West")]
        assert not screen(new, reference=log[log["date"] < date]).is_incomplete


def server(days=57):
    """Requests by the hour, with a few errors among them, and a latency that follows the load."""
    rng = np.random.default_rng(1)
    times = pd.date_range("2025-01-06", periods=24 * days, freq="h")
    load = 300 + 1500 * np.exp(-(((times.hour.to_numpy() - 14) / 5) ** 2))
    requests = rng.poisson(load * rng.lognormal(0, 0.05, len(times)))
    latency = ((110 + 0.03 * requests) * rng.lognormal(0, 0.05, len(times))).round(1)
    return pd.DataFrame(
        {"time": times, "requests": requests, "errors": rng.poisson(0.004 * requests), "latency": latency}
    )


def test_a_day_that_stops_at_noon_says_so_and_a_whole_one_does_not():
    log = server()
    noon = screen(log[-24:-11], reference=log[:-24])
    assert "end at 2025-03-03 12:00:00, though that weekday usually runs to 23:00:00" in noon.summary()
    assert "end at" not in screen(log[-24:], reference=log[:-24]).summary()
    assert "end at" not in screen(log[-12:-11], reference=log[:-12]).summary()


def test_a_column_that_has_stepped_does_not_speak_against_the_others():
    log = server()
    day = log[-24:]
    verdict = screen(day.assign(requests=day["requests"] // 2), reference=log[:-24])
    assert "latency" not in set(verdict.cells["column"])
    assert re.fullmatch(r"requests steps down by about [45]\d% at 2025-03-03\.", notes(verdict)[0])


@pytest.mark.parametrize("fault", ["stuck", "dip", "copy"])
def test_one_fault_in_many_hours_is_one_finding(fault):
    log = server()
    day = log[-24:].copy()
    if fault == "stuck":
        day.loc[day.index[12:], "latency"] = day["latency"].iloc[12]
    elif fault == "dip":
        day.loc[day.index[10:15], "latency"] -= 80
    else:
        day[day.columns[1:]] = log[day.columns[1:]][-48:-24].to_numpy()
    findings = screen(day, reference=log[:-24]).findings.query("tier == 'flag'")
    assert [len(rows) for rows in findings["rows"]] == [{"stuck": 12, "dip": 5, "copy": 24}[fault]]


def test_the_range_of_a_small_count_widens_at_busy_hours():
    log = server(days=60)[["time", "errors"]]
    lows, highs = screen(log).ranges(list(range(len(log))))
    is_covered = log["errors"].between(lows["errors"], highs["errors"])
    assert is_covered[log["time"].dt.hour.between(12, 16)].mean() > 0.92


@pytest.mark.parametrize("nights", [2, 10, 40])
def test_skipped_nights_are_named_though_the_stores_open_on_different_days(nights):
    log, _ = six_day_west()
    dates = log["date"].unique()
    verdict = screen(log[log["date"] == dates[-1]], reference=log[log["date"] < dates[-1 - nights]])
    assert f"{nights} dates are missing ({dates[-1 - nights]} to {dates[-2]})" in verdict.untested[0]


def test_last_years_date_is_flagged_after_a_short_history():
    log = stores()
    reasons = screen(log[-4:].assign(date="2024-07-19"), reference=log[:-4]).rows.query("flagged")["reason"]
    assert len(reasons) == 4 and reasons.str.contains("far before the reference").all()
    log = server()
    last_year = log[-24:].assign(time=log["time"] - pd.DateOffset(years=1))
    assert screen(last_year, reference=log[:-24]).rows["flagged"].all()


def test_a_row_on_a_day_of_rest_is_flagged_for_that_and_gets_no_forecast():
    log, weekdays = six_day_west()
    sunday = stores()["date"][weekdays == 6].unique()[-2]
    new = stores().query("date == @sunday")
    reasons = screen(new, reference=log[log["date"] < sunday]).rows["reason"]
    assert reasons.str.contains("Sunday").tolist() == (new["store"] == "West").tolist()
    assert reasons.iloc[-1].endswith("has no row on a Sunday where store is 'West'.")


def test_the_forecast_of_a_running_total_is_not_cut_to_the_largest_reading():
    rng = np.random.default_rng(0)
    dates = pd.date_range("2025-01-01", periods=130)
    log = pd.DataFrame({"date": dates, "meter": rng.normal(300, 10, 130).cumsum().round()})
    late = log[-1:].assign(meter=log["meter"][100])
    lows, _ = screen(late, reference=log[:100]).ranges([0])
    assert lows["meter"].iloc[0] > log["meter"][120]


def test_a_frozen_feed_is_flagged_though_single_counts_often_recur():
    log = stores()[["date", "store", "orders"]]
    assert log["orders"].duplicated().mean() > 0.1
    frozen = log[-4:].assign(orders=log["orders"][-8:-4].to_numpy())
    reasons = screen(frozen, reference=log[:-4]).rows["reason"]
    assert reasons.str.contains("of 2025-07-18 exactly, as a frozen feed would").all()
    assert "frozen" not in screen(log[-4:], reference=log[:-4]).summary()

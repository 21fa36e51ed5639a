"""New rows against a reference that is their own past."""

import numpy as np
import pandas as pd
import pytest

from analysis import screen

COUNTS = ["tram", "bus", "ferry"]


def passengers(days=400, seed=0):
    """A growing daily log that ends on a Tuesday, and whose weekends have 55% of a weekday's trips."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range(end="2024-10-08", periods=days)
    usual = np.where(dates.day_of_week < 5, 1, 0.55) * np.linspace(1, 1.3, days) * rng.normal(1, 0.015, days)
    counts = np.outer(usual, [9000, 5000, 1200]) * rng.normal(1, 0.015, (days, 3))
    table = pd.DataFrame(counts.round(), columns=COUNTS)
    table.insert(0, "date", dates.strftime("%m/%d/%Y"))
    return table


def lowered(table, rows, columns=COUNTS):
    table = table.copy()
    table.loc[rows, columns] = (0.55 * table.loc[rows, columns]).round()
    return table


def flagged(verdict):
    return list(verdict.rows.index[verdict.rows["flagged"]])


@pytest.mark.parametrize("new_rows", [1, 7, 30])
def test_a_tuesday_at_a_weekends_level_is_flagged_and_the_true_one_is_not(new_rows):
    log = passengers()
    history = log[:-new_rows]
    true = screen(log[-new_rows:], reference=history)
    assert flagged(true) == [] and true.shifts.empty
    assert flagged(screen(lowered(log, [399])[-new_rows:], reference=history)) == [399]


def test_a_quiet_day_is_held_to_its_own_smaller_spread():
    dates = pd.date_range("2024-01-01", periods=238)  # to a Sunday
    usual = 300 * np.where(dates.day_of_week == 6, 0.3, 1)
    log = pd.DataFrame({"date": dates, "orders": np.random.default_rng(0).poisson(usual)})
    cells = screen(log[-2:].assign(orders=[100, 30]), reference=log[:-2]).cells
    saturday, sunday = cells["expected_high"] - cells["expected_low"]
    assert sunday / saturday == pytest.approx(np.sqrt(0.3), rel=0.15)  # as Poisson counts have it


@pytest.mark.parametrize("new_rows", [24, 168])
@pytest.mark.parametrize("hours", [range(0), range(10, 15), range(7, 19)])
def test_idle_hours_in_an_hourly_log_do_not_confirm_each_other(new_rows, hours):
    times = pd.date_range(end="2024-07-02 23:00", periods=1500, freq="h")  # to a Tuesday
    is_working = (times.day_of_week < 5) & (times.hour >= 7) & (times.hour < 19)
    is_idle = (times >= "2024-07-02") & times.hour.isin(hours)
    power = np.random.default_rng(0).normal(30 + 25 * (is_working & ~is_idle), 2)
    log = pd.DataFrame({"timestamp": times, "power": power.round(1)})
    assert flagged(screen(log[-new_rows:], reference=log[:-new_rows])) == np.flatnonzero(is_idle).tolist()


@pytest.mark.parametrize("last_day", ["2024-10-07", "2024-10-08"], ids=["after a weekend", "after a night"])
def test_a_log_of_opening_hours_goes_on_after_its_usual_break(last_day):
    times = pd.date_range("2024-08-05", f"{last_day} 23:30", freq="30min")
    times = times[(times.day_of_week < 5) & (times.hour >= 8) & (times.hour < 20)]
    usual = 40 + 160 * np.exp(-((times.hour - 13) ** 2) / 8)
    log = pd.DataFrame({"time": times, "visitors": np.random.default_rng(0).poisson(usual)})
    assert flagged(screen(log[-24:], reference=log[:-24])) == []
    log.loc[len(log) - 14, "visitors"] = 45  # at 13:00
    assert flagged(screen(log[-24:], reference=log[:-24])) == [len(log) - 14]


def test_a_day_of_hourly_readings_may_differ_from_the_rest_as_much_as_earlier_days_did():
    random = np.random.default_rng(0)
    days = random.normal(0, 0.6, 60)
    days[-1] = 1.2
    humidity = (45 + days.repeat(24) + random.normal(0, 1.5, 60 * 24)).round(1)
    log = pd.DataFrame({"time": pd.date_range("2025-03-01", periods=60 * 24, freq="h"), "humidity": humidity})
    assert screen(log[-24:], reference=log[:-24]).shifts.empty
    assert len(screen(log[-24:].assign(humidity=humidity[-24:] + 3), reference=log[:-24]).shifts)


def test_a_spell_at_the_level_of_the_nights_is_no_ordinary_one():
    times = pd.date_range("2024-05-01", periods=1500, freq="h")
    is_working = (times.hour >= 6) & (times.hour < 20)
    is_idle = (times.normalize() == "2024-06-11") & is_working
    power = np.random.default_rng(0).normal(30 + 25 * (is_working & ~is_idle), 2)
    shifts = screen(pd.DataFrame({"timestamp": times, "power": power.round(1)})).shifts
    assert sorted(shifts["start"]) == [is_idle.argmax(), is_idle.argmax() + 14]


def test_the_same_day_is_flagged_at_the_end_of_its_log():
    assert flagged(screen(passengers())) == []
    assert flagged(screen(lowered(passengers(), [399]))) == [399]


def test_the_days_of_a_low_week_do_not_vouch_for_each_other():
    log = lowered(passengers(), range(393, 400))
    assert flagged(screen(log[-7:], reference=log[:-7])) == list(range(393, 400))


def test_a_low_month_is_a_step_where_it_starts():
    log = lowered(passengers(), range(370, 400), ["bus"])
    shifts = screen(log[-30:], reference=log[:-30]).shifts
    assert list(shifts["column"]) == ["bus"] and list(shifts["start"]) == [370] and shifts["size"][0] < 0


def test_a_step_within_the_reference_is_no_news():
    log = lowered(passengers(), range(200))
    assert screen(log[-30:], reference=log[:-30]).shifts.empty


def test_the_ranges_of_a_forecast_cover_most_true_values():
    is_inside = []
    for seed in range(8):
        log = passengers(seed=seed)
        low, high = screen(log[-7:], reference=log[:-7]).ranges(np.arange(7))
        values = log[COUNTS][-7:]
        is_inside.append((low <= values) & (values <= high))
    assert 0.85 < np.mean(is_inside) < 1


def test_stored_dates_continue_typed_ones():
    log = lowered(passengers(), [399])
    new = log[-1:].assign(date=pd.Timestamp("2024-10-08"))
    assert flagged(screen(new, reference=log[:-1])) == [399]


def test_each_site_of_a_night_continues_its_own_series():
    log = passengers()
    log[COUNTS] = (1000 * log[COUNTS] / log[COUNTS].mean() * [1, 1.3, 1.6]).round()
    long = lowered(log, [399], ["bus"]).melt("date", var_name="site", value_name="trips")
    is_new = long["date"] == "10/08/2024"
    assert flagged(screen(long[is_new], reference=long[~is_new])) == [799]


def test_holidays_in_a_panels_history_do_not_hide_a_low_day():
    log = lowered(passengers(), [9, 30, 71, 83, 140, 169, 204, 226, 281, 300, 345])
    log[COUNTS] = (1000 * log[COUNTS] / log[COUNTS].mean() * [1, 1.3, 1.6]).round()
    long = lowered(log, [399], ["bus"]).melt("date", var_name="site", value_name="trips")
    is_new = long.index % 400 >= 393
    assert flagged(screen(long[is_new], reference=long[~is_new])) == [799]


def test_time_none_leaves_the_calendar_out():
    log = lowered(passengers(), [399])
    assert screen(log[-1:], reference=log[:-1], time="none").timing is None


def test_a_forecast_that_cannot_reach_the_new_row_is_owned_up_to():
    log = passengers()
    walk = log[["date"]].assign(price=100 + np.random.default_rng(0).normal(size=400).cumsum())
    verdict = screen(walk[-1:].assign(date="03/28/2025"), reference=walk[:-1])
    assert any("too long after the reference" in line for line in verdict.untested)


def test_the_columns_of_one_new_row_have_the_roles_of_the_references():
    log = passengers().assign(weather=["sun", "rain"] * 200)
    verdict = screen(log[-1:].assign(bus="ERR"), reference=log[:-1])
    assert list(verdict.table) == COUNTS
    assert list(verdict.ids) == ["10/08/2024"]
    assert flagged(verdict) == [399]


def test_the_last_day_sent_again_is_flagged():
    log = passengers()
    verdict = screen(log[-1:], reference=log)
    assert verdict.rows["reason"][399] == "date is 10/08/2024, as in a row of the reference."
    assert flagged(verdict) == [399]


def test_the_last_day_of_a_panel_sent_again_is_flagged():
    log = pd.concat([passengers(seed=seed).assign(site=site) for seed, site in enumerate("ABC")])
    log = log.reset_index(drop=True)
    assert flagged(screen(log[399::400], reference=log)) == [399, 799, 1199]


def test_a_long_batch_may_cover_the_period_of_its_reference():
    verdict = screen(passengers(seed=1)[-60:], reference=passengers())
    assert "rule" not in set(verdict.rows["kind"]) and not verdict.is_incomplete


def test_a_lone_date_far_after_the_log_is_flagged_and_not_forecast():
    log = passengers()
    verdict = screen(log[-1:].assign(date="10/08/2042"), reference=log[:-1])
    assert flagged(verdict) == [399] and verdict.timing is None
    assert "far after the reference" in verdict.rows["reason"][399]
    assert "2024-10-08 fits" in verdict.rows["reason"][399]


def test_a_week_far_after_the_log_breaks_no_rule():
    log = passengers()
    week = log[-7:].assign(date=log["date"].str.replace("2024", "2030"))
    assert "rule" not in set(screen(week, reference=log[:-7]).rows["kind"])


def test_negative_rain_is_flagged_after_its_log_but_breaks_no_rule_within_it():
    rng = np.random.default_rng(0)
    log = passengers().assign(rain=(rng.exponential(6, 400) * (rng.random(400) < 0.5)).round(1))
    log.loc[399, "rain"] = -2
    verdict = screen(log[-1:], reference=log[:-1])
    assert flagged(verdict) == [399]
    assert verdict.rows["reason"][399] == "rain is -2, but at least 0 in 399 rows of the reference."
    assert "rain is at least 0" not in screen(log).rules["rule"].tolist()


def stores(days=200):
    """Four stores of very different sizes. The log ends on a Saturday, their busiest day."""
    rng = np.random.default_rng(0)
    dates = pd.date_range(end="2025-07-19", periods=days)
    week = np.array([1, 1, 1, 1.05, 1.2, 1.5, 0.5])[dates.day_of_week]
    usual = np.outer(week * np.linspace(1, 1.4, days), [1000, 400, 2500, 150]).ravel()
    orders = (usual * rng.normal(1, 0.03, len(usual))).round()
    return pd.DataFrame(
        {
            "date": dates.strftime("%Y-%m-%d").repeat(4),
            "store": ["North", "South", "East", "West"] * days,
            "orders": orders,
            "revenue": (20 * orders * rng.normal(1, 0.02, len(usual))).round(2),
        }
    )


@pytest.mark.parametrize("columns", [["date", "store", "orders", "revenue"], ["orders", "revenue"]])
def test_the_largest_stores_usual_saturday_is_not_worth_a_look(columns):
    log = stores()[columns]
    rows = screen(log[-4:], reference=log[:-4]).rows
    assert not (rows["flagged"] | rows["notable"]).any()


@pytest.mark.parametrize(("name", "is_a_count"), [("returns", True), ("temperature", False)])
def test_a_count_that_is_seldom_zero_cannot_be_negative(name, is_a_count):
    log = stores()
    log[name] = np.random.default_rng(0).poisson(log["orders"] / 300 + 3)
    log.loc[799, name] = -1
    verdict = screen(log[-4:], reference=log[:-4])
    assert flagged(verdict) == [799] or not is_a_count
    assert ("is -1, but at least 0 in 796 rows" in verdict.rows["reason"][799]) == is_a_count


def test_yesterdays_values_under_todays_date_are_flagged():
    log = stores()[:-12]  # which ends on a Wednesday, a day like the one before
    frozen = log[-8:-4].assign(date="2025-07-16").set_axis(log.index[-4:])
    verdict = screen(frozen, reference=log[:-4])
    assert flagged(verdict) == list(frozen.index)
    assert verdict.rows["reason"].str.contains("repeats the orders and revenue of 2025-07-15 exactly").all()


def test_a_feed_that_freezes_among_the_new_rows_is_flagged():
    log = stores()[:-12]
    log.loc[786:, ["orders", "revenue"]] = log.loc[782:783, ["orders", "revenue"]].to_numpy()
    verdict = screen(log[-8:], reference=log[:-8])
    assert flagged(verdict) == [786, 787] and "of 2025-07-15 exactly" in verdict.rows["reason"][787]


def test_values_that_often_repeat_are_no_frozen_feed():
    log = passengers()
    log[COUNTS] = (log[COUNTS] / 300).round()
    log.loc[399, COUNTS] = log.loc[398, COUNTS]
    assert flagged(screen(log[-1:], reference=log[:-1])) == []


def test_one_label_in_capitals_is_a_misspelling_though_all_of_them_are_a_habit():
    log = stores()
    night, history = log[-4:], log[:-4]
    assert flagged(screen(night.replace({"East": "EAST"}), reference=history)) == [798]
    in_capitals = log.assign(store=log["store"].str.upper())
    assert flagged(screen(in_capitals[-4:], reference=history)) == []
    assert flagged(screen(in_capitals[-4:], reference=pd.concat([log[:-8], in_capitals[-8:-4]]))) == []


def test_columns_that_fall_together_do_not_vouch_for_each_other():
    log = stores()
    noise = np.random.default_rng(1).lognormal(0, 0.05, len(log))
    log[["orders", "revenue"]] = log[["orders", "revenue"]].mul(noise, axis="index").round()
    night, history = log[-4:], log[:-4]
    assert flagged(screen(night, reference=history)) == []
    low = night.assign(orders=(0.82 * night["orders"]).round(), revenue=0.82 * night["revenue"])
    assert len(flagged(screen(low, reference=history))) >= 2


def test_two_halved_values_do_not_predict_each_other():
    log = stores()
    columns = ["orders", "revenue"]
    log[columns] = (
        log[columns].mul(np.random.default_rng(1).lognormal(0, 0.13, len(log)), axis="index").round()
    )
    for row in log.index[-4:]:
        new = lowered(log, [row], columns)[-4:]
        new.loc[row, "orders"] = round(0.8 * new.loc[row, "orders"])
        cells = screen(new, reference=log[:-4]).cells.set_index("column").query(f"row == {row}")
        assert sorted(cells.index) == columns
        assert (cells["expected_high"] > 0.8 * log.loc[row, cells.index]).all()


@pytest.mark.parametrize("days", [20, 21, 24, 27])
def test_three_weeks_show_that_a_tuesday_is_low(days):
    logs = [passengers(seed=seed)[-days - 1 :] for seed in range(5)]
    assert all(flagged(screen(lowered(log, [399])[-1:], reference=log[:-1])) for log in logs)
    assert sum(len(flagged(screen(log[-1:], reference=log[:-1]))) for log in logs) <= 1


def test_a_batch_without_a_forecast_is_told_why():
    log = passengers()[-15:]
    assert "20 different times, and this one has 14" in screen(log[-1:], reference=log[:-1]).summary()
    log = passengers(31)
    log[COUNTS] = np.random.default_rng(0).normal(1000, 30, (31, 3)).round()
    assert "30 different times show no trend or cycle" in screen(log[-1:], reference=log[:-1]).summary()


@pytest.mark.parametrize(
    ("usual", "stamp"),
    [
        ("", "2024-10-04 18:00:00"),
        ("", "2024-10-04T23:59:00-05:00"),
        ("", pd.Timestamp("2024-10-04 23:59")),
        (" 01:00", "2024-10-04 23:59"),
        (" 23:59", "2024-10-04"),
    ],
)
def test_a_friday_stays_a_friday_at_any_hour(usual, stamp):
    log = passengers()[:-4]
    log["date"] = pd.to_datetime(log["date"]).dt.strftime("%Y-%m-%d") + usual
    true = screen(log[-1:].assign(date=stamp), reference=log[:-1])
    assert flagged(true) == [] and "missing" not in true.summary()
    assert flagged(screen(lowered(log, [395])[-1:].assign(date=stamp), reference=log[:-1])) == [395]


def test_a_count_that_is_mostly_zero_is_not_said_to_keep_moving():
    log = passengers().assign(failures=np.random.default_rng(0).poisson(0.25, 400))
    rules = screen(log[-1:], reference=log[:-1]).rules["rule"].tolist()
    assert "failures never sticks, except at 0 or its lowest values" in rules


def test_a_long_batch_that_does_not_continue_the_log_is_told_so():
    log = passengers()
    for batch, reference in ((passengers(seed=1)[-60:], log), (log[-30:], log[:-100])):
        assert "No value was compared in time, by date" in screen(batch, reference=reference).summary()


def test_a_wrong_year_is_blamed_on_the_date_however_long_the_reference():
    log = passengers()
    (reason,) = screen(log[-1:].assign(date="10/08/2025"), reference=log[:-1]).rows["reason"]
    assert reason.endswith("A wrong year would explain it: 2024-10-08 fits.")


@pytest.mark.parametrize("new_rows", [12, 22, 60])
def test_a_missing_week_makes_a_batch_of_any_length_incomplete(new_rows):
    log = passengers()
    (note,) = screen(log[-new_rows:].drop(range(390, 397)), reference=log[:-new_rows]).notes
    assert note.kind == "incomplete"
    assert "7 dates are missing (2024-09-29 to 2024-10-05)" in note.text


def test_an_empty_new_row_says_nothing_of_the_references_trend():
    log = passengers()
    verdict = screen(log[-1:].assign(**dict.fromkeys(COUNTS, np.nan)), reference=log[:-1])
    assert flagged(verdict) == [399]
    assert "no trend" not in str(verdict.summary())


@pytest.mark.parametrize(("day", "flags"), [("10/06/2024", 0), ("10/08/2024", 1)])
def test_zeros_on_sundays_excuse_none_on_a_tuesday(day, flags):
    log = passengers()
    log.loc[pd.to_datetime(log["date"]).dt.day_of_week == 6, "ferry"] = 0
    (row,) = log.index[log["date"] == day]
    assert len(flagged(screen(log.loc[[row]].assign(ferry=0), reference=log[:row]))) == flags


def test_a_step_in_a_long_run_is_found_in_spite_of_a_strong_trend():
    log = passengers()
    log[COUNTS] = log[COUNTS].mul(np.linspace(1, 2, 400), axis=0).round()
    log.loc[392:, COUNTS] = (0.7 * log.loc[392:, COUNTS]).round()
    shifts = screen(log[-20:], reference=log[:-20]).shifts.set_index("column")
    lost = 0.3 * log["tram"][378:392].mean()
    assert shifts.at["tram", "size"] == pytest.approx(-lost, rel=0.3)


def test_a_sensor_that_sticks_for_a_week_is_flagged():
    log = passengers().assign(delay=np.random.default_rng(1).normal(210, 8, 400).round())
    assert not flagged(screen(log[-7:], reference=log[:-7]))
    verdict = screen(log[-7:].assign(delay=208), reference=log[:-7])
    assert verdict.rows["reason"].str.startswith("delay stays at 208 for 7 readings").all()


def noisy_log(seed):
    log = passengers(seed=seed)[["date", "tram"]]
    return log.assign(tram=(log["tram"] * np.random.default_rng(seed).normal(1, 0.06, 400)).round())


def test_a_week_that_is_low_on_every_day_fails_though_no_day_need_stand_out():
    failures = []
    for seed in range(12):
        log = noisy_log(seed)
        assert screen(log[-7:], reference=log[:-7]).shifts.empty
        low = screen(log[-7:].assign(tram=(0.75 * log["tram"]).round()), reference=log[:-7])
        failures.append(len(low.shifts) == 1 and low.shifts["size"].iloc[0] < 0)
    assert sum(failures) >= 9


def test_the_rows_after_a_step_are_not_flagged_for_it():
    log = lowered(passengers(), range(380, 400), ["tram"])
    verdict = screen(log[-20:], reference=log[:-20])
    assert list(verdict.shifts["column"]) == ["tram"] and not flagged(verdict)


@pytest.mark.parametrize(("change", "how"), [(-100, "below"), (0, "the same as")])
def test_a_meter_must_go_on_from_the_references_last_reading(change, how):
    log = passengers()
    log["meter"] = 10**6 + (log["tram"] / 10).round().cumsum()
    assert not flagged(screen(log[-1:], reference=log[:-1]))
    (reason,) = screen(log[-1:].assign(meter=log["meter"][398] + change), reference=log[:-1]).rows["reason"]
    assert f"{how} the reference's last value" in reason


def test_zeros_that_the_reference_has_each_week_get_no_note():
    shops = pd.concat([passengers(seed=seed).assign(shop=shop) for seed, shop in enumerate("ABCD")])
    shops = shops.sort_index(kind="stable").reset_index(drop=True)
    is_closed = (pd.to_datetime(shops["date"]).dt.day_of_week == 6) & (shops["shop"] == "D")
    shops.loc[is_closed, COUNTS] = 0
    assert not screen(shops[-28:], reference=shops[:-28]).notes


@pytest.mark.parametrize("gone", [range(100, 130), range(396, 399)])
def test_rows_that_a_growing_log_has_lost_make_it_incomplete(gone):
    log = passengers()
    [note] = screen(log.drop(index=gone), reference=log[:-1]).notes
    assert note.kind == "incomplete"
    assert f"lacks {len(gone)} rows" in note.text and log["date"][gone[0]] in note.text


@pytest.mark.parametrize("sent", [range(300, 400), [350, 399]])
def test_a_rolling_export_or_one_row_sent_again_has_lost_nothing(sent):
    log = passengers()
    assert screen(log.loc[sent], reference=log[:-1]).notes == []


def test_of_two_columns_that_disagree_the_one_off_its_forecast_is_blamed():
    blamed = []
    for seed in range(4):
        log = stores()
        custom = np.random.default_rng(seed).normal(1, 0.08, len(log))
        log = log.assign(orders=(custom * log["orders"]).round(), revenue=custom * log["revenue"])
        night = log[-4:].assign(revenue=0.8 * log["revenue"])
        blamed += screen(night, reference=log[:-4]).rows.query("flagged")["top_variable"].tolist()
    assert len(blamed) == 16 and blamed.count("revenue") >= 14


def test_stores_that_are_all_a_little_low_pool_their_evidence():
    log = stores()
    week, history = log[-28:], log[:-28]
    assert screen(week, reference=history).shifts.empty
    low = week.assign(orders=(0.92 * week["orders"]).round(), revenue=0.92 * week["revenue"])
    assert any("in 4 series, steps down" in note.text for note in screen(low, reference=history).notes)

"""Tables as people publish them hold much that is no error. An answer must not take it for one."""

import numpy as np
import pandas as pd
import pytest

from analysis import read_table, screen
from analysis.tables.columns.roles import assign_roles


def noise(rows, seed=0):
    values = np.random.default_rng(seed).normal([50, 200], [5, 20], (rows, 2))
    return pd.DataFrame(values.round(1), columns=["width", "mass"])


def test_ids_that_differ_by_a_letter_are_no_misspellings():
    random = np.random.default_rng(0)
    rare = ["".join(random.choice(list("abcdefgh"), 7)) + "01" for _ in range(60)]
    players = [*["smithjo01"] * 30, *["millean02"] * 30, *rare, *rare, "smithja01"]
    assert not screen(noise(len(players)).assign(player_code=players)).rows["flagged"].any()


@pytest.mark.parametrize(("rows_of_the_town", "is_flagged"), [(6, False), (60, True)])
def test_among_many_names_only_a_very_common_one_is_taken_to_be_misspelt(rows_of_the_town, is_flagged):
    random = np.random.default_rng(0)
    others = ["".join(random.choice(list("abcdefghijklmnop"), 12)).title() for _ in range(400)]
    towns = [*others, *others, *["Middletown"] * rows_of_the_town, "Middleton"]
    assert screen(noise(len(towns)).assign(town=towns)).rows["flagged"].iloc[-1] == is_flagged


def test_a_column_that_points_to_other_rows_is_no_measurement():
    random = np.random.default_rng(0)
    ids = random.choice(900_000, 80, replace=False) + 100_000
    table = noise(80).assign(staff_id=ids, reports_to=random.choice(ids[:12], 80), pay=ids + 1)
    assert assign_roles(table).measurements == ["width", "mass", "pay"]


def test_ranks_are_no_measurement():
    table = noise(40).assign(place=np.random.default_rng(0).permutation(40) + 1)
    assert assign_roles(table).left_out == {"place": "has mostly consecutive numbers"}


@pytest.mark.parametrize(("name", "is_measured"), [("dept", False), ("intnum", False), ("trips", True)])
def test_a_first_column_in_order_numbers_things_if_its_name_allows(name, is_measured):
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: np.sort(random.integers(1, 900, 200)), "income": random.normal(50, 5, 200)})
    assert (name in assign_roles(table).measurements) == is_measured


def test_the_year_of_a_date_is_no_measurement_under_any_name():
    dates = pd.date_range("2001-03-01", periods=60, freq="100D")
    table = noise(60).assign(held=dates, cycle=dates.year, built=1900 + np.arange(60) * 7 % 50)
    assert assign_roles(table).measurements == ["width", "mass", "built"]


def test_a_year_is_written_without_a_separator():
    years = np.random.default_rng(0).normal(1975, 8, 200).round()
    years[5] = 1071
    reason = screen(noise(200).assign(release_year=years)).rows["reason"][5]
    assert reason.startswith("release_year is 1071; the usual values are 19") and "1,9" not in reason


@pytest.mark.parametrize(("departures", "flags", "looks"), [(1, 1, 0), (6, 0, 4)])
def test_tiny_departures_in_a_very_smooth_log_are_flagged_only_if_alone(departures, flags, looks):
    random = np.random.default_rng(0)
    hours = np.arange(2000)
    values = 55 + 8 * np.sin(hours / 300) + random.normal(0, 0.02, 2000)
    values[20::45][:departures] += random.uniform(0.25, 0.4, departures)
    table = pd.DataFrame(
        {"time": pd.date_range("2020-01-01", periods=2000, freq="h"), "temp": values.round(2)}
    )
    assert screen(table).rows[["flagged", "notable"]].sum().tolist() == [flags, looks]


def test_a_share_is_never_expected_above_one():
    shares = np.random.default_rng(0).beta(30, 1.2, 300).round(3)
    shares[4] = 0.1
    cell = screen(noise(300).assign(cover=shares)).cells.iloc[0]
    assert (cell["row"], cell["column"]) == (4, "cover") and cell["expected_high"] <= 1


def test_every_reason_quotes_the_same_usual_values_of_a_column():
    table = noise(300)
    table.loc[[3, 4, 5], "mass"] = [900, 420, 380]
    cells = screen(table).cells.query("column == 'mass'")
    assert len(cells) == 3 and len(cells[["expected_low", "expected_high"]].drop_duplicates()) == 1
    assert table["mass"].between(*cells[["expected_low", "expected_high"]].iloc[0]).mean() == pytest.approx(
        0.95, abs=0.02
    )


def test_matches_that_were_put_off_are_no_wrong_dates():
    random = np.random.default_rng(0)
    days = np.cumsum(random.integers(4, 25, (8, 40)), axis=1)
    days[2, 10] += 70
    dates = pd.Timestamp("2015-08-01") + pd.to_timedelta(days.ravel(), "D")
    owners = np.repeat(list("ABCDEFGH"), 40)
    assert screen(noise(320).assign(date=dates, patient=owners)).rows["flagged"][90]
    assert not screen(noise(320).assign(date=dates, home_team=owners)).rows["flagged"].any()


def test_the_number_of_a_visit_makes_no_series():
    first_days = np.repeat(np.arange(60), 4)
    visits = np.tile([1, 2, 3, 4], 60)
    table = noise(240).assign(
        patient=[f"P{day}" for day in first_days],
        visit=visits,
        date=pd.Timestamp("2024-01-08") + pd.to_timedelta(first_days + 30 * visits, "D"),
        height=np.repeat(170 + 9 * np.sin(np.arange(60) / 4), 4).round(1),
    )
    assert "within each visit" not in screen(table).summary()


def test_a_spike_in_a_log_is_worth_a_look_beside_series_that_are_far_larger():
    random = np.random.default_rng(2)
    sizes = np.repeat(np.geomspace(1, 5000, 30), 12)
    table = pd.DataFrame(
        {
            "country": np.repeat([f"C{number}" for number in range(30)], 12),
            "year": np.tile(np.arange(1950, 2010, 5), 30),
            "people": (sizes * np.tile(np.linspace(100, 200, 12), 30) * random.normal(1, 0.01, 360)).round(),
            "life": (np.repeat(random.uniform(30, 70, 30), 12) + 0.4 * random.standard_t(2, 360)).round(1),
        }
    )
    table.loc[65, "life"] -= 14
    assert screen(table).rows.eval("flagged | notable")[65]


def test_a_rate_is_checked_against_a_total_that_is_itself_a_sum():
    random = np.random.default_rng(0)
    employed = random.lognormal(9, 1.4, 400).round() + 200
    table = pd.DataFrame({"employed": employed, "idle": (employed * random.gamma(5, 0.02, 400)).round()})
    table["workers"] = table["employed"] + table["idle"]
    table["rate"] = (100 * table["idle"] / table["workers"]).round(1)
    table.loc[9, "rate"] += 1
    reasons = screen(table).rows.query("flagged")["reason"]
    assert "rate = 100 × idle / workers" in reasons[9]


def test_a_typo_among_numbers_is_flagged_and_a_word_is_not(tmp_path):
    table = noise(80).astype(str)
    table.loc[[3, 8], "width"] = ["4o.2", "pending"]
    table.loc[12, "mass"] = "250+"
    table.to_csv(tmp_path / "typed.csv", index=False)
    reasons = screen(read_table(tmp_path / "typed.csv")).rows.query("flagged")["reason"]
    assert reasons.index.tolist() == [3] and "4o.2" in reasons[3]


def test_a_row_goes_by_its_name_where_its_id_is_only_a_number():
    table = noise(60).assign(fips=31001 + 2 * np.arange(60), name=[f"Town{number}" for number in range(60)])
    table.loc[4, "mass"] = 900
    assert "- Town4, fips 31009 (index 4): mass is 900" in screen(table).summary()


def test_whole_numbers_that_repeat_under_the_name_of_a_category_are_codes():
    random = np.random.default_rng(0)
    codes = random.choice([3, 14, 220, 3183, 3678], 200)
    table = noise(200).assign(
        end_station=codes,
        provnum=codes + 30_000,
        pupils_in_class=codes,
        sales_region=random.integers(0, 9000, 200),
    )
    assert assign_roles(table).measurements == ["width", "mass", "pupils_in_class", "sales_region"]


def test_a_date_of_birth_is_not_the_time_of_a_row():
    born = pd.date_range("1940-01-01", periods=200, freq="30D")
    table = noise(200).assign(birthday=born, term=np.arange(200) // 4 + noise(200, 1)["width"] / 5)
    assert (
        screen(table).timing is None and screen(table.rename(columns={"birthday": "date"})).timing is not None
    )


@pytest.mark.parametrize(("spelling", "is_flagged"), [("Union Dale", False), ("UNIONDALE", True)])
def test_among_many_names_another_spacing_may_be_another_name(spelling, is_flagged):
    random = np.random.default_rng(0)
    others = ["".join(random.choice(list("abcdefghijklmnop"), 12)).title() for _ in range(100)]
    towns = [*others, *others, *["Uniondale"] * 8, spelling]
    assert screen(noise(len(towns)).assign(town=towns)).rows["flagged"].iloc[-1] == is_flagged


def test_a_row_that_is_extreme_throughout_is_told_its_columns_usual_values():
    random = np.random.default_rng(0)
    games = random.normal(150, 6, 400)
    games[0] = 9
    table = pd.DataFrame(
        np.outer(games, [1, 34, 4, 9]) * random.normal(1, 0.02, (400, 4)), columns=list("GABH")
    )
    reason = screen(table.round()).rows["reason"][0]
    assert "the usual values are" in reason and "suggest" not in reason


def test_many_rows_on_one_side_of_one_range_are_one_finding():
    table = noise(1000)
    table.loc[:4, "mass"] = [500, 560, 620, 690, 750]
    table.loc[5, "mass"] = -300
    findings = screen(table).findings.query("tier == 'flag'")
    assert sorted(map(sorted, findings["rows"])) == [[0, 1, 2, 3, 4], [5]]
    assert findings["text"].str.startswith("mass is 500 to 750 in these 5 rows.").any()


def test_a_column_that_only_counts_the_time_is_not_said_to_rise():
    days = np.arange(200)
    table = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", periods=200),
            "offset": 3000 + days,
            "level": (50 + days / 5 + noise(200)["width"] / 5).round(1),
        }
    )
    summary = screen(table).summary()
    assert "Values of level were" in summary and "offset" not in summary


def test_a_value_between_two_favoured_round_numbers_lies_in_no_gap():
    speeds = np.random.default_rng(0).normal(150, 40, 5000).round(-1)
    speeds[:4] = [185, 186, 102, 137]
    assert (
        not screen(pd.DataFrame({"speed": speeds[::-1] + (np.arange(5000) % 200 == 0)})).rows["flagged"].any()
    )


def test_a_group_does_not_widen_the_usual_values_that_its_rows_are_told():
    table = noise(400)
    table.loc[:19, "mass"] = np.random.default_rng(1).normal(20, 3, 20).round(1)
    cells = screen(table).cells.query("row < 20 and column == 'mass'")
    assert len(cells) == 20 and (cells["expected_low"] > 140).all()


def test_a_series_far_larger_than_the_others_is_not_held_to_their_size():
    random = np.random.default_rng(0)
    sizes = np.r_[4e7, random.lognormal(9, 1.5, 199)]
    counts = np.outer(sizes, np.linspace(0.5, 1, 7)) * random.normal(1, 0.02, (200, 7))
    counts[100:130] = 0
    table = pd.DataFrame(
        {
            "area": np.repeat([f"A{number}" for number in range(200)], 7),
            "year": np.tile(np.arange(1990, 2025, 5), 200),
            "count": counts.ravel().round(),
        }
    )
    cells = screen(table, transform=False).cells.query("row < 7 and at_fault")
    assert (cells["expected_high"] > cells["value"] / 2).all()


def test_of_a_pair_only_the_extreme_row_is_named():
    random = np.random.default_rng(0)
    skills = np.repeat(random.normal(0, 2, 300), 2) + random.standard_t(8, 600) * 0.8
    skills[:2] = [-30, 1.4]
    table = pd.DataFrame({"player": np.repeat([f"P{number}" for number in range(300)], 2), "skill": skills})
    assert screen(table).rows.eval("flagged | notable")[:2].tolist() == [True, False]


def test_one_number_among_hundreds_of_one_word_makes_no_column_of_numbers(tmp_path):
    noise(200).assign(term=["199.96", *["Fall"] * 199]).to_csv(tmp_path / "books.csv", index=False)
    assert read_table(tmp_path / "books.csv")["term"].iloc[-1] == "Fall"


def test_a_row_that_its_neighbours_say_nothing_of_is_given_no_narrow_range():
    days = np.arange(1000)
    level = 500 + 200 * np.sin(days / 90) + np.random.default_rng(0).normal(0, 1, 1000)
    dates = pd.Series(pd.date_range("2020-01-01", periods=1000)).mask(days % 125 == 7)
    assert not screen(pd.DataFrame({"date": dates, "level": level.round(1)})).rows["flagged"].any()


def test_an_unexpected_answer_on_a_rating_scale_is_not_worth_a_look():
    random = np.random.default_rng(0)
    answers = (3 + random.normal(0, 1, (3000, 1)) + random.normal(0, 0.45, (3000, 5))).round().clip(1, 5)
    answers[0] = [5, 5, 5, 5, 2]
    assert not screen(pd.DataFrame(answers, columns=list("abcde"))).rows["notable"][0]


def test_a_long_tail_makes_no_angle():
    counts = np.random.default_rng(0).lognormal(2, 1.5, 9000).round()
    assert "angles" not in screen(noise(9000).assign(pending=counts)).summary()


def test_a_whole_number_is_not_mended_into_a_fraction():
    table = noise(200).assign(wind=np.random.default_rng(1).normal(15, 1.5, 200).round())
    table.loc[[3, 4], "wind"] = [153, 150]
    assert screen(table).rows["slip"][[3, 4]].tolist() == ["", "a shifted decimal point"]


def daily(values, **others):
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=len(values)), "level": values, **others})


def test_a_row_inside_an_episode_is_said_to_be_one_of_a_run():
    values = 50 + 9 * np.sin(np.arange(400) / 40) + np.random.default_rng(0).normal(0, 0.3, 400)
    values[200:204] -= 12
    assert screen(daily(values.round(1))).rows["reason"][201].endswith("one of a short run of low readings.")


def test_the_number_of_a_season_is_not_said_to_rise():
    values = 50 + 9 * np.sin(np.arange(400) / 40) + np.random.default_rng(0).normal(0, 0.3, 400)
    summary = screen(daily(values.round(1), series=3 + np.arange(400) // 37)).summary()
    assert "Values of level were" in summary and "series" not in summary


def test_rows_a_little_off_a_line_in_a_curved_table_are_no_separate_group():
    steps = np.arange(1, 73)
    walks = 100 + np.random.default_rng(9).normal(0, 4, (72, 3)).cumsum(axis=0).round(1)
    table = pd.DataFrame(walks, columns=list("abc")).assign(year=1912 + steps, square=steps**2, cube=steps**3)
    assert not screen(table).clusters


def test_no_year_is_expected_after_the_last():
    random = np.random.default_rng(0)
    built = (2010 - random.gamma(2, 12, 600)).round()
    table = noise(600).assign(built=built, worth=(built - 1900 + random.normal(0, 3, 600)).round(1))
    table.loc[built.argmax(), ["built", "worth"]] = [1850, 112]
    cell = screen(table).cells.iloc[0]
    assert cell["column"] == "built" and cell["expected_high"] <= table["built"].max()


@pytest.mark.parametrize("length", [5, 7])
def test_a_steep_rise_in_the_last_few_readings_gets_no_all_clear(length):
    for seed in range(5):
        values = np.random.default_rng(seed).normal(50, 1, 150)
        values[-length:] += np.linspace(0, 14, length)
        assert not screen(daily(values.round(1))).summary().startswith("None")


def test_a_row_or_two_without_values_do_not_lead_the_answer():
    table = noise(400)
    table.loc[7] = np.nan
    assert screen(table).summary().splitlines() == [
        "None of the 399 rows that could be tested stands out.",
        "1 row could not be tested, for lack of values: index 7.",
    ]


def test_a_run_in_another_column_is_not_said_of_the_blamed_value():
    random = np.random.default_rng(0)
    level, flow = 50 + 9 * np.sin(np.arange(400) / 40) + random.normal(0, 0.3, (2, 400))
    flow[200:204] += 6
    level[201] -= 40
    reason = screen(daily(level.round(1), flow=flow.round(1))).rows["reason"][201]
    assert reason.startswith("level is") and "high readings" not in reason


def test_a_category_called_total_is_no_total(tmp_path):
    noise(60).assign(mode="total").to_csv(tmp_path / "votes.csv", index=False)
    assert len(read_table(tmp_path / "votes.csv")) == 60


def test_the_ages_of_a_life_table_are_no_measurement():
    ages = np.repeat(np.arange(60), 5)
    roles = assign_roles(noise(300).assign(A=ages, drawn=np.random.default_rng(0).integers(0, 60, 300)))
    assert roles.measurements == ["width", "mass", "drawn"]
    assert roles.categories == ["A"]


def test_ranks_with_a_few_gaps_are_no_measurement():
    ranks = np.delete(np.random.default_rng(0).permutation(203) + 1, [5, 50, 150])
    assert "place" in assign_roles(noise(200).assign(place=ranks)).left_out


def test_serial_numbers_are_no_measurement_unless_one_is_far_off():
    random = np.random.default_rng(0)
    serials = random.choice(900, 300, replace=False) + 5000
    table = noise(300).assign(inmate=serials, visitors=random.integers(5000, 5900, 300))
    assert assign_roles(table).measurements == ["width", "mass", "visitors"]
    table.loc[7, "inmate"] *= 10
    assert screen(table).rows["flagged"][7]


@pytest.mark.parametrize(("name", "is_measured"), [("geonameid", False), ("paid", True), ("covid", True)])
def test_a_name_that_ends_in_id_heads_a_code_unless_it_is_a_word(name, is_measured):
    table = noise(60).assign(**{name: np.random.default_rng(0).integers(10**4, 10**7, 60)})
    assert (name in assign_roles(table).measurements) == is_measured


def test_a_list_of_ids_is_no_decimal_number(tmp_path):
    counties = [*(str(county % 58) for county in range(57)), "15,56", "28,17", "49,48,17"]
    noise(60).assign(CountyIds=counties).to_csv(tmp_path / "fires.csv", index=False)
    assert read_table(tmp_path / "fires.csv")["CountyIds"].iloc[-3] == "15,56"


def test_the_number_of_a_series_is_not_tested():
    random = np.random.default_rng(0)
    cohort, month = np.repeat(np.arange(101, 113), 24), np.tile(np.arange(24), 12)
    paid = 50 * (cohort - 95) + 40 * np.sin(month / 4) + random.normal(0, 2, 288)
    dates = pd.date_range("2020-01-01", periods=24, freq="MS")[month]
    verdict = screen(pd.DataFrame({"date": dates, "origin": cohort, "paid": paid.round(1)}))
    assert "within each origin" in str(verdict.summary())
    assert verdict.residuals["origin"].isna().all()


@pytest.mark.parametrize("name", ["dose", "onset_date"])
def test_a_nearly_empty_column_hides_no_error_in_the_other_rows(name):
    random = np.random.default_rng(0)
    age = random.integers(0, 90, 1000)
    table = pd.DataFrame({"born": 2020 - age, "band": [f"aged {decade}0s" for decade in age // 10]})
    sparse = {
        "dose": (age + random.normal(0, 5, 1000)).round(1),
        "onset_date": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 1000), "D"),
    }
    table[name] = pd.Series(sparse[name]).iloc[:200]
    table.loc[500, ["born", "band"]] = 1963, "aged 20s"
    assert screen(table.assign(patient_id=np.arange(1000) + 7000)).rows["flagged"][500]


def test_times_and_weeks_that_are_written_as_one_number_are_no_measurements():
    random = np.random.default_rng(0)
    table = noise(200).assign(
        off=100 * random.integers(0, 24, 200) + random.integers(0, 60, 200),
        epi=100 * random.integers(2007, 2019, 200) + random.integers(1, 53, 200),
        miles=random.integers(30, 2360, 200),
        rent=50 * random.integers(4, 48, 200),
    )
    assert assign_roles(table).measurements == ["width", "mass", "miles", "rent"]


def test_a_name_is_preferred_to_a_telephone_number_and_to_a_pair_of_coordinates():
    table = noise(40).assign(
        where=[f"(40.{row}, -73.{row})" for row in range(40)],
        phone=[f"555-01{row:02}" for row in range(40)],
        college=[f"College Of Town {row}" for row in range(40)],
    )
    assert assign_roles(table).id == "college"


def test_a_log_names_its_rows_by_date_and_not_by_their_running_number():
    values = 50 + 9 * np.sin(np.arange(200) / 20) + np.random.default_rng(0).normal(0, 0.3, 200)
    values[100] += 20
    assert "- 2020-04-10 (index 100)" in str(
        screen(daily(values, instant=np.arange(1, 201), mass=noise(200)["mass"])).summary()
    )


def test_a_key_and_a_series_include_the_category_that_parts_their_last_repeats():
    random = np.random.default_rng(0)
    series = [(f"name{number}", "girl" if number % 2 else "boy") for number in range(60)]
    parts = [
        pd.DataFrame({"year": range(1990, 2010), "name": name, "sex": sex}).assign(
            births=(random.uniform(200, 900) * np.exp(np.cumsum(random.normal(0, 0.03, 20)))).round()
        )
        for name, sex in [*series, ("name0", "girl")]
    ]
    verdict = screen(pd.concat(parts, ignore_index=True))
    assert not verdict.rows["flagged"].any()
    assert "(61 series)" in str(verdict.summary())


def test_a_sum_that_passed_through_single_precision_is_found():
    parts = np.random.default_rng(0).lognormal(0, 1, (300, 3))
    table = pd.DataFrame(parts, columns=["east", "west", "north"]).assign(world=parts.sum(axis=1))
    table.loc[7, "world"] += 0.5
    rows = screen(table.round(2).astype("float32").astype(float)).rows
    assert "world = east + west + north" in rows["reason"][7]


def test_a_value_between_its_neighbours_in_time_is_not_worth_a_look():
    values = 50 + 9 * np.sin(np.arange(200) / 20) + np.random.default_rng(0).normal(0, 0.3, 200)
    values[100:102] += [12, 1.5]
    rows = screen(daily(values.round(1))).rows
    assert rows["flagged"][100]
    assert not rows["notable"][101]


def test_zeros_that_another_count_explains_are_not_taken_for_missing():
    random = np.random.default_rng(0)
    at_bats = np.r_[np.zeros(100), np.ones(60), random.integers(4, 500, 440)]
    hits = (at_bats * random.normal(0.26, 0.03, 600)).round()
    table = pd.DataFrame({"at_bats": at_bats, "hits": hits})
    assert "missing" not in str(screen(table.assign(average=table["hits"] / table["at_bats"])).summary())


def test_a_zero_for_missing_suggests_nothing_for_the_other_values():
    random = np.random.default_rng(0)
    height = random.normal(70, 2.5, 1000)
    table = pd.DataFrame({"height": height, "weight": 5 * height - 175 + random.normal(0, 10, 1000)}).round()
    table.iloc[:60] = 0
    table.loc[60, "weight"] = 0
    assert "height is" not in screen(table).rows["reason"][60]


def test_missing_weeks_are_plain_dates_though_one_week_was_short():
    dates = pd.date_range("2020-01-05", periods=80, freq="7D").delete([40, 41, 42])
    dates = dates[:40].append(dates[40:] + pd.Timedelta(days=1))
    (note,) = screen(noise(77).assign(date=dates)).notes
    assert "3 dates are missing (2020-10-11 to 2020-10-26)" in note.text


def test_a_faint_cycle_is_not_named():
    random = np.random.default_rng(0)
    days = np.arange(3000)
    values = 50 + 9 * np.sin(days / 200) + random.normal(0, 1, 3000)
    week = np.where(days % 7 < 2, 1.0, 0.0)
    assert "weekly" not in str(screen(daily(values + 0.7 * week)).summary())
    assert "weekly" in str(screen(daily(values + 3 * week)).summary())


@pytest.mark.parametrize(("rows_off", "flags"), [(3, 3), (12, 0)])
def test_a_common_grade_is_an_error_only_if_few_rows_are_as_far_off(rows_off, flags):
    random = np.random.default_rng(0)
    grade = random.integers(1, 7, 2_000)
    job = 100 * grade + random.integers(0, 10, 2_000)
    grade[np.flatnonzero(grade == 1)[:rows_off]] = 6
    assert screen(noise(2_000).assign(grade=grade, job=job)).rows["flagged"].sum() == flags


def test_the_tail_of_a_rare_count_passes_and_a_count_far_beyond_it_does_not():
    cancelled = np.repeat([0, 1, 2, 3, 4, 40], [1_879, 100, 15, 3, 2, 1])
    table = noise(2_000).assign(cancelled=cancelled).sample(frac=1, random_state=0)
    rows = screen(table).rows
    assert list(rows.index[rows["flagged"] | rows["notable"]]) == [1_999]


def test_the_sorted_numbers_of_unequal_groups_are_no_measurement():
    event = np.repeat(np.arange(1, 24), np.random.default_rng(0).integers(1, 15, 23))
    assert assign_roles(noise(len(event)).assign(event=event)).measurements == ["width", "mass"]


def test_short_codes_may_differ_by_a_swap():
    random = np.random.default_rng(0)
    others = ["".join(letters) for letters in zip("abcefghjklmopqrstuvwxyz", "u" * 23, "s" * 23, strict=True)]
    countries = [*random.choice(others, 500), *["ind"] * 20, "idn", "idn"]
    assert not screen(noise(len(countries)).assign(country=countries)).rows["flagged"].any()


def test_a_series_may_take_three_columns_to_name():
    keys = pd.MultiIndex.from_product(
        [list("ABCD"), ["f", "m"], ["held", "sentenced"], pd.date_range("2005", periods=24, freq="QS")],
        names=["state", "sex", "status", "date"],
    )
    walks = np.random.default_rng(0).normal(0, 3, (16, 24)).cumsum(axis=1) + 100
    assert "(16 series)" in str(screen(keys.to_frame(index=False).assign(people=walks.ravel())).summary())


def test_many_zeros_in_one_column_of_varied_amounts_are_not_taken_for_missing_values():
    random = np.random.default_rng(0)
    postage = np.where(random.random(300) < 0.3, 0, 3 + random.exponential(2.5, 300)).round(2)
    assert not screen(noise(300).assign(postage=postage)).notes


def test_a_group_far_off_a_line_is_flagged_though_each_of_its_values_is_ordinary():
    random = np.random.default_rng(0)
    body = random.uniform(-2, 9, 60)
    brain = 2 + 0.75 * body + random.normal(0, 0.3, 60)
    body[:5] = random.uniform(8, 9, 5)
    brain[:5] = random.uniform(3, 4, 5)
    rows = screen(pd.DataFrame({"body": body, "brain": brain}).apply(np.exp)).rows
    assert sorted(rows.index[rows["flagged"]]) == [0, 1, 2, 3, 4]


def test_dry_days_are_no_copies_of_each_other():
    random = np.random.default_rng(0)
    rain = random.gamma(2, 3, (2_000, 1)) * random.lognormal(0, 0.3, (2_000, 8))
    rain[random.choice(2_000, 6, replace=False)] = 0
    table = pd.DataFrame(rain.round(3)).add_prefix("gauge ").assign(date=pd.date_range("2015", periods=2_000))
    assert "repeats" not in str(screen(table).summary())


def test_an_id_may_end_in_the_number_of_its_wave():
    table = noise(200).assign(schoolid1=np.random.default_rng(0).integers(1, 80, 200))
    assert assign_roles(table).measurements == ["width", "mass"]


def test_a_header_of_years_may_skip_one(tmp_path):
    years = [*range(1988, 1993), *range(1994, 1998)]
    counts = np.random.default_rng(0).integers(0, 3_000, (40, len(years)))
    pd.DataFrame(counts, [f"place {n}" for n in range(40)], years).to_csv(
        tmp_path / "t.csv", index_label="where"
    )
    assert list(read_table(tmp_path / "t.csv"))[-9:] == list(map(str, years))


def test_a_yes_or_no_named_like_a_wind_direction_is_no_angle():
    table = noise(100).assign(Wd1=np.arange(100) % 5 == 0).astype(float)
    assert "angles" not in str(screen(table).summary())

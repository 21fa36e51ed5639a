"""Parts of a date, the time axis and staff numbers are no measurements. Durations and counts are."""

import numpy as np
import pandas as pd
import pytest

from analysis.tables.columns.roles import assign_roles
from analysis.tables.columns.times import time_axis

WHEN = pd.date_range("2021-03-01", periods=200, freq="103h")
DAYS = np.array([moment.timestamp() / 86400 for moment in WHEN])
RANDOM = np.random.default_rng(0)
SMALL = np.minimum(RANDOM.geometric(0.4, 200), 12)
EVEN = RANDOM.integers(1, 13, 200)
LEAD, ZINC = RANDOM.normal(size=(2, 200))
YMD = {"year": WHEN.year, "month": WHEN.month, "day": WHEN.day}


def table_of(columns):
    return pd.DataFrame({**columns, "lead": LEAD, "zinc": ZINC})


def axis_of(table, **options):
    roles = assign_roles(table, **options)
    return time_axis(table, roles.times[0], roles.date_parts[roles.times[0]])


@pytest.mark.parametrize(
    "columns",
    [
        {"YearSold": WHEN.year, "MonthSold": WHEN.month, "DaySold": WHEN.day},
        {"yr": WHEN.year % 100, "mo": WHEN.month, "dy": WHEN.day},
        {"iyear": WHEN.year, "imonth": WHEN.month, "iday": WHEN.day},
        {"Jahr": WHEN.year, "Monat": WHEN.month, "Tag": WHEN.day},
        {
            "year": WHEN.year,
            "day_of_year": WHEN.day_of_year,
            "wday": WHEN.day_of_week,
            "quarter": WHEN.quarter,
        },
    ],
)
def test_parts_make_a_date(columns):
    table = table_of(columns)
    assert assign_roles(table).measurements == ["lead", "zinc"]
    np.testing.assert_array_equal(axis_of(table).values, np.floor(DAYS))


@pytest.mark.parametrize("date", [YMD, {"date": WHEN.strftime("%Y-%m-%d")}])
def test_an_hour_completes_a_date(date):
    np.testing.assert_allclose(axis_of(table_of(date | {"hr": WHEN.hour})).values, DAYS, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("birth_month", WHEN.month),
        ("wday", WHEN.day_of_week),
        ("pickup_hour", WHEN.hour),
        ("enumerator_num", np.append(SMALL[1:], 47)),
        ("Interviewer", SMALL * 113),
        ("staff no", SMALL + 4000),
        ("station", SMALL**3),
    ],
)
def test_a_lone_cycle_or_a_staff_number_is_a_category(name, values):
    roles = assign_roles(table_of({name: values}))
    assert (roles.measurements, roles.categories) == (["lead", "zinc"], [name])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, EVEN) for name in ["days", "years", "months_employed", "age_month", "visits_per_month"]),
        *((name, SMALL) for name in ["Mo", "HR", "min", "cigs_day", "visits_month", "staff", "no_of_staff"]),
        ("hr", WHEN.hour + 60),
        ("YearBuilt", 2020 - SMALL**2),
        ("time", np.sort(RANDOM.geometric(0.1, 200))),
    ],
)
def test_durations_and_counts_are_measurements_even_beside_a_date(name, values):
    assert assign_roles(table_of(YMD | {name: values})).measurements == [name, "lead", "zinc"]


def test_an_impossible_month_costs_one_row_its_time_and_the_parts_are_kept():
    table = table_of(YMD)
    table.loc[7, "month"] = 31
    roles = assign_roles(table)
    assert roles.date_parts == {"year": {"year": "year", "month": "month", "day": "day"}}
    assert roles.measurements == ["lead", "zinc"]
    assert np.flatnonzero(np.isnan(axis_of(table).values)).tolist() == [7]


@pytest.mark.parametrize(("name", "values"), [("year", WHEN.year), ("time", np.arange(200) % 20 * 2.5)])
def test_time_beside_a_lone_measurement_is_only_a_predictor_of_a_response(name, values):
    table = pd.DataFrame({name: values, "lead": LEAD})
    assert (assign_roles(table).measurements, assign_roles(table).times) == (["lead"], [name])
    assert assign_roles(table, response="lead").measurements == [name, "lead"]


def test_a_single_year_is_an_axis_only_with_its_months():
    assert assign_roles(table_of(YMD | {"year": 2021})).times == ["year"]
    assert assign_roles(table_of({"year": 2021})).times == []


def test_options_beat_the_guess():
    table = table_of(YMD | {"interviewer": SMALL})
    roles = assign_roles(table, columns=["year", "interviewer"])
    assert (roles.measurements, roles.times) == (["year", "interviewer"], [])
    roles = assign_roles(table, response="day", time="year")
    assert roles.measurements == ["day", "lead", "zinc"]
    assert roles.date_parts == {"year": {"year": "year", "month": "month"}}
    np.testing.assert_array_equal(axis_of(table, time="day").values, np.floor(DAYS))

"""Dates and durations of SPSS, Stata and SAS, which are stored as plain numbers."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from analysis.tables.columns.roles import assign_roles
from analysis.tables.reader import read_table

SPSS_DAY = 13_797_216_000  # 1 January 2020, in seconds since 14 October 1582
SAS_DAY = 21_915  # and in days since 1960


@pytest.fixture
def stored(tmp_path):
    def stored(form, display, values, **options):
        table = pd.DataFrame({"X": np.array(values, float), "MASS": np.linspace(1.5, 2.5, len(values))})
        write = getattr(pyreadstat, f"write_{form}")
        write(table, tmp_path / "lab", variable_format={"X": display}, **options)
        return read_table(tmp_path / "lab")

    return stored


@pytest.mark.parametrize(
    ("form", "display", "value", "expected"),
    [
        *(("sav", display, SPSS_DAY, "2020-01-01") for display in ["MOYR8", "QYR8", "WKYR10", "EDATE10"]),
        ("por", "MOYR8", SPSS_DAY, "2020-01-01"),
        ("sav", "DATETIME23.2", SPSS_DAY + 61.25, "2020-01-01 00:01:01.25"),
        *(("xport", display, SAS_DAY, "2020-01-01") for display in ["MONYY7.", "YYQ6.", "DDMMYYP10."]),
        ("sas7bdat", "E8601DT19.", SAS_DAY * 86400 + 60, "2020-01-01 00:01"),
        ("sas7bdat", "TOD8.", SAS_DAY * 86400 + 60, "2020-01-01 00:01"),
        ("dta", "%tdDD/NN/CCYY", SAS_DAY, "2020-01-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", SAS_DAY * 86400_000 + 500, "2020-01-01 00:00:00.5"),
        ("dta", "%tm", 722, "2020-03-01"),
        ("dta", "%tm", -1, "1959-12-01"),
        ("dta", "%-tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%tw", 3122, "2020-01-15"),
        ("dta", "%ty", 2020, "2020-01-01"),
    ],
)
def test_a_date_in_any_format_is_no_measurement(stored, form, display, value, expected):
    table = stored(form, display, [value, np.nan, value])
    assert pd.Timestamp(table["X"][0]) == pd.Timestamp(expected)
    assert pd.isna(table["X"][1])
    assert (assign_roles(table).measurements, assign_roles(table).times) == (["MASS"], ["X"])


@pytest.mark.parametrize(
    ("form", "display", "step"),
    [("sav", "TIME8", 1), ("sav", "DTIME11", 1), ("xport", "TIME8.", 1), ("dta", "%tcHH:MM:SS", 1000)],
)
def test_a_duration_does_not_wrap_at_a_day(stored, form, display, step):
    seconds = np.array([4 * 3600, 28 * 3600 + 0.5, -90, np.nan])
    np.testing.assert_array_equal(stored(form, display, seconds * step)["X"], seconds)


def test_times_of_day_and_weekdays_are_text(stored):
    assert stored("sav", "TIME8", [9 * 3600, 61_200])["X"].tolist() == ["09:00:00", "17:00:00"]
    assert stored("sav", "WKDAY9", [1, 7])["X"].tolist() == ["Sunday", "Saturday"]


@pytest.mark.parametrize("display", ["DATETIME20", "DATE11", "TIME8"])
def test_the_declared_code_of_a_time_is_missing(stored, display):
    table = stored("sav", display, [40_000, 99, 50_000], missing_ranges={"X": [99]})
    assert table["X"].isna().tolist() == [False, True, False]

"""Whatever the table, what the answer says is true of it."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from analysis import screen


def everyday_table(seed):
    """Counts, amounts, rainfall, a rating and a label, with a few entry errors."""
    random = np.random.default_rng(seed)
    rows = int(random.choice([25, 120, 600]))
    size = random.lognormal(3, random.uniform(0.2, 1.2), rows)
    table = pd.DataFrame(
        {
            "staff": random.poisson(size) + 1.0,
            "turnover": (size * random.lognormal(4, 0.2, rows)).round(2),
            "rain": (random.gamma(1, 5, rows) * (random.random(rows) < 0.4)).round(1),
            "height": random.normal(170, 8, rows).round(),
            "rating": random.integers(1, 6, rows) * 1.0,
        }
    )
    table = table.iloc[:, : random.integers(1, 6)]
    for _ in range(random.integers(1, 12)):
        table.iloc[random.integers(rows), random.integers(table.shape[1])] *= random.choice([10, 100, 1000])
    table["region"] = random.choice(["north", "south", "east"], rows)
    table["date"] = pd.date_range("2021-03-01", periods=rows)
    return table if seed % 2 else table.drop(columns="date")


@pytest.fixture(scope="module", params=range(30))
def screened(request):
    table = everyday_table(request.param)
    return table, screen(table)


def with_ranges(verdict):
    return verdict.cells.dropna(subset=["value", "expected_low", "expected_high"]).itertuples()


def test_a_range_leaves_out_the_value_and_is_whole_for_whole_numbers(screened):
    table, verdict = screened
    for cell in with_ranges(verdict):
        assert cell.value == table.loc[cell.row, cell.column]
        assert not cell.expected_low <= cell.value <= cell.expected_high
        if (table[cell.column] % 1 == 0).all():
            assert cell.expected_low % 1 == cell.expected_high % 1 == 0


def test_the_usual_values_cover_most_of_the_column(screened):
    table, verdict = screened
    for cell in with_ranges(verdict):
        if "the usual values" in cell.reason:
            assert table[cell.column].between(cell.expected_low, cell.expected_high).mean() >= 0.75


def test_other_values_are_cited_only_where_there_are_some(screened):
    _, verdict = screened
    assert verdict.table.shape[1] > 1 or "its other values" not in " ".join(verdict.rows["reason"])


def test_the_other_value_that_is_quoted_is_the_rows_own_and_shows_the_oddity(screened):
    table, verdict = screened
    for cell in with_ranges(verdict):
        if found := re.search(r"which is (low|high) for a row whose (\w+) is ([\d,.]+);", cell.reason):
            side, name, text = found.groups()
            assert float(text.replace(",", "")) == pytest.approx(table.loc[cell.row, name])
            others = table.drop(cell.row)
            alike = others.loc[(others[name] - table.loc[cell.row, name]).abs().nsmallest(5).index]
            assert (cell.value < alike[cell.column].median()) == (side == "low")


def test_a_reason_names_the_column_that_speaks_against_the_value():
    random = np.random.default_rng(0)
    steps = random.normal(8000, 2000, 200).round()
    miles = (steps / 2000 + random.normal(0, 0.1, 200)).round(1)
    table = pd.DataFrame({"steps": steps, "miles": miles, "sleep": random.normal(7, 1, 200).round(1)})
    table.loc[5, ["steps", "miles"]] = 9000, 1.5
    assert "miles is 1.5, which is low for a row whose steps is 9,000;" in screen(table).rows["reason"][5]


def test_a_column_with_fewer_digits_breaks_no_order_by_its_rounding():
    random = np.random.default_rng(0)
    total = random.uniform(1, 12, 600).round(2)
    part = (total * np.minimum(random.uniform(0, 1.2, 600), 1)).round(2)
    total[part < total] += 0.001
    table = pd.DataFrame({"total": total, "part": part})
    table.loc[7] = 11.777, 11.78
    table.loc[9] = 5, 5.5
    rules = screen(table).rules.set_index("rule")
    assert rules.loc["total is at least part", "rows"] == [9]


def test_a_visit_that_was_entered_twice_is_named_though_it_has_one_measurement():
    random = np.random.default_rng(0)
    days = pd.to_timedelta(np.sort(random.choice(365, (50, 4)), axis=1).ravel(), "D")
    table = pd.DataFrame(
        {
            "patient_id": np.repeat([f"P{number:03}" for number in range(50)], 4),
            "site": random.choice(["York", "Leeds", "Hull"], 50).repeat(4),
            "visit_date": pd.Timestamp("2023-01-01") + days,
            "sbp": random.normal(130, 12, 200).round(),
        }
    )
    table = table.iloc[[*range(18), *range(17, 200)]].reset_index(drop=True)
    assert screen(table).rows["reason"][18] == "It repeats index 17 in full."


def test_a_shift_fits_inside_its_column(screened):
    table, verdict = screened
    assert all(abs(shift.size) <= np.ptp(table[shift.column]) for shift in verdict.shifts.itertuples())


def test_the_answer_fits_one_screen_and_says_nothing_three_times(screened):
    answer = screened[1].summary()
    assert len(answer) <= 2_000 and max(map(len, answer.splitlines())) <= 320
    assert max(Counter(re.split(r"(?<=\.)\s+", answer)).values()) < 3


def test_each_counted_breach_leads_to_a_named_row(screened):
    _, verdict = screened
    for rule in verdict.rules.query("tier != 'note'").itertuples():
        assert len(rule.rows) == rule.checked - rule.kept
        assert verdict.rows.loc[rule.rows].eval("flagged | notable").all()


def test_no_decimal_point_is_blamed_where_another_column_confirms_the_value():
    random = np.random.default_rng(0)
    length = random.normal(20, 1, 200)
    table = pd.DataFrame({"length": length, "mass": 3 * length + random.normal(0, 1.5, 200)}).round(1)
    table.loc[5, "length"] *= 10
    table.loc[9] = 200, 95
    rows = screen(table).rows
    assert rows.loc[[5, 9], "flagged"].all()
    assert rows.loc[[5, 9], "slip"].tolist() == ["a shifted decimal point", ""]


def test_two_replicates_that_disagree_are_one_finding():
    random = np.random.default_rng(0)
    values = random.uniform(10, 90, 40).repeat(2) + random.normal(0, 0.3, 80)
    table = pd.DataFrame(
        {"sample": np.repeat([f"S{number}" for number in range(40)], 2), "lead": values.round(1)}
    )
    table.loc[[10, 11], "lead"] = 45, 55
    (finding,) = screen(table).findings.itertuples()
    assert sorted(finding.rows) == [10, 11] and "45 in one and 55 in the other" in finding.text


def test_a_row_without_an_id_is_named_by_the_columns_that_tell_it_apart():
    random = np.random.default_rng(0)
    countries = ["Chad", "Fiji", "Iran", "Laos", "Mali", "Peru"]
    table = pd.DataFrame({"country": np.repeat(countries, 30), "year": np.tile(np.arange(1990, 2020), 6)})
    table["income"] = (50 + random.normal(size=180)).round(1)
    table.loc[35, "income"] = 500
    assert "Fiji, 1995 (index 35): income is 500" in screen(table).summary()

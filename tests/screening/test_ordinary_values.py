"""A value that its owner would call ordinary is not named on the word of a model alone."""

import numpy as np
import pandas as pd
import pytest

from analysis import screen


def named(table):
    return screen(table).rows.query("flagged | notable")


def survey(noise):
    random = np.random.default_rng(0)
    age = random.integers(20, 70, 2000)
    return pd.DataFrame({"age": age, "experience": (age - 18 + random.normal(0, noise, 2000)).round()})


@pytest.mark.parametrize(("noise", "is_flagged"), [(5, False), (1, True)])
def test_two_frequent_values_are_flagged_only_where_one_fixes_the_other(noise, is_flagged):
    table = survey(noise)
    table.loc[0] = 62, 16
    assert screen(table).rows["flagged"][0] == is_flagged


def test_a_rare_value_is_flagged_by_a_loose_regression_too():
    table = survey(noise=5)
    table.loc[0] = 25, 70
    assert named(table)["flagged"][0]


def test_the_years_beside_a_spike_are_not_blamed_for_it():
    random = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([[f"state {n}" for n in range(48)], range(1982, 1989)]).to_frame(
        index=False, name=["state", "year"]
    )
    levels = np.repeat(random.lognormal(9, 0.8, 48), 7)
    table["miles"] = (levels * (1 + 0.03 * (table["year"] - 1982)) * random.normal(1, 0.01, 336)).round()
    table.loc[170, "miles"] *= 3.5
    assert named(table).index.tolist() == [170]


@pytest.mark.parametrize(("excess", "is_a_total"), [(0, True), (5_000, False)])
def test_a_row_that_sums_the_others_is_called_their_total(excess, is_a_total):
    people = np.random.default_rng(0).integers(20_000, 90_000, 30)
    regions = ["World", *(f"Region {number}" for number in range(30))]
    table = pd.DataFrame({"region": regions, "people": [people.sum() + excess, *people]})
    assert ("the sum of the other rows" in named(table)["reason"][0]) == is_a_total

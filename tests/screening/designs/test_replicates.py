import numpy as np
import pandas as pd
import pytest

from analysis import screen


def plate(sizes=(3,) * 16, noise=0.1, seed=0):
    random, codes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    levels = random.permutation(np.linspace(18, 34, len(sizes)))[codes]
    return pd.DataFrame(
        {"sample": [f"S{code}" for code in codes], "Ct": random.normal(levels, noise).round(4)}
    )


def raised(table, by, row=0):
    return table.assign(Ct=table["Ct"] + by * (table.index == row))


def flagged(verdict):
    return np.flatnonzero(verdict.rows["flagged"]).tolist()


@pytest.mark.parametrize("group", [None, "sample"])
@pytest.mark.parametrize("noise", [0.1, 0.004])
@pytest.mark.parametrize("sizes", [(3,) * 16, (4, 1, 2, 3, 1, 5) * 4])
def test_only_the_bad_replicate_is_flagged(sizes, noise, group):
    table = plate(sizes, noise)
    assert flagged(screen(table, group=group)) == []
    verdict = screen(raised(table, 15 * noise), group=group)
    assert flagged(verdict) == [0]
    low, high = (ends.iloc[0, 0] for ends in verdict.ranges([0]))
    assert low < table["Ct"][0] < high < table["Ct"][0] + 6 * noise
    assert verdict.residuals.iloc[0, 0] > 6
    assert "taken as replicates" in verdict.summary()


def test_either_of_a_pair_may_be_wrong_unless_the_table_tells_which():
    table = plate((2,) * 24)
    verdict = screen(raised(table, 2))
    assert flagged(verdict) == [0, 1]
    assert verdict.rows["reason"][:2].str.endswith("Either may be wrong.").all()
    assert flagged(screen(raised(table, 200))) == [0]


def test_replicates_that_scatter_get_no_ranges_that_contradict_each_other():
    verdict = screen(raised(raised(plate((3,) * 24), 2), -2, row=2))
    assert flagged(verdict) == [0, 2]
    assert verdict.rows["reason"][[0, 2]].str.endswith("Any of them may be wrong.").all()
    assert verdict.cells["expected_low"].isna().all()


def test_a_sample_without_replicates_is_judged_by_the_whole_table():
    assert flagged(screen(raised(plate((3, 1) * 16), 100, row=3))) == [3]


def test_samples_may_be_numbered_or_seldom_repeated():
    numbered = plate().assign(sample=np.arange(48) // 3).rename(columns={"sample": "tube"})
    assert flagged(screen(raised(numbered, 2))) == [0]
    assert flagged(screen(raised(plate((2, 1, 1, 1, 1, 1, 1, 1) * 20), 3))) == [0, 1]


def test_a_sample_may_be_named_by_two_columns():
    cells = np.arange(90) // 3
    table = plate((3,) * 30).assign(sample=[f"S{n % 10}" for n in cells], dye=[f"D{n // 10}" for n in cells])
    assert flagged(screen(raised(table, 2))) == [0]


def test_replicates_that_agree_exactly_are_no_copies():
    table = plate(noise=0.01).round(2)
    assert table.duplicated().sum() > 3
    assert not any("Copies" in note for note in screen(table).fits[None].notes)


def test_before_and_after_are_no_replicates():
    table = plate((2,) * 24).assign(visit=["before", "after"] * 24)
    table["Ct"] += 0.8 * (table["visit"] == "after")
    assert "replicate" not in screen(table).tests


def test_a_reference_lends_its_noise_though_its_samples_have_the_same_names():
    assert flagged(screen(raised(plate(), 2).head(12), reference=plate((3,) * 30, seed=1))) == [0]

import numpy as np
from scipy import stats

from analysis.methods.grubbs import by_the_others, ordinary


def deletion_p_values(values, is_known):
    centres, spreads, freedom = by_the_others(values, values[is_known], is_known)
    return 2 * stats.t.sf(np.abs(values - centres) / spreads, freedom)


def test_each_value_gets_the_t_test_against_the_other_known_ones():
    values, is_known = np.random.default_rng(0).normal(size=12), np.arange(12) < 9
    expected = [
        stats.ttest_ind(values[[row]], values[is_known & (np.arange(12) != row)]).pvalue for row in range(12)
    ]
    np.testing.assert_allclose(deletion_p_values(values, is_known), expected)


def test_wild_values_that_mask_each_other_are_all_set_aside():
    values = np.r_[np.random.default_rng(0).normal(size=27), 20, 20.5, 21]
    assert deletion_p_values(values, np.ones(30, dtype=bool)).min() > 0.001
    assert list(np.flatnonzero(~ordinary(values))) == [27, 28, 29]


def test_clean_values_are_seldom_set_aside():
    assert np.mean([ordinary(row).all() for row in np.random.default_rng(0).normal(size=(300, 20))]) > 0.98

"""The judge, given predictions whose law is known, against SciPy and the definitions written out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import screen
from analysis.methods.tails import Tails
from analysis.methods.transforms import Transform
from analysis.parameters import DEFAULTS
from analysis.screening.inference import cell
from analysis.screening.inference.expected import Expected
from analysis.screening.inference.tester import run_test
from analysis.screening.predictors import prediction
from analysis.screening.predictors.prediction import Prediction, Predictor, ready_made
from analysis.screening.table.measurements import measure
from analysis.screening.thresholds import NORMAL_REACH, RANGE_COVERAGE
from analysis.tables.columns.roles import assign_roles

CENTRE, SPREAD = 100, 2
TEST = prediction.Test("known", 1)


def measured(values):
    table = pd.DataFrame(values).add_prefix("x")
    return measure(table, None, assign_roles(table), DEFAULTS, np.zeros(len(table), dtype=bool), [])


def known(rows, column=0, df=1000.0, **more):
    centres, spreads = np.full((2, rows), [[CENTRE], [SPREAD]], float)
    return Prediction(column, np.arange(rows), centres, spreads, df, "the law", Transform(), **more)


def drawn(rows, columns=1, df=1000):
    return stats.t(df, CENTRE, SPREAD).rvs((rows, columns), random_state=0)


def learnt(df, rows=1_500):
    data = measured(drawn(rows, df=df))
    return data, cell.fit_tails(data, [known(rows)])[0]


def test_without_learnt_tails_a_p_value_is_students():
    values = np.array([85, 97, 100, 104, 130.0])
    found = cell.weigh(measured(drawn(50)).columns[0], known(5, df=7.0), values, 1)
    assert found.p_values == pytest.approx(2 * stats.t(7).sf(np.abs(values - CENTRE) / SPREAD))


def test_a_density_on_a_log_scale_is_in_the_columns_own_units():
    values = np.array([0.5, 3, 40])
    logged = Prediction(0, np.arange(3), np.ones(3), np.full(3, 0.7), 5.0, "", Transform.logarithm(values))
    expected = stats.t(5, 1, 0.7).pdf(np.log(values)) / values
    assert np.exp(cell.log_density(logged, values)) == pytest.approx(expected)


@pytest.mark.parametrize("df", [3, 7, 1000])
def test_the_learnt_tails_reach_as_far_as_those_that_were_drawn(df):
    _, tails = learnt(df)
    ends = stats.t(tails.df).isf(0.025) * np.array([tails.below, tails.above])
    assert ends == pytest.approx(stats.t(df).isf(0.025), rel=0.1)


def test_a_few_slips_make_no_tail():
    values = drawn(500)
    values[:5] *= 10
    (tails,) = cell.fit_tails(measured(values), [known(500)])
    assert stats.t(tails.df).isf(0.005) * tails.above == pytest.approx(stats.norm.isf(0.005), rel=0.15)


@pytest.mark.parametrize("df", [3, 1000])
def test_a_p_value_is_the_tail_of_the_fitted_distribution_and_no_flag_rests_on_less(df):
    (data, tails), scores = learnt(df), np.linspace(-25, 25, 200)
    found = cell.weigh(data.columns[0], known(200, tails=tails), CENTRE + SPREAD * scores, 1)
    normal = 2 * stats.t(1000).sf(np.abs(scores))
    by_tails = 2 * stats.t(tails.df).sf(np.abs(scores) / np.where(scores < 0, tails.below, tails.above))
    assert found.normal_p == pytest.approx(normal, rel=1e-6, abs=0)
    assert found.p_values == pytest.approx(np.maximum(normal, by_tails), rel=1e-6, abs=0)
    assert (found.flagging_p >= found.p_values).all()


def test_a_value_that_a_shifted_point_would_mend_is_the_likelier_slip():
    values = CENTRE * np.array([7.0, 10, 13])
    ratios = cell.entry_error_ratios(measured(drawn(50)).columns[0], known(3, df=3.0), values)
    assert ratios.argmax() == 1


def test_a_rows_p_value_allows_for_the_cells_that_it_has():
    values = drawn(100, 3)
    values[:2, 1], values[1, 2] = CENTRE + 4 * SPREAD, np.nan
    predictor = Predictor(TEST, ready_made([known(100, column) for column in range(3)]), None)
    result, p_value = run_test(data := measured(values), predictor), 2 * stats.t(1000).sf(4)
    assert result.p_values[:2] == pytest.approx([1 - (1 - p_value) ** 3, 1 - (1 - p_value) ** 2], rel=1e-4)
    assert result.blame(np.arange(2)).ranks[:, data.as_in_table].tolist() == [[0, 1, 0]] * 2


@pytest.mark.parametrize("slipped", [0, 2, 4])
def test_only_the_slip_is_blamed_though_it_spoils_its_neighbours_predictions(slipped):
    values = drawn(200, 5) + 10 * np.random.default_rng(1).normal(size=(200, 1))
    values[7, slipped] += 40
    data = measured(values)

    def by_the_others_mean(rows, hidden):
        for column in range(5):
            used = (np.arange(5) != column) & ~(np.zeros((len(rows), 5), bool) if hidden is None else hidden)
            centres = data.values[rows].mean(axis=1, where=used)
            spreads = SPREAD * np.sqrt(1 + 1 / used.sum(axis=1))
            yield Prediction(column, rows, centres, spreads, 1000.0, "the law", Transform())

    result = run_test(
        data, Predictor(TEST, lambda *given: list(by_the_others_mean(*given)), None, is_joint=True)
    )
    assert np.flatnonzero(result.ranks[7, data.as_in_table]).tolist() == [slipped]


def test_a_cells_range_and_residual_come_from_the_last_prediction_that_speaks_of_it():
    values = drawn(300)
    expected, later = Expected(measured(values)), known(300, tails=Tails(4.0, below=0.5, above=0.8))
    expected.place([known(300), replace(later, centres=np.where(later.rows < 100, CENTRE, np.nan))])
    low, high, _ = (ends[:, 0] for ends in expected.ranges(np.arange(300)))
    reach = stats.t(4).interval(RANGE_COVERAGE)[1] * SPREAD
    assert (low[0], high[0]) == pytest.approx((CENTRE - 0.5 * reach, CENTRE + 0.8 * reach))
    assert (low[100], high[100]) == pytest.approx(stats.t(1000, CENTRE, SPREAD).interval(RANGE_COVERAGE))
    is_outside = (values[:, 0] < low) | (values[:, 0] > high)
    assert (np.abs(expected.residuals[:, 0]) > NORMAL_REACH).tolist() == is_outside.tolist()
    assert is_outside.any()


def test_the_verdicts_cells_quote_its_ranges():
    values = drawn(200, 3) + 10 * np.random.default_rng(1).normal(size=(200, 1))
    values[[3, 9], [0, 2]] *= 10
    verdict = screen(values)
    cells = verdict.cells.set_index(["row", "column"]).loc[[(3, 0), (9, 2)]]
    for ends, name in zip(verdict.ranges([3, 9]), ["expected_low", "expected_high"], strict=True):
        assert cells[name].tolist() == pytest.approx([ends.loc[3, 0], ends.loc[9, 2]])

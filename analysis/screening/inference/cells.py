"""Which predictors suit the table, and each one's test. A new design's predictor gets a line here."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError
from analysis.methods.matrix import Floats
from analysis.methods.regression.family import Family
from analysis.screening.designs.design import Design
from analysis.screening.designs.time.design import TimeDesign
from analysis.screening.inference.evidence import Blame, Evidence, Shift, ranks_by_size
from analysis.screening.inference.expected import Expected
from analysis.screening.inference.tester import CellResults, CellTester, run_test
from analysis.screening.predictors.column import column_predictor
from analysis.screening.predictors.group import group_predictor
from analysis.screening.predictors.low_rank import by_components, low_rank_predictor
from analysis.screening.predictors.place import place_predictor
from analysis.screening.predictors.prediction import NEIGHBOURS_IN_TIME, OTHER_ROWS, Prediction, Predictor
from analysis.screening.predictors.ratios import ratio_predictor
from analysis.screening.predictors.replicates import replicate_predictor
from analysis.screening.predictors.response import Response, fit_response
from analysis.screening.predictors.response_model import response_family
from analysis.screening.predictors.row.model import FEWEST_ROWS, RowModel, fit_rows, hints_of
from analysis.screening.predictors.time import by_neighbours, time_predictor
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import FAR_IN_COLUMN

_LARGE_RESIDUAL = 0.05  # the response's p-value
_SOMEWHAT_ODD = 10  # times the p-value; set on simulations
_OFF_FORECAST = 3  # SDs: the action limit of a control chart
_ALSO_OFF = 2  # its warning limit, for the further cells of such a row
_FAR_PAST_FENCE = 2  # in SDs: such a cell is suspect before any fit


@dataclass(frozen=True)
class ExaminedCells:
    """The `results` run from the most concrete account of a cell to the least. `by_row` is one of them."""

    results: list[CellResults]
    by_row: CellResults | None
    expected: Expected
    categories: list[Hashable]  # the columns of labels on which some measurement depends
    response: Response | None
    why_no_response: str  # if one was named, and could not be fitted
    uses_the_map: bool

    @property
    def evidence(self) -> list[Evidence]:
        return [result.evidence for result in self.results]


def _row_model(data: Measurements, design: Design) -> RowModel:
    """Fit, hide the cells that look like entry errors, and fit again."""
    fitted = data.sample.fitted
    hints = hints_of(data, design)
    low, high = data.fences
    points = data.transformed(fitted)
    is_extreme = (points < low - _FAR_PAST_FENCE) | (points > high + _FAR_PAST_FENCE)
    model = fit_rows(data, hints, is_extreme)

    tester = CellTester.of(data, model.predictor)
    predictions = tester.with_tails(tester.predictor.as_fitted or [])
    cells = tester.weigh(predictions, len(fitted), with_odds=False)
    is_suspect = tester.culprits(fitted, cells, most=2) > 0
    # Otherwise a row's other faults would steer the fit.
    is_suspect |= is_extreme & is_suspect.any(axis=1, keepdims=True)
    if (is_suspect == is_extreme).all():
        return model
    return fit_rows(data, hints, is_suspect, earlier=model)


def _unless_one_extreme_predictor(
    data: Measurements, response: CellResults, by_row: CellResults
) -> CellResults:
    """The response takes the blame, unless its row has one extreme cell, which `by_row` blames too."""
    rows = np.flatnonzero(response.ranks.any(axis=1))
    is_extreme = np.abs(data.transformed(rows)) > FAR_IN_COLUMN
    has_one_extreme = is_extreme.sum(axis=1) == 1
    is_blamed_by_row = (is_extreme & (by_row.ranks[rows] == 1)).any(axis=1)
    rows = rows[has_one_extreme & is_blamed_by_row]
    ranks = response.ranks.copy()
    ranks[rows] = by_row.ranks[rows] == 1
    return replace(response, ranks=ranks)


def _no_odder_than(results: CellResults, least: Floats) -> CellResults:
    p_values = np.fmax(results.p_values, least)
    return replace(results, p_values=p_values, flagging_p=np.fmax(results.flagging_p, least))


def _cleared(results: CellResults, least: Floats) -> CellResults:
    """Raise the p-values for the second tier too. A row that was not tested stays so."""
    least = np.where(np.isnan(results.p_values), np.nan, least)
    return replace(_no_odder_than(results, least), normal_p=np.fmax(results.normal_p, least))


def _overruled(by_row: CellResults, other: CellResults) -> CellResults:
    """A culprit that `other` predicts too must be somewhat odd there. The ends of a steep group are not."""
    is_covered = np.isin(by_row.oddest, [prediction.column for prediction in other.predictions])
    least = np.where(is_covered, other.p_values / _SOMEWHAT_ODD, np.nan)
    return _no_odder_than(by_row, least)


def _yielding_to_the_response(by_row: CellResults, response: CellResults, position: int) -> CellResults:
    """A large residual of the response makes its predictors look odd too, and has a test of its own.

    So a row is no odder than that test finds it, unless its other cells are odd with the response hidden.
    """
    rows = np.flatnonzero((by_row.p_values < response.p_values) & (response.p_values < _LARGE_RESIDUAL))
    if not len(rows):
        return by_row
    least = np.full(len(by_row.p_values), np.nan)
    least[rows] = np.fmin(by_row.p_values_without(rows, position), response.p_values[rows])
    return _no_odder_than(by_row, least)


def _off_forecast(data: Measurements, time: TimeDesign, tested: list[Prediction]) -> Blame:
    """Rank the cells of new rows that lie far from their forecasts. The `tested` ones have fitted tails."""
    sizes = np.zeros((data.rows, len(data.columns)))
    for position, fit in time.fits.items():
        sizes[:, position] = np.abs(fit.scores[: data.rows])
    ranks = ranks_by_size(sizes, _ALSO_OFF) * (sizes >= _OFF_FORECAST).any(axis=1, keepdims=True)
    return Blame(ranks, [*by_neighbours(time), *tested])


def _apart_from_steps(result: CellResults, time: TimeDesign, shifts: Sequence[Shift]) -> CellResults:
    """A step that lasts breaks the reference's relations in every later row, and is reported only once.

    So the column that stepped is not blamed in those rows, nor does it speak against their other values.
    """
    data = result.tester.data
    least = np.full(data.rows, np.nan)
    in_order = sorted(shifts, key=lambda shift: time.axis.values[shift.start])
    latest = {(shift.column, time.series[shift.start]): shift for shift in in_order}
    for shift in latest.values():
        is_later = time.axis.values[: data.rows] >= time.axis.values[shift.start]
        is_in_series = time.series[: data.rows] == time.series[shift.start]
        position = data.names.index(shift.column)
        is_blamed = (result.oddest == position) | (result.ranks[:, position] == 1)
        rows = np.flatnonzero(is_later & is_in_series)
        if result.predictor.is_joint:
            least[rows] = np.fmax(least[rows], result.p_values_without(rows, position))
        least[rows[is_blamed[rows]]] = 1
    return _cleared(result, least)


def _true_to_the_neighbours(result: CellResults, time: TimeDesign) -> CellResults:
    """No row is named for a value that its adjacent readings support, if time is what speaks against it."""
    least = np.full(len(result.p_values), np.nan)
    for position in {cells.column for cells in result.predictions if cells.source == NEIGHBOURS_IN_TIME}:
        rows = time.fits[position].supported_rows
        least[rows[result.oddest[rows] == position]] = 1
    return _cleared(result, least)


def _by_column(data: Measurements, design: Design, by_row: CellResults | None) -> CellResults | None:
    """In a short table, each value is also tested against the rest of its column."""
    if not data.is_short or data.is_wide or design.replicates is not None:
        return None
    predictor = column_predictor(data, [] if by_row is None else by_row.predictions)
    return None if predictor is None else run_test(data, predictor)


def examine_cells(data: Measurements, design: Design, shifts: Sequence[Shift]) -> ExaminedCells:
    model = None
    by_row = None
    if not data.is_wide and len(data.sample.fitted) >= FEWEST_ROWS:
        model = _row_model(data, design)
        by_itself = [] if design.time is None else by_neighbours(design.time)
        by_row = run_test(data, replace(model.predictor, by_itself=by_itself))
    elif design.components is not None and not data.is_short:
        by_row = run_test(data, low_rank_predictor(data, design.components))

    # The predictions that are placed last decide, so the most general go first.
    expected = Expected(data)
    by_column = _by_column(data, design, by_row)
    if by_column is not None:
        expected.place(by_column.predictions)
        if by_row is not None and len(data.columns) == 1 and by_row.predictions[0].source == OTHER_ROWS:
            by_row = None  # it would be the same test again
    if by_row is not None:
        expected.place(by_row.predictions)
    elif data.is_wide and design.components is not None:
        low_rank = by_components(data, design.components)
        expected.place(prediction.take(np.arange(data.rows)) for prediction in low_rank)

    response = None
    why_no_response = ""
    in_time = None
    designed: list[Predictor | None] = []
    if response_family(data.table, data.roles, data.parameters, data.reference) == Family.GAUSSIAN:
        try:
            response = fit_response(data, design, by_row.predictions if by_row else [])
            designed.append(response.predictor)
        except InputError as error:
            why_no_response = str(error)
    if design.time is not None:
        is_a_hint = model is not None and design.time.has_training_rows
        in_time = time_predictor(data, design.time, is_a_hint)
        designed.append(in_time)
    if design.replicates is not None:
        designed.append(replicate_predictor(data, design.replicates, expected.residuals))
    designed.append(ratio_predictor(data))
    designed.append(place_predictor(data, design.place) if model is None else group_predictor(data, design))

    results = [run_test(data, predictor) for predictor in designed if predictor is not None]
    if response is not None and by_row is not None:
        results[0] = _unless_one_extreme_predictor(data, results[0], by_row)
        by_row = _yielding_to_the_response(by_row, results[0], response.position)
    for result in results:
        if by_row is not None and result.predictor.overrules:
            by_row = _overruled(by_row, result)
    if by_row is not None and design.time is not None and len(design.time.series) > data.rows:
        tested = [cells for result in results if result.predictor is in_time for cells in result.predictions]
        off = _off_forecast(data, design.time, tested)
        by_row = replace(by_row, off_forecast=off)
        results = [
            replace(result, off_forecast=off) if result.predictor is in_time else result for result in results
        ]
        if not design.time.is_forecast:
            by_row, *results = (
                _apart_from_steps(result, design.time, shifts) for result in (by_row, *results)
            )
    if design.time is not None and data.reference is None:
        results = [_true_to_the_neighbours(result, design.time) for result in results]
        by_row = by_row and _true_to_the_neighbours(by_row, design.time)
    for result in reversed(results):
        expected.place(result.predictions)
    results += [result for result in (by_row, by_column) if result is not None]
    return ExaminedCells(
        results=results,
        by_row=by_row,
        expected=expected,
        categories=[] if model is None else model.categories,
        response=response,
        why_no_response=why_no_response,
        uses_the_map=model is not None and model.uses_the_map,
    )

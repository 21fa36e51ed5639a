"""The few rows that are worth a look: they are not flagged, and yet stand apart or sway a regression.

The flags allow for logarithms and heavy tails. These views do not, as a textbook's tests would not. So that
the top of a smooth tail is no news, a row must also stand clear of the next.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import student_p_values
from analysis.methods.transforms import quantiles
from analysis.screening.designs.design import Design
from analysis.screening.inference.cells import ExaminedCells
from analysis.screening.inference.evidence import Blame
from analysis.screening.inference.tester import CellResults
from analysis.screening.predictors import least_squares
from analysis.screening.predictors.column import middle
from analysis.screening.predictors.prediction import OTHER_ROWS, OTHER_VALUES, Prediction
from analysis.screening.predictors.response import Response
from analysis.screening.remarks import Influence
from analysis.screening.table.columns import finite
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import NORMAL_REACH

MOST_ROWS = 4
LEVEL = 0.05  # of each view, with Bonferroni's allowance for its cells
# Two ways to stand apart, both set on real tables and their documented outliers.
LEAD_IN_RANKING = 1.2  # times the score of the next row
LEAD_IN_COLUMN = 2  # times the next residual on that side of its column
_MANY_ROWS = 10_000
_RARE = 0.003  # a share of the rows, far more than can be named


class View(NamedTuple):
    """Rows that pass a test, the oddest first, and what is to be said of any of them."""

    rows: Positions
    blame: Callable[[Positions], Blame]


def standing_apart(sizes: Floats, lead: float) -> Positions:
    """Return the places of the longest leading run, of at most MOST_ROWS, that is `lead` times the next."""
    sizes = np.nan_to_num(sizes)
    leading = np.arange(len(sizes))
    if len(sizes) > MOST_ROWS + 1:
        leading = np.argpartition(-sizes, MOST_ROWS)[: MOST_ROWS + 1]
    leading = leading[np.argsort(-sizes[leading], kind="stable")]
    gaps = np.flatnonzero(sizes[leading[:-1]] > lead * sizes[leading[1:]])
    return leading[: gaps.max(initial=-1) + 1]


def _known(data: Measurements, is_open: Mask) -> Positions:
    """The fitted rows that are not flagged."""
    fitted = data.sample.fitted
    return fitted[np.append(is_open, True)[np.minimum(fitted, data.rows)]]


def _contenders(data: Measurements, cells: ExaminedCells) -> Positions:
    """In a large table, only rows with a rare value or a rare residual can be among the few."""
    if data.rows <= _MANY_ROWS:
        return np.arange(data.rows)
    largest = np.nan_to_num(np.fmax.reduce(np.abs(cells.expected.residuals), axis=1))
    is_rare = largest >= np.quantile(largest[::10], 1 - 10 * _RARE)
    for column, values in zip(data.columns, data.values[: data.rows].T, strict=True):
        if column.is_modelled:
            low, high = quantiles(column.measured, [_RARE, 1 - _RARE])
            is_rare |= (values < low) | (values > high)
    return np.flatnonzero(is_rare)


def _oddest_cells(
    data: Measurements, predictions: list[Prediction], is_open: Mask, is_leading: Mask
) -> dict[int, int]:
    """Return each row that has an odd cell and stands apart, the oddest first, with that cell's column."""
    found = []
    tests = 0
    for prediction in predictions:
        scores = prediction.scores(data.measured(prediction.column, prediction.rows))
        tests += int(np.count_nonzero(~np.isnan(scores))) * data.rows // len(scores)
        scores = np.nan_to_num(scores) * is_open[prediction.rows]
        sizes = np.abs(scores)
        places = np.flatnonzero(is_leading[prediction.rows] & (sizes > NORMAL_REACH))
        if (
            prediction.source in (OTHER_ROWS, OTHER_VALUES)
            and data.columns[prediction.column].transform.power == 0
        ):
            places = places[
                sizes[places] == sizes.max()
            ]  # one row speaks for a tail that is known to be long
        side = np.sign(scores[sizes.argmax()])  # the other tail is no rival
        places = np.union1d(places, standing_apart(np.maximum(side * scores, 0), LEAD_IN_COLUMN))
        apart = prediction.take(places)
        p_values = student_p_values(sizes[places], apart.df)
        for p_value, size, row in zip(p_values, sizes[places], apart.rows.tolist(), strict=True):
            found.append((p_value, -size, row, prediction.column))
    columns: dict[int, int] = {}
    for p_value, _, row, column in sorted(found):
        if p_value * tests < LEVEL:
            columns.setdefault(row, column)
    return columns


def _blaming(data: Measurements, columns: Positions) -> Positions:
    """Return the ranks that blame one of the `columns` in each row."""
    return (columns[:, None] == np.arange(len(data.columns))).astype(np.int8)


def _is_explained(cells: ExaminedCells, row: int, column: int) -> bool:
    """What a category, the time or the place explains is no outlier."""
    if not abs(cells.expected.residuals[row, column]) < NORMAL_REACH:
        return False
    deciding = cells.expected.deciding(np.array([row]), column)
    return any(prediction.source not in (OTHER_ROWS, OTHER_VALUES) for _, prediction in deciding)


def _is_like_the_reference(data: Measurements, known: Positions, row: int, column: int) -> bool:
    """Among a few new rows the largest always stands apart, so it must stand clear of the reference too."""
    if data.reference is None:
        return False
    values = np.append(data.values[row, column], finite(data.values[known, column]))
    return 0 not in standing_apart(np.abs(values - np.median(values)), LEAD_IN_RANKING)


def _is_due_to_skew(data: Measurements, cells: ExaminedCells, row: int, column: int) -> bool:
    """A line with even noise fits the largest of some skewed amounts badly, though their own scale fits."""
    is_skewed = data.columns[column].transform.power != 1
    return bool(is_skewed and abs(cells.expected.residuals[row, column]) < NORMAL_REACH)


def _in_its_column(
    data: Measurements, cells: ExaminedCells, known: Positions, oddest: dict[int, int]
) -> View:
    def blame(rows: Positions) -> Blame:
        columns = np.array([oddest[row] for row in rows.tolist()])
        others = np.setdiff1d(known, rows)
        predictions = []
        for column in np.unique(columns).tolist():
            usual = middle(finite(np.sort(data.values[others, column])))
            predictions.append(Prediction.spanning(column, rows[columns == column], usual, OTHER_ROWS))
        return Blame(_blaming(data, columns), predictions, "extreme")

    rows = [
        row
        for row, column in oddest.items()
        if not (_is_explained(cells, row, column) or _is_like_the_reference(data, known, row, column))
    ]
    return View(np.array(rows, np.intp), blame)


def _off_a_line(data: Measurements, predictions: list[Prediction], oddest: dict[int, int]) -> View:
    def blame(rows: Positions) -> Blame:
        columns = np.array([oddest[row] for row in rows.tolist()])
        of_rows = [prediction.of_rows(rows[columns == prediction.column]) for prediction in predictions]
        return Blame(_blaming(data, columns), of_rows, "extreme")

    return View(np.array(list(oddest), np.intp), blame)


def _holds_a_level(result: CellResults, row: int) -> bool:
    """An unexpected grade or answer is no news."""
    data = result.tester.data
    column = result.oddest[row]
    return bool(data.columns[column].is_a_level(data.values[row, column]))


def _has_misleading_neighbours(result: CellResults, design: Design, is_open: Mask, rows: Positions) -> Mask:
    """Neighbours on both sides of a value do not speak against it, however steep the change is.

    Nor does a neighbour that is flagged itself.
    """
    found = np.zeros(len(rows), dtype=bool)
    fits = {} if design.time is None else design.time.fits
    for column in fits.keys() & set(result.oddest[rows].tolist()):
        misled = np.append(fits[column].passing_rows, fits[column].rows_beside(np.flatnonzero(~is_open)))
        found |= (result.oddest[rows] == column) & np.isin(rows, misled)
    return found


def _in_a_tail(result: CellResults, design: Design, is_open: Mask, among: Mask) -> View:
    """Those `among` some rows that normal tails would flag, and any whose flag was held back as slight."""

    def blame(rows: Positions) -> Blame:
        return result.blame(rows)._replace(kind="extreme")

    tests = np.count_nonzero(result.normal_p >= 0)
    is_held_back = is_open & (result.flagging_p > result.p_values) & (result.p_values * tests < LEVEL)
    rows = np.flatnonzero(is_held_back | among & (result.normal_p * tests < LEVEL))
    rows = rows[~_has_misleading_neighbours(result, design, is_open, rows)]
    rows = rows[[not _holds_a_level(result, row) for row in rows.tolist()]]
    return View(rows[np.argsort(result.normal_p[rows], kind="stable")], blame)


def _in_the_regression(
    data: Measurements, response: Response, known: Positions, is_open: Mask
) -> Iterator[View]:
    fit = least_squares.of_response(data, response, known)
    off = _off_a_line(data, [fit.prediction], _oddest_cells(data, [fit.prediction], is_open, is_open))
    # This is the user's own question, so its rows need no lead, and it has two turns.
    yield off._replace(rows=off.rows[::2])
    yield off._replace(rows=off.rows[1::2])

    def blame(rows: Positions) -> Blame:
        ranks = _blaming(data, np.full(len(rows), response.position))
        remarks = [Influence(distance) for distance in fit.distances[rows].tolist()]
        return Blame(ranks, [fit.prediction.take(rows)], "influential", remarks)

    yield View(fit.swaying[is_open[fit.swaying]], blame)


def views(
    data: Measurements, design: Design, cells: ExaminedCells, is_open: Mask, scores: Floats
) -> Iterator[View]:
    """`is_open` marks the rows that were tested and not flagged, and `scores` rank them."""
    known = _known(data, is_open)
    is_open = is_open & (data.sample.original[: data.rows] == np.arange(data.rows))  # a copy is no rival
    is_leading = np.zeros(data.rows, dtype=bool)
    is_leading[standing_apart(scores * is_open, LEAD_IN_RANKING)] = True
    contenders = _contenders(data, cells)

    if design.time is not None:  # the ranking knows little of time
        in_time = np.fmax.reduce([np.abs(fit.scores[: data.rows]) for fit in design.time.fits.values()])
        is_leading[standing_apart(in_time * is_open, LEAD_IN_RANKING)[:1]] = True
    if cells.response is not None:
        is_leading[standing_apart(cells.response.departures * is_open, LEAD_IN_RANKING)] = True
        yield from _in_the_regression(data, cells.response, known, is_open)
    by_column = least_squares.by_column(data, known, contenders)
    yield _in_its_column(data, cells, known, _oddest_cells(data, by_column, is_open, is_leading))
    by_row = least_squares.by_row(data, design, cells.categories, known, contenders)
    off_a_line = _oddest_cells(data, by_row, is_open, is_leading)
    unexplained = {row: j for row, j in off_a_line.items() if not _is_due_to_skew(data, cells, row, j)}
    # Such a line's range would be false of a skewed column, which therefore quotes that of its own scale.
    unskewed = [line for line in by_row if data.columns[line.column].transform.power == 1]
    yield _off_a_line(data, unskewed, unexplained)
    for result in cells.results:
        yield _in_a_tail(result, design, is_open, is_leading)

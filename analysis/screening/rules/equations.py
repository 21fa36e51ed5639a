"""An equation holds in every row, to within its rounding. Where it does not, which of its cells is wrong?"""

from typing import NamedTuple

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.phrases import number, span
from analysis.screening.designs.equations.equation import BROKEN, Equation
from analysis.screening.inference import cell
from analysis.screening.inference.entry_errors import ZERO, EntryError, likely_entry_error
from analysis.screening.inference.evidence import Suspect
from analysis.screening.inference.expected import Expected
from analysis.screening.predictors.prediction import OTHER_VALUES, Prediction, Test
from analysis.screening.rules.outcome import SHARE, Outcome
from analysis.screening.rules.records.chance import few
from analysis.screening.table.measurements import Measurements

# In log-likelihood; set on real tables.
_BENEFIT_OF_DOUBT = 1.0  # what mending an input must gain before it is blamed
_POWER_OF_TEN = 5.0  # the like gain for a value that is off by exactly that
_CHECKED_ELSEWHERE = 10.0  # and the loss for one that another equation bears out
_IMPOSSIBLE = 100.0  # and for a mended value that its column could not hold
_WILD_MEND = 8  # half-widths of its range from the middle
_CLEAR_LEAD = 3.0  # over the next cell's gain: odds of 20 to 1, "strong" in Kass and Raftery (1995)

TEST = Test("identity", SHARE)


def _gains(
    data: Measurements, expected: Expected, equation: Equation, rows: Positions, solved: Floats
) -> Floats:
    """How much better each row would look with each column mended to its `solved` value."""
    typed = data.typed[np.ix_(rows, equation.columns)]
    powers = np.log10(np.abs(typed / solved))
    gains = _POWER_OF_TEN * ((np.abs(powers - np.rint(powers)) < 0.005) & (np.abs(powers) > 0.5))
    for place, position in enumerate(equation.columns.tolist()):
        floor, *_, ceiling = expected.limits[position]
        gains[:, place] -= _IMPOSSIBLE * ~((floor <= solved[:, place]) & (solved[:, place] <= ceiling))
        for at, prediction in expected.deciding(rows, position) if position != equation.derived else ():
            mended = cell.log_density(prediction, solved[at, place])
            found = cell.log_density(prediction, typed[at, place])
            gains[at, place] += np.clip(np.nan_to_num(mended - found), -50, 50) - _BENEFIT_OF_DOUBT
    return gains


class _Mends(NamedTuple):
    """For each of the `rows` that break an equation: the column to blame, and the range it should lie in.

    Where the equation's own value `is_wild`, the range is the one that the fits expect.
    """

    rows: Positions
    columns: Positions
    low: Floats
    high: Floats
    is_wild: Mask
    at_fault: Mask


def _mends(
    data: Measurements,
    expected: Expected,
    values: Floats,
    equation: Equation,
    residuals: dict[Equation, Floats],
) -> _Mends:
    rows = np.flatnonzero(residuals[equation] > BROKEN)
    solved = equation.solved(values[rows])
    gains = _gains(data, expected, equation, rows, solved)
    for other, theirs in residuals.items():
        is_shared = np.isin(equation.columns, other.columns) & (other is not equation)
        support = (theirs[rows] > BROKEN) / 2 - (theirs[rows] <= 1)
        gains += _CHECKED_ELSEWHERE * np.outer(support, is_shared)
    ranked_gains = np.sort(gains, axis=1)
    places = gains.argmax(axis=1)
    columns = equation.columns[places]
    typed = values[rows, columns]
    mended = solved[np.arange(len(rows)), places]
    reach = BROKEN / residuals[equation][rows] * np.abs(mended - typed)  # what rounding leaves open

    # A mended value that is itself wild comes from another bad cell, so the row's own range stands.
    usual = expected.quoted(rows, columns)
    is_wild = np.abs(2 * mended - usual.low - usual.high) > _WILD_MEND * (usual.high - usual.low)
    is_wild &= (columns != equation.derived) & ~((usual.low < typed) & (typed < usual.high))
    return _Mends(
        rows,
        columns,
        low=np.where(is_wild, usual.low, mended - reach),
        high=np.where(is_wild, usual.high, mended + reach),
        is_wild=is_wild,
        at_fault=ranked_gains[:, -1] - ranked_gains[:, -2] >= _CLEAR_LEAD,
    )


def _suspect(data: Measurements, equation: Equation, text: str, mends: _Mends, at: int) -> Suspect:
    row = mends.rows.item(at)
    column = mends.columns.item(at)
    low = mends.low.item(at)
    high = mends.high.item(at)
    typed = data.typed.item(row, column)
    if mends.is_wild[at]:
        quote = data.quote(row, column)
        sentence = f"{quote}, which breaks the usual {text}; {OTHER_VALUES} suggest {span(low, high, typed)}."
        slip = likely_entry_error(typed, low, high)
    else:
        value = (low + high) / 2
        # Enough digits to show the difference, however small it is beside the value.
        digits = int(np.clip(np.nan_to_num(np.log10(abs(typed) / np.abs(typed - value))) + 3, 5, 12))
        quote = f"{data.spoken[column]} is {number(typed, digits + 2)}"
        if data.names[column] in data.clocks:
            quote = f"{data.quote(row, column)} (read as {number(typed)} seconds)"
        solved_for = "" if column == equation.derived else f"{data.spoken[column]} = "
        sentence = f"{quote}, but most rows have {text}, which gives {solved_for}{number(value, digits)}."
        slip = likely_entry_error(typed, value - 0.01 * abs(value), value + 0.01 * abs(value))
    if slip is ZERO and np.count_nonzero(data.typed[:, column] == 0) > few(data.rows):
        slip = EntryError()
    return Suspect(row, data.names[column], typed, low, high, 0.0, sentence, slip, mends.at_fault.item(at))


def _predictions(mends: _Mends) -> list[Prediction]:
    ends = np.array([mends.low, mends.high])
    predictions = []
    for column in np.unique(mends.columns).tolist():
        at = (mends.columns == column) & ~mends.is_wild
        predictions.append(Prediction.spanning(column, mends.rows[at], ends[:, at], OTHER_VALUES))
    return predictions


def equation_rules(data: Measurements, equations: list[Equation], expected: Expected) -> list[Outcome]:
    """Each equation also places its derived column in `expected`, in the rows that keep it."""
    if not equations:
        return []
    # A total was computed from the cells as typed, before non-detects were raised.
    values = np.where(np.isnan(data.values), np.nan, data.typed)[: data.rows]
    residuals = {equation: equation.scaled_residuals(values) for equation in equations}
    rules = []
    for equation in equations:
        text = equation.spelled(data.spoken, data.order)
        mends = _mends(data, expected, values, equation, residuals)
        breaches = [_suspect(data, equation, text, mends, at) for at in range(len(mends.rows))]
        rules.append(Outcome(text, ~np.isnan(residuals[equation]), breaches, _predictions(mends)))

        kept = np.flatnonzero(residuals[equation] <= BROKEN)
        reach = np.outer([-BROKEN, BROKEN], equation.tolerances(values[kept]))
        ends = equation.suggested(values[kept]) + reach
        expected.place([Prediction.spanning(equation.derived, kept, ends, OTHER_VALUES)])
    return rules

"""From a test's blame to its suspect cells, each with the range that was expected of it."""

from collections.abc import Callable, Sequence

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.phrases import listing
from analysis.screening.designs.equations.equation import Equation
from analysis.screening.inference.entry_errors import ZERO, EntryError, likely_entry_error
from analysis.screening.inference.evidence import Blame, Explain, Explanation, Suspect
from analysis.screening.inference.expected import Expected
from analysis.screening.main_predictor import MainPredictors
from analysis.screening.predictors.column import middle, usual_range
from analysis.screening.predictors.prediction import OTHER_ROWS, OTHER_VALUES, Remarks, rows_with_same
from analysis.screening.remarks import DisagreeingReplicates, Group, InAnEpisode, Remark
from analysis.screening.table.columns import Column, finite
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import FAR_IN_COLUMN, FEWEST_ROWS, MANY_TIMES, NOMINAL_P, RANGE_COVERAGE

UNNAMED_SOURCE = "the model"
_LOOKS = ("extreme", "influential")
_LEAST_COVERED = 0.8  # of a column, by a range that is called its usual values
_LEAST_OF_LEVEL = 0.6  # likewise of a level's rows, by a range that they are said to suggest
_RELATED = 0.5  # the correlation from which a column can confirm another's value
_MIDDLE = 0.9  # of a column; on real tables, blaming such a value beside a rarer one seldom made sense
_SMALL_COUNT = 10  # up to this, a whole number has no decimal point to misplace
_MANY_FARTHER = 4  # values; as many as can be worth a look
_FEWEST_PARTS = 6  # rows; among fewer, one may be the sum of the others by chance
_ROUNDED_TOTAL = 1e-4  # relative
_SEEN_ROWS = 2_000


def _is_across_the_bulk(data: Measurements, row: int, position: int, low: float, high: float) -> bool:
    """Whether the value is extreme by itself, and another odd row drew its range to the other extreme."""
    column = data.columns[position]
    if not column.is_modelled:
        return False
    least, greatest = usual_range(column)
    value = data.typed[row, position]
    return bool((value < least and low > greatest) or (value > greatest and high < least))


def _true_of_its_level(data: Measurements, row: int, position: int, ends: Floats, source: str) -> str:
    """The rows of a level are not said to suggest a range that other values drew away from many of them.

    Nor do they speak against a value that lies among theirs.
    """
    for category in data.categories:
        if source == rows_with_same(category.name):
            seen = np.arange(0, len(category.codes), 1 + len(category.codes) // (10 * _SEEN_ROWS))
            alike = seen[(category.codes[seen] == category.codes[row]) & (seen != row)]
            values = finite(data.values[alike, position])
            covered = np.mean((ends[0] <= values) & (values <= ends[1])) if len(values) else 1
            low, high = middle(np.sort(values))
            if covered < _LEAST_OF_LEVEL or (
                len(values) >= FEWEST_ROWS and low < data.values[row, position] < high
            ):
                return f"{OTHER_VALUES} and its {category.name}"
    return source


def _true_range(
    data: Measurements, row: int, position: int, low: float, high: float, source: str
) -> tuple[float, float, str]:
    """Return the range and its source, such that a sentence about them is true of the table."""
    if position not in data.circles and _is_across_the_bulk(data, row, position, low, high):
        low, high = usual_range(data.columns[position]).tolist()
        source = OTHER_ROWS
    source = _true_of_its_level(data, row, position, np.array([low, high]), source)
    if source == OTHER_VALUES and np.count_nonzero(~np.isnan(data.values[row])) < 2:
        source = OTHER_ROWS
    if position in data.circles or not (source == OTHER_ROWS or data.is_mostly_usual(position)):
        return low, high, source
    # The usual values include the zeros of rainfall, though the model was fitted to the rest.
    point_masses = data.columns[position].usual
    wider = point_masses.min(initial=low), point_masses.max(initial=high)
    if not wider[0] <= data.typed[row, position] <= wider[1]:
        low, high = wider
    if source != OTHER_ROWS:
        return low, high, source
    compared_with = data.typed[data.rows :] if data.reference is not None else data.typed
    values = compared_with[:: 1 + len(compared_with) // _SEEN_ROWS, position]
    values = values[~np.isnan(values)]
    covered = np.mean((low <= values) & (values <= high)) if len(values) else 0
    return low, high, OTHER_ROWS if covered >= _LEAST_COVERED else UNNAMED_SOURCE


def _is_confirmed(data: Measurements, row: int, position: int) -> bool:
    """Whether a related column is far out in this row too, and on the side that the value implies."""
    scores = data.transformed(np.array([row]))[0]
    others = [other for other in np.flatnonzero(np.abs(scores) > FAR_IN_COLUMN).tolist() if other != position]
    if not others or not abs(scores[position]) > FAR_IN_COLUMN:
        return False
    bulk = np.nan_to_num(np.tanh(data.transformed(data.sample.few(_SEEN_ROWS // 10)) / 2))
    correlations = np.corrcoef(bulk[:, [position, *others]].T)[0, 1:]
    return bool((correlations * np.sign(scores[others] * scores[position]) > _RELATED).any())


def _suspect(
    data: Measurements, row: int, position: int, ends: tuple[float, float], p_value: float, source: str
) -> Suspect:
    """The cell's range is NaN if it holds the value, which is then odd only beside several others."""
    typed = data.typed.item(row, position)
    low, high, source = _true_range(data, row, position, *ends, source)
    circle = data.circles.get(position)
    value = data.values.item(row, position) if circle else typed
    is_outside = value < low or value > high
    if not is_outside:
        low = high = np.nan
    elif circle:
        low, high = map(float, circle.wrap(low, high))
    name, label = data.names[position], data.spoken[position]
    text = data.cell_text(row, position)
    return Suspect(
        row, name, typed, low, high, p_value, at_fault=is_outside, label=label, text=text, source=source
    )


def _entry_error(data: Measurements, suspect: Suspect, position: int, is_only_suspect: bool) -> EntryError:
    """The entry error that would explain a cell. A mended value is offered only for a row's one fault."""
    column, row = data.columns[position], suspect.row
    is_plain_number = position not in data.circles and data.typed_text(row, position) is None
    if np.isnan(suspect.low) or not is_plain_number or (suspect.value == 0 and column.has_true_zeros):
        return EntryError()
    # Mending one part of a whole would break the parts' sum.
    may_mend = is_only_suspect and column.is_one_sided and not data.is_closed[row, position]
    may_mend &= suspect.column not in data.clocks and not column.is_frequent(np.array(suspect.value))
    may_mend &= not (column.is_whole and abs(suspect.value) <= _SMALL_COUNT)
    slip = likely_entry_error(suspect.value, suspect.low, suspect.high, may_mend, column.is_whole)
    # A count of zero may stand beside a rate of zero, or be the next one down from 1.
    if slip is ZERO and (not is_only_suspect or (column.is_whole and 1 in column.distinct)):
        return EntryError()
    return EntryError() if slip.has_correction and _is_confirmed(data, row, position) else slip


def _suspects(
    data: Measurements, expected: Expected, rows: Positions, ranks: Positions
) -> list[list[Suspect]]:
    places, columns = np.nonzero(ranks)
    by_rank = np.lexsort((ranks[places, columns], places))
    places, columns = places[by_rank], columns[by_rank]
    quoted = expected.quoted(rows[places], columns)
    counts = np.bincount(places, minlength=len(rows))
    found: list[list[Suspect]] = [[] for _ in rows]
    for at, (place, position) in enumerate(zip(places.tolist(), columns.tolist(), strict=True)):
        ends = quoted.low.item(at), quoted.high.item(at)
        suspect = _suspect(
            data, rows.item(place), position, ends, quoted.p_values.item(at), quoted.sources[at]
        )
        found[place].append(suspect._replace(slip=_entry_error(data, suspect, position, counts[place] == 1)))
    return [_worth_naming(data, suspects) for suspects in found]


def _is_common(data: Measurements, suspect: Suspect) -> bool:
    """Whether only its row speaks against a value, which lies in the middle of its column."""
    column = data.columns[data.names.index(suspect.column)]
    return suspect.source.startswith(OTHER_VALUES) and column.is_common(suspect.value, _MIDDLE)


def _worth_naming(data: Measurements, suspects: list[Suspect]) -> list[Suspect]:
    """A common value is most likely odd only because of another suspect, which then stands for both.

    A further cell is at fault only on strong evidence of its own.
    """
    outside = [suspect for suspect in suspects if not np.isnan(suspect.low)] or suspects[:1]
    rare = [suspect for suspect in outside if len(outside) == 1 or not _is_common(data, suspect)]
    first, *others = rare or outside[:1]
    return [first, *(other._replace(at_fault=other.p_value < NOMINAL_P**2) for other in others)]


def _with_main_predictors(
    data: Measurements, predictors: MainPredictors, by_row: Sequence[list[Suspect]]
) -> list[list[Suspect]]:
    """Each first suspect quotes the value that speaks against it, which could as well be the wrong one."""
    found = [list(suspects) for suspects in by_row]
    by_others = [
        suspects
        for suspects in found
        if suspects[0].source.startswith(OTHER_VALUES) and not np.isnan(suspects[0].low)
    ]
    if data.is_wide or not by_others:
        return found
    hidden = np.zeros((len(by_others), len(data.columns)), dtype=bool)
    for line, suspects in zip(hidden, by_others, strict=True):
        line[[data.names.index(suspect.column) for suspect in suspects]] = True
    firsts = [suspects[0] for suspects in by_others]
    rows = np.array([first.row for first in firsts])
    columns = np.array([data.names.index(first.column) for first in firsts])
    is_low = np.array([first.value < first.low for first in firsts])
    mains = predictors.of(rows, columns, is_low, hidden)
    mains[np.isin(columns, list(data.circles))] = -1  # an angle is neither low nor high
    for suspects, row, main in zip(by_others, rows.tolist(), mains.tolist(), strict=True):
        if main >= 0:
            suspects[0] = suspects[0]._replace(given=(data.spoken[main], data.cell_text(row, main)))
    return found


def _apart_from_derived(data: Measurements, equations: list[Equation], suspect: Suspect) -> Suspect:
    """A column that is derived from this one agrees with it, and had no part in its prediction."""
    if OTHER_VALUES not in suspect.source:
        return suspect
    position = data.names.index(suspect.column)
    derived = [data.spoken[equation.derived] for equation in equations if position in equation.columns[:-1]]
    if not derived:
        return suspect
    exception = f"(without {listing(derived, 2)}, which a formula links to it)"
    return suspect._replace(source=suspect.source.replace(OTHER_VALUES, f"{OTHER_VALUES} {exception}"))


def _is_obscure(data: Measurements, suspect: Suspect) -> bool:
    """Whether a usual value misses a range that no single column, and no set of rows, accounts for."""
    pairs = [
        rows_with_same(by.name) for by in data.labelled if np.sum(by.codes == by.codes[suspect.row]) == 2
    ]
    if suspect.given or not (suspect.source.startswith(OTHER_VALUES) or suspect.source in pairs):
        return False
    column = data.columns[data.names.index(suspect.column)]
    is_dwarfed = suspect.low > max(MANY_TIMES * suspect.value, 0) and suspect.source not in pairs
    return column.is_common(suspect.value, RANGE_COVERAGE) and not is_dwarfed


def _is_slight(column: Column, suspect: Suspect) -> bool:
    """Whether a value misses its range by a trifle, or is one of many just past the usual values."""
    value = np.array(suspect.value)
    nearest_end = value.clip(suspect.low, suspect.high)
    if suspect.source == OTHER_ROWS:
        farther = column.measured > value if value > nearest_end else column.measured < value
        is_one_of_many = column.is_frequent(value) or np.count_nonzero(farther) >= _MANY_FARTHER
        return bool(is_one_of_many and abs(value - nearest_end) < suspect.high - suspect.low)
    return suspect.source.startswith(OTHER_VALUES) and bool(column.is_close(value, nearest_end))


def _unless_weak(data: Measurements, expected: Expected, suspect: Suspect) -> Suspect:
    """A slight miss, an obscure range, or one past all the column's values, is no reason for a look."""
    position = data.names.index(suspect.column)
    _, least, greatest, _ = expected.limits[position]
    is_past = suspect.low > suspect.value >= greatest or suspect.high < suspect.value == least
    is_past |= suspect.source == OTHER_VALUES and (suspect.low >= greatest or suspect.high <= least)
    column = data.columns[position]
    is_weak = is_past or (column.is_modelled and _is_slight(column, suspect)) or _is_obscure(data, suspect)
    return suspect._replace(low=np.nan, high=np.nan) if is_weak else suspect


def _as_a_total(data: Measurements, suspect: Suspect) -> Suspect | None:
    """A row such as "World" is no summary by its label, but its value may show that it is one."""
    if suspect.sentence:
        return None
    position = data.names.index(suspect.column)
    if not suspect.value >= data.columns[position].distinct.max(initial=0) > 0:
        return None
    others = np.nansum(data.typed[: data.rows, position]) - suspect.value
    if data.rows < _FEWEST_PARTS or abs(others - suspect.value) > _ROUNDED_TOTAL * suspect.value:
        return None
    sentence = (
        f"{data.quote(suspect.row, position)}, which is the sum of the other rows, so it may be their total."
    )
    return suspect._replace(sentence=sentence, slip=EntryError(), at_fault=False)


def _explanation(
    suspects: list[Suspect], kind: str, remarks: list[Remark], group: Group | None
) -> Explanation:
    first = suspects[0]
    quoted = None if np.isnan(first.low) else first.label  # An episode only qualifies a range.
    remarks = [remark for remark in remarks if not isinstance(remark, InAnEpisode) or remark.column == quoted]
    if any(isinstance(remark, DisagreeingReplicates) and remark.column == first.label for remark in remarks):
        # Each is expected to equal the others, which is no range to quote.
        suspects = [first._replace(low=np.nan, high=np.nan, slip=EntryError(), at_fault=False)]
    if kind in _LOOKS:  # it may well be right
        suspects = [suspect._replace(slip=EntryError(), at_fault=False) for suspect in suspects]
    return Explanation("group" if group is not None else kind, suspects, remarks, group)


def explainer(
    data: Measurements,
    equations: list[Equation],
    expected: Expected,
    blame_of: Callable[[Positions], Blame],
    further_remarks: Sequence[Remarks] = (),
) -> Explain:
    """Explain the rows that a test names. Its predictions then become the deciding ones for their cells."""
    tied = {name for name, column in zip(data.names, data.columns, strict=True) if column.why_tied}
    predictors = MainPredictors(data)

    def explain(rows: Positions) -> dict[int, Explanation]:
        blame = blame_of(rows)
        expected.place(blame.predictions)
        suspects = blame.suspects or _suspects(data, expected, rows, blame.ranks)
        suspects = _with_main_predictors(data, predictors, suspects)
        all_remarks = [*filter(None, [blame.remarks]), *(remarks_on(rows) for remarks_on in further_remarks)]
        found = {}
        for place, row in enumerate(rows.tolist()):
            is_in_tied_column = not blame.suspects and suspects[place][0].column in tied
            kind = "cell" if blame.kind == "isolated" and is_in_tied_column else blame.kind
            remarks = [remark for by_row in all_remarks if (remark := by_row[place]) is not None]
            group = blame.groups[place] if blame.groups else None
            cells = [_apart_from_derived(data, equations, suspect) for suspect in suspects[place]]
            if total := _as_a_total(data, cells[0]):
                cells = [total]
            elif kind == "extreme":
                cells[0] = _unless_weak(data, expected, cells[0])
            found[row] = _explanation(cells, kind, remarks, group)
        return found

    return explain

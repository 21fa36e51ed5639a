"""What a test hands to the decision, and what it says of the rows that are named."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.screening.inference.entry_errors import EntryError
from analysis.screening.predictors.prediction import Prediction, Test
from analysis.screening.remarks import Group, Remark
from analysis.screening.thresholds import MOST_NAMED_CELLS

FLAG, LOOK, NOTE = "flag", "look", "note"  # the tiers


class Suspect(NamedTuple):
    """A cell to blame. `row` is a position, and `column` a name.

    A rule gives its own `sentence`. Otherwise the cell, which is called `label` and reads `text`, lies
    outside the range from `low` to `high` that `source` suggests. It is `at_fault` unless another cell could
    as well be the wrong one.
    """

    row: int
    column: Hashable
    value: float
    low: float
    high: float
    p_value: float
    sentence: str = ""
    slip: EntryError = EntryError()
    at_fault: bool = True
    label: str = ""
    text: str = ""
    source: str = ""
    given: tuple[str, str] | None = None  # the label and text of the cell that best shows it to be odd
    partner: "Suspect | None" = None  # a cell that the same error spoilt, and that the same sentence covers


class Blame(NamedTuple):
    """Why some rows are odd. `ranks` (rows, p) numbers each one's culprits from 1, and has 0 elsewhere.

    `predictions` are those behind the test, where they differ from the cells' usual ones. The last three go
    by row. A rule gives its own `suspects`; for a test, `suspects.py` makes them from the ranks.
    """

    ranks: Positions
    predictions: Sequence[Prediction] = ()
    kind: str = "isolated"
    remarks: Sequence[Remark | None] = ()
    groups: Sequence[Group | None] = ()
    suspects: Sequence[list[Suspect]] = ()


class Explanation(NamedTuple):
    """Why one row is named. The first of its `suspects` is its `top_variable`."""

    kind: str
    suspects: list[Suspect]
    remarks: Sequence[Remark] = ()
    group: Group | None = None


Explain: TypeAlias = Callable[[Positions], dict[int, Explanation]]


def explained_by(found: dict[int, Explanation]) -> Explain:
    return lambda rows: {row: found[row] for row in rows.tolist()}


def ranks_by_size(sizes: Floats, least: Floats | float = np.inf) -> Positions:
    """Blame each row's largest cell, and the next few that reach `least`."""
    sizes = np.nan_to_num(sizes, nan=-1)
    ranks = np.argsort(np.argsort(-sizes, axis=1, kind="stable"), axis=1) + 1
    return np.where((ranks == 1) | (sizes >= least) & (ranks <= MOST_NAMED_CELLS + 1), ranks, 0)


class Step(NamedTuple):
    """A change of level in so many `series`. On a log scale it has a `relative_size`."""

    is_drift: bool
    series: int
    relative_size: float | None


class BatchOffset(NamedTuple):
    """A batch's difference from its reference, perhaps only at one `level` of a `category`."""

    is_spread: bool
    reference_sd: float
    category: Hashable | None = None
    level: str = ""


class Shift(NamedTuple):
    """A change in a whole column. `start` is a row's position in its `panel`, or None for the whole batch.

    `p_value` allows for every place and column in which its test looked.
    """

    column: Hashable
    start: int | None
    size: float
    p_value: float
    change: Step | BatchOffset
    panel: int = 0


@dataclass(frozen=True)
class Evidence:
    """A p-value for each row, NaN where the row was not tested. A test of whole columns has `shifts` instead.

    A test that is not `by_row` finds many rows at one stroke: its p-values are those of the whole finding.
    Where a test has `flagging_p_values`, they leave out the cells that are too slight to be flagged.
    A test gives its `blame`, from which its panel makes `explain`. Evidence that `clears_rows` counts as
    having tested the rows that pass it, as a sound id does not for a row's measurements.
    """

    test: Test
    p_values: Floats | None
    blame: Callable[[Positions], Blame] | None = None
    by_row: bool = True
    shifts: Sequence[Shift] = ()
    flagging_p_values: Floats | None = None
    explain: Explain | None = None
    clears_rows: bool = True
    candidates: Sequence["Candidates"] = ()  # for the second tier, where a test is no part of a panel


class Candidates(NamedTuple):
    """Rows that may be worth a look, the oddest first."""

    rows: Positions
    explain: Explain

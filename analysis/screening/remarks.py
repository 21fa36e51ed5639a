"""What a test can say of a row beyond its odd cells. These are numbers; `analysis.findings` words them."""

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias


class InAHole(NamedTuple):
    ratio: float  # its distance to its neighbours, over theirs to their own


class OffInAStretch(NamedTuple):
    """The row is too high or too low in all the columns from `first` to `last`."""

    is_high: bool
    first: str
    last: str


class OffInManyColumns(NamedTuple):
    odd: int
    tested: int


class InAnEpisode(NamedTuple):
    """The row is in a short stretch of a series that jumps away and back."""

    column: str
    is_high: bool


class Leverage(NamedTuple):
    """The row has remote predictors. That is harmful if it also lies off the regression."""

    is_harmful: bool


class Influence(NamedTuple):
    cooks_distance: float
    regression: str = "least-squares"


class UnlikelyOutcome(NamedTuple):
    """A yes or no, to which the row's predictors give this `probability`."""

    column: str
    text: str
    probability: float


class NeitherOutcome(NamedTuple):
    column: str
    text: str
    outcomes: tuple[str, str]


class FitsAnotherLabel(NamedTuple):
    category: Hashable
    label: str


class DisagreeingReplicates(NamedTuple):
    """Most replicates of a sample disagree in a `column`, and nothing shows which of them is wrong."""

    category: Hashable
    column: str
    values: tuple[float, ...]


class Contrast(NamedTuple):
    """A group's median in a column, against the bulk's median or, `given_the_row`, its own expected value."""

    column: str
    typical: float
    expected: float
    spread: float  # of the bulk
    given_the_row: bool = False


Remark: TypeAlias = (
    InAHole
    | OffInAStretch
    | OffInManyColumns
    | InAnEpisode
    | Leverage
    | Influence
    | UnlikelyOutcome
    | NeitherOutcome
    | FitsAnotherLabel
    | DisagreeingReplicates
)
# What sets a group of rows apart. Rows with equal values of this are one finding.
Group: TypeAlias = tuple[Contrast, ...] | OffInAStretch | OffInManyColumns

"""What every predictor hands to the test of cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import DF_GRID, Tails
from analysis.methods.transforms import Transform, within_reach
from analysis.screening.remarks import Remark
from analysis.screening.thresholds import RANGE_COVERAGE

# Sources are plural, and complete "... suggest 41 to 60".
OTHER_ROWS = "the other rows"
OTHER_VALUES = "its other values"
NEIGHBOURS_IN_TIME = "its neighbours in time"
ON_THE_MAP = "its neighbours on the map"
KNOWN_SPREAD = float(DF_GRID[-1])  # degrees of freedom
_KNOWN_REACH = float(stdtrit(KNOWN_SPREAD, (1 + RANGE_COVERAGE) / 2))


def rows_with_same(category: object) -> str:
    return f"the other rows with the same {category}"


class Source(NamedTuple):
    """The `name` of what predicts a column, and the rows that lack it, as in a `Prediction`."""

    name: str
    is_alone: Mask | None = None


@dataclass(frozen=True)
class Prediction:
    """What `source` suggests for one column in some `rows`, which are in order, each without its own value.

    On `scale`, a normal table's value follows Student's t with `df` degrees of freedom, about `centres`
    and scaled by `spreads`. These are NaN where the source says nothing. The test adds the fitted `tails`.
    `is_alone` marks, by row of the table, those that have no such source, such as the one row of a level.
    `neighbours` are those in time or on the map that had a real part in it, beside the main source.
    A range is cut to what its column holds, unless it `is_external`: from a test outside the panel.
    """

    column: int
    rows: Positions
    centres: Floats
    spreads: Floats
    df: Floats | float
    source: str
    scale: Transform
    is_alone: Mask | None = None
    tails: Tails = field(default_factory=Tails)
    neighbours: tuple[Source, ...] = ()
    is_external: bool = False

    @classmethod
    def spanning(cls, column: int, rows: Positions, ends: Floats, source: str) -> "Prediction":
        """A normal distribution whose range has these low and high `ends`, in the column's own units."""
        low = np.broadcast_to(ends[0], len(rows))
        high = np.broadcast_to(ends[1], len(rows))
        spreads = np.maximum((high - low) / (2 * _KNOWN_REACH), 1e-12 * np.abs(high) + 1e-300)
        return cls(column, rows, (low + high) / 2, spreads, KNOWN_SPREAD, source, Transform())

    def scores(self, values: Floats) -> Floats:
        """Return the standardised residuals of the rows' `values`."""
        return within_reach((self.scale(values) - self.centres) / self.spreads)

    def take(self, places: Positions) -> "Prediction":
        df = self.df[places] if isinstance(self.df, np.ndarray) else self.df
        return Prediction(
            column=self.column,
            rows=self.rows[places],
            centres=self.centres[places],
            spreads=self.spreads[places],
            df=df,
            source=self.source,
            scale=self.scale,
            is_alone=self.is_alone,
            tails=self.tails,
            neighbours=self.neighbours,
            is_external=self.is_external,
        )

    def sources_by_row(self) -> np.ndarray:
        """Name all that had a part in each row's prediction."""
        names = np.full(len(self.rows), self.source, dtype=object)
        if self.is_alone is not None:
            names[self.is_alone[self.rows]] = OTHER_ROWS
        for source in self.neighbours:
            has_them = slice(None) if source.is_alone is None else ~source.is_alone[self.rows]
            names[has_them] += f" and {source.name}"
            names[names == f"{OTHER_ROWS} and {source.name}"] = source.name
        return names

    def of_rows(self, rows: Positions) -> "Prediction":
        """Keep those of the sorted `rows` that it has."""
        places = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        return self.take(places[self.rows[places] == rows])


class Test(NamedTuple):
    """A test's `share` is its part of the false-discovery level."""

    name: str
    share: float


Remarks = Callable[[Positions], Sequence[Remark | None]]
Predict = Callable[[Positions, Mask | None], list[Prediction]]


@dataclass(frozen=True)
class Predictor:
    """`predict` takes rows, and any mask (rows, p) of their cells that must not predict the others.

    The tails are fitted on the `training_rows`; without any, the predictions' own distribution stands.
    `remarks` has what the predictor can add to the reasons of flagged rows, whichever test flags them.
    """

    test: Test
    predict: Predict
    training_rows: Positions | None
    remarks: Remarks | None = None
    as_fitted: list[Prediction] | None = (
        None  # for the rows `training_rows`, if the fit has made them already
    )
    is_joint: bool = False  # whether a row's cells predict each other, so that hiding one changes the others
    by_itself: Sequence[Prediction] = ()  # of all rows, for the columns that time predicts without the others
    has_odds: bool = False  # whether the odds of an entry error apply; they were fitted on tests by row
    overrules: bool = False  # whether a row that it finds ordinary is so, whatever the whole table suggests


def ready_made(predictions: list[Prediction]) -> Predict:
    """For predictions of all rows that owe nothing to a row's suspect cells."""
    return lambda rows, _: [prediction.take(rows) for prediction in predictions]

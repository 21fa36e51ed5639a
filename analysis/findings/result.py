"""What `screen` returns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.findings.finding import Finding, findings_among
from analysis.findings.laboratories import Laboratories
from analysis.methods.matrix import Floats, Positions
from analysis.methods.regression.family import Family
from analysis.phrases import count, percent
from analysis.screening.inference.evidence import NOTE
from analysis.tables.columns.times import TimeAxis
from analysis.tables.left_out import LeftOut

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.methods.regression.result import RobustRegression

KINDS = ("isolated", "group", "local", "cell", "extreme", "influential", "rule")


@dataclass(frozen=True)
class Fit:
    """How one table, or one group of it, was tested. All texts are plain."""

    rows: int
    positions: Positions  # of those rows in the table
    joint: list[Hashable]  # the columns in the robust distance
    alone: dict[
        Hashable, str
    ]  # columns tested cell by cell, but in no distance: "has only 3 different values"
    set_aside: dict[Hashable, str]  # columns not tested: "is constant"
    transforms: dict[Hashable, str]  # "logarithm", "square root"
    relations: list[str]  # equations that most rows satisfy to within their rounding
    tests: list[str]  # the tests that ran
    misfit: str  # a sentence, when the rows are several populations and not one bulk
    notes: list[str]  # sentences: what could not be done, and why
    reference: pd.DataFrame | None = None  # the reference's measurements for these rows


@dataclass(frozen=True)
class Cluster:
    """Flagged rows that a gap parts from the bulk: one finding, not many."""

    number: int  # its value in `rows["cluster"]`, from 1
    size: int
    group: Hashable | None  # the value of the grouping column, if all its rows share one
    description: str  # "lead is typically 140 (against a median of 50 elsewhere)"


@dataclass(frozen=True)
class Panel:
    """Some of a long table's analytes, spread into columns and screened with a row for each sample."""

    screening: "Screening"
    lines: Positions  # of each of its cells in the long table, or -1
    sources: Positions  # of each of its columns among the long table's measurements


@dataclass(frozen=True)
class History:
    """The rows of a reference that the table continues."""

    times: Floats
    series: Positions
    values: pd.DataFrame


@dataclass(frozen=True)
class Timing:
    """When each row was, and in which series. The arrays are by position."""

    axis: TimeAxis
    series: Positions
    series_names: pd.DataFrame  # the columns that tell the series apart
    columns: list[Hashable]  # the measurements that depend on time
    starts: list[tuple[Hashable, int]]  # the column and the first row of each shift
    history: History | None = None


@dataclass(frozen=True, repr=False)
class Screening:
    """The verdict on a table.

    `rows` has one line per input row, with the input's labels and order:

    - `flagged`; `notable`, if it is not flagged but worth a look; and `kind`: one of KINDS, or empty.
    - `score`: larger is more outlying. It ranks rows; `p_value` decides.
    - `p_value`: of the row's most telling test, corrected for there being several. NaN if it was not tested.
    - `false_discovery_rate`: the least `level` that would flag the row.
    - `top_variable`, its `value`, and `expected_low` to `expected_high`: for those rows, the 95% range.
    - `reason`: a sentence for each of them, and for each row that could not be tested.
    - `slip`: the likely entry error that the reason names, as a short phrase, or empty.
    - `cluster`: the number of the row's `Cluster`, or 0.
    - `robust_distance` (not squared) and `neighbour_distance`.
    - `p_<test>` and `by_<test>`: each test's p-value, NaN if it did not test the row, and its flag.

    In `cells`, `at_fault` is true where we can tell that the cell is the wrong one.
    """

    rows: pd.DataFrame
    cells: pd.DataFrame  # one line per suspect cell of a row that is flagged or worth a look
    shifts: pd.DataFrame  # one line per step, drift or batch that is off
    _notes: list[Finding]  # other than the shifts
    residuals: pd.DataFrame  # rows by columns: SDs from what the row's other values suggest; NaN if untested
    level: float
    left_out: dict[Hashable, str]  # columns that are no measurements, each with why
    fits: dict[Hashable | None, Fit]  # by group; the one key is None without groups
    clusters: list[Cluster]
    table: pd.DataFrame  # the measurements
    ids: pd.Series | None
    group: list[Hashable]  # the grouping columns
    categories: list[Hashable]  # the labels on which some measurement depends; any analyte first
    tests: dict[str, str]  # the title of each test that ran
    untested: list[str]  # sentences on what the verdict does not cover
    assumed: list[str]  # sentences on the design that was assumed
    methods: list[str]  # sentences for a paper
    regression: "RobustRegression | None"  # of the response on the other columns; its rows go by position
    family: Family | None  # of the response's model: "gaussian", "binomial" or "poisson"
    rules: pd.DataFrame  # a line each: rule, declared, tier, checked, kept, and the rows that break it
    suggested_rules: str  # the text of suggested-rules.toml
    replicates: list[Hashable]  # the columns that name a set of replicates
    timing: Timing | None  # if the rows were taken to run in time
    laboratories: Laboratories | None  # if the table was taken for a trial among them
    _key: pd.DataFrame | None  # the columns to call a row by, where that is better than its id
    _ranges: Callable[[Positions], Floats]  # see `Expected.ranges`
    _skipped_rows: LeftOut
    uses_the_map: bool = False  # whether nearby rows helped to predict some measurement
    transforms_response: bool = False  # whether it was tested on another scale than that of `regression`
    panels: list[Panel] = field(default_factory=list)  # of a long table
    new_rows: int | None = None  # how many, if the reference already has the others

    def ranges(self, positions: Sequence[int] | Positions) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the low and high ends of the 95% range for every value of the rows at these positions."""
        rows = np.asarray(positions, dtype=np.intp)
        lows, highs, _ = self._ranges(rows)
        labels = self.table.index[rows]
        return pd.DataFrame(lows, labels, self.table.columns), pd.DataFrame(highs, labels, self.table.columns)

    def findings_of(self, positions: Positions) -> list[Finding]:
        """Gather the ranked rows at these positions into findings."""
        return list(
            findings_among(self.rows, positions, {each.number: each.description for each in self.clusters})
        )

    @property
    def notes(self) -> list[Finding]:
        """The findings on a column or a stretch, which flag no rows. The shifts come first."""
        shifts = zip(self.shifts["column"], self.shifts["description"], strict=True)
        return [*(Finding(NOTE, "shift", column, [], text) for column, text in shifts), *self._notes]

    @property
    def is_incomplete(self) -> bool:
        """Whether part of the file could not be read, or it lacks what its reference leads one to expect."""
        return bool(self._skipped_rows.unread) or any(note.kind == "incomplete" for note in self._notes)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The flags, the rows worth a look and the notes: `tier`, `kind`, `column`, `rows` and `text`."""
        flagged, notable, score = (self.rows[name].to_numpy() for name in ("flagged", "notable", "score"))
        named = np.flatnonzero(flagged | notable)
        found = [*self.findings_of(named[np.lexsort((-score[named], notable[named]))]), *self.notes]
        if self.laboratories is not None:
            found = [*self.laboratories.findings, *found]
        lines = (each._replace(rows=self.rows.index[list(each.rows)].tolist()) for each in found)
        return pd.DataFrame(lines, columns=list(Finding._fields), dtype=object)

    def summary(self) -> str:
        """Return the answer, its caveats and the leading rows with their reasons, as text."""
        from analysis.findings.display import MOST_FINDINGS
        from analysis.findings.words.answer import summary

        return summary(self, most=MOST_FINDINGS)

    def plot(self) -> "Figure":
        """Draw the leading rows among the others, in the columns that show them best."""
        from analysis.findings.display import plot

        return plot(self)

    def _repr_html_(self) -> str:
        from analysis.findings.display import html

        return html(self)

    def __repr__(self) -> str:
        flagged, rows = int(self.rows["flagged"].sum()), count(len(self.rows), "row")
        return f"Screening({flagged:,} of {rows} flagged at a false-discovery level of {percent(self.level)})"

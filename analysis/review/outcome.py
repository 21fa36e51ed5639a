"""A workbook's entries once they have been matched to the table: each on its row, or lapsed."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask
from analysis.review.entries import Entry
from analysis.tables.marked import BLANK, ERROR, OK
from analysis.tables.record import Cell, Corrections

_EMPTY = (None, "")


@dataclass(frozen=True)
class Change:
    """A correction in force. `was` and `now` are as the table holds them, which for a text file is text."""

    was: Cell
    now: Cell
    was_in_sheet: Cell


@dataclass(frozen=True)
class Lapsed:
    """An entry that applies to no row. `why` is a sentence. If it `is_overruled`, the table changed too."""

    entry: Entry
    id: str
    why: str
    is_overruled: bool = False


@dataclass(frozen=True)
class Review:
    """Rows go by their position among `labels`.

    `blanks` has the columns that each row is to lose, and `corrections` its changes by column.
    `earlier_tiers` has the tier that each undecided row was in when the workbook was written.
    """

    labels: pd.Index
    entries: dict[int, Entry]
    lapsed: list[Lapsed]
    blanks: dict[int, list[Hashable]] = field(default_factory=dict)
    corrections: dict[int, dict[str, Change]] = field(default_factory=dict)
    earlier_tiers: dict[int, str] = field(default_factory=dict)
    is_of_another_table: bool = False

    @cached_property
    def new_values(self) -> Corrections:
        by_column: dict[str, dict[int, Cell]] = {}
        for position, changes in self.corrections.items():
            for name, change in changes.items():
                by_column.setdefault(name, {})[position] = change.now
        return by_column

    @property
    def old_values(self) -> Corrections:
        return {
            name: {position: self.corrections[position][name].was for position in positions}
            for name, positions in self.new_values.items()
        }

    @cached_property
    def corrected(self) -> Mask:
        """A correction settles no row: it is screened again."""
        rows = np.zeros(len(self.labels), dtype=bool)
        rows[list(self.corrections)] = True
        return rows

    @property
    def _new_cells(self) -> list[Cell]:
        return [cell for cells in self.new_values.values() for cell in cells.values()]

    @property
    def cells_corrected(self) -> int:
        return sum(cell not in _EMPTY for cell in self._new_cells)

    @property
    def cells_emptied(self) -> int:
        """By the decision `blank`, or by hand."""
        return sum(map(len, self.blanks.values())) + sum(cell in _EMPTY for cell in self._new_cells)

    def tiers_left(self, is_named: Mask) -> dict[int, str]:
        """The undecided rows that were flagged or worth a look, and are no longer, each with that tier."""
        return {position: tier for position, tier in self.earlier_tiers.items() if not is_named[position]}

    def _marked(self, decision: str) -> Mask:
        rows = np.zeros(len(self.labels), dtype=bool)
        rows[[position for position, entry in self.entries.items() if entry.decision == decision]] = True
        return rows

    @cached_property
    def accepted(self) -> Mask:
        return self._marked(OK)

    @cached_property
    def errors(self) -> Mask:
        return self._marked(ERROR)

    def emptied(self, *columns: Hashable) -> Mask:
        """The rows in which a cell of any of these `columns` is to be emptied."""
        rows, wanted = np.zeros(len(self.labels), dtype=bool), set(columns)
        rows[[position for position, names in self.blanks.items() if wanted.intersection(names)]] = True
        return rows

    @cached_property
    def blanked(self) -> Mask:
        return self.emptied(*(name for names in self.blanks.values() for name in names))

    @property
    def wrong(self) -> Mask:
        """The rows that no fit of the verdict may learn from."""
        return self.errors | self.blanked

    @property
    def is_open(self) -> Mask:
        return ~(self.accepted | self.wrong)

    @property
    def has_decisions(self) -> bool:
        return bool(self.corrections) or not self.is_open.all()

    @cached_property
    def decisions(self) -> pd.Series:
        decisions = pd.Series("", self.labels).mask(self.accepted, OK).mask(self.errors, ERROR)
        return decisions.mask(self.blanked, BLANK)

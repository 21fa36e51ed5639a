"""A workbook's entries once they have been matched to the table: each on its row, or lapsed."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask
from analysis.review.entries import Entry
from analysis.tables.marked import BLANK, ERROR, OK


@dataclass(frozen=True)
class Lapsed:
    """An entry that applies to no row. `why` is a sentence."""

    entry: Entry
    id: str
    why: str


@dataclass(frozen=True)
class Review:
    """`entries`, and the columns that `blanks` empty, are by the position of their rows among `labels`."""

    labels: pd.Index
    entries: dict[int, Entry]
    lapsed: list[Lapsed]
    blanks: dict[int, list[Hashable]] = field(default_factory=dict)
    is_of_another_table: bool = False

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
        return not self.is_open.all()

    @cached_property
    def decisions(self) -> pd.Series:
        decisions = pd.Series("", self.labels).mask(self.accepted, OK).mask(self.errors, ERROR)
        return decisions.mask(self.blanked, BLANK)

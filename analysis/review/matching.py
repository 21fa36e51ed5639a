"""Find the row that each entry was made on, though the table has since been sorted, mended or extended."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from analysis.phrases import listing
from analysis.review.entries import Entry
from analysis.review.outcome import Lapsed, Review
from analysis.review.rows import Key, Rows
from analysis.review.same_table import former_headings, is_same_table
from analysis.tables.columns.roles import Roles
from analysis.tables.marked import OK

_UNSEEN = "It was made without the values of"
_GONE = "No row has these values any more."
# An entry that has lapsed with these words never applies again, as the doubt cannot be seen a run later.
_IN_DOUBT = "Several rows had or have these values, and it is in doubt which one was meant."


def _twins(entries: Iterable[Entry], columns: Key) -> dict[Key, list[int]]:
    """The positions of the entries, by their cells in `columns`."""
    found = defaultdict(list)
    for position, entry in enumerate(entries):
        found[entry.key(columns)].append(position)
    return found


class _Matching:
    """Gives each entry its row in `placed`, or its reason in `lapsed`."""

    def __init__(self, rows: Rows, id_heading: str, judged: Key) -> None:
        self.placed: dict[int, Entry] = {}
        self.lapsed: list[Lapsed] = []
        self._rows, self._id, self._judged = rows, id_heading, judged

    def lapse(self, entry: Entry, why: str) -> None:
        self.lapsed.append(Lapsed(entry, entry.cells.get(self._id, ""), why))

    def _cells_to_empty(self, entry: Entry, position: int) -> dict[str, str]:
        """They may be dates or labels, which are not otherwise compared. A mended one must stay."""
        present = (heading for heading in entry.to_empty if heading in self._rows.headings.values())
        return {heading: self._rows.spelt(heading, [position])[0] for heading in present}

    def _put(self, entry: Entry, position: int | None) -> None:
        unseen = [heading for heading in self._judged if heading not in entry.cells]
        if position is None:
            self.lapse(entry, _IN_DOUBT)
        elif unseen and entry.decision == OK:
            self.lapse(entry, f"{_UNSEEN} {listing(unseen, 3)}.")
        elif changes := _changes(entry, self._cells_to_empty(entry, position)):
            self.lapse(entry, f"The row has changed: {listing(changes, 3)}.")
        elif position in self.placed:
            self.lapse(entry, "The row has another decision or note.")
        else:
            self.placed[position] = entry

    def _is_beyond_doubt(self, entries: list[Entry], before: list[int], now: list[int]) -> bool:
        """Whether the like rows that were `before` can be paired, in order, with those that are `now`."""
        if len(before) > len(now):
            return all(entries[at].typed == entries[before[0]].typed for at in before)
        have_not_moved = before == now[: len(before)]
        return have_not_moved or (len(before) == len(now) and self._are_identical(now))

    def _are_identical(self, positions: list[int]) -> bool:
        columns = tuple(self._rows.headings.values())
        return len(positions) == 1 or len(set(self._rows.cells(positions, columns))) == 1

    def by_cells(self, entries: list[Entry], columns: Key) -> list[Entry]:
        """Match the entries of one sheet in `columns`, and return those that no row is like."""
        typed = {entry.key(columns): None for entry in entries if entry.typed}
        twins, found, left = _twins(entries, columns), self._rows.like(typed, columns), []
        for key in typed:
            before, now = twins[key], found[key]
            is_sure = self._is_beyond_doubt(entries, before, now)
            pairs = dict(zip(before, now, strict=False)) if is_sure else {}
            for at in (at for at in before if entries[at].typed):
                if now or not is_sure:
                    self._put(entries[at], pairs.get(at))
                else:
                    left.append(entries[at])
        return left

    def by_id(self, entries: list[Entry], sheet: list[Entry], columns: Key) -> None:
        """Put each entry on the one row with its id, if they agree in what is judged. The others lapse."""
        judged = tuple(heading for heading in self._judged if heading in columns)
        ids = {entry.key((self._id,)) for entry in entries} - {("",)} if self._id in columns else set()
        found = self._rows.like(ids, (self._id,)) if ids else {}
        sole = {row_id: namesakes[0] for row_id, namesakes in found.items() if len(namesakes) == 1}
        present = dict(zip(sole, self._rows.cells(list(sole.values()), judged), strict=True))
        twins = _twins(sheet, (self._id, *judged))
        for entry in entries:
            if (row_id := entry.key((self._id,))) not in sole:
                self.lapse(entry, _GONE)
            elif changes := _changes(entry, dict(zip(judged, present[row_id], strict=True))):
                self.lapse(entry, f"The row has changed: {listing(changes, 3)}.")
            else:
                self._put(entry, sole[row_id] if len(twins[row_id + present[row_id]]) == 1 else None)

    def add(self, sheet: list[Entry]) -> None:
        if not any(entry.typed for entry in sheet):
            return
        columns = tuple(heading for heading in self._rows.headings.values() if heading in sheet[0].cells)
        if len(self._rows) < len(self._rows.lines):  # a row that has gone may have left its number to a twin
            columns = tuple(heading for heading in columns if not self._is_mere_number(heading))
        if set(columns).isdisjoint(self._judged):
            for entry in (entry for entry in sheet if entry.typed):
                self.lapse(entry, _GONE)
        else:
            self.by_id(self.by_cells(sheet, columns), sheet, columns)

    def _is_mere_number(self, heading: str) -> bool:
        return heading not in self._judged and self._rows.is_running_number(heading)


def _changes(entry: Entry, cells: dict[str, str]) -> list[str]:
    return [
        f"{heading} is {cell or 'empty'} in the table, not {entry.cells[heading] or 'empty'}"
        for heading, cell in cells.items()
        if cell != entry.cells[heading]
    ]


def match(table: pd.DataFrame, roles: Roles, entries: list[Entry]) -> Review:
    """Match `entries` to rows by all the cells that they share, wherever those rows now stand.

    Failing that, a row that has its id to itself need only agree in its measurements and its group: a remark
    or a running number may have changed. No ok applies to a measurement that it has not seen.
    """
    if not entries:
        return Review(table.index, {}, [])
    rows = Rows(table, entries)
    judged = tuple(rows.headings[name] for name in (*roles.measurements, *roles.groups))
    id_heading = rows.headings.get(roles.id, "")
    if not is_same_table(rows, id_heading, judged):
        return Review(table.index, {}, [], is_of_another_table=True)

    matching = _Matching(rows, id_heading, judged)
    matching.add(rows.lines)
    # A column that was taken out of the table, such as people's names, leaves the workbook too.
    kept = {*rows.headings.values(), *former_headings(rows, (id_heading, *judged)).values()}
    matching.lapsed = [replace(each, entry=each.entry.within(kept)) for each in matching.lapsed]

    may_return = []
    for entry in (entry for entry in entries[len(rows.lines) :] if entry.typed):
        own_lines = 1 if (entry.why_lapsed or "").startswith(_UNSEEN) else 0  # such a row never left
        if entry.twins_above > own_lines or entry.why_lapsed == _IN_DOUBT:
            matching.lapse(entry, _IN_DOUBT)
        else:
            may_return.append(entry)
    matching.add(may_return)
    placed, names = dict(sorted(matching.placed.items())), {h: name for name, h in rows.headings.items()}
    blanks = {at: [names[h] for h in entry.to_empty if h in names] for at, entry in placed.items()}
    return Review(table.index, placed, matching.lapsed, {at: own for at, own in blanks.items() if own})

"""Find the header among the top rows, with the titles above it and the units below it."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

from analysis.tables.columns.names import says_date, says_entity, says_time
from analysis.tables.columns.spelling import is_number, is_unit, means_missing
from analysis.tables.layout.blocks import is_numbered
from analysis.tables.layout.top_rows import YEAR, TopRows
from analysis.tables.read.grid import Grid


@dataclass(frozen=True)
class Header:
    """What stands above the samples. Positions count the rows of the grid."""

    names: list[str]  # perhaps empty or repeated
    units: list[str]
    row_number: int
    start: int
    first_sample: int
    lines: list[list[str]]  # the header and the units as typed, to know them when they come again

    def keep_columns(self, positions: list[int]) -> "Header":
        names, units, *lines = ([row[j] for j in positions] for row in (self.names, self.units, *self.lines))
        return replace(self, names=names, units=units, lines=lines)


def find_header(grid: Grid, missing: list[str], is_given: bool) -> Header:
    """Find the header of a grid that has no blank rows. If it `is_given`, it is the first row."""
    top = TopRows(grid, missing)
    position = 0 if is_given else _header_position(top)
    if position is None:
        first = next((i for i in range(len(top.rows)) if top.is_wide(i) and not top.is_remark(i)), 0)
        blanks = [""] * len(grid.columns)
        return Header(blanks, blanks, int(grid.row_numbers[first]), first, first, [])

    names, start = [_clean(cell) for cell in top.rows[position]], position
    if (
        position
        and not top.follows_gap(position)
        and _completes(above := top.over_table(position - 1), names)
    ):
        names, start = _joined(above, names), position - 1
    units, last = [""] * len(names), position
    while last + 1 < len(top.rows) and _is_subheader(top, last + 1):
        last += 1
        if _share_of_units(top, last) >= 0.5 and not any(units):
            units = [_as_unit(cell) for cell in top.rows[last]]
    return Header(
        names, units, int(grid.row_numbers[position]), start, last + 1, top.rows[position : last + 1]
    )


def _header_position(top: TopRows) -> int | None:
    everything = range(len(top.rows))
    if not top.numeric:
        return next((i for i in everything if top.is_wide(i)), 0)
    samples = [i for i in everything if top.is_sample(i) and not top.is_remark(i)]
    labels = [i for i in everything if top.is_label(i) and top.is_wide(i)]
    first = samples[0] if samples else len(top.rows)
    # In a narrow table "Version,2" looks like a sample. The real header then comes after a blank row.
    for i in labels:
        is_new = all(top.rows[i] != top.rows[other] for other in labels if other < i)
        above = sum(sample < i for sample in samples)
        starts_afresh = top.follows_gap(i) or (i == labels[0] and len(top.numeric) > 1)
        if 0 < above < min(10, len(samples) - above) and starts_afresh and is_new and _is_all_words(top, i):
            first = samples[above]
            break
    candidates = [i for i in labels if i < first and not any(i < sample < first for sample in samples)]
    if first < len(top.rows) and _is_numeric_header(top, first, candidates):
        return first
    if not candidates:
        is_sparse_header = first > 0 and top.is_label(first - 1) and sum(map(bool, top.rows[first - 1])) > 1
        return first - 1 if is_sparse_header else None
    candidates = [i for i in candidates if not top.is_remark(i)] or candidates
    candidates = candidates[:1] + [i for i in candidates[1:] if _share_of_units(top, i) <= 0.5]
    return max(candidates, key=lambda i: _merit_as_header(top, i))


def _merit_as_header(top: TopRows, i: int) -> tuple[int, ...]:
    """Most names first. Then distinct names are the header, while repeated ones may group the row below.

    A logger's station line can be as full, but it has no units under it, a length of its own, and no
    name for the time.
    """
    names = [cell for cell in top.over_numbers(i) if not is_number(cell) or YEAR.fullmatch(cell)]
    are_distinct = len(set(names)) == len(names)
    has_units = i + 1 < len(top.rows) and not top.follows_gap(i + 1) and _share_of_units(top, i + 1) >= 0.5
    is_dated = says_date(top.rows[i][0]) or says_time(top.rows[i][0])
    gaps = sum(map(top.follows_gap, range(i + 1)))
    return (
        len(names),
        are_distinct,
        has_units,
        top.has_usual_width(i),
        is_dated,
        gaps,
        -i if are_distinct else i,
    )


def _is_all_words(top: TopRows, i: int) -> bool:
    return not any(top.is_number[i])


def _is_numeric_header(top: TopRows, i: int, labels_above: list[int]) -> bool:
    """Whether the first row of numbers is the header. Below a row of words only years are, as under "GDP"."""
    if labels_above:
        are_groups = all(len(set(top.over_numbers(label))) < len(top.numeric) for label in labels_above)
        return are_groups and all(map(YEAR.fullmatch, top.over_numbers(i))) and top.is_scale(i)
    first, *below = (row[top.used[0]] for row in top.rows[i:])
    is_plate = is_numbered(top.rows[i]) and top.lacks_label(i)
    return (
        is_plate
        or top.is_scale(i)
        or ((says_entity(first) or first.lower() in ("id", "name")) and first not in below)
    )


def _share_of_units(top: TopRows, i: int) -> float:
    cells = [cell for cell in top.over_numbers(i) if not means_missing(cell)]
    return sum(map(is_unit, cells)) / max(1, len(cells))


def _is_subheader(top: TopRows, i: int) -> bool:
    """Units, dashes for none, or more names. A word over the only numeric column is more likely a typo."""
    if not "".join(top.rows[i]).strip("-–—:[]()"):
        return True
    has_names = (len(top.over_numbers(i)) > 1 or top.lacks_label(i)) and _is_all_words(top, i)
    is_label = top.is_label(i) and not top.is_like_those_below(i)
    return is_label and (has_names or _share_of_units(top, i) >= 0.5)


def _completes(above: list[str], names: list[str]) -> bool:
    """Whether the row above groups names that repeat, or has names that the header lacks."""
    given = [name for name in names if name]
    lacking = any(upper and not name for upper, name in zip(above, names, strict=True))
    return sum(map(bool, above)) > 1 and (lacking or len(set(given)) < len(given))


def _joined(above: list[str], names: list[str]) -> list[str]:
    copies, group, joined = Counter(names), "", []
    for upper, name in zip(map(_clean, above), names, strict=True):
        group = upper or group  # a merged cell has its text in its first column only
        joined.append(f"{group} {name}".strip() if name and copies[name] > 1 else name or upper)
    return joined


def _clean(cell: str) -> str:
    """A name as one would type it: on one line, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _as_unit(cell: str) -> str:
    unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", _clean(cell))
    return "" if means_missing(unit) else unit

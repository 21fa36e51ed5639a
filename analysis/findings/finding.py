"""The list that the terminal, the page, the workbook and a notebook all show."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask, Positions
from analysis.phrases import as_typed
from analysis.screening.inference.entry_errors import ZERO
from analysis.screening.inference.evidence import FLAG, LOOK
from analysis.screening.rules.records.keys import REPEAT
from analysis.tables.columns.calendar_parts import in_style_of

# What it needs of a row.
_FIELDS = ["flagged", "kind", "top_variable", "value", "expected_low", "slip", "reason", "cluster"]
_MANY_ALIKE = 4  # rows; more than the answer lists by default
_SHORTEST_RUN = 3
IN_ONE_OF_THEM = "In one of them"  # opens the reason that stands for all the rows of a finding


class Finding(NamedTuple):
    """`rows` are positions, the oddest first. A note is on a column or a stretch, and has none."""

    tier: str
    kind: str
    column: Hashable | None
    rows: Sequence[int]
    text: str


def _alike(*columns: np.ndarray) -> Positions:
    """Number the rows by their values in all the `columns`."""
    codes = [pd.factorize(column, use_na_sentinel=False)[0] for column in columns]
    return np.unique(np.array(codes), axis=1, return_inverse=True)[1]


def _if_many(sets: Positions, is_counted: Mask, fewest: int = _MANY_ALIKE) -> Positions:
    """Keep the numbers of the counted rows whose set has enough of those. Any other row gets -1."""
    return np.where(is_counted & (np.bincount(sets, is_counted)[sets] >= fewest), sets, -1)


def _runs(sets: Positions, positions: Positions) -> Positions:
    """Number the stretches of adjacent rows that are in one set."""
    order = np.argsort(positions)
    is_start = (np.diff(positions[order], prepend=-2) > 1) | (np.diff(sets[order], prepend=-1) != 0)
    return np.cumsum(is_start)[np.argsort(order)]


def finding_numbers(rows: pd.DataFrame, positions: Positions) -> Positions:
    """Number the findings among some lines of `Screening.rows`, from 0.

    A cluster is one finding. So are many rows whose values lie on one side of the same range, and a run of
    rows that are all high or all low in one column. So are rows with the same odd value in a column, if one
    entry error explains it or they are many, and many rows that break a rule by one kind of entry error.
    Rows with one reason are never parted.
    """
    flagged, kind, column, value, low, slip, reason, cluster = (
        rows[field].iloc[positions].to_numpy() for field in _FIELDS
    )
    is_rule = kind == "rule"
    has_error = slip != ""
    has_value = ~np.isnan(value) & (slip != REPEAT.name)
    has_range = ~has_error & ~is_rule & ~np.isnan(low)
    by_side = _alike(flagged, column, has_range, value < low)
    by_value = _alike(flagged, column, slip, np.where(has_value, value, np.nan))
    by_reason = _alike(reason)
    groupings = np.array(
        [
            _if_many(_alike(cluster), cluster > 0, fewest=1),
            _if_many(_alike(by_side, low), has_range),
            _if_many(by_value, has_error & has_value, fewest=1),
            _if_many(by_value, (has_value & ~is_rule) | (has_error & is_rule)),
            _if_many(_runs(by_side, positions), has_range, _SHORTEST_RUN),
            by_reason,
        ]
    )
    first_that_applies = (groupings >= 0).argmax(axis=0)
    numbers = _alike(first_that_applies, np.choose(first_that_applies, groupings))
    first_with_its_reason = np.unique(by_reason, return_index=True)[1][by_reason]
    return pd.factorize(numbers[first_with_its_reason])[0]


def _continued(reason: str) -> str:
    return re.sub(r"^It\b", "it", reason)


def _without_the_value(reason: str, column: Hashable, value: str) -> str:
    """Go on with a reason whose opening may just have been said."""
    said = f"{column} is {value}"
    if reason.startswith(f"{said}, which "):
        return reason.replace(f"{said}, which", "it", 1)
    return _continued(reason.removeprefix(f"{said}; "))


def _text(rows: pd.DataFrame, groups: dict[int, str]) -> str:
    """Word a finding of several rows."""
    first = rows.iloc[0]
    if first["cluster"]:
        return f"These {len(rows):,} rows form a separate group: {groups[first['cluster']]}."
    is_repeat = first["slip"] == REPEAT.name
    is_about_a_value = not pd.isna(first["value"]) and not is_repeat
    if not is_about_a_value and rows["reason"].nunique() > 1:
        alike = "look like repeats" if is_repeat else f"each have what looks like {first['slip']}"
        return f"These {len(rows):,} rows {alike}. {IN_ONE_OF_THEM}, {_continued(first['reason'])}"
    if not is_about_a_value:
        return first["reason"]
    ends = dict.fromkeys(as_typed(end) for end in (rows["value"].min(), rows["value"].max()))
    value = in_style_of(first["top_variable"], " to ".join(ends))
    shared = f"{first['top_variable']} is {value} in these {len(rows):,} rows"
    if first["slip"] == ZERO.name:
        return f"{shared}. The zeros may stand for missing values."
    if first["slip"]:
        return f"{shared}, which looks like {first['slip']}."
    if rows["reason"].nunique() > 1:
        reason = _without_the_value(first["reason"], first["top_variable"], value)
        return f"{shared}. {IN_ONE_OF_THEM}, {reason}"
    return first["reason"]


def findings_among(rows: pd.DataFrame, positions: Positions, groups: dict[int, str]) -> Iterator[Finding]:
    """Gather the ranked rows at `positions` into findings. `groups` describes each cluster, by its number."""
    ranked = rows[_FIELDS].iloc[positions]
    numbers = finding_numbers(rows, positions)
    firsts = ranked.iloc[np.unique(numbers, return_index=True)[1]].itertuples(index=False)
    for places, first in zip(pd.Series(positions).groupby(numbers).indices.values(), firsts, strict=True):
        text = first.reason if len(places) == 1 else _text(ranked.iloc[places], groups)
        tier = FLAG if first.flagged else LOOK
        yield Finding(tier, first.kind, first.top_variable, positions[places].tolist(), text)

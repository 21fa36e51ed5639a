"""The list that the terminal, the page, the workbook and a notebook all show."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.matrix import Positions
from analysis.phrases import as_typed
from analysis.screening.inference.entry_errors import ZERO
from analysis.screening.inference.evidence import FLAG, LOOK
from analysis.screening.rules.records.keys import REPEAT
from analysis.tables.columns.calendar_parts import in_style_of

# What it needs of a row.
FIELDS = ["flagged", "kind", "top_variable", "value", "expected_low", "slip", "reason", "cluster"]
_MANY_ALIKE = 4  # rows; more than the answer lists by default


class Finding(NamedTuple):
    """`rows` are positions, the oddest first. A note is on a column or a stretch, and has none."""

    tier: str
    kind: str
    column: Hashable | None
    rows: Sequence[int]
    text: str


def finding_numbers(rows: pd.DataFrame) -> Positions:
    """Number the findings among some lines of `Screening.rows`, from 0.

    A cluster is one finding. So are rows with one reason, and rows with the same odd value in a column, if
    one entry error explains it or they are many. So are many rows that break a rule on a date or a label by
    one kind of entry error, and many rows whose values lie on one side of the same range.
    """
    rows = rows.reset_index(drop=True)
    alike = rows.groupby(["flagged", "slip", "top_variable", "value"], sort=False, dropna=False).ngroup()
    are_many = alike.groupby(alike.to_numpy()).transform("size") >= _MANY_ALIKE
    is_rule = rows["kind"] == "rule"
    has_error = rows["slip"] != ""
    shares_a_value = (has_error | (are_many & ~is_rule)) & rows["value"].notna()
    shares_an_error = has_error & are_many & is_rule
    reasons = len(rows) + rows["reason"].factorize()[0]
    ranges = rows[["flagged", "top_variable", "expected_low"]].assign(
        is_low=rows["value"] < rows["expected_low"]
    )
    by_range = ranges[~has_error & ~is_rule].groupby(list(ranges), sort=False).ngroup().reindex(rows.index)
    shares_a_range = by_range.groupby(by_range.to_numpy()).transform("size") >= _MANY_ALIKE
    numbers = np.select(
        [rows["cluster"] > 0, shares_a_range, shares_a_value | shares_an_error],
        [-rows["cluster"], 2 * len(rows) + by_range, alike],
        reasons,
    )
    return pd.factorize(numbers)[0]


def _without_the_value(reason: str, column: Hashable, value: str) -> str:
    """Go on with a reason whose opening may just have been said."""
    said = f"{column} is {value}"
    if reason.startswith(f"{said}, which "):
        return reason.replace(f"{said}, which", "it", 1)
    return re.sub(r"^It\b", "it", reason.removeprefix(f"{said}; "))


def _text(rows: pd.DataFrame, groups: dict[int, str]) -> str:
    """Word a finding of several rows."""
    first = rows.iloc[0]
    if first["cluster"]:
        return f"These {len(rows):,} rows form a separate group: {groups[first['cluster']]}."
    is_about_a_value = not pd.isna(first["value"]) and first["slip"] != REPEAT.name
    if not is_about_a_value and rows["reason"].nunique() > 1:
        shared = f"These {len(rows):,} rows each have what looks like {first['slip']}"
        return f"{shared}. In the first: {first['reason']}"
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
        return f"{shared}. In the first, {_without_the_value(first['reason'], first['top_variable'], value)}"
    return first["reason"]


def findings_among(rows: pd.DataFrame, positions: Positions, groups: dict[int, str]) -> Iterator[Finding]:
    """Gather the ranked rows at `positions` into findings. `groups` describes each cluster, by its number."""
    ranked = rows[FIELDS].iloc[positions]
    numbers = finding_numbers(ranked)
    firsts = ranked.iloc[np.unique(numbers, return_index=True)[1]].itertuples(index=False)
    for places, first in zip(pd.Series(positions).groupby(numbers).indices.values(), firsts, strict=True):
        text = first.reason if len(places) == 1 else _text(ranked.iloc[places], groups)
        tier = FLAG if first.flagged else LOOK
        yield Finding(tier, first.kind, first.top_variable, positions[places].tolist(), text)

"""The order in which rows are shown, what they are called, and which of them make one finding.

Rows go by position here, since the labels of a DataFrame may repeat.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from analysis.findings import finding
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask, Positions
from analysis.phrases import listing, noun_of, row_name, row_ranges
from analysis.tables.columns.calendar_parts import YEARS
from analysis.tables.columns.names import says_counter
from analysis.tables.columns.roles import group_labels

MOST_LISTED = 2_000
_LEAST_LISTED_LOOKS = 100
_EXAMPLES = 3  # rows that stand for a finding, where there is no room for all
_MOST_RANGES = 3
_SEEN_IDS = 2_000  # are enough to tell a column of years
_MOST_LEADERS = 30  # rows that the plots are chosen to show


def flagged(screening: Screening) -> Mask:
    return screening.rows["flagged"].to_numpy(dtype=bool)


def notable(screening: Screening) -> Mask:
    return screening.rows["notable"].to_numpy(dtype=bool)


def named(screening: Screening) -> Mask:
    """The rows that are flagged or worth a look."""
    return flagged(screening) | notable(screening)


def judged(screening: Screening) -> Mask:
    return screening.rows["p_value"].notna().to_numpy() | named(screening)


def settled(decisions: pd.Series) -> Mask:
    """Any decision settles its row."""
    return (decisions != "").to_numpy()


def ranked(screening: Screening, rows: Mask) -> Positions:
    """Return the positions of `rows`, the highest score first."""
    positions = np.flatnonzero(rows)
    return positions[np.argsort(-screening.rows["score"].to_numpy()[positions], kind="stable")]


def by_tier(screening: Screening, among: Mask | np.bool_ = np.True_) -> tuple[Positions, Positions]:
    """Return the flagged rows and those worth a look, each in rank."""
    return ranked(screening, flagged(screening) & among), ranked(screening, notable(screening) & among)


def leading(screening: Screening) -> Positions:
    """Return the flagged rows and then those worth a look, or if there are none the few that come nearest."""
    if named(screening).any():
        return np.concatenate(by_tier(screening))
    return ranked(screening, judged(screening))[:_EXAMPLES]


def listed(screening: Screening) -> Positions:
    """Return as many of the leading rows as a web page can hold. Flags never crowd out all the looks."""
    rows = leading(screening)
    looks = rows[notable(screening)[rows]][:_LEAST_LISTED_LOOKS]
    return rows[(np.arange(len(rows)) < MOST_LISTED) | np.isin(rows, looks)]


def detailed(screening: Screening) -> Positions:
    """Return the rows whose values a web page holds: all of a small table, and the listed of a large one."""
    return np.arange(len(screening.rows)) if len(screening.rows) <= MOST_LISTED else listed(screening)


def most_blamed(screening: Screening, positions: Positions) -> pd.Index:
    """Return the columns by how many of the ranked `positions` blame them. The higher rank wins a tie."""
    counts = screening.rows["top_variable"].iloc[positions].value_counts(sort=False)
    return counts.sort_values(ascending=False, kind="stable").index


def blaming(screening: Screening, positions: Positions, columns: list[Hashable]) -> Positions:
    """Return those of `positions` whose oddest value, or any suspect one, is in one of the `columns`."""
    rows, cells = screening.rows["top_variable"].iloc[positions], screening.cells
    return positions[
        rows.isin(columns).to_numpy() | rows.index.isin(cells["row"][cells["column"].isin(columns)])
    ]


def tiers_in_words(screening: Screening, positions: Positions) -> str:
    """Call some leading rows what they are, to follow "the"."""
    has_flags, has_looks = (tier(screening)[positions].any() for tier in (flagged, notable))
    if has_flags:
        return "flagged rows and those worth a look" if has_looks else "flagged rows"
    return "rows worth a look" if has_looks else "most unusual rows"


def has_ids(screening: Screening) -> bool:
    return screening.ids is not None or screening._key is not None


def _with_their_heading(labels: pd.Series, column: pd.Series) -> pd.Series:
    """Some `labels` of a `column`. A bare number says nothing without its heading, unless it is a year."""
    is_bare = labels.str.fullmatch(r"-?[\d.]+")
    if not is_bare.any() or pd.to_numeric(column[:_SEEN_IDS], errors="coerce").dropna().between(*YEARS).all():
        return labels
    return labels.mask(is_bare, f"{column.name} " + labels)


def ids_at(screening: Screening, positions: Positions) -> list[str]:
    """Return what some rows are called: their keys or ids, which are empty if the table has neither."""
    key = screening._key
    if key is None:
        return [""] * len(positions) if screening.ids is None else screening.ids.iloc[positions].tolist()
    parts = []
    for name in key:
        cells = key[[name]].iloc[positions]
        labels = group_labels(cells.round(3) if cells[name].dtype.kind == "f" else cells, [name])
        parts.append(_with_their_heading(labels, key[name]))
    return [", ".join(filter(None, labels)) for labels in zip(*parts, strict=True)]


def row_names(screening: Screening, positions: Positions) -> list[str]:
    labels = screening.rows.index[positions]
    ids = ids_at(screening, positions)
    column = screening.ids if screening._key is None else None
    if column is not None and column.name not in (None, "index") and not says_counter(column.name):
        ids = _with_their_heading(pd.Series(ids, dtype="str"), column).tolist()
    return [row_name(label, row_id, noun_of(labels)) for label, row_id in zip(labels, ids, strict=True)]


def name_rows(screening: Screening, positions: Positions) -> str:
    """Name some rows in a few words: by their numbers if these run on, or else by those that come first."""
    labels = screening.rows.index[positions]
    is_numbered = not has_ids(screening) and labels.dtype.kind in "iu"
    if is_numbered and (np.diff(np.sort(labels)) > 1).sum() < _MOST_RANGES:
        return row_ranges(labels, noun=noun_of(labels))
    names = row_names(screening, positions[:_EXAMPLES])
    if len(positions) > _EXAMPLES:
        names[-1] = f"{len(positions) - _EXAMPLES + 1:,} more"
    if len(names) > 2 and any(", " in name for name in names):
        return f"{'; '.join(names[:-1])}; and {names[-1]}"
    return listing(names)


def finding_numbers(screening: Screening, positions: Positions) -> Positions:
    """Number the findings among ranked rows, from 0."""
    return finding.finding_numbers(screening.rows, positions)


def examples(screening: Screening, positions: Positions, most: int) -> Positions:
    """Return at most `most` of the ranked `positions`, such that no large finding crowds out the rest."""
    if len(positions) <= most:
        return positions
    numbers = pd.Series(finding_numbers(screening, positions))
    place = numbers.groupby(numbers).cumcount().to_numpy()
    # Each cluster's first member has a place, as long as that leaves most places to the top of the ranking.
    heads = np.flatnonzero((place == 0) & (screening.rows["cluster"].to_numpy()[positions] > 0))[: most // 3]
    others = np.setdiff1d(np.flatnonzero(place < _EXAMPLES), heads)
    return positions[np.sort(np.concatenate([heads, others])[:most])]


def leaders(screening: Screening, settled: Mask) -> Positions:
    """Return the rows that the plots should show. The `settled` ones give way while any other is left."""
    rows = leading(screening)
    if not settled[rows].all():
        rows = rows[~settled[rows]]
    return examples(screening, rows, _MOST_LEADERS) if len(rows) else np.arange(1)


def undecided(screening: Screening, settled: Mask) -> Positions:
    """Return the flagged rows and then those worth a look that are left to check."""
    return np.concatenate(by_tier(screening, ~settled))

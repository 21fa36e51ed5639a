"""Each level that stands apart is one finding. One of its rows carries it, so that it floods no list."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask, Positions
from analysis.phrases import listing, number, percent, span
from analysis.screening.decision import Decision
from analysis.screening.designs.populations.gaps import SMALLEST
from analysis.screening.findings.finding import NOTE, Finding
from analysis.screening.findings.levels.offsets import Offset, offsets_apart
from analysis.screening.findings.reasons import Explanation
from analysis.screening.judge.evidence import Blame
from analysis.screening.predictors.prediction import KNOWN_SPREAD, Prediction
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import NORMAL_REACH
from analysis.tables.columns.roles import as_labels

KIND = "level"
LEAD = 20  # added to the score of a level's example, which speaks for many rows
_MOST_LEVELS = 3  # more would leave the other rows worth a look no place
_MOST_NAMED = 4


class Level(NamedTuple):
    """If its rows are mostly flagged, `group` describes them. If not, `example` is the farthest open one."""

    column: int
    members: Mask
    text: str
    example: tuple[Positions, Blame] | None
    group: str


def _beside_the_others(data: Measurements, offset: Offset) -> str:
    """Compare the levels' values. Across materials compare their misses, as shares if those are more even."""
    column, codes = data.columns[offset.column], offset.category.codes[offset.rows]
    values, expected = data.measured(offset.column, offset.rows), column.transform.inverse(offset.centres)
    sizes = pd.DataFrame({"value": values, "miss": values - expected, "share": values / expected - 1})
    by_level = sizes.groupby(codes).agg("mean" if column.why_tied else "median")
    own, others = by_level.loc[offset.code], by_level.loc[np.flatnonzero(offset.is_ordinary)]
    levels = f"{len(others):,} other levels of {offset.category.name}"
    if not offset.alike:
        low, high, value = others["value"].min(), others["value"].max(), own["value"]
        digits = 3 + int(np.log10(np.fmin(np.fmax(abs(value / np.ptp([low, high, value])) / 5, 1), 1e9)))
        return f"{number(value, digits)}, while {levels} have {span(low, high, value)}"
    unevenness = (sizes[codes == offset.code] / own - 1).abs().median()
    kind = "share" if expected.min() > 0 and unevenness["share"] < unevenness["miss"] else "miss"
    size, widest = (
        percent(x) if kind == "share" else number(x, 2) for x in (abs(own[kind]), others[kind].abs().max())
    )
    return (
        f"{size} {'high' if own[kind] > 0 else 'low'} for the same {listing(offset.alike)}, "
        f"while {levels} are off by {widest} at most"
    )


def _words(data: Measurements, offsets: list[Offset], members: Mask) -> tuple[str, str]:
    """Return sentences on the level, and the like as the description of a group."""
    first, *further = offsets
    name, columns = first.category.name, [each.column for each in further]
    which = f"{name} is {as_labels(data.table[name].iloc[[int(members.argmax())]]).iloc[0]}"
    how = f"{data.spoken[first.column]} is typically {_beside_the_others(data, first)}"
    also = listing((data.spoken[j] for j in data.as_in_table if j in columns), _MOST_NAMED)
    how += f". They also differ in {also}" if further else ""
    return f"The rows where {which} stand apart together. Their {how}.", f"their {which}, and their {how}"


def _example(data: Measurements, offset: Offset, is_open: Mask, text: str) -> tuple[Positions, Blame] | None:
    scale = data.columns[offset.column].transform
    misses = (scale(data.measured(offset.column, offset.rows)) - offset.centres) / offset.spread
    misses = np.where(is_open[offset.rows], np.nan_to_num(misses), 0) * np.sign(offset.size)
    if misses.max() <= NORMAL_REACH:
        return None
    at, source = misses.argmax(keepdims=True), f"the other levels of {offset.category.name}"
    spreads, ranks = np.array([offset.spread]), np.arange(len(data.columns))[None] == offset.column
    expected = Prediction(
        offset.column, offset.rows[at], offset.centres[at], spreads, KNOWN_SPREAD, source, scale
    )
    return offset.rows[at], Blame(ranks.astype(np.int8), [expected], KIND, [f"{text} In this row,"])


def levels_apart(data: Measurements, decision: Decision) -> list[Level]:
    """Find and word them, the clearest first. A laboratory's code and name are one level, by their rows."""
    offsets, levels = offsets_apart(data), list[Level]()
    is_open, is_taken = ~decision.flagged & ~np.isnan(decision.p_values), np.zeros(data.rows, dtype=bool)
    for first in offsets:
        members = first.category.codes[: data.rows] == first.code
        if len(levels) < _MOST_LEVELS and 2 * is_taken[members].sum() < members.sum():
            own = [each for each in offsets if each.category is first.category and each.code == first.code]
            text, group = _words(data, own, members)
            is_group = decision.flagged[members].sum() >= max(members.sum() / 2, SMALLEST)
            example = None if is_group else _example(data, first, is_open & members & ~is_taken, text)
            levels.append(Level(first.column, members, text, example, group if is_group else ""))
            is_taken |= members
    return levels


def gathered(found: dict[int, Explanation], levels: list[Level]) -> dict[int, Explanation]:
    """Make one group of the flagged rows of each level that is mostly flagged."""
    return found | {
        row: found[row]._replace(kind="group", group=level.group)
        for level in levels
        if level.group
        for row in found.keys() & np.flatnonzero(level.members).tolist()
    }


def notes(data: Measurements, levels: list[Level]) -> list[Finding]:
    """Name the levels that no row speaks for."""
    unsaid = (each for each in levels if not (each.example or each.group))
    return [Finding(NOTE, KIND, data.names[each.column], [], each.text) for each in unsaid]

"""The table of the flagged rows, or of the most unusual ones where none is flagged."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.findings import ranking
from analysis.chapters.findings.lookup import MOST_DETAILED_ROWS, lookup
from analysis.chapters.findings.panels import analyte_of
from analysis.chapters.findings.sections.markup import bullets, joined
from analysis.methods.matrix import Positions
from analysis.notebook.page import WebTable, fill, say, show_table
from analysis.notebook.source import Source
from analysis.phrases import as_typed, percent, row_ranges, span
from analysis.screening.result import Screening

MOST_PRINTED_ROWS = 30
_MOST_RANGES = 4

# The strength of the evidence, by the least false-discovery level that would flag the row.
_STRENGTHS = {0.001: "very strong", 0.01: "strong", 0.05: "moderate", np.inf: "borderline"}
_KINDS = {
    "isolated": "An *isolated* row is odd on its own.",
    "group": "A *group* is parted from the bulk by a gap.",
    "local": "A *local* outlier lies in a gap, away from its neighbours.",
    "cell": "A *cell* outlier has a value that is odd whatever the rest of its row.",
}
_ROW_NUMBERS = "Row is the number that a spreadsheet shows."
_FORMATS = {"Row": "d"}


def _table(
    source: Source, screening: Screening, positions: Positions, columns: dict[str, Any]
) -> pd.DataFrame:
    """Rank some rows, and put `columns` after their id and group, whose names may be the same as ours."""
    parts = [pd.DataFrame({"Row": source.table.index[positions]})]
    id_name = "Sample" if source.roles.id is None else source.roles.id  # a long table's rows go by that
    for name, labels in ((id_name, screening.ids), (source.roles.group, source.groups)):
        if labels is not None:
            parts.append(pd.DataFrame({name: labels.iloc[positions].to_numpy()}))
    table = pd.concat([*parts, pd.DataFrame(columns)], axis="columns")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="Rank"))


def _flagged_table(
    source: Source, screening: Screening, positions: Positions, decisions: pd.Series
) -> pd.DataFrame:
    rows = screening.rows.iloc[positions]
    columns = {
        "Reason": rows["reason"],
        "Evidence": np.take(
            [*_STRENGTHS.values()], np.searchsorted([*_STRENGTHS], rows["false_discovery_rate"])
        ),
        "Kind": rows["kind"].where(rows["cluster"] == 0, "group " + rows["cluster"].astype("str")),
    }
    if (decisions.iloc[positions] != "").any():
        columns["Decision"] = decisions.iloc[positions]
    return _table(source, screening, positions, {name: np.asarray(cells) for name, cells in columns.items()})


def _show_repeats(screening: Screening, flagged: Positions, printed: Positions) -> None:
    """Count the rows that make one finding with a `printed` one, where there is no room to print them all."""
    lone = flagged[screening.rows["cluster"].to_numpy()[flagged] == 0]
    numbers, is_printed = ranking.finding_numbers(screening, lone), np.isin(lone, printed)
    lines = [
        fill(
            "**{rows}**: {reason}",
            rows=row_ranges(screening.rows.index[members], _MOST_RANGES),
            reason=screening.findings_of(members)[0].text,
        )
        for members in (lone[numbers == n] for n in np.intersect1d(numbers[is_printed], numbers[~is_printed]))
    ]
    if lines:
        say("Some reasons come up again and again.\n\n{lines}", lines=bullets(lines))


def _show_key(kinds: set[str]) -> None:
    say(
        "{kinds} The evidence is *very strong* if the row would still be flagged at a false-discovery level "
        "of {levels[0]}, *strong* at {levels[1]}, and *moderate* at {levels[2]}. An expected range is where "
        "95% of such values would lie.",
        kinds=joined(meaning for kind, meaning in _KINDS.items() if kind in kinds),
        levels=[percent(level) for level in [*_STRENGTHS][:3]],
    )


def show_flagged_rows(source: Source, screening: Screening, decisions: pd.Series) -> None:
    """List the flagged rows: a page of them on paper, and up to thousands in the browser."""
    flagged = ranking.leading(screening)
    listed, printed = flagged[:MOST_DETAILED_ROWS], ranking.examples(screening, flagged, MOST_PRINTED_ROWS)
    wanted = np.flatnonzero(np.isin(flagged, [*listed, *printed]))
    table = _flagged_table(source, screening, flagged[wanted], decisions).set_axis(
        pd.Index(wanted + 1, name="Rank")
    )

    def caption(shown: int, which: str) -> str:
        part = f" These are {which} of the {len(flagged):,}; outliers.csv has them all."
        return (
            f"The flagged rows, the most unusual first. {_ROW_NUMBERS}{part if shown < len(flagged) else ''}"
        )

    show_table(
        table[np.isin(flagged[wanted], printed)],
        caption(len(printed), f"{len(printed)} examples"),
        _FORMATS,
        web=WebTable(
            table.head(len(listed)),
            caption(len(listed), f"the first {len(listed):,}"),
            lookup(source, screening),
        ),
    )
    _show_repeats(screening, flagged, printed)
    _show_key(set(screening.rows["kind"].iloc[listed]))


def show_most_unusual(source: Source, screening: Screening) -> None:
    """List the rows that come nearest to a flag, each with its oddest value."""
    positions = ranking.leading(screening)
    lows, highs = screening.ranges(positions)
    oddest = []
    for row, name in screening.rows["top_variable"].iloc[positions].items():
        if name not in lows or np.isnan(lows.at[row, name]):
            oddest.append("")
        else:
            expected = span(lows.at[row, name], highs.at[row, name])
            value = as_typed(screening.table.at[row, name])
            oddest.append(f"{analyte_of(screening, row) or name} is {value} (expected {expected})")
    table = _table(source, screening, positions, {"Oddest value": oddest, "Verdict": "not flagged"})
    caption = "Every table has its most unusual rows, and one value in 20 lies outside its expected range. "
    caption += _ROW_NUMBERS
    show_table(table, caption, _FORMATS, web=WebTable(table, caption, lookup(source, screening)))

"""The findings page's account of itself: what was read, and what became of each column and row."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from analysis.findings.page.sections.markup import bullets
from analysis.findings.result import Fit, Screening
from analysis.findings.scope import shared_fit
from analysis.notebook.page import Markup, fill, say
from analysis.notebook.source import Source
from analysis.phrases import count, listing, row_ranges
from analysis.tables.reader import Reading

_MOST_NAMES = 50
_MOST_REASONS = 15
_MOST_READING_NOTES = 16


def _by_reason(reasons: Mapping[Hashable, str], one: str, several: str) -> str:
    """Word what is said of some columns, by the template for `one` column or for `several` alike."""
    alike = defaultdict(list)
    for name, why in reasons.items():
        alike[why].append(name)
    parts = [
        (one if len(names) == 1 else several).format(names=listing(names, _MOST_NAMES), why=why)
        for why, names in alike.items()
    ]
    rest = [f"and {len(parts) - _MOST_REASONS:,} more such cases"] if len(parts) > _MOST_REASONS else []
    return "; ".join(parts[:_MOST_REASONS] + rest)


def _excuses(reasons: Mapping[Hashable, str]) -> str:
    return _by_reason(reasons, "{names} {why}", "{names}: each {why}")


def _line(title: str, text: str) -> Markup:
    return fill("**{title}:** {text}.", title=title, text=text) if text else Markup()


def _columns_used(source: Source, screening: Screening, fit: Fit) -> list[Markup]:
    roles = source.roles
    parts = {"names the rows": roles.id, "groups the rows": roles.group, "is the response": roles.response}
    played = [f"{name} {part}" for part, name in parts.items() if name is not None]
    in_use = {roles.id, *roles.groups, *screening.categories}
    transformed = _by_reason(fit.transforms, "{names} ({why})", "{names} ({why})")
    if screening.uses_the_map and roles.coordinates is not None:
        in_use = {*in_use, *roles.coordinates.names}
        played.append(f"{listing(roles.coordinates.names)} place the rows on a map")
    untouched = "none needed it" if source.parameters.transform else "none, since transform is switched off"
    informing = [name for name in screening.categories if name not in roles.groups]
    return [
        _line(
            "Analysed", listing([name for name in screening.table if name not in fit.set_aside], _MOST_NAMES)
        ),
        _line("Roles", "; ".join(played)),
        _line("Categories used to predict the values", listing(informing, _MOST_NAMES) if informing else ""),
        _line("Transformed for the tests", transformed or (untouched if fit.tests else "")),
        _line("Tested cell by cell, but left out of the distances", _excuses(fit.alone)),
        _line("Left out of the comparison of rows", _excuses(fit.set_aside)),
        _line(
            "Not tested as measurements",
            _excuses({name: why for name, why in roles.left_out.items() if name not in in_use}),
        ),
    ]


def _rows_used(rows: pd.DataFrame, table: pd.DataFrame) -> list[Markup]:
    unjudged = rows["p_value"].isna()
    lines = [
        fill("**{rows}** {why}", rows=row_ranges(labels).capitalize(), why=why[:1].lower() + why[1:])
        for why, labels in rows[unjudged].groupby("reason").groups.items()
    ]
    gaps = np.isnan(table.to_numpy()).sum(axis=1)[~unjudged]
    if gaps.any():
        cells, incomplete = count(int(gaps.sum()), "cell"), count(int((gaps > 0).sum()), "row")
        lines.append(
            _line("Missing", f"{cells} in {incomplete}. Such a row is tested on the values that it has")
        )
    return lines


def _show_reading(title: str, reading: Reading) -> None:
    notes = reading.notes
    if len(notes) > _MOST_READING_NOTES:
        # Notes on rows stand at either end of those on single columns, of which a wide table has hundreds.
        half = _MOST_READING_NOTES // 2
        notes = [
            *notes[:half],
            f"({len(notes) - 2 * half:,} more such notes are in results.json.)",
            *notes[-half:],
        ]
    say(title + "{text}", text=" ".join([reading.description, *notes]))


def show_account(source: Source, reference: Reading | None, screening: Screening) -> None:
    """Write what was read, and what became of each column and row."""
    _show_reading("", source.reading)
    if reference is not None:
        _show_reading("**The reference.** ", reference)
    fit = shared_fit(screening)
    lines = [
        *_columns_used(source, screening, fit),
        *_rows_used(screening.rows, screening.table),
        *(_line("Note", note.removesuffix(".")) for note in fit.notes),
    ]
    say("{lines}", lines=bullets(lines))

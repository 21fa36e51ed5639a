"""The verdict on a long table: one level, one list of findings, and a line for each of its rows."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.phrases import count, listing
from analysis.screening.designs.long.layout import LongLayout, matched
from analysis.screening.designs.long.pivot import ids_of, pivot
from analysis.screening.findings import account
from analysis.screening.findings.groups import fits_by_group, with_their_groups
from analysis.screening.findings.long import lines
from analysis.screening.result import Fit, Panel, Screening
from analysis.screening.table import cleaning
from analysis.tables.columns.roles import Roles

ScreenWide = Callable[[pd.DataFrame, Roles, pd.DataFrame | None, Mask], Screening]
_MOST_SENTENCES = 4  # of the panels' own; hundreds of analytes could make dozens


@dataclass(frozen=True)
class _Ranges:
    panels: list[Panel]
    shape: tuple[int, int]

    def ranges(self, rows: Positions) -> tuple[Floats, Floats]:
        wanted, places = np.unique(rows, return_inverse=True)
        ends = np.full((2, len(wanted), self.shape[1]), np.nan)
        for panel in self.panels:
            row, column = np.nonzero(np.isin(panel.lines, wanted))
            samples, at = np.unique(row, return_inverse=True)
            if len(samples):
                own = np.array(panel.screening.ranges(samples))[:, at, column]
                ends[:, np.searchsorted(wanted, panel.lines[row, column]), panel.sources[column]] = own
        return ends[0, places], ends[1, places]


def _few(sentences: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) <= _MOST_SENTENCES + 1:
        return distinct
    return [*distinct[:_MOST_SENTENCES], f"There are {len(distinct) - _MOST_SENTENCES:,} more such notes."]


def _assumed(layout: LongLayout, panels: list[Panel]) -> str:
    analytes = sum(panel.lines.shape[1] for panel in panels) - len(layout.measured)
    among = f"each {layout.value} was judged among those of its {layout.analyte} (there are {analytes:,})"
    if not layout.sample:
        return f"This was read as a long table: {among}. No column tells which rows belong to one sample."
    others = "other results" if len(panels) == 1 else "most closely related results"
    beside = f"beside the {others} for the same {listing(layout.sample)}"
    return f"This was read as a long table: {among}, and {beside}."


def _whole_fit(screenings: list[Screening], rows: int, set_aside: dict[Hashable, str]) -> Fit:
    """Its columns are the analytes."""
    fits = [next(iter(each.fits.values())) for each in screenings]
    return Fit(
        rows=rows,
        positions=np.arange(rows),
        joint=[name for fit in fits for name in fit.joint],
        alone={name: why for fit in fits for name, why in fit.alone.items()},
        set_aside=set_aside | {name: why for fit in fits for name, why in fit.set_aside.items()},
        transforms={name: curve for fit in fits for name, curve in fit.transforms.items()},
        relations=[relation for fit in fits for relation in fit.relations],
        tests=list(dict.fromkeys(test for fit in fits for test in fit.tests)),
        misfit=next((fit.misfit for fit in fits if fit.misfit), ""),
        notes=_few(note for fit in fits for note in fit.notes),
    )


def _untested(screenings: list[Screening], set_aside: dict[Hashable, str], rows: pd.DataFrame) -> list[str]:
    own = [f"Not tested, being no results: {listing(set_aside, 4)}."] if set_aside else []
    if idle := [name for each in screenings if each.rows["p_value"].isna().all() for name in each.table]:
        own.append(f"Not tested, with too few values to learn from: {listing(idle, 4)}.")
    of_panels = (
        sentence
        for each in screenings
        for sentence in each.untested
        if sentence not in account.on_unjudged(each.rows["p_value"].to_numpy())
    )
    return [*own, *_few(of_panels), *account.on_unjudged(rows["p_value"].to_numpy())]


def _methods(screenings: list[Screening], layout: LongLayout, fit: Fit) -> list[str]:
    split = "" if len(screenings) == 1 else f", in {count(len(screenings), 'panel')} under one level"
    shape = f"a row for each {listing(layout.sample)} and " if layout.sample else ""
    of_tests = (
        sentence
        for each in screenings
        for sentence in each.methods
        if sentence not in account.on_transforms(next(iter(each.fits.values())).transforms)
    )
    return [
        f"The table was spread to {shape}a column for each {layout.analyte}{split}.",
        *account.on_transforms(fit.transforms),
        *dict.fromkeys(of_tests),
    ]


def screen_long(
    table: pd.DataFrame,
    roles: Roles,
    layout: LongLayout,
    reference: pd.DataFrame | None,
    errors: Mask,
    screen_wide: ScreenWide,
) -> Screening:
    """Screen each panel as any other table, and hand each cell's verdict to the line that it came from."""
    numbers = cleaning.numbers(table, reference, roles)
    values = pd.DataFrame(numbers[: len(table)], table.index, roles.measurements)
    wides = list(
        pivot(table, None if reference is None else matched(reference, table), roles, layout, errors)
    )
    screenings = lines.with_one_level([screen_wide(w.table, w.roles, w.reference, w.errors) for w in wides])
    panels = [Panel(each, w.lines, w.sources) for each, w in zip(screenings, wides, strict=True)]

    ids, cells = ids_of(table, roles, layout), lines.judged_cells(panels)
    rows = lines.by_line(cells, values, list(dict.fromkeys(name for s in screenings for name in s.rows)))
    residuals = np.full(values.shape, np.nan, np.float32)
    residuals[cells["line"], cells["source"]] = cells["residual"]
    sizes = rows["cluster"][rows["cluster"] > 0].value_counts()
    found = [cluster for each in screenings for cluster in each.clusters]
    clusters = [replace(found[n - 1], number=rank, size=sizes[n]) for rank, n in enumerate(sizes.index, 1)]
    rows["cluster"] = sizes.index.get_indexer(pd.Index(rows["cluster"])) + 1
    panels = [lines.named_by_lines(panel, rows) for panel in panels]

    judged = [layout.value, *layout.measured, *layout.sample, *roles.times]
    set_aside = {name: "is no result" for name in roles.measurements if name not in judged}
    fit = _whole_fit(screenings, len(table), set_aside)
    shifts = pd.concat([panel.screening.shifts for panel in panels])
    categories = [layout.analyte, *layout.sample, *(name for each in screenings for name in each.categories)]
    return Screening(
        rows=rows,
        cells=lines.suspect_cells(cells, values, ids)[screenings[0].cells.columns],
        shifts=shifts.sort_values("p_value", kind="stable", ignore_index=True),
        _notes=[note for each in screenings for note in each.notes if note.kind != "shift"],
        residuals=pd.DataFrame(residuals, table.index, roles.measurements),
        level=screenings[0].level,
        left_out=roles.left_out,
        fits=fits_by_group(fit, table, reference, roles, numbers),
        clusters=with_their_groups(clusters, rows["cluster"].to_numpy(), table, roles),
        table=values,
        ids=ids,
        group=roles.groups,
        categories=[name for name in dict.fromkeys(categories) if name in table],
        tests={name: title for each in screenings for name, title in each.tests.items()},
        untested=_untested(screenings, set_aside, rows),
        assumed=[_assumed(layout, panels), *_few(line for each in screenings for line in each.assumed)],
        methods=_methods(screenings, layout, fit),
        _expected=_Ranges(panels, values.shape),
        _places=np.arange(values.shape[1]),
        regression=None,
        panels=panels,
    )

"""How the table was judged: the fits, what was not tested, and the methods."""

from collections.abc import Hashable

import numpy as np

from analysis.methods.matrix import Floats
from analysis.phrases import count, listing, percent
from analysis.screening.designs.design import Design
from analysis.screening.designs.populations.cloud import rows_needed
from analysis.screening.designs.time.design import FEWEST_TIMES
from analysis.screening.designs.time.panel import SHORTEST_SERIES
from analysis.screening.findings.groups import fits_by_group
from analysis.screening.findings.notes import several_populations
from analysis.screening.judge.evidence import Shift
from analysis.screening.predictors.prediction import Test
from analysis.screening.result import Fit, Timing
from analysis.screening.table.columns import finite
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import FEWEST_ROWS
from analysis.tables.typed import CellKind

_MOST_NAMED = 4


def _notes(data: Measurements, design: Design) -> list[str]:
    sample, notes = data.sample, []
    if copies := int((sample.original != np.arange(len(sample.original))).sum()):
        repeat = count(copies, "row repeats", "rows repeat")
        notes.append(f"{repeat} another row's measurements exactly. Copies count once in the fit.")
    if len(sample.fitted) < sample.available:
        notes.append(
            f"The fit rests on a seeded sample of {len(sample.fitted):,} rows. All rows are judged by it."
        )
    columns = len(data.continuous)
    if len(sample.fitted) < FEWEST_ROWS:
        notes.append(f"There are too few rows to learn from: it takes at least {FEWEST_ROWS}.")
    elif design.joint is None and columns > 0 and not data.is_wide:
        gaps = ", and more where cells are missing" if np.isnan(data.values[sample.fitted]).any() else ""
        notes.append(
            f"The robust distance (MCD) needs more rows: at least {rows_needed(columns):,} for "
            f"{count(columns, 'column')}{gaps}."
        )
    return notes


def _whole_fit(data: Measurements, design: Design, tests: list[Test]) -> Fit:
    names, in_order = data.names, data.as_in_table
    equations = {each.derived: each.spelled(data.spoken, data.order) for each in design.equations}
    joint = [] if design.joint is None else design.joint.columns.tolist()
    alone, set_aside, transforms = {}, {}, {}
    for position, column in ((position, data.columns[position]) for position in in_order):
        has_news = len(column.usual) and not column.is_usual(finite(data.values[:, position])).all()
        if position in equations:
            set_aside[names[position]] = f"follows from other columns: {equations[position]}"
        elif design.place is not None and position in design.place.columns:
            set_aside[names[position]] = "is a coordinate, and was checked as a place"
        elif not (column.is_modelled or has_news):
            set_aside[names[position]] = column.why_tied or f"has only {count(len(column.measured), 'value')}"
        elif column.why_tied and position not in joint:
            alone[names[position]] = column.why_tied
        if column.transform.power != 1 and position not in equations:
            transforms[names[position]] = str(column.transform)
    return Fit(
        rows=data.rows,
        positions=np.arange(data.rows),
        joint=[names[position] for position in in_order if position in joint],
        alone=alone,
        set_aside=set_aside,
        transforms=transforms,
        relations=[equations[position] for position in in_order if position in equations],
        tests=[test.name for test in tests],
        misfit=several_populations(design),
        notes=_notes(data, design),
    )


def fits_of(data: Measurements, design: Design, tests: list[Test]) -> dict[Hashable | None, Fit]:
    numbers = data.typed[:, data.as_in_table] if data.reference is not None else data.typed
    whole = _whole_fit(data, design, tests)
    return fits_by_group(whole, data.table, data.reference, data.roles, numbers)


def _columns_not_tested(data: Measurements, design: Design) -> list[str]:
    roles, where = data.roles, "" if data.reference is None else " in the reference"
    parts = [name for date in roles.date_parts.values() for name in date.values()]
    in_use = {roles.id, *roles.groups, *roles.categories, *roles.times, *parts, *design.sample_labels(data)}
    whys = {name: why for name, why in roles.left_out.items() if name not in in_use and why != "is a label"}
    if len(data.sample.fitted) >= FEWEST_ROWS:
        for position in (j for j in data.as_in_table if data.is_free[j]):
            column = data.columns[position]
            if not (column.is_modelled or len(column.usual)):
                whys[data.names[position]] = (column.why_tied or "has too few values") + where
    unasked = [name for name, why in whys.items() if why == "was not asked for"]
    others = [f"{name} ({why})" for name, why in whys.items() if name not in unasked]
    sentences = [f"Not tested: {listing(others, _MOST_NAMED)}."] if others else []
    return sentences + [f"Not asked for, and so not tested: {listing(unasked, _MOST_NAMED)}."] * bool(unasked)


def _time_not_followed(data: Measurements, design: Design) -> list[str]:
    roles = data.roles
    if design.time is not None or not roles.times or (roles.time is None and not data.is_wide):
        return []
    why = f"that takes {FEWEST_TIMES} values at different times, and {SHORTEST_SERIES} in each series"
    if roles.time is None:
        why = "with so many columns, that is done only if --time asks for it"
    return [f"No value was compared with its neighbours in {roles.times[0]}: {why}."]


def on_unjudged(p_values: Floats) -> list[str]:
    unjudged = int(np.isnan(p_values).sum())
    return [f"{count(unjudged, 'row')} could not be judged."] if 0 < unjudged < len(p_values) else []


def _codes_set_aside(data: Measurements) -> list[str]:
    coded = []
    for position in data.as_in_table:
        typed, values = (cells[: data.rows, position] for cells in (data.typed, data.values))
        rows = np.flatnonzero(np.isnan(values) & ~np.isnan(typed) & ~data.unusable[: data.rows, position])
        coded += [f"{data.quote(row, position)} in {count(len(rows), 'row')}" for row in rows[:1]]
    return [f"Taken for a code for missing, and not tested: {listing(coded, _MOST_NAMED)}."] if coded else []


def untested(
    data: Measurements, design: Design, fits: dict[Hashable | None, Fit], p_values: Floats
) -> list[str]:
    """Sentences on whatever an all-clear does not cover."""
    sentences = _columns_not_tested(data, design) + _time_not_followed(data, design)
    unread = {name: int(cells.where(CellKind.UNREAD).sum()) for name, cells in data.texts.items()}
    if unread := {name: cells for name, cells in unread.items() if cells and name in data.names}:
        cells = count(sum(unread.values()), "cell")
        sentences.append(
            f"{cells} in {listing(unread, _MOST_NAMED)} could not be read as a number, and went untested."
        )
    sentences += _codes_set_aside(data) + on_unjudged(p_values)
    if strangers := [
        name for name, fit in fits.items() if name and fit.reference is not None and fit.reference.empty
    ]:
        sentences.append(
            f"The reference has no rows where {data.roles.group} is {listing(strangers, _MOST_NAMED)}, "
            "so those were judged against all of its groups."
        )
    return sentences


def on_transforms(transforms: dict[Hashable, str]) -> list[str]:
    taken = [
        f"the {curve} of {listing(name for name in transforms if transforms[name] == curve)}"
        for curve in sorted(set(transforms.values()))
    ]
    return [f"We took {', and '.join(taken)}, as chosen by likelihood (Box and Cox 1964)."] if taken else []


def timing(data: Measurements, design: Design, shifts: list[Shift]) -> Timing | None:
    if (time := design.time) is None:
        return None
    columns = [data.names[j] for j in data.as_in_table if j in time.courses]
    starts = [(s.column, s.start) for s in sorted(shifts, key=lambda s: s.p_value) if s.start is not None]
    return Timing(time.axis, time.series, data.table[time.series_names], columns, starts)


def assumed(data: Measurements, tests: list[Test]) -> list[str]:
    """Sentences on the design that the table was taken to have."""
    sentences = [sentence for test in tests for sentence in test.assumed]
    if (place := data.roles.coordinates) is not None and place.x in data.names:
        sentences.append(f"{place.x} and {place.y} were taken as a place on a map, and as no measurements.")
    if angles := [data.spoken[j] for j in data.as_in_table if j in data.circles]:
        which = listing(angles, _MOST_NAMED)
        sentences.append(f"Values of {which} were taken as angles in degrees, which wrap around.")
    return sentences


def methods(data: Measurements, tests: list[Test], fit: Fit) -> list[str]:
    """The sentences of a methods paragraph."""
    sentences = on_transforms(fit.transforms)
    if not tests:
        return sentences
    level = percent(data.parameters.level)
    return [
        *sentences,
        *(test.method for test in tests),
        f"The tests shared one false-discovery level of {level} (Benjamini and Hochberg 1995).",
    ]

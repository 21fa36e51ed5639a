"""How each column was judged, in the whole table and in each of the user's groups."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings.result import Cluster, Fit
from analysis.findings.words.account import few_of, on_the_fit
from analysis.findings.words.notes import several_populations
from analysis.methods.matrix import Floats, Positions
from analysis.phrases import count
from analysis.screening.designs.design import redundant_column
from analysis.screening.panel import Panel
from analysis.screening.table import cleaning
from analysis.screening.table.categories import of_labels
from analysis.screening.table.columns import finite
from analysis.tables.columns.roles import Roles

BLANK_GROUP = "(blank)"


def fit_of_panel(panel: Panel) -> Fit:
    data, design = panel.data, panel.design
    names, in_order = data.names, data.as_in_table
    equations = {
        redundant_column(data, equation): equation.spelled(data.spoken, data.order)
        for equation in design.equations
    }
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
        tests=[evidence.test.name for evidence in panel.evidence],
        misfit=several_populations(design),
        notes=on_the_fit(data, design),
    )


def joined(fits: list[Fit], rows: int, set_aside: dict[Hashable, str]) -> Fit:
    """Return the panels' fits as one. The columns of a long table's fit are its analytes."""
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
        notes=few_of(note for fit in fits for note in fit.notes),
    )


def _members(table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles) -> dict[Hashable, Positions]:
    """Return each group's rows, a reference's too, under the first spelling of its name."""
    spellings = cleaning.labels(table, reference, roles.groups)
    codes = of_labels(roles.group, spellings).codes
    members = pd.Series(codes).groupby(codes).indices
    firsts = sorted(rows[0] for rows in members.values() if rows[0] < len(table))
    return {
        name or BLANK_GROUP: members[codes[first]]
        for name, first in zip(spellings.iloc[firsts].tolist(), firsts, strict=True)
    }


def fits_by_group(
    whole: Fit, table: pd.DataFrame, reference: pd.DataFrame | None, roles: Roles, numbers: Floats
) -> dict[Hashable | None, Fit]:
    """Give each group its rows. `numbers` are the table's measurements, then any reference's."""
    rows = len(table)
    trusted = None if reference is None else pd.DataFrame(numbers[rows:], columns=roles.measurements)
    if not roles.groups:
        return {None: replace(whole, reference=trusted)}
    fits: dict[Hashable | None, Fit] = {}
    for name, members in _members(table, reference, roles).items():
        own = members[members < rows]
        known = None if trusted is None else trusted.take(members[len(own) :] - rows)
        fits[name] = replace(whole, rows=len(own), positions=own, reference=known)
    return fits


def with_their_groups(
    clusters: list[Cluster], numbers: Positions, table: pd.DataFrame, roles: Roles
) -> list[Cluster]:
    """Name the group of each cluster that lies within one. `numbers` has each row's cluster."""
    if not (clusters and roles.groups):
        return clusters
    homes = {
        number: name
        for name, rows in _members(table, None, roles).items()
        for number, size in pd.Series(numbers[rows]).value_counts().items()
        if number and size == (numbers == number).sum()
    }
    return [replace(cluster, group=homes.get(cluster.number)) for cluster in clusters]

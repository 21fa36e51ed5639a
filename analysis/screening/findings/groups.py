"""The verdict by the user's groups."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from analysis.methods.matrix import Floats, Positions
from analysis.screening.result import Cluster, Fit
from analysis.screening.table import cleaning
from analysis.screening.table.categories import of_labels
from analysis.tables.columns.roles import Roles

BLANK_GROUP = "(blank)"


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

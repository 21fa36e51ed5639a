"""The table that a chapter works on: read once, with a role for each column."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from analysis import bundled_files
from analysis.notebook import shared
from analysis.parameters import DEFAULTS, Parameters
from analysis.phrases import row_name
from analysis.screening.table.columns import joint_columns
from analysis.tables.columns.places_and_parts import with_places_and_parts
from analysis.tables.columns.roles import Roles, as_labels, assign_roles, group_labels
from analysis.tables.frames import FRAME_NAME, id_of, read_frame
from analysis.tables.reader import Reading, read_file

Result = TypeVar("Result")


class RowNames(Collection[str]):
    """What to call the row at each position: "S-17 (row 19)", or "row 19" without ids. Built on demand."""

    def __init__(self, rows: pd.Index, ids: pd.Series | None) -> None:
        self._rows, self._ids = rows, ids

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, name: object) -> bool:
        return name in list(self)

    def __getitem__(self, position: int) -> str:
        row = self._rows[position]
        return row_name(row, "" if self._ids is None else self._ids[row])


@dataclass(frozen=True)
class Source:
    """A table ready for a chapter. Every frame here is indexed by `row`, the number a spreadsheet shows."""

    parameters: Parameters
    name: str
    reading: Reading
    roles: Roles
    _key: tuple[Any, ...]

    @property
    def is_study(self) -> bool:
        return self.parameters.data is None

    @property
    def is_as_in_study(self) -> bool:
        """Whether this is the study's table in the study's columns, so that its prose on soil holds."""
        return self.is_study and self.roles.measurements == bundled_files.SOIL_COLUMNS

    @cached_property
    def everything(self) -> pd.DataFrame:
        """All the columns that were read."""
        return self.reading.by_row_number()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The measurements. Cells may be missing or infinite."""
        return self.everything[self.roles.measurements].astype(float)

    @property
    def measured_coordinates(self) -> list[Any]:
        """The measurements that only say where a row is."""
        place = self.roles.coordinates
        return [name for name in self.roles.measurements if place is not None and name in place.names]

    @cached_property
    def ids(self) -> pd.Series | None:
        """The id of each row, as text."""
        return None if self.roles.id is None else as_labels(self.everything[self.roles.id])

    @cached_property
    def groups(self) -> pd.Series | None:
        """The group of each row, as text."""
        return group_labels(self.everything, self.roles.groups) if self.roles.groups else None

    @cached_property
    def _joint(self) -> tuple[list[Any], dict[Any, str]]:
        return self.once("joint columns", lambda: joint_columns(self.table))

    @property
    def not_joint(self) -> dict[Any, str]:
        """The measurements that would wreck a distance (tied, redundant, mostly empty), each with why."""
        return self._joint[1]

    @cached_property
    def joint(self) -> pd.DataFrame:
        """What the multivariate methods can take: the other measurements, in the rows that have them all."""
        table = self.table[self._joint[0]]
        usable = np.isfinite(table.to_numpy()).all(axis=1)
        return table if usable.all() else table[usable]

    def row_names(self, rows: pd.Index) -> RowNames:
        return RowNames(rows, self.ids)

    def axis_label(self, column: str) -> str:
        unit = (
            "%" if self.is_study and column in bundled_files.SOIL_COLUMNS else self.reading.units.get(column)
        )
        return f"{column} ({unit})" if unit else str(column)

    def once(self, key: object, compute: Callable[[], Result]) -> Result:
        """Compute something from this table once for all chapters; `key` holds the settings it rests on."""
        return shared.once((self._key, key), compute)


def read_once(path: str | Path, options: dict[str, Any]) -> Reading:
    return shared.once(("reading", str(path), options), lambda: read_file(Path(path).expanduser(), **options))


def open_source(parameters: Parameters = DEFAULTS) -> Source:
    """Read `parameters.data`, which is a path or a DataFrame, or the study's soil table without it."""
    data, options, named = parameters.data, parameters.given_for("reading"), parameters.given_for("roles")
    if data is None:
        data = str(bundled_files.SOIL)
        named = {"columns": bundled_files.SOIL_COLUMNS, "id_column": bundled_files.SOIL_ID} | named
    if isinstance(data, str):
        name, reading = Path(data).name, read_once(data, options)
    else:
        name, reading = FRAME_NAME, read_frame(data, **options)
        named = id_of(data) | named
    key = (reading.sha256, options, named)
    roles = shared.once(("roles", key), lambda: assign_roles(reading.table, **named))
    return Source(parameters, name, reading, with_places_and_parts(reading.table, roles, parameters), key)

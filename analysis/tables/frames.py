"""A DataFrame is read by way of a Parquet file, so that it is treated exactly as a saved table is."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from analysis.limits import check_shape
from analysis.tables.columns.names import full_names
from analysis.tables.reader import Reading, read_file
from analysis.tables.typed import CellKind, TypedCells, typed_cells

FRAME_NAME = "DataFrame"


def _heading(name: object) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _storable(column: pd.Series, typed: TypedCells | None = None) -> pd.Series:
    """Objects become text, which the reader sorts out. A cell that was read from <0.05 is that text again."""
    if typed is not None:
        as_typed = np.array(["", *typed.texts], dtype=object)[typed.codes]
        return column.astype("str").mask((typed.codes > 0) & ~typed.where(CellKind.MISSING), as_typed)
    column = column.infer_objects()
    is_plain = column.dtype.kind in "biufmM" and not isinstance(column.dtype, pd.SparseDtype)
    if isinstance(column.dtype, pd.PeriodDtype) or pd.api.types.infer_dtype(column) == "bytes":
        return column
    return column if is_plain else column.astype(object).astype("str")


def as_parquet(frame: pd.DataFrame) -> bytes:
    """Parquet wants distinct names, and one type in each column. An index of the user's own comes first."""
    check_shape(*frame.shape)
    typed, index = typed_cells(frame), frame.index
    columns = [(name, _storable(column, typed.get(name))) for name, column in frame.items()]
    only_counts = index.equals(pd.RangeIndex(len(index))) or (
        index.dtype.kind in "iu" and not index.is_unique
    )
    if any(index.names) or not only_counts:
        levels = map(index.get_level_values, range(index.nlevels))
        columns[:0] = [(level.name or "row name", _storable(level.to_series())) for level in levels]
    names = full_names(_heading(name) for name, _ in columns)
    arrays = (column.array for _, column in columns)
    return pd.DataFrame(dict(zip(names, arrays, strict=True)), copy=False).to_parquet()


def id_of(frame: pd.DataFrame) -> dict[str, str]:
    """A named index of numbers must be given as the id, or it would pass for a measurement."""
    index = frame.index
    return {"id_column": _heading(index.name)} if index.name and index.dtype.kind in "iuf" else {}


def read_frame(frame: pd.DataFrame, **options: Any) -> Reading:
    """Read `frame` as `read_file` reads a file, with the same options."""
    with TemporaryDirectory() as folder:
        Path(folder, FRAME_NAME).write_bytes(as_parquet(frame))
        reading = read_file(Path(folder, FRAME_NAME), **options)
    return replace(reading, description=f"{reading.description} Its first row is row 2, as in a spreadsheet.")

"""The verdict on the new rows of a log, set back among the rows that the reference already has."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.findings.result import Screening, Timing
from analysis.methods.matrix import Floats, Positions
from analysis.screening.designs.time.overlap import Overlap

_ALREADY_KNOWN = "Not tested: already in the reference."
_REVISED = "Not tested: already in the reference, with other values."
_OMITTED = "Not tested: from an earlier time, which the reference leaves out."
_BLANKS = {"b": False, "i": 0, "f": np.nan, "O": ""}  # by the kind of a column's type

Lines = TypeVar("Lines", pd.DataFrame, pd.Series)


def _spread(lines: Lines, overlap: Overlap, blank: object = np.nan) -> Lines:
    """Go by position, since a DataFrame's labels may repeat."""
    labels = overlap.table.index
    return lines.set_axis(overlap.tested).reindex(range(len(labels)), fill_value=blank).set_axis(labels)


def _rows(rows: pd.DataFrame, overlap: Overlap) -> pd.DataFrame:
    blanks = {name: _BLANKS[column.dtype.kind] for name, column in rows.items()}
    blanks |= {"score": 0, "reason": _ALREADY_KNOWN}
    whole = pd.DataFrame({name: _spread(column, overlap, blanks[name]) for name, column in rows.items()})
    whole.loc[overlap.is_revised & (whole["reason"] == _ALREADY_KNOWN), "reason"] = _REVISED
    whole.loc[overlap.is_omitted, "reason"] = _OMITTED
    return whole


def _timing(timing: Timing, overlap: Overlap) -> Timing:
    """The old rows get no time, as a run chart has them from the reference."""
    return replace(
        timing,
        axis=replace(timing.axis, values=_spread(pd.Series(timing.axis.values), overlap).to_numpy()),
        series=_spread(pd.Series(timing.series), overlap, -1).to_numpy(),
        series_names=overlap.table[timing.series_names.columns],
        starts=[(column, overlap.tested.item(row)) for column, row in timing.starts],
    )


def _ranges(screening: Screening, tested: Positions, rows: Positions) -> Floats:
    places = pd.Index(tested).get_indexer(rows)
    ends = np.full((3, len(rows), screening.table.shape[1]), np.nan)
    if (places >= 0).any():
        ends[:, places >= 0] = screening._ranges(places[places >= 0])
    return ends


def among_all_rows(screening: Screening, overlap: Overlap) -> Screening:
    """Give what was found of the tested rows their places in the whole table."""
    tested = overlap.tested
    lines = np.append(tested, -1)  # the last stands for a panel's cell that has no line
    return replace(
        screening,
        rows=_rows(screening.rows, overlap),
        residuals=_spread(screening.residuals, overlap),
        fits={name: replace(fit, positions=tested[fit.positions]) for name, fit in screening.fits.items()},
        timing=screening.timing and _timing(screening.timing, overlap),
        panels=[replace(panel, lines=lines[panel.lines]) for panel in screening.panels],
        new_rows=int(overlap.is_new.sum()),
        _ranges=partial(_ranges, screening, tested),
    )

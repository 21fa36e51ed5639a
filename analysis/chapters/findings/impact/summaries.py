"""Means, SDs and correlations with and without some rows, which are called flagged here whatever they are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.chapters.findings.panels import in_cells
from analysis.methods.matrix import Floats, Mask
from analysis.phrases import listing
from analysis.screening.result import Panel, Screening

# What counts as a change that matters. The page states these, for they are conventions and not tests.
MEAN_SHIFT = 0.1  # in SDs
SD_CHANGE = 0.1  # as a share of the SD
CORRELATION_SHIFT = 0.1

FEWEST_ROWS = 3
MOST_CORRELATED_COLUMNS = 40  # the pairs grow with the square of this


@dataclass(frozen=True)
class Summaries:
    """Each frame is sorted by change, and has `matters`."""

    moments: pd.DataFrame
    correlations: pd.DataFrame
    groups_moved: list[str]

    @property
    def matters(self) -> bool:
        return bool(self.groups_moved or self.moments["matters"].any() or self.correlations["matters"].any())


def _finite(table: pd.DataFrame) -> Floats:
    values = table.to_numpy()
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _without(values: Floats, flagged: Mask) -> Floats:
    """Leave out the `flagged` rows, or the cells if the mask is by cell."""
    return values[~flagged] if flagged.ndim == 1 else np.where(flagged, np.nan, values)


def _mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """NaN for a column with too few values."""
    present = ~np.isnan(values)
    counts = np.where(present.sum(axis=0) >= FEWEST_ROWS, present.sum(axis=0), np.nan)
    mean = values.sum(axis=0, where=present) / counts
    return mean, np.sqrt(((values - mean) ** 2).sum(axis=0, where=present) / (counts - 1))


@np.errstate(all="ignore")  # the other rows may have no spread, and a wild cell's square may overflow
def _moments(table: pd.DataFrame, flagged: Mask) -> dict[str, Floats]:
    values = _finite(table)
    (mean_with, sd_with), (mean_without, sd_without) = map(_mean_and_sd, (values, _without(values, flagged)))
    mean_shift, sd_change = (mean_with - mean_without) / sd_without, sd_with / sd_without - 1
    moved = np.fmax(np.abs(mean_shift) / MEAN_SHIFT, np.abs(sd_change) / SD_CHANGE)
    return {
        "mean_with": mean_with,
        "mean_without": mean_without,
        "sd_with": sd_with,
        "sd_without": sd_without,
        "mean_shift": mean_shift,
        "sd_change": sd_change,
        # A constant column's SD is only rounding.
        "moved": np.where(np.fmax.reduce(values) > np.fmin.reduce(values), moved, np.nan),
    }


def moments(table: pd.DataFrame, flagged: Mask) -> pd.DataFrame:
    """Return each column's mean and SD with and without the `flagged` rows, the most moved first.

    `mean_shift` is in SDs of the other rows, and `sd_change` is a share of their SD.
    """
    result = pd.DataFrame(_moments(table, flagged), table.columns).dropna(subset="moved")
    result = result.sort_values("moved", ascending=False, kind="stable")
    return result.assign(matters=result.pop("moved") > 1)


@np.errstate(all="ignore")
def _pearson(values: Floats) -> Floats:
    if np.isnan(values).any():
        return pd.DataFrame(values, copy=False).corr(min_periods=FEWEST_ROWS).to_numpy()
    return np.corrcoef(values, rowvar=False)


def correlations(table: pd.DataFrame, flagged: Mask, by_column: pd.DataFrame) -> pd.DataFrame:
    """Return Pearson's r of each pair with and without the `flagged` rows, the most moved first.

    `by_column` comes from `moments`: of a wide table, only the columns that moved most are paired.
    """
    varied = by_column.index[by_column["sd_without"] > 0][:MOST_CORRELATED_COLUMNS]
    is_paired = table.columns.isin(varied)
    table, flagged = table.loc[:, is_paired], flagged if flagged.ndim == 1 else flagged[:, is_paired]
    values = _finite(table)
    first, second = np.triu_indices(table.shape[1], 1)
    result = pd.DataFrame({"first": table.columns[first], "second": table.columns[second]})
    for name, rows in (("with", values), ("without", _without(values, flagged))):
        result[name] = _pearson(rows)[first, second] if len(first) else np.nan
    result["change"] = result["with"] - result["without"]
    result["matters"] = result["change"].abs() > CORRELATION_SHIFT
    return result.dropna().sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)


def _rest(table: pd.DataFrame, gone: Mask, going: Mask) -> tuple[pd.DataFrame, Mask]:
    """Return what is not `gone` of the table and of `going`. Each marks rows or cells."""
    if not gone.any():
        return table, going
    return (table[~gone], going[~gone]) if gone.ndim == 1 else (table.mask(gone), going)


def _by_analyte(panels: list[Panel], gone: Mask, going: Mask) -> Summaries | None:
    """The mean of a long table's value column means nothing, so compare each analyte's."""
    gone, going = (np.asarray(rows.reshape(len(rows), -1).any(axis=1)) for rows in (gone, going))
    parts = [
        _rest(panel.screening.table, in_cells(panel, gone), cells)
        for panel in panels
        if (cells := in_cells(panel, going)).any()
    ]
    by_column = [moments(*part) for part in parts]
    if not parts or (analytes := pd.concat(by_column)).empty:
        return None
    pairs = pd.concat(correlations(*part, own) for part, own in zip(parts, by_column, strict=True))
    return Summaries(
        analytes.sort_values(["matters", "sd_change"], key=abs, ascending=False, kind="stable"),
        pairs.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True),
        groups_moved=[],
    )


def _groups_moved(screening: Screening, gone: Mask, going: Mask) -> list[str]:
    """A pooled summary can hide what happens inside a group."""
    groups = {key: fit.positions for key, fit in screening.fits.items() if key is not None}
    return [
        f"{listing(screening.group)} = {key}"
        for key, rows in groups.items()
        if going[rows].any()
        and (_moments(*_rest(screening.table.take(rows), gone[rows], going[rows]))["moved"] > 1).any()
    ]


def summaries_of(screening: Screening, gone: Mask, going: Mask) -> Summaries | None:
    """Compare what is not `gone` with and without what is `going`. None if nearly nothing is then left."""
    if screening.panels:
        return _by_analyte(screening.panels, gone, going)
    rest = _rest(screening.table, gone, going)
    if (by_column := moments(*rest)).empty:
        return None
    return Summaries(by_column, correlations(*rest, by_column), _groups_moved(screening, gone, going))

"""A table as a survey: its parts by amounts and by ratios, and a column beside its neighbours on the map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.errors import InputError
from analysis.methods.cutoffs import chi_square_cutoff
from analysis.methods.log_ratios import centred_log_ratios, pivot_coordinates
from analysis.methods.mcd.estimate import mcd
from analysis.methods.places import Sites
from analysis.methods.transforms import centre_and_spread
from analysis.notebook.source import Source
from analysis.phrases import number
from analysis.screening.predictors.place import FEWEST_SITES
from analysis.tables.columns.places_and_parts import FEWEST_PARTS, SLACK

_MOST_SEARCHED = 60  # columns
_SKEWED = 3  # the ratio of high to low values from which a positive column is taken on a log scale
_MOSTLY, _MOST_TIED = 0.8, 0.2
_ROWS_A_PART = 5


def parts_of(source: Source) -> list[Any]:
    """The study's oxides are parts of a whole, although the rest of it is left out."""
    return source.roles.composition or (source.roles.measurements if source.is_as_in_study else [])


def suits(source: Source) -> bool:
    return bool(parts_of(source)) or source.roles.coordinates is not None


@dataclass(frozen=True)
class TwoViews:
    """The rows' squared robust `distances`, and their `cutoffs`, by "Amounts" and "Log-ratios"."""

    parts: pd.DataFrame
    distances: pd.DataFrame
    cutoffs: pd.Series
    is_closed: bool

    @property
    def marked(self) -> pd.DataFrame:
        return self.distances > self.cutoffs

    def oddest_ratio(self, row: Any) -> str:
        """Name the ratio of two parts that is farthest from the typical one."""
        logs = centred_log_ratios(self.parts)
        departures = logs.loc[row] - logs.median()
        high, low = departures.idxmax(), departures.idxmin()
        ratios = self.parts[high] / self.parts[low]
        return f"{high} / {low} is {number(ratios[row] / ratios.median(), 2)} times the median"


def two_views(table: pd.DataFrame, coverage: float, level: float, seed: int) -> TwoViews:
    """Fit the parts that are mostly positive, in the rows where they all are. May raise InputError."""
    is_positive = table.gt(0) & table.lt(np.inf)
    is_tied = table.apply(lambda column: column.value_counts().max() / len(column)) > _MOST_TIED
    names = table.columns[(is_positive.mean() > _MOSTLY) & ~is_tied]
    parts = table.loc[is_positive[names].all(axis=1), names]
    if len(names) < FEWEST_PARTS or len(parts) < _ROWS_A_PART * len(names):
        raise InputError(
            f"it takes {FEWEST_PARTS} parts with few zeros or ties, and {_ROWS_A_PART} rows for each."
        )
    totals = parts.sum(axis=1)
    is_closed = bool(np.isclose(totals, totals.median(), rtol=SLACK, atol=0).mean() > _MOSTLY)
    amounts = parts.drop(columns=parts.median().idxmax()) if is_closed else parts
    views = {"Amounts": amounts, "Log-ratios": pivot_coordinates(parts)}
    distances = {name: mcd(view, coverage, seed).squared_distances for name, view in views.items()}
    cutoffs = {name: chi_square_cutoff(view.shape[1], level) for name, view in views.items()}
    return TwoViews(parts, pd.DataFrame(distances), pd.Series(cutoffs), is_closed)


@dataclass(frozen=True)
class Local:
    """One `column`. `rows` has its `value` and that `nearby`, and its `regional` and `local` z-scores."""

    column: Any
    is_log: bool
    correlation: float
    rows: pd.DataFrame
    cutoff: float

    @property
    def marked(self) -> pd.DataFrame:
        return self.rows[["regional", "local"]].abs() > self.cutoff

    @property
    def only_local(self) -> pd.DataFrame:
        """The rows that only their neighbours show up, the oddest first."""
        rows = self.rows[self.marked["local"] & ~self.marked["regional"]]
        return rows.sort_values("local", key=np.abs, ascending=False)


def _scores(values: pd.Series) -> pd.Series:
    centre, spread = centre_and_spread(values.to_numpy())
    return (values - centre) / spread


def beside_neighbours(column: pd.Series, sites: Sites, level: float) -> Local:
    values = column.where(np.isfinite(column))
    is_log = bool(values.min() > 0 and values.quantile(0.95) > _SKEWED * values.quantile(0.05))
    points = values.apply(np.log) if is_log else values
    nearby = pd.Series(sites.around(points.to_numpy())[0], points.index)
    rows = pd.DataFrame({"value": values, "nearby": nearby.apply(np.exp) if is_log else nearby})
    rows = rows.assign(regional=_scores(points), local=_scores(points - nearby)).dropna()
    ranks = rows[["value", "nearby"]].iloc[:: 1 + len(rows) // 5_000].rank()
    correlation = ranks["value"].corr(ranks["nearby"]) if (ranks.nunique() > 1).all() else 0.0
    return Local(column.name, is_log, correlation, rows, float(-ndtri(level / 2)))


def sites_of(source: Source) -> Sites | None:
    if (place := source.roles.coordinates) is None:
        return None
    x, y = source.everything[place.names].astype(float).to_numpy().T
    return Sites.of(x, y, place.are_degrees)


def most_regional(source: Source, level: float) -> Local | None:
    """The part, or else the measurement, that goes most closely with its neighbours. It takes many sites."""
    if (sites := sites_of(source)) is None or source.roles.coordinates is None or len(sites) < FEWEST_SITES:
        return None
    names = [name for name in source.joint.columns if name not in source.roles.coordinates.names]
    names = [name for name in names if name in parts_of(source)] or names
    found = (beside_neighbours(source.table[name], sites, level) for name in names[:_MOST_SEARCHED])
    return max(found, key=lambda each: each.correlation, default=None)

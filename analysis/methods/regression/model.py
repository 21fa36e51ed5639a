"""A regression of one measurement on other columns: the rows and terms that it can take, and its summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from analysis.errors import InputError
from analysis.methods.mahalanobis import blocks
from analysis.methods.matrix import Floats
from analysis.methods.regression.least_squares import least_squares
from analysis.phrases import count
from analysis.tables.columns.roles import with_distinct_names

INTERCEPT = "(Intercept)"
CONFIDENCE = 0.95
SPARE_ROWS = 3  # beyond one per predictor: for the intercept, the scatter, and the row that is deleted


@dataclass(frozen=True)
class RegressionSummary:
    """What R's `summary(lm(...))` prints."""

    coefficients: pd.DataFrame  # a row per term; estimate, standard_error, t_value, p_value
    intervals: pd.DataFrame  # each term's low and high confidence limit
    residual_quartiles: pd.Series  # minimum, lower quartile, median, upper quartile, maximum
    residual_sd: float
    residual_df: int
    model_df: int
    r_squared: float
    adjusted_r_squared: float
    f_statistic: float
    f_p_value: float


def regression_summary(outcome: pd.Series, predictors: pd.DataFrame) -> RegressionSummary:
    """Regress `outcome` on an intercept and `predictors`: finite, not collinear, fewer than the rows."""
    from statsmodels.regression.linear_model import OLS

    # A design matrix, since a formula would evaluate the columns' names as code. It is standardised, since
    # statsmodels takes a column in very small units for a redundant one, and a wild square would overflow.
    values, y = predictors.to_numpy(dtype=float), outcome.to_numpy(dtype=float)
    (n, p), centre, spread, unit = values.shape, values.mean(axis=0), np.ptp(values, axis=0), np.ptp(y) or 1.0

    def pieces() -> Iterator[Floats]:
        for rows in blocks(n, p):
            yield np.column_stack([np.ones(len(y[rows])), (values[rows] - centre) / spread, y[rows] / unit])

    # The triangle of a QR decomposition has the same least squares as all the rows, in far less memory.
    triangle = np.asarray(np.linalg.qr(np.vstack([np.linalg.qr(each, "r") for each in pieces()]), "r"))
    ordinary = OLS(triangle[:, -1], triangle[:, :-1], hasconst=True)
    ordinary.df_resid = n - p - 1
    uncentred = np.eye(p + 1)
    uncentred[0, 1:] = -centre / spread
    units, names = unit / np.array([1.0, *spread]), pd.Index([INTERCEPT, *predictors.columns], name="term")
    with np.errstate(all="ignore"):  # a perfect fit has no scatter to divide by
        fit = ordinary.fit()
        terms, explained = fit.t_test(uncentred), triangle[1:-1, -1] @ triangle[1:-1, -1]
        residuals = np.concatenate([each @ np.append(-fit.params, 1) for each in pieces()])
        r_squared, f_statistic = explained / (explained + fit.ssr), explained / p / fit.scale
        return RegressionSummary(
            coefficients=pd.DataFrame(
                {
                    "estimate": units * terms.effect,
                    "standard_error": units * terms.sd,
                    "t_value": terms.tvalue,
                    "p_value": terms.pvalue,
                },
                index=names,
            ),
            intervals=pd.DataFrame(units[:, None] * terms.conf_int(1 - CONFIDENCE), names, ["low", "high"]),
            residual_quartiles=pd.Series(
                unit * np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]),
                index=["minimum", "lower quartile", "median", "upper quartile", "maximum"],
            ),
            residual_sd=float(unit * np.sqrt(fit.scale)),
            residual_df=n - p - 1,
            model_df=p,
            r_squared=float(r_squared),
            adjusted_r_squared=float(1 - (1 - r_squared) * (n - 1) / (n - p - 1)),
            f_statistic=float(f_statistic),
            f_p_value=float(fdtrc(p, n - p - 1, f_statistic)),
        )


@dataclass(frozen=True)
class Model:
    """A regression that can be fitted. `left_out` says why each other column or term is no predictor.

    `columns` are the complete rows as given. In `predictors`, a category has become its contrasts.
    """

    outcome: pd.Series
    predictors: pd.DataFrame
    left_out: dict[Any, str]
    columns: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.predictors, self.outcome], axis=1)

    @cached_property
    def summary(self) -> RegressionSummary:
        return regression_summary(self.outcome, self.predictors)

    @cached_property
    def baselines(self) -> dict[Any, Any]:
        """Each category's first level, with which its others are compared."""
        return {name: _levels(column)[0] for name, column in self.columns.items() if _is_category(column)}

    @property
    def names(self) -> list[Any]:
        """The columns that predict the response."""
        return [name for name in self.columns if name != self.outcome.name and name not in self.left_out]

    def without(self, rows: pd.Index) -> "Model":
        """Return the model less those of `rows` that it has. A term can then drop out, but none comes in."""
        rest = self.columns.loc[~self.columns.index.isin(rows), [*self.names, self.outcome.name]]
        model = regression_model(rest, self.outcome.name)
        for name, level in model.baselines.items():
            if level != self.baselines[name]:
                raise InputError(f"No row is left in which {name} is {self.baselines[name]}, the baseline.")
        return model


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _levels(column: pd.Series) -> pd.Index:
    return column.cat.remove_unused_categories().cat.categories


def _terms(column: pd.Series) -> list[pd.Series]:
    if not _is_category(column):
        return [column]
    if len(levels := _levels(column)) < 2:
        return [pd.Series(0.0, column.index, name=column.name)]
    return [(column == level).astype(np.int8).rename(f"{column.name}[{level}]") for level in levels[1:]]


def log_name(response: Any) -> str:
    return f"log({response})"


def with_log(table: pd.DataFrame, response: Any) -> pd.DataFrame:
    """Return `table` with the logarithm of `response` in its place, if it has that column."""
    if response not in table:
        return table
    logged = table.drop(columns=log_name(response), errors="ignore")  # a column of that name would repeat it
    logged[response] = np.log(logged[response])
    return logged.rename(columns={response: log_name(response)})


def regression_model(
    table: pd.DataFrame, response: Any, log_response: bool = False, left_out: dict[Any, str] | None = None
) -> Model:
    """Model `response` by the other columns, in the rows that have them all, or say why that cannot be.

    Columns hold numbers or are categorical. `left_out` says why the table has no others.
    """
    if log_response:
        table, response = with_log(table, response), log_name(response)
    present = [column.notna() if _is_category(column) else np.isfinite(column) for _, column in table.items()]
    complete = table if (is_complete := np.logical_and.reduce(present)).all() else table[is_complete]
    terms = [term for name, column in complete.items() if name != response for term in _terms(column)]
    if not terms:
        raise InputError(f"A regression of {response} needs another column to predict it from.")
    outcome, candidates = complete[response], with_distinct_names(pd.concat(terms, axis=1))

    kept = candidates.columns
    if len(complete):
        kept = kept[least_squares(candidates.to_numpy(dtype=float), outcome.to_numpy(dtype=float)).kept]
    if len(complete) < len(kept) + SPARE_ROWS:
        raise InputError(
            f"A regression of {response} on {count(candidates.shape[1], 'predictor')} needs at least "
            f"{candidates.shape[1] + SPARE_ROWS:,} complete rows, and the table has {len(complete):,}."
        )
    if kept.empty:
        raise InputError(f"A regression of {response} needs another column that varies.")
    if outcome.min() == outcome.max():
        raise InputError(f"A regression has nothing to explain, because {response} is constant.")
    redundant = {
        name: "is constant" if column.min() == column.max() else "follows from the other predictors"
        for name, column in candidates.drop(columns=kept).items()
    }
    return Model(outcome, candidates[kept], (left_out or {}) | redundant, complete)

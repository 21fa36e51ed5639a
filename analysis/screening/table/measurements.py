"""What every later step starts from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.angles import Circle
from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.transforms import quantiles
from analysis.parameters import Parameters
from analysis.phrases import as_typed
from analysis.screening.table import cleaning
from analysis.screening.table.categories import DAY_OF_MONTH, MOST_LEVELS, POPULATION, Category, of_numbers
from analysis.screening.table.columns import MOSTLY_USUAL, Column, describe
from analysis.screening.table.sampling import Sample, column_keys, random_keys_of, take_sample
from analysis.screening.thresholds import SHORT_ROWS
from analysis.tables.columns.places_and_parts import SLACK
from analysis.tables.columns.roles import Roles
from analysis.tables.typed import TypedCells, is_written_as_clock, typed_cells, typed_text

MOST_COLUMNS = 60  # for a regression each, whose time grows with the cube of this
_SEVERAL_COLUMNS = 20
_FEWEST_ROWS_A_COLUMN = 3  # on simulations: with fewer, it flags most clean tables
_SHORT_ROWS_A_COLUMN = 4
_SHORT_WIDE_ROWS = 100
_ROWS_A_LEVEL = 6  # in smaller levels one outlier would drag its level's coefficient along
_BULK = [0.03, 0.97]
_FARTHEST_BULK = 1e4  # in SDs; the square of that must fit single precision
_REACH = 0.9  # a predictor counts up to this many widths of its bulk past that bulk; set on real tables


@dataclass(frozen=True)
class Measurements:
    """Arrays hold the table's rows in order, then any reference's. Fits use `sample.fitted` alone.

    The columns are in an order that their values set, so that the table's own order changes nothing. `order`
    has each one's place among the table's measurements.
    """

    table: pd.DataFrame
    reference: pd.DataFrame | None
    roles: Roles
    parameters: Parameters
    order: Positions
    typed: Floats  # as read
    values: Floats  # NaN where missing or unusable; angles are unwrapped
    unusable: Mask  # infinite cells, and codes for missing
    circles: dict[int, Circle]
    zero_masses: list[int]  # the columns with many zeros far below their other values
    is_trusted: Mask  # the rows that a fit may use: a reference's, or those not marked as errors
    random_keys: Positions
    sample: Sample
    columns: list[Column]
    is_free: Mask  # by column: not computed from the others, so that it may predict them
    categories: list[Category]  # any group first

    @property
    def rows(self) -> int:
        """How many rows are tested: the first ones of every array."""
        return len(self.table)

    @cached_property
    def names(self) -> list[Hashable]:
        return [self.roles.measurements[place] for place in self.order]

    @cached_property
    def spoken(self) -> list[str]:
        """The names as a sentence has them."""
        return [name if isinstance(name, str) else f"column {name}" for name in self.names]

    @property
    def as_in_table(self) -> list[int]:
        """The columns' positions, in the table's own order."""
        return np.argsort(self.order).tolist()

    @cached_property
    def tested_columns(self) -> int:
        return max(sum(column.is_modelled for column in self.columns), 1)

    @property
    def modelled(self) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.is_modelled]

    @property
    def continuous(self) -> list[int]:
        return [j for j, column in enumerate(self.columns) if self.is_free[j] and not column.why_tied]

    @property
    def is_wide(self) -> bool:
        """Whether a regression for each column would cost too much, or have too few rows to go on."""
        rows = len(self.sample.fitted)
        continuous = len(self.continuous)
        is_crowded = continuous >= _SEVERAL_COLUMNS and rows < _FEWEST_ROWS_A_COLUMN * continuous
        return is_crowded or len(self.columns) > MOST_COLUMNS

    @property
    def is_short(self) -> bool:
        most = _SHORT_WIDE_ROWS if self.is_wide else max(SHORT_ROWS, _SHORT_ROWS_A_COLUMN * len(self.columns))
        return len(self.sample.fitted) <= most

    @property
    def labelled(self) -> list[Category]:
        """The categories that are columns of labels, and no measurements."""
        return [
            category
            for category in self.categories
            if category.column is None
            and category.name is not POPULATION
            and category.name is not DAY_OF_MONTH
        ]

    @property
    def populations(self) -> list[Category]:
        """The category that gaps in the measurements make, if there is one."""
        return [category for category in self.categories if category.name is POPULATION]

    @cached_property
    def is_training(self) -> Mask:
        """Mark the trusted rows that are no copies."""
        return self.is_trusted & (self.sample.original == np.arange(len(self.values)))

    @cached_property
    def is_mostly_filled(self) -> Mask:
        """Mark the columns that the typical fitted row has a value in."""
        return np.asarray(np.isnan(self.values[self.sample.fitted]).mean(axis=0) < 0.5)

    @cached_property
    def factors(self) -> list[Category]:
        """The categories whose levels are large enough for a coefficient each."""

        def is_factor(category: Category) -> bool:
            if category.column is not None or category.name is POPULATION:
                return True
            rows = np.count_nonzero(category.codes[self.sample.fitted] >= 0)
            return bool(category.size <= min(MOST_LEVELS, max(rows / _ROWS_A_LEVEL, 2)))

        return list(filter(is_factor, self.categories))

    @cached_property
    def fences(self) -> Floats:
        """Each column's least and greatest transformed value as a predictor, (2, p)."""
        ends = np.array([[-1.0], [1.0]]).repeat(len(self.columns), axis=1)
        for position, column in enumerate(self.columns):
            if column.is_modelled:
                ends[:, position] = column.transform(quantiles(column.measured, _BULK))
            if len(column.usual):
                usual = column.transform(column.usual)
                ends[0, position] = min(ends[0, position], usual.min())
                ends[1, position] = max(ends[1, position], usual.max())
        ends = ends.clip(-_FARTHEST_BULK, _FARTHEST_BULK)
        return ends + np.outer([-_REACH, _REACH], np.maximum(ends[1] - ends[0], 1))

    @cached_property
    def is_closed(self) -> Mask:
        """Mark the cells that are parts of a row whose composition has the sum that most rows have."""
        is_part = np.array([name in self.roles.composition for name in self.names])
        totals = np.nansum(self.typed[:, is_part], axis=1)
        adds_up = np.isclose(totals, np.median(totals), rtol=SLACK, atol=0)
        return np.outer(adds_up & (adds_up.mean() > 0.5), is_part)

    def without(self, predictors: list[int], targets: list[int]) -> "Measurements":
        """The columns at `predictors` predict no other, and nothing predicts those at `targets`."""
        columns = list(self.columns)
        is_free = self.is_free.copy()
        is_free[predictors] = False
        for position in targets:
            columns[position] = replace(columns[position], usual=np.empty(0), measured=np.empty(0))
        categories = [
            category for category in self.categories if category.column is None or is_free[category.column]
        ]
        return replace(self, columns=columns, is_free=is_free, categories=categories)

    def transformed(self, rows: Positions | slice) -> Floats:
        pairs = zip(self.columns, self.values.T, strict=True)
        return np.array([column.transform(cells[rows]) for column, cells in pairs]).T

    def points(self, columns: Positions | list[int]) -> Floats:
        """Return some transformed columns, less any point mass: a zero among amounts is always ordinary."""
        points = np.empty((len(self.values), len(columns)), order="F")
        for line, position in zip(points.T, columns, strict=True):
            line[:] = self.columns[position].transform(self.measured(position))
        return points

    def measured(self, position: int, rows: Positions | slice = slice(None)) -> Floats:
        """Return a column's values, with NaN for those that are ordinary in any row."""
        column = self.columns[position]
        values = self.values[:, position][rows]
        return np.where(column.is_usual(values), np.nan, values) if len(column.usual) else values

    def is_mostly_usual(self, position: int) -> bool:
        """Whether a column's other values are rare events beside its point mass, as hourly rain is."""
        values = self.values[:, position][self.sample.fitted]
        return bool(np.mean(self.columns[position].is_usual(values)) > MOSTLY_USUAL)

    def as_predictors(self, transformed: Floats, hidden: Mask | None = None) -> Floats:
        predictors = np.minimum(np.maximum(transformed, self.fences[0]), self.fences[1])
        if hidden is not None:
            predictors[hidden] = np.nan
        for position in self.zero_masses:  # These may stand for missing values, and so suggest nothing.
            predictors[
                transformed[:, position] == self.columns[position].transform(np.zeros(1)), position
            ] = np.nan
        predictors[:, ~self.is_free] = 0
        return predictors

    @cached_property
    def texts(self) -> dict[Hashable, TypedCells]:
        """What was typed in the cells that are no plain numbers."""
        return typed_cells(self.table)

    @cached_property
    def clocks(self) -> dict[Hashable, pd.Series]:
        """The cells of each column of durations, as typed."""
        columns = (self.table[name] for name in self.names if name in self.table)
        return {column.name: typed_text(column).texts for column in columns if is_written_as_clock(column)}

    def typed_text(self, row: int, column: int) -> str | None:
        texts = self.texts.get(self.names[column])
        return None if texts is None else texts.text(row)

    def cell_text(self, row: int, column: int) -> str:
        """773, <50 or 0:32:05."""
        value = self.typed.item(row, column)
        if self.names[column] in self.clocks and np.isfinite(value):
            return str(self.clocks[self.names[column]].iloc[row])
        return self.typed_text(row, column) or as_typed(value)

    def quote(self, row: int, column: int) -> str:
        return f"{self.spoken[column]} is {self.cell_text(row, column)}"


def measure(
    table: pd.DataFrame,
    reference: pd.DataFrame | None,
    roles: Roles,
    parameters: Parameters,
    errors: Mask,
    phases: list[Category],
) -> Measurements:
    """Fit on `reference` if there is one, or else on the rows of `table` that are no known `errors`.

    `phases` are the rows' places in the calendar, which may explain zeros.
    """
    typed = cleaning.numbers(table, reference, roles)
    labelled = cleaning.labelled_categories(table, reference, roles)
    is_trusted = ~errors if reference is None else np.arange(len(typed)) >= len(table)
    named = list(zip(roles.measurements, typed.T, strict=True))
    named += [(category.name, category.codes.astype(float)) for category in labelled]
    random_keys = random_keys_of(named, parameters.seed)
    clean = cleaning.cleaned(
        typed, random_keys, labelled + phases, roles.measurements, parameters.may_guess("angles")
    )
    sample = take_sample(clean.values, random_keys, is_trusted)
    known = clean.values[sample.fitted]
    order = np.lexsort((np.array([str(name) for name in roles.measurements]), column_keys(known)))
    values = clean.values.T[order].T
    places = np.argsort(order).tolist()
    columns = [describe(known[:, j], zero_is_usual=j in clean.zero_masses) for j in order.tolist()]
    numeric = (
        of_numbers(roles.measurements[order[j]], j, column, values[:, j])
        for j, column in enumerate(columns if len(columns) <= MOST_COLUMNS else [])
    )
    return Measurements(
        table=table,
        reference=reference,
        roles=roles,
        parameters=parameters,
        order=order,
        typed=typed.T[order].T,
        values=values,
        unusable=clean.unusable.T[order].T,
        circles={places[j]: circle for j, circle in clean.circles.items()},
        zero_masses=[places[j] for j in clean.zero_masses],
        is_trusted=is_trusted,
        random_keys=random_keys,
        sample=sample,
        columns=columns,
        is_free=np.ones(len(columns), dtype=bool),
        categories=[*labelled, *filter(None, numeric)],
    )

"""Every column's regression on the rest of the row."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import robust_sd
from analysis.screening.designs.design import Design
from analysis.screening.predictors.column import by_steps
from analysis.screening.predictors.levels import by_level
from analysis.screening.predictors.place import by_nearby
from analysis.screening.predictors.prediction import (
    ON_THE_MAP,
    OTHER_ROWS,
    Prediction,
    Predictor,
    Source,
    Test,
    rows_with_same,
)
from analysis.screening.predictors.row.choice import (
    chosen_terms,
    main_source,
    telling_categories,
    telling_neighbours,
)
from analysis.screening.predictors.row.regression import Regression, fit_regression
from analysis.screening.predictors.row.terms import LINE, Hint, Layout, Terms
from analysis.screening.predictors.time import as_hints, by_trend
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.normal import Normal

TEST = Test("cell", 0.6)
FEWEST_ROWS = 8  # fewer cannot both fit a slope and test against it
_FEWEST_VALUES = 3  # of a column, for a centre and a spread with one left out
_SOURCE_ROWS = 200  # are enough to tell which terms matter most
# Set on real tables.
_SUSPECT_TRUST = 1e-6
_LEAST_FIRST_SD = 0.05
_PREDICTED = 0.93  # of a column's SD; a row that leaves more has next to no say
_EXTRAPOLATION_ERROR = 0.15  # of its length
_MOST_HINTING = 4  # categories of small levels; the finest are kept, as a stem tells more than its plot


@dataclass(frozen=True)
class _ColumnFit:
    """One column's regression on its `chosen` terms.

    `shifts` and `stretches` turn a fitted row's centre and spread into those with that row left out. Their
    last entries serve the rows that were not fitted.
    """

    chosen: Positions
    regression: Regression
    shifts: Floats
    stretches: Floats
    as_fitted: Prediction


def _extrapolation(fit: _ColumnFit, terms: Terms, position: int, centres: Floats) -> Floats:
    """Return how far to move the `centres` of the rows that have a predictor past its fence.

    Nothing shows how a relation goes on past the bulk, so anything from level to straight on is accepted.
    """
    coefficients = fit.regression.centre.coefficients[: len(fit.chosen)]
    straight_on = coefficients @ terms.beyond[fit.chosen]
    residuals = np.nan_to_num(terms.transformed[terms.far, position] - centres[terms.far])
    return np.asarray(np.clip(residuals, np.minimum(straight_on, 0), np.maximum(straight_on, 0)))


@dataclass(frozen=True)
class RowModel:
    layout: Layout
    normal: Normal
    hints: list[list[Hint]]  # by column
    columns: dict[int, _ColumnFit]

    def predict(self, rows: Positions, hidden: Mask | None) -> list[Prediction]:
        data = self.layout.data
        terms = Terms(self.layout, self.normal, rows, hidden)
        places = data.sample.place[rows]
        predictions = by_steps(data, rows)
        for position, fit in self.columns.items():
            hints = self.hints[position]
            column_terms = terms.for_column(position, fit.chosen, hints)
            added = terms.added_variances(position, hints)
            centres, variances = fit.regression.predict(column_terms, added)
            centres = centres + fit.shifts[places]
            spreads = (np.sqrt(variances) * fit.stretches[places]).astype(np.float32)
            if hidden is None and len(terms.far):  # a row with a culprit has lost that credit
                moves = _extrapolation(fit, terms, position, centres)
                centres[terms.far] += moves
                spreads[terms.far] = np.hypot(spreads[terms.far], _EXTRAPOLATION_ERROR * moves)
            predictions.append(replace(fit.as_fitted, rows=rows, centres=centres, spreads=spreads))
        return predictions

    @property
    def categories(self) -> list[Hashable]:
        """The columns of labels on which some measurement depends."""
        data = self.layout.data
        sources = {fit.as_fitted.source for fit in self.columns.values()}
        factors = [data.factors[number].name for number in self.layout.categories]
        names = [category.name for category in data.labelled]
        return [name for name in names if name in factors or rows_with_same(name) in sources]

    @property
    def uses_the_map(self) -> bool:
        return any(hint.prediction.source == ON_THE_MAP for hints in self.hints for hint in hints)

    @property
    def predictor(self) -> Predictor:
        data = self.layout.data
        fitted = data.sample.fitted
        as_fitted = by_steps(data, fitted) + [fit.as_fitted for fit in self.columns.values()]
        return Predictor(TEST, self.predict, fitted, as_fitted=as_fitted, is_joint=True, has_odds=True)


def _by_time(data: Measurements, design: Design) -> list[Prediction]:
    if design.fitted_time is not None:
        return as_hints(design.fitted_time)
    if design.axis is not None and data.reference is None:
        return [by_trend(data, design.axis, position) for position in data.modelled]
    return []


def _by_small_levels(data: Measurements, design: Design) -> list[Prediction]:
    """Replicates give none: a pair would blame each other."""
    in_the_model = [category.name for category in data.factors]
    if design.fitted_time is not None:
        in_the_model += design.fitted_time.parts
    categories = [category for category in data.labelled if category.name not in in_the_model]
    replicated = [] if design.replicates is None else design.replicates.columns
    positions = [position for position in data.modelled if position not in replicated]
    predictions = [
        by_level(data, category, position)
        for category in categories[-_MOST_HINTING:]
        for position in positions
    ]
    return [prediction for prediction in predictions if prediction is not None]


def hints_of(data: Measurements, design: Design) -> list[list[Hint]]:
    """What the designs suggest for each column."""
    predictions = _by_time(data, design) + by_nearby(data, design.place) + _by_small_levels(data, design)
    hints: list[list[Hint]] = [[] for _ in data.columns]
    for prediction in predictions:
        hints[prediction.column].append(Hint.of(data, prediction))
    return hints


@dataclass(frozen=True)
class _Training:
    """What the columns' regressions share. Arrays are by fitted row and column."""

    layout: Layout
    normal: Normal
    terms: Terms
    errors: Floats  # given the rest of the row, under `normal`
    is_observed: Mask
    is_suspect: Mask
    categories: list[list[int]]  # by column: the factors that affect it

    @classmethod
    def of(cls, data: Measurements, is_suspect: Mask, start: Normal | None) -> "_Training":
        fitted = data.sample.fitted
        transformed = data.transformed(fitted)
        predictors = data.as_predictors(transformed, is_suspect)
        normal = Normal.of(predictors, start)
        errors = np.where(data.is_free & ~is_suspect, normal.view(predictors).errors, transformed)
        measured = np.array([data.measured(position, fitted) for position in range(len(data.columns))]).T
        is_observed = ~np.isnan(measured)
        is_observed &= [column.is_modelled for column in data.columns]
        is_clean = is_observed & ~is_suspect
        clean_errors = np.where(is_clean, errors, np.nan)
        clean_values = np.where(is_clean, transformed, np.nan)
        categories = telling_categories(data, clean_errors, clean_values)
        layout = Layout.of(data, sorted(set().union(*categories)))
        terms = Terms(layout, normal, fitted, is_suspect)
        return cls(layout, normal, terms, errors, is_observed, is_suspect, categories)


def _sources(
    data: Measurements, fit: Regression, terms: Floats, families: Positions, target: Floats, hints: list[Hint]
) -> list[Source]:
    """Return the main source, and then any neighbours that have a part beside it."""
    error_sd = robust_sd(target - fit.centre.left_out)
    is_predicted = error_sd < _PREDICTED * robust_sd(target)
    if not is_predicted:
        return [Source(OTHER_ROWS)]
    stride = 1 + len(target) // _SOURCE_ROWS
    parts = terms[:, ::stride] * fit.centre.coefficients[:, None]
    main = main_source(data, parts, families, hints)
    neighbours = telling_neighbours(parts, hints, error_sd)
    return [main, *(source for source in neighbours if source.name != main.name)]


def _fit_column(training: _Training, position: int, hints: list[Hint], weights: Floats | None) -> _ColumnFit:
    """Start from the `weights` of an earlier fit, if there is one."""
    layout = training.layout
    data = layout.data
    is_observed = training.is_observed[:, position]
    rows = slice(None) if is_observed.all() else is_observed  # a slice copies nothing
    target = training.terms.transformed[rows, position]
    errors = training.errors[rows, position]
    added = training.terms.added_variances(position, hints)[rows]
    if weights is None:
        first_sd = max(robust_sd(errors), _LEAST_FIRST_SD)
        weights = training.normal.weights[rows] / (first_sd**2 + added)

    categories = training.categories[position]
    chosen = chosen_terms(layout, training.terms.all[:, rows], position, categories, errors, target)
    if len(target) < FEWEST_ROWS:
        chosen = chosen[:1]  # the intercept
    terms = training.terms.for_column(position, chosen, hints)[:, rows]
    families = np.concatenate([layout.families[chosen], np.full(2 * len(hints), LINE)])
    trust = np.where(training.is_suspect[rows, position], _SUSPECT_TRUST, 1)
    fit = fit_regression(terms.astype(float), families, target, trust, added, weights)

    fitted = data.sample.fitted
    centres, variances = fit.predict(terms, added)
    shifts = np.zeros(len(fitted) + 1, np.float32)
    shifts[:-1][rows] = fit.centre.left_out - centres
    stretches = np.full(len(fitted) + 1, fit.stretch)
    stretches[:-1][rows] *= np.sqrt(fit.variances / variances)

    left_out_centres = np.full(len(fitted), np.nan)
    left_out_centres[rows] = fit.centre.left_out
    left_out_spreads = np.full(len(fitted), np.nan)
    left_out_spreads[rows] = np.sqrt(fit.variances) * fit.stretch
    source, *neighbours = _sources(data, fit, terms, families, target, hints)
    as_fitted = Prediction(
        column=position,
        rows=fitted,
        centres=left_out_centres,
        spreads=left_out_spreads,
        df=fit.df,
        source=source.name,
        scale=data.columns[position].transform,
        is_alone=source.is_alone,
        neighbours=tuple(neighbours),
    )
    return _ColumnFit(chosen, fit, shifts, stretches, as_fitted)


def fit_rows(
    data: Measurements, hints: list[list[Hint]], is_suspect: Mask, earlier: RowModel | None = None
) -> RowModel:
    """Fit each column. Suspect cells predict no others and have next to no weight."""
    training = _Training.of(data, is_suspect, start=None if earlier is None else earlier.normal)
    columns = {}
    for position in np.flatnonzero(training.is_observed.sum(axis=0) >= _FEWEST_VALUES).tolist():
        weights = None if earlier is None else earlier.columns[position].regression.weights
        columns[position] = _fit_column(training, position, hints[position], weights)
    return RowModel(training.layout, training.normal, hints, columns)

"""Recognising the table's design, step by step. Each step may refine the measurements for the next."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import find_name
from analysis.methods.regression.family import Family
from analysis.screening.designs.components import Components, fit_components
from analysis.screening.designs.equations.equation import Equation
from analysis.screening.designs.equations.logarithms import Logarithm
from analysis.screening.designs.equations.search import find_equations
from analysis.screening.designs.place import Place, take_place
from analysis.screening.designs.populations.joint import Joint, fit_jointly
from analysis.screening.designs.populations.splits import Populations
from analysis.screening.designs.replicates import Replicates, find_replicates, sample_by_level
from analysis.screening.designs.time.design import TimeDesign, find_time_design
from analysis.screening.designs.time.month_days import MonthDays, find_month_days
from analysis.screening.table import scales
from analysis.screening.table.measurements import Measurements
from analysis.tables.columns.times import TimeAxis

_SEVERAL_COLUMNS = 8  # from which a low-rank fit stands in for a robust distance that lacks rows


@dataclass(frozen=True)
class Design:
    equations: list[Equation]
    axis: TimeAxis | None  # the best one, whether or not any column is followed along it
    time: TimeDesign | None
    month_days: MonthDays | None
    replicates: Replicates | None
    populations: Populations | None
    joint: Joint | None
    components: Components | None  # for a table with many columns
    place: Place | None

    @property
    def fitted_time(self) -> TimeDesign | None:
        """The time, if the rows that are fitted on have a place in it."""
        return self.time if self.time is not None and self.time.has_training_rows else None

    @property
    def trending(self) -> list[int]:
        return [] if self.fitted_time is None else self.fitted_time.trending

    def sample_labels(self, data: Measurements) -> list[Hashable]:
        """The columns of labels that name the samples, if these have replicates."""
        factors = [] if self.replicates is None else self.replicates.factors
        return [name for name in factors if name in data.roles.left_out]


def is_beyond_predictors(data: Measurements, equation: Equation) -> bool:
    """Whether the `equation` gives the response, but the named predictors lack one of its inputs."""
    *inputs, derived = (data.names[position] for position in equation.columns)
    if derived != data.roles.response or not data.parameters.predictors:
        return False
    named = {find_name(name, data.table.columns, "column") for name in data.parameters.predictors}
    return not named.issuperset(inputs)


def redundant_column(data: Measurements, equation: Equation) -> int:
    """That is the derived one, unless it is a logarithm that the user has chosen as the response."""
    is_chosen = isinstance(equation, Logarithm) and data.names[equation.derived] == data.roles.response
    return equation.columns.item(0) if is_chosen else equation.derived


def _without_derived(data: Measurements, equations: list[Equation], family: Family | None) -> Measurements:
    """An equation checks its derived column, which needs a prediction only where a row lacks an input.

    The response of a linear model needs one too, if the user's predictors do not fix it.
    """
    redundant = [redundant_column(data, equation) for equation in equations]
    checked = []
    for equation, position in zip(equations, redundant, strict=True):
        lacks_input = np.isnan(equation.suggested(data.values)) & ~np.isnan(data.values[:, equation.derived])
        is_part = data.names[equation.derived] in data.roles.composition  # its ratios are tested too
        is_regressed = family == Family.GAUSSIAN and is_beyond_predictors(data, equation)
        if not (lacks_input.any() or is_part or (is_regressed and position == equation.derived)):
            checked.append(position)
    return data.without(redundant, checked)


def recognise(
    data: Measurements, axes: list[TimeAxis], family: Family | None = None
) -> tuple[Measurements, Design]:
    data, place = take_place(data)
    equations = find_equations(data)
    data = _without_derived(data, equations, family)
    untransformed = data.columns
    may_transform = data.parameters.transform
    if may_transform:
        data = replace(data, columns=list(map(scales.by_margin, untransformed)))

    month_days = find_month_days(axes[0], data) if axes else None
    if month_days is not None:
        data = replace(data, categories=[*data.categories, month_days.category])
    time = find_time_design(axes, data, month_days)
    if time is not None:  # The number of a series is a label, and no measurement.
        numbers = [position for position, name in enumerate(data.names) if name in time.series_names]
        data = data.without(numbers, numbers)
        untransformed = [data.columns[j] if j in numbers else plain for j, plain in enumerate(untransformed)]
    fitted_time = time if time is not None and time.has_training_rows else None
    replicates = find_replicates(data, [] if fitted_time is None else fitted_time.parts)
    if replicates is not None and fitted_time is None:
        data = replace(data, sample=sample_by_level(replicates, data))

    populations = None
    joint = None
    if not data.is_wide and len(data.sample.fitted):
        if may_transform:
            logged = [equation.columns.item(0) for equation in equations if isinstance(equation, Logarithm)]
            data = replace(data, columns=scales.given_the_rest(data, logged))
        if fitted_time is not None:
            data = fitted_time.on_own_scales(data, untransformed)
        data, populations, joint = fit_jointly(data, fitted_time)
    # Trends that bend each in its own way are no mixture of a few patterns. A response still needs those.
    is_left_to_time = data.is_wide and fitted_time is not None and fitted_time.is_mostly_trend
    has_many_columns = data.is_wide or (joint is None and len(data.continuous) >= _SEVERAL_COLUMNS)
    components = None
    if has_many_columns and not (is_left_to_time and data.roles.response is None):
        data, components = fit_components(data, untransformed)
    return data, Design(
        equations=equations,
        axis=next(iter(axes), None),
        time=time,
        month_days=month_days,
        replicates=replicates,
        populations=populations,
        joint=joint,
        components=components,
        place=place,
    )

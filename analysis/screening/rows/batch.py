"""Is the batch as a whole off its reference, in some column's level or spread?"""

from collections.abc import Hashable

import numpy as np

from analysis.methods.batch import FEWEST_ROWS, Difference, compare_batch, design_effect
from analysis.screening.designs.design import Design
from analysis.screening.inference.evidence import BatchOffset, Evidence, Shift
from analysis.screening.predictors.prediction import Test
from analysis.screening.table.categories import Category
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import SMALLEST_P
from analysis.tables.columns.roles import group_labels

_SHARE = 0.2


def strata_of(data: Measurements, telling: list[Hashable]) -> Category | None:
    """The category within which rows are compared, so that another mix of its levels is no shift."""
    for category in data.labelled:
        batch_codes = category.codes[: data.rows]
        reference_codes = category.codes[data.rows :]
        is_shared = np.isin(batch_codes, reference_codes).mean() > 0.5
        if data.roles.groups or (category.name in telling and is_shared):
            return category
    return None


def _offset(data: Measurements, difference: Difference, strata: Category | None) -> BatchOffset:
    if difference.group is None or strata is None:
        return BatchOffset(difference.is_spread, difference.reference_sd)
    first_of_level = int(np.argmax(strata.codes + 1 == difference.group))
    row = data.table.iloc[[first_of_level]]
    level = group_labels(row, data.roles.groups or [strata.name]).iloc[0]
    return BatchOffset(difference.is_spread, difference.reference_sd, strata.name, level)


def batch(data: Measurements, telling: list[Hashable], design: Design) -> Evidence | None:
    """`telling` are the categories on which some measurement depends.

    The trending columns are left to the tests in time: any one stretch of them differs from the rest.
    """
    if data.reference is None or min(data.rows, len(data.reference)) < FEWEST_ROWS:
        return None
    if any(data.table[name].isna().all() for name in data.roles.times[:1] if name in data.table):
        return None  # The rows have lost a wrong date, and the level of a log depends on that.
    strata = strata_of(data, telling)
    in_batch = np.arange(len(data.values)) < data.rows
    groups = np.zeros(len(in_batch), dtype=int) if strata is None else strata.codes + 1
    tested = [
        position for position in np.flatnonzero(data.is_free).tolist() if position not in design.trending
    ]
    times = np.empty(0) if design.axis is None else design.axis.values[data.rows :]
    history = data.rows + np.argsort(times, kind="stable")  # empty unless the batch continues a log
    shifts = []
    for position in tested:
        level = data.parameters.level * _SHARE / len(tested)
        values = data.values[:, position]
        effect = design_effect(values[history], groups[history], data.rows) if len(history) else 1
        for difference in compare_batch(values, in_batch, groups, level, effect):
            shift = Shift(
                column=data.names[position],
                start=None,
                size=difference.size,
                p_value=max(difference.p_value * len(tested), SMALLEST_P),
                change=_offset(data, difference, strata),
            )
            shifts.append(shift)
    return Evidence(Test("batch", _SHARE), None, shifts=shifts)

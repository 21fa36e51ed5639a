"""Is the batch as a whole off its reference, in some column's level or spread?"""

from collections.abc import Hashable

import numpy as np

from analysis.methods.batch import FEWEST_ROWS, Difference, compare_batch
from analysis.phrases import number
from analysis.screening.judge.evidence import Evidence, Shift
from analysis.screening.predictors.prediction import Test
from analysis.screening.table.categories import Category
from analysis.screening.table.measurements import Measurements
from analysis.screening.thresholds import SMALLEST_P
from analysis.tables.columns.roles import group_labels

_SHARE = 0.2


def _strata(data: Measurements, telling: list[Hashable]) -> Category | None:
    """The category within which rows are compared, so that another mix of its levels is no shift."""
    for category in data.labelled:
        is_shared = np.isin(category.codes[: data.rows], category.codes[data.rows :]).mean() > 0.5
        if data.roles.groups or (category.name in telling and is_shared):
            return category
    return None


def _sentence(data: Measurements, position: int, found: Difference, strata: Category | None) -> str:
    name, where = data.spoken[position], "across the batch"
    if found.group is not None and strata is not None:
        row = data.table.iloc[[int(np.argmax(strata.codes + 1 == found.group))]]
        where = f"where {strata.name} is {group_labels(row, data.roles.groups or [strata.name]).iloc[0]}"
    if found.is_spread:
        ratio = (
            f": its SD is {number(found.size, 2)} times the reference's" if np.isfinite(found.size) else ""
        )
        return f"{name} varies {'more' if found.size > 1 else 'less'} {where}{ratio}."
    size, sd = abs(found.size), found.reference_sd
    way, side = ("high", "above") if found.size > 0 else ("low", "below")
    in_sds = f", or {number(size / sd, 2)} of its SDs" if sd else ""
    return f"{name} is {way} {where}: {number(size, 2)} {side} the reference{in_sds}."


def batch(data: Measurements, telling: list[Hashable]) -> Evidence | None:
    """`telling` are the categories on which some measurement depends."""
    if data.reference is None or min(data.rows, len(data.reference)) < FEWEST_ROWS:
        return None
    strata, in_batch = _strata(data, telling), np.arange(len(data.values)) < data.rows
    groups = np.zeros(len(in_batch), dtype=int) if strata is None else strata.codes + 1
    tested = np.flatnonzero(data.is_free).tolist()
    shifts = [
        Shift(
            data.names[j],
            None,
            found.size,
            max(found.p_value * len(tested), SMALLEST_P),
            _sentence(data, j, found, strata),
        )
        for j in tested
        for found in compare_batch(
            data.values[:, j], in_batch, groups, data.parameters.level * _SHARE / len(tested)
        )
    ]
    method = (
        "Each column's level and spread in the batch were compared with the reference's by normal-scores "
        f"rank tests{'' if strata is None else f' within each {strata.name}'}, with a Bonferroni correction."
    )
    return Evidence(Test("batch", "The batch as a whole", _SHARE, method), None, shifts=shifts)

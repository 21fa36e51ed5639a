"""Which rows to flag: all tests share one false-discovery budget."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.multiple_testing import false_discovery_rates
from analysis.screening.judge.evidence import Evidence, Shift
from analysis.screening.thresholds import SMALLEST_P


@dataclass(frozen=True)
class Decision:
    """By row. `flags` has the rows that each test of rows flags, under the test's name."""

    p_values: Floats
    rates: Floats
    flagged: Mask
    flags: dict[str, Mask]
    shifts: list[Shift]


def _rates(p_values: Floats, original: Positions) -> Floats:
    """Return false-discovery rates, counting the copies of a row as one test."""
    is_copy = (original != np.arange(len(original))) & (p_values == p_values[original])
    rates = false_discovery_rates(np.where(is_copy, np.nan, p_values))
    return np.where(is_copy, rates[original], rates)


def _least(p_values: Floats) -> Floats:
    return np.minimum(np.fmin.reduce(p_values, axis=0, initial=np.nan), 1)


def _single_p_values(p_values: Floats, rates: Floats, wanted: Floats) -> Floats:
    """Return the largest p-value that would be flagged at each of the `wanted` rates."""
    known = rates <= wanted.max(initial=0)
    passed = np.r_[0, np.sort(p_values[known])][np.searchsorted(np.sort(rates[known]), wanted, "right")]
    return np.maximum(passed, wanted / max(len(p_values), 1))


def decide(evidence: list[Evidence], original: Positions, level: float) -> Decision:
    """A row's p-value is the least of its tests', each over its share (Benjamini and Hochberg 1995)."""
    total = sum(each.test.share for each in evidence)
    tests = [(each, each.p_values) for each in evidence if each.p_values is not None]
    charged = np.empty((len(tests), len(original)))
    for line, (each, p_values) in zip(charged, tests, strict=True):
        line[:] = np.maximum(p_values, SMALLEST_P * each.by_row) * total / each.test.share
    by_row = np.array([each.by_row for each, _ in tests], dtype=bool)
    own, together = _least(charged[by_row]), _least(charged[~by_row])

    # A group is one discovery. Counted row by row, it would lower the bar for all the other rows.
    is_together = together <= level
    rates = _rates(np.where(is_together, np.nan, own), original)
    bar = np.max(own[rates <= level], initial=level / max(len(own), 1))
    # So that evidence and p-values sort alike, its rows get the p-value of a single row with that rate.
    p_values = np.fmin(own, together)
    p_values[is_together] = np.fmin(own[is_together], _single_p_values(own, rates, together[is_together]))
    flagged = (rates := np.fmin(rates, together)) <= level
    flags = (charged <= np.where(by_row, bar, level)[:, None]) & flagged
    return Decision(
        p_values,
        rates,
        flagged,
        {each.test.name: own for (each, _), own in zip(tests, flags, strict=True)},
        [
            shift
            for each in evidence
            for shift in each.shifts
            if shift.p_value * total / each.test.share <= level
        ],
    )

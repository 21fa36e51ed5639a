"""A new row has a zero only where its reference had them.

The fits take a frequent zero for ordinary in any row, but one shop's Sundays excuse no other shop or day.
"""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from analysis.phrases import listing
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.schedules import WEEK
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.screening.table.columns import are_few
from analysis.tables.columns.roles import group_labels

_FEWEST_WEEKS = 4  # to show what a weekday is like
_FAR_FROM_ZERO = 3  # SDs, as on a control chart


def _occasions(fields: Fields, series: list[Hashable], time: Hashable) -> pd.Index:
    """Label each row by its weekday and its series."""
    weekdays = pd.Index(np.floor(fields.times[time].values) % WEEK).astype("str")
    return weekdays + pd.Index(group_labels(fields.table, series)).str.casefold() if series else weekdays


def _zero_as_before(name: Hashable, alike: pd.DataFrame, batch: Fields, shared: str) -> Rule:
    """For each new row, `alike` sums up the rows of the reference with which it has the `shared` things."""
    is_far = (alike["min"] > 0) & (alike["mean"] > _FAR_FROM_ZERO * alike["std"])
    is_checked = (is_far & (alike["count"] >= _FEWEST_WEEKS)).to_numpy()

    def fault(row: int) -> Fault:
        rows = f"{alike['count'].iloc[row]:,.0f} rows of the reference with the same {shared}"
        return Fault(f"{batch.quote([name], row)}, unlike in all {rows}")

    row_check = RowCheck(is_checked, is_checked & (batch[name] == 0), fault)
    return Rule(f"{name} is 0 only where the reference has zeros", [name], lambda _: row_check)


def learn_zeros(series: list[Hashable], time: Hashable, reference: Fields, batch: Fields) -> Iterator[Rule]:
    """A few zeros are left to the fits, which find them odd anywhere."""
    for name in reference.numbers:
        zeros = int(np.count_nonzero(reference[name] == 0))
        if (batch[name] == 0).any() and not are_few(zeros, reference.rows + batch.rows):
            by_occasion = pd.Series(reference[name]).groupby(_occasions(reference, series, time))
            alike = by_occasion.agg(["count", "min", "mean", "std"]).reindex(_occasions(batch, series, time))
            yield _zero_as_before(name, alike, batch, listing([*series, "weekday"]))

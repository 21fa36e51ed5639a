"""A frozen feed sends earlier values under a new date. The reference shows how often chance does that."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.phrases import brief_listing
from analysis.screening.inference.evidence import FLAG, LOOK
from analysis.screening.rules.records.dates import when
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.keys import REPEAT
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.roles import group_labels

_FROZEN_P = 0.01  # the most that the chance may be of so many copies among the new rows
_MAY_BE_FROZEN_P = 0.05  # likewise, for them to be worth a look


def _repeated_at_once(firsts: Positions, series: pd.Series, times: Floats) -> Positions:
    """Return the row before each in its series if that has the same values, and else the row itself."""
    rows = pd.Series(np.arange(len(firsts)))
    in_order = rows.iloc[np.argsort(times, kind="stable")]
    by_series = in_order.groupby(series.str.casefold().to_numpy()[in_order])
    before = by_series.shift().fillna(in_order).sort_index().astype(int)
    return np.where(firsts[before] == firsts, before, rows)


def learn_not_frozen(
    series: list[Hashable], time: Hashable, reference: Fields, batch: Fields, both: Fields, is_resent: Mask
) -> Iterator[Rule]:
    """A copy of any earlier row counts. Where chance makes many, a copy of the row just before still does.

    `both` has the batch's times first, but the arrays here have the reference's rows first.
    """
    names = [name for name in reference.numbers if name not in both.parts(time)]
    if not names:
        return
    columns = {name: np.concatenate([reference[name], batch[name]]) for name in names}
    is_measured = 2 * np.isnan(list(columns.values())).sum(axis=0) < len(names)
    firsts = Fields(pd.DataFrame(columns), reference.roles).firsts(names)
    labels = pd.Series("", range(len(firsts)))
    if series:
        labels = pd.concat([group_labels(fields.table, series) for fields in (reference, batch)])
    times = np.roll(both.times[time].values, -batch.rows)

    def rule_on(originals: Positions) -> Rule | None:
        def fault(row: int) -> Fault:
            original = (originals.item(reference.rows + row) + batch.rows) % both.rows  # its place in `both`
            text = f"It repeats the {brief_listing(names)} of {when(both, time, original)} exactly"
            return Fault(f"{text}, as a frozen feed would", REPEAT, names[0])

        is_copy = is_measured & (originals != np.arange(len(originals)))
        known = RowCheck(is_measured[: reference.rows], is_copy[: reference.rows], fault)
        is_checked = is_measured[reference.rows :] & ~is_resent
        new = RowCheck(is_checked, is_checked & is_copy[reference.rows :], fault)
        if not (known.nearly_holds and new.broken):
            return None
        # A new row has twice as many earlier ones to match as the reference's had on average.
        chance = (2 * known.broken + 1) / known.kept
        p_value = bdtrc(new.broken - 1, new.broken + new.kept, chance)
        if p_value >= _MAY_BE_FROZEN_P:
            return None
        tier = FLAG if p_value < _FROZEN_P else LOOK
        sentence = "no row repeats the measurements of an earlier one"
        return Rule(sentence, names, lambda _: new, tier=tier, invalidates=False)

    if rule := rule_on(firsts) or rule_on(_repeated_at_once(firsts, labels, times)):
        yield rule

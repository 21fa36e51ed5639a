"""One number or date is never below another: an end and its start, a whole and its part."""

import re
from collections.abc import Hashable, Iterator

import numpy as np

from analysis.methods.matrix import Floats
from analysis.methods.rounding import cell_steps, decimal_step, relative_step
from analysis.screening.inference.evidence import LOOK
from analysis.screening.rules.records.chance import ends_at_a_wall, few, is_beyond_chance
from analysis.screening.rules.records.fields import MOST_COLUMNS, SEEN_ROWS, Fields
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.names import stem_of, words_of

_OPPOSITES = [
    ("start|begin|from|first|top|entry", "stop|end|finish|to|last|bottom|base|exit"),
    ("t?min|minimum|low|lower|lo|lowest", "t?max|maximum|high|upper|hi|highest"),
    ("net|tare", "gross"),
    ("dry", "wet|fresh"),
]
# Set on real tables.
_FEWEST_VALUES = 6
_FEWEST_PARTS = 90
_LEAST_OVERLAP = 0.05
_NOISE = 1e-12
_MOST_RULES = 12  # more are the steps of one ladder, such as a growth curve


def as_term(name: Hashable) -> str:
    """A column as a check spells it."""
    return str(name) if re.fullmatch(r"[^\W\d][\w.]*", str(name)) else f"`{name}`"


def _rounding(*pair: Floats) -> Floats:
    """How far equal amounts can differ, where one column has fewer digits than the other."""
    one, other = (
        cell_steps(column, np.array(decimal_step(column)), np.array(relative_step(column))) for column in pair
    )
    return np.asarray(np.maximum(one, other) / 2 * (one != other))


def _at_least(high: Hashable, low: Hashable, are_dates: bool) -> Rule:
    def check(fields: Fields) -> RowCheck:
        margins = fields[high] - fields[low]
        allowance = _NOISE * np.abs(fields[low]) + (0 if are_dates else _rounding(fields[high], fields[low]))

        def fault(row: int) -> Fault:
            side = "before" if are_dates else "below"
            return Fault(f"{fields.quote([high], row)}, {side} {low} ({fields.text(low, row)})")

        return RowCheck(~np.isnan(margins), margins < -allowance, fault)

    sentence = f"{high} is {'no earlier than' if are_dates else 'at least'} {low}"
    entry = (None, "checks", f"{as_term(high)} >= {as_term(low)}")
    return Rule(sentence, [high, low], check, [entry], contrast="unlike in")


def _are_opposites(high: Hashable, low: Hashable) -> bool:
    """As from_cm and to_cm are: the names differ in just such a pair of words."""
    highs = set(words_of(high).split())
    lows = set(words_of(low).split())
    ends = " ".join(lows - highs), " ".join(highs - lows)
    return any(all(map(re.fullmatch, pair, ends)) for pair in _OPPOSITES)


def _is_a_part(highs: Floats, lows: Floats) -> bool:
    """Whether `lows` reach up to `highs` and stop there, in small rows and large ones alike.

    Two columns that only start at the same zero, or a yes or no beside a count, do not.
    """
    is_positive = (lows > 0) & (highs > 0)
    highs = highs[is_positive]
    lows = lows[is_positive]
    if len(lows) < _FEWEST_PARTS or len(np.unique(lows)) < _FEWEST_VALUES:
        return False
    by_chance = np.searchsorted(np.sort(highs), lows).mean()
    broken = np.count_nonzero(highs < lows)
    if by_chance < _LEAST_OVERLAP * len(lows) or not is_beyond_chance(by_chance, broken):
        return False
    is_large = highs >= np.median(highs)
    return ends_at_a_wall(1 - lows / highs) and ends_at_a_wall(1 - lows[is_large] / highs[is_large], broken=0)


def _among(fields: Fields, names: list[Hashable], are_dates: bool) -> Iterator[Rule]:
    seen = np.array([fields[name][:: fields.rows // SEEN_ROWS + 1] for name in names])
    below = np.array([np.count_nonzero(values < seen, axis=1) for values in seen])
    is_above = (below <= few(seen.shape[1])) & is_beyond_chance(below.T / 2, below)
    is_implied = is_above @ is_above  # where a is at least b, and b at least c, of a and c
    pairs = np.argwhere(is_above).tolist()
    is_named = np.zeros_like(is_above)
    for high, low in pairs:
        if _are_opposites(names[high], names[low]) and len(np.unique(seen[low])) >= _FEWEST_VALUES:
            is_between = is_above[high] & is_above[:, low]  # as a day's close lies between its low and high
            is_named[high, low] = True
            is_named[high, is_between] = True
            is_named[is_between, low] = True
    for high, low in pairs:
        rule = _at_least(names[high], names[low], are_dates)
        if not is_named[high, low] and is_implied[high, low]:
            continue
        if not is_named[high, low] and not are_dates:
            # The columns of two years or two areas are peers, and neither is a part of the other.
            if stem_of(names[high]) == stem_of(names[low]) or not _is_a_part(seen[high], seen[low]):
                continue
            # A part is all of its whole now and then. A price that is usually the lower one is not.
            wholes = np.count_nonzero((seen[high] == seen[low]) & (seen[low] > 0))
            if wholes <= below[high, low]:
                rule = rule._replace(tier=LOOK)
        if rule.on(fields).nearly_holds:
            yield rule


def learn_orders(fields: Fields) -> Iterator[Rule]:
    dates = [name for name in fields.times if fields.holds_dates(name)]
    for names, are_dates in ((dates, True), (fields.numbers[:MOST_COLUMNS], False)):
        rules = list(_among(fields, names, are_dates)) if len(names) > 1 else []
        if len(rules) <= _MOST_RULES:
            yield from rules

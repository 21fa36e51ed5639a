"""No two rows have the same id or key, and none is a copy of another."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, islice

import numpy as np
import pandas as pd

from analysis.methods.matrix import Floats, Positions
from analysis.phrases import count, listing
from analysis.screening.inference.entry_errors import EntryError
from analysis.screening.inference.evidence import FLAG, LOOK, NOTE
from analysis.screening.rules.records.chance import FEWEST_ROWS, few, is_beyond_chance
from analysis.screening.rules.records.fields import MOST_COLUMNS, SEEN_ROWS, Fields
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.screening.thresholds import FEWEST_TO_COMPLETE
from analysis.tables.columns.kinds import DATES, LONG_CODE, NAMING
from analysis.tables.columns.names import says_id, says_label

REPEAT = EntryError("a repeat")
_MOST_FACTORS = 8
_MOST_IN_A_KEY = 3
_MOST_TRIED = 4
# Set on real tables.
_LEAST_SHARED = 0.2  # of the rows, that repeat a key without one of its columns
_LEAST_FILLED = 0.5  # of all combinations, in a key without an id
_COPY = 1e-3  # the most that the chance may be for any two rows to agree so, were the columns independent
_COPY_WITH_ID = 0.05  # an id that agrees too leaves little doubt, since ids are made to tell rows apart

Identify = Callable[[Fields, Hashable], pd.Series]  # a column's cells, in the form in which keys are compared


def _keys(fields: Fields, names: Sequence[Hashable], identify: Identify) -> pd.DataFrame:
    return pd.DataFrame({place: identify(fields, name).array for place, name in enumerate(names)})


def _first_rows(keys: pd.DataFrame) -> Positions:
    """For each row, the first one with the same key."""
    codes = keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
    return np.unique(codes, return_index=True)[1][codes]


def as_typed(fields: Fields, name: Hashable) -> pd.Series:
    texts = fields.as_typed(name).texts
    return texts.mask(texts == "")


def unique(names: Sequence[Hashable], identify: Identify | None = None) -> Rule:
    """The first row with a key keeps the rule, and later ones break it. By default, values are compared."""

    def check(fields: Fields) -> RowCheck:
        if identify is None:
            firsts = fields.firsts(names)
            is_checked = ~np.any([np.isnan(fields[name]) for name in names], axis=0)
        else:
            keys = _keys(fields, names, identify)
            firsts = _first_rows(keys)
            is_checked = keys.notna().all(axis="columns").to_numpy()
        quote = fields.quote if identify is None else fields.quote_as_typed

        def fault(row: int) -> Fault:
            first = firsts.item(row)
            cells = fields.table.iloc[[row, first]].astype("str").fillna("")
            how = ", which it repeats in full" if (cells.iloc[0] == cells.iloc[1]).all() else ""
            if len(names) == 1:
                return Fault(f"{quote(names, row)}, as in {fields.row_name(first)}{how}", REPEAT, names[0])
            key = ", ".join(fields.text(name, row) for name in names)
            text = f"It has the same {listing(names)} ({key}) as {fields.row_name(first)}{how}"
            return Fault(text, REPEAT, names[0])

        return RowCheck(is_checked, is_checked & (firsts != np.arange(fields.rows)), fault)

    sentence = f"{names[0]} is unique" if len(names) == 1 else f"{listing(names)} are unique together"
    entry = (names[0], "unique", True) if len(names) == 1 else (None, "key", list(names))
    return Rule(sentence, names, check, [entry], invalidates=False)


def new_to(reference: Fields, names: Sequence[Hashable], identify: Identify) -> Rule:
    """No row has a key that the `reference` has."""

    def check(fields: Fields) -> RowCheck:
        keys = _keys(fields, names, identify)
        both = pd.concat([_keys(reference, names, identify), keys], ignore_index=True)
        is_taken = _first_rows(both)[reference.rows :] < reference.rows
        is_checked = keys.notna().all(axis="columns").to_numpy()

        def fault(row: int) -> Fault:
            return Fault(
                f"{fields.quote_as_typed(names, row)}, as in a row of the reference", REPEAT, names[0]
            )

        return RowCheck(is_checked, is_checked & is_taken, fault)

    return Rule(f"no row has the {listing(names)} of one in the reference", names, check, invalidates=False)


def is_a_key(rule: Rule) -> bool:
    return any(setting in ("unique", "key") for _, setting, _ in rule.entries)


def _repeats(firsts: Positions) -> int:
    return int(np.count_nonzero(firsts != np.arange(len(firsts))))


def _agreement(values: Floats) -> float:
    """The chance that two rows have the same value."""
    seen = values[:: len(values) // SEEN_ROWS + 1] if len(values) > 10 * SEEN_ROWS else values
    counts = np.unique(seen, return_counts=True)[1]
    return float(counts @ (counts - 1.0)) / max(len(seen) * (len(seen) - 1), 1)


def _ids(fields: Fields) -> list[Hashable]:
    named = (name for name, why in fields.roles.left_out.items() if why in NAMING or name == fields.roles.id)
    return [name for name in named if name in fields.table]


def _holds_codes(fields: Fields, name: Hashable) -> bool:
    """Such as S-17, and not the names of people, places or products."""
    cells = fields.table[name].dropna().iloc[:FEWEST_ROWS].astype("str")
    return says_id(name) or bool(cells.str.contains(r"^\S*\d\S*$").all())


def _single_key(fields: Fields) -> Rule | None:
    # A hash names no row, but is a key all the same.
    hashes = (name for name, why in fields.roles.left_out.items() if why == LONG_CODE and says_id(name))
    name = next(hashes, fields.roles.id)
    if name not in fields.table or len(fields.parts(name)) > 1:
        return None
    key = unique([name])
    row_check = key.on(fields)
    if not row_check.nearly_holds:
        return None
    if name in fields.times:  # Events share a date by chance, but the lines of a regular log do not.
        steps = np.diff(np.unique(fields[name][row_check.is_checked]))
        usual = np.median(steps)
        return key if np.mean(np.abs(steps - usual) <= 0.15 * usual) > 0.75 else None
    if _holds_codes(fields, name):
        return key
    return key._replace(tier=LOOK) if says_label(name) else None  # two people or places may share a name


def _is_a_counter(values: Floats) -> bool:
    """Whole numbers that lie close together, as those of visits or doses do."""
    levels = np.unique(values[np.isfinite(values)])
    return (
        len(levels) > 1
        and not (levels % 1).any()
        and (len(levels) <= FEWEST_ROWS or np.ptp(levels) < 2 * len(levels))
    )


def _likely_keys(fields: Fields) -> Iterator[tuple[Sequence[Hashable], float]]:
    """Yield columns whose values seldom repeat in the first rows, and how many repeats chance would give."""
    head = slice(SEEN_ROWS)
    counted = (name for name in fields.numbers[:MOST_COLUMNS] if _is_a_counter(fields[name][head]))
    dated = (name for name, why in fields.roles.left_out.items() if why == DATES and name in fields.table)
    timed = (part for name in fields.times for part in fields.parts(name))
    names = list(dict.fromkeys([*fields.categories[: _MOST_FACTORS // 2], *timed, *dated, *counted]))
    chances = {name: _agreement(fields[name]) for name in names[:_MOST_FACTORS]}
    for size in range(2, _MOST_IN_A_KEY + 1):
        for key in combinations(chances, size):
            expected = math.comb(fields.rows, 2) * math.prod(chances[name] for name in key)
            if not is_beyond_chance(expected, 0) or expected >= 2 * fields.rows:
                continue
            if _repeats(fields.firsts(key, head)) <= few(min(fields.rows, SEEN_ROWS)):
                yield key, expected


def _completed(key: Rule, fields: Fields) -> Rule:
    """Add a category that tells all the repeats apart, as sex does for the few names that both sexes have."""
    longer = (
        unique([*key.columns, name]) for name in fields.categories[:_MOST_FACTORS] if name not in key.columns
    )
    return next((rule for rule in longer if not rule.on(fields).broken), key)


def _compound_key(fields: Fields) -> Rule | None:
    """The fewest columns whose values would often meet by chance, and next to never do."""
    for names_of_key, expected in islice(_likely_keys(fields), _MOST_TRIED):
        grid = math.prod(len(pd.unique(fields[name])) for name in names_of_key)
        if fields.rows < _LEAST_FILLED * grid and not any(map(says_label, names_of_key)):
            continue
        # Each column must matter. Where the others nearly make a key alone, it parts a few rows by luck.
        others = combinations(names_of_key, len(names_of_key) - 1)
        if any(_repeats(fields.firsts(rest)) < _LEAST_SHARED * fields.rows for rest in others):
            continue
        key = unique(names_of_key)
        row_check = key.on(fields)
        if row_check.nearly_holds and is_beyond_chance(expected / 2, row_check.broken):
            return _completed(key, fields) if row_check.broken >= FEWEST_TO_COMPLETE else key
    return None


def _no_copy(names: list[Hashable], ids: list[Hashable]) -> Rule:
    def check(fields: Fields) -> RowCheck:
        firsts = fields.firsts(names)
        is_checked = 2 * sum(np.isnan(fields[name]).astype(np.int16) for name in names) < len(names)

        def fault(row: int) -> Fault:
            first = firsts.item(row)
            differing = [name for name in ids if fields.text(name, row) != fields.text(name, first)]
            how = f"in all but {listing(differing)}" if differing else "in full"
            return Fault(f"It repeats {fields.row_name(first)} {how}", REPEAT, [*ids, *names][0])

        return RowCheck(np.asarray(is_checked), is_checked & (firsts != np.arange(fields.rows)), fault)

    return Rule("no row repeats another", [*ids, *names], check, invalidates=False)


def _as_one(copies: RowCheck, fields: Fields) -> RowCheck:
    first = int(copies.is_broken.argmax())
    original = fields.firsts(list(fields.table)).item(first)
    how_many = count(copies.broken, "row repeats", "rows repeat")
    text = f"{how_many} an earlier one, as {fields.row_name(first)} does {fields.row_name(original)}"
    fault = Fault(text, column=fields.table.columns[0], in_doubt=True)
    return copies._replace(fault=lambda _: fault)


def _chance_to_agree(values: Floats, copies: Positions) -> float:
    """Rows of common values, such as zeros, agree more easily than most."""
    chance = _agreement(values)
    if not len(copies):
        return chance
    copied = values[copies[len(copies) // 2]]
    alike = np.count_nonzero(np.isnan(values) if np.isnan(copied) else values == copied)
    return max(chance, (alike - 2) / len(values), 1 / len(values))


def _telling(fields: Fields, names: list[Hashable], copies: Positions) -> list[Hashable]:
    """A number that a row has in several columns, as the zeros of a dry day, can agree only once."""
    if not len(copies):
        return names
    row = copies[len(copies) // 2]
    by_value = {fields[name][row]: name for name in names if name in fields.numbers}
    return [name for name in names if name not in fields.numbers or name in by_value.values()]


def _copies(fields: Fields) -> Rule | None:
    ids = _ids(fields)
    names = [name for name in fields.table if name not in ids]
    if len(names) < 3:
        return None
    rule = _no_copy(names, ids)
    row_check = rule.on(fields)
    copies = np.flatnonzero(row_check.is_broken)
    telling = _telling(fields, names[:MOST_COLUMNS], copies)
    chances = {name: _chance_to_agree(fields[name], copies) for name in telling}
    chance = math.comb(fields.rows, 2) * math.prod(chances.values())
    if not row_check.nearly_holds:  # Among so many copies, one by chance would change nothing.
        chance /= max(len(copies), 1)
    has_id = any(map(says_id, names))
    if chance > (_COPY_WITH_ID if has_id else _COPY) or row_check.kept < FEWEST_ROWS:
        return None
    if len(copies):  # Columns that follow from each other agree together. Then so do many rows in just some.
        for left_out in sorted(chances, key=chances.__getitem__)[:2]:
            others = [name for name in names if name != left_out]
            if _repeats(fields.firsts(others)) > 1.5 * len(copies) + 1:
                is_a_record = has_id and any(map(fields.is_date, names)) and row_check.nearly_holds
                return rule._replace(tier=LOOK) if is_a_record else None
    whole = _no_copy([*ids, *names], [])
    if row_check.nearly_holds:
        # With no id and no date, nothing says that two like rows are one and the same thing.
        is_sure = ids or has_id or any(map(fields.is_date, names))
        # And two products with different names may well be alike.
        if len(copies) and whole.on(fields).broken < len(copies):
            is_sure = any(name in fields.times or _holds_codes(fields, name) for name in ids)
        return rule._replace(tier=FLAG if is_sure else LOOK)
    if whole.on(fields).nearly_holds:
        return whole
    return whole._replace(check=lambda fields: _as_one(whole.on(fields), fields), tier=NOTE)


def learn_keys(fields: Fields) -> Iterator[Rule]:
    single = _single_key(fields)
    compound = None if single and fields.rows > 10 * SEEN_ROWS else _compound_key(fields)
    yield from filter(None, (single, compound, _copies(fields)))

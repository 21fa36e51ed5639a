"""Recognising a long table: which column names the analyte, which the sample, and which holds the value."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.matrix import Positions
from analysis.screening.table.categories import crossed, of_labels
from analysis.tables.columns.names import says_label, words_of
from analysis.tables.columns.roles import Roles, group_labels, matched

_ANALYTE = re.compile(
    r"(?:.* )?(?:analyte?|param(?:eter|ètre|etro)?|parámetro|determinand|variable|element|compound"
    r"|constituent|substance|chemical|pollutant|characteristic|metabolite|(?:bio)?marker|gene|assay"
    r"|measurand|measure(?:ment)?|metric|indicator|messgröße)(?: ?(?:name|code|cd|id|type))?"
)
_PERHAPS_ANALYTE = re.compile(r"(?:.* )?(?:target|test|property)(?: ?(?:name|code|cd|id))?")  # everyday words
_VALUE = re.compile(
    r"(?:.* )?(?:value|result|conc(?:entration)?|(?:mess)?wert|ergebnis|valeur|valor|aval|c[tq])"
)
_UNIT = re.compile(r"(?:.* )?(?:units?|uom|einheit|unité|unidad)(?: .*)?")
_UNIT_SYMBOL = re.compile(r".*[/%°µμ^].*|\S{1,5}")  # unlike the name of a business unit
_ABOUT_THE_RESULT = re.compile(
    r"\b(?:limits?|l?lo[dqr]|[mi]?dl|m?rl|[pe]ql|dilution|dil|df|uncertainty|unc|error|r?sd|se|recovery"
    r"|qualifiers?|qual|flags?|ref(?:erence)?|nachweisgrenze|bestimmungsgrenze)\b"
)
_MOST_MEASUREMENTS = 8  # a table with more, those about the result aside, has its analytes in columns
_FEWEST_RESULTS = 8  # of the typical analyte; fewer are better tested by the spread that all analytes share
MOST_ANALYTES = 1_000  # likewise past this, where a fit for each would take minutes
_UNLIKE_SCALES = 10  # levels whose sizes and spreads differ so many times are different quantities
_AGREEMENT = 0.9  # the share of lines on which a column that describes a sample or an analyte agrees with it
_LEAST_SHARED = 1.5  # analytes to a sample
_LEAST_KEPT = 0.7  # of a sample's analytes, by a further column that splits samples
_MOST_REPEATS = 6  # results of one analyte in one sample; more are no replicates, but a site's many samples
_LEAST_FILLED = 0.7  # of the cells of samples by analytes, where no name says what they are
_SEEN_ROWS = 50_000


@dataclass(frozen=True)
class LongLayout:
    """`sample` is empty if nothing tells which lines belong together.

    `of_sample` are the columns that hold one value for each sample, and `measured` those to be tested.
    """

    analyte: Hashable
    value: Hashable
    unit: Hashable | None
    sample: list[Hashable]
    of_sample: list[Hashable]
    measured: list[Hashable]


def _codes(column: pd.Series) -> Positions:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # lists and the like
        return np.arange(len(column))


def _follows(codes: Positions, key: Positions) -> bool:
    """Whether lines that share a `key` nearly always share their `codes`."""
    keys = len(pd.unique(key))
    disagreements = crossed(key, codes).max() + 1 - keys
    return bool(disagreements <= (1 - _AGREEMENT) * min(len(key) - keys, 2 * keys))


def _may_say_analyte(name: Hashable) -> bool:
    return any(pattern.fullmatch(words_of(name)) for pattern in (_ANALYTE, _PERHAPS_ANALYTE))


def _is_about_the_result(name: Hashable, column: pd.Series) -> bool:
    if _ABOUT_THE_RESULT.search(words_of(name)) or _UNIT.fullmatch(words_of(name)):
        return True
    return column.dtype.kind in "fiu" and bool((column.diff().iloc[1:] == 1).all())  # a line's number


def _are_unlike(values: pd.Series, analytes: Positions) -> bool:
    """Whether the levels hold different quantities. Counts of one thing can differ as much."""
    if (values.dropna().astype(float) % 1 == 0).all():
        return False
    rows = np.random.default_rng(0).permutation(len(values))[:_SEEN_ROWS]
    quartiles = values.iloc[rows].astype(float).groupby(analytes[rows]).quantile(np.array([0.25, 0.5, 0.75]))
    low, middle, high = quartiles.to_numpy().reshape(-1, 3).T
    ends = [sizes[sizes > 0] for sizes in (np.abs(middle), high - low)]
    return all(len(sizes) and sizes.max() >= _UNLIKE_SCALES * sizes.min() for sizes in ends)


class _Samples(NamedTuple):
    """The lines' samples by some columns, and how many different `pairs` of sample and analyte that makes."""

    columns: list[Hashable]
    codes: Positions
    pairs: int

    @property
    def size(self) -> int:
        return int(self.codes.max()) + 1

    def split_by(self, name: Hashable, column: Positions, analytes: Positions) -> "_Samples":
        codes = crossed(self.codes, column)
        return _Samples([*self.columns, name], codes, int(crossed(codes, analytes).max()) + 1)


def _find_samples(codes: dict[Hashable, Positions], analytes: Positions) -> _Samples:
    """Add columns while they tell repeated results apart, and leave a sample's analytes together."""
    lines = len(analytes)
    samples = _Samples([], np.zeros(lines, np.intp), len(pd.unique(analytes)))
    fewest_analytes = _LEAST_SHARED
    while samples.pairs < _AGREEMENT * lines:
        splits = (
            samples.split_by(name, codes[name], analytes) for name in codes if name not in samples.columns
        )
        useful = [
            split
            for split in splits
            if _AGREEMENT * split.pairs > samples.pairs and split.pairs >= fewest_analytes * split.size
        ]
        if not useful:
            break
        samples = max(useful, key=lambda split: (split.pairs, -split.size))
        fewest_analytes = max(_LEAST_SHARED, _LEAST_KEPT * samples.pairs / samples.size)
    return samples if samples.pairs * _MOST_REPEATS >= lines else _Samples([], np.arange(lines), lines)


def _is_grid(samples: _Samples, analytes: int) -> bool:
    """Whether one column names the samples, and most have one line for each analyte."""
    is_filled = samples.pairs >= _LEAST_FILLED * samples.size * analytes
    return len(samples.columns) == 1 and is_filled and samples.pairs >= _AGREEMENT * len(samples.codes)


def _are_units_of(units: pd.Series, analytes: Positions) -> bool:
    if not _follows(_codes(units), analytes):
        return False
    symbols = [_UNIT_SYMBOL.fullmatch(str(unit)) is not None for unit in units.dropna().unique()]
    return len(symbols) > 1 and 2 * sum(symbols) > len(symbols)


def _layout(table: pd.DataFrame, roles: Roles, analyte: Hashable, value: Hashable) -> LongLayout | None:
    analytes = of_labels(analyte, group_labels(table, [analyte])).codes
    sizes = np.bincount(analytes[analytes >= 0])
    if not 1 < len(sizes) <= MOST_ANALYTES or np.median(sizes) < _FEWEST_RESULTS:
        return None
    others = [name for name in [*roles.left_out, *roles.measurements] if name not in (analyte, value)]
    others = [name for name in others if name in table]  # labels first, so that a sample goes by its name
    unit = next((name for name in others if name in roles.left_out and _UNIT.fullmatch(words_of(name))), None)
    is_hinted = _PERHAPS_ANALYTE.fullmatch(words_of(analyte)) is not None
    is_named = (
        _ANALYTE.fullmatch(words_of(analyte)) is not None
        or (is_hinted and _VALUE.fullmatch(words_of(value)) is not None)
        or (unit is not None and _are_units_of(table[unit], analytes))
    )
    if not (is_named or is_hinted or (not says_label(analyte) and _are_unlike(table[value], analytes))):
        return None

    codes = {name: _codes(table[name]) for name in others if not _is_about_the_result(name, table[name])}
    codes = {name: column for name, column in codes.items() if not _follows(column, analytes)}
    samples = _find_samples(codes, analytes)
    sample = samples.columns
    of_sample = [name for name, column in codes.items() if _follows(column, samples.codes)]
    numbers = [name for name in codes if name in roles.measurements and name not in roles.times]
    if numbers and (not sample or not set(numbers) <= set(of_sample)):
        return None  # a second measurement varies from line to line
    if set(numbers) & set(sample) and samples.pairs < _AGREEMENT * len(table):
        return None  # its values only repeat by chance
    if not is_named and (set(sample) <= set(roles.times) or not _is_grid(samples, len(sizes))):
        return None  # several series of one quantity, plain groups, or a list of events
    return LongLayout(analyte, value, unit, sample, of_sample, [name for name in numbers if [name] != sample])


def long_layout(
    table: pd.DataFrame, roles: Roles, reference: pd.DataFrame | None = None
) -> LongLayout | None:
    """Return the layout of a long table, or None for any other.

    An analyte's column is told by its name, by units that go with it, or by levels of quite unlike scales.
    """
    labels = [*roles.groups, *roles.categories]
    if roles.groups and roles.time is not None:  # the user has said that each group is a series
        labels = list(filter(_may_say_analyte, labels))
    labels = [name for name in labels if not _UNIT.fullmatch(words_of(name))]
    if roles.response is not None or not labels or len(roles.measurements) > 2 * _MOST_MEASUREMENTS:
        return None
    numbers = [name for name in roles.measurements if not _is_about_the_result(name, table[name])]
    if not 0 < len(numbers) <= _MOST_MEASUREMENTS:
        return None
    if reference is not None:  # a new batch may be a single sample, which shows no layout by itself
        reference = matched(reference, table)
        labels = [name for name in labels if name in reference]
        table = pd.concat([table[reference.columns], reference], ignore_index=True)
        if not set(roles.measurements) <= set(table.columns):
            return None
    seen = table.head(_SEEN_ROWS)
    distinct = {name: seen[name].nunique() for name in numbers}
    value = max(numbers, key=lambda name: (bool(_VALUE.fullmatch(words_of(name))), distinct[name]))
    if any(distinct[name] > _AGREEMENT * len(seen) for name in numbers if name != value):
        return None  # a second measurement varies from line to line
    # Where an analyte has both a name and a code, the name reads better.
    labels.sort(key=lambda name: (not _may_say_analyte(name), says_label(name)))
    return next(filter(None, (_layout(table, roles, analyte, value) for analyte in labels)), None)

"""Columns that only mean something together: the two coordinates of a place, and the parts of a whole."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, find_name
from analysis.parameters import Parameters
from analysis.tables.columns.names import words_of
from analysis.tables.columns.roles import Coordinates, Roles

_DEGREES = (r"\b(?:decimal ?)?(?:longitude?|long?|lng)\b", r"\b(?:decimal ?)?(?:latitude?|latitud|lat)\b")
_GRID = tuple(
    rf"\b(?:{word}|{axis} ?(?:coo(?:rd(?:inate)?)?|utm)|(?:coord(?:inate)?|utm|point) ?[{axis}{word[0]}])\b"
    for word, axis in (("easting", "x"), ("northing", "y"))
)
_NO_PLACE = re.compile(r"\b(?:delta|diff|change|sd|std|err|error|accuracy|min|mins|minutes|sec|seconds)\b")
_MOSTLY = 0.8  # of the rows must fit; the others may be slips
_WHOLES = (1, 100, 1000, 1e6)  # shares, per cent, per mille, ppm
SLACK = 0.015  # of the whole: rounding, and what an analysis misses
_STEADIER = 0.3  # the sum must vary less than this share of what its most varied part does
_SEEN_ROWS, _MOST_SEARCHED = 300, 100
FEWEST_PARTS = 3  # two have one ratio, which either of them fixes


def _some_rows(table: pd.DataFrame, names: list[Hashable]) -> np.ndarray:
    return table[names].iloc[:: 1 + len(table) // _SEEN_ROWS].astype(float).to_numpy()


def _pair(names: list[Hashable], patterns: tuple[str, ...]) -> list[Hashable]:
    """The two names that differ only in their axis. Pickup and drop-off would leave the place in doubt."""
    xs, ys = (
        {re.sub(pattern, "", words_of(name)): name for name in names if re.search(pattern, words_of(name))}
        for pattern in patterns
    )
    if len(xs) == len(ys) == 1 and not _NO_PLACE.search(" ".join([*xs, *ys])):
        return [*xs.values(), *ys.values()]
    shared = [rest for rest in xs if rest in ys and not _NO_PLACE.search(rest)]
    return [xs[shared[0]], ys[shared[0]]] if len(shared) == 1 else []


def _coordinates(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> Coordinates | None:
    predictors = [find_name(name, table.columns, "column") for name in parameters.predictors or []]
    named, taken = parameters.coordinates, (roles.response, roles.time, *roles.groups, *predictors)
    names = [name for name in table.columns if table[name].dtype.kind in "fiu" and name not in taken]
    if named is not None:
        asked = list(dict.fromkeys(find_name(name, table.columns, "column") for name in named))
        if len(asked) != 2 or not set(asked) <= set(names):
            raise InputError("coordinates must name two columns of numbers that have no other role: X,Y.")
        names = asked
    if pair := _pair(names, _DEGREES):
        x, y = _some_rows(table, pair).T
        if ((np.abs(x) <= 360) & (np.abs(y) <= 90)).sum() >= max(_MOSTLY * np.isfinite(x + y).sum(), 1):
            return Coordinates(pair[0], pair[1], are_degrees=True)
    pair = _pair(names, _GRID) or (names if named else [])
    return Coordinates(pair[0], pair[1], are_degrees=False) if pair else None


def _closed_run(table: pd.DataFrame, names: list[Hashable]) -> list[Hashable]:
    """The neighbouring columns that come nearest to adding up to a whole."""
    values = _some_rows(table, names)
    values = np.where(np.isfinite(values), values, 0)
    sums, spreads = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1), np.ptp(_middle(values), axis=0)
    best, least = [], SLACK
    for start in np.flatnonzero(spreads[: 1 - FEWEST_PARTS]).tolist():
        ends = _middle(sums[:, start + 1 :] - sums[:, [start]])
        misses = np.abs(ends[..., None] / _WHOLES - 1).max(axis=0).min(axis=1)
        is_steady = np.ptp(ends, axis=0) < _STEADIER * np.maximum.accumulate(spreads[start:])
        for stop in start + 1 + np.flatnonzero(is_steady & (misses < least)):
            parts, miss = values[:, start:stop], misses[stop - start - 1]
            is_mixed = np.mean((parts > 0).sum(axis=1) >= FEWEST_PARTS) > _MOSTLY  # unlike dummy columns
            if is_mixed and _middle(parts).min() >= 0 and miss < least:
                best, least = names[start:stop], miss - 1e-9
    return best


def _middle(values: np.ndarray) -> np.ndarray:
    return np.quantile(values, [(1 - _MOSTLY) / 2, (1 + _MOSTLY) / 2], axis=0)


def _composition(table: pd.DataFrame, names: list[Hashable], named: list[str] | None) -> list[Hashable]:
    if named is None:
        return (
            _closed_run(table, names) if len(table) and FEWEST_PARTS <= len(names) <= _MOST_SEARCHED else []
        )
    parts = list(dict.fromkeys(find_name(name, names, "analysed column") for name in named))
    if len(parts) < FEWEST_PARTS:
        raise InputError(f"composition must name at least {FEWEST_PARTS} different parts.")
    return parts


def with_places_and_parts(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> Roles:
    """Add the coordinates and the composition that `parameters` name, or else those that are plain."""
    place = _coordinates(table, roles, parameters)
    amounts = [name for name in roles.measurements if place is None or name not in place.names]
    return replace(roles, coordinates=place, composition=_composition(table, amounts, parameters.composition))

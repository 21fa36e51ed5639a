"""What a column is, as far as its own name and values show."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.tables.columns import names
from analysis.tables.columns.calendar_parts import YEARS, Part
from analysis.tables.columns.dates import is_clock, mostly_dates, steps_evenly
from analysis.tables.columns.levels import are_numbered_levels
from analysis.tables.columns.spelling import is_number
from analysis.tables.read.grid import quoted
from analysis.tables.typed import origin_of

_SAMPLE = 1000
_CODE = re.compile(rf"0\d+|\d{{{names.EXACT_DIGITS + 1},}}")
_PART_OF_A_DATE = "is part of a date"
_ELAPSED = "is the time of each row"
DATES = "holds dates or times"
LONG_CODE = "is a long code"
FREE_TEXT = "is free text"
_RESTARTING = "counts up and starts again"
_GROUP_NUMBER = "numbers groups of rows"
LINK = "is a web address"
RUNNING_NUMBER = "is a running number"
NAMING = ("is an id", RUNNING_NUMBER, "numbers the rows", LONG_CODE)  # of columns that are ids
INDEXES = (_RESTARTING, _GROUP_NUMBER)  # of columns that lay the table out, as the ages of a life table do
_URL = re.compile(r"(?:https?|ftp)://|www\.|/\S+/", re.IGNORECASE)
_HASH = re.compile(r"(?=.*\d\D+\d)(?=.*[a-zA-Z])(?:[0-9a-fA-F-]{16,}|[a-zA-Z0-9+/=]{20,})")  # or a UUID
_BRACKETED = re.compile(r"[(\[{].*,.*[)\]}]")  # a pair of coordinates or a list, which is no name
_LONGEST_TITLE = 60  # characters, on average

# A counter that restarts, such as each patient's visits.
_FEWEST_RESTARTS = 4
_LEAST_RISING = 0.4  # of its steps; a random count rises by one less often
_LEAST_REGULAR = 0.95  # of its steps rise by one or restart; the others may be errors
_LONGEST_TAIL = 3  # the upper half's range over the lower half's: 1 for a clock, and 3 if half drop out early
_FEWEST_RANKS = 20  # so many consecutive whole numbers hardly come without ties by chance
_AXIS_STARTS = (3, 100)  # consecutive numbers that start here are a quantity, such as the ages 20 to 39
_MOST_TIES = 0.05  # for each pair of consecutive numbers; measurements have 0.5 or more
_FEWEST_RUN_TOGETHER = 30  # different amounts all end below 60 once in four million columns
_FEWEST_ENDINGS = 4  # with fewer, they may be prices that are rounded to 50
_MOST_CODES_A_ROW = 0.25  # different values; amounts under a name such as sales_region repeat less
_LEAST_LONG_NUMBER = 1000  # counts as large as this seldom repeat
_MOST_LEVELS_A_ROW = 0.75  # with more, too few rows share a level for it to tell anything


class IdRank(IntEnum):
    """How well a column would name the rows."""

    NONE = 0
    DATE = 1
    COUNTER = 2
    TITLE = 3
    TEXT = 4
    NAMED = 5


class TimeRank(IntEnum):
    """How well a column would put the rows in order of time."""

    NONE = 0
    ELAPSED = 1
    CLOCK = 2
    YEAR = 3
    DATE = 4


@dataclass(frozen=True)
class Kind:
    """`why_not` says why a column is no measurement, or is empty. A `doubtful` one may yet be a predictor."""

    why_not: str = ""
    is_numeric: bool = True
    id_rank: IdRank = IdRank.NONE
    doubtful: bool = False
    time_rank: TimeRank = TimeRank.NONE

    @property
    def is_time(self) -> bool:
        return self.why_not in (_PART_OF_A_DATE, _ELAPSED)


def kind_of(name: Hashable | None, column: pd.Series, is_first: bool) -> Kind:
    """Judge a column by an even sample of its cells. `name` is None for the columns of a bare array."""
    dtype = column.dtype
    if dtype.kind in "fiu":
        values = column.to_numpy() if isinstance(dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
        return Kind() if name is None else _kind_of_numbers(name, values, is_first)
    if dtype.kind == "b":
        return Kind("is a category (true or false)")
    sample = _sample(column.dropna() if column.hasnans else column)
    if sample.empty:
        return Kind("is empty", is_numeric=False)
    texts = [str(cell).strip() for cell in sample.tolist()]
    is_distinct = len(set(texts)) > 0.9 * len(texts) and 2 * column.count() > len(column)
    declared = origin_of(column).type
    if dtype.kind in "mM" or declared in ("date", "datetime") or mostly_dates(texts):
        time_rank = TimeRank.CLOCK if dtype.kind == "m" or is_clock(sample) else TimeRank.DATE
        names_rows = is_distinct and not names.says_birth(name)
        return Kind(DATES, False, IdRank.DATE if names_rows else IdRank.NONE, time_rank=time_rank)

    numbers = _as_floats(column, sample)
    is_factor = isinstance(dtype, pd.CategoricalDtype) or declared in ("string", "boolean")
    is_code = all(map(str.isdecimal, texts)) and any(map(_CODE.fullmatch, texts))
    if numbers is not None and not is_factor and not is_code and texts[0] not in ("True", "False"):
        return Kind() if name is None else _kind_of_numbers(name, numbers, is_first)
    why_not, rank = _describe_text(name, texts, is_distinct, is_code or is_factor)
    return Kind(why_not, numbers is not None, rank)


def is_category(column: pd.Series, kind: Kind) -> bool:
    """Whether a column that is no measurement sorts the rows into levels that repeat, however many."""
    is_axis = kind.time_rank or (kind.doubtful and kind.why_not not in INDEXES)
    if kind.why_not in ("", LINK) or is_axis or kind.id_rank == IdRank.COUNTER:
        return False
    try:
        return 1 < column.nunique() <= _MOST_LEVELS_A_ROW * column.count()
    except TypeError:  # lists and the like
        return False


def as_part_of_a_date(part: Part, column: pd.Series, kind: Kind) -> Kind:
    """What a column of this `kind` is, given that it is a `part`. Named months stay categories."""
    if not kind.is_numeric:
        return kind
    is_rising = column.is_monotonic_increasing and column.is_unique
    rank = {"year": TimeRank.YEAR, "day of year": TimeRank.ELAPSED}.get(part.unit, kind.time_rank)
    id_rank = IdRank.DATE if is_rising else IdRank.NONE
    return Kind(_PART_OF_A_DATE, True, id_rank, True, rank)


def _sample(column: pd.Series) -> pd.Series:
    if len(column) <= _SAMPLE:
        return column
    return column.iloc[np.sort(np.random.default_rng(0).choice(len(column), _SAMPLE, replace=False))]


def _as_floats(column: pd.Series, sample: pd.Series) -> NDArray[np.float64] | None:
    if column.dtype.kind == "c":
        return None
    try:
        float(sample.iloc[0])
        return column.astype(float).to_numpy()
    except (ValueError, TypeError, OverflowError):
        return None


def _rank_of_id(name: Hashable) -> IdRank:
    """Any name reads better than a precinct's number or a telephone's."""
    return IdRank.COUNTER if names.says_area(name) or names.says_phone(name) else IdRank.NAMED


def _describe_text(name: Hashable, texts: list[str], is_distinct: bool, is_code: bool) -> tuple[str, IdRank]:
    if _mostly(_URL.match, texts):
        return LINK, IdRank.NONE
    if is_distinct and _mostly(_HASH.fullmatch, texts):
        return LONG_CODE, IdRank.NONE
    if names.says_id(name) or (is_distinct and names.says_entity(name)):
        return ("is an id", _rank_of_id(name)) if is_distinct else ("is a code", IdRank.NONE)
    has_numbers = 2 * sum(map(is_number, texts[:50])) >= len(texts[:50])
    if has_numbers and not is_code and not are_numbered_levels(Counter(texts)):
        word = next((text for text in texts if not re.fullmatch(r"[-+]?[\d.]+", text)), None)
        other = f"text such as {quoted(word)}" if word else "other objects (pandas.to_numeric converts them)"
        return f"mixes numbers with {other}", IdRank.NONE
    is_prose = sum(text.count(" ") for text in texts) > 2 * len(texts)
    if is_distinct and not is_prose:
        return "is a label", IdRank.NONE if _mostly(_BRACKETED.fullmatch, texts) else IdRank.TEXT
    if is_prose and 2 * len(set(texts)) > len(texts):
        return FREE_TEXT, IdRank.TITLE if is_distinct and _are_titles(texts) else IdRank.NONE
    return "is a category", IdRank.NONE


def _mostly(matches: Callable[[str], object], texts: list[str]) -> bool:
    seen = texts[:50]
    return 2 * sum(bool(matches(text)) for text in seen) > len(seen)


def _are_titles(texts: list[str]) -> bool:
    """Titles and full names are short, and most of their words have a capital. A remark's do not."""
    initials = [word[0] for text in texts[:50] for word in text.split() if word[0].isalpha()]
    is_short = sum(map(len, texts)) <= _LONGEST_TITLE * len(texts)
    return is_short and 2 * sum(map(str.isupper, initials)) > len(initials)


def _kind_of_numbers(name: Hashable, values: NDArray[np.float64], is_first: bool) -> Kind:
    present = values[~np.isnan(values)] if values.dtype.kind == "f" and np.isnan(values).any() else values
    if not len(present):
        return Kind("is empty", is_numeric=False)
    if names.says_date(name) and present.min() > 10_000:  # a spreadsheet's serial days, 20240131, Unix time
        return Kind(DATES, time_rank=TimeRank.DATE)
    is_elapsed = names.says_time(name) and steps_evenly(present)
    if (names.says_date(name) or is_elapsed) and YEARS[0] <= present.min() < present.max() <= YEARS[1]:
        id_rank = IdRank.DATE if (present[1:] > present[:-1]).all() else IdRank.NONE
        return Kind(_PART_OF_A_DATE, id_rank=id_rank, doubtful=True, time_rank=TimeRank.YEAR)
    kind = _kind_of_whole_numbers(name, values, present, is_first)
    if is_elapsed and not kind.why_not and not _thins_out(present):
        kind = Kind(_ELAPSED, doubtful=True)
    return replace(kind, time_rank=TimeRank.ELAPSED) if is_elapsed else kind


def _thins_out(values: NDArray[np.float64]) -> bool:
    """Sorted durations step evenly too, but have a tail where a clock has none."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return bool(high - middle > _LONGEST_TAIL * (middle - low))


def _kind_of_whole_numbers(
    name: Hashable, values: NDArray[np.float64], present: NDArray[np.float64], is_first: bool
) -> Kind:
    if any((part != np.round(part)).any() for part in (present[:20], present)) or np.isinf(present).any():
        return Kind()
    low = float(present.min())
    high = float(present.max())
    if low == high or (low, high) == (0, 1) or low < 0:
        return Kind()

    is_rising = bool((present[1:] > present[:-1]).all())
    is_running = is_rising and len(present) == len(values) == high - low + 1
    if named := _kind_by_name(name, present, is_first, is_rising, is_running):
        return named
    if is_running and len(values) > 4 and (low <= 1 or (is_first and low > _AXIS_STARTS[1])):
        return Kind(RUNNING_NUMBER, id_rank=IdRank.COUNTER, doubtful=True)
    if is_running and _AXIS_STARTS[0] <= low <= _AXIS_STARTS[1]:
        return Kind()
    if _are_run_together(present, (0, 24), (0, 59)):
        return Kind("is a time of day or a code")
    if _are_run_together(present, YEARS, (1, 53)) or _are_run_together(present // 100, YEARS, (1, 12)):
        return Kind(_PART_OF_A_DATE)
    if _avoids_ties(present[: 10 * _SAMPLE]) and not _has_far_ends(present):
        return Kind("has mostly consecutive numbers", doubtful=True)
    if values.dtype.kind != "f" and low >= 10**12 and len(str(int(low))) == len(str(int(high))):
        return Kind(LONG_CODE, id_rank=IdRank.TEXT, doubtful=True)
    if low <= 1 and _restarts(present[:_SAMPLE].astype(float), low):
        return Kind(_RESTARTING, doubtful=True)
    if low <= 1 and _FEWEST_RANKS <= high < len(present) and _numbers_groups(present - low):
        return Kind(_GROUP_NUMBER, doubtful=True)
    if is_first and names.may_number_things(name) and _are_sorted_numbers(present):
        return Kind(_GROUP_NUMBER, doubtful=True)
    return Kind()


def _are_sorted_numbers(values: NDArray[np.float64]) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() and np.count_nonzero(steps) >= _FEWEST_RANKS)


def _avoids_ties(values: NDArray[np.float64]) -> bool:
    """Whether many values are consecutive and next to none is repeated, as ranks and serial numbers are."""
    gaps = np.diff(np.sort(values))
    consecutive = np.count_nonzero(gaps == 1)
    return bool(consecutive >= _FEWEST_RANKS - 1 and np.count_nonzero(gaps == 0) < _MOST_TIES * consecutive)


def _has_far_ends(values: NDArray[np.float64]) -> bool:
    """A mistyped number in a sequence must still be found, so its column stays a measurement."""
    low, high = np.quantile(values, [1 - _LEAST_REGULAR, _LEAST_REGULAR])
    return bool(np.ptp(values) > 2 * (high - low))


def _are_run_together(values: NDArray[np.float64], units: tuple[int, int], parts: tuple[int, int]) -> bool:
    """Whether the last two digits are `parts` of the others: minutes in 2359, or a week in 201053."""
    if not units[0] <= values.min() // 100 < values.max() // 100 <= units[1]:
        return False
    distinct = np.unique(values[:_SAMPLE])
    last_digits = distinct % 100
    is_varied = len(np.unique(last_digits)) >= _FEWEST_ENDINGS and len(np.unique(distinct // 100)) > 2
    return bool(len(distinct) >= _FEWEST_RUN_TOGETHER and is_varied and _are_within(values % 100, parts))


def _are_within(values: NDArray[np.float64], ends: tuple[int, int]) -> bool:
    return bool(ends[0] <= values.min() and values.max() <= ends[1])


def _numbers_groups(values: NDArray[np.float64]) -> bool:
    """Whether each number from 0 up occurs, and either in order or nearly all equally often."""
    sizes = np.bincount(values.astype(np.intp))
    is_balanced = np.mean(sizes == np.median(sizes)) >= _LEAST_REGULAR
    return bool(sizes.all() and (is_balanced or (np.diff(values) >= 0).all()))


def _restarts(values: NDArray[np.float64], start: float) -> bool:
    """Whether `values` count 1, 2, 3, 1, 2, 1, 2, 3, 4. With only two values they are a category anyway."""
    rises = np.diff(values) == 1
    restarts = values[1:] == start
    is_regular = rises.mean() >= _LEAST_RISING and (rises | restarts).mean() >= _LEAST_REGULAR
    return bool(is_regular and restarts.sum() >= _FEWEST_RESTARTS and (values > start + 1).sum() > 1)


def _numbers_laboratories(name: Hashable, values: NDArray[np.float64], is_first: bool) -> bool:
    """Further to the right, "lab" may head a pupil's marks, which do not repeat evenly. "labor" is work."""
    if not names.says_laboratory(name) or names.words_of(name) == "labor":
        return False
    sizes = np.unique(values, return_counts=True)[1]
    return is_first or bool(sizes.min() > max(sizes.max() / 3, 1))


def _kind_by_name(
    name: Hashable, values: NDArray[np.float64], is_first: bool, is_rising: bool, is_running: bool
) -> Kind | None:
    """What whole numbers are, where the name suggests that they label the rows and the values agree."""
    is_lab = _numbers_laboratories(name, values, is_first)
    is_id = names.says_id(name) or names.says_recorder(name) or names.says_area(name) or is_lab
    is_entity = names.says_entity(name)
    is_counter = names.says_counter(name) and (is_first or is_rising or not names.is_plain_no(name))
    may_be_codes = names.says_category(name) or (
        names.ends_in_number(name) and values.min() >= _LEAST_LONG_NUMBER
    )
    if may_be_codes and not is_id and len(pd.unique(values)) <= _MOST_CODES_A_ROW * len(values):
        return Kind("is a code")
    may_be_id = names.ends_in_id(name) and len(values) >= _FEWEST_RANKS
    if not (is_id or is_entity or is_counter or may_be_id or names.hints_at_counter(name)):
        return None
    distinct = len(values) if is_rising else len(pd.unique(values))
    is_distinct = distinct > 0.9 * len(values)
    is_compact = values.max() - values.min() < 2 * distinct
    if is_id or (is_entity and (is_compact or is_rising)):
        return Kind("is an id", id_rank=_rank_of_id(name)) if is_distinct else Kind("is a code")
    if distinct == len(values) and (is_counter or is_compact):
        return Kind(RUNNING_NUMBER if is_running else "numbers the rows", id_rank=IdRank.COUNTER)
    return Kind("is a code") if may_be_id and is_distinct else None

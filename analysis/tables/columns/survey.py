"""Whether a column of text holds numbers, or else labels, codes or multiple choices."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from analysis.tables.columns.decimal_mark import mark_shown
from analysis.tables.columns.levels import MOST_NUMBERED_LEVELS, are_numbered_levels
from analysis.tables.columns.names import EXACT_DIGITS, says_id, says_label
from analysis.tables.columns.shapes import Shapes, shapes_of
from analysis.tables.read.grid import Cells, Mask

_SAMPLE = 1000
_STRAY_AMONG = 100  # words, among which one number has slipped from another column
_FREE_WORDS = 2  # so many different words may fill any share of a column of numbers
_NUMBERS_A_TYPO = 3
_MOST_CHOICES = 20


def numeric_shapes(name: str, cells: Cells, stored: Mask | None, declared: Mask | None) -> Shapes | None:
    """The shapes of a column of numbers, or None for text and for codes that must keep their spelling."""
    # Prose has as many shapes as cells, so a few stretches of the column turn it away first.
    if len(cells) > 5 * _SAMPLE and declared is None:
        stretches = [
            cells.slice(start, _SAMPLE // 10).combine_chunks()
            for start in range(0, len(cells), len(cells) // 10)
        ]
        numbers, words = _tally(shapes_of(pa.chunked_array([pa.concat_arrays(stretches)])))
        if sum(words[_FREE_WORDS:]) > 2 * numbers + _SAMPLE // 50:
            return None
    shapes = shapes_of(cells, stored, declared)
    if declared is not None and not shapes.numbers:
        return None
    if not _holds_numbers(shapes) or _holds_codes(name, shapes) or _holds_levels(shapes, declared):
        return None
    return shapes


def _holds_levels(shapes: Shapes, declared: Mask | None) -> bool:
    if not any(shapes.is_word) or not all(spelling.is_whole for spelling, _ in shapes.numbers):
        return False
    cells = shapes.cells if declared is None else shapes.cells.filter(~declared)
    counts = pc.value_counts(cells.drop_null())
    if len(counts) > 2 * MOST_NUMBERED_LEVELS:
        return False
    return are_numbered_levels({entry["values"]: entry["counts"] for entry in counts.to_pylist()})


def _tally(shapes: Shapes) -> tuple[int, list[int]]:
    """How many cells are numbers, and how many hold each of the other words, the commonest first."""
    has_sure_number = any(not spelling.may_be_label for spelling, _ in shapes.numbers)
    # 12B is a label as soon as a number. So is 12 B, where no other cell is a number.
    is_label = [
        bool(spelling and spelling.may_be_label and not (has_sure_number and " " in shape))
        for shape, spelling in zip(shapes.shapes, shapes.spellings, strict=True)
    ]
    rows = shapes.where([word or label for word, label in zip(shapes.is_word, is_label, strict=True)])
    numbers = sum(
        count
        for count, spelling, label in zip(shapes.counts, shapes.spellings, is_label, strict=True)
        if spelling and not label
    )
    if not rows.any():
        return numbers, []
    words = pc.value_counts(pc.utf8_lower(shapes.cells.filter(rows))).field("counts")
    return numbers, sorted(words.to_pylist(), reverse=True)


def _holds_numbers(shapes: Shapes) -> bool:
    """Beside the numbers there may be one or two words, however often, and a few typos."""
    numbers, words = _tally(shapes)
    if numbers >= _NUMBERS_A_TYPO * sum(words):
        return True
    if numbers < _NUMBERS_A_TYPO * sum(words[_FREE_WORDS:]) or not numbers:
        return False
    # "<18", "18-65" and ">65" are levels, and so are "M", "F" and a stray 1.
    is_exact = shapes.where([bool(spelling and not spelling.bound) for spelling in shapes.spellings])
    if numbers > sum(words):
        return bool(is_exact.any())
    if numbers == 1 and sum(words) >= _STRAY_AMONG:
        return False
    distinct = pc.count_distinct(shapes.cells.filter(is_exact)).as_py()
    return distinct > min(len(words), _FREE_WORDS) or (len(words) == 1 and distinct == numbers)


def _holds_codes(name: str, shapes: Shapes) -> bool:
    """Whether reading the cells as numbers would lose something: the zeros of 007, or digits of a long id."""
    whole = [(spelling.digits, count) for spelling, count in shapes.numbers if spelling.is_whole]
    total = sum(count for _, count in whole)
    if says_label(name) and any(spelling.may_be_label for spelling, _ in shapes.numbers):
        return True
    if not whole or 2 * total < sum(count for _, count in shapes.numbers):
        return False
    padded = [(len(digits), count) for digits, count in whole if len(digits) > 1 and digits[0] == "0"]
    if says_id(name):
        return bool(padded) or total < len(shapes.codes) or any(len(d) > EXACT_DIGITS for d, _ in whole)
    if len(whole) < len(shapes.numbers):
        return False
    is_fixed_width = bool(padded) and min(padded)[0] == min(len(digits) for digits, _ in whole) > 2
    zero_padded = sum(count for _, count in padded)
    too_long = sum(count for digits, count in whole if len(digits) > EXACT_DIGITS)
    return is_fixed_width or (zero_padded > 1 and 20 * zero_padded > total) or 2 * too_long > total


def without_choices(
    columns: dict[str, Shapes], decimal: str | None, delimiter: str | None
) -> dict[str, Shapes]:
    """Leave out the columns of multiple choices, where "1,3" is not 1.3. A lone such cell is only unread."""
    choices = {name: _choices(shapes) for name, shapes in columns.items()}
    others = [shapes for name, shapes in columns.items() if not choices[name]]
    has_points = decimal == "." if decimal else _have_decimal_points(others, delimiter)
    result = {}
    for name, shapes in columns.items():
        lists = choices[name]
        if not lists or not (has_points or max(map(len, lists)) > 2):
            result[name] = shapes
        elif len(lists) == 1 and shapes.where(["," in shape for shape in shapes.shapes]).sum() == 1:
            result[name] = replace(shapes, shapes=[shape.replace(",", " and ") for shape in shapes.shapes])
    return result


def _have_decimal_points(columns: list[Shapes], delimiter: str | None) -> bool:
    """Beside decimal commas, or between semicolons, 1.234 has thousands and a lone 9.74 is a typo."""
    marks = [mark_shown(shapes, delimiter) for shapes in columns]
    has_commas = marks.count(",") >= marks.count(".") and ("," in marks or delimiter == ";")
    return not has_commas and any(shapes.has_points for shapes in columns)


def _choices(shapes: Shapes) -> list[list[int]]:
    """The different lists in a column of small whole numbers, if all its commas could part such choices."""
    has_comma = ["," in shape for shape in shapes.shapes]
    if not any(has_comma):
        return []
    with_digits = [shape for shape in shapes.shapes if re.search(r"\d", shape)]
    if shapes.has_points or not all(re.fullmatch(r"(?:0|99?)(?:, ?99?)*", shape) for shape in with_digits):
        return []
    texts = pc.unique(shapes.cells.filter(shapes.where(has_comma))).to_pylist()
    lists = [[int(part) for part in re.findall(r"\d+", text)] for text in texts]
    are_choices = all(len(set(parts)) == len(parts) > 1 and max(parts) <= _MOST_CHOICES for parts in lists)
    # Decimals such as 1,2 and 1,7 end in digits that no cell opens with, and 2,1 is as likely.
    singles = shapes.cells.filter(shapes.where([shape.isdecimal() for shape in shapes.shapes]))
    known = {int(text) for text in pc.unique(singles).to_pylist()} | {parts[0] for parts in lists if parts}
    chosen = {part for parts in lists for part in parts[1:]}
    are_in_order = len(lists) > 1 and all(parts == sorted(parts) for parts in lists)
    return lists if are_choices and (are_in_order or 2 * len(chosen & known) > len(chosen)) else []

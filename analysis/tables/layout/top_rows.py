"""What the top rows of a grid look like: titles, labels or samples."""

import re
from collections import Counter
from itertools import groupby, pairwise

from analysis.tables.columns.spelling import is_number, means_missing
from analysis.tables.read.grid import Grid

TOP_ROWS = 200
YEAR = re.compile(r"(?:19|20)\d\d")
_PLAIN = re.compile(r"\d+(?:[.,]\d+)?")


class TopRows:
    """The top rows, and what each of them looks like beside the others."""

    def __init__(self, grid: Grid, missing: list[str]) -> None:
        self.rows = grid.rows(range(min(len(grid), max(30, min(TOP_ROWS, 20_000 // len(grid.columns))))))
        self.row_numbers = grid.row_numbers
        self.is_number = [[is_number(cell) for cell in row] for row in self.rows]
        # The lower of the rows with numbers show best what the table is like: a preamble may have some too.
        with_numbers = [position for position, numbers in enumerate(self.is_number) if any(numbers)]
        typical = with_numbers[len(with_numbers) // 3 :] or list(range(len(self.rows)))
        columns = range(len(grid.columns))
        self.used = self._used_columns(typical)
        self._declared = {word.lower() for word in missing}
        self._stand_ins = [self._recurring_words(j, with_numbers) for j in columns]
        numeric = [j for j in columns if sum(self.is_number[i][j] - self._is_word(i, j) for i in typical) > 0]
        self.numeric = [j for j in numeric if j in self.used] or numeric
        self._widths = grid.widths
        self._typical = typical

    def _used_columns(self, typical: list[int]) -> list[int]:
        """The columns that the samples fill. Beyond an empty one, a half-filled one is a block of its own."""
        shares = [
            sum(bool(self.rows[i][j]) for i in typical) / len(typical) for j in range(len(self.rows[0]))
        ]
        runs = [
            list(run) for is_filled, run in groupby(range(len(shares)), lambda j: shares[j] > 0) if is_filled
        ]
        fullest = max(shares)
        return [
            j for run in runs if max(shares[j] for j in run) >= 0.8 * fullest for j in run if shares[j] > 0.25
        ]

    def _recurring_words(self, j: int, with_numbers: list[int]) -> set[str]:
        """The one or two words, such as MM, that take the place of a column's numbers again and again."""
        if not any(self.is_number[i][j] for i in with_numbers):
            return set()
        below = range(with_numbers[0], len(self.rows))
        words = Counter(
            self.rows[i][j] for i in below if not self.is_number[i][j] and not self.follows_gap(i)
        )
        # A header that comes again is the same row again, and a sample is not.
        return {
            word
            for word, times in words.most_common(2)
            if 3 * times > len(below) > 5 or len({tuple(row) for row in self.rows if row[j] == word}) > 1
        }

    def _is_word(self, i: int, j: int) -> bool:
        cell = self.rows[i][j]
        is_gap = not cell or cell in self._stand_ins[j] or cell.lower() in self._declared
        return not is_gap and not self.is_number[i][j] and not means_missing(cell)

    def has_usual_width(self, i: int) -> bool:
        return self._widths is None or self._widths[i] <= self._widths[self._typical].max()

    def lacks_label(self, i: int) -> bool:
        """Whether a row is empty in a column of text that all the samples fill."""
        labels = (j for j in self.used if j not in self.numeric and not self.rows[i][j])
        return any(all(self.rows[other][j] for other in self._typical) for j in labels)

    def over_numbers(self, i: int) -> list[str]:
        """The filled cells of a row in the numeric columns."""
        return [self.rows[i][j] for j in self.numeric if self.rows[i][j]]

    def over_table(self, i: int) -> list[str]:
        """A row without the cells that have nothing under them."""
        return [
            cell if any(row[j] for row in self.rows[i + 1 :]) else "" for j, cell in enumerate(self.rows[i])
        ]

    def is_wide(self, i: int) -> bool:
        """Whether a row spans the table, as a title does not. A first column often has no name."""
        filled = sum(bool(self.rows[i][j]) or j == self.used[0] for j in self.used)
        return 2 * filled > len(self.used) and any(self.rows[i][j] for j in self.used)

    def is_label(self, i: int) -> bool:
        """Whether a row has words where the samples have numbers."""
        numbers = [self.rows[i][j] for j in self.numeric if self.is_number[i][j]]
        words = sum(self._is_word(i, j) for j in self.numeric)
        if not numbers:
            # In the table's first row, Na and Nd are elements.
            return words > 0 or (bool(self.over_numbers(i)) and not any(map(self.is_wide, range(i))))
        return words > len(numbers) or (words > 0 and all(YEAR.fullmatch(cell) for cell in numbers))

    def is_sample(self, i: int) -> bool:
        return self.is_wide(i) and not self.is_label(i) and any(self.is_number[i][j] for j in self.numeric)

    def is_like_those_below(self, i: int) -> bool:
        """Whether most of a row's cells come again in their columns, as a sample's labels do."""
        below = [
            self.rows[other] for other in self._typical if other > i and self.rows[other] != self.rows[i]
        ]
        recurs = [any(row[j] == cell for row in below) for j, cell in enumerate(self.rows[i]) if cell]
        return 2 * sum(recurs) > len(recurs)

    def is_remark(self, i: int) -> bool:
        """As "Operator:,Ann" and "# exported, by hand" are."""
        first = next(filter(None, self.rows[i]))
        return first.endswith(":") or first.startswith("# ")

    def follows_gap(self, i: int) -> bool:
        return i > 0 and self.row_numbers[i] > self.row_numbers[i - 1] + 1

    def is_scale(self, i: int) -> bool:
        """Whether a row of numbers names the columns: years, wavelengths, or pandas' 0, 1, 2."""
        columns = [j for j in self.numeric if self.is_number[i][j]]
        cells = [self.rows[i][j] for j in columns]
        if len(cells) < 2 or not all(_PLAIN.fullmatch(cell) for cell in cells):
            return False
        values = [_plain_value(cell) for cell in cells]
        steps = {round(after - before, 6) for before, after in pairwise(values)}
        if min(steps) <= 0 <= max(steps):
            return False
        unlike = sum(self._stands_apart(i, j) for j in columns) / len(columns)
        if all(YEAR.fullmatch(cell) for cell in cells) or (cells[0] == "0" and steps == {1}):
            return unlike >= 0.5 or len(cells) > (2 if len(steps) == 1 else 5)
        return len(cells) > 2 and unlike > 0.9 and (len(steps) == 1 or len(cells) > 5)

    def _stands_apart(self, i: int, j: int) -> bool:
        """Whether a cell is whole above fractions, or far outside the range of the cells below it."""
        below = [row[j].lstrip("-") for row in self.rows[i + 1 :]]
        values = [_plain_value(cell) for cell in below if _PLAIN.fullmatch(cell)] or [0]
        value, spread = _plain_value(self.rows[i][j]), max(values) - min(values)
        if self.rows[i][j].isdecimal() and 2 * sum(other % 1 > 0 for other in values) > len(values):
            return True
        return not min(values) - spread <= value <= max(values) + spread


def _plain_value(cell: str) -> float:
    return float(cell.replace(",", "."))

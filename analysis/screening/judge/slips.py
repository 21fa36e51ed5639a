"""The usual slips of the hand that would explain an odd value."""

from typing import NamedTuple

from analysis.phrases import as_typed
from analysis.screening.table.codes import looks_like_code


class Slip(NamedTuple):
    name: str = ""
    sentence: str = ""
    mends: bool = False  # whether it names the value that was meant


CODE = Slip("a code for missing", "That is likely a code for a missing value.")
ZERO = Slip("a zero for missing", "The zero may stand for a missing value.")
_WIDEST_RANGE = 5  # high over low; in a wider range, some power of ten fits almost any value


def likely_slip(value: float, low: float, high: float, mendable: bool = True) -> Slip:
    """Name the slip behind a `value` that should lie from `low` to `high`.

    A misplaced point or sign is offered only where it is `mendable`: no other cell of the row is odd, and
    the column keeps to one side of zero.
    """
    width = high - low
    if looks_like_code(value) and (abs(value) > 9 or low >= 0) and not low - width < value < high + width:
        return CODE
    if value == 0 and low > 0.25 * high > 0:
        return ZERO
    if not (mendable and low * high > 0) or max(low / high, high / low) > _WIDEST_RANGE:
        return Slip()
    margin = min(0.3 * width, 0.1 * min(abs(low), abs(high)))
    for factor in (0.1, 10, 0.01, 100, 0.001, 1000, -1):
        if low - margin <= value * factor <= high + margin:
            name = "a wrong sign" if factor < 0 else "a shifted decimal point"
            return Slip(
                name, f"{name.capitalize()} would explain it: {as_typed(value * factor)} fits.", mends=True
            )
    return Slip()

"""Why a row is odd, in the user's own units."""

import re
from typing import assert_never

import numpy as np

from analysis.phrases import as_typed, clock, count, listing, number, percent, span
from analysis.screening import remarks
from analysis.screening.inference.evidence import Explanation, Suspect
from analysis.screening.predictors.prediction import OTHER_ROWS
from analysis.screening.suspects import UNNAMED_SOURCE
from analysis.screening.thresholds import MOST_NAMED_CELLS
from analysis.tables.columns.calendar_parts import in_style_of
from analysis.tables.columns.durations import CLOCK

_LEAST_CHANCE = 0.0001  # no model is to be believed further
_RECENT_YEARS = frozenset(range(1800, 2100))
_LONGEST_CLAUSE = 200  # characters, which leaves room in a line for the rows' names
_VALUE_IS = {OTHER_ROWS: "the usual value is", UNNAMED_SOURCE: "the value expected for this row is about"}
_RANGE_IS = {OTHER_ROWS: "the usual values are", UNNAMED_SOURCE: "the range expected for this row is"}


def _in_its_style(cell: Suspect, numbers: str) -> str:
    could_be_years = all(value in _RECENT_YEARS for value in (cell.value, cell.low, cell.high))
    return in_style_of("year" if could_be_years else cell.label, numbers)


def _quoted(cell: Suspect) -> str:
    return f"{cell.label} is {_in_its_style(cell, cell.text)}"


def _range(cell: Suspect) -> str:
    if re.match(CLOCK, cell.text) and np.isfinite(cell.high - cell.low):
        return " to ".join(dict.fromkeys(clock(end, like=cell.text) for end in (cell.low, cell.high)))
    return _in_its_style(cell, span(cell.low, cell.high, cell.value))


def _beside_another(cell: Suspect) -> str:
    if cell.given is None:
        return ""
    label, text = cell.given
    side = "low" if cell.value < cell.low else "high"
    return f", which is {side} for a row whose {label} is {in_style_of(label, text)}"


def _against_its_range(cell: Suspect) -> str:
    if np.isnan(cell.low):
        return "No single value is odd, but their combination is."
    if cell.low == cell.high:
        basis = _VALUE_IS.get(cell.source, f"{cell.source} suggest about")
    else:
        basis = _RANGE_IS.get(cell.source, f"{cell.source} suggest")
    return f"{_quoted(cell)}{_beside_another(cell)}; {basis} {_range(cell)}."


def on_cell(cell: Suspect) -> str:
    """Say what is odd about one cell, and which entry error would explain it."""
    return f"{cell.sentence or _against_its_range(cell)} {cell.slip.sentence}".strip()


def _on_further_cells(cells: list[Suspect]) -> str:
    if not cells:
        return ""
    named = listing(
        f"{_quoted(cell)} ({'usually' if cell.source == OTHER_ROWS else 'expected'} {_range(cell)})"
        for cell in cells[: MOST_NAMED_CELLS - 1]
    )
    more = ", and more values are odd" if len(cells) >= MOST_NAMED_CELLS else ""
    return f"Also, {named}{more}."


def _extent(pattern: remarks.OffInAStretch | remarks.OffInManyColumns) -> str:
    if isinstance(pattern, remarks.OffInAStretch):
        return f"too {'high' if pattern.is_high else 'low'} from {pattern.first} to {pattern.last}"
    return f"outside the expected range in {pattern.odd:,} of {count(pattern.tested, 'column')}"


def _on_remark(remark: remarks.Remark) -> str:
    match remark:
        case remarks.InAHole(ratio):
            return (
                f"It lies in a gap: the most similar rows are {number(ratio, 2)} times as far away as is "
                "usual there."
            )
        case remarks.OffInAStretch() | remarks.OffInManyColumns():
            return f"It is {_extent(remark)}."
        case remarks.InAnEpisode(_, is_high):
            return f"It is one of a short run of {'high' if is_high else 'low'} readings."
        case remarks.Leverage(is_harmful=True):
            return "It has far-out predictors and lies off the regression, so it pulls hard on least squares."
        case remarks.Leverage():
            return "It has far-out predictors but follows the regression, and does that no harm."
        case remarks.Influence(distance, regression):
            return (
                f"It sways the {regression} fit of the response: its Cook's distance is "
                f"{number(distance, 2)}."
            )
        case remarks.UnlikelyOutcome(column, text, probability):
            chance = (
                percent(probability) if probability >= _LEAST_CHANCE else f"under {percent(_LEAST_CHANCE)}"
            )
            return f"{column} is {text}, to which its predictors give a chance of {chance}."
        case remarks.NeitherOutcome(column, text, (baseline, event)):
            return f"{column} is {text}, which is neither {baseline} nor {event}."
        case remarks.FitsAnotherLabel(category, label):
            return f"It would be ordinary where {category} is {label}, so check that label."
        case remarks.DisagreeingReplicates(category, column, (low, high)):
            return (
                f"The two replicates with the same {category} disagree: {column} is {as_typed(low)} "
                f"in one and {as_typed(high)} in the other. Either may be wrong."
            )
        case remarks.DisagreeingReplicates(category, column, values):
            return (
                f"The {len(values)} replicates with the same {category} disagree: {column} runs from "
                f"{as_typed(values[0])} to {as_typed(values[-1])}. Any of them may be wrong."
            )
        case _:
            assert_never(remark)


def _on_tested_cells(cells: list[Suspect], row_remarks: list[remarks.Remark]) -> list[str]:
    """What is said of the whole row comes before its cells, and anything else after them."""
    of_the_row = remarks.InAHole | remarks.OffInAStretch | remarks.OffInManyColumns
    before = [_on_remark(remark) for remark in row_remarks if isinstance(remark, of_the_row)]
    after = [_on_remark(remark) for remark in row_remarks if not isinstance(remark, of_the_row)]
    if not cells or (np.isnan(cells[0].low) and row_remarks):
        return [*before, *after]
    first, *others = cells
    lead = f"At the worst, {on_cell(first)}" if before else on_cell(first)
    return [*before, lead, _on_further_cells(others), *after]


def on_membership(group_size: int) -> str:
    return f"It is one of {group_size:,} rows that form a separate group."


def reason(explanation: Explanation, group_size: int) -> str:
    """Word a row. `group_size` is that of any separate group to which it belongs."""
    breaches = [cell for cell in explanation.suspects if cell.sentence]
    tested = [cell for cell in explanation.suspects if not cell.sentence]
    sentences = [
        text for breach in breaches[:MOST_NAMED_CELLS] for text in (breach.sentence, breach.slip.sentence)
    ]
    # Influence is the reason for a look of that kind. For any other row it adds to the reason.
    asides = [
        remark
        for remark in explanation.remarks
        if isinstance(remark, remarks.Influence) and explanation.kind != "influential"
    ]
    sentences += _on_tested_cells(tested, [remark for remark in explanation.remarks if remark not in asides])
    sentences += map(_on_remark, asides)
    if explanation.group is not None:
        sentences.append(on_membership(group_size))
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _on_contrast(contrast: remarks.Contrast) -> str:
    digits = int(np.clip(2 + np.log10(max(abs(contrast.expected) / (contrast.spread or np.inf), 1)), 3, 12))
    if contrast.given_the_row:
        suggested = f"where their other values suggest {number(contrast.expected, digits)}"
        return f"{contrast.column} is typically {number(contrast.typical, digits)}, {suggested}"
    against = f"against a median of {number(contrast.expected, digits)} elsewhere"
    return f"{contrast.column} is typically {number(contrast.typical, digits)} ({against})"


def on_group(group: remarks.Group) -> str:
    """Say what sets a separate group apart, as a clause."""
    if isinstance(group, remarks.OffInAStretch | remarks.OffInManyColumns):
        return f"they are {_extent(group)}"
    contrasts = [_on_contrast(contrast) for contrast in group]
    while len(contrasts) > 1 and len(listing(contrasts)) > _LONGEST_CLAUSE:
        contrasts.pop()
    return listing(contrasts)

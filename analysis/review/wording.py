"""What a review amounts to, in plain sentences for the page and the terminal."""

from collections.abc import Collection

from analysis.phrases import count, listing, row_ranges
from analysis.review.outcome import Review
from analysis.tables.marked import BLANK, DECISION, LAPSED_SHEET, SUSPECTS
from analysis.tables.read.grid import quoted


def for_methods(review: Review) -> str:
    """What was decided, as a sentence without its full stop; or nothing."""
    accepted, errors = int(review.accepted.sum()), int(review.errors.sum())
    cells = sum(map(len, review.blanks.values()))
    outcomes = {
        f"{count(errors, 'observation was', 'observations were')} removed as erroneous": errors,
        f"{count(cells, 'erroneous value was', 'erroneous values were')} set to missing": cells,
        f"{count(accepted, 'observation was', 'observations were')} confirmed as correct": accepted,
    }
    found = [outcome for outcome, rows in outcomes.items() if rows]
    return f"On review, {listing(found)}" if found else ""


def on_cleaned(review: Review, skipped_rows: Collection[int]) -> list[str]:
    """What cleaned.csv holds. `skipped_rows` were not read as samples."""
    if not review.has_decisions:
        return []
    rows, cells = len(review.labels), sum(map(len, review.blanks.values()))
    emptied = f", with {count(cells, 'cell')} emptied" if cells else ""
    kept = f"{rows - int(review.errors.sum()):,} of the" if review.errors.any() else "all"
    sentences = [f"cleaned.csv has {kept} {count(rows, 'row')}{emptied}."]
    if skipped_rows:
        sentences.append(
            f"It also leaves out what could not be read as a sample: {row_ranges(skipped_rows)}."
        )
    return sentences


def without_effect(review: Review) -> list[str]:
    """What the user typed, and may think was acted on."""
    if review.is_of_another_table:
        return ["No decisions were used: their workbook has too few rows in common with this table."]
    unknown = {
        review.labels[position]: quoted(entry.typed[DECISION])
        for position, entry in review.entries.items()
        if DECISION in entry.typed and not entry.decision
    }
    sentences = []
    if unknown:
        words = listing(dict.fromkeys(unknown.values()), 3)
        sentences.append(
            f"A decision is ok, error or blank, so there is none yet on {row_ranges(unknown)} ({words})."
        )
    marked_blank = (at for at, entry in review.entries.items() if entry.decision == BLANK)
    if idle := [review.labels[at] for at in marked_blank if at not in review.blanks]:
        sentences.append(
            f"Nothing was emptied in {row_ranges(idle)}: for blank, '{SUSPECTS}' must list the headings of "
            "the cells to empty, as they are spelt there."
        )
    if review.lapsed:
        sentences.append(
            f"{count(len(review.lapsed), 'decision or note has', 'decisions or notes have')} lapsed, as "
            f"rows have changed, gone or cannot be told apart. A new workbook lists these under "
            f"'{LAPSED_SHEET}'."
        )
    return sentences

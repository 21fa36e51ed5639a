"""What a review amounts to, in plain sentences for the page and the terminal."""

from analysis.phrases import count, listing, row_ranges
from analysis.review.matching import Review
from analysis.tables.marked import DECISION, LAPSED_SHEET
from analysis.tables.read.grid import quoted


def for_methods(review: Review) -> list[str]:
    """What was decided, and what that changed."""
    accepted, errors = int(review.accepted.sum()), int(review.errors.sum())
    outcomes = {
        f"{count(accepted, 'row was', 'rows were')} confirmed and kept": accepted,
        f"{count(errors, 'row was', 'rows were')} found to be in error and left out of the fits": errors,
    }
    found = [outcome for outcome, rows in outcomes.items() if rows]
    return [f"On review, {', and '.join(found)}."] if found else []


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
            f"A decision is ok or error, so there is none yet on {row_ranges(unknown)} ({words})."
        )
    if review.lapsed:
        sentences.append(
            f"{count(len(review.lapsed), 'decision or note has', 'decisions or notes have')} lapsed, as "
            f"rows have changed, gone or cannot be told apart. A new workbook lists these under "
            f"'{LAPSED_SHEET}'."
        )
    return sentences

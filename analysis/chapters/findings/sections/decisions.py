"""The record of a review: which rows were marked ok or error, and why."""

import pandas as pd

from analysis.notebook.page import record, say, show_table
from analysis.phrases import row_name
from analysis.review.matching import Review
from analysis.review.wording import for_methods, without_effect
from analysis.screening.result import Screening

MOST_LISTED = 2_000


def _show(lines: list[tuple[object, ...]], headings: list[str], caption: str) -> None:
    if lines:
        rest = (
            f" The first {MOST_LISTED:,} are here; the workbook has all." if len(lines) > MOST_LISTED else ""
        )
        show_table(pd.DataFrame(lines[:MOST_LISTED], columns=headings), caption + rest)


def show_decisions(review: Review, screening: Screening) -> None:
    """Write nothing for a table that has not been reviewed."""
    entries = {position: entry for position, entry in review.entries.items() if entry.decision or entry.note}
    sentences = [*for_methods(review), *without_effect(review)]
    if review.is_of_another_table or not (entries or sentences):
        return
    say("## Decisions")
    say("{sentences}", sentences=" ".join(sentences) or "No row has been marked ok or error yet.")
    flagged, ids = screening.rows["flagged"].to_numpy(), screening.ids
    _show(
        [
            (
                row_name(review.labels[at], "" if ids is None else ids.iloc[at]),
                entry.decision,
                flagged[at],
                entry.note,
            )
            for at, entry in entries.items()
        ],
        ["Row", "Decision", "Flagged", "Note"],
        "What was decided, and why. A row marked ok leaves the headline. An error is still judged, but no "
        "fit of the verdict learns from it.",
    )
    _show(
        [(each.id, each.entry.decision, each.entry.note, each.why) for each in review.lapsed],
        ["Id", "Decision", "Note", "Why it has lapsed"],
        "Earlier decisions and notes, on rows that have changed, gone or are in doubt. Such a row is judged "
        "afresh.",
    )
    record(
        marked_ok=review.labels[review.accepted][:MOST_LISTED],
        marked_error=review.labels[review.errors][:MOST_LISTED],
        lapsed_decisions=len(review.lapsed),
    )

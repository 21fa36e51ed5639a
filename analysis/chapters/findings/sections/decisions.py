"""The record of a review: which rows were marked ok, error or blank, and why."""

from collections.abc import Collection

import pandas as pd

from analysis.notebook.page import record, say, show_table
from analysis.phrases import listing, row_name
from analysis.review.outcome import Review
from analysis.review.wording import for_methods, on_cleaned, without_effect
from analysis.screening.result import Screening

MOST_LISTED = 2_000


def _show(lines: list[tuple[object, ...]], headings: list[str], caption: str) -> None:
    if lines:
        rest = (
            f" The first {MOST_LISTED:,} are here; the workbook has all." if len(lines) > MOST_LISTED else ""
        )
        show_table(pd.DataFrame(lines[:MOST_LISTED], columns=headings), caption + rest)


def show_decisions(review: Review, screening: Screening, skipped_rows: Collection[int]) -> None:
    """Write nothing for a table that has not been reviewed."""
    entries = {position: entry for position, entry in review.entries.items() if entry.decision or entry.note}
    decided = [f"{for_methods(review)}."] if review.has_decisions else []
    sentences = [*decided, *on_cleaned(review, skipped_rows), *without_effect(review)]
    if review.is_of_another_table or not (entries or sentences):
        return
    say("## Decisions")
    say("{sentences}", sentences=" ".join(sentences) or "No row has been marked ok, error or blank yet.")
    flagged, ids = screening.rows["flagged"].to_numpy(), screening.ids
    _show(
        [
            (
                row_name(review.labels[at], "" if ids is None else ids.iloc[at]),
                f"{entry.decision}: {listing(review.blanks[at])}" if at in review.blanks else entry.decision,
                flagged[at],
                entry.note,
            )
            for at, entry in entries.items()
        ],
        ["Row", "Decision", "Flagged", "Note"],
        "What was decided, and why. A row marked error or blank is still judged, but no fit of the verdict "
        "learns from it.",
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
        marked_blank=review.labels[review.blanked][:MOST_LISTED],
        lapsed_decisions=len(review.lapsed),
    )

"""A paragraph for the methods section of a paper."""

from importlib.metadata import version

from analysis.chapters.findings import ranking
from analysis.chapters.findings.scope import shared_fit
from analysis.phrases import count, listing, percent
from analysis.screening.result import Screening

_MOST_NAMED_COLUMNS = 8


def _what_was_screened(screening: Screening, seed: int) -> str:
    columns = [name for name in screening.table if name not in shared_fit(screening).set_aside]
    rows = count(int(ranking.judged(screening).sum()), "observation")
    names = f" ({listing(columns)})" if len(columns) <= _MOST_NAMED_COLUMNS else ""
    within = f", within each level of {listing(screening.group)}" if screening.group else ""
    what = f" for outliers on {count(len(columns), 'variable')}{names}{within}" if columns else ""
    return f"We screened {rows}{what}, with outlier-report {version('outlier-report')} (seed {seed})."


def _what_was_found(screening: Screening) -> str:
    flagged, judged = int(ranking.flagged(screening).sum()), int(ranking.judged(screening).sum())
    if not flagged:
        return "No observation was flagged."
    found = f"This flagged {count(flagged, 'observation')} ({percent(flagged / judged)})"
    if clusters := screening.clusters:
        members = sum(cluster.size for cluster in clusters)
        found += f", of which {members:,} formed {count(len(clusters), 'separate group')}"
    return f"{found}."


def methods_paragraph(screening: Screening, reference: str, seed: int) -> str:
    """Return an account of the screening in plain text. `reference` names any trusted table."""
    sentences = [
        _what_was_screened(screening, seed),
        f"The reference table was {reference}." if reference else "",
        *screening.methods,
        _what_was_found(screening),
        f"A shift was found in {listing(screening.shifts['column'].unique())}."
        if len(screening.shifts)
        else "",
    ]
    return " ".join(filter(None, sentences))

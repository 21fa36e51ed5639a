"""The answer in plain text. The page, a notebook and the terminal each only lay it out."""

from dataclasses import dataclass

import numpy as np

from analysis.chapters.findings import ranking
from analysis.chapters.findings.scope import shared_fit
from analysis.methods.matrix import Mask, Positions
from analysis.phrases import count, listing, percent
from analysis.screening.result import Cluster, Screening

LEADING_FINDINGS = 3
_MOST_SHIFTS = 3


@dataclass(frozen=True)
class Finding:
    """A flagged row, or several with one cause."""

    name: str
    reason: str


@dataclass(frozen=True)
class Answer:
    """What a reader must not miss, in the order in which it is said."""

    headline: str
    shifts: list[str]
    findings: list[Finding]
    remainder: list[str]  # sentences on the flagged rows that `findings` leave out
    caveats: list[str]  # sentences on what was not tested, and on what was assumed


def _on_rows(screening: Screening, standing_out: int) -> str:
    rows, judged = len(screening.rows), int(ranking.judged(screening).sum())
    if standing_out:
        return f"{standing_out:,} of {count(rows, 'row')} {'stands' if standing_out == 1 else 'stand'} out."
    if not judged:
        return "No row could be judged, so this is no all-clear."
    if ranking.flagged(screening).any():
        return "No flagged row is left to check."
    if len(screening.shifts):
        return "No single row is flagged."
    if rows == 1:
        return "The one row does not stand out."
    if judged == rows:
        return f"None of the {rows:,} rows stands out."
    return f"Only {judged:,} of the {rows:,} rows could be judged. None of those stands out."


def _headline(screening: Screening, standing_out: int) -> str:
    shifted = screening.shifts["column"].unique()
    if not len(shifted):
        return _on_rows(screening, standing_out)
    verb = "has" if len(shifted) == 1 else "have"
    return f"{listing(shifted, _MOST_SHIFTS)} {verb} shifted. {_on_rows(screening, standing_out)}"


def _shifts(screening: Screening) -> list[str]:
    described = screening.shifts["description"].tolist()
    if len(described) <= _MOST_SHIFTS + 1:
        return described
    return [*described[:_MOST_SHIFTS], f"There are {len(described) - _MOST_SHIFTS:,} more shifts."]


def cluster_reason(cluster: Cluster) -> str:
    return f"These {cluster.size:,} rows form a separate group: {cluster.description}."


def finding_of(screening: Screening, members: Positions) -> Finding:
    """Word the ranked `members` of one finding."""
    return Finding(ranking.name_rows(screening, members), screening.findings_of(members)[0].text)


def _why_none_was_judged(screening: Screening) -> list[str]:
    if ranking.judged(screening).any():
        return []
    return shared_fit(screening).notes or ["No column has enough different values to compare."]


def _leading(screening: Screening, positions: Positions, most: int) -> list[Positions]:
    """Return the members of the first findings, and of the largest one, which may rank lower."""
    numbers = ranking.finding_numbers(screening, positions)
    sizes = np.bincount(numbers)
    chosen = list(range(min(most, len(sizes))))
    if len(sizes) > most and (len(sizes) == most + 1 or sizes[most:].max() > most):
        chosen.append(most + int(sizes[most:].argmax()))
    return [positions[numbers == number] for number in chosen]


def answer_of(screening: Screening, accepted: Mask | None = None, most: int = LEADING_FINDINGS) -> Answer:
    """Word the verdict, with about `most` findings. `accepted` rows were checked, and are only counted."""
    flagged = ranking.flagged(screening)
    positions = ranking.ranked(screening, flagged if accepted is None else flagged & ~accepted)
    leading = _leading(screening, positions, most)
    unnamed, checked = len(positions) - sum(map(len, leading)), int(flagged.sum()) - len(positions)
    remainder = {
        f"{count(unnamed, 'more row is', 'more rows are')} flagged.": unnamed,
        f"{count(checked, 'flagged row was', 'flagged rows were')} checked and marked ok.": checked,
    }
    return Answer(
        headline=_headline(screening, len(positions)),
        shifts=_shifts(screening),
        findings=[finding_of(screening, members) for members in leading],
        remainder=[sentence for sentence, rows in remainder.items() if rows],
        caveats=[*_why_none_was_judged(screening), *screening.untested, *screening.assumed],
    )


def rule(screening: Screening, reference: str = "the reference") -> str:
    """Say how a row comes to be flagged; nothing if none was judged. `reference` names any trusted table."""
    if not ranking.judged(screening).any():
        return ""
    has_reference = shared_fit(screening).reference is not None
    others = f"the rows of {reference}" if has_reference else "the other rows"
    analyte = screening.categories[:1] if screening.panels else []
    if shared := list(dict.fromkeys([*analyte, *screening.group])):
        others += f" that have the same {listing(shared)}"
    if screening.timing is not None:
        others += ", and with its neighbours in time"
    level = percent(screening.level)
    if ranking.flagged(screening).any():
        bar = (
            f"is set so that about {level} of the flags at most are false alarms (the false-discovery level)"
        )
        limit = "A flag says that a row is unusual, not that it is wrong."
    else:
        bar = f"is a false-discovery level of {level}"
        limit = "A mistake that leaves a row looking ordinary cannot be found this way."
    return f"Each row was compared with {others}. The bar {bar}. {limit}"


def summary(screening: Screening, accepted: Mask | None = None, most: int = LEADING_FINDINGS) -> str:
    """Return the answer as lines of text. See `answer_of`."""
    answer = answer_of(screening, accepted, most)
    points = [*answer.shifts, *(f"{finding.name}: {finding.reason}" for finding in answer.findings)]
    return "\n".join(
        [answer.headline, *(f"- {point}" for point in points), *answer.remainder, *answer.caveats]
    )

"""The answer in plain text. The page, a notebook and the terminal each only lay it out."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.finding import IN_ONE_OF_THEM, Finding
from analysis.findings.laboratories import Laboratories
from analysis.findings.result import Screening
from analysis.findings.scope import shared_fit
from analysis.findings.words.account import TOO_FEW_ROWS
from analysis.methods.matrix import Mask, Positions
from analysis.methods.small_samples.trial_words import material_name
from analysis.phrases import brief_listing, count, listing, percent
from analysis.screening.inference.evidence import NOTE

LEADING_FINDINGS = 3
_NEARLY_ALL = 0.99  # of the rows; a caveat counts the others
_MOST_MATERIALS = 8
_QUOTED_LABORATORIES = 4  # as many as the headline can name, however long the answer gets
_MOST_SHIFTS = 3  # columns in the headline
# In characters: the answer fits one screen, and a finding about four of its lines.
_LONGEST_ANSWER = 2_000
_LONGEST_FINDING = 320
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


@dataclass(frozen=True)
class Tier:
    """The leading findings of one tier, each with its rows' names, and a sentence on the others."""

    title: str
    named: list[tuple[str, Finding]]
    rest: str


@dataclass(frozen=True)
class Answer:
    """What a reader must not miss, in the order in which it is said."""

    headline: str
    tiers: list[Tier]  # those with a finding. The headline does for the first one's title
    settled: str  # a sentence on the rows that were decided on
    caveats: list[str]  # sentences on what was not tested, and on what was assumed

    def __str__(self) -> str:
        lines = [self.headline]
        for place, tier in enumerate(self.tiers):
            points = (
                f"- {name}: {finding.text}" if name else f"- {finding.text}" for name, finding in tier.named
            )
            lines += [f"{tier.title}:" if place else "", *points, tier.rest]
        return "\n".join(filter(None, [*lines, self.settled, *self.caveats]))


def _on_rows(screening: Screening, flags: int, looks: int) -> str:
    rows = len(screening.rows)
    tested = int(ranking.judged(screening).sum())
    among = count(tested, "new row") if tested == screening.new_rows else count(rows, "row")
    worth = f"{'is' if looks == 1 else 'are'} worth a look."
    if flags:
        more = f" {looks:,} more {worth}" if looks else ""
        return f"{flags:,} of {among} {'stands' if flags == 1 else 'stand'} out.{more}"
    if looks:
        none = "No flagged row is left to check" if ranking.flagged(screening).any() else "No row is flagged"
        which = f"the {among}" if tested == 1 else f"{looks:,} of the {among}"
        return f"{none}, but {which} {worth}"
    doubts_a_lab = screening.laboratories is not None and screening.laboratories.is_in_doubt
    if ranking.named(screening).any():
        return "No further row is flagged." if doubts_a_lab else "No row is left to check."
    if not tested:
        return "No row could be tested, so this is no all-clear."
    if len(screening.shifts) or doubts_a_lab:
        return "No single row is flagged."
    if notes := len(screening.notes):
        return (
            f"No single row is flagged, but the table calls for {'a note' if notes == 1 else 'some notes'}."
        )
    if screening._skipped_rows.wrong_totals:
        return "No single row is flagged, but a total disagrees with its parts."
    if screening._skipped_rows.unread:
        return f"Part of the file could not be read. Of the {count(rows, 'row')} read, none stands out."
    if screening.table.columns.empty:
        return "No row breaks a rule, but there are no measurements to compare."
    if tested == screening.new_rows:
        return (
            f"None of the {tested:,} new rows stands out."
            if tested > 1
            else "The one new row does not stand out."
        )
    if rows == 1:
        return "The one row does not stand out."
    if tested == rows:
        return f"None of the {rows:,} rows stands out."
    if tested > _NEARLY_ALL * rows:
        return f"None of the {tested:,} rows that could be tested stands out."
    return f"Only {tested:,} of the {rows:,} rows could be tested. None of those stands out."


def _on_shifts(screening: Screening) -> str:
    shifted = screening.shifts["column"].unique()
    verb = "has" if len(shifted) == 1 else "have"
    is_panel = screening.timing is not None and screening.timing.series.max() > 0
    where = " in at least one series" * bool(is_panel)
    return f"{brief_listing(shifted, _MOST_SHIFTS)} {verb} shifted{where}. " if len(shifted) else ""


def _leading(
    screening: Screening, positions: Positions, most: int
) -> tuple[list[tuple[str, Finding]], Positions]:
    """Name the first findings and the largest one, which may rank lower, and return the rows left over."""
    numbers = ranking.finding_numbers(screening, positions)
    sizes = np.bincount(numbers)
    chosen = list(range(min(most, len(sizes))))
    if len(sizes) > most and (len(sizes) == most + 1 or sizes[most:].max() > most):
        chosen.append(most + int(sizes[most:].argmax()))
    is_chosen = np.isin(numbers, chosen)
    found = screening.findings_of(positions[is_chosen])
    named = [(ranking.name_rows(screening, np.array(finding.rows)), finding) for finding in found]
    return named, positions[~is_chosen]


def _flags(screening: Screening, positions: Positions, most: int) -> Tier:
    named, rest = _leading(screening, positions, most)
    return Tier(
        "Flagged", named, f"{count(len(rest), 'more row is', 'more rows are')} flagged." if len(rest) else ""
    )


def _looks(screening: Screening, positions: Positions, most: int) -> Tier:
    named, rest = _leading(screening, positions, most)
    return Tier(
        "Worth a look",
        named,
        f"Also worth a look: {ranking.name_rows(screening, rest)}." if len(rest) else "",
    )


def _notes(screening: Screening, most: int) -> Tier:
    """Each kind of note has its own places, so that none crowds out another."""
    sizes, seen = Counter(note.kind for note in screening.notes), Counter[str]()
    said, rest = list[Finding](), list[Finding]()
    for note in screening.notes:
        seen[note.kind] += 1
        (said if seen[note.kind] <= most or sizes[note.kind] == most + 1 else rest).append(note)
    columns = dict.fromkeys(note.column for note in rest if note.column is not None)
    where = f", on {listing(columns)}" if columns else ""
    return Tier(
        "Notes",
        [("", note) for note in said],
        f"There are {len(rest):,} more such notes{where}." if rest else "",
    )


def _settled(decisions: pd.Series) -> str:
    counts = decisions[ranking.settled(decisions)].value_counts()
    if counts.empty:
        return ""
    each = listing(f"{rows:,} marked {decision}" for decision, rows in counts.items())
    how = f": {each}" if len(counts) > 1 else f", marked {counts.index[0]}"
    return f"{count(int(counts.sum()), 'row is', 'rows are')} settled{how}."


def _why_none_was_tested(screening: Screening) -> list[str]:
    if ranking.judged(screening).any():
        return []
    if screening.table.columns.empty:
        return ["No rule could be learnt from the table. You can declare your own in a rules file."]
    if screening.table.isna().all(axis=None):
        return ["No measurement has a value."]
    if TOO_FEW_ROWS in shared_fit(screening).notes:
        return [TOO_FEW_ROWS]
    return ["No column has enough different values to compare."]


def _is_covered(screening: Screening) -> Mask:
    """The rows of an outlying laboratory are not listed one by one, unless they hold another error."""
    rows, trial = screening.rows, screening.laboratories
    if trial is None:
        return np.zeros(len(rows), dtype=bool)
    is_outlying = np.isin(np.arange(len(rows)), trial.outlying_rows)
    is_look = is_outlying & ranking.notable(screening) & (rows["kind"] != "rule").to_numpy()
    return (trial.accounts_for(ranking.flagged(screening)) | is_look) & (rows["slip"] == "").to_numpy()


def _laboratories(trial: Laboratories, most: int) -> Tier:
    more = len(trial.findings) - most
    rest = f"{count(more, 'more laboratory stands', 'more laboratories stand')} out." if more > 0 else ""
    doubts = [
        Finding(NOTE, "laboratory", None, [], text) for text in (trial.farthest, trial.doubtful) if text
    ]
    return Tier("Laboratories", [("", finding) for finding in [*trial.findings[:most], *doubts]], rest)


def _led_by_laboratories(answer: Answer, trial: Laboratories, most: int) -> Answer:
    labs = _laboratories(trial, max(most, _QUOTED_LABORATORIES))
    materials = trial.precision_before.index
    lines = [
        (material_name(material), Finding(NOTE, "precision", None, [], trial.on_precision(material)))
        for material in materials[:_MOST_MATERIALS]
    ]
    more = len(materials) - _MOST_MATERIALS
    precision = Tier("Precision", lines, f"The report's table has {more:,} more." if more > 0 else "")
    decided = f"Your decisions leave out {trial.on_left_out()}, so the rest were tested again."

    return replace(
        answer,
        headline=f"{trial.headline} {answer.headline}",
        tiers=[tier for tier in (labs, *answer.tiers, precision) if tier.named],
        caveats=[*trial.remarks, *[decided] * bool(len(trial.left_out)), trial.reading, *answer.caveats],
    )


def _without_repeats(tiers: list[Tier]) -> list[Tier]:
    """Keep each finding's first sentence, and those others that are new and that there is room for."""
    said: set[str] = set()

    def shortened(name: str, finding: Finding) -> Finding:
        text, *remarks = _SENTENCE_END.split(finding.text)
        for remark in remarks:
            is_needed = remark not in said or remark.startswith(IN_ONE_OF_THEM)
            if is_needed and len(f"- {name}: {text} {remark}") <= _LONGEST_FINDING:
                text += f" {remark}"
                said.add(remark)
        return finding._replace(text=text)

    return [
        replace(tier, named=[(name, shortened(name, finding)) for name, finding in tier.named])
        for tier in tiers
    ]


def _answer(screening: Screening, decisions: pd.Series | None, most: int) -> Answer:
    is_open = np.True_ if decisions is None else ~ranking.settled(decisions)
    flags, looks = ranking.by_tier(screening, is_open)
    most_looks = max(most - 1, 1) if len(flags) else most
    is_listed = ~_is_covered(screening)
    tiers = (
        _flags(screening, flags[is_listed[flags]], most),
        _looks(screening, looks[is_listed[looks]], most_looks),
        _notes(screening, most),
    )
    answer = Answer(
        headline=_on_shifts(screening) + _on_rows(screening, len(flags), len(looks)),
        tiers=_without_repeats([tier for tier in tiers if tier.named]),
        settled="" if decisions is None else _settled(decisions),
        caveats=[
            *filter(None, screening._skipped_rows),
            *_why_none_was_tested(screening),
            *screening.untested,
            *screening.assumed,
        ],
    )
    if screening.laboratories is None:
        return answer
    return _led_by_laboratories(answer, screening.laboratories, most)


def answer_of(
    screening: Screening, decisions: pd.Series | None = None, most: int = LEADING_FINDINGS
) -> Answer:
    """Word the verdict, with up to about `most` findings a tier. A row with a decision is only counted."""
    answer = _answer(screening, decisions, most)
    while most > 1 and len(str(answer)) > _LONGEST_ANSWER:
        most -= 1
        answer = _answer(screening, decisions, most)
    return answer


def rule(screening: Screening, reference: str = "the reference") -> str:
    """Say how a row comes to be flagged; nothing if none was tested. `reference` names any trusted table."""
    if not ranking.judged(screening).any():
        return ""
    if screening.table.columns.empty:
        return "Each row was checked against the rules below. A mistake that breaks none cannot be found."
    has_reference = shared_fit(screening).reference is not None
    others = f"the rows of {reference}" if has_reference else "the other rows"
    analyte = screening.categories[:1] if screening.panels else []
    if shared := list(dict.fromkeys([*analyte, *screening.group])):
        others += f" that have the same {listing(shared)}"
    if screening.timing is not None:
        others += ", and with its neighbours in time"
    sentences = [
        f"Each row was compared with {others}.",
        f"If the noise is normal, at most {percent(screening.level)} of the flags are false alarms on "
        "average (the false discovery rate), counting a separate group as one flag. With heavy tails there "
        "are more: in simulations, about one error-free table in four then gets a flag.",
    ]
    if ranking.notable(screening).any():
        sentences.append("A row worth a look has weaker evidence, but stands apart from the rest.")
    if ranking.flagged(screening).any():
        sentences.append("A flag says that a row is unusual, not that it is wrong.")
    else:
        sentences.append("A mistake that leaves a row looking ordinary cannot be found this way.")
    return " ".join(sentences)


def summary(screening: Screening, decisions: pd.Series | None = None, most: int = LEADING_FINDINGS) -> str:
    """Return the answer as lines of text. See `answer_of`."""
    return str(answer_of(screening, decisions, most))

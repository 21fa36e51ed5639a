"""Flag, choose the rows worth a look, explain and rank. No other code does any of these."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.screening.decision.explanation import explain_flags, reconciled, with_influence
from analysis.screening.decision.false_discovery import Discoveries, discoveries
from analysis.screening.inference.evidence import Candidates, Evidence, Explanation
from analysis.screening.long_table import LongTable
from analysis.screening.panel import Panel
from analysis.screening.remarks import Influence
from analysis.screening.second_tier import MOST_ROWS
from analysis.screening.thresholds import MANY_TIMES

_PAST_ANY_P = 310  # the strength of a p-value of 0, beyond that of the smallest other float
_TIE_BREAK = 1e-3
_PLAINLY_OUTSIDE = 0.1  # of a range's width; set on real tables
_BESIDE_THE_RESPONSE = 0.1  # enough to break near ties


@dataclass(frozen=True)
class Decision:
    """The arrays go by row. `explanations` has each row that is flagged or `notable`, in order."""

    discoveries: Discoveries
    notable: Mask
    scores: Floats
    explanations: dict[int, Explanation]

    @property
    def untested(self) -> Mask:
        return np.isnan(self.discoveries.p_values) & ~self.notable


def _is_convincing(explanation: Explanation) -> bool:
    """A look has weak evidence, so its reason must show a value that is plainly outside its range."""
    if explanation.kind == "influential" or explanation.remarks or not explanation.suspects:
        return True
    cell = explanation.suspects[0]
    if cell.sentence:
        return True
    excess = max(cell.low - cell.value, cell.value - cell.high)
    return excess > _PLAINLY_OUTSIDE * (cell.high - cell.low) or cell.low > max(MANY_TIMES * cell.value, 0)


def _worth_a_look(
    by_rules: Candidates, views: list[Candidates], original: Positions
) -> dict[int, Explanation]:
    """All the rows that a rule names, and a few more. The views take turns, so that each has its say."""
    found = by_rules.explain(by_rules.rows)
    room = max(MOST_ROWS - len(found), MOST_ROWS // 2)
    for turn in zip_longest(*(view.rows[: 2 * MOST_ROWS].tolist() for view in views)):
        for view, row in zip(views, turn, strict=True):
            if row is None or row in found or not room:
                continue
            explanation = view.explain(np.array([row]))[row]
            if _is_convincing(explanation):
                with_copies = np.union1d(np.flatnonzero(original == row), [row])
                found = dict.fromkeys(with_copies.tolist(), explanation) | found
                room -= 1
    return found


def _lifted(scores: Floats, rows: Mask) -> Floats:
    """Raise the scores of `rows` just above all others, keeping their order."""
    if rows.all() or not rows.any():
        return scores
    return scores + rows * max(scores[~rows].max() - scores[rows].min() + 0.01, 0)


def _scores(tested: Panel | LongTable, found: Discoveries, notable: Mask) -> Floats:
    """Flagged rows lie above all others, in the order of their p-values.

    The flags of a response lead, and its residuals order those and the rows that have no flag.
    """
    scores = tested.outlyingness + notable
    flagged = found.flagged
    p_values = found.p_values[flagged]
    residuals = tested.total_residuals(flagged)
    strengths = np.where(p_values > 0, -np.log10(p_values), _PAST_ANY_P + np.log1p(residuals))
    scores[flagged] = strengths + _TIE_BREAK * np.arcsinh(scores[flagged])
    if tested.response_residuals is None:
        return _lifted(scores, flagged)
    by_response = found.by_test["response"]
    led = np.arcsinh(np.nan_to_num(tested.response_residuals)) + _BESIDE_THE_RESPONSE * np.tanh(scores)
    scores = np.where(flagged & ~by_response, scores, led)
    return _lifted(_lifted(scores, flagged), by_response)


def decide(
    tested: Panel | LongTable,
    evidence: list[Evidence],
    doubtful: Candidates,
    swaying: dict[int, Influence],
    level: float,
) -> Decision:
    """`evidence` is that of the `tested` measurements and of the rules, which name the `doubtful` rows."""
    found = discoveries(evidence, tested.original, level)
    views = tested.candidates(~found.flagged & ~np.isnan(found.p_values))
    of_tests = [view for test in evidence for view in test.candidates]
    views = [*(view._replace(rows=view.rows[~found.flagged[view.rows]]) for view in of_tests), *views]
    explanations = explain_flags(evidence, found.by_test)

    doubtful = doubtful._replace(rows=doubtful.rows[~found.flagged[doubtful.rows]])
    looks = _worth_a_look(doubtful, views, tested.original)
    notable = np.zeros(len(found.flagged), dtype=bool)
    notable[list(looks)] = True
    notable &= ~found.flagged

    explanations = reconciled(looks | explanations, tested.original)
    explanations = {row: with_influence(why, swaying.get(row)) for row, why in explanations.items()}
    return Decision(found, notable, _scores(tested, found, notable), explanations)

"""One reason for each error, however many tests and rules it trips."""

from collections import Counter

import numpy as np

from analysis.methods.matrix import Mask, Positions
from analysis.screening.designs.populations.gaps import SMALLEST
from analysis.screening.inference.entry_errors import EntryError
from analysis.screening.inference.evidence import Evidence, Explanation, Suspect
from analysis.screening.laboratories import trial
from analysis.screening.remarks import InAnEpisode, Influence, Leverage
from analysis.screening.rules.outcome import RECORD_RULES
from analysis.screening.rules.records.keys import REPEAT

_SHORTEST_RUN = 3  # the same error in so many rows in a row is a change of unit or of method


def _completed(breach: Suspect, tested: Suspect | None) -> Suspect:
    """A cell that a test blames too is one error. The rule says why, and the test gives its range."""
    if tested is None or breach.slip is REPEAT:
        return breach
    slip = breach.slip if breach.slip.name else tested.slip
    return breach._replace(
        low=tested.low, high=tested.high, slip=slip, at_fault=breach.at_fault or tested.at_fault
    )


def _with_breaches(by_tests: Explanation | None, by_rules: Explanation) -> Explanation:
    if by_tests is None:
        return by_rules
    tested = {suspect.column: suspect for suspect in by_tests.suspects}
    kind = by_tests.kind if by_rules.suspects[0].column in tested else by_rules.kind
    breaches = [_completed(breach, tested.pop(breach.column, None)) for breach in by_rules.suspects]
    suspects = [*breaches, *tested.values()]
    if any(breach.slip is REPEAT for breach in breaches):  # the whole row is in question
        suspects = [suspect._replace(at_fault=False) for suspect in suspects]
    # An episode qualifies a range, and a breach quotes none.
    remarks = [remark for remark in by_tests.remarks if tested or not isinstance(remark, InAnEpisode)]
    return by_tests._replace(kind=kind, suspects=suspects, remarks=remarks)


def _with_laboratory(by_others: Explanation | None, by_trial: Explanation) -> Explanation:
    """In a trial the other laboratories give the plainest range. A rule or an entry error is kept."""
    if by_others is None:
        return by_trial
    others = {suspect.column: suspect for suspect in by_others.suspects}
    suspects = []
    for suspect in by_trial.suspects:
        other = others.pop(suspect.column, suspect)
        suspects.append(suspect._replace(sentence=other.sentence, slip=other.slip))
    return Explanation(by_others.kind, [*suspects, *others.values()], group=by_others.group)


def explain_flags(evidence: list[Evidence], by_test: dict[str, Mask]) -> dict[int, Explanation]:
    """The first test that flags a row explains it. The rules on ids, dates and labels add other errors."""
    found: dict[int, Explanation] = {}
    for test in evidence:
        if test.explain is None or not len(rows := np.flatnonzero(by_test[test.test.name])):
            continue
        if test.test is trial.TEST:
            for row, by_trial in test.explain(rows).items():
                found[row] = _with_laboratory(found.get(row), by_trial)
        elif test.test is not RECORD_RULES:
            unexplained = rows[~np.isin(rows, list(found))]
            found |= test.explain(unexplained) if len(unexplained) else {}
        else:
            for row, breaches in test.explain(rows).items():
                found[row] = _with_breaches(found.get(row), breaches)
    return found


def with_influence(explanation: Explanation, influence: Influence | None) -> Explanation:
    """A row that sways the user's model says so, whichever test named it, and is never called harmless."""
    if influence is None or any(isinstance(remark, Influence) for remark in explanation.remarks):
        return explanation
    remarks = [remark for remark in explanation.remarks if remark != Leverage(is_harmful=False)]
    return explanation._replace(remarks=[*remarks, influence])


def _without_entry_error(explanation: Explanation) -> Explanation:
    first, *others = explanation.suspects
    return explanation._replace(suspects=[first._replace(slip=EntryError()), *others])


def _rows_in_runs(blamed: dict[int, object]) -> set[int]:
    """The rows of each run in which the same column is blamed."""
    runs = (range(row, row + _SHORTEST_RUN) for row in blamed)
    return {
        row
        for run in runs
        if all(row in blamed and blamed[row] == blamed[run[0]] for row in run)
        for row in run
    }


def reconciled(found: dict[int, Explanation], original: Positions) -> dict[int, Explanation]:
    """Make the explanations agree with each other.

    A group that other tests left too small is none. An entry error is no explanation in a run of rows, or in
    a group that mostly lacks it. And a copy of a row has its reason, unless a rule names it.
    """
    sizes = Counter(explanation.group for explanation in found.values())
    firsts = {row: explanation.suspects[0] for row, explanation in found.items()}
    mended = {row for row, first in firsts.items() if first.slip.has_correction}
    blamed: dict[int, object] = {
        row: first.column for row, first in firsts.items() if first.at_fault or row in mended
    }
    in_runs = _rows_in_runs(blamed) & mended
    mended_by_group = Counter(found[row].group for row in mended if row not in in_runs)

    settled: dict[int, Explanation] = {}
    for row in sorted(found):
        explanation, group = found[row], found[row].group
        if group is not None and sizes[group] < SMALLEST:
            explanation, group = explanation._replace(kind="isolated", group=None), None
        is_exception = group is not None and 2 * mended_by_group[group] <= sizes[group]
        if row in in_runs or (row in mended and is_exception):
            explanation = _without_entry_error(explanation)
        if (
            group is not None and not explanation.suspects[0].slip.name
        ):  # another population has no wrong cell
            suspects = [suspect._replace(at_fault=False) for suspect in explanation.suspects]
            explanation = explanation._replace(suspects=suspects)
        settled[row] = explanation
    for row, explanation in settled.items():
        model = settled.get(original.item(row), explanation)
        if model is not explanation and "rule" not in (model.kind, explanation.kind):
            settled[row] = model._replace(suspects=[suspect._replace(row=row) for suspect in model.suspects])
    return settled

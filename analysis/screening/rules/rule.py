"""A rule, and how the rows that break one enter the decision."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask, Positions
from analysis.screening.findings.finding import FLAG
from analysis.screening.judge.evidence import Blame, Evidence, Suspect
from analysis.screening.predictors.prediction import Prediction, Test

SHARE = 0.001  # of the level; a broken rule is so sure that it needs next to none


@dataclass(frozen=True)
class Rule:
    """What nearly every row keeps. `is_checked` marks the rows that it can be checked in.

    `breaches` has the cell to blame in each row that breaks it, and `predictions` what it says of such cells.
    """

    sentence: str
    is_checked: Mask
    breaches: list[Suspect]
    predictions: Sequence[Prediction] = ()
    tier: str = FLAG
    is_declared: bool = False

    @property
    def checked(self) -> int:
        return int(np.count_nonzero(self.is_checked))

    @property
    def kept(self) -> int:
        return self.checked - len(self.breaches)


def tally(rules: Sequence[Rule] = ()) -> pd.DataFrame:
    """Return `Screening.rules`."""
    lines = [(each.sentence, each.is_declared, each.tier, each.checked, each.kept) for each in rules]
    kinds = {"rule": "str", "declared": "bool", "tier": "str", "checked": "int64", "kept": "int64"}
    return pd.DataFrame(lines, columns=list(kinds)).astype(kinds)


def evidence_of(test: Test, rules: list[Rule], kind: str) -> Evidence | None:
    """The breaches of some rules, as one test. A row's reasons come in the order of the rules."""
    if not rules:
        return None
    p_values = np.where(np.any([rule.is_checked for rule in rules], axis=0), 1, np.nan)
    breaches: dict[int, list[Suspect]] = defaultdict(list)
    for breach in (breach for rule in rules for breach in rule.breaches):
        p_values[breach.row] = np.fmin(p_values[breach.row], breach.p_value * test.share)
        if all(breach.column != other.column for other in breaches[breach.row]):
            breaches[breach.row].append(breach)

    def blame(rows: Positions) -> Blame:
        predictions = [each for rule in reversed(rules) for each in rule.predictions]
        return Blame(
            np.zeros((len(rows), 0)), predictions, kind, suspects=[breaches[row] for row in rows.tolist()]
        )

    return Evidence(test, p_values, blame, by_row=False)

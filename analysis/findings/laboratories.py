"""What is reported of a trial among laboratories: who stands out, each test, and the method's precision."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings.finding import Finding
from analysis.methods.matrix import Mask
from analysis.methods.small_samples import trial_words
from analysis.methods.small_samples.consistency import UNMASKED, LabTest, MarkedLab
from analysis.methods.small_samples.precision import precision_of
from analysis.phrases import count, label_text, listing, noun_of, number, row_ranges
from analysis.screening.inference.evidence import NOTE
from analysis.screening.laboratories.layout import TrialLayout
from analysis.screening.laboratories.trial import Trial

_MOST_NAMED = 3
SDS = {"repeatability_sd": "repeatability SD", "reproducibility_sd": "reproducibility SD"}
_METHOD = (
    "Following ISO 5725-2, the laboratories' scatter on each material was compared by Cochran's test and "
    "their means by Grubbs' tests, with stragglers at 5% and outliers at 1%."
)
_BEYOND_THE_STANDARD = (
    "Laboratories that masked each other were also tested singly against the majority, by Grubbs' statistic "
    "with a Bonferroni correction."
)


@dataclass(frozen=True)
class Laboratories:
    """`precision` and the `tests` rest on the results that the user has kept, as corrected."""

    layout: TrialLayout
    headline: str
    grades: str  # a clause for a paper
    grades_before: str  # of the table as it came
    findings: list[Finding]  # one for each laboratory that stands out
    farthest: str  # on a laboratory that the tests may have been too weak to confirm
    doubtful: str  # on the other stragglers, and on the grades that chance could explain
    remarks: list[str]  # sentences on what was not tested
    reading: str  # a sentence on how the table was read
    design: str  # a sentence for a paper
    method: str  # likewise
    results: pd.DataFrame  # a line for each, with those that the user has left out
    left_out: pd.Series  # the laboratory of each result that the user has left out or emptied
    tests: pd.DataFrame
    tests_before: pd.DataFrame  # of the table as it came
    precision: pd.DataFrame
    precision_before: pd.DataFrame  # of the table as it came
    precision_without_outliers: pd.DataFrame  # if the outliers among the kept results were discarded too
    outlying_rows: list[int]  # those with a result of such an outlier
    _cells: list[list[int]]  # the rows of each laboratory on a material where its mean is an outlier

    @property
    def was_changed(self) -> bool:
        return not self.precision.equals(self.precision_before)

    @property
    def is_in_doubt(self) -> bool:
        """Whether some laboratory rules out an all-clear on the rows."""
        return bool(self.findings or self.farthest or self.doubtful)

    def undecided(self, settled: Mask) -> int:
        """How many laboratories stand out with a result that has no decision."""
        return sum(not settled[finding.rows].all() for finding in self.findings)

    def accounts_for(self, flagged: Mask) -> Mask:
        """The flagged rows that need no line of their own, since their whole laboratory is off."""
        covered = np.zeros(len(flagged), dtype=bool)
        for rows in self._cells:
            covered[rows] |= flagged[rows].all()
        return covered

    def as_it_came(self, results: pd.DataFrame) -> "Laboratories":
        """A correction is a decision too, so the state before them is that of the uncorrected `results`."""
        emptied = results["lab"].drop(self.results.index, errors="ignore")
        left_out = pd.concat([self.left_out, emptied])
        before = Trial(self.layout, results, results)
        return replace(
            self,
            grades_before=trial_words.for_a_paper(before.materials, before.tests),
            design=_design(results),
            tests_before=_table_of(before.tests),
            precision_before=precision_of(results),
            left_out=left_out,
        )

    def on_left_out(self) -> str:
        """12 results of Lab 1 and 2 results of Lab 6"""
        by_lab = self.left_out.value_counts().items()
        if self.left_out.nunique() > _MOST_NAMED:
            return f"{len(self.left_out):,} results of {self.left_out.nunique():,} laboratories"
        return listing(
            f"{count(results, 'result')} of {trial_words.lab_name(lab)}" for lab, results in by_lab
        )

    def on_precision(self, material: str) -> str:
        """repeatability SD 0.718 and reproducibility SD 1.36"""
        before = self.precision_before.reindex([material]).iloc[0]
        after = self.precision.reindex([material]).iloc[0]
        known = [field for field in SDS if not np.isnan(after[field])]
        if not known:
            return "too few results for an SD."
        sds = listing(f"{SDS[field]} {number(after[field])}" for field in known)
        if after[known].equals(before[known]) or before[known].isna().any():
            return f"{sds}."
        return f"{sds}, against {listing(map(number, before[known]))} before your decisions."


def _rows(results: pd.DataFrame, lab: object, tests: list[LabTest]) -> list[int]:
    is_marked = (results["lab"] == lab) & results["material"].isin([test.material for test in tests])
    return sorted(set(results["row"][is_marked].tolist()))


def _finding(trial: Trial, marked: MarkedLab, labels: pd.Index) -> Finding:
    """An outlier needs no decision on the materials where it is only a straggler."""
    rows = _rows(trial.results, marked.lab, [test for test in marked.tests if test.grade == marked.grade])
    if labels.dtype.kind in "iu":
        where = row_ranges(labels[rows], 2 * _MOST_NAMED, noun_of(labels))
    else:
        where = listing(map(label_text, labels[rows]), _MOST_NAMED)
    text = f"{trial_words.on_lab(marked, trial.tests)} See {where}."
    return Finding(NOTE, "laboratory", trial.layout.lab, rows, text)


def _on_censored(trial: Trial) -> str:
    if not trial.censored:
        return ""
    results = count(trial.censored, "result")
    return f"The tests and the precision leave out {results} given only as below or above a limit."


def _on_batches(trial: Trial) -> str:
    if not trial.batches:
        return ""
    return (
        f"A laboratory's results were pooled across {listing(trial.batches, _MOST_NAMED)}, so what is called "
        "the repeatability SD is an intermediate precision."
    )


def _reading(trial: Trial) -> str:
    layout = trial.layout
    labs = trial.all_results["lab"].nunique()
    where = "a column each" if layout.lab is None else f"column {layout.lab}"
    noun = "column" if len(layout.measurements) == 1 else "columns"
    parts = [] if layout.lab is None else [f"results in {noun} {listing(layout.measurements, _MOST_NAMED)}"]
    if layout.materials:
        parts.append(f"materials told apart by {listing(layout.materials)}")
    elif trial.all_results["material"].nunique() == 1:
        parts.append("one material")
    sentence = f"This was read as a trial (ISO 5725-2) among {labs} laboratories ({where}), with "
    sentence += f"{', and '.join(parts)}."
    if layout.lab is not None and len(set(layout.quantities.values())) < len(layout.measurements):
        sentence += " Numbered columns were taken as replicates."
    return sentence


def _design(results: pd.DataFrame) -> str:
    replicates = results.groupby(["lab", "material"]).size()
    each = " to ".join(dict.fromkeys(map(str, [replicates.min(), replicates.max()])))
    labs = count(results["lab"].nunique(), "laboratory", "laboratories")
    materials = count(results["material"].nunique(), "material")
    return (
        f"The trial had {count(len(results), 'result')} from {labs} on {materials}, with {each} per "
        "laboratory and material."
    )


def method_of(trial: Trial) -> str:
    is_unmasked = any(test.test == UNMASKED for test in trial.tests)
    return " ".join(filter(None, [_METHOD, _BEYOND_THE_STANDARD * is_unmasked, _on_batches(trial)]))


def _table_of(tests: list[LabTest]) -> pd.DataFrame:
    fields = [
        "material",
        "test",
        "labs",
        "compared",
        "statistic",
        "critical_5",
        "critical_1",
        "p_value",
        "grade",
    ]
    return pd.DataFrame([[getattr(test, name) for name in fields] for test in tests], columns=fields)


def laboratories_of(trial: Trial, labels: pd.Index) -> Laboratories:
    remarks = [
        trial_words.on_untested(trial.materials, trial.tests),
        trial_words.on_identical_replicates(trial.materials),
        _on_censored(trial),
        _on_batches(trial),
    ]
    return Laboratories(
        layout=trial.layout,
        headline=trial_words.headline(trial.materials, trial.tests),
        grades=trial_words.for_a_paper(trial.materials, trial.tests),
        grades_before=trial_words.for_a_paper(trial.before_decisions.materials, trial.before_decisions.tests),
        design=_design(trial.all_results),
        findings=[_finding(trial, marked, labels) for marked in trial.standing_out],
        farthest=trial_words.on_farthest(trial.materials, trial.tests),
        doubtful=trial_words.on_chance_marks(trial.tests),
        remarks=list(filter(None, remarks)),
        reading=_reading(trial),
        method=method_of(trial),
        results=trial.all_results,
        left_out=trial.all_results["lab"].drop(trial.results.index),
        tests=_table_of(trial.tests),
        tests_before=_table_of(trial.before_decisions.tests),
        precision=precision_of(trial.results),
        precision_before=precision_of(trial.all_results),
        precision_without_outliers=precision_of(trial.results[~trial.is_outlying]),
        outlying_rows=trial.results["row"][trial.is_outlying].tolist(),
        _cells=[
            _rows(trial.results, marked.lab, [test])
            for marked in trial.standing_out
            for test in marked.tests
            if test.rejects_a_mean
        ],
    )

"""What the table in hand offers the chapter: sets of replicates, and any trial among laboratories."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from analysis import bundled_files
from analysis.findings.named_tests.samples import (
    MOST_SAMPLES,
    Sample,
    replicate_labels,
    samples_by,
    samples_in,
    trial_in,
)
from analysis.methods.small_samples.outlier_tests import FEWEST_VALUES
from analysis.notebook.page import say
from analysis.notebook.sections import stop
from analysis.notebook.source import Source, open_source
from analysis.parameters import Parameters
from analysis.phrases import count
from analysis.screening.laboratories.trial import Trial

_MOST_LABS, _MOST_MATERIALS = 30, 8


class _StudySample(Sample):
    """A set of the study's own trial, whose abbreviated headings we can spell out."""

    @property
    def name(self) -> str:
        return f"specimen {self.where['Spc']} in laboratory {self.where['Lab']}"


@dataclass(frozen=True)
class Case:
    """`found` are the sets of values, the clearest first. Without replicates, they are whole columns."""

    found: list[Sample]
    are_columns: bool
    trial: Trial | None

    @property
    def samples(self) -> list[Sample]:
        """The sets to test. One that is too coarse for any test is kept only if all are."""
        return [sample for sample in self.found if not sample.is_coarse] or self.found[:1]

    def describe(self) -> None:
        if not self.found and self.trial is None:
            say(
                "No set of replicates has the {n} values that a test needs, and some spread.", n=FEWEST_VALUES
            )
        if self.trial is not None and (left_out := len(self.trial.all_results) - len(self.trial.results)):
            say(
                "Your decisions leave out {results}. As in the findings, the laboratories are compared, and "
                "the precision is given, on the rest.",
                results=count(left_out, "result"),
            )
        if self.are_columns:
            say("No replicates were found, so each measured column is tested as one sample.")
        if len(self.found) == MOST_SAMPLES:
            say("Only the table's first {n} sets of values are tested.", n=MOST_SAMPLES)
        if coarse := len(self.found) - len(self.samples):
            say("We leave out {sets} in which all values but one are equal.", sets=count(coarse, "set"))


def _whole_columns(source: Source) -> list[Sample]:
    measured = source.table.drop(columns=source.measured_coordinates)
    samples = (Sample(name, {}, values[np.isfinite(values)]) for name, values in measured.items())
    return list(islice((sample for sample in samples if sample.is_testable), MOST_SAMPLES))


def _replicates(source: Source, trial: Trial | None) -> list[Sample]:
    samples = list(islice(samples_in(source, trial), MOST_SAMPLES))
    if samples or trial is not None or source.table.empty:
        return samples
    labels = source.roles.groups or replicate_labels(source)
    return list(islice(samples_by(source, labels), MOST_SAMPLES)) if labels else []


def open_case(source: Source) -> Case:
    """The soil has at most two samples from a site, so the study takes a trial among six laboratories."""
    is_study = source.is_study
    source = open_source(Parameters(data=str(bundled_files.COOP))) if is_study else source
    trial = trial_in(source)
    # The standard judges a laboratory's replicates by the scatter of all, and not against each other.
    samples = _replicates(source, trial) if is_study or trial is None else []
    if is_study:
        samples = [_StudySample(sample.column, sample.where, sample.values) for sample in samples]
    are_columns = trial is None and not samples
    if are_columns:
        samples = _whole_columns(source)
    return Case(sorted(samples, key=lambda sample: sample.rank), are_columns, trial)


def require_samples(source: Source) -> None:
    """End the chapter if the table has nothing to test."""
    if not _whole_columns(source) and trial_in(source) is None:
        stop(f"These tests need a column with at least {FEWEST_VALUES} values that are not all equal.")


def most_deviant(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the materials and laboratories with the largest h or k, if there is no room for all."""
    sizes = cells[["h", "k"]].abs().max(axis=1).fillna(0)
    shown = cells
    for name, most in (("material", _MOST_MATERIALS), ("lab", _MOST_LABS)):
        shown = shown[shown[name].isin(sizes[shown.index].groupby(shown[name]).max().nlargest(most).index)]
    if len(shown) < len(cells):
        say("Only the laboratories and materials that stray most are shown.")
    return shown

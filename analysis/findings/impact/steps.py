"""The rows go in steps: what was decided, then the open flags, then the open rows worth a look."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.findings import ranking
from analysis.findings.impact.influential import InfluentialRow, most_influential
from analysis.findings.impact.precision import moved_sds
from analysis.findings.impact.refits import Estimates, Refit
from analysis.findings.impact.strata import strata_of
from analysis.findings.impact.summaries import Kept, Summaries, Version, by_analyte, either, summaries_of
from analysis.findings.model import uncorrected_model, users_model
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask
from analysis.methods.regression.glm import SEPARATION_ADVICE
from analysis.methods.regression.model import Model
from analysis.methods.univariate.estimators import fences
from analysis.notebook.source import Source
from analysis.review.outcome import Review
from analysis.screening.predictors.least_squares import SWAY
from analysis.screening.rules.records.keys import REPEAT
from analysis.tables.columns.measurements import with_numbers_in

_MOST_ALONE = 5  # rows worth a look that are also left out one at a time, as two can pull opposite ways
_FAR_OUT = 3.0  # interquartile ranges beyond a quartile: Tukey's outer fences


class Tier(StrEnum):
    CLEANED = "cleaned"
    FLAGGED = "without_flagged"
    LOOKS = "without_notable"


@dataclass(frozen=True)
class Step:
    """What changes when some more `rows` go. `no_refit` says why the model cannot do without them.

    The user's cleaning also has the corrections, and so may have no such rows. `alone` names those of the
    rows that each move the model, or change a conclusion, though together they do not. `precision` has
    those SDs of a trial that move.
    """

    tier: Tier
    rows: int
    summaries: Summaries | None
    refit: Refit | None
    no_refit: str
    alone: dict[str, Refit]
    precision: pd.DataFrame

    @property
    def is_compared(self) -> bool:
        """False if too few rows are left for any figure."""
        return bool(self.summaries or self.refit or self.no_refit)

    @property
    def moves_model(self) -> bool:
        return bool(self.no_refit) or (self.refit is not None and self.refit.matters)

    @property
    def matters(self) -> bool:
        moves_summaries = self.summaries is not None and self.summaries.matters
        return self.moves_model or moves_summaries or not self.precision.empty


@dataclass(frozen=True)
class Impact:
    """`model` is fitted to the table as it came; `no_model` says why it is not, though there is a response.

    So many undecided rows are odd only `elsewhere` than in the model, and stay in. The Cook's `distances`,
    by row, and the most `influential` rows are those of the model on the cleaned table. The response
    `was_tested_transformed` if the verdict used another scale than the model does.
    """

    model: Estimates | None
    no_model: str
    steps: list[Step] = field(default_factory=list)
    elsewhere: int = 0
    distances: pd.Series | None = None
    influential: list[InfluentialRow] = field(default_factory=list)
    was_tested_transformed: bool = False

    @property
    def cleaning(self) -> Step | None:
        return next((step for step in self.steps if step.tier == Tier.CLEANED), None)

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.tier != Tier.CLEANED]

    @property
    def alone(self) -> dict[str, Refit]:
        return {name: refit for step in self.steps for name, refit in step.alone.items()}

    @property
    def decisive_row(self) -> InfluentialRow | None:
        """The most influential row on which a conclusion rests, of those that no step leaves out."""
        if any(step.moves_model for step in self.open_steps):  # those rows come first, and distort the fit
            return None
        turning = (row for row in self.influential if row.refit and len(row.refit.turned))
        return next((row for row in turning if not row.is_open), None)

    @property
    def matters(self) -> bool:
        """Whether any rows that still await a decision do."""
        return bool(self.alone) or any(step.matters for step in self.open_steps)

    @property
    def fits(self) -> dict[str, Estimates]:
        later = {step.tier.value: step.refit.after for step in self.steps if step.refit}
        return {"all": self.model, **later} if self.model else {}


def _refit(model: Model | None, before: Estimates | None, rows: pd.Index) -> tuple[Refit | None, str]:
    """Compare `before` with the whole `model` less these `rows`."""
    try:
        return Refit(before, Estimates.of(model.without(rows))) if model and before else None, ""
    except InputError as error:
        return None, str(error).removesuffix(SEPARATION_ADVICE)  # the model itself is sound


def _one_at_a_time(
    screening: Screening, model: Model | None, before: Estimates, lost: pd.Index, rows: Mask
) -> Iterator[tuple[str, Refit]]:
    positions = ranking.ranked(screening, rows)
    for position, name in zip(positions, ranking.row_names(screening, positions), strict=True):
        refit, _ = _refit(model, before, lost.append(screening.rows.index[[position]]))
        if refit and refit.matters:
            yield name, refit


def _turning_alone(impact: Impact, labels: pd.Index) -> dict[str, Refit]:
    """Those of the most influential rows among `labels` on which a conclusion rests."""
    return {
        row.name: row.refit
        for row in impact.influential
        if row.label in labels and row.refit and len(row.refit.turned)
    }


def _blank_cells(screening: Screening, review: Review) -> Mask:
    """What cleaning takes from the measurements: by row, or by cell if some are emptied."""
    if not review.blanks or screening.table.columns.empty:
        return review.errors
    return np.array([review.errors | review.emptied(name) for name in screening.table]).T


def _columns_of(model: Model, source: Source) -> list[Hashable]:
    """Return the table's columns that the model uses."""
    roles = source.roles
    groups = roles.groups if roles.group in model.names else []
    return [*model.names, *groups, roles.response]


def _far_out(model: Model) -> pd.Index:
    """Return the rows with an extreme value in the model, whichever column their reasons blame."""
    is_far = np.zeros(len(model.columns), dtype=bool)
    for _, column in model.columns[[*model.names, model.outcome.name]].select_dtypes("number").items():
        values = column.to_numpy(float)
        low, high = fences(values, _FAR_OUT)
        if low < high:  # or most values are tied, as with a rare event
            is_far |= (values < low) | (values > high)
    return model.columns.index[is_far]


def _bears_on(model: Model, source: Source, screening: Screening, influential: list[InfluentialRow]) -> Mask:
    """Mark the named rows that are odd in a column of the model, or that repeat another, or sway the fit."""
    rows, cells = screening.rows, screening.cells
    is_relevant = cells["column"].isin(_columns_of(model, source)) | (cells["slip"] == REPEAT.name)
    bears = rows.index.isin(cells["row"][is_relevant])
    bears |= rows.index.isin([row.label for row in influential if row.refit and len(row.refit.turned)])
    if "by_response" in rows:
        bears |= rows["by_response"].to_numpy()
    if (ranking.named(screening) & ~bears).any():
        distances = model.cooks_distances
        bears |= rows.index.isin(distances.index[distances > SWAY])
        bears |= rows.index.isin(_far_out(model))
    return bears


def _first_estimates(source: Source, model: Model) -> Estimates:
    """Fit the table as it came. If the model cannot take the values that were corrected, their rows go."""
    review = source.review
    if not review.corrections:
        return Estimates.of(model)
    try:
        return Estimates.of(uncorrected_model(source, model))
    except InputError:
        return Estimates.of(model.without(review.labels[review.corrected]))


def _first_version(source: Source, corrected: Version) -> Version:
    """Return the table as it came."""
    if not source.review.corrections:
        return corrected
    table, dropped = corrected.kept
    everything = with_numbers_in(source.uncorrected(), table.columns)
    table = table.copy()
    for name in table.columns.intersection(pd.Index(source.review.new_values)):
        table[name] = everything[name].astype(float).to_numpy()
    return Version(Kept(table, dropped), everything)


def _fitted_model(source: Source, screening: Screening) -> tuple[Model | None, Impact]:
    if screening.family is None:
        return None, Impact(None, "")
    try:
        model = users_model(source, screening.family)
        estimates = _first_estimates(source, model)
        return model, Impact(estimates, "", was_tested_transformed=screening.transforms_response)
    except InputError as error:
        return None, Impact(None, str(error))


def _with_influence(
    impact: Impact, model: Model, source: Source, screening: Screening, review: Review
) -> Impact:
    lost = screening.rows.index[review.errors | review.emptied(*_columns_of(model, source))]
    try:
        cleaned = model.without(lost) if len(lost) else model
        estimates = Estimates.of(cleaned)
    except InputError:  # the step of cleaning says why
        return impact
    distances = cleaned.cooks_distances
    influential = most_influential(cleaned, estimates, distances, screening, review)
    return replace(impact, distances=distances, influential=influential)


def _is_one_day_of_a_panel(screening: Screening) -> bool:
    """The spread among shops of different sizes says nothing about an error in one of them."""
    timing = screening.timing
    return timing is not None and len(np.unique(timing.axis.values[: len(screening.rows)])) == 1


def impact_of(source: Source, screening: Screening, review: Review) -> Impact:
    """Compare each step with the one before. A row that was marked ok stays in throughout.

    With a model, only the rows that bear on it go, and only its columns are compared.
    """
    model, impact = _fitted_model(source, screening)
    is_open = review.is_open
    place = source.measured_coordinates  # a mean longitude means nothing
    compared = [name for name in screening.table if name not in place]
    relevant = list(source.everything) if model is None else _columns_of(model, source)
    if model is not None:
        impact = _with_influence(impact, model, source, screening, review)
        bears = _bears_on(model, source, screening, impact.influential)
        impact = replace(impact, elsewhere=int((ranking.named(screening) & is_open & ~bears).sum()))
        is_open = is_open & bears
        compared = [name for name in compared if name in relevant and name not in model.baselines]
    elif not compared:
        return impact
    # A panel finds its cells by their place among all the measurements.
    if len(compared) < screening.table.shape[1] and not screening.panels:
        screening = replace(screening, table=screening.table[compared])

    gone = np.zeros(len(is_open), dtype=bool)
    lost = screening.rows.index[:0]
    before = impact.model
    earlier = _first_version(source, Version(Kept(screening.table, gone), source.everything))
    strata = strata_of(source.everything, screening, relevant)
    for tier, rows in (
        (Tier.CLEANED, review.wrong),
        (Tier.FLAGGED, ranking.flagged(screening) & is_open),
        (Tier.LOOKS, ranking.notable(screening) & is_open),
    ):
        going = incomplete = changed = rows
        if tier == Tier.CLEANED:
            going = _blank_cells(screening, review)
            incomplete = review.errors | review.emptied(*(_columns_of(model, source) if model else []))
            changed = rows | review.corrected
        if not changed.any():
            continue
        lost_before = lost
        lost = lost.append(screening.rows.index[incomplete])
        refit, no_refit = _refit(model, before, lost)
        gone = either(gone, going)
        later = Version(Kept(screening.table, gone), source.everything)
        summaries = None
        if compared and screening.panels:
            summaries = by_analyte(screening.panels, earlier.kept, later.kept, changed)
        elif compared and not _is_one_day_of_a_panel(screening):
            summaries = summaries_of(earlier, later, changed, strata)
        precision = pd.DataFrame()
        if screening.laboratories is not None:
            precision = moved_sds(screening.laboratories.layout, earlier, later)
        alone = {}
        if tier != Tier.CLEANED and refit and refit.turned.empty and rows.sum() > 1:
            alone = _turning_alone(impact, screening.rows.index[rows])
        if tier == Tier.LOOKS and refit and not refit.matters and 1 < rows.sum() <= _MOST_ALONE:
            alone = dict(_one_at_a_time(screening, model, refit.before, lost_before, rows)) | alone
        impact.steps.append(Step(tier, int(rows.sum()), summaries, refit, no_refit, alone, precision))
        earlier = later
        before = refit.after if refit else None
    return impact

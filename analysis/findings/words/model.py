"""How the user's model was read, and what a logistic or Poisson one did in the verdict."""

from collections.abc import Collection, Hashable, Iterator

import pandas as pd

from analysis.methods.regression.family import Family
from analysis.methods.regression.model import LoneLevel, lone_levels, possible_codes
from analysis.phrases import ROW, brief_listing, count, listing, noun_of, place_of, row_name
from analysis.screening.examine import Examination
from analysis.screening.panel import Panel
from analysis.screening.predictors.response_model import response_model
from analysis.screening.rules.records.chance import few
from analysis.tables.columns.outcomes import looks_like_counts, may_be_counts, not_counts

_MOST_NAMED = 6
_METHODS = {
    Family.BINOMIAL: "tested each observation by the fitted probability of its outcome",
    Family.POISSON: (
        "tested each count by a negative binomial distribution with the mean and the dispersion of the fit "
        "without it"
    ),
}


def on_possible_codes(names: list[Hashable]) -> str:
    which = listing(names, 3)
    slope = (
        "was read as a number, with one slope"
        if len(names) == 1
        else "were read as numbers, with a slope each"
    )
    option = ",".join(map(str, names[:3]))
    quoted = f'"{option}"' if " " in option else option
    return f"{which} {slope}. If the numbers stand for categories, add --factors {quoted}."


def _on_lone_levels(levels: list[LoneLevel], noun: str) -> str:
    rows = listing((f"{row_name(row, noun=noun)} has {name} = {level}" for name, level, row in levels), 3)
    return f" In the model, only {rows}, so check that first." if levels else ""


def on_separated(
    outcome: Hashable,
    terms: Collection[Hashable],
    baselines: dict[Hashable, Hashable],
    levels: list[LoneLevel],
    noun: str = ROW,
) -> str:
    """Name the rows of any lone `levels` that are to blame. `noun` goes before a row's number."""
    to_blame = [lone for lone in levels if lone.term in terms or baselines.get(lone.column) == lone.level]
    check = _on_lone_levels(to_blame, noun)
    if baselines:
        named = listing(f"{name} = {level}" for name, level in baselines.items())
        return (
            f"Every row with the baseline {named} has the same {outcome}, so the model predicts it "
            f"perfectly (separation), and {listing(terms, 3)} cannot be estimated.{check} Merge the baseline "
            "with another level, or leave its rows out."
        )
    have = "has" if len(terms) == 1 else "have"
    return (
        f"{listing(terms, 3)} {have} no finite estimate, because the model predicts {outcome} perfectly in "
        f"some rows (separation), as it does for a level with no events.{check} Merge such levels, or drop "
        "the term."
    )


def _on_spoilt_counts(response: pd.Series) -> Iterator[str]:
    """A few wrong cells change the family, which the user must not miss."""
    strays = not_counts(response)
    if 0 < len(strays) <= few(len(response)) and looks_like_counts(response[~response.isin(strays)]):
        yield (
            f"{response.name} was not fitted as a count, because it is negative or fractional in "
            f"{count(len(strays), 'row')}, first {place_of(strays.index, 0)}."
        )


def assumed_of_model(found: Examination) -> Iterator[str]:
    """Say which family was taken, and which predictors may have been misread."""
    response, tested = found.roles.response, found.tested
    is_guessed = found.parameters.family is None
    generalised = found.generalised
    codes = []
    if generalised is not None and generalised.model is not None:
        model = generalised.model
        regression = f"A {generalised.regression} regression of {response}"
        if model.outcomes is not None:
            baseline, event = model.outcomes
            regression += f" ({event} against {baseline})"
        yield f"{regression} on {listing(model.names, _MOST_NAMED)} tested the response."
        if model.family == Family.POISSON and is_guessed:
            yield f"{response} was read as a count; --family gaussian fits least squares instead."
        if generalised.separated:
            labels = found.table.index
            levels = [
                lone._replace(row=labels[lone.row])
                for lone in lone_levels(model.columns)
                if lone.row < len(labels)
            ]
            yield on_separated(
                response, generalised.separated, model.separated_baselines, levels, noun_of(labels)
            )
        codes = model.possible_codes
    elif isinstance(tested, Panel) and tested.cells.response is not None:
        columns = tested.cells.response.model
        if is_guessed and not found.parameters.log_response and may_be_counts(columns[response]):
            yield f"If {response} counts events, --family poisson fits it as a count."
        elif is_guessed and not found.parameters.log_response:
            yield from _on_spoilt_counts(found.table[response])
        codes = possible_codes(columns.iloc[:, :-1])
    if codes and found.parameters.predictors and not found.parameters.factors:
        yield on_possible_codes(codes)
    yield from _on_merged_levels(found)


def _on_incomplete_rows(found: Examination) -> Iterator[str]:
    if found.model_columns is None or not found.table.isna().any(axis=None):
        return
    # The verdict's own columns also lack the values that it set aside, which the user's model keeps.
    columns = response_model(found.table, found.roles, found.parameters).table
    is_missing = columns.isna()
    if rows := int(is_missing.any(axis="columns").sum()):
        share = f"{rows:,} of the {count(len(found.table), 'row')}"
        names = brief_listing(is_missing.columns[is_missing.any()])
        yield f"The model of {found.roles.response} leaves out {share}, for missing values in {names}."
        complete = columns[~is_missing.any(axis="columns")]
        is_lost = (complete.nunique() == 1) & (columns.nunique() > 1)
        if lost := is_lost.index[is_lost].drop(found.roles.response, errors="ignore").tolist():
            names = listing(lost, _MOST_NAMED)
            yield f"Its remaining rows do not differ in {names}, so it cannot estimate that effect."


def _on_merged_levels(found: Examination) -> Iterator[str]:
    """Another program would give each spelling a coefficient of its own."""
    columns = found.model_columns
    if columns is None:
        return
    for name, factor in columns.select_dtypes("category").items():
        is_typed = name in found.roles.categories and name in found.table
        if is_typed and found.table[name].nunique() > len(factor.cat.categories):
            yield f"In the model, labels of {name} that differ only in case or spacing are one level."


def untested_of_model(found: Examination) -> Iterator[str]:
    yield from _on_incomplete_rows(found)
    if found.generalised is not None and found.generalised.why_not:
        yield f"{found.roles.response} was not tested as a response. {found.generalised.why_not}"


def methods_of_model(found: Examination) -> Iterator[str]:
    generalised = found.generalised
    if generalised is not None and generalised.model is not None:
        model = generalised.model
        yield (
            f"We fitted a {generalised.regression} regression of {model.outcome.name} on "
            f"{listing(model.names, _MOST_NAMED)}, with no transformation, and {_METHODS[model.family]}. "
            "Influence was measured by Cook's distance."
        )

"""The user's regression, with all rows and after each step."""

import math
from collections.abc import Iterator

import pandas as pd

from analysis.findings.impact.influential import InfluentialRow
from analysis.findings.impact.refits import Estimates
from analysis.findings.impact.steps import Impact, Tier
from analysis.findings.impact.words import p_text
from analysis.findings.result import Screening
from analysis.findings.words.model import on_possible_codes, on_separated
from analysis.methods.regression.family import Family
from analysis.methods.regression.summary import CONFIDENCE
from analysis.notebook.coefficients import show_coefficients
from analysis.notebook.page import record, say, show_table
from analysis.notebook.rounding import AS_ROUNDED, rounded_value
from analysis.phrases import count, listing, number, percent, with_digits_to_differ

_MOST_TERMS = 12
_INTERVAL = f"{percent(CONFIDENCE)} interval"
_FITS = {
    "all": "All rows",
    Tier.CLEANED: "Cleaned",
    Tier.FLAGGED: "Without flagged",
    Tier.LOOKS: "Without worth-a-look",
}
_MEANINGS = {
    "all": "is the table as read",
    Tier.CLEANED: "is cleaned.csv",
    Tier.FLAGGED: "leaves out the undecided flagged rows",
    Tier.LOOKS: "leaves out the undecided rows worth a look",
}


_RATIOS = {Family.BINOMIAL: "Odds ratio", Family.POISSON: "Rate ratio"}
_LARGEST_LOG_RATIO = 20


def _interval(term: pd.Series) -> str:
    error = term["standard_error"]
    ends = term["low"], term["high"]
    if not 1e-5 < error < 1e9:  # there would be too many zeros
        return " to ".join(format(rounded_value(end, error, 3), AS_ROUNDED) for end in ends)
    decimals = max(2 - math.floor(math.log10(error)), 0)
    return " to ".join(f"{end:,.{decimals}f}" for end in ends)


def _ratio(term: pd.Series) -> str:
    """The factor by which a unit of the term multiplies the odds or the mean, with its interval."""
    if max(-term["low"], term["high"]) > _LARGEST_LOG_RATIO:
        return ""
    digits = min(max(2 - math.floor(math.log10(term["standard_error"])), 3), 8)
    ratio, low, high = (number(math.exp(term[key]), digits) for key in ("estimate", "low", "high"))
    return f"{ratio} ({low} to {high})"


def _line(name: str, fit: str, term: pd.Series | None, ratio: str | None = None) -> dict[str, object]:
    line: dict[str, object] = {"Term": name, "Fit": _FITS[fit]}
    if term is None or math.isnan(term["estimate"]):
        return line | {"Estimate": math.nan, _INTERVAL: "cannot be estimated", "p-value": ""}
    line["Estimate"] = rounded_value(term["estimate"], term["standard_error"], 3)
    line[_INTERVAL] = _interval(term)
    line["p-value"] = p_text(term["p_value"])
    if ratio:
        line[ratio] = _ratio(term)
    return line


def _shown_terms(impact: Impact, model: Estimates) -> list[str]:
    """In the model's order. Of many, those that change most, or else the most significant."""
    changes = [step.refit.slopes for step in impact.steps if step.refit]
    telling = [
        name for key in ("turns", "matters") for slopes in changes for name in slopes.index[slopes[key]]
    ]
    slopes = model.terms.iloc[1:]
    chosen = list(dict.fromkeys([*telling, *slopes["p_value"].sort_values().index]))[:_MOST_TERMS]
    return [name for name in slopes.index if name in chosen]


def _on_family(model: Estimates) -> str:
    if model.outcomes is not None:
        baseline, event = model.outcomes
        return (
            f"Your model is a logistic regression of the chance that {model.outcome} is “{event}” "
            f"rather than “{baseline}”. Its estimates are logarithms of odds ratios."
        )
    if model.family == Family.GAUSSIAN:
        hint = " If its whole numbers count events, add --family poisson." * model.could_be_counts
        return f"Your model is a {model.regression}.{hint}"
    sentence = f"Your model is a {model.regression}, as a count. Its estimates are logarithms of rate ratios."
    if model.dispersion > 1:
        sentence += (
            f" The counts have {number(model.dispersion)} times the variance of a Poisson distribution, and "
            "the intervals and p-values allow for that."
        )
    return sentence


def _on_terms(model: Estimates) -> Iterator[str]:
    """Say how each predictor was read."""
    slopes = [name for name in model.predictors if name not in (*model.baselines, *model.possible_codes)]
    factors = [name for name in model.predictors if name in model.baselines]
    if slopes:
        read = (
            "was read as a number, with one slope"
            if len(slopes) == 1
            else "were read as numbers, with a slope each"
        )
        yield f"{listing(slopes, _MOST_TERMS)} {read}."
    if factors:
        read = "was read as a factor" if len(factors) == 1 else "were read as factors"
        baselines = listing((f"{name} = {model.baselines[name]}" for name in factors), _MOST_TERMS)
        yield f"{listing(factors, _MOST_TERMS)} {read}: a level in brackets is compared with {baselines}."
    if model.possible_codes:
        yield on_possible_codes(model.possible_codes)
    if len(model.separated):
        yield on_separated(model.outcome, model.separated, model.separated_baselines, model.lone_levels)


def _about(fit: Estimates) -> str:
    if fit.family == Family.GAUSSIAN:
        return f"n = {fit.rows:,}, R² = {number(fit.r_squared)}"
    if fit.family == Family.BINOMIAL:
        return f"n = {fit.rows:,}"
    if fit.dispersion > 1:
        return f"n = {fit.rows:,}, dispersion {number(fit.dispersion)}"
    return f"n = {fit.rows:,}, not overdispersed, so plain Poisson"


def _caption(impact: Impact, model: Estimates, shown: int, rows: int) -> str:
    meanings = dict(_MEANINGS)
    if incomplete := rows - model.rows:
        meanings["all"] += f", less {count(incomplete, 'row')} with a missing or unusable value"
    fits = [
        f"“{_FITS[key]}” {'also ' * (place > 1)}{meanings[key]} ({_about(fit)})"
        for place, (key, fit) in enumerate(impact.fits.items())
    ]
    caption = f"The {model.regression} on {listing(model.predictors)}. {'; '.join(fits)}."
    if impact.elsewhere and any(step.refit for step in impact.open_steps):
        caption += " Only rows that bear on the model are left out."
    if model.family != Family.GAUSSIAN:
        caption += " The intervals and p-values are Wald's."
    if model.is_exact:
        caption += " The fit is exact, so it has no intervals or p-values."
    if shown < len(model.terms) - 1:
        caption += f" Of {len(model.terms) - 1:,} terms, {shown} are here; results.json has all."
    if model.left_out:
        caption += f" Left out: {listing((f'{name} ({why})' for name, why in model.left_out.items()), 4)}."
    return caption


def _table(impact: Impact, model: Estimates, names: list[str]) -> pd.DataFrame:
    turned = {step.tier.value: step.refit.turned for step in impact.steps if step.refit}
    lines = [_line(fit.terms.index[0], key, fit.terms.iloc[0]) for key, fit in impact.fits.items()]
    for name in names:
        for key, fit in impact.fits.items():
            slopes = fit.terms.iloc[1:]
            term = slopes.loc[name] if name in slopes.index else None
            line = _line(name, key, term, _RATIOS.get(model.family))
            if name in turned.get(key, []):
                line["Conclusion"] = "changes"
            lines.append(line)
    table = pd.DataFrame(lines)
    table = table.fillna(dict.fromkeys(table.columns.drop("Estimate"), ""))
    if "Conclusion" in table:  # early, so that a phone shows it
        table.insert(2, "Conclusion", table.pop("Conclusion"))
    return table[["Term", "Fit", "Estimate"]] if model.is_exact else table


def _influence_line(row: InfluentialRow) -> dict[str, object]:
    line: dict[str, object] = {"Row": row.name + f", {row.status}" * bool(row.status)}
    line["Cook's distance"] = number(row.cooks_distance, 2)
    if row.refit is None or row.refit.slopes.empty:
        return line | {"Estimate": "cannot be estimated"}
    slope = row.refit.slopes.iloc[0]
    line["Term"] = slope.name
    if math.isnan(slope["estimate_without"]):
        return line | {"Estimate": "cannot be estimated"}
    line["Estimate"] = " to ".join(with_digits_to_differ(slope["estimate_with"], slope["estimate_without"]))
    line["p-value"] = f"{p_text(slope['p_value_with'])} to {p_text(slope['p_value_without'])}"
    if slope["turns"]:
        line["Conclusion"] = "changes"
    return line


def _show_influential(impact: Impact) -> None:
    if not impact.influential:
        return
    table = "the cleaned table" if Tier.CLEANED in impact.fits else "all rows"
    show_table(
        pd.DataFrame(map(_influence_line, impact.influential)).fillna(""),
        f"The most influential rows in the fit to {table}, each with the term that changes most when it "
        "alone is left out. Every fit has such rows, and influence is no reason to drop one. outliers.csv "
        "has each row's Cook's distance.",
    )
    record(
        influential=[
            {
                "row": row.label,
                "cooks_distance": row.cooks_distance,
                "changes_conclusion": [] if row.refit is None else row.refit.turned.tolist(),
            }
            for row in impact.influential
        ]
    )


def show_model(impact: Impact, model: Estimates, rows: int) -> None:
    """The table has so many `rows`, complete or not."""
    say("{how}", how=" ".join([_on_family(model), *_on_terms(model)]))
    names = _shown_terms(impact, model)
    caption = _caption(impact, model, len(names), rows)
    show_table(_table(impact, model, names), caption, {"Estimate": AS_ROUNDED})
    if any(step.refit for step in impact.open_steps):
        say(
            "Dropping rows because they fit badly makes any fit look better, so the intervals and p-values "
            "without them are too hopeful. Read such a fit as a check on the one before."
        )
    _show_influential(impact)

    fits = {key: fit.terms[~fit.terms.index.duplicated()] for key, fit in impact.fits.items()}
    record(family=model.family.value)
    if model.family == Family.POISSON:
        record(dispersion=model.dispersion)
    record(fits={key: {"rows": impact.fits[key].rows, "terms": terms} for key, terms in fits.items()})
    later = [key for key in (Tier.FLAGGED, Tier.CLEANED, Tier.LOOKS) if key in fits]
    if later:
        both = {"estimate_with": fits["all"]["estimate"], "estimate_without": fits[later[0]]["estimate"]}
        record(coefficients=pd.DataFrame(both, fits["all"].index))


def show_robust_fit(impact: Impact, screening: Screening, reference: str) -> None:
    """Set the verdict's fit beside the least squares that the page has just shown, or say why not."""
    if screening.family != Family.GAUSSIAN:
        return
    model = impact.fits.get(Tier.CLEANED, impact.model)
    fit = screening.regression
    if fit is None:
        if model is not None:
            why = " ".join(line for line in screening.untested if "as a response" in line)
            say("The verdict has no robust fit of this model to set beside it. {why}", why=why)
        return
    ordinary = fit.least_squares
    terms = fit.coefficients.dropna().index
    if reference:
        say("The verdict's own regression, below, was fitted to the rows of {file}.", file=reference)
    elif model is not None and terms.is_unique and terms[1:].equals(model.terms.index[1:]):
        ordinary = model.terms["estimate"].set_axis(terms)
    else:
        say("The verdict's own regression, below, is on {predictors}.", predictors=listing(fit.predictors))
    show_coefficients(fit, ordinary)

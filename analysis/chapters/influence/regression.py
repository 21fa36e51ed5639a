"""The regression and its Cook's distances, as the chapter on the three rules shows them."""

import pandas as pd

from analysis.chapters.influence.page import name_rows, number_largest
from analysis.chapters.influence.rules import COOK, Case, cook_cutoff
from analysis.errors import InputError
from analysis.methods.regression.model import Model
from analysis.notebook.page import record, say, show_figure, show_table
from analysis.notebook.rounding import AS_ROUNDED, rounded
from analysis.notebook.sections import section
from analysis.phrases import count, listing, number, percent
from analysis.plots import distances, influence
from analysis.plots.style import canvas

MOST_TERMS = 25
SMALLEST_P_VALUE = 1e-16
CHANGE = "Change (in standard errors)"


def _p_value(value: float) -> str:
    return f"below {SMALLEST_P_VALUE:g}" if value < SMALLEST_P_VALUE else number(value)


@section
def show_regression(case: Case) -> None:
    """Show the fit, the rows that sway it, and the fit without them; or say why there is none."""
    if isinstance(case.model, str) or isinstance(case.influence, str):
        say("{why}", why=case.influence)
        return
    _show_summary(case, case.model)
    _show_cooks_distances(case, case.influence)
    if len(rows := case.flagged_rows(COOK)):
        _show_refit(case.model, rows)


def _show_summary(case: Case, model: Model) -> None:
    summary, incomplete = model.summary, len(case.table) - len(model.outcome)
    say(
        "We fit {response} to {predictors} by least squares, on {n} rows."
        + (" That leaves out {incomplete} with a missing or infinite cell." if incomplete else "")
        + (" Some columns cannot be predictors: {why}." if model.left_out else "")
        + " The fit explains {r_squared:.1%} of the variance ($R^2$), or {adjusted:.1%} when adjusted for "
        "the number of predictors. The residuals have an SD of {sd}. They run from {r[0]} to {r[4]}, with "
        "quartiles at {r[1]}, {r[2]} and {r[3]}. The F statistic is {f} on {model_df} and {residual_df} "
        "degrees of freedom (p-value {p}).",
        response=model.outcome.name,
        predictors=listing(model.names),
        n=len(model.outcome),
        incomplete=count(incomplete, "row"),
        why=listing((f"{name} {why}" for name, why in model.left_out.items()), most=4),
        r_squared=summary.r_squared,
        adjusted=summary.adjusted_r_squared,
        sd=summary.residual_sd,
        r=summary.residual_quartiles.tolist(),
        f=number(summary.f_statistic, 4),
        model_df=summary.model_df,
        residual_df=summary.residual_df,
        p=_p_value(summary.f_p_value),
    )
    terms = summary.coefficients
    shown = terms[terms.index.isin(terms["t_value"].abs().nlargest(MOST_TERMS).index)]
    show_table(
        rounded(shown, shown["standard_error"], 3)
        .assign(t_value=shown["t_value"], p_value=shown["p_value"].clip(lower=SMALLEST_P_VALUE))
        .set_axis(["Estimate", "Standard error", "t", "p-value"], axis=1)
        .rename_axis("Term"),
        "The regression, with no row removed for being odd. An estimate is the change in "
        f"{model.outcome.name} for one unit more of that predictor, with the others held still."
        + (" A level in brackets is compared with its category's first." if model.baselines else "")
        + (
            f" A p-value of {SMALLEST_P_VALUE:g} means that or less."
            if shown["p_value"].min() < SMALLEST_P_VALUE
            else ""
        )
        + (f" Of {len(terms):,} terms, these have the largest t." if len(shown) < len(terms) else ""),
        {"Estimate": AS_ROUNDED, "Standard error": AS_ROUNDED, "t": ",.2f", "p-value": ".3g"},
    )
    record(
        coefficients=terms[["estimate", "standard_error"]],
        r_squared=summary.r_squared,
        f_statistic=summary.f_statistic,
    )


def _show_cooks_distances(case: Case, measures: pd.DataFrame) -> None:
    cook, cutoff = measures["cooks_distance"], cook_cutoff(len(measures))
    flagged, names = cook > cutoff, case.row_names(measures.index)
    say(
        "A common rule of thumb marks a Cook's distance above $4/n$, here {cutoff}. "
        + ("It picks {rows} ({share}): {names}. " if flagged.any() else "No row is above it. ")
        + "The largest distance is {largest}. For scale, a distance of 1 means that deleting that one row "
        "moves the coefficients by about as much as their uncertainty.",
        cutoff=cutoff,
        rows=count(flagged.sum(), "row"),
        share=percent(flagged.mean()),
        names=name_rows(case, cook[flagged].sort_values(ascending=False).index),
        largest=cook.max(),
    )
    for why, rows in measures[cook.isna()].groupby("undefined"):
        say(
            "There is no Cook's distance for {names}: {why}.",
            names=name_rows(case, rows.index),
            why=why,
        )
    figure, (left, right) = canvas(1, 2, height=2.8)
    influence.cooks_by_row(left, cook, cutoff, names)
    distances.cutoff_lines(left, {"4/n": cutoff})
    number_largest(left, cook.index.to_series(), cook, cook[flagged])
    influence.residuals_by_leverage(right, measures, flagged, names)
    number_largest(right, measures["leverage"], measures["residual"], cook[flagged])
    figure.legend(loc="outside upper left")
    show_figure(
        figure,
        "Left: each row's Cook's distance, on a log scale. Right: where it comes from. Influence grows "
        "towards the upper and lower right, where a row is both unusual in its predictors and far from the "
        "fit.",
        f"Cook's distances by row, {count(flagged.sum(), 'row')} above the line, and residuals against "
        "leverage.",
    )
    record(cook_cutoff=cutoff, largest_cooks_distances=cook.nlargest(5))


def _show_refit(model: Model, rows: pd.Index) -> None:
    try:
        without = model.without(rows).summary.coefficients
    except InputError as error:
        say("The fit cannot be repeated without the marked rows. {why}", why=error)
        return
    terms = model.summary.coefficients
    # In the smaller standard error, since an outlier can inflate the very unit that would measure it.
    unit = terms["standard_error"].clip(upper=without["standard_error"].reindex(terms.index))
    shift = (without["estimate"].reindex(terms.index) - terms["estimate"]) / unit
    table = pd.DataFrame(
        {
            "With them": terms["estimate"],
            "Without them": without["estimate"],
            CHANGE: shift,
        },
        terms.index,
    )
    shown = table[table.index.isin(shift.abs().fillna(float("inf")).nlargest(MOST_TERMS).index)]
    show_table(
        rounded(shown, unit, 3).assign(**{CHANGE: shift}).rename_axis("Term"),
        f"The estimates with and without the {count(len(rows), 'row')} above 4/n. A change is counted in "
        "the smaller of the two standard errors. This shows how much rests on those rows; it is no reason "
        "to drop them."
        + (f" Of {len(table):,} terms, these change most." if len(shown) < len(table) else ""),
        {"With them": AS_ROUNDED, "Without them": AS_ROUNDED, CHANGE: "+z,.1f"},
    )
    record(estimates_without_flagged=without["estimate"])

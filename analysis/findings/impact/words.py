"""What changes without some rows, in sentences."""

from collections.abc import Hashable

import pandas as pd

from analysis.findings.impact.refits import SIGNIFICANCE, Refit
from analysis.findings.impact.steps import Impact, Step, Tier
from analysis.findings.impact.summaries import CORRELATION_SHIFT, MEAN_SHIFT, SD_CHANGE, Summaries
from analysis.methods.small_samples.trial_words import material_name
from analysis.notebook.page import Markup, fill
from analysis.phrases import count, listing, number, percent
from analysis.tables.columns.calendar_parts import in_style_of

_SMALLEST_P = 0.0001
_MOST_SLOPES = 3
_MOST_SDS = 4  # of a trial


def p_text(p_value: float) -> str:
    return f"< {_SMALLEST_P}" if p_value < _SMALLEST_P else number(p_value)


def _from_to(subject: str, before: float, after: float) -> str:
    """Keep enough digits to show how the two differ, even beside a large offset."""
    digits = 3
    while digits < 12 and 0 < abs(before - after) < abs(before) * 10.0 ** (1 - digits):
        digits += 1
    return f"{subject} goes from {number(before, digits)} to {number(after, digits)}"


def _slope_change(name: Hashable, slope: pd.Series) -> str:
    subject = f"the coefficient of {name}"
    if pd.isna(slope["estimate_without"]):
        return f"{subject} can no longer be estimated"
    change = _from_to(subject, slope["estimate_with"], slope["estimate_without"])
    if not slope["turns"]:
        return change
    if slope["sign_with"] * slope["sign_without"]:
        return f"{change}, and so is significant in the opposite direction"
    p_values = slope["p_value_with"], slope["p_value_without"]
    return (
        f"{change} and {'is no longer' if slope['sign_with'] else 'becomes'} significant "
        f"(p from {' to '.join(map(p_text, p_values))})"
    )


def _of_model(refit: Refit | None) -> list[str]:
    if refit is None:
        return []
    moved = refit.slopes.query("matters").head(_MOST_SLOPES)
    changes = [_slope_change(name, slope) for name, slope in moved.iterrows()]
    more = refit.turned[_MOST_SLOPES:]
    return changes + [f"the conclusion also changes for {listing(more, 4)}"] * (len(more) > 0)


def _of_precision(moved: pd.DataFrame) -> list[str]:
    return [
        _from_to(f"the {name} of {material_name(material)}", before, after)
        for (name, material), before, after in moved.head(_MOST_SDS).itertuples()
    ]


def level_of(line: pd.Series) -> str:
    """As in " for site Leeds" or " where site is Leeds and sex is F"; nothing for a line on all rows."""
    if line["condition"]:
        return f" where {line['condition']}"
    return f" for {line['within']} {line['level']}" if line["within"] else ""


def _of_summaries(summaries: Summaries | None) -> list[str]:
    """Return the largest change of each sort that matters, by size."""
    if summaries is None:
        return []
    found = {}
    moments = summaries.moments
    pairs = summaries.correlations
    for what, key, change, least in (
        ("mean", "mean", "mean_shift", MEAN_SHIFT),
        ("SD", "sd", "sd_change", SD_CHANGE),
    ):
        sizes = moments[change].abs().fillna(0) / least
        if sizes.max() > 1:
            column = moments.iloc[int(sizes.argmax())]
            subject = f"the {what} of {column.name}{level_of(column)}"
            clause = _from_to(subject, column[f"{key}_with"], column[f"{key}_without"])
            found[in_style_of(column.name, clause)] = sizes.max()
    for _, pair in pairs[pairs["matters"]].head(1).iterrows():
        subject = f"the correlation of {pair['first']} with {pair['second']}{level_of(pair)}"
        change = f"{subject} goes from {pair['with']:z.2f} to {pair['without']:z.2f}"
        found[change] = abs(pair["change"]) / CORRELATION_SHIFT
    return sorted(found, key=found.__getitem__, reverse=True)


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def name_of(step: Step) -> str:
    """To follow "before and after"."""
    if step.tier == Tier.CLEANED:
        return "your cleaning"
    one = "flagged row" if step.tier == Tier.FLAGGED else "row worth a look"
    rows = one if step.rows == 1 else f"{step.rows:,} {one.replace('row', 'rows')}"
    return f"leaving out the {rows}"


def _claim(step: Step, impact: Impact, most: int | None, has_summaries: bool = True) -> tuple[str, str]:
    """Return whether the step matters, and the first `most` changes that show it."""
    is_one = step.rows == 1 or step.tier == Tier.CLEANED
    s = "s" * is_one
    too = "" if step is next((first for first in impact.steps if first.rows), step) else " as well"
    subject = "Your cleaning"
    without = "in the cleaned table"
    if step.tier != Tier.CLEANED:
        subject = "The flagged row" if step.tier == Tier.FLAGGED else "The row worth a look"
        subject = subject if is_one else subject.replace("row", "rows")
        subject += f" that bear{s} on your model" * bool(impact.elsewhere)
        without = f"without {'it' if is_one else 'them'}{too}"
    unfit = ["the regression cannot be fitted"] * bool(step.no_refit)
    summaries = step.summaries if has_summaries else None
    of_figures = _of_precision(step.precision) or _of_summaries(summaries)
    if changes := [*unfit, *_of_model(step.refit), *of_figures][:most]:
        turned = step.refit.turned if step.refit else []
        verb = f"change{s} a conclusion" if len(turned) else f"matter{s}"
        if len(turned) > 1:
            verb = f"change{s} the conclusions for {listing(turned, 4)}"
        return f"{subject} {verb}", f"{without}, {'; '.join(changes)}"
    figures = ["mean", "SD"] if summaries else []
    figures += ["correlation"] if summaries and len(summaries.correlations) else []
    figures += ["regression coefficient"] if step.refit else []
    if not figures:
        return f"{subject} leave{s} too little data for a comparison", ""
    return f"{subject} make{s} no large change to any {_either(figures)}", ""


def _alone(refits: dict[str, Refit]) -> list[str]:
    return [f"Without {name} alone, {_of_model(refit)[0]}." for name, refit in refits.items()]


def _on_decisive_row(impact: Impact) -> list[str]:
    row = impact.decisive_row
    if row is None or row.refit is None:
        return []
    return [
        f"A conclusion rests on {row.name}, which is influential but {row.status or 'not flagged'} (Cook's "
        f"distance {number(row.cooks_distance, 2)}): without it, {_of_model(row.refit)[0]}."
    ]


def on_narrow_crossings(refit: Refit) -> str:
    """To follow "though", or empty."""
    narrow = refit.slopes.query("narrowly")
    if narrow.empty:
        return ""
    crossings = (
        f"{name} (from {p_text(slope['p_value_with'])} to {p_text(slope['p_value_without'])})"
        for name, slope in narrow.iterrows()
    )
    return f"the p-value narrowly crosses {SIGNIFICANCE} for {listing(crossings, _MOST_SLOPES)}"


def on_rows_elsewhere(impact: Impact) -> str:
    """Say why some rows are not left out, if any are odd only in columns that the model does not use."""
    if not impact.elsewhere:
        return ""
    other = "other " * bool(impact.open_steps)
    rows = count(impact.elsewhere, f"{other}listed row is", f"{other}listed rows are")
    stay = "stays" if impact.elsewhere == 1 else "stay"
    return f"{rows} odd only in columns that your model does not use, and {stay} in."


def in_brief(impact: Impact) -> str:
    """For the answer, as plain text: the first open step, and any other that moves the user's model.

    Where there is a model, this speaks of it alone.
    """
    first = next(iter(impact.open_steps or impact.steps), None)
    told = [step for step in impact.steps if (step is first and step.is_compared) or step.moves_model]
    claims = [_claim(step, impact, most=1, has_summaries=step.refit is None) for step in told]
    sentences = [": ".join(filter(None, claim)) + "." for claim in claims]
    if impact.elsewhere and not impact.open_steps:
        sentences.append("The rows that are left to check do not bear on your model.")
    of_single_rows = [*_alone(impact.alone)[:1], *_on_decisive_row(impact)]
    if told and not of_single_rows and all(step.refit and step.refit.turned.empty for step in told):
        sentences.append("No conclusion of the regression changes.")
    text = " ".join([*sentences, *of_single_rows])
    if text and impact.model and impact.was_tested_transformed:
        return (
            f"In the least-squares fit of untransformed {impact.model.outcome}, {text[0].lower()}{text[1:]}"
        )
    return text


def in_full(step: Step, impact: Impact) -> Markup:
    claim, changes = _claim(step, impact, most=None)
    sentences = [fill("**{claim}:** {changes}." if changes else "**{claim}.**", claim=claim, changes=changes)]
    if step.no_refit:
        why = step.no_refit[0].lower() + step.no_refit[1:]
        sentences.append(fill("Without {them}, {why}", them="it" if step.rows == 1 else "them", why=why))
    elif step.refit and not len(step.refit.turned):
        narrow = on_narrow_crossings(step.refit)
        though = f", though {narrow}" if narrow else ""
        together = " when they are all left out" * bool(step.alone)
        sentences.append(
            fill("No conclusion of the regression changes" + together + "{though}.", though=though)
        )
    elif step.refit and (narrow := on_narrow_crossings(step.refit)):
        sentences.append(fill("Also, {narrow}.", narrow=narrow))
    if step.summaries:
        moved = step.summaries.moments.query("matters and within != ''")
        for name, lines in moved.groupby("within", sort=False):
            if len(levels := lines["level"].unique()) > 1:
                which = f"{name} {listing(levels, 4)}"
                if lines["condition"].iloc[0]:
                    which = f"{len(levels):,} combinations of {name}"
                sentences.append(fill("A mean or an SD changes for {which}.", which=which))
    sentences += [fill("{sentence}", sentence=sentence) for sentence in _alone(step.alone)]
    return Markup(" ".join(sentences))


def what_counts(impact: Impact) -> str:
    limits = [f"a mean by {MEAN_SHIFT} SD", f"an SD by {percent(SD_CHANGE)}"]
    if any(step.summaries and len(step.summaries.correlations) for step in impact.steps):
        limits.append(f"a correlation by {CORRELATION_SHIFT}")
    conclusion = ""
    if impact.model:
        limits.append("a coefficient by either fit's standard error")
        level = percent(SIGNIFICANCE)
        conclusion = (
            f" A conclusion is whether a term is significant at {level}, and in which direction; a p-value "
            "that only just crosses that level changes none."
        )
    return f"A change counts here if it moves {_either(limits)}.{conclusion} Your own field may be stricter."

"""A paragraph for the methods section of a paper: what was screened, how, what was found, what was done."""

from importlib.metadata import version

from analysis.findings import ranking
from analysis.findings.impact.refits import SIGNIFICANCE, Estimates, Refit
from analysis.findings.impact.steps import Impact
from analysis.findings.laboratories import SDS, Laboratories
from analysis.findings.result import Screening
from analysis.findings.scope import shared_fit
from analysis.methods.regression.family import Family
from analysis.methods.small_samples.trial_words import material_name
from analysis.phrases import count, listing, number, percent
from analysis.review.outcome import Review
from analysis.review.wording import for_methods

_MOST_NAMED = 6
_MOST_MATERIALS = 10  # the precision of more belongs in a table
_RULES = "rule"  # the one test that takes no share of the level
# What a paper would call each test, by its name. One that is not here goes by its title.
_MAIN_TESTS = {
    "response": "{response}",
    "cell": "a robust prediction of each value from the rest of the data",
    "time": "a comparison of each value with its neighbours in time",
    "shift": "a search for steps and drifts",
    "batch": "rank tests of the whole batch",
    "place": "a comparison of each value with its spatial neighbours",
    "ratio": "log-ratios of the compositional parts (Aitchison 1982)",
    "replicate": "a moderated t test among replicates (Smyth 2004)",
    "within": "a comparison within groups",
    "column": "a test for extreme values (Grubbs 1950; Rosner 1983)",
    "global": "robust Mahalanobis distances (Rousseeuw and Van Driessen 1999)",
    "low_rank": "robust principal components (Hubert, Rousseeuw and Vanden Branden 2005)",
}
_NAMED_IF_THEY_FLAG = {
    "group": "a search for separate groups",
    "local": "distances to nearest neighbours (Breunig, Kriegel, Ng and Sander 2000)",
    "code": "a search for missing-value codes",
    "coordinates": "a check of the coordinates",
    "identity": "a check of exact relations between variables",
}


def _what_was_screened(screening: Screening, reference: str, seed: int) -> str:
    fit = shared_fit(screening)
    tables = [panel.screening.table for panel in screening.panels] or [screening.table]
    columns = [name for table in tables for name in table if name not in fit.set_aside]
    rows = count(int(ranking.judged(screening).sum()), "observation")
    what = f"{rows} of {count(len(columns), 'variable')}" if columns else rows
    names = f" ({listing(columns)})" if 0 < len(columns) <= _MOST_NAMED else ""
    within = f" within each level of {listing(screening.group)}" if screening.group else ""
    against = f" against a reference set ({reference})" if reference else ""
    curved = listing(fit.transforms) if len(fit.transforms) <= 3 else count(len(fit.transforms), "variable")
    after = f", after power transformation of {curved} (Box and Cox 1964)" if fit.transforms else ""
    if fit.transforms and screening.family is not None:
        model = "least-squares fit" if screening.family == Family.GAUSSIAN else "regression"
        after += f", which did not apply to the {model}"
    elif fit.transforms and screening.laboratories is not None:
        after += ", which did not apply to the comparison of laboratories"
    program = f"outlier-report {version('outlier-report')} (seed {seed})"
    also = "also " * (screening.laboratories is not None)
    return f"We {also}screened {what}{names} for outliers{within}{against} with {program}{after}."


def _how(screening: Screening, response: object) -> str:
    """The tests "included" those named, which holds whatever else ran."""
    ran, rows = dict(screening.tests), screening.rows
    ran.pop("laboratory", None)  # it has its own level, and its own sentence
    if screening.uses_the_map:  # as a part of the prediction of each value
        ran.setdefault("place", "")
    if screening.timing is not None:  # likewise
        ran.setdefault("time", "")
    if len(screening.shifts):  # these tests flag no row
        ran.setdefault("shift" if screening.shifts["start"].notna().any() else "batch", "")
    has_rules = ran.pop(_RULES, None) is not None
    named = [words.format(response=response) for name, words in _MAIN_TESTS.items() if name in ran]
    for name in (name for name in ran if name not in _MAIN_TESTS):
        if name not in _NAMED_IF_THEY_FLAG:
            named.append(f"a check of “{ran[name][:1].lower()}{ran[name][1:]}”")
        elif f"by_{name}" in rows and rows[f"by_{name}"].any():
            named.append(_NAMED_IF_THEY_FLAG[name])
    level = (
        f"a false discovery rate of {percent(screening.level)} (Benjamini and Hochberg 1995; nominal, as it "
        "assumes that the fitted distributions of the residuals are correct"
        + "; a separate group counts as one discovery" * bool((rows["cluster"] > 0).any())
        + ")"
    )
    which = f"{', '.join(named[:-1])}, and {named[-1]}" if len(named) > 2 else " and ".join(named)
    if not ran:
        return "The records were checked against consistency rules."
    rules = "; the records were also checked against consistency rules" * has_rules
    return f"The tests{f', which included {which},' if named else ''} shared {level}{rules}."


def _what_was_found(screening: Screening, review: Review) -> str:
    """After a review, count the undecided rows, as the answer does."""
    is_flagged = ranking.flagged(screening) & review.is_open
    flagged = int(is_flagged.sum())
    share = percent(flagged / ranking.judged(screening).sum())
    if review.has_decisions:
        left = f"{count(flagged, 'flagged observation')} ({share})" if flagged else "no flagged observation"
        found = f"The review left {left} unresolved"
    elif flagged:
        found = f"This flagged {count(flagged, 'observation')} ({share})"
    else:
        found = "No observation was flagged"
    clusters = screening.rows["cluster"][is_flagged & (screening.rows["cluster"] > 0)]
    if len(clusters):
        groups = "a separate group" if clusters.nunique() == 1 else f"{clusters.nunique():,} separate groups"
        found += f", of which {'all' if len(clusters) == flagged else f'{len(clusters):,}'} formed {groups}"
    if looks := int((ranking.notable(screening) & review.is_open).sum()):
        more = "more " * bool(flagged or review.has_decisions)
        found += f"; {looks:,} {more}{'was' if looks == 1 else 'were'} noted as extreme or influential"
    if len(screening.shifts):
        found += f"; a shift was found in {listing(screening.shifts['column'].unique(), _MOST_NAMED)}"
    return f"{found}."


def _name_of(model: Estimates) -> str:
    return f"the {model.regression} on {listing(model.predictors, _MOST_NAMED)}"


def _effect(refits: list[Refit], model: Estimates, no_change: str = "no conclusion") -> str:
    turned = list(dict.fromkeys(name for refit in refits for name in refit.turned))
    narrow = list(dict.fromkeys(name for refit in refits for name in refit.slopes.query("narrowly").index))
    aside = f", which the p-value of {listing(narrow, 4)} narrowly crossed" if narrow and not turned else ""
    outcome = f"the conclusion for {listing(turned, 4)}" if turned else no_change
    return f"changed {outcome} in {_name_of(model)} (at the {percent(SIGNIFICANCE)} level{aside})"


def _what_was_decided(review: Review, impact: Impact) -> str:
    decided = for_methods(review)
    cleaning = impact.cleaning
    if cleaning is None or impact.model is None:
        return decided and f"{decided}."
    if cleaning.refit is None:
        return f"{decided}. After this cleaning, {_name_of(impact.model)} could not be fitted."
    return f"{decided}. This cleaning {_effect([cleaning.refit], impact.model)}."


def _on_single_rows(impact: Impact, together: list[Refit]) -> str:
    """The conclusions that one row changes, though the rows `together` do not."""
    said = {name for refit in together for name in refit.turned}
    turned = dict.fromkeys(
        name for refit in impact.alone.values() for name in refit.turned if name not in said
    )
    if not turned:
        return ""
    return f". Leaving out a single one of them, however, changed the conclusion for {listing(turned, 4)}"


def _sensitivity(impact: Impact, them: str) -> str:
    steps = impact.open_steps
    if impact.model is None:
        return ""
    model = _name_of(impact.model)
    if not all(step.refit for step in steps):
        return (
            f", and {model} could not be fitted without {them}"
            if any(step.no_refit for step in steps)
            else ""
        )
    if not steps:
        return f", and {'it was not' if them == 'it' else 'none was'} outlying or influential in {model}"
    refits = [step.refit for step in steps if step.refit]
    turned = any(len(refit.turned) for refit in refits)
    if impact.elsewhere:
        left_out = sum(step.rows for step in steps)
        them = (
            f"the {left_out:,} that bore on the model" if left_out > 1 else "the one that bore on the model"
        )
    which = f"some or all of {them}" if turned and len(refits) > 1 else them
    leaving = f"leaving {which} out" if which in ("it", "them") else f"leaving out {which}"
    cleaned = impact.cleaning and impact.cleaning.refit
    no_change = "no further conclusion" if cleaned and len(cleaned.turned) else "no conclusion"
    return f", and {leaving} {_effect(refits, impact.model, no_change)}{_on_single_rows(impact, refits)}"


def _what_was_kept(screening: Screening, review: Review, impact: Impact) -> str:
    left = int((ranking.named(screening) & review.is_open).sum())
    if not left:
        return ""
    is_flagged = (ranking.flagged(screening) & review.is_open).any()
    kept = (
        f"The {'flagged' if is_flagged else 'noted'} observation was kept"
        if left == 1
        else "Both were kept"
        if left == 2
        else f"All {left:,} were kept"
    )
    return f"{kept}{_sensitivity(impact, 'it' if left == 1 else 'them')}."


def _on_decisive_row(impact: Impact) -> str:
    row = impact.decisive_row
    if row is None or row.refit is None:
        return ""
    return (
        f"The conclusion for {listing(row.refit.turned, 4)} depended on a single influential observation, "
        "which was kept."
    )


def _on_precision(trial: Laboratories) -> str:
    sds = trial.precision[list(SDS)].dropna(axis="columns", how="all").dropna()
    if sds.empty or len(sds) > _MOST_MATERIALS:
        return ""
    is_only_one = len(trial.precision_before) == 1
    figures = [
        listing(map(number, line)) + ("" if is_only_one else f" for {material_name(material)}")
        for material, line in sds.iterrows()
    ]
    names = listing(SDS[field] for field in sds)
    basis = "After the review" if trial.was_changed else "With all results kept"
    return f"{basis}, the {names} {'were' if sds.size > 1 else 'was'} {'; '.join(figures)}."


def _on_laboratories(trial: Laboratories) -> list[str]:
    grades = [f"In these tests, {trial.grades}."]
    if trial.was_changed or len(trial.left_out):
        review = f"The review left out {trial.on_left_out()}. " if len(trial.left_out) else ""
        grades = [
            f"On the results as reported, {trial.grades_before}.",
            f"{review}When the tests were repeated on the reviewed results, {trial.grades}.",
        ]
    return [trial.design, trial.method, *grades, _on_precision(trial)]


def methods_paragraph(screening: Screening, review: Review, impact: Impact, reference: str, seed: int) -> str:
    """Return a few sentences of plain text. `reference` names any trusted table."""
    outcome = screening.regression.outcome if screening.regression else "the response"
    response = f"a robust regression of {outcome} (Yohai 1987)"
    if impact.model is not None and impact.model.family != Family.GAUSSIAN:
        response = f"a {impact.model.regression}"
    elif screening.family not in (None, Family.GAUSSIAN):
        response = "a generalised linear model of the response"
    sentences = [
        *([] if screening.laboratories is None else _on_laboratories(screening.laboratories)),
        _what_was_screened(screening, reference, seed),
        _how(screening, response),
        _what_was_decided(review, impact),
        _what_was_found(screening, review),
        _what_was_kept(screening, review, impact),
        _on_decisive_row(impact),
    ]
    return " ".join(filter(None, sentences))

"""A trial among laboratories: the method's precision, and the record of the tests."""

import pandas as pd

from analysis.findings.laboratories import SDS, Laboratories
from analysis.methods.small_samples.trial_words import TEST_NAMES
from analysis.notebook.page import record, say, show_table
from analysis.phrases import count, listing, number, told_apart

_LIMIT_FACTOR = 2.8  # 1.96 times the root of 2, as ISO 5725-6 rounds it
_MOST_LISTED = 30  # tests; past that, only those that mark a laboratory


def _show_precision(trial: Laboratories) -> None:
    """The states go down the table, so that it fits the width of a page."""
    states = {"All": trial.precision_before}
    basis = "from all the results. No outlier is left out until you decide so."
    if trial.was_changed:
        states = {"Before your decisions": trial.precision_before, "After your decisions": trial.precision}
        basis = "before and after your decisions."
    without_outliers = trial.precision_without_outliers
    without_outliers = without_outliers[
        without_outliers["labs"].lt(trial.precision["labs"][without_outliers.index])
    ]
    if len(without_outliers):
        states["Without outliers"] = without_outliers
        basis += " The lines “Without outliers” show what discarding the tests' outliers would give."
    table = pd.concat(states, names=["Results", "Material"]).reset_index("Results")
    table = table.sort_index(kind="stable").dropna(axis="columns", how="all")
    table["mean"] = table["mean"].map(lambda mean: number(mean, 5))
    for limit, field in zip("rR", SDS, strict=True):
        if field in table:
            table[limit] = _LIMIT_FACTOR * table[field]
    titles = {field: name[0].upper() + name[1:] for field, name in SDS.items()}
    table = table.rename(columns={"labs": "Laboratories", "mean": "Mean", **titles})
    show_table(
        table if len(states) > 1 else table.drop(columns="Results"),
        f"The method's precision, {basis} Repeatability is the scatter within a laboratory, if its "
        "replicates were run together. Reproducibility is that of results from different laboratories. "
        f"The limits r and R are {_LIMIT_FACTOR} times these SDs: two results seldom differ by more.",
    )


def _test_lines(tests: pd.DataFrame) -> pd.DataFrame:
    figures = tests[["statistic", "critical_5", "critical_1"]].to_numpy().tolist()
    table = pd.DataFrame(map(told_apart, figures), tests.index, ["Statistic", "Critical, 5%", "Critical, 1%"])
    table.insert(0, "Material", tests["material"])
    table.insert(1, "Test", tests["test"].map(TEST_NAMES))
    table.insert(2, "Farthest", tests["labs"].map(listing))
    table.insert(3, "Among", tests["compared"])
    table["Result"] = (
        tests["grade"].replace("", "passes").mask(tests["p_value"].isna(), "too coarsely rounded")
    )
    return table.reset_index(drop=True)


def _show_tests(trial: Laboratories) -> None:
    """The tests that led to a decision stay on the record."""
    tests, before = trial.tests, trial.tests_before
    is_retested = not tests.equals(before)
    graded = before[before["grade"] != ""]
    if is_retested and len(graded):
        show_table(_test_lines(graded), "The tests that mark a laboratory before your decisions.")
    shown = tests if len(tests) <= _MOST_LISTED else tests[tests["grade"] != ""]
    of_what = " of the results that you kept" if is_retested else ""
    if len(shown):
        which = "The tests" if len(shown) == len(tests) else f"The {len(tests)} tests"
        only = "" if len(shown) == len(tests) else " Only those that mark a laboratory are listed."
        show_table(
            _test_lines(shown),
            f"{which}{of_what}.{only} After an outlier, a test is repeated among the others. For a pair, a "
            "small statistic is the significant one. Critical values allow for any unequal numbers of "
            "replicates.",
        )
    elif len(tests):
        say("None of the {tests} marks a laboratory.", tests=count(len(tests), "test") + of_what)


def show_laboratories(trial: Laboratories) -> None:
    say("## The laboratories")
    say(
        "On each material, Cochran's test compares the scatter of the laboratories' replicates, and Grubbs' "
        "test their means. ISO 5725-2 calls a laboratory a *straggler* past the 5% critical value, and an "
        "*outlier* past the 1% value. It keeps stragglers, and discards outliers unless there is good reason "
        "to keep them."
    )
    _show_tests(trial)
    _show_precision(trial)
    if trial.findings:
        how = "empty those cells in `marked.xlsx`"
        if trial.layout.lab is not None:
            how += ", or mark whole rows `error`"
        say(
            f"Ask a laboratory that stands out to check its records. To leave results out, {how}, "
            "and run the report again."
        )
    record(
        laboratory_tests=trial.tests.to_dict("records"),
        laboratory_tests_before=trial.tests_before.to_dict("records"),
        precision=trial.precision,
        precision_before=trial.precision_before,
        precision_without_outliers=trial.precision_without_outliers,
    )

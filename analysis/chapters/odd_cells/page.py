"""What the chapter on odd cells says and shows about the table in hand."""

import math

import numpy as np
import pandas as pd

from analysis.chapters.lof.aggregation import thinned
from analysis.chapters.mahalanobis.distances import shared_mcd
from analysis.chapters.odd_cells.rule import DEGREES, Cells, judge_cells, trial
from analysis.errors import InputError
from analysis.methods.mcd.set_aside import fit_setting_aside
from analysis.notebook.joint_scope import by_chance, require_complete_rows, require_joint, say_scope
from analysis.notebook.page import record, rule_marks, say, show_figure, show_table
from analysis.notebook.sections import section, stop
from analysis.notebook.source import Source
from analysis.phrases import as_typed, count, listing, percent
from analysis.plots.style import canvas, short_label
from analysis.plots.tails import tail_plot

FEWEST_ROWS = 20  # with fewer, one or two cells would decide a column's tail
ODDEST_ROWS, MOST_TAILS = 8, 12
TRIAL_ROWS, TRIAL_COLUMNS, MOST_TRIALS = 1_000, 20, 5  # so that the trial is quick on any table


@section
def judge(source: Source) -> Cells:
    """Judge each cell of the columns that can go into one robust fit."""
    require_joint(source, "Judging a cell by its row")
    say_scope(source)
    require_complete_rows(source, "Learning the tails", max(FEWEST_ROWS, 2 * source.joint.shape[1]))
    parameters = source.parameters
    try:
        fit, set_aside = fit_setting_aside(
            lambda columns: shared_mcd(source, parameters.coverage, parameters.seed, columns),
            source.joint.columns,
        )
    except InputError as error:
        stop(str(error))
    if fit is None:
        stop("Exact relations leave too little here to judge a cell by.")
    if set_aside:
        say(
            "It also does without {columns}, since most rows satisfy {relations} exactly.",
            columns=listing(set_aside),
            relations=listing(error.relation for error in set_aside.values()),
        )
    return Cells(source.joint[fit.location.index], fit, parameters.row_level)


@section
def show_answer(cells: Cells, source: Source) -> None:
    counts = {rule: int(marked.sum()) for rule, marked in cells.marks.items()}
    by_distance, by_normal, by_tails = counts.values()
    rule_marks(
        "**With tails learnt from the table, an odd cell marks {marked} of the {n} rows"
        + (": {names}.** " if by_tails else ".** ")
        + "Taking the tails for normal would mark {by_normal}, and the robust distance marks {by_distance}. "
        "Each rule is meant to mark {level} of clean rows, which is {chance} here.",
        marked=by_tails or "none",
        n=len(cells.table),
        names=listing(source.row_names(cells.reach.nlargest(by_tails).index), most=4),
        by_normal=by_normal,
        by_distance=by_distance,
        level=percent(cells.level),
        chance=by_chance(len(cells.table), cells.level),
    )
    record(rows=len(cells.table), marked=counts)


@section
def show_tails(cells: Cells) -> None:
    degrees = pd.Series({name: tail.degrees for name, tail in cells.tails.items()})
    ordered = degrees.sort_values(kind="stable").index
    drawn = ordered[[0, -1]].unique()
    figure, axes = canvas(1, len(drawn), height=2.7, sharey=True, squeeze=False)
    for ax, name in zip(axes.flat, drawn, strict=True):
        tail_plot(ax, cells.residuals[name], cells.tails[name].share_beyond).set_title(short_label(name))
    axes[0, 0].set_ylabel("Share of cells farther out")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    show_figure(
        figure,
        "How fast large residuals become rare, on log scales"
        + (", in the columns with the longest and the shortest tail. " if len(drawn) > 1 else ". ")
        + "Points to the right of the normal curve are a tail that the normal law would take for outliers. "
        "Points far to the right of the learnt curve too are odd even for this column.",
        "The share of residuals beyond each size, with a normal curve and a learnt one.",
    )
    sizes = cells.residuals.abs()
    table = pd.DataFrame(
        {
            "Degrees of freedom": degrees,
            "Limit (SDs)": cells.limits,
            "Cells past it": (sizes > cells.limits).sum(),
            f"Cells past {cells.normal_limit:.1f}": (sizes > cells.normal_limit).sum(),
        }
    )
    show_table(
        table.loc[ordered[:MOST_TAILS]].rename_axis("Column"),
        f"The tails, longest first. Degrees of freedom run from {DEGREES[0]:g}, a very long tail, "
        f"to {DEGREES[-1]:g}, a normal one. With normal tails every limit would be {cells.normal_limit:.1f}."
        + (
            f" Of {len(table):,} columns, the first {MOST_TAILS} are shown."
            if len(table) > MOST_TAILS
            else ""
        ),
        {"Degrees of freedom": ".1f", "Limit (SDs)": ",.1f"},
    )
    record(degrees_of_freedom=degrees)


@section
def show_oddest(cells: Cells, source: Source) -> None:
    oddest = cells.oddest(ODDEST_ROWS)
    lines = {
        "Row": list(source.row_names(oddest.index)),
        "Column": oddest["column"].to_numpy(),
        "Value": [as_typed(value) for value in oddest["value"]],
        "Its row suggests": oddest["expected"].to_numpy(),
        "SDs off": oddest["residual"].to_numpy(),
        "Marked": cells.marked[oddest.index].to_numpy(),
    }
    show_table(
        pd.DataFrame(lines),
        "The rows that come nearest to a limit, or pass it farthest. Each is blamed on its largest residual.",
    )


def show_counts(counts: pd.DataFrame, caption: str) -> None:
    marked = (counts["found"] + counts["others"]).replace(0, np.nan)
    table = pd.DataFrame(
        {
            "Slips found": counts["found"],
            "Other rows marked": counts["others"],
            "Recall": counts["found"] / counts["slips"],
            "Precision": counts["found"] / marked,
        }
    )
    show_table(table.rename_axis("Rule"), caption, {"Recall": ".0%", "Precision": ".0%"})


@section
def show_trial(cells: Cells, seed: int) -> None:
    part = thinned(cells.table, TRIAL_ROWS).iloc[:, :TRIAL_COLUMNS]
    seeds = range(seed, seed + min(MOST_TRIALS, math.ceil(TRIAL_ROWS / len(part))))
    try:
        counts = trial(
            part, lambda table: judge_cells(table, cells.fit.coverage, cells.level, seed).marks, seeds
        )
    except InputError as error:
        say("The trial cannot be run on this table. {why}", why=error)
        return
    show_counts(
        counts,
        f"{count(counts['slips'].iloc[0], 'slip')}, planted in {count(len(seeds), 'copy', 'copies')} of "
        + ("the table" if part.shape == cells.table.shape else "{:,} rows and {} columns".format(*part.shape))
        + ". The other rows include any that were odd to begin with.",
    )
    record(trial=counts)

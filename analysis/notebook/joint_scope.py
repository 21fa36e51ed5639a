"""Say which rows and columns a multivariate chapter used, and what chance would mark among them."""

from analysis.notebook.page import Markup, fill, say
from analysis.notebook.sections import stop
from analysis.notebook.source import Source
from analysis.phrases import count, listing

FEWEST_ROWS = 3  # with fewer, every column passes for a category


def require_joint(source: Source, method: str) -> None:
    """End the chapter if no column can go into a distance."""
    if not source.roles.measurements:
        stop(f"{method} does not apply, since this table has no measurements.")
    if len(source.table) < FEWEST_ROWS:
        stop(f"{method} needs more rows: this table has only {len(source.table)}.")
    if source.joint.columns.empty:
        stop(f"{method} has no column to work on: {_reasons(source)}.")


def require_complete_rows(source: Source, method: str, fewest: int) -> None:
    """End the chapter if fewer than `fewest` rows have all their cells."""
    n, p = source.joint.shape
    if n < fewest:
        kind = "rows" if n == len(source.table) else "rows without a gap"
        stop(
            f"{method} needs more {kind}: at least {fewest:,} for {count(p, 'column')}, where this table has "
            f"{n:,}."
        )


def _reasons(source: Source) -> str:
    return listing((f"{name} {why}" for name, why in source.not_joint.items()), most=4)


def say_scope(source: Source) -> None:
    joint = source.joint
    rows, columns = count(len(joint), "row"), count(joint.shape[1], "column")
    sentences = [
        fill(
            "This chapter uses {rows} of {name}, in {columns}: {names}.",
            rows=rows,
            name=source.name,
            columns=columns,
            names=listing(joint.columns),
        )
    ]
    if incomplete := len(source.table) - len(joint):
        sentences.append(
            fill("It leaves out {rows} with a missing or infinite cell.", rows=count(incomplete, "row"))
        )
    if source.not_joint:
        sentences.append(fill("It sets aside what would spoil a distance: {why}.", why=_reasons(source)))
    if source.roles.group is not None:
        sentences.append(fill("It takes the table as a whole, not by {group}.", group=source.roles.group))
    say("{sentences}", sentences=Markup(" ".join(sentences)))


def by_chance(rows: int, level: float) -> str:
    """Put in words how many of `rows` clean rows a rule at `level` marks."""
    return "less than one row" if rows * level < 1 else f"about {count(round(rows * level), 'row')}"

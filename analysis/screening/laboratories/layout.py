"""Recognise a trial among laboratories, and gather its results whichever way the table lays them out."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.methods.matrix import Mask
from analysis.methods.small_samples.cells import FEWEST_LABS, material_columns
from analysis.methods.univariate.estimators import mad
from analysis.parameters import Parameters
from analysis.tables.columns import names
from analysis.tables.columns.precision import as_doubles
from analysis.tables.columns.roles import Roles, group_labels
from analysis.tables.typed import CellKind, typed_cells

MOST_REPLICATES = 12  # a laboratory with more results on one material is doing routine work, and no trial
_MOST_RESULTS, _MOST_LABS, _MOST_MATERIALS = 50_000, 1_000, 300  # far more than a published trial has
_LARGEST = 1e100  # the square of a much larger value overflows; the tests of rows flag it
# Where no column is called a material or a replicate, the results must agree as those of one material do.
_WIDEST_CV = 0.25  # of all results: a little over the 22% at which Horwitz's curve is usually capped
_WIDEST_NAMED_CV = 0.5  # where one of the two is
_FAR_APART = 3  # times their scatter: results of different materials
_WIDEST_REPLICATE_CV = 0.05  # patients or pupils who share a laboratory differ by more


@dataclass(frozen=True)
class TrialLayout:
    """Where a trial's parts are. `lab` is None if each of the `measurements` is a laboratory's column.

    `materials` are the columns that tell materials apart. `quantities` says what each measurement is of,
    which is the same for replicates that stand side by side.
    """

    lab: Hashable | None
    materials: list[Hashable]
    measurements: list[Hashable]
    quantities: dict[Hashable, str] = field(default_factory=dict)

    def _material_labels(self, table: pd.DataFrame) -> np.ndarray:
        """A row that lacks any of its labels gets none."""
        labels = zip(*(_labels(table, name) for name in self.materials), strict=True)
        return np.array(["/".join(parts) if all(parts) else "" for parts in labels], object)

    def censored(self, table: pd.DataFrame) -> int:
        return sum(int(_is_censored(table, column).sum()) for column in self.measurements)

    def batches(self, table: pd.DataFrame) -> list[Hashable]:
        """Return the columns, such as a day, that split a laboratory's replicates into several sets."""
        if self.lab is None:
            return []
        cell = [self.lab, *self.materials]
        labels = table.astype("str")
        return [
            name
            for name in table
            if name not in (*cell, *self.measurements)
            if not (names.says_replicate(name) or names.says_uncertainty(name))
            if labels.groupby(cell)[name].nunique().median() > 1
            if labels.groupby([*cell, name]).size().median() > 1
        ]

    def results(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a line for each result: its `row` (a position), `column`, `value`, `lab` and `material`."""
        labels = self._material_labels(table) if self.materials else None
        labs = None if self.lab is None else _labels(table, self.lab).to_numpy(object)
        has_quantities = len(set(self.quantities.values())) > 1
        parts = []
        for column in self.measurements:
            material = self.quantities[column]
            part = {
                "row": np.arange(len(table)),
                "column": pd.Series([column] * len(table), dtype=object),
                "value": as_doubles(table[column]).mask(_is_censored(table, column)).to_numpy(),
                "lab": str(column) if labs is None else labs,
                "material": material if labels is None else f"{material} in " * has_quantities + labels,
            }
            parts.append(pd.DataFrame(part) if labels is None else pd.DataFrame(part)[labels != ""])
        results = pd.concat(parts, ignore_index=True)
        return results[(results["value"].abs() < _LARGEST) & (results["lab"] != "")]


def _labels(table: pd.DataFrame, name: Hashable) -> pd.Series:
    """Labels that differ only in case all get their commonest spelling."""
    labels = group_labels(table, [name])
    spellings = labels.value_counts().index
    commonest = pd.Series(spellings, spellings.str.casefold()).groupby(level=0).first()
    return labels.str.casefold().map(commonest)


def _is_censored(table: pd.DataFrame, column: Hashable) -> Mask:
    """Half of a high detection limit would make an outlier of a laboratory that agrees with the others."""
    typed = typed_cells(table).get(column)
    return np.zeros(len(table), bool) if typed is None else typed.where(CellKind.BELOW, CellKind.ABOVE)


def _result_columns(table: pd.DataFrame, roles: Roles) -> list[Hashable]:
    """An uncertainty or a count of replicates is no result, and nor is what stands beside one so called."""
    numbers = [
        name
        for name in roles.measurements
        if table[name].nunique() > 1
        and not (names.says_uncertainty(name) or names.says_material(name) or _counts_replicates(table[name]))
    ]
    return [name for name in numbers if names.says_result(name)] or numbers


def _counts_replicates(column: pd.Series) -> bool:
    """As a column of days or runs does: 1, 2, 3, 1, 2, 3."""
    levels = set(column.dropna())
    return len(levels) <= MOST_REPLICATES and levels == set(range(1, len(levels) + 1))


def _stem(name: Hashable) -> str:
    """lead_1 and "lead rep 2" are both of lead."""
    return re.sub(r"(?i)[\W_]*(?:(?<![a-z])(?:rep|replicate|r)[\W_]*)?\d{1,2}$", "", str(name))


def _agree(columns: pd.DataFrame) -> bool:
    """Whether no column is off from the others by much more than they scatter within a row."""
    differences = columns.sub(columns.mean(axis="columns"), axis="index")
    offsets = differences.median()
    scatter = (differences - offsets).abs().mean(axis=None)
    return bool(offsets.abs().max() <= _FAR_APART * scatter)


def _quantities(table: pd.DataFrame, columns: list[Hashable]) -> dict[Hashable, str]:
    """Numbered columns are replicates if their name says so, or if their results agree."""
    quantities = {column: str(column) for column in columns}
    for stem in dict.fromkeys(map(_stem, columns)):
        numbered = [column for column in columns if _stem(column) == stem != str(column)]
        if not 1 < len(numbered) <= MOST_REPLICATES or names.says_material(stem):
            continue
        if not stem or names.says_replicate(stem) or _agree(table[numbered].astype(float)):
            quantities |= dict.fromkeys(
                numbered, stem if stem and not names.says_replicate(stem) else "result"
            )
    return quantities


def _names_labs(column: pd.Series) -> bool:
    """As Lab01 and Lab02 do."""
    labels = column.dropna()
    return len(labels) > 0 and all(
        isinstance(label, str) and names.says_one_laboratory(label) for label in labels
    )


def _column_of_labs(table: pd.DataFrame, roles: Roles) -> Hashable | None:
    labels = [name for name in roles.left_out if name in table]
    found = [name for name in labels if names.says_laboratory(name)]
    return next(iter(found or (name for name in labels if _names_labs(table[name]))), None)


def _with_a_column_of_labs(table: pd.DataFrame, roles: Roles) -> TrialLayout | None:
    lab = _column_of_labs(table, roles)
    if lab is None or not FEWEST_LABS <= table[lab].nunique() <= _MOST_LABS:
        return None
    columns = _result_columns(table, roles)
    if not columns:
        return None
    value = table[columns].nunique().idxmax()
    groups = [name for name in roles.groups if name != lab]
    # A nominal amount may stand for its material, but a rounded analyte has more values than that.
    amounts = [name for name in roles.measurements if table[name].nunique() * FEWEST_LABS <= len(table)]
    candidates = [
        name
        for name in [*roles.left_out, *amounts]
        if name in table and name not in (lab, value, *groups, *roles.times)
        if name not in columns or table.groupby(name)[lab].nunique().min() > table[lab].nunique() / 2
    ]
    labels = table[[lab, *groups, *candidates]].astype("str")
    materials = material_columns(labels, table[value].astype(float), lab, candidates, groups)
    columns = [name for name in columns if name not in materials]
    return TrialLayout(lab, materials, columns, _quantities(table, columns))


def _with_a_column_for_each_lab(table: pd.DataFrame, roles: Roles) -> TrialLayout | None:
    columns = [name for name in roles.measurements if names.says_one_laboratory(name)]
    if len(columns) < FEWEST_LABS:
        return None
    materials = [name for name in table if name in roles.groups or names.says_material(name)]
    # A lone label on rows that differ far more than the laboratories do names materials too.
    values = table[columns].astype(float)
    if (
        not materials
        and values.median(axis="columns").std() > _FAR_APART * values.std(axis="columns").median()
    ):
        materials = [name for name in roles.left_out if name in table and not names.says_replicate(name)]
        if len(materials) != 1 or materials[0] in roles.times:
            return None
    return TrialLayout(None, materials, columns, dict.fromkeys(columns, "result"))


def _robust_cv(values: pd.Series) -> float:
    centre = abs(values.median())
    return mad(values.to_numpy()) / centre if centre else np.inf


def _has_other_units(table: pd.DataFrame, roles: Roles, layout: TrialLayout) -> bool:
    """Whether the rows are of people, or of samples that the laboratories did not share."""
    labels = [name for name in roles.left_out if name in table and name != layout.lab]
    if any(map(names.says_subject, labels)):
        return True
    if layout.lab is None and any(map(names.says_person, labels)):  # a class's marks for its practicals
        return True
    return not layout.materials and any(
        names.says_material(name) and table[name].nunique() > 1 for name in labels
    )


def _is_a_trial(table: pd.DataFrame, roles: Roles, layout: TrialLayout, results: pd.DataFrame) -> bool:
    """A column of laboratories is not enough: they may each have had their own patients or samples."""
    by_cell = results.groupby(["material", "lab"])["value"]
    by_material = results.groupby("material")
    if by_material.ngroups > _MOST_MATERIALS or by_material["lab"].nunique().median() < FEWEST_LABS:
        return False
    if by_cell.size().median() > MOST_REPLICATES:
        return False
    has_replicates = by_cell.size().median() > 1
    names_materials = any(map(names.says_material, layout.materials))
    names_replicates = any(names.says_replicate(name) or names.says_replicate(_stem(name)) for name in table)
    if names_materials and names_replicates:
        return True
    if not names_materials and _has_other_units(table, roles, layout):
        return False
    spread = by_material["value"].agg(_robust_cv).median()
    if names_replicates or (names_materials and has_replicates):
        return bool(spread <= _WIDEST_NAMED_CV)
    if layout.materials or not has_replicates:
        return bool(spread <= _WIDEST_CV)
    is_a_log = any(table[name].nunique() > 1 for name in roles.times)
    scatter = (by_cell.std() / by_cell.mean().abs()).median()
    return not is_a_log and spread <= _WIDEST_CV and scatter <= _WIDEST_REPLICATE_CV


def trial_layout(table: pd.DataFrame, roles: Roles) -> TrialLayout | None:
    """Return None unless the table is plainly a trial."""
    if roles.response is not None or roles.time is not None:
        return None
    if len(table) * len(roles.measurements) > _MOST_RESULTS:
        return None
    layout = _with_a_column_of_labs(table, roles) or _with_a_column_for_each_lab(table, roles)
    if layout is None:
        return None
    results = layout.results(table)
    return layout if len(results) and _is_a_trial(table, roles, layout, results) else None


def with_materials_as_categories(table: pd.DataFrame, roles: Roles, parameters: Parameters) -> Roles:
    """A number that tells a trial's materials apart is no measurement."""
    layout = trial_layout(table, roles) if parameters.may_guess("laboratories") else None
    if layout is None:
        return roles
    numbered = [name for name in layout.materials if name in roles.measurements]
    return replace(
        roles,
        measurements=[name for name in roles.measurements if name not in numbered],
        left_out=roles.left_out | dict.fromkeys(numbered, "is a category"),
        categories=[*roles.categories, *numbered],
    )

"""Try the declared rules and the learnt ones on a table, before anything is fitted to it."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from analysis.errors import InputError
from analysis.methods.matrix import Mask
from analysis.phrases import count
from analysis.screening.designs.long.layout import matched
from analysis.screening.findings.finding import FLAG, NOTE
from analysis.screening.judge.evidence import Suspect
from analysis.screening.rules.declared.file import Declared, read_rules
from analysis.screening.rules.records.constraint import Constraint, Outcome
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.learn import learn
from analysis.screening.rules.rule import Rule
from analysis.screening.thresholds import NOMINAL_P
from analysis.tables.columns.precision import as_doubles
from analysis.tables.columns.roles import Roles, assign_roles

_MOST_UNTRUSTED = 0.25  # of the rows, for one rule; the fits need the others


@dataclass(frozen=True)
class Audit:
    """`tried` has the declared rules first. The others were learnt from `teacher`."""

    fields: Fields
    teacher: Fields
    declared: Declared
    tried: list[tuple[Constraint, Outcome]]

    def for_the_fits(self, errors: Mask) -> tuple[pd.DataFrame, Mask]:
        """The table without the measurements that break a declared rule, and the rows to learn nothing from.

        A row that breaks a learnt rule keeps its cells, so that the fits can say which one is to blame.
        """
        table, numbers = self.fields.table.copy(deep=False), set(self.fields.numbers)
        for place, (constraint, outcome) in enumerate(self.tried):
            if constraint.tier != FLAG or not constraint.spoils or not outcome.broken:
                continue
            if place < len(self.declared.constraints) and numbers.issuperset(constraint.columns):
                for name in constraint.columns:
                    table[name] = np.where(outcome.is_broken, np.nan, as_doubles(table[name]))
            elif outcome.broken <= _MOST_UNTRUSTED * len(table):
                errors = errors | outcome.is_broken
        return table, errors

    def rules(self, residuals: pd.DataFrame) -> Iterator[Rule]:
        """Where a rule cannot tell which of its cells is wrong, the one with the largest residual is."""
        fields = self.fields
        for place, (constraint, outcome) in enumerate(self.tried):
            is_declared, rows = place < len(self.declared.constraints), np.flatnonzero(outcome.is_broken)
            if is_declared:
                basis = f", against the rule that {constraint.sentence}."
            elif constraint.tier == NOTE or not len(rows):
                basis = "."
            elif self.teacher.table is fields.table:
                basis = f". In the other {count(outcome.kept, 'row')}, {constraint.sentence}."
            else:
                kept = count(constraint.on(self.teacher).kept, "row")
                basis = f". In {kept} of the reference, {constraint.sentence}."
            breaches, oddest = [], self._oddest(constraint, rows, residuals)
            for row, name in zip(rows.tolist(), oddest, strict=True):
                fault, p_value = outcome.fault(row), 0.0 if is_declared else NOMINAL_P
                name, sentence = name if fault.column is None else fault.column, fault.text + basis
                value = fields[name].item(row) if name in residuals else np.nan
                breaches.append(Suspect(row, name, value, np.nan, np.nan, p_value, sentence, fault.slip))
            yield Rule(constraint.sentence, outcome.is_checked, breaches, (), constraint.tier, is_declared)

    def _oddest(self, constraint: Constraint, rows: np.ndarray, residuals: pd.DataFrame) -> list[Hashable]:
        names = constraint.columns
        if len(names) == 1 or not len(rows) or not all(name in residuals for name in names):
            return [names[0]] * len(rows)
        sizes = np.abs(residuals[list(names)].to_numpy()[rows])
        if np.isnan(sizes).all():  # they were emptied, so go by how far each is from its column's middle
            values = pd.DataFrame(np.transpose([self.fields[name] for name in names]))
            sizes = np.abs(((values - values.median()) / values.std()).to_numpy()[rows])
        return [names[place] for place in np.nan_to_num(sizes).argmax(axis=1)]


def _with_reference(fields: Fields, reference: pd.DataFrame) -> tuple[Fields, Fields]:
    """The two tables in the columns that they share, and the roles that those have in the reference."""
    trusted = matched(reference, fields.table)
    shared = [
        name for name in trusted if is_numeric_dtype(trusted[name]) == is_numeric_dtype(fields.table[name])
    ]
    trusted, numbers = trusted[shared], [name for name in fields.numbers if name in shared]
    named = (name if name in shared else None for name in (fields.roles.id, fields.roles.time))
    roles = replace(fields.roles, measurements=numbers)
    with suppress(InputError):
        roles = assign_roles(trusted, numbers, next(named), time=next(named))
    teacher, batch = Fields(trusted, roles), Fields(fields.table, roles)
    units = {name: axis.unit for name, axis in batch.times.items()}
    teacher.times = {name: axis for name, axis in teacher.times.items() if units.get(name) == axis.unit}
    return teacher, batch


def audit(table: pd.DataFrame, roles: Roles, reference: pd.DataFrame | None, file: str | None) -> Audit:
    fields = Fields(table, roles)
    declared = read_rules(file, fields)
    teacher, batch = (fields, fields) if reference is None else _with_reference(fields, reference)
    # What the user says of a column replaces what would be learnt of it.
    said = {entry[:2] for each in declared.constraints for entry in each.entries} - {(None, "checks")}
    sentences = {each.sentence for each in declared.constraints}
    checks = {frozenset(each.columns) for each in declared.constraints if len(each.columns) > 1}
    learnt = (
        each
        for each in learn(teacher, is_reference=reference is not None)
        if each.sentence not in sentences and frozenset(each.columns) not in checks
        if not any(entry[:2] in said for entry in each.entries)
    )
    tried = [(each, each.on(fields)) for each in declared.constraints]
    return Audit(fields, teacher, declared, tried + [(each, each.on(batch)) for each in learnt])

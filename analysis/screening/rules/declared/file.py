"""Reading a rules file: our own TOML, or a Frictionless Table Schema, which is turned into the same."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from analysis.errors import InputError, find_name
from analysis.limits import check_file
from analysis.phrases import listing
from analysis.screening.rules.declared.checks import comparison
from analysis.screening.rules.declared.columns import LONGEST, OF_A_COLUMN
from analysis.screening.rules.records.constraint import Constraint
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.records.keys import unique

_MOST_BYTES, _MOST_CHECKS = 1_000_000, 200
_OURS = {"minimum": "min", "maximum": "max", "enum": "allowed"} | {
    key: key for key in ("pattern", "required", "unique")
}
_ONLY_DESCRIBES = ("name", "title", "description", "example", "rdfType", "$schema", "fields", "constraints")


class Declared(NamedTuple):
    """`not_applied` names the parts of a Table Schema that no rule stands for."""

    constraints: list[Constraint]
    not_applied: list[str]


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _of_type(value: Any, kind: type, example: str) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"It must be written as in {example}.")
    return value


def _texts(value: Any, example: str) -> list[str]:
    values = [value] if isinstance(value, str) else _of_type(value, list, example)
    return list(dict.fromkeys(_of_type(each, str, example) for each in values))


def _from_schema(schema: Any) -> tuple[dict[str, Any], list[str]]:
    example = 'a Table Schema: {"fields": [{"name": "age", "constraints": {"minimum": 0}}]}'
    columns: dict[str, dict[str, Any]] = {}
    left: dict[str, list[str]] = {}
    for field in _of_type(_of_type(schema, dict, example).get("fields"), list, example):
        name = _of_type(_of_type(field, dict, example).get("name"), str, example)
        given = _of_type(field.get("constraints", {}), dict, example)
        columns[name] = {_OURS[key]: value for key, value in given.items() if key in _OURS}
        unsaid = [key for key in field if key not in _ONLY_DESCRIBES and field[key] not in ("default", "any")]
        for key in (*(key for key in given if key not in _OURS), *unsaid):
            left.setdefault(key, []).append(name)
    key = _texts(schema.get("primaryKey", []), '"primaryKey": ["id"]')
    for name in key:
        columns.setdefault(name, {})["required"] = True
    others = [key for key in schema if key not in (*_ONLY_DESCRIBES, "primaryKey")]
    named = [f"{key} (of {listing(names, 4)})" for key, names in left.items()]
    return {"key": key, "columns": {name: own for name, own in columns.items() if own}}, named + others


def _document(path: Path) -> tuple[dict[str, Any], list[str]]:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"It is too large for a rules file, whose limit is {_MOST_BYTES:,} bytes.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_schema = path.suffix.lower() == ".json" or text.lstrip().startswith("{")
        document = json.loads(text) if is_schema else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It cannot be read as TOML or JSON in UTF-8. {error}.") from None
    return _from_schema(document) if is_schema else (document, [])


def _of_columns(columns: Any, fields: Fields) -> Iterator[Constraint]:
    with _at("columns"):
        _of_type(columns, dict, "[columns.age]")
    for typed, entries in columns.items():
        with _at(f"columns.{typed}"):
            name = find_name(typed, fields.table.columns, "column")
            given = _of_type(entries, dict, "[columns.age], with min = 0 on the next line")
            own = {find_name(key, OF_A_COLUMN, "rule for a column called"): given[key] for key in given}
        for key, value in own.items():
            with _at(f"columns.{typed}.{key}"):
                if rule := OF_A_COLUMN[key](fields, name, value):
                    yield rule._replace(entries=[(name, key, value)])
        with _at(f"columns.{typed}"), suppress(KeyError, TypeError):
            if not isinstance(own["min"], str) and own["min"] > own["max"]:
                raise InputError("Its min is above its max.")


def _constraints(document: dict[str, Any], fields: Fields) -> Iterator[Constraint]:
    parts = {find_name(key, ("key", "checks", "columns"), "setting"): document[key] for key in document}
    yield from _of_columns(parts.get("columns", {}), fields)
    with _at("key"):
        if key := _texts(parts.get("key", []), 'key = ["patient", "visit"]'):
            yield unique(list(dict.fromkeys(find_name(name, fields.table.columns, "column") for name in key)))
    with _at("checks"):
        checks = _texts(parts.get("checks", []), 'checks = ["stop >= start"]')
        if len(checks) > _MOST_CHECKS or any(len(text) > LONGEST for text in checks):
            raise InputError(f"There may be {_MOST_CHECKS} checks at most, of {LONGEST} characters each.")
    for text in checks:
        with _at(f"check '{text}'"):
            yield comparison(text, fields)


def read_rules(file: str | None, fields: Fields) -> Declared:
    """Refuses a mistake with its place in the file, and the nearest valid name."""
    if file is None:
        return Declared([], [])
    check_file(path := Path(file).expanduser())
    with _at(f"In the rules file {path.name}"):
        document, not_applied = _document(path)
        return Declared(list(_constraints(document, fields)), not_applied)

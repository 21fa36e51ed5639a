"""Checks such as `a + b <= total`. Python's parser reads them, and only arithmetic is taken from its tree."""

import ast
import re
from collections.abc import Hashable
from datetime import date
from itertools import pairwise

import numpy as np

from analysis.errors import InputError, find_name
from analysis.methods.matrix import Floats
from analysis.phrases import listing
from analysis.screening.rules.records.constraint import Constraint, Fault, Outcome
from analysis.screening.rules.records.fields import Fields, days_of_date
from analysis.screening.table.rounding import decimal_step

_TOKEN = re.compile(
    r"`(?P<quoted>[^`]+)`|(?P<date>\d{4}-\d\d-\d\d)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<name>[^\W\d][\w.]*)|(?P<equals>(?<![<>=!])=(?!=))"
)
_ARITHMETIC = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide}
_SIGNS = {  # that left less right may have
    **{ast.Lt: [-1], ast.LtE: [-1, 0], ast.Eq: [0]},
    **{ast.NotEq: [-1, 1], ast.GtE: [0, 1], ast.Gt: [1]},
}
_FORM = "A check compares columns, numbers and dates, joined by + - * /, as in 'a + b <= total'."
_NOISE = 1e-13  # so that 0.1 + 0.2 is 0.3


def _parsed(text: str, fields: Fields) -> tuple[ast.Compare, dict[str, Hashable]]:
    names: dict[str, Hashable] = {}

    def plain(token: re.Match[str]) -> str:
        if token["equals"]:
            return "=="
        if token["date"] or token["number"]:
            return f" {days_of_date(date.fromisoformat(token[0])) if token['date'] else float(token[0])} "
        try:
            name = find_name(token["quoted"] or token["name"], fields.table.columns, "column")
        except InputError as error:
            raise InputError(f"{error} Put a name with spaces or signs between `backticks`.") from None
        names[symbol := f"x{len(names)}"] = name
        return f" {symbol} "

    try:
        tree = ast.parse(" ".join(_TOKEN.sub(plain, text).split()), mode="eval").body
    except InputError:
        raise
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise InputError(_FORM) from None
    known = (ast.Compare, ast.BinOp, ast.UnaryOp, ast.USub, ast.Load, *_ARITHMETIC, *_SIGNS)
    for node in ast.walk(tree):
        is_term = getattr(node, "id", None) in names or isinstance(getattr(node, "value", None), float)
        if not (is_term or isinstance(node, known)) or isinstance(node, ast.Compare) != (node is tree):
            raise InputError(_FORM)
    if not names or "#" in _TOKEN.sub("", text) or not isinstance(tree, ast.Compare):
        raise InputError(_FORM)
    return tree, names


def _value(node: ast.expr, columns: dict[str, Floats]) -> Floats:
    if isinstance(node, ast.BinOp):
        return np.asarray(_ARITHMETIC[type(node.op)](_value(node.left, columns), _value(node.right, columns)))
    if isinstance(node, ast.UnaryOp):
        return -_value(node.operand, columns)
    return columns[node.id] if isinstance(node, ast.Name) else np.array(ast.literal_eval(node))


def _rounding(sides: tuple[ast.expr, ast.expr], columns: dict[str, Floats]) -> float:
    """A column that is said to equal a product or a ratio holds it only to its own last decimal place."""
    for lone, other in (sides, sides[::-1]):
        if isinstance(lone, ast.Name) and any(isinstance(n, ast.Mult | ast.Div) for n in ast.walk(other)):
            return decimal_step(columns[lone.id]) / 2
    return 0


def comparison(text: str, fields: Fields) -> Constraint:
    tree, symbols = _parsed(text, fields)
    names = list(dict.fromkeys(symbols.values()))
    for name in names:
        fields.require_order(name)

    def check(fields: Fields) -> Outcome:
        columns = {symbol: fields[name] for symbol, name in symbols.items()}
        is_checked, is_kept = (
            ~np.any([np.isnan(fields[name]) for name in names], axis=0),
            np.ones(fields.rows, bool),
        )
        size = _NOISE * np.nan_to_num(sum(map(np.abs, columns.values())), posinf=0)
        for operator, sides in zip(tree.ops, pairwise([tree.left, *tree.comparators]), strict=True):
            left, right = (_value(side, columns) for side in sides)
            slack = size + _NOISE * np.minimum(np.abs(left), np.abs(right))
            slack += _rounding(sides, columns) if isinstance(operator, ast.Eq) else 0
            signs = np.sign(left - right) * (np.abs(left - right) > slack)
            is_checked, is_kept = (
                is_checked & ~np.isnan(signs),
                is_kept & np.isin(signs, _SIGNS[type(operator)]),
            )

        def fault(row: int) -> Fault:
            return Fault(listing(fields.quote([name], row) for name in names))

        return Outcome(is_checked, is_checked & ~is_kept, fault)

    return Constraint(" ".join(text.split()), names, check, [(None, "checks", text)])

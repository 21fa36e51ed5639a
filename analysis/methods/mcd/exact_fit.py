"""Find and name the linear equation that makes a covariance singular."""

from collections.abc import Hashable, Mapping

import numpy as np
from scipy.linalg.lapack import dpotrf

from analysis.errors import ExactFitError, InputError
from analysis.methods.matrix import Floats, Mask, Matrix
from analysis.phrases import count, listing, place_of

# A column is determined by others when they leave less than this share of its standard deviation.
_TOLERANCE = 1e-6
_ROUNDING = 16 * np.finfo(float).eps


def dependent_column(covariance: Floats) -> int | None:
    """Return the first column that is constant or that the columns before it determine, if there is one."""
    factor, failed_at = dpotrf(covariance, lower=True)
    factored = failed_at - 1 if failed_at else len(covariance)
    determined = factor.diagonal()[:factored] ** 2 <= _TOLERANCE**2 * covariance.diagonal()[:factored]
    if determined.any():
        return int(determined.argmax())
    return factored if failed_at else None


def singular_error(matrix: Matrix, rows: Mask, target: int) -> InputError:
    """Return the error that says how, in `rows`, the columns before column `target` determine it."""
    values = matrix.values[:, : target + 1]
    centred = values[rows] - np.median(values[rows], axis=0)
    slopes = _slopes(centred)
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = values[:, -1] - values[:, :-1] @ slopes
        rounding = _ROUNDING * np.abs(values) @ np.abs([*slopes, 1])
    constant = float(np.median(offsets[rows]))
    misfit, deviations = np.abs(offsets - constant), np.abs(centred[:, -1])
    typical = float(np.median(deviations[deviations > 0])) if deviations.any() else 0.0

    if np.median(misfit[rows] - rounding[rows]) > 1000 * _TOLERANCE * typical:
        farthest = place_of(matrix.rows[rows], int(deviations.argmax()))
        return InputError(
            f"The sample {farthest} is so far out in column '{matrix.columns[target]}' and others that the "
            "covariance is singular to working precision. Use a robust fit that can leave such rows out."
        )
    slack = 10 * max(np.max(misfit[rows] - rounding[rows]), _TOLERANCE * typical)
    if slopes.any() and abs(constant) <= slack + np.median(rounding[rows]):
        constant = 0.0
    return _exact_fit_error(matrix, slopes, constant, off=~(misfit <= slack + rounding))


def _slopes(centred: Floats) -> Floats:
    """Regress the last column on the others, and give exactly zero to those that play no part."""
    if not centred[:, -1].any():
        return np.zeros(centred.shape[1] - 1)
    spread = centred.std(axis=0)
    standardized = (centred - centred.mean(axis=0)) / spread
    weights = np.linalg.lstsq(standardized[:, :-1], standardized[:, -1])[0]
    return np.where(np.abs(weights) < _TOLERANCE, 0, weights * spread[-1] / spread[:-1])


def _exact_fit_error(matrix: Matrix, slopes: Floats, constant: float, off: Mask) -> ExactFitError:
    labels = matrix.columns.tolist()
    target = labels[len(slopes)]
    terms = {labels[column]: float(slopes[column]) for column in np.flatnonzero(slopes)}
    relation = f"{_named(target)} = {_spelled(terms, constant)}"
    if off.any():
        message = (
            f"{len(off) - off.sum():,} of the {len(off):,} rows satisfy {relation} exactly, so their "
            f"covariance is singular. The relation fails in {count(int(off.sum()), 'row')}: "
            f"{listing(matrix.rows[off])}. Leave out column '{target}', raise coverage, or use "
            "analysis.screen, which reports such rows."
        )
    else:
        message = (
            f"Every row satisfies {relation}, so the covariance is singular. Leave out column '{target}'."
        )
    coefficients = {**{label: -slope for label, slope in terms.items()}, target: 1.0}
    return ExactFitError(message, relation, matrix.rows[off].tolist(), coefficients, constant)


def _named(label: Hashable) -> str:
    """An array's columns are numbered, and a bare number would read as a value."""
    return label if isinstance(label, str) else f"column {label}"


def _spelled(terms: Mapping[Hashable, float], constant: float) -> str:
    """The right-hand side of an equation, such as `2 × x - z + 1`."""
    parts = [
        (slope, f"{abs(slope):.6g} × {_named(name)}".removeprefix("1 × ")) for name, slope in terms.items()
    ]
    if constant or not parts:
        parts.append((constant, f"{abs(constant):.{6 if parts else 15}g}"))
    (first, first_text), *others = parts
    rest = "".join(f" {'-' if value < 0 else '+'} {text}" for value, text in others)
    return ("-" if first < 0 else "") + first_text + rest

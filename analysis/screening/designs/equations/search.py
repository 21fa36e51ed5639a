"""Finding the equations of a table, and making sure that they are arithmetic and no mere regression."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.rounding import cell_steps, decimal_step, relative_step
from analysis.screening.designs.equations.candidates import SPARE_ROWS, thin_sets
from analysis.screening.designs.equations.equation import BROKEN, Equation
from analysis.screening.designs.equations.logarithms import likely_logarithms
from analysis.screening.table.columns import Column, complete_rows, finite
from analysis.screening.table.measurements import MOST_COLUMNS, Measurements

_SEARCHED_ROWS = 300
_LEAST_MEASUREMENT = 10  # a column with many whole numbers below this holds counts, which are exact
_ROWS_A_LEVEL = 4  # a column of a few values, each repeated this often, holds design levels, which are exact
_FEW_LEVELS = 12
_HIGHEST_POWER = 3
# Set on real tables.
_SATISFIED = 1.05  # tolerances
_NEAR_MISS = 4  # tolerances; noise has many near misses, and arithmetic none
_NEAR_MISS_SHARE = 0.02
_BROKEN_ROWS = 4  # so many rows may break an equation,
_BROKEN_SHARE = 0.05  # and this share besides
_BROKEN_COPIES = 0.03  # the like share for a = b: a plan and its outcome agree often, but need not
_ROUNDED_ROWS = (
    2  # if more rows than this, and than this share, are off by a rounding, the terms were rounded
)
_ROUNDED_SHARE = 0.002
_NEGLIGIBLE = 0.005  # SDs of the derived column
_ROUND_WEIGHTS = np.arange(5, 100, 5) / 100  # as in a weighted mark
_EXACT = 1e-3  # the typical residual, in SDs, of an equation that no mere fit would give
_CENT = 0.01
_LOOSEST = 0.25  # the typical tolerance, in SDs of the derived column


@dataclass(frozen=True)
class _Rounding:
    """By column. The steps `decimal` and `relative` are 0 where it `is_exact`, and `last_place` is not."""

    decimal: Floats
    relative: Floats
    last_place: Floats
    is_exact: Mask
    spreads: Floats

    @property
    def is_whole(self) -> Mask:
        return np.asarray(self.last_place == 1)


def _rounding(values: Floats, columns: list[Column]) -> _Rounding:
    decimal = np.array([decimal_step(cells) for cells in values.T])
    relative = np.array([relative_step(cells) for cells in values.T])
    low = np.array([np.abs(c.measured[len(c.measured) // 20]) if c.is_modelled else 0 for c in columns])
    levels = np.array([len(column.distinct) for column in columns])
    is_count = (decimal == 1) & (low < _LEAST_MEASUREMENT)
    is_exact = is_count | (levels <= min(_FEW_LEVELS, len(values) / _ROWS_A_LEVEL))
    spreads = np.array([column.transform.spread for column in columns])
    return _Rounding(decimal * ~is_exact, relative * ~is_exact, decimal, is_exact, spreads)


def _logs(values: Floats) -> Floats:
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _plane(points: Floats) -> tuple[Floats, Mask]:
    """Regress the last column on the others, without the rows that lie off the plane."""
    centred = points - np.median(points, axis=0)
    sizes = np.median(np.abs(centred), axis=0) + 1e-3 * np.abs(centred).mean(axis=0) + 1e-300
    design = np.column_stack([np.ones(len(points)), centred[:, :-1] / sizes[:-1]])
    target = centred[:, -1]
    weights = np.minimum(1, 3 / np.abs(centred / sizes).max(axis=1).clip(1e-9)) ** 2
    for _ in range(8):
        slopes = np.linalg.lstsq(design * weights[:, None], target * weights)[0]
        errors = np.abs(target - design @ slopes)
        typical = np.sort(errors)[int(0.7 * len(errors))] + 1e-12 * sizes[-1]
        weights = np.maximum(1 - (errors / (4 * typical)) ** 2, 0)
    return slopes[1:] / sizes[:-1], weights > 0


def _derived_last(
    members: Positions, points: Floats, rounding: _Rounding, is_product: bool
) -> list[Positions]:
    """Order the choices of derived column: a total varies most, and a quotient has most digits."""
    slopes, is_on = _plane(points)
    sizes = np.abs(np.append(slopes, 1)) * points[is_on].std(axis=0)
    if is_product:
        sizes = rounding.spreads[members] / np.maximum(
            rounding.decimal[members], rounding.is_whole[members] + 1e-99
        )
    merits = zip(
        ~rounding.is_exact[members], np.log(sizes + 1e-300).round(1), rounding.spreads[members], strict=True
    )
    order = sorted(zip(merits, range(len(members)), strict=True), reverse=True)
    return [np.append(np.delete(np.arange(len(members)), last), last) for _, last in order]


def _to_digits(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _spellings(bare: Equation, values: Floats, is_on: Mask) -> Iterator[Equation]:
    """The plainest first: people multiply by 1.2, not by 1.20003."""
    results = values[is_on, bare.derived]
    for digits in (1, 2, 3, 4, 6, 15):
        plain = bare if bare.is_product else replace(bare, weights=_to_digits(bare.weights, digits))
        suggested = plain.suggested(values[is_on])
        constant = np.median(results / suggested) if bare.is_product else np.mean(results - suggested)
        rounded = _to_digits(np.array([constant]), digits)[0]
        if not bare.is_product:
            yield replace(plain, constant=0.0)
        yield replace(plain, constant=rounded)


def _holds(equation: Equation, values: Floats, spread: float) -> bool:
    residuals = equation.scaled_residuals(values)
    rows = np.count_nonzero(~np.isnan(residuals))
    satisfied = np.count_nonzero(residuals <= _SATISFIED)
    near = np.count_nonzero(residuals <= _NEAR_MISS) - satisfied
    most_broken = min(_BROKEN_ROWS + _BROKEN_SHARE * rows, rows / 5)
    if equation.is_a_copy:
        most_broken = 1 + _BROKEN_COPIES * rows
    return bool(
        satisfied >= len(equation.columns) + SPARE_ROWS
        and rows - satisfied <= most_broken
        and near <= max(_NEAR_MISS_SHARE * rows, 1)
        and np.nanmedian(equation.tolerances(values)) < _LOOSEST * spread
    )


def _are_powers(slopes: Floats) -> bool:
    powers = np.rint(slopes)
    return bool(np.abs(slopes - powers).max() < 0.1 and np.isin(abs(powers) - 1, range(_HIGHEST_POWER)).all())


def _with_rare_terms(columns: Positions, weights: Floats, values: Floats) -> tuple[Positions, Floats]:
    """Add to a sum the columns that are mostly zero, whose other rows a robust fit takes for outliers."""
    spreads = values[:, columns].std(axis=0)
    is_needed = np.abs(weights) * spreads[:-1] > 1e-6 * spreads[-1]
    if not is_needed.any():
        return columns, weights
    derived = columns[-1]
    terms = dict(zip(columns[:-1][is_needed].tolist(), weights[is_needed].tolist(), strict=True))
    residuals = values[:, derived] - values[:, list(terms)] @ weights[is_needed]
    residuals -= np.median(residuals)
    size = np.median(np.abs(weights[is_needed]))
    is_rare = ((values == 0).mean(axis=0) > 0.5) & np.isfinite(values).all(axis=0) & values.any(axis=0)
    for column in np.setdiff1d(np.flatnonzero(is_rare), [*terms, derived]).tolist():
        term = values[:, column]
        for weight in (size, -size):
            left = residuals - weight * term
            if np.median(np.abs(left[term != 0])) < np.median(np.abs(residuals[term != 0])) / 2:
                terms[column] = weight
                residuals = left
                break
    return np.array([*terms, derived]), np.array(list(terms.values()))


def _with_allowances(equation: Equation, values: Floats, rounding: _Rounding) -> Equation:
    """Widen the tolerances by what the table's owner would not call an error."""
    rounded = replace(equation, decimal=rounding.last_place[equation.columns])
    is_broken = equation.scaled_residuals(values) > BROKEN
    explained = np.count_nonzero(is_broken & (rounded.scaled_residuals(values) <= _SATISFIED))
    most_by_chance = max(_ROUNDED_ROWS, _ROUNDED_SHARE * len(values))
    if explained > most_by_chance:
        equation = rounded
    residuals = equation.scaled_residuals(values)
    if np.count_nonzero((residuals > _SATISFIED) & (residuals <= BROKEN)) > most_by_chance:
        # It is only an approximation, whose errors have a tail.
        equation = replace(equation, noise=_NEAR_MISS * np.nanmedian(equation.tolerances(values)))
    # Counts and money must tally to the last digit.
    is_tallied = rounding.last_place[equation.derived] >= _CENT
    if is_tallied and (not equation.is_product or (equation.weights == 1).all()):
        return equation
    decimal = np.maximum(equation.decimal, (rounding.decimal * ~rounding.is_whole)[equation.columns])
    return replace(equation, decimal=decimal, negligible=_NEGLIGIBLE * rounding.spreads[equation.derived])


def _distinct_rows(values: Floats, columns: Positions) -> Floats:
    """Rows that agree in all the `columns` of an equation are one piece of evidence for it."""
    return values[np.unique(values[:, columns], axis=0, return_index=True)[1]]


def _confirmed(
    members: Positions, values: Floats, rounding: _Rounding, is_product: bool, inputs: set[int]
) -> Equation | None:
    """Return the equation among `members`, if enough rows satisfy one. It derives none of the `inputs`."""
    distinct = _distinct_rows(values, members)
    points = _logs(distinct[:, members]) if is_product else distinct[:, members]
    is_complete = complete_rows(points)
    complete = distinct[is_complete]
    points = points[is_complete]
    if len(points) < len(members) + SPARE_ROWS:
        return None
    for order in _derived_last(members, points, rounding, is_product):
        if members[order[-1]] in inputs:
            continue
        slopes, is_on = _plane(points[:, order])
        if not is_product or _are_powers(slopes):
            break
    else:
        return None
    columns = members[order]
    if not is_product:
        columns, slopes = _with_rare_terms(columns, slopes, complete)
        distinct = _distinct_rows(values, columns)
    spread = rounding.spreads[columns[-1]]
    is_last = columns == columns[-1]
    is_fine = ~rounding.is_whole[columns]
    for is_rounded in (is_fine & is_last, is_fine, is_fine | True):  # the strictest account that holds
        bare = Equation(
            columns,
            weights=np.rint(slopes) if is_product else slopes,
            constant=float(is_product),
            is_product=is_product,
            decimal=rounding.decimal[columns] * is_rounded,
            relative=rounding.relative[columns] * is_rounded,
            noise=1e-6 * spread,
        )
        options = list(_spellings(bare, complete, is_on))
        satisfied = np.array([np.sum(option.scaled_residuals(complete) <= _SATISFIED) for option in options])
        best = options[int(np.argmax(satisfied >= 0.99 * satisfied.max()))]
        if _holds(best, distinct, spread):
            return best if _is_arithmetic(best, complete, spread) else None
    return None


def _is_arithmetic(equation: Equation, values: Floats, spread: float) -> bool:
    """Related columns satisfy equations with several odd coefficients, to within their rounding."""
    sizes = np.abs(equation.weights)
    if len(sizes) == 1 or np.ptp(sizes) < 0.01 * sizes.max():
        return True
    coefficients = np.unique([*sizes, abs(equation.constant)])
    is_round = (coefficients == _to_digits(coefficients, 1)) | np.isin(coefficients, _ROUND_WEIGHTS)
    if np.count_nonzero(~is_round) <= 1:
        return True
    residuals = np.abs(values[:, equation.derived] - equation.suggested(values))
    return bool(np.nanmedian(residuals) < (_EXACT if len(sizes) == 2 else _EXACT / 100) * spread)


def _error(equation: Equation, values: Floats) -> float:
    """The root mean square, without the largest tenth."""
    squares = np.sort(finite((values[:, equation.derived] - equation.suggested(values)) ** 2))
    return float(np.sqrt(squares[: int(0.9 * len(squares))].mean()))


def find_equations(data: Measurements) -> list[Equation]:
    """Return the equations of the fitted rows. Only a total may be an input of a later one, its share."""
    values = data.values[data.sample.fitted]
    columns = data.columns
    if not 1 < len(columns) <= MOST_COLUMNS or len(values) <= SPARE_ROWS:
        return []
    searched = data.values[data.sample.few(_SEARCHED_ROWS)]
    rounding = _rounding(searched, columns)
    steps = cell_steps(searched, rounding.decimal, rounding.relative)
    is_gone = np.array([len(column.distinct) <= 2 for column in columns]) | ~data.is_free
    has_no_log = (searched == 0).mean(axis=0) > 0.5
    logs = np.where(has_no_log, np.nan, _logs(searched))
    found: list[Equation] = []
    for logarithm in likely_logarithms(searched, rounding.decimal * ~rounding.is_whole, rounding.relative):
        distinct = _distinct_rows(values, logarithm.columns)
        spread = rounding.spreads[logarithm.derived]
        if not is_gone[logarithm.columns].any() and _holds(logarithm, distinct, spread):
            found.append(logarithm)
            is_gone[logarithm.derived] = True
    for is_product, points, units in ((False, searched, 1), (True, logs, np.abs(searched))):
        sums = [equation for equation in found if not equation.is_product and len(equation.weights) > 1]
        is_gone[[equation.derived for equation in sums]] = False
        for members in thin_sets(points, steps / units, is_gone):
            inputs = {j for total in sums if total.derived in members for j in total.columns.tolist()}
            forms = sorted({is_product, True})
            rivals = [_confirmed(members, values, rounding, form, inputs) for form in forms]
            if options := [rival for rival in rivals if rival is not None]:
                # Over a narrow range a sum passes for a product, and it is the plainer account.
                errors = [_error(o, values) / rounding.spreads[o.derived] + 1e-5 for o in options]
                found.append(options[-1] if errors[-1] < 0.8 * errors[0] else options[0])
                is_gone[found[-1].derived] = True
    return [_with_allowances(equation, values, rounding) for equation in found]

"""A column that is the logarithm of another, as lwage is of wage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.methods.matrix import Floats, Positions
from analysis.methods.rounding import cell_steps
from analysis.screening.designs.equations.equation import SINGLE_PRECISION, Equation

_NAMES = {1.0: "ln", 1 / np.log(10): "log10", 1 / np.log(2): "log2"}  # by their multiple of the natural one
_OFFSETS = (0.0, 1.0)  # A count that can be 0 often has 1 added.
_LEAST_RATIO = 1.5  # of high values to low ones; over a narrower range, a logarithm is a line
_BULK = [0.05, 0.95]
_NEAR = 0.01  # Half of the rows must be so near for a pair to be tried.


@dataclass(frozen=True, eq=False)
class Logarithm(Equation):
    """The second of `columns` is the one weight times the natural logarithm of the first plus `constant`."""

    def _arguments(self, values: Floats) -> Floats:
        arguments = values[:, self.columns[0]] + self.constant
        return np.where(arguments > 0, arguments, np.nan)

    @property
    def is_a_copy(self) -> bool:
        return False

    def suggested(self, values: Floats) -> Floats:
        return self.weights[0] * np.log(self._arguments(values))

    def tolerances(self, values: Floats) -> Floats:
        halves = cell_steps(values[:, self.columns], self.decimal, self.relative) / 2
        carried = self.weights[0] * halves[:, 0] / self._arguments(values)
        arithmetic = SINGLE_PRECISION * (1 + np.abs(self.suggested(values))) + self.noise
        return np.maximum(carried + halves[:, 1] + arithmetic, self.negligible)

    def solved(self, values: Floats) -> Floats:
        inputs = np.exp(values[:, self.derived] / self.weights[0]) - self.constant
        return np.column_stack([inputs, self.suggested(values)])

    def spelled(self, names: Sequence[str], order: Positions) -> str:
        argument = names[self.columns[0]] + " + 1" * bool(self.constant)
        return f"{names[self.derived]} = {_NAMES[self.weights[0]]}({argument})"


def likely_logarithms(values: Floats, decimal: Floats, relative: Floats) -> Iterator[Logarithm]:
    """Yield those that many rows of `values` come near. The columns were rounded to the other arguments."""
    is_filled = np.isfinite(values)
    shared_rows = is_filled.T.astype(float) @ is_filled
    for offset in _OFFSETS:
        logs = np.log(np.where(values + offset > 0, values + offset, np.nan))
        for weight in _NAMES:
            near = (np.abs(weight * logs[:, :, None] - values[:, None, :]) < _NEAR + decimal / 2).sum(axis=0)
            for pair in np.argwhere((2 * near > shared_rows) & ~np.eye(len(near), dtype=bool)):
                if np.ptp(np.nanquantile(logs[:, pair[0]], _BULK)) > np.log(_LEAST_RATIO):
                    yield Logarithm(pair, np.array([weight]), offset, False, decimal[pair], relative[pair], 0)

"""A rough normal law of the columns. It fills their gaps, and gives the regressions a start."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.matrix import Floats, Mask
from analysis.methods.missing import Conditional, conditional, expectation_maximisation

_FAR = 2.5  # times the median squared distance: farther rows stay out of the law
_FAR_WEIGHT = 0.05


@dataclass(frozen=True)
class Normal:
    location: Floats
    covariance: Floats
    is_near: Mask

    @classmethod
    def of(cls, points: Floats, start: "Normal | None" = None) -> "Normal":
        n, p = points.shape
        law = start or cls(np.zeros(p), np.eye(p), np.ones(n, dtype=bool))
        for step in range(1 if start else 3):
            is_near = law.is_near
            if step or start:
                view = law.view(points)
                distances = view.squared_distances / np.maximum(view.observed, 1)
                ordered = np.sort(distances)
                is_near = distances <= max(_FAR * ordered[n // 2], ordered[int(0.9 * n)])
            location, covariance = expectation_maximisation(points[is_near], law.location, law.covariance, 1)
            shrinkage = np.diag(covariance.diagonal() * (1e-4 + (p / n) ** 2 / 2) + 1e-3)
            law = cls(location, covariance + shrinkage, is_near)
        return law

    @property
    def weights(self) -> Floats:
        return np.where(self.is_near, 1, _FAR_WEIGHT)

    def view(self, points: Floats) -> Conditional:
        return conditional(points, self.location, self.covariance)

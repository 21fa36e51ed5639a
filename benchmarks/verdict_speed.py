"""The time of a whole verdict, beside IsolationForest's fit and score."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

from analysis import screen
from benchmarks.harness import Options, best_time, print_table, ratio, require, seconds


class Shape(NamedTuple):
    rows: int
    columns: int
    target: float = 0.7
    missing: float = 0
    categories: int = 0  # columns of labels, beside the measurements

    def __str__(self) -> str:
        missing = f", {self.missing:.0%} missing" if self.missing else ""
        categories = f", and {self.categories} columns of categories" if self.categories else ""
        return f"{self.rows:,} x {self.columns}{missing}{categories}"


SHAPES = [
    *(
        Shape(*size)
        for size in [(500, 10), (2_000, 8), (5_000, 12), (20_000, 10), (100_000, 10), (10**6, 10)]
    ),
    Shape(1_400, 200, target=5),
    Shape(900, 120, target=5, missing=0.25),
    Shape(2_000, 10, target=5, categories=70),
]
QUICK_ROWS = 5_000
LABELS = list("abcd")


def _row(shape: Shape) -> list[str]:
    random, size = np.random.default_rng(shape[:2]), shape[:2]
    values = random.standard_t(4, size) + random.standard_t(4, (shape.rows, 1))
    values[random.random(size) < shape.missing] = np.nan
    values[0, 0] = 1e4
    codes = random.integers(len(LABELS), size=(shape.rows, shape.categories))
    table = pd.DataFrame(values).join(pd.DataFrame(np.take(LABELS, codes)).add_prefix("kind"))
    points = np.column_stack([np.nan_to_num(values), codes])  # filled and coded off the peer's clock
    ours, verdict = best_time(lambda: screen(table), budget=10)
    theirs, _ = best_time(
        lambda: IsolationForest(random_state=0).fit(points).score_samples(points), budget=10
    )
    require(verdict.rows["score"].idxmax() == 0, f"the wild value in {shape} does not come first")
    flagged = f"{verdict.rows['flagged'].mean():.2%}"
    return [str(shape), seconds(ours), seconds(theirs), ratio(ours / theirs), ratio(shape.target), flagged]


def run(options: Options) -> None:
    header = ["Heavy-tailed table", "screen", "IsolationForest", "Ours / theirs", "Target", "Rows flagged"]
    shapes = [shape for shape in SHAPES if not options.quick or shape.rows <= QUICK_ROWS]
    print_table("The verdict's time", header, map(_row, shapes))

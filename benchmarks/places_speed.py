"""What a map adds to the verdict's time."""

import numpy as np
import pandas as pd

from analysis import screen
from benchmarks.harness import Options, best_time, print_table, ratio, require, seconds

SHAPES = [(5_000, 5), (200_000, 1), (200_000, 5), (200_000, 10)]
QUICK_ROWS = 5_000
TARGET = 2


def _row(shape: tuple[int, int]) -> list[str]:
    """Every measurement varies with place, which is the dearest case."""
    random = np.random.default_rng(shape)
    x, y = random.uniform(0, 10, (2, shape[0]))
    values = np.sin(np.outer(x, 1 + np.arange(shape[1])) / 2) + y[:, None] / 2 + random.normal(0, 0.1, shape)
    values[y.argmin(), 0] += 3
    alone = pd.DataFrame(values).add_prefix("element")
    located, verdict = best_time(lambda: screen(alone.assign(lon=x, lat=45 + y)), budget=10)
    unrecognised = best_time(lambda: screen(alone.assign(u=x, v=45 + y)), budget=10)[0]
    dropped = best_time(lambda: screen(alone), budget=10)[0]
    require(verdict.rows["flagged"][y.argmin()], f"the local outlier in {shape} is not flagged")
    ratios = (ratio(located / other) for other in (unrecognised, dropped))
    return [f"{shape[0]:,} x {shape[1]}", seconds(located), *ratios, ratio(TARGET)]


def run(options: Options) -> None:
    header = ["Measurements", "With a map", "Over coordinates as measurements", "Over none", "Target"]
    shapes = [shape for shape in SHAPES if not options.quick or shape[0] <= QUICK_ROWS]
    print_table("The verdict on located rows", header, map(_row, shapes))

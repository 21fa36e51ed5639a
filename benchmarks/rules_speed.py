"""What the learnt rules add to the time of a verdict."""

from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis import screen
from benchmarks.harness import Options, best_time, print_table, require, seconds

# Rows, measurements, and distinct labels in the first of the three columns of labels.
SHAPES = [(1_000, 8, 12), (10_000, 8, 12), (100_000, 8, 12), (10**6, 8, 12), (2_000, 1_000, 12)]
SHAPES += [(400_000, 8, 100_000)]
QUICK_CELLS = 100_000


def records(rows: int, columns: int, labels: int) -> pd.DataFrame:
    """An id, two dates, three labels and some measurements. The last row has the id of the first."""
    random = np.random.default_rng(rows)
    start = np.datetime64("2020-01-01") + random.integers(0, 1_000, rows)
    table = pd.DataFrame((random.normal(50, 5, (rows, columns)) + random.normal(0, 5, (rows, 1))).round(2))
    return table.add_prefix("x").assign(
        id=[f"R{row % (rows - 1):07}" for row in range(rows)],
        opened=start.astype(str),
        closed=(start + random.integers(0, 30, rows)).astype(str),
        place=[f"place {code}" for code in random.integers(0, labels, rows)],
        colour=random.choice(["crimson", "olive", "indigo"], rows),
        state=random.choice(["open", "settled"], rows),
    )


def _row(shape: tuple[int, int, int]) -> list[str]:
    table = records(*shape)
    whole, verdict = best_time(lambda: screen(table), budget=10)
    with patch("analysis.screening.rules.audit.learn", return_value=[]):
        without, _ = best_time(lambda: screen(table), budget=10)
    found = verdict.rows.index[verdict.rows["by_rule"]].tolist()
    require(found == [len(table) - 1], f"the rules flag {len(found)} rows of {shape}, and not the one repeat")
    return [*(f"{size:,}" for size in shape), seconds(without), seconds(whole), f"{whole / without - 1:.0%}"]


def run(options: Options) -> None:
    header = ["Rows", "Measurements", "Distinct labels", "Without rules", "With", "Added (target: 20%)"]
    shapes = [shape for shape in SHAPES if not options.quick or shape[0] * shape[1] <= QUICK_CELLS]
    print_table("The rules' time", header, map(_row, shapes))

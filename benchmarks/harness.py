"""What every benchmark shares: its options, timing, tables and the check that answers agree."""

import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    """`quick` asks for small shapes only. The folders hold tables with known outliers, and real ones.

    `earlier` is the `outlier-report` command of another release.
    """

    quick: bool = False
    labelled: Path | None = None
    real: Path | None = None
    earlier: Path | None = None


class Disagreement(Exception):
    """A benchmark found a wrong answer. The run goes on to the next, and exits with status 1."""


def require(agrees: bool, message: str) -> None:
    """Fail the benchmark with `message` unless the answers agree."""
    if not agrees:
        raise Disagreement(message)


def best_time(job: Callable[[], Result], repeats: int = 5, budget: float = 2.0) -> tuple[float, Result]:
    """Return the least wall time of `repeats` runs, fewer once `budget` seconds are spent, and the result."""
    times: list[float] = []
    while not times or (len(times) < repeats and sum(times) < budget):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def seconds(duration: float) -> str:
    """0.0123 is 12.3 ms, and 4.56 is 4.56 s."""
    return f"{duration * 1000:.3g} ms" if duration < 0.9995 else f"{float(f'{duration:.3g}'):g} s"


def ratio(times: float) -> str:
    """0.456 is 0.46x, 7.89 is 7.9x, and 1234 is 1,234x."""
    return f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table under a heading, each row as soon as it comes."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def hardware() -> str:
    """Describe the machine and the libraries in one line."""
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "statsmodels"))
    return (
        f"{next(models, platform.machine())}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {libraries}"
    )

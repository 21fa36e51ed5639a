"""Time the project beside its peers: python -m benchmarks [NAME ...], or --help."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Disagreement, Options, hardware

NAMES = (
    "mcd_speed",
    "lof_speed",
    "sensitivity_speed",
    "influence_speed",
    "regression_speed",
    "low_rank_speed",
    "report_speed",
    "verdict_speed",
    "places_speed",
    "rules_speed",
    "real_tables",
    "slip_weights",
    "untouched_tables",
    "verdict",
    "grouped",
    "series",
    "labelled",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time us beside the peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small shapes only")
    parser.add_argument("--labelled", type=Path, metavar="FOLDER", help="tables with known outliers")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="real tables, as CSV files")
    parser.add_argument("--earlier", type=Path, metavar="COMMAND", help="another release's outlier-report")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in NAMES:
            parser.error(f"there is no benchmark '{name}'. Choose from: {', '.join(NAMES)}.")

    print(hardware(), flush=True)
    status = 0
    for name in arguments.names or NAMES:
        try:
            import_module(f"benchmarks.{name}").run(
                Options(arguments.quick, arguments.labelled, arguments.real, arguments.earlier)
            )
        except Disagreement as error:
            print(f"\n{name} FAILED: {error}", file=sys.stderr, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

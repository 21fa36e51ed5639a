"""The process that makes a report for `analysis.report`. It reads a pickled `Request` from stdin.

The caller interrupts it by closing that pipe, since on Windows a signal would leave it no time to tidy up.
"""

import _thread
import json
import os
import pickle
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from analysis.errors import InputError
from analysis.reporting.progress import RunError
from analysis.reporting.signals import interruptible

OUTCOME_MARK = "\0"  # starts the last line; no text for a terminal has it

_FILE_NAMES = {"data": "table", "reference": "reference"}  # what the report calls them


class Request(NamedTuple):
    """`frames` holds the Parquet bytes of each parameter that was given as a DataFrame."""

    parameters: dict[str, Any]
    frames: dict[str, bytes]
    only: list[str] | None
    formats: list[str] | None
    config: str | None
    out: str | None


def _interrupt_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    _thread.interrupt_main(signal.SIGTERM)


def _receive() -> Request:
    request: Request = pickle.load(sys.stdin.buffer)
    # On Windows, loading a library or starting a program can hang while a thread waits on stdin itself.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    threading.Thread(target=_interrupt_when_closed, args=[pipe], daemon=True).start()
    return request


def _serve(request: Request) -> Path:
    from analysis.reporting.build import build
    from analysis.reporting.run.scratch import scratch_folder
    from analysis.reporting.settings import output_folder, settings_over_config

    with scratch_folder() as scratch:
        files = {name: scratch / _FILE_NAMES[name] for name in request.frames}
        for name, file in files.items():
            file.write_bytes(request.frames.pop(name))
        settings = settings_over_config(
            request.config, request.parameters | files, request.only, request.formats
        )
        out = output_folder(request.out, settings)
        build(replace(settings, is_repeatable=not files), out)
    return out


def main() -> None:
    try:
        with interruptible():
            outcome = 0, str(_serve(_receive()))
    except (InputError, RunError, OSError) as error:
        outcome = 2 if isinstance(error, InputError) else 1, str(error)
    except KeyboardInterrupt:
        outcome = 1, "Interrupted."
    print(OUTCOME_MARK + json.dumps(outcome))


if __name__ == "__main__":
    main()

"""Signals that would end the command: each becomes a KeyboardInterrupt, so that the run tidies up."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

# Those that end a process by default and can be caught, bar the faults, after which Python cannot go on.
_NAMES = "INT TERM HUP QUIT BREAK ALRM VTALRM PROF USR1 USR2 XCPU POLL PWR STKFLT"
ENDING_SIGNALS = [getattr(signal, f"SIG{name}") for name in _NAMES.split() if hasattr(signal, f"SIG{name}")]
SECONDS_BETWEEN_WAKINGS = 0.2  # on Windows, Ctrl-C does not end a wait
_DEAF_SECONDS = 2

# Options of `subprocess.Popen`. Ctrl-C then reaches the command alone, which ends its children in order.
OWN_PROCESS_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_PROCESS_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_PROCESS_GROUP = {"start_new_session": True}


@contextmanager
def _handled(numbers: Iterable[int], handler: Any) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()  # no other thread is ever interrupted
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


class _Interruption:
    """A closing terminal sends its signal twice, and the second must not break into the tidying up."""

    def __init__(self) -> None:
        self._deaf_until = 0.0

    def __call__(self, *_: object) -> None:
        if time.monotonic() >= self._deaf_until:
            self._deaf_until = time.monotonic() + _DEAF_SECONDS
            raise KeyboardInterrupt


def _unclaimed() -> list[int]:
    """The ending signals that are neither ignored, as under nohup, nor handled by someone else."""
    handlers = {number: signal.getsignal(number) for number in ENDING_SIGNALS}
    return [
        number
        for number, handler in handlers.items()
        if handler in (signal.SIG_DFL, signal.default_int_handler) or isinstance(handler, _Interruption)
    ]


def interruptible() -> AbstractContextManager[None]:
    """Treat every ending signal as Ctrl-C."""
    return _handled(_unclaimed(), _Interruption())


def uninterrupted() -> AbstractContextManager[None]:
    """Ignore them for a moment's work that must not stop half-way."""
    return _handled(_unclaimed(), signal.SIG_IGN)

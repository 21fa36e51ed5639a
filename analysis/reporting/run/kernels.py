"""The kernels of one run: of this interpreter, and cut off from the user's own set-up."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.errors import find_name
from analysis.reporting.progress import RunError
from analysis.reporting.run.forks import ForkServer
from analysis.reporting.settings import Settings
from analysis.reporting.signals import OWN_PROCESS_GROUP

if TYPE_CHECKING:
    from analysis.reporting.run.manager import Manager

# Only Linux's system libraries are safe to use after a fork, and pyzmq has no Unix sockets on Windows.
ROUTES = {"linux": "fork", "darwin": "launch", "win32": "tcp"}
ROUTE_VARIABLE = "OUTLIER_REPORT_KERNELS"

# Eight kernels peak at 234 open files on Linux. On macOS each of ZeroMQ's sockets takes one more.
_FILES_PER_KERNEL = _FILES_BESIDE_KERNELS = 50
_WANTED_FILES = 1024  # Linux's default; that of macOS is 256


def _open_files_allowed() -> int:
    """Raise our limit on open files as far as we need and may."""
    if sys.platform != "win32":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        soft, hard = (_WANTED_FILES if limit == resource.RLIM_INFINITY else limit for limit in limits)
        if soft < _WANTED_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _WANTED_FILES), limits[1]))
            return min(hard, _WANTED_FILES)
    return _WANTED_FILES


def _route() -> str:
    chosen = os.environ.get(ROUTE_VARIABLE) or ROUTES.get(sys.platform, "launch")
    return find_name(chosen, ROUTES.values(), f"{ROUTE_VARIABLE} setting")


def slow_libraries(settings: Settings) -> list[str]:
    """Those that only some runs need: for the lessons, or for a regression."""
    regression = ["statsmodels.regression.linear_model"]
    if settings.is_study:
        return [*regression, "sklearn.covariance", "sklearn.neighbors"]
    return regression if settings.given.get("response") else []


def _environment(scratch: Path) -> dict[str, str]:
    (scratch / "matplotlibrc").touch()
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONSTARTUP"}
    return inherited | {
        "IPYTHONDIR": str(scratch / "ipython"),
        "MATPLOTLIBRC": str(scratch / "matplotlibrc"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OMP_WAIT_POLICY": "passive",  # a spinning thread would take a core from the next kernel
        "OUTLIER_REPORT_STILL": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path),
    }


class Kernels:
    """Starts any fork server at once, so that its imports overlap ours. No kernel exists before `fresh`."""

    def __init__(self, scratch: Path, wanted_later: Iterable[str] = ()) -> None:
        self.scratch = scratch
        self.most_at_once = max(1, (_open_files_allowed() - _FILES_BESIDE_KERNELS) // _FILES_PER_KERNEL)
        self._route = _route()
        self._log = (scratch / "kernels.log").open("ab")
        self._surroundings: dict[str, Any] = {
            "cwd": scratch,
            "env": _environment(scratch),
            "stderr": self._log,
            **OWN_PROCESS_GROUP,
        }
        self._server = ForkServer(wanted_later, **self._surroundings) if self._route == "fork" else None
        self._numbers = count()
        self._managers: list[Manager] = []
        self._starting = threading.Lock()

    @contextmanager
    def fresh(self) -> Iterator["Manager"]:
        """A new kernel, for the length of the block. Any thread may ask for one."""
        from analysis.reporting.run.manager import Manager

        manager = Manager(self.scratch / str(next(self._numbers)), self._server, self._route == "tcp")
        with ExitStack() as stack:
            try:
                with self._starting:
                    if self._log.closed:
                        raise ChildProcessError("the run has ended")
                    stack.enter_context(manager.running(stdout=self._log, **self._surroundings))
                    self._managers.append(manager)
                yield manager
            except (ChildProcessError, RuntimeError) as error:  # Jupyter's word for a kernel that is gone
                raise RunError(self._cause_of_death(error)) from error

    def _cause_of_death(self, error: Exception) -> str:
        from nbclient.exceptions import DeadKernelError

        if isinstance(error, DeadKernelError):
            return "its kernel died, perhaps for lack of memory"
        log = Path(self._log.name).read_text(encoding="utf-8", errors="replace")
        last_words = log.strip().rpartition("\n")[2]
        return f"its kernel failed ({error}). {last_words}"

    def close(self) -> None:
        """End every kernel. The thread that asked for one then finds it dead, and tidies up."""
        if self._server:
            self._server.close()
        with self._starting:
            self._log.close()
            for manager in [] if self._server else self._managers:
                manager.abort()

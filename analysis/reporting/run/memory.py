"""Refuse a run that the memory at hand cannot hold, before it is killed or fails half-way."""

import ctypes
import errno
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from analysis.errors import InputError
from analysis.limits import FURTHER_CHECK
from analysis.phrases import count

# Peaks measured on tables of 500 to a million rows; see "Memory" in docs/command.md.
BYTES_PER_CELL = 150
_BYTES_PER_CELL_READ = 40  # of any column, analysed or not
_LIBRARY_BYTES = 150_000_000
_LIBRARY_ADDRESSES = 500_000_000  # `ulimit -v` also counts what libraries map and never touch
_PAGE_MAKING_BYTES = 350_000_000  # a kernel, the plotting libraries and Typst
_CELLS_IN_ALL_KERNELS = 20_000_000  # past this, more than two kernels would buy little time with much memory

_REMEDY = "Close other programs, use a computer with more memory, or keep only the rows and columns you need."
# How the loader, threads and C++ libraries say that memory has run out, in errors of other types.
_SIGNS_OF_SHORTAGE = (
    "MemoryError",
    "failed to map segment",
    "can't start new thread",
    "Failed to launch worker thread",
    "bad_alloc",
    os.strerror(errno.ENOMEM),
)
_M_ARENA_MAX = -8  # glibc's malloc.h


def container_limit(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> float:
    """The tightest limit among our Linux control groups: a container's, or a cluster job's."""
    limits = [math.inf]
    for line in groups.read_text(encoding="utf-8").splitlines() if groups.exists() else []:
        _, controller, name = line.split(":", 2)
        file = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
        group = Path(name.lstrip("/"))
        for folder in [group, *group.parents] if file else []:
            with suppress(OSError, ValueError):  # a group without a limit has no file, or says "max"
                limits.append(int(Path(root, controller, folder, str(file)).read_bytes()))
    return min(limits)


def _free_memory() -> float:
    if sys.platform == "darwin":  # it compresses and swaps on demand, so "available" says little
        return psutil.virtual_memory().total
    free = psutil.virtual_memory().available
    with suppress(RuntimeError, OSError):  # on Windows, if its performance counters are turned off
        free += psutil.swap_memory().free
    return min(free, container_limit())


def _address_limit() -> float:
    if sys.platform == "linux":
        limits = [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
        return min((limit for limit in limits if limit >= 0), default=math.inf)
    return math.inf


def _spare_addresses() -> None:
    """Arrow reserves a gigabyte, glibc 64 MB a thread and BLAS as much a core, which a limit would count."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")  # for the kernels; we have started already
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _is_shortage(error: BaseException) -> bool:
    words = f"{type(error).__name__}: {error}"
    return any(sign in words for sign in _SIGNS_OF_SHORTAGE) or bool(
        error.__cause__ and _is_shortage(error.__cause__)
    )


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


class Memory:
    """What was free when the run began. Make it before the scientific libraries are imported."""

    def __init__(self, makes_pages: bool) -> None:
        self._free, self._addresses = _free_memory(), _address_limit()
        self._for_pages = _PAGE_MAKING_BYTES if makes_pages else 0
        self._remedy = f"{_REMEDY} --format csv needs less." if makes_pages else _REMEDY
        if self._addresses < math.inf:
            _spare_addresses()

    def _require(self, size: int, subject: str, in_all: int = 0) -> None:
        """Refuse if `size` does not fit, and quote `in_all` if that is more."""
        for at_hand, libraries in ((self._addresses, _LIBRARY_ADDRESSES), (self._free, _LIBRARY_BYTES)):
            if libraries + self._for_pages + size > at_hand:
                needed = _amount(libraries + self._for_pages + max(size, in_all))
                raise InputError(
                    f"{subject} {needed} of memory, and {_amount(at_hand)} is at hand. {self._remedy}"
                )

    def check_table(self, rows: int, columns: int, bytes_per_cell: int = BYTES_PER_CELL) -> None:
        subject = f"A table of {rows:,} rows by {count(columns, 'column')} needs about"
        self._require(bytes_per_cell * rows * columns, subject, in_all=BYTES_PER_CELL * rows * columns)

    @contextmanager
    def guarding(self, files: Iterable[Path]) -> Iterator[None]:
        """Refuse `files` that cannot even be read, and put any later lack of memory in plain words."""
        self._require(sum(file.stat().st_size for file in files), "This run needs at least")
        earlier = FURTHER_CHECK.set(partial(self.check_table, bytes_per_cell=_BYTES_PER_CELL_READ))
        try:
            yield
        except Exception as error:
            if not _is_shortage(error):
                raise
            at_hand = _amount(min(self._free, self._addresses))
            raise InputError(
                f"This run needs more than the {at_hand} of memory at hand. {self._remedy}"
            ) from error
        finally:
            FURTHER_CHECK.reset(earlier)

    def kernels_that_fit(self, cells: int) -> int:
        """How many chapters may run side by side, each with its own copy of the table."""
        fitting = (self._free - _LIBRARY_BYTES) / (_PAGE_MAKING_BYTES + BYTES_PER_CELL * cells)
        return max(1, min(int(fitting), max(2, _CELLS_IN_ALL_KERNELS // max(cells, 1))))

"""A report holds the user's rows, which must not slip into a repository. Their own files are left to git."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from analysis.errors import InputError

IGNORE_FILE = ".gitignore"
IGNORE_ALL = "*\n"
_HEADING = "# outlier-report: these hold your data. To commit one all the same, put ! before its line."


def _lines(folder: Path) -> list[str]:
    file = folder / IGNORE_FILE
    return file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if file.is_file() else []


def _tracked(files: list[Path]) -> list[str]:
    """Those of `files`, all of one report, that git tracks."""
    root = next((folder for folder in files[0].parents if (folder / ".git").exists()), None)
    if root is None or not (git := shutil.which("git")):
        return []
    listed = subprocess.run(
        [git, "--literal-pathspecs", "ls-files", "-z", "--", *files], cwd=root, capture_output=True
    )
    return [str(root / name) for name in os.fsdecode(listed.stdout).split("\0") if name]


def refuse_if_exposed(folder: Path, names: Iterable[str]) -> None:
    """No .gitignore hides a file that is tracked already, and git reads none that is a link."""
    if (folder / IGNORE_FILE).is_symlink():
        raise InputError(
            f"{folder / IGNORE_FILE} is a link, so it cannot keep your rows out of git. "
            "Choose another folder with --out."
        )
    lines = _lines(folder)
    files = [folder.resolve() / name for name in sorted(names) if f"!/{name}" not in lines]
    if files and (tracked := _tracked(files)):
        name = Path(tracked[0]).relative_to(folder.resolve()).as_posix()
        raise InputError(
            f"git tracks {folder / name}, so your rows would go into the next commit. Choose another folder "
            f"with --out. If you mean to commit them, add the line !/{name} to {folder / IGNORE_FILE}."
        )


def stage_ignore_file(folder: Path, names: Iterable[str], staged: Path) -> bool:
    """Write to `staged` the folder's .gitignore with `names` added, unless it settles them all already."""
    file, lines = folder / IGNORE_FILE, _lines(folder)
    new = [f"/{name}" for name in sorted(names) if f"/{name}" not in lines and f"!/{name}" not in lines]
    if not new or lines == IGNORE_ALL.splitlines():
        return False
    if file.exists():
        shutil.copy2(file, staged)
        opening = [""] if _HEADING in lines else ["", _HEADING]
    else:
        opening = [_HEADING, f"/{IGNORE_FILE}"]
    with staged.open("a", encoding="utf-8", newline="\n") as ignore:
        ignore.write("\n".join([*opening, *new, ""]))
    return True

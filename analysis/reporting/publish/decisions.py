"""Which workbook a run takes its decisions from, and what its outputs therefore rest on."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.errors import InputError
from analysis.reporting.progress import tell
from analysis.reporting.publish.folder import OutputFolder
from analysis.reporting.publish.recipes import WORKBOOK, Decisions
from analysis.reporting.settings import Settings
from analysis.tables.marked import BLANK, ERROR, is_marked

if TYPE_CHECKING:
    from analysis.review.entries import Entry


def _read(path: Path) -> list["Entry"]:
    """What was typed, which is the same whether or not it has lapsed since."""
    from analysis.review.entries import read_entries

    return [replace(entry, why_lapsed=None) for entry in read_entries(path) if entry.typed]


def _read_own(workbook: Path) -> list["Entry"]:
    """Whatever has become of the folder's own workbook, it does not stop the run."""
    try:
        entries = _read(workbook)
    except InputError as error:
        tell(f"No decisions were read. {error}")
        return []
    if not entries:
        tell(f"{workbook} has no decisions or notes. Values mended there count only if you give it as DATA.")
    return entries


def _workbook_elsewhere(settings: Settings, own: Path) -> Path | None:
    reviewed, data = settings.files.get("reviewed"), settings.files.get("data")
    if reviewed is None:
        return data if data and is_marked(data) else None
    return None if own.exists() and own.samefile(reviewed) else reviewed


def with_decisions(settings: Settings, folder: OutputFolder) -> tuple[Settings, Decisions]:
    """Take them from --reviewed, or else from DATA if that is a marked workbook, or else from the folder."""
    own = folder.path / WORKBOOK
    elsewhere = _workbook_elsewhere(settings, own)
    for name in sorted(folder.edited.keys() - (set() if elsewhere else {WORKBOOK})):
        tell(f"Decisions are read from {elsewhere or own}, and not from the edited {folder.path / name}.")
    if elsewhere:
        entries = _read(elsewhere)
        return settings, Decisions(entries, for_workbook=entries)
    entries = _read_own(own) if WORKBOOK in folder.edited else []
    settings = replace(settings, given=settings.given | {"reviewed": str(own.resolve()) if entries else None})
    # The user's copy already holds the entries. An ok changes none of its marks, so it can then stay open.
    return settings, Decisions(entries, [entry for entry in entries if entry.decision in (ERROR, BLANK)])

"""What a report shows for a chapter that failed. The cause may hold a path, so only the terminal gets it."""

from collections.abc import Iterable

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from analysis.phrases import listing
from analysis.reporting.run.notebooks import Chapter

_OUTLOOK = "The findings are not affected. The next run will try again."


def missing_notice(chapters: Iterable[Chapter]) -> str:
    """The words at the head of the whole report."""
    names = [f"chapter {chapter.number} ({chapter.title})" for chapter in chapters]
    return f"This report is missing {listing(names)}, which failed on this table. {_OUTLOOK}" if names else ""


def in_place_of(chapter: Chapter) -> NotebookNode:
    """A notebook that says so under the chapter's title, so that links to the chapter still lead there."""
    reason = f"This chapter is missing, as it failed on this table. {_OUTLOOK}"
    outputs = [
        new_output("display_data", {"text/markdown": reason}, metadata={"report": details})
        for details in ({"kind": "stop", "reason": reason}, {"kind": "results", "values": {"failed": True}})
    ]
    cells = [new_markdown_cell(f"# {chapter.title}"), new_code_cell("...", outputs=outputs)]
    return new_notebook(cells=cells)

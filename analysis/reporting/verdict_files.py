"""The outputs that come straight from the verdict, without a notebook."""

from analysis.chapters.findings import export
from analysis.chapters.findings.answer import summary
from analysis.chapters.findings.verdict import review, verdict
from analysis.notebook.source import open_source
from analysis.parameters import Parameters
from analysis.reporting.progress import Progress
from analysis.reporting.publish.folder import OutputFolder
from analysis.reporting.publish.recipes import CELLS, OUTLIERS, WORKBOOK
from analysis.reporting.settings import Settings
from analysis.review.wording import without_effect


def write_verdict_files(
    settings: Settings, outdated: set[str], folder: OutputFolder, progress: Progress
) -> str:
    """Stage those of the files that are `outdated`, and return the answer for the terminal."""
    with progress.step("the verdict"):
        source = open_source(Parameters(**settings.verdict_parameters))
        screening, decisions = verdict(source), review(source)
    writers = {
        OUTLIERS: export.write_outliers_csv,
        CELLS: export.write_cells_csv,
        WORKBOOK: export.write_workbook,
    }
    for name, write in writers.items():
        if name in outdated:
            with progress.step(name):
                write(source, folder.staged(name))
    return "\n".join([summary(screening, decisions.decisions), *without_effect(decisions)])

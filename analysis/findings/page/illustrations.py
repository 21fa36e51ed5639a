"""Which figures the findings page has, and under which headings."""

from analysis.findings.page.sections import figures
from analysis.findings.page.sections.map import show_map
from analysis.findings.pictures.choice import pictures_of
from analysis.findings.pictures.heat_map import heat_map_of
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask
from analysis.notebook.page import say
from analysis.notebook.source import Source


class Illustrations:
    def __init__(self, source: Source, screening: Screening, settled: Mask) -> None:
        self._source = source
        self._screening = screening
        self._settled = settled
        self._pictures = pictures_of(screening, settled, source.axis_label)

    def show_first(self) -> None:
        pictures = self._pictures
        if pictures.trial is not None:
            figures.show_trial(pictures.trial)
        if pictures.curves is not None:
            figures.show_curves(pictures.screening, pictures.curves, pictures.settled)
        figures.show_picture(pictures.screening, pictures.first, pictures.labels)

    def show_map(self) -> None:
        show_map(self._source, self._screening, self._settled)

    def show_further(self) -> None:
        pictures = self._pictures
        heat_map = heat_map_of(pictures.screening, pictures.settled)
        if heat_map or pictures.further.views:
            say("## Where they differ")
        if heat_map:
            figures.show_heat_map(pictures.screening, heat_map, pictures.settled)
        figures.show_picture(pictures.screening, pictures.further, pictures.labels)

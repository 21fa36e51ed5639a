"""The evidence on a long table's panels, mapped back to its lines. It offers what a `Panel` does."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.screening.designs.long.pivot import Wide
from analysis.screening.inference.evidence import Candidates, Evidence, Explanation, Suspect, explained_by
from analysis.screening.panel import Panel, Ranges


@dataclass(frozen=True)
class LongRanges:
    parts: list[tuple[Ranges, Positions, Positions]]  # each panel's ranges, lines and sources
    columns: int

    def __call__(self, rows: Positions) -> Floats:
        wanted, places = np.unique(rows, return_inverse=True)
        ends = np.full((3, len(wanted), self.columns), np.nan)
        for ranges, lines, sources in self.parts:
            samples, analytes = np.nonzero(np.isin(lines, wanted))
            distinct, at = np.unique(samples, return_inverse=True)
            if len(distinct):
                targets = np.searchsorted(wanted, lines[samples, analytes])
                ends[:, targets, sources[analytes]] = ranges(distinct)[:, at, analytes]
        return ends[:, places]


@dataclass(frozen=True)
class LongTable:
    """`wides` says where each of the `panels` has its cells from. Without measurements there are none."""

    panels: list[Panel]
    wides: list[Wide]
    rows: int
    measurements: list[Hashable]
    level: float
    response_residuals: None = None

    @property
    def original(self) -> Positions:
        return np.arange(self.rows)

    @property
    def residuals(self) -> Floats:
        """They change as rows are explained, since the test that explains a cell decides its range."""
        residuals = np.full((self.rows, len(self.measurements)), np.nan, np.float32)
        for panel, wide in zip(self.panels, self.wides, strict=True):
            samples, analytes = np.nonzero(wide.lines >= 0)
            residuals[wide.lines[samples, analytes], wide.sources[analytes]] = panel.residuals[
                samples, analytes
            ]
        return residuals

    def total_residuals(self, rows: Mask) -> Floats:
        return np.nansum(np.abs(self.residuals[rows]), axis=1)

    @cached_property
    def ranges(self) -> LongRanges:
        pairs = zip(self.panels, self.wides, strict=True)
        return LongRanges(
            [(panel.ranges, wide.lines, wide.sources) for panel, wide in pairs], len(self.measurements)
        )

    @property
    def distances(self) -> tuple[Floats, Floats]:
        """Those of each line's sample."""
        found = np.full((2, self.rows + 1), np.nan)  # the last place takes the cells that have no line
        for panel, wide in zip(self.panels, self.wides, strict=True):
            found[:, wide.lines] = np.array(panel.distances)[:, :, None]
        return found[0, :-1], found[1, :-1]

    @property
    def outlyingness(self) -> Floats:
        return np.arcsinh(np.nan_to_num(np.abs(self.residuals)).max(axis=1, initial=0).astype(float))

    def expect(self, suspects: list[Suspect]) -> None:
        """Hand each of the `suspects` to the panel that has its cell."""
        by_cell = {(suspect.row, suspect.column): suspect for suspect in suspects}
        lines = [suspect.row for suspect in suspects]
        for panel, wide in zip(self.panels, self.wides, strict=True):
            in_panel = []
            for sample, place in np.argwhere(np.isin(wide.lines, lines)).tolist():
                suspect = by_cell.get(
                    (wide.lines.item(sample, place), self.measurements[wide.sources[place]])
                )
                if suspect is not None:
                    in_panel.append(suspect._replace(row=sample, column=wide.roles.measurements[place]))
            panel.expect(in_panel)

    def _by_line(self, number: int, explained: dict[int, Explanation]) -> dict[int, dict[int, Explanation]]:
        """Give each suspect cell to its line, by sample. The first takes what is said of the whole sample."""
        wide = self.wides[number]
        places = {name: place for place, name in enumerate(wide.roles.measurements)}
        found: dict[int, dict[int, Explanation]] = defaultdict(dict)
        for sample, explanation in explained.items():
            for suspect in explanation.suspects:
                place = places[suspect.column]
                line, column = wide.lines.item(sample, place), self.measurements[wide.sources[place]]
                cell = suspect._replace(row=line, column=column, label=suspect.label or str(suspect.column))
                if line >= 0:
                    found[sample].setdefault(line, explanation._replace(suspects=[cell]))
                explanation = Explanation("isolated" if explanation.group else explanation.kind, [])
        return found

    def _on_lines(self, number: int, evidence: Evidence) -> tuple[Floats, dict[int, Explanation]]:
        """Return a test's p-values and its flagging ones, (2, lines), and the suspect lines' explanations.

        A sample's p-value allows for all its cells. Its culprit gets it without that allowance, as the
        decision counts every line. A further suspect must also be odd by itself.
        """
        assert evidence.p_values is not None
        lines = self.wides[number].lines
        flagging = evidence.p_values if evidence.flagging_p_values is None else evidence.flagging_p_values
        is_tested = (lines >= 0) & ~np.isnan(evidence.p_values[:, None] + self.panels[number].residuals)
        p_values = np.full((2, self.rows), np.nan)
        p_values[:, lines[is_tested]] = 1
        is_rule = not evidence.test.share
        samples = np.flatnonzero(flagging < 1 if is_rule else flagging <= self.level * evidence.test.share)
        if evidence.explain is None or not len(samples):
            return p_values, {}

        found: dict[int, Explanation] = {}
        for sample, by_line in self._by_line(number, evidence.explain(samples)).items():
            least = np.array([evidence.p_values[sample], flagging[sample]])
            if evidence.by_row:
                least /= np.count_nonzero(lines[sample] >= 0)
            elif not is_rule:  # each panel is one more chance for a group
                least *= len(self.panels)
            for rank, (line, explanation) in enumerate(by_line.items()):
                cell_p = explanation.suspects[0].p_value if rank and not is_rule else 0
                p_values[:, line] = np.minimum(np.fmax(least, cell_p), 1)
            found |= by_line
        return p_values, found

    def _merged(self, parts: list[tuple[int, Evidence]]) -> Evidence:
        first = parts[0][1]
        shifts = [
            shift._replace(p_value=shift.p_value * len(self.panels), panel=number)
            for number, evidence in parts
            for shift in evidence.shifts
        ]
        if first.p_values is None:
            return replace(first, shifts=shifts)
        p_values = np.full((2, self.rows), np.nan)
        found: dict[int, Explanation] = {}
        for number, evidence in parts:
            panel_p_values, explained = self._on_lines(number, evidence)
            np.fmin(p_values, panel_p_values, out=p_values)
            found.update(explained)
        return replace(
            first, p_values=p_values[0], flagging_p_values=p_values[1], explain=explained_by(found)
        )

    @cached_property
    def evidence(self) -> list[Evidence]:
        """One for each test, whichever panels it ran in."""
        by_test: dict[str, list[tuple[int, Evidence]]] = defaultdict(list)
        for number, panel in enumerate(self.panels):
            for evidence in panel.evidence:
                by_test[evidence.test.name].append((number, evidence))
        tests = sorted(by_test.values(), key=lambda parts: parts[0][1].test.share > 0)
        # The last test to explain a cell sets its expected range, and that should be the most concrete one.
        return list(map(self._merged, reversed(tests)))[::-1]

    def candidates(self, is_open: Mask) -> list[Candidates]:
        """The panels' candidates, of which each sample gives the line of its oddest cell."""
        found = []
        for number, (panel, wide) in enumerate(zip(self.panels, self.wides, strict=True)):
            is_cell_open = is_open[wide.lines] | (wide.lines < 0) | np.isnan(panel.residuals)
            for view in panel.candidates(np.asarray(is_cell_open.all(axis=1))):
                by_sample = self._by_line(number, view.explain(np.sort(view.rows)) if len(view.rows) else {})
                firsts = dict(
                    next(iter(by_sample[row].items())) for row in view.rows.tolist() if row in by_sample
                )
                found.append(Candidates(np.array(list(firsts), np.intp), explained_by(firsts)))
        return found

"""The findings page, a section at a time."""

from pathlib import Path

import pandas as pd

from analysis.chapters.findings import ranking
from analysis.chapters.findings.agreement import marks_by_method
from analysis.chapters.findings.answer import answer_of, rule
from analysis.chapters.findings.curves import curves_of
from analysis.chapters.findings.impact import impact_of
from analysis.chapters.findings.lookup import detailed_rows
from analysis.chapters.findings.panels import pictured
from analysis.chapters.findings.sections import (
    account,
    advice,
    agreement,
    answer,
    clusters,
    decisions,
    figures,
    groups,
    impact,
    methods,
    rows,
    shifts,
)
from analysis.chapters.findings.shifts import comparisons, run_charts
from analysis.chapters.findings.verdict import check_parameters, read_reference, review, verdict
from analysis.chapters.findings.views import labels_of, leaders_of, telling_views
from analysis.notebook.coefficients import show_coefficients
from analysis.notebook.page import Markup, record, say
from analysis.notebook.source import Source
from analysis.review.wording import for_methods

_FIRST_VIEWS = 2  # one line of plots fits on the first screen
_MOST_RECORDED = 1_000


class Findings:
    """The verdict on a table. Each `show_` method writes one section, or nothing where it does not apply."""

    def __init__(self, source: Source) -> None:
        check_parameters(source)
        self.source, parameters = source, source.parameters
        self.screening = screening = verdict(source)
        self.rows = screening.rows
        self.flagged = self.rows["flagged"]
        self._review = review(source)
        self._is_judged = bool(ranking.judged(screening).any())
        self._reference = Path(parameters.reference or "").name
        self._impact = impact_of(screening, source.roles.response, parameters.log_response)
        self._pictured, accepted = pictured(screening, self._review.accepted)
        leaders = leaders_of(self._pictured, accepted)
        self._views = telling_views(self._pictured, leaders) if self._is_judged else []
        self._curves = curves_of(self._pictured, leaders) if self._is_judged else None
        self._charts, self._comparisons = run_charts(self._pictured, leaders), comparisons(self._pictured)
        self._first_views = 0 if self._curves or self._charts or self._comparisons else _FIRST_VIEWS
        self._labels = labels_of(self._pictured, leaders, detailed_rows(self._pictured), source.axis_label)

    def show_answer(self) -> None:
        screening, flagged = self.screening, int(self.flagged.sum())
        in_brief = Markup() if self._impact is None else impact.impact_in_brief(self._impact, flagged)
        answer.show_answer(answer_of(screening, self._review.decisions), in_brief)
        record(
            rows=len(self.rows),
            flagged=flagged,
            unjudged=int((~ranking.judged(screening)).sum()),
            level=screening.level,
            kinds=self.rows["kind"][self.flagged].value_counts().sort_index(),
            top_rows=self.rows.index[leaders_of(screening, self._review.accepted)[:10]] if flagged else [],
            cluster_sizes=[cluster.size for cluster in screening.clusters[:_MOST_RECORDED]],
            shifts=screening.shifts.head(_MOST_RECORDED).to_dict("records"),
            untested=screening.untested,
            assumed=screening.assumed,
        )

    def show_picture(self) -> None:
        """The picture under the answer. A design with a better one, such as a run chart, shows it here."""
        if self._curves is not None:
            figures.show_curves(self._curves, int(ranking.flagged(self._pictured).sum()))
        if self._comparisons:
            shifts.show_batch(self._comparisons, self._labels)
        if self._charts:
            shifts.show_run_charts(self._charts, self._labels)
        if self._views and self._first_views:
            figures.show_views(self._pictured, self._views[:_FIRST_VIEWS], self._labels)

    def show_rows(self) -> None:
        if not self._is_judged:
            return
        say("## The rows that stand out" if self.flagged.any() else "## The most unusual rows")
        say("{rule}", rule=rule(self.screening, self._reference))
        if self.flagged.any():
            rows.show_flagged_rows(self.source, self.screening, self._review.decisions)
        else:
            rows.show_most_unusual(self.source, self.screening)

    def show_decisions(self) -> None:
        decisions.show_decisions(self._review, self.screening)

    def show_clusters(self) -> None:
        if self.screening.clusters:
            say("## Rows that stand out together")
            clusters.show_clusters(self.screening, self.source.everything[self.source.roles.categories])

    def show_groups(self) -> None:
        if self.screening.group:
            counts = groups.by_group(self.screening)
            say("## By group")
            groups.show_groups(self.screening, counts)
            record(groups=counts.head(_MOST_RECORDED))

    def show_figures(self) -> None:
        further = [
            view for view in self._views[self._first_views :] if view.x.name is not None or not self._charts
        ]
        columns = figures.mapped_columns(self._pictured)
        if not self.flagged.any() or not (columns or further):
            return
        say("## Where they differ")
        if columns:
            figures.show_blame(self._pictured, columns)
        if further:
            figures.show_views(self._pictured, further, self._labels)

    def show_agreement(self) -> None:
        if self._is_judged:
            fence, row_level = self.source.parameters.fence, self.source.parameters.row_level
            marks = marks_by_method(self.screening, fence, row_level)
            say("## Do the methods agree?")
            agreement.show_agreement(marks, self.flagged, self.screening.tests, fence, row_level)
            record(marked_by=marks.sum())

    def show_impact(self) -> None:
        flagged, found = int(self.flagged.sum()), self._impact
        if flagged:
            say("## Does it matter?")
            impact.show_impact(found, flagged, grouped=bool(self.screening.group))
        elif self._is_judged and self.source.roles.response is not None:
            say("## Does it matter?")
            say("No row is flagged, so there is none to leave out of the regression.")
        if (fit := self.screening.regression) is not None and self._is_judged:
            show_coefficients(fit)
        if found is not None:
            record(matters=found.matters, moments=found.moments.head(_MOST_RECORDED))
            if found.regression is not None:
                terms = pd.concat([found.regression.intercept, found.regression.slopes])
                terms = terms[~terms.index.duplicated()]
                record(coefficients=terms[["estimate_with", "estimate_without"]])

    def show_advice(self) -> None:
        if self.flagged.any() or len(self.screening.shifts):
            matters = self._impact is not None and self._impact.matters
            say("## What to do next")
            advice.show_advice(self.screening, bool(self._reference), matters)

    def show_account(self) -> None:
        source = self.source
        say("## What was read and analysed")
        account.show_account(source, read_reference(source), self.screening)
        record(
            columns=source.roles.measurements,
            left_out=source.roles.left_out,
            reading_notes=source.reading.notes,
        )

    def show_methods(self) -> None:
        if self._is_judged:
            paragraph = methods.methods_paragraph(
                self.screening, self._reference, self.source.parameters.seed
            )
            say("## For a methods section")
            say("> {paragraph}", paragraph=" ".join([paragraph, *for_methods(self._review)]))

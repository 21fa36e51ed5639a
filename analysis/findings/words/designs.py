"""The design that the table was taken to have. Each guess is said, so that its owner can correct it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from analysis.findings.words.account import few_of
from analysis.findings.words.model import assumed_of_model
from analysis.phrases import brief_listing, count, listing
from analysis.screening.designs.long.layout import LongLayout
from analysis.screening.designs.time.calendar import cycle_name
from analysis.screening.designs.time.design import TimeDesign
from analysis.screening.designs.time.fitted_series import FittedSeries
from analysis.screening.examine import Examination
from analysis.screening.laboratories.trial import Trial
from analysis.screening.panel import Panel
from analysis.screening.predictors.response import Response
from analysis.screening.table.measurements import Measurements

_CLOCK = 0.99999  # the correlation with time of a column that counts days or periods
_MOSTLY_COUNTS = 0.9  # of the changes of such a column are the same rise
_STEADY = 0.7  # the correlation with time from which a trend is mentioned


def regression_terms(data: Measurements, response: Response) -> str:
    """As in "the logarithm of price on area and rooms"."""
    fit = response.fit
    outcome = fit.outcome
    if response.is_transformed:
        outcome = f"the {data.columns[response.position].transform} of {fit.response}"
    if response.is_reduced:
        return f"{outcome} on {count(len(fit.predictors), 'summary', 'summaries')} of the other columns"
    return f"{outcome} on {brief_listing(fit.predictors)}"


def _counts_time(fit: FittedSeries) -> bool:
    """As the number of a day does, or that of a decade or a president."""
    steps = np.diff(fit.timeline.medians(fit.scale.inverse(fit.observed))).round(6)[fit.timeline.joined]
    least_rise = steps[steps > 0].min(initial=np.inf)
    is_ordinal = np.count_nonzero(steps == least_rise) > _MOSTLY_COUNTS * np.count_nonzero(steps)
    return bool(is_ordinal or abs(np.corrcoef(fit.timeline.times, fit.observed)[0, 1]) > _CLOCK)


def _followed(data: Measurements, time: TimeDesign | None) -> list[int]:
    """The columns that were followed through time, without any that only count it."""
    fits = {} if time is None else time.fits
    return [
        position for position in data.as_in_table if position in fits and not _counts_time(fits[position])
    ]


def _on_time(data: Measurements, time: TimeDesign) -> str:
    which = brief_listing(data.spoken[position] for position in _followed(data, time))
    clock = listing(time.axis.columns or ["the index"])
    sentence = f"Values of {which} were compared with their neighbours in time, by {clock}"
    if time.is_forecast:
        sentence = f"Values of {which} were compared with a forecast from the reference, by {clock}"
    if time.series_names:
        how_many = count(len(np.unique(time.series[: data.rows])), "series", "series")
        sentence += f", within each {listing(time.series_names)} ({how_many})"
    return f"{sentence}."


def _patterns_in_time(panel: Panel, position: int, followed: list[int]) -> Iterator[str]:
    time = panel.design.time
    month_days = panel.design.month_days
    if time is not None and position in followed:
        fit = time.fits[position]
        shifted = {shift.column for evidence in panel.evidence for shift in evidence.shifts}
        trend = np.corrcoef(fit.timeline.times, fit.expectation.adjusted)[0, 1]
        if not time.series_names and panel.data.names[position] not in shifted and abs(trend) > _STEADY:
            yield f"{'a rise' if trend > 0 else 'a fall'} over the whole period"
        cycles = (cycle_name(period * time.step, time.axis.unit) for period in fit.expectation.periods)
        if not panel.data.is_mostly_usual(position):  # a few storms make no cycle
            yield from filter(None, cycles)
    if month_days is not None and position in month_days.columns:
        yield "what recurs on the same day of each month"


def _on_patterns_in_time(panel: Panel) -> Iterator[str]:
    data = panel.data
    followed = _followed(data, panel.design.time)
    columns_with = defaultdict(list)
    for position in data.as_in_table:
        for pattern in _patterns_in_time(panel, position, followed):
            columns_with[pattern].append(data.spoken[position])
    patterns = list(columns_with)
    if len(data.names) > 1:
        patterns = [
            f"{pattern} ({brief_listing(names, 2, room=50)})" for pattern, names in columns_with.items()
        ]
    if patterns:
        yield f"Taken as ordinary: {listing(patterns)}."


def _assumed_in(panel: Panel, trial: Trial | None) -> Iterator[str]:
    data, design = panel.data, panel.design
    tests = {evidence.test.name for evidence in panel.evidence}
    if panel.cells.response is not None:
        yield f"A robust regression of {regression_terms(data, panel.cells.response)} tested the response."
    if design.replicates is not None and "replicate" in tests:
        pooled = "" if trial is None or not trial.batches else " in the tests of single rows"
        yield (
            f"Rows with the same {design.replicates.category.name} agree closely, and were taken as "
            f"replicates{pooled}."
        )
    if "ratio" in tests:
        parts = brief_listing(data.roles.composition)
        yield f"{parts} were taken as parts of a whole, and tested by their ratios too."
    said_elsewhere = [data.roles.group, data.roles.response]
    if design.time is not None:
        said_elsewhere += [*design.time.series_names, *design.time.axis.columns]
    if categories := [name for name in panel.cells.categories if name not in said_elsewhere]:
        yield f"The comparison allowed for differences by {brief_listing(categories, most=6)}."
    if design.components is not None and data.is_wide and "low_rank" in tests:
        within = "" if design.components.within is None else f", within each {design.components.within}"
        yield f"With so many columns, each row was tested as a whole{within}."
    if design.time is not None and _followed(data, design.time):
        yield _on_time(data, design.time)
    yield from _on_patterns_in_time(panel)
    place = data.roles.coordinates
    if place is not None and place.x in data.names:
        yield f"{place.x} and {place.y} were taken as a place on a map, and not tested as measurements."
    if others := [name for name in data.roles.other_coordinates if name in data.names]:
        yield f"{brief_listing(others)} were taken as coordinates, and were not tested."
    if angles := [data.spoken[position] for position in data.as_in_table if position in data.circles]:
        yield f"Values of {brief_listing(angles)} were taken as angles in degrees, which wrap around."


def _on_long_table(layout: LongLayout, panels: list[Panel]) -> str:
    analytes = sum(len(panel.data.names) for panel in panels) - len(layout.measured)
    among = f"each {layout.value} was compared with those of its {layout.analyte} (there are {analytes:,})"
    if not layout.sample:
        return f"This was read as a long table: {among}. No column tells which rows belong to one sample."
    others = "other results" if len(panels) == 1 else "most closely related results"
    return (
        f"This was read as a long table: {among}, and with the {others} for the same "
        f"{listing(layout.sample)}."
    )


def assumed(found: Examination) -> Iterator[str]:
    panels = found.tested.panels
    if found.layout is not None:
        yield _on_long_table(found.layout, panels)
    yield from few_of(sentence for panel in panels for sentence in _assumed_in(panel, found.trial))
    yield from assumed_of_model(found)

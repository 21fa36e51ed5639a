"""A change in a whole column: a step or a drift in time, or a batch that is off its reference."""

import numpy as np

from analysis.phrases import label_text, listing, number, percent
from analysis.screening.inference.evidence import BatchOffset, Shift, Step
from analysis.screening.panel import Panel


def _on_step(panel: Panel, name: str, shift: Shift, step: Step) -> str:
    time, table = panel.design.time, panel.data.table
    assert time is not None and shift.start is not None
    start = time.when(table, shift.start)
    way = "up" if shift.size > 0 else "down"
    size = number(float(f"{abs(shift.size):.2g}"), 2)
    if step.relative_size is not None:
        share = percent(abs(step.relative_size))
        has_a_cycle = time.fits[panel.data.names.index(shift.column)].expectation.periods
        size = share if has_a_cycle else f"{size} ({share})"  # In a cycle, the amount rises and falls too.
    if step.series > 1:
        name += f", in {step.series:,} series,"
    elif time.series_names:
        cells = table[time.series_names].iloc[shift.start]
        labels = (f"{column} is {label_text(cell).removesuffix('.0')}" for column, cell in cells.items())
        name += f", where {listing(labels)},"
    if step.is_drift:
        return f"{name} drifts {way} from about {start}, by {size} at the end."
    return f"{name} steps {way} by about {size} at {start}."


def _on_batch(name: str, size: float, offset: BatchOffset) -> str:
    where = "across the batch" if offset.category is None else f"where {offset.category} is {offset.level}"
    if offset.is_spread:
        ratio = f": its SD is {number(size, 2)} times the reference's" if np.isfinite(size) else ""
        return f"{name} varies {'more' if size > 1 else 'less'} {where}{ratio}."
    way, side = ("high", "above") if size > 0 else ("low", "below")
    in_sds = f", or {number(abs(size) / offset.reference_sd, 2)} of its SDs" if offset.reference_sd else ""
    return f"{name} is {way} {where}: {number(abs(size), 2)} {side} the reference{in_sds}."


def on_shift(panel: Panel, shift: Shift) -> str:
    name = panel.data.spoken[panel.data.names.index(shift.column)]
    if isinstance(shift.change, Step):
        return _on_step(panel, name, shift, shift.change)
    return _on_batch(name, shift.size, shift.change)

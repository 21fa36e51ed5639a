"""The results of a trial among laboratories, as they are drawn."""

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask
from analysis.methods.small_samples.trial_words import lab_name, material_name
from analysis.plots.findings import FLAGGED_ROW, NOTABLE_ROW, SETTLED_ROW
from analysis.plots.laboratories import TrialResults
from analysis.screening.laboratories.layout import TrialLayout

_MOST_MATERIALS = 6
_FARTHEST_DRAWN = 5  # times the range of the kept results, which would otherwise shrink to a line


def _is_off_the_scale(results: pd.DataFrame, is_left_out: Mask) -> pd.Series:
    kept = results["value"].mask(is_left_out).groupby(results["material"])
    low, high = kept.transform("min"), kept.transform("max")
    reach = _FARTHEST_DRAWN * (high - low)
    return (reach > 0) & ~results["value"].between(low - reach, high + reach)


def _measurement(layout: TrialLayout) -> str:
    quantities = set(layout.quantities.values())
    return quantities.pop() if layout.lab is not None and layout.materials and len(quantities) == 1 else ""


def trial_results(screening: Screening, settled: Mask) -> TrialResults | None:
    """Mark each suspect result with its row's tier. Of many materials, those with a mark are drawn."""
    trial = screening.laboratories
    if trial is None or trial.results.empty:
        return None
    names = {
        "lab": trial.results["lab"].map(lab_name),
        "material": trial.results["material"].map(material_name),
    }
    results = trial.results.assign(**names)
    rows = results["row"].to_numpy()
    cells = pd.MultiIndex.from_arrays([screening.rows.index[rows].to_flat_index(), results["column"]])
    is_suspect = cells.isin(list(zip(screening.cells["row"], screening.cells["column"], strict=True)))
    is_left_out = results.index.isin(trial.left_out.index)
    marks = np.select(
        [is_left_out, ~is_suspect, settled[rows], ranking.flagged(screening)[rows]],
        [SETTLED_ROW, "", SETTLED_ROW, FLAGGED_ROW],
        NOTABLE_ROW,
    )
    suspects = pd.Series(is_suspect).groupby(results["material"].to_numpy()).sum()
    materials = suspects.nlargest(_MOST_MATERIALS).sort_index().index.tolist()
    is_off = _is_off_the_scale(results, is_left_out) & results["material"].isin(materials)
    results = results.assign(mark=marks, value=results["value"].mask(is_off))
    return TrialResults(results, materials, _measurement(trial.layout), int(is_off.sum()))

"""The results of a trial among laboratories, as they are drawn."""

import numpy as np
import pandas as pd

from analysis.findings import ranking
from analysis.findings.result import Screening
from analysis.methods.matrix import Mask
from analysis.methods.small_samples.trial_words import lab_name, material_name
from analysis.plots.findings import FLAGGED_ROW, NOTABLE_ROW, SETTLED_ROW
from analysis.plots.laboratories import TrialResults

_MOST_MATERIALS = 6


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
    marks = np.select(
        [~is_suspect, settled[rows], ranking.flagged(screening)[rows]],
        ["", SETTLED_ROW, FLAGGED_ROW],
        NOTABLE_ROW,
    )
    suspects = pd.Series(is_suspect).groupby(results["material"].to_numpy()).sum()
    materials = suspects.nlargest(_MOST_MATERIALS).sort_index().index.tolist()
    return TrialResults(results.assign(mark=marks), materials)

"""A trial among laboratories: Mandel's h and k and Cochran's test (ISO 5725-2), and z-scores (ISO 13528)."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from analysis.errors import InputError, find_name
from analysis.methods.grubbs import deviate_limit
from analysis.methods.matrix import Floats, Table, as_frame, as_matrix
from analysis.methods.univariate.estimators import proposal_2

FEWEST_LABS = 3
LEVELS = {"5": 0.05, "1": 0.01}  # past the first a result is a straggler, and past the second an outlier
_CLIP = 1.5  # robust SDs, in Algorithm A
_ROUNDING_NOISE = 1e-13  # of a mean: equal results, summed in another order, differ by less


def _between(means: Floats) -> dict[str, Floats | float]:
    """Compare the laboratories' means on one material."""
    labs, noise = len(means), _ROUNDING_NOISE * np.median(np.abs(means))
    is_enough, (assigned, robust_sd) = labs >= FEWEST_LABS, (np.nan, np.nan)
    if is_enough:
        assigned, robust_sd = proposal_2(means, _CLIP)
    spread = means.std(ddof=1) if is_enough else np.nan
    return {
        "h": (means - means.mean()) / (spread if spread > noise else np.nan),
        "z": (means - assigned) / (robust_sd if robust_sd > noise else np.nan),
        "assigned": assigned,
        "robust_sd": robust_sd,
        **{f"h_limit_{name}": float(deviate_limit(labs, level)) for name, level in LEVELS.items()},
    }


def _within(sds: Floats, sizes: Floats) -> dict[str, Floats | float]:
    """One laboratory's share of the summed variances has a Beta law, which gives both k's and C's limits."""
    labs, usual = int((sizes > 1).sum()), np.bincount(sizes[sizes > 1], minlength=1).argmax()
    own, others = ((usual - 1) / 2, (labs - 1) * (usual - 1) / 2) if labs > 1 else (np.nan, np.nan)
    shares = sds**2 / ((np.nansum(sds**2) or np.nan) if labs > 1 else np.nan)

    def limit(level: float) -> float:
        return float(1 - betaincinv(others, own, level))

    return {
        "k": np.sqrt(labs * shares),
        **{f"k_limit_{name}": np.sqrt(labs * limit(level)) for name, level in LEVELS.items()},
        "cochran": shares,
        **{f"cochran_limit_{name}": limit(level / max(labs, 1)) for name, level in LEVELS.items()},
        "cochran_p": np.minimum(labs * betainc(others, own, 1 - shares), 1),
    }


def interlaboratory(
    table: Table, value: Hashable, lab: Hashable, material: Hashable | None = None
) -> pd.DataFrame:
    """Compare laboratories that measured the same materials. `table` has a row for each result.

    Returns a line for each `lab` and `material`, with the `n`, `mean` and `sd` of its results and:

    - `h`: how far its mean lies from the mean of all laboratories' means, in their SD.
    - `k`: its SD over the root mean square of all laboratories' SDs.
    - `z`: like h, but from the `assigned` value and the `robust_sd` that Algorithm A gives for the means.
    - `cochran`: its share of the summed variances. The largest is Cochran's C, and `cochran_p` its p-value.
    - `h_limit_5`, `h_limit_1` and the like for k and cochran: the limits at 5% and 1%. Those for k and
      cochran are for the commonest n.

    Rows with an empty cell are left out. Whatever is undefined is NaN: k without replicates, h and z with
    under three laboratories, and z if over half of the means are equal. Two laboratories that err alike
    mask each other in h and k, and z gives way when over a quarter of them do.

    >>> trial = pd.DataFrame({"lab": list("AABBCCDD"), "lead": [10, 11, 11, 12, 10, 12, 15, 16]})
    >>> interlaboratory(trial, "lead", "lab")["h"].round(2).tolist()
    [-0.71, -0.27, -0.49, 1.48]
    """
    frame = as_frame(table)
    named = {"value": value, "lab": lab} | ({} if material is None else {"material": material})
    names = [find_name(name, frame.columns, "column") for name in named.values()]
    if len(set(names)) < len(names):
        raise InputError("The value, the laboratory and the material must be different columns.")
    complete = frame[names].dropna()
    as_matrix(complete[names[:1]], "An interlaboratory trial")
    results = complete.set_axis(list(named), axis="columns").astype({"value": float})
    if (labs := results["lab"].nunique()) < FEWEST_LABS:
        raise InputError(f"A trial needs at least {FEWEST_LABS} laboratories, but '{names[1]}' has {labs}.")
    by_cell = results.groupby(list(named)[1:], observed=True)["value"]
    cells = by_cell.agg(n="size", mean="mean", sd="std").reset_index()
    if material is None:
        cells.insert(1, "material", None)
    sizes, means, sds = (cells[name].to_numpy() for name in ("n", "mean", "sd"))
    columns = {name: np.full(len(cells), np.nan) for name in "hkz"}
    for rows in cells.groupby(cells["material"].factorize()[0]).indices.values():
        for name, figures in (_between(means[rows]) | _within(sds[rows], sizes[rows])).items():
            if name not in columns:
                columns[name] = np.full(len(cells), np.nan)
            columns[name][rows] = figures
    return pd.concat([cells, pd.DataFrame(columns)], axis="columns")

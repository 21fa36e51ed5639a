"""Log-ratios: coordinates for parts of a whole that owe nothing to the total (Aitchison 1982)."""

import numpy as np
import pandas as pd

from analysis.errors import InputError


def closed(parts: pd.DataFrame, total: float = 100) -> pd.DataFrame:
    """Scale each row to add up to `total`."""
    return total * parts.div(parts.sum(axis=1), axis=0)


def centred_log_ratios(parts: pd.DataFrame) -> pd.DataFrame:
    """Each part over its row's geometric mean, as a logarithm. A row's add up to 0. No part may be 0."""
    if not (parts.gt(0) & parts.lt(np.inf)).all(axis=None):
        raise InputError("A log-ratio needs positive, finite parts. Leave out or replace the others.")
    logs = parts.apply(np.log)
    return logs.sub(logs.mean(axis=1), axis=0)


def pivot_coordinates(parts: pd.DataFrame) -> pd.DataFrame:
    """Isometric log-ratios (Egozcue et al. 2003): each part but the last, against all those after it.

    >>> pivot_coordinates(pd.DataFrame({"a": [20, 2], "b": [20, 2], "c": [5, 0.5]})).round(2).to_dict("list")
    {'a': [0.57, 0.57], 'b': [0.98, 0.98]}
    """
    size = parts.shape[1]
    later = np.arange(size - 1, 0, -1)
    basis = (np.eye(size, size - 1) - np.tri(size, size - 1, -1) / later) * np.sqrt(later / (later + 1))
    return pd.DataFrame(centred_log_ratios(parts).to_numpy() @ basis, parts.index, parts.columns[:-1])

"""The axis of expected values in the first figure."""

import numpy as np
import pandas as pd

from analysis import screen
from analysis.findings.pictures.views import _expected
from analysis.findings.scope import whole_scope


def test_half_of_a_skewed_column_lies_above_what_was_expected():
    rng = np.random.default_rng(0)
    size = rng.normal(size=600)
    table = pd.DataFrame({"size": size, "days": np.exp(3 + size + rng.normal(0, 0.6, 600))})
    expected = _expected(whole_scope(screen(table)), ["days"], np.arange(600))
    assert 0.42 < (table["days"] > expected.iloc[:, 0]).mean() < 0.58

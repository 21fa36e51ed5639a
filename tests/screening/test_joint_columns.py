import numpy as np
import pandas as pd

from analysis.screening.table.columns import joint_columns


def test_joint_columns_leave_out_what_would_wreck_a_distance():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(100, 2)), columns=["a", "b"])
    table.loc[0, "a"] = 1e15
    table = table.assign(double=2 * table["b"], rating=random.integers(1, 6, 100), rare=table["b"][:20] ** 2)
    joint, reasons = joint_columns(table)
    assert joint == ["a", "b"]
    assert reasons == {
        "double": "follows exactly from other columns",
        "rating": "has only 5 different values",
        "rare": "is empty in 80% of rows",
    }

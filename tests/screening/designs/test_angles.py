import numpy as np
import pandas as pd

from analysis import screen


def test_355_degrees_is_next_to_5_and_the_opposite_way_is_odd():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"bearing_deg": random.normal(3, 12, 120).round() % 360, "speed": random.normal(9, 2, 120)}
    )
    assert not screen(table).rows["flagged"].any()
    table.loc[40, "bearing_deg"] = 180
    verdict = screen(table)
    assert verdict.rows.query("flagged")["top_variable"].to_dict() == {40: "bearing_deg"}
    assert "wrap around" in verdict.assumed[0]

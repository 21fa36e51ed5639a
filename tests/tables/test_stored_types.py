"""Periods, bytes and fine timestamps, as Parquet files, DataFrames and workbooks hold them."""

import struct
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from analysis.tables.columns.roles import assign_roles
from analysis.tables.columns.times import time_axis
from analysis.tables.frames import read_frame
from analysis.tables.reader import read_table

MASS = [1.5, 2.25, 4.0]
POINTS = [struct.pack("<BIdd", 1, 1, x, 0) for x in MASS[:2]] + [None]


@pytest.mark.parametrize("freq", ["Y", "Q", "M", "W", "D", "h"])
def test_periods_are_dates(freq):
    periods = pd.period_range("2020-01-06", periods=3, freq=freq).where([True, False, True])
    for frame in (
        pd.DataFrame({"p": periods, "mass": MASS}),
        pd.DataFrame({"mass": MASS}, periods.rename("p")),
    ):
        table = read_frame(frame).table
        assert assign_roles(table).measurements == ["mass"]
        days = (periods.to_timestamp() - pd.Timestamp("1970")) / pd.Timedelta(days=1)
        np.testing.assert_allclose(time_axis(table, "p").values, days, rtol=1e-12)


def test_periods_are_dates_before_pandas_has_taught_arrow_their_type(tmp_path):
    pd.DataFrame({"p": pd.period_range("2020-01", periods=3, freq="M")}).to_parquet(tmp_path / "lab")
    code = "import sys, analysis; print(*analysis.read_table(sys.argv[1])['p'])"
    shown = subprocess.check_output([sys.executable, "-c", code, tmp_path / "lab"], text=True)
    assert shown.split() == ["2020-01", "2020-02", "2020-03"]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pa.array(POINTS), "(binary)"),
        (pa.array(POINTS, pa.large_binary()).dictionary_encode(), "(binary)"),
        (pa.array([[point] for point in POINTS]), "(binary)"),
        (pa.array([{"bytes": point, "path": "a"} for point in POINTS]), "(binary)"),
        (pa.array(["Größe".encode(), b"b", None]), "Größe"),
        (pa.array([uuid.UUID(int=255 + i).bytes for i in range(3)], pa.binary(16)), "0x" + "0" * 30 + "ff"),
    ],
)
def test_bytes_become_text(tmp_path, cells, first):
    pyarrow.parquet.write_table(pa.table({"x": cells, "mass": MASS}), tmp_path / "lab")
    table = read_table(tmp_path / "lab")
    assert (table["x"][0], assign_roles(table).measurements) == (first, ["mass"])


def test_bytes_in_a_dataframe():
    assert read_frame(pd.DataFrame({"x": POINTS, "mass": MASS})).table["x"][0] == "(binary)"


def test_timestamps_of_a_workbook_keep_their_fractions(workbook):
    moments = pd.date_range("2024-01-01 23:59:59", periods=12, freq="250ms").to_pydatetime()
    table = read_table(workbook(Data=[["time", "a"], *([moment, 1.5] for moment in moments)]))
    np.testing.assert_allclose(np.diff(time_axis(table, "time").values) * 86400, 0.25, atol=1e-5)

"""outliers.csv, and what is refused before it is written."""

import csv

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.findings.export import write_cells_csv, write_outliers_csv
from analysis.findings.of_source import check_parameters
from analysis.notebook.source import open_source
from analysis.parameters import Parameters


def checked_source(parameters):
    source = open_source(Parameters(**parameters))
    check_parameters(source)
    return source


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal([50, 5, -3], [5, 1, 0.5], size=(60, 3)).round(2)
    values[10, 2] = -40
    return pd.DataFrame(values, columns=["lead", "zinc", "charge"])


@pytest.fixture
def exported(saved, tmp_path):
    def export(table, **settings):
        write_outliers_csv(open_source(Parameters(data=saved(table), **settings)), tmp_path / "outliers.csv")
        return tmp_path / "outliers.csv"

    return export


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_rows_without_an_id_column_go_by_their_key(exported, table):
    days = pd.date_range("2024-03-01", periods=20).strftime("%Y-%m-%d")
    log = table.assign(date=days.repeat(3), store=["North", "South", "Harbour"] * 20)
    assert pd.read_csv(exported(log))["id"][10] == "South, 2024-03-04"


def test_it_reads_back_as_the_verdict(exported, table):
    lines, expected = pd.read_csv(exported(table)), analysis.screen(table).rows

    assert list(lines.columns[:8]) == [
        "row",
        "id",
        "flagged",
        "score",
        "p_value",
        "kind",
        "top_variable",
        "reason",
    ]
    assert lines["flagged"].dtype == bool and lines["row"].tolist() == list(range(2, 62))
    assert lines.loc[lines["flagged"], ["row", "top_variable", "value"]].to_numpy().tolist() == [
        [12, "charge", -40]
    ]
    for name in ("score", "p_value", "robust_distance"):
        np.testing.assert_allclose(lines[name], expected[name], rtol=1e-9)


def test_the_released_columns_keep_their_places_and_further_tests_follow(exported, table):
    table["sum"] = (table["lead"] + table["zinc"]).round(2)
    table.loc[5, "sum"] += 3
    lines, expected = pd.read_csv(exported(table)), analysis.screen(table)
    released = [
        *["row", "id", "flagged", "score", "p_value", "kind", "top_variable", "reason", "robust_distance"],
        *["neighbour_distance", "p_global", "p_local", "p_cell", "false_discovery_rate", "value"],
        *["expected_low", "expected_high", "slip", "cluster"],
    ]
    further = [f"p_{test}" for test in expected.tests if f"p_{test}" not in released]
    assert further and list(lines.columns) == [*released, "decision", "notable", *further]
    np.testing.assert_allclose(lines[further], expected.rows[further], rtol=1e-9)


@pytest.mark.parametrize("rows", [60, 10])
def test_cells_csv_has_a_guarded_line_for_each_suspect_cell(saved, table, tmp_path, rows):
    table = table.rename(columns={"charge": "=charge"}).assign(code=[f"@{number}" for number in range(60)])
    write_cells_csv(
        open_source(Parameters(data=saved(table[:rows]), id_column="code")), tmp_path / "cells.csv"
    )
    header, *lines = cells(tmp_path / "cells.csv")
    assert header == [
        "row",
        "id",
        "column",
        "value",
        "expected_low",
        "expected_high",
        "p_value",
        "slip",
        "notable",
    ]
    assert [line[:4] for line in lines] == ([["12", "'@10", "'=charge", "-40"]] if rows > 10 else [])
    assert all(-5 < float(line[4]) < -3 < float(line[5]) < -1 for line in lines)


def test_ids_and_groups_keep_their_spelling(exported, table):
    ids = [f"{number:03d}" for number in range(58)] + ["-5", "Größe 温度"]
    path = exported(table.assign(code=ids, plot=[1, 2] * 29 + [None, 2]), id_column="code", group="plot")

    assert path.read_bytes().startswith(b"\xef\xbb\xbf")  # without which Excel garbles the accents
    assert [line[1] for line in cells(path)[1:]] == ids
    assert [line[cells(path)[0].index("group")] for line in cells(path)[-4:]] == ["1", "2", "", "2"]


def test_a_total_row_keeps_its_line(exported, table):
    table.insert(0, "sample", [f"S{number}" for number in range(60)])
    table.loc[60] = ["Total", *table.iloc[:, 1:].sum().round(2)]
    lines = pd.read_csv(exported(table))

    assert lines["row"].tolist() == list(range(2, 63)) and lines["flagged"].dtype == bool
    assert not lines["flagged"].iloc[-1] and lines["reason"].iloc[-1].startswith(
        "Could not be tested: this row sums"
    )


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_can_run_as_a_formula(exported, table, delimiter):
    attacks = ["=1+1", "+A1", "-A1", "@SUM(A1)", "a;=1+1", 'a;"=1+1', "a\n=1+1", "a; -A1", "＝1+1", "-1+A1"]
    table.loc[20, "lead"] = -np.inf
    table = table.rename(columns={"charge": "=cmd|x"}).assign(
        code=attacks + [f"S{number}" for number in range(50)], site=["=A1", "@b"] * 30
    )
    lines = cells(exported(table, id_column="code", group="site"), delimiter)

    risky = [cell for line in lines for cell in line if cell.lstrip('" \t').startswith(tuple("=+-@＝"))]
    assert np.isfinite([float(cell) for cell in risky]).all()  # negative numbers, and nothing else
    assert any("'=cmd|x is -40" in cell for line in lines for cell in line)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "led"}, "Did you mean 'lead'"),
        ({"response": "charge", "log_response": True}, "0 or less in 60 rows, first in row 2"),
        ({"log_response": True}, "needs a response"),
    ],
)
def test_wrong_settings_are_refused(saved, table, settings, message):
    with pytest.raises(analysis.InputError, match=message):
        checked_source({"data": saved(table), **settings})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda old: old.drop(columns="zinc"), "old.csv must have"),
        (lambda old: old.assign(zinc="high"), "no numbers"),
    ],
)
def test_a_reference_must_have_the_measurements(saved, table, tmp_path, spoil, message):
    spoil(table).to_csv(tmp_path / "old.csv", index=False)
    with pytest.raises(analysis.InputError, match=message):
        checked_source({"data": saved(table), "reference": str(tmp_path / "old.csv")})


def test_the_sheet_applies_to_a_reference_only_if_it_has_that_sheet(table, tmp_path):
    for name in ("new", "old"):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            table.add_prefix("other ").to_excel(book, sheet_name="cover", index=False)
            table.to_excel(book, sheet_name="results", index=False)
    table.to_csv(tmp_path / "old.csv", index=False)

    for reference in ("old.xlsx", "old.csv"):
        settings = {
            "data": str(tmp_path / "new.xlsx"),
            "sheet": "results",
            "reference": str(tmp_path / reference),
        }
        assert checked_source(settings).roles.measurements == ["lead", "zinc", "charge"]

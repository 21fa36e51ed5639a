"""Titles, headers, units, totals and notes."""

import numpy as np
import pytest

HEADER = "id,lead,zinc\n"
SAMPLES = "a,1.5,20\nb,2.5,31\nc,4.5,47\nd,3.5,12\ne,8,15\n"
EXPECTED = {"id": list("abcde"), "lead": [1.5, 2.5, 4.5, 3.5, 8], "zinc": [20, 31, 47, 12, 15]}


@pytest.mark.parametrize(
    "above",
    [
        "Soil survey\n",
        "Soil survey,,\n,,\n",
        "Survey, north, 2024\n\n",
        "Operator:,Ann\nVersion:,2\n",
        "Operator,Ann\nVersion,2\nRows,5\n\n",
        "# exported by hand, in May, twice\n",
        ",Metals,\n",
        "Sample,Metals,Metals\n",
    ],
)
def test_text_above_the_header_is_skipped_and_named(read, above):
    reading = read(above + HEADER + SAMPLES)
    assert reading.table.to_dict("list") == EXPECTED
    assert reading.row_numbers[0] == above.count("\n") + 2
    assert "above the table" in reading.notes[0]


@pytest.mark.parametrize(
    ("row", "units"),
    [
        (",mg/kg,%", {"lead": "mg/kg", "zinc": "%"}),
        ("-,(µg/L),[-]", {"lead": "µg/L"}),
        (",-,-", {}),
        (",,ppm", {"zinc": "ppm"}),
        ("Sample name,Lead in topsoil,Zinc in topsoil", {}),
    ],
)
def test_a_row_of_units(read, row, units):
    reading = read(f"{HEADER}{row}\n{SAMPLES}")
    assert reading.table.to_dict("list") == EXPECTED
    assert reading.units == units
    assert "The header goes on in row 2." in reading.notes


def test_a_first_sample_with_a_year_and_a_letter_is_no_row_of_units(read):
    lines = [f"2018,Fall,Physics,{course},False" for course in ("A", 1, 2, 20, 130, 140)]
    assert len(read("\n".join(["year,term,subject,course,seminar", *lines])).table) == 6


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("id,x,x", ["id", "x", "x (2)"]),
        ("x,x,x (2)", ["x", "x (3)", "x (2)"]),
        (",lead,", ["column 1", "lead", "column 3"]),
        ("id,Na,Nd", ["id", "Na", "Nd"]),
        ("Title\nid,Na,Nd", ["id", "Na", "Nd"]),
        ("Title\nid,m,g", ["id", "m", "g"]),
        ("country,2019,2020", ["country", "2019", "2020"]),
        ("Title\ncountry,lead,2020", ["country", "lead", "2020"]),
        ("id,250,500", ["id", "250", "500"]),
        (",0,1", ["column 1", "0", "1"]),
        ('id,"lead\n(mg/kg)", zinc ', ["id", "lead (mg/kg)", "zinc"]),
        ("Operator,Ann,May\n\nid,x,y", ["id", "x", "y"]),
        ("id,Before,After\n,lead,lead", ["id", "Before", "After"]),
    ],
)
def test_headers(read, top, names):
    table = read(f"{top}\n{SAMPLES}").table
    assert list(table) == names
    assert table.iloc[:, 2].tolist() == EXPECTED["zinc"]


def test_merged_group_names_tell_repeated_names_apart(read):
    table = read("id,Before,,After,\n,x,y,x,y\na,1,2,3,4\nb,6,5,8,7\n").table
    assert list(table) == ["id", "Before x", "Before y", "After x", "After y"]


def test_wavelengths_are_a_header(read):
    assert list(read("400,410,420\n0.5,0.25,0.7\n0.6,0.35,0.4\n").table) == ["400", "410", "420"]


@pytest.mark.parametrize(
    "text", [SAMPLES, "1,2,3\n4,1,6\n2,8,1\n", "1.5\n2.5\n", "a,,2\nb,1,3\nc,4,5\n", "9,NA\n1,2\n3,4\n"]
)
def test_without_a_header_the_first_row_is_a_sample(read, text):
    reading = read(text)
    assert len(reading.table) == text.count("\n")
    assert reading.table.columns[0] == "column 1"
    assert "no header" in reading.notes[0]


@pytest.mark.parametrize("first", ["z,oops,3", "z,NA,NA", "z,,", "z,<0.5,n.d.", "z,oops,"])
def test_a_poor_first_sample_is_not_taken_for_a_header(read, first):
    reading = read(f"{HEADER}{first}\n{SAMPLES}")
    assert list(reading.table) == list(EXPECTED)
    assert reading.table["id"].tolist() == list("zabcde")


@pytest.mark.parametrize(
    "foot",
    [
        "Total,20,125\n",
        "TOTAL:,,999\n",
        "\nMean,4,25\nSD,2.5,14.3\nMax,8,47\n",
        "Min,1.5,12\nMax,8,47\nAverage,4,25\n",
        ",20,125\n",
        "Yhteensä,20,125\n",
        "Total (5 sites),20.0,125\nSource: our lab\n",
        "* measured twice\n",
        "Values were checked by Ann, Bo, Cy, and Di\n",
        "\nConfidential\n",
        "Rows exported:,5\n",
        HEADER,
    ],
)
def test_the_foot_is_no_sample_and_is_accounted_for(read, foot):
    reading = read(HEADER + SAMPLES + foot)
    assert reading.table.to_dict("list") == EXPECTED
    assert list(reading.skipped_rows) == [7 + i for i, line in enumerate(foot.splitlines()) if line]
    assert not any("as missing" in note for note in reading.notes)


@pytest.mark.parametrize(
    "last", ["Max,3,30", "SD,3,30", "Total phosphorus,3,30", "f,,", "f,NA,NA", "f,20,30", "f,4,25"]
)
def test_a_sample_at_the_foot_stays(read, last):
    reading = read(HEADER + SAMPLES + last)
    assert (len(reading.table), reading.skipped_rows) == (6, {})


def test_subtotals_go(read):
    reading = read(
        "firm,x,y\nBP,1,10\nOMV,2,20\nEni,4,15\nOil Total,7,45\nA,5,1\nB,6,2\nSubtotal,11,3\nTotal,18,48\n"
    )
    assert reading.table["firm"].tolist() == ["BP", "OMV", "Eni", "A", "B"]
    assert list(reading.skipped_rows) == [5, 8, 9]


def test_samples_that_are_called_total_stay(read):
    assert len(read("firm,x\nBP,1\nShell,9\nTotal,2\nEni,4\n").table) == 4
    days = "".join(
        f"{what},2024,5,{day + size}\n"
        for day in range(9)
        for what, size in (("Iron", 3), ("Zinc", 1), ("Total P", 2))
    )
    assert len(read("analyte,year,month,value\n" + days).table) == 27


def test_a_total_under_numeric_ids_leaves_them_whole(read):
    table = read("plot,x\n1,5\n2,6\n3,9\nTotal,20\n").table
    assert table.to_dict("list") == {"plot": [1, 2, 3], "x": [5, 6, 9]}
    assert table["plot"].dtype == np.int64


def test_joined_exports_repeat_their_header_and_units(read):
    reading = read(f"{HEADER},ppm,ppm\n{SAMPLES}\n" * 2)
    assert reading.table["zinc"].tolist() == EXPECTED["zinc"] * 2
    assert list(reading.skipped_rows) == [9, 10]


def test_a_spoilt_sample_after_a_blank_row_does_not_end_the_table(read):
    assert len(read(f"{HEADER}{SAMPLES}\nf,lost,lost\n\n{HEADER.upper()}{SAMPLES}").table) == 11


def test_a_second_table_is_not_read_as_more_of_the_first(read):
    reading = read(f"{HEADER}{SAMPLES}\nstation,depth,flow\nx,100,200\ny,300,400\n")
    assert reading.table.to_dict("list") == EXPECTED
    assert reading.skipped_rows == dict.fromkeys([8, 9, 10], "belongs to a second table")

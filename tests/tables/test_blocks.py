"""Loggers, plate readers, and whatever stands above, below or beside a table."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError

VALUES = np.random.default_rng(0).normal(50, 9, (12, 20)).round(2)
WELLS = [[f"U{row}{column}" for column in range(6)] for row in range(8)]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def plate(title, cells, label=()):
    rows = ([letter, *row, *label] for letter, row in zip("ABCDEFGH", cells, strict=False))
    return f"{title}\n" + lines([["", *range(1, len(cells[0]) + 1)], *rows], "\t") + "\n"


@pytest.mark.parametrize("width", [1, 2, 4, 6, 7, 20])
@pytest.mark.parametrize(
    "station", ["TOA5,Plot7,CR1000,111,Std.1,CPU:p,22,Hourly", "Station,North,A,B,C,D,E,F"]
)
def test_a_station_line_then_names_units_and_processing(read, width, station):
    names = [f"T{j}" for j in range(width)]
    top = [["TIMESTAMP", "RECORD", *names], ["TS", "RN", *["Deg C"] * width], ["", "", *["Avg"] * width]]
    rows = [[f"2024-05-01 {i:02}:00", i, *row[:width]] for i, row in enumerate(VALUES)]
    reading = read(f"{station}\n{lines(top + rows)}")
    assert list(reading.table) == top[0]
    np.testing.assert_array_equal(reading.table[names], VALUES[:, :width])
    assert reading.units["T0"] == "Deg C"


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["", "1", "2", "3"], ["OD:595"] * 12),
        (["tube", "a", "b", "c"], ["Read 1"] * 12),
        (["sample", "a", "b", "c"], ["ok", "redo"] * 6),
        (["well", "a", "b", "c"], ["595"] * 12),
        (["blot", "rep1", "rep2", "rep3"], ["high", "low"] * 6),
        (["tube", "a", "b", "c"], [None] * 11 + ["checked twice"]),
    ],
)
def test_a_label_at_the_end_of_a_line_shifts_no_name(read, names, labels):
    rows = [[f"S{i}", *VALUES[i, :3], *filter(None, [label])] for i, label in enumerate(labels)]
    reading = read(lines([names, *rows]))
    np.testing.assert_array_equal(reading.table[names[1:]], VALUES[:, :3])
    assert reading.notes == []


def test_row_names_of_r_before_a_last_column_of_text(read):
    table = read("sample,lead,site\n1,S1,5.5,East\n2,S2,6.5,West\n").table
    assert table["lead"].tolist() == [5.5, 6.5]
    assert read("mpg,type\nFiat,21.5,car\nFord,18,van\n").table["mpg"].tolist() == [21.5, 18]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (plate("Layout", WELLS, ["Name"]), ""),
        (plate("Samples", WELLS).rstrip() + "\n", ""),
        (plate("Plate map", np.arange(48).reshape(8, 6)), ""),
        ("Plate layout\nwell\tdose\n" + lines(([f"A{i}", i * 5] for i in range(30)), "\t") + "\n", ""),
        ("", plate("Layout", WELLS)),
        ("", "Statistics\nrow\tmean\nA\t5\nB\t7\n"),
    ],
)
def test_a_layout_is_not_the_results(read, before, after):
    table = read("Protocol\tDemo\n\n" + before + plate("Results", VALUES[:8, :6], ["Read 1"]) + after).table
    np.testing.assert_array_equal(table[list("123456")], VALUES[:8, :6])


@pytest.mark.parametrize("title", ["[Sample Setup]", "Wells"])
def test_a_list_of_wells_is_not_the_results(read, title):
    wells = [[f"A{i}", f"S{i}", "GAPDH"] for i in range(12)]
    results = [[*well, value] for well, value in zip(wells, VALUES[:, 0], strict=True)]
    names = ["well", "sample", "target"]
    table = read(f"{title}\n{lines([names, *wells])}\nResults\n{lines([[*names, 'Ct'], *results])}").table
    assert table.to_numpy().tolist() == results


def test_a_title_alone_does_not_put_a_small_table_before_a_large_one(read):
    table = read("Dilutions\na,b,c\n" + lines(VALUES[:, :3]) + "\nx,y,z\n1,5,2\n").table
    np.testing.assert_array_equal(table, VALUES[:, :3])


def test_plates_of_one_kind_are_one_table(read):
    table = read(plate("Plate 1", VALUES[:1, :6]) + plate("Plate 2", VALUES[:8, 6:12])).table
    np.testing.assert_array_equal(table["1"].dropna(), [VALUES[0, 0], *VALUES[:8, 6]])


def test_two_kinds_of_results_need_the_header_row(read):
    text = plate("Absorbance", VALUES[:8, :6]) + plate("Fluorescence", VALUES[:8, 6:12])
    with pytest.raises(InputError, match=r"row 2 \('Absorbance'\) and row 13 .*--header-row 13"):
        read(text)
    np.testing.assert_array_equal(read(text, header_row=2).table.iloc[:, 1:], VALUES[:8, :6])
    np.testing.assert_array_equal(read(text, header_row=13).table.iloc[:, 1:], VALUES[:8, 6:12])


def test_a_longer_second_table_is_not_dropped(read):
    text = "level,dose,signal\n" + lines(VALUES[:, :3]) + "\nx,y,z\n" + lines(VALUES.reshape(-1, 3))
    with pytest.raises(InputError, match="row 1 and row 15.*--header-row"):
        read(text)
    assert [len(read(text, header_row=row).table) for row in (1, 15)] == [12, 80]


FIRST = "id,lead,zinc,tin\n" + lines([f"S{i}", *row] for i, row in enumerate(VALUES[:, :3]))


@pytest.mark.parametrize("title", ["", "Controls\n"])
def test_a_narrower_second_table_is_not_read_as_more_rows(read, title):
    reading = read(f"{FIRST}\n{title}standard,recovery\nA,98\nB,101\n")
    np.testing.assert_array_equal(reading.table[["lead", "zinc", "tin"]], VALUES[:, :3])
    assert (
        list(reading.skipped_rows.values()) == ["is a note"] * bool(title) + ["belongs to a second table"] * 3
    )


def test_a_spoilt_sample_is_no_heading_of_a_narrower_table(read):
    assert len(read(f"{FIRST}\nS12,lost\nS13,50\nS14,51,52,53\n").table) == 15
    assert len(read("id,lead,rare\na,1.5,7\nb,2.5,\nc,2,\nd,3,\n\ne,lost,\nf,4,\n").table) == 6


def test_the_header_row_is_obeyed_below_any_preamble(read):
    text = "key,1,2,3\n" * 300 + "10;20\nmg;mg\n1,5;2\n3,5;4\n"
    reading = read(text, header_row=301)
    assert reading.table.to_dict("list") == {"10": [1.5, 3.5], "20": [2, 4]}
    assert (reading.row_numbers.tolist(), reading.units["10"]) == ([303, 304], "mg")
    with pytest.raises(InputError, match="nothing in row 900"):
        read(text, header_row=900)


@pytest.mark.parametrize("places", [1, 3, 15])
@pytest.mark.parametrize("statistics", ["mean std", "std mean", "min median mean max sem", "count sum var"])
@pytest.mark.parametrize("ids", [[f"S{i}" for i in range(12)], list(range(12))])
def test_unlabelled_statistics_at_the_foot_are_no_samples(read, places, statistics, ids):
    table = pd.DataFrame(VALUES[:, :3], pd.Index(ids, name="id"), list("abc"))
    foot = table.agg(statistics.split()).round(places)
    reading = read(table.to_csv() + lines(["", *row] for row in foot.to_numpy()))
    np.testing.assert_array_equal(reading.table[list("abc")], table)
    assert len(reading.skipped_rows) == len(foot)


def test_a_mean_and_sd_under_a_bare_column(read):
    column = VALUES[:, 0]
    assert len(read(lines([["x"], *zip(column), [column.mean()], [column.std(ddof=1)]])).table) == 12


def test_no_sample_is_taken_for_a_statistic_by_chance(read):
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.integers(5, 40), random.integers(1, 4)
        values = random.gamma(random.choice([1, 30]), 2, shape).round(random.integers(2))
        assert len(read(pd.DataFrame(values).add_prefix("x").to_csv(index=False)).table) == shape[0]
    design = [[a, b, 3 + a / 7 + b / 3] for a in (100, 200) for b in (10, 30)] * 2 + [[150, 20, 29.5]]
    assert len(read(lines([["heat", "time", "yield"], *design])).table) == 9


@pytest.mark.parametrize(
    "block",
    [
        [["", "", ""], ["", "mean", 50.2], ["", "sd", 9.1]],
        [["", "Mean", 50.2], ["", "SD", 9.1], ["", "n", 12]],
        [["", "Site", "Average"], ["", "East", 50.2], ["", "West", 49.1]],
        [["", ""], ["", 50.2]],
        [["", ""], ["mean", 50.2], ["max", 70.5]],
        [["", "", ""]] * 11 + [["", "mean", 50.2], ["", "sd", 9.1], ["", "min", 3], ["", "max", 80]],
    ],
)
def test_a_block_beside_the_table_is_not_data(read, block):
    rows = [["id", "lead"], *([f"S{i}", value] for i, value in enumerate(VALUES[:, 0]))]
    padded = pd.concat([pd.DataFrame(rows), pd.DataFrame(block, dtype=object)], axis="columns")
    reading = read(padded.to_csv(index=False, header=False))
    assert [list(reading.table), *reading.table.to_numpy().tolist()] == rows
    assert any("beside the table" in note for note in reading.notes)


def test_a_rare_measurement_beyond_an_empty_column_stays(read):
    rows = [[f"S{i}", value, "", value / 9 if i < 3 else ""] for i, value in enumerate(VALUES[:, 0])]
    assert list(read(lines([["id", "lead", "", "mercury"], *rows])).table) == ["id", "lead", "mercury"]


@pytest.mark.parametrize(
    "labels", [["arts and crafts", "law"] * 20, ["arts and crafts"] + ["law"] * 39, ["site: upper"] * 40]
)
def test_a_sample_with_only_its_label_is_no_note(read, labels):
    rows = [*zip(VALUES.flat, labels, strict=False), ("", labels[0]), (3.5, "law"), ("Source: a survey", "")]
    reading = read("mark,subject\n" + lines(rows))
    assert len(reading.table) == 42 and reading.skipped_rows == {44: "is a note"}


def test_a_note_may_stand_in_a_later_column(read):
    rows = [*((value, "law") for value in VALUES[0]), ("", "all marks are provisional")]
    assert read("mark,subject\n" + lines(rows)).skipped_rows == {22: "is a note"}

"""How the cells of a column become numbers, or stay text."""

import numpy as np
import pytest

from analysis import InputError
from analysis.tables.typed import CellKind, typed_cells

NAN = np.nan


def column(*cells, name="x"):
    return f"site\t{name}\n" + "".join(f"s{i}\t{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1,234.5", "987.25", "1,234,567", "1,500"], [1234.5, 987.25, 1234567, 1500], None),
        (["1.234,5", "987,25", "1.500"], [1234.5, 987.25, 1500], None),
        (["1 234,5", "12\u00a0000", "3\u202f100,25"], [1234.5, 12000, 3100.25], None),
        (["1'234.5", "12’000"], [1234.5, 12000], None),
        (["12,34,567.5", "1,000"], [1234567.5, 1000], None),
        (["1,5", "2,5", "1,00,000"], [1.5, 2.5, NAN], None),
        (["870", "1,204", "955", "2,310", "1,066"], [870, 1204, 955, 2310, 1066], None),
        (["0.125", "1.250"], [0.125, 1.25], None),
        (["1.5", "12,5", "3.25", "4.5"], [1.5, 12.5, 3.25, 4.5], None),
        (["−1.5", "(2.5)", "3.5-", "+4", "-5", "- 6"], [-1.5, -2.5, -3.5, 4, -5, -6], None),
        (["1e3", "-2.5E-2", ".5", "7."], [1000, -0.025, 0.5, 7], None),
        (["1,5E-03", "2,125E+02"], [0.0015, 212.5], None),
        (["inf", "-Inf", "Infinity", "1"], [np.inf, -np.inf, np.inf, 1], None),
        (["１２．５", "'3.5", "10²", "4"], [12.5, 3.5, NAN, 4], None),
        (["12%", "7.5 %", "-3%", "9"], [12, 7.5, -3, 9], "%"),
        (["12%", "0.15", "30%"], [0.12, 0.15, 0.3], None),
        (["$1,200", "-$35", "($40)", "$-2", "15"], [1200, -35, -40, -2, 15], "$"),
        (["12,50 €", "-3,00 €"], [12.5, -3], "€"),
        (["12 kg", "13.5kg", "500 g"], [12, 13.5, NAN], "kg"),
        (["12", "13", "500 g"], [12, 13, NAN], None),
        (["1.5", "1..5", "2.5", "3.5", "1O.5", "4", "5", "6"], [1.5, NAN, 2.5, 3.5, NAN, 4, 5, 6], None),
        (["NA", "n/a", "-", "#N/A", "#DIV/0!", "n.d.", "<LOD", "", "2"], [NAN] * 8 + [2], None),
        (["-999", "9999", "3"], [-999, 9999, 3], None),
        (["MM", "MM", "1.5", "MM", "TNTC", "2", "MM", "3"], [NAN, NAN, 1.5, NAN, NAN, 2, NAN, 3], None),
        (["773¹", "2.5²", "10³", "4"], [773, 2.5, NAN, 4], None),
        (["No Ct"] * 5 + ["31.5"], [NAN] * 5 + [31.5], None),
        (
            ["480 J", "5 J", "6 J", "7", "0.5 UJ", "<1 U", "2.5J", "3 J,B"],
            [480, 5, 6, 7, 0.5, 0.5, 2.5, 3],
            None,
        ),
        (
            ["773*", "2.5**", "3†", "4.5ᵃ", "5.5 (est)", "6 [1]", "7.5b"],
            [773, 2.5, 3, 4.5, 5.5, 6, 7.5],
            None,
        ),
        (["~12", "-3*", "E 4", "1.5 ± 0.2", "1,204.5*", "*9"], [12, -3, 4, 1.5, 1204.5, 9], None),
        (["12", "13", "14", "15", "16", "17", "18", "1O", "2k", "9B"], [*range(12, 19), NAN, NAN, 9], None),
        (["12 mg/L", "13 mg/L", "14 J"], [12, 13, NAN], "mg/L"),
        (["12 J", "13 J"], [12, 13], "J"),
        (
            ["0:32:05", "10:32:00", "n/a", "0:29:59.5", *["0:31:00"] * 9],
            [1925, 37920, NAN, 1799.5, *[1860] * 9],
            "s",
        ),
        (["58:10", "1:02:03", "55:00"], [3490, 3723, 3300], "s"),
        (["1", "2", "1000000000000000"], [1, 2, 1e15], None),
    ],
)
def test_numbers_as_people_write_them(read, cells, values, unit):
    reading = read(column(*cells))
    np.testing.assert_array_equal(reading.table["x"], values)
    assert reading.units.get("x") == unit


@pytest.mark.parametrize(("point", "thousands"), [(".", ","), (",", "."), (",", " "), (".", "'"), (",", "")])
def test_random_numbers_survive_any_locale(read, point, thousands):
    random = np.random.default_rng(1)
    values = random.normal(size=2000) * 10.0 ** random.integers(-2, 9, 2000)
    plain = [
        f"{value:,.{places}f}" for value, places in zip(values, random.integers(0, 6, 2000), strict=True)
    ]
    cells = [text.translate({ord("."): point, ord(","): thousands}) for text in plain]
    assert read(column(*cells)).table["x"].tolist() == [float(text.replace(",", "")) for text in plain]


def test_limits_are_applied_and_counted(read):
    reading = read(column("<0.05", "0.3", "< 0.1", ">100"))
    assert reading.table["x"].tolist() == [0.025, 0.3, 0.05, 100]
    assert reading.notes == [
        "In 'x', 2 values below a detection limit ('<0.05' and so on) are taken as half the limit.",
        "In 'x', 1 value above a limit ('>100') is taken as the limit.",
    ]


def test_cells_that_count_as_missing_are_listed(read):
    assert read(column("1", "n/a", "oops", "n/a", "2", "")).notes == [
        "In 'x', 3 cells count as missing: 'n/a' (rows 3 and 5) and 'oops' (row 4)."
    ]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["007", "012", "130"]),
        ("x", ["9007199254740993", "9007199254740995"]),
        ("x", ["NA", "DE", "FR"]),
        ("x", ["12B", "13B", "14B"]),
        ("x", ["1a", "1b", "2", "3a", "3b", "4a"]),
        ("x", ["7 C", "7 D", "8 D", "8 E"]),
        ("x", ["M", "F", "M", "F", "1", "F", "M"]),
        ("x", ["2.5", "m.2", "mSATA", "m.2", "2.5", "m.2"]),
        ("x", ["1st", "2nd", "3rd"]),
        ("x", ["9 AM", "10 AM", "2 PM"]),
        ("x", ["09:30", "14:05", "11:45"]),
        ("start", ["01:30:00", "02:05:00", "01:45:00"]),
        ("x", [f"0:0{minute}:00" for minute in range(9)]),
        ("x", ["1", "2,3", "3", "1,2,4", "4"]),
        ("x", ["31.01.2024", "01.02.2024"]),
        ("x", ["<18", "18-40", "41-65", ">65"]),
        ("x", ["<=20", "20-40", ">40", ">40", "20-40"]),
        ("sample id", ["101", "102", "103", "103b"]),
    ],
)
def test_text_keeps_its_spelling(read, name, cells):
    assert read(column(*cells, name=name)).table[name].tolist() == cells


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a;b\n7;1.234\n8;2.500\n", "1.234"),
        ('a,b\n7,"1,234"\n8,"2,500"\n', "1,234"),
        ("a\tb\n7\t1,234\n8\t2,500\n", "1,234"),
    ],
)
def test_an_ambiguous_number_is_refused_until_the_mark_is_given(read, text, value):
    with pytest.raises(InputError, match=f"row 2, '{value}' in column 'b'.*-p decimal=,"):
        read(text)
    other = ".,".replace(value[1], "")
    assert read(text, decimal=value[1]).table["b"].tolist() == [1.234, 2.5]
    assert read(text, decimal=other).table["b"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;b\n7,5;1.234\n8,5;2.500\n", [1234, 2500]),
        ("a;b\n7.5;1.234\n8.5;2.500\n", [1.234, 2.5]),
        ('a,b\n7.5,"1,234"\n8.5,"2,500"\n', [1234, 2500]),
        ("a;b\n7;1,234\n8;2,500\n", [1.234, 2.5]),
        ("a,b\n7,1.234\n8,2.500\n", [1.234, 2.5]),
        ("a\tb\n7.100\t1.234\n8.200\t2.500\n", [1.234, 2.5]),
        ('a,b\n7,1.234\n8,2.500\n9,"3,5"\n', [1.234, 2.5, 3.5]),
        ('a,b\n"7,5",1.234\n8,2.500\n9,3.100\n', [1.234, 2.5, 3.1]),
        ("a,b\n1,101.325\n2,100\n3,250\n4,99.125\n5,98.375\n", [101.325, 100, 250, 99.125, 98.375]),
    ],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(read, text, values):
    assert read(text).table["b"].tolist() == values


def test_a_qualifier_is_kept_for_quoting(read):
    reading = read(column("3.5", "480 J", "773*"))
    cells = typed_cells(reading.table)["x"]
    assert [cells.text(i) for i in np.flatnonzero(cells.where(CellKind.QUALIFIED))] == ["480 J", "773*"]
    assert reading.notes == [
        "In 'x', 2 values with a qualifier ('480 J' and so on) are taken as the number alone."
    ]


@pytest.mark.parametrize("rows", [30, 9000])
def test_a_word_may_fill_most_of_several_columns_and_their_first_row(read, rows):
    lines = [f"{5 + i % 7}.1 " + ("MM MM" if i % 5 < 4 else f"{i % 4}.5 {i % 9}.25") for i in range(rows)]
    table = read("\n".join(["wind wave period", *lines])).table
    assert table.count().to_dict() == {"wind": rows, "wave": rows / 5, "period": rows / 5}
    assert table["period"][4] == 4.25


def test_declared_words_and_codes_are_missing(read):
    rows = ["98,lost,99.00,a", "99,LEAK,1.5,lost", "100,x,-999,b", "101,2,<198,c"]
    reading = read("\n".join(["id,a,b,site", *rows]), missing="lost,leak,x,99,-999")
    np.testing.assert_array_equal(reading.table[["a", "b"]].T, [[NAN, NAN, NAN, 2], [NAN, 1.5, NAN, 99]])
    assert reading.table["id"].tolist() == [98, 99, 100, 101]
    assert reading.table["site"].tolist() == ["a", "lost", "b", "c"]
    assert typed_cells(reading.table)["b"].where(CellKind.MISSING).tolist() == [True, False, True, False]
    assert "In 'b', 2 cells count as missing: '99' (row 2) and '-999' (row 4)." in reading.notes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "1,3", "3", "2,5", "5"], ["1", "1,3", "3", "2,5", "5"]),
        (["2", "1,3", "4", "2,3", "2"], ["2", "1,3", "4", "2,3", "2"]),
        (["1", "1,3", "3", "2", "5"], [1, NAN, 3, 2, 5]),
        (["72,9", "77,4", "69", "7,5", "5"], [72.9, 77.4, 69, 7.5, 5]),
        (["6,1", "6,9", "7,2", "7", "6,5"], [6.1, 6.9, 7.2, 7, 6.5]),
    ],
)
def test_commas_beside_decimal_points_may_part_multiple_choices(read, cells, expected):
    table = read("score,x\n" + "".join(f'{i}.5,"{cell}"\n' for i, cell in enumerate(cells))).table
    np.testing.assert_array_equal(table["x"].tolist(), expected)


@pytest.mark.parametrize(
    "text",
    [
        "x;count\n1,2;1.113\n2,3;743\n3;1.483\n",
        "x\tcount\tt\n1,2\t1.113\t21,55\n2,3\t743\t20\n3\t1.483\t19\n",
    ],
)
def test_points_that_mark_thousands_make_no_choices_of_decimal_commas(read, text):
    assert read(text).table[["x", "count"]].to_dict("list") == {
        "x": [1.2, 2.3, 3],
        "count": [1113, 743, 1483],
    }


def test_numbers_that_became_dates_in_a_saved_sheet_are_refused(read):
    text = "Probe;Nitrat\na;16\nb;14. Mrz\nc;Mai 13\nd;12\ne;08. Okt\n"
    with pytest.raises(InputError, match="'Nitrat' has 3 dates.*row 3.*--missing dates"):
        read(text)
    np.testing.assert_array_equal(read(text, missing="dates").table["Nitrat"], [16, NAN, NAN, 12, NAN])


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_stray_point_does_not_change_how_another_column_is_read(read, delimiter):
    rows = [("price", "n"), ("1,25", "3"), ("9.74", "2,5"), ("3,50", "5"), ("4,75", "2")]
    table = read("".join(delimiter.join(row) + "\n" for row in rows)).table
    assert table.to_dict("list") == {"price": [1.25, 9.74, 3.5, 4.75], "n": [3, 2.5, 5, 2]}

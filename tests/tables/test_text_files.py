"""Encodings, delimiters, quotes and ragged lines."""

import csv
import hashlib
import io
import pickle

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, bundled_files
from analysis.tables.reader import read_file, read_table

CLEAN = "site,Größe µg/kg,zinc\nKöln,1.5,20\nOslo,2.25,31\nGenève,-3.75,47\n"
EXPECTED = pd.DataFrame(
    {"site": ["Köln", "Oslo", "Genève"], "Größe µg/kg": [1.5, 2.25, -3.75], "zinc": [20, 31, 47]}
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "sep=;\r\n" + GERMAN,
        GERMAN.replace(";", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("zinc,", "zinc"),
        CLEAN.replace("zinc", "zinc,,"),
        CLEAN.replace(",", '", "').replace("\n", '"\n"').join('"\n')[:-2],
        CLEAN.rstrip(),
        CLEAN + "\n,,\n  \n\x1a",
    ],
)
def test_every_way_to_save_a_table_reads_the_same(read, text, encoding):
    reading = read(text, encoding)
    pd.testing.assert_frame_equal(reading.table, EXPECTED)
    assert reading.row_numbers.tolist() == [2, 3, 4]


@pytest.mark.parametrize("path", [bundled_files.SOIL, bundled_files.BOSTON])
def test_a_clean_file_reads_as_pandas_reads_it(path):
    reading = read_file(path)
    pd.testing.assert_frame_equal(reading.table, pd.read_csv(path), check_exact=True)
    assert (reading.notes, reading.skipped_rows) == ([], {})
    assert reading.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert pickle.loads(pickle.dumps(reading)).table.equals(reading.table)


def test_the_description_names_the_format(read):
    assert read(GERMAN, "cp1252").description == (
        "Read 3 rows and 3 columns from lab.csv (semicolon-separated Windows-1252 text, with decimal commas)."
    )


@pytest.mark.parametrize("name", ["½", "°C δ13C", "São Paulo −", "温度"])
def test_short_utf8_is_not_taken_for_windows_1252(read, name):
    assert list(read(f"{name},x\n1,2\n").table) == [name, "x"]


def test_hostile_names_and_ids_stay_as_typed(read):
    names = ["<script>x</script>", "a_b$c$", "#x @y *z*", "=1+1", "/ a", 'say, "a, b"', "温度"]
    text = io.StringIO()
    csv.writer(text).writerows([["id", *names], *([name, *range(i, i + 7)] for i, name in enumerate(names))])
    table = read(text.getvalue()).table
    assert list(table) == ["id", *names]
    assert table["id"].tolist() == names


def test_columns_aligned_with_spaces(read):
    assert read("  x     y\n1.5    20\n 12.5 300\n").table.to_dict("list") == {
        "x": [1.5, 12.5],
        "y": [20, 300],
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lead\n1,5\n2,25\n3\n", {"lead": [1.5, 2.25, 3]}),
        ("lead\n1 200\n2 500\n", {"lead": [1200, 2500]}),
        ("x,y\n1,5\n2,25\n", {"x": [1, 2], "y": [5, 25]}),
        ("1,5;2,5\n7,5;0,5\n", {"column 1": [1.5, 7.5], "column 2": [2.5, 0.5]}),
        ("tags,x\na;b;c,1\nd;e;f,2\n", {"tags": ["a;b;c", "d;e;f"], "x": [1, 2]}),
        (
            "name,x\nPlot 12 north,1\nPlot 13 south,2\n",
            {"name": ["Plot 12 north", "Plot 13 south"], "x": [1, 2]},
        ),
        ("Lab, Oslo\nMay, 2024\na;b\n1,5;2\n3,5;4\n", {"a": [1.5, 3.5], "b": [2, 4]}),
    ],
)
def test_the_delimiter_is_not_confused_with_what_cells_contain(read, text, expected):
    assert read(text).table.to_dict("list") == expected


def test_row_numbers_are_those_of_a_spreadsheet(read):
    reading = read('Lab results\n\nnote,x\n"two\nlines",1\n\n,\nplain,2\n')
    assert reading.table["note"].tolist() == ["two\nlines", "plain"]
    assert reading.row_numbers.tolist() == [4, 7]
    assert "Blank rows are skipped (rows 5 and 6)." in reading.notes


def test_a_short_line_is_kept_and_a_shifted_one_is_named(read):
    reading = read("name,x,y\na,1,2\nb,3\nSmith, Jo,5,6\nd,7,8\ne,2,1\n")
    np.testing.assert_array_equal(reading.table[["x", "y"]], [[1, 2], [3, np.nan], [7, 8], [2, 1]])
    assert list(reading.table) == ["name", "x", "y"]
    assert list(reading.skipped_rows) == [4]
    assert any("fewer cells" in note and "row 3" in note for note in reading.notes)


def test_row_names_of_r(read):
    expected = {"column 1": ["Fiat", "Ford"], "mpg": [21.5, 18], "hp": [66, 175]}
    for header in ('"","mpg","hp"', '"mpg","hp"'):
        assert read(f'{header}\n"Fiat",21.5,66\n"Ford",18,175\n').table.to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b" \n,,\n", "is empty"),
        (b"a,b,c\n", "no rows of data"),
        (b"lead", "no rows of data"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"7z\xbc\xaf\x27\x1c", "compressed"),
        (b"<html><table>", "HTML"),
        (b'[{"a": 1}]', "JSON"),
        (np.random.default_rng(0).bytes(5000), "not text|binary"),
        (b"PK\x03\x04 broken", "cannot be read as a workbook"),
        (b"PAR1\x15 broken", "damaged Parquet"),
        (b'name,x\na,1\n"b,2\nc,3\nd,4\n', "row 3, a quote"),
        (b'x,name\n1,a\n2,"b\n3,c\n4,d"\n5,e\n', "row 3, a quote"),
        (b"x,y\n1,5,2,5\n3,5,4,5\n", "Row 2 has 4 cells, but the header has 2"),
        (b"x,y\n1,5,2\n3,5,4\n7,25,4\n2,5,9\n", "Row 2 has 3 cells, but the header has 2"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_wrong_paths_and_options(tmp_path, read):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a workbook"):
        read(CLEAN, sheet="Data")
    with pytest.raises(InputError, match="decimal must be"):
        read(CLEAN, decimal="comma")


def test_a_long_file_keeps_its_rows_in_step_across_blocks(read):
    values = np.random.default_rng(0).normal(50, 9, 250_000).round(2)
    lines = [f"sample {i:07},{value}" for i, value in enumerate(values)]
    lines[200_000], lines[240_000] = "sample x,oops", "short"
    values[[200_000, 240_000]] = np.nan
    reading = read("\n".join(["id,x", *lines]))
    np.testing.assert_array_equal(reading.table["x"], values)
    assert "In 'x', 1 cell counts as missing: 'oops' (row 200002)." in reading.notes


def test_any_jumble_gives_a_table_or_a_plain_message(read):
    pieces = [
        *',,,;\t\n\n\n" ',
        "1",
        "25",
        "1.5",
        "1,234",
        "a",
        "Total",
        "NA",
        "<",
        "%",
        "-",
        "(",
        "é",
        "2020",
    ]
    random = np.random.default_rng(0)
    tables = 0
    for _ in range(300):
        try:
            reading = read("".join(random.choice(pieces, random.integers(1, 40))))
        except InputError:
            continue
        tables += 1
        assert len(reading.row_numbers) == len(reading.table) > 0
        assert not set(reading.row_numbers) & set(reading.skipped_rows)
    assert tables > 100


@pytest.mark.parametrize(
    "lines",
    [
        ["name", "Ada Lovelace", "Alan Turing", "Mary Ann Evans"],
        ["Full name", "Ada Lovelace", "Alan Turing", "Emmy Noether"],
        ["name", "Lovelace, Ada", "Turing, Alan", "Noether, Emmy"],
        ["address", "12 High Street", "3 Mill Lane", "40 Quay Road"],
        ["plot", "North 7", "North 12", "South 3"],
    ],
)
def test_a_list_of_names_is_one_column(read, lines):
    assert read("\n".join(lines)).table.to_dict("list") == {lines[0]: lines[1:]}


def test_text_that_opens_with_a_hash_is_no_error_of_a_spreadsheet(read):
    table = read(
        "colour,tag,x\n#7F3B08,#12,1.5\n#FFFFFF,#rain,#NV\n#000000,#7,#¡VALOR!\n#B35806,#9,####\n"
    ).table
    assert table["colour"].tolist() == ["#7F3B08", "#FFFFFF", "#000000", "#B35806"]
    assert table["tag"].tolist() == ["#12", "#rain", "#7", "#9"]
    assert table["x"].isna().tolist() == [False, True, True, True]

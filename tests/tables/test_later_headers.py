"""Exports that were joined, each with its header."""

import pytest

from analysis import InputError

FIRST = [["id", "site", "Pb", "Zn"], ["a", "N", 1.5, 20.5], ["b", "S", 2.5, 21.5], ["c", "S", 3.5, 22.5]]
SWAPPED = [["ZN", "id", "site", "Pb"], [23.5, "d", "N", 4.5], [24.5, "e", "N", 5.5]]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("gap", [[], [[]]])
def test_cells_follow_their_names(read, workbook, gap):
    rows = [*FIRST, *gap, *SWAPPED, FIRST[0], ["f", "S", 6.5, 25.5]]
    for reading in (read(text(rows)), read(workbook(Data=rows).read_bytes())):
        assert reading.table.to_dict("list") == {
            "id": list("abcdef"),
            "site": list("NSSNNS"),
            "Pb": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
            "Zn": [20.5, 21.5, 22.5, 23.5, 24.5, 25.5],
        }
        assert any(f"another order (row {5 + len(gap)})" in note for note in reading.notes)


@pytest.mark.parametrize(
    "second", [["id", "site", "Pb", "Cu"], ["id", "site", "Zn"], ["id", "Zn", "Cu", "Pb"]]
)
def test_other_columns_are_refused_with_the_row(read, second):
    with pytest.raises(InputError, match="Row 5 is a second header"):
        read(text([*FIRST, second, ["d", "N", 4.5, 23.5][: len(second)]]))


def test_values_that_are_also_names_are_samples(read):
    table = read("tea,milk,juice,age\n" + "milk,tea,juice,31\ntea,juice,milk,45\n" * 3).table
    assert table["tea"].tolist() == ["milk", "tea"] * 3

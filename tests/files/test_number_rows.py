"""A long table of plain numbers reads as it would through the csv module."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmmcolor
from gmmcolor.files.number_rows import number_rows
from gmmcolor.files.sheet import read_sheet


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_keep_every_bit(numbers):
    lines = "".join(f"{x!r}, {-x:.25e}\r\n" for x in numbers).encode()
    assert (
        number_rows(BytesIO(lines), b",", 2).tobytes()
        == np.array([[x, -x] for x in numbers]).tobytes()
    )


@pytest.mark.parametrize(
    "line", ["", "1", "1,", "1,2,3", "1,2,3,4,5", '1,"2"', "1,null", "1,2,null,3,4", "1,1e999"]
)
def test_any_other_line_is_not_taken_for_numbers(line):
    assert number_rows(BytesIO(f"1,2\n{line}\n3,4\n".encode()), b",", 2) is None


def test_a_decimal_comma_parts_no_cells():
    assert number_rows(BytesIO(b"1\t2\n1,5\n"), b"\t", 2) is None


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_the_sheet_is_that_of_the_same_table_with_a_blank_last_line(delimiter, ending):
    rows = [("", "größe", "label"), *((n, n / 7, f"{n % 3}.50") for n in range(30_000))]
    text = "\n".join(delimiter.join(map(str, row)) for row in rows)
    Path("plain.txt").write_text(text + ending, "cp1252")
    Path("padded.txt").write_text(text + "\n\n", "cp1252")
    plain, padded = read_sheet("plain.txt"), read_sheet("padded.txt")
    assert plain.numbers is not None and padded.numbers is None
    assert plain.header == padded.header and list(plain.lines) == padded.lines
    assert list(map(list, plain.columns)) == padded.columns
    assert np.array_equal(plain.numbers.T, np.array(padded.columns, float))


@pytest.mark.parametrize("ending", ["", "\n", "\r"])
def test_a_quote_that_is_never_closed_swallows_no_rows(ending):
    Path("t.csv").write_text(f'x,note\n1,a\n2,"b\n3,c\n4,d{ending}', newline="")
    with pytest.raises(gmmcolor.GmmcolorError, match="line 3: a quote is never closed"):
        gmmcolor.fit("t.csv")

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gmmcolor.files.grid import Grid, GridCells


@settings(max_examples=600, derandomize=True)
@given(st.text('a1é\xa0 ,;""\r\n', max_size=30), st.sampled_from(",;"))
def test_cells_and_lines_are_those_of_the_csv_module(text, delimiter):
    def read(text):
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]

    if read(f"{text}\n{delimiter}end")[-1][1] != ["", "end"]:
        with pytest.raises(ValueError, match="a quote is never closed"):
            Grid.parse(text, delimiter)
        return
    expected = [(line, row) for line, row in read(text) if any(row)]
    grid = Grid.parse(text, delimiter)
    rows = [[cell.strip() for cell in row] for row in grid.rows(slice(None))]
    assert list(zip(grid.lines, rows, strict=True)) == expected
    second = [cell.strip() for cell in GridCells(grid, 1)]
    assert second == [[*row, ""][1] for _, row in expected]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_among_text_keep_every_bit(numbers):
    text = "".join(f'"a,\n[",{x!r},1e3,x y,{-x:.25e},é\r\n\r\n' for x in numbers)
    values = Grid.parse(text, ",").plain_numbers(np.array([1, 4]), slice(None), ".")
    assert values.tobytes() == np.array([[x, -x] for x in numbers]).tobytes()


@pytest.mark.parametrize("cell", ["", " ", '"1,5"', "[1]", "1]", "null", "1 2", "1e999"])
def test_a_cell_that_is_no_plain_number_is_not_taken_for_one(cell):
    assert Grid.parse(f"x,{cell}\n", ",").plain_numbers(np.array([1]), slice(None), ".") is None

"""A table from a file, a data frame or our own rows: a header, and columns of text."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Ints, slices
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.delimited import DELIMITERS, header_and_rows
from gmmcolor.files.grid import Grid, GridCells
from gmmcolor.files.path_list import path_list
from gmmcolor.files.picked_colors import picked_colors
from gmmcolor.files.table import Column, Table, as_list, number_texts
from gmmcolor.files.text import escape_bytes, read_text


class NumberCells(Sequence[str]):
    """A column that came as numbers. They become text only where someone asks for that."""

    def __init__(self, values: Array) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, row: Any) -> Any:
        return number_texts(self.values[[row]])[0]

    def __iter__(self) -> Iterator[str]:
        for block in slices(len(self.values), 256):
            yield from number_texts(self.values[block])


@dataclass(frozen=True)
class Sheet:
    path: str
    header: list[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int] | Ints  # the file's own line number for each row
    label: str | None = None  # the column of classes, if the file's layout says
    is_file: bool = True
    grid: Grid | None = None  # the text of the columns, if they are delimited

    def find(self, name: str) -> int | None:
        """The column with this name: as spelled, or failing that in any letter case."""
        alike = self.in_any_case(name)
        matches = [index for index in alike if self.header[index] == name.strip()] or alike
        if len(matches) > 1:
            raise GmmcolorError(f"{self.path}: more than one column is named {name!r}")
        return matches[0] if matches else None

    def in_any_case(self, name: str) -> list[int]:
        return self._columns_by_name.get(name.strip().casefold(), [])

    @cached_property
    def _columns_by_name(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for index, name in enumerate(self.header):
            columns[name.casefold()].append(index)
        return columns

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.is_file else f"row {row + 1}"

    def problem(self, row: int, column: int, text: str) -> GmmcolorError:
        line = f" (line {self.lines[row]})" if self.is_file else ""
        place = f"row {row + 1}{line}, column {self.header[column]!r}"
        return GmmcolorError(f"{self.path}: {place}: {text}")


def read_sheet(path: str) -> Sheet:
    text = read_text(path)
    if listed := path_list(text, os.path.dirname(path), DELIMITERS):
        return Sheet(path, *listed)
    if picks := picked_colors(text, path):
        lines, *columns = zip(*picks, strict=True)
        return Sheet(path, ["r", "g", "b", "class"], columns, lines, label="class")
    header, grid = header_and_rows(text, path)
    cells = [GridCells(grid, index) for index in range(len(header))]
    return Sheet(path, header, cells, grid.lines, grid=grid)


def frame_sheet(frame: Any) -> Sheet:
    """From a pandas DataFrame, whose columns then mean what a file's would."""
    if frame.empty:
        raise GmmcolorError("the data frame is empty")
    columns = [_frame_cells(column) for _, column in frame.items()]
    header = [str(name).strip() for name in frame.columns]
    return Sheet("the data frame", header, columns, range(2, len(frame) + 2), is_file=False)


def table_sheet(table: Table) -> Sheet:
    """From rows that one of our functions returned."""
    if "features" in table.columns or not table:
        raise GmmcolorError("only mean colors make a table; keep other features in a .npz file")
    columns = [_table_cells(column) for column in table.columns.values()]
    lines = range(2, len(table) + 2)
    return Sheet("the table", list(table.columns), columns, lines, is_file=False)


def _frame_cells(column: Any) -> Sequence[str]:
    if (values := column.to_numpy()).dtype.kind in "fiu":
        return NumberCells(values)
    return list(map(str, column.astype(object).where(column.notna(), "")))


def _table_cells(column: Column) -> Sequence[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        return NumberCells(column)
    return [escape_bytes(str(value)) for value in as_list(column)]

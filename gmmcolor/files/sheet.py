"""A table from a file, a data frame or our own rows: a header, and columns of text."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Floats, slices
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.delimited import DELIMITERS, SAMPLE_LINES, read_delimited
from gmmcolor.files.number_rows import line_columns, number_rows
from gmmcolor.files.path_list import path_list
from gmmcolor.files.picked_colors import picked_colors
from gmmcolor.files.table import Column, Table, as_list, number_texts
from gmmcolor.files.text import decoded, escape_bytes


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
    lines: Sequence[int]  # the file's own line number for each row
    delimiter: str = ""
    label: str | None = None  # the column of classes, if the file's layout says
    is_file: bool = True
    numbers: Floats | None = None  # (N, columns), if every cell is a plain number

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
    data = Path(path).read_bytes()
    return _sheet_of_numbers(data, path) or _sheet_of_text(data, path)


def _sheet_of_text(data: bytes, path: str) -> Sheet:
    text = decoded(data, path)
    if listed := path_list(text, os.path.dirname(path), DELIMITERS):
        return Sheet(path, *listed)
    if picks := picked_colors(text, path):
        lines, *columns = zip(*picks, strict=True)
        return Sheet(path, ["r", "g", "b", "class"], columns, lines, label="class")
    return Sheet(path, *read_delimited(text, path))


def _sheet_of_numbers(data: bytes, path: str) -> Sheet | None:
    """If all below the first line is plain numbers. Its top says what the columns are."""
    stream = io.BytesIO(data)
    heading = stream.readline()
    delimiter = b"\t" if b"\t" in heading else b","
    width = heading.count(delimiter) + 1
    numbers = number_rows(stream, delimiter, width)
    if numbers is None or len(numbers) <= SAMPLE_LINES:
        return None
    top = _sheet_of_text(b"".join(islice(io.BytesIO(data), SAMPLE_LINES)), path)
    if (top.delimiter, len(top.header), top.lines[0]) != (delimiter.decode(), width, 2):
        return None
    columns = line_columns(data, delimiter, width)
    return replace(top, columns=columns, lines=range(2, len(numbers) + 2), numbers=numbers)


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

"""Read a CSV or TSV as people and spreadsheets save it: a header, and columns of text."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Ints, slices
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.grid import Grid, GridCells
from gmmcolor.files.path_list import are_mostly_images, is_image_name, path_list
from gmmcolor.files.picked_colors import picked_colors
from gmmcolor.files.table import Column, Table, as_list, number_texts
from gmmcolor.files.text import escape_bytes

SAMPLE_LINES = 60
DELIMITERS = "\t;,|"  # by preference: decimal commas are as regular as the real delimiter
_NUMBER_CELL = re.compile(r'(?:^|[\t;,|])[ "]*-?[\d.]*\d(?:e[-+]?\d+)?[ "]*(?:$|[\t;,|])')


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
    delimiter: str
    header: list[str]
    columns: list[Sequence[str]]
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
        return Sheet(path, ",", *listed)
    picks = picked_colors(text, path)
    if picks is None:
        return _parse(text, path)
    lines, rows = zip(*picks, strict=True)
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    return Sheet(path, ",", ["r", "g", "b", "class"], columns, lines, label="class")


def read_text(path: str) -> str:
    import ftfy

    try:
        text, _ = ftfy.guess_bytes(Path(path).read_bytes())
    except UnicodeDecodeError:  # marked as UTF-16, and cut short
        raise GmmcolorError(f"{path} is not whole text; save it again as CSV UTF-8") from None
    if text.startswith("ï»¿"):  # the mark of UTF-8, read as Windows-1252
        raise GmmcolorError(f"{path} mixes UTF-8 with another encoding; save it again as CSV UTF-8")
    if "\0" in text:
        raise GmmcolorError(f"{path} is not text; save it as CSV UTF-8")
    return text.removeprefix("\N{BYTE ORDER MARK}")


def frame_sheet(frame: Any) -> Sheet:
    """From a pandas DataFrame, whose columns then mean what a file's would."""
    if frame.empty:
        raise GmmcolorError("the data frame is empty")
    columns = [_frame_cells(column) for _, column in frame.items()]
    header = [str(name).strip() for name in frame.columns]
    return Sheet("the data frame", ",", header, columns, range(2, len(frame) + 2), is_file=False)


def table_sheet(table: Table) -> Sheet:
    """From rows that one of our functions returned."""
    if "features" in table.columns or not table:
        raise GmmcolorError("only mean colors make a table; keep other features in a .npz file")
    columns = [_table_cells(column) for column in table.columns.values()]
    lines = range(2, len(table) + 2)
    return Sheet("the table", ",", list(table.columns), columns, lines, is_file=False)


def _frame_cells(column: Any) -> Sequence[str]:
    if (values := column.to_numpy()).dtype.kind in "fiu":
        return NumberCells(values)
    return list(map(str, column.astype(object).where(column.notna(), "")))


def _table_cells(column: Column) -> Sequence[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        return NumberCells(column)
    return [escape_bytes(str(value)) for value in as_list(column)]


def _parse(text: str, path: str) -> Sheet:
    delimiter = _delimiter(text, "\t" if path.lower().endswith(".tsv") else ",")
    try:
        grid = Grid.parse(text, delimiter)
    except ValueError as error:
        raise GmmcolorError(f"{path}: {error}") from None
    if len(grid) < 2:
        raise GmmcolorError(f"{path} needs a header and at least one row")

    rows = list(grid.rows(slice(SAMPLE_LINES)))
    start, header = _header(rows)
    if images := _image_rows_above(rows, start):
        if images[-1] != start - 1:
            raise GmmcolorError(
                f"{path}: line {grid.lines[images[0]]} names an image, above the header on line "
                f"{grid.lines[start - 1]}; put the header first"
            )
        start, header = images[0], _made_header(rows[images[0] :])
    grid, width = grid.select(slice(start, None)), len(header)
    if not len(grid):
        raise GmmcolorError(f"{path} has no rows below its header")
    longer = grid.rows_beyond(width)
    for line, row in zip(grid.lines[longer], grid.rows(longer), strict=True):
        if (own := _width(row)) > width:
            usual = "most rows have" if images else "the header has"
            raise GmmcolorError(f"{path}: line {line} has {own} cells, but {usual} {width}")
    columns: list[Sequence[str]] = [GridCells(grid, index) for index in range(width)]
    return Sheet(path, delimiter, header, columns, grid.lines, grid=grid)


def _delimiter(text: str, usual: str) -> str:
    """Sniffed from the last lines, which no title disturbs, among the marks in the heading."""
    head = takewhile(lambda line: not _NUMBER_CELL.search(line), text[:100_000].splitlines())
    heading = "".join(head).strip()
    marks = [mark for mark in DELIMITERS if mark in heading]
    if marks == [usual]:
        return usual
    ending = [line for line in text[-100_000:].splitlines() if line.strip()]
    tail = ending[1:][-SAMPLE_LINES:] or ending  # the first may be cut; a wide row leaves no other
    if heading and not marks and all(re.fullmatch(r"[-\d\s]+(,\d+\s*)?", line) for line in tail):
        return ";"  # one column, whose commas are decimal
    sniffer, sample = csv.Sniffer(), "\n".join(tail).replace("'", "")
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff(sample, "".join(marks) or DELIMITERS).delimiter
    except csv.Error:
        return usual


def _width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def _image_columns(rows: list[list[str]]) -> list[int]:
    columns = zip_longest(*rows, fillvalue="")
    return [index for index, cells in enumerate(columns) if are_mostly_images(cells)]


def _image_rows_above(rows: list[list[str]], start: int) -> list[int]:
    """Rows that were taken for a title or a header, but name images as the data do."""
    most = len(_image_columns(rows[start:] or rows[-1:]))  # a matrix's header names more
    return [index for index in range(start) if 0 < sum(map(is_image_name, rows[index])) <= most]


def _made_header(rows: list[list[str]]) -> list[str]:
    paths = _image_columns(rows)[:1]
    # A wider row may be a name that was split at its comma.
    widths = sorted(map(_width, rows))
    width = max(widths, key=widths.count)
    return ["path" if [i] == paths else f"column{i + 1}" for i in range(width)]


def _header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """Where the data begin, and the header: the first row that is as wide as the data."""
    widths = [_width(row) for row in rows]
    tally = Counter(widths[len(widths) // 2 :])
    width = max(tally, key=lambda each: (tally[each], each))
    index = next(index for index, each in enumerate(widths) if each >= width)
    header = [cell.strip() for cell in rows[index][: widths[index]]]
    if index and widths[index - 1] == width - 1 and _has_row_names(rows[index:]):
        return index, ["", *(cell.strip() for cell in rows[index - 1][: width - 1])]
    header[0] = re.sub(r"^#\s*(?=\w)", "", header[0])  # NumPy writes its header as a comment
    return index + 1, header


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether these are data rows from R's write.table, which gives row names no heading."""
    names = [row[0].strip() for row in rows]
    counting = names == [str(number) for number in range(1, len(rows) + 1)]
    is_data = any(_NUMBER_CELL.search(cell) for cell in rows[0][1:])
    return is_data and (counting or not any(map(_NUMBER_CELL.search, names)))

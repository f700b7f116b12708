"""Find the delimiter, the header and the rows of a CSV or TSV as people save it."""

import csv
import io
import re
from collections import Counter
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

import numpy as np

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.path_list import are_mostly_images, is_image_name

SAMPLE_LINES = 60
DELIMITERS = "\t;,|"  # by preference: decimal commas are as regular as the real delimiter
_NUMBER_CELL = re.compile(r'(?:^|[\t;,|])[ "]*-?[\d.]*\d(?:e[-+]?\d+)?[ "]*(?:$|[\t;,|])')


class Delimited(NamedTuple):
    header: list[str]
    columns: list[list[str]]
    lines: list[int]  # each row's own
    delimiter: str


def read_delimited(text: str, path: str) -> Delimited:
    delimiter = _delimiter(text, "\t" if path.lower().endswith(".tsv") else ",")
    cells, ends, lines = _cells(text, delimiter, path)
    if len(lines) < 2:
        raise GmmcolorError(f"{path} needs a header and at least one row")

    rows = [cells[a:b] for a, b in pairwise(ends[: SAMPLE_LINES + 1])]
    start, header = _header(rows)
    if images := _image_rows_above(rows, start):
        if images[-1] != start - 1:
            raise GmmcolorError(
                f"{path}: line {lines[images[0]]} names an image, above the header on line "
                f"{lines[start - 1]}; put the header first"
            )
        start, header = images[0], _made_header(rows[images[0] :])
    ends, lines, width = ends[start:], lines[start:], len(header)
    if not lines:
        raise GmmcolorError(f"{path} has no rows below its header")
    if (np.diff(ends) == width).all():
        del cells[: ends[0]]
    else:
        uneven, cells = cells, []
        for (first, end), line in zip(pairwise(ends), lines, strict=True):
            row = uneven[first:end]
            if (own := _width(row)) > width:
                usual = "most rows have" if images else "the header has"
                raise GmmcolorError(f"{path}: line {line} has {own} cells, but {usual} {width}")
            cells += [*row, *[""] * width][:width]
    return Delimited(header, [cells[index::width] for index in range(width)], lines, delimiter)


def _cells(text: str, delimiter: str, path: str) -> tuple[list[str], list[int], list[int]]:
    """Those of the rows that are not blank, where among them each row ends, and on which line.

    They are one list, since a list for each row would keep the garbage collector busy.
    """
    stream = io.StringIO(text + "\n\n", newline="")  # so only an open quote ends in a full row
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    cells: list[str] = []
    ends, lines, row = [0], [], list[str]()
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                cells += row
                ends.append(len(cells))
                lines.append(reader.line_num)
    except csv.Error as error:
        raise GmmcolorError(f"{path}: line {reader.line_num}: {error}") from None
    if row:
        opened = reader.line_num - len(row[-1].splitlines()) + 1
        raise GmmcolorError(f"{path}: line {opened}: a quote is never closed")
    return cells, ends, lines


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
    paths = min(_image_columns(rows), default=None)
    # A wider row may be a name that was split at its comma.
    widths = sorted(map(_width, rows))
    width = max(widths, key=widths.count)
    return ["path" if i == paths else f"column{i + 1}" for i in range(width)]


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

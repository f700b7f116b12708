"""Find the delimiter, the header and the rows of a CSV or TSV as people save it."""

import csv
import re
from collections import Counter
from itertools import takewhile, zip_longest

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.grid import Grid
from gmmcolor.files.path_list import are_mostly_images, is_image_name

SAMPLE_LINES = 60
DELIMITERS = "\t;,|"  # by preference: decimal commas are as regular as the real delimiter
_NUMBER_CELL = re.compile(r'(?:^|[\t;,|])[ "]*-?[\d.]*\d(?:e[-+]?\d+)?[ "]*(?:$|[\t;,|])')


def header_and_rows(text: str, path: str) -> tuple[list[str], Grid]:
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
    return header, grid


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

"""Colors picked for each class, in PlantCV's two layouts. Every cell is `r,g,b`."""

import csv
import re
from collections.abc import Iterator

from gmmcolor.errors import GmmcolorError

Pick = tuple[int, str, str]  # its line, its class, and its cell
COLOR = re.compile(r"\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*")
_COLOR_CELL = re.compile(rf'(?:^|(?<=[\t;"])){COLOR.pattern}(?=$|[\t;"])')
_HEAD_CHARACTERS = 20_000


def picked_colors(text: str, path: str) -> list[tuple[int, str, str, str, str]]:
    """Each color's line, and its r, g, b and class. Empty if the text is some other table."""
    head = [line.strip() for line in text[:_HEAD_CHARACTERS].splitlines()]
    first = next((n for n, line in enumerate(head) if _COLOR_CELL.search(line)), 0)
    heading = next((line for line in reversed(head[:first]) if line.strip(",;")), None)
    if heading is None:
        return []
    levels = [int(level) for cell in _COLOR_CELL.findall(head[first]) for level in cell]
    if re.fullmatch(r'"?#[^\t;,]+[\t;,]*', heading):
        picks = _under_headings(text.splitlines())
    elif len(levels) > 3 and max(levels) <= 255:  # larger ones are numbers, in thousands
        picks = _in_columns(text.splitlines(), head.index(heading), heading)
    else:
        return []
    rows = []
    for line, name, cell in picks:
        color = COLOR.fullmatch(cell)
        if not color or max(map(int, color.groups())) > 255:
            raise GmmcolorError(f"{path}: line {line}: {cell!r} is not r,g,b from 0 to 255")
        if not name:
            raise GmmcolorError(f"{path}: line {line}: {cell!r} is under no class name")
        rows.append((line, color[1], color[2], color[3], name))
    return rows


def _under_headings(lines: list[str]) -> Iterator[Pick]:
    name = None
    for number, line in enumerate(lines, 1):
        if line.lstrip(' "').startswith("#"):
            name = line.strip(' "#\t;,')
        elif name is not None:
            cells = (cell for cell in re.split(r'[\t;"]|(?<=\d) +(?=\d)', line) if cell.strip(" ,"))
            yield from ((number, name, cell.strip(" ,")) for cell in cells)


def _in_columns(lines: list[str], start: int, heading: str) -> Iterator[Pick]:
    delimiter = next((mark for mark in "\t;" if mark in heading), ",")
    header, *rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    used = {column for row in rows for column, cell in enumerate(row) if COLOR.fullmatch(cell)}
    for number, row in enumerate(rows, start + 2):
        for column, cell in enumerate(row):
            if cell.strip() and column in used:  # others hold remarks
                yield number, header[column].strip(" #") if column < len(header) else "", cell

"""Landmarks in a table: long, with a row for each landmark, or wide, with one for each photo."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.landmarks.marks import Marks, coordinates
from gmmcolor.files.sheet import Sheet
from gmmcolor.files.text import original_texts

# By preference, and without spaces or punctuation.
_PHOTO_COLUMNS = """path filepath imagepath image imagename file filename photo img specimen
    specimenid imageid label id name"""
_LANDMARK_COLUMNS = "landmark landmarkid lm point pointid number"
_COORDINATE = re.compile(
    r"(?P<axis>[xy])(?:[\W_]+|(?=\d))(?P<name>.+)|(?P<name2>.+?)(?:[\W_]+|(?<=\d))(?P<axis2>[xy])",
    re.IGNORECASE,
)


def marks_in_sheet(sheet: Sheet) -> list[Marks]:
    x, y = sheet.find("x"), sheet.find("y")
    if x is not None and y is not None:
        return _long(sheet, x, y)
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    for index, heading in enumerate(sheet.header):
        if match := _COORDINATE.fullmatch(heading):
            own = columns[match["name"] or match["name2"]]
            if own.setdefault((match["axis"] or match["axis2"]).lower(), index) != index:
                raise GmmcolorError(f"{sheet.path}: more than one column is named {heading!r}")
    for own in columns.values():
        if len(own) == 1:
            heading = sheet.header[min(own.values())]
            raise GmmcolorError(f"{sheet.path}: the column {heading!r} lacks its x or y")
    if not columns:
        raise GmmcolorError(
            f"{sheet.path} has no landmark columns; it needs a header such as "
            "path,landmark,x,y or path,x1,y1,x2,y2"
        )
    if len(columns) == 1:  # such as pos_x and pos_y
        (own,) = columns.values()
        return _long(sheet, own["x"], own["y"])
    return _wide(sheet, columns)


def _long(sheet: Sheet, x: int, y: int) -> list[Marks]:
    pairs, landmark = _numbers(sheet, [x, y]), _column(sheet, _LANDMARK_COLUMNS)
    rows_of: dict[str | None, list[int]] = defaultdict(list)
    for row, photo in enumerate(_photos(sheet, {x, y, landmark})):
        rows_of[photo].append(row)
    labels = [] if landmark is None else original_texts(sheet.columns[landmark])
    found = []
    for photo, rows in rows_of.items():
        names: tuple[str, ...] = ()
        if landmark is not None:
            seen = set()
            for row in rows:
                if labels[row] in seen:
                    raise sheet.problem(row, landmark, f"{labels[row]!r} is there twice")
                seen.add(labels[row])
            order, names = _in_order([labels[row] for row in rows])
            rows = [rows[index] for index in order]
        found.append(Marks(sheet.path, photo, pairs[rows], names))
    return found


def _wide(sheet: Sheet, columns: dict[str, dict[str, int]]) -> list[Marks]:
    order, names = _in_order(list(columns))
    each = list(columns.values())
    chosen = [each[index][axis] for index in order for axis in "xy"]
    rows = zip(_photos(sheet, set(chosen)), _numbers(sheet, chosen), strict=True)
    return [Marks(sheet.path, photo, row.reshape(-1, 2), names) for photo, row in rows]


def _in_order(labels: list[str]) -> tuple[Sequence[int], tuple[str, ...]]:
    """Numbered landmarks go by their numbers. Named ones keep their order, and their names."""
    if all(re.fullmatch(r"\d+([.,]0+)?", label) for label in labels):
        return np.argsort([float(label.replace(",", ".")) for label in labels]).tolist(), ()
    return range(len(labels)), tuple(labels)


def _photos(sheet: Sheet, taken: set[int | None]) -> Sequence[str | None]:
    """The photo of each row: from a column named for it, or else the first with words in it."""
    index = _column(sheet, _PHOTO_COLUMNS)
    if index is None:
        worded = (
            index
            for index, cells in enumerate(sheet.columns)
            if index not in taken and any(re.search(r"[^\W\d]", cell) for cell in cells)
        )
        index = next(worded, None)
    if index is None:
        return [None] * len(sheet.lines)
    photos = original_texts(sheet.columns[index], is_path=True)
    if "" in photos:
        raise sheet.problem(photos.index(""), index, "the photo's name is missing")
    return photos


def _column(sheet: Sheet, names: str) -> int | None:
    plain = [re.sub(r"[\W_]", "", heading).lower() for heading in sheet.header]
    return next((plain.index(name) for name in names.split() if name in plain), None)


def _numbers(sheet: Sheet, chosen: list[int]) -> Floats:
    cells = [cell for index in chosen for cell in sheet.columns[index]]
    values = coordinates(sheet.path, cells, list(sheet.lines) * len(chosen))
    return values.reshape(len(chosen), -1).T

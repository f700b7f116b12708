"""A table of named colors, such as a shop's."""

import os
import re

from gmmcolor.color.parsing import parse_color
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.sheet import Sheet, read_sheet
from gmmcolor.files.table_columns import color_columns
from gmmcolor.settings import require

MOST_SWATCHES = 5000
_CODE_HEADING = re.compile(r"hex|code|rgb|value", re.IGNORECASE)
_COLOR_HEADING = re.compile(r"colou?r$", re.IGNORECASE)
_NAME_HEADING = re.compile(r"name|label", re.IGNORECASE)
_HEX = re.compile(r"#?[0-9a-f]{6}|#[0-9a-f]{3}", re.IGNORECASE)


def read_swatches(path: str) -> list[tuple[str, str]]:
    """Each row's name and `#rrggbb`."""
    require(os.path.exists(path), f"{path}: no such file of colors")
    sheet = _with_first_row(read_sheet(path))
    code_columns = _code_columns(sheet)
    name_column = _name_column(sheet, code_columns)
    if len(sheet.lines) > MOST_SWATCHES:
        raise GmmcolorError(f"{path} has more than {MOST_SWATCHES:,} colors")
    swatches = []
    for row, name in enumerate(sheet.columns[name_column]):
        text = ",".join(sheet.columns[column][row].strip() for column in code_columns)
        # A spreadsheet saves 000080 as 80, and 008000 as 8000, which CSS would read as #8000.
        code = None if text.isdecimal() and len(text) != 6 else parse_color(text)
        if code is None:
            raise sheet.problem(row, code_columns[0], f"{text!r} is not a color; write #rrggbb")
        if not name.strip():
            raise sheet.problem(row, name_column, "this color has no name")
        swatches.append((name.strip(), code))
    return swatches


def _with_first_row(sheet: Sheet) -> Sheet:
    """A list with no header begins with a color."""
    if not any(map(_HEX.fullmatch, sheet.header)):
        return sheet
    header = ["hex" if _HEX.fullmatch(cell) else "name" for cell in sheet.header]
    pairs = zip(sheet.header, sheet.columns, strict=True)
    columns = [[first, *rest] for first, rest in pairs]
    return Sheet(sheet.path, header, columns, [1, *sheet.lines])


def _code_columns(sheet: Sheet) -> list[int]:
    for column, cells in enumerate(sheet.columns):
        if cells[0].strip().startswith("#") and _HEX.fullmatch(cells[0].strip()):
            return [column]
    if channels := color_columns(sheet, ()):
        return channels
    if columns := _headed(sheet, _CODE_HEADING) or _headed(sheet, _COLOR_HEADING):
        return columns[:1]
    raise GmmcolorError(f"{sheet.path} needs the columns name and color, such as navy,#1f2a44")


def _name_column(sheet: Sheet, code_columns: list[int]) -> int:
    others = [column for column in range(len(sheet.header)) if column not in code_columns]
    headed = _headed(sheet, _NAME_HEADING) + _headed(sheet, _COLOR_HEADING)
    candidates = [column for column in headed if column in others]
    if not candidates and len(others) != 1:
        raise GmmcolorError(f"{sheet.path} needs a column called name")
    exact = sheet.find("name")
    if exact is not None and exact in others:
        return exact
    return (candidates or others)[0]


def _headed(sheet: Sheet, pattern: re.Pattern[str]) -> list[int]:
    return [column for column, heading in enumerate(sheet.header) if pattern.search(heading)]

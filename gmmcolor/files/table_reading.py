"""From a sheet of text to features: which columns, which numbers, which scale."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.sheet import NumberCells, Sheet
from gmmcolor.files.table_columns import color_columns, named_columns, numeric_columns
from gmmcolor.files.text import original_texts, unguard

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
NAMES_PER_NOTE = 40

_TOTAL_NAME = re.compile(r"(?:(?:grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}


@dataclass(frozen=True)
class DataTable:
    """Feature rows (N, D). Colors are sRGB from 0 to 1."""

    source: str
    values: Array
    columns: tuple[str, ...]
    is_color: bool
    paths: list[str] | None = None
    labels: list[str] | None = None
    note: str = ""


@dataclass(frozen=True)
class TableRequest:
    columns: tuple[str, ...] = ()
    color: bool | None = None  # None: colors if the columns are named so
    label: str | None = None
    scale: float | None = None
    decimal: str | None = None


def read_table(sheet: Sheet, request: TableRequest) -> DataTable:
    path = sheet.path
    _require_header(sheet)
    label_name = request.label or sheet.label
    label = named_columns(sheet, [label_name], "--label")[0] if label_name else None
    names = sheet.find("path")
    chosen = named_columns(sheet, request.columns, "--columns")
    if request.color is not False and (rgb := color_columns(sheet, chosen)):
        chosen, is_color = rgb, True
    else:
        is_color = bool(request.color)
        if is_color and len(chosen) != 3:
            raise GmmcolorError(f"{path} has no columns r,g,b; name its colors with --columns")
        chosen = chosen or numeric_columns(sheet, {label, names})

    values = _numbers(sheet, chosen, request.decimal)
    _refuse_totals(sheet, values, is_color)
    columns = tuple(unguard(sheet.header[index]) for index in chosen)
    note = f"{path}: {len(values):,} rows; using columns {_some(columns)}"
    if is_color:
        scale = request.scale or color_scale(values, path)
        _require_range(sheet, chosen, values, scale)
        values = values / scale
        note += f" as sRGB from 0 to {scale:g}"
    elif request.scale:
        raise UsageError(f"--scale is for color columns r,g,b, and {path} is read as plain numbers")
    used = {*chosen, label, names}
    others = [name or "the index" for index, name in enumerate(sheet.header) if index not in used]
    if others and not request.columns:
        note += f"; not {_some(others)}"
    paths = None if names is None else original_texts(sheet.columns[names], is_path=True)
    labels = None if label is None else label_texts(sheet.columns[label])
    return DataTable(path, values, columns, is_color, paths, labels, note)


def label_texts(cells: Sequence[str]) -> list[str]:
    """One blank makes pandas hold, and write, the classes 0 and 1 as 0.0 and 1.0."""
    labels = list(map(sys.intern, original_texts(cells)))
    names = set(labels)
    were_whole = "" in names and all(re.fullmatch(r"(-?\d+\.0)?", name) for name in names)
    if were_whole or isinstance(cells, NumberCells):
        return [label.removesuffix(".0") for label in labels]
    return labels


def color_scale(values: Array, source: str) -> float:
    """What stands for white: 1, or 255 if all values are whole numbers."""
    if values.max() <= 1 and values.dtype != np.uint8:
        return 1
    if values.max() <= 255 and (values == np.rint(values)).all():
        return 255
    raise GmmcolorError(
        f"{source}: colors reach {values.max():g}, so they are neither from 0 to 1 nor whole "
        "numbers up to 255; say which value is white with --scale"
    )


def _require_header(sheet: Sheet) -> None:
    numbers = [name for name in sheet.header if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", name)]
    # Numbers in even steps are names: pandas' defaults, or years after a first, named column.
    steps = {b - a for a, b in pairwise(int(name) for name in numbers if name.isdecimal())}
    even = len(steps) == 1 and min(steps) > 0 and all(name.isdecimal() for name in numbers)
    named = even and (
        numbers[:2] == ["0", "1"] or (len(numbers) > 2 and numbers[0] != sheet.header[0])
    )
    if 2 * len(numbers) > len(sheet.header) and not named:
        raise GmmcolorError(
            f"{sheet.path}: line {sheet.lines[0] - 1} holds numbers where column names should be; "
            "add a header with a name for every column"
        )


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(names[:NAMES_PER_NOTE])
    more = len(names) - NAMES_PER_NOTE
    return f"{shown} and {more:,} more" if more > 0 else shown


def _numbers(sheet: Sheet, chosen: Sequence[int], decimal: str | None) -> Floats:
    if sheet.numbers is not None and decimal != "comma":
        return sheet.numbers.take(chosen, axis=1)
    typed = [index for index in chosen if not isinstance(sheet.columns[index], NumberCells)]
    mark = {"point": ".", "comma": ","}[decimal] if decimal else _decimal_mark(sheet, typed)
    values = np.empty((len(sheet.lines), len(chosen)))
    for position, index in enumerate(chosen):
        cells = sheet.columns[index]
        values[:, position] = (
            cells.values if isinstance(cells, NumberCells) else _column(cells, mark)
        )
        for row in np.flatnonzero(~np.isfinite(values[:, position]))[:1].tolist():
            cell = cells[row].strip()
            fault = f"{cell!r} is not a number" if cell else "the value is missing"
            raise sheet.problem(row, index, f"{fault}; mend it, or pick others with --columns")
    return values


def _column(cells: Sequence[str], mark: str) -> list[float]:
    """All at once, unless some cell has grouped digits or another frill."""
    plain = [cell.replace(".", "'").replace(",", ".") for cell in cells] if mark == "," else cells
    try:
        return msgspec.convert(list(map(str.strip, plain)), list[float], strict=False)
    except msgspec.ValidationError:
        return [_number(cell, mark) for cell in cells]


def _number(cell: str, mark: str) -> float:
    other = "," if mark == "." else "."
    whole, point, fraction = cell.strip().replace("\N{MINUS SIGN}", "-").partition(mark)
    whole = re.sub(r"['\s]", other, whole)
    if _GROUPED[other].fullmatch(whole):
        whole = whole.replace(other, "")
    try:
        return np.nan if other in whole else float(f"{whole}.{fraction}" if point else whole)
    except ValueError:
        return np.nan


def _decimal_mark(sheet: Sheet, chosen: Sequence[int]) -> str:
    """The mark in a cell that can be read in only one way. `1,234` alone could be either."""
    if sheet.delimiter != ";" and not any("," in "".join(sheet.columns[i]) for i in chosen):
        return "."
    doubtful = None
    for index in chosen:
        for row, cell in enumerate(sheet.columns[index]):
            if (last := max(cell.rfind("."), cell.rfind(","))) >= 0:
                if not _GROUPED[cell[last]].fullmatch(cell.strip()):
                    return cell[last]
                doubtful = doubtful or (row, index, cell)
    if doubtful:
        row, index, cell = doubtful
        advice = "could be a decimal or thousands; give --decimal point or --decimal comma"
        raise sheet.problem(row, index, f"{cell.strip()!r} {advice}")
    return "."


def _refuse_totals(sheet: Sheet, values: Floats, is_color: bool) -> None:
    """A spreadsheet's closing row of sums or means would pass for one more point."""
    first = sheet.columns[0]
    named = _TOTAL_NAME.fullmatch(first[-1].strip()) and first.count(first[-1]) == 1
    sums = np.einsum("nd->d", values[:-1])  # several times as fast as sum
    adds_up = values[:-1].size > 9 and sums.all() and np.allclose(values[-1], sums, 1e-4, 0)
    if named or (adds_up and not is_color):
        last = sheet.place(len(values) - 1)
        raise GmmcolorError(f"{sheet.path}: {last} is a row of totals; remove it")


def _require_range(sheet: Sheet, chosen: Sequence[int], values: Floats, scale: float) -> None:
    for row, position in np.argwhere((values < 0) | (values > scale))[:1].tolist():
        fault = f"{values[row, position]:g} is outside 0 to {scale:g}; see --scale"
        raise sheet.problem(row, chosen[position], fault)

"""One photo's landmarks as a file gives them, and the numbers in such files."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.errors import GmmcolorError

_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-", ".")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")


@dataclass(frozen=True)
class Marks:
    file: str
    photo: str | None  # its name or path; None if only the file's own name tells
    pairs: Floats  # (L, 2): x and y, or NaN where a landmark is missing
    names: tuple[str, ...] = ()  # if the landmarks have more than numbers
    y_up: bool = False  # by the format's own rule
    declared: int | None = None  # the count that the file announces


def coordinates(file: str, cells: Sequence[str], lines: Sequence[int]) -> Floats:
    """Numbers with a decimal point or comma. `1,234` is in thousands if all commas could be."""
    with_commas = [cell.strip() for cell in cells if "," in cell]
    is_decimal = any("." not in cell and not _THOUSANDS.fullmatch(cell) for cell in with_commas)
    values = []
    for cell, line in zip(cells, lines, strict=True):
        text = re.sub(r"[\s']", "", cell).replace("\N{MINUS SIGN}", "-")
        if is_decimal and "," in text:
            text = text.replace(".", "").replace(",", ".")
        try:
            values.append(math.nan if text.lower() in _MISSING else float(text.replace(",", "")))
        except ValueError:
            raise GmmcolorError(f"{file}: line {line}: {cell.strip()!r} is not a number") from None
    return np.array(values)


def pairs_on_lines(file: str, lines: Sequence[tuple[int, str]]) -> Floats:
    """(L, 2), from numbered lines that each hold x and y."""
    cells = []
    for number, line in lines:
        own = re.split(r",?\s+|\s*;\s*", line.strip(" \t;,"))
        own = own[0].split(",") if len(own) == 1 else own
        if len(own) != 2:
            raise GmmcolorError(
                f"{file}: line {number} should hold x and y, not {line.strip()[:40]!r}; "
                "a table needs a header such as path,landmark,x,y or path,x1,y1,x2,y2"
            )
        cells += [cell.strip('"') for cell in own]
    numbers = [number for number, _ in lines for _ in "xy"]
    return coordinates(file, cells, numbers).reshape(-1, 2)

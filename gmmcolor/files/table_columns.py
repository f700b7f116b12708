"""Which of a sheet's columns are meant: by name, as colors, or as plain numbers."""

import re
from collections.abc import Sequence

from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.sheet import Sheet

_COLOR_NAMES = (("r", "g", "b"), ("red", "green", "blue"))
_NAMES_BEFORE_ANOTHER_B = (["l", "a"], ["h", "s"])  # Lab's b is not blue, nor is HSB's
_INDEX_NAME = re.compile(r"|unnamed: ?\d+|\.\.\.1|index|id|row|rownames|#", re.IGNORECASE)
# Also "12%", "$3" and "5 kg": these are features with a fault to report, not text to pass over.
_LOOKS_NUMERIC = re.compile(r"[^\w#]{0,3}\d[\d.,'\s]*(?:[eE][-+]?\d+)?(?:\s*\W|\s+\w{1,3})?")


def named_columns(sheet: Sheet, names: Sequence[str], option: str) -> list[int]:
    columns = []
    for name in names:
        index = sheet.find(name)
        if index is None:
            have = ", ".join(filter(None, sheet.header))
            raise UsageError(f"{sheet.path} has no column {name!r}, only {have}; see {option}")
        columns.append(index)
    if [sheet.header[index] for index in columns] != [name.strip() for name in names]:
        # Given as r,g,b for R,G,B,L,a,b, letter case cannot be trusted to tell b from B.
        for name in names:
            if len(alike := sheet.in_any_case(name)) > 1:
                either = " or ".join(repr(sheet.header[index]) for index in alike)
                raise UsageError(
                    f"{sheet.path}: {name!r} could be the column {either}; "
                    f"give {option} with every name in the header's own letter case"
                )
    return columns


def color_columns(sheet: Sheet, chosen: Sequence[int]) -> list[int] | None:
    """Red, green and blue. If columns were `chosen`, they must be just these three."""
    if len(chosen) not in (0, 3):
        return None
    for names in _COLOR_NAMES:
        red, green, blue = (
            [index for index in sheet.in_any_case(name) if not chosen or index in chosen]
            for name in names
        )
        if not chosen:
            blue = [index for index in blue if not _is_another_b(sheet, index)]
        if not (red and green and blue):
            continue
        if len(red + green + blue) == 3:
            return red + green + blue
        return _alike_in_case(sheet, (red, green, blue))
    return None


def numeric_columns(sheet: Sheet, taken: set[int | None]) -> list[int]:
    first_named = next((index for index, name in enumerate(sheet.header) if name), 0)
    chosen = [
        index
        for index, cells in enumerate(sheet.columns)
        if index not in taken
        and not _is_index(sheet, index, first=index <= first_named)
        and any(_LOOKS_NUMERIC.fullmatch(cell.strip()) for cell in cells)
    ]
    if not chosen:
        raise GmmcolorError(f"{sheet.path} has no numeric column; its header is {sheet.header}")
    for index in chosen:
        if not sheet.header[index]:
            raise GmmcolorError(f"{sheet.path}: column {index + 1} has numbers but no name")
        sheet.find(sheet.header[index])  # refuses a repeated name
    return chosen


def _is_another_b(sheet: Sheet, index: int) -> bool:
    before = [name.casefold() for name in sheet.header[max(index - 2, 0) : index]]
    return sheet.header[index].casefold() == "b" and before in _NAMES_BEFORE_ANOTHER_B


def _alike_in_case(sheet: Sheet, channels: Sequence[list[int]]) -> list[int]:
    """Of several columns for a channel, the one that is spelled like the other channels."""
    triples = set()
    for has_case in (str.islower, str.isupper, str.istitle):
        kept = [[index for index in own if has_case(sheet.header[index])] for own in channels]
        if all(kept):
            triples.add(tuple(index for own in kept for index in own))
    if [len(triple) for triple in triples] != [3]:
        names = ", ".join(sheet.header[index] for own in channels for index in own)
        raise GmmcolorError(
            f"{sheet.path}: more than one column is named for a color ({names}); "
            "pick three with --columns, or rename the others"
        )
    return list(triples.pop())


def _is_index(sheet: Sheet, index: int, first: bool) -> bool:
    """`first`: no column before it has a name."""
    name, cells = sheet.header[index], sheet.columns[index]
    if _INDEX_NAME.fullmatch(name):
        return bool(name) or first
    if not first or len(cells) < 5 or len(sheet.header) == 1 or cells[0].strip() not in ("0", "1"):
        return False
    return all(cell.strip() == str(n) for n, cell in enumerate(cells, int(cells[0])))

"""Landmark files: TPS, long and wide tables, ImageJ's XY text, and PTS."""

import re
from pathlib import Path

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.landmarks.marks import Marks
from gmmcolor.files.landmarks.points import read_points
from gmmcolor.files.landmarks.tables import marks_in_sheet
from gmmcolor.files.landmarks.tps import read_tps
from gmmcolor.files.sheet import read_sheet

SUFFIXES = (".tps", ".csv", ".tsv", ".txt", ".pts")

_TPS = re.compile(r"^\s*LM3?\s*=", re.IGNORECASE | re.MULTILINE)
_X_HEADING = re.compile(r"(?<![a-z])x(?![a-z])|\dx|x(?:pos|coord)", re.IGNORECASE)


def read_landmarks(path: str) -> list[Marks]:
    """What the file holds says which format it has, whatever its name."""
    import ftfy

    try:
        text, _ = ftfy.guess_bytes(Path(path).read_bytes())
    except UnicodeDecodeError:  # marked as UTF-16, and cut short
        text = "\0"
    if "\0" in text:
        raise GmmcolorError(f"{path} is not text; landmarks are TPS, CSV, XY text or PTS")
    lines = text.removeprefix("\N{BYTE ORDER MARK}").splitlines()
    text = "\n".join(lines)
    if _TPS.search(text):
        return read_tps(path, lines)
    if _X_HEADING.search(text):
        return marks_in_sheet(read_sheet(path))
    return [read_points(path, lines)]

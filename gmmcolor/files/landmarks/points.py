"""A point on each line: ImageJ's XY text, and PTS, which adds a heading and braces."""

import re

from gmmcolor.files.landmarks.marks import Marks, pairs_on_lines

_COUNT = re.compile(r"\s*n_points\s*:\s*(\d{1,9})\s*", re.IGNORECASE)
_NO_POINT = re.compile(r"[\s{},;]*|\s*(version\s*:|image_size|#\s|//).*", re.IGNORECASE)


def read_points(path: str, lines: list[str]) -> Marks:
    declared, points = None, []
    for number, line in enumerate(lines, 1):
        if count := _COUNT.fullmatch(line):
            declared = int(count[1])
        elif not _NO_POINT.fullmatch(line):
            points.append((number, line))
    return Marks(path, None, pairs_on_lines(path, points), declared=declared)

"""Lists with a path on each line, where a comma is part of a name and parts no cells."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gmmcolor.images.archives import split_archive_path
from gmmcolor.images.reading import IMAGE_SUFFIXES

SAMPLE_CHARACTERS = 20_000
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_NUMBERED = re.compile(r"(.+) (\d+)")  # a path and its class, as ImageNet lists them


class PathList(NamedTuple):
    header: list[str]
    columns: list[Sequence[str]]
    lines: Sequence[int]


def is_image_name(cell: str) -> bool:
    return cell.strip().lower().endswith(IMAGE_SUFFIXES)


def are_mostly_images(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_image_name, cells)) > len(cells)


def path_list(text: str, folder: str, delimiters: str) -> PathList | None:
    """None if the text is no such list. `folder` is the one that holds it."""
    sample = list(_lines(text[:SAMPLE_CHARACTERS]).values())
    if not sample:
        return None
    if _is_numbered(sample[0]):
        return _numbered_list(_lines(text))
    has_header = not is_image_name(sample[0])
    if has_header and any(mark in sample[0] for mark in delimiters):
        return None
    names = sample[has_header:]
    if not are_mostly_images(names) or _are_rows(names, folder, delimiters):
        return None
    lines = _lines(text)
    header = sample[0] if has_header else "path"
    return PathList([header], [list(lines.values())[has_header:]], list(lines)[has_header:])


def _lines(text: str) -> dict[int, str]:
    """Those that are not blank, by their numbers."""
    lines = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        bare = line.strip()
        if quoted := _QUOTED.fullmatch(bare):
            bare = quoted[1].replace('""', '"')
        if bare.strip("\t;,|"):
            lines[number] = bare
    return lines


def _are_rows(lines: list[str], folder: str, delimiters: str) -> bool:
    """Whether lines such as `cat,1.jpg` hold cells: all have one mark, and none is a file."""
    images = list(filter(is_image_name, lines))
    if not any(all(mark in line for line in images) for mark in delimiters):
        return False
    paths = (os.path.join(start, line) for line in images for start in (folder, ""))
    return not any(os.path.isfile(path) or _is_member(path) for path in paths)


def _is_member(path: str) -> bool:
    if not split_archive_path(path):
        return False
    from gmmcolor.images.archives.members import find_member

    return find_member(path) is not None


def _is_numbered(line: str) -> bool:
    match = _NUMBERED.fullmatch(line)
    return match is not None and is_image_name(match[1])


def _numbered_list(lines: dict[int, str]) -> PathList:
    paths, labels = [], []
    for line in lines.values():
        path, _, label = line.rpartition(" ")
        paths.append(path if label.isdecimal() else line)
        labels.append(label if label.isdecimal() else "")
    return PathList(["path", "label"], [paths, labels], list(lines))

"""Lists with a path on each line, where a comma is part of a name and parts no cells."""

import io
import os
import re
from collections.abc import Iterator, Sequence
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
    sample = (line for _, line in _lines(text[:SAMPLE_CHARACTERS]))
    first = next(sample, None)
    if first is None:
        return None
    if _is_numbered(first):
        return _numbered_list(dict(_lines(text)))
    has_header = not is_image_name(first)
    if has_header and any(mark in first for mark in delimiters):
        return None
    names = list(sample) if has_header else [first, *sample]
    if not are_mostly_images(names) or _are_rows(names, folder, delimiters):
        return None
    lines = dict(_lines(text))
    header = lines.pop(min(lines)) if has_header else "path"
    return PathList([header], [list(lines.values())], list(lines))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        bare = line.strip()
        if quoted := _QUOTED.fullmatch(bare):
            bare = quoted[1].replace('""', '"')
        if bare.strip("\t;,|"):
            yield number, bare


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

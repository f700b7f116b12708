"""Where a table's relative paths start: in its own folder, or in the working folder."""

import filecmp
import os
import re

from gmmcolor.errors import UsageError
from gmmcolor.files.sheet import Sheet
from gmmcolor.images.archives import split_archive_path

SAMPLE_PATHS = 200  # spread over the table; each costs two looks at the disk
# Of the tables that we write, whose paths are as they were typed.
_OWN_HEADER = re.compile(r"path,(r,g,b(,label)?|(labels,)?cluster,name,.+|rank,color,name,share)")


def located_paths(sheet: Sheet, names: list[str]) -> list[str]:
    """The names in a table as paths from the working folder. One folder serves them all."""
    folder = _starting_folder(sheet, names)
    if folder is None or (not folder and "\\" not in "".join(names)):
        return names
    return [_joined(folder, name) if name else name for name in names]


def _starting_folder(sheet: Sheet, names: list[str]) -> str | None:
    """None if the files are in neither place, as when a table is used for its numbers alone."""
    sample = [name for name in names[:: len(names) // SAMPLE_PATHS + 1] if name]
    folder = os.path.dirname(sheet.path) if sheet.is_file else ""
    if folder and os.path.samefile(folder, "."):
        folder = ""
    beside, here = _files(folder, sample), _files("", sample)
    if not beside:
        return "" if here else None
    if len(here) >= len(beside) and _OWN_HEADER.fullmatch(",".join(sheet.header)):
        return ""
    if len(beside) <= len(here):
        for name, file in beside.items():
            if name in here and _differ(file, here[name]):
                raise UsageError(
                    f"{sheet.path}: {name} could be {file} or {os.path.join('.', here[name])}, "
                    "which differ; run this in the table's folder, or make its paths absolute"
                )
    return folder if len(beside) >= len(here) else ""


def _files(folder: str, names: list[str]) -> dict[str, str]:
    """The file, or the archive, of each name that is found from this folder."""
    files = {}
    for name in names:
        path = _joined(folder, name)
        if split := split_archive_path(path):
            files[name] = split[0]
        elif os.path.isfile(path):
            files[name] = path
    return files


def _joined(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if "\\" in path and not os.path.lexists(path):  # the table was made on Windows
        return path.replace("\\", "/")
    return path


def _differ(one: str, other: str) -> bool:
    return not os.path.samefile(one, other) and not filecmp.cmp(one, other, shallow=False)

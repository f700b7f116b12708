"""Pair photos with their marks, and check that the marks can be theirs."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.landmarks import SUFFIXES, read_landmarks
from gmmcolor.files.landmarks.marks import Marks
from gmmcolor.files.landmarks.tables import marks_in_sheet
from gmmcolor.files.sheet import frame_sheet, table_sheet
from gmmcolor.files.table import Table
from gmmcolor.images.reading import IMAGE_SUFFIXES
from gmmcolor.images.source import Source
from gmmcolor.models.shapes.geometry import MOST_LANDMARKS, as_points, is_flat, upside_down
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, require, require_choice

LandmarkArgument = PathName | Table | Any  # or a DataFrame
Key = tuple[str, ...]  # the parts of a path from the last, with no suffix, in any letter case

# The other reading of y must match this many times better, and by this much, to be plainly right.
PLAIN_RATIO, PLAIN_GAIN = 1.15, 0.05


def find_marks(
    run: Run, given: LandmarkArgument, y_axis: str | None, sources: list[Source]
) -> dict[str, Marks]:
    """The marks of each photo that has any, by its name. Marks for others are passed over."""
    require_choice("--y-axis", y_axis or "down", ("down", "up"))
    keys = {source.name: _key(os.path.abspath(source.name)) for source in sources}
    by_stem: dict[str, list[tuple[Key, Marks]]] = defaultdict(list)
    for key, marks in _records(run, given, {key[0] for key in keys.values()}):
        if len(marks.pairs):  # tpsUtil lists photos that are still to be marked
            own = replace(marks, y_up=y_axis == "up") if y_axis else marks
            by_stem[key[0]].append((key, own))
    photos_by_stem = defaultdict(list)
    for name, key in keys.items():
        photos_by_stem[key[0]].append(name)
    # Folder names that photos and marks share are groups, and marks never leave their group.
    groups = {key[1:2] for key in keys.values()}
    groups &= {key[1:2] for records in by_stem.values() for key, _ in records}
    found: dict[str, Marks] = {}
    for stem, records in by_stem.items():
        found |= _paired({name: keys[name] for name in photos_by_stem[stem]}, records, groups)
    if not found:
        where = os.fspath(given) if isinstance(given, str | os.PathLike) else "the table"
        example = f" (it has marks for {next(iter(by_stem))!r})" if by_stem else ""
        raise GmmcolorError(f"{where} has no marks for any of these photos' names{example}")
    return {name: found[name] for name in keys if name in found}


def usual_landmarks(found: Sequence[Marks]) -> tuple[int, tuple[str, ...]]:
    """The count that most photos have, and the landmarks' names."""
    counts = Counter(len(marks.pairs) for marks in found)
    count = max(counts, key=lambda each: (counts[each], each))
    names = Counter(marks.names for marks in found if len(marks.pairs) == count)
    file = next(marks.file for marks in found if len(marks.pairs) == count)
    if not 3 <= count <= MOST_LANDMARKS:
        raise GmmcolorError(f"{file}: a shape has 3 to {MOST_LANDMARKS} landmarks, not {count:,}")
    return count, max(names, key=lambda each: (names[each], each))


def complete_marks(
    run: Run, found: dict[str, Marks], count: int, names: tuple[str, ...]
) -> dict[str, Marks]:
    """In the order of `names`. A photo with a missing landmark is skipped."""
    complete = {}
    for photo, marks in found.items():
        own = len(marks.pairs)
        for wanted, who in ((marks.declared, "the file announces"), (count, "the shape has")):
            if wanted not in (None, own):
                raise GmmcolorError(f"{marks.file}: {photo} has {own} landmarks; {who} {wanted}")
        if names and marks.names:
            if absent := [name for name in names if name not in marks.names]:
                raise GmmcolorError(f"{marks.file}: {photo} has no landmark {absent[0]!r}")
            marks = replace(marks, pairs=marks.pairs[list(map(marks.names.index, names))])
        # tpsDig writes -1 -1 for a landmark that is not there.
        missing = np.isnan(marks.pairs).any(axis=1) | (marks.pairs == -1).all(axis=1)
        if missing.any():
            first = int(missing.argmax())
            label = repr(names[first]) if names else first + 1
            run.skip(photo, f"landmark {label} is missing in {marks.file}")
        else:
            complete[photo] = marks
    return complete


def marked_images(
    run: Run, images: Images, given: LandmarkArgument, y_axis: str | None, model: ShapeModel
) -> tuple[Images, dict[str, Marks]]:
    """The images that have all of a model's landmarks marked. The others are skipped."""
    sources = [source for group in images.groups for source in group]
    if not sources:
        raise run.nothing_read()
    found = find_marks(run, given, y_axis, sources)
    for source in sources:
        if source.name not in found:
            run.skip(source.name, "it has no marks in --landmarks")
    marks = complete_marks(run, found, len(model.labels), model.names)
    return Images.of([source for source in sources if source.name in marks]), marks


def marked_shape(marks: Marks, photo: str, width: int, height: int) -> Array:
    """The marks in the photo's own coordinates, with y down."""
    outside = ((marks.pairs < -1) | (marks.pairs > (width + 1, height + 1))).any(axis=1)
    if outside.any():
        x, y = marks.pairs[outside.argmax()]
        raise GmmcolorError(
            f"{marks.file}: the mark at {x:g}, {y:g} is outside {photo}, which is {width} x "
            f"{height} pixels; marks are in pixels of the upright photo"
        )
    shape = as_points(marks.pairs)
    if is_flat(shape):
        raise GmmcolorError(f"{marks.file}: the marks of {photo} lie on one line")
    return upside_down(shape, height) if marks.y_up else shape


def require_right_way_up(marks: Marks, as_read: float, other_way: float) -> None:
    """Given how well marks match their photos under each reading of y."""
    if other_way > PLAIN_RATIO * as_read + PLAIN_GAIN:
        way, origin = ("down", "top") if marks.y_up else ("up", "bottom")
        raise GmmcolorError(
            f"{marks.file}: the marks fit the photos only if y counts {way} from the {origin}; "
            f"give --y-axis {way}"
        )


def _records(run: Run, given: LandmarkArgument, stems: set[str]) -> list[tuple[Key, Marks]]:
    if isinstance(given, Table) or hasattr(given, "iloc"):
        sheet = table_sheet(given) if isinstance(given, Table) else frame_sheet(given)
        return [(_key(marks.photo or ""), marks) for marks in marks_in_sheet(sheet)]
    require(isinstance(given, str | os.PathLike), "landmarks are a file, a folder or a table")
    path = os.fspath(given)
    require(os.path.isfile(path) or os.path.isdir(path), f"{path}: no such file or folder")
    records = []
    for file in _files_in(path) if os.path.isdir(path) else [path]:
        stem, *folders = _key(os.path.splitext(os.path.abspath(file))[0])
        if stem not in stems:
            stem = _key(re.sub("_landmarks$", "", stem))[0]
        # Of a folder's other files, only TPS is sure to hold landmarks.
        if file == path or stem in stems or file.lower().endswith(".tps"):
            run.finder.protect(file)
            found = read_landmarks(file)
            is_one_photos = len(found) == 1 and stem in stems and file != path
            for marks in found:
                named = marks.photo and not is_one_photos
                records.append((_key(marks.photo or "") if named else (stem, *folders), marks))
    return records


def _files_in(folder: str) -> list[str]:
    return [
        str(path)
        for path in sorted(Path(folder).rglob("[!.]*"))
        if path.suffix.lower() in SUFFIXES and path.is_file()
    ]


def _paired(
    photos: dict[str, Key], records: list[tuple[Key, Marks]], groups: set[Key]
) -> dict[str, Marks]:
    """Among those of one stem, a photo and a record pair up if each is the other's best match."""
    if not photos:
        return {}
    names = list(photos)
    likeness = np.array(
        [[_likeness(photos[name], key, groups) for key, _ in records] for name in names]
    )
    best = (likeness == likeness.max(axis=0)) & (likeness == likeness.max(axis=1)[:, None])
    best &= likeness > 0
    for name, row in zip(names, best, strict=True):
        if row.sum() > 1:
            files = " and ".join(dict.fromkeys(records[n][1].file for n in np.flatnonzero(row)))
            raise GmmcolorError(f"{files}: {name} is marked more than once; keep one set of marks")
    for (_, marks), column in zip(records, best.T, strict=True):
        if column.sum() > 1:
            first, second = (names[index] for index in np.flatnonzero(column)[:2])
            raise GmmcolorError(
                f"{marks.file}: the same marks could be for {first} or {second}; "
                "name the photo's folder too, or leave one out"
            )
    return {names[photo]: records[record][1] for photo, record in np.argwhere(best)}


def _likeness(first: Key, second: Key, groups: set[Key]) -> float:
    """The parts that two paths end with; then, any other folders that they have in common."""
    folders = {first[1:2], second[1:2]} - {()}
    if len(folders) == 2 and folders & groups:
        return 0
    ending = sum(takewhile(bool, map(eq, first, second)))
    return ending + len(set(first) & set(second)) / 1000


def _key(path: str) -> Key:
    parts = re.split(r"[/\\]+", unicodedata.normalize("NFC", path).casefold())
    if parts[-1].endswith(IMAGE_SUFFIXES):
        parts[-1] = parts[-1].rpartition(".")[0]
    return tuple(reversed(parts))

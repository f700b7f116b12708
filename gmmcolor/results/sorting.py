"""File each photo in its cluster's folder."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gmmcolor.arrays import slices
from gmmcolor.files.sorted_folders import SortedFolders
from gmmcolor.files.table import Table
from gmmcolor.images import reasons
from gmmcolor.images.reading import RAW_SUFFIXES
from gmmcolor.images.source import Source
from gmmcolor.inputs.reading import Inputs
from gmmcolor.model import Model
from gmmcolor.results.rows import assignments
from gmmcolor.runtime.batches import Batch
from gmmcolor.runtime.pipeline import Images
from gmmcolor.runtime.run import Run
from gmmcolor.settings import require

PHOTOS_AT_ONCE = 256  # flushed together; an interrupted run has to copy these again


def file_photos(
    run: Run, model: Model, inputs: Inputs, folders: SortedFolders, mode: str, dry_run: bool
) -> Iterator[Table]:
    raws = _RawFiles()
    for table in assignments(run, model, map(raws.set_aside, inputs.parts())):
        for part in slices(len(table), PHOTOS_AT_ONCE):
            rows = _with_readable_files(run, table[part], folders, mode)
            if not rows:
                continue
            photos = [(row["path"], -1 if row.get("outlier") else row["cluster"]) for row in rows]
            places = folders.plan(photos) if dry_run else folders.add(photos)
            paths = [row["path"] for row in rows]
            if not dry_run:
                for path, reason in folders.add_companions(zip(paths, places, strict=True)):
                    run.note_file(path, reason)
            companions = [folders.companions.of(path) for path in paths]
            raws.brought.update(os.path.abspath(each.path) for own in companions for each in own)
            yield Table(
                {
                    **{name: [row[name] for row in rows] for name in ("path", "cluster", "name")},
                    "destination": [str(place.path) for place in places],
                    "action": ["already there" if place.present else mode for place in places],
                    "companions": [" ".join(each.ending for each in own) for own in companions],
                }
            )
    for path in raws.left_behind():
        run.skip(path, reasons.RAW)


class _RawFiles:
    """RAW cannot be read, but it is only skipped if no photo has brought it along."""

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self.brought: set[str] = set()

    def set_aside(self, part: Images | Batch) -> Images | Batch:
        if isinstance(part, Batch):
            return part
        return replace(part, groups=map(self._without_raw, part.groups))

    def left_behind(self) -> list[str]:
        return [path for path in self._waiting if os.path.abspath(path) not in self.brought]

    def _without_raw(self, sources: list[Source]) -> list[Source]:
        others = []
        for source in sources:
            if source.name.lower().endswith(RAW_SUFFIXES) and not source.problem:
                self._waiting.append(source.name)
            else:
                others.append(source)
        return others


def _with_readable_files(
    run: Run, table: Table, folders: SortedFolders, mode: str
) -> list[dict[str, Any]]:
    paths, originals, rows = table["path"], folders.originals, []
    require(
        all(isinstance(path, str) for path in paths),
        "sort needs images, or a table with a path column",
    )
    companions = [each.path for path in paths for each in folders.companions.of(path)]
    originals.read_ahead([*paths, *companions])
    require(
        mode == "copy" or not any(map(originals.is_member, paths)),
        "nothing can link to a member of an archive; use --mode copy",
    )
    for row in table:
        if originals.is_readable(row["path"]):
            rows.append(row)
        else:
            run.skip(row["path"], "the file is gone or cannot be read")
    return rows


def fingerprint(model: Model) -> str:
    """The same for a model whose names were edited."""
    numbers = model.mixture.weights.tobytes() + model.mixture.means.tobytes()
    return hashlib.sha256(numbers + model.owners.astype("<i8").tobytes()).hexdigest()

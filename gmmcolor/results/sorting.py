"""File each photo in its cluster's folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from gmmcolor.arrays import slices
from gmmcolor.files.sorted_folders import SortedFolders
from gmmcolor.files.table import Table
from gmmcolor.model import Model
from gmmcolor.runtime.run import Run
from gmmcolor.settings import require

PHOTOS_AT_ONCE = 64  # flushed together; an interrupted run has to copy these again


def file_photos(
    run: Run, folders: SortedFolders, tables: Iterable[Table], mode: str, dry_run: bool
) -> Iterator[Table]:
    for table in tables:
        for part in slices(len(table), PHOTOS_AT_ONCE):
            rows = list(_with_readable_files(run, table[part]))
            if not rows:
                continue
            photos = [(row["path"], -1 if row.get("outlier") else row["cluster"]) for row in rows]
            places = folders.plan(photos) if dry_run else folders.add(photos)
            columns = {name: [row[name] for row in rows] for name in ("path", "cluster", "name")}
            destinations = [str(place.path) for place in places]
            actions = ["already there" if place.present else mode for place in places]
            yield Table({**columns, "destination": destinations, "action": actions})


def _with_readable_files(run: Run, table: Table) -> Iterator[dict[str, Any]]:
    for row in table:
        path = row["path"]
        require(isinstance(path, str), "sort needs images, or a table with a path column")
        if os.path.isfile(path) and os.access(path, os.R_OK):
            yield row
        else:
            run.skip(path, "the file is gone or cannot be read")


def fingerprint(model: Model) -> str:
    """The same for a model whose names were edited."""
    numbers = model.mixture.weights.tobytes() + model.mixture.means.tobytes()
    return hashlib.sha256(numbers + model.owners.astype("<i8").tobytes()).hexdigest()

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Unpack

from gmmcolor.arrays import slices
from gmmcolor.files.shelves import Shelves
from gmmcolor.files.table import Table
from gmmcolor.models.model import Model
from gmmcolor.settings import SORT_MODES, RunOptions, require, require_choice
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.rows import OnRows, assignments, deliver
from gmmcolor.workflows.run import PathName, Run

PHOTOS_AT_ONCE = 64  # flushed together; an interrupted run has to copy these again


def sort(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    into: PathName,
    mode: str = "copy",
    dry_run: bool = False,
    on_rows: OnRows | None = None,
    **options: Unpack[RunOptions],
) -> Table:
    """Fill a folder per cluster with copies or links. Returns a row for each photo."""
    model = as_model(model)
    require_choice("--mode", mode, SORT_MODES)
    require(not os.path.isfile(into), f"{into} is a file; --into takes a folder")
    with Run(options) as run:
        given = Inputs(run, inputs)
        require(not given.in_memory, "sort needs image files, not images in memory")
        shelves = Shelves(Path(into), model.names, _fingerprint(model), mode, run.force)
        run.cleanup.callback(shelves.close)
        run.finder.destination = os.path.realpath(into)
        tables = assignments(run, model, given.parts(model.recipe))
        rows = deliver(run, _shelve(run, shelves, tables, mode, dry_run), on_rows=on_rows)
        if not dry_run:
            shelves.finish()
        return run.finish(rows)


def _shelve(
    run: Run, shelves: Shelves, tables: Iterable[Table], mode: str, dry_run: bool
) -> Iterator[Table]:
    for table in tables:
        for part in slices(len(table), PHOTOS_AT_ONCE):
            rows = list(_with_readable_files(run, table[part]))
            if not rows:
                continue
            photos = [(row["path"], -1 if row.get("outlier") else row["cluster"]) for row in rows]
            places = shelves.plan(photos) if dry_run else shelves.add(photos)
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


def _fingerprint(model: Model) -> str:
    """The same for a model whose names were edited."""
    numbers = model.mixture.weights.tobytes() + model.mixture.means.tobytes()
    return hashlib.sha256(numbers + model.owners.astype("<i8").tobytes()).hexdigest()

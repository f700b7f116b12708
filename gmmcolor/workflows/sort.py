import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.shelves import Shelves
from gmmcolor.files.table import Table
from gmmcolor.models.model import Model
from gmmcolor.settings import SORT_MODES, RunOptions, require, require_choice
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.rows import OnRows, assignments, deliver
from gmmcolor.workflows.run import PathName, Run

COLUMNS = ("path", "cluster", "name", "destination", "action")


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
        force = run.options.get("force", False)
        shelves = Shelves(Path(into), model.names, _fingerprint(model), force)
        run.finder.destination = os.path.realpath(into)
        tables = assignments(run, model, given.parts(model.recipe))
        rows = deliver(run, _shelve(run, shelves, tables, mode, dry_run), on_rows=on_rows)
        if not dry_run:
            shelves.tidy()
        return run.finish(rows)


def _shelve(
    run: Run, shelves: Shelves, tables: Iterable[Table], mode: str, dry_run: bool
) -> Iterator[Table]:
    for table in tables:
        rows = []
        for row in table:
            path = row["path"]
            require(isinstance(path, str), "sort needs images, or a table with a path column")
            if not os.path.isfile(path) or not os.access(path, os.R_OK):
                run.skip(path, "the file is gone or cannot be read")
                continue
            target, present = shelves.find_place(path, -1 if row.get("outlier") else row["cluster"])
            if present and mode == "copy" and target.is_symlink():
                raise GmmcolorError(f"{target} is a link; for copies, choose a new --into")
            if not present and not dry_run:
                shelves.add(path, target, mode)
            action = "already there" if present else mode
            rows.append((path, row["cluster"], row["name"], str(target), action))
        if rows:
            yield Table.of_rows(COLUMNS, rows)


def _fingerprint(model: Model) -> str:
    """The same for a model whose names were edited."""
    numbers = model.mixture.weights.tobytes() + model.mixture.means.tobytes()
    return hashlib.sha256(numbers + model.owners.astype("<i8").tobytes()).hexdigest()

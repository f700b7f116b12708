import os
from pathlib import Path

from gmmcolor.files.sorted_folders import SortedFolders
from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.results.rows import OnRows, deliver
from gmmcolor.results.sorting import file_photos, fingerprint
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    SORT_MODES,
    Listener,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    pick,
    require,
    require_choice,
)


@described
def sort(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    into: PathName,
    mode: str = "copy",
    dry_run: bool = False,
    on_rows: OnRows | None = None,
    columns: Names = None,
    scale: float | None = None,
    decimal: str | None = None,
    scheduler: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Table:
    """Fill a folder per cluster with copies or links of photos and their companions.

    Returns a row for each photo.
    """
    arguments = dict(locals())
    model = as_model(model)
    require_choice("--mode", mode, SORT_MODES)
    require(not os.path.isfile(into), f"{into} is a file; --into takes a folder")
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, model.kind, pick(TableOptions, arguments))
        require(not given.arguments.in_memory, "sort needs image files, not images in memory")
        folders = SortedFolders(Path(into), model.names, fingerprint(model), mode, run.force)
        run.cleanup.callback(folders.close)
        run.finder.destination = os.path.realpath(into)
        tables = file_photos(run, model, given, folders, mode, dry_run)
        rows = deliver(run, tables, on_rows=on_rows)
        if not dry_run:
            folders.finish()
        return run.finish(rows)

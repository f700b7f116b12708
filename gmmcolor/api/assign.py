from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.results.rows import OnRows, assignments, deliver
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    Listener,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    pick,
)


@described
def assign(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    format: str | None = None,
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
    """Apply a model: a row per input, in input order."""
    arguments = dict(locals())
    with Run(pick(RunOptions, arguments)) as run:
        model = as_model(model, run)
        given = Inputs(run, inputs, model.kind, pick(TableOptions, arguments))
        tables = assignments(run, model, given.parts())
        return run.finish(deliver(run, tables, "assign", output, format, on_rows))

from typing import Unpack

from gmmcolor.files.table import Table
from gmmcolor.settings import RunOptions
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.rows import OnRows, assignments, deliver
from gmmcolor.workflows.run import PathName, Run


def assign(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    format: str | None = None,
    on_rows: OnRows | None = None,
    **options: Unpack[RunOptions],
) -> Table:
    """Apply a model: a row per input, in input order.

    With `on_rows`, batches of rows go to that function as they are ready, and none is kept.
    """
    with Run(options) as run:
        model = as_model(model, run)
        tables = assignments(run, model, Inputs(run, inputs).parts(model.recipe))
        return run.finish(deliver(run, tables, "assign", output, format, on_rows))

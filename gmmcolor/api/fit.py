import os
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike

from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import Backdrops, FeatureOptions, ModelArgument, as_model
from gmmcolor.inputs.dataset import collect
from gmmcolor.inputs.reading import Inputs
from gmmcolor.model import Model, model_file
from gmmcolor.parameters import described
from gmmcolor.results.describe import cluster_table, component_table, selection_table
from gmmcolor.results.rows import dataset_rows
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import (
    DEFAULT_MAX_ITER,
    DEFAULT_MAX_PIXELS,
    DEFAULT_PRIOR,
    Listener,
    ModelOptions,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    cluster_counts,
    pick,
    require,
)
from gmmcolor.training.clusters import carry_on, find_clusters, inherit


@dataclass(eq=False)
class FitResult(Result):
    model: Model
    clusters: Table  # the summary that the command prints
    assignments: Table

    @property
    def components(self) -> Table:
        return component_table(self.model)

    @property
    def selection(self) -> Table | None:
        return selection_table(self.model)


@described
def fit(
    inputs: InputArgument,
    k: int | str | range = "auto",
    *,
    weights: ArrayLike | None = None,
    init: ModelArgument | None = None,
    report: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    features: str | None = None,
    space: str | None = None,
    ignore: Backdrops = None,
    white_balance: str | None = None,
    fast: bool = False,
    whole_frame: bool = False,
    size: int | None = None,
    covariance: str | None = None,
    equal_weights: bool = False,
    starts: int | None = None,
    seed: int = 0,
    tol: float | None = None,
    max_iter: int = DEFAULT_MAX_ITER,
    min_sd: float | None = None,
    prior: float = DEFAULT_PRIOR,
    rank: int = 0,
    noise: str | None = None,
    shift: int = 0,
    flip: bool = False,
    rotate: bool = False,
    angle: float | None = None,
    zoom: float | None = None,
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
) -> FitResult:
    """Fit a mixture, and assign every input to a cluster.

    `result.model.mixture` can score, predict and sample.
    """
    arguments = dict(locals())
    counts, form = cluster_counts(k), table_format(format)
    wanted, options = pick(FeatureOptions, arguments), pick(ModelOptions, arguments)
    require(output is not None or not report, "report=True needs output=; or see gmmcolor.report")
    if isinstance(init, str | os.PathLike) and output is not None:
        _require_another_folder(model_file(init), Path(output))
    with Run(pick(RunOptions, arguments)) as run:
        start = None if init is None else as_model(init, run)
        if start:
            wanted.require_same_as(start.recipe)
            options = inherit(start, options, counts)
        given = Inputs(run, inputs, start.kind if start else wanted, pick(TableOptions, arguments))
        options, counts = given.kind.settle(options, counts)
        files = ["model.json", *table_files(form, "components", "assignments", "selection")]
        if report:
            files.append("report.html")
        folder = run.output(output, "fit", files)

        dataset = collect(run, given)
        row_weights = dataset.checked_weights(weights)
        if start:
            model, data = carry_on(run, dataset, options, start, row_weights)
        else:
            model, data = find_clusters(run, dataset, options, counts, row_weights)
        rows = dataset_rows(run, model, dataset, data)
        result = FitResult(model, cluster_table(model, rows), rows)
        if folder:
            folder.path("model.json").write_bytes(model.to_json())
            if report:
                from gmmcolor.results.page import make_page

                page = make_page(run, model, given.arguments, data, rows).html()
                folder.path("report.html").write_text(page, encoding="utf-8")
            tables = {"components": result.components, "selection": result.selection}
            run.write_tables(folder, form, assignments=rows, **tables)
        return run.finish(result)


def _require_another_folder(start: Path, output: Path) -> None:
    target = output / "model.json"
    require(
        not (target.exists() and start.exists() and target.samefile(start)),
        f"{target} is the model that --init starts from, and an input is never replaced; "
        f"give another -o, such as -o {output.resolve().name}-next",
    )

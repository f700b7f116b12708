import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gmmcolor.arrays import Array, Floats
from gmmcolor.em.points import Points
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.model_file import model_file, write_model
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.learning import (
    ASSUMPTIONS,
    fit_from,
    learn_isolation,
    make_fitter,
    settle_counts,
)
from gmmcolor.models.model import Model
from gmmcolor.models.naming import describe_clusters
from gmmcolor.models.shares import learn_vocabulary
from gmmcolor.settings import (
    ClusterCounts,
    FitOptions,
    ModelOptions,
    Recipe,
    cluster_counts,
    require,
)
from gmmcolor.workflows.choices import ModelArgument, as_model, choose_model_options, choose_recipe
from gmmcolor.workflows.dataset import Dataset, collect
from gmmcolor.workflows.describe import cluster_table, component_table, note_fit, selection_table
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.run import PathName, Run, table_files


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


def fit(
    inputs: InputArgument,
    k: int | str | range = "auto",
    *,
    weights: ArrayLike | None = None,
    init: ModelArgument | None = None,
    report: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[FitOptions],
) -> FitResult:
    """Fit a mixture, and assign every input to a cluster.

    `weights` gives each row or image a weight, which counts like that many repeats.
    `result.model.mixture` can score, predict and sample.
    """
    counts, form = cluster_counts(k), table_format(format)
    require(output is not None or not report, "report=True needs output=; or see gmmcolor.report")
    with Run(options, FitOptions) as run:
        start = None if init is None else as_model(init, run)
        given = Inputs(run, inputs)
        recipe = choose_recipe(run.options, given, start.recipe if start else None)
        inherited = _inherited(start, k, run.options) if start else {}
        settings = choose_model_options(run.options | inherited, recipe)
        if start is None:
            counts = settle_counts(recipe, settings, counts)
        files = table_files(form, "components", "assignments", "selection")
        if isinstance(init, str | os.PathLike) and output is not None:
            _require_another_folder(model_file(init), Path(output))
        folder = run.output(output, "fit", ["model.json", *files, *["report.html"] * report])

        dataset = collect(run, given, recipe)
        model, data = _learn(
            run, dataset, recipe, settings, counts, _weights(weights, dataset), start
        )
        rows = dataset.assign(run, model, data)
        result = FitResult(model, cluster_table(model, rows), rows)
        if folder:
            write_model(folder.path("model.json"), model)
            if report:
                from gmmcolor.workflows.report import make_page

                page = make_page(run, model, given, data, rows).html()
                folder.path("report.html").write_text(page, encoding="utf-8")
            tables = {"components": result.components, "selection": result.selection}
            run.write_tables(folder, form, assignments=rows, **tables)
        return run.finish(result)


def _learn(
    run: Run,
    dataset: Dataset,
    recipe: Recipe,
    settings: ModelOptions,
    counts: ClusterCounts,
    weights: Floats | None,
    start: Model | None,
) -> tuple[Model, Points | Array]:
    """The model, and the data in its coordinates."""
    vocabulary = start.vocabulary if start else None
    if recipe.kind != "pixels" and start is None and counts.values[0] > dataset.count:
        things = "rows" if recipe.kind == "table" else "images"
        raise GmmcolorError(
            f"cannot make {counts.values[0]} clusters from {dataset.count} {things}"
        )
    if recipe.kind == "shares" and vocabulary is None:
        assert isinstance(dataset.features, list)
        vocabulary = learn_vocabulary(dataset.features, recipe.space, settings.seed)
    data = dataset.points(recipe, vocabulary)
    fitter = make_fitter(recipe, settings, data, ASSUMPTIONS[recipe.kind], run.context, weights)

    isolation = learn_isolation(recipe, settings, data, weights)

    if start is None:
        mixture, summary = fitter.fit(counts)
        model = Model(recipe, mixture, *describe_clusters(recipe, vocabulary, mixture), summary)
        note_fit(run, model, counts, fitter.distinct)
        return replace(model, vocabulary=vocabulary, isolation=isolation), data

    winners = start.mixture.predict(data.columns.T if isinstance(data, Points) else data)
    present = np.bincount(winners, weights, len(start.names)) > 0
    for name in np.array(start.names)[~present]:
        run.note(f"nothing here belongs to {name}; it keeps its place, unchanged")
    mixture, summary = fit_from(fitter, start.mixture, present, settings.equal_weights)
    _, colors = describe_clusters(recipe, vocabulary, mixture)
    if not present.all():  # the photos of a cluster that was carried over would all look isolated
        isolation = None
    model = replace(start, mixture=mixture, colors=colors, fit=summary, isolation=isolation)
    note_fit(run, model)
    return model, data


def _inherited(start: Model, k: object, options: dict[str, Any]) -> dict[str, Any]:
    """The options that a starting model fixes."""
    count, mixture = len(start.names), start.mixture
    require(start.kind == "mixture", "--init takes a model from fit, not a classifier")
    require(str(k) in ("auto", str(count)), f"--init keeps the model's K of {count}; leave out -k")
    fixed: dict[str, Any] = {"rank": 0}
    if isinstance(mixture, LayoutMixture):
        fixed = {name: getattr(mixture.geometry, name) for name in ("shift", "flip", "rotate")}
        fixed["rank"] = mixture.factors.shape[1]
    for name, value in fixed.items():
        require(options.get(name) in (None, 0, value), f"--init fixes --{name}; leave it out")
    if start.fit.covariance and "covariance" not in options:
        fixed["covariance"] = start.fit.covariance
    return fixed


def _require_another_folder(start: Path, output: Path) -> None:
    target = output / "model.json"
    require(
        not (target.exists() and target.samefile(start)),
        f"{target} is the model that --init starts from, and an input is never replaced; "
        f"give another -o, such as -o {output.resolve().name}-next",
    )


def _weights(weights: ArrayLike | None, dataset: Dataset) -> Floats | None:
    if weights is None:
        return None
    require(dataset.colors is None, "weights go with rows or per-image features, not with pixels")
    require(np.asarray(weights).dtype.kind in "fiub", "weights must be an array of numbers")
    values = np.asarray(weights, np.float64)
    require(values.shape == (dataset.count,), f"weights must have the shape ({dataset.count},)")
    usable = np.isfinite(values).all() and values.min() >= 0 and values.max() > 0
    require(usable, "weights must be finite, not negative, and not all zero")
    return values

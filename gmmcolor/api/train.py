from dataclasses import dataclass, replace

import numpy as np

from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import Backdrops, FeatureOptions
from gmmcolor.inputs.labeled import ClassArgument
from gmmcolor.inputs.reading import Inputs
from gmmcolor.model import Model
from gmmcolor.parameters import described
from gmmcolor.results.describe import cluster_table
from gmmcolor.runtime.run import Run, table_files
from gmmcolor.settings import (
    DEFAULT_MAX_ITER,
    DEFAULT_MAX_PIXELS,
    DEFAULT_PRIOR,
    PRIORS,
    Listener,
    ModelOptions,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    cluster_counts,
    pick,
    require_choice,
)
from gmmcolor.training.supervised import learn_classifier, read_labeled


@dataclass(eq=False)
class TrainResult(Result):
    model: Model
    classes: Table  # the summary that the command prints
    held_out_accuracy: float | None  # None if there were too few images


@described
def train(
    inputs: InputArgument,
    k: int | str | range = "auto",
    *,
    masks: PathName | None = None,
    classes: ClassArgument | None = None,
    label: str | None = None,
    priors: str | None = None,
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
) -> TrainResult:
    """Fit one mixture of `k` components per class: a Bayes classifier.

    Classes come from subfolders, from `masks` (with `classes` such as `{"ball": 255}`), or
    from a table's `label` column.
    """
    arguments = dict(locals())
    counts, form = cluster_counts(k), table_format(format)
    require_choice("--priors", priors or "data", PRIORS)
    wanted = pick(FeatureOptions, arguments | {"white_balance": None})
    if masks is not None and features is None:
        wanted = replace(wanted, features="pixels")
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, wanted, pick(TableOptions, arguments))
        options, counts = given.kind.settle(pick(ModelOptions, arguments), counts)
        folder = run.output(output, "train", ["model.json", *table_files(form)])
        labeled = read_labeled(run, given, masks, classes, white_balance or "")
        model, accuracy = learn_classifier(
            run, labeled, given.kind, options, counts, priors=priors, may_raise_floor=min_sd is None
        )
        if white_balance and not model.recipe.white_balance:
            model = model.balanced_by(white_balance)
        if features is None and model.kind.reads_images and not model.kind.per_pixel:
            run.note("this model labels whole images; one for segment needs --features pixels")
        if folder:
            folder.path("model.json").write_bytes(model.to_json())
            run.write_tables(folder, form)
        summary = cluster_table(model)
        summary.columns["count"] = [round(labeled.examples.size(name)) for name in model.names]
        summary.columns["components"] = np.bincount(model.owners)
        return run.finish(TrainResult(model, summary, accuracy))

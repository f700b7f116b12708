from dataclasses import dataclass, replace

import numpy as np

from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import Backdrops, FeatureOptions
from gmmcolor.inputs.examples import ColorExamples
from gmmcolor.inputs.labeled import ClassArgument, gather_examples, masked_examples, masked_images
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
    ClusterCounts,
    Listener,
    ModelOptions,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    cluster_counts,
    pick,
    require,
    require_choice,
)
from gmmcolor.training.classifier import Trainer, check_classes
from gmmcolor.training.held_out import check_on_held_out
from gmmcolor.training.notes import note_fit

AUTO_COMPONENTS = range(1, 13)  # for each class
WHOLE_MASK = 0.9  # masks that label this share of the pixels show how common each class is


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
    if counts.is_auto:
        counts = ClusterCounts(AUTO_COMPONENTS, is_auto=True)
    require_choice("--priors", priors or "data", PRIORS)
    wanted = pick(FeatureOptions, arguments | {"white_balance": None})
    if masks is not None and features is None:
        wanted = replace(wanted, features="pixels")
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, wanted, pick(TableOptions, arguments))
        options, counts = given.kind.settle(pick(ModelOptions, arguments), counts)
        folder = run.output(output, "train", ["model.json", *table_files(form)])

        # A whole photo is balanced as it is read. Swatches show no card, so they stay as they are.
        if white_balance and not given.kind.per_pixel:
            require(not given.arguments.stored, "--white-balance needs images")
        if white_balance and (white_balance == "border" if masks else not given.kind.per_pixel):
            recipe = replace(given.kind.recipe, white_balance=white_balance)
            given.kind = replace(given.kind, recipe=recipe)
        masked = masked_images(run, given, masks, classes)
        if masked and white_balance and white_balance != "border":
            masked = masked.balanced_by(white_balance)
        labeled = masked_examples(run, masked) if masked else gather_examples(run, given)
        examples = labeled.examples
        check_classes(examples, counts, masks)
        if priors is None:
            are_samples = masks is None or labeled.coverage < WHOLE_MASK
            priors = "equal" if isinstance(examples, ColorExamples) and are_samples else "data"
        trainer = Trainer(examples, given.kind, options, priors == "equal", run.context)
        trainer = trainer.prepared(run, may_raise_floor=min_sd is None)
        model = trainer.train(dict.fromkeys(examples.images, counts))
        note_fit(run, model, options)
        run.note("priors are equal" if priors == "equal" else "priors come from the data")

        trainer = replace(trainer, examples=examples.thinned())
        model, accuracy = check_on_held_out(run, trainer, model, labeled)
        if model.kind.per_pixel:
            model = trainer.with_bound(model, shares_blends=masks is None)
        if white_balance and not model.recipe.white_balance:
            model = model.balanced_by(white_balance)
        if folder:
            folder.path("model.json").write_bytes(model.to_json())
            run.write_tables(folder, form)
        summary = cluster_table(model)
        summary.columns["count"] = [round(examples.size(name)) for name in model.names]
        summary.columns["components"] = np.bincount(model.owners)
        return run.finish(TrainResult(model, summary, accuracy))

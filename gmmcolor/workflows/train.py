from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.model_file import write_model
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.models.classifier import Trainer, layout_floor
from gmmcolor.models.examples import ColorExamples, Examples, RowExamples
from gmmcolor.models.learning import settle_counts
from gmmcolor.models.model import Model
from gmmcolor.models.shares import learn_vocabulary
from gmmcolor.settings import (
    MAX_COMPONENTS,
    MAX_K,
    PRIORS,
    ClusterCounts,
    FitOptions,
    cluster_counts,
    require,
    require_choice,
)
from gmmcolor.workflows.choices import choose_model_options, choose_recipe
from gmmcolor.workflows.describe import cluster_table, note_fit
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.labeled import ClassArgument, gather_examples
from gmmcolor.workflows.run import PathName, Run, table_files

AUTO_COMPONENTS = range(1, 13)  # for each class
WHOLE_MASK = 0.9  # masks that label this share of the pixels show how common each class is


@dataclass(eq=False)
class TrainResult(Result):
    model: Model
    classes: Table  # the summary that the command prints
    held_out_accuracy: float | None  # None if there were too few images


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
    **options: Unpack[FitOptions],
) -> TrainResult:
    """Fit one mixture of `k` components per class: a Bayes classifier.

    Classes come from subfolders, from `masks` (with `classes` such as `{"ball": 255}`), or
    from a table's `label` column.
    """
    counts, form = cluster_counts(k), table_format(format)
    if counts.is_auto:
        counts = ClusterCounts(AUTO_COMPONENTS, is_auto=True)
    require_choice("--priors", priors or "data", PRIORS)
    with Run(options, FitOptions) as run:
        run.require_local("train")
        given = Inputs(run, inputs, label)
        implied = {} if masks is None else {"features": "pixels"}
        recipe = choose_recipe(implied | run.options, given)
        settings = choose_model_options(run.options, recipe)
        counts = settle_counts(recipe, settings, counts)
        folder = run.output(output, "train", ["model.json", *table_files(form)])

        labeled = gather_examples(run, given, recipe, masks, classes)
        examples = labeled.examples
        _check_classes(examples, counts, masks)
        if priors is None:
            partial = masks is None or labeled.coverage < WHOLE_MASK
            priors = "equal" if isinstance(examples, ColorExamples) and partial else "data"
        vocabulary = None
        features = examples.features if isinstance(examples, RowExamples) else None
        if isinstance(features, list):
            vocabulary = learn_vocabulary(features, recipe.space, settings.seed)
        elif features is not None and recipe.kind == "layout" and "min_sd" not in run.options:
            floor = max(layout_floor(features["pixels"]), settings.min_sd or 0)
            settings = replace(settings, min_sd=floor)
            run.note(f"using --min-sd {floor:g}, from the images' contrast")
        trainer = Trainer(examples, recipe, settings, priors == "equal", vocabulary, run.context)
        model = trainer.train(dict.fromkeys(examples.images, counts))
        note_fit(run, model)
        run.note("priors are equal" if priors == "equal" else "priors come from the data")

        accuracy = trainer.held_out_accuracy(model) if labeled.can_hold_out else None
        if accuracy is not None:
            things = "rows" if recipe.kind == "table" else "images"
            run.note(f"accuracy on held-out {things}: {accuracy:.1%}")
        if folder:
            write_model(folder.path("model.json"), model)
            run.write_tables(folder, form)
        summary = cluster_table(model)
        summary.columns["count"] = [round(examples.size(name)) for name in model.names]
        summary.columns["components"] = np.bincount(model.owners)
        return run.finish(TrainResult(model, summary, accuracy))


def _check_classes(examples: Examples, counts: ClusterCounts, masks: PathName | None) -> None:
    names = list(examples.images)
    for name in names:
        if not examples.images[name]:
            raise GmmcolorError(f"class {name} has no pixels in the masks in {masks}; see --class")
    if len(names) == 1:
        raise GmmcolorError(
            f"every input is of the single class {names[0]}; train needs two or more"
        )
    require(len(names) <= MAX_K, f"{len(names):,} classes are more than the limit of {MAX_K}")
    require(
        len(names) * counts.values[-1] <= MAX_COMPONENTS, "too many components in all; lower -k"
    )

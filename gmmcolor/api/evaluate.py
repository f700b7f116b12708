from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.labeled import ClassArgument, gather_examples, masked_images
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.results.evaluation import Evaluation, score_examples, score_masks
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
def evaluate(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    masks: PathName | None = None,
    classes: ClassArgument | None = None,
    label: str | None = None,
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
) -> Evaluation:
    """Score a model against labels, which are given as for `train`."""
    arguments = dict(locals())
    model = as_model(model)
    if masks is None and model.is_classifier and model.kind.per_pixel:
        model = model.with_recipe(white_balance="", class_colors=())  # a swatch shows no card
    with Run(pick(RunOptions, arguments)) as run:
        given = Inputs(run, inputs, model.kind, pick(TableOptions, arguments))
        if masked := masked_images(run, given, masks, classes):
            return run.finish(score_masks(run, model, masked))
        labeled = gather_examples(run, given, whole_images=not model.is_classifier)
        return run.finish(score_examples(model, labeled.examples))

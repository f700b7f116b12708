"""From labeled inputs to a finished classifier. What it needs depends on how they were labeled."""

from dataclasses import replace

from gmmcolor.inputs.examples import ALL_FOLDS, ColorExamples
from gmmcolor.inputs.labeled import (
    ClassArgument,
    Labeled,
    gather_examples,
    masked_examples,
    masked_images,
)
from gmmcolor.inputs.reading import Inputs
from gmmcolor.kinds.base import Kind
from gmmcolor.model import Model
from gmmcolor.models.metrics import accuracy
from gmmcolor.models.segmentation.strangers import Bound
from gmmcolor.runtime.run import Run
from gmmcolor.settings import ClusterCounts, ModelOptions, PathName, require
from gmmcolor.training.classifier import Trainer, check_classes
from gmmcolor.training.held_out import LEAST_COVERAGE, check_on_held_out
from gmmcolor.training.notes import note_fit

AUTO_COMPONENTS = range(1, 13)  # for each class
WHOLE_MASK = 0.9  # masks that label this share of the pixels show how common each class is
DISTINCT_CLASSES = 0.9999  # with this accuracy on their own examples, priors hardly matter


def read_labeled(
    run: Run, given: Inputs, masks: PathName | None, classes: ClassArgument | None, reference: str
) -> Labeled:
    """Whole photos are white-balanced by `reference`, if there is one. Swatches show none."""
    by_masked_card = masks is not None and reference not in ("", "border")
    are_swatches = masks is None and given.kind.per_pixel
    if reference and not by_masked_card and not are_swatches:
        require(not given.arguments.stored, "--white-balance needs images")
        given.kind = replace(given.kind, recipe=replace(given.kind.recipe, white_balance=reference))
    masked = masked_images(run, given, masks, classes)
    if masked is None:
        return gather_examples(run, given)
    return masked_examples(run, masked.balanced_by(reference) if by_masked_card else masked)


def learn_classifier(
    run: Run,
    labeled: Labeled,
    kind: Kind,
    options: ModelOptions,
    counts: ClusterCounts,
    *,
    priors: str | None,
    may_raise_floor: bool,
) -> tuple[Model, float | None]:
    """The model, and its accuracy on held-out examples if there are enough."""
    examples = labeled.examples
    if counts.is_auto:
        counts = ClusterCounts(AUTO_COMPONENTS, is_auto=True)
    check_classes(labeled, counts)
    of_pixels = isinstance(examples, ColorExamples)
    are_swatches = of_pixels and not labeled.masked
    equal_priors = priors == "equal" if priors else are_swatches or labeled.coverage < WHOLE_MASK
    # Scribbles mostly label the very image that they are on, shadows and all.
    adds_shades = of_pixels and labeled.coverage >= LEAST_COVERAGE and _is_free(options, counts)
    trainer = Trainer(examples, kind, options, equal_priors, adds_shades, run.context)
    trainer = trainer.prepared(run, may_raise_floor)
    model = trainer.train(dict.fromkeys(examples.images, counts))
    note_fit(run, model, options)

    trainer = replace(trainer, examples=examples.thinned())
    adapts = are_swatches and adds_shades and priors is None
    if adapts:
        adapts = accuracy(trainer.confusion(dict.fromkeys(ALL_FOLDS, model))) < DISTINCT_CLASSES
    if adapts:
        run.note("the swatches share some colors, so priors are fitted to each image")
    else:
        run.note("priors are equal" if equal_priors else "priors come from the data")
    model, held_out_accuracy = check_on_held_out(run, trainer, model, labeled)
    if kind.per_pixel:
        bound = Bound(trainer.radii(model), not labeled.masked, adapts, adds_shades)
        model = replace(model, bound=bound)
    return model, held_out_accuracy


def _is_free(options: ModelOptions, counts: ClusterCounts) -> bool:
    """Whether the mixtures' form is left to us. If not, the classifier is the textbook one."""
    is_full = options.covariance in (None, "full") and not options.rank
    return counts.is_auto and is_full and not options.equal_weights

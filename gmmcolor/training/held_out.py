"""Try a classifier on examples that it has not seen."""

from gmmcolor.arrays import Floats
from gmmcolor.inputs.examples import ColorExamples
from gmmcolor.inputs.labeled import Labeled
from gmmcolor.model import Model
from gmmcolor.models.metrics import accuracy, class_scores
from gmmcolor.runtime.run import Run
from gmmcolor.training.classifier import Trainer
from gmmcolor.training.surroundings import MOST_CLASSES, learn_surroundings, try_surroundings

# Scribbles keep away from edges and from small things. Surroundings learned from them would look
# perfect on other scribbles, and erase both.
LEAST_COVERAGE = 0.5
NEARLY_PERFECT = 0.9999  # an accuracy that leaves surroundings nothing to gain


def check_on_held_out(
    run: Run, trainer: Trainer, model: Model, labeled: Labeled
) -> tuple[Model, float | None]:
    """The model, with surroundings if they help; and its accuracy, if there are enough images."""
    masked = labeled.masked
    if labeled.coverage < LEAST_COVERAGE or len(model.names) > MOST_CLASSES:
        masked = None
    held_out = trainer.held_out_models(model, bool(masked)) if labeled.can_hold_out else {}
    if not held_out:
        return model, None
    confusion = trainer.confusion(held_out)
    if masked and len(held_out) > 1 and accuracy(confusion) < NEARLY_PERFECT:
        trial = try_surroundings(run, masked, held_out, trainer.equal_priors)
        tally = f"they improved {trial.improved} of {trial.images} held-out images"
        if trial.helps:
            run.note(f"using each pixel's surroundings; {tally}")
            model = learn_surroundings(run, masked, model, trainer.equal_priors)
            confusion = trial.confusion
        else:
            run.note(f"using color alone, since surroundings gain too little; {tally}")
    run.note(_verdict(model, labeled, confusion))
    return model, accuracy(confusion)


def _verdict(model: Model, labeled: Labeled, confusion: Floats) -> str:
    if labeled.masked:  # the accuracy would be the backdrop's, whatever becomes of a small class
        scores = zip(model.names, class_scores(confusion), strict=True)
        worst = sorted((own["iou"] or 0, name) for name, own in scores)[:3]
        listed = ", ".join(f"{name} {iou:.2f}" for iou, name in worst)
        return f"IoU on held-out images, worst class first: {listed}"
    if isinstance(labeled.examples, ColorExamples):
        return (
            f"accuracy on held-out swatches: {accuracy(confusion):.1%}; whole photos are harder, "
            "so check overlays, or use evaluate --masks"
        )
    return f"accuracy on held-out {model.kind.things}: {accuracy(confusion):.1%}"

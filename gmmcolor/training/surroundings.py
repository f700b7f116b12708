"""Find out on held-out images whether a pixel's surroundings help, and if so learn how."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels
from gmmcolor.inputs.examples import FOLDS
from gmmcolor.inputs.masked import MaskedImages
from gmmcolor.model import Model
from gmmcolor.models.metrics import confusion_matrix, mean_iou
from gmmcolor.models.segmentation.surroundings import Surroundings, features_at
from gmmcolor.runtime.run import Run

MOST_CLASSES = 24  # time and memory grow with their square
MOST_IMAGES = 25  # of each fold
SAMPLED_PIXELS = 80_000
LEAST_GAIN = 0.005  # in mean IoU; less is not worth the slower labeling
GOLDEN = (5**0.5 - 1) / 2  # steps of this share never fall in line with an image's rows


@dataclass(frozen=True)
class Sample:
    """Pixels, about as many of each class. A weight is how many pixels one stands for."""

    features: Floats  # (F, N)
    labels: Ints
    weights: Floats


@dataclass(frozen=True)
class Trial:
    surroundings: Surroundings | None  # if they helped
    confusion: Floats  # on held-out images
    iou_by_color: float
    iou: float


def try_surroundings(
    run: Run, masked: MaskedImages, held_out: dict[int, Model], equal_priors: bool
) -> Trial:
    """`held_out` has a model for each fold that has not seen it, so cues are as on new images."""
    names = next(iter(held_out.values())).names
    count, numbers = len(names), [masked.names.index(name) for name in names]
    folds = {fold: _spread(masked.sources[fold::FOLDS]) for fold in held_out}
    each = SAMPLED_PIXELS // (count * sum(map(len, folds.values()))) + 1
    samples = []
    for fold, model in held_out.items():
        own, work = replace(masked, sources=folds[fold]), partial(_sample, model, numbers, each)
        samples += [(fold, sample) for _, sample in own.each(run, work, "learning surroundings")]
    features = np.hstack([sample.features for _, sample in samples])
    labels = np.concatenate([sample.labels for _, sample in samples])
    weights = np.concatenate([sample.weights for _, sample in samples])
    fold_of = np.concatenate([np.full(len(sample.labels), fold) for fold, sample in samples])
    emphasis = weights / np.bincount(labels, weights)[labels] if equal_priors else weights

    def fitted(used: Ints) -> Surroundings:
        return Surroundings.fit(features[:, used], labels[used], emphasis[used], count)

    guesses = np.empty_like(labels)
    for fold in held_out:
        rest = fitted(np.flatnonzero(fold_of != fold))
        guesses[fold_of == fold] = rest.predict(features[:, fold_of == fold])
    by_color = features[:count].argmax(axis=0)
    before, after = (
        confusion_matrix(labels, x, count, count, weights) for x in (by_color, guesses)
    )
    helps = mean_iou(after) > mean_iou(before) + LEAST_GAIN
    surroundings = fitted(np.arange(len(labels))) if helps else None
    return Trial(surroundings, after, mean_iou(before), mean_iou(after))


def _spread(items: list[Source]) -> list[Source]:
    return items[:: len(items) // (MOST_IMAGES + 1) + 1]


def _sample(model: Model, numbers: list[int], each: int, picture: Picture, mask: Bytes) -> Sample:
    """Up to `each` pixels of each class. `numbers` are the classes' labels in the mask."""
    pixels = packed_pixels(picture)
    visible = pixels >= 1 << 31
    places, labels, weights = [], [], []
    for label, number in enumerate(numbers):
        own = np.flatnonzero((mask == number) & visible)
        size = len(own)
        if size > each:
            own = own[((np.arange(each) + np.arange(each) * GOLDEN % 1) * size / each).astype(int)]
        places.append(own)
        labels.append(np.full(len(own), label))
        weights.append(np.full(len(own), size / max(len(own), 1)))
    features = features_at(model.cues, pixels, np.concatenate(places))
    return Sample(features, np.concatenate(labels), np.concatenate(weights))

"""Find out on held-out images whether a pixel's surroundings help, and if so learn how."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.color.counts import mostly_opaque
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels
from gmmcolor.images.sampling import GOLDEN
from gmmcolor.images.source import Source
from gmmcolor.inputs.examples import ALL_FOLDS, FOLDS
from gmmcolor.inputs.masked import MaskedImages
from gmmcolor.model import Model
from gmmcolor.models.metrics import confusion_matrix, mean_iou
from gmmcolor.models.segmentation.surroundings import Surroundings, features_at
from gmmcolor.runtime.run import Run

MOST_CLASSES = 24  # time and memory grow with their square
MOST_IMAGES = 25  # of each fold
SAMPLED_PIXELS = 120_000
LEAST_GAIN = 0.002  # in an image's mean IoU; less is not worth the slower labeling


@dataclass(frozen=True)
class Sample:
    """Pixels, about as many of each class. A weight is how many pixels one stands for."""

    features: Floats  # (F, N)
    labels: Ints
    weights: Floats

    def confusion(self, guesses: Ints, count: int) -> Floats:
        return confusion_matrix(self.labels, guesses, count, count, self.weights)


@dataclass(frozen=True)
class Trial:
    helps: bool
    confusion: Floats  # with them, on held-out images
    improved: int  # of those images
    images: int


def try_surroundings(
    run: Run, masked: MaskedImages, held_out: dict[int, Model], equal_priors: bool
) -> Trial:
    """`held_out` has a model for each fold that has not seen it, so cues are as on new images."""
    folds = {fold: _samples(run, masked, fold, model) for fold, model in held_out.items()}
    gains, confusions = [], []
    count = len(next(iter(held_out.values())).names)
    for fold, samples in folds.items():
        rest = [sample for other, own in folds.items() if other != fold for sample in own]
        surroundings = _fitted(rest, count, equal_priors)
        for sample in samples:
            by_color = sample.confusion(sample.features[:count].argmax(axis=0), count)
            in_place = sample.confusion(surroundings.predict(sample.features), count)
            gains.append(mean_iou(in_place) - mean_iou(by_color))
            confusions.append(in_place)
    # The typical image decides. Pooled, one odd image would outvote all the others.
    helps = bool(np.median(gains) > LEAST_GAIN)
    return Trial(helps, np.sum(confusions, axis=0), sum(gain > 0 for gain in gains), len(gains))


def learn_surroundings(run: Run, masked: MaskedImages, model: Model, equal_priors: bool) -> Model:
    samples = [sample for fold in ALL_FOLDS for sample in _samples(run, masked, fold, model)]
    return replace(model, surroundings=_fitted(samples, len(model.names), equal_priors))


def _fitted(samples: list[Sample], count: int, equal_priors: bool) -> Surroundings:
    features = np.hstack([sample.features for sample in samples])
    labels = np.concatenate([sample.labels for sample in samples])
    weights = np.concatenate([sample.weights for sample in samples])
    if equal_priors:
        weights = weights / np.bincount(labels, weights)[labels]
    return Surroundings.fit(features, labels, weights, count)


def _samples(run: Run, masked: MaskedImages, fold: int, model: Model) -> list[Sample]:
    """One for each of a fold's images, or of some of them."""
    images = min(len(masked.sources), FOLDS * MOST_IMAGES)
    each = SAMPLED_PIXELS // (len(model.names) * images) + 1
    work = partial(_sample, model, [masked.names.index(name) for name in model.names], each)
    own = replace(masked, sources=_spread(masked.sources[fold::FOLDS]))
    found = own.each(run, work, "learning surroundings")
    return [sample for _, sample in found if len(sample.labels)]


def _spread(items: list[Source]) -> list[Source]:
    return items[:: len(items) // (MOST_IMAGES + 1) + 1]


def _sample(model: Model, numbers: list[int], each: int, picture: Picture, mask: Bytes) -> Sample:
    """Up to `each` pixels of each class. `numbers` are the classes' labels in the mask."""
    pixels = packed_pixels(picture)
    visible = mostly_opaque(pixels)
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

"""A shape model as users hold it: what places landmarks, and how far to trust it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.models.shapes.appearance import MeanFrame
from gmmcolor.models.shapes.geometry import landmark_error
from gmmcolor.models.shapes.placing import RESOLUTIONS, Placer, ShapeFit
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.pyramid import Pyramid

FOLDS = 5
MOST_HELD_OUT = 100
WRONG_FROM = 5  # percent of the span
# Of the usual score. Higher flags more good fits of unusual specimens; lower misses wrong ones.
DOUBTFUL_SHARE = 0.8
OVERHANG = 0.02  # of the span: a landmark may be this far outside the photo


@dataclass(frozen=True, repr=False)
class ShapeModel:
    placer: Placer
    names: tuple[str, ...]  # of the landmarks; empty if they are only numbered
    least_score: float  # of a fit that is not doubtful

    def __repr__(self) -> str:
        return f"<ShapeModel of {len(self.labels)} landmarks>"

    @property
    def labels(self) -> list[str] | list[int]:
        return list(self.names) or list(range(1, len(self.placer.shapes.mean) + 1))

    def doubt(self, fit: ShapeFit, photo: Pyramid) -> str | None:
        """Why a person should check this fit."""
        if fit.score < self.least_score:
            return "low score"
        overhang = np.abs(photo.clipped(fit.shape) - fit.shape).max()
        if overhang > OVERHANG * self.placer.shapes.pose(fit.shape).size:
            return "partly outside the photo"
        return "either side could be meant" if fit.could_be_twin else None


def held_out_fits(
    photos: Sequence[Pyramid], marked: Array, each: Callable[..., Iterable[dict[int, ShapeFit]]]
) -> dict[int, ShapeFit]:
    """By cross-validation: photos, placed by models that have not seen them. `each` is a map."""
    count = len(photos)
    tested = list(range(0, count, -(-count // MOST_HELD_OUT)))

    def fold(own: list[int]) -> dict[int, ShapeFit]:
        rest = [index for index in range(count) if index not in own]
        placer = Placer.of([photos[index] for index in rest], marked[rest])
        return {index: placer.place(photos[index]) for index in own}

    folds = [tested[start::FOLDS] for start in range(min(FOLDS, count))]
    return {index: fit for fits in each(fold, folds) for index, fit in fits.items()}


def least_score(held_out: dict[int, ShapeFit], marked: Array) -> float:
    """Where doubt begins. A model that placed nothing right doubts everything."""
    right = [
        fit.score
        for index, fit in held_out.items()
        if landmark_error(fit.shape, marked[index]) <= WRONG_FROM
    ]
    return round(DOUBTFUL_SHARE * float(np.median(right)), 3) if right else 1.0


def agreement(photos: Sequence[Pyramid], marked: Array) -> float:
    """The mean correlation between the looks of two photos, each warped by its marks."""
    frame = MeanFrame(Shapes.of(marked), RESOLUTIONS[2])
    total = np.zeros(frame.length)
    own = 0.0
    for look in map(frame.look, photos, marked):
        unit = look / (np.linalg.norm(look) + 1e-9)
        total += unit
        own += float(unit @ unit)
    return float(total @ total - own) / (len(photos) * (len(photos) - 1))

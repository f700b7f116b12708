"""A photo's specimen: where its landmarks are, from a model or from marks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.picture import flatten
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.models.shapes.pyramid import Pyramid
from gmmcolor.parameters.shapes import METHODS, SIDES
from gmmcolor.runtime.run import Run
from gmmcolor.settings import require_choice

SMALLEST_SIDE = 16


@dataclass(frozen=True)
class Specimen:
    path: str
    shape: Array
    height: int  # of the photo
    mirrored: bool
    score: float
    doubt: str | None

    @property
    def fit_columns(self) -> dict[str, Any]:
        return {
            "score": round(self.score, 3),
            "doubtful": self.doubt is not None,
            "reason": self.doubt,
            "mirrored": self.mirrored,
        }


@dataclass(frozen=True)
class Locator:
    model: ShapeModel
    method: str
    side: str | None

    def __post_init__(self) -> None:
        require_choice("--method", self.method, METHODS)
        require_choice("--side", self.side or SIDES[0], SIDES)

    def __call__(self, path: str, upright: Image.Image) -> Specimen:
        photo = gray_pyramid(upright)
        fit = self.model.placer.place(photo, self.method, self.side)
        shape, doubt = np.round(photo.clipped(fit.shape), 2), self.model.doubt(fit, photo)
        return Specimen(path, shape, photo.height, fit.mirrored, fit.score, doubt)


def gray_pyramid(upright: Image.Image) -> Pyramid:
    if min(upright.size) < SMALLEST_SIDE:
        raise UnreadableImage(f"under {SMALLEST_SIDE} pixels a side, too small to hold a specimen")
    return Pyramid(flatten(upright).convert("L"))


def note_doubts(run: Run, specimens: list[Specimen]) -> None:
    for specimen in specimens:
        if specimen.doubt:
            run.note_file(specimen.path, f"doubtful ({specimen.doubt})")

"""Thumbnails place a photo to within one of their pixels; its own detail does the rest."""

import math

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.motion.registration import MARGIN, PATCH, Template, pyramid_of
from gmmcolor.models.similarity import Similarity

WORKING_PIXELS = 200_000
LEAST_AGREEMENT = 0.4  # if a tenth of the detail does not reach this, the thumbnail's word stands


class Reference:
    """A cluster's most typical image, and how it sits on the cluster's picture.

    The shift is refined; with `turns` and `zooms`, so are angle and scale.
    Thumbnails have this `side`.
    """

    def __init__(
        self, image: Image.Image, place: Similarity, side: int, turns: bool, zooms: bool
    ) -> None:
        self.size, self._place, self._side = image.size, place, side
        self._reduction = math.ceil(math.sqrt(image.width * image.height / WORKING_PIXELS))
        self._template = None
        if max(image.size) > side and min(image.size) >= (PATCH + 3 * MARGIN) * self._reduction:
            self._template = Template(self._pyramid(image), _sample, turns, zooms)

    def refine(self, image: Image.Image, place: Similarity) -> Similarity:
        """A better place for an image of the reference's size."""
        if self._template is None:
            return place
        guess = (place @ self._place.inverse).enlarged(1 / self._reduction)
        pyramid = self._pyramid(image)
        rough = self._template.register_roughly(pyramid, guess)
        if rough.agreement(0.1) <= LEAST_AGREEMENT:
            return place
        better = (
            self._template.finish(pyramid, rough).motion.enlarged(self._reduction) @ self._place
        )
        is_near = (place.inverse @ better).travel(self.size) < 4 * max(self.size) / self._side
        return better if is_near else place

    def _pyramid(self, image: Image.Image) -> list[Floats]:
        spare_width, spare_height = (length % self._reduction for length in image.size)
        left, top = spare_width // 2, spare_height // 2
        box = (left, top, left + image.width - spare_width, top + image.height - spare_height)
        small = image.reduce(self._reduction, box) if self._reduction > 1 else image
        gray = np.array(small.convert("L", (1 / 3, 1 / 3, 1 / 3, 0)), np.float32)  # least noisy
        return pyramid_of(gaussian_filter(gray, 1), _halve, 4 * self._side**2)


def _halve(picture: Floats) -> Floats:
    return gaussian_filter(np.asarray(Image.fromarray(picture).reduce(2)), 0.7)


def _sample(picture: Floats, points: Array) -> Floats:
    return map_coordinates(picture, [points.imag, points.real], order=1, mode="nearest")

"""Thumbnails place an image to within one of their pixels; its own detail does the rest."""

import numpy as np
from PIL import Image

from gmmcolor.arrays import Floats
from gmmcolor.models.motion.translation import find_shift, working_image, working_scale

LEAST_MATCH = 0.3  # below this, full-size detail disagrees, and the thumbnail's shift stands


class Reference:
    """A cluster's most typical image, and its shift from the cluster's position."""

    def __init__(self, image: Image.Image, shift: Floats) -> None:
        self.size, self._shift, self._gray = image.size, shift, working_image(image)

    def refine(self, image: Image.Image, shift: Floats, side: int) -> Floats:
        """A better shift than that of a thumbnail with this `side`, in the image's own pixels."""
        if max(image.size) <= side:
            return shift
        stretch = np.divide(self.size, image.size)
        to_working, origin = stretch / working_scale(*self.size), self._shift / stretch
        if image.size != self.size:
            image = image.resize(self.size, Image.Resampling.BICUBIC)
        within = 1.5 * max(self._gray.shape) / side
        found = find_shift(working_image(image), self._gray, (shift - origin) * to_working, within)
        return np.rint(origin) + found.shift / to_working if found.match > LEAST_MATCH else shift

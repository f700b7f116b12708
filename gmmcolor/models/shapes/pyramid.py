"""A photo's brightness, at any scale and at any point."""

import math

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from gmmcolor.arrays import Array, Floats

STEPS_PER_OCTAVE = 4


class Pyramid:
    """Reduced copies are made when first asked for. Points are in the photo's own pixels."""

    def __init__(self, gray: Image.Image) -> None:
        self.width, self.height = gray.size
        self.diagonal = math.hypot(*gray.size)
        self._octaves = {0: gray}
        self._levels: dict[int, Array] = {}

    def reduced(self, spacing: float) -> tuple[Array, float]:
        """The copy whose pixels are about `spacing` apart, and how far apart they are."""
        level = round(STEPS_PER_OCTAVE * math.log2(spacing))
        level = max(level, STEPS_PER_OCTAVE * min(self._octaves))
        if level not in self._levels:
            octave, steps = divmod(level, STEPS_PER_OCTAVE)
            image, factor = self._octave(octave), 2 ** (steps / STEPS_PER_OCTAVE)
            if steps and min(image.size) > 1:
                width, height = (int(side / factor) for side in image.size)
                box = (0, 0, width * factor, height * factor)
                image = image.resize((width, height), Image.Resampling.BILINEAR, box)
            self._levels[level] = np.asarray(image)
        return self._levels[level], 2 ** (level / STEPS_PER_OCTAVE)

    def sample(self, points: Array, spacing: float) -> Floats:
        """Brightness at points that are about `spacing` apart. The edge goes on outwards."""
        pixels, factor = self.reduced(spacing)
        where = (np.array([points.imag, points.real]) + 0.5) / factor - 0.5
        return map_coordinates(pixels, where, np.float32, order=1, mode="nearest")

    def clipped(self, points: Array) -> Array:
        """Each point, or the nearest that is in the photo."""
        return points.real.clip(0, self.width - 1) + 1j * points.imag.clip(0, self.height - 1)

    def shrunk(self, spacing: float) -> "Pyramid":
        """One that holds nothing much finer than `spacing`, to save memory."""
        octave = max(math.floor(math.log2(spacing)), min(self._octaves))
        small = Pyramid(self._octave(octave))
        small.width, small.height, small.diagonal = self.width, self.height, self.diagonal
        small._octaves = {octave: self._octave(octave)}
        return small

    def _octave(self, octave: int) -> Image.Image:
        if octave not in self._octaves:
            self._octaves[octave] = self._octave(octave - 1).reduce(2)
        return self._octaves[octave]

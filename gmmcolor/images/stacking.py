"""The mean of aligned pictures, each pixel weighted by its opacity."""

import numpy as np

from gmmcolor.arrays import Bytes
from gmmcolor.images.picture import strip_rows

BLOCK_PIXELS = 1 << 15  # its temporaries stay in the cache


class Stack:
    def __init__(self, width: int, height: int) -> None:
        self._totals = np.zeros((4, height, width), np.float32)
        self._strips = strip_rows(width, height, BLOCK_PIXELS)

    def add(self, rgba: Bytes) -> None:
        for rows in self._strips:
            planes = rgba[rows].transpose(2, 0, 1).astype(np.float32, order="C")
            planes[:3] *= planes[3]
            self._totals[:, rows] += planes

    def mean(self) -> Bytes:
        """RGB; or RGBA, if some pixel is in no picture."""
        opacity = self._totals[3]
        result = np.empty((*opacity.shape, 3 if opacity.all() else 4), np.uint8)
        for rows in self._strips:
            colors = np.rint(self._totals[:3, rows] / np.maximum(opacity[rows], 1))
            planes = (*colors, (opacity[rows] > 0) * np.uint8(255))
            for channel in range(result.shape[2]):
                result[rows, :, channel] = planes[channel]
        return result

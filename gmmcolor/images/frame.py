"""One frame of a clip. A video's stays in its own planes, which are half the work of RGB."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.opencv import cv2

BT709, BT601 = 1, 6  # code points of ITU-T H.273, as below
# The shares of red and blue in luma.
LUMA_SHARES = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
Size = tuple[int, int]  # width and height


@dataclass(frozen=True)
class Frame:
    """Upright sRGB pixels: one plane (H, W, 3); or, with a `matrix`, planes of Y, Cb and Cr."""

    planes: tuple[Bytes, ...]
    matrix: int | None = None
    full_range: bool = False
    pixel_aspect: float = 1.0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.planes[0].shape[:2]

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    @property
    def pitches(self) -> list[tuple[float, float]]:
        """The width and height of each plane's pixels. Those of the frame are 1 high."""
        height, width = self.shape
        return [
            (self.pixel_aspect * width / plane.shape[1], height / plane.shape[0])
            for plane in self.planes
        ]

    def changed(self, change: Callable[[Bytes, tuple[float, float]], Bytes]) -> "Frame":
        """With `change(plane, pitch)` in place of each plane."""
        return replace(self, planes=tuple(map(change, self.planes, self.pitches)))

    def rgb(self, size: Size | None = None) -> Bytes:
        planes = [resized(plane, size or (self.shape[1], self.shape[0])) for plane in self.planes]
        if self.matrix is None:
            return planes[0]
        return cv2.transform(cv2.merge(planes), _to_rgb(self.matrix, self.full_range))

    def gray(self, size: Size) -> Bytes:
        small = resized(self.planes[0], size)
        if self.matrix is None:
            return cv2.transform(small, np.full((1, 3), 1 / 3))  # the least noisy mix
        gain, black = (1, 0) if self.full_range else (255 / 219, 16)
        return cv2.addWeighted(small, gain, small, 0, -black * gain)

    def for_encoding(self) -> "Frame":
        """As 4:2:0 of limited range. An odd width or height gains one repeated pixel."""
        height, width = self.shape
        halved = self.planes[-1].shape == (height / 2, width / 2)
        if self.matrix is not None and halved and not self.full_range:
            return self
        even = cv2.copyMakeBorder(self.rgb(), 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        luma, *chroma = cv2.split(cv2.transform(even, _from_rgb(BT709, False)))
        half = (luma.shape[1] // 2, luma.shape[0] // 2)
        return Frame((luma, *(resized(c, half) for c in chroma)), BT709, False, self.pixel_aspect)


def resized(plane: Bytes, size: Size) -> Bytes:
    """Averaged down, or interpolated up. Halving is OpenCV's quickest way down."""
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        half = (plane.shape[1] // 2, plane.shape[0] // 2)
        if plane.shape[:2] != (2 * half[1], 2 * half[0]):
            break
        plane = cv2.resize(plane, half, interpolation=cv2.INTER_AREA)
    if plane.shape[1::-1] == size:
        return plane
    shrinks = plane.shape[1] >= size[0] and plane.shape[0] >= size[1]
    kind = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR_EXACT  # the same, however it is turned
    return cv2.resize(plane, size, interpolation=kind)


@cache
def _from_rgb(matrix: int, full_range: bool) -> Floats:
    """(3, 4): from (R, G, B, 1) to (Y, Cb, Cr)."""
    red, blue = LUMA_SHARES[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    if full_range:
        return np.column_stack([rows, (0, 128, 128)])
    return np.column_stack([rows * [[219], [224], [224]] / 255, (16, 128, 128)])


@cache
def _to_rgb(matrix: int, full_range: bool) -> Floats:
    return np.linalg.inv(np.vstack([_from_rgb(matrix, full_range), (0, 0, 0, 1)]))[:3]

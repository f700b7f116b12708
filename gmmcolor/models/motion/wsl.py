"""Find what moves, with a wandering, stable and lost mixture for each pixel.

After Jepson, Fleet and El-Maraghi (2003), in color, and with several stable modes so that
foliage can sway. A pixel's color is explained by a stable mode, by the frame before
(wandering), or by nothing (lost). Colors run from 0 to 1.
"""

from types import EllipsisType

import numpy as np
from scipy import ndimage

from gmmcolor.arrays import Bools, Bytes, Floats, Ints
from gmmcolor.models.motion.resampling import translate
from gmmcolor.models.motion.translation import overlap

MODES = 3
HALF_LIFE = 100  # frames
LEAST_SD = 0.02
NEW_SD = 0.06
WANDERING_SD = 0.08
WANDERING_WEIGHT = 0.002
LOST_DENSITY = 0.05
SETTLED_WEIGHT = 0.1  # lighter modes are not background yet
RELUCTANCE = 0.3  # foreground is learned this much more slowly, so slow things stay foreground
BACKGROUND_DENSITY = 0.2
WINDOW = 1 / 27  # of the frame's width: the vote that cleans the mask
SPECK_FRAMES = 30  # over which specks are remembered
QUIET = 0.001  # the share of pixels that may be specks
MARGIN = 0.12  # of the frame: how far the camera may shake before the canvas is moved
STILL_WITHIN = 0.3  # pixels
BAND_PIXELS = 20_000  # worked on at once, to stay in the CPU's cache

Region = tuple[EllipsisType, slice, slice]
_GAUSSIAN = np.float32((2 * np.pi) ** -1.5)


class Background:
    """The mixtures of a canvas that is a little larger than the frame."""

    def __init__(self, height: int, width: int) -> None:
        self._size = height, width
        self._margin = np.ceil(MARGIN * np.array([width, height])).astype(int)
        shape = (height + 2 * self._margin[1], width + 2 * self._margin[0])
        self._anchor = np.zeros(2, int)
        self._weights = np.zeros((MODES, *shape), np.float32)
        self._variances = np.full((MODES, *shape), NEW_SD**2, np.float32)
        self._means = np.zeros((MODES, 3, *shape), np.float32)
        self._previous = np.zeros((3, *shape), np.float32)
        self._ages = np.zeros(shape, np.float32)
        self._light = 1.0  # of the latest frame, relative to the canvas

    def update(self, rgb: Bytes, shift: Floats) -> Bools:
        """Learn from a frame, and say which of its pixels are not background."""
        whole = np.rint(shift).astype(int)
        if np.abs(shift).max() > STILL_WITHIN:
            rgb = translate(rgb, whole - shift)
        if (np.abs(whole - self._anchor) > self._margin).any():
            self._move_canvas(whole)
        left, top = self._margin - (whole - self._anchor)
        height, width = self._size
        columns = slice(left, left + width)
        colors = np.moveaxis(rgb, 2, 0).astype(np.float32, order="C")
        self._follow_light(
            colors[:, ::8, ::8] / 255, np.s_[..., top : top + height : 8, left : left + width : 8]
        )
        colors *= np.float32(1 / (255 * self._light))
        moving, step = np.empty(self._size, bool), max(BAND_PIXELS // width, 1)
        for row in range(0, height, step):
            band = np.s_[..., top + row : top + min(row + step, height), columns]
            moving[row : row + step] = self._update_band(colors[:, row : row + step], band)
        return moving

    def picture(self) -> Bytes:
        """The heaviest mode of each pixel, in the middle of the canvas."""
        (left, top), (height, width) = self._margin, self._size
        colors = self._main_colors(np.s_[..., top : top + height, left : left + width])
        return np.rint(np.moveaxis(colors, 0, 2) * self._light * 255).clip(0, 255).astype(np.uint8)

    def _main_colors(self, where: Region) -> Floats:
        heaviest = self._weights[where].argmax(axis=0)
        return np.take_along_axis(self._means[where], heaviest[None, None], axis=0)[0]

    def _follow_light(self, colors: Floats, where: Region) -> None:
        known = self._main_colors(where).sum(axis=0)
        usable = known > 0.15
        if usable.any():
            self._light = float(np.median(colors.sum(axis=0)[usable] / known[usable]).clip(0.2, 5))

    def _update_band(self, colors: Floats, band: Region) -> Bools:
        weights, variances, means = self._weights[band], self._variances[band], self._means[band]
        previous, ages = self._previous[band], self._ages[band]
        differences = colors - means
        squares = np.einsum("mchw,mchw->mhw", differences, differences)
        stable = weights * _density(squares, variances)
        moving = (stable * (weights > SETTLED_WEIGHT)).sum(axis=0) < BACKGROUND_DENSITY
        moving &= ages > 0

        step = colors - previous
        wandering = _density(np.einsum("chw,chw->hw", step, step), np.float32(WANDERING_SD**2))
        unstable = np.float32(WANDERING_WEIGHT) * wandering + np.float32(LOST_DENSITY)
        total = stable.sum(axis=0) + unstable
        ages += 1
        rate = np.maximum(0.5 / ages, np.float32(1 - 2 ** (-1 / HALF_LIFE)))
        rate *= 1 - np.float32(RELUCTANCE) * moving
        learned = stable * (rate / total)
        weights *= 1 - rate
        weights += learned + np.float32(1e-12)
        gains = learned / weights
        differences *= gains[:, None]
        means += differences
        spread = (1 - gains) * (variances + gains * squares / 3)
        np.clip(spread, LEAST_SD**2, 1, out=variances)
        previous[:] = colors

        # Where no stable mode owns the color, it replaces the lightest.
        y, x = np.divmod(np.flatnonzero(unstable > total / 2), total.shape[1])
        lightest = weights[:, y, x].argmin(axis=0)
        weights[lightest, y, x], variances[lightest, y, x] = rate[y, x], NEW_SD**2
        means[lightest, :, y, x] = colors[:, y, x].T
        return moving

    def _move_canvas(self, whole: Ints) -> None:
        move = whole - self._anchor
        old, new = (overlap(self._ages.shape, sign * move) for sign in (1, -1))
        for planes in (self._weights, self._variances, self._means, self._previous, self._ages):
            kept = planes[..., *old].copy()
            planes[:] = NEW_SD**2 if planes is self._variances else 0
            planes[..., *new] = kept
        self._anchor = whole


class Cleaner:
    """Turns raw masks into votes; above one half, a pixel is foreground.

    A wide vote fills holes and removes foliage. Where no specks have been seen, a small thing
    needs no such support.
    """

    def __init__(self) -> None:
        self._specks: Floats | float = 0.0
        self._frames = 0

    def votes(self, moving: Bools) -> Floats:
        raw = moving.astype(np.float32)
        window = max(2 * round(WINDOW * moving.shape[1] / 2 - 0.5) + 1, 3)
        wide, narrow = (ndimage.uniform_filter(raw, size) for size in (window, 3))
        self._frames += 1
        self._specks += (raw * (narrow < 0.4) - self._specks) / min(self._frames, SPECK_FRAMES)
        quiet = ndimage.uniform_filter(self._specks, 2 * window + 1) < QUIET
        return np.maximum(wide, narrow * quiet)


def _density(squares: Floats, variances: Floats | np.float32) -> Floats:
    precisions = 1 / variances
    exponents = (squares * precisions).clip(0, 60)
    exponents *= np.float32(-0.5)
    return np.exp(exponents) * (_GAUSSIAN * precisions * np.sqrt(precisions))

"""Find what moves, with a wandering, stable and lost mixture for each pixel.

After Jepson, Fleet and El-Maraghi (2003), in color, and with several stable modes so that
foliage can sway. A pixel's color is explained by a stable mode, by the frame before
(wandering), or by nothing (lost). Colors run from 0 to 1.
"""

import math
from types import EllipsisType

import numpy as np

from gmmcolor.arrays import Bools, Bytes, Floats, slices
from gmmcolor.models.motion.light import CELL, follow_light
from gmmcolor.models.motion.warping import coverage, pull
from gmmcolor.models.similarity import Similarity, middle
from gmmcolor.opencv import cv2

MODES = 3
HALF_LIFE = 100  # frames
LEAST_SD = 0.02
NEW_SD = 0.06
WANDERING_SD = 0.08
WANDERING_WEIGHT = 0.002
LOST_DENSITY = 0.05
SETTLED_WEIGHT = 0.1  # lighter modes are not background yet
RELUCTANCE = 0.3  # foreground is learned this much more slowly, so slow things stay foreground
BACKGROUND_DENSITY = 0.4
WINDOW = 1 / 27  # of the frame's width: the vote that cleans the mask
SPECK_FRAMES = 30  # over which specks are remembered
QUIET = 0.001  # the share of pixels that may be specks
# Where more pixels than this are specks, as in foliage, a thing must fill this much of a window
# twice as wide. The corner of a large one fills over a quarter.
RESTLESS, LEAST_BACKING = 0.03, 0.33
MARGIN = 0.12  # of the frame: how far the camera may shake before the canvas is moved
STILL_WITHIN = 0.3  # pixels
YOUNG_FRAMES, STRIDE = 30, 2  # after so many frames, only every other one is learned from
BAND_PIXELS = 20_000  # worked on at once, to stay in the CPU's cache

Region = tuple[EllipsisType, slice, slice]
_GAUSSIAN = np.float32((2 * np.pi) ** -1.5)


class Background:
    """The mixtures of a canvas that is a little larger than the frame, and the light on it."""

    def __init__(self, height: int, width: int) -> None:
        self._size = height, width
        self._margins = [CELL * math.ceil(MARGIN * length / CELL) for length in self._size]
        shape = (height + 2 * self._margins[0], width + 2 * self._margins[1])
        self._anchor = Similarity()  # the motion of a frame that lies in the canvas's middle
        self._weights = np.zeros((MODES, *shape), np.float32)
        self._variances = np.full((MODES, *shape), NEW_SD**2, np.float32)
        self._means = np.zeros((MODES, 3, *shape), np.float32)
        self._previous = np.zeros((3, *shape), np.float32)
        self._ages = np.zeros(shape, np.float32)
        self._light = np.ones([-(-length // CELL) for length in shape], np.float32)
        self._frames = 0
        self._known: tuple[Region, Floats] | None = None  # the main colors of a window's cells

    def update(self, rgb: Bytes, motion: Similarity) -> Bytes:
        """Learn from a frame, and mark with 255 those of its pixels that are not background."""
        move = motion @ self._anchor.inverse
        if move.travel(self._size) <= STILL_WITHIN:
            return self._update(rgb, self._middle, None)
        window = self._window(move)
        if window is None:
            self._move_canvas(move)
            self._anchor = motion
            return self._update(rgb, self._middle, None)
        _, rows, columns = window
        shape = (rows.stop - rows.start, columns.stop - columns.start)
        center = complex(columns.start, rows.start) + middle(shape) - middle(self._ages.shape)
        move = move @ Similarity(shift=center)
        seen = coverage(self._size, move, shape) > 0
        moving = self._update(pull(rgb, move, shape, sharp=True), window, seen)
        return pull(moving, move.inverse, self._size)

    def picture(self) -> Bytes:
        """The heaviest mode of each pixel, in the middle of the canvas, in the latest light."""
        light = cv2.resize(self._light, None, fx=CELL, fy=CELL)[self._middle]
        colors = np.moveaxis(self._main_colors(self._middle) * light, 0, 2)
        return np.rint(colors * 255).clip(0, 255).astype(np.uint8)

    @property
    def _middle(self) -> Region:
        (top, left), (height, width) = self._margins, self._size
        return np.s_[..., top : top + height, left : left + width]

    def _window(self, move: Similarity) -> Region | None:
        """The whole cells of the canvas that a frame touches, unless it is over the edge."""
        half = middle(self._size)
        corners = move.inverse(np.array([half, -half, half.conjugate(), -half.conjugate()]))
        corners += middle(self._ages.shape)
        spans = []
        for own, length in zip((corners.imag, corners.real), self._ages.shape, strict=True):
            start, stop = round(own.min()), round(own.max()) + 1
            if start < 0 or stop > length or abs(move.scale - 1) > 2 * MARGIN:
                return None
            spans.append(slice(start // CELL * CELL, min(-(-stop // CELL) * CELL, length)))
        return ..., spans[0], spans[1]

    def _main_colors(self, where: Region) -> Floats:
        heaviest = self._weights[where].argmax(axis=0)
        return np.take_along_axis(self._means[where], heaviest[None, None], axis=0)[0]

    def _relit(self, rgb: Bytes, window: Region) -> Floats:
        """A window's colors (3, H, W), as they would be in the canvas's own light."""
        _, rows, columns = window
        cells = np.s_[..., rows.start : rows.stop : CELL, columns.start : columns.stop : CELL]
        if (
            self._known is None
            or self._known[0] != cells
            or self._frames < YOUNG_FRAMES
            or self._frames % 8 == 0
        ):
            self._known = cells, cv2.merge(list(self._main_colors(cells)))
        known = self._known[1]
        light = self._light[rows.start // CELL :, columns.start // CELL :]
        light = light[: len(known), : known.shape[1]]
        light[:] = follow_light(light, rgb[::CELL, ::CELL] / np.float32(255), known)
        colors = np.array(cv2.split(rgb), np.float32)
        colors *= cv2.resize(1 / (255 * light), rgb.shape[1::-1])
        return colors

    def _update(self, rgb: Bytes, window: Region, seen: Bools | None) -> Bytes:
        _, rows, columns = window
        colors = self._relit(rgb, window)
        stride = 1 if self._frames < YOUNG_FRAMES else STRIDE
        frames = 0 if self._frames % stride else stride
        self._frames += 1
        moving = np.empty(rgb.shape[:2], bool)
        for own in slices(len(rgb), max(BAND_PIXELS // rgb.shape[1], 1)):
            band = np.s_[..., rows.start + own.start : rows.start + own.stop, columns]
            moving[own] = self._update_band(
                colors[:, own], band, frames, None if seen is None else seen[own]
            )
        return moving.view(np.uint8) * np.uint8(255)

    def _update_band(self, colors: Floats, band: Region, frames: int, seen: Bools | None) -> Bools:
        """Which pixels move. They are learned as so many `frames` would be."""
        weights, variances, means = self._weights[band], self._variances[band], self._means[band]
        previous, ages = self._previous[band], self._ages[band]
        differences = colors - means
        squares = np.einsum("mchw,mchw->mhw", differences, differences)
        stable = weights * _density(squares, variances)
        moving = (stable * (weights > SETTLED_WEIGHT)).sum(axis=0) < BACKGROUND_DENSITY
        moving &= ages > 0
        if not frames:
            previous[:] = colors
            return moving

        step = colors - previous
        wandering = _density(np.einsum("chw,chw->hw", step, step), np.float32(WANDERING_SD**2))
        unstable = np.float32(WANDERING_WEIGHT) * wandering + np.float32(LOST_DENSITY)
        total = stable.sum(axis=0) + unstable
        rate = np.maximum(0.5 / (ages + frames), np.float32(1 - 2 ** (-1 / HALF_LIFE)))
        rate *= frames - np.float32(frames * RELUCTANCE) * moving
        is_new = unstable > total / 2
        if seen is not None:
            rate *= seen
            is_new &= seen
        ages += frames if seen is None else seen * np.float32(frames)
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
        y, x = np.divmod(np.flatnonzero(is_new), total.shape[1])
        lightest = weights[:, y, x].argmin(axis=0)
        weights[lightest, y, x], variances[lightest, y, x] = rate[y, x], NEW_SD**2
        means[lightest, :, y, x] = colors[:, y, x].T
        return moving

    def _move_canvas(self, move: Similarity) -> None:
        shape, back = self._ages.shape, move.inverse
        matrix, flags = back.matrix(shape, shape), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        for planes in (self._weights, self._variances, self._means, self._previous, self._ages):
            blank = NEW_SD**2 if planes is self._variances else 0
            for plane in planes.reshape(-1, *shape):
                plane[:] = cv2.warpAffine(
                    plane, matrix, shape[::-1], None, flags, borderValue=blank
                )
        self._light, self._known = pull(self._light, back.enlarged(1 / CELL)), None


class Cleaner:
    """Turns raw masks into votes; above 127, a pixel is foreground.

    A wide vote fills holes and removes foliage. Where no specks have been seen, a small thing
    needs no such support.
    """

    def __init__(self) -> None:
        self._specks: Floats | None = None
        self._frames = 0

    def votes(self, moving: Bytes) -> Bytes:
        window = max(2 * round(WINDOW * moving.shape[1] / 2 - 0.5) + 1, 3)
        wide, narrow = (cv2.blur(moving, (size, size)) for size in (window, 3))
        if self._specks is None:
            self._specks = np.zeros(moving.shape, np.float32)
        self._frames += 1
        specks = moving & cv2.compare(narrow, 0.4 * 255, cv2.CMP_LT)
        cv2.accumulateWeighted(specks, self._specks, 1 / min(self._frames, SPECK_FRAMES))
        nearby = cv2.blur(self._specks, (2 * window + 1,) * 2)
        broad = cv2.blur(moving, (2 * window + 1,) * 2)
        is_backed = cv2.compare(broad, LEAST_BACKING * 255, cv2.CMP_GT)
        wide &= is_backed | cv2.compare(nearby, RESTLESS * 255, cv2.CMP_LT)
        return cv2.max(wide, narrow & cv2.compare(nearby, QUIET * 255, cv2.CMP_LT))


def _density(squares: Floats, variances: Floats | np.float32) -> Floats:
    precisions = 1 / variances
    exponents = (squares * precisions).clip(0, 60)
    exponents *= np.float32(-0.5)
    return np.exp(exponents) * (_GAUSSIAN * precisions * np.sqrt(precisions))

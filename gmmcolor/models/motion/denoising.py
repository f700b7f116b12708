"""Average aligned frames wherever nothing moves. Moving things keep their own pixels.

A frame is its planes: one of RGB, or luma and two of chroma. All work is on bytes, for speed.
"""

import math
from collections.abc import Sequence
from threading import Lock

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.models.context import OrderedMap
from gmmcolor.models.motion.warping import coverage, is_whole, pull
from gmmcolor.models.similarity import Pitch, Shape, Similarity, middle
from gmmcolor.opencv import cv2

WINDOW = 5
MEDIAN_FRAMES = 11
# Larger frames seldom have detail at every pixel. They are warped bilinearly, at a third of the
# cost, and the average is sharpened by as much as that blurs it: a variance of 1/6 each way.
BICUBIC_PIXELS, BILINEAR_BLUR = 1_000_000, 1 / 3
LIGHT_SAMPLES = 3000  # pixels that judge a frame's overall light
NOISE_ROWS = 150  # that judge the noise
# Stretches of so many pixels, this far down among all, have noise this many times below the usual.
QUIET_PIXELS, QUIET_SHARE, QUIET_GAIN = 32, 0.05, 1.4
STEPS_PER_SD = 16  # residuals are kept as bytes around 128
MOST_CLUMPING = 2.5  # compression clumps noise; more than this is taken for change

Planes = tuple[Bytes, ...]


class Average:
    """The still part of frames that show one view, with these motions (T,)."""

    def __init__(
        self, frames: Sequence[Planes], pitches: list[Pitch], motions: Similarity, map: OrderedMap
    ) -> None:
        self._pitches, self._means = pitches, []
        shape = frames[0][0].shape
        self._is_bicubic = shape[0] * shape[1] <= BICUBIC_PIXELS
        if len(frames) < 3:
            return
        self._origin, self._shapes = _canvas(frames[0], pitches, motions)
        chosen = np.unique(np.linspace(0, len(frames) - 1, MEDIAN_FRAMES).round().astype(int))
        layers = dict(
            zip(chosen, map(lambda t: self._laid(frames[t], motions[t]), list(chosen)), strict=True)
        )
        rough, self._noises = [], []
        for plane, raw in enumerate(frames[len(frames) // 2]):
            own = [layer[plane] for layer in layers.values()]
            rough.append(_median(own))
            self._noises.append(_Noise(raw, own, rough[-1]))
        totals = [np.zeros(plane.shape, np.uint16) for plane in rough]  # 64 frames fit
        counts, adding = [np.zeros(shape, np.uint8) for shape in self._shapes], Lock()

        def add(t: int) -> None:
            aligned, seen = zip(
                *(layers.pop(t, None) or self._laid(frames[t], motions[t])), strict=True
            )
            lights, beliefs = self._compare(aligned, rough, seen, 1.1)
            for plane, pixels in enumerate(aligned):
                still = cv2.bitwise_and(cv2.compare(beliefs[plane], 64, cv2.CMP_LT), seen[plane])
                relit = _brightened(pixels, -lights[plane])
                kept = cv2.copyTo(relit, still)
                with adding:  # whole numbers, so their order does not matter
                    np.add(totals[plane], kept, out=totals[plane])
                    np.add(counts[plane], still & 1, out=counts[plane])

        list(map(add, range(len(frames))))
        for total, count, first in zip(totals, counts, rough, strict=True):
            mean = cv2.divide(total, _spread(count, first), dtype=cv2.CV_8U)
            self._means.append(cv2.copyTo(mean, count, first))
        if not self._is_bicubic:
            moves = (motions[t] @ self._origin for t in range(len(frames)))
            whole = [is_whole(m.matrix(self._shapes[0], shape, pitches[0]), shape) for m in moves]
            blur = BILINEAR_BLUR * (1 - np.mean(whole))
            kernel = np.array([-blur / 2, 1 + blur, -blur / 2])
            self._means[0] = cv2.sepFilter2D(self._means[0], -1, kernel, kernel)

    def restore(self, frame: Planes, motion: Similarity) -> Planes:
        if not self._means:
            return frame
        back = (motion @ self._origin).inverse
        stills = [
            pull(mean, back, plane.shape, pitch, self._is_bicubic and pitch[1] == 1)
            for mean, plane, pitch in zip(self._means, frame, self._pitches, strict=True)
        ]
        lights, beliefs = self._compare(frame, stills, [None] * len(frame), 1)
        restored = []
        for plane, still, light, belief in zip(frame, stills, lights, beliefs, strict=True):
            moving = _spread(belief, plane)
            averaged = cv2.multiply(_brightened(still, light), ~moving, scale=1 / 255)
            restored.append(cv2.add(averaged, cv2.multiply(plane, moving, scale=1 / 255)))
        return tuple(restored)

    def _laid(self, frame: Planes, motion: Similarity) -> list[tuple[Bytes, Bytes]]:
        """Each plane on its canvas, and the mask of where it lies."""
        move = motion @ self._origin
        return [
            (
                pull(plane, move, shape, pitch, self._is_bicubic and pitch[1] == 1),
                coverage(plane.shape, move, shape, pitch),
            )
            for plane, shape, pitch in zip(frame, self._shapes, self._pitches, strict=True)
        ]

    def _compare(
        self,
        frame: Sequence[Bytes],
        stills: Sequence[Bytes],
        seen: Sequence[Bytes | None],
        slack: float,
    ) -> tuple[list[Floats], list[Bytes]]:
        """For each plane: its overall change of light, and the belief that any plane moves."""
        lights = list(map(_light, frame, stills, seen))
        beliefs = [
            noise.belief_in_motion(_brightened(plane, -light), still, slack)
            for noise, plane, still, light in zip(self._noises, frame, stills, lights, strict=True)
        ]
        if len(beliefs) > 1:
            luma, chroma = beliefs[0], cv2.max(*beliefs[1:])
            luma = cv2.max(luma, cv2.resize(chroma, luma.shape[::-1]))
            chroma = cv2.resize(luma, chroma.shape[::-1])
            beliefs = [luma, chroma, chroma]
        return lights, beliefs


class _Noise:
    """One plane's noise: from frame to frame, unless that is more than its grain accounts for."""

    def __init__(self, raw: Bytes, layers: list[tuple[Bytes, Bytes]], rough: Bytes) -> None:
        tops = np.linspace(0, max(len(raw) - WINDOW, 0), min(len(raw), NOISE_ROWS) // WINDOW + 1)
        rows = (tops.astype(int)[:, None] + np.arange(WINDOW)).clip(0, len(raw) - 1)
        grain = np.diff(np.diff(raw[rows].astype(np.float32), 2, axis=1), 2, axis=2) / 6
        singles, windows = [], []
        for pixels, seen in layers[::3]:
            change = pixels[rows].astype(np.float32) - rough[rows]
            inside = seen[rows[:, 0]] > 0
            change -= _light(pixels, rough, seen)
            singles.append(change[:, 0][inside][::3])
            windows.append(cv2.blur(change.mean(axis=1), (WINDOW, 1))[inside][::3])
        temporal, clumped = (_quiet_sd(np.concatenate(own)) for own in (singles, windows))
        spatial = float(np.quantile(np.abs(grain[:, 0, ::2]), 0.683))
        self._sd = max(min(max(temporal, spatial), 1.5 * spatial + 1), 0.5)
        self._clumping = np.clip(0.9 * WINDOW * clumped / self._sd, 1, MOST_CLUMPING)

    def belief_in_motion(self, plane: Bytes, still: Bytes, slack: float) -> Bytes:
        """(H, W), from 0 to 255. Two chi-squared tests over a window: for a patch of another
        color, and of another texture."""
        gain, channels = STEPS_PER_SD / (self._sd * slack), plane.size // math.prod(plane.shape[:2])
        residuals = cv2.addWeighted(plane, gain, still, -gain, 128)
        # As bytes: 4 times the drift's statistic for a channel, and 12 times the energy's.
        drift = _squares(cv2.blur(residuals, (WINDOW, WINDOW)), 4 * (WINDOW / self._clumping) ** 2)
        energy, spread = cv2.blur(_squares(residuals, 12), (3, 3)), math.sqrt(2 / (9 * channels))
        by_drift = _ramp(drift, 4 * (12 + 2 * channels) / channels, 4 * 14 / channels)
        return cv2.max(by_drift, _ramp(energy, 12 * (1 + 4 * spread), 12 * 3 * spread))


def _canvas(
    frame: Planes, pitches: list[Pitch], motions: Similarity
) -> tuple[Similarity, list[Shape]]:
    """The motion from a canvas that holds every frame to the scene, and each plane's shape on it.

    The first frame lies on whole pixels, so that whole-pixel motion needs no interpolation.
    """
    across, down = pitches[0]
    half = middle(frame[0].shape)
    corners = np.array([[-1 - 1j], [-1 + 1j], [1 - 1j], [1 + 1j]])
    corners = corners.real * half.real * across + 1j * corners.imag * half.imag * down
    reached = (motions[0] @ motions.inverse)(corners)
    ends = np.array([[x.min(), x.max()] for x in (reached.real / across, reached.imag / down)])
    margins = 4 * np.ceil((ends * (-1, 1) - [[half.real], [half.imag]]).clip(0) / 4 - 0.01)
    (left, right), (top, bottom) = margins
    origin = Similarity(shift=complex((right - left) * across, (bottom - top) * down) / 2)
    shapes: list[Shape] = [
        (
            plane.shape[0] + round((top + bottom) * down / pitch[1]),
            plane.shape[1] + round((left + right) * across / pitch[0]),
        )
        for plane, pitch in zip(frame, pitches, strict=True)
    ]
    return motions[0].inverse @ origin, shapes


def _median(layers: list[tuple[Bytes, Bytes]]) -> Bytes:
    """Of the layers that hold each pixel. Where none does, an edge repeats."""
    result = layers[0][0].copy()
    for top in range(0, len(result), 64):  # strips stay in the cache
        rows = slice(top, top + 64)
        masks = [_spread(seen[rows], result) for _, seen in layers]
        # What a layer misses sorts last.
        stack = np.array([pixels[rows] | ~m for (pixels, _), m in zip(layers, masks, strict=True)])
        for turn in range(len(stack)):  # an odd-even sort of whole layers, far quicker than np.sort
            low, high = stack[turn % 2 : -1 : 2], stack[turn % 2 + 1 :: 2]
            low[:], high[:] = np.minimum(low, high), np.maximum(low, high)
        counts = sum(mask & 1 for mask in masks)
        for rank in range(len(stack) // 2 + 1):
            cv2.copyTo(stack[rank], np.uint8(counts >= max(2 * rank, 1)), result[rows])
    return result


def _light(plane: Bytes, still: Bytes, seen: Bytes | None) -> Floats:
    """The median difference in each channel."""
    step = math.isqrt(math.prod(plane.shape[:2]) // LIGHT_SAMPLES) + 1
    changes = plane[::step, ::step].astype(np.int16) - still[::step, ::step]
    changes = changes.reshape(math.prod(changes.shape[:2]), -1)
    if seen is not None and seen[::step, ::step].any():
        changes = changes[seen[::step, ::step].ravel() > 0]
    light = np.sort(changes, axis=0)[len(changes) // 2]
    error = 1.25 * changes.std(axis=0) / math.sqrt(len(changes))
    return np.where(np.abs(light) > 2 * error, light, 0).astype(np.float64)


def _brightened(plane: Bytes, light: Floats) -> Bytes:
    return cv2.add(plane, (*light, 0, 0, 0)[:4]) if light.any() else plane


def _squares(residuals: Bytes, gain: float) -> Bytes:
    """(H, W): `gain` times the channels' mean square, in standard deviations."""
    sizes = cv2.absdiff(residuals, (128,) * 4)
    squares = cv2.multiply(sizes, sizes, scale=gain / STEPS_PER_SD**2)
    return cv2.transform(squares, np.full((1, 3), 1 / 3)) if squares.ndim == 3 else squares


def _ramp(values: Bytes, start: float, length: float) -> Bytes:
    return cv2.addWeighted(values, 255 / length, values, 0, -255 * start / length)


def _spread(values: Bytes, like: Bytes) -> Bytes:
    return cv2.merge([values] * 3) if like.ndim == 3 else values


def _quiet_sd(changes: Floats) -> float:
    """From the quietest stretches, since most of a frame may move. Black bars do not count."""
    count = len(changes) // QUIET_PIXELS
    if not count:
        return 0.0
    sds = np.sqrt(np.square(changes[: count * QUIET_PIXELS].reshape(count, -1)).mean(axis=1))
    return QUIET_GAIN * float(np.quantile(sds[sds > 0], QUIET_SHARE)) if sds.any() else 0.0

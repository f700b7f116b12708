"""Average aligned frames wherever nothing moves. Moving things keep their own pixels."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.models.context import OrderedMap
from gmmcolor.models.motion.resampling import translate

WINDOW = 5
MEDIAN_FRAMES = 15
LIGHT_SAMPLES = 5000  # pixels that judge a frame's overall light


def denoise_frames(frames: Sequence[Bytes], shifts: Floats, map: OrderedMap) -> list[Bytes]:
    """Cleaner versions of frames (H, W, 3) that show one view, with these shifts (T, 2)."""
    if len(frames) < 3:
        return list(frames)
    height, width = frames[0].shape[:2]
    shifts = shifts - shifts[0]  # so that whole-pixel motion needs no resampling
    whole = np.rint(shifts).astype(int)
    corners = whole.max(axis=0) - whole
    windows = [np.s_[top : top + height, left : left + width] for left, top in corners]
    shape = (height + corners[:, 1].max(), width + corners[:, 0].max(), 3)
    fractions, each = shifts - whole, range(len(frames))
    aligned = list(map(lambda t: translate(frames[t], -fractions[t]), each))

    rough = _median(aligned, windows, shape)
    noise = _noise_level(frames, aligned, rough, windows)
    totals, weights = np.zeros((3, *shape[:2]), np.float32), np.zeros(shape[:2], np.float32)
    compared = map(lambda t: _compare(aligned[t], rough[windows[t]], noise * 1.1), each)
    for window, (residuals, moving) in zip(windows, compared, strict=True):
        totals[:, *window] += residuals * (1 - moving)
        weights[window] += 1 - moving
    background = _changed(rough, totals / np.maximum(weights, 1e-3))

    def restore(t: int) -> Bytes:
        residuals, moving = _compare(
            frames[t], translate(background[windows[t]], fractions[t]), noise
        )
        return _changed(frames[t], residuals * (moving - 1))

    return list(map(restore, each))


def _median(
    aligned: list[Bytes], windows: list[tuple[slice, slice]], shape: tuple[int, ...]
) -> Bytes:
    """A first background, from some of the frames. Edges that those miss come from the rest."""
    chosen = np.unique(np.linspace(0, len(aligned) - 1, MEDIAN_FRAMES).round().astype(int))
    result, seen = np.zeros(shape, np.uint8), np.zeros(shape[:2], np.uint8)
    for frame, window in zip(aligned, windows, strict=True):
        result[window] = frame
    stack = np.full((len(chosen), *shape), 255, np.uint8)  # what a frame misses sorts last
    for layer, t in zip(stack, chosen, strict=True):
        layer[windows[t]] = aligned[t]
        seen[windows[t]] += 1
    for turn in range(len(stack)):  # an odd-even sort of whole layers, far quicker than np.sort
        low, high = stack[turn % 2 : -1 : 2], stack[turn % 2 + 1 :: 2]
        low[:], high[:] = np.minimum(low, high), np.maximum(low, high)
    for count in np.unique(seen[seen > 0]):
        np.copyto(result, stack[count // 2], where=(seen == count)[..., None])
    return result


def _noise_level(
    frames: Sequence[Bytes], aligned: list[Bytes], rough: Bytes, windows: list[tuple[slice, slice]]
) -> float:
    """From frame to frame, unless that is more than the grain within a frame can account for."""
    picks = range(0, len(frames), max(len(frames) // 5, 1))
    changes = [aligned[t][::3, ::3].astype(np.int16) - rough[windows[t]][::3, ::3] for t in picks]
    middle = frames[len(frames) // 2].astype(np.int16)
    grain = np.diff(np.diff(middle, 2, axis=0), 2, axis=1)[::2, ::2] / 6
    temporal, spatial = (
        np.quantile(np.abs(x), 0.683) if np.size(x) else 0 for x in (changes, grain)
    )
    return float(max(min(max(temporal, spatial), 1.5 * spatial + 1), 0.5))


def _compare(frame: Bytes, background: Bytes, noise: float) -> tuple[Floats, Floats]:
    """Residuals (3, H, W) less any overall change of light, and the belief (H, W) in motion."""
    residuals = np.moveaxis(frame.astype(np.int16) - background, 2, 0).astype(np.float32, order="C")
    step = math.isqrt(residuals[0].size // LIGHT_SAMPLES) + 1
    residuals -= np.median(residuals[:, ::step, ::step], axis=(1, 2), keepdims=True)
    planes = residuals / np.float32(noise)
    # Two chi-squared tests over a window: for a patch of another color, and of another texture.
    drift = np.square(ndimage.uniform_filter(planes, WINDOW, axes=(1, 2))).sum(axis=0) * WINDOW**2
    energy = ndimage.uniform_filter(np.square(planes).mean(axis=0), 3)
    return residuals, np.maximum((drift - 18) / 14, (energy - 2.1) / 0.8).clip(0, 1)


def _changed(pixels: Bytes, changes: Floats) -> Bytes:
    """Pixels (H, W, 3) plus changes (3, H, W)."""
    result = np.empty(pixels.shape, np.uint8)
    for channel, change in enumerate(changes):
        result[..., channel] = np.rint(change + pixels[..., channel]).clip(0, 255)
    return result

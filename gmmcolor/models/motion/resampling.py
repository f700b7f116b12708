"""Move a picture by any fraction of a pixel, with a Lanczos filter in 16-bit integers.

That is several times as fast as Pillow's `resize`, which cannot know that all pixels move alike.
"""

import numpy as np

from gmmcolor.arrays import Bytes, Floats, slices

WHOLE_WITHIN = 0.03  # a shift this near to whole pixels is made without resampling
REACH = 3  # pixels on each side
BITS = 6  # of the filter's weights; with more, its overshoot would not fit
BLOCK = 1 << 17


def translate(pixels: Bytes, shift: Floats) -> Bytes:
    """Move the content (H, W, C) right and down. Edges repeat to fill what is uncovered."""
    height, width, channels = pixels.shape
    whole = np.rint(shift)
    across, down = fractions = np.where(np.abs(shift - whole) < WHOLE_WITHIN, 0, shift - whole)
    pad = REACH if fractions.any() else 0
    kept, margins = [], []
    for length, by in zip((height, width), whole[::-1], strict=True):
        by = int(np.clip(by, 1 - length, length - 1))
        before, after = pad + by, pad - by
        kept.append(slice(max(-before, 0), length + min(after, 0)))
        margins.append((max(before, 0), max(after, 0)))
    moved = np.ascontiguousarray(np.pad(pixels[*kept], [*margins, (0, 0)], mode="edge"))
    for fraction, stride in ((across, channels), (down, moved[0].size)) if pad else ():
        _filter(moved.reshape(-1), fraction, stride)
    return np.ascontiguousarray(moved[:height, :width])


def _filter(flat: Bytes, fraction: float, stride: int) -> None:
    """In place, along one axis. Each result lands REACH pixels before its own place."""
    offsets = np.arange(-REACH, REACH + 1) + fraction
    kernel = np.sinc(offsets) * np.sinc(offsets / REACH) * (np.abs(offsets) < REACH)
    running = np.rint(kernel.cumsum() / kernel.sum() * 2**BITS)  # so that the rounded ones add up
    weights = np.diff(running, prepend=0).astype(np.int16)
    for block in slices(len(flat) - 2 * REACH * stride, BLOCK):
        count = block.stop - block.start
        values = flat[block.start : block.stop + 2 * REACH * stride].astype(np.int16)
        total = np.full(count, 2**BITS // 2, np.int16)
        for tap in np.flatnonzero(weights):
            total += values[tap * stride :][:count] * weights[tap]
        total >>= BITS
        flat[block] = total.clip(np.int16(0), np.int16(255), out=total)

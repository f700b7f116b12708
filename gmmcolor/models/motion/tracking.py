"""Follow the camera from frame to frame, and decide where it should have pointed."""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.motion.translation import find_shift, overlap, sample

MEMORY = 20  # frames in the reference's running mean
WANDER = 0.15  # of the frame; past this, the reference is moved along with the camera
LEAST_MATCH = 0.2
LEAST_SUPPORT = 0.06
FADE = 0.1  # a change of brightness and contrast by more than this is followed at once
BAR_LEVEL = 20  # rows and columns at the edge that stay below this are black bars
SMOOTHING_SECONDS = 0.5
LEAST_PAN = 0.03  # of the frame


class Tracker:
    """Matches each working image to a running mean of the earlier ones, aligned.

    Unlike a chain of frame-to-frame shifts, that does not drift, and moving things fade from it.
    """

    def __init__(self, first: Floats) -> None:
        self._inside = _inside_bars(first)
        self._reference = first[self._inside].copy()
        self._counts = np.ones_like(self._reference)
        self._anchor: Floats = np.zeros(2)
        self._last: Floats = np.zeros(2)

    def recognizes(self, image: Floats) -> bool:
        return find_shift(image[self._inside], self._reference, self._last).match > 2 * LEAST_MATCH

    def follow(self, image: Floats) -> Floats:
        """This frame's shift from the first, in working pixels."""
        image = image[self._inside]
        self._follow_fade(image)
        shift, _, support = find_shift(image, self._reference, self._last)
        if support < LEAST_SUPPORT:  # nothing to hold on to, or only a thing that may be moving
            shift = self._last
            self._counts /= 2
        if (np.abs(shift) > WANDER * np.array(image.shape[::-1])).any():
            shift = self._move_reference(image, shift)
        region = overlap(image.shape, shift, 1)
        counts = self._counts[region]
        np.minimum(counts + 1, MEMORY, out=counts)
        self._reference[region] += (sample(image, region, shift) - self._reference[region]) / counts
        self._last = shift
        return self._anchor + shift

    def _follow_fade(self, image: Floats) -> None:
        now, before = image[::4, ::4], self._reference[::4, ::4]
        gain = (now.mean() + 1) / (before.mean() + 1)
        if gain > 2:  # the reference was too dark to be of use
            self._reference[:], self._counts[:] = image, 1
        elif abs(gain - 1) > FADE > abs((now.std() + 1) / (before.std() + 1) / gain - 1):
            self._reference *= gain
            self._counts /= 2

    def _move_reference(self, image: Floats, shift: Floats) -> Floats:
        whole = np.rint(shift)
        old, new = overlap(image.shape, whole), overlap(image.shape, -whole)
        reference, counts = image.copy(), np.zeros_like(image)
        reference[new], counts[new] = self._reference[old], self._counts[old]
        self._reference, self._counts = reference, counts
        self._anchor = self._anchor + whole
        return shift - whole


def _inside_bars(image: Floats) -> tuple[slice, ...]:
    """Black bars stay put when the camera moves, so they must not take part in the match."""
    spans = []
    for axis in (1, 0):
        lit = np.flatnonzero(image.max(axis=axis) > BAR_LEVEL)
        length = image.shape[1 - axis]
        barred = (
            len(lit) > max(length // 4, 24) and lit[0] > 0 and abs(length - lit[-1] - lit[0]) < 5
        )
        spans.append(slice(lit[0] + 4, lit[-1] - 3) if barred else slice(None))
    return tuple(spans)


def intended_path(shifts: Floats, size: tuple[int, int], fps: float) -> Floats:
    """The deliberate part of one shot's shifts (T, 2): a smooth pan, or a fixed point."""
    from scipy.linalg import solveh_banded

    fixed = np.broadcast_to(np.median(shifts, axis=0), shifts.shape)
    if len(shifts) < 5:
        return fixed
    # Whittaker's smoother charges for acceleration, so a steady pan passes to its very ends.
    stiffness = (SMOOTHING_SECONDS * fps) ** 4
    ones = np.ones(len(shifts) - 2)
    bands = stiffness * np.array(
        [np.convolve(ones, k) for k in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])]
    )
    bands[0] += 1
    smooth = solveh_banded(bands, shifts, lower=True)
    shake = (shifts - smooth).std(axis=0)
    least = np.maximum(2.5 * shake, np.minimum(LEAST_PAN * np.array(size), 8 * shake))
    return np.where(np.ptp(smooth, axis=0) > least, smooth, fixed)

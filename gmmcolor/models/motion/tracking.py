"""Follow the camera from frame to frame, and decide where it should have pointed."""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.motion.translation import find_shift, overlap, sample

MEMORY = 20  # frames in the reference's running mean
WANDER = 0.15  # of the frame; past this, the reference is moved along with the camera
LEAST_MATCH = 0.2
SMOOTHING_SECONDS = 0.5
LEAST_PAN = 0.03  # of the frame


class Tracker:
    """Matches each working image to a running mean of the earlier ones, aligned.

    Unlike a chain of frame-to-frame shifts, that does not drift, and moving things fade from it.
    """

    def __init__(self, first: Floats) -> None:
        self._reference, self._counts = first.copy(), np.ones_like(first)
        self._anchor: Floats = np.zeros(2)
        self._last: Floats = np.zeros(2)

    def recognizes(self, image: Floats) -> bool:
        return find_shift(image, self._reference, self._last)[1] > 2 * LEAST_MATCH

    def follow(self, image: Floats) -> Floats:
        """This frame's shift from the first, in working pixels."""
        shift, match = find_shift(image, self._reference, self._last)
        if match < LEAST_MATCH:  # nothing to hold on to: assume that the camera kept still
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

    def _move_reference(self, image: Floats, shift: Floats) -> Floats:
        whole = np.rint(shift)
        old, new = overlap(image.shape, whole), overlap(image.shape, -whole)
        reference, counts = image.copy(), np.zeros_like(image)
        reference[new], counts[new] = self._reference[old], self._counts[old]
        self._reference, self._counts = reference, counts
        self._anchor = self._anchor + whole
        return shift - whole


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

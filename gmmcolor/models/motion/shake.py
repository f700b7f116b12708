"""A second opinion on a shot's shake, from optical flow, which assumes no one motion of the camera.

Where things at many depths cross the view, no similarity fits, and to undo the fit would add shake.
"""

import numpy as np

from gmmcolor.arrays import Array, Bytes
from gmmcolor.models.similarity import Shape, Similarity, middle
from gmmcolor.opencv import cv2

ROWS, COLUMNS = 5, 7  # of points that are followed
POINTS = ROWS * COLUMNS
CLEAR_GAIN, NO_LOSS = 0.85, 1.05  # ratios of shake; between them is the flow's own error


def flow(before: Bytes, after: Bytes, expected: Similarity) -> Array:
    """How far each point moves (POINTS,), in heights of the frame.

    One that has no detail to follow moves as expected.
    """
    height, points = len(before), _points(before.shape)
    starts, ends = (
        (own + middle(before.shape)).astype(np.complex64).view(np.float32).reshape(-1, 2)
        for own in (points, expected(points))
    )
    guided = cv2.OPTFLOW_USE_INITIAL_FLOW
    ends, _, _ = cv2.calcOpticalFlowPyrLK(
        before, after, starts, ends, winSize=(16, 16), maxLevel=1, flags=guided
    )
    return (ends - starts).view(np.complex64).ravel() / height


def steadies(corrections: Similarity, flows: Array, shape: Shape) -> bool:
    """Whether these corrections (T,) clearly lessen a shot's shake, or else its drift.

    Its flows are (T - 1, POINTS).
    """
    if len(flows) < 2:
        return True
    points, shown, flows = _points(shape), corrections.inverse[:, None], flows * shape[0]
    corrected = shown[1:](points + flows) - shown[:-1](points)
    shake, shake_left = (_common_size(np.diff(own, axis=0)) for own in (flows, corrected))
    if shake_left <= CLEAR_GAIN * shake:
        return True
    drift, drift_left = (_common_size(own.cumsum(axis=0)) for own in (flows, corrected))
    return shake_left <= NO_LOSS * shake and drift_left < drift / 2


def _common_size(moves: Array) -> float:
    """The root mean square, over frames, of the size that three points in four reach.

    The camera moves them all. Things that move, and errors of the flow, move only some.
    """
    return float(np.sqrt(np.mean(np.quantile(np.abs(moves), 0.25, axis=1) ** 2)))


def _points(shape: Shape) -> Array:
    across, down = np.linspace(-0.4, 0.4, COLUMNS), np.linspace(-0.36, 0.36, ROWS)
    return (across * shape[1] + 1j * shape[0] * down[:, None]).ravel()

"""Where a camera pointed, and where it should have."""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.similarity import Shape, Similarity, middle

SMOOTHING_SECONDS = 0.8
LEAST_PAN = 0.03  # of the frame


def from_median(motions: Similarity) -> Similarity:
    """Motions (T,) measured from their median view instead."""
    return motions @ _motions(np.median(_bearings(motions), axis=0)).inverse


def corrections(motions: Similarity, shape: Shape, fps: float) -> Similarity:
    """For one shot (T,): each frame's motion from the view that the camera was meant to have.

    Pan, tilt, roll and zoom each get the plainest path that is near their smoothed one: fixed,
    or else steady, or else that smoothed path.
    """
    bearings = _bearings(from_median(motions))
    path = np.broadcast_to(np.median(bearings, axis=0), bearings.shape)
    if len(bearings) >= 5:
        smooth = _smoothed(bearings, SMOOTHING_SECONDS * fps)
        smooth += _smoothed(bearings - smooth, SMOOTHING_SECONDS * fps)  # so as not to cut corners
        shake = (bearings - smooth).std(axis=0)
        # A roll or zoom counts for as much as it moves the corners.
        sizes = np.array([shape[1], shape[0], *[min(shape[:2]) / abs(middle(shape)) * 2] * 2])
        least = np.maximum(2.5 * shake, np.minimum(LEAST_PAN * sizes, 8 * shake))
        times = np.arange(len(bearings))
        slope, start = np.polyfit(times, bearings, 1)
        steady = start + slope * times[:, None]
        moving = np.where(np.ptp(smooth - steady, axis=0) > least, smooth, steady)
        path = np.where(np.ptp(smooth, axis=0) > least, moving, path)
    return _motions(bearings) @ _motions(path).inverse


def _bearings(motions: Similarity) -> Floats:
    """(T, 4): the point of the scene in the middle of each frame, its roll, and its log zoom.

    Unlike a frame's shift, that point does not swing when the camera rolls far into a pan.
    """
    aim = motions.inverse.shift
    roll = np.unwrap(np.angle(motions.linear))
    return np.column_stack([aim.real, aim.imag, roll, np.log(motions.scale)])


def _motions(bearings: Floats) -> Similarity:
    right, down, roll, zoom = bearings.T
    linear = np.exp(zoom + 1j * roll)
    return Similarity(linear, -linear * (right + 1j * down))


def _smoothed(values: Floats, sd: float) -> Floats:
    """Local linear regression with Gaussian weights, so a steady pan passes to its very ends."""
    count, sd = len(values), max(sd, 1)
    reach = min(int(4 * sd), count)
    lags = np.arange(-reach, reach + 1)
    kernel = np.exp(-0.5 * (lags / sd) ** 2)

    def moment(series: Floats, power: int) -> Floats:
        return np.convolve(series, kernel * lags**power)[reach : reach + count]

    mass, first, second = (moment(np.ones(count), power) for power in range(3))
    fitted = [second * moment(series, 0) - first * moment(series, 1) for series in values.T]
    return np.transpose(fitted / (mass * second - first**2))

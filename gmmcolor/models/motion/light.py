"""How a scene's light changes: at once all over, or gradually in parts, as under a cloud."""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.opencv import cv2

CELL = 4  # pixels a side that share one sample of the light
DARK = 0.03  # a ratio of values below this is noise
REACH = 2.0  # cells: the standard deviation of the area for which a sample counts
NEAR = 0.06  # a log ratio this near to the expected one is the light's
EVEN = 0.035  # so is any other that varies less than this, over the channels and over texture
TEXTURE = 0.05  # the least spread of the background's log values that counts as such
RETURN = 0.01  # a frame: the pull of each part toward the overall light, where nothing is seen


def follow_light(light: Floats, colors: Floats, known: Floats) -> Floats:
    """The next gain (h, w) of each cell, from its last, its colors (h, w, 3) and its background.

    A thing that covers the background changes its hue or its texture. Light changes neither.
    """
    mean = np.full((1, 3), 1 / 3)
    logs = cv2.log(known + np.float32(DARK))
    ratios = cv2.log(colors / light[..., None] + np.float32(DARK)) - logs
    ratio, level = cv2.transform(ratios, mean), cv2.transform(logs, mean)
    usable = level > np.log(2.5 * DARK)
    if not usable.any():
        return light
    overall = float(np.sort(ratio[usable])[np.count_nonzero(usable) // 2])
    is_even = _spread(ratio, cv2.transform(ratios * ratios, mean)) < EVEN**2
    is_textured = _spread(level, level * level) > TEXTURE**2
    ratio -= overall
    trusted = (usable & ((np.abs(ratio) < NEAR) | (is_even & is_textured))).astype(np.float32)
    # A box filter turns some ripples over, and they would grow from frame to frame.
    sums, weights = (cv2.GaussianBlur(x, (0, 0), REACH) for x in (ratio * trusted, trusted))
    apart = cv2.log(light)
    apart -= cv2.mean(apart)[0]
    change = (sums - 0.2 * RETURN * apart) / (weights + 0.2)
    return (light * cv2.exp(change + overall)).clip(0.1, 10)


def _spread(means: Floats, squares: Floats) -> Floats:
    """The variance over each cell and its neighbors."""
    return cv2.blur(squares, (3, 3)) - np.square(cv2.blur(means, (3, 3)))

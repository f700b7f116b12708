"""Resample a video's pictures under a similarity, with OpenCV."""

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats
from gmmcolor.models.similarity import Pitch, Shape, Similarity
from gmmcolor.opencv import cv2

WHOLE_WITHIN = 0.04  # a move this near to whole pixels is made without interpolation


def pull(
    image: Array,
    motion: Similarity,
    shape: Shape | None = None,
    pitch: Pitch = (1, 1),
    sharp: bool = False,
) -> Array:
    """The reference's view of an image: image(motion(z)). Edges repeat to fill the rest.

    It is bilinear; or if `sharp`, bicubic, at three times the cost.
    """
    height, width = (shape or image.shape)[:2]
    matrix = motion.matrix((height, width), image.shape, pitch)
    kind = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    if is_whole(matrix, (height, width)):
        matrix, kind = np.rint(matrix), cv2.INTER_NEAREST
    flags = kind | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)


def is_whole(matrix: Floats, shape: Shape) -> bool:
    return bool((np.abs(matrix - np.rint(matrix)) @ (shape[1], shape[0], 1)).max() < WHOLE_WITHIN)


def pull_onto(target: Array, image: Array, motion: Similarity) -> Array:
    """Likewise, into `target`, which keeps its own values where the image has none."""
    seen = coverage(image.shape, motion, target.shape)
    return cv2.copyTo(pull(image, motion, target.shape), seen, target)


def coverage(image: Shape, motion: Similarity, shape: Shape, pitch: Pitch = (1, 1)) -> Bytes:
    """255 at each pixel of the reference that an image of this shape shows, and 0 elsewhere."""
    right, bottom = image[1] - 1, image[0] - 1
    corners = np.array([[0, 0, 1], [right, 0, 1], [right, bottom, 1], [0, bottom, 1]])
    outline = np.rint(corners @ motion.inverse.matrix(image, shape, pitch).T).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), outline, 255)


def sample(picture: Floats, points: Array) -> Floats:
    """Bilinear values at points (P, n), which are measured from the first pixel."""
    pairs = points.view(np.float32).reshape(*points.shape, 2)
    return cv2.remap(picture, pairs, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

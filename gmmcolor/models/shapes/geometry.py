"""Similarity transforms, thin-plate splines, and the region that a shape covers."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import ConvexHull

from gmmcolor.arrays import Array, Floats

MOST_LANDMARKS = 200
LEAST_SMOOTHING = 1e-9  # keeps a spline solvable where two landmarks coincide


@dataclass(frozen=True)
class Pose:
    """From the model's frame to a photo: z -> factor * z + center, after mirroring x if asked."""

    factor: complex
    center: complex
    mirrored: bool

    @classmethod
    def between(cls, mean: Array, shape: Array, mirrored: bool) -> "Pose":
        """The pose that leaves `shape` in the tangent plane of the centered `mean`."""
        base = mirror(mean) if mirrored else mean
        return cls(complex(np.vdot(base, shape) / np.vdot(base, base)), shape.mean(), mirrored)

    @property
    def size(self) -> float:
        return abs(self.factor)

    def apply(self, points: Array) -> Array:
        return self.factor * (mirror(points) if self.mirrored else points) + self.center

    def undo(self, points: Array) -> Array:
        own = (points - self.center) / self.factor
        return mirror(own) if self.mirrored else own


def mirror(points: Array) -> Array:
    return -points.conj()


def upside_down(points: Array, height: int) -> Array:
    """Between y that counts down and y that counts up, as readers of TPS do: height - y."""
    return points.conj() + 1j * height


def angle_between(first: Floats, second: Floats | float) -> Floats:
    return np.abs(np.angle(np.exp(1j * (first - second))))


def as_pairs(points: Array) -> Floats:
    """(..., 2): x and y."""
    return np.stack([points.real, points.imag], axis=-1)


def as_points(pairs: Floats) -> Array:
    return pairs[..., 0] + 1j * pairs[..., 1]


def span(shape: Array) -> float:
    """The largest distance between two landmarks."""
    return float(np.abs(shape[:, None] - shape).max())


def centroid_size(shape: Array) -> float:
    return float(np.linalg.norm(shape - shape.mean()))


def landmark_error(placed: Array, marked: Array) -> float:
    """The mean distance between the two, in percent of the marks' span."""
    return float(100 * np.abs(placed - marked).mean() / span(marked))


def is_flat(shape: Array) -> bool:
    """Whether the landmarks lie on one line, and so enclose nothing."""
    long, short = np.linalg.svd(as_pairs(shape - shape.mean()), compute_uv=False)
    return bool(short <= 1e-3 * long)


def spline_weights(shape: Array, points: Array, smoothing: float = LEAST_SMOOTHING) -> Floats:
    """B (..., L): the thin-plate spline that takes `shape` to s takes `points` to B s."""
    spline = RBFInterpolator(as_pairs(shape), np.eye(len(shape)), smoothing=smoothing)
    return spline(as_pairs(points.ravel())).reshape(*points.shape, -1)


def grid_around(shape: Array, step: float, margin: float) -> Array:
    """Points (H, W), `step` apart, over the shape's bounding box and a margin."""
    pairs = as_pairs(shape)
    low, high = pairs.min(axis=0), pairs.max(axis=0)
    counts = np.maximum(np.rint((high - low + 2 * margin) / step), 2)
    x, y = (
        middle + (np.arange(count) - (count - 1) / 2) * step
        for middle, count in zip((low + high) / 2, counts, strict=True)
    )
    return x + 1j * y[:, None]


def beyond_hull(shape: Array, points: Array) -> Floats:
    """How far each point lies past a side of the shape's convex hull; negative inside it."""
    distance = np.full(points.shape, -np.inf)
    for along_x, along_y, offset in ConvexHull(as_pairs(shape)).equations:
        distance = np.maximum(distance, along_x * points.real + along_y * points.imag + offset)
    return distance

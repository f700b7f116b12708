"""Lay specimens on the mean shape, by thin-plate splines."""

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from gmmcolor.arrays import Array, Bytes, slices
from gmmcolor.models.shapes.geometry import (
    as_pairs,
    beyond_hull,
    centroid_size,
    grid_around,
    spline_weights,
)

POINTS_AT_ONCE = 1 << 14


class Canvas:
    """Pixels over the mean shape's convex hull and a margin, `size` along the longer side."""

    def __init__(self, mean: Array, size: int, margin: float = 0) -> None:
        step = (np.ptp(as_pairs(mean), axis=0).max() + 2 * margin) / size
        grid = grid_around(mean, step, margin)
        self.landmarks = (mean - grid[0, 0]) / step
        beyond = beyond_hull(mean, grid)
        self.inside = beyond <= max(margin, beyond.min())  # even a sliver has a pixel
        points = grid[self.inside]
        self._weights = np.empty((len(points), len(mean)), np.float32)
        for block in slices(len(points), POINTS_AT_ONCE):
            self._weights[block] = spline_weights(mean, points[block])

    def sources(self, shape: Array) -> tuple[Array, float]:
        """Where in a photo the pixels inside come from, and about how far apart they are."""
        pairs = self._weights @ as_pairs(shape).astype(np.float32)
        return pairs.view(np.complex64)[:, 0], centroid_size(shape) / centroid_size(self.landmarks)

    def warp(self, photo: Image.Image, shape: Array) -> Bytes:
        """RGBA (H, W, 4), transparent outside the shape and wherever the photo is or ends."""
        points, spacing = self.sources(shape)
        pairs = as_pairs(points) + 0.5
        in_photo = ((pairs >= 0) & (pairs <= photo.size)).all(axis=1)
        low = np.floor(pairs.min(axis=0) - spacing).clip(0, np.subtract(photo.size, 1))
        high = np.ceil(pairs.max(axis=0) + spacing).clip(low + 1, photo.size)
        part = photo.crop((*low, *high))
        # Alpha is multiplied in, so that the color of transparent pixels does not bleed.
        part = part.convert("RGBa") if part.mode == "RGBA" else part
        size = np.ceil((high - low) / max(spacing, 1))
        pixels = np.asarray(part.resize((int(size[0]), int(size[1])), Image.Resampling.BOX))
        where = ((pairs - low) * size / (high - low) - 0.5).T[::-1]
        colors = np.full((len(points), 4), 255, np.uint8)
        for channel in range(pixels.shape[2]):
            plane = pixels[..., channel]
            colors[:, channel] = map_coordinates(plane, where, order=1, mode="nearest")
        colors[~in_photo] = 0
        warped = np.zeros((*self.inside.shape, 4), np.uint8)
        warped[self.inside] = colors
        image = Image.frombytes("RGBa", self.inside.shape[::-1], warped.tobytes())
        return np.asarray(image.convert("RGBA"))

"""The active shape model's search: each landmark slides to where its profile fits best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.pyramid import Pyramid

LENGTH = 13  # slopes in a profile
REACH = 3  # pixels either way that a landmark looks in one step
STEPS = 6
SHRINKAGE = 0.5  # of each profile's covariance towards a sphere, since photos are few
CANDIDATES = np.exp(1j * np.pi * np.arange(8) / 8)


@dataclass(frozen=True)
class Profiles:
    """Two profiles a landmark. Marks need not follow an outline, so there is no normal to take:
    one runs the way in which the marked photos agree most, and the other across it."""

    shapes: Shapes
    pixels: int  # across the span
    directions: Array  # (L,), in the model's frame
    means: Floats  # (L, 2, LENGTH)
    precisions: Floats  # (L, 2, LENGTH, LENGTH)

    @classmethod
    def of(
        cls, shapes: Shapes, pixels: int, photos: Sequence[Pyramid], marked: Array
    ) -> "Profiles":
        count = len(shapes.mean)
        every = np.tile(CANDIDATES, (count, 1))
        seen = np.array(
            [
                _profiles(shapes, pixels, photo, shape, every, 0)[:, :, 0]
                for photo, shape in zip(photos, marked, strict=True)
            ]
        )
        best = np.linalg.norm(seen.mean(axis=0), axis=2).argmax(axis=1)
        directions = CANDIDATES[best]
        across = (best + len(CANDIDATES) // 2) % len(CANDIDATES)
        seen = seen[:, np.arange(count)[:, None], np.stack([best, across], axis=1)]
        means = seen.mean(axis=0)
        covariances = np.einsum("nldi,nldj->ldij", seen - means, seen - means) / len(seen)
        sphere = np.einsum("ldii->ld", covariances)[..., None, None] / LENGTH + 1e-4
        shrunk = (1 - SHRINKAGE) * covariances + SHRINKAGE * sphere * np.eye(LENGTH)
        return cls(shapes, pixels, directions, means, np.linalg.inv(shrunk))

    def refine(self, photo: Pyramid, shape: Array, mirrored: bool) -> Array:
        """Move each landmark by its profiles' Mahalanobis distances, then ask the shape prior."""
        across = self.directions * np.where(self.directions.real > 1e-3, 1j, -1j)
        lines = np.stack([self.directions, across], axis=1)
        axes = np.stack([lines.real, lines.imag], axis=2)  # (L, 2 lines, xy)
        offsets = np.arange(-REACH, REACH + 1) / self.pixels
        for _ in range(STEPS):
            seen = _profiles(self.shapes, self.pixels, photo, shape, lines, REACH)
            misfit = seen - self.means[:, :, None]
            distances = ((misfit @ self.precisions) * misfit).sum(axis=3)
            chances = np.exp((distances.min(axis=2, keepdims=True) - distances) / 4)
            chances /= chances.sum(axis=2, keepdims=True)
            moves = chances @ offsets
            trust = 1 / (chances @ offsets**2 - moves**2 + 0.5 / self.pixels**2)
            blocks = np.einsum("ld,ldi,ldj->lij", trust, axes, axes)
            hessian = np.einsum("lm,lij->limj", np.eye(len(shape)), blocks)
            pull = np.einsum("ld,ldi->li", trust * moves, axes).ravel()
            shape = self.shapes.step(shape, mirrored, hessian.reshape(len(pull), -1), pull)
        return shape


def _profiles(
    shapes: Shapes, pixels: int, photo: Pyramid, shape: Array, lines: Array, reach: int
) -> Floats:
    """(L, lines, 2 reach + 1, LENGTH): normalized slopes of brightness, at each offset."""
    pose = shapes.pose(shape)
    along = np.arange(LENGTH + 2 * reach + 1) - LENGTH / 2 - reach
    strip = (along + 1j * np.array([[-1], [0], [1]])) / pixels  # three wide, against noise
    points = pose.apply(pose.undo(shape)[:, None, None, None] + lines[..., None, None] * strip)
    slopes = np.diff(photo.sample(points, pose.size / pixels).mean(axis=2))
    windows = sliding_window_view(slopes, LENGTH, axis=2)
    return windows / (np.linalg.norm(windows, axis=3, keepdims=True) + 2)

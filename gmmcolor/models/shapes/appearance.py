"""The active appearance model at one resolution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.shapes.geometry import as_pairs, beyond_hull, grid_around, spline_weights
from gmmcolor.models.shapes.orientations import BINS, CELL, cell_centers, orientations
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.pyramid import Pyramid
from gmmcolor.models.shapes.subspace import Subspace

RANK = 8  # at most; more modes explain misplacement away
STIFFNESS = 3e-4  # of the spline: a slip in one of two close marks should not fold the frame
DAMPING = 0.3  # slopes taken between cells are too shallow, so plain steps overshoot
SETTLED = 0.05  # pixels of the frame


class Resolution(NamedTuple):
    pixels: int  # across the span
    margin: float  # around the landmarks, in spans
    steps: int
    evidence: float  # what each number counts for: neighboring cells and bins repeat each other


class MeanFrame:
    """A grid over the mean shape, on which any specimen can be laid."""

    def __init__(self, shapes: Shapes, resolution: Resolution) -> None:
        self.shapes, self.resolution = shapes, resolution
        pixels, margin = resolution.pixels, resolution.margin
        grid = grid_around(shapes.mean, 1 / pixels, margin + 4 / pixels)
        self.centers = cell_centers(grid)
        self.inside = beyond_hull(shapes.mean, self.centers) <= margin
        self.length = BINS * int(self.inside.sum())
        self._cells = np.flatnonzero(self.inside)
        self.weights = spline_weights(shapes.mean, grid, STIFFNESS).astype(np.float32)

    def look(self, photo: Pyramid, shape: Array) -> Floats:
        """The orientations (D,) of a specimen, warped to the mean shape."""
        pairs = self.weights.reshape(-1, len(shape)) @ as_pairs(shape).astype(np.float32)
        points = pairs.view(np.complex64).reshape(self.weights.shape[:2])
        gray = photo.sample(points, self.shapes.pose(shape).size / self.resolution.pixels)
        return orientations(gray).reshape(BINS, -1).take(self._cells, axis=1).ravel()

    def spread(self, look: Floats) -> Floats:
        """A look as an image (BINS, h, w), with zero outside."""
        cells = np.zeros((BINS, *self.inside.shape), np.float32)
        cells[:, self.inside] = look.reshape(BINS, -1)
        return cells


@dataclass(frozen=True)
class Appearance:
    frame: MeanFrame
    space: Subspace

    @classmethod
    def of(cls, frame: MeanFrame, photos: Sequence[Pyramid], marked: Array) -> "Appearance":
        looks = np.array(list(map(frame.look, photos, marked)))
        return cls(frame, Subspace.of(looks, min(RANK, len(looks) // 3), 1e-4))

    def refine(self, photo: Pyramid, shape: Array, mirrored: bool) -> Array:
        """Project-out inverse-compositional steps (Matthews and Baker), with the shape prior.

        Each minimizes |look - mean + J d|^2 over the landmarks' move d, in the metric that
        discounts the ways in which looks vary. J is the mean's, so it is computed once.
        """
        shapes, resolution = self.frame.shapes, self.frame.resolution
        descent, hessian = self._linearized
        settled = SETTLED * shapes.pose(shape).size / resolution.pixels
        for _ in range(resolution.steps):
            pull = descent @ (self.space.mean - self.frame.look(photo, shape))
            shape, before = shapes.step(shape, mirrored, hessian, pull), shape
            if np.abs(shape - before).mean() < settled:
                break
        return shape

    def likeness(self, photo: Pyramid, shape: Array) -> float:
        """The correlation of a specimen's look with the mean look."""
        return correlation(self.frame.look(photo, shape), self.space.mean)

    @cached_property
    def _linearized(self) -> tuple[Floats, Floats]:
        """J' C^-1 (2L, D) and J' C^-1 J (2L, 2L)."""
        frame = self.frame
        mean = np.where(frame.inside, frame.spread(self.space.mean), np.nan)
        down, across = np.gradient(mean, CELL / frame.resolution.pixels, axis=(1, 2))
        slopes = np.nan_to_num(np.stack([across, down])[:, :, frame.inside])
        weights = cell_centers(frame.weights)[frame.inside]
        jacobian = (weights.T[:, None, None, :] * slopes).reshape(-1, frame.length)
        # Where specimens have little in common, their differences are patterns and not noise.
        common = float((self.space.mean**2).mean())
        trust = frame.resolution.evidence * common / (common + self.space.noise)
        descent = self.space.unexplained(jacobian) * (trust / self.space.noise)
        hessian = (descent @ jacobian.T).astype(np.float64) * (1 + DAMPING)
        return descent, hessian + np.eye(len(hessian))  # solvable even for a blank mean


def correlation(look: Floats, other: Floats) -> float:
    return float(look @ other / (np.linalg.norm(look) * np.linalg.norm(other) + 1e-9))

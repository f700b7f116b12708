"""Where an image can sit on its cluster's canvas: its shifts, poses, angles and scales."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.models.layout.windows import SlidingWindows, Windows
from gmmcolor.models.similarity import Similarity

MOVES = ("shift", "flip", "rotate", "angle", "zoom")
SEARCHED_SIDES = (16, 24)  # angles and scales are searched at half the size, within these
# Pixels that a step of that search moves the edge. Gauss-Newton closes half of this with ease.
SEARCH_STEP = 2.1
_QUARTER_TURNS = np.array([1, -1j, -1, 1j])


@dataclass(frozen=True)
class Geometry:
    """An image is a window on a canvas that is `shift` pixels larger on every side.

    Both are flat, in the order row, column, channel. A table's rows have no `side`, and do not
    move. Pose p is the canvas mirrored left to right if p >= 4, then turned p % 4 times
    counterclockwise. With an `angle` or a `zoom`, the window is also warped, and the canvas is
    large enough for that.
    """

    dimensions: int
    side: int = 0
    shift: int = 0
    flip: bool = False
    rotate: bool = False
    angle: float = 0.0  # degrees, either way
    zoom: float = 1.0  # from its inverse to itself

    @classmethod
    def of(cls, dimensions: int, side: int, moves: Any) -> "Geometry":
        """With the ranges that these options, or this stored model, give."""
        return cls(dimensions, side, *(getattr(moves, name) for name in MOVES))

    @property
    def warps(self) -> bool:
        return self.angle > 0 or self.zoom > 1

    @property
    def is_fixed(self) -> bool:
        """Whether an image has only one place."""
        return not self.warps and self.span * len(self.poses) == 1

    @property
    def span(self) -> int:
        """Offsets along each axis."""
        return 2 * self.shift + 1

    @property
    def canvas_side(self) -> int:
        if not self.warps:
            return self.side + 2 * self.shift
        turn = math.radians(min(self.angle, 45))
        reach = (self.side / 2 + self.shift) * self.zoom * (math.cos(turn) + math.sin(turn))
        return self.side + 2 * math.ceil(reach - self.side / 2 + 0.5)

    @property
    def canvas_length(self) -> int:
        return 3 * self.canvas_side**2 if self.side else self.dimensions

    @property
    def poses(self) -> list[int]:
        turns = range(4 if self.rotate and self.angle < 180 else 1)
        return [4 * mirrored + turn for mirrored in range(1 + self.flip) for turn in turns]

    @cached_property
    def searched(self) -> "Geometry":
        """The small windows in which warped canvases are searched."""
        side = min(max(self.side // 2, SEARCHED_SIDES[0]), SEARCHED_SIDES[1], self.side)
        return Geometry(3 * side**2, side, math.ceil(self.shift * side / self.side))

    @cached_property
    def angles_and_scales(self) -> tuple[Floats, Floats]:
        """The grid that is searched, flat: the middles of equal cells."""
        step, axes = SEARCH_STEP / (self.searched.side / 2), []
        for reach, cell in ((math.radians(self.angle), step), (math.log(self.zoom), step / 2)):
            count = 2 * math.ceil(reach / cell - 0.5) + 1
            axes.append(reach * (2 * np.arange(count) + 1 - count) / count)
        angles, scales = np.meshgrid(np.degrees(axes[0]), np.exp(axes[1]))
        return angles.ravel(), scales.ravel()

    @cached_property
    def windows(self) -> Windows:
        return SlidingWindows(self.side, self.shift) if self.shift else Windows(self.dimensions)

    def pictures(self, canvases: Array) -> Array:
        """Flat canvases (..., P) as pictures (..., side, side, 3)."""
        return canvases.reshape(*canvases.shape[:-1], self.canvas_side, self.canvas_side, 3)

    def window(self, canvases: Array, offset: int) -> Array:
        """A view of the pictures at one offset."""
        top, left = divmod(offset, self.span)
        return self.pictures(canvases)[..., top : top + self.side, left : left + self.side, :]

    def crop(self, canvases: Array) -> Array:
        """A view of the pictures' middles."""
        margin = (self.canvas_side - self.side) // 2
        middle = slice(margin, margin + self.side)
        return self.pictures(canvases)[..., middle, middle, :]

    def unposed(self, rows: Floats) -> Floats:
        """Rows (N, D) with each pose undone in turn: (poses x N, D)."""
        if self.poses == [0]:
            return rows
        images = rows.reshape(len(rows), self.side, self.side, 3)
        return np.concatenate([undo_pose(images, pose).reshape(rows.shape) for pose in self.poses])

    def spectra(self, rows: Floats) -> Array:
        """Rows in the form that scoring takes, once for each pose."""
        return self.windows.image_spectra(self.unposed(rows))

    def displacements(self, offsets: Ints, poses: Ints) -> Ints:
        """How far right and down (N, 2) the content sits from the middle, as the image shows it."""
        top, left = np.divmod(offsets, self.span)
        upright = self.shift - np.column_stack([left, top])
        return np.einsum("nij,nj->ni", np.array([pose_matrix(p) for p in range(8)])[poses], upright)


@cache
def pose_matrix(pose: int) -> Ints:
    """What a pose does to a (right, down) vector."""
    mirror = np.diag([-1 if pose >= 4 else 1, 1])
    return np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), pose % 4) @ mirror


def as_shown(motions: Similarity, poses: Any) -> Similarity:
    """Motions that come before a pose, as those that do the same after it."""
    linear, shift = (np.where(poses >= 4, np.conj(x), x) for x in (motions.linear, motions.shift))
    return Similarity(linear, np.where(poses >= 4, -shift, shift) * _QUARTER_TURNS[poses % 4])


def as_unposed(motions: Similarity, poses: Any) -> Similarity:
    """The inverse of `as_shown`. A mirrored pose is its own inverse."""
    return as_shown(motions, np.where(poses >= 4, poses, -poses % 4))


def apply_pose(images: Array, pose: int) -> Array:
    return np.rot90(images[..., ::-1, :] if pose >= 4 else images, pose, axes=(-3, -2))


def undo_pose(images: Array, pose: int) -> Array:
    upright = np.rot90(images, -pose, axes=(-3, -2))
    return upright[..., ::-1, :] if pose >= 4 else upright

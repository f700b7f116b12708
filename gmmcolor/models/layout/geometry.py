"""Where an image can sit on its cluster's canvas: shifts, mirror images and quarter turns."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.models.layout.windows import SlidingWindows, Windows


@dataclass(frozen=True)
class Geometry:
    """An image is a window on a canvas that is `shift` pixels larger on every side.

    Both are flat, in the order row, column, channel. A table's rows have no `side`, and do not
    move. Pose p is the canvas mirrored left to right if p >= 4, then turned p % 4 times
    counterclockwise.
    """

    dimensions: int
    side: int = 0
    shift: int = 0
    flip: bool = False
    rotate: bool = False

    @property
    def span(self) -> int:
        """Offsets along each axis."""
        return 2 * self.shift + 1

    @property
    def canvas_side(self) -> int:
        return self.side + 2 * self.shift

    @property
    def canvas_length(self) -> int:
        return 3 * self.canvas_side**2 if self.side else self.dimensions

    @property
    def poses(self) -> list[int]:
        turns = range(4 if self.rotate else 1)
        return [4 * mirrored + turn for mirrored in range(1 + self.flip) for turn in turns]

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
        return self.window(canvases, self.span**2 // 2)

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


def apply_pose(images: Array, pose: int) -> Array:
    return np.rot90(images[..., ::-1, :] if pose >= 4 else images, pose, axes=(-3, -2))


def undo_pose(images: Array, pose: int) -> Array:
    upright = np.rot90(images, -pose, axes=(-3, -2))
    return upright[..., ::-1, :] if pose >= 4 else upright

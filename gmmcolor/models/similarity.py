"""Shift, rotation and scale together, and the Gauss-Newton step that refines them.

A point is the complex number right + i down, measured from the middle of its picture.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gmmcolor.arrays import Array, Floats

Shape = tuple[int, ...]  # height, then width
Pitch = tuple[float, float]  # the width and height of a pixel


@dataclass(frozen=True)
class Similarity:
    """What is at z in a reference is at linear z + shift in an image.

    Both are complex numbers, or arrays of them that stand for many similarities.
    """

    linear: Any = 1 + 0j
    shift: Any = 0j

    @classmethod
    def of(cls, angle: Any = 0.0, scale: Any = 1.0, shift: Any = 0j) -> Self:
        return cls(scale * math.e ** (-1j * math.pi / 180 * angle), shift)

    @classmethod
    def identities(cls, count: int) -> Self:
        return cls(np.ones(count, complex), np.zeros(count, complex))

    @classmethod
    def stack(cls, several: "list[Similarity]") -> Self:
        return cls(np.array([s.linear for s in several]), np.array([s.shift for s in several]))

    @property
    def angle(self) -> Any:
        """Degrees counterclockwise, from -180 to 180."""
        return -np.degrees(np.angle(self.linear))

    @property
    def scale(self) -> Any:
        return abs(self.linear)

    @property
    def inverse(self) -> "Similarity":
        return Similarity(1 / self.linear, -self.shift / self.linear)

    def __call__(self, points: Any) -> Any:
        return self.linear * points + self.shift

    def __matmul__(self, first: "Similarity") -> "Similarity":
        return Similarity(self.linear * first.linear, self(first.shift))

    def __getitem__(self, which: Any) -> "Similarity":
        return Similarity(self.linear[which], self.shift[which])

    def __setitem__(self, which: Any, new: "Similarity") -> None:
        self.linear[which], self.shift[which] = new.linear, new.shift

    def enlarged(self, across: float, down: float | None = None) -> "Similarity":
        """The same move, between pictures that are this many times as large."""
        down = across if down is None else down
        return Similarity(self.linear, self.shift.real * across + 1j * self.shift.imag * down)

    def travel(self, shape: Shape) -> Any:
        """The most that it can move a pixel of such a picture."""
        return abs(self.shift) + abs(self.linear - 1) * abs(middle(shape))

    def corrected(self, right: Any, down: Any, growth: Any, turn: Any) -> "Similarity":
        """After a step of the reference, in the terms of `steepest_descent`."""
        return self @ Similarity(1 + growth + 1j * turn, right + 1j * down).inverse

    def matrix(self, reference: Shape, image: Shape, pitch: Pitch = (1, 1)) -> Floats:
        """(2, 3): from a reference pixel's (column, row, 1) to the image's (column, row)."""
        across, down = pitch
        cos, sin, start, end = self.linear.real, self.linear.imag, middle(reference), middle(image)
        wide, tall = -sin * down / across, sin * across / down
        left = end.real + self.shift.real / across - cos * start.real - wide * start.imag
        top = end.imag + self.shift.imag / down - tall * start.real - cos * start.imag
        return np.array([[cos, wide, left], [tall, cos, top]])


def middle(shape: Shape) -> complex:
    """Measured from the first pixel."""
    return complex(shape[1] - 1, shape[0] - 1) / 2


def grid(shape: Shape) -> Array:
    """The point (H, W) of each pixel."""
    points = np.arange(shape[1]) + 1j * np.arange(shape[0])[:, None] - middle(shape)
    return points.astype(np.complex64)


def steepest_descent(across: Floats, down: Floats, points: Array) -> list[Floats]:
    """How a picture T with these slopes changes under a small similarity:

    T((1 + g + i t) z + r + i d) - T(z) = r J0 + d J1 + g J2 + t J3. Each J has the slopes' shape.
    """
    x, y = points.real, points.imag
    return [across, down, across * x + down * y, down * x - across * y]

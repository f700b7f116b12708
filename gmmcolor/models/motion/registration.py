"""Find the similarity between two gray pictures, to a small fraction of a pixel.

Robust inverse-compositional Gauss-Newton (Baker and Matthews, 2004) on patches, coarse to fine.
Photos and video share it, and differ only in the library that samples their pixels.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.similarity import Shape, Similarity, middle, steepest_descent

# A picture's values at points (P, n), which are measured from its first pixel.
Sampler = Callable[[Floats, Array], Floats]

PATCH = 8  # pixels a side
MARGIN = 2  # pixels at the edge that blurring has tainted
TUKEY = 3.5  # a patch with this many times the usual squared residual is left out
EDGE_SLACK = (0.3, 0.03, 0.003)  # squared pixels of misalignment forgiven, in the first steps
MOST_STEPS = 10
SETTLED = 0.012  # a step that takes away less than this share of the misfit is the last
CLOSE = 0.85  # a coarse match that agrees this well can skip a level
SHARP = 0.1  # a vaguer patch proves nothing, even by fitting perfectly
FLAT = 0.5  # gray levels: detail fainter than this agrees with nothing

_WITHIN = np.arange(PATCH) - (PATCH - 1) / 2
_OFFSETS = (_WITHIN + 1j * _WITHIN[:, None]).ravel().astype(np.complex64)
_PLANE = np.linalg.qr(np.array([_OFFSETS.real, _OFFSETS.imag, np.ones(PATCH**2)]).T)[0]
_DETAIL = (np.eye(PATCH**2) - _PLANE @ _PLANE.T).astype(np.float32)  # takes out a patch's plane


class Effort(NamedTuple):
    """Trades time for precision."""

    patches: int = 300  # at most, in each level
    coarse_precision: float = 0.15  # pixels: a step this small is the last
    precision: float = 0.02  # likewise, at the finest level


FULL_EFFORT = Effort()


class Match(NamedTuple):
    motion: Similarity
    agreements: Floats  # for each coarse patch in view: the correlation of its detail

    def agreement(self, share: float) -> float:
        """What this share of the picture reaches: 1 at best, about 0 by chance."""
        ranked = np.sort(self.agreements)
        return float(ranked[int((1 - share) * len(ranked))]) if len(ranked) else 0.0


class Patches:
    """A reference picture's P patches of n pixels: the steepest in each tile of a grid."""

    def __init__(
        self, picture: Floats, sample: Sampler, most: int, turns: bool = True, zooms: bool = True
    ) -> None:
        self._sample, self._shape = sample, picture.shape
        tiles = _tiles(picture.shape, most)
        values, inner = picture.ravel(), _inner_pixels(picture.shape[1])
        if tiles.shape[1] > 1:
            probes = tiles[..., None] + inner[[9, 13, 27, 36, 41, 45, 54]]
            steepness = np.abs(np.diff(values.take(probes))).sum(axis=2)
            tiles = np.take_along_axis(tiles, steepness.argmax(axis=1)[:, None], axis=1)
        pixels, width = tiles + inner, picture.shape[1]
        top, left = np.divmod(tiles[:, 0], width)
        self._centers = left + 1j * top - _OFFSETS[0] - middle(picture.shape)
        self._points = self._centers.astype(np.complex64)[:, None] + _OFFSETS
        self._values = values.take(pixels)
        across, down = (
            (values.take(pixels + step) - values.take(pixels - step)) / 2 for step in (1, width)
        )
        moves = steepest_descent(across, down, self._points)
        moves[2] *= zooms
        moves[3] *= turns
        # The last two unknowns are the lighting's gain and offset.
        self._design = np.stack([*moves, self._values, np.ones_like(across)], axis=1)  # (P, 6, n)
        self._normals = (self._design @ self._design.mT).astype(np.float64)
        self._steepness = (self._normals[:, 0, 0] + self._normals[:, 1, 1]) / PATCH**2
        self._brightness = self._normals[:, 4, 5] + PATCH**2

    def refine(self, image: Floats, motion: Similarity, precision: float) -> Similarity:
        """Minimize the sum of w (image(motion(z)) - gain reference(z) - offset)² over patches."""
        for step in range(MOST_STEPS):
            seen, inside = self._look(image, motion)
            if not inside.any():
                break
            if step == 0:
                gain, offset = self._gain(seen, inside), 0.0
            residuals = seen - (gain * self._values + offset)
            # Patches that fit badly belong to something that moves.
            misfit = np.vecdot(residuals, residuals) / PATCH**2
            variance = median(misfit[inside]) + 0.25
            allowed = TUKEY * (variance + EDGE_SLACK[min(step, 2)] * gain**2 * self._steepness)
            weights = np.square(np.maximum(1 - np.square(misfit / allowed), 0)) * inside
            normal = (weights @ self._normals.reshape(-1, 36)).reshape(6, 6)
            pull = weights @ (self._design @ residuals[..., None])[..., 0]
            change = np.linalg.solve(normal + variance * self._caution, pull)
            *move, more_gain, more_offset = change.tolist()
            gain, offset = max(gain + more_gain, 0.05), offset + more_offset
            before, motion = motion, motion.corrected(*(each / gain for each in move))
            is_settled = change @ pull < SETTLED * PATCH**2 * (weights @ misfit)
            if is_settled or (before.inverse @ motion).travel(self._shape) < precision:
                break
        return motion

    def agreements(self, image: Floats, motion: Similarity) -> Floats:
        seen, inside = self._look(image, motion)
        own, other = self._detail, seen @ _DETAIL
        sizes = np.sqrt(np.vecdot(own, own) * np.vecdot(other, other))
        return (np.vecdot(own, other) / (sizes + (FLAT * PATCH) ** 2))[inside]

    def share_in_place(self, image: Floats, motion: Similarity, within: float) -> float:
        """The share of patches that are certainly `within` so many pixels of this motion."""
        seen, inside = self._look(image, motion)
        if not inside.any():
            return 0.0
        residuals = (seen / self._gain(seen, inside) - self._values) @ _DETAIL
        solvers, vagueness = self._own_shifts
        shifts = (solvers @ residuals[..., None])[..., 0]
        doubts = np.vecdot(residuals, residuals) / PATCH**2 * vagueness
        in_place = (np.vecdot(shifts, shifts) + doubts < within**2) & (vagueness < SHARP)
        return np.count_nonzero(in_place & inside) / len(inside)

    def _look(self, image: Floats, motion: Similarity) -> tuple[Floats, Array]:
        """The image at each patch (P, n), and whether the patch is in view (P,)."""
        linear, shift, half = complex(motion.linear), complex(motion.shift), middle(image.shape)
        centers, edge = linear * self._centers + shift, PATCH / 2
        inside = (abs(centers.real) < half.real - edge) & (abs(centers.imag) < half.imag - edge)
        return self._sample(image, linear * self._points + (shift + half)), inside

    def _gain(self, seen: Floats, inside: Array) -> float:
        return median(((seen.sum(axis=1) + PATCH**2) / self._brightness)[inside])

    @cached_property
    def _caution(self) -> Floats:
        """A prior on each step, of about a pixel: what the patches cannot tell stays as it is."""
        radius = abs(middle(self._shape))
        return np.diag([1, 1, 4 * radius**2, 4 * radius**2, 1, 1e-3])

    @cached_property
    def _detail(self) -> Floats:
        return self._values @ _DETAIL

    @cached_property
    def _own_shifts(self) -> tuple[Floats, Floats]:
        """What takes a patch's residuals to its shift (P, 2, n), and that shift's variance (P,)
        under noise of one gray level."""
        slopes = self._design[:, :2] @ _DETAIL
        covariances = np.linalg.inv(slopes @ slopes.mT + np.eye(2, dtype=np.float32))
        return covariances @ slopes, np.trace(covariances, 0, 1, 2)


class Template:
    """A reference's pyramid, finest first. Each level is half the one before, less any odd line."""

    def __init__(
        self,
        pyramid: list[Floats],
        sample: Sampler,
        turns: bool = True,
        zooms: bool = True,
        effort: Effort = FULL_EFFORT,
    ) -> None:
        self.pyramid, self._sample, self._free = pyramid, sample, (turns, zooms)
        self._effort = effort
        self._levels: dict[int, Patches] = {}

    def patches(self, level: int) -> Patches:
        if level not in self._levels:
            picture, most = self.pyramid[level], self._effort.patches
            self._levels[level] = Patches(picture, self._sample, most, *self._free)
        return self._levels[level]

    def match(self, pyramid: list[Floats], motion: Similarity) -> Match:
        top = len(pyramid) - 1
        return Match(motion, self.patches(top).agreements(pyramid[top], motion.enlarged(0.5**top)))

    def register_roughly(self, pyramid: list[Floats], guess: Similarity) -> Match:
        """At the coarsest level, where `guess` must be right to within a pixel or two."""
        return self.match(pyramid, self.refine(pyramid, len(pyramid) - 1, guess))

    def finish(self, pyramid: list[Floats], found: Match) -> Match:
        """Through the finer levels."""
        top, motion = len(pyramid) - 1, found.motion
        for level in range(top - 1, -1, -1):
            if not (level and level == top - 1 and found.agreement(1 / 2) > CLOSE):
                motion = self.refine(pyramid, level, motion)
        return found._replace(motion=motion)

    def refine(self, pyramid: list[Floats], level: int, motion: Similarity) -> Similarity:
        """At one level. Motions are in the pixels of the finest."""
        precision = self._effort.coarse_precision if level else self._effort.precision
        refined = self.patches(level).refine(pyramid[level], motion.enlarged(0.5**level), precision)
        return refined.enlarged(2**level)


def pyramid_of(
    picture: Floats, halve: Callable[[Floats], Floats], coarsest_pixels: int
) -> list[Floats]:
    levels = [picture]
    while levels[-1].size > coarsest_pixels and min(levels[-1].shape) >= 6 * PATCH:
        levels.append(halve(levels[-1]))
    return levels


@cache
def _tiles(shape: Shape, most: int) -> Array:
    """The flat index of the first pixel of each patch, by tile: (P, patches in a tile)."""
    counts = [max((length - 2 * MARGIN) // PATCH, 1) for length in shape]
    side = min(math.ceil(math.sqrt(counts[0] * counts[1] / most)), *counts)
    tops, lefts = (
        np.linspace(MARGIN, length - MARGIN - PATCH, count // side * side).astype(int)
        for length, count in zip(shape, counts, strict=True)
    )
    firsts = tops.reshape(-1, 1, side, 1) * shape[1] + lefts.reshape(1, -1, 1, side)
    return firsts.reshape(-1, side**2)


def _inner_pixels(width: int) -> Array:
    return (np.arange(PATCH)[:, None] * width + np.arange(PATCH)).ravel()


def median(values: Floats) -> float:
    """Several times as quick as NumPy's, on so few values."""
    return float(np.sort(values)[len(values) // 2])

"""Find where images lie on canvases, at any angle and size.

Each canvas is warped to a grid of angles and scales, and every shift of each is scored by FFT,
on small blurred copies. Gauss-Newton steps then refine the best. Shapes: B pairs of an image and
a component, n pixels, U canvas positions, q factors.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.similarity import Similarity, grid, steepest_descent

COARSE_STEPS, FINE_STEPS = 3, 3
CONTENDERS = 3  # components that are refined at full size, for each image
PIXELS_AT_ONCE = 40_000  # of pairs, whose temporaries then stay in the cache
SCORES_AT_ONCE = 400_000


@dataclass(frozen=True)
class Placements:
    """B pairs. With its pose undone, an image shows its component's canvas under its motion."""

    images: Ints
    components: Ints
    poses: Ints  # indices into the geometry's
    motions: Similarity

    @classmethod
    def of_each_image(cls, parts: list["Placements"]) -> "Placements":
        """One pair for each image, in the order of these parts."""
        columns = ((p.components, p.poses, p.motions.linear, p.motions.shift) for p in parts)
        components, poses, linear, shift = map(np.concatenate, zip(*columns, strict=True))
        return cls(np.arange(len(poses)), components, poses, Similarity(linear, shift))

    def __getitem__(self, which: Any) -> "Placements":
        return Placements(*(own[which] for own in vars(self).values()))

    def __setitem__(self, which: Any, new: "Placements") -> None:
        """The images stay as they are."""
        self.components[which], self.poses[which] = new.components, new.poses
        self.motions[which] = new.motions

    def __len__(self) -> int:
        return len(self.images)

    def best(self, scores: Floats) -> "Placements":
        """Of each image on each component, with scores (K, N): each on its likeliest."""
        return self[scores.argmax(axis=0) * scores.shape[1] + np.arange(scores.shape[1])]

    def pixels(self, unposed: Floats) -> Floats:
        """(B, n, 3) from (poses, N, n, 3)."""
        return unposed[self.poses, self.images]


class Explanation(NamedTuple):
    """Of B pairs."""

    log_densities: Floats
    residuals: Floats  # (B, n, 3)
    factor_means: Floats  # (B, q)
    factor_covariances: Floats  # (B, q, q)


def sampling(motions: Similarity, components: Ints, points: Array, side: int, count: int) -> Any:
    """The sparse matrix (B n, count U) that interpolates canvases of this side at B windows."""
    from scipy.sparse import csr_array

    back = motions.inverse
    linear, shift = (x.astype(np.complex64)[:, None] for x in (back.linear, back.shift))
    places = linear * points.ravel() + (shift + (side - 1) / 2 * (1 + 1j))
    x, y = (own.clip(0, side - 1.001) for own in (places.real, places.imag))
    left, top = np.floor(x), np.floor(y)
    x, y = x - left, y - top
    firsts = (top * side + left).astype(np.int32) + (components * side**2).astype(np.int32)[:, None]
    weights, columns = np.empty((*x.shape, 4), np.float32), np.empty((*x.shape, 4), np.int32)
    both = x * y
    corners = ((0, 1 - x - y + both), (1, x - both), (side, y - both), (side + 1, both))
    for corner, (step, weight) in enumerate(corners):
        columns[..., corner], weights[..., corner] = firsts + step, weight
    starts = np.arange(0, weights.size + 1, 4, dtype=np.int32)
    return csr_array((weights.ravel(), columns.ravel(), starts), (x.size, count * side**2))


@dataclass(frozen=True, eq=False)
class Canvases:
    """Means, factors and variances (K, U, 2 + q, 3), and the points at which images see them."""

    layers: Floats
    points: Array  # (side, side), in pixels of a full thumbnail

    def windows(self, placed: Placements, points: Array | None = None) -> Floats:
        """(2 + q, B, n, 3)"""
        count, positions, depth, _ = self.layers.shape
        points = self.points if points is None else points
        matrix = sampling(placed.motions, placed.components, points, math.isqrt(positions), count)
        return np.array([matrix @ layer for layer in self._by_layer]).reshape(
            depth, len(placed), -1, 3
        )

    def explain(self, pixels: Floats, placed: Placements) -> Explanation:
        """log N(x; m, AᵀA + D) for the windows m, A and D, by the Woodbury identity."""
        windows = self.windows(placed).reshape(-1, len(placed), pixels[0].size)
        factors, variances = windows[1:-1].swapaxes(0, 1), windows[-1]
        residuals = pixels.reshape(variances.shape) - windows[0]
        costs = (np.square(residuals) / variances + np.log(variances)).sum(axis=1, dtype=np.float64)
        weighted = factors / variances[:, None]
        precisions = weighted @ factors.mT + np.eye(factors.shape[1])
        covariances, pulls = np.linalg.inv(precisions), weighted @ residuals[..., None]
        means = (covariances @ pulls)[..., 0]
        if means.size:
            costs += np.linalg.slogdet(precisions)[1] - np.vecdot(means, pulls[..., 0])
            residuals -= (means[:, None].astype(np.float32) @ factors)[:, 0]
        log_densities = -(costs + variances.shape[1] * math.log(2 * math.pi)) / 2
        return Explanation(log_densities, residuals.reshape(pixels.shape), means, covariances)

    def log_densities(self, unposed: Floats, placed: Placements) -> Floats:
        parts = (placed[block] for block in self.blocks(placed))
        return np.concatenate([self.explain(own.pixels(unposed), own)[0] for own in parts])

    def refined(
        self, unposed: Floats, placed: Placements, limits: Geometry, steps: int
    ) -> Placements:
        motions = Similarity.identities(len(placed))
        for block in self.blocks(placed):
            own = placed[block]
            pixels = own.pixels(unposed)
            for _ in range(steps):
                own = replace(own, motions=_within(self._step(pixels, own), limits))
            motions[block] = own.motions
        return replace(placed, motions=motions)

    def blocks(self, placed: Placements) -> list[slice]:
        return slices(len(placed), PIXELS_AT_ONCE // self.points.size + 1)

    def _step(self, pixels: Floats, placed: Placements) -> Similarity:
        """Weighted least squares for a small similarity, with the factors' scores free too."""
        windows, side = self.windows(placed), len(self.points)
        pitch = abs(self.points[0, 1] - self.points[0, 0])
        down, across = np.gradient(windows[0].reshape(-1, side, side, 3), pitch, axis=(1, 2))
        points = self.points.repeat(3).reshape(side, side, 3)
        moves = [move.reshape(pixels.shape) for move in steepest_descent(across, down, points)]
        design = np.stack([*moves, *windows[1:-1]], axis=1).reshape(len(placed), -1, 3 * side**2)
        weighted = design / windows[-1].reshape(len(placed), 1, -1)
        # Priors: a step of about a pixel, and standard normal scores.
        prior = np.ones(design.shape[1])
        prior[:4] = np.array([1, 1, side**2 * pitch**2 / 4, side**2 * pitch**2 / 4]) / pitch**2
        pulls = weighted @ (pixels - windows[0]).reshape(len(placed), -1, 1)
        step = np.linalg.solve(weighted @ design.mT + np.diag(prior), pulls)[:, :4, 0]
        return Similarity().corrected(*step.T) @ placed.motions

    @cached_property
    def _by_layer(self) -> Floats:
        layers = np.moveaxis(self.layers, 2, 0)
        return np.ascontiguousarray(layers, np.float32).reshape(len(layers), -1, 3)


class CanvasPlacer:
    """Places images on these canvases, anywhere within the ranges of `limits`."""

    def __init__(self, fine: Canvases, limits: Geometry) -> None:
        self.fine, self._limits = fine, limits
        self._small = small = limits.searched
        self._pitch = limits.side / small.side
        count, positions = fine.layers.shape[:2]
        side = math.isqrt(positions)
        blur = _blur(side, side, self._pitch)
        # Blurring takes the noise out, so one variance serves: that of a rough match.
        means = _filtered(fine.layers[:, :, 0].reshape(count, side, side, 3), blur)
        means = means.reshape(count, positions, 3)
        variances = np.full_like(means, 0.1 * fine.layers[:, :, -1].min() + 0.1 * means.var())
        points = grid((small.side,) * 2) * np.float32(self._pitch)
        self._coarse = Canvases(np.stack([means, variances], axis=2), points)
        self._grid = Similarity.of(*limits.angles_and_scales)
        self._kernels = [self._templates(component) for component in range(count)]

    def roughly(self, unposed: Floats) -> tuple[Placements, Floats]:
        """Each image on each component, K-major, and its log density (K N,)."""
        side, count = self._limits.side, unposed.shape[1]
        shrink = _blur(side, self._small.side, self._pitch)
        small = _filtered(unposed.reshape(-1, side, side, 3), shrink)
        small = small.reshape(*unposed.shape[:2], -1, 3)
        placed = self._coarse.refined(small, self._search(small), self._limits, COARSE_STEPS)
        scores = self.fine.log_densities(unposed, placed).reshape(-1, 2, count)
        pairs = np.arange(scores.size).reshape(scores.shape)
        chosen = np.take_along_axis(pairs, scores.argmax(axis=1)[:, None], axis=1).ravel()
        return placed[chosen], scores.ravel()[chosen]

    def place(self, unposed: Floats) -> tuple[Placements, Floats]:
        """Likewise, with each image's likeliest components refined at full size."""
        placed, scores = self.roughly(unposed)
        count = unposed.shape[1]
        ranked = np.argsort(-scores.reshape(-1, count), axis=0, kind="stable")[:CONTENDERS]
        chosen = (ranked * count + np.arange(count)).ravel()
        refined = self.fine.refined(unposed, placed[chosen], self._limits, FINE_STEPS)
        new = self.fine.log_densities(unposed, refined)
        better = new > scores[chosen]
        placed[chosen[better]], scores[chosen[better]] = refined[better], new[better]
        return placed, scores

    def _templates(self, component: int) -> tuple[Array, Floats]:
        """The spectra (F, G, C) of a canvas at G angles and scales, and half of each window's
        squared length about its mean (S, G)."""
        small, count = self._small, len(self._grid.linear)
        zeros = np.zeros(count, int)
        motions = Similarity(self._grid.linear, zeros + 0j)
        points = grid((small.canvas_side,) * 2) * np.float32(self._pitch)
        warped = self._coarse.windows(Placements(zeros, zeros + component, zeros, motions), points)
        pictures = warped[0].reshape(count, small.windows.positions, -1).astype(np.float64)
        sums, squares = (small.windows.box(x.sum(axis=2).T) for x in (pictures, pictures**2))
        spectra = small.windows.canvas_spectra(pictures)
        return spectra, (squares - sums**2 / small.dimensions) / 2

    def _search(self, small_images: Floats) -> Placements:
        """(K, 2, N) flat: the nearest window of the grid, and the nearest that faces another way.

        Between the steps of the grid, a thing that is nearly symmetric can match the wrong way.
        """
        small, (poses, count) = self._small, small_images.shape[:2]
        rows = small_images.reshape(poses * count, -1).astype(np.float64)
        spectra = small.windows.image_spectra(rows - rows.mean(axis=1, keepdims=True))
        spectra = np.ascontiguousarray(spectra[:, : small.windows.channels])
        turns, each = self._grid.linear / self._grid.scale, np.arange(count)
        at_once = SCORES_AT_ONCE // (small.windows.frequencies * len(rows)) + 1
        found = []
        for kernels, lengths in self._kernels:
            scores = np.empty((len(turns), len(rows)))
            offsets = np.empty(scores.shape, int)
            for part in slices(len(turns), at_once):
                table = small.windows.to_offsets(kernels[:, part] @ spectra)
                table -= lengths[:, part, None]
                offsets[part], scores[part] = table.argmax(axis=0), table.max(axis=0)
            by_pose = scores.reshape(len(turns), poses, count)
            for _ in range(2):
                step, pose = np.divmod(by_pose.reshape(-1, count).argmax(axis=0), poses)
                found.append([step, pose, offsets[step, pose * count + each]])
                alike = np.abs(turns[:, None] - turns[step]) < 0.6
                by_pose[:, pose, each] -= 1e9 * alike
        steps, pose, offset = np.concatenate(found, axis=1)
        top, left = np.divmod(offset, small.span)
        shifts = ((small.shift - left) + 1j * (small.shift - top)) * self._pitch
        components = np.arange(len(self._kernels)).repeat(2 * count)
        motions = Similarity(self._grid.linear[steps], shifts)
        return Placements(np.resize(each, len(steps)), components, pose, motions)


def _within(motions: Similarity, limits: Geometry) -> Similarity:
    """A whole shift stands for half a pixel to each side of it."""
    reach = limits.shift + 0.5
    shift = motions.shift.real.clip(-reach, reach) + 1j * motions.shift.imag.clip(-reach, reach)
    angle = motions.angle.clip(-limits.angle, limits.angle)
    return Similarity.of(angle, motions.scale.clip(1 / limits.zoom, limits.zoom), shift)


def _blur(side: int, new_side: int, pitch: float) -> Floats:
    """(new_side, side): a Gaussian filter that suits pixels of this pitch, along one axis."""
    centers = (np.arange(new_side) + 0.5) * side / new_side - 0.5
    kernel = np.exp(-0.5 * ((centers[:, None] - np.arange(side)) / (0.2 + pitch / 2)) ** 2)
    kernel[kernel < 1e-6] = 0
    return (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)


def _filtered(pictures: Floats, matrix: Floats) -> Floats:
    count, side = pictures.shape[:2]
    rows = matrix @ pictures.reshape(count, side, -1).astype(np.float32)
    return matrix @ rows.reshape(count, -1, side, 3)

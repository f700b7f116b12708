"""The layout model with rotation and scale as hidden variables beside the shift.

    x = pose(warp(mean + factorsᵀ z) + noise),  noise ~ N(0, diag(warp(variances)))

A warp samples the canvas under a similarity. Its posterior is so sharp that the likeliest warp
stands for all: a component's density is that at its best warp, over the number of those searched.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.models.density import Scores
from gmmcolor.models.layout.geometry import Geometry, apply_pose, as_shown
from gmmcolor.models.layout.mixture import MID_GRAY, LayoutMixture, as_floats
from gmmcolor.models.layout.placing import Canvases, CanvasPlacer, Placements, sampling
from gmmcolor.models.layout.steps import CanvasSums
from gmmcolor.models.similarity import Similarity, grid

PLACED_AT_ONCE = 32  # images


@dataclass(frozen=True, eq=False)
class WarpedMixture(LayoutMixture):
    def _evaluate(self, rows: Array) -> Scores:
        geometry, count = self.geometry, len(rows)
        log_joint, poses = np.empty((len(self.weights), count)), np.empty(count, int)
        motions = Similarity.identities(count)
        factors = np.empty((count, self.factors.shape[1]))
        centered = self._centered
        for block in slices(count, PLACED_AT_ONCE):
            unposed = unposed_pixels(as_floats(rows[block], geometry) - MID_GRAY, geometry)
            placed, log_joint[:, block] = centered.place(unposed)
            best = placed.best(log_joint[:, block])
            poses[block] = np.array(geometry.poses)[best.poses]
            motions[block] = as_shown(best.motions, poses[block])
            factors[block] = centered.canvases.explain(best.pixels(unposed), best).factor_means
        outlier = np.logical_and.reduce(log_joint < self.outlier_below[:, None])
        shifts = np.column_stack([motions.shift.real, motions.shift.imag])
        return Scores(log_joint, outlier, shifts, poses, factors, motions)

    def draw(self, components: Ints, rng: np.random.Generator) -> Floats:
        geometry, count = self.geometry, len(components)
        angle, size, right, down = rng.uniform(-1, 1, (4, count))
        shifts = geometry.shift * (right + 1j * down)
        motions = Similarity.of(geometry.angle * angle, geometry.zoom**size, shifts)
        images = np.empty((count, geometry.side, geometry.side, 3))
        placed = Placements(np.arange(count), components, np.zeros(count, int), motions)
        for index in range(count):
            mean, *factors, variances = self.canvases.windows(placed[[index]])[:, 0]
            pixels = mean + sum(rng.standard_normal() * factor for factor in factors)
            pixels += rng.standard_normal(mean.shape) * np.sqrt(variances)
            pose = int(rng.choice(geometry.poses))
            images[index] = apply_pose(pixels.reshape(images.shape[1:]), pose)
        return images.reshape(count, geometry.dimensions)

    def place(self, unposed: Floats) -> tuple[Placements, Floats]:
        """Each image on each component, K-major, and their log joint densities (K, N)."""
        placed, log_densities = self._placer.place(unposed)
        geometry = self.geometry
        searched = geometry.span**2 * len(geometry.poses) * len(geometry.angles_and_scales[0])
        priors = np.log(self.weights) - math.log(searched)
        return placed, log_densities.reshape(len(priors), -1) + priors[:, None]

    def gather(self, unposed: Floats, placed: Placements, shares: Floats) -> CanvasSums:
        """The sums for pairs with these shares (B,).

        Each pixel's residual goes back to the four canvas pixels that it was drawn from, as if
        each had been seen with that residual. EM then moves toward the least-squares canvas.
        """
        canvases, side = self.canvases, self.geometry.canvas_side
        count, positions, depth = *canvases.layers.shape[:2], 1 + self.factors.shape[1]
        pulls, squares = np.zeros((count, positions, depth, 3)), np.zeros((count, positions, 3))
        grams = np.zeros((2, count, positions, depth, depth))  # of z's mean alone, and in full
        products = np.zeros((count, depth, depth))
        for k in np.unique(placed.components):
            members = np.flatnonzero(placed.components == k)
            for block in canvases.blocks(placed[members]):
                own, weights = placed[members[block]], shares[members[block]]
                _, residuals, z, covariances = canvases.explain(own.pixels(unposed), own)
                laid = lay(np.concatenate([residuals, residuals**2], axis=2), own, canvases, side)
                y = np.column_stack([np.ones(len(own)), z])
                moments = np.array([y[:, :, None] * y[:, None]] * 2)
                moments[1, :, 1:, 1:] += covariances
                moments *= weights[:, None, None]
                pulls[k] += np.tensordot(laid[..., :3], moments[0, :, 0], (0, 0)).swapaxes(1, 2)
                squares[k] += np.tensordot(weights, laid[..., 3:6], 1)
                grams[:, k] += np.tensordot(laid[..., 6], moments, (0, 1)).swapaxes(0, 1)
                products[k] += moments[1].sum(axis=0)
        columns = canvases.layers[:, :, :-1]
        fitted = grams[0] @ columns
        squares += (columns * (fitted + 2 * pulls)).sum(axis=2)
        return CanvasSums(0, products, grams[1], fitted + pulls, squares)

    @cached_property
    def canvases(self) -> Canvases:
        layers = np.concatenate([self.means[:, None], self.factors, self.variances[:, None]], 1)
        by_position = layers.reshape(*layers.shape[:2], -1, 3).swapaxes(1, 2)
        return Canvases(by_position, grid((self.geometry.side,) * 2))

    @cached_property
    def _placer(self) -> CanvasPlacer:
        return CanvasPlacer(self.canvases, self.geometry)


def unposed_pixels(rows: Floats, geometry: Geometry) -> Floats:
    """(poses, N, n, 3)"""
    return geometry.unposed(rows).astype(np.float32).reshape(len(geometry.poses), len(rows), -1, 3)


def lay(values: Floats, placed: Placements, canvases: Canvases, side: int) -> Floats:
    """(B, U, C + 1): each pair's values (B, n, C), and then ones, on a canvas of its own."""
    count = len(placed)
    matrix = sampling(placed.motions, np.arange(count), canvases.points, side, count)
    extended = np.concatenate([values, np.ones_like(values[..., :1])], axis=2)
    return (matrix.T @ extended.reshape(-1, extended.shape[2])).reshape(count, side**2, -1)

"""A mixture of factor analyzers whose images may be shifted, mirrored or turned.

    x = pose(window(mean + factorsᵀ z + noise)),  z ~ N(0, I),  noise ~ N(0, diag(variances))

No D x D matrix is ever formed. Shapes are as in `windows`, with q factors and T poses.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.em.moments import TILE, exponentiate
from gmmcolor.errors import UsageError
from gmmcolor.models.density import Density, Scores
from gmmcolor.models.layout.geometry import Geometry, apply_pose

MID_GRAY = 0.5
SCORED_AT_ONCE = 24  # posed images; a fixed size keeps each one's score the same to the last bit


@dataclass(frozen=True, eq=False)
class LayoutMixture(Density):
    """Weights (K,); canvases of means (K, P), factors (K, q, P) and variances (K, P).

    A point is an outlier if every component scores it below its `outlier_below` (K,).
    """

    factors: Floats
    variances: Floats
    outlier_below: Floats
    geometry: Geometry

    def evaluate(self, points: ArrayLike) -> Scores:
        """Points are rows (N, D): a table's numbers, or thumbnails as uint8 or from 0 to 1."""
        rows, geometry = np.asarray(points), self.geometry
        if rows.ndim != 2 or rows.shape[1] != geometry.dimensions:
            raise UsageError(f"points must have shape (N, {geometry.dimensions}), not {rows.shape}")
        return self._evaluate(rows)

    @classmethod
    def like(cls, other: "LayoutMixture") -> Self:
        return cls(*(getattr(other, field.name) for field in fields(other)))

    def _evaluate(self, rows: Array) -> Scores:
        geometry = self.geometry
        size = SCORED_AT_ONCE // len(geometry.poses) if geometry.side else TILE
        parts, padded = [], np.zeros((size, geometry.dimensions))
        for start in range(0, max(len(rows), 1), size):
            block = as_floats(rows[start : start + size], geometry)
            np.subtract(block, self._center, out=padded[: len(block)])
            parts.append(self._centered._evaluate_block(padded))
        log_joint, offsets, poses, factors = (
            np.concatenate(pieces, axis=-1)[..., : len(rows)] for pieces in zip(*parts, strict=True)
        )
        outlier = np.logical_and.reduce(log_joint < self.outlier_below[:, None])
        return Scores(log_joint, outlier, geometry.displacements(offsets, poses), poses, factors.T)

    def draw(self, components: Ints, rng: np.random.Generator) -> Floats:
        geometry, rows = self.geometry, []
        for k in components:
            canvas = self.means[k] + rng.standard_normal(len(self.factors[k])) @ self.factors[k]
            canvas += rng.standard_normal(len(canvas)) * np.sqrt(self.variances[k])
            if geometry.side:
                window = geometry.window(canvas, int(rng.integers(geometry.span**2)))
                canvas = apply_pose(window, int(rng.choice(geometry.poses))).ravel()
            rows.append(canvas)
        return np.array(rows).reshape(len(components), geometry.dimensions)

    def infer(self, spectra: Array) -> tuple[Floats, Floats]:
        """The log joint density of each image and state (S, K, B), and z's mean (S, K, q, B)."""
        count, rank = self.factors.shape[:2]
        sums = self.geometry.windows.to_offsets(self._kernels @ spectra)
        sums = sums.reshape(len(sums), count, 1 + rank, spectra.shape[2])
        pull = sums[:, :, 1:] - self._mean_pull[..., None]
        log_joint = sums[:, :, 0] + self._constants[..., None]
        if not rank:
            return log_joint, pull
        factor_means = self.factor_covariances @ pull
        log_joint += 0.5 * np.einsum("skqb,skqb->skb", factor_means, pull)
        return log_joint, factor_means

    @cached_property
    def factor_covariances(self) -> Floats:
        """z's covariance given an image (S, K, q, q). It depends on the offset alone."""
        return np.linalg.inv(self._factor_precisions)

    def _evaluate_block(self, rows: Floats) -> tuple[Floats, Ints, Ints, Floats]:
        geometry, each = self.geometry, np.arange(len(rows))
        log_joint, z = self.infer(geometry.spectra(rows))
        states = log_joint.reshape(*log_joint.shape[:2], len(geometry.poses), len(rows))
        by_state = np.moveaxis(states, 2, 1).reshape(-1, len(self.weights) * len(rows))
        best_states = by_state.argmax(axis=0).reshape(-1, len(rows))
        by_component = exponentiate(by_state)[1].reshape(-1, len(rows))
        winners = by_component.argmax(axis=0)
        offsets, poses = np.divmod(best_states[winners, each], len(geometry.poses))
        factors = z[offsets, winners, :, poses * len(rows) + each].T
        return by_component, offsets, np.array(geometry.poses)[poses], factors

    @cached_property
    def _center(self) -> Floats | float:
        if self.geometry.side:
            return MID_GRAY
        return np.average(self.means, axis=0, weights=self.weights)

    @cached_property
    def _centered(self) -> Self:
        return replace(self, means=self.means - self._center)

    @cached_property
    def _columns(self) -> Floats:
        """The mean and then the factors at each position (U, K, 1 + q, C)."""
        stacked = np.concatenate([self.means[:, None], self.factors], axis=1)
        return np.moveaxis(stacked.reshape(*stacked.shape[:2], *self._precisions.shape[::3]), 2, 0)

    @cached_property
    def _precisions(self) -> Floats:
        """(U, K, 1, C)"""
        positions = self.geometry.windows.positions
        return np.moveaxis(1 / self.variances.reshape(len(self.weights), 1, positions, -1), 2, 0)

    @cached_property
    def _kernels(self) -> Array:
        """What multiplies an image's values and squares, as spectra (F, K (1 + q), 2C)."""
        positions, _, _, channels = self._columns.shape
        kernels = np.zeros((*self._columns.shape[:3], 2 * channels))
        kernels[..., :channels] = self._columns * self._precisions
        kernels[:, :, :1, channels:] = -0.5 * self._precisions
        canvases = kernels.reshape(positions, -1, 2 * channels).swapaxes(0, 1)
        return self.geometry.windows.canvas_spectra(canvases)

    @cached_property
    def _products(self) -> Floats:
        """Precision-weighted dot products of mean and factors, per window (S, K, 1+q, 1+q)."""
        return self.geometry.windows.box((self._columns * self._precisions) @ self._columns.mT)

    @cached_property
    def _mean_pull(self) -> Floats:
        return self._products[:, :, 1:, 0]

    @cached_property
    def _factor_precisions(self) -> Floats:
        return self._products[:, :, 1:, 1:] + np.eye(self.factors.shape[1])

    @cached_property
    def _constants(self) -> Floats:
        noise = self.geometry.windows.box(np.log(2 * np.pi / self._precisions).sum(axis=(2, 3)))
        volume = noise + np.linalg.slogdet(self._factor_precisions)[1]
        placements = len(noise) * len(self.geometry.poses)
        return np.log(self.weights / placements) - (self._products[:, :, 0, 0] + volume) / 2


def as_floats(rows: Array, geometry: Geometry) -> Floats:
    if geometry.side and rows.dtype == np.uint8:
        return rows / 255
    return rows.astype(np.float64, copy=False)

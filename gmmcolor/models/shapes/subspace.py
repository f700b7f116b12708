"""Probabilistic PCA in closed form, for few rows (Tipping and Bishop)."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Floats


@dataclass(frozen=True)
class Subspace:
    """x ~ N(mean, axes' diag(variances) axes + noise I), with orthonormal axes (Q, D)."""

    mean: Floats
    axes: Floats
    variances: Floats
    noise: float

    @classmethod
    def of(cls, rows: Floats, rank: int, least_noise: float) -> "Subspace":
        """The leading `rank` principal components of rows (N, D), by their Gram matrix."""
        count, length = rows.shape
        mean = rows.mean(axis=0)
        centered = rows - mean
        squares, vectors = np.linalg.eigh((centered @ centered.T).astype(np.float64))
        variances = squares[::-1] / (count - 1)
        rank = min(rank, int((variances > 1e-6 * max(variances[0], least_noise)).sum()))
        axes = vectors.T[::-1][:rank].astype(rows.dtype) @ centered
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        axes *= np.sign(axes[np.arange(rank), np.abs(axes).argmax(axis=1)])[:, None]
        noise = max(float(variances[rank:].sum()) / length, least_noise)
        return cls(mean, axes, variances[:rank], noise)

    def unexplained(self, deviations: Floats) -> Floats:
        """noise * C^-1 d, for rows d (..., D): what is left of them once the axes have had
        their share."""
        shares = (self.variances / (self.variances + self.noise)).astype(self.axes.dtype)
        return deviations - (deviations @ self.axes.T * shares) @ self.axes

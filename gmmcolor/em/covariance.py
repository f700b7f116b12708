"""The M-step for covariances. The four shapes and the floor are constraints on one estimate."""

import numpy as np

from gmmcolor.arrays import Floats


def constrain(covariances: Floats, mass: Floats, shape: str) -> tuple[Floats, Floats]:
    """The likeliest covariances of this shape with no variance below 1, in any direction.

    They come as variances (..., K, D) and axes (..., D, D). Clipping eigenvalues is the exact
    constrained maximum, so EM's score never falls, and an idle floor changes nothing.
    """
    if shape == "tied":
        shares = mass / mass.sum(axis=-1, keepdims=True)
        pooled = (shares[..., None, None] * covariances).sum(axis=-3, keepdims=True)
        variances, axes = np.linalg.eigh(pooled)
        variances, axes = variances.repeat(mass.shape[-1], -2), axes.repeat(mass.shape[-1], -3)
    elif shape == "full":
        variances, axes = np.linalg.eigh(covariances)
    else:
        variances, dimensions = covariances.diagonal(axis1=-2, axis2=-1), covariances.shape[-1]
        axes = np.eye(dimensions)
        if shape == "spherical":
            variances = variances.mean(axis=-1, keepdims=True).repeat(dimensions, axis=-1)
    return np.maximum(variances, 1.0), axes


def compose(variances: Floats, axes: Floats) -> Floats:
    """Matrices (..., D, D) from their eigenvalues and eigenvectors."""
    return (axes * variances[..., None, :]) @ axes.mT


def parameter_count(shape: str, components: int, dimensions: int, equal_weights: bool) -> int:
    """The free parameters of a whole mixture."""
    triangle = dimensions * (dimensions + 1) // 2
    each = {"full": triangle, "diag": dimensions, "spherical": 1}
    covariances = triangle if shape == "tied" else components * each[shape]
    weights = 0 if equal_weights else components - 1
    return weights + components * dimensions + covariances

"""The M-step for covariances. The four shapes and the floor are constraints on one estimate."""

import numpy as np

from gmmcolor.arrays import Floats


def constrain(covariances: Floats, mass: Floats, shape: str) -> tuple[Floats, Floats]:
    """The likeliest covariances of this shape with no variance below 1, in any direction.

    They come as variances (K, D) and axes (K, D, D). Clipping eigenvalues is the exact
    constrained maximum, so EM's score never falls, and an idle floor changes nothing.
    """
    count, dimensions = covariances.shape[:2]
    if shape == "tied":
        pooled = np.tensordot(mass / mass.sum(), covariances, axes=1)
        variances, axes = (np.repeat(part[None], count, axis=0) for part in np.linalg.eigh(pooled))
    elif shape == "full":
        variances, axes = np.linalg.eigh(covariances)
    else:
        variances = covariances.diagonal(axis1=1, axis2=2)
        axes = np.broadcast_to(np.eye(dimensions), covariances.shape)
        if shape == "spherical":
            variances = variances.mean(axis=1, keepdims=True).repeat(dimensions, axis=1)
        elif shape == "fixed":  # held at the floor, which makes EM a softened k-means
            variances = np.ones_like(variances)
    return np.maximum(variances, 1.0), axes


def compose(variances: Floats, axes: Floats) -> Floats:
    """Matrices (K, D, D) from their eigenvalues and eigenvectors."""
    return (axes * variances[:, None, :]) @ axes.mT


def covariance_parameters(shape: str, components: int, dimensions: int) -> int:
    triangle = dimensions * (dimensions + 1) // 2
    each = {"full": triangle, "diag": dimensions, "spherical": 1, "fixed": 0}
    return triangle if shape == "tied" else components * each[shape]

"""A first layout model. From a poor start, EM merges clusters and never finds the shifts."""

import math
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.em.seeding import seed_clusters
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.layout.steps import Constraints, M, gather, maximize, responsibilities

ROUNDS = 8
FIRST_ROUND_VALUES = 25  # the first round weighs an image's evidence as this many values
SEED_CANDIDATES = 6
BLOCK = 64
Block = tuple[Ints, Array]  # which rows, and their spectra


def first_guess(
    rows: Floats,
    sorted_on: Floats,
    weights: Floats,
    geometry: Geometry,
    k: int,
    rank: int,
    constraints: Constraints,
    rng: np.random.Generator,
) -> LayoutMixture:
    """Sort and align one version of the centered rows (N, D), then estimate every parameter."""
    color = rows.reshape(-1, 3).mean(axis=0) if geometry.side else np.zeros(1)
    blank = flat_mixture(geometry, np.resize(color, (k, geometry.canvas_length)), float(rows.var()))
    placed: list[tuple[Ints, Floats]]
    if k == 1 and geometry.is_fixed:
        placed = [(np.arange(len(rows)), weights[None, None])]
    else:
        placed = _align(sorted_on, weights, blank, rng)
    sums = (gather(blank, geometry.spectra(rows[which]), shares) for which, shares in placed)
    mixture = maximize(blank, reduce(add, sums), constraints)
    return _with_aligned_factors(mixture, rows, placed, rank, constraints, rng) if rank else mixture


def flat_mixture(geometry: Geometry, means: Floats, variance: float) -> LayoutMixture:
    """Equal weights, no factors and one variance: its scores are plain squared distances."""
    count, length = means.shape
    factors, variances = np.zeros((count, 0, length)), np.full(means.shape, max(variance, 1e-6))
    return LayoutMixture(
        np.full(count, 1 / count), means, factors, variances, np.full(count, -np.inf), geometry
    )


def image_canvases(rows: Floats, geometry: Geometry) -> Floats:
    """Canvases with these images in the middle."""
    if not geometry.shift:
        return rows
    images = rows.reshape(len(rows), geometry.side, geometry.side, 3)
    margins = [(0, 0), *[(geometry.shift, geometry.shift)] * 2, (0, 0)]
    return np.pad(images, margins, mode="mean").reshape(len(rows), -1)


def band_pass(rows: Floats, geometry: Geometry) -> Floats:
    """Detail at equal contrast. Otherwise a change of lighting is mistaken for a shift."""
    from scipy.ndimage import gaussian_filter

    images = rows.reshape(len(rows), geometry.side, geometry.side, 3)
    fine, broad = (gaussian_filter(images, sigma, axes=(1, 2)) for sigma in (0.7, 6))
    detail = (fine - broad).reshape(rows.shape)
    contrast = detail.std(axis=1, keepdims=True)
    return detail / (contrast + 0.1 * contrast.mean() + 1e-6)


def _align(
    rows: Floats, weights: Floats, blank: LayoutMixture, rng: np.random.Generator
) -> list[tuple[Ints, Floats]]:
    """Tempered EM with one shared variance. Returns blocks of rows and their shares (S, K, T B).

    Each half of the rows is scored against canvases made from the other half, because an image
    that is part of a canvas matches its own noise there, and so never moves.
    """
    geometry, order = blank.geometry, rng.permutation(len(rows))
    size = max(BLOCK // len(geometry.poses), 1)
    halves = [
        [(which, geometry.spectra(rows[which])) for which in _pieces(half, size)]
        for half in _pieces(order, (len(rows) + 1) // 2)
    ]
    blocks = [block for half in halves for block in half]
    canvases = _seed(rows, weights, blocks, geometry, len(blank.weights), rng)
    mixture = flat_mixture(geometry, canvases, float(rows.var()))
    plain = Constraints(1e-6, isotropic=True, equal_weights=True)
    coldest = min(FIRST_ROUND_VALUES / geometry.dimensions, 1)
    for round_, heat in enumerate(np.geomspace(coldest, 1, ROUNDS)):
        placed = []
        for half in halves:
            parts = []
            for which, spectra in half:
                shares, _ = responsibilities(mixture.infer(spectra)[0] * heat, weights[which])
                placed.append((which, shares))
                parts.append(gather(mixture, spectra, shares))
            sums = reduce(add, parts)
            fitted = maximize(mixture, sums, plain)
            means = fitted.means
            if geometry.shift and round_ < ROUNDS - 1:
                means = recenter(means, sums.products[:, :, 0, 0], geometry)
            variance = float(np.average(fitted.variances[:, 0], weights=sums.mass))
            mixture = flat_mixture(geometry, means, variance)
    return placed


def _seed(
    rows: Floats,
    weights: Floats,
    blocks: list[Block],
    geometry: Geometry,
    k: int,
    rng: np.random.Generator,
) -> Floats:
    """Canvases (K, P) from K images that are far apart however they are placed."""

    def distances_to(chosen: Ints) -> Floats:
        mixture = flat_mixture(geometry, image_canvases(rows[chosen], geometry), 1)
        best = np.empty((len(chosen), len(rows)))
        for which, spectra in blocks:
            scores = mixture.infer(spectra)[0].max(axis=0)
            best[:, which] = scores.reshape(len(chosen), -1, len(which)).max(axis=1)
        return best.max(axis=1, keepdims=True) - best

    seeds, _ = seed_clusters(distances_to, weights, k, [rng], SEED_CANDIDATES)
    return image_canvases(rows[seeds[0]], geometry)


def recenter(means: Floats, usage: Floats, geometry: Geometry) -> Floats:
    """Move each canvas so that the offsets in use (S, K) straddle the middle."""
    pictures = geometry.pictures(means.copy())
    grids = usage.T.reshape(-1, geometry.span, geometry.span)
    for picture, grid in zip(pictures, grids, strict=True):
        for axis in (0, 1):
            running = grid.sum(axis=1 - axis).cumsum()
            low, middle, high = running.searchsorted(running[-1] * np.array([0.1, 0.5, 0.9]))
            center = 0.45 * (low + high) + 0.1 * middle  # the median breaks ties
            move = round(center - geometry.shift)
            picture[:] = picture.take(np.arange(len(picture)) + move, axis=axis, mode="clip")
    return pictures.reshape(means.shape)


def _with_aligned_factors(
    mixture: LayoutMixture,
    rows: Floats,
    placed: list[tuple[Ints, Floats]],
    rank: int,
    constraints: Constraints,
    rng: np.random.Generator,
) -> LayoutMixture:
    """Factors from the principal components of each cluster's aligned residuals."""
    geometry, count = mixture.geometry, len(mixture.weights)
    residuals, owners = np.zeros((len(rows), geometry.canvas_length)), np.zeros(len(rows), int)
    for which, shares in placed:
        best = shares.reshape(-1, len(which)).argmax(axis=0)
        offsets, clusters, poses = np.unravel_index(best, (len(shares), count, len(geometry.poses)))
        unposed = geometry.unposed(rows[which])[poses * len(which) + np.arange(len(which))]
        owners[which] = clusters
        if not geometry.shift:
            residuals[which] = unposed - mixture.means[clusters]
            continue
        for row, image, cluster, offset in zip(which, unposed, clusters, offsets, strict=True):
            mean = geometry.window(mixture.means[cluster], offset)
            geometry.window(residuals[row], offset)[:] = image.reshape(mean.shape) - mean
    return with_principal_factors(mixture, residuals, owners, rank, constraints, rng)


def with_principal_factors(
    mixture: M,
    residuals: Floats,
    owners: Ints,
    rank: int,
    constraints: Constraints,
    rng: np.random.Generator,
) -> M:
    """`residuals` (N, P) lie on the canvases of their `owners`."""
    factors = []
    for component in range(len(mixture.weights)):
        own = residuals[owners == component]
        own /= math.sqrt(max(len(own), 1))
        factors.append(principal_components([own.T, own], rank, rng))
    return with_factors(mixture, np.array(factors), constraints)


def with_factors(mixture: M, factors: Floats, constraints: Constraints) -> M:
    """With these factors (K, q, P), and the variances that they leave."""
    explained = np.square(factors).sum(axis=1)
    if constraints.isotropic:
        explained = explained.mean(axis=1, keepdims=True)
    left = np.maximum(mixture.variances - explained, 0.05 * mixture.variances)
    return replace(mixture, factors=factors, variances=np.maximum(left, constraints.floor))


def principal_components(covariance: list[Floats], rank: int, rng: np.random.Generator) -> Floats:
    """The leading ones (q, P) at their own scale, by subspace iteration.

    The covariance is the product of the matrices given.
    """
    length = len(covariance[0])
    nudges = rng.standard_normal((rank, length)) * 1e-4  # zero would stay zero
    basis = rng.standard_normal((length, rank + 8))
    for _ in range(3):
        basis = np.linalg.qr(times(covariance, basis))[0]
    variances, axes = np.linalg.eigh(basis.T @ times(covariance, basis))
    return nudges + ((basis @ axes) * np.sqrt(variances.clip(0))).T[::-1][:rank]


def times(matrices: list[Floats], columns: Floats) -> Floats:
    """Their product with a few columns, without forming their own."""
    for matrix in reversed(matrices):
        columns = matrix @ columns
    return columns


def _pieces(indices: Ints, size: int) -> list[Ints]:
    return [indices[piece] for piece in slices(len(indices), size)]

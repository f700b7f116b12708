"""The E-step's sums and the M-step of the layout model. Shapes are as in `windows`."""

from dataclasses import dataclass, replace
from operator import add
from typing import TypeVar

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.em.moments import exponentiate
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import LayoutMixture

M = TypeVar("M", bound=LayoutMixture)

# Each estimate leans this many images' worth toward its last value. That settles the pixels
# that no window covers, moves no optimum, and still never lowers the likelihood.
INERTIA = 1e-3


@dataclass(frozen=True)
class Sums:
    """Responsibility-weighted sums over images, with y = (1, z). They add."""

    log_likelihood: float
    products: Floats  # (S, K, 1 + q, 1 + q): of y yᵀ
    spectra: Array  # (F, K (1 + q), 2C): of y times the images' values and squares

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.log_likelihood + other.log_likelihood,
            self.products + other.products,
            self.spectra + other.spectra,
        )

    @property
    def mass(self) -> Floats:
        return self.products[:, :, 0, 0].sum(axis=0)

    def on_canvases(self, geometry: Geometry) -> "CanvasSums":
        windows, (_, count, depth, _) = geometry.windows, self.products.shape
        totals = windows.to_canvases(self.spectra).reshape(count, depth, windows.positions, -1)
        totals, gram = totals.swapaxes(1, 2), windows.cover(self.products).swapaxes(0, 1)
        targets, squares = totals[..., : windows.channels], totals[:, :, 0, windows.channels :]
        return CanvasSums(self.log_likelihood, self.products.sum(axis=0), gram, targets, squares)


@dataclass(frozen=True)
class CanvasSums:
    """The same, at each position of each canvas, over the windows that cover it."""

    log_likelihood: float
    products: Floats  # (K, 1 + q, 1 + q): of y yᵀ, over whole images
    gram: Floats  # (K, U, 1 + q, 1 + q): of y yᵀ
    targets: Floats  # (K, U, 1 + q, C): of y times the values
    squares: Floats  # (K, U, C)

    def __add__(self, other: "CanvasSums") -> "CanvasSums":
        return CanvasSums(*map(add, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Constraints:
    """What the M-step must respect."""

    floor: Floats | float  # the least variance
    prior: float = 0
    isotropic: bool = False
    equal_weights: bool = False
    unseen_variance: float = 0  # added to canvas pixels that hardly any image covers


def responsibilities(log_joint: Floats, weights: Floats) -> tuple[Floats, float]:
    """Each image's weight shared among its states (S, K, T B), and the log-likelihood.

    `log_joint` is overwritten.
    """
    states = log_joint.reshape(-1, len(weights))
    totals, log_densities = exponentiate(states)
    states *= weights / totals
    return states.reshape(log_joint.shape), float(weights @ log_densities)


def gather(
    mixture: LayoutMixture,
    spectra: Array,
    shares: Floats,
    z: Floats | None = None,
    log_likelihood: float = 0,
) -> Sums:
    """The sums for images with these shares (S, K, B) and means of z (S, K, q, B)."""
    offsets, _, count = shares.shape
    weighted = shares[:, :, None]
    mass = weighted.sum(axis=3, keepdims=True)
    products = mass
    if z is not None and z.size:
        y = np.concatenate([np.ones_like(weighted), z], axis=2)
        weighted = weighted * y
        products = weighted @ y.mT
        products[:, :, 1:, 1:] += mass * mixture.factor_covariances
    laid = mixture.geometry.windows.from_offsets(weighted.reshape(offsets, -1, count))
    return Sums(log_likelihood, products, laid @ spectra.mT)


def expect(mixture: LayoutMixture, spectra: Array, weights: Floats) -> Sums:
    log_joint, z = mixture.infer(spectra)
    shares, log_likelihood = responsibilities(log_joint, weights)
    return gather(mixture, spectra, shares, z, log_likelihood)


def maximize(previous: LayoutMixture, sums: Sums, constraints: Constraints) -> LayoutMixture:
    return regress(previous, sums.on_canvases(previous.geometry), constraints)


def regress(previous: M, sums: CanvasSums, constraints: Constraints) -> M:
    """Each canvas pixel is a small regression on y, over the windows that cover it."""
    count, rank, length = previous.factors.shape
    gram, targets, squares = sums.gram, sums.targets, sums.squares
    shape = (count, 1 + rank, gram.shape[1], -1)
    before = np.concatenate([previous.means[:, None], previous.factors], axis=1)
    leaning = targets + INERTIA * before.reshape(shape).swapaxes(1, 2)
    if rank:
        solved = np.linalg.inv(gram + INERTIA * np.eye(1 + rank)) @ leaning
        fitted = gram @ solved
    else:
        solved = leaning / (gram + INERTIA)
        fitted = gram * solved
    residuals = (squares + (solved * (fitted - 2 * targets)).sum(axis=2)).clip(0)
    seen = gram[:, :, 0, :1].repeat(squares.shape[2], axis=2)
    variances = _variances(
        residuals.reshape(count, length), seen.reshape(count, length), previous, constraints
    )

    columns = solved.swapaxes(1, 2).reshape(count, 1 + rank, length)
    if rank:
        columns = _standardize_factors(columns, sums.products)
    mass = np.ones(count) if constraints.equal_weights else sums.products[:, 0, 0] + 1e-30
    return replace(
        previous,
        weights=mass / mass.sum(),
        means=columns[:, 0],
        factors=columns[:, 1:],
        variances=variances,
    )


def _variances(
    residuals: Floats, seen: Floats, previous: LayoutMixture, constraints: Constraints
) -> Floats:
    """With prior weight v, a value's variance is first pulled toward its variance t over all
    components, then toward the variance s of all values, by a share f that they have in common:

        (1 - f) (RSS + v t) / (n + v) + f s,  f = v / (v + the components' mean n)

    If each were pulled toward s by its own n, the largest would be the surest of a blank margin,
    win images for that alone, and end with them all.
    """
    prior, pooled = constraints.prior, (residuals.sum() + 1e-30) / (seen.sum() + 1e-30)
    leaning = INERTIA * previous.variances
    if constraints.isotropic:
        residuals, seen, leaning = (
            x.mean(axis=1, keepdims=True) for x in (residuals, seen, leaning)
        )
        variances = (residuals + prior * pooled + leaning) / (seen + prior + INERTIA)
        return np.maximum(variances, np.broadcast_to(constraints.floor, previous.variances.shape))
    usual_seen = seen.mean(axis=0) + 1e-30
    across = residuals.mean(axis=0) / usual_seen
    own = (residuals + prior * across + leaning) / (seen + prior + INERTIA)
    variances = own + prior / (prior + usual_seen) * (pooled - own)
    variances += constraints.unseen_variance * np.exp(-3 * seen)
    return np.maximum(variances, constraints.floor)


def _standardize_factors(columns: Floats, products: Floats) -> Floats:
    """Parameter expansion (Liu, Rubin and Wu, 1998): fold z's fitted mean and covariance into
    the canvases. Plain EM takes thousands of steps to get the factors' scale right."""
    products = products + INERTIA * np.eye(products.shape[1])
    return np.linalg.cholesky(products / products[:, :1, :1]).mT @ columns

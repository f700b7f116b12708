"""The weak prior on covariances: a few pseudo-points, spread as a typical cluster is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Floats

ROUNDS = 12  # at most, toward the typical covariance; each can divide it by a cluster's size
SETTLED = 0.03  # of itself: a round that shrinks it by less is the last
FAR_BROADER = 10  # times the variance, in excess, over all directions
TIGHTNESS_PRICE = 2  # times the prior's points: a cluster needs more to count as a tight one


@dataclass(frozen=True, eq=False)
class Prior:
    """v points of covariance t S for each component, in units where the floor is 1.

    t is 1, but for a component that has the points to show that it is far tighter than S.
    Minus the log prior of a covariance Σ is, with a = TIGHTNESS_PRICE v,

        (v (log|Σ| + t tr Σ⁻¹S) - (v + a) D log t) / 2
    """

    points: float  # v
    scale: Floats  # S (D, D)
    others: tuple[Floats, Floats] | None = None  # sizes and covariances that S follows too

    def following(self, mass: Floats, covariances: Floats) -> "Prior":
        """With the scale that is typical of these components."""
        if self.others:
            mass, covariances = (
                np.append(mass, self.others[0]),
                np.vstack([covariances, self.others[1]]),
            )
        return Prior(self.points, typical_covariance(mass, covariances), self.others)

    def is_far_broader_than(self, other: "Prior") -> bool:
        identity = np.eye(len(self.scale))
        ratios = np.linalg.solve(other.scale + identity, self.scale + identity)
        return bool(np.trace(ratios) - len(identity) > FAR_BROADER)

    def tightness(self, mass: Floats, covariances: Floats) -> Floats:
        """t (..., K). It is the best one if the component has the shape of S, and else near it."""
        sizes = np.vecdot(covariances.reshape(*mass.shape, -1), self._size_weights)
        sizes = np.maximum(sizes, 0) + self._least  # an extrapolated covariance may be negative
        sizes *= 1 + TIGHTNESS_PRICE
        return sizes / np.maximum(1 - TIGHTNESS_PRICE * self.points / mass, sizes)

    def steadied(self, mass: Floats, covariances: Floats, tightness: Floats) -> Floats:
        """(m C + v t S) / (m + v), for each component's mass m and covariance C."""
        borrowed = (self.points / (mass + self.points))[..., None, None]
        return covariances + borrowed * (tightness[..., None, None] * self.scale - covariances)

    def penalty(self, log_volumes: Floats, precisions: Floats, tightness: Floats) -> Floats:
        """Minus the log prior of all components, and 0 if each has the covariance S."""
        traces = np.vecdot(precisions.reshape(*tightness.shape, -1), self.scale.ravel())
        price = (1 + TIGHTNESS_PRICE) * len(self.scale) * np.log(tightness)
        misfits = log_volumes + tightness * traces - price - self._least_misfit
        return self.points / 2 * misfits.sum(axis=-1)

    @cached_property
    def _size_weights(self) -> Floats:
        """A covariance's size is tr((S + I)⁻¹ (C + I)) / D."""
        return np.linalg.inv(self.scale + np.eye(len(self.scale))).ravel() / len(self.scale)

    @cached_property
    def _least(self) -> float:
        return float(self._size_weights[:: len(self.scale) + 1].sum())

    @cached_property
    def _least_misfit(self) -> float:
        variances = np.linalg.eigvalsh(self.scale)
        floored = np.maximum(variances, 1)
        return float((np.log(floored) + variances / floored).sum())


def typical_covariance(mass: Floats, covariances: Floats) -> Floats:
    """S (D, D), from K components' mass m and covariances C, in units where the floor is 1.

    S is the fixed point of a harmonic mean, which follows the tight clusters in every direction,
    where a plain mean would let one broad cluster inflate them all:

        (S + I)⁻¹ = Σ (m / n) ((m C + u S) / (m + u) + I)⁻¹

    u = D + 3 points of S keep a cluster with fewer points than dimensions from counting as
    flat. Last, S grows by 1 + 2 K (D + 1) / n, since few points look tighter than they are.
    """
    count, dimensions = covariances.shape[:2]
    total, identity = mass.sum(), np.eye(dimensions)
    own_share = (mass / (mass + dimensions + 3))[:, None, None]
    own, borrowed = own_share * covariances + identity, 1 - own_share
    shares = (mass / total)[:, None, None]
    typical = (shares * covariances).sum(axis=0)
    for _ in range(ROUNDS):
        precisions = np.linalg.inv(own + borrowed * typical)
        precision, earlier = (shares * precisions).sum(axis=0), typical
        typical = np.linalg.inv(precision) - identity
        if np.vdot(precision, earlier - typical) < SETTLED * dimensions:
            break
    return (typical + typical.T) / 2 * (1 + 2 * count * (dimensions + 1) / total)

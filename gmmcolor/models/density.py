"""What every kind of mixture can do, and the record of how one was fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from gmmcolor.arrays import Array, Bools, Floats, Ints, slices
from gmmcolor.em.driver import Fit
from gmmcolor.em.moments import exponentiate
from gmmcolor.models.similarity import Similarity
from gmmcolor.settings import ClusterCounts

SHUFFLED_AT_ONCE = 30_000  # points, which then stay in the cache


@dataclass(frozen=True)
class Scores:
    """A mixture's view of N points. The hidden variables are those of the likeliest component."""

    log_joint: Floats  # (K, N): log of weight times density
    outlier: Bools
    shifts: Array | None = None  # (N, 2): right and down, in thumbnail pixels
    poses: Ints | None = None  # (N,): quarter turns + 4 * mirrored
    factors: Floats | None = None  # (N, rank)
    motions: Similarity | None = None  # (N,): the shifts again, with angles and scales

    def posterior(self) -> tuple[Floats, Floats]:
        """Each component's probability (K, N), and each point's log density (N,)."""
        # NumPy sums a lone column in another order; a spare one keeps results the same bits.
        odds = np.concatenate([self.log_joint, self.log_joint[:, :1]], axis=1)
        totals, log_densities = exponentiate(odds)
        odds /= totals
        odds[odds < 1e-40] = 0  # these are the clamp in `exponentiate`, not probabilities
        return odds[:, :-1], log_densities[:-1]


@dataclass(frozen=True, eq=False)
class Density:
    """A mixture that can score, predict and sample. Every array has a row per component."""

    weights: Floats
    means: Floats

    def evaluate(self, points: ArrayLike) -> Scores:
        raise NotImplementedError

    def select(self, components: Ints) -> Self:
        """These components, in this order, with their weights as they are."""
        return replace(self, **{name: x[components] for name, x in self._arrays().items()})

    @classmethod
    def join(cls, parts: Sequence[Self], shares: Sequence[float]) -> Self:
        """One mixture of all the parts' components, each part weighing its share."""
        arrays = [part._arrays() for part in parts]
        for own, share in zip(arrays, shares, strict=True):
            own["weights"] = own["weights"] * (share / own["weights"].sum())
        joined = {name: np.concatenate([own[name] for own in arrays]) for name in arrays[0]}
        return replace(parts[0], **joined)

    def _arrays(self) -> dict[str, Any]:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: value for name, value in values if isinstance(value, np.ndarray)}

    def draw(self, components: Ints, rng: np.random.Generator) -> Floats:
        """One random point from each of the listed components."""
        raise NotImplementedError

    def score_samples(self, points: ArrayLike) -> Floats:
        """Each point's log density (N,)."""
        return self.evaluate(points).posterior()[1]

    def score(self, points: ArrayLike, weights: Floats | None = None) -> float:
        """The mean log density."""
        return float(np.average(self.score_samples(points), weights=weights))

    def predict_proba(self, points: ArrayLike) -> Floats:
        """Each component's probability (N, K)."""
        return self.evaluate(points).posterior()[0].T

    def predict(self, points: ArrayLike) -> Ints:
        """Each point's likeliest component (N,)."""
        return self.evaluate(points).log_joint.argmax(axis=0)

    def sample(self, count: int, seed: int | None = 0) -> tuple[Floats, Ints]:
        """Random points, and the component that each came from."""
        rng = np.random.Generator(np.random.SFC64(seed))  # NumPy's quickest
        width = self.sample_in_groups(0, rng)[0].shape[1]
        points, components = np.empty((count, width)), np.empty(count, np.intp)
        for block in slices(count, SHUFFLED_AT_ONCE):
            grouped, own = self.sample_in_groups(block.stop - block.start, rng)
            order = rng.permutation(len(own))
            grouped.take(order, axis=0, out=points[block], mode="clip")  # "raise" would buffer
            own.take(order, out=components[block], mode="clip")
        return points, components

    def sample_in_groups(self, count: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        counts = rng.multinomial(count, self.weights / self.weights.sum())
        components = np.repeat(np.arange(len(counts)), counts)
        return self.draw(components, rng), components


@dataclass(frozen=True)
class Candidate:
    """One of the values of K that were tried."""

    k: int
    mean_log_likelihood: float
    bic: float
    chosen: bool = False
    covariance: str | None = None
    criterion: float = 0.0  # what was compared: BIC, of a rough fit and of limited size
    separate: bool | None = None  # whether its clusters stand apart, if that was asked


@dataclass(frozen=True)
class FitSummary:
    """How a fit went. The likelihood is that of the final parameters, without the prior."""

    n: int | float
    mean_log_likelihood: float
    bic: float
    iterations: int
    converged: bool
    parameters: int = 0
    prior: float = 0.0
    covariance: str | None = None  # its shape, if it is a whole matrix
    trace: tuple[float, ...] = ()  # EM's score, which counts the prior, after each step
    sketch_trace: tuple[float, ...] = ()  # the same, on the sketches that came first
    selection: tuple[Candidate, ...] = ()


Fitted = tuple[Density, FitSummary]


class Fitter(Protocol):
    """Fits mixtures of one family to one set of points."""

    distinct: int  # points

    def fit(self, counts: ClusterCounts) -> Fitted: ...
    def refit(self, start: Any) -> Fitted: ...


def bic(mean_log_likelihood: float, parameters: int, n: float) -> float:
    """-2 n L + p log n"""
    return -2 * n * mean_log_likelihood + parameters * math.log(max(n, 1))


def summarize(
    fit: Fit[Any],
    n: float,
    likelihood: float,
    parameters: int,
    prior: float,
    effective_size: float = math.inf,
) -> FitSummary:
    return FitSummary(
        n=int(n) if float(n).is_integer() else n,
        mean_log_likelihood=float(likelihood),
        bic=float(bic(likelihood, parameters, min(n, effective_size))),
        iterations=fit.iterations,
        converged=fit.converged,
        parameters=parameters,
        prior=float(prior),
        trace=tuple(map(float, fit.trace)),
        sketch_trace=tuple(map(float, fit.sketch_trace)),
    )

"""One EM step for a Gaussian mixture, with the variance floor and the weak prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from gmmcolor.arrays import Bools, Floats, slices
from gmmcolor.em.covariance import compose, constrain, parameter_count
from gmmcolor.em.driver import Fit, Problem, squarem
from gmmcolor.em.moments import BLOCK_SCORES, best_rows, expect, exponentiate
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.prior import Prior
from gmmcolor.models.gaussian.sample import Sample
from gmmcolor.settings import ModelOptions

# A thread sums a run of blocks. Runs are fixed, so sums have one order with any number of threads.
LEAST_RUN, MOST_RUNS = 4, 16
MOST_TOGETHER, TOGETHER_NUMBERS = 16, 300_000  # starts, and their covariances and points in all
# Past this many scores a step, the default tolerance grows with them. On photos at K = 64, that
# takes a third of the time, and costs 0.003 nats a pixel, which is about what another seed does.
COSTLY_STEP, MOST_SLACK = 2_000_000, 10


class Components(NamedTuple):
    """Weights (K,), means (K, D), and covariances as variances (K, D) along axes (K, D, D)."""

    weights: Floats
    means: Floats
    variances: Floats
    axes: Floats
    tightness: Floats  # (K,): see Prior


@dataclass(frozen=True, eq=False)
class MixtureProblem(Problem[Floats]):
    """EM for one K. The loop's parameters are moments (K, F), from which a mixture follows.

    Extrapolated moments still give a valid mixture, since the M-step applies the floor.
    """

    sample: Sample
    k: int
    shape: str
    prior: Prior
    options: ModelOptions
    context: Context

    def around(self, moments: Floats) -> "MixtureProblem":
        """The problem for this many components, with a prior that follows their spread."""
        if not self.prior.points:
            return replace(self, k=len(moments))
        mass, _, covariances = self.sample.lift.unpack(moments)
        return replace(self, k=len(moments), prior=self.prior.following(mass, covariances))

    @property
    def parameter_count(self) -> int:
        dimensions = len(self.sample.unit)
        return parameter_count(self.shape, self.k, dimensions, self.options.equal_weights)

    @property
    def together(self) -> int:
        numbers = self.k * len(self.sample.unit) ** 2 + len(self.sample.points)
        return min(max(TOGETHER_NUMBERS // numbers, 1), MOST_TOGETHER)

    @property
    def slack(self) -> float:
        if self.options.tol is not None:
            return 1
        return min(max(self.k * len(self.sample.points) / COSTLY_STEP, 1), MOST_SLACK)

    def steps(self, several: Sequence[Floats]) -> list[tuple[float, Floats]]:
        self.context.tick()
        coefficients, penalties = self._coefficients(self.m_step(np.array(several)))
        log_likelihoods, moments = self._e_step(coefficients)
        scores = (log_likelihoods - penalties) / self.sample.points.total - self.sample.log_unit
        return list(zip(scores.tolist(), moments, strict=True))

    def extrapolate(self, path: tuple[Floats, Floats, Floats], reach: float) -> Floats | None:
        first, second, third = np.divide(path, self.sample.moment_scale)
        leap = squarem(first, second, third, reach) * self.sample.moment_scale
        return leap if leap[:, 0].min() > 0 else None

    def is_complete(self, parameters: Floats) -> bool:
        return bool(self.wins(parameters).all())

    def m_step(self, moments: Floats) -> Components:
        mass, means, covariances = self.sample.lift.unpack(moments)
        if self.prior.points and self.shape != "tied":
            tightness = self.prior.tightness(mass, covariances)
        else:
            tightness = np.ones(mass.shape)
        covariances = self.prior.steadied(mass, covariances, tightness)
        if self.options.ridge:
            covariances += np.diag(self.options.ridge / np.square(self.sample.unit))
        shares = np.ones_like(mass) if self.options.equal_weights else mass
        weights = shares / shares.sum(axis=-1, keepdims=True)
        variances, axes = constrain(covariances, mass + self.prior.points, self.shape)
        return Components(weights, means, variances, axes, tightness)

    def wins(self, moments: Floats) -> Bools:
        """Whether each component is the likeliest for some point."""
        coefficients, _ = self._coefficients(self.m_step(moments))
        won, stride = np.zeros(self.k, bool), len(self._blocks)
        glance = slice(None, None, stride)  # this nearly always settles it
        for block in chain([glance], self._blocks):
            won[best_rows(coefficients @ self.sample.lifted(block))] = True
            if won.all():
                break
        return won

    def responsibilities(self, moments: Floats) -> Floats:
        """Each component's probability for each point (K, N). None is quite zero."""
        coefficients, _ = self._coefficients(self.m_step(moments))
        odds = np.hstack([coefficients @ self.sample.lifted(block) for block in self._blocks])
        totals, _ = exponentiate(odds)
        return np.divide(odds, totals, out=odds)

    def e_step(self, mixture: Mixture) -> tuple[float, Floats]:
        """The mean log-likelihood of given parameters, and the moments that follow from them."""
        sample = self.sample
        variances, axes = np.linalg.eigh(mixture.covariances / np.outer(sample.unit, sample.unit))
        means = (mixture.means - sample.center) / sample.unit
        coefficients, _ = self._coefficients(
            Components(mixture.weights, means, variances, axes, np.ones(self.k))
        )
        log_likelihoods, moments = self._e_step(coefficients[None])
        return float(log_likelihoods[0]) / sample.points.total - sample.log_unit, moments[0]

    def mixture(self, moments: Floats) -> Mixture:
        """The M-step, in the data's own units."""
        weights, means, variances, axes, _ = self.m_step(moments)
        unit = self.sample.unit
        covariances = compose(variances, axes) * np.outer(unit, unit)
        symmetric = (covariances + covariances.mT) / 2
        return Mixture(weights, self.sample.center + means * unit, symmetric)

    def log_likelihood(self, fit: Fit[Floats]) -> float:
        """The fit's score without the prior."""
        _, penalty = self._coefficients(self.m_step(fit.parameters))
        return fit.score + float(penalty) / self.sample.points.total

    def _coefficients(self, components: Components) -> tuple[Floats, Floats]:
        """The scoring matrix, and minus the log prior."""
        weights, means, variances, axes, tightness = components
        precisions = compose(1 / variances, axes)
        log_volumes = np.log(variances).sum(axis=-1)
        log_peaks = np.log(weights) - (log_volumes + means.shape[-1] * np.log(2 * np.pi)) / 2
        penalty = self.prior.penalty(log_volumes, precisions, tightness)
        return self.sample.lift.coefficients(log_peaks, means, precisions), penalty

    def _e_step(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """Log-likelihoods (S,) and moments (S, K, F), for S starts."""
        lifted, weights = self.sample.lifted, self.sample.points.weights

        def over(task: tuple[slice, list[slice]]) -> tuple[Floats, Floats]:
            starts, run = task
            own = coefficients[starts]
            parts = (expect(own, lifted(b), weights[b], self.sample.precision) for b in run)
            return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)

        per_task = max(BLOCK_SCORES // (self.k * len(weights)), 1)
        if len(coefficients) <= per_task and len(self._runs) == 1:
            return over((slice(None), self._blocks))
        tasks = list(product(slices(len(coefficients), per_task), self._runs))
        scores, moments = np.zeros(len(coefficients)), np.zeros_like(coefficients)
        for (starts, _), sums in zip(tasks, self.context.map(over, tasks), strict=True):
            scores[starts] += sums[0]
            moments[starts] += sums[1]
        return scores, moments

    @cached_property
    def _blocks(self) -> list[slice]:
        return self.sample.blocks(self.k)

    @cached_property
    def _runs(self) -> list[list[slice]]:
        size = max(math.ceil(len(self._blocks) / MOST_RUNS), LEAST_RUN)
        return [self._blocks[run] for run in slices(len(self._blocks), size)]

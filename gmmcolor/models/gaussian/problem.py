"""One EM step for a Gaussian mixture, with the variance floor and the weak prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, product

import numpy as np

from gmmcolor.arrays import Bools, Floats, slices
from gmmcolor.em.covariance import compose, constrain
from gmmcolor.em.driver import Fit, Problem, squarem
from gmmcolor.em.moments import BLOCK_SCORES, Lift, best_rows, expect
from gmmcolor.em.points import Points
from gmmcolor.em.seeding import euclidean, seed_clusters
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.settings import ModelOptions

# A thread sums a run of blocks. Runs are fixed, so sums have one order with any number of threads.
LEAST_RUN, MOST_RUNS = 4, 16
MOST_TOGETHER, TOGETHER_NUMBERS = 12, 300_000  # starts, and their covariances and points in all
KEPT_NUMBERS = 4_000_000  # up to this many lifted features are kept from step to step


@dataclass(frozen=True, eq=False)
class MixtureProblem(Problem[Floats]):
    """EM for one K. The loop's parameters are moments (K, F), from which a mixture follows.

    Extrapolated moments still give a valid mixture, since the M-step applies the floor.
    """

    points: Points
    center: Floats  # EM works in (point - center) / unit, where the floor is 1
    unit: Floats
    k: int
    options: ModelOptions
    data_covariance: Floats  # in those units
    context: Context

    @property
    def together(self) -> int:
        numbers = self.k * len(self.unit) ** 2 + len(self.points)
        return min(max(TOGETHER_NUMBERS // numbers, 1), MOST_TOGETHER)

    def starts(self, seed: int, attempts: range) -> list[Floats]:
        rngs = [np.random.default_rng([seed, attempt]) for attempt in attempts]
        weights = self.points.weights
        distances = euclidean((self.points.columns - self.center[:, None]) / self.unit[:, None])
        _, labels = seed_clusters(distances, weights, self.k, rngs)
        moments = np.zeros((len(rngs), self.k, self._lift.width))
        for block in self._blocks:
            own = labels[:, None, block] == np.arange(self.k)[:, None]
            moments += np.where(own, weights[block], 1e-30) @ self._lifted(block).T
        return list(moments)

    def steps(self, several: Sequence[Floats]) -> list[tuple[float, Floats]]:
        self.context.tick()
        coefficients, penalties = self._coefficients(*self._maximize(np.array(several)))
        log_likelihoods, moments = self._expect(coefficients)
        scores = (log_likelihoods - penalties) / self.points.total - self._log_unit
        return list(zip(scores.tolist(), moments, strict=True))

    def extrapolate(self, path: tuple[Floats, Floats, Floats], reach: float) -> Floats | None:
        first, second, third = np.divide(path, self._moment_scale)
        leap = squarem(first, second, third, reach) * self._moment_scale
        return leap if leap[:, 0].min() > 0 else None

    def is_complete(self, parameters: Floats) -> bool:
        return bool(self.wins(parameters).all())

    def wins(self, moments: Floats) -> Bools:
        """Whether each component is the likeliest for some point."""
        coefficients, _ = self._coefficients(*self._maximize(moments))
        won, stride = np.zeros(self.k, bool), len(self._blocks)
        glance = self._lifted_anew(slice(None, None, stride))  # this nearly always settles it
        for lifted in chain([glance], map(self._lifted, self._blocks)):
            won[best_rows(coefficients @ lifted)] = True
            if won.all():
                break
        return won

    def moments_under(self, mixture: Mixture) -> Floats:
        """The E-step from given parameters."""
        unit = self.unit
        variances, axes = np.linalg.eigh(mixture.covariances / np.outer(unit, unit))
        means = (mixture.means - self.center) / unit
        coefficients, _ = self._coefficients(mixture.weights, means, variances, axes)
        return self._expect(coefficients[None])[1][0]

    def mixture(self, moments: Floats) -> Mixture:
        """The M-step, in the data's own units."""
        weights, means, variances, axes = self._maximize(moments)
        unit = self.unit
        covariances = compose(variances, axes) * np.outer(unit, unit)
        symmetric = (covariances + covariances.mT) / 2
        return Mixture(weights, self.center + means * unit, symmetric)

    def log_likelihood(self, fit: Fit[Floats]) -> float:
        """The fit's score without the prior."""
        _, penalty = self._coefficients(*self._maximize(fit.parameters))
        return fit.score + float(penalty) / self.points.total

    def _maximize(self, moments: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        mass, means, covariances = self._lift.unpack(moments)
        steadied = mass + self.options.prior
        covariances *= (mass / steadied)[..., None, None]
        covariances += (self.options.prior / steadied)[..., None, None] * self._prior_covariance
        shares = np.ones_like(mass) if self.options.equal_weights else mass
        weights = shares / shares.sum(axis=-1, keepdims=True)
        return weights, means, *constrain(covariances, steadied, self._shape)

    def _coefficients(
        self, weights: Floats, means: Floats, variances: Floats, axes: Floats
    ) -> tuple[Floats, Floats]:
        """The scoring matrix, and minus the log prior, up to a constant."""
        precisions = compose(1 / variances, axes)
        log_volumes = np.log(variances).sum(axis=-1)
        log_peaks = np.log(weights) - (log_volumes + means.shape[-1] * np.log(2 * np.pi)) / 2
        misfits = log_volumes + (precisions * self._prior_covariance).sum(axis=(-2, -1))
        penalty = self.options.prior / 2 * (misfits.sum(axis=-1) - self._least_misfit)
        return self._lift.coefficients(log_peaks, means, precisions), penalty

    def _expect(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """Log-likelihoods (S,) and moments (S, K, F), for S starts."""

        def over(task: tuple[slice, list[slice]]) -> tuple[Floats, Floats]:
            (starts, run), weights = task, self.points.weights
            parts = (expect(coefficients[starts], self._lifted(b), weights[b]) for b in run)
            return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)

        per_task = max(BLOCK_SCORES // (self.k * len(self.points)), 1)
        tasks = list(product(slices(len(coefficients), per_task), self._runs))
        scores, moments = np.zeros(len(coefficients)), np.zeros_like(coefficients)
        for (starts, _), sums in zip(tasks, self.context.map(over, tasks), strict=True):
            scores[starts] += sums[0]
            moments[starts] += sums[1]
        return scores, moments

    def _lifted(self, block: slice) -> Floats:
        if (lifted := self._kept.get(block.start)) is None:
            lifted = self._lifted_anew(block)
            if len(self.points) * len(lifted) <= KEPT_NUMBERS:
                self._kept[block.start] = lifted
        return lifted

    def _lifted_anew(self, block: slice) -> Floats:
        return self._lift(self.points.columns[:, block], self.center, self.unit)

    @cached_property
    def _kept(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def _blocks(self) -> list[slice]:
        return slices(len(self.points), self._lift.block_size(self.k))

    @cached_property
    def _runs(self) -> list[list[slice]]:
        size = max(math.ceil(len(self._blocks) / MOST_RUNS), LEAST_RUN)
        return [self._blocks[run] for run in slices(len(self._blocks), size)]

    @cached_property
    def _shape(self) -> str:
        return self.options.covariance or "full"

    @cached_property
    def _lift(self) -> Lift:
        return Lift(len(self.unit), self._shape not in ("full", "tied"))

    @cached_property
    def _prior_covariance(self) -> Floats:
        return self.data_covariance / self.k ** (2 / len(self.unit))

    @cached_property
    def _least_misfit(self) -> float:
        variances = np.linalg.eigvalsh(self._prior_covariance)
        floored = np.maximum(variances, 1)
        return self.k * float((np.log(floored) + variances / floored).sum())

    @cached_property
    def _moment_scale(self) -> Floats:
        sd = np.sqrt(self.data_covariance.diagonal() + 1)
        return self._lift(sd[:, None], np.zeros_like(sd))[:, 0]

    @cached_property
    def _log_unit(self) -> float:
        return float(np.log(self.unit).sum())

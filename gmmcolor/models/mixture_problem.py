"""One EM step for a Gaussian mixture, with the variance floor and the weak prior."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from gmmcolor.arrays import Bools, Floats
from gmmcolor.em.covariance import compose, constrain
from gmmcolor.em.driver import Fit, Problem, squarem
from gmmcolor.em.moments import Lift, expect
from gmmcolor.em.points import Points
from gmmcolor.em.seeding import euclidean, seed_clusters
from gmmcolor.models.context import Context
from gmmcolor.models.mixture import Mixture
from gmmcolor.settings import ModelOptions

BLOCKS_PER_TASK = 2  # fixed, so that sums are taken in the same order with any number of threads


@dataclass(frozen=True, eq=False)
class Frame:
    """The coordinates that EM works in: centered, and scaled so that the floor is 1."""

    center: Floats
    unit: Floats

    def enter(self, points: Points) -> Points:
        columns = points.columns - self.center[:, None]
        columns /= self.unit[:, None]
        return Points(columns, points.weights)


@dataclass(frozen=True, eq=False)
class MixtureProblem(Problem[Floats]):
    """EM for one K. The loop's parameters are moments (K, F), from which a mixture follows.

    Extrapolated moments still give a valid mixture, since the M-step applies the floor.
    """

    points: Points  # in `frame`
    frame: Frame
    k: int
    options: ModelOptions
    data_covariance: Floats
    context: Context

    def start(self, rng: np.random.Generator, attempt: int) -> Floats:
        columns, weights = self.points.columns, self.points.weights
        _, labels = seed_clusters(euclidean(columns), weights, self.k, rng)
        own = np.where(labels == np.arange(self.k)[:, None], weights, 1e-30)
        return np.sum([own[:, block] @ self._lifted(block).T for block in self._blocks], axis=0)

    def step(self, parameters: Floats) -> tuple[float, Floats]:
        self.context.tick()
        coefficients, penalty = self._coefficients(*self._maximize(parameters))
        log_likelihood, moments = self._expect(coefficients)
        return (log_likelihood - penalty) / self.points.total - self._log_unit, moments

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
        glance = self._lift(self.points.columns[:, ::stride])  # this nearly always settles it
        for lifted in chain([glance], map(self._lifted, self._blocks)):
            won[(lifted.T @ coefficients.T).argmax(axis=1)] = True
            if won.all():
                break
        return won

    def moments_under(self, mixture: Mixture) -> Floats:
        """The E-step from given parameters."""
        unit = self.frame.unit
        variances, axes = np.linalg.eigh(mixture.covariances / np.outer(unit, unit))
        means = (mixture.means - self.frame.center) / unit
        return self._expect(self._coefficients(mixture.weights, means, variances, axes)[0])[1]

    def mixture(self, moments: Floats) -> Mixture:
        """The M-step, in the data's own units."""
        weights, means, variances, axes = self._maximize(moments)
        unit = self.frame.unit
        covariances = compose(variances, axes) * np.outer(unit, unit)
        symmetric = (covariances + covariances.mT) / 2
        return Mixture(weights, self.frame.center + means * unit, symmetric)

    def log_likelihood(self, fit: Fit[Floats]) -> float:
        """The fit's score without the prior."""
        _, penalty = self._coefficients(*self._maximize(fit.parameters))
        return fit.score + penalty / self.points.total

    def _maximize(self, moments: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        mass, means, covariances = self._lift.unpack(moments)
        steadied = mass + self.options.prior
        covariances *= (mass / steadied)[:, None, None]
        covariances += (self.options.prior / steadied)[:, None, None] * self._prior_covariance
        weights = np.full(self.k, 1 / self.k) if self.options.equal_weights else mass / mass.sum()
        return weights, means, *constrain(covariances, steadied, self._shape)

    def _coefficients(
        self, weights: Floats, means: Floats, variances: Floats, axes: Floats
    ) -> tuple[Floats, float]:
        """The scoring matrix, and minus the log prior, up to a constant."""
        precisions = compose(1 / variances, axes)
        log_volumes = np.log(variances).sum(axis=1)
        log_peaks = np.log(weights) - (log_volumes + variances.shape[1] * np.log(2 * np.pi)) / 2
        misfit = log_volumes.sum() + (precisions * self._prior_covariance).sum()
        penalty = self.options.prior / 2 * float(misfit - self._least_misfit)
        return self._lift.coefficients(log_peaks, means, precisions), penalty

    def _expect(self, coefficients: Floats) -> tuple[float, Floats]:
        def over(blocks: list[slice]) -> tuple[float, Floats]:
            weights = self.points.weights
            return _add(expect(coefficients, self._lifted(b), weights[b]) for b in blocks)

        if len(self._tasks) == 1:
            return over(self._tasks[0])
        return _add(self.context.map(over, self._tasks))

    def _lifted(self, block: slice) -> Floats:
        if len(self._tasks) == 1:
            return self._all_lifted[block.start]
        return self._lift(self.points.columns[:, block])

    @cached_property
    def _all_lifted(self) -> dict[int, Floats]:
        return {block.start: self._lift(self.points.columns[:, block]) for block in self._blocks}

    @cached_property
    def _blocks(self) -> list[slice]:
        size = self._lift.block_size(self.k)
        return [slice(start, start + size) for start in range(0, len(self.points), size)]

    @cached_property
    def _tasks(self) -> list[list[slice]]:
        starts = range(0, len(self._blocks), BLOCKS_PER_TASK)
        return [self._blocks[start : start + BLOCKS_PER_TASK] for start in starts]

    @cached_property
    def _shape(self) -> str:
        return self.options.covariance or "full"

    @cached_property
    def _lift(self) -> Lift:
        return Lift(len(self.frame.unit), self._shape not in ("full", "tied"))

    @cached_property
    def _prior_covariance(self) -> Floats:
        return self.data_covariance / self.k ** (2 / len(self.frame.unit))

    @cached_property
    def _least_misfit(self) -> float:
        variances = np.linalg.eigvalsh(self._prior_covariance)
        floored = np.maximum(variances, 1)
        return self.k * float((np.log(floored) + variances / floored).sum())

    @cached_property
    def _moment_scale(self) -> Floats:
        return self._lift(np.sqrt(self.data_covariance.diagonal() + 1)[:, None])[:, 0]

    @cached_property
    def _log_unit(self) -> float:
        return float(np.log(self.frame.unit).sum())


def _add(parts: Iterable[tuple[float, Floats]]) -> tuple[float, Floats]:
    rest = iter(parts)
    score, moments = next(rest)
    for more_score, more_moments in rest:
        score += more_score
        moments += more_moments
    return score, moments

"""EM for a table. With one component, this is factor analysis or probabilistic PCA.

The rows then count only through their mean and covariance, so a step need not visit them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.layout.problem import LayoutProblem
from gmmcolor.models.layout.start import flat_mixture, principal_components, times, with_factors
from gmmcolor.models.layout.steps import CanvasSums, regress

MOST_COLUMNS = 1500  # past this, forming the covariance costs more than the steps save


class Moments(NamedTuple):
    mean: Floats  # (D,)
    variances: Floats  # (D,)
    covariance: list[Floats]  # the product of these: itself, or its two roots


@dataclass(frozen=True, eq=False)
class TableProblem(LayoutProblem):
    def starts(self, seed: int, attempts: range) -> list[LayoutMixture]:
        if self.k > 1:
            return super().starts(seed, attempts)
        mean, variances, covariance = self._moments
        blank = flat_mixture(self.geometry, mean[None], variances.mean())
        plain, starts = regress(blank, self._sums(blank), self.constraints), []
        for attempt in attempts:
            rng = np.random.default_rng([seed, attempt])
            factors = principal_components(covariance, self.rank, rng)
            starts.append(with_factors(plain, factors[None], self.constraints))
        return starts

    def sums(self, mixtures: Sequence[LayoutMixture]) -> list[CanvasSums]:
        if self.k > 1:
            return super().sums(mixtures)
        return [self._sums(mixture) for mixture in mixtures]

    def _sums(self, mixture: LayoutMixture) -> CanvasSums:
        """With factors A (q, D) and noise N, z given x has covariance G = (I + A N⁻¹ Aᵀ)⁻¹ and
        mean G A N⁻¹ (x - μ). That is linear in x, so its moments follow from the rows' own."""
        mean, variances, covariance = self._moments
        factors, noise, offset = mixture.factors[0], mixture.variances[0], mean - mixture.means[0]
        pull = factors / noise
        precision = np.eye(len(factors)) + pull @ factors.T
        uncertainty = np.linalg.inv(precision)
        slopes = uncertainty @ pull
        z_mean, z_with_x = slopes @ offset, times(covariance, slopes.T).T

        distance = np.sum((variances + offset**2) / noise)
        distance -= np.vdot(pull, z_with_x) + z_mean @ pull @ offset
        volume = np.log(2 * np.pi * noise).sum() + np.linalg.slogdet(precision)[1]

        y_mean = np.append(1, z_mean)
        products, targets = np.outer(y_mean, y_mean), np.outer(y_mean, mean)
        products[1:, 1:] += z_with_x @ slopes.T + uncertainty
        targets[1:] += z_with_x
        total = self.weights.sum()
        return CanvasSums(
            log_likelihood=-total * (distance + volume) / 2,
            products=total * products[None],
            gram=total * products[None, None],
            targets=total * targets[None, None],
            squares=total * (variances + mean**2)[None, None],
        )

    @cached_property
    def _moments(self) -> Moments:
        shares = self.weights / self.weights.sum()
        mean = shares @ self.rows
        root = self.rows - mean
        root /= self.unit
        root *= np.sqrt(shares)[:, None]
        count, columns = root.shape
        covariance = [root.T @ root] if columns <= min(count, MOST_COLUMNS) else [root.T, root]
        variances = np.einsum("nd,nd->d", root, root)
        return Moments((mean - self.center) / self.unit, variances, covariance)

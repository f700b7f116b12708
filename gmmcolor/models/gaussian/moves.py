"""Ways out of a poor optimum, and from one K to another: split a component, or drop one."""

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.models.gaussian.problem import MixtureProblem

AXES = 5  # of a component's longest, which are tried for a cut
GAUSSIAN_REMAINDER = 1 - 2 / np.pi  # of its variance, in each half of a Gaussian
CERTAIN = 1 - 1e-15  # a responsibility of 1 would make a loss infinite
HEAVIEST = 1 - 1e-6  # less, so that of a full and an empty component, the empty one goes


class Moves:
    """The neighbors of one mixture, as moments."""

    def __init__(self, problem: MixtureProblem, moments: Floats) -> None:
        self._sample = problem.sample
        self._responsibilities = problem.responsibilities(moments)
        self._moments = self._sample.moments(self._responsibilities)

    def without_least_needed(self) -> Floats:
        """Drop the component whose loss costs least: n log(1 - weight) - Σ log(1 - r)."""
        points = self._sample.points
        weights = self._moments[:, 0] / points.total
        losses = np.log1p(-CERTAIN * self._responsibilities) @ points.weights
        costs = points.total * np.log1p(-np.minimum(weights, HEAVIEST)) - losses
        return np.delete(self._moments, costs.argmin(), axis=0)

    def splits(self, count: int, each: int = 1) -> list[Floats]:
        """Up to `count` mixtures, the most promising first, each with `each` more components.

        A split cuts a component's points at their mean, across one of its axes. The components
        that a cut would narrow most take turns with those that scatter most.
        """
        sample = self._sample
        mass, means, covariances = sample.lift.unpack(self._moments)
        variances, axes = np.linalg.eigh(covariances / np.outer(sample.spread, sample.spread))
        axes = axes.mT[:, : -AXES - 1 : -1] / sample.spread
        variances = variances[:, : -AXES - 1 : -1]
        gains = mass[:, None] * self._narrowing(mass, means, axes, variances)
        by_gain = [(k, gains[k].argmax()) for k in np.argsort(-gains.max(axis=1), kind="stable")]
        by_scatter = [(k, 0) for k in np.argsort(-mass * variances[:, 0], kind="stable")]
        groups = (
            tuple(sorted(ranked[start : start + each]))
            for start in range(0, min(count * each, len(mass) - each + 1), each)
            for ranked in (by_gain, by_scatter)
        )
        result = []
        for group in list(dict.fromkeys(groups))[:count]:
            components, choices = np.transpose(group)
            across = axes[components, choices]
            beyond = across @ sample.columns > np.vecdot(across, means[components])[:, None]
            own = self._responsibilities[components]
            halves = sample.moments(np.vstack([own * beyond, own * ~beyond]))
            result.append(np.vstack([np.delete(self._moments, components, axis=0), halves]))
        return result

    def _narrowing(self, mass: Floats, means: Floats, axes: Floats, variances: Floats) -> Floats:
        """(K, A): the log of how much less variance a cut leaves than it would of a Gaussian.

        For offsets z along the axis, it leaves var z - (mean |z|)².
        """
        sample = self._sample
        offsets = axes @ sample.columns
        offsets -= axes @ means[:, :, None]
        weights = self._responsibilities * sample.points.weights
        deviations = np.vecdot(np.abs(offsets, out=offsets), weights[:, None]) / mass[:, None]
        floors = np.square(axes).sum(axis=2)
        left = np.maximum(variances - np.square(deviations), floors)
        return np.log(GAUSSIAN_REMAINDER * np.maximum(variances, floors) / left)

"""Points as EM sees them: taken from their median, in units of the floor, and lifted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gmmcolor.arrays import Floats, slices
from gmmcolor.em.moments import Lift
from gmmcolor.em.points import Points

LEAST_MASS = 1e-30  # of a point, so that an empty component has a mean
FARTHEST = 100  # spreads from the median: a wild value is still alone, but swamps no sum
KEPT_NUMBERS = 4_000_000  # up to this many lifted features are kept from step to step


@dataclass(frozen=True, eq=False)
class Sample:
    points: Points
    center: Floats  # (D,)
    unit: Floats  # (D,): each column's floor
    spread: Floats  # (D,): in that unit, what counts as equally far in each column
    lift: Lift
    precision: type[np.floating[Any]] = np.float64  # of the E-step's sums

    def sketch(self, size: int) -> "Sample":
        """A weighted stand-in of at most this size."""
        if len(self.points) <= size:
            return self
        return replace(self, points=self.points.sketch(size))

    def blocks(self, components: int) -> list[slice]:
        return slices(len(self.points), self.lift.block_size(components))

    def lifted(self, block: slice) -> Floats:
        """The features (F, B) of a block of points."""
        if self._kept is not None:
            return self._kept[:, block]
        return self.lift(self.points.columns[:, block], self.center, self.unit)

    def moments(self, memberships: Floats) -> Floats:
        """(..., K, F), for each point's share in each of K components (..., K, N)."""
        blocks, weights = self.blocks(memberships.shape[-2]), self.points.weights
        parts = (memberships[..., b] @ (self.lifted(b) * weights[b]).T for b in blocks)
        moments = np.asarray(sum(parts))
        moments[..., 0] += LEAST_MASS * weights.min()
        return moments

    @cached_property
    def columns(self) -> Floats:
        """The points (D, N) in these units."""
        return (self.points.columns - self.center[:, None]) / self.unit[:, None]

    @cached_property
    def standardized(self) -> Floats:
        """The points (D, N) in units of each column's spread."""
        return (self.columns / self.spread[:, None]).clip(-FARTHEST, FARTHEST)

    @cached_property
    def moment_scale(self) -> Floats:
        """The usual size (F,) of each feature."""
        return self.lift(self.spread[:, None], np.zeros_like(self.spread))[:, 0]

    @cached_property
    def log_unit(self) -> float:
        return float(np.log(self.unit).sum())

    @cached_property
    def _kept(self) -> Floats | None:
        if len(self.points) * self.lift.width > KEPT_NUMBERS:
            return None
        return self.lift(self.points.columns, self.center, self.unit)

"""EM for a layout model with rotation and scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np

from gmmcolor.arrays import slices
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.layout.placing import Placements
from gmmcolor.models.layout.problem import LayoutProblem
from gmmcolor.models.layout.start import band_pass
from gmmcolor.models.layout.steps import CanvasSums, regress, responsibilities
from gmmcolor.models.layout.warped import PLACED_AT_ONCE, WarpedMixture, unposed_pixels
from gmmcolor.models.layout.warped_start import Sorter
from gmmcolor.settings import MAX_STARTS

START_ROWS, START_ROWS_EACH = 200, 30  # a start sorts this many images, or this many a cluster
LEAST_SHARE = 1e-3  # of an image, for a component to learn from it
HELD_OUT_STEPS = 2
TASKS_AT_ONCE = 8  # each returns sums as large as the model


@dataclass(frozen=True, eq=False)
class WarpedProblem(LayoutProblem):
    # A step searches every angle and scale again, and the last thousandths change no answer.
    tol_per_value = 4e-3
    sorters: dict[tuple[int, int], list[Sorter]] = field(default_factory=dict)

    @property
    def together(self) -> int:
        return MAX_STARTS

    def starts(self, seed: int, attempts: range) -> list[LayoutMixture]:
        """Only the best of them, since each has nearly converged."""
        detail, raw = self._sorters(seed)

        def start(attempt: int) -> tuple[float, WarpedMixture]:
            rng, sorter = np.random.default_rng([seed, attempt]), raw if attempt % 2 else detail
            self.context.tick()
            placed = sorter.polished(sorter.sort(self.k, attempt % 4 >= 2, rng), self.k, rng)
            return raw.estimate(placed, self.k, self.rank, self.constraints, rng)

        return [max(self.context.map(start, attempts), key=lambda scored: scored[0])[1]]

    def extrapolate(self, path: Sequence[LayoutMixture], reach: float) -> None:
        return None

    def sums(self, mixtures: Sequence[LayoutMixture]) -> list[CanvasSums]:
        return [self._sums(WarpedMixture.like(mixture)) for mixture in mixtures]

    def refitted_without(
        self, mixture: LayoutMixture, folds: list[slice]
    ) -> Iterator[LayoutMixture]:
        """Each is built anew: one step from the whole model would keep the fold's noise."""
        fitted, rng = WarpedMixture.like(mixture), np.random.default_rng(0)
        numbers = [np.arange(len(self.rows))[fold] for fold in folds]
        own = self.subset(np.concatenate(numbers))
        unposed = unposed_pixels(own.entered(slice(None)), self.geometry)

        def place(block: slice) -> Placements:
            placed, log_joint = fitted.place(unposed[:, block])
            return placed.best(log_joint)

        blocks = slices(len(own.rows), PLACED_AT_ONCE)
        placed = Placements.of_each_image(list(self.context.map(place, blocks)))
        owners = np.arange(len(folds)).repeat([len(fold) for fold in numbers])
        for fold in range(len(folds)):
            kept = np.flatnonzero((owners != fold) | (len(folds) == 1))
            others = Placements.of_each_image([placed[kept]])
            sorter = Sorter(unposed[:, kept], own.weights[kept], self.geometry)
            _, trained = sorter.estimate(others, self.k, self.rank, self.constraints, rng)
            for _ in range(HELD_OUT_STEPS):
                sums = trained.gather(sorter.unposed, others, sorter.weights)
                trained = regress(trained, sums, self.constraints)
            yield trained

    def _sums(self, mixture: WarpedMixture) -> CanvasSums:
        def over(block: slice) -> CanvasSums:
            unposed = unposed_pixels(self.entered(block), self.geometry)
            weights = self.weights[block]
            placed, log_joint = mixture.place(unposed)
            shares, log_likelihood = responsibilities(log_joint, weights)
            kept = np.flatnonzero(shares > LEAST_SHARE * weights)
            sums = mixture.gather(unposed, placed[kept], shares.ravel()[kept])
            return replace(sums, log_likelihood=log_likelihood)

        blocks = slices(len(self.rows), PLACED_AT_ONCE)
        groups = (blocks[group] for group in slices(len(blocks), TASKS_AT_ONCE))
        return reduce(add, (sums for group in groups for sums in self.context.map(over, group)))

    def _sorters(self, seed: int) -> list[Sorter]:
        """Of band-passed and of raw images. They are kept from one K to the next."""
        count = min(max(START_ROWS, START_ROWS_EACH * self.k), len(self.rows))
        key = (count, len(self.rows))
        if key not in self.sorters:
            own = self.subset(np.random.default_rng(seed).permutation(len(self.rows))[:count])
            rows = own.entered(slice(None))
            self.sorters.clear()
            self.sorters[key] = [
                Sorter(unposed_pixels(version, self.geometry), own.weights, self.geometry)
                for version in (band_pass(rows, self.geometry), rows)
            ]
        return self.sorters[key]

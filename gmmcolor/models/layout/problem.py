"""One EM step of a layout model, over blocks of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice, product
from operator import add
from typing import ClassVar

import numpy as np

from gmmcolor.arrays import Array, Floats, slices
from gmmcolor.em.driver import Problem, squarem
from gmmcolor.em.points import Points
from gmmcolor.models.context import Context
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import MID_GRAY, LayoutMixture, as_floats
from gmmcolor.models.layout.start import band_pass, first_guess
from gmmcolor.models.layout.steps import CanvasSums, Constraints, Sums, expect, regress
from gmmcolor.models.scale import Scale
from gmmcolor.settings import ModelOptions

BLOCK_BYTES = 3 << 20
BLOCKS_PER_TASK = 3
TOGETHER_NUMBERS = 8_000_000  # about what the starts that run at once may hold
KEPT_BYTES = 80 << 20  # a small set keeps its spectra between steps; a large one makes them anew


@dataclass(frozen=True, eq=False)
class LayoutProblem(Problem[LayoutMixture]):
    """EM for one K, in coordinates (row - center) / unit."""

    rows: Array
    weights: Floats
    center: Floats | float
    unit: Floats | float
    geometry: Geometry
    k: int
    rank: int
    constraints: Constraints
    context: Context

    tol_per_value: ClassVar[float] = 1e-6

    @property
    def together(self) -> int:
        windows = self.geometry.windows
        canvases = self.k * (2 + self.rank) ** 2 * self.geometry.canvas_length
        spectra = len(self.rows) * len(self.geometry.poses) * windows.frequencies * windows.channels
        return max(TOGETHER_NUMBERS // (8 * canvases + spectra), 1)

    def starts(self, seed: int, attempts: range) -> list[LayoutMixture]:
        # Band-passing finds shifts but discards mean color, so every other start goes without.
        # It is done on this thread: two that import SciPy at once can fail.
        rows = self.entered(slice(None))
        passing = self.geometry.shift > 0 and any(attempt % 2 == 0 for attempt in attempts)
        detail = band_pass(rows, self.geometry) if passing else rows

        def start(attempt: int) -> LayoutMixture:
            rng, shape = np.random.default_rng([seed, attempt]), (self.geometry, self.k, self.rank)
            sorted_on = rows if attempt % 2 else detail
            return first_guess(rows, sorted_on, self.weights, *shape, self.constraints, rng)

        return list(self.context.map(start, attempts))

    def steps(self, several: Sequence[LayoutMixture]) -> list[tuple[float, LayoutMixture]]:
        def finish(index: int) -> tuple[float, LayoutMixture]:
            score = sums[index].log_likelihood / self.weights.sum() - np.log(self.unit).sum()
            return float(score), regress(several[index], sums[index], self.constraints)

        self.context.tick()
        sums = self.sums(several)
        return list(self.context.map(finish, range(len(several))))

    def extrapolate(
        self, path: tuple[LayoutMixture, LayoutMixture, LayoutMixture], reach: float
    ) -> LayoutMixture | None:
        if not self.rank:
            return None  # responsibilities are all but hard, so plain steps settle quickly
        first, second, third = (
            np.concatenate([x.means[:, None], x.factors, np.log(x.variances)[:, None]], axis=1)
            for x in path
        )
        leap = squarem(first, second, third, reach)
        variances = np.maximum(np.exp(leap[:, -1].clip(-50, 50)), self.constraints.floor)
        return replace(path[2], means=leap[:, 0], factors=leap[:, 1:-1], variances=variances)

    def is_complete(self, parameters: LayoutMixture) -> bool:
        return bool(parameters.weights.min() * self.weights.sum() > self.weights.min() / 2)

    def sums(self, mixtures: Sequence[LayoutMixture]) -> list[CanvasSums]:
        def over(task: tuple[LayoutMixture, list[slice]]) -> Sums:
            mixture, run = task
            return reduce(add, (expect(mixture, self.spectra(b), self.weights[b]) for b in run))

        runs = [self.blocks[run] for run in slices(len(self.blocks), BLOCKS_PER_TASK)]
        parts = iter(self.context.map(over, list(product(mixtures, runs))))
        totals = [reduce(add, islice(parts, len(runs))) for _ in mixtures]
        return list(self.context.map(lambda sums: sums.on_canvases(self.geometry), totals))

    def refitted_without(
        self, mixture: LayoutMixture, folds: list[slice]
    ) -> Iterator[LayoutMixture]:
        """For each fold of the rows, the model that the other folds give."""
        sums = [self.subset(fold).sums([mixture])[0] for fold in folds]
        for index in range(len(folds)):
            others = sums[:index] + sums[index + 1 :] or sums
            yield regress(mixture, reduce(add, others), self.constraints)

    def entered(self, which: slice) -> Floats:
        return (as_floats(self.rows[which], self.geometry) - self.center) / self.unit

    def spectra(self, block: slice) -> Array:
        if (spectra := self._kept.get(block.start)) is None:
            spectra = self.geometry.spectra(self.entered(block))
            if spectra.nbytes / len(self.weights[block]) * len(self.rows) <= KEPT_BYTES:
                self._kept[block.start] = spectra
        return spectra

    def subset(self, which: Array | slice) -> "LayoutProblem":
        return replace(self, rows=self.rows[which], weights=self.weights[which])

    @cached_property
    def blocks(self) -> list[slice]:
        windows = self.geometry.windows
        numbers = windows.frequencies * max(2 * windows.channels, self.k * (1 + self.rank))
        size = max(max(BLOCK_BYTES // (16 * numbers), 16) // len(self.geometry.poses), 1)
        return slices(len(self.rows), size)

    @cached_property
    def _kept(self) -> dict[int, Array]:
        return {}


def frame_problem(
    rows: Array,
    weights: Floats,
    geometry: Geometry,
    options: ModelOptions,
    scale: Scale | None,
    context: Context,
    family: type[LayoutProblem],
) -> LayoutProblem:
    """Thumbnails are centered on mid-gray; a table's columns are standardized."""
    isotropic = options.noise == "isotropic"
    constraints = Constraints(0, options.prior, isotropic, options.equal_weights)
    center: Floats | float = MID_GRAY
    unit: Floats | float = 1.0
    if geometry.side:
        constraints = replace(constraints, floor=max(options.min_sd or 0, 1e-6) ** 2)
        if options.prior and geometry.canvas_side > geometry.side:
            variance = float(as_floats(rows[:: len(rows) // 200 + 1], geometry).var())
            constraints = replace(constraints, unseen_variance=variance)
    else:
        points = Points(rows.T, weights)
        scale = scale or Scale.of(points)
        center, unit = points.mean, scale.spread
        if isotropic:
            unit = np.full_like(unit, np.sqrt(np.mean(np.square(unit))))
        floor = np.square(scale.floor(options, isotropic) / unit)
        constraints = replace(constraints, floor=floor)
    return family(rows, weights, center, unit, geometry, 1, options.rank, constraints, context)

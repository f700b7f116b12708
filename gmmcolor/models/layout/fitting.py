"""Fit layout models, and low-rank models of tables, with the shared EM loop."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.em.driver import Fit, Problem, begin, climb, search, squarem
from gmmcolor.em.points import Points
from gmmcolor.models.context import TABLE_FLOOR, Context, least_sd
from gmmcolor.models.density import FitSummary, Trial, summarize
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import MID_GRAY, LayoutMixture, as_floats
from gmmcolor.models.layout.start import first_guess
from gmmcolor.models.layout.steps import Constraints, Sums, expect, maximize
from gmmcolor.settings import MAX_K, ModelOptions, require

STARTS = 4
TOL_PER_VALUE = 1e-6
START_ROWS = 600  # starts are compared on about this many rows
BLOCK_BYTES = 3 << 20
BLOCKS_PER_TASK = 4
KEPT_BYTES = 80 << 20  # a small set keeps its spectra between steps; a large one makes them anew
FOLDS = 4
MAX_CANVAS_NUMBERS = 12_000_000  # about what a model file can hold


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

    def start(self, rng: np.random.Generator, attempt: int) -> LayoutMixture:
        # Band-passing finds shifts but discards mean color, so every other start goes without.
        band_passed = self.geometry.shift > 0 and attempt % 2 == 0
        return first_guess(
            self.entered(slice(None)),
            self.weights,
            self.geometry,
            self.k,
            self.rank,
            self.constraints,
            rng,
            band_passed,
        )

    def step(self, parameters: LayoutMixture) -> tuple[float, LayoutMixture]:
        sums = self.sums(parameters)
        score = sums.log_likelihood / self.weights.sum() - np.log(self.unit).sum()
        return float(score), maximize(parameters, sums, self.constraints)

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

    def sums(self, mixture: LayoutMixture) -> Sums:
        def over(blocks: list[slice]) -> Sums:
            return reduce(add, (expect(mixture, self.spectra(b), self.weights[b]) for b in blocks))

        blocks = self.blocks
        tasks = [blocks[n : n + BLOCKS_PER_TASK] for n in range(0, len(blocks), BLOCKS_PER_TASK)]
        return over(blocks) if len(tasks) == 1 else reduce(add, self.context.map(over, tasks))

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
        size = size if self.geometry.shift else 4 * size
        return [slice(start, start + size) for start in range(0, len(self.rows), size)]

    @cached_property
    def _kept(self) -> dict[int, Array]:
        return {}


class LayoutFitter:
    """Fits any K to rows (N, D): thumbnails with this `side`, or a table's if it is 0."""

    def __init__(
        self,
        rows: Array,
        weights: Floats | None,
        side: int,
        options: ModelOptions,
        context: Context,
    ) -> None:
        dimensions = rows.shape[1]
        require(
            options.rank < min(dimensions, MAX_K + 1),
            f"--rank must be below the number of values in a row ({dimensions}), at most {MAX_K}",
        )
        rows, weights = _distinct_rows(rows, weights)
        self.options, self.distinct = options, len(rows)
        self.tol = TOL_PER_VALUE * dimensions if options.tol is None else options.tol
        geometry = Geometry(dimensions, side, options.shift, options.flip, options.rotate)
        self.problem = frame_problem(rows, weights, geometry, options, context)

    def trial(self, k: int) -> Trial:
        problem, options = replace(self.problem, k=min(k, self.distinct)), self.options
        geometry = problem.geometry
        require(
            problem.k * (2 + problem.rank) * geometry.canvas_length <= MAX_CANVAS_NUMBERS,
            f"the model would be over {MAX_CANVAS_NUMBERS:,} numbers; lower -k, --size or --rank",
        )
        one_optimum = problem.k == 1 and geometry.span * len(geometry.poses) == 1
        stages, size = [problem], max(START_ROWS, 40 * problem.k)
        if self.distinct > 2 * size and (geometry.side or not one_optimum):
            chosen = np.random.default_rng(options.seed).choice(self.distinct, size, replace=False)
            stages.insert(0, problem.subset(np.sort(chosen)))
        starts = options.starts or (1 if one_optimum else STARTS)
        fit = search(stages, starts, options.seed, self.tol, options.max_iter)
        return Trial(self._summary(problem, fit), partial(self._tidy, problem, fit))

    def _tidy(
        self, problem: LayoutProblem, fit: Fit[LayoutMixture]
    ) -> tuple[LayoutMixture, FitSummary]:
        """Without empty components, and heaviest first."""
        while problem.k > 1 and len(used := np.unique(self._winners(fit))) < problem.k:
            problem = replace(problem, k=len(used))
            fit = self._climb(problem, fit.parameters.select(used))
        mixture, summary = self._finish(problem, fit)
        return mixture.select(np.argsort(-mixture.weights, kind="stable")), summary

    def refit(self, start: LayoutMixture) -> tuple[LayoutMixture, FitSummary]:
        problem = replace(self.problem, k=len(start.weights))
        inner = _rescaled(start, 1 / problem.unit, -problem.center / problem.unit)
        return self._finish(problem, self._climb(problem, inner))

    def _climb(self, problem: LayoutProblem, start: LayoutMixture) -> Fit[LayoutMixture]:
        return climb(problem, begin(problem, start), self.tol, self.options.max_iter)

    def _winners(self, fit: Fit[LayoutMixture]) -> Array:
        problem = self.problem
        return _rescaled(fit.parameters, problem.unit, problem.center).predict(problem.rows)

    def _finish(
        self, problem: LayoutProblem, fit: Fit[LayoutMixture]
    ) -> tuple[LayoutMixture, FitSummary]:
        mixture = _rescaled(fit.parameters, problem.unit, problem.center)
        mixture = replace(mixture, outlier_below=_outlier_bounds(problem, fit.parameters))
        return mixture, self._summary(problem, fit)

    def _summary(self, problem: LayoutProblem, fit: Fit[LayoutMixture]) -> FitSummary:
        parameters = _parameter_count(problem)
        return summarize(fit, problem.weights.sum(), fit.score, parameters, self.options.prior)


def frame_problem(
    rows: Array, weights: Floats, geometry: Geometry, options: ModelOptions, context: Context
) -> LayoutProblem:
    """Thumbnails are centered on mid-gray; a table's columns are standardized."""
    isotropic = options.noise == "isotropic"
    constraints = Constraints(0, options.prior, isotropic, options.equal_weights)
    center: Floats | float = MID_GRAY
    unit: Floats | float = 1.0
    if geometry.side:
        variance = float(as_floats(rows[:: len(rows) // 200 + 1], geometry).var())
        constraints = replace(
            constraints,
            floor=max(options.min_sd or 0, 1e-6) ** 2,
            unseen_variance=variance if options.prior and geometry.shift else 0,
        )
    else:
        points = Points(rows.T, weights)
        spread = points.spread if context.spread is None else context.spread
        center, unit = points.mean, least_sd(spread, None, isotropic) / TABLE_FLOOR
        floor = np.square(least_sd(spread, options.min_sd, isotropic) / unit)
        constraints = replace(constraints, floor=floor)
    return LayoutProblem(
        rows, weights, center, unit, geometry, 1, options.rank, constraints, context
    )


def _distinct_rows(rows: Array, weights: Floats | None) -> tuple[Array, Floats]:
    """Rows sorted as raw bytes, which is as canonical as any order and quick for long rows."""
    if weights is not None:
        rows, weights = rows[weights > 0], weights[weights > 0]
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0]
    distinct, inverse = np.unique(whole_rows, return_inverse=True)
    totals = np.bincount(inverse, weights).astype(np.float64)
    return distinct.view(rows.dtype).reshape(len(distinct), -1), totals


def _rescaled(
    mixture: LayoutMixture, unit: Floats | float, center: Floats | float
) -> LayoutMixture:
    return replace(
        mixture,
        weights=mixture.weights / mixture.weights.sum(),
        means=mixture.means * unit + center,
        factors=mixture.factors * unit,
        variances=mixture.variances * np.square(unit),
    )


def _parameter_count(problem: LayoutProblem) -> int:
    """Canvas margins are seen by few images, so only a window's worth of values is counted."""
    values, rank, constraints = problem.geometry.dimensions, problem.rank, problem.constraints
    each = values * (1 + rank) - rank * (rank - 1) // 2 + (1 if constraints.isotropic else values)
    return problem.k * each + (0 if constraints.equal_weights else problem.k - 1)


def _outlier_bounds(problem: LayoutProblem, mixture: LayoutMixture) -> Floats:
    """Tukey's far-out fence under each component's held-out scores.

    With thousands of parameters, a model scores its own images far above new ones.
    """
    scores = np.concatenate(list(_held_out_scores(problem, mixture)), axis=1)
    winners, best = scores.argmax(axis=0), scores.max(axis=0)
    least_range = np.sqrt(problem.geometry.dimensions)  # about that of a true Gaussian's scores
    bounds = []
    for component in range(problem.k):
        own = best[winners == component]
        low, high = np.quantile(own if len(own) >= FOLDS else best, [0.25, 0.75])
        bounds.append(low - 3 * max(high - low, least_range))
    return np.array(bounds)


def _held_out_scores(problem: LayoutProblem, mixture: LayoutMixture) -> Iterator[Floats]:
    count = min(FOLDS, len(problem.rows))
    step = count * (len(problem.rows) // (FOLDS * START_ROWS) + 1)  # a large set needs only a part
    folds = [slice(fold, None, step) for fold in range(count)]
    sums = [problem.subset(fold).sums(mixture) for fold in folds]
    for index, fold in enumerate(folds):
        others = sums[:index] + sums[index + 1 :] or sums
        trained = maximize(mixture, reduce(add, others), problem.constraints)
        outer = _rescaled(trained, problem.unit, problem.center)
        yield outer.judge(problem.rows[fold]).log_joint

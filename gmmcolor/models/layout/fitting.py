"""Fit layout models, and low-rank models of tables, with the shared EM loop."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gmmcolor.arrays import Array, Floats, slices
from gmmcolor.em.driver import Fit, run_em, search
from gmmcolor.models.context import Context
from gmmcolor.models.density import Candidate, FitSummary, summarize
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.layout.problem import LayoutProblem, frame_problem
from gmmcolor.models.layout.table_problem import TableProblem
from gmmcolor.models.layout.twins import has_twins
from gmmcolor.models.scale import Scale
from gmmcolor.settings import ClusterCounts, ModelOptions

STARTS = 4
START_ROWS = 600  # starts are compared on about this many rows
PATIENCE = 2  # `auto` stops after this many worse models in a row; each is costly
FOLDS = 4
HELD_OUT_ROWS, MOST_HELD_OUT_ROWS = 800, 2400  # for a component's quartiles, and in all


class LayoutFitter:
    """Fits any K to rows (N, D): thumbnails with this `side`, or a table's if it is 0."""

    def __init__(
        self,
        rows: Array,
        weights: Floats | None,
        side: int,
        options: ModelOptions,
        scale: Scale | None,
        context: Context,
    ) -> None:
        dimensions = rows.shape[1]
        rows, weights = _distinct_rows(rows, weights)
        self.options, self.distinct = options, len(rows)
        geometry = Geometry.of(dimensions, side, options)
        family = LayoutProblem if side else TableProblem
        if geometry.warps:
            from gmmcolor.models.layout.warped_problem import WarpedProblem

            family = WarpedProblem
        self.tol = family.tol_per_value * dimensions if options.tol is None else options.tol
        self.problem = frame_problem(rows, weights, geometry, options, scale, context, family)

    def fit(self, counts: ClusterCounts) -> tuple[LayoutMixture, FitSummary]:
        """The fit with the lowest BIC. Its summary lists every K that was tried."""
        values, tried = counts.at_most(self.distinct), dict[int, FitSummary]()
        for k in values:
            problem, fit = self._search(k)
            if counts.is_auto and has_twins(_in_data_units(problem, fit.parameters)):
                break
            summary = self._summary(problem, fit)
            if all(summary.bic < other.bic for other in tried.values()):
                best, best_k = (problem, fit), k
            tried[k] = summary
            if counts.is_auto and k >= best_k + PATIENCE:
                break
        mixture, summary = self._tidy(*best)
        selection = (
            Candidate(k, each.mean_log_likelihood, each.bic, k == best_k, criterion=each.bic)
            for k, each in tried.items()
        )
        return mixture, replace(
            summary, selection=tuple(selection) if len(counts.values) > 1 else ()
        )

    def _search(self, k: int) -> tuple[LayoutProblem, Fit[LayoutMixture]]:
        problem, options = replace(self.problem, k=k), self.options
        geometry = problem.geometry
        one_optimum = k == 1 and geometry.is_fixed
        stages, size = [problem], max(START_ROWS, 40 * problem.k)
        if self.distinct > 2 * size and (geometry.side or not one_optimum):
            chosen = np.random.default_rng(options.seed).choice(self.distinct, size, replace=False)
            stages.insert(0, problem.subset(np.sort(chosen)))
        attempts = range(options.starts or (1 if one_optimum else STARTS))
        groups = (attempts[group] for group in slices(len(attempts), stages[0].together))
        starts = [start for group in groups for start in stages[0].starts(options.seed, group)]
        return problem, search(stages, starts, self.tol, options.max_iter)

    def _tidy(
        self, problem: LayoutProblem, fit: Fit[LayoutMixture]
    ) -> tuple[LayoutMixture, FitSummary]:
        """Without empty components, and heaviest first."""
        while problem.k > 1 and len(used := np.unique(self._winners(fit))) < problem.k:
            problem = replace(problem, k=len(used))
            fit = self._run_em(problem, fit.parameters.select(used))
        mixture, summary = self._finish(problem, fit)
        # Of equal weights the darkest is first, since which one rounding favors varies by machine.
        weights = mixture.weights.round(12)
        order = np.lexsort((mixture.means.mean(axis=1), -weights))
        return replace(mixture, weights=np.maximum(weights, 1e-12)).select(order), summary

    def refit(self, start: LayoutMixture) -> tuple[LayoutMixture, FitSummary]:
        problem = replace(self.problem, k=len(start.weights))
        inner = _rescaled(start, 1 / problem.unit, -problem.center / problem.unit)
        return self._finish(problem, self._run_em(problem, inner))

    def _run_em(self, problem: LayoutProblem, start: LayoutMixture) -> Fit[LayoutMixture]:
        return run_em(problem, Fit.at(start), self.tol, self.options.max_iter)

    def _winners(self, fit: Fit[LayoutMixture]) -> Array:
        return _in_data_units(self.problem, fit.parameters).predict(self.problem.rows)

    def _finish(
        self, problem: LayoutProblem, fit: Fit[LayoutMixture]
    ) -> tuple[LayoutMixture, FitSummary]:
        mixture = _in_data_units(problem, fit.parameters)
        mixture = replace(mixture, outlier_below=_outlier_bounds(problem, fit.parameters))
        return mixture, self._summary(problem, fit)

    def _summary(self, problem: LayoutProblem, fit: Fit[LayoutMixture]) -> FitSummary:
        parameters = _parameter_count(problem)
        return summarize(fit, problem.weights.sum(), fit.score, parameters, self.options.prior)


def _distinct_rows(rows: Array, weights: Floats | None) -> tuple[Array, Floats]:
    """Rows sorted as raw bytes, which is as canonical as any order and quick for long rows."""
    if weights is not None:
        rows, weights = rows[weights > 0], weights[weights > 0]
    rows = np.ascontiguousarray(rows)
    order = np.argsort(rows.view(f"V{rows[0].nbytes}")[:, 0], kind="stable")
    rows = rows[order]
    is_new = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    totals = np.bincount(is_new.cumsum() - 1, None if weights is None else weights[order])
    return rows if is_new.all() else rows[is_new], totals.astype(np.float64)


def _in_data_units(problem: LayoutProblem, mixture: LayoutMixture) -> LayoutMixture:
    return _rescaled(mixture, problem.unit, problem.center)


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
    enough = min(problem.k * HELD_OUT_ROWS, MOST_HELD_OUT_ROWS)
    step = count * (len(problem.rows) // enough + 1)
    folds = [slice(fold, None, step) for fold in range(count)]
    for fold, trained in zip(folds, problem.refitted_without(mixture, folds), strict=True):
        yield _in_data_units(problem, trained).evaluate(problem.rows[fold]).log_joint

"""Fit Gaussian mixtures to weighted points: search on sketches, finish on every point."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.em.covariance import covariance_parameters
from gmmcolor.em.driver import Fit, run_em, score_once, search
from gmmcolor.em.points import Points
from gmmcolor.models.context import Context, least_sd
from gmmcolor.models.density import FitSummary, Trial, summarize
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.problem import MixtureProblem
from gmmcolor.settings import DEFAULT_PRIOR, MAX_COLUMNS, ModelOptions, require

STARTS = 10
TOL = 1e-5
SKETCH_SIZE = 2048
SKETCH_PER_VALUE = 25  # points for each component's weight, and each coordinate of its mean
SKETCH_GROWTH = 10  # at most, from each sketch to the next
WEAKER_PRIORS = (1, 0.1, 0.01, 0)


class MixtureFitter:
    """Fits any K to one set of points, which it prepares once."""

    def __init__(self, points: Points, options: ModelOptions, context: Context) -> None:
        require(
            len(points.columns) <= MAX_COLUMNS,
            f"{len(points.columns)} columns are more than the limit of {MAX_COLUMNS}; "
            "use --rank, or pick some with --columns",
        )
        self.options, self.independent = options, context.independent
        self.tol = TOL if options.tol is None else options.tol
        self.distinct = len(points)
        spread = points.spread if context.spread is None else context.spread
        unit = least_sd(spread, options.min_sd, options.covariance == "spherical")
        covariance = points.covariance if context.covariance is None else context.covariance
        self._exact = MixtureProblem(
            points, points.mean, unit, 1, options, covariance / np.outer(unit, unit), context
        )

    def trial(self, k: int) -> Trial[Mixture]:
        problem = replace(self._exact, k=min(k, self.distinct))
        fit = self._search(problem)
        return Trial(self._summary(problem, fit), partial(self._finish, problem, fit))

    def refit(self, start: Mixture) -> tuple[Mixture, FitSummary]:
        """EM from `start`, keeping its components' order."""
        problem = replace(self._exact, k=len(start.weights))
        fit = self._run_em(problem, Fit.at(problem.moments_under(start)))
        return problem.mixture(fit.parameters), self._summary(problem, fit)

    def _search(self, problem: MixtureProblem) -> Fit[Floats]:
        starts, options = 1 if problem.k == 1 else self.options.starts or STARTS, self.options
        sketches = self._sketches(problem)
        if len(sketches) < 2 or len(sketches[-1].points) < self.independent:
            return search([*sketches, problem], starts, options.seed, self.tol, options.max_iter)
        # BIC cannot see what the last climb gains, so that waits until this K is chosen.
        fit = search(sketches, starts, options.seed, self.tol, options.max_iter)
        return score_once(problem, fit.moved_on())

    def _finish(self, problem: MixtureProblem, fit: Fit[Floats]) -> tuple[Mixture, FitSummary]:
        """Without empty components, and heaviest first."""
        if not fit.converged:
            fit = self._run_em(problem, fit)
        # Among few points, the prior can make components so broad that one swallows another.
        weaker = list(WEAKER_PRIORS) if self.options.prior == DEFAULT_PRIOR else []
        while not (wins := problem.wins(fit.parameters)).all():
            if weaker and self.distinct < SKETCH_SIZE:
                problem = replace(problem, options=replace(self.options, prior=weaker.pop(0)))
                fit = self._search(problem)
            else:
                problem = replace(problem, k=int(np.count_nonzero(wins)))
                fit = self._run_em(problem, Fit.at(fit.parameters[wins]))
        order = np.argsort(-fit.parameters[:, 0], kind="stable")
        return problem.mixture(fit.parameters).select(order), self._summary(problem, fit)

    def _sketches(self, problem: MixtureProblem) -> list[MixtureProblem]:
        size = max(SKETCH_SIZE, SKETCH_PER_VALUE * problem.k * (1 + len(problem.unit)))
        if problem.k == 1 or self.distinct <= 2 * size:
            return []
        count = math.ceil(math.log(self.distinct / size, SKETCH_GROWTH))
        sizes = np.geomspace(size, self.distinct, count, endpoint=False)
        sketches = (problem.points.sketch(round(n)) for n in sizes)
        return [replace(problem, points=sketch) for sketch in sketches if len(sketch) > problem.k]

    def _run_em(self, problem: MixtureProblem, fit: Fit[Floats]) -> Fit[Floats]:
        return run_em(problem, fit, self.tol, self.options.max_iter)

    def _parameters(self, k: int) -> int:
        dimensions = len(self._exact.unit)
        shapes = covariance_parameters(self.options.covariance or "full", k, dimensions)
        return k * dimensions + shapes + (0 if self.options.equal_weights else k - 1)

    def _summary(self, problem: MixtureProblem, fit: Fit[Floats]) -> FitSummary:
        likelihood, parameters = problem.log_likelihood(fit), self._parameters(problem.k)
        n, prior = problem.points.total, problem.options.prior
        return summarize(fit, n, likelihood, parameters, prior, self.independent)

"""Fit Gaussian mixtures to weighted points: search on sketches, finish on every point."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.em.driver import SCREENING_SLACK, Fit, refine, run_em
from gmmcolor.em.moments import ROUNDING_GUARD, Lift
from gmmcolor.em.points import Points
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import FitSummary, summarize
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.prior import Prior
from gmmcolor.models.gaussian.problem import MixtureProblem
from gmmcolor.models.gaussian.sample import Sample
from gmmcolor.models.gaussian.search import Search
from gmmcolor.models.scale import Scale
from gmmcolor.settings import DEFAULT_PRIOR, MAX_COLUMNS, ModelOptions, require

TOL = 1e-5
CLUSTERING_SLACK = 100  # times the tolerance: rivals must win by a margin, so rough scores do
WEAKER_PRIORS = (0.3, 0.01, 0)
SKETCH_SIZE = 2048
SKETCH_PER_VALUE = 25  # points for each component's weight, and each coordinate of its mean
SKETCH_GROWTH = 10  # at most, from each sketch to the next
# Many points within this many floors of their median, as pixels are, are summed in single
# precision. That saves a fifth, and moves a variance by about a thousandth of the floor's.
SINGLE_REACH = 200


class MixtureFitter:
    """Fits any K to one set of points, which it prepares once."""

    def __init__(
        self, points: Points, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> None:
        dimensions, shape = len(points.columns), options.covariance or "full"
        require(
            dimensions <= MAX_COLUMNS,
            f"{dimensions} columns are more than the limit of {MAX_COLUMNS}; "
            "use --rank, or pick some with --columns",
        )
        self.options, self.assumptions, self.distinct = options, assumptions, len(points)
        self.tol = TOL if options.tol is None else options.tol
        likeliest = assumptions.goal is Goal.DENSITY or not options.prior
        slack = SCREENING_SLACK if likeliest else CLUSTERING_SLACK
        is_large = len(points) > 2 * SKETCH_SIZE
        is_patient = is_large and not assumptions.other_classes  # a table's classes gain nothing
        self.search = Search(self.tol * slack, likeliest, is_patient)
        self.scale = scale = assumptions.scale or Scale.of(points)
        unit = scale.floor(options, shape == "spherical")
        spread = np.full(dimensions, scale.spread.max()) if assumptions.same_units else scale.spread
        lift = Lift(dimensions, diagonal=shape not in ("full", "tied"))
        sample = Sample(points, scale.center, unit, np.maximum(spread / unit, 1), lift)
        is_coarse = np.abs(scale.values - scale.center[:, None]).max(axis=1) < SINGLE_REACH * unit
        if is_large and self.tol >= TOL and is_coarse.all():
            sample = replace(sample, precision=np.float32)
        others = None
        if assumptions.other_classes:
            sizes, covariances = assumptions.other_classes
            others = sizes, covariances / np.outer(unit, unit)
        prior = Prior(options.prior, np.eye(dimensions), others)
        self.whole = MixtureProblem(sample, 1, shape, prior, options, context)
        self._sketches: dict[int, Sample] = {}

    def fit_exactly(self, k: int) -> tuple[Mixture, FitSummary]:
        """Among a few points each, the default prior lets one component swallow another.

        It is then weakened, until all K stand.
        """
        problem = self.first(min(k, self.distinct))
        mixture, summary = self.finish(*self.search.finalists(problem))
        if self.options.prior == DEFAULT_PRIOR and self.distinct < SKETCH_SIZE:
            for points in WEAKER_PRIORS:
                if len(mixture.weights) < problem.k:
                    weaker = replace(problem, prior=replace(problem.prior, points=points))
                    mixture, summary = self.finish(*self.search.finalists(weaker))
        return mixture, summary

    def first(self, k: int) -> MixtureProblem:
        """The problem on which a search for K components begins."""
        return replace(self.whole, sample=self.samples(k)[0], k=k)

    def refit(self, start: Mixture) -> tuple[Mixture, FitSummary]:
        """EM from `start`, keeping its components' order."""
        _, moments = replace(self.whole, k=len(start.weights)).e_step(start)
        problem = self.whole.around(moments)
        fit = self._run_em(problem, Fit.at(moments))
        return problem.mixture(fit.parameters), self.summary(problem, fit)

    def plain_steps(self, mixture: Mixture) -> Iterator[tuple[float, Mixture]]:
        """EM with no acceleration: a mixture's mean log-likelihood, and the next mixture."""
        problem = replace(self.whole, k=len(mixture.weights))
        while True:
            likelihood, moments = problem.e_step(mixture)
            mixture = problem.around(moments).mixture(moments)
            yield likelihood, mixture

    def has_collapsed(self, mixture: Mixture) -> bool:
        """Whether only the floor and the rounding guard keep some covariance from being flat."""
        sample = self.whole.sample
        squares = np.square(mixture.means - sample.center) + mixture.covariances.diagonal(0, 1, 2)
        least = np.sqrt(np.square(sample.unit) + ROUNDING_GUARD * squares)
        relative = mixture.covariances / (least[:, :, None] * least[:, None, :])
        return bool(np.linalg.eigvalsh(relative).min() < 2)

    def finish(
        self, problem: MixtureProblem, fits: list[Fit[Floats]]
    ) -> tuple[Mixture, FitSummary]:
        """The best of these rough fits, run to the end: with no empty component, heaviest first."""
        final = problem.around(fits[0].following)
        size = len(problem.sample.points)
        larger = [sample for sample in self.samples(problem.k) if len(sample.points) > size]
        stages = [
            problem,
            *(replace(final, sample=sample) for sample in larger or [problem.sample]),
        ]
        fit, problem = refine(stages, fits, self.tol, self.options.max_iter), stages[-1]
        while not (wins := problem.wins(fit.parameters)).all():
            problem = replace(problem, k=int(np.count_nonzero(wins)))
            fit = self._run_em(problem, Fit.at(fit.parameters[wins]))
        order = np.argsort(-fit.parameters[:, 0], kind="stable")
        return problem.mixture(fit.parameters).select(order), self.summary(problem, fit)

    def samples(self, k: int) -> list[Sample]:
        """Ever larger sketches for this K, and last all the points."""
        size = max(SKETCH_SIZE, SKETCH_PER_VALUE * k * (1 + len(self.whole.sample.unit)))
        if self.distinct <= 2 * size:
            return [self.whole.sample]
        count = math.ceil(math.log(self.distinct / size, SKETCH_GROWTH))
        sizes = np.geomspace(size, self.distinct, count, endpoint=False).round().astype(int)
        for size in sizes:
            if size not in self._sketches:
                self._sketches[size] = self.whole.sample.sketch(size)
        sketches = (self._sketches[size] for size in sizes)
        return [*(sketch for sketch in sketches if len(sketch.points) > k), self.whole.sample]

    def summary(self, problem: MixtureProblem, fit: Fit[Floats]) -> FitSummary:
        n, likelihood = problem.sample.points.total, problem.log_likelihood(fit)
        parameters, effective_size = problem.parameter_count, self.assumptions.effective_size
        summary = summarize(fit, n, likelihood, parameters, problem.prior.points, effective_size)
        return replace(summary, covariance=problem.shape)

    def _run_em(self, problem: MixtureProblem, fit: Fit[Floats]) -> Fit[Floats]:
        return run_em(problem, fit, self.tol, self.options.max_iter)

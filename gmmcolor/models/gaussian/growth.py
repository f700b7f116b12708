"""Candidates for the choice of K: grow a mixture from K to K, while BIC improves."""

from dataclasses import dataclass, replace

from gmmcolor.arrays import Floats
from gmmcolor.em.driver import Fit, score_once
from gmmcolor.models.assumptions import Goal
from gmmcolor.models.density import bic
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.models.gaussian.moves import Moves
from gmmcolor.models.gaussian.problem import MixtureProblem
from gmmcolor.models.gaussian.search import SPLITS
from gmmcolor.models.gaussian.starts import kmeans_starts

SCORED_POINTS = 10_000  # at least, of a large set
TOL_SLACK = 20  # times the tolerance; any rougher, and BIC is off by more than K changes it
PATIENCE = 4  # values of K past the best on the way up, and at least two tries
PATIENCE_DOWN = 2
STRIDE_EVERY = 8  # K grows by one more at a time for each this many, so that time stays low
LEAPS = (16, 32, 64, 128)
LEAP_DIMENSIONS = 4  # in more, every cluster sticks out, and growth finds it
LEAP_POINTS = 10  # at least, for each component


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """A rough fit, which is good enough to compare. Only the one that is chosen gets finished."""

    problem: MixtureProblem
    fit: Fit[Floats]
    mean_log_likelihood: float
    criterion: float  # BIC, on the points that count

    @property
    def k(self) -> int:
        return self.problem.k


def lowest(candidates: list[CandidateFit]) -> CandidateFit:
    return min(candidates, key=lambda candidate: candidate.criterion)


class Growth:
    """Makes candidates. All are scored on `sample`, whose points count as `counted` in all."""

    def __init__(self, fitter: MixtureFitter) -> None:
        self._fitter, assumed = fitter, fitter.assumptions
        enough = min(SCORED_POINTS, fitter.distinct)
        self.sample = next(each for each in fitter.samples(1) if len(each.points) >= enough)
        self._search = replace(fitter.search, tol=TOL_SLACK * fitter.tol)
        self.counted = min(self.sample.points.total, assumed.effective_size, assumed.choosing_size)
        if assumed.goal is Goal.CLUSTERS and not fitter.scale.is_rounded:
            self.counted = min(self.counted, fitter.distinct)  # a copy of a row is no new evidence

    def every_k(self, shape: str, counts: range) -> list[CandidateFit]:
        path = [self._searched(shape, counts[0])]
        while path[-1].k < counts[-1]:
            path.append(self.grown(path[-1]))
        return path

    def past_the_best(self, shape: str, most: int) -> list[CandidateFit]:
        """Up in strides from K = 1, and then down again, which fills in around the best."""
        path = [self._searched(shape, 1)]
        while (last := path[-1]).k < most:
            best = lowest(path)
            if last.k < best.k + PATIENCE or best is path[-2]:
                path.append(self.grown(last, min(1 + last.k // STRIDE_EVERY, most - last.k)))
            elif shape == "tied" and (leap := self._leap(last, best, most)):
                path.append(leap)
            else:
                break
        above = path[min(path.index(lowest(path)) + 2, len(path) - 1)]
        while above.k > max(lowest(path).k - PATIENCE_DOWN, 1):
            fewer = Moves(above.problem, above.fit.parameters).without_least_needed()
            above = self.settled(above.problem, [fewer])
            path.append(above)
        return path

    def grown(self, last: CandidateFit, more: int = 1) -> CandidateFit:
        """Splits race with a fresh start, without which growth can stall."""
        splits = Moves(last.problem, last.fit.parameters).splits(SPLITS, more)
        return self.settled(last.problem, [*splits, *self._fresh(last.k + more)])

    def settled(self, like: MixtureProblem, starts: list[Floats]) -> CandidateFit:
        """The best of these starts, after a race under the prior that the first suggests.

        A fresh start comes last. If its clusters are far tighter, that prior would hide them.
        """
        problem = replace(like, sample=self._fitter.samples(len(starts[0]))[0]).around(starts[0])
        if len(starts) > 1:
            fresh = problem.around(starts[-1])
            if problem.prior.is_far_broader_than(fresh.prior):
                problem = fresh
        return self.scored(problem, self._search.race(problem, starts))

    def scored(self, problem: MixtureProblem, fit: Fit[Floats]) -> CandidateFit:
        on_sample = fit
        if problem.sample is not self.sample:
            on_sample = score_once(replace(problem, sample=self.sample), Fit.at(fit.parameters))
        likelihood = problem.log_likelihood(on_sample)
        criterion = bic(likelihood, problem.parameter_count, self.counted)
        return CandidateFit(problem, fit, likelihood, criterion)

    def _searched(self, shape: str, k: int) -> CandidateFit:
        problem, fits = self._fitter.search.finalists(replace(self._fitter.first(k), shape=shape))
        return self.scored(problem, fits[0])

    def _fresh(self, k: int) -> list[Floats]:
        return kmeans_starts(self._fitter.samples(k)[0], k, self._fitter.options.seed, 1)[0]

    def _leap(self, last: CandidateFit, best: CandidateFit, most: int) -> CandidateFit | None:
        """Many clusters side by side look like one flat one, until K is near their number."""
        if len(self.sample.unit) > LEAP_DIMENSIONS:
            return None
        for k in LEAPS:
            if last.k + PATIENCE <= k <= min(most, self.counted / LEAP_POINTS):
                leap = self.settled(last.problem, self._fresh(k))
                if leap.criterion < best.criterion:
                    return leap
        return None

"""Choose K, and the covariance's shape: the lowest BIC among fits whose clusters stand apart."""

from dataclasses import replace

import numpy as np

from gmmcolor.models.assumptions import Goal
from gmmcolor.models.density import Candidate, FitSummary, bic
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.models.gaussian.growth import CandidateFit, Growth, lowest
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.valleys import Valley, weakest_valley
from gmmcolor.settings import ClusterCounts

# Photos are a continuum if one cluster holds more than this share, or that share is in doubt.
CONTINUUM_SHARE, DOUBTFUL_SHARE = 0.8, 0.001
# With fewer points, a whole covariance is all but flat, and BIC rewards each further cluster.
POINTS_PER_COLUMN, POINTS_PER_CLUSTER = 2, 3


class MixtureChooser(MixtureFitter):
    def fit(self, counts: ClusterCounts) -> tuple[Mixture, FitSummary]:
        """The chosen fit, finished. Its summary lists the best candidate for each K."""
        if len(counts.values) == 1:
            return self.fit_exactly(counts.values[0])
        selection = _Selection(self, counts.at_most(self.distinct), counts.is_auto)
        best = selection.choose()
        mixture, summary = self.finish(best.problem, [best.fit])
        return mixture, replace(summary, selection=selection.rows(best, summary))


class _Selection:
    def __init__(self, fitter: MixtureFitter, values: range, is_auto: bool) -> None:
        self._fitter, self._growth = fitter, Growth(fitter)
        self._goal, self._shapes = fitter.assumptions.goal, [fitter.whole.shape]
        if self._goal is Goal.CLUSTERS and fitter.options.covariance is None:
            self._shapes.append("tied")  # diagonal and spherical ones made real tables worse
            if fitter.distinct < POINTS_PER_COLUMN * len(fitter.whole.sample.unit):
                self._shapes = ["diag"]
        if self._goal is Goal.CLUSTERS and is_auto:
            most = int(fitter.whole.sample.points.total // POINTS_PER_CLUSTER)
            values = values[: max(most, 2)]
        self._values = values
        self._pool: list[CandidateFit] = []
        self._valleys: dict[CandidateFit, Valley] = {}
        for shape in self._shapes:
            if is_auto:
                self._pool += self._growth.past_the_best(shape, values[-1])
            else:
                self._pool += self._growth.every_k(shape, range(values[0], values[-1] + 1))

    def choose(self) -> CandidateFit:
        if self._goal is not Goal.DENSITY:
            best = self._best_apart()
            if self._goal is Goal.CLUSTERS or not self._is_continuum(best):
                return best
            self._valleys.clear()
        return lowest(self._allowed())

    def rows(self, chosen: CandidateFit, finished: FitSummary) -> tuple[Candidate, ...]:
        by_k = {each.k: each for each in sorted(self._allowed(), key=lambda c: -c.criterion)}
        by_k[chosen.k] = chosen
        size, rows = min(finished.n, self._fitter.assumptions.effective_size), []
        for k, each in sorted(by_k.items()):
            likelihood, parameters = each.mean_log_likelihood, each.problem.parameter_count
            if each is chosen:
                likelihood, parameters = finished.mean_log_likelihood, finished.parameters
            valley = self._valleys.get(each)
            rows.append(
                Candidate(
                    k=k,
                    mean_log_likelihood=likelihood,
                    bic=bic(likelihood, parameters, size),
                    chosen=each is chosen,
                    covariance=each.problem.shape,
                    criterion=each.criterion,
                    separate=None if valley is None else valley.evidence > 0,
                )
            )
        return tuple(rows)

    def _best_apart(self) -> CandidateFit:
        """Go through the candidates from the best. Each kind is merged, or improved on, once."""
        merged: set[tuple[int, str]] = set()
        improved: set[tuple[int, str]] = set()
        while open_ones := [each for each in self._allowed() if not self._is_refuted(each)]:
            best = lowest(open_ones)
            kind = (best.k, best.problem.shape)
            if best not in self._valleys:
                problem = replace(best.problem, sample=self._growth.sample)
                self._valleys[best] = weakest_valley(
                    problem, best.fit.parameters, self._growth.counted
                )
            if self._is_refuted(best):
                if kind not in merged:
                    self._pool.append(self._merged(best))
                merged.add(kind)
            elif kind in improved:
                return best
            else:
                self._pool += self._neighbors(best)
                improved.add(kind)
        return lowest([each for each in self._pool if each.k == self._values[0]])

    def _allowed(self) -> list[CandidateFit]:
        return [each for each in self._pool if each.k in self._values]

    def _is_refuted(self, candidate: CandidateFit) -> bool:
        return candidate in self._valleys and self._valleys[candidate].evidence <= 0

    def _is_continuum(self, best: CandidateFit) -> bool:
        points, mass = best.problem.sample.points, best.fit.parameters[:, 0]
        doubts = 1 - best.problem.responsibilities(best.fit.parameters).max(axis=0)
        touching = doubts @ points.weights > DOUBTFUL_SHARE * points.total
        return self._is_refuted(best) or touching or mass.max() > CONTINUUM_SHARE * points.total

    def _merged(self, candidate: CandidateFit) -> CandidateFit:
        moments, pair = candidate.fit.following, list(self._valleys[candidate].pair)
        fewer = np.vstack([np.delete(moments, pair, axis=0), moments[pair].sum(axis=0)])
        return self._growth.settled(candidate.problem, [fewer])

    def _neighbors(self, best: CandidateFit) -> list[CandidateFit]:
        """The same clusters in another shape, after swaps, and with one more."""
        growth, problem = self._growth, best.problem
        others = (replace(problem, shape=shape) for shape in self._shapes if shape != problem.shape)
        neighbors = [growth.settled(other, [best.fit.following]) for other in others]
        swapped = self._fitter.search.improved(problem, best.fit, [])
        if swapped is not best.fit:
            neighbors.append(growth.scored(problem, swapped))
        if best.k < self._values[-1]:
            neighbors.append(growth.grown(best))
        return neighbors

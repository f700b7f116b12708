"""Find a good optimum for one K, roughly, on one sample."""

from dataclasses import dataclass, replace

from gmmcolor.arrays import Floats
from gmmcolor.em.driver import CATCH_UP_STEPS, FINALISTS, Fit, best_fits, race
from gmmcolor.models.gaussian.moves import Moves
from gmmcolor.models.gaussian.problem import MixtureProblem
from gmmcolor.models.gaussian.starts import kmeans_starts

STARTS = 10
SPLITS = 3  # that race in a swap, or when K grows
TIED_SLACK = 3  # times the tolerance: the tied fit is only a start
# Nats for each point of an average cluster, by which a rival must win. On labeled tables, fits
# that won by less were likelier and yet worse clusterings.
MARGIN = 0.1
SKETCH_CATCH_UP = 1600  # steps, over K: a sketch's are cheap, and a slow start often ends best


@dataclass(frozen=True)
class Search:
    tol: float
    likeliest: bool  # that fit is wanted, and not the best clustering
    is_patient: bool = False  # with slow starts

    def finalists(self, problem: MixtureProblem) -> tuple[MixtureProblem, list[Fit[Floats]]]:
        """The problem under the prior that the search found, and its best fits, best first."""
        options = problem.options
        count = 1 if problem.k == 1 else options.starts or STARTS
        settled, wild = kmeans_starts(problem.sample, problem.k, options.seed, count)
        problem = problem.around(settled[0])
        if self.likeliest or problem.k == 1:
            starts = [*settled, *wild]
            steps = max(SKETCH_CATCH_UP // problem.k if self.is_patient else 0, CATCH_UP_STEPS)
            fits = race(problem, starts, self.tol, options.max_iter, catch_up=steps)
            return problem, best_fits(problem, fits, FINALISTS)
        if problem.shape == "full":
            # With one covariance for all, few points suffice to tell which columns matter.
            tied = replace(problem, shape="tied")
            rough = replace(self, tol=TIED_SLACK * self.tol)
            settled = [rough.race(tied, settled).following]
            problem = problem.around(settled[0])
        return problem, [self.improved(problem, self.race(problem, settled), wild)]

    def improved(
        self, problem: MixtureProblem, fit: Fit[Floats], rivals: list[Floats]
    ) -> Fit[Floats]:
        """Swap the least needed component for a split of another, for as long as that pays."""
        while problem.k > 1:
            fewer = Moves(problem, fit.parameters).without_least_needed()
            splits = Moves(replace(problem, k=problem.k - 1), fewer).splits(SPLITS)
            goal = fit.score + MARGIN / problem.k
            raced = race(problem, [*splits, *rivals], self.tol, problem.options.max_iter, goal)
            winners = [rival for rival in raced if rival.score > goal]
            if not winners:
                break
            best = best_fits(problem, winners, 1)[0]
            if not problem.is_complete(best.parameters):
                break
            fit, rivals = best, []
        return fit

    def race(self, problem: MixtureProblem, starts: list[Floats]) -> Fit[Floats]:
        return best_fits(problem, race(problem, starts, self.tol, problem.options.max_iter), 1)[0]

import numpy as np

from gmmcolor.em.driver import Fit, Problem, race, run_em, search, squarem


def starts(count):
    return [np.array([3.0 if attempt == 2 else -3.0]) for attempt in range(count)]


class TwoHills(Problem):
    """Each step closes a tenth of the way to the nearer of two hills; the right one is higher."""

    def steps(self, several):
        return list(map(self.step, several))

    def step(self, x):
        top = np.sign(x)
        return float((top - (x - top) ** 2)[0]), x + (top - x) / 10


class Accelerated(TwoHills):
    def extrapolate(self, path, reach):
        return squarem(*path, reach)


class Misled(TwoHills):
    def extrapolate(self, path, reach):
        return path[2] + 50


def run(problem, max_iter=500):
    return run_em(problem, Fit.at(np.array([3.0])), 1e-10, max_iter)


def test_running_out_of_iterations_is_not_convergence():
    assert (run(TwoHills(), 5).converged, run(TwoHills(), 5).iterations) == (False, 5)
    assert run(TwoHills()).converged


def test_the_score_is_that_of_the_returned_parameters():
    for max_iter in range(1, 6):
        fit = run(Accelerated(), max_iter)
        assert fit.score == TwoHills().step(fit.parameters)[0]


def test_acceleration_saves_steps_and_a_bad_leap_is_dropped():
    assert run(Accelerated()).iterations < run(TwoHills()).iterations / 5
    assert run(Misled()).trace == run(TwoHills()).trace


def test_starts_take_turns_when_only_a_few_fit():
    class Pairs(Accelerated):
        together, widths = 2, []

        def steps(self, several):
            self.widths.append(len(several))
            return super().steps(several)

    paired, alone = (
        search([problem], starts(7), 1e-8, 500) for problem in (Pairs(), Accelerated())
    )
    assert max(Pairs.widths) == 2
    assert paired.trace == alone.trace


def test_the_best_start_wins_unless_it_is_incomplete():
    class RightIsIncomplete(TwoHills):
        def is_complete(self, x):
            return x[0] < 0

    assert search([TwoHills()], starts(4), 1e-8, 500).parameters[0] > 0
    assert search([RightIsIncomplete()], starts(4), 1e-8, 500).parameters[0] < 0


def test_a_start_that_cannot_catch_up_leaves_the_race_early():
    ahead, behind, _ = race(TwoHills(), starts(3)[::-1], 1e-10, 500)
    assert ahead.trace == run(TwoHills()).trace
    assert behind.iterations < ahead.iterations / 5

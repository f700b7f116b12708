"""The one EM loop: restarts, acceleration and stopping, for any model."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np

from gmmcolor.arrays import Floats

P = TypeVar("P")

FINALISTS = 2
SCREENING_SLACK = 30  # all starts run to this many times the tolerance; only finalists go on
CATCH_UP_STEPS = 10  # a start drops out of a race if, at its pace, it is more steps behind


class Problem(Generic[P]):
    """Data and a model family, as the loop sees them. P is the family's parameters."""

    @property
    def together(self) -> int:
        """How many starts to take at once. Each needs working memory of its own."""
        return 1

    @property
    def slack(self) -> float:
        """Times the tolerance, at which to stop refining."""
        return 1

    def steps(self, several: Sequence[P]) -> Sequence[tuple[float, P]]:
        """For each start: its score per point, and its parameters one EM step later.

        They come together, so that a small model can take them all in one pass.
        """
        raise NotImplementedError

    def extrapolate(self, path: tuple[P, P, P], reach: float) -> P | None:
        """A guess further along three successive steps, at most `reach` steps long."""
        return None

    def is_complete(self, parameters: P) -> bool:
        """False if a component has no point of its own. Such a start ranks last."""
        return True


@dataclass(frozen=True)
class Fit(Generic[P]):
    """Parameters, the scores on the way to them (the last is their own), and why EM stopped."""

    parameters: P
    following: P  # one step on, so that a later run can carry on at no cost
    trace: tuple[float, ...] = ()  # empty before the first step
    converged: bool = False
    sketch_trace: tuple[float, ...] = ()  # scores on smaller stand-ins for the data

    @classmethod
    def at(cls, parameters: P) -> "Fit[P]":
        return cls(parameters, parameters)

    def moved_on(self) -> "Fit[P]":
        """Ready to run on other data."""
        return Fit(self.following, self.following, sketch_trace=self.sketch_trace + self.trace)

    @property
    def score(self) -> float:
        return self.trace[-1]

    @property
    def iterations(self) -> int:
        return len(self.trace) - 1


def run_em(problem: Problem[P], fit: Fit[P], tol: float, max_iter: int) -> Fit[P]:
    """Run EM until a plain step gains no more than `tol`, or `max_iter` steps are taken."""
    return run_em_together(problem, [fit], lambda _: tol, max_iter)[0]


def score_once(problem: Problem[P], fit: Fit[P]) -> Fit[P]:
    """With its score on this problem, and no step taken. EM can carry on from it."""
    return run_em(problem, fit, 0, max_iter=0)


def race(
    problem: Problem[P],
    starts: Sequence[P],
    tol: float,
    max_iter: int,
    to_beat: float = -math.inf,
    catch_up: int = CATCH_UP_STEPS,
) -> list[Fit[P]]:
    """Run EM from each start. One that is too far behind the best, or `to_beat`, stops early."""

    def least_gain(score: float) -> float:
        nonlocal to_beat
        to_beat = max(to_beat, score)
        return max(tol, (to_beat - score) / catch_up)

    return run_em_together(problem, [Fit.at(start) for start in starts], least_gain, max_iter)


def run_em_together(
    problem: Problem[P], fits: list[Fit[P]], least_gain: Callable[[float], float], max_iter: int
) -> list[Fit[P]]:
    """Run each until it gains no more than `least_gain(score)`. Then another takes its place."""
    loops = [_em_loop(problem, fit, least_gain, max_iter) for fit in fits]
    finished = list(fits)
    waiting: Iterator[tuple[int, Any]] = ((index, None) for index in range(len(fits)))
    answers: dict[int, Any] = {}
    together = problem.together
    while True:
        questions = {}
        for index, answer in chain(answers.items(), waiting):
            try:
                questions[index] = loops[index].send(answer)
            except StopIteration as end:
                finished[index] = end.value
            if len(questions) == together:
                break
        if not questions:
            return finished
        answers = dict(zip(questions, problem.steps(list(questions.values())), strict=True))


def _em_loop(
    problem: Problem[P], fit: Fit[P], least_gain: Callable[[float], float], max_iter: int
) -> Generator[P, tuple[float, P], Fit[P]]:
    """One start's loop. It yields parameters, and is sent the result of their step."""
    parameters, following, trace = fit.parameters, fit.following, list(fit.trace)
    if not trace:
        score, following = yield parameters
        trace.append(score)
    converged, reach = False, 4.0
    while not converged and len(trace) <= max_iter:
        previous, parameters = parameters, following
        score, following = yield parameters
        converged = bool(score - trace[-1] <= least_gain(score))
        trace.append(score)
        if converged or len(trace) > max_iter:
            break
        leap = problem.extrapolate((previous, parameters, following), reach)
        if leap is not None and (landing := (yield leap))[0] >= score:
            parameters, following = leap, landing[1]
            trace.append(landing[0])
            reach = min(reach * 2, 256)
        else:
            reach = max(reach / 4, 2)
    return Fit(parameters, following, tuple(trace), converged, fit.sketch_trace)


def squarem(first: Floats, second: Floats, third: Floats, reach: float) -> Floats:
    """Extrapolate three successive EM iterates (Varadhan and Roland, 2008)."""
    change = second - first
    bend = third - second - change
    size, curvature = math.sqrt(np.vdot(change, change)), math.sqrt(np.vdot(bend, bend))
    length = max(size / max(curvature, size / reach, 1e-300), 1)
    return first + 2 * length * change + length**2 * bend


def search(stages: Sequence[Problem[P]], starts: Sequence[P], tol: float, max_iter: int) -> Fit[P]:
    """The best of several starts on `stages[-1]`. Earlier stages are its smaller stand-ins."""
    rough = tol * SCREENING_SLACK
    fits = run_em_together(stages[0], list(map(Fit.at, starts)), lambda _: rough, max_iter)
    return refine(stages, best_fits(stages[0], fits, FINALISTS), tol, max_iter)


def refine(stages: Sequence[Problem[P]], fits: list[Fit[P]], tol: float, max_iter: int) -> Fit[P]:
    """Finish rough fits of the first stage.

    All run on the second stage (or go on with the only one), and the winner on the rest.
    """
    for stage in stages[1:] or stages:
        if stage is not stages[0]:
            fits = [fit.moved_on() for fit in fits]
        fits = [_best_finished(stage, fits, tol * stage.slack, max_iter)]
    return fits[0]


def _best_finished(problem: Problem[P], fits: list[Fit[P]], tol: float, max_iter: int) -> Fit[P]:
    return best_fits(problem, run_em_together(problem, fits, lambda _: tol, max_iter), 1)[0]


def best_fits(problem: Problem[P], fits: list[Fit[P]], count: int) -> list[Fit[P]]:
    """Best first. Incomplete ones count only if there is no other."""
    if len(fits) == 1:
        return fits
    ranked = sorted(fits, key=lambda fit: -fit.score)
    complete = (fit for fit in ranked if problem.is_complete(fit.parameters))
    return list(islice(complete, count)) or ranked[:count]

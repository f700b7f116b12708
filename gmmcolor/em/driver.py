"""The one EM loop: restarts, acceleration and stopping, for any model."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np

from gmmcolor.arrays import Floats, slices

P = TypeVar("P")

FINALISTS = 2
SCREENING_SLACK = 30  # all starts run to this many times the tolerance; only finalists go on


class Problem(Generic[P]):
    """Data and a model family, as the loop sees them. P is the family's parameters."""

    @property
    def together(self) -> int:
        """How many starts to take at once. Each needs working memory of its own."""
        return 1

    def starts(self, seed: int, attempts: range) -> Sequence[P]:
        """A first guess for each attempt, which depends on no other."""
        raise NotImplementedError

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
    following: P  # one step on, so that a later climb can carry on at no cost
    trace: tuple[float, ...] = ()  # empty before the first step
    converged: bool = False
    rehearsal: tuple[float, ...] = ()  # scores on smaller stand-ins for the data

    @classmethod
    def at(cls, parameters: P) -> "Fit[P]":
        return cls(parameters, parameters)

    def moved_on(self) -> "Fit[P]":
        """Ready to climb on other data."""
        return Fit(self.following, self.following, rehearsal=self.rehearsal + self.trace)

    @property
    def score(self) -> float:
        return self.trace[-1]

    @property
    def iterations(self) -> int:
        return len(self.trace) - 1


def run_em(problem: Problem[P], fit: Fit[P], tol: float, max_iter: int) -> Fit[P]:
    """Run EM until a plain step gains no more than `tol`, or `max_iter` steps are taken."""
    return run_em_together(problem, [fit], tol, max_iter)[0]


def score_once(problem: Problem[P], fit: Fit[P]) -> Fit[P]:
    """With its score on this problem, and no step taken. A climb can carry on from it."""
    return run_em(problem, fit, 0, max_iter=0)


def run_em_together(
    problem: Problem[P], fits: list[Fit[P]], tol: float, max_iter: int
) -> list[Fit[P]]:
    """Climb each fit. When one ends, a waiting one takes its place."""
    loops = [_em_loop(problem, fit, tol, max_iter) for fit in fits]
    finished = list(fits)
    waiting: Iterator[tuple[int, Any]] = ((index, None) for index in range(len(fits)))
    answers: dict[int, Any] = {}
    while True:
        questions = {}
        for index, answer in chain(answers.items(), waiting):
            try:
                questions[index] = loops[index].send(answer)
            except StopIteration as end:
                finished[index] = end.value
            if len(questions) == problem.together:
                break
        if not questions:
            return finished
        answers = dict(zip(questions, problem.steps(list(questions.values())), strict=True))


def _em_loop(
    problem: Problem[P], fit: Fit[P], tol: float, max_iter: int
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
        converged = bool(score - trace[-1] <= tol)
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
    return Fit(parameters, following, tuple(trace), converged, fit.rehearsal)


def squarem(first: Floats, second: Floats, third: Floats, reach: float) -> Floats:
    """Extrapolate three successive EM iterates (Varadhan and Roland, 2008)."""
    change = second - first
    bend = third - second - change
    size, curvature = math.sqrt(np.vdot(change, change)), math.sqrt(np.vdot(bend, bend))
    length = max(size / max(curvature, size / reach, 1e-300), 1)
    return first + 2 * length * change + length**2 * bend


def search(
    stages: Sequence[Problem[P]], starts: int, seed: int, tol: float, max_iter: int
) -> Fit[P]:
    """The best of several starts on `stages[-1]`. Earlier stages are its smaller stand-ins.

    Every start runs roughly on the first stage, the finalists run on the second (or go on
    with the only one), and the winner is finished on the rest.
    """
    current = stages[0]
    groups = (range(starts)[group] for group in slices(starts, current.together))
    guesses = [guess for group in groups for guess in current.starts(seed, group)]
    fits = run_em_together(current, [Fit.at(x) for x in guesses], tol * SCREENING_SLACK, max_iter)
    for stage, keep in zip(stages[1:] or stages, (FINALISTS, *[1] * len(stages)), strict=False):
        fits = _best(current, fits, keep)
        if stage is not current:
            fits = [fit.moved_on() for fit in fits]
        current = stage
        fits = run_em_together(stage, fits, tol, max_iter)
    return _best(current, fits, 1)[0]


def _best(problem: Problem[P], fits: list[Fit[P]], count: int) -> list[Fit[P]]:
    if len(fits) == 1:
        return fits
    ranked = sorted(fits, key=lambda fit: -fit.score)
    complete = (fit for fit in ranked if problem.is_complete(fit.parameters))
    return list(islice(complete, count)) or ranked[:count]

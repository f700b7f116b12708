"""What a user should know about how a fit went."""

import math

from gmmcolor.model import Model
from gmmcolor.models.assumptions import Goal
from gmmcolor.runtime.run import Run
from gmmcolor.settings import ClusterCounts, ModelOptions

FEW_POINTS, MANY_POINTS = 2.5, 20  # in one cluster, and in the average one


def note_fit(run: Run, model: Model, options: ModelOptions) -> None:
    summary = model.fit
    if not summary.converged:
        run.note(f"EM had not converged after {summary.iterations} iterations; raise --max-iter")
    if summary.prior < options.prior:
        run.note(f"used --prior {summary.prior:g}, since the default would leave a cluster empty")


def note_choice(run: Run, model: Model, counts: ClusterCounts, distinct: int) -> None:
    """Of K, among this many distinct points."""
    k, least, most = len(model.names), counts.values[0], counts.values[-1]
    if k < least:
        things = "colors" if model.kind.reads_images else "points"
        why = "the others would have been empty"
        if distinct == k:
            why = f"there are only {distinct} distinct {things}"
        run.note(f"returning fewer clusters than asked for, {k} instead of {least}: {why}")
    sizes = model.mixture.weights * model.fit.n
    if model.kind.assumptions.goal is Goal.CLUSTERS and sizes.mean() > MANY_POINTS:
        for name, size in zip(model.names, sizes, strict=True):
            if size < FEW_POINTS:
                run.note(f"{name} holds only a point or two, which may be wild values")
    if len(model.fit.selection) > 1:
        run.note(_choice(model))
        if k == most < distinct or k == least > 1:
            side = "more" if k == most else "fewer"
            run.note(f"K = {k} is at the end of the range tried; {side} may fit better (see -k)")
        elif k == 1 < distinct:
            run.note("no groups stand apart; to divide them anyway, give a number, such as -k 3")


def note_wild_rows(run: Run, model: Model, total: float) -> None:
    """Of rows that weigh this much in all."""
    if model.kind.assumptions.goal is Goal.CLUSTERS and not math.isclose(model.fit.n, total):
        run.note("a row or two lie far beyond all others; they shape no cluster, and are outliers")


def _choice(model: Model) -> str:
    chosen = next(candidate for candidate in model.fit.selection if candidate.chosen)
    others = [candidate for candidate in model.fit.selection if not candidate.chosen]
    rival = min(others, key=lambda candidate: candidate.criterion)
    text = f"chose K = {len(model.names)}"
    if model.kind.assumptions.goal is Goal.CLUSTERS and chosen.covariance:
        text += f" with {chosen.covariance} covariance"
    gap = rival.criterion - chosen.criterion
    if gap < 0:
        return f"{text}; K = {rival.k} has a lower BIC, but cuts a cluster into pieces"
    return f"{text}; the runner-up is K = {rival.k}, with a BIC {gap:,.1f} higher"

"""A Bayes classifier: one mixture per class, joined into one whose components carry a class."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.em.points import Points, merge_points
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import FitSummary
from gmmcolor.models.examples import ALL_FOLDS, ColorExamples, Examples
from gmmcolor.models.learning import ASSUMPTIONS, is_low_rank, learn_isolation, make_fitter
from gmmcolor.models.model import Model
from gmmcolor.models.naming import describe_clusters
from gmmcolor.models.scale import Scale
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import ClusterCounts, ModelOptions, Recipe, cluster_counts

# One photo shows a class under one light. Counting its pixels as only this many keeps a model
# from learning that light by heart; more photos earn more components.
INDEPENDENT_PIXELS_PER_IMAGE = 400
LAYOUT_FLOOR = 0.55  # of the standard deviation of all pixel values
ENOUGH_HELD_OUT = 200  # images; fewer than this, and every fold takes a turn


@dataclass(frozen=True)
class Trainer:
    examples: Examples
    recipe: Recipe
    options: ModelOptions
    equal_priors: bool
    vocabulary: Vocabulary | None
    context: Context

    def train(self, counts: dict[str, ClusterCounts], folds: Collection[int] = ALL_FOLDS) -> Model:
        """Fit each class, with the best of its `counts` of components."""
        data = {n: self.examples.data(n, folds, self.recipe, self.vocabulary) for n in counts}
        fits = [
            make_fitter(self.recipe, self.options, data[name], assumed, self.context).fit(
                counts[name]
            )
            for name, assumed in self._assumptions(data).items()
        ]
        sizes = np.array([summary.n for _, summary in fits], np.float64)
        priors = np.ones(len(fits)) if self.equal_priors else sizes
        parts = [mixture for mixture, _ in fits]
        mixture = type(parts[0]).join(parts, list(priors / priors.sum()))
        classes = np.repeat(np.arange(len(parts)), [len(part.weights) for part in parts])
        _, colors = describe_clusters(self.recipe, self.vocabulary, mixture, classes)
        summary = _joint_summary([summary for _, summary in fits])
        model = Model(
            self.recipe, mixture, tuple(counts), colors, summary, classes, self.vocabulary
        )
        rows = [own for own in data.values() if isinstance(own, np.ndarray)]
        if rows and folds == ALL_FOLDS:
            isolation = learn_isolation(self.recipe, self.options, np.concatenate(rows))
            return replace(model, isolation=isolation)
        return model

    def held_out_accuracy(self, model: Model) -> float | None:
        """Accuracy on images left out of training. None if there are too few."""
        examples = self.examples
        least = 2 if isinstance(examples, ColorExamples) else len(ALL_FOLDS)
        if min(examples.images.values()) < least:
            return None
        components = np.bincount(model.owners)
        counts = {name: cluster_counts(k) for name, k in zip(model.names, components, strict=True)}
        quick = replace(self, options=replace(self.options, starts=self.options.starts or 2))
        right = total = 0.0
        turns = 1 if min(examples.images.values()) >= ENOUGH_HELD_OUT else len(ALL_FOLDS)
        for fold in range(turns):
            rest = [other for other in ALL_FOLDS if other != fold]
            if not all(examples.size(name, rest) for name in model.names):
                return None
            if any(examples.size(name, [fold]) for name in model.names):
                trained = quick.train(counts, rest)
                confusion = np.array([examples.predictions(trained, n, [fold]) for n in counts])
                right, total = right + np.trace(confusion), total + confusion.sum()
        return float(right / total)

    def _assumptions(self, data: dict[str, Points | Array]) -> dict[str, Assumptions]:
        """For each class. One of a few examples borrows its floor and its prior from the rest."""
        assumed = replace(ASSUMPTIONS[self.recipe.kind], goal=Goal.DENSITY)
        if isinstance(self.examples, ColorExamples):
            return {
                name: replace(assumed, effective_size=INDEPENDENT_PIXELS_PER_IMAGE * images)
                for name, images in self.examples.images.items()
            }
        if self.recipe.kind == "layout":
            return dict.fromkeys(data, assumed)
        rows = [own for own in data.values() if isinstance(own, np.ndarray)]
        scale = Scale.of(merge_points(np.concatenate(rows)))
        assumed = replace(assumed, scale=scale, effective_size=math.inf)
        if is_low_rank(self.recipe, self.options):
            return dict.fromkeys(data, assumed)
        classes = [merge_points(own) for own in rows]
        sizes = np.array([points.total for points in classes])
        covariances = np.array([points.covariance for points in classes])
        return {
            name: replace(
                assumed, other_classes=(np.delete(sizes, own), np.delete(covariances, own, axis=0))
            )
            for own, name in enumerate(data)
        }


def layout_floor(thumbnails: Array) -> float:
    """A least standard deviation for classifying thumbnails (uint8), from their own contrast.

    With a lower one, classes compete on how sure they are of a blank margin, not on shape.
    """
    counts = sum(np.bincount(thumbnail.ravel(), minlength=256) for thumbnail in thumbnails)
    levels = Points(np.arange(256)[None] / 255, np.asarray(counts, np.float64))
    return round(LAYOUT_FLOOR * float(levels.sd[0]), 3)


def _joint_summary(summaries: list[FitSummary]) -> FitSummary:
    """The likelihood is that of each example under its own class."""
    n = sum(summary.n for summary in summaries)
    return FitSummary(
        n=n,
        mean_log_likelihood=sum(s.n * s.mean_log_likelihood for s in summaries) / n,
        bic=sum(summary.bic for summary in summaries),
        iterations=max(summary.iterations for summary in summaries),
        converged=all(summary.converged for summary in summaries),
        prior=min(summary.prior for summary in summaries),
        covariance=summaries[0].covariance,
        parameters=sum(summary.parameters for summary in summaries),
    )

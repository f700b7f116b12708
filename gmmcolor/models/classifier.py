"""A Bayes classifier: one mixture per class, joined into one whose components carry a class."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.em.points import Points, merge_points
from gmmcolor.models.context import Context
from gmmcolor.models.density import FitSummary, Fitted
from gmmcolor.models.examples import ALL_FOLDS, ColorExamples, Examples
from gmmcolor.models.learning import fit_best, is_low_rank, make_fitter
from gmmcolor.models.model import Model
from gmmcolor.models.naming import describe_clusters
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import ModelOptions, Recipe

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

    def train(self, counts: dict[str, range], folds: Collection[int] = ALL_FOLDS) -> Model:
        """Fit each class, with the best of its `counts` of components."""
        data = {n: self.examples.data(n, folds, self.recipe, self.vocabulary) for n in counts}
        context = self._pooled_context(list(data.values()))
        fits = [self._fit_class(name, data[name], counts[name], context) for name in counts]
        sizes = np.array([summary.n for _, summary in fits], np.float64)
        priors = np.ones(len(fits)) if self.equal_priors else sizes
        parts = [mixture for mixture, _ in fits]
        mixture = type(parts[0]).join(parts, list(priors / priors.sum()))
        classes = np.repeat(np.arange(len(parts)), [len(part.weights) for part in parts])
        _, colors = describe_clusters(self.recipe, self.vocabulary, mixture, classes)
        summary = _joint_summary([summary for _, summary in fits])
        return Model(self.recipe, mixture, tuple(counts), colors, summary, classes, self.vocabulary)

    def held_out_accuracy(self, model: Model) -> float | None:
        """Accuracy on images left out of training. None if there are too few."""
        examples = self.examples
        least = 2 if isinstance(examples, ColorExamples) else len(ALL_FOLDS)
        if min(examples.images.values()) < least:
            return None
        components = np.bincount(model.owners)
        counts = {n: range(k, k + 1) for n, k in zip(model.names, components, strict=True)}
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

    def _fit_class(
        self, name: str, data: Points | Array, counts: range, context: Context
    ) -> Fitted:
        if isinstance(self.examples, ColorExamples):
            independent = INDEPENDENT_PIXELS_PER_IMAGE * self.examples.images[name]
            context = replace(context, independent=independent)
        return fit_best(make_fitter(self.recipe, self.options, data, context), counts)

    def _pooled_context(self, data: list[Points | Array]) -> Context:
        """A class of a few examples borrows its scale, and its prior, from all the classes."""
        if self.recipe.kind == "layout" or isinstance(self.examples, ColorExamples):
            return self.context
        rows = [own for own in data if isinstance(own, np.ndarray)]
        ones = np.ones(sum(map(len, rows)))
        context = replace(self.context, spread=Points(_sorted_columns(rows), ones).spread)
        if is_low_rank(self.recipe, self.options):
            return context
        classes = [merge_points(own) for own in rows]
        pooled = sum(points.covariance * points.total for points in classes) / len(ones)
        return replace(context, covariance=np.asarray(pooled))


def layout_floor(thumbnails: Array) -> float:
    """A least standard deviation for classifying thumbnails (uint8), from their own contrast.

    With a lower one, classes compete on how sure they are of a blank margin, not on shape.
    """
    counts = sum(np.bincount(thumbnail.ravel(), minlength=256) for thumbnail in thumbnails)
    levels = Points(np.arange(256)[None] / 255, np.asarray(counts, np.float64))
    return round(LAYOUT_FLOOR * float(levels.sd[0]), 3)


def _sorted_columns(rows: list[Array]) -> Floats:
    """Each column sorted on its own: enough for its spread, whatever order the rows came in."""
    return np.sort(np.concatenate(rows).T, axis=1)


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
        parameters=sum(summary.parameters for summary in summaries),
    )

"""A Bayes classifier: one mixture per class, joined into one whose components carry a class."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from gmmcolor.arrays import Floats, Ints
from gmmcolor.color.spaces import to_srgb
from gmmcolor.em.points import Observations
from gmmcolor.errors import GmmcolorError
from gmmcolor.inputs.examples import ALL_FOLDS, ColorExamples, Examples, RowExamples
from gmmcolor.inputs.labeled import Labeled
from gmmcolor.kinds.base import Kind
from gmmcolor.model import Model
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.context import Context
from gmmcolor.models.density import FitSummary
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.scale import Scale
from gmmcolor.models.segmentation.shading import with_shades
from gmmcolor.models.segmentation.strangers import class_radius
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    MAX_COMPONENTS,
    MAX_K,
    ClusterCounts,
    ModelOptions,
    cluster_counts,
    require,
)
from gmmcolor.training.clusters import learn_isolation

# One photo shows a class under one light. Counting its pixels as only this many keeps a model
# from learning that light by heart; more photos earn more components. Tuned on the scribbles.
EFFECTIVE_PIXELS_PER_IMAGE = 550
BOUND_SKETCH = 4000  # colors of each class
ENOUGH_HELD_OUT = 200  # images; fewer than this, and every fold takes a turn


def check_classes(labeled: Labeled, counts: ClusterCounts) -> None:
    names, masked = list(labeled.examples.images), labeled.masked
    for name in names:
        if masked and not labeled.examples.images[name]:
            raise GmmcolorError(
                f"class {name} has no pixels in the masks in {masked.folder}; {masked.advice()}"
            )
    if len(names) == 1:
        raise GmmcolorError(
            f"every input is of the single class {names[0]}; train needs two or more"
        )
    require(len(names) <= MAX_K, f"{len(names):,} classes are more than the limit of {MAX_K}")
    require(
        len(names) * counts.values[-1] <= MAX_COMPONENTS, "too many components in all; lower -k"
    )


@dataclass(frozen=True)
class Trainer:
    examples: Examples
    kind: Kind
    options: ModelOptions
    equal_priors: bool
    adds_shades: bool
    context: Context

    def prepared(self, run: Run, may_raise_floor: bool) -> "Trainer":
        """With the floor that all the examples together call for."""
        if not isinstance(self.examples, RowExamples):
            return self
        features, options = self.examples.features, self.options
        floor = self.kind.classifier_min_sd(features) if may_raise_floor else None
        if floor is not None:
            options = replace(options, min_sd=max(floor, options.min_sd or 0))
            run.note(f"using --min-sd {options.min_sd:g}, from the images' contrast")
        return replace(self, kind=self.kind.suited_to(options), options=options)

    def train(self, counts: dict[str, ClusterCounts], folds: Collection[int] = ALL_FOLDS) -> Model:
        """Fit each class, with the best of its `counts` of components."""
        kind = self.kind
        data = {name: self.examples.observations(name, folds, kind) for name in counts}
        parts, summaries = [], []
        for name, assumed in self._assumptions(data).items():
            fitter = kind.fitter(data[name], self.options, assumed, self.context)
            part, summary = fitter.fit(counts[name])
            most = counts[name].values[-1]
            if counts[name].is_auto and len(part.weights) == most and assumed.other_classes:
                # Rows this rich repay a full search at that K, which growing to it falls short of.
                part, summary = fitter.fit(cluster_counts(most))
            parts.append(part)
            summaries.append(summary)
        sizes = np.array([summary.n for summary in summaries], np.float64)
        priors = np.ones(len(parts)) if self.equal_priors else sizes
        mixture = type(parts[0]).join(parts, list(priors / priors.sum()))
        classes: Ints = np.repeat(np.arange(len(parts)), [len(part.weights) for part in parts])
        if isinstance(self.examples, RowExamples) and folds == ALL_FOLDS:
            kind = kind.with_members(mixture, self.examples.features, None)
        _, colors = kind.describe(mixture, classes)
        if self.adds_shades:
            assert isinstance(mixture, Mixture)
            mixture, classes = with_shades(mixture, classes, kind.recipe.space)
        isolation = None
        if kind.finds_isolated and folds == ALL_FOLDS:
            isolation = learn_isolation(kind, _together(data), self.options)
        return Model(
            kind, mixture, tuple(counts), colors, _joint_summary(summaries), classes, isolation
        )

    def held_out_models(self, model: Model, every_fold: bool) -> dict[int, Model]:
        """For folds with examples, a model like this that has not seen them. Empty if too few."""
        examples = self.examples
        least = 2 if isinstance(examples, ColorExamples) else len(ALL_FOLDS)
        if min(examples.images.values()) < least:
            return {}
        components = np.bincount(model.owners) - self.adds_shades
        counts = {name: cluster_counts(k) for name, k in zip(model.names, components, strict=True)}
        quick = replace(self, options=replace(self.options, starts=self.options.starts or 2))
        one_will_do = min(examples.images.values()) >= ENOUGH_HELD_OUT and not every_fold
        models = {}
        for fold in ALL_FOLDS[:1] if one_will_do else ALL_FOLDS:
            rest = [other for other in ALL_FOLDS if other != fold]
            if not all(examples.size(name, rest) for name in model.names):
                return {}
            if any(examples.size(name, [fold]) for name in model.names):
                models[fold] = quick.train(counts, rest)
        return models

    def confusion(self, models: dict[int, Model]) -> Floats:
        """Each fold's examples, as its model labels them."""
        names = list(self.examples.images)
        each = [
            [self.examples.predictions(model, name, [fold]) for name in names]
            for fold, model in models.items()
        ]
        return np.sum(each, axis=0)

    def radii(self, model: Model) -> tuple[float, ...]:
        """For a pixel classifier: how far from each class a color is unknown."""
        space, radii = self.kind.recipe.space, []
        centers = 255 * to_srgb(model.mixture.means, space)
        for label, name in enumerate(model.names):
            points = self.examples.observations(name, ALL_FOLDS, self.kind).points
            if len(points) > BOUND_SKETCH:
                points = points.sketch(BOUND_SKETCH)
            colors = 255 * to_srgb(points.columns.T, space)
            radii.append(class_radius(colors, points.weights, centers[model.owners == label]))
        return tuple(radii)

    def _assumptions(self, data: dict[str, Observations]) -> dict[str, Assumptions]:
        """For each class. One of a few examples borrows its floor and its prior from the rest."""
        assumed = replace(self.kind.assumptions, goal=Goal.DENSITY)
        if isinstance(self.examples, ColorExamples):
            return {
                name: replace(assumed, effective_size=EFFECTIVE_PIXELS_PER_IMAGE * images)
                for name, images in self.examples.images.items()
            }
        if self.kind.has_canvases:
            return dict.fromkeys(data, assumed)
        assumed = replace(assumed, scale=Scale.of(_together(data).points), effective_size=math.inf)
        if self.options.rank:  # a low-rank model never forms a whole covariance
            return dict.fromkeys(data, assumed)
        sizes = np.array([own.points.total for own in data.values()])
        covariances = np.array([own.points.covariance for own in data.values()])
        result = {}
        for index, name in enumerate(data):
            others = np.delete(sizes, index), np.delete(covariances, index, axis=0)
            result[name] = replace(assumed, other_classes=others)
        return result


def _together(data: dict[str, Observations]) -> Observations:
    return Observations(np.concatenate([own.rows for own in data.values()]))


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

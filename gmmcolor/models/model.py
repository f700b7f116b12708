"""A model as users know it: a mixture, the recipe for its points, and named clusters."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats, Ints, slices
from gmmcolor.color.counts import unpack
from gmmcolor.color.memo import ColorMemo
from gmmcolor.color.spaces import from_srgb
from gmmcolor.em.moments import best_rows
from gmmcolor.models.density import Density, FitSummary, Scores
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import Recipe

Features = Array | list[Array]  # a row per input, or a table of colors per image
SCORING_BLOCK = 1 << 17


def to_points(recipe: Recipe, vocabulary: Vocabulary | None, features: Features) -> Array:
    """Rows (N, D) in a model's own coordinates. Thumbnails stay bytes, an eighth of the memory."""
    if isinstance(features, list):
        assert vocabulary is not None
        return vocabulary.points(features)
    if recipe.kind == "layout":
        return features["pixels"].reshape(len(features), -1)
    return features if recipe.kind == "table" else from_srgb(features, recipe.space)


@dataclass(frozen=True, eq=False)
class Model:
    """In a classifier, `classes` gives each component's class, and a "cluster" is a class."""

    recipe: Recipe
    mixture: Density
    names: tuple[str, ...]
    colors: tuple[str, ...]
    fit: FitSummary
    classes: Ints | None = None
    vocabulary: Vocabulary | None = None
    isolation: Isolation | None = None

    def __repr__(self) -> str:
        return f"<Model: {self.kind} of {self.recipe.kind} features: {', '.join(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def kind(self) -> str:
        return "mixture" if self.classes is None else "classifier"

    @property
    def owners(self) -> Ints:
        """The cluster that each component belongs to."""
        return np.arange(len(self.names)) if self.classes is None else self.classes

    @property
    def weights(self) -> Floats:
        """Each cluster's weight, or each class's prior."""
        return self.by_cluster(self.mixture.weights)

    def points(self, features: Features) -> Array:
        return to_points(self.recipe, self.vocabulary, features)

    def scores(self, points: Array) -> Scores:
        """The mixture's, with isolated points among the outliers."""
        scores = self.mixture.judge(points)
        if self.isolation is None:
            return scores
        return replace(scores, outlier=scores.outlier | self.isolation.flags(points))

    def by_cluster(self, per_component: Floats) -> Floats:
        """Rows for components, summed into rows for clusters."""
        if self.classes is None:
            return per_component
        totals = np.zeros((len(self.names), *per_component.shape[1:]))
        for cluster, row in zip(self.classes, per_component, strict=True):
            totals[cluster] += row
        return totals.clip(0, 1)

    def probabilities(self, points: Array) -> Floats:
        """Each cluster's probability (K, N), for rows in the model's coordinates."""
        return self.by_cluster(self.mixture.judge(points).posterior()[0])

    def predict(self, points: Array) -> Ints:
        if len(self.names) == len(self.mixture.weights):
            return self.owners[self.mixture.predict(points)]
        return best_rows(self.probabilities(points))

    def label_colors(self, keys: Ints) -> Bytes:
        """The cluster of each packed color. A color is scored once, and looked up ever after."""
        labels = np.empty(len(keys), np.uint8)
        for block in slices(len(keys), SCORING_BLOCK):
            np.subtract(self._labels_from_1(keys[block]), 1, out=labels[block])
        return labels

    def color_weights(self, table: Array) -> Floats:
        """How much (K,) of a color table's weight each cluster wins."""
        weights = np.zeros(len(self.names))
        for part in (table[block] for block in slices(len(table), SCORING_BLOCK)):
            weights += np.bincount(self.label_colors(part["key"]), part["weight"], len(weights))
        return weights

    def color_shares(self, table: Array) -> Floats:
        weights = self.color_weights(table)
        return weights / weights.sum()

    @cached_property
    def _labels_from_1(self) -> ColorMemo:
        twin = replace(self)  # a reference to `self` would keep the table alive in a cycle
        return ColorMemo(lambda keys: 1 + twin.predict(twin.points(unpack(keys))), np.uint8)

"""How much of each color an image holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.digest import digest
from gmmcolor.color.spaces import to_hex
from gmmcolor.em.points import Observations
from gmmcolor.files.mixture_format import gaussian_sections, read_gaussian
from gmmcolor.files.model_file import Matrix, StoredModel, Vector, check
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture
from gmmcolor.images.sampling import sampled_colors
from gmmcolor.kinds.base import Features, Kind, NamesAndColors, cluster_means
from gmmcolor.kinds.colors import ColorTables
from gmmcolor.models.assumptions import Assumptions, Goal
from gmmcolor.models.blends import BLEND_SHAPE, group_blends, main_colors, name_groups, unblended
from gmmcolor.models.context import Context
from gmmcolor.models.density import Density, Fitter
from gmmcolor.models.shares import Bins, SharesFitter, Vocabulary
from gmmcolor.settings import ModelOptions

BIN_FLOOR = 0.1  # most bins of most images are empty, and a cluster would collapse onto that


@dataclass(frozen=True, eq=False)
class Shares(ColorTables):
    bins: Bins = field(default_factory=Bins)
    blends: Floats | None = None  # the real colors of each component's images, (K, 11, 4)

    description = "Each image counts as its shares of colors"
    default_space = "oklab"
    default_focus = "center"
    refusals: ClassVar[Mapping[str, str]] = {
        option: reason for option, reason in Kind.refusals.items() if option != "focus"
    }
    # Choosing K as if on this many images slices a large library into about ten groups.
    assumptions = Assumptions(Goal.CLUSTERS_OR_SLICES, choosing_size=250)

    def extract(self, picture: Picture) -> Array:
        if not self.recipe.focus:
            return picture.count_colors(coarse=True)
        return digest(sampled_colors(picture, centered=self.recipe.focus == "center"))

    @property
    def axes(self) -> tuple[str, ...]:
        return self.bins.axes

    def points(self, features: Features) -> Array:
        return self.bins.points(features)

    @property
    def default_min_sd(self) -> float:
        return self.min_sd if self._vocabulary else BIN_FLOOR

    def resolution(self, options: ModelOptions) -> float:
        return min(super().resolution(options), BIN_FLOOR / 10)

    def fitter(
        self, data: Observations, options: ModelOptions, assumptions: Assumptions, context: Context
    ) -> Fitter:
        if options.covariance or self._vocabulary or assumptions.goal is Goal.DENSITY:
            return super().fitter(data, options, assumptions, context)
        return SharesFitter(data.points, options, assumptions, context)

    def with_members(self, mixture: Density, features: Features, weights: Floats | None) -> Self:
        winners = mixture.predict(self.points(features))
        found = group_blends(features, winners, len(mixture.weights), weights)
        if self.blends is not None:  # a cluster with no image here keeps its colors
            found = np.where(found.any(axis=(1, 2), keepdims=True), found, self.blends)
        return replace(self, blends=found)

    def describe(self, mixture: Density, owners: Ints | None = None) -> NamesAndColors:
        return name_groups(self._main_colors(mixture, owners))

    def cluster_columns(self, mixture: Density, owners: Ints | None) -> dict[str, Column]:
        groups = self._main_colors(mixture, owners)
        return {"main_colors": [" ".join(map(to_hex, colors)) for _, colors in groups]}

    def point_colors(self, points: Floats) -> Floats:
        return (self.bins.shares_at(points) @ self.bins.colors).clip(0, 1)

    def stored(self) -> dict[str, Any]:
        sections: dict[str, Any] = {"blends": self.blends}
        if vocabulary := self._vocabulary:
            projection = {"center": vocabulary.center, "axes": vocabulary.directions}
            sections["vocabulary"] = gaussian_sections(vocabulary.words) | projection
        return sections

    def restored(self, stored: StoredModel) -> Self:
        bins, found = self.bins, None
        if "vocabulary" in stored or stored.version == 1:
            own = stored.part("vocabulary")
            words = read_gaussian(own, 3)
            center = own.array("center", len(words.weights))
            directions = own.array("axes", len(own.get("axes", Matrix)), len(words.weights))
            bins = Vocabulary(self.recipe.space, words, center, directions)
        if "blends" in stored:
            found = stored.array("blends", len(stored.get("weights", Vector)), *BLEND_SHAPE)
            check(found.min() >= 0, "blends cannot be negative")
        return replace(self, bins=bins, blends=found)

    @property
    def _vocabulary(self) -> Vocabulary | None:
        return self.bins if isinstance(self.bins, Vocabulary) else None

    def _main_colors(self, mixture: Density, owners: Ints | None) -> list[tuple[Floats, Floats]]:
        """For each cluster: those of its images, or else those of the bins."""
        means = cluster_means(mixture.means, mixture.weights, owners)
        groups = [(shares, self.bins.colors) for shares in self.bins.shares_at(means)]
        if self.blends is not None:
            flat = cluster_means(self.blends.reshape(len(self.blends), -1), mixture.weights, owners)
            for cluster in np.flatnonzero(flat.any(axis=1)):
                groups[cluster] = unblended(flat[cluster].reshape(BLEND_SHAPE))
        return [main_colors(*group) for group in groups]

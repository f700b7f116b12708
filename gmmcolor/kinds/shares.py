"""How much of each color an image holds."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.names import color_name, numbered
from gmmcolor.color.spaces import to_hex, to_srgb
from gmmcolor.files.mixture_format import gaussian_sections, read_gaussian
from gmmcolor.files.model_file import Matrix, StoredModel
from gmmcolor.files.table import Column
from gmmcolor.images.picture import Picture
from gmmcolor.kinds.base import Features, NamesAndColors, cluster_means
from gmmcolor.kinds.colors import ColorTables
from gmmcolor.models.density import Density
from gmmcolor.models.shares import Vocabulary, learn_vocabulary

MAIN_SHARE = 0.08  # a color with less is not one of a cluster's main colors


@dataclass(frozen=True, eq=False)
class Shares(ColorTables):
    vocabulary: Vocabulary | None = None  # until it is learned

    description = "Each image counts as its shares of colors"
    default_space = "oklab"

    def extract(self, picture: Picture) -> Array:
        return picture.count_colors(coarse=True)

    def learned(self, features: Features, weights: Floats | None, seed: int) -> Self:
        vocabulary = learn_vocabulary(features, weights, self.recipe.space, seed)
        return replace(self, vocabulary=vocabulary)

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(f"pc{index + 1}" for index in range(len(self._vocabulary.axes)))

    def points(self, features: Features) -> Array:
        return self._vocabulary.points(features)

    @property
    def default_min_sd(self) -> float:
        return self.min_sd  # shares have one scale in every color space

    def describe(self, mixture: Density, owners: Ints | None = None) -> NamesAndColors:
        """A cluster is named after its two main colors."""
        names: list[str] = []
        colors: list[str] = []
        for main in self._main_colors(mixture, owners):
            words = list(dict.fromkeys(map(color_name, main)))
            names.append(" and ".join(words[:2]))
            unused = (code for code in map(to_hex, main) if code not in colors)
            colors.append(next(unused, to_hex(main[0])))  # two clusters may lead with one color
        return tuple(numbered(names)), tuple(colors)

    def cluster_columns(self, mixture: Density, owners: Ints | None) -> dict[str, Column]:
        blends = self._main_colors(mixture, owners)
        return {"main_colors": [" ".join(map(to_hex, main)) for main in blends]}

    def point_colors(self, points: Floats) -> Floats:
        words = self._word_colors
        return np.array([self._vocabulary.shares_at(point) @ words for point in points]).clip(0, 1)

    def stored(self) -> dict[str, Any]:
        vocabulary = self._vocabulary
        projection = {"center": vocabulary.center, "axes": vocabulary.axes}
        return {"vocabulary": gaussian_sections(vocabulary.words) | projection}

    def restored(self, stored: StoredModel) -> Self:
        own = stored.part("vocabulary")
        words = read_gaussian(own, 3)
        center = own.array("center", len(words.weights))
        axes = own.array("axes", len(own.get("axes", Matrix)), len(words.weights))
        return replace(self, vocabulary=Vocabulary(self.recipe.space, words, center, axes))

    @property
    def _vocabulary(self) -> Vocabulary:
        assert self.vocabulary is not None
        return self.vocabulary

    @property
    def _word_colors(self) -> Floats:
        return to_srgb(self._vocabulary.words.means, self.recipe.space)

    def _main_colors(self, mixture: Density, owners: Ints | None) -> list[Floats]:
        """For each cluster, sRGB colors (M, 3), largest share first."""
        means, blends = cluster_means(mixture.means, mixture.weights, owners), []
        for shares in map(self._vocabulary.shares_at, means):
            count = max(np.count_nonzero(shares >= MAIN_SHARE), 1)
            blends.append(self._word_colors[np.argsort(-shares)[:count]])
        return blends

"""What the kinds share whose points are colors, or whose features are tables of colors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.counts import COUNTS, KEY_MASK
from gmmcolor.color.names import unique_color_names
from gmmcolor.color.spaces import CHANNELS, from_srgb, to_hex, to_srgb
from gmmcolor.kinds.base import Features, Kind, NamesAndColors, cluster_means
from gmmcolor.models.density import Density


class ColorPoints(Kind):
    """A point is one color, in the recipe's space. A table's rows of sRGB can stand for them."""

    reads_tables = True

    @property
    def axes(self) -> tuple[str, ...]:
        return CHANNELS[self.recipe.space]

    def points(self, features: Features) -> Array:
        return from_srgb(features, self.recipe.space)

    def describe(self, mixture: Density, owners: Ints | None = None) -> NamesAndColors:
        means = cluster_means(mixture.means, mixture.weights, owners)
        return named_colors(self.point_colors(means))

    def point_colors(self, points: Floats) -> Floats:
        return to_srgb(points, self.recipe.space)


class ColorTables(Kind):
    """An image's features are a table of colors and their weights."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return COUNTS

    def stack(self, extracted: Sequence[Array]) -> Features:
        return np.fromiter(extracted, object, len(extracted))

    def check_features(self, features: Features) -> None:
        if features.dtype != object or any(table.dtype != COUNTS for table in features):
            raise ValueError("values that are not tables of colors")
        for table in features:
            if table["key"].max() > KEY_MASK or table["key"].min() < 0 or table["weight"].min() < 1:
                raise ValueError("impossible color counts")


def named_colors(rgb: Floats) -> NamesAndColors:
    return tuple(unique_color_names(rgb)), tuple(map(to_hex, rgb))

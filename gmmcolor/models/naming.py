"""How clusters look in sRGB, and what to call them."""

import numpy as np

from gmmcolor.arrays import Floats, Ints
from gmmcolor.color.names import color_name, marker_colors, numbered, unique_color_names
from gmmcolor.color.spaces import to_hex, to_srgb
from gmmcolor.models.density import Density
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import Recipe

MAIN_SHARE = 0.08  # a color with less is not one of a cluster's main colors
Blend = list[tuple[Floats, float]]  # sRGB colors and their shares, largest first


def main_colors(
    recipe: Recipe, vocabulary: Vocabulary | None, mixture: Density, owners: Ints | None = None
) -> list[Blend]:
    """Each cluster's main colors: several for `shares`, else its mean color."""
    means = mixture.means
    if isinstance(mixture, LayoutMixture) and recipe.kind == "layout":
        means = mixture.geometry.crop(means).mean(axis=(1, 2))
    if owners is not None:
        members = (owners == np.unique(owners)[:, None]) * mixture.weights
        means = members @ means / members.sum(axis=1, keepdims=True)
    if vocabulary is None:
        return [[(rgb, 1.0)] for rgb in to_srgb(means, recipe.space)]
    words = to_srgb(vocabulary.words.means, recipe.space)
    blends = []
    for shares in map(vocabulary.shares_at, means):
        order = np.argsort(-shares)
        main = order[: max(np.count_nonzero(shares >= MAIN_SHARE), 1)]
        blends.append([(words[word], float(shares[word])) for word in main])
    return blends


def describe_clusters(
    recipe: Recipe, vocabulary: Vocabulary | None, mixture: Density, owners: Ints | None = None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Unique names and hex colors."""
    if recipe.kind == "table":
        count = len(mixture.weights) if owners is None else len(np.unique(owners))
        return tuple(f"cluster {index}" for index in range(count)), tuple(marker_colors(count))
    blends = main_colors(recipe, vocabulary, mixture, owners)
    colors: list[str] = []
    for blend in blends:  # two clusters may lead with the same word
        own = [to_hex(rgb) for rgb, _ in blend]
        colors.append(next((color for color in own if color not in colors), own[0]))
    if vocabulary is None:
        names = unique_color_names(np.array([blend[0][0] for blend in blends]))
    else:
        words = (dict.fromkeys(color_name(rgb) for rgb, _ in blend) for blend in blends)
        names = numbered(" and ".join(list(distinct)[:2]) for distinct in words)
    return tuple(names), tuple(colors)

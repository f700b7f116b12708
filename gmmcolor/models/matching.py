"""How well images match color names, a color or an example. Each takes tables of colors."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.color.basic import NAMES, name_totals, prominence
from gmmcolor.color.digest import ImageColors, as_shares
from gmmcolor.color.spaces import from_hex, from_srgb
from gmmcolor.models.shares import Bins

# Light and shade move a surface's lightness far more than its hue.
EMPHASIS = np.array([0.5, 1.3, 1.3])
REACH = 0.06  # in Oklab with that emphasis: a color this far off counts about half
NAME_PART = 0.25  # of likeness: names tell brown from orange and pink from red, as hues cannot


class BasicColors:
    names: tuple[str, ...] = NAMES

    def shares(self, tables: Array) -> Floats:
        """Each name's share (N, names) of each image's subject."""
        return as_shares(name_totals(ImageColors.of(tables)))


@dataclass(frozen=True, eq=False)
class OwnColors:
    """Each color goes to the nearest swatch, and counts less the further off that is."""

    swatches: list[tuple[str, str]]  # a name, which may repeat, and `#rrggbb`

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.swatches))

    def shares(self, tables: Array) -> Floats:
        colors, numbers = ImageColors.of(tables), {name: n for n, name in enumerate(self.names)}
        nearest, squares = _nearest(colors, [code for _, code in self.swatches])
        names = np.array([numbers[name] for name, _ in self.swatches])[nearest]
        return as_shares(colors.totals(names, len(numbers), prominence(colors) / (1 + squares)))


def name_scores(name: str, tables: Array) -> Floats:
    return BasicColors().shares(tables)[:, NAMES.index(name)]


def color_scores(codes: list[str], tables: Array) -> Floats:
    """The subject's mean of 1 / (1 + d^2 / 2)^2, at d reaches from the nearest code."""
    colors = ImageColors.of(tables)
    weights, closeness = prominence(colors), (1 + _nearest(colors, codes)[1] / 2) ** -2
    return (colors.totals(0, 1, weights * closeness) / colors.totals(0, 1, weights))[:, 0]


def likeness_scores(example: Floats, tables: Array) -> Floats:
    """The Bhattacharyya coefficient, sum sqrt(p q), with an example's row of `signatures`."""
    return (signatures(tables) * example).sum(axis=1).clip(0, 1)


def signatures(tables: Array) -> Floats:
    """The square roots of each image's shares of bins and of names, as one unit vector."""
    colors = ImageColors.of(tables)
    parts = (1 - NAME_PART) * Bins().shares(colors), NAME_PART * as_shares(name_totals(colors))
    return np.sqrt(np.hstack(parts))


def _nearest(colors: ImageColors, codes: list[str]) -> tuple[Array, Floats]:
    """For each color, the nearest code, and the square of its distance in reaches."""
    scale = EMPHASIS / REACH
    targets = from_srgb(np.array([from_hex(code) for code in codes]), "oklab") * scale
    planes = colors.oklab.T * scale[:, None]
    nearest, least = np.zeros(len(colors.keys), np.intp), np.full(len(colors.keys), np.inf)
    for index, target in enumerate(targets):
        squares = np.square(planes - target[:, None]).sum(axis=0)
        nearest[squares < least] = index
        np.minimum(least, squares, out=least)
    return nearest, least

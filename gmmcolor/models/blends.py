"""The real colors of a group of images, and a name for them.

A blend (11, 4) has a row for each basic color name: its share, then that share times its mean sRGB.
So blends can be averaged.
"""

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.color.basic import NAMES, name_totals
from gmmcolor.color.counts import merge, unpack
from gmmcolor.color.digest import ImageColors, as_shares, digest
from gmmcolor.color.names import color_names, unique_names
from gmmcolor.color.spaces import to_hex
from gmmcolor.models.shares import IMAGES_AT_ONCE, vividness

BLEND_SHAPE = (len(NAMES), 4)
DULL_WEIGHT = 0.4  # of a neutral beside a vivid color
IMAGE_WEIGHT = 1 << 24  # every image weighs this much, in whole numbers so that order is moot
MAIN_SHARE = 0.08  # a color with less is not one of a group's main colors
SECOND_IN_NAME = 0.4  # of the first color's share
ALIKE = 0.08  # in every channel of sRGB


def group_blends(tables: Array, groups: Ints, count: int, weights: Floats | None) -> Floats:
    """(count, 11, 4), with zeros for a group that has no image."""
    totals = np.zeros((count, len(NAMES), 5))
    for part in slices(len(tables), IMAGES_AT_ONCE):
        colors = ImageColors.of(tables[part])
        vivid = vividness(colors)
        clear = 0.02 + vivid**2  # a plain mean of a name's shades would be mud
        planes = (DULL_WEIGHT + vivid, clear, *(clear * unpack(colors.keys).T / 255))
        own = np.stack([name_totals(colors, plane) for plane in planes], axis=2)
        own = np.rint(own * (IMAGE_WEIGHT / own[..., 0].sum(axis=1))[:, None, None])
        if weights is not None:
            own *= weights[part, None, None]
        np.add.at(totals, groups[part], own)
    shares = totals[..., :1] / totals[..., :1].sum(axis=1, keepdims=True).clip(1e-300)
    means = totals[..., 2:] / totals[..., 1:2].clip(1e-300)
    return np.concatenate([shares, shares * means], axis=2).round(5)


def main_colors(shares: Floats, colors: Floats) -> tuple[Floats, Floats]:
    """The shares (M,) and colors (M, 3) that matter, largest first."""
    order = np.argsort(-shares, kind="stable")[: max(np.count_nonzero(shares >= MAIN_SHARE), 1)]
    return shares[order], colors[order]


def unblended(blend: Floats) -> tuple[Floats, Floats]:
    """Shares, and sRGB colors."""
    shares = blend[:, 0]
    return shares, (blend[:, 1:] / shares.clip(1e-12)[:, None]).clip(0, 1)


def name_groups(groups: list[tuple[Floats, Floats]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A name and a hex color of its own for each group's main colors."""
    options, taken = [], list[Floats]()
    for shares, colors in groups:
        words = list(dict.fromkeys(color_names(colors)))
        least = 2 if len(shares) > 1 and shares[1] >= SECOND_IN_NAME * shares[0] else 1
        options.append([_phrase(words[:length]) for length in range(least, 4)])
        # Two groups may lead with one color.
        unlike = (
            c for c in colors[:least] if all(np.abs(c - other).max() > ALIKE for other in taken)
        )
        taken.append(next(unlike, colors[0]))
    means = np.array([shares @ colors / shares.sum() for shares, colors in groups])
    return tuple(unique_names(options, means)), tuple(map(to_hex, taken))


def color_strip(tables: list[Array]) -> list[tuple[str, float]]:
    """The colors of some images and their shares: by name, largest first, then dark to light."""
    table = digest(merge(tables))
    if not len(table):
        return []
    each = ImageColors(len(table), np.arange(len(table)), table["key"], np.ones(len(table)))
    names, shares = name_totals(each).argmax(axis=1), as_shares(table["weight"])
    order = np.lexsort((each.polar[0], names, -np.bincount(names, shares)[names]))
    codes = map(to_hex, unpack(table["key"][order]) / 255)
    return list(zip(codes, shares[order].tolist(), strict=True))


def _phrase(words: list[str]) -> str:
    return " with ".join([" and ".join(words[:2]), *words[2:]])

"""The eleven basic color names, as regions of OkLCh.

The borders follow named colors (cyan is blue, olive is green, beige is brown). Those of the
neutrals, and the weights, were tuned on half of a shop's thumbnails and half of a set of cars.
"""

from functools import cache

import numpy as np

from gmmcolor.arrays import Floats, Ints
from gmmcolor.color.digest import ImageColors

NAMES = (
    *("black", "gray", "white", "red", "orange", "yellow"),
    *("green", "blue", "purple", "pink", "brown"),
)
BLACK, GRAY, WHITE, RED, ORANGE, YELLOW, GREEN, BLUE, PURPLE, PINK, BROWN = range(len(NAMES))

# How likely a color is to be the subject's. Roads, walls and shadows are gray, and skin is brown.
PROMINENCE = np.ones(len(NAMES))
PROMINENCE[[GRAY, WHITE, BROWN]] = 0.35, 0.7, 0.6
LIGHTEST_BLACK, DARKEST_WHITE = 0.42, 0.82
# A hue takes over from the neutral between these chromas, which grow with lightness: a dark navy
# has less chroma than a white wall in the shade.
NEUTRAL_CHROMA, HUED_CHROMA, CHROMA_GROWTH = 0.008, 0.028, 0.02
STEPS = (100, 40, 360)  # of lightness, chroma and hue, in the table of names
MOST_CHROMA = 0.2  # no border lies beyond it


def named_parts(colors: ImageColors) -> list[tuple[Ints, Floats]]:
    """Each color is part a neutral and part a hue: each part's name, and how much it counts."""
    lightness, chroma, hue = colors.polar
    least = NEUTRAL_CHROMA + CHROMA_GROWTH * lightness
    hued = ((chroma - least) / (HUED_CHROMA - NEUTRAL_CHROMA)).clip(0, 1)
    neutrals = (lightness > LIGHTEST_BLACK).astype(np.intp) + (lightness > DARKEST_WHITE)
    fractions = (lightness, chroma / MOST_CHROMA, hue / 360)
    places = [(each * steps).astype(np.intp) for each, steps in zip(fractions, STEPS, strict=True)]
    hues = _hue_table().take(np.ravel_multi_index(places, STEPS, mode="clip"))
    return [
        (neutrals, (1 - hued) * PROMINENCE.take(neutrals)),
        (hues, hued * PROMINENCE.take(hues)),
    ]


def name_totals(colors: ImageColors, factors: Floats | float = 1.0) -> Floats:
    """Each image's weight (N, 11) under each name."""
    neutral, hued = (
        colors.totals(names, len(NAMES), parts * factors) for names, parts in named_parts(colors)
    )
    return neutral + hued


def prominence(colors: ImageColors) -> Floats:
    (_, neutral), (_, hued) = named_parts(colors)
    return neutral + hued


@cache
def _hue_table() -> Ints:
    centers = ((np.arange(steps) + 0.5) / steps for steps in STEPS)
    lightness, chroma, hue = np.meshgrid(*centers, indexing="ij", sparse=True)
    return _hue_names(lightness, chroma * MOST_CHROMA, hue * 360)


def _hue_names(lightness: Floats, chroma: Floats, hue: Floats) -> Ints:
    """The first rule that matches gives the name."""
    reds = (hue >= 345) | (hue < 40)
    rules = [
        (reds & (hue > 34) & (hue < 40) & (lightness > 0.64) & (chroma > 0.14), ORANGE),
        (reds & (lightness > 0.7), PINK),
        (reds & (hue > 25) & (hue < 40) & (chroma < 0.09), BROWN),
        (((hue >= 345) | (hue < 5)) & (lightness > 0.55), PINK),
        (reds, RED),
        ((hue < 78) & ((lightness < 0.6) | (chroma < 0.11)), BROWN),
        (hue < 78, ORANGE),
        ((hue < 98) & (lightness < 0.68), BROWN),
        ((hue < 112) & (lightness > 0.68) & (chroma < 0.07), BROWN),
        ((hue < 116) & (lightness > 0.68), YELLOW),
        (hue < 190, GREEN),
        (hue < 290, BLUE),
        ((hue > 320) & (lightness > 0.62), PINK),
    ]
    return np.select([rule for rule, _ in rules], [np.uint8(n) for _, n in rules], np.uint8(PURPLE))

"""Plain names for colors, and distinct colors for things that have none."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from gmmcolor.arrays import Bools, Floats, squared_distances
from gmmcolor.color.spaces import from_hex, from_srgb, to_hex, to_polar, to_srgb

# A name may have several typical colors. A color takes the name of the nearest, in Oklab.
_TYPICAL = {
    "dark red": "4d0a0a 800f14 8b0000",
    "red": "ff0000 d62828 b81d1d dc3c28",
    "brick red": "a8432f 9a4545 93331c",
    "dusty red": "b86356 a86060",
    "salmon": "f58470 dd7a6a",
    "pink": "ff8fb8 f55f9b",
    "light pink": "ffc9d6 f0bcc0",
    "dusty pink": "b9858c c79fa0",
    "dark orange": "c25a10 b5622d",
    "orange": "ff8000 ffa500 e8822e d98a45 f26419",
    "peach": "ffc59e f2ad7c",
    "dark brown": "2e1c10 47301c",
    "brown": "8b4513 6f4a2a 8a6040 9c6a2f",
    "gray brown": "5e5048 7d6e62 978879",
    "olive gray": "6e6e58 7b7b6a 888870 a0a088",
    "tan": "c4a074 b08d62",
    "beige": "e0d2b4 c9bda4 b5a68e",
    "cream": "fbf2d3",
    "gold": "d6a520 b8901f",
    "yellow": "ffff00 ffd91a f0c832 dcd438",
    "light yellow": "fcf592 efe08a",
    "khaki": "aaa25f c4bd7c",
    "olive": "808000 6d7032 8b8548",
    "dark olive": "454a1e 585426",
    "yellow green": "9acd32 b5e02e 8fa83a",
    "dark green": "0d2b12 14501e 2c4a2a 006400",
    "green": "008000 2e9e3e 3f7a35 5c9140 3caa50 56703a 6a8a45",
    "bright green": "00ff00 00c800 45d445",
    "light green": "98e698 a6cf8c cdeec2",
    "gray green": "5c6e58 7f947a a3b39c",
    "dark teal": "0f3d40 1f5558",
    "teal": "008080 2a9d96 4a8a88",
    "turquoise": "40d6c4 74c7bb",
    "cyan": "00ffff 1fd0ee",
    "pale blue": "cfe5f5 b7cde3 c8f0f2",
    "light blue": "87c3eb 8fb0dc 62b0ee",
    "blue": "0000ff 1f55d6 2878c8 3250c8 4a86d8 2a5fa5",
    "steel blue": "4a7199 638db3",
    "blue gray": "5a6878 7a8a9e 9aa8ba",
    "slate": "2f3a48 414d60",
    "dark blue": "000080 0c1a40 173670 1a1aa0",
    "dark purple": "2e1040 4b1f63 4a2040",
    "purple": "800080 7533a8 6a4a8e",
    "violet": "8f3cf0 9268d6",
    "lavender": "bba6e6 d9c9f2",
    "mauve": "7d5a72 9a7a9a",
    "magenta": "ff00ff d629a8 e060e0",
    "crimson": "c2144f 8f1d48",
}
_GRAYS = {
    "black": "000000 101010 1a1a1a",
    "charcoal": "2e2e2e",
    "dark gray": "444444 555555",
    "gray": "6b6b6b 808080 999999",
    "light gray": "b3b3b3 cccccc",
    "pale gray": "dddddd",
    "white": "f2f2f2 ffffff",
}
# Each with the Oklab hue at which it ends.
_TINTS = {
    "reddish": 40,
    "brownish": 85,
    "yellowish": 115,
    "greenish": 195,
    "bluish": 285,
    "purplish": 345,
}
_COMPARISONS = (  # along L, a and b, and in chroma
    ("darker", "lighter"),
    ("greener", "redder"),
    ("bluer", "yellower"),
    ("duller", "richer"),
)
LONGEST_LADDER = 9  # from darkest, through much darker, darker and slightly darker, to lightest
HUE_EMPHASIS = np.array([1.0, 1.8, 1.8])  # a wrong hue in a name jars more than a wrong lightness
CLOSE_ENOUGH = 0.018  # a second-best name may be this much further off than the best
PLAIN_TINT, FAINT_TINT = 0.012, 0.004  # in chroma: always named; named to tell two grays apart
GRAYISH = 0.05  # in chroma


@cache
def _typical() -> tuple[list[str], Floats]:
    pairs = [(name, code) for name, codes in (_GRAYS | _TYPICAL).items() for code in codes.split()]
    colors = np.array([from_hex("#" + code) for _, code in pairs])
    return [name for name, _ in pairs], from_srgb(colors, "oklab") * HUE_EMPHASIS


def typical_colors(name: str) -> list[str]:
    """As `#rrggbb`; none, if it is not one of our names."""
    return ["#" + code for code in (_GRAYS | _TYPICAL).get(name, "").split()]


def are_grayish(colors: Floats) -> Bools:
    return to_polar(from_srgb(colors, "oklab"))[1] < GRAYISH


def _fitting_names(colors: Floats) -> list[list[str]]:
    """The names that would do for each sRGB color (K, 3), best first."""
    names, typical = _typical()
    oklab = from_srgb(colors, "oklab")
    _, chromas, hues = to_polar(oklab)
    distances = np.sqrt(squared_distances(oklab * HUE_EMPHASIS, typical))
    counts = (distances <= distances.min(axis=1, keepdims=True) + CLOSE_ENOUGH).sum(axis=1)
    ranked = distances.argsort(axis=1)[:, : counts.max()]
    rows = zip(ranked.tolist(), counts.tolist(), chromas.tolist(), hues.tolist(), strict=True)
    return [
        [option for index in nearest[:count] for option in _with_tint(names[index], chroma, hue)]
        for nearest, count, chroma, hue in rows
    ]


def _with_tint(name: str, chroma: float, hue: float) -> list[str]:
    """A gray says its tint: always if that is plain, and as a second choice if it is faint."""
    if name not in _GRAYS or chroma < FAINT_TINT:
        return [name]
    tint = next((word for word, end in _TINTS.items() if hue < end), "reddish")
    if chroma < PLAIN_TINT or name == "black":
        return [name, f"{tint} {name}"]
    return [f"{tint} {name}"]


def color_names(colors: Floats) -> list[str]:
    return [names[0] for names in _fitting_names(colors)]


def unique_color_names(colors: Floats) -> list[str]:
    """A different name for each sRGB color (K, 3). Earlier colors choose first."""
    return unique_names(_fitting_names(colors), colors)


def unique_names(options: list[list[str]], colors: Floats) -> list[str]:
    """A different name for each thing: one of its options, or else a comparison of its color."""
    best = {names[0] for names in options}
    chosen: list[str] = []
    for names in options:
        free = (name for name in names if name not in chosen and name not in best - {names[0]})
        chosen.append(next(free, names[0]))
    if len(set(chosen)) == len(chosen):
        return chosen
    oklab = from_srgb(colors, "oklab")
    traits = np.column_stack([oklab * HUE_EMPHASIS, to_polar(oklab)[1] * HUE_EMPHASIS[1]])
    for name in dict.fromkeys(chosen):
        namesakes = [index for index, other in enumerate(chosen) if other == name]
        for index, words in zip(namesakes, _comparisons(traits[namesakes]), strict=True):
            chosen[index] = " ".join([*words, name])
    return numbered(chosen)


def _comparisons(traits: Floats) -> list[list[str]]:
    """Words that tell things apart by their traits (N, 4), such as `darker` or `darker redder`."""
    if len(traits) == 1:
        return [[]]
    count, spreads = len(traits), np.ptp(traits, axis=0)
    axis, second = np.argsort(-spreads, kind="stable")[:2]
    order = np.argsort(traits[:, axis], kind="stable")
    has_second = spreads[second] > FAINT_TINT
    rungs = min(count, LONGEST_LADDER if count <= 5 or not has_second else 5)
    plain = int(order.argmin()) if count == 2 else rungs // 2  # of two, the first keeps its name
    less, more = _COMPARISONS[axis]
    ladder = [*_degrees(less, plain)[::-1], "", *_degrees(more, rungs - plain - 1)]
    rest = traits.copy()
    if has_second:
        rest[:, axis] = 0
    words: list[list[str]] = [[] for _ in traits]
    for word, part in zip(ladder, np.array_split(order, rungs), strict=True):
        for index, own in zip(part, _comparisons(rest[part]), strict=True):
            # Beside others, the plain rung needs a word too, or its `darker` would be theirs.
            words[index] = [*own, word or "mid"] if word or own else []
    return words


def _degrees(comparative: str, count: int) -> list[str]:
    """This many steps away from the plain name."""
    superlative = comparative.removesuffix("er") + "est"
    if count <= 2:
        return [comparative, superlative][:count]
    return [
        *[f"slightly {comparative}", comparative, f"much {comparative}"][: count - 1],
        superlative,
    ]


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with repeats told apart as `blue`, `blue 2`, `blue 3`."""
    counts: dict[str, int] = {}
    result = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        result.append(name if counts[name] == 1 else f"{name} {counts[name]}")
    return result


def marker_colors(count: int) -> list[str]:
    """Colors that are easy to tell apart: hues a golden angle from each other."""
    steps = np.arange(count)
    hue = 4.4 + steps * np.pi * (3 - np.sqrt(5))
    lightness = np.array([0.60, 0.70, 0.72, 0.55])[steps % 4]
    oklab = np.column_stack([lightness, 0.15 * np.cos(hue), 0.15 * np.sin(hue)])
    return [to_hex(rgb) for rgb in to_srgb(oklab, "oklab")]

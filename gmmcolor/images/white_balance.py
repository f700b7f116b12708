"""Take a color cast out of a picture, by something in it whose color is known."""

from dataclasses import replace

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.color.spaces import from_hex, linear_to_srgb, srgb_to_linear
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.border import border_color, border_of
from gmmcolor.images.picture import Picture
from gmmcolor.settings import Recipe

SAMPLED_PIXELS = 100_000
STRONGEST_CAST = 1.6  # one channel's gain over another's, in sRGB; tungsten light stays below it
STRONGEST_EXPOSURE = 1.6
DARKEST = 0.08  # below this, a channel is mostly noise
CARD_SPREAD = 0.04  # around its commonest color
LEAST_CARD = 0.001  # of the image
CLIPPED = 0.99
LEAST_SHARE = 0.05  # of a reference; fewer pixels that are clipped, or are not, tell nothing
CLIPPED_NOTE = "--white-balance found its reference overexposed, so some of a cast may remain"


def balanced(picture: Picture, recipe: Recipe) -> Picture:
    """By the recipe's reference: to gray, or to the color that its class had in training."""
    if not recipe.white_balance:
        return picture
    step = max(round((picture.stored.width * picture.stored.height / SAMPLED_PIXELS) ** 0.5), 1)
    picture = replace(picture, samples=picture.srgb(), profile=None)
    size = [max(side // step, 1) for side in picture.stored.size]
    rgba = np.asarray(picture.stored.resize((size[0], size[1]), 0).convert("RGBA"))
    known = np.array([from_hex(color) for color in recipe.class_colors])
    if recipe.white_balance != "border":
        return corrected(picture, _card_color(rgba, known, recipe.white_balance), known[0])
    border = border_color(rgba)
    if border is None:
        raise UnreadableImage("its border is transparent, so --white-balance has no backdrop")
    seen: Floats = border / 255
    if seen.max() >= CLIPPED:
        seen = _unclipped(seen, border_of(rgba)[:, :3] / 255)
    if not len(known):
        return corrected(picture, seen)
    # Only hues count here: a border is often much darker than the rest of its backdrop.
    hues = known.clip(DARKEST) * (seen.mean() / known.clip(DARKEST).mean(axis=1, keepdims=True))
    plausible = np.flatnonzero(known.mean(axis=1) * STRONGEST_EXPOSURE >= seen.mean())
    hues = hues[plausible] if len(plausible) else hues
    return corrected(picture, seen, hues[_nearest(seen[None], hues)[0]])


def corrected(picture: Picture, seen: Floats, wanted: Floats | None = None) -> Picture:
    """Scale each channel's light so that the sRGB color `seen` becomes `wanted`, or else gray."""
    if wanted is None:
        wanted = np.full(3, seen.mean())
    if not _is_cast_of(seen, wanted):
        raise UnreadableImage("the reference of --white-balance is too dark or too colorful here")
    gains = srgb_to_linear(wanted) / srgb_to_linear(seen.clip(1 / 255))
    curves = linear_to_srgb(gains[:, None] * srgb_to_linear(np.arange(256) / 255))
    image = picture.srgb()
    table = np.rint(255 * curves).astype(int).ravel().tolist()
    if image.mode == "RGBA":
        table += range(256)
    notes = (*picture.notes, CLIPPED_NOTE) if seen.max() == 1 > seen.min() else picture.notes
    return replace(picture, samples=image.point(table), profile=None, deep_mean=None, notes=notes)


def _is_cast_of(colors: Floats, wanted: Floats) -> Floats:
    """Whether other light could make `wanted` look like each of these (..., 3)."""
    gains = colors.clip(DARKEST) / wanted.clip(DARKEST)
    least, most = gains.min(axis=-1), gains.max(axis=-1)
    exposed = (most < STRONGEST_EXPOSURE) & (least > 1 / STRONGEST_EXPOSURE)
    return exposed & (most < STRONGEST_CAST * least) & (colors.max(axis=-1) > DARKEST)


def _nearest(colors: Floats, known: Floats) -> Floats:
    return (np.square(known).sum(axis=1) - 2 * colors @ known.T).argmin(axis=1)


def _unclipped(seen: Floats, colors: Floats) -> Floats:
    """Clipping hides a cast. The hue is then that of the reference's dimmer colors (N, 3)."""
    near = colors[np.abs(colors - seen).max(axis=1) <= 4 * CARD_SPREAD]
    dimmer = near[near.max(axis=1) < CLIPPED]
    if not LEAST_SHARE * len(near) < len(dimmer) < (1 - LEAST_SHARE) * len(near):
        return seen
    hue = np.median(dimmer, axis=0).clip(DARKEST)
    return hue * (seen / hue).max()


def _card_color(rgba: Bytes, known: Floats, name: str) -> Floats:
    """The commonest color among those nearest to the first class's.

    The classifier itself cannot be asked: a cast is just what throws it off.
    """
    colors = rgba[rgba[..., 3] > 0, :3] / 255
    candidates = colors[(_nearest(colors, known) == 0) & _is_cast_of(colors, known[0])]
    if len(candidates):
        cells = (candidates / CARD_SPREAD).astype(int) @ [1, 32, 1024]
        center = np.median(candidates[cells == np.bincount(cells).argmax()], axis=0)
        for _ in range(5):  # mean shift, so that where the cells' walls fall does not matter
            card = candidates[np.abs(candidates - center).max(axis=1) <= 2 * CARD_SPREAD]
            center = card.mean(axis=0)
        if len(card) >= LEAST_CARD * len(colors):
            return _unclipped(center, candidates)
    raise UnreadableImage(f"no {name} was found for --white-balance")

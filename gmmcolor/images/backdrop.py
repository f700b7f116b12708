"""Leave a backdrop out of a picture, by making it transparent."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from gmmcolor.arrays import Array, Bools, Bytes
from gmmcolor.errors import UsageError
from gmmcolor.images.picture import STRIP_PIXELS, Picture, strip_rows

NEAR = 24  # levels, in every channel; it covers JPEG's ringing on a plain backdrop
WIDEST_NEAR = 64  # for a learned backdrop that is unevenly lit
FRINGE = 2  # pixels over which an edge may blend into the backdrop
RIM = 8  # pixels into an object that JPEG's ringing reaches
RINGING = 36  # levels; a rim that differs by more from what lies inside it is real


def parse_backdrop(text: str) -> str:
    """`border`, or any CSS color as `#rrggbb`."""
    text = text.strip().lower()
    if text == "border":
        return text
    for spelling in (text.replace(" ", ""), f"#{text}", f"rgb({text})"):
        try:
            rgb = ImageColor.getrgb(spelling)[:3]
            return "#" + bytes(rgb).hex()
        except ValueError:
            continue
    raise UsageError(f"--ignore takes border, a color name or #rrggbb, not {text!r}")


def without_backdrops(picture: Picture, backdrops: tuple[str, ...]) -> Picture:
    if not backdrops:
        return picture
    width, height = picture.stored.size
    rgba = np.empty((height, width, 4), np.uint8)
    for rows, strip in picture.srgb_strips():
        rgba[rows] = strip
    for backdrop in backdrops:
        _clear(rgba, backdrop)
    return replace(picture, stored=Image.fromarray(rgba), profile=None, deep_mean=None)


def _clear(rgba: Bytes, backdrop: str) -> None:
    height, width = rgba.shape[:2]
    if backdrop == "border":
        edge = _edge(rgba)
        edge = edge[edge[:, 3] > 0]
        if len(edge) < (width + height):
            return  # mostly transparent at the edge: the file has removed its backdrop itself
        color = np.median(edge[:, :3], axis=0).astype(np.uint8)
        near = int(np.clip(3 * np.median(color_distance(edge, color)), NEAR, WIDEST_NEAR))
    else:
        color, near = np.frombuffer(bytes.fromhex(backdrop[1:]), np.uint8), NEAR
    distance = np.empty((height, width), np.uint8)
    for rows in strip_rows(width, height):
        distance[rows] = color_distance(rgba[rows], color) * (rgba[rows, :, 3] > 0)
    outside = distance <= near
    if backdrop == "border":
        _keep_connected_to_edge(outside)
    reach = 2 * RIM + FRINGE
    for rows in strip_rows(width, height, 4 * STRIP_PIXELS):
        top = max(rows.start - reach, 0)
        context = slice(top, rows.stop + reach)
        strip = rgba[context].copy()
        _trim(strip, outside[context], distance[context], color)
        rgba[rows] = strip[rows.start - top : rows.stop - top]


def _edge(plane: Array) -> Array:
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def color_distance(pixels: Bytes, color: Bytes) -> Bytes:
    """The largest difference in any channel."""
    channels = (np.ascontiguousarray(pixels[..., index]) for index in range(3))
    gaps = [
        np.maximum(channel, level) - np.minimum(channel, level)
        for channel, level in zip(channels, color, strict=True)
    ]
    return np.maximum(np.maximum(gaps[0], gaps[1]), gaps[2])


def _keep_connected_to_edge(mask: Bools) -> None:
    from scipy import ndimage

    try:
        regions, count = ndimage.label(mask, output=np.uint16)  # half the memory, as a rule
    except RuntimeError:
        regions, count = ndimage.label(mask)
    touches = np.zeros(count + 1, bool)
    touches[_edge(regions)] = True
    for rows in strip_rows(*mask.shape[::-1]):
        mask[rows] &= touches[regions[rows]]


def _trim(rgba: Bytes, outside: Bools, distance: Bytes, color: Bytes) -> None:
    """Clear the backdrop, and the fringe that a lens or JPEG leaves around an object.

    Pixels that are mostly backdrop go. The rim inside them is tinted by it, but belongs to the
    object: it takes the color further in, so that areas stay true. A crisp edge is left alone.
    """
    beside = _local_maximum(outside, FRINGE) & ~outside
    strongest = _local_maximum(distance, FRINGE + 1)
    gone = outside | (beside & (distance <= strongest // 2))
    rgba[..., 3] *= ~gone
    rough = np.zeros_like(outside)  # backdrop that is not one flat color
    for marks, plane, inside in ((rough, distance, gone), (rough.T, distance.T, gone.T)):
        marks[1:] |= (plane[1:] != plane[:-1]) & inside[1:] & inside[:-1]
    rim = _local_maximum(gone, RIM) & ~gone & _local_maximum(rough, RIM + FRINGE)
    _fill_from_within(rgba, rim, beside, color)


def _fill_from_within(rgba: Bytes, rim: Bools, beside: Bools, backdrop: Bytes) -> None:
    """Layer by layer from the inside, a tinted rim pixel takes its inner neighbors' mean color."""
    (height, width), flat = rim.shape, rgba.reshape(-1, 4)
    sound, waiting = (~rim & (rgba[..., 3] > 0)).ravel(), np.flatnonzero(rim)
    steps = np.array([down * width + across for down in (-1, 0, 1) for across in (-1, 0, 1)])
    for _ in range(RIM + 1):
        ready = sound.take(waiting + steps[:, None], mode="clip").any(axis=0)
        layer, waiting = waiting[ready], waiting[~ready]
        around = (layer + steps[:, None]).clip(0, height * width - 1)
        usable = sound[around][..., None]
        inner = (flat.take(around, axis=0)[..., :3] * usable).sum(axis=0) / usable.sum(axis=0)
        change, toward = flat[layer, :3] - inner, backdrop - inner
        blend = (change * toward).sum(axis=1) / np.square(toward).sum(axis=1).clip(1)
        unexplained = change - (blend.clip(0, 1) * beside.ravel()[layer])[:, None] * toward
        tinted = np.abs(unexplained).max(axis=1) <= RINGING * (1 + beside.ravel()[layer])
        flat[layer[tinted], :3] = np.rint(inner[tinted])
        sound[layer] = True


def _local_maximum(plane: Array, radius: int) -> Array:
    result = plane.copy()
    for view in (result, result.T):
        covered = 0
        while covered < radius:
            step = min(covered + 1, radius - covered)
            pairs = np.maximum(view[step:], view[:-step])
            view[step:] = pairs
            np.maximum(view[:-step], pairs, out=view[:-step])
            covered += step
    return result

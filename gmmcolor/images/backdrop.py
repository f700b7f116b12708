"""Leave a backdrop out of a picture, by making it transparent."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from gmmcolor.arrays import Array, Bools, Bytes
from gmmcolor.errors import UsageError
from gmmcolor.images.picture import Picture, strip_rows

NEAR = 24  # levels, in every channel; it covers JPEG's ringing on a plain backdrop
WIDEST_NEAR = 64  # for a learned backdrop that is unevenly lit
FRINGE = 2  # pixels over which an edge may blend into the backdrop
BLEND = 0.75  # a fringe pixel is at most this far along from the backdrop to the object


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
    for rows in strip_rows(width, height):
        top = max(rows.start - FRINGE - 1, 0)
        context = slice(top, rows.stop + FRINGE + 1)
        gone = _with_fringe(outside[context], distance[context])
        rgba[rows, :, 3] *= ~gone[rows.start - top : rows.stop - top]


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


def _with_fringe(outside: Bools, distance: Bytes) -> Bools:
    """Add the pixels beside the backdrop that are blends of it. A crisp edge has none."""
    blended = distance < np.float32(BLEND) * _local_maximum(distance, FRINGE + 1)
    return outside | (_local_maximum(outside, FRINGE) & blended)


def _local_maximum(plane: Array, radius: int) -> Array:
    result = plane.copy()
    for view in (result, result.T):
        for _ in range(radius):
            pairs = np.maximum(view[1:], view[:-1])
            view[1:] = pairs
            np.maximum(view[:-1], pairs, out=view[:-1])
    return result

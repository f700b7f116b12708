"""Leave a backdrop out of a picture, by making it transparent."""

from dataclasses import replace

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Bools, Bytes, Ints, slices
from gmmcolor.color.counts import KEY_MASK, PIXEL
from gmmcolor.color.parsing import parse_color
from gmmcolor.errors import UsageError
from gmmcolor.images.border import NEAR, RIM, Backdrop, learn_backdrop
from gmmcolor.images.flooding import keep_connected_to_edge
from gmmcolor.images.picture import Picture

FRINGE = 2  # pixels over which an edge may blend into the backdrop
SMOOTHING = 2  # pixels
RINGING = 36  # levels; neighbors that differ by more are not averaged
REACH = 2 * RIM + FRINGE  # pixels; trimming looks no further from an outline
BAND_ROWS, BAND_PIXELS = 192, 1 << 19  # at least
AVERAGED_AT_ONCE = 4000
FRAME_NOTE = (
    "--ignore border left a whole rectangle; if a frame or margin hides the backdrop, "
    "also give the backdrop's color"
)


def parse_backdrop(text: str) -> str:
    """`border`, or any CSS color as `#rrggbb`."""
    backdrop = "border" if text.strip().lower() == "border" else parse_color(text)
    if backdrop is None:
        raise UsageError(f"--ignore takes border, a color name or #rrggbb, not {text!r}")
    return backdrop


def without_backdrops(picture: Picture, backdrops: tuple[str, ...]) -> Picture:
    if not backdrops:
        return picture
    width, height = picture.size
    rgba = np.empty((height, width, 4), np.uint8)
    for rows, strip in picture.srgb_strips():
        rgba[rows] = strip
    for backdrop in backdrops:
        _clear(rgba, backdrop)
    image = Image.fromarray(rgba)
    notes = picture.notes
    if "border" in backdrops and _is_rectangle(rgba, image):
        notes += (FRAME_NOTE,)
    return replace(picture, samples=rgba, profile=None, deep_mean=None, notes=notes)


def _is_rectangle(rgba: Bytes, image: Image.Image) -> bool:
    """Whether what is left fills its box. It may be a card, or a backdrop inside a frame."""
    left, top, right, bottom = image.getbbox() or (0, 0, 1, 1)
    step = min(right - left, bottom - top) // 200 + 1
    return bool((rgba[top:bottom:step, left:right:step, 3] > 0).mean() > 0.98)


def _clear(rgba: Bytes, name: str) -> None:
    if name != "border":
        color = np.frombuffer(bytes.fromhex(name[1:]), np.uint8)
        backdrop = Backdrop.even(color, NEAR, *rgba.shape[:2])
        _cut_out(rgba, backdrop.matches(rgba), backdrop)
    elif learned := learn_backdrop(rgba):
        outside = learned.matches(rgba)
        keep_connected_to_edge(outside)
        _cut_out(rgba, outside, learned)


def _cut_out(rgba: Bytes, outside: Bools, backdrop: Backdrop) -> None:
    """Band by band. Only the columns near an outline are trimmed, set side by side."""
    pixels = rgba.view(PIXEL)[..., 0]
    height, width = outside.shape
    above = pixels[:0]  # the last rows of the band before, as they were
    for rows in slices(height, max(BAND_ROWS, BAND_PIXELS // width)):
        top, bottom = rows.start - len(above), min(rows.stop + REACH, height)
        columns = _near_outline(outside[top:bottom])
        strip = np.vstack([part.take(columns, 1) for part in (above, pixels[rows.start : bottom])])
        above = pixels[rows][-REACH:].copy()
        np.bitwise_and(pixels[rows], KEY_MASK, out=pixels[rows], where=outside[rows])
        if len(columns):
            levels = strip.view(np.uint8).reshape(*strip.shape, 4)
            distance = color_distance(levels, backdrop.colors_at(np.arange(top, bottom), columns))
            _trim(levels, outside[top:bottom].take(columns, 1), distance * (strip > KEY_MASK))
            pixels[rows, columns] = strip[rows.start - top : rows.stop - top]


def _near_outline(outside: Bools) -> Ints:
    """The columns within reach of where the backdrop begins or ends."""
    crossed = outside.max(axis=0) != outside.min(axis=0)
    crossed[1:] |= outside[0, 1:] != outside[0, :-1]
    return np.flatnonzero(_local_maximum(crossed[None], REACH))


def color_distance(pixels: Bytes, color: Bytes) -> Bytes:
    """The largest difference in any channel, from one color (3,) or one for each pixel."""
    distance = np.zeros(pixels.shape[:-1], np.uint8)
    if color.ndim == 1:  # NumPy is ten times as slow with a scalar
        color = np.tile(color, (pixels.shape[-2], 1))
    for index in range(3):
        channel, levels = (np.ascontiguousarray(x[..., index]) for x in (pixels, color))
        np.maximum(
            distance, np.maximum(channel, levels) - np.minimum(channel, levels), out=distance
        )
    return distance


def _trim(rgba: Bytes, outside: Bools, distance: Bytes) -> None:
    """Clear the backdrop, and the fringe that a lens or JPEG leaves around an object.

    A crisp edge, beside backdrop of one flat color, is left alone.
    """
    rough = np.zeros_like(outside)
    for marks, plane, clear in ((rough, distance, outside), (rough.T, distance.T, outside.T)):
        marks[1:] |= (plane[1:] != plane[:-1]) & clear[1:] & clear[:-1]
    soft = _local_maximum(rough, RIM + FRINGE)
    mostly_backdrop = distance <= _local_maximum(distance, FRINGE + 1) // 2
    gone = outside | (_local_maximum(outside, FRINGE) & soft & mostly_backdrop)
    rgba[..., 3] *= ~gone
    kept = rgba[..., 3] > 0
    fringe = _local_maximum(gone, FRINGE) & soft & kept
    inner = kept & ~fringe
    # Ringing cancels among like neighbors, while a real rim of another color stays. The outer
    # pixels are tinted by the backdrop, but are the object's: they take the color further in.
    _average(rgba, _local_maximum(gone, RIM) & soft & inner, inner, RINGING)
    _average(rgba, fringe, inner, 128)


def _average(rgba: Bytes, where: Bools, sources: Bools, most: int) -> None:
    """Give pixels the mean of the `sources` near them that differ by at most this much."""
    flat, width, places = rgba.view(PIXEL).ravel(), rgba.shape[1], np.flatnonzero(where)
    steps = np.arange(-SMOOTHING, SMOOTHING + 1)
    neighbors = (steps[:, None] * width + steps).reshape(-1, 1)
    # With a margin of no sources, a neighborhood cannot run off one row and into the next.
    padded = np.pad(sources, SMOOTHING)
    padded_neighbors = (steps[:, None] * padded.shape[1] + steps).reshape(-1, 1)
    padded_places = np.flatnonzero(np.pad(where, SMOOTHING))
    means = flat[places].view(np.uint8).reshape(-1, 4)
    for block in slices(len(places), AVERAGED_AT_ONCE):
        pixels = flat.take(neighbors + places[block], mode="clip")
        like = padded.take(padded_neighbors + padded_places[block])
        channels = [(pixels >> 8 * index).astype(np.uint8).astype(np.int16) for index in range(3)]
        for channel in channels:
            like &= np.abs(channel - channel[len(channel) // 2]) <= most
        counts = like.sum(axis=0, dtype=np.int16)
        for index, channel in enumerate(channels):
            mean = (channel * like).sum(axis=0, dtype=np.int16) / np.maximum(counts, 1)
            np.copyto(means[block, index], np.rint(mean), "unsafe", counts > 0)
    flat[places] = means.view(PIXEL)[:, 0]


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

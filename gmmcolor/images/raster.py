"""From samples of any depth and color model to a Picture."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Floats
from gmmcolor.errors import UnreadableImage
from gmmcolor.images.picture import Picture, strip_rows
from gmmcolor.images.profiles import ColorTags, declared_profile, profile_model
from gmmcolor.images.transforms import apply_profile

CHANNELS = {"gray": 1, "rgb": 3, "lab": 3, "cmyk": 4}
FIRST_FRAME_NOTE = "only the first frame or page was read"
ZERO_ROWS_NOTE = (
    "the last rows are all zero bytes; unless they are meant to be, copy the file again"
)
ZERO_ROWS = 2  # at the end of an uncompressed file, to earn that note
SENSOR_DEPTHS = (12, 14)  # bits that cameras store in a 16-bit file without saying so
FLOAT_SLACK = 0.002  # resampling and color conversion overshoot 0 and 1 a little
DEVELOP_PIXELS = 1 << 21  # per strip; each one pays for setting up the color transform


@dataclass
class Raster:
    """Samples (H, W, C), with alpha last if there is any, or an 8-bit L, RGB or RGBA image."""

    samples: Array | Image.Image
    model: str = "rgb"
    tags: ColorTags = field(default_factory=ColorTags)
    orientation: int = 1
    white: int | None = None  # the top of the scale, where that is not the type's own
    inverted: bool = False
    premultiplied: bool = False
    missing: Array | None = None  # (H, W), true where the file says that it has no data
    indices: Array | None = None  # (H, W), for a palette image read as a mask
    unreduced: tuple[int, int] | None = None
    notes: list[str] = field(default_factory=list)


def develop(raster: Raster) -> Picture:
    profile, notes = declared_profile(raster.tags, raster.model)
    notes = raster.notes + notes
    waiting = profile if profile and profile_model(profile) == "rgb" else None
    samples = raster.samples
    if isinstance(samples, Image.Image):
        if profile is waiting:
            return Picture(
                samples, profile, raster.orientation, tuple(notes), None, raster.unreduced
            )
        samples = np.atleast_3d(np.asarray(samples))
    elif profile is waiting and _is_plain_rgb(raster, samples):
        return Picture(samples, profile, raster.orientation, tuple(notes), None, raster.unreduced)

    if raster.missing is not None:
        samples[raster.missing] = 0  # their mark may be off the scale, like -9999 or NaN
    notes += _check_scale(samples[..., : CHANNELS[raster.model]], raster.white)
    deep = samples.dtype.itemsize > 1
    if deep:
        waiting = None  # converted now, before any depth is lost
    height, width, channels = samples.shape
    transparent = channels > CHANNELS[raster.model] or raster.missing is not None
    image = Image.new("RGBA" if transparent else "RGB", (width, height), None)
    sums = np.zeros(4)
    for rows in strip_rows(width, height, DEVELOP_PIXELS):
        strip = _to_rgb(_full_scale(samples[rows], raster.white), raster, profile, waiting)
        if raster.missing is not None:
            strip = _hide(strip, raster.missing[rows])
        if deep:
            sums += _weighted_sums(strip)
            strip = _round_to_bytes(strip)
        image.paste(
            Image.fromarray(strip[..., 0] if strip.shape[2] == 1 else strip), (0, rows.start)
        )
    deep_mean = sums[:3] / (65535 * sums[3]) if sums[3] else None
    return Picture(image, waiting, raster.orientation, tuple(notes), deep_mean, raster.unreduced)


def _is_plain_rgb(raster: Raster, samples: Array) -> bool:
    as_stored = raster.white is None and raster.missing is None and not raster.inverted
    return (
        as_stored and raster.model == "rgb" and samples.shape[2] == 3 and samples.dtype == np.uint8
    )


def _check_scale(samples: Array, white: int | None) -> list[str]:
    if samples.dtype.kind == "f":
        if not (samples.min() >= -FLOAT_SLACK and samples.max() <= 1 + FLOAT_SLACK):
            raise UnreadableImage("floats outside 0 to 1 (or NaN) have no defined white")
    elif samples.dtype.kind not in "ub" or samples.dtype.itemsize > 2:
        raise UnreadableImage(f"{samples.dtype.name} samples have no defined black and white")
    elif samples.dtype.itemsize == 2 and white is None:
        bits_used = int(samples.max()).bit_length()
        for depth in SENSOR_DEPTHS:
            if 0 < bits_used <= depth:
                return [f"a 16-bit file uses only its lowest {depth} bits, so it reads as dark"]
    return []


def _full_scale(samples: Array, white: int | None) -> Array:
    """uint8 or uint16 that use their type's whole range."""
    if samples.dtype.kind == "f":
        return np.rint(samples.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
    if samples.dtype.kind == "b":
        return samples * np.uint8(255)
    native = np.dtype(samples.dtype.name)
    top = np.iinfo(native).max
    if white in (None, top):
        return samples.astype(native, copy=False)
    assert white is not None
    return np.rint(np.arange(white + 1) * (top / white)).astype(native).take(samples, mode="clip")


def _to_rgb(strip: Array, raster: Raster, profile: bytes | None, waiting: bytes | None) -> Array:
    """Gray (H, W, 1), RGB or RGBA, with straight alpha, in sRGB unless a profile is `waiting`."""
    top = np.iinfo(strip.dtype).max
    stored, alpha = np.split(strip, [CHANNELS[raster.model]], axis=2)
    color = stored
    if raster.premultiplied and alpha.size:
        straight = color * (np.float32(top) / np.maximum(alpha, 1))
        color = np.rint(straight.clip(0, top)).astype(strip.dtype)
    if raster.inverted:
        color = top - color
    if profile and not waiting:
        color = _convert(color, profile)
    elif raster.model == "cmyk":
        light = (top - color[..., :3]) * ((top - color[..., 3:]) / np.float32(top))
        color = np.rint(light).astype(strip.dtype)
    if not alpha.size:
        return color
    if color is stored and raster.model == "rgb":
        return strip
    return np.dstack([np.broadcast_to(color, (*color.shape[:2], 3)), alpha])


def _hide(strip: Array, missing: Array) -> Array:
    """RGBA, clear where pixels are missing."""
    rgba = np.full((*missing.shape, 4), np.iinfo(strip.dtype).max, strip.dtype)
    rgba[..., : max(strip.shape[2], 3)] = strip
    rgba[missing, 3] = 0
    return rgba


def _convert(color: Array, profile: bytes) -> Array:
    model = profile_model(profile) or ""
    if color.shape[2] > 1:
        return apply_profile(color, profile, model)
    ramp = np.arange(np.iinfo(color.dtype).max + 1, dtype=color.dtype)[None, :, None]
    return apply_profile(ramp.repeat(CHANNELS[model], axis=2), profile, model)[0, :, 1][color]


def _weighted_sums(strip: Array) -> Floats:
    """Red, green and blue times alpha, and alpha, each summed."""
    height, width, channels = strip.shape
    if channels == 4:
        alpha = strip[..., 3].astype(np.float64)
        return np.array([*((strip[..., c] * alpha).sum() for c in range(3)), alpha.sum()])
    sums = strip.sum(axis=0, dtype=np.int64).sum(axis=0)
    return np.append(np.broadcast_to(sums, 3), height * width)


def _round_to_bytes(strip: Array) -> Array:
    rounded = np.minimum(strip, 65535 - 128) + 128  # then divide by 257, without widening
    return ((rounded - (rounded >> 8)) >> 8).astype(np.uint8)

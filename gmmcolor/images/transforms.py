"""Apply an ICC profile. LittleCMS works out every color; tables save asking it twice."""

from functools import lru_cache, partial

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices
from gmmcolor.color.counts import OPAQUE, PIXEL, pack, unpack
from gmmcolor.color.memo import ColorMemo
from gmmcolor.color.spaces import linear_to_srgb, srgb_to_linear

D65 = (0.3127, 0.3290)
SRGB = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
DEEP_WHITE = 65535
BLOCK = 1 << 15
TABLES_FROM_PIXELS = 250_000  # making them costs about as much as converting this many


def apply_profile(samples: Array, profile: bytes, model: str) -> Array:
    """sRGB (H, W, 3) of the same depth: relative colorimetric, with black point compensation."""
    large = samples.size >= 3 * TABLES_FROM_PIXELS
    if large and model == "rgb" and samples.dtype == np.uint16:
        lights = _channel_lights(profile)
        if lights is not None:
            return _add_lights(samples, lights)
    return _transform(samples, profile, model, builtin_profile("srgb"))


def convert_colors(profile: bytes, keys: Ints) -> Ints:
    """Opaque sRGB pixels (N,) for packed colors (N,) under an RGB profile."""
    return pack(apply_profile(unpack(keys)[None], profile, "rgb")[0], OPAQUE)


@lru_cache(maxsize=2)  # each takes up to 64 MB
def color_converter(profile: bytes) -> ColorMemo:
    """`convert_colors`, five times as fast on photos, which share most of their colors."""
    return ColorMemo(partial(convert_colors, profile), PIXEL)


@lru_cache
def builtin_profile(name: str) -> bytes:
    from imagecodecs import cms_profile

    return cms_profile(name)


def rgb_profile(chromaticities: tuple[float, ...], gamma: float | None) -> bytes:
    """From x and y of white, red, green and blue. With no gamma, the curve is sRGB's."""
    from imagecodecs import cms_profile

    white, *primaries = ([x, y, 1.0] for x, y in np.reshape(chromaticities, (4, 2)))
    curve = srgb_to_linear(np.linspace(0, 1, 4096)).astype(np.float32)
    return cms_profile(
        "rgb",
        whitepoint=white,
        primaries=np.ravel(primaries).tolist(),
        gamma=gamma,
        transferfunction=None if gamma else curve,
    )


def _transform(samples: Array, profile: bytes, model: str, target: bytes) -> Array:
    from imagecodecs import CMS, cms_transform

    flags = int(CMS.FLAGS.BLACKPOINTCOMPENSATION)
    if model != "rgb" or samples.dtype != np.uint8:
        flags |= CMS.FLAGS.NOOPTIMIZE  # the shortcut tables are off by several levels in shadows
    return cms_transform(
        np.ascontiguousarray(samples[..., 0] if model == "gray" else samples),
        profile,
        target,
        colorspace=model,
        planar=False,
        outcolorspace="rgb",
        intent=CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=flags,
    )


@lru_cache(maxsize=8)
def _channel_lights(profile: bytes) -> Floats | None:
    """The linear sRGB light (3, 65536, 3) of each 16-bit level of each channel.

    None unless a color's light is the sum of its channels', as in every working space.
    """
    ramps = np.eye(3)[:, None] * np.linspace(0, 1, DEEP_WHITE + 1)[:, None]
    linear = rgb_profile(SRGB, 1.0)
    lights = _transform(ramps.astype(np.float32), profile, "rgb", linear)
    lights[1:] -= lights[0, 0]  # black counts once
    levels = (np.linspace(0, 1, 12) ** 2 * DEEP_WHITE).astype(np.uint16)
    probe = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    errors = _add_lights(probe, lights) - apply_profile(probe, profile, "rgb").astype(int)
    return lights if np.abs(errors).max() <= 16 else None


def _add_lights(samples: Array, lights: Floats) -> Array:
    colors = samples.reshape(-1, 3)
    shown = np.empty_like(colors)
    for block in slices(len(colors), BLOCK):
        light = lights[0].take(colors[block, 0], axis=0)
        for channel in (1, 2):
            light += lights[channel].take(colors[block, channel], axis=0)
        roots = np.sqrt(light.clip(0, 1, out=light), out=light) * DEEP_WHITE + 0.5
        _levels_by_root().take(roots.astype(np.intp), out=shown[block], mode="clip")
    return shown.reshape(samples.shape)


@lru_cache
def _levels_by_root() -> Array:
    """16-bit sRGB by the square root of the light, which keeps shadows apart."""
    light = np.linspace(0, 1, DEEP_WHITE + 1) ** 2
    return np.rint(linear_to_srgb(light) * DEEP_WHITE).astype(np.uint16)

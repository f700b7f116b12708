"""sRGB (0 to 1) to and from CIELAB (D65) and Oklab. Colors lie along the last axis."""

import numpy as np

from gmmcolor.arrays import Array, Floats

BLACK_TO_WHITE = {"rgb": 1.0, "lab": 100.0, "oklab": 1.0}
CHANNELS = {"rgb": ("r", "g", "b"), "lab": ("L", "a", "b"), "oklab": ("L", "a", "b")}

_RGB_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
_RGB_TO_RELATIVE_XYZ = _RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True)
_CURVED_XYZ_TO_LAB = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
_LAB_OFFSET = np.array([16.0, 0, 0])
_LAB_KNEE = 6 / 29
_RGB_TO_LMS = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_CURVED_LMS_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def srgb_to_linear(rgb: Floats) -> Floats:
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb.clip(0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: Floats) -> Floats:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


_LIGHT_BY_LEVEL = srgb_to_linear(np.arange(256) / 255)


def from_srgb(rgb: Array, space: str) -> Floats:
    """Takes floats from 0 to 1, or uint8."""
    levels = rgb.dtype == np.uint8
    if space == "rgb":
        return rgb / 255 if levels else rgb
    light = _LIGHT_BY_LEVEL.take(rgb) if levels else srgb_to_linear(rgb)
    if space == "oklab":
        return _mix(_CURVED_LMS_TO_OKLAB, np.cbrt(_mix(_RGB_TO_LMS, light)))
    xyz = _mix(_RGB_TO_RELATIVE_XYZ, light)
    curved = np.where(xyz > _LAB_KNEE**3, np.cbrt(xyz), xyz / (3 * _LAB_KNEE**2) + 4 / 29)
    return _mix(_CURVED_XYZ_TO_LAB, curved) - _LAB_OFFSET


def to_srgb(colors: Floats, space: str) -> Floats:
    """Colors outside sRGB are clipped to it."""
    if space == "rgb":
        return colors.clip(0, 1)
    inverse = np.linalg.inv
    if space == "oklab":
        lms = _mix(inverse(_CURVED_LMS_TO_OKLAB), colors) ** 3
        return linear_to_srgb(_mix(inverse(_RGB_TO_LMS), lms))
    curved = _mix(inverse(_CURVED_XYZ_TO_LAB), colors + _LAB_OFFSET)
    xyz = np.where(curved > _LAB_KNEE, curved**3, 3 * _LAB_KNEE**2 * (curved - 4 / 29))
    return linear_to_srgb(_mix(inverse(_RGB_TO_RELATIVE_XYZ), xyz))


def to_polar(oklab: Floats) -> tuple[Floats, Floats, Floats]:
    """Lightness, chroma, and hue in degrees from 0 to 360."""
    lightness, a, b = oklab.T
    return lightness, np.sqrt(a * a + b * b), np.arctan2(-b, -a) * (180 / np.pi) + 180


def to_hex(rgb: Floats) -> str:
    return "#" + np.rint(rgb * 255).astype(np.uint8).tobytes().hex()


def from_hex(color: str) -> Floats:
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / 255


def _mix(matrix: Floats, colors: Floats) -> Floats:
    # Not `@`: BLAS rounds a color differently depending on how many come with it.
    first, second, third = colors.T
    mixed = np.multiply.outer(matrix[:, 0], first)
    mixed += np.multiply.outer(matrix[:, 1], second)
    mixed += np.multiply.outer(matrix[:, 2], third)
    return mixed.T

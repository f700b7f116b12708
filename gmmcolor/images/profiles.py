"""The one place that decides which color space a file declares. Every space becomes ICC."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.transforms import D65, SRGB, apply_profile, builtin_profile, rgb_profile

Chromaticities = tuple[float, ...]  # x and y of white, red, green and blue

_ADOBE_RGB = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_SMPTE_170 = (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)

# Code points of ITU-T H.273. Code 2 is "unspecified". Like browsers, we show the video curves
# (1, 6, 7, 11, 12, 14, 15) with the sRGB curve, which None stands for.
PRIMARIES = {
    **dict.fromkeys((0, 1, 2), SRGB),
    4: (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: _SMPTE_170,
    7: _SMPTE_170,
    8: (0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*D65, *_P3),
    22: (*D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_GAMMAS = {**dict.fromkeys((0, 1, 2, 6, 7, 11, 12, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
UNSPECIFIED = (2, 2)
_HDR_TRANSFERS = (16, 18)

_ICC_MODELS = {b"RGB ": "rgb", b"GRAY": "gray", b"CMYK": "cmyk", b"Lab ": "lab"}


@dataclass(frozen=True)
class ColorTags:
    """What a file says about its colors, strongest claim first."""

    icc: bytes | None = None
    cicp: tuple[int, int] | None = None  # primaries and transfer
    adobe_rgb: bool = False  # a camera's mark in EXIF
    gamma: float | None = None  # for decoding: about 2.2
    chromaticities: Chromaticities | None = None  # beside `cicp`, they replace its primaries


def declared_profile(tags: ColorTags, model: str) -> tuple[bytes | None, list[str]]:
    """The profile for samples of this model (None for sRGB), and notes for the user.

    Gray samples may get an RGB profile, which applies once they are spread to three channels.
    """
    notes = []
    if _is_hdr(tags):
        raise UnreadableImage("HDR has no single sRGB value; export a standard (SDR) version")
    if model == "lab":
        return builtin_profile("lab4"), []
    if tags.icc:
        suits = profile_model(tags.icc) in ((model, "rgb") if model == "gray" else (model,))
        verdict = _appraise(tags.icc) if suits else "unsuited"
        if verdict in ("srgb", "other"):
            return (tags.icc if verdict == "other" else None), []
        notes.append("ignored a color profile that is damaged or is for another kind of image")
    if model == "cmyk":
        return None, [*notes, "CMYK with no color profile was read as (1 - ink) x (1 - black)"]
    return _described_profile(tags), notes


def profile_model(profile: bytes) -> str | None:
    return _ICC_MODELS.get(profile[16:20])


def _is_hdr(tags: ColorTags) -> bool:
    _, found, rest = (tags.icc or b"").partition(b"cicp\0\0\0\0")
    in_profile = found and len(rest) > 1 and rest[1] in _HDR_TRANSFERS
    return bool(in_profile or (tags.cicp and tags.cicp[1] in _HDR_TRANSFERS))


def _described_profile(tags: ColorTags) -> bytes | None:
    # Encoders write these codes when they are told nothing, so they do not outrank a camera.
    if tags.cicp and tags.cicp not in (UNSPECIFIED, (1, 13)):
        primaries, transfer = tags.cicp
        if primaries not in PRIMARIES or transfer not in _GAMMAS:
            raise UnreadableImage(f"its color space (CICP {primaries}/{transfer}) is not supported")
        chromaticities = tags.chromaticities or PRIMARIES[primaries]
        return _profile_unless_srgb(chromaticities, _GAMMAS[transfer])
    if tags.adobe_rgb:
        return _profile_unless_srgb(_ADOBE_RGB, 563 / 256)
    # Many writers put gamma 2.2 on files that are plain sRGB.
    gamma = tags.gamma if tags.gamma and abs(tags.gamma - 2.2) > 0.03 else None
    return _profile_unless_srgb(tags.chromaticities or SRGB, gamma)


@lru_cache(maxsize=32)
def _profile_unless_srgb(chromaticities: Chromaticities, gamma: float | None) -> bytes | None:
    if gamma is None and np.allclose(chromaticities, SRGB, atol=0.001):
        return None
    return rgb_profile(chromaticities, gamma)


@lru_cache(maxsize=32)
def _appraise(profile: bytes) -> str:
    """Whether a profile is "damaged", is "srgb" in effect whatever its name, or is "other"."""
    from imagecodecs import CmsError

    model = profile_model(profile) or ""
    levels = np.array([0, 8, 32, 64, 128, 192, 255], np.uint8)
    channels = {"gray": 1, "cmyk": 4}.get(model, 3)
    probe = np.stack(np.meshgrid(*[levels] * channels), axis=-1).reshape(1, -1, channels)
    try:
        shown = apply_profile(probe, profile, model)
    except CmsError:
        return "damaged"
    same = model != "cmyk" and np.abs(shown.astype(int) - probe).max() <= 1
    return "srgb" if same else "other"

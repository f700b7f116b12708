"""A shape model's model.json. It is data: each value is checked before it is used."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.files.model_file import (
    StoredModel,
    check,
    encode_model,
    read_model,
)
from gmmcolor.models.shapes.appearance import Appearance, MeanFrame, Resolution
from gmmcolor.models.shapes.geometry import MOST_LANDMARKS, as_pairs, as_points, is_flat, span
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.models.shapes.placing import RESOLUTIONS, Placer
from gmmcolor.models.shapes.poses import KnownPoses
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.profiles import LENGTH, Profiles
from gmmcolor.models.shapes.subspace import Subspace

FORMAT = "gmmcolor-shapes"
FORMAT_VERSION = 1
DECIMALS = 5  # of the large arrays
LARGEST = 1e6  # far above any value that training gives, and safe in single precision


def encode_shape_model(model: ShapeModel) -> bytes:
    placer = model.placer
    sections = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "landmarks": len(model.labels),
        "names": model.names,
        "least_score": model.least_score,
        "poses": placer.poses,
        "shapes": placer.shapes.space,
        "levels": list(map(_level_fields, placer.appearances, placer.profiles)),
    }
    return encode_model(sections)


def read_shape_model(file: Path) -> ShapeModel:
    what = "shape model, such as shapes train writes"
    return read_model(file, _restored, (FORMAT, FORMAT_VERSION), what)


def decode_shape_model(text: bytes) -> ShapeModel:
    return _restored(StoredModel(text, FORMAT_VERSION))


def _restored(stored: StoredModel) -> ShapeModel:
    count, names = stored.get("landmarks", int), stored.get("names", list[str])
    check(3 <= count <= MOST_LANDMARKS, f"it needs from 3 to {MOST_LANDMARKS} landmarks")
    check(len(names) == len(set(names)) in (0, count), f"it needs {count} distinct names, or none")
    shapes = Shapes(_subspace(stored.part("shapes"), 2 * count, np.float64))
    is_standard = abs(span(shapes.mean) - 1) < 0.01 and abs(shapes.mean.mean()) < 0.01
    check(is_standard and not is_flat(shapes.mean), "its mean shape must be centered, of span 1")
    parts = stored.get("levels", list[msgspec.Raw])
    check(len(parts) == len(RESOLUTIONS), f"it needs {len(RESOLUTIONS)} levels")
    levels = [_level(StoredModel(part, stored.version), shapes) for part in parts]
    appearances, profiles = zip(*levels, strict=True)
    placer = Placer(shapes, _poses(stored.part("poses")), appearances, profiles)
    return ShapeModel(placer, tuple(names), stored.get("least_score", float))


def _level_fields(appearance: Appearance, profiles: Profiles) -> dict[str, Any]:
    def rounded(values: Floats) -> Floats:
        return values.astype(np.float64).round(DECIMALS)

    return {
        **appearance.frame.resolution._asdict(),
        "mean": rounded(appearance.space.mean),
        "axes": rounded(appearance.space.axes),
        "variances": appearance.space.variances,
        "noise": appearance.space.noise,
        "profile_directions": as_pairs(profiles.directions),
        "profile_means": rounded(profiles.means),
        "profile_precisions": rounded(profiles.precisions),
    }


def _level(stored: StoredModel, shapes: Shapes) -> tuple[Appearance, Profiles]:
    pixels, steps = stored.get("pixels", int), stored.get("steps", int)
    margin, evidence = stored.get("margin", float), stored.get("evidence", float)
    check(16 <= pixels <= 256 and 0 <= steps <= 50, "a level's pixels or steps are out of range")
    check(0 < margin <= 0.5 and 0 < evidence <= 1, "a level's margin or evidence is out of range")
    frame, count = MeanFrame(shapes, Resolution(pixels, margin, steps, evidence)), len(shapes.mean)
    profiles = Profiles(
        shapes,
        pixels,
        as_points(_array(stored, "profile_directions", count, 2)),
        _array(stored, "profile_means", count, 2, LENGTH),
        _array(stored, "profile_precisions", count, 2, LENGTH, LENGTH),
    )
    return Appearance(frame, _subspace(stored, frame.length, np.float32)), profiles


def _subspace(stored: StoredModel, length: int, dtype: type) -> Subspace:
    rank, noise = len(stored.get("variances", list[float])), stored.get("noise", float)
    variances = _array(stored, "variances", rank)
    check(1e-9 < noise < LARGEST and (variances > 0).all(), "variances and noise must be positive")
    axes = _array(stored, "axes", rank, length) if rank else np.empty((0, length))
    check(np.allclose(axes @ axes.T, np.eye(rank), atol=0.01), "axes must be orthonormal")
    mean = _array(stored, "mean", length)
    return Subspace(mean.astype(dtype), axes.astype(dtype), variances, noise)


def _poses(stored: StoredModel) -> KnownPoses:
    mirrored = np.array(stored.get("mirrored", list[bool]), bool)
    check(len(mirrored), "it has no poses")
    sizes, angles, across = (
        _array(stored, key, len(mirrored)) for key in ("sizes", "angles", "across")
    )
    check(((sizes > 0) & (sizes < 2)).all(), "sizes must be shares of a photo's diagonal")
    return KnownPoses(sizes, angles, across, mirrored)


def _array(stored: StoredModel, key: str, *shape: int) -> Floats:
    values = stored.array(key, *shape)
    check((np.abs(values) < LARGEST).all(), f"{key} holds an absurd number")
    return values

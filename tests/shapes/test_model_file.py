"""A stored shape model keeps working, and a damaged one is refused.

model-1.json.xz is format 1, from `shapes train` on the first five fish. It is never made again.
"""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from gmmcolor import GmmcolorError, shapes
from gmmcolor.models.shapes.geometry import landmark_error

STORED = lzma.decompress(Path(__file__).with_name("model-1.json.xz").read_bytes())


@pytest.mark.parametrize(("method", "limit"), [("aam", 0.6), ("asm", 1.5)])
def test_format_1_still_places(fish, method, limit):
    Path("model.json").write_bytes(STORED)
    placed = shapes.place("model.json", fish.photos[11], method=method)
    points = np.array(placed.landmarks["x"]) + 1j * np.array(placed.landmarks["y"])
    assert landmark_error(points, fish.truth[11]) < limit
    assert placed.fits["doubtful"] == [False]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format_version"], 2, "needs a newer gmmcolor"),
        (["format"], "gmmcolor-model", "its format is 'gmmcolor-model'"),
        (["landmarks"], 10**9, "from 3 to 200 landmarks"),
        (["names"], ["eye"], "9 distinct names"),
        (["shapes", "noise"], 0, "must be positive"),
        (["shapes", "mean", 0], 50, "of span 1"),
        (["shapes", "axes", 0, 0], 7, "orthonormal"),
        (["poses", "sizes", 0], 0, "sizes must be"),
        (["levels"], [], "4 levels"),
        (["levels", 0, "pixels"], 10**6, "out of range"),
        (["levels", 0, "mean"], [0.1], "mean must have the shape"),
        (["levels", 0, "mean", 0], 1e50, "absurd"),
    ],
)
def test_a_damaged_model_is_refused(fish, path, value, message):
    part = model = json.loads(STORED)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    Path("model.json").write_text(json.dumps(model))
    with pytest.raises(GmmcolorError, match=f"model.json is not a usable shape model.*{message}"):
        shapes.place("model.json", fish.photos[0])

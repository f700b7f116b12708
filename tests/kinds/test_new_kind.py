"""A new kind of features is one class and one line in a table."""

import re
from pathlib import Path

import numpy as np
import pytest

import gmmcolor
from gmmcolor.kinds import IMAGE_KINDS
from gmmcolor.kinds.base import Kind


class Contrast(Kind):
    """How light an image is, and how much that varies."""

    dtype = np.dtype("<f8")
    axes = ("lightness", "contrast")

    def extract(self, picture):
        gray = np.asarray(picture.upright().convert("L")) / 255
        return np.array([gray.mean(), gray.std()])

    def points(self, features):
        return features


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(IMAGE_KINDS, "contrast", f"{__name__}:Contrast")


def test_it_fits_saves_loads_and_assigns(save):
    rng = np.random.default_rng(0)
    for number in range(40):
        folder, grain = ("calm", 5) if number < 25 else ("rough", 50)
        pixels = rng.normal(128, grain, (16, 16, 1)).repeat(3, axis=2).clip(0, 255)
        save(f"in/{folder}/{number:02}.png", pixels.astype(np.uint8))
    result = gmmcolor.fit("in", 2, features="contrast", output="out", report=True)
    assert result.assignments["cluster"].tolist() == [0] * 25 + [1] * 15
    assert np.allclose(result.components["mean_contrast"], [5 / 255, 50 / 255], rtol=0.1)

    result.model.save("saved.json")
    assert gmmcolor.assign(gmmcolor.load("saved.json"), "in") == result.assignments
    gmmcolor.features("in", features="contrast", output="stored.npz")
    assert gmmcolor.assign("saved.json", "stored.npz") == result.assignments
    assert gmmcolor.evaluate(gmmcolor.train("in", 1, features="contrast"), "in").accuracy == 1


def test_nothing_outside_the_kinds_compares_their_names():
    package, names = Path(gmmcolor.__file__).parent, "mean|pixels|shares|layout|table"
    comparison = re.compile(rf'(==|!=|kind (not )?in) \(?"({names})"')
    files = (path for path in package.rglob("*") if path.suffix in (".py", ".html"))
    assert [path.name for path in files if comparison.search(path.read_text("utf-8"))] == []

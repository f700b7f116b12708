"""Every file that `odd_images` writes gives its expected value, or its expected refusal."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.images.reading import open_picture
from tests import odd_images


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    odd_names = ["--odd-names"] * (sys.platform == "linux")
    subprocess.run([sys.executable, odd_images.__file__, folder, *odd_names], check=True)
    with (folder / "expected.csv").open(
        newline="", encoding="utf-8", errors="surrogateescape"
    ) as file:
        return {str(folder / row["file"]): row for row in csv.DictReader(file)}


def with_outcome(expected, outcome):
    return {path: row for path, row in expected.items() if row["outcome"] == outcome}


def error(color, row):
    return np.abs(color - np.array([float(row[c]) for c in "rgb"])).max() / float(row["tolerance"])


def test_features(expected):
    table = gmmcolor.features(Path(next(iter(expected))).parent)
    assert set(table["path"]) == set(with_outcome(expected, "read"))
    assert {path for path, _ in table.skipped} == set(with_outcome(expected, "skipped-with-reason"))
    assert not [r["path"] for r in table if error([r[c] for c in "rgb"], expected[r["path"]]) > 1]
    notes = "\n".join(table.notes)
    for name in ("animated.gif", "pages.tif", "stale_profile.jpg", "cmyk_untagged.jpg"):
        assert name in notes
    assert "mpo.jpg" not in notes


def test_pixel_fits(expected):
    for path, row in with_outcome(expected, "read").items():
        assert error(gmmcolor.fit(path, 1, features="pixels").model.mixture.means[0], row) <= 1, (
            path
        )
    for path in with_outcome(expected, "skipped-with-reason"):
        with pytest.raises(gmmcolor.GmmcolorError, match="no input could be read"):
            gmmcolor.fit(path, 1, features="pixels")


def test_pictures_are_upright(expected):
    truth = odd_images.picture() * 255
    for path, row in with_outcome(expected, "read").items():
        with open_picture(path) as picture:
            assert picture.upright().size == picture.full_size == (96, 64), path
            if "orientation" in path or "ICC" in row["note"]:
                green = np.asarray(picture.upright())[..., 1]
                assert np.abs(green - truth[..., 1]).mean() < 3, path


def test_pillow_images_read_like_their_files(expected):
    names = ("display_p3.jpg", "gray16.png", "lab.tif", "cmyk_untagged.jpg", "palette_trns.png")
    names += (
        "gray_gamma18.png",
        "color_key.png",
        "bilevel.tif",
        "float_gray.tif",
        "gray_alpha.png",
    )
    for path, row in expected.items():
        if row["file"] in names:
            with Image.open(path) as image:
                found = gmmcolor.features(image)[0]
            assert error([found[c] for c in "rgb"], row) <= 1, path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab

from gmmcolor.color import counts
from gmmcolor.color.digest import digest
from gmmcolor.color.names import color_names, unique_color_names
from gmmcolor.color.spaces import from_hex, from_srgb, to_srgb

PUBLISHED = [  # Lindbloom's calculator for CIELAB; CSS Color 4 for Oklab
    ("lab", "#ff0000", (53.2408, 80.0925, 67.2032)),
    ("lab", "#0000ff", (32.2970, 79.1875, -107.8602)),
    ("lab", "#ffffff", (100, 0, 0)),
    ("oklab", "#ff0000", (0.62796, 0.22486, 0.12585)),
    ("oklab", "#00ff00", (0.86644, -0.23389, 0.17950)),
    ("oklab", "#ffffff", (1, 0, 0)),
]


@pytest.mark.parametrize(("space", "color", "expected"), PUBLISHED)
def test_published_conversions(space, color, expected):
    assert np.allclose(from_srgb(from_hex(color), space), expected, atol=2e-4)


@given(arrays(np.uint8, (20, 3)))
def test_spaces_agree_with_scikit_image_and_go_back(rgb):
    assert np.allclose(from_srgb(rgb, "lab"), rgb2lab(rgb), atol=0.02)
    for space in ("rgb", "lab", "oklab"):
        assert np.allclose(to_srgb(from_srgb(rgb, space), space), rgb / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("color", "name"),
    [("#fafafa", "white"), ("#145a1e", "dark green"), ("#e01010", "red"), ("#2040e0", "blue")],
)
def test_plain_names(color, name):
    assert color_names(from_hex(color)[None]) == [name]


@given(arrays(np.uint8, (12, 3)))
def test_names_are_unique(rgb):
    assert len(set(unique_color_names(rgb / 255))) == 12


@pytest.mark.parametrize("sort_limit", [10, 10**6])
@given(rgba=arrays(np.uint8, (60, 4), elements=st.sampled_from([0, 1, 200, 255])))
def test_counts_are_sums_of_alpha(sort_limit, rgba):
    expected = {}
    for *color, alpha in rgba[rgba[:, 3] > 0].tolist():
        expected[tuple(color)] = expected.get(tuple(color), 0) + alpha
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "SORT_LIMIT", sort_limit)
        table = counts.merge(map(counts.count_pixels, np.split(rgba.view("<u4")[:, 0], 4)))
    colors = map(tuple, counts.unpack(table["key"]).tolist())
    assert dict(zip(colors, table["weight"], strict=True)) == expected
    assert (np.diff(table["key"].astype(int)) > 0).all()


@pytest.mark.parametrize("spread", [(0, 0, 0), (6, 6, 6), (40, 40, 40), (30, 0, 0)])
@pytest.mark.parametrize("center", [(128, 128, 128), (40, 90, 40), (210, 50, 50)])
@pytest.mark.parametrize("count", [2, 7, 20])
def test_like_colors_are_told_apart_in_words(center, spread, count):
    colors = center + np.random.default_rng(0).uniform(-1, 1, (count, 3)) * spread
    names = unique_color_names(colors / 255)
    assert len(set(names)) == count
    assert not any(letter.isdigit() for letter in "".join(names))


def test_the_words_are_true():
    colors = np.array([from_hex(code) for code in ("#b4bac4", "#bbbbbb", "#c9bdbd", "#c6c6c6")])
    assert unique_color_names(colors) == [
        "bluish light gray",
        "light gray",
        "reddish light gray",
        "lighter light gray",
    ]


def test_a_digest_keeps_the_weight_and_the_mean(photos):
    table = counts.tabulate(counts.pack(photos[0].reshape(-1, 3)), np.ones(512 * 512, np.int64))
    small = digest(table)
    assert small["weight"].sum() == 512 * 512
    mean = np.average(counts.unpack(small["key"]), axis=0, weights=small["weight"])
    assert np.allclose(mean, photos[0].mean(axis=(0, 1)), atol=0.5)

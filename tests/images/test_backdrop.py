import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import ndimage

import gmmcolor
from gmmcolor.images import backdrop, flooding
from gmmcolor.images.backdrop import _local_maximum, without_backdrops
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels
from tests.synthetic import flat, leaf

WHITE, GREEN = (255, 255, 255), (40, 150, 60)


def mean(image, **options):
    row = gmmcolor.features(image, **options)[0]
    return np.array([row[channel] for channel in "rgb"]) * 255


@pytest.mark.parametrize(
    ("color", "ignore"), [(WHITE, "white"), (WHITE, "border"), ((20, 40, 160), "#1428a0")]
)
def test_a_lesion_is_a_tenth_of_the_leaf(save, color, ignore):
    path = save("leaf.jpg", leaf(color, size=700), quality=80)
    gmmcolor.fit(path, 2, features="pixels", ignore=ignore, output="out")
    assert gmmcolor.assign("out", path)[0]["share_1"] == pytest.approx(0.1, abs=0.01)


def test_border_keeps_white_spots_inside_and_white_does_not():
    image = flat(WHITE, 60, 60)
    image[10:50, 10:50], image[20:40, 20:40] = GREEN, WHITE
    assert np.allclose(mean(image, ignore="white"), GREEN)
    assert np.allclose(mean(image, ignore="border"), 0.75 * np.array(GREEN) + 0.25 * 255)


@pytest.mark.parametrize("rim", [(150, 60, 20), (70, 140, 50)])
def test_a_thin_rim_of_another_color_survives(save, rim):
    image = flat(WHITE, 200, 200)
    image[43:163, 43:163], image[49:157, 49:157] = rim, GREEN
    shares = gmmcolor.palette(save("a.jpg", image, quality=95), 2, ignore="white")["share"]
    assert shares[1] == pytest.approx(1 - (108 / 120) ** 2, abs=0.025)


def test_crisp_pale_stripes_are_no_fringe():
    stripes = np.tile([(0, 0, 0)] * 2 + [(255, 200, 150)] * 2 + [WHITE] * 2, (9, 5, 1))
    assert gmmcolor.palette(stripes.astype(np.uint8), ignore="white")["share"] == [0.5, 0.5]


def test_an_image_of_only_backdrop_is_skipped():
    table = gmmcolor.features([flat(WHITE), flat(GREEN)], ignore="white")
    assert table.skipped == [("1", "every pixel is backdrop (see --ignore)")]


@given(arrays(np.uint8, st.tuples(st.integers(1, 25), st.integers(1, 25))), st.integers(1, 10))
def test_the_local_maximum_is_scipys(plane, radius):
    assert np.array_equal(
        _local_maximum(plane, radius), ndimage.maximum_filter(plane, 2 * radius + 1)
    )


@pytest.mark.parametrize("level", [255, 253])
def test_white_gives_white(level):
    for features in ("mean", "pixels", "shares"):
        assert gmmcolor.fit(flat((level,) * 3), features=features).model.names == ("white",)


def test_stripes_are_not_purple():
    stripes = flat((255, 0, 0))
    stripes[:, ::2] = (0, 0, 255)
    result = gmmcolor.fit(stripes, features="pixels")
    assert set(result.model.colors) == {"#ff0000", "#0000ff"}
    assert result.assignments[0]["share_0"] == 0.5


def test_a_half_transparent_logo_is_one_color():
    logo = np.concatenate([flat((255, 0, 0, 128)), flat((0, 0, 0, 0)), flat((255, 0, 0, 255))])
    assert gmmcolor.fit(logo, features="pixels").model.colors == ("#ff0000",)


def test_near_white_goes_to_white():
    image = flat(WHITE, 100, 100)
    image[20:70, 20:70] = np.random.default_rng(0).normal(GREEN, 12, (50, 50, 3)).clip(0, 255)
    fitted = gmmcolor.fit(image, 2, features="pixels")
    assert gmmcolor.assign(fitted, flat((250, 250, 250)))[0]["name"] == "white"


@pytest.mark.parametrize("frame", [0, 3])
def test_a_frame_that_hides_the_backdrop_is_pointed_out(frame):
    image = np.full((80, 80, 3), 250, np.uint8)
    image[np.hypot(*np.mgrid[-40:40, -40:40]) < 20] = (40, 120, 40)
    framed = np.pad(image, [(frame, frame), (frame, frame), (0, 0)])
    assert len(gmmcolor.features(framed, ignore="border").notes) == bool(frame)
    both = gmmcolor.features(framed, ignore=["border", "white"])
    assert (round(both[0]["g"] * 255), both.notes) == (120, [])


@pytest.mark.parametrize(
    ("color", "shadow", "vignette"),
    [
        ((218, 212, 202), 0, 0),
        ((210, 210, 206), 0, 0.3),
        ((120, 120, 118), 0.3, 0),
        (GREEN, 0.4, 0.4),
    ],
)
def test_border_keeps_the_specimen_and_not_its_shadow(color, shadow, vignette):
    y, x = np.mgrid[-150:150, -200:200]
    specimen = np.hypot(y / 80, x / 130) < 1
    shade = 1 - shadow * ndimage.gaussian_filter(np.roll(specimen, (18, 12), (0, 1)) * 1.0, 7)
    pixels = np.where(specimen[..., None], color, shade[..., None] * (226, 226, 222))
    pixels *= 1 - vignette * (np.hypot(y, x)[..., None] / 250) ** 2
    pixels += np.random.default_rng(0).normal(0, 2, pixels.shape)
    cut = without_backdrops(Picture(Image.fromarray(pixels.astype(np.uint8))), ("border",))
    assert ((np.asarray(cut.stored)[..., 3] > 0) != specimen).sum() < 0.02 * specimen.sum()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (40, 50), (41, 13)])
@pytest.mark.parametrize("share", [0, 0.4, 0.6, 0.8, 1])
def test_flooding_by_bands_is_scipys(monkeypatch, shape, share):
    monkeypatch.setattr(flooding, "BAND_ROWS", 4)
    monkeypatch.setattr(flooding, "BAND_PIXELS", 0)
    mask = (np.random.default_rng(0).random(shape) < share).repeat(2, axis=1)
    expected = ~ndimage.binary_fill_holes(~mask)
    flooding.keep_connected_to_edge(mask)
    assert np.array_equal(mask, expected)


@pytest.mark.parametrize("ignore", ["#ffffff", "border"])
def test_trimming_near_outlines_by_bands_is_trimming_everything(save, monkeypatch, ignore):
    picture = Picture(Image.open(save("leaf.jpg", leaf(WHITE, size=400), quality=70)))
    with monkeypatch.context() as patch:
        patch.setattr(backdrop, "_near_outline", lambda outside: np.arange(outside.shape[1]))
        whole = without_backdrops(picture, (ignore,)).stored
    monkeypatch.setattr(backdrop, "BAND_ROWS", 30)
    monkeypatch.setattr(backdrop, "BAND_PIXELS", 0)
    assert np.array_equal(without_backdrops(picture, (ignore,)).stored, whole)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_packed_pixels_are_upright(orientation):
    rgba = np.random.default_rng(0).integers(256, size=(5, 7, 4), dtype=np.uint8)
    picture = Picture(Image.fromarray(rgba), orientation=orientation)
    assert np.array_equal(packed_pixels(picture), np.asarray(picture.upright()).view("<u4")[..., 0])

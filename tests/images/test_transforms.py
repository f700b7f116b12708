"""Large images take shortcuts through tables. They must show what small ones do."""

import io
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import gmmcolor
from gmmcolor.images import transforms
from gmmcolor.images.reading import open_picture
from tests.odd_images import ADOBE, P3, PROPHOTO, rgb_profile, u16

STORED_PROPHOTO = replace(PROPHOTO, gamma=461 / 256)  # a profile holds gamma in 256ths


def shown(origin):
    with open_picture(origin) as picture:
        return np.asarray(picture.upright()), picture.count_colors(), picture.mean_color()


@pytest.mark.parametrize("space", [P3, ADOBE, STORED_PROPHOTO], ids=lambda space: space.name)
def test_a_large_deep_image_gives_back_its_srgb_colors(space):
    rgb = np.random.default_rng(0).integers(256, size=(500, 600, 3))
    tifffile.imwrite("a.tif", u16(space.from_srgb(rgb / 255)), iccprofile=rgb_profile(space))
    pixels, _, mean = shown("a.tif")
    assert transforms._channel_lights(rgb_profile(space)) is not None
    assert np.abs(pixels - rgb).max() <= 1
    assert np.allclose(mean * 255, rgb.mean(axis=(0, 1)), atol=0.02)


def test_tables_are_not_used_where_channels_do_not_add_up(monkeypatch):
    real = transforms._transform

    def with_crosstalk(samples, *rest):
        return real(np.maximum(samples, samples[..., ::-1]), *rest)

    monkeypatch.setattr(transforms, "_transform", with_crosstalk)
    assert transforms._channel_lights.__wrapped__(rgb_profile(P3)) is None


def test_a_large_image_shows_as_its_tiles_do():
    tile = np.random.default_rng(0).integers(256, size=(110, 100, 4), dtype=np.uint8)
    small, large = Image.fromarray(tile), Image.fromarray(np.tile(tile, (10, 10, 1)))
    small.info["icc_profile"] = large.info["icc_profile"] = rgb_profile(P3)
    (pixels, colors, _), (all_pixels, all_colors, _) = shown(small), shown(large)
    assert np.array_equal(pixels[..., 3], tile[..., 3])
    assert not np.array_equal(pixels, tile)
    assert np.array_equal(all_pixels, np.tile(pixels, (10, 10, 1)))
    assert all_colors.tolist() == [(key, 100 * weight) for key, weight in colors.tolist()]


@pytest.mark.parametrize("stripes", [False, True])
def test_the_mean_of_a_large_photo_with_a_profile_is_that_of_every_pixel(photos, save, stripes):
    pixels = np.array(Image.fromarray(photos[0]).resize((1200, 1000)))
    if stripes:  # as far apart as the sampled pixels are
        pixels[:, ::9] = (255, 0, 0)
    display_p3 = transforms.rgb_profile(
        (*transforms.D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06), None
    )
    path = save("a.png", pixels, icc_profile=display_p3)
    shown = ImageCms.profileToProfile(
        Image.open(path), io.BytesIO(display_p3), ImageCms.createProfile("sRGB")
    )
    [row] = gmmcolor.features(path)
    own = 255 * np.array([row[channel] for channel in "rgb"])
    assert np.abs(own - np.asarray(shown).mean(axis=(0, 1))).max() < 0.05
    assert np.abs(own - pixels.mean(axis=(0, 1))).max() > 2

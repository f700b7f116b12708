import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from skimage.color import lab2rgb

from gmmcolor.errors import UnreadableImage
from gmmcolor.images.masks import parse_classes, read_mask
from tests.images.files import GRAY, RGB, SOFT, levels_off, read, reason
from tests.odd_images import u8, u16

VALID = SOFT == 1
MEAN_OF_VALID = RGB[VALID].mean(axis=0)


def no_data(text):
    return [(42113, "s", 0, text, True)]


def ycbcr(red, blue, top=255):
    luma = RGB @ (red, 1 - red - blue, blue)
    chroma = (RGB[..., [2, 0]] - luma[..., None]) / (2 - 2 * blue, 2 - 2 * red)
    return np.rint(np.dstack([luma * top, chroma * (top - 1) + (top + 1) // 2]))


@pytest.mark.parametrize(
    ("samples", "mark"),
    [
        (u8(RGB), "0"),
        (u8(RGB), "60"),  # one channel of a valid pixel has this value too
        (u16(RGB), "65535"),
        (RGB.astype(np.float32), "-9999"),
        (RGB.astype(np.float32), "nan"),
        (RGB.astype(np.float32), "-3.4028234663852886e+38"),
    ],
)
def test_no_data_is_transparent(samples, mark):
    samples = np.where(VALID[..., None], samples, np.array(float(mark)).astype(samples.dtype))
    tifffile.imwrite("a.tif", samples[::-1], photometric="rgb", extratags=no_data(mark))
    pixels, mean, notes = read("a.tif")
    assert np.allclose(mean, MEAN_OF_VALID, atol=1e-4)
    assert np.array_equal(pixels[::-1, :, 3], 255 * VALID)
    assert not notes


def test_no_data_is_still_a_label_in_a_mask():
    tifffile.imwrite("a.tif", u8(VALID), extratags=no_data("255"))
    assert np.array_equal(read_mask("a.tif", parse_classes(None), 10**6), VALID)


def test_a_mask_page_is_transparency():
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(u8(RGB), compression="zlib")
        for step in (2, 4, 8):
            tiff.write(u8(RGB[::step, ::step]), subfiletype=1)
        tiff.write(VALID, subfiletype=4, photometric="mask", compression="zlib")
    _, mean, notes = read("a.tif")
    assert np.allclose(mean, MEAN_OF_VALID)
    assert not notes


@pytest.mark.parametrize("below", [0, 1])
def test_the_image_may_follow_its_preview_or_hang_below_it(below):
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(u8(1 - RGB[::8, ::8]), subfiletype=1, subifds=below or None)
        tiff.write(u8(RGB))
    pixels, _, notes = read("a.tif")
    assert np.array_equal(pixels, u8(RGB))
    assert not notes


@pytest.mark.parametrize(
    "options", [{"subfiletype": 1}, {"extratags": [(50706, "B", 4, (1, 4, 0, 0), True)]}]
)
def test_a_lone_overview_or_a_copied_dng_tag_is_not_raw(options):
    tifffile.imwrite("a.tif", u8(RGB), **options)
    assert np.array_equal(read("a.tif")[0], u8(RGB))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_stack_of_channels_is_skipped_but_one_of_slices_is_not(kind):
    pages = np.moveaxis(u8(RGB), 2, 0)
    tifffile.imwrite("a.tif", pages, metadata={"axes": "ZYX"}, photometric=1, **{kind: True})
    assert np.array_equal(read("a.tif")[0][..., 0], pages[0])
    tifffile.imwrite("a.tif", pages, metadata={"axes": "CYX"}, photometric=1, **{kind: True})
    with pytest.raises(UnreadableImage, match="multi-channel"):
        read("a.tif")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_ycbcr_coefficients(dtype):
    top = np.iinfo(dtype).max
    levels = (0, 1, top, 1, *((top + 1) // 2, 1, top, 1) * 2)
    tags = [(529, "2I", 3, (2126, 10000, 7152, 10000, 722, 10000), True)]
    tags.append((532, "2I", 6, levels, True))
    samples = ycbcr(0.2126, 0.0722, top).astype(dtype)
    tifffile.imwrite("a.tif", samples, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
    assert levels_off(read("a.tif")[0], RGB) < 1


def test_ycbcr_in_separate_jpeg_planes():
    planes = np.moveaxis(ycbcr(0.299, 0.114).astype(np.uint8), 2, 0)
    options = {"photometric": "ycbcr", "planarconfig": "separate", "subsampling": (1, 1)}
    tifffile.imwrite("a.tif", planes, compression="jpeg", **options)
    assert levels_off(read("a.tif")[0], RGB) < 1


def test_sixteen_bit_lab():
    samples = np.array([[[32768, 0, 0], [32768, 5 * 256, -5 * 256]]]).astype(np.uint16)
    tifffile.imwrite("a.tif", samples, photometric="cielab")
    gray, tinted = read("a.tif")[0][0]
    assert gray.tolist() == [119, 119, 119]
    assert np.allclose(tinted, 255 * lab2rgb([50.0, 5, -5]), atol=1.5)


def test_tiles_have_a_limit():
    tifffile.imwrite("a.tif", u8(GRAY), tile=(4096, 4096), compression="zstd")
    assert np.array_equal(read("a.tif")[0][..., 0], u8(GRAY))
    data = Path("a.tif").read_bytes().replace(struct.pack("<II", 1, 4096), b"\1\0\0\0\0\0\1\0")
    assert "tiles of 65536 x 65536 pixels are over the limit" in reason(data)


def test_a_width_that_is_no_whole_number_gets_a_reason():
    tifffile.imwrite("a.tif", u8(GRAY))
    as_long, as_float = struct.pack("<HHII", 256, 4, 1, 96), struct.pack("<HHIf", 256, 11, 1, 96.5)
    assert "damaged" in reason(Path("a.tif").read_bytes().replace(as_long, as_float))

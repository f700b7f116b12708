from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter

from gmmcolor import GmmcolorError
from gmmcolor.images.masks import parse_classes, read_mask
from tests.odd_images import gray_profile

TRUTH = np.zeros((40, 60), np.uint8)
TRUTH[10:30, 20:50] = 1
CLEAN = Image.fromarray(TRUTH * 255)


def paletted(indices, *colors):
    image = Image.fromarray(indices)
    image.putpalette(np.ravel(colors).tolist())
    return image


def labels(path, *classes):
    return read_mask(path, parse_classes(classes), 10**6)


FORMS = {
    **{mode: CLEAN.convert(mode) for mode in ("1", "L", "P", "RGB", "RGBA", "LA")},
    "zero and one": Image.fromarray(TRUTH),
    "16-bit": Image.fromarray(TRUTH.astype(np.uint16) * 65535),
    "16-bit zero and one": Image.fromarray(TRUTH.astype(np.uint16)),
    "16-bit, 0 and 255": Image.fromarray(TRUTH.astype(np.uint16) * 255),
    "two-color palette": paletted(TRUTH, (0, 0, 0), (255, 255, 255)),
    "white first in the palette": paletted(1 - TRUTH, (255, 255, 255), (0, 0, 0)),
    "labeling tool's palette": paletted(TRUTH, (0, 0, 0), (128, 0, 0)),
    "white on a clear layer": Image.merge("RGBA", [Image.new("L", CLEAN.size, 255)] * 3 + [CLEAN]),
}


@pytest.mark.parametrize("classes", [(), ("a=0", "b=255"), ("a=#000000", "b=#ffffff")])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_classes(save, form, classes):
    assert np.array_equal(labels(save("m.png", FORMS[form]), *classes), TRUTH)


def test_masks_of_zero_and_one_from_other_tools(save):
    void = np.where(np.arange(60) == 0, 255, TRUTH).astype(np.uint8)
    for classes in ((), ("a=0", "b=1")):
        assert np.array_equal(labels(save("void.png", void), *classes), void)
        assert np.array_equal(labels(save("m.tif", TRUTH.astype(np.int32)), *classes), TRUTH)
        clear = save("clear.png", paletted(TRUTH, (0, 0, 0), (128, 0, 0)), transparency=0)
        assert np.array_equal(labels(clear, *classes), TRUTH)
    assert np.array_equal(labels(save("m.gif", TRUTH)), TRUTH)


@pytest.mark.parametrize("classes", [(), ("a=0", "b=1")])
@pytest.mark.parametrize("name", ["m.jpg", "m.gif"])
def test_soft_edges_and_jpeg_change_only_edge_pixels(save, name, classes):
    found = labels(save(name, CLEAN.filter(ImageFilter.GaussianBlur(1)), quality=70), *classes)
    interior = np.asarray(CLEAN.filter(ImageFilter.BoxBlur(2))) % 255 == 0
    assert np.array_equal(found[interior], TRUTH[interior])
    assert set(found[found != TRUTH]) == {255}


def test_scribbles_leave_the_rest_unlabeled(save):
    codes = np.array([[0, 1, 2, 128]], np.uint8)
    expected = [[255, 1, 0, 255]]
    colors = [(0, 0, 0), (250, 5, 5), (0, 0, 255)] + [(128, 128, 128)] * 126
    for image in (Image.fromarray(codes), paletted(codes, *colors)):
        assert labels(save("m.png", image), "back=2", "object=1").tolist() == expected
    assert labels("m.png", "back=#0000ff", "object=#ff0000").tolist() == expected


def test_a_mask_is_turned_upright_but_not_color_managed(save):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save("m.png", np.rot90(TRUTH * 100), exif=exif, icc_profile=gray_profile(0.3))
    assert np.array_equal(labels(path, "a=0", "b=100"), TRUTH)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("white", [8, 255, 1023, 65535])
def test_pgm_codes_are_the_stored_numbers(white, text):
    codes = np.array([1, 2, 4, 8], ">u2" if white > 255 else "u1")
    body = b"1 2 # a comment\n4 8" if text else codes.tobytes()
    Path("m.pgm").write_bytes(b"P%d 4 1 %d\n" % (2 if text else 5, white) + body)
    assert read_mask("m.pgm", parse_classes(["a=2", "b=1"]), 100).tolist() == [[1, 0, 255, 255]]


@pytest.mark.parametrize("step", [1, 38])
def test_numbers_that_nobody_named_are_unlabeled(save, step):
    numbers = np.repeat([[0, 1, 2]], 5, axis=0).repeat(5, axis=1)
    found = labels(save("m.png", (step * numbers).astype(np.uint8)), "a=0", f"b={step}")
    assert np.array_equal(found, np.where(numbers == 2, 255, numbers))


@pytest.mark.parametrize(("count", "dtype"), [(2, np.uint8), (250, np.uint8), (300, np.uint16)])
def test_a_number_for_each_object(save, count, dtype):
    numbers = np.arange(count + 1, dtype=dtype)[None].repeat(4, axis=0).repeat(4, axis=1)
    with pytest.raises(GmmcolorError, match=f"numbers up to {count}"):
        labels(save("m.png", numbers))
    assert np.array_equal(labels("m.png", "background=0", "foreground=1-"), numbers > 0)


def test_white_is_zero():
    tifffile.imwrite("m.tif", TRUTH * 255, photometric="miniswhite")
    for classes in ((), ("a=0", "b=255"), ("a=#ffffff", "b=#000000")):
        assert np.array_equal(labels("m.tif", *classes), TRUTH)

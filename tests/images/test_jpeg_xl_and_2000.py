import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from imagecodecs import jpeg2k_encode, jpegxl_encode, jpegxl_encode_jpeg
from PIL import Image

import gmmcolor
from tests.images.files import GRAY, RGB, SOFT, box, levels_off, read_bytes, reason
from tests.odd_images import (
    ADOBE,
    encode,
    gray_profile,
    rgb_profile,
    srgb_decode,
    u8,
    u16,
)

KEPT = Path(__file__).with_name("jpeg_xl")


def jp2(samples, *header_boxes, bits=8):
    height, width, channels = np.atleast_3d(samples).shape
    size = box(b"ihdr", struct.pack(">IIHBB2x", height, width, channels, bits - 1, 7))
    stream = jpeg2k_encode(samples, codecformat="j2k", bitspersample=bits, mct=False)
    start = box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
    return start + box(b"jp2h", size + b"".join(header_boxes)) + box(b"jp2c", stream)


def space(number):
    return box(b"colr", struct.pack(">B2xI", 1, number))


def profile(data):
    return box(b"colr", b"\2\0\0" + data)


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.jxl")), ids=lambda path: path.stem)
def test_jpeg_xl_depths_and_spaces(path):
    if path.stem.startswith("hdr"):
        assert "HDR" in reason(path.read_bytes())
    elif path.stem == "profile_lossless" and not hasattr(imagecodecs, "jpegxl_info"):
        assert "lossless JPEG XL with an ICC profile" in reason(path.read_bytes())
    else:
        pixels, _, notes = read_bytes(path.read_bytes())
        assert levels_off(pixels, RGB) < (0.5 if path.stem.endswith("lossless") else 2)
        assert not notes


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_xl_orientation(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encode(RGB, "JPEG", quality=95, subsampling=0, exif=exif)
    no_way_back = jpegxl_encode_jpeg(data).replace(b"jbrd", b"free")
    assert levels_off(read_bytes(no_way_back)[0], read_bytes(data)[0] / 255) < 1


@pytest.mark.parametrize("write", [jpegxl_encode, jpeg2k_encode])
@pytest.mark.parametrize("colors", [RGB, GRAY])
def test_alpha(write, colors):
    pixels = read_bytes(write(u8(np.dstack([colors, SOFT]))))[0]
    assert levels_off(pixels[..., :3], colors) < 0.01
    assert np.array_equal(pixels[..., 3], u8(SOFT))


@pytest.mark.parametrize("shape", [(8, 8), (90, 120), (257, 33), (3, 9000)])
def test_jpeg_xl_sizes(shape):
    Path("a.jxl").write_bytes(jpegxl_encode(np.zeros((*shape, 3), np.uint8), effort=1))
    with pytest.raises(gmmcolor.GmmcolorError, match=f"{shape[1]} x {shape[0]} is more than 9 "):
        gmmcolor.features("a.jxl", max_pixels=9, strict=True)


def test_jpeg_xl_animation():
    pixels, _, notes = read_bytes(jpegxl_encode(u8(np.stack([RGB, 1 - RGB]))))
    assert np.array_equal(pixels, u8(RGB))
    assert "first frame" in notes[0]


def test_a_repacked_jpeg_keeps_its_profile_and_orientation():
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = np.rot90(ADOBE.from_srgb(RGB))
    data = encode(turned, "JPEG", quality=95, icc_profile=rgb_profile(ADOBE), exif=exif)
    assert np.array_equal(read_bytes(jpegxl_encode_jpeg(data))[0], read_bytes(data)[0])


@pytest.mark.parametrize("bits", [5, 8, 12, 16])
def test_jpeg_2000_depths(bits):
    samples = np.rint(RGB * (2**bits - 1)).astype(np.uint8 if bits <= 8 else np.uint16)
    bare = jpeg2k_encode(samples, codecformat="j2k", bitspersample=bits)
    for data in (jp2(samples, space(16), bits=bits), bare):
        assert levels_off(read_bytes(data)[0], samples / (2**bits - 1)) < 0.51


def test_jpeg_2000_profiles_are_applied_once():
    wide = jp2(u16(ADOBE.from_srgb(RGB)), profile(rgb_profile(ADOBE)), bits=16)
    assert levels_off(read_bytes(wide)[0], RGB) < 0.1
    gray = jp2(u8(srgb_decode(GRAY) ** (1 / 1.8)), profile(gray_profile(1.8)))
    assert levels_off(read_bytes(gray)[0], GRAY) < 1


def test_jpeg_2000_color_models():
    ycc = np.asarray(Image.fromarray(u8(RGB)).convert("YCbCr"))
    assert levels_off(read_bytes(jp2(ycc, space(18)))[0], RGB) < 2
    inks = u8(np.dstack([1 - RGB, 0 * GRAY]))
    assert levels_off(read_bytes(jp2(inks, space(12)))[0], RGB) < 0.01
    assert "not supported: JPEG 2000 in color space 14" in reason(jp2(ycc, space(14)))


def test_a_jpeg_2000_palette():
    colors, indices = np.unique(u8(RGB).reshape(-1, 3), axis=0, return_inverse=True)
    palette = box(b"pclr", struct.pack(">H4B", 4, 3, 7, 7, 7) + colors.tobytes())
    mapping = box(b"cmap", b"".join(struct.pack(">HBB", 0, 1, column) for column in range(3)))
    data = jp2(indices.reshape(64, 96).astype(np.uint8), space(16), palette, mapping, bits=2)
    assert np.array_equal(read_bytes(data)[0], u8(RGB))


@pytest.mark.parametrize("write", [jpegxl_encode, jpeg2k_encode])
def test_truncated_files_are_never_padded(photos, write):
    data = write(photos[2][:64, :64].copy())
    assert reason(data[:-500]) == "the file is truncated"
    reason(data[:-500] + bytes(500))

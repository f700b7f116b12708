"""Whole kinds of file, beyond the samples in `odd_images`."""

import io
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile, ImageOps

import gmmcolor
from gmmcolor.errors import UnreadableImage
from tests.images.files import GRAY, RGB, SOFT, bmp, read, read_bytes, reason
from tests.odd_images import (
    P3,
    encode,
    icc_profile,
    png16,
    png_chunk,
    rgb_profile,
    srgb_decode,
    u8,
    u16,
)
from tests.synthetic import flat


def raw_png(width, height, depth, color_type, rows, *chunks):
    head = png_chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth, color_type))
    data = png_chunk(b"IDAT", zlib.compress(rows))
    Path("a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + head + b"".join(chunks) + data + png_chunk(b"IEND", b"")
    )
    return "a.png"


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_gray_png_with_a_color_key(depth):
    top = 2**depth - 1
    bits = "".join(f"{value:0{depth}b}" for value in [top, 0 if depth == 1 else top // 3] * 4)
    row = b"\0" + int(bits, 2).to_bytes(len(bits) // 8)
    path = raw_png(8, 1, depth, 0, row, png_chunk(b"tRNS", top.to_bytes(2)))
    assert np.allclose(read(path)[1], 0 if depth == 1 else 1 / 3)


@pytest.mark.parametrize("shift", [0, 4])
def test_significant_bits_in_png(shift):
    samples = np.rint(RGB * 4095).astype(int) << shift
    Path("a.png").write_bytes(png16(samples / 65535, png_chunk(b"sBIT", bytes([12] * 3))))
    assert np.array_equal(read("a.png")[0], u8(RGB))


@pytest.mark.parametrize(
    "options",
    [
        {"bitspersample": 12},
        {"extratags": [(281, "H", 1, 4095, True)]},
        {"description": '<Pixels SignificantBits="12"/>', "metadata": None},
    ],
)
def test_significant_bits_in_tiff(options):
    tifffile.imwrite("a.tif", np.rint(GRAY * 4095).astype(np.uint16), **options)
    pixels, _, notes = read("a.tif")
    assert np.array_equal(pixels[..., 0], u8(GRAY))
    assert not notes


@pytest.mark.parametrize(("level", "bits"), [(300, ["12"]), (16383, ["14"]), (16384, [])])
def test_undeclared_depths_are_noted_and_the_mean_keeps_its_depth(level, bits):
    tifffile.imwrite("a.tif", np.full((4, 4), level, np.uint16))
    _, mean, notes = read("a.tif")
    assert np.allclose(mean, level / 65535)
    assert re.findall(r"lowest (\d+) bits", " ".join(notes)) == bits


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (u16(RGB), {"compression": "lzw", "predictor": True}),
        (u16(RGB), {"bigtiff": True, "tile": (32, 32), "byteorder": ">"}),
        (RGB, {"compression": "zlib"}),
        (RGB.astype(np.float16), {}),
        (u8(RGB), {"compression": "jpeg", "compressionargs": {"level": 98}}),
        (np.dstack([u8(RGB), 0 * u8(GRAY)]), {"extrasamples": ["unspecified"]}),
    ],
)
def test_tiff_layouts(data, options):
    tifffile.imwrite("a.tif", data, photometric="rgb", **options)
    assert np.allclose(read("a.tif")[1], RGB.mean(axis=(0, 1)), atol=0.004)


@pytest.mark.parametrize("suffix", ["tif", "bmp", "gif", "png"])
@pytest.mark.parametrize("mode", ["1", "L", "P"])
def test_small_depths_agree_with_pillow(mode, suffix):
    image = Image.fromarray(u8(RGB)).convert(mode)
    image.save(f"a.{suffix}")
    assert np.array_equal(read(f"a.{suffix}")[0], np.asarray(image.convert("RGB")))


def test_linear_sixteen_bit_shadows_are_converted_before_rounding():
    dark = np.full((4, 4, 3), 6 / 255)
    Path("a.png").write_bytes(png16(srgb_decode(dark), png_chunk(b"gAMA", (100_000).to_bytes(4))))
    assert (read("a.png")[0] == 6).all()


def test_colors_are_converted_before_they_are_averaged(save):
    halves = np.concatenate([flat((255, 0, 0)), flat((0, 255, 0))])
    path = save("a.png", halves, icc_profile=rgb_profile(P3))
    assert np.allclose(read(path)[1], (0.5, 0.5, 0))  # each is clipped to sRGB's own primary


def test_an_srgb_profile_changes_nothing(save, photos):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert np.array_equal(read(save("a.png", photos[2], icc_profile=profile))[0], photos[2])


def test_a_cmyk_profile_is_applied():
    """A made-up press, whose inks only darken: L* falls with black, to 10 at the most."""
    corners = np.array(list(np.ndindex(2, 2, 2, 2)))
    lab = np.column_stack([255 - 230 * corners[:, 3], np.full((16, 2), 128)]).astype(np.uint8)
    ramp, identity = bytes(range(256)), struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    table = (
        b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + lab.tobytes() + ramp * 3
    )
    inks = np.outer([255] * 4 + [0] * 4, [0, 0, 0, 1]).astype(np.uint8).tobytes()
    back = b"mft1" + bytes(4) + bytes([3, 4, 2, 0]) + identity + ramp * 3 + inks + ramp * 4
    profile = icc_profile("press", b"CMYK", {b"A2B0": table, b"A2B1": table, b"B2A0": back})
    profile = profile.replace(b"mntrCMYKXYZ ", b"prtrCMYKLab ")
    inks = np.array([[[255, 0, 0, 0], [0, 0, 0, 255]]], np.uint8)
    tifffile.imwrite("a.tif", inks, photometric="separated", iccprofile=profile)
    assert np.allclose(read("a.tif")[0][0], [[255] * 3, [0] * 3], atol=1)  # black is compensated


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(orientation, suffix):
    image = Image.fromarray(u8(RGB))
    exif = image.getexif()
    exif[0x0112] = orientation
    image.info["exif"] = exif.tobytes()
    if suffix == "heic":
        pillow_heif.from_bytes("RGB", image.size, image.tobytes()).save(
            "a.heic", exif=exif.tobytes()
        )
    else:
        image.save(f"a.{suffix}", exif=exif.tobytes())
    expected = np.asarray(ImageOps.exif_transpose(image), int)
    assert np.abs(read(f"a.{suffix}")[0] - expected).mean() < 6


def test_unreadable_exif_keeps_the_picture(save):
    path = save("a.jpg", u8(RGB), exif=b"Exif\0\0II*\0\xff\xff\xff\x7f" + b"\x07" * 40)
    assert gmmcolor.features(path)[0]["r"] == pytest.approx(RGB[..., 0].mean(), abs=0.01)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM"])
def test_truncated_files_are_never_padded(photos, kind):
    data = encode(photos[2][:120, :160] / 255, kind)
    tails = [b""] + [bytes(len(data) // 3)] * (kind in ("JPEG", "PNG", "AVIF"))
    for tail in tails:
        Path("a.img").write_bytes(data[: 2 * len(data) // 3] + tail)
        with pytest.raises(UnreadableImage):
            read("a.img")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP"])
def test_damaged_bytes_give_a_picture_or_a_reason(kind):
    whole = encode(RGB[::4, ::4], kind)

    @given(st.integers(0, len(whole) - 1), st.integers(0, 255))
    def check(place, value):
        Path("a.img").write_bytes(whole[:place] + bytes([value]) + whole[place + 1 :])
        try:
            mean = gmmcolor.features("a.img", max_pixels=10**6, cache=False)[0]["r"]
        except gmmcolor.GmmcolorError as error:
            assert "no input could be read" in str(error)
        else:
            assert 0 <= mean <= 1

    check()


def test_video_range_ycbcr_tiff():
    levels = (16, 1, 235, 1, *(128, 1, 240, 1) * 2)
    red = np.full((4, 4, 3), (81, 90, 240), np.uint8)  # as ITU-R BT.601 gives it
    tags = [(532, "2I", 6, levels, True)]
    tifffile.imwrite("a.tif", red, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
    assert np.allclose(read("a.tif")[0], (255, 0, 0), atol=2)


def test_a_pillow_image_is_read_as_it_now_is():
    Path("a.png").write_bytes(png16(P3.from_srgb(RGB), png_chunk(b"cICP", bytes([12, 13, 0, 1]))))
    with Image.open("a.png") as image:
        assert gmmcolor.features(image)["b"] == gmmcolor.features("a.png")["b"]
        image.paste((0, 0, 0), (0, 0, *image.size))
        assert gmmcolor.features(image)["b"] == 0


def test_other_formats_are_not_tried():
    Image.fromarray(u8(RGB)).save("a.png", "EPS")
    with pytest.raises(UnreadableImage, match="not an image in a supported format"):
        read("a.png")


def test_a_huge_image_is_refused_from_its_header():
    with pytest.raises(UnreadableImage, match="30000 x 20000 is more than 500,000,000"):
        read(raw_png(30_000, 20_000, 8, 2, b"not pixels"))


def test_fast_reduces_only_large_jpegs(save, photos):
    large = Image.fromarray(photos[0]).resize((1400, 1000))
    paths = [save("small.jpg", photos[0]), save("large.png", large), save("large.jpg", large)]
    full, fast = (gmmcolor.features(paths, fast=on)["g"] for on in (False, True))
    assert (full == fast).tolist() == [True, True, False]
    assert abs(full[2] - fast[2]) < 1 / 255


@pytest.mark.parametrize("white", [100, 4095, 65535])
def test_pnm_keeps_its_whole_depth(white):
    samples = np.rint(RGB * white).astype(">u2" if white > 255 else "u1")
    data = b"P6\n# a comment\n96 64\n%d\n" % white + samples.tobytes()
    Path("a.ppm").write_bytes(data)
    tolerance = 1e-5 if white > 255 else 1e-3
    assert np.allclose(read("a.ppm")[1], samples.mean(axis=(0, 1)) / white, atol=tolerance)
    Path("a.ppm").write_bytes(data[:-1])
    with pytest.raises(UnreadableImage, match="truncated"):
        read("a.ppm")


def test_an_unknown_variant_is_not_called_damaged():
    jpeg_inside = bmp(2, 1, 0, encode(RGB, "JPEG"), compression=4)
    assert "variant of the format is not supported" in reason(jpeg_inside)
    assert "a side of more" in reason(encode(np.zeros((1, 1_000_001)), "PNG"))
    plain = encode(RGB, "PNG")
    assert "CgBI" in reason(plain[:8] + png_chunk(b"CgBI", b"\x50\0\x20\x06") + plain[8:])


def test_a_name_does_not_make_a_file_raw():
    Path("a.dng").write_bytes(encode(RGB, "PNG"))
    assert np.array_equal(read("a.dng")[0], u8(RGB))
    assert "camera RAW" in reason(encode(RGB, "TIFF"), "a.nef")
    assert "camera RAW" in reason(b"FUJIFILMCCD-RAW ", "a.raf")


@pytest.mark.parametrize(
    ("bits", "masks", "pixels", "mean"),
    [
        (16, (0x7C00, 0x3E0, 0x1F, 0x8000), (0xFC00, 0x001F), (1, 0, 0)),
        (16, (0x7C00, 0x3E0, 0x1F, 0x8000), (0x7C00, 0x001F), (0.5, 0, 0.5)),  # alpha left empty
        (16, (0xF00, 0xF0, 0xF, 0xF000), (0xFF00, 0x500F), (0.75, 0, 0.25)),
        (16, (0xF800, 0x7E0, 0x1F), (0xF800, 0x07E0), (0.5, 0.5, 0)),
        (32, (0x3FF00000, 0xFFC00, 0x3FF), (0x3FF00000, 0x3FF), (0.5, 0, 0.5)),
        (32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), (0xFFFF0000, 0xFF), (1, 0, 0)),
    ],
)
def test_bmp_bit_masks(bits, masks, pixels, mean):
    body = np.array(pixels, f"<u{bits // 8}").tobytes()
    for height in (1, -1):
        assert np.allclose(read_bytes(bmp(2, height, bits, body, 3, masks))[1], mean)


@pytest.mark.parametrize(
    ("bits", "compression", "grays", "body", "row"),
    [
        (8, 0, (0, 255), [0, 1, 1, 0], [0, 255, 255, 0]),
        (4, 0, (0, 255), [0x01, 0x10, 0, 0], [0, 255, 255, 0]),
        (4, 0, range(16), [0x01, 0xF2, 0, 0], [0, 1, 15, 2]),
        (8, 1, (0, 255), [1, 0, 3, 1, 0, 1], [0, 255, 255, 255]),
    ],
)
def test_bmp_gray_palettes(bits, compression, grays, body, row):
    data = bmp(4, 1, bits, bytes(body), compression, grays=grays)
    assert read_bytes(data)[0][0].tolist() == [[level] * 3 for level in row]


def test_a_gif_shows_nothing_around_a_small_first_frame():
    data = bytearray(encode(RGB, "GIF"))
    frame = data.index(b"," + struct.pack("<4H", 0, 0, 96, 64))
    data[6:10], data[frame + 1 : frame + 5] = struct.pack("<HH", 120, 80), struct.pack("<HH", 7, 5)
    pixels, mean, _ = read_bytes(data)
    assert pixels.shape == (80, 120, 4)
    assert np.array_equal(pixels[5:69, 7:103, :3], u8(RGB))
    assert np.allclose(mean, RGB.mean(axis=(0, 1)))


def test_a_gif_has_a_profile_and_transparency():
    image = Image.fromarray(u8(P3.from_srgb(RGB))).quantize(4)
    image.save("a.gif", transparency=image.getpixel((0, 0)))
    data, profile = Path("a.gif").read_bytes(), rgb_profile(P3)
    pieces = [profile[start : start + 255] for start in range(0, len(profile), 255)]
    block = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(p)]) + p for p in [*pieces, b""])
    mean = read_bytes(data.replace(b"!\xf9", block + b"!\xf9", 1))[1]
    assert np.allclose(mean, RGB[SOFT == 1].mean(axis=0), atol=0.006)


@pytest.mark.parametrize("kind", ["BMP", "PPM", "TIFF"])
def test_zeros_at_the_end_of_an_uncompressed_file_are_noted(kind):
    data = encode(RGB, kind)
    assert not read_bytes(data)[2]
    assert "all zero bytes" in read_bytes(data[:-1000] + bytes(1000))[2][0]


@pytest.mark.parametrize("kind", ["JPEG", "GIF", "BMP", "PPM", "WEBP"])
def test_a_host_that_lets_pillow_pad_files_changes_nothing(photos, kind, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    data = encode(photos[2][:120, :160] / 255, kind)
    cut = data[: len(data) // 2]
    reason(cut)
    if kind != "WEBP":  # which Pillow cannot even open
        with pytest.raises(gmmcolor.GmmcolorError, match="no input could be read"):
            gmmcolor.features(Image.open(io.BytesIO(cut)))
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_that_host_does_not_get_damaged_files_read_either(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    jpeg = encode(RGB, "JPEG")
    assert "damaged" in reason(jpeg.replace(b"\xff\xc4\x00\x1f\x00", b"\xff\xc4\x00\x1f\x0f"))
    assert "truncated" in reason(bmp(4, 9, 8, bytes([4, 1, 0, 0]), 1, grays=(9, 99)))


def test_decoders_print_nothing(shell):
    raw_png(4, 1, 8, 0, bytes(range(50)))  # libpng warns of the spare data
    Path("b.png").write_bytes(encode(RGB, "PNG")[:-16] + bytes(4) + png_chunk(b"IEND", b""))
    tifffile.imwrite("c.tif", u8(RGB), extratags=[(42113, "s", 0, "none", True)])
    done = shell("features", ".")
    assert [row["path"] for row in done.rows] == ["a.png", "c.tif"]
    assert [line.split(":")[0] for line in done.err.splitlines()] == ["skipped"]

import io
import struct

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from gmmcolor.images.formats.bitstreams import hevc_cicp
from tests.images.files import RGB, SOFT, box, levels_off, read_bytes, reason
from tests.odd_images import P3, encode, rgb_profile, u8


def heic(values, primaries, transfer, **options):
    buffer = io.BytesIO()
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    image = pillow_heif.from_bytes("RGB", values.shape[1::-1], u8(values).tobytes())
    image.save(buffer, quality=95, chroma=444, **codes, **options)
    return buffer.getvalue()


def avif(values, primaries=1, transfer=13, **options):
    codes = {"color-primaries": str(primaries), "transfer-characteristics": str(transfer)}
    settings = {"quality": 95, "subsampling": "4:4:4", "max_threads": 1, "speed": 9}
    return encode(values, "AVIF", advanced=codes, **settings, **options)


def without_color_box(data):
    return data.replace(b"colrnclx", b"freenclx")


def with_aperture(data, *fractions):
    """Makes a `clap` of a stand-in of its length, an ICC profile, so that no offset moves."""
    data = data.replace(
        box(b"colr", b"prof" + bytes(28)), box(b"clap", struct.pack(">8i", *fractions))
    )
    table = data.index(b"ipma") + 14
    own = bytearray(data[table + 1 : table + 1 + data[table]])
    own[-2] |= 0x80  # essential
    return data[: table + 1] + own + data[table + 1 + len(own) :]


def without_alpha_size(data):
    """The second item's first property is its size."""
    table = data.index(b"ipma") + 14
    place = table + 1 + data[table] + 3
    return data[:place] + b"\0" + data[place + 1 :]


@pytest.mark.parametrize("write", [heic, avif])
def test_colors_may_be_declared_in_the_stream_alone(write):
    assert levels_off(read_bytes(without_color_box(write(P3.from_srgb(RGB), 12, 13)))[0], RGB) < 1.5
    assert "HDR" in reason(without_color_box(write(RGB, 9, 16)))


def test_a_grid_has_the_colors_of_its_tiles():
    data = heic(P3.from_srgb(RGB), 12, 13, tile_size=64)
    assert b"grid" in data
    for variant in (data, without_color_box(data)):
        assert levels_off(read_bytes(variant)[0], RGB) < 1.5


def test_another_images_color_box_is_not_taken():
    first, second = (pillow_heif.from_bytes("RGB", (96, 64), u8(RGB).tobytes()) for _ in range(2))
    second.info["nclx_profile"] = {
        "color_primaries": 9,
        "transfer_characteristics": 16,
        "matrix_coefficients": 9,
        "full_range_flag": 1,
    }
    first.add_from_heif(second[0])
    first.save(buffer := io.BytesIO(), quality=95, chroma=444)
    assert b"nclx\0\x09\0\x10" in buffer.getvalue()
    assert levels_off(read_bytes(buffer.getvalue())[0], RGB) < 1.5


@pytest.mark.parametrize(
    "settings", ["", "temporal-layers=3:sar=7\\:5:overscan=show", "scaling-list=default"]
)
def test_hevc_headers_of_other_shapes(settings):
    with av.open(buffer := io.BytesIO(), "w", "mp4") as container:
        parameters = f"log-level=none:pools=none:colorprim=smpte432:transfer=linear:{settings}"
        stream = container.add_stream("libx265", options={"x265-params": parameters})
        stream.codec_context.width, stream.codec_context.height = 100, 66
        container.mux(stream.encode(av.VideoFrame(100, 66)))
        container.mux(stream.encode())
    assert hevc_cicp(buffer.getvalue().partition(b"hvcC")[2]) == (12, 8)


def test_extended_video_curves_are_shown_as_srgb():
    assert levels_off(read_bytes(heic(RGB, 1, 11))[0], RGB) < 1.5


def test_an_avif_is_cropped():
    data = avif(RGB, icc_profile=bytes(28))
    cropped = read_bytes(with_aperture(data, 48, 1, 64, 2, 16, 1, -8, 1))[0]
    assert levels_off(cropped, RGB[8:40, 40:88]) < 1.5
    assert read_bytes(with_aperture(data, 480, 1, 32, 1, 0, 1, 0, 1))[0].shape == RGB.shape


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_avif_whose_alpha_has_no_size(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = avif(np.dstack([P3.from_srgb(RGB), SOFT]), exif=exif, icc_profile=rgb_profile(P3))
    with pytest.raises(Image.UnidentifiedImageError):
        Image.open(io.BytesIO(without_alpha_size(data)))
    assert levels_off(read_bytes(without_alpha_size(data))[0], read_bytes(data)[0] / 255) < 0.5


def test_padding_is_not_an_interrupted_download():
    assert levels_off(read_bytes(avif(RGB) + box(b"free", bytes(1000)))[0], RGB) < 1.5


def test_unreadable_exif_keeps_an_avif():
    exif = Image.Exif()
    exif[0x010F] = "maker"
    assert levels_off(read_bytes(avif(RGB, exif=exif).replace(b"MM\0*", b"none"))[0], RGB) < 1.5

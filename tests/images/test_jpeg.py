import imagecodecs
import numpy as np
import pytest
from PIL import Image

from tests.images.files import RGB, levels_off, read_bytes, reason
from tests.odd_images import ADOBE, encode, rgb_profile

LAYOUTS = [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}]


def segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def test_a_profile_may_come_late_and_out_of_order():
    profile = rgb_profile(ADOBE)
    pieces = [b"ICC_PROFILE\0\2\2" + profile[200:], b"ICC_PROFILE\0\1\2" + profile[:200]]
    late = b"".join(segment(0xE2, piece) for piece in pieces) + b"\xff\xff\xda"
    data = encode(ADOBE.from_srgb(RGB), "JPEG", quality=95, subsampling=0)
    assert levels_off(read_bytes(data.replace(b"\xff\xda", late))[0], RGB) < 1
    assert "damaged" in read_bytes(data.replace(b"\xff\xda", late[-207 - 14 :]))[2][0]


@pytest.mark.parametrize(("bits", "lossless"), [(12, False), (8, True), (12, True), (16, True)])
def test_depths(bits, lossless):
    samples = np.rint(RGB * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)
    data = imagecodecs.jpeg8_encode(samples, 98, bitspersample=bits, lossless=lossless)
    assert np.allclose(read_bytes(data)[1], RGB.mean(axis=(0, 1)), atol=0.002)
    assert "truncated" in reason(data[:-60])


@pytest.mark.parametrize("options", LAYOUTS)
@pytest.mark.parametrize("trailer", [b"", bytes(300), b"\0\0Panorama\xff\xe1" + bytes(range(200))])
def test_a_whole_picture_needs_no_end_marker(photos, options, trailer):
    data = encode(photos[2][:80, :96] / 255, "JPEG", **options)
    assert np.array_equal(read_bytes(data[:-2] + trailer)[0], read_bytes(data)[0])


@pytest.mark.parametrize("options", LAYOUTS)
def test_any_other_picture_without_one_is_truncated(photos, options):
    data = encode(photos[2][:80, :96] / 255, "JPEG", **options)
    first_scan = data.index(b"\xff\xda")
    markers = [at for at in range(first_scan, len(data) - 2) if data[at] == 0xFF and data[at + 1]]
    for end in {*markers, *range(20, len(data), 97), len(data) - 6}:
        for tail in (b"", bytes(len(data) - end + 8), b"\xff" * 50):
            if not first_scan < end < first_scan + 14:  # a cut header may pass for a damaged one
                assert reason(data[:end] + tail) == "the file is truncated", end


def test_pillows_own_size_limit_does_not_apply(monkeypatch):
    data = encode(RGB, "JPEG", quality=95, subsampling=0)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert levels_off(read_bytes(data)[0], RGB) < 1


def test_rare_variants_are_named():
    data = encode(RGB, "JPEG")
    assert "JPEG-LS" in reason(data.replace(b"\xff\xc0", b"\xff\xf7"))
    assert "DNL" in reason(data.replace(b"\xff\xc0\0\x11\x08\0\x40", b"\xff\xc0\0\x11\x08\0\0"))

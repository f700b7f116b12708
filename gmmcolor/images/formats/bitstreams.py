"""The color codes inside HEVC and AV1 streams, for files whose container does not repeat them.

The decoders' bindings do not pass these on. They come late in a header of variable length, so
most of this steps over fields, by the names that the standards give them.
"""

import io

from gmmcolor.images.formats import read_fields
from gmmcolor.images.formats.bits import Bits

Cicp = tuple[int, int] | None  # primaries and transfer

_HEVC_SEQUENCE_PARAMETERS = 33
_AV1_DELIMITER, _AV1_SEQUENCE_HEADER = b"\x12\x00", b"\x0a"


def hevc_cicp(setup: bytes) -> Cicp:
    """From an `hvcC` box, which lists the stream's parameter sets by type."""
    stream = io.BytesIO(setup)
    for _ in range(read_fields(stream, "22xB")[0]):
        kind, count = read_fields(stream, ">BH")
        for _ in range(count):
            unit = stream.read(read_fields(stream, ">H")[0])
            if kind & 0x3F == _HEVC_SEQUENCE_PARAMETERS:
                bits = Bits(unit[2:].replace(b"\0\0\3", b"\0\0"), "big")
                _skip_to_usability(bits)
                return _usability_cicp(bits)
    return None


def av1_cicp(stream: bytes) -> Cicp:
    """From a still picture's reduced sequence header (AV1, section 5.5)."""
    stream = stream.removeprefix(_AV1_DELIMITER)
    if not stream.startswith(_AV1_SEQUENCE_HEADER):
        return None
    bits = Bits(stream[2:], "big")
    profile, _, reduced = bits.read(3), bits.flag(), bits.flag()
    if not reduced:
        return None
    bits.read(5)  # seq_level_idx
    bits.read(bits.read(4) + 1 + bits.read(4) + 1)  # the largest frame's width and height
    bits.read(6)  # coding tools
    if bits.flag() and profile == 2:  # high_bitdepth
        bits.read(1)
    if profile != 1:
        bits.read(1)  # mono_chrome
    return (bits.read(8), bits.read(8)) if bits.flag() else None


def _skip_to_usability(bits: Bits) -> None:
    """A sequence parameter set (ITU-T H.265, section 7.3.2.2)."""
    bits.read(4)
    sub_layers = bits.read(3)
    bits.read(1 + 96)  # temporal_id_nesting, and the general profile and level
    if sub_layers:
        present = [(bits.flag(), bits.flag()) for _ in range(8)][:sub_layers]
        bits.read(sum(88 * profile + 8 * level for profile, level in present))
    bits.golombs(1)
    if bits.golomb() == 3:  # chroma_format_idc
        bits.read(1)
    bits.golombs(2)  # width and height
    if bits.flag():  # conformance_window
        bits.golombs(4)
    bits.golombs(2)  # bit depths
    order_bits = bits.golomb() + 4
    bits.golombs(3 * (sub_layers + 1) if bits.flag() else 3)  # buffering
    bits.golombs(6)  # block sizes
    if bits.flag() and bits.flag():  # scaling_list_enabled, and its data is present
        _skip_scaling_lists(bits)
    bits.read(2)
    if bits.flag():  # pcm_enabled
        bits.read(8)
        bits.golombs(2)
        bits.read(1)
    _skip_reference_sets(bits)
    if bits.flag():  # long_term_ref_pics_present
        bits.read(bits.golomb() * (order_bits + 1))
    bits.read(2)


def _skip_scaling_lists(bits: Bits) -> None:
    for lists, coefficients in ((6, 16), (6, 64), (6, 65), (2, 65)):
        for _ in range(lists):
            bits.golombs(coefficients if bits.flag() else 1)


def _skip_reference_sets(bits: Bits) -> None:
    pictures = 0
    for index in range(bits.golomb()):
        if index and bits.flag():  # predicted from the set before
            bits.read(1)
            bits.golombs(1)
            pictures = sum(bits.flag() or bits.flag() for _ in range(pictures + 1))
        else:
            pictures = bits.golomb() + bits.golomb()
            for _ in range(pictures):
                bits.golombs(1)
                bits.read(1)


def _usability_cicp(bits: Bits) -> Cicp:
    """Video usability information (section E.2.1)."""
    if not bits.flag():
        return None
    if bits.flag() and bits.read(8) == 255:  # an aspect ratio, spelled out
        bits.read(32)
    if bits.flag():  # overscan_info_present
        bits.read(1)
    if not bits.flag():  # video_signal_type_present
        return None
    bits.read(4)
    return (bits.read(8), bits.read(8)) if bits.flag() else None

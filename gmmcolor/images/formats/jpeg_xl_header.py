"""A JPEG XL codestream's header (ISO/IEC 18181-1). For Python 3.11, imagecodecs cannot tell it."""

from dataclasses import dataclass, field

from gmmcolor.images.formats.bits import Bits
from gmmcolor.images.profiles import PRIMARIES, ColorTags
from gmmcolor.images.transforms import D65

ALPHA, BLACK = 0, 4  # kinds of extra channel

_SPOT_COLOR, _COLOR_FILTER = 2, 5
_GRAY, _XYB = 1, 2
_CUSTOM = 2  # a white point or primaries
_WHITE_POINTS = {1: D65, 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}
_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_SIDE = ((9, 1), (13, 1), (18, 1), (30, 1))


@dataclass
class Header:
    width: int
    height: int
    orientation: int = 1
    animated: bool = False
    bits: int = 8
    extra_channels: list[int] = field(default_factory=list)  # their kinds
    premultiplied: bool = False
    lossy: bool = True  # stored as XYB, whatever the original's color space
    gray: bool = False
    tags: ColorTags | None = field(default_factory=ColorTags)  # None: an ICC profile follows


def read_header(codestream: bytes) -> Header:
    bits = Bits(codestream[2:], "little")
    header = Header(*_size(bits))
    if bits.flag():  # all else is the default
        return header
    if bits.flag():
        _read_presentation(bits, header)
    header.bits = _depth(bits)
    bits.read(1)
    for _ in range(_number(bits, (0, 0), (0, 1), (4, 2), (12, 1))):
        _read_extra_channel(bits, header)
    header.lossy = bits.flag()
    if not bits.flag():  # not plain sRGB
        has_profile, space = bits.flag(), _choice(bits)
        if space == _XYB:
            raise NotImplementedError("JPEG XL that is to be shown as XYB")
        header.gray = space == _GRAY
        header.tags = None if has_profile else _color_tags(bits, header.gray)
    return header


def _number(bits: Bits, *forms: tuple[int, int]) -> int:
    """Two bits choose one of four forms, each a count of bits and an offset."""
    count, offset = forms[bits.read(2)]
    return bits.read(count) + offset


def _choice(bits: Bits) -> int:
    return _number(bits, (0, 0), (0, 1), (4, 2), (6, 18))


def _size(bits: Bits) -> tuple[int, int]:
    small = bits.flag()

    def side() -> int:
        return 8 * (bits.read(5) + 1) if small else _number(bits, *_SIDE)

    height, ratio = side(), _RATIOS[bits.read(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _read_presentation(bits: Bits, header: Header) -> None:
    header.orientation = bits.read(3) + 1
    if bits.flag():  # a size to show it at
        _size(bits)
    if bits.flag():  # a preview's size
        in_eighths = ((0, 16), (0, 32), (5, 1), (9, 33))
        forms = in_eighths if bits.flag() else ((6, 1), (8, 65), (10, 321), (12, 1345))
        _number(bits, *forms)
        if not bits.read(3):
            _number(bits, *forms)
    header.animated = bits.flag()
    if header.animated:  # its rate as a fraction, its repeats, and whether it has time codes
        _number(bits, (0, 100), (0, 1000), (10, 1), (30, 1))
        _number(bits, (0, 1), (0, 1001), (8, 1), (10, 1))
        _number(bits, (0, 0), (3, 0), (16, 0), (32, 0))
        bits.read(1)


def _depth(bits: Bits) -> int:
    if not bits.flag():
        return _number(bits, (0, 8), (0, 10), (0, 12), (6, 1))
    float_bits = _number(bits, (0, 32), (0, 16), (0, 24), (6, 1))
    bits.read(4)  # of which these are the exponent
    return float_bits


def _read_extra_channel(bits: Bits, header: Header) -> None:
    if bits.flag():
        header.extra_channels.append(ALPHA)
        return
    kind = _choice(bits)
    header.extra_channels.append(kind)
    _depth(bits)
    _number(bits, (0, 0), (0, 3), (0, 4), (3, 1))  # its subsampling
    bits.read(8 * _number(bits, (0, 0), (4, 0), (5, 16), (10, 48)))  # its name
    if kind == ALPHA:
        header.premultiplied = bits.flag()
    elif kind == _SPOT_COLOR:
        bits.read(64)
    elif kind == _COLOR_FILTER:
        _number(bits, (0, 1), (2, 0), (4, 3), (8, 19))


def _color_tags(bits: Bits, gray: bool) -> ColorTags:
    """Primaries and curves have the codes of ITU-T H.273, but the white point is apart."""
    code = _choice(bits)
    white = _coordinates(bits, 2) if code == _CUSTOM else _WHITE_POINTS[code]
    code = 1 if gray else _choice(bits)
    primaries = _coordinates(bits, 6) if code == _CUSTOM else PRIMARIES[code][2:]
    chromaticities = None if gray else (*white, *primaries)
    if bits.flag():
        return ColorTags(gamma=1e7 / bits.read(24), chromaticities=chromaticities)
    return ColorTags(cicp=(2, _choice(bits)), chromaticities=chromaticities)


def _coordinates(bits: Bits, count: int) -> tuple[float, ...]:
    """In millionths, with the sign in the lowest bit."""
    forms = ((19, 0), (19, 1 << 19), (20, 1 << 20), (21, 1 << 21))
    packed = [_number(bits, *forms) for _ in range(count)]
    return tuple((-(value + 1) // 2 if value & 1 else value // 2) / 1e6 for value in packed)

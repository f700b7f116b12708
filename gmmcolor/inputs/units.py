"""How large a pixel is. A file's own DPI is never used: cameras write 72."""

import math
import re
from dataclasses import dataclass

from gmmcolor.errors import UsageError
from gmmcolor.settings import require

MILLIMETERS = {"nm": 1e-6, "um": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
# Not 1,200: its comma could be a decimal or thousands.
_AMOUNT = r"\s*(\d*\.?\d+(?:e[-+]?\d+)?|\d+,(?!\d{3}\D)\d+|0,\d+)\s*([a-z]+)"
_MICRO = str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}", "uu")


@dataclass(frozen=True)
class Units:
    """One of the two, or neither."""

    pixel_mm: float | None = None
    reference: tuple[str, float] | None = None  # a class, and its largest object's area in mm²

    def __bool__(self) -> bool:
        return bool(self.pixel_mm or self.reference)


def parse_units(dpi: float | None, pixel_size: str | None, reference: str | None) -> Units:
    given = [option for option in (dpi, pixel_size, reference) if option is not None]
    require(len(given) <= 1, "give only one of --dpi, --pixel-size and --reference")
    if dpi is not None:
        require(1e-9 < dpi < 1e12, f"--dpi must be above 0, not {dpi}")
        return Units(MILLIMETERS["in"] / dpi)
    if pixel_size is not None:
        return Units(_amount(str(pixel_size), 1, "--pixel-size takes a length such as 0.1mm"))
    if reference is not None:
        name, _, area = str(reference).rpartition("=")
        usage = "--reference takes a class and its area, such as card=6cm2"
        require(name.strip(), f"{usage}, not {reference!r}")
        return Units(reference=(name.strip(), _amount(area, 2, usage)))
    return Units()


def _amount(text: str, power: int, usage: str) -> float:
    """In millimeters to that power."""
    ending = r"\s*" if power == 1 else r"(?:\^?2|²)\s*"
    match = re.fullmatch(_AMOUNT + ending, text.lower().translate(_MICRO))
    if match and match[2] in MILLIMETERS:
        value = float(match[1].replace(",", ".")) * MILLIMETERS[match[2]] ** power
        if value > 0 and math.log10(value) < 20:
            return value
    raise UsageError(f"{usage}, in {', '.join(MILLIMETERS)}; not {text!r}")

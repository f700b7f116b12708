"""Colors as people type them."""

import re
from contextlib import suppress

from PIL import ImageColor


def parse_color(text: str) -> str | None:
    """Any CSS color, bare hex digits or `r,g,b`, as `#rrggbb`; or None."""
    text = text.strip().lower()
    levels = ",".join(re.split(r"[\s,;]+", text))
    for spelling in ("".join(text.split()), f"#{text}", f"rgb({levels})"):
        with suppress(ValueError):
            return "#" + bytes(ImageColor.getrgb(spelling)[:3]).hex()
    return None

"""One image's main colors, as rows."""

from typing import Any

from gmmcolor.color.names import unique_color_names
from gmmcolor.color.spaces import to_hex
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture
from gmmcolor.models.palette import main_palette

COLUMNS = ("path", "rank", "color", "name", "share")


def palette_rows(
    k: int, space: str, seed: int, source: Source, picture: Picture
) -> list[tuple[Any, ...]]:
    colors, shares = main_palette(picture.count_colors(), k, space, seed)
    entries = zip(map(to_hex, colors), unique_color_names(colors), shares.tolist(), strict=True)
    return [(source.name, rank, *entry) for rank, entry in enumerate(entries, 1)]

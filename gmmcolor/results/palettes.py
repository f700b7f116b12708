"""One image's main colors, as rows."""

from typing import Any

from gmmcolor.color.names import unique_color_names
from gmmcolor.color.spaces import to_hex
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.models.palettes.kmeans import main_palette
from gmmcolor.models.palettes.surfaces import distinct_colors

COLUMNS = ("path", "rank", "color", "name", "share")


def palette_rows(
    k: int | None, space: str, seed: int, source: Source, picture: Picture
) -> list[tuple[Any, ...]]:
    table = picture.count_colors()
    colors, shares = distinct_colors(table) if k is None else main_palette(table, k, space, seed)
    entries = zip(map(to_hex, colors), unique_color_names(colors), shares.tolist(), strict=True)
    return [(source.name, rank, *entry) for rank, entry in enumerate(entries, 1)]

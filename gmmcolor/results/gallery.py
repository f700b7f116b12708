"""Put a report's images in order, and read small versions of them."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array, Ints, slices
from gmmcolor.errors import OutOfMemory, UnreadableImage
from gmmcolor.files.table import Table
from gmmcolor.images.archives import split_archive_path
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import prepared
from gmmcolor.images.reading import open_picture
from gmmcolor.images.sampling import sampled_colors
from gmmcolor.images.source import Origin, read_ahead, reading_order
from gmmcolor.images.writing import label_image
from gmmcolor.inputs.arguments import Arguments
from gmmcolor.model import Model
from gmmcolor.models.blends import color_strip
from gmmcolor.parallel import ordered_map
from gmmcolor.results.labeling import label_pixels
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName
from gmmcolor.views.page import Comparison, ContactSheet, Page
from gmmcolor.views.thumbnails import QUALITY, Tile, fitted_size, tile

T = TypeVar("T")

PER_SHEET = 32  # in plain view
PER_COLOR = 7  # of a pixel model, where every image has some of every cluster
MOST_TILES = 480  # in plain view, over all clusters
PER_STRIP = 48  # images whose colors make a cluster's strip
COMPARISONS = 18
TILE_AREA = 200 * 140
COMPARISON_AREA = 330 * 220
# Folded pictures share this many pixels, which keeps a page of 20,000 under 30 MB. Past the
# count at which they would be too small to recognize, the least typical have only their names.
FOLDED_PIXELS, FOLDED_AREAS, FOLDED_QUALITY = 80_000_000, (56 * 42, 140 * 105), 45
ROWS_AT_ONCE = 16
UNSURE_BELOW = 0.65  # a winning probability


class Gallery:
    def __init__(
        self,
        run: Run,
        model: Model,
        inputs: Arguments,
        rows: Table,
        link: Callable[[str], str] | None,
    ) -> None:
        self._run, self._model, self._inputs, self._rows = run, model, inputs, rows
        self._link = link
        self._shown: set[int] = set()
        self._is_named = isinstance(rows["path"], list)
        names = (name for name in rows["path"] if isinstance(name, str))
        self._many_folders = len({os.path.dirname(name) for name in names}) > 1
        self._folded_area = int(np.clip(FOLDED_PIXELS / len(rows), *FOLDED_AREAS))
        self._pictured_share = min(FOLDED_PIXELS / (FOLDED_AREAS[0] * len(rows)), 1)

    def fill(self, page: Page) -> None:
        in_view = max(min(PER_SHEET, MOST_TILES // len(self._model.names)), 1)
        if "share_0" in self._rows.columns:
            self._fill_by_pixels(page, min(in_view, PER_COLOR))
        else:
            self._fill_by_images(page, in_view)
        page.shown = len(self._shown)

    def excerpt(self, ranked: Ints, most: int) -> ContactSheet:
        """The first few, of images that are all elsewhere on the page."""
        tiles = self._read(ranked[:most], TILE_AREA, self._tile)
        return ContactSheet(list(tiles.values()), [], len(ranked))

    def _fill_by_images(self, page: Page, in_view: int) -> None:
        rows = self._rows
        # The density of the winning cluster alone: an overlap does not make an image typical.
        order = np.argsort(-rows["log_density"] - np.log(rows["probability"]), kind="stable")
        outlier, doubt = rows["outlier"], np.argsort(rows["probability"], kind="stable")
        unsure = (rows["probability"] < UNSURE_BELOW) & ~outlier
        page.outliers = self._sheet(order[outlier[order]][::-1], PER_SHEET)
        page.between = self.excerpt(doubt[unsure[doubt]], PER_SHEET)
        for k, cluster in enumerate(page.clusters):
            own = order[rows["cluster"][order] == k]
            cluster["outliers"] = np.count_nonzero(outlier[own])
            page.sheets.append(self._sheet(own[~outlier[own]], in_view))
            page.strips.append(self._strip(own[~outlier[own]]))

    def _fill_by_pixels(self, page: Page, in_view: int) -> None:
        """A cluster shows the images with most of it, and then the others in which it leads."""
        rows = self._rows
        shares = np.array([rows[f"share_{k}"] for k in range(len(page.clusters))])
        for k, own in enumerate(shares):
            order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
            listed = (np.arange(len(order)) < in_view) | (rows["cluster"][order] == k)
            page.sheets.append(self._sheet(order[listed], in_view))
            page.strips.append(self._strip(order[listed], only=k))
        picks = self._read(_evenly(np.arange(len(rows)), COMPARISONS), COMPARISON_AREA, self._pair)
        page.comparisons = [Comparison(*pair, shares[:, r].tolist()) for r, pair in picks.items()]

    def _sheet(self, ranked: Ints, in_view: int) -> ContactSheet:
        if not self._is_named:
            return ContactSheet([], [], len(ranked))
        first = self._read(ranked[:in_view], TILE_AREA, self._tile)
        pictured = ranked[in_view : round(self._pictured_share * len(ranked))]
        small = self._read(pictured, self._folded_area, partial(self._tile, quality=FOLDED_QUALITY))
        self._shown.update(first, small)
        rest = (row for row in ranked.tolist() if row not in first)
        folded = [small.get(row) or self._named(row, Tile("", "")) for row in rest]
        return ContactSheet(list(first.values()), folded, len(ranked))

    def _strip(self, ranked: Ints, only: int | None = None) -> list[tuple[str, float]]:
        """The colors that the model looks at, in images from the most to the least typical."""

        def colors(row: int, image: Image.Image) -> Array | None:
            try:
                table = sampled_colors(self._subject(image), self._model.recipe.focus == "center")
            except UnreadableImage:  # nothing is left of it at this size
                return None
            return table if only is None else table[self._model.label_colors(table["key"]) == only]

        tables = self._read(_evenly(ranked, PER_STRIP), FOLDED_AREAS[1], colors).values()
        return color_strip([table for table in tables if table is not None])

    def _pair(self, row: int, image: Image.Image) -> tuple[Tile, Tile]:
        labels = label_pixels(self._model, self._subject(image))
        painted = tile(label_image(labels, self._model.colors), "", lossless=True)
        return self._tile(row, image), painted

    def _subject(self, image: Image.Image) -> Picture:
        try:
            return prepared(Picture(image), self._model.recipe)
        except UnreadableImage:  # a thumbnail may be too small to show its card
            return prepared(Picture(image), replace(self._model.recipe, white_balance=""))

    def _tile(self, row: int, image: Image.Image, quality: int = QUALITY) -> Tile:
        return self._named(row, tile(image, "", quality=quality))

    def _named(self, row: int, picture: Tile) -> Tile:
        name = str(self._rows["path"][row])
        link = self._link(name) if self._link and name not in self._inputs.in_memory else ""
        caption = short_name(name)
        if not self._many_folders:
            caption = caption.rpartition("/")[2]
        return replace(picture, caption=caption, link=link)

    def _read(self, chosen: Ints, area: int, use: Callable[[int, Image.Image], T]) -> dict[int, T]:
        """What `use` makes of each row's image at this size, for those that can be read."""

        def some(sources: list[tuple[int, Origin]]) -> dict[int, T]:
            images = ((row, self._image(row, origin, area)) for row, origin in sources)
            return {row: use(row, image) for row, image in images if image is not None}

        names = {row: self._rows["path"][row] for row in chosen.tolist()}
        origins = [
            (row, self._inputs.origin(name)) for row, name in names.items() if isinstance(name, str)
        ]
        origins.sort(key=lambda pair: reading_order(pair[1]))
        step = min(len(origins) // (4 * self._run.jobs) + 1, ROWS_AT_ONCE)
        parts = (
            [(row, read_ahead(origin)) for row, origin in origins[part]]
            for part in slices(len(origins), step)
        )
        made: dict[int, T] = {}
        for part in ordered_map(self._run.threads, some, parts, 2 * self._run.jobs):
            made |= part
            self._run.listener.progress("drawing", len(made), len(chosen))
        return {row: made[row] for row in names if row in made}

    def _image(self, row: int, origin: Origin, area: int) -> Image.Image | None:
        if isinstance(origin, str) and not os.path.isfile(origin):
            return None  # a feature file may list images that are elsewhere
        try:
            with open_picture(origin, self._run.max_pixels, fast=True) as picture:
                return picture.resized(*fitted_size(picture.full_size, area))
        except UnreadableImage:
            return None
        except MemoryError as error:
            raise OutOfMemory(self._rows["path"][row]) from error


def short_name(path: str) -> str:
    """The page gets shared, so it names a file and at most its own folder."""
    split = split_archive_path(path)
    parts = PurePath(*split) if split else PurePath(path)
    return f"{parts.parent.name}/{parts.name}" if parts.parent.name else parts.name


def file_address(page: PathName | None, path: str) -> str:
    """Relative to the page if that is a file, so that both can move together."""
    if split := split_archive_path(path):
        path = split[0]  # a browser cannot open a member
    if page is not None:
        with suppress(ValueError):  # on another drive
            folder = os.path.realpath(Path(page).parent)
            file = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            return quote(os.fsencode(os.path.relpath(file, folder).replace(os.sep, "/")))
    return Path(path).absolute().as_uri()


def _evenly(rows: Ints, most: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]

"""Choose the images that a report shows, and read small versions of them."""

import os
from pathlib import PurePath

import numpy as np
from PIL import Image

from gmmcolor.arrays import Ints
from gmmcolor.errors import OutOfMemory, UnreadableImage
from gmmcolor.files.table import Table
from gmmcolor.images.backdrop import without_backdrops
from gmmcolor.images.picture import Picture
from gmmcolor.images.reading import open_picture
from gmmcolor.images.writing import label_image
from gmmcolor.inputs.arguments import Arguments
from gmmcolor.model import Model
from gmmcolor.results.segmentation import label_pixels
from gmmcolor.runtime.run import Run
from gmmcolor.views.page import Comparison, ContactSheet, Page
from gmmcolor.views.thumbnails import fitted_size, tile

PER_SHEET = 32
PER_COLOR = 7  # of a pixel model, where every image has some of every cluster
MOST_TILES = 480  # over all clusters, which keeps the page to a few megabytes
COMPARISONS = 18
TILE_AREA = 200 * 140
COMPARISON_AREA = 330 * 220
UNSURE_BELOW = 0.65  # a winning probability


class Gallery:
    def __init__(self, run: Run, model: Model, inputs: Arguments, rows: Table) -> None:
        self._run, self._model, self._inputs, self._rows = run, model, inputs, rows
        self._shown: set[int] = set()
        names = (name for name in rows["path"] if isinstance(name, str))
        self._many_folders = len({os.path.dirname(name) for name in names}) > 1

    def fill(self, page: Page) -> None:
        rows, count = self._rows, len(self._model.names)
        each = max(min(PER_SHEET, MOST_TILES // count), 1)
        if "share_0" in rows.columns:
            shares = np.array([rows[f"share_{k}"] for k in range(count)])
            for own in shares:
                richest = np.argsort(-own, kind="stable")[: min(each, PER_COLOR)]
                page.sheets.append(self._sheet(richest[own[richest] > 0], each))
            picks = np.unique(np.linspace(0, len(rows) - 1, COMPARISONS).round().astype(int))
            page.comparisons = [
                self._comparison(row, image, shares[:, row].tolist())
                for row, image in self._images(picks, COMPARISON_AREA)
            ]
        else:
            # The density of the winning cluster alone: an overlap does not make an image typical.
            order = np.argsort(-rows["log_density"] - np.log(rows["probability"]), kind="stable")
            outlier, doubt = rows["outlier"], np.argsort(rows["probability"], kind="stable")
            unsure = (rows["probability"] < UNSURE_BELOW) & ~outlier
            page.outliers = self._sheet(order[outlier[order]][::-1], PER_SHEET)
            page.between = self._sheet(doubt[unsure[doubt]], PER_SHEET)
            order = order[~outlier[order]]
            clusters = rows["cluster"][order]
            page.sheets = [self._sheet(order[clusters == k], each) for k in range(count)]
        page.shown = len(self._shown)

    def _sheet(self, ranked: Ints, most: int) -> ContactSheet:
        images = self._images(ranked[:most], TILE_AREA)
        return ContactSheet([tile(image, self._caption(row)) for row, image in images], len(ranked))

    def _comparison(self, row: int, image: Image.Image, shares: list[float]) -> Comparison:
        labels = label_pixels(
            self._model, without_backdrops(Picture(image), self._model.recipe.ignore)
        )
        painted = tile(label_image(labels, self._model.colors), "", lossless=True)
        return Comparison(tile(image, self._caption(row)), painted, shares)

    def _images(self, chosen: Ints, area: int) -> list[tuple[int, Image.Image]]:
        def read(row: int) -> Image.Image | None:
            name = self._rows["path"][row]
            if not isinstance(name, str):
                return None
            origin = self._inputs.origin(name)
            if isinstance(origin, str) and not os.path.isfile(origin):
                return None  # a feature file may list images that are elsewhere
            try:
                with open_picture(origin, self._run.max_pixels, fast=True) as picture:
                    return picture.resized(*fitted_size(picture.full_size, area))
            except UnreadableImage:
                return None
            except MemoryError as error:
                raise OutOfMemory(name) from error

        rows = chosen.tolist()
        found = zip(rows, self._run.map(read, rows), strict=True)
        images = [(row, image) for row, image in found if image is not None]
        self._shown.update(row for row, _ in images)
        return images

    def _caption(self, row: int) -> str:
        """The page gets shared, so it names a file and at most its own folder."""
        path = PurePath(self._rows["path"][row])
        folder = path.parent.name if self._many_folders else ""
        return f"{folder}/{path.name}" if folder else path.name

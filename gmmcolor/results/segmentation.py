"""One image's labels, areas and objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.color.counts import KEY_MASK, OPAQUE, PIXEL, distinct_keys, pack, unpack
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture, turn_upright
from gmmcolor.images.writing import save_labels
from gmmcolor.model import Model
from gmmcolor.settings import NO_CLASS, Names, listed, require


@dataclass(eq=False)
class Segmentation(Result):
    labels: list[Bytes]  # (H, W) for each image; empty if they were written to `output`
    areas: Table
    objects: Table | None


def joined(parts: list[Segmentation]) -> Segmentation:
    objects = [part.objects for part in parts if part.objects is not None]
    return Segmentation(
        [labels for part in parts for labels in part.labels],
        Table.concatenate([part.areas for part in parts]),
        Table.concatenate(objects) if objects else None,
    )


def label_pixels(model: Model, picture: Picture) -> Bytes:
    """Each pixel's cluster (H, W), upright. One that is mostly transparent has none."""
    labels = np.empty(picture.stored.size[::-1], np.uint8)
    for rows, rgba in picture.srgb_strips():
        keys = rgba.view(PIXEL).ravel() & KEY_MASK
        labels[rows] = model.label_colors(keys).reshape(rgba.shape[:2])
        if picture.stored.mode == "RGBA":
            labels[rows][rgba[..., 3] <= OPAQUE // 2] = NO_CLASS
    if picture.orientation == 1:
        return labels
    return np.array(turn_upright(Image.fromarray(labels), picture.orientation))


@dataclass(frozen=True)
class Segmenter:
    model: Model
    smooth: bool
    min_area: int
    excluded: list[int]
    measured: list[int]
    overlays: bool
    folder: Output | None

    def __call__(self, source: Source, picture: Picture) -> Segmentation:
        model, labels = self.model, label_pixels(self.model, picture)
        rgb = np.empty(0, np.uint8)
        if self.smooth or self.measured or self.overlays:
            rgb = np.asarray(picture.upright())[..., :3]
        if self.smooth:
            from gmmcolor.models.segmentation.smoothing import smooth_labels

            labels = smooth_labels(model.color_probabilities, rgb, labels)
        if self.min_area > 1:
            from gmmcolor.models.segmentation.regions import drop_specks

            labels = drop_specks(labels, len(model.names), self.min_area)
        file = None
        if self.folder:
            file = f"labels/{source.relative}.png"
            save_labels(self.folder.path(file), labels, model.colors)
            if self.overlays:
                from gmmcolor.views.overlay import overlay

                drawn = overlay(Image.fromarray(rgb), labels, model.names, self.excluded)
                path = self.folder.path(f"overlays/{source.relative}.jpg")
                drawn.save(path, quality=90, subsampling=0)
        found = {label: self._objects(source.name, rgb, labels, label) for label in self.measured}
        areas = self._areas(source.name, file, labels)
        if found:
            counts = (found.get(label) for label in range(len(model.names)))
            areas.columns["objects"] = [None if own is None else len(own) for own in counts]
        objects = Table.concatenate(list(found.values())) if found else None
        return Segmentation([] if self.folder else [labels], areas, objects)

    def _areas(self, path: str, file: str | None, labels: Bytes) -> Table:
        names = self.model.names
        pixels = Image.fromarray(labels).histogram()[: len(names)]
        counted = [0 if label in self.excluded else count for label, count in enumerate(pixels)]
        total = sum(counted)
        rows = [
            (path, file, label, name, pixels[label], counted[label] / total if total else None)
            for label, name in enumerate(names)
        ]
        return Table.of_rows(("path", "labels", "cluster", "name", "pixels", "fraction"), rows)

    def _objects(self, path: str, rgb: Bytes, labels: Bytes, label: int) -> Table:
        from gmmcolor.models.segmentation.regions import connected, measure

        model, width = self.model, labels.shape[1]
        positions, regions = connected(labels, label)
        keys = pack(np.ascontiguousarray(rgb).reshape(-1, 3).take(positions, axis=0))
        distinct = distinct_keys(keys)
        by_color = model.color_probabilities(unpack(distinct))[label]
        probabilities = by_color[distinct.searchsorted(keys)]
        measures = measure(positions, regions, width, probabilities)
        count = len(measures["area"])
        heading: dict[str, Any] = {"path": [path] * count, "name": [model.names[label]] * count}
        return Table(heading | {"object": np.arange(1, count + 1)} | measures)


def class_numbers(model: Model, names: Names, option: str) -> list[int]:
    for name in listed(names):
        known = ", ".join(model.names)
        require(name in model.names, f"{option}: the model has no class {name!r}, only {known}")
    return [model.names.index(name) for name in dict.fromkeys(listed(names))]

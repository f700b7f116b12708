"""One image's labels, areas and objects."""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints
from gmmcolor.files.table import Result, Table
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels
from gmmcolor.images.source import Source
from gmmcolor.images.writing import jpeg_bytes, label_bytes
from gmmcolor.inputs.units import Units
from gmmcolor.model import Model
from gmmcolor.results.labeling import count_labels, label_pixels
from gmmcolor.results.objects import ObjectMeter
from gmmcolor.settings import UNKNOWN

UNKNOWN_NOTE_SHARE = 0.01  # of an image


@dataclass(eq=False)
class Segmentation(Result):
    labels: list[Bytes]  # (H, W) for each image; empty if they were written to `output`
    areas: Table
    objects: Table | None
    maps: dict[str, Floats] | None = None  # (H, W) for each class


@dataclass(frozen=True)
class Segmented:
    """What comes back from one image."""

    labels: Bytes | None
    areas: Table
    objects: list[Table]
    files: dict[str, bytes]  # by their paths in the output folder
    notes: list[str]


@dataclass(frozen=True)
class Segmenter:
    """It may be sent to another machine, so it writes nothing itself."""

    model: Model
    meter: ObjectMeter
    units: Units
    smooth: bool
    min_area: int
    excluded: list[int]
    overlays: bool
    makes_files: bool
    returns_labels: bool

    def __call__(self, source: Source, picture: Picture) -> Segmented:
        groups = self.meter.groups
        pixels = packed_pixels(picture) if self.smooth or groups else np.empty(0, np.uint32)
        labels = self._cleaned(label_pixels(self.model, picture), pixels)
        pixel_mm = self._pixel_mm(labels)
        objects = self.meter.tables(source.name, pixels, labels, pixel_mm)
        file = f"labels/{source.relative}.png" if self.makes_files else None
        files = {file: label_bytes(labels, self.model.colors)} if file else {}
        if self.overlays:
            files[f"overlays/{source.relative}.jpg"] = self._overlay(picture, labels, objects)
        counts = count_labels(labels)
        areas = self._areas(source.name, file, counts, objects, pixel_mm)
        notes = [f"no {g.name} found" for g, own in zip(groups, objects, strict=True) if not own]
        if self.units.reference and not pixel_mm:
            notes.append(f"no whole {self.units.reference[0]} found, so sizes in mm are left empty")
        if counts[UNKNOWN] > UNKNOWN_NOTE_SHARE * labels.size:
            notes.append("some colors are unlike every class, and are counted as unknown")
        return Segmented(labels if self.returns_labels else None, areas, objects, files, notes)

    def _cleaned(self, labels: Bytes, pixels: Ints) -> Bytes:
        if self.smooth:
            from gmmcolor.models.segmentation.smoothing import smooth_labels

            rgb = pixels.view(np.uint8).reshape(*pixels.shape, 4)[..., :3]
            labels = smooth_labels(self.model.color_probabilities, rgb, labels)
        if self.min_area > 1:
            from gmmcolor.models.segmentation.regions import drop_specks

            labels = drop_specks(labels, len(self.model.names), self.min_area)
        return labels

    def _pixel_mm(self, labels: Bytes) -> float:
        """0 if it is not known. What is printed on a reference is given to its class."""
        if not self.units.reference:
            return self.units.pixel_mm or 0
        from gmmcolor.models.segmentation.objects import reference_object

        name, area = self.units.reference
        label = self.model.names.index(name)
        card = reference_object(labels, label)
        if card is None:
            return 0
        labels[card] = label
        return float(np.sqrt(area / np.count_nonzero(card)))

    def _areas(
        self, path: str, file: str | None, pixels: list[int], objects: list[Table], pixel_mm: float
    ) -> Table:
        names = dict(enumerate(self.model.names))
        counted = {label: pixels[label] for label in names if label not in self.excluded}
        total = sum(counted.values())
        if pixels[UNKNOWN]:
            names[UNKNOWN] = "unknown"
        rows = [
            (
                path,
                file,
                label,
                name,
                pixels[label],
                counted.get(label, 0) / total if total else None,
            )
            for label, name in names.items()
        ]
        areas = Table.of_rows(("path", "labels", "cluster", "name", "pixels", "fraction"), rows)
        if objects:
            found = {g.classes: len(own) for g, own in zip(self.meter.groups, objects, strict=True)}
            areas.columns["objects"] = [found.get((label,)) for label in names]
        if self.units:
            areas.columns["area_mm2"] = [
                pixels[label] * pixel_mm**2 if pixel_mm else None for label in names
            ]
        return areas

    def _overlay(self, picture: Picture, labels: Bytes, objects: list[Table]) -> bytes:
        from gmmcolor.views.overlay import number_objects, overlay

        drawn = overlay(picture.upright(), labels, self.model.names, self.excluded)
        for table in objects:
            number_objects(drawn, table["x"], table["y"], table["area"])
        return jpeg_bytes(drawn)

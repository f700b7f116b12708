"""Images' labels, areas and objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gmmcolor.arrays import Bools, Bytes, Floats, Ints
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Column, Result, Table
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import packed_pixels
from gmmcolor.images.source import Source
from gmmcolor.images.writing import jpeg_bytes, label_bytes
from gmmcolor.model import Model
from gmmcolor.results.labeling import count_labels, label_pixels
from gmmcolor.results.maps import ClassMaps
from gmmcolor.results.objects import ObjectMeter
from gmmcolor.runtime.pipeline import Images, each_image
from gmmcolor.runtime.run import Run
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import NO_CLASS, UNKNOWN

UNKNOWN_NOTE_SHARE = 0.01  # of an image
SPECKS_NOTE_SHARE = 0.25  # of the pixels that objects could be made of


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
    pixel_mm: float  # 0 if it is not given
    reference: tuple[int, float] | None  # a class, and its largest object's area in mm²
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
        card, pixel_mm = self._scale(labels)
        specimens = labels if card is None else np.where(card, NO_CLASS, labels)
        objects = [self.meter.table(source.name, g, pixels, specimens, pixel_mm) for g in groups]
        file = f"labels/{source.relative}.png" if self.makes_files else None
        files = {file: label_bytes(labels, self.model.colors)} if file else {}
        if self.overlays:
            files[f"overlays/{source.relative}.jpg"] = self._overlay(picture, labels, card, objects)
        counts = count_labels(labels)
        areas = self._areas(source.name, file, counts, objects, pixel_mm)
        notes = list(
            self._notes(counts if card is None else count_labels(specimens), objects, pixel_mm)
        )
        return Segmented(labels if self.returns_labels else None, areas, objects, files, notes)

    def _notes(self, pixels: list[int], objects: list[Table], pixel_mm: float) -> Iterator[str]:
        for group, table in zip(self.meter.groups, objects, strict=True):
            if not table:
                yield f"no {group.name} found"
            area = sum(pixels[label] for label in group.classes)
            if not self.min_area and sum(table["area"]) < (1 - SPECKS_NOTE_SHARE) * area:
                yield f"specks of {group.name} are in its area, but are no objects; see --min-area"
        if self.reference and not pixel_mm:
            name = self.model.names[self.reference[0]]
            yield f"no whole {name} found, so sizes in mm are left empty"
        if pixels[UNKNOWN] > UNKNOWN_NOTE_SHARE * sum(pixels):
            yield "some colors are unlike every class, and are counted as unknown"

    def _cleaned(self, labels: Bytes, pixels: Ints) -> Bytes:
        if self.smooth:
            from gmmcolor.models.segmentation.smoothing import smooth_labels

            rgb = pixels.view(np.uint8).reshape(*pixels.shape, 4)[..., :3]
            labels = smooth_labels(self.model.color_probabilities, rgb, labels)
        if self.min_area > 1:
            from gmmcolor.models.segmentation.regions import drop_specks

            labels = drop_specks(labels, len(self.model.names), self.min_area)
        return labels

    def _scale(self, labels: Bytes) -> tuple[Bools | None, float]:
        """The reference, whose print is given to its class; and a pixel's width in mm, or 0."""
        if not self.reference:
            return None, self.pixel_mm
        from gmmcolor.models.segmentation.objects import reference_object

        label, area = self.reference
        card = reference_object(labels, label)
        if card is None:
            return None, 0
        labels[card] = label
        return card, float(np.sqrt(area / np.count_nonzero(card)))

    def _areas(
        self, path: str, file: str | None, pixels: list[int], objects: list[Table], pixel_mm: float
    ) -> Table:
        names = dict(enumerate(self.model.names))
        counted = {label: pixels[label] for label in names if label not in self.excluded}
        total = sum(counted.values())
        if pixels[UNKNOWN]:
            names[UNKNOWN] = "unknown"
        areas: dict[str, Column] = {
            "path": [path] * len(names),
            "labels": [file] * len(names),
            "cluster": list(names),
            "name": list(names.values()),
            "pixels": [pixels[label] for label in names],
            "fraction": [counted.get(label, 0) / total if total else None for label in names],
        }
        for group, table in zip(self.meter.groups, objects, strict=True):
            heading = "objects" if len(group.classes) == 1 else f"objects_{group.name}"
            earlier = areas.get(heading, [None] * len(names))
            areas[heading] = [
                len(table) if label in group.classes else count
                for label, count in zip(names, earlier, strict=True)
            ]
        if self.meter.has_units:
            areas["area_mm2"] = [pixels[n] * pixel_mm**2 if pixel_mm else None for n in names]
        return Table(areas)

    def _overlay(
        self, picture: Picture, labels: Bytes, card: Bools | None, objects: list[Table]
    ) -> bytes:
        from gmmcolor.views.overlay import Legend, number_objects, overlay

        model = self.model
        legend = Legend(model.names, model.colors, model.weights, self.excluded)
        drawn = overlay(picture.upright(), labels, legend, card)
        for table in objects:
            number_objects(drawn, table["x"], table["y"], table["area"])
        return jpeg_bytes(drawn)


def segment_images(
    run: Run, images: Images, segmenter: Segmenter, folder: Output | None, maps: bool
) -> Segmentation:
    """Pictures are written to the folder as they come. Without one, the labels are kept."""
    model, is_portable = segmenter.model, not segmenter.returns_labels
    task = ImageTask(segmenter, model.recipe, accepts_blank=True, is_portable=is_portable)
    labels, areas, objects, tally = [], [], [], ClassMaps(model.names)
    for source, own in chain.from_iterable(each_image(run, images, task, "labeling")):
        areas.append(own.areas)
        objects += own.objects
        for note in own.notes:
            run.note_file(source.name, note)
        if maps and own.labels is not None:
            tally.add(source.name, own.labels)
        if folder:
            _write(folder, own.files.items())
        elif own.labels is not None:
            labels.append(own.labels)
    if not areas:
        raise run.nothing_read()
    if folder and maps:
        _write(folder, tally.files())
    return Segmentation(
        labels,
        Table.concatenate(areas),
        Table.concatenate(objects) if objects else None,
        tally.frequencies() if maps else None,
    )


def _write(folder: Output, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        folder.path(name).write_bytes(content)

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.color.counts import KEY_MASK, OPAQUE, PIXEL, distinct_keys, pack, unpack
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.files.table_writing import table_format
from gmmcolor.images.finding import Source
from gmmcolor.images.picture import Picture, turn_upright
from gmmcolor.images.writing import save_labels
from gmmcolor.models.model import Model
from gmmcolor.settings import NO_CLASS, RunOptions, listed, require, require_whole
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.pipeline import Job, each_image, with_output_stems
from gmmcolor.workflows.run import PathName, Run, table_files

Names = str | list[str] | tuple[str, ...] | None


@dataclass(eq=False)
class Segmentation(Result):
    labels: list[Bytes]  # (H, W) for each image; empty if they were written to `output`
    areas: Table
    objects: Table | None


def segment(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    smooth: bool = False,
    min_area: int = 0,
    exclude: Names = None,
    objects: Names = None,
    overlays: bool = False,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[RunOptions],
) -> Segmentation:
    """Label every pixel; measure each class's area, and the `objects` of the named classes."""
    origin, model, form = model, as_model(model), table_format(format)
    if model.recipe.kind != "pixels":
        name = "this model" if hasattr(origin, "model") or origin is model else origin
        raise GmmcolorError(
            f"{name} is a per-image or table model ({model.recipe.kind} features) and cannot "
            "label pixels; fit or train one with --features pixels"
        )
    require_whole("--min-area", min_area, 0)
    require(output is not None or not overlays, "overlays=True needs output=")
    excluded, measured = (
        _numbers(model, exclude, "--exclude"),
        _numbers(model, objects, "--objects"),
    )
    require(len(excluded) < len(model.names), "--exclude leaves no class to measure")
    with Run(options) as run:
        run.require_local("segment")
        given = Inputs(run, inputs)
        patterns = ["labels/**/*.png", *table_files(form, "areas", "objects")]
        if overlays:
            patterns.append("overlays/**/*.jpg")
        folder = run.output(output, "segment", patterns)
        images = with_output_stems(given.images("segment"))
        work = _Segmenter(model, smooth, min_area, excluded, measured, overlays, folder)
        batches = each_image(run, images, Job(work, model.recipe, accepts_blank=True), "labeling")
        done = [segmented for batch in batches for _, segmented in batch]
        if not done:
            raise run.nothing_read()
        result = Segmentation(
            [labels for one in done for labels in one.labels],
            Table.concatenate([one.areas for one in done]),
            Table.concatenate([t for one in done if (t := one.objects) is not None])
            if measured
            else None,
        )
        for row in result.areas if measured else ():
            if row["objects"] == 0:
                run.note_file(row["path"], f"no {row['name']} found")
        if folder:
            run.write_tables(folder, form, areas=result.areas, objects=result.objects)
        return run.finish(result)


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
class _Segmenter:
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
            from gmmcolor.models.smoothing import smooth_labels

            labels = smooth_labels(model, rgb, labels)
        if self.min_area > 1:
            from gmmcolor.models.regions import drop_specks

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
        from gmmcolor.models.regions import connected, measure

        model, width = self.model, labels.shape[1]
        positions, regions = connected(labels, label)
        keys = pack(np.ascontiguousarray(rgb).reshape(-1, 3).take(positions, axis=0))
        distinct = distinct_keys(keys)
        by_color = model.probabilities(model.points(unpack(distinct)))[label]
        probabilities = by_color[distinct.searchsorted(keys)]
        measures = measure(positions, regions, width, probabilities)
        count = len(measures["area"])
        heading: dict[str, Any] = {"path": [path] * count, "name": [model.names[label]] * count}
        return Table(heading | {"object": np.arange(1, count + 1)} | measures)


def _numbers(model: Model, names: Names, option: str) -> list[int]:
    for name in listed(names):
        known = ", ".join(model.names)
        require(name in model.names, f"{option}: the model has no class {name!r}, only {known}")
    return [model.names.index(name) for name in dict.fromkeys(listed(names))]

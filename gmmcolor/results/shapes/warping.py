"""Each specimen on the mean shape, with its size and shape scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from gmmcolor.arrays import Bytes
from gmmcolor.files.landmarks.marks import Marks
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.images.writing import save_png
from gmmcolor.inputs.landmarks import marked_shape, require_right_way_up
from gmmcolor.models.shapes.geometry import centroid_size, upside_down
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.models.shapes.warping import Canvas
from gmmcolor.results.shapes.specimens import Locator, Specimen, gray_pyramid

# A person's marks score a little lower than a fit, which seeks the best score.
MARKED_SHARE = 0.8


@dataclass(eq=False)
class Warping(Result):
    images: list[Bytes]  # RGBA (H, W, 4); empty if they were written to `output`
    shapes: Table
    mean_shape: Table


class Warped(NamedTuple):
    specimen: Specimen
    pixels: Bytes | None
    file: str | None
    upside_down_score: float  # of given marks, if their y were read the other way


@dataclass(frozen=True)
class WarpImage:
    locate: Locator
    marks: dict[str, Marks]  # empty, to place the landmarks
    canvas: Canvas
    folder: Output | None

    def __call__(self, source: Source, picture: Picture) -> Warped:
        upright = picture.upright()
        if self.marks:
            specimen, other_way = self._marked(source.name, upright)
        else:
            specimen, other_way = self.locate(source.name, upright), 0
        pixels = self.canvas.warp(upright, specimen.shape)
        if not self.folder:
            return Warped(specimen, pixels, None, other_way)
        file = f"warped/{source.relative}.png"
        save_png(self.folder.path(file), pixels)
        return Warped(specimen, None, file, other_way)

    def _marked(self, path: str, upright: Image.Image) -> tuple[Specimen, float]:
        model, photo = self.locate.model, gray_pyramid(upright)
        shape = marked_shape(self.marks[path], path, *upright.size)
        score = model.placer.score(photo, shape)
        doubt = "low score" if score < MARKED_SHARE * model.least_score else None
        mirrored = model.placer.shapes.pose(shape).mirrored
        specimen = Specimen(path, shape, photo.height, mirrored, score, doubt)
        return specimen, model.placer.score(photo, upside_down(shape, photo.height))


def check_way_up(marks: dict[str, Marks], done: list[Warped]) -> None:
    scores = [(each.specimen.score, each.upside_down_score) for each in done]
    require_right_way_up(marks[done[0].specimen.path], *np.mean(scores, axis=0))


def warping(model: ShapeModel, canvas: Canvas, done: list[Warped]) -> Warping:
    shapes = model.placer.shapes
    rows = [
        (
            specimen.path,
            file,
            *specimen.fit_columns.values(),
            round(centroid_size(specimen.shape), 2),
            *shapes.scores(specimen.shape).round(6).tolist(),
        )
        for specimen, _, file, _ in done
    ]
    modes = [f"mode_{number}" for number in range(1, len(shapes.modes) + 1)]
    header = ("path", "warped", *done[0].specimen.fit_columns, "size", *modes)
    mean = canvas.landmarks.round(2)
    return Warping(
        [each.pixels for each in done if each.pixels is not None],
        Table.of_rows(header, rows),
        Table({"landmark": list(model.labels), "x": mean.real, "y": mean.imag}),
    )

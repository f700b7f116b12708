"""From marked photos to a shape model, its held-out errors, and a picture of its modes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from gmmcolor.arrays import Array
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.landmarks.marks import Marks
from gmmcolor.files.shape_model_file import decode_shape_model, encode_shape_model
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.images.picture import Picture
from gmmcolor.images.source import Source
from gmmcolor.inputs.landmarks import marked_shape, require_right_way_up
from gmmcolor.models.shapes.geometry import landmark_error, span, upside_down
from gmmcolor.models.shapes.model import (
    WRONG_FROM,
    ShapeModel,
    agreement,
    held_out_fits,
    least_score,
)
from gmmcolor.models.shapes.placing import RESOLUTIONS, Placer
from gmmcolor.models.shapes.pyramid import Pyramid
from gmmcolor.models.shapes.warping import Canvas
from gmmcolor.results.shapes.specimens import gray_pyramid
from gmmcolor.runtime.run import Run
from gmmcolor.views.landmarks import modes_sheet

FEWEST_PHOTOS = 3
MODES_DRAWN = 3
DRAWN_SIZE, DRAWN_MARGIN = 520, 0.12


@dataclass(eq=False)
class ShapeTraining(Result):
    model: ShapeModel
    error: float  # the median of the held-out errors
    held_out: Table
    modes: Image.Image


class Example(NamedTuple):
    path: str
    marks: Marks
    photo: Pyramid
    shape: Array


@dataclass(frozen=True)
class ReadExample:
    marks: dict[str, Marks]

    def __call__(self, source: Source, picture: Picture) -> Example:
        marks = self.marks[source.name]
        shape = marked_shape(marks, source.name, *picture.full_size)
        photo = gray_pyramid(picture.upright()).shrunk(span(shape) / RESOLUTIONS[-1].pixels)
        return Example(source.name, marks, photo, shape)


def learn(
    run: Run, examples: list[Example], names: tuple[str, ...], folder: Output | None
) -> ShapeTraining:
    if len(examples) < FEWEST_PHOTOS:
        raise GmmcolorError(
            f"a shape model needs at least {FEWEST_PHOTOS} marked photos, not {len(examples)}; "
            "about fifteen are enough"
        )
    # So that the model depends neither on the order of the photos nor on their folder.
    examples = sorted(examples, key=lambda each: (each.shape.real.tolist(), each.path))
    photos = [each.photo for each in examples]
    marked = np.array([each.shape for each in examples])
    other_way = np.array([upside_down(each.shape, each.photo.height) for each in examples])
    require_right_way_up(examples[0].marks, agreement(photos, marked), agreement(photos, other_way))

    fits = held_out_fits(photos, marked, run.map)
    text = encode_shape_model(
        ShapeModel(Placer.of(photos, marked), names, least_score(fits, marked))
    )
    model = decode_shape_model(text)  # rounded as it is stored, so that both place alike
    rows = []
    for index in sorted(fits, key=lambda index: examples[index].path):
        fit, (path, _, photo, shape) = fits[index], examples[index]
        error = landmark_error(fit.shape, shape)
        rows.append((path, round(error, 3), round(fit.score, 3), bool(model.doubt(fit, photo))))
        if fit.score >= model.least_score and model.placer.are_twins(fit.shape, shape):
            run.note_file(path, "marked on one of a pair, and found on the other when held out")
        elif error > WRONG_FROM:
            run.note_file(path, f"off by over {WRONG_FROM}% when held out (unusual, or mismarked)")
    held_out = Table.of_rows(("path", "error", "score", "doubtful"), rows)
    picture = _modes_picture(model, examples)
    if folder:
        folder.path("model.json").write_bytes(text)
        picture.save(folder.path("modes.png"))
    return ShapeTraining(model, float(np.median(held_out["error"])), held_out, picture)


def _modes_picture(model: ShapeModel, examples: list[Example]) -> Image.Image:
    shapes = model.placer.shapes
    canvas = Canvas(shapes.mean, DRAWN_SIZE, DRAWN_MARGIN)
    total = sum(each.photo.sample(*canvas.sources(each.shape)) for each in examples)
    look = np.full(canvas.inside.shape, 255, np.uint8)
    look[canvas.inside] = np.rint(total / len(examples))
    modes = shapes.modes[:MODES_DRAWN] * span(canvas.landmarks) / span(shapes.mean)
    shares = (shapes.space.variances / shapes.space.variances.sum())[:MODES_DRAWN].tolist()
    return modes_sheet(Image.fromarray(look), canvas.landmarks, modes, shares, model.labels)

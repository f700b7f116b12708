"""From a call's first argument to a shape model."""

import os
from typing import Any, Protocol

from gmmcolor.files.shape_model_file import read_shape_model
from gmmcolor.model import model_file
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, require


class HasShapeModel(Protocol):
    model: ShapeModel


ShapeModelArgument = ShapeModel | HasShapeModel | PathName


def as_shape_model(given: ShapeModelArgument, run: Run) -> ShapeModel:
    model: Any = getattr(given, "model", given)
    if isinstance(model, ShapeModel):
        return model
    is_path = isinstance(model, str | os.PathLike)
    require(is_path, "the first argument is what shapes.train returned, or the path of its model")
    loaded = read_shape_model(model_file(model))
    run.finder.protect(str(model_file(model)))
    return loaded

"""From a call's keywords to a recipe and model options."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Protocol

from gmmcolor.errors import UsageError
from gmmcolor.files.model_file import load, model_file
from gmmcolor.images.backdrop import parse_backdrop
from gmmcolor.models.learning import settle_options
from gmmcolor.models.model import Model
from gmmcolor.settings import (
    DEFAULT_THUMBNAIL,
    FEATURE_KINDS,
    ModelOptions,
    Recipe,
    listed,
    require,
    require_choice,
)
from gmmcolor.workflows.inputs import Inputs
from gmmcolor.workflows.run import Run

SHARES_SPACE = "oklab"


class HasModel(Protocol):
    model: Model


ModelArgument = Model | HasModel | str | os.PathLike[str]


def as_model(given: ModelArgument, run: Run | None = None) -> Model:
    """A model, from itself, from what `fit` or `train` returned, or from its path."""
    model: Any = getattr(given, "model", given)
    if isinstance(model, Model):
        return model
    require(isinstance(model, str | os.PathLike), "the first argument is a model, or its path")
    loaded = load(model)
    if run:  # no output of that run may replace it
        run.finder.protect(str(model_file(model)))
    return loaded


def backdrops(options: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(sorted({parse_backdrop(str(text)) for text in listed(options.get("ignore"))}))


def choose_recipe(
    options: Mapping[str, Any], inputs: Inputs, fixed: Recipe | None = None
) -> Recipe:
    """What the options ask for. A `fixed` recipe, or stored inputs, supply the rest."""
    kind = options.get("features")
    require_choice("--features", kind or "mean", FEATURE_KINDS)
    asked: dict[str, Any] = {
        "kind": kind,
        "space": options.get("space"),
        "ignore": backdrops(options) or None,
        "fast": options.get("fast") or None,
        "size": options.get("size"),
    }
    asked = {name: value for name, value in asked.items() if value is not None}
    if fixed:
        for name, value in asked.items():
            if value != getattr(fixed, name):
                option = "features" if name == "kind" else name
                raise UsageError(f"--init keeps the model's features; leave out --{option}")
        return fixed
    base = inputs.stored.implied_recipe(kind) or Recipe("mean")
    if inputs.stored.has_tables and not inputs.has_images:
        require(not asked.keys() & {"ignore", "fast"}, "--ignore and --fast need images")
    kind = asked.get("kind", base.kind)
    defaults: dict[str, Any] = {
        "space": SHARES_SPACE if kind == "shares" else "rgb",
        "size": (base.size or DEFAULT_THUMBNAIL) if kind == "layout" else 0,
    }
    return replace(base, **(defaults | asked))


def choose_model_options(options: Mapping[str, Any], recipe: Recipe) -> ModelOptions:
    names = (field.name for field in fields(ModelOptions))
    return settle_options(recipe, ModelOptions(**{n: options[n] for n in names if n in options}))

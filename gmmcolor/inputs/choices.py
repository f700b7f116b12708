"""From a call's keywords to a model, and to a kind of features."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Protocol

from gmmcolor.errors import UsageError
from gmmcolor.images.backdrop import parse_backdrop
from gmmcolor.kinds import DEFAULT_KIND, IMAGE_KINDS, kind_class
from gmmcolor.kinds.base import Kind
from gmmcolor.model import Model, load, model_file
from gmmcolor.runtime.run import Run
from gmmcolor.settings import PathName, Recipe, require, require_choice, require_whole

Color = str | tuple[int, int, int]
Backdrops = Color | Iterable[Color] | None

_OPTION_NAMES = {"kind": "features", "focus": "whole-frame", "white_balance": "white-balance"}


class HasModel(Protocol):
    model: Model


ModelArgument = Model | HasModel | PathName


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


def backdrops(given: Backdrops) -> tuple[str, ...]:
    """Each as `border` or `#rrggbb`. Three numbers are one color."""
    colors: list[Any] = [given] if isinstance(given, str) else list(() if given is None else given)
    if any(isinstance(level, Number) for level in colors):
        colors = [colors]
    texts = (each if isinstance(each, str) else ",".join(map(str, each)) for each in colors)
    return tuple(sorted(set(map(parse_backdrop, texts))))


@dataclass(frozen=True)
class FeatureOptions:
    """What a call asks of its features. The rest follows from its inputs, or from a model."""

    features: str | None = None
    space: str | None = None
    ignore: Backdrops = None
    fast: bool = False
    size: int | None = None
    whole_frame: bool = False
    white_balance: str | None = None

    def __post_init__(self) -> None:
        require_choice("--features", self.features or DEFAULT_KIND, tuple(IMAGE_KINDS))
        require_whole("--size", self.size or 0, 0)

    def kind(self, implied: Recipe | None) -> Kind:
        """`implied` is the recipe of the inputs that hold features already."""
        base = implied or Recipe(DEFAULT_KIND)
        chosen = kind_class(self.features or base.kind)
        size = (base.size or chosen.default_size) if chosen.default_size else 0
        defaults: dict[str, Any] = {"space": chosen.default_space, "size": size}
        asked = self._asked
        if implied is None or not chosen.default_focus:
            defaults["focus"] = chosen.default_focus
        elif not implied.focus:  # such features weigh all positions alike
            asked.pop("focus", None)
        return chosen(replace(base, **(defaults | asked)))

    def require_same_as(self, recipe: Recipe) -> None:
        for name, value in self._asked.items():
            if value != getattr(recipe, name):
                option = _OPTION_NAMES.get(name, name)
                raise UsageError(f"--init keeps the model's features; leave out --{option}")

    @property
    def _asked(self) -> dict[str, Any]:
        """As fields of a recipe."""
        asked = {
            "kind": self.features,
            "space": self.space,
            "ignore": backdrops(self.ignore) or None,
            "fast": bool(self.fast) or None,
            "size": None if self.size is None else int(self.size),
            "focus": "frame" if self.whole_frame else None,
            "white_balance": self.white_balance,
        }
        return {name: value for name, value in asked.items() if value is not None}

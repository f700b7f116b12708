"""The kinds of features. Each is one class, and nothing outside asks which one it holds.

This module imports no NumPy, so that `--help` can list them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gmmcolor.settings import Recipe, require_choice

if TYPE_CHECKING:
    from gmmcolor.kinds.base import Kind

DEFAULT_KIND = "mean"
IMAGE_KINDS = {
    "mean": "gmmcolor.kinds.mean:Mean",
    "pixels": "gmmcolor.kinds.pixels:Pixels",
    "shares": "gmmcolor.kinds.shares:Shares",
    "layout": "gmmcolor.kinds.layout:Layout",
}
_TABLE_KINDS = {"table": "gmmcolor.kinds.table:PlainTable"}  # implied by the input, never asked for


def kind_class(name: str) -> type["Kind"]:
    if name not in _TABLE_KINDS:
        require_choice("--features", name, tuple(IMAGE_KINDS))
    module, _, class_name = (IMAGE_KINDS | _TABLE_KINDS)[name].partition(":")
    return getattr(import_module(module), class_name)


def kind_of(recipe: Recipe) -> "Kind":
    return kind_class(recipe.kind)(recipe)

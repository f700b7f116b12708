"""Cluster images by color with Gaussian mixtures.

>>> result = gmmcolor.fit("photos", k=3)
>>> gmmcolor.assign(result.model, "new.jpg")[0]["name"]
'dark green'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.settings import VERSION, Listener

if TYPE_CHECKING:
    from gmmcolor import shapes, video
    from gmmcolor.api.align import align
    from gmmcolor.api.assign import assign
    from gmmcolor.api.cache import cache
    from gmmcolor.api.evaluate import evaluate
    from gmmcolor.api.features import features
    from gmmcolor.api.find import find
    from gmmcolor.api.fit import fit
    from gmmcolor.api.palette import palette
    from gmmcolor.api.report import report
    from gmmcolor.api.segment import segment
    from gmmcolor.api.sort import sort
    from gmmcolor.api.tag import tag
    from gmmcolor.api.train import train
    from gmmcolor.files.table import Table
    from gmmcolor.model import Model, load
    from gmmcolor.models.gaussian.mixture import Mixture

__version__ = VERSION
__all__ = [
    "GmmcolorError",
    "Listener",
    "Mixture",
    "Model",
    "Table",
    "UsageError",
    "align",
    "assign",
    "cache",
    "evaluate",
    "features",
    "find",
    "fit",
    "load",
    "palette",
    "report",
    "segment",
    "shapes",
    "sort",
    "tag",
    "train",
    "video",
]

_HOMES = {
    "Mixture": "models.gaussian.mixture",
    "Model": "model",
    "Table": "files.table",
    "load": "model",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'gmmcolor' has no attribute {name!r}")
    if name in ("shapes", "video"):
        return import_module(f"gmmcolor.{name}")
    return getattr(import_module(f"gmmcolor.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

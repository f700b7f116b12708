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
    from gmmcolor import video
    from gmmcolor.files.model_file import load
    from gmmcolor.files.table import Table
    from gmmcolor.models.gaussian.mixture import Mixture
    from gmmcolor.models.model import Model
    from gmmcolor.workflows.align import align
    from gmmcolor.workflows.assign import assign
    from gmmcolor.workflows.cache import cache
    from gmmcolor.workflows.evaluate import evaluate
    from gmmcolor.workflows.features import features
    from gmmcolor.workflows.fit import fit
    from gmmcolor.workflows.palette import palette
    from gmmcolor.workflows.report import report
    from gmmcolor.workflows.segment import segment
    from gmmcolor.workflows.sort import sort
    from gmmcolor.workflows.train import train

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
    "fit",
    "load",
    "palette",
    "report",
    "segment",
    "sort",
    "train",
    "video",
]

_HOMES = {
    "Mixture": "models.gaussian.mixture",
    "Model": "models.model",
    "Table": "files.table",
    "load": "files.model_file",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'gmmcolor' has no attribute {name!r}")
    if name == "video":
        return import_module("gmmcolor.video")
    return getattr(import_module(f"gmmcolor.{_HOMES.get(name, f'workflows.{name}')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

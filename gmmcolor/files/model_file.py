"""model.json. A model file is data: everything in it is checked before it is used."""

import os
import re
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from gmmcolor.arrays import Floats
from gmmcolor.errors import GmmcolorError, UsageError
from gmmcolor.files.text import escape_bytes, unescape_bytes
from gmmcolor.models.density import Density, FitSummary
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.model import Model
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import MAX_COLUMNS, MAX_COMPONENTS, MAX_K, Recipe

FORMAT = "gmmcolor-model"
FORMAT_VERSION = 2
MAX_BYTES = 256 << 20
LARGEST_NUMBER = 1e100

Vector = list[float]
Matrix = list[list[float]]


class _Version(msgspec.Struct):
    format: str
    format_version: int


class _Vocabulary(msgspec.Struct):
    weights: Vector
    means: Matrix
    covariances: list[Matrix]
    center: Vector
    axes: Matrix


class _LowRank(msgspec.Struct):
    factors: list[Matrix]
    variances: Matrix
    outlier_below: Vector
    shift: int = 0
    flip: bool = False
    rotate: bool = False


class _Isolation(msgspec.Struct):
    centers: Matrix
    counts: Vector
    neighbors: float
    radius: float


class _Document(msgspec.Struct):
    format_version: int
    kind: Literal["mixture", "classifier"]
    features: Recipe
    names: list[str]
    colors: list[str]
    weights: Vector
    means: Matrix
    fit: FitSummary
    covariances: list[Matrix] | None = None
    low_rank: _LowRank | None = None
    classes: list[int] | None = None
    vocabulary: _Vocabulary | None = None
    isolation: _Isolation | None = None


def recipe_fields(recipe: Recipe) -> dict[str, Any]:
    return {name: value for name, value in asdict(recipe).items() if value}


def write_model(path: Path, model: Model) -> None:
    mixture = model.mixture
    document: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "features": recipe_fields(model.recipe),
        "names": [escape_bytes(name) for name in model.names],
        "colors": model.colors,
        "classes": model.classes,
        **_arrays(mixture, "weights", "means"),
    }
    if isinstance(mixture, LayoutMixture):
        moves = {name: getattr(mixture.geometry, name) for name in ("shift", "flip", "rotate")}
        document["low_rank"] = moves | _arrays(mixture, "factors", "variances", "outlier_below")
    else:
        document |= _arrays(mixture, "covariances")
    if words := model.vocabulary:
        parameters = _arrays(words.words, *(field.name for field in fields(Mixture)))
        document["vocabulary"] = parameters | _arrays(words, "center", "axes")
    document["isolation"] = model.isolation
    document["fit"] = model.fit
    encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
    # A line per key keeps the names easy to find and edit.
    lines = [b'  "%s": %s' % (k.encode(), encode(v)) for k, v in document.items() if v is not None]
    text = b"{\n" + b",\n".join(lines) + b"\n}\n"
    if len(text) > MAX_BYTES:
        raise GmmcolorError(f"the model is over {MAX_BYTES >> 20} MB; lower -k, --size or --rank")
    path.write_bytes(text)


def model_file(path: str | os.PathLike[str]) -> Path:
    return Path(path, "model.json") if os.path.isdir(path) else Path(path)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model: a `model.json`, or the folder that holds one."""
    file = model_file(path)
    if not file.exists():
        raise UsageError(f"{file}: no such model file")
    try:
        with file.open("rb") as stream:
            text = b"" if file.stat().st_size > MAX_BYTES else stream.read(MAX_BYTES)
        _require(text, f"it is empty or larger than {MAX_BYTES >> 20} MB")
        text = text.removeprefix(b"\xef\xbb\xbf")  # Notepad adds one when names are edited
        check_version(text, FORMAT, FORMAT_VERSION)
        return _model(msgspec.json.decode(text, type=_Document))
    except (ValueError, OSError, OverflowError, RecursionError) as error:
        raise GmmcolorError(f"{file} is not a usable gmmcolor model: {error}") from None


def check_version(text: bytes, name: str, newest: int) -> None:
    version = msgspec.json.decode(text, type=_Version)
    _require(version.format == name, f"its format is {version.format!r}")
    _require(
        1 <= version.format_version <= newest,
        f"format_version {version.format_version} needs a newer gmmcolor; this reads {newest}",
    )


def _arrays(owner: object, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _model(document: _Document) -> Model:
    recipe, vocabulary, dimensions = document.features, None, 3
    _require((recipe.kind == "shares") == bool(document.vocabulary), "vocabulary is for shares")
    if stored := document.vocabulary:
        words = _mixture(stored, 3)
        count, dimensions = len(words.weights), len(stored.axes)
        center = _array("center", stored.center, count)
        axes = _array("axes", stored.axes, dimensions, count)
        vocabulary = Vocabulary(recipe.space, words, center, axes)
    elif recipe.kind == "table":
        dimensions = len(recipe.columns)
    mixture: Density
    if recipe.kind == "layout" or (recipe.kind == "table" and document.low_rank):
        mixture = _layout_mixture(document)
    else:
        mixture = _mixture(document, dimensions)

    names, colors, classes = document.names, document.colors, None
    count = len(mixture.weights)
    if document.kind == "classifier":
        classes = np.array(document.classes or [], np.intp)
        _require(len(classes) == count, "classes must give the class of every component")
        count = len(set(classes.tolist()))
        _require(classes.min() == 0 and classes.max() == count - 1, "classes must count from 0")
    _require(count <= MAX_K, f"it has more than {MAX_K} clusters")
    _require(len(names) == len(colors) == count, f"it needs {count} names and {count} colors")
    _require(len(set(names)) == count and all(names), "its names must be distinct and not empty")
    _require(all(re.fullmatch("#[0-9a-fA-F]{6}", c) for c in colors), "colors must be #rrggbb")
    own_names = tuple(map(unescape_bytes, names))
    summary = _with_choice(document.fit) if document.format_version == 1 else document.fit
    isolation = None
    if document.isolation:
        _require(isinstance(mixture, Mixture), "isolation does not go with low_rank")
        isolation = _isolation(document.isolation, dimensions)
    return Model(recipe, mixture, own_names, tuple(colors), summary, classes, vocabulary, isolation)


def _with_choice(summary: FitSummary) -> FitSummary:
    """Format 1 chose K by the lowest BIC, and so did not say which it chose."""
    best = min(summary.selection, key=lambda candidate: candidate.bic, default=None)
    selection = (replace(c, chosen=c is best, criterion=c.bic) for c in summary.selection)
    return replace(summary, selection=tuple(selection))


def _isolation(stored: _Isolation, dimensions: int) -> Isolation:
    count = len(stored.counts)
    _require(count <= MAX_COMPONENTS, f"isolation has more than {MAX_COMPONENTS} cells")
    centers = _array("isolation's centers", stored.centers, count, dimensions)
    counts = _array("isolation's counts", stored.counts, count)
    _require(0 <= stored.radius < LARGEST_NUMBER, "isolation's radius is out of range")
    return Isolation(centers, counts, stored.neighbors, stored.radius)


def _weights(values: Vector) -> Floats:
    _require(1 <= len(values) <= MAX_COMPONENTS, f"it needs 1 to {MAX_COMPONENTS} components")
    weights = _array("weights", values, len(values))
    _require(weights.min() > 0 and abs(weights.sum() - 1) < 1e-3, "weights must be > 0, sum 1")
    return weights


def _mixture(stored: _Document | _Vocabulary, dimensions: int) -> Mixture:
    _require(1 <= dimensions <= MAX_COLUMNS, f"it needs 1 to {MAX_COLUMNS} dimensions")
    weights = _weights(stored.weights)
    means = _array("means", stored.means, len(weights), dimensions)
    covariances = _array("covariances", stored.covariances, len(weights), dimensions, dimensions)
    variances = covariances.diagonal(axis1=1, axis2=2)
    _require(variances.min() > 1 / LARGEST_NUMBER, "a covariance is not positive definite")
    correlations = covariances / np.sqrt(variances[:, :, None] * variances[:, None, :])
    _require(np.allclose(correlations, correlations.mT), "a covariance is not symmetric")
    _require(
        np.linalg.eigvalsh(correlations).min() > 1e-15, "a covariance is not positive definite"
    )
    return Mixture(weights, means, covariances)


def _layout_mixture(document: _Document) -> LayoutMixture:
    recipe, stored = document.features, document.low_rank
    if stored is None:
        raise ValueError("a layout model needs low_rank")
    _require(0 <= stored.shift <= recipe.size // 2, "shift is out of range")
    _require(recipe.size or not (stored.flip or stored.rotate), "a table cannot flip or rotate")
    dimensions = 3 * recipe.size**2 or len(recipe.columns)
    geometry = Geometry(dimensions, recipe.size, stored.shift, stored.flip, stored.rotate)
    weights = _weights(document.weights)
    count, length = len(weights), geometry.canvas_length
    rank = max(map(len, stored.factors), default=0)
    _require(rank <= MAX_K, f"its rank is over {MAX_K}")
    factors = _array("factors", stored.factors, count, *((rank, length) if rank else (0,)))
    variances = _array("variances", stored.variances, count, length)
    _require(variances.min() > 1 / LARGEST_NUMBER, "variances must be positive")
    return LayoutMixture(
        weights,
        _array("means", document.means, count, length),
        factors.reshape(count, rank, length),
        variances,
        _array("outlier_below", stored.outlier_below, count),
        geometry,
    )


def _array(name: str, values: Any, *shape: int) -> Floats:
    try:
        array = np.array(values, np.float64)
    except ValueError:
        array = np.empty(())
    _require(array.shape == shape, f"{name} must have the shape {shape}")
    _require((np.abs(array) < LARGEST_NUMBER).all(), f"{name} holds NaN or an absurd number")
    return array


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)

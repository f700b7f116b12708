"""A model as users hold it: a kind of features, a mixture of their points, and named clusters."""

import os
import re
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats, Ints, slices
from gmmcolor.color.counts import unpack
from gmmcolor.color.memo import ColorMemo
from gmmcolor.color.spaces import to_srgb
from gmmcolor.em.moments import best_rows
from gmmcolor.errors import GmmcolorError, system_errors
from gmmcolor.files import mixture_format
from gmmcolor.files.disk import write_whole
from gmmcolor.files.model_file import (
    StoredModel,
    check,
    encode_model,
    is_replaceable,
    read_model,
    recipe_fields,
)
from gmmcolor.files.pixel_format import pixel_sections, read_pixel_sections
from gmmcolor.files.text import escape_bytes, unescape_bytes
from gmmcolor.kinds import kind_of
from gmmcolor.kinds.base import Kind
from gmmcolor.models.density import Density, FitSummary, Scores
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.isolation import Isolation
from gmmcolor.models.segmentation.strangers import Bound
from gmmcolor.models.segmentation.surroundings import Surroundings, cue_table
from gmmcolor.settings import MAX_K, UNKNOWN, PathName, Recipe, require

SCORING_BLOCK = 1 << 17


@dataclass(frozen=True, eq=False)
class Model:
    """In a classifier, `classes` gives each component's class, and a "cluster" is a class."""

    kind: Kind
    mixture: Density
    names: tuple[str, ...]
    colors: tuple[str, ...]
    fit: FitSummary
    classes: Ints | None = None
    isolation: Isolation | None = None
    boundaries: Mixture | None = None  # labels pixels in the mixture's place
    bound: Bound | None = None  # beyond it, a pixel's color is unknown
    surroundings: Surroundings | None = None

    def __repr__(self) -> str:
        return f"<Model: {self._sort} of {self.recipe.kind} features: {', '.join(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def recipe(self) -> Recipe:
        return self.kind.recipe

    @property
    def is_classifier(self) -> bool:
        return self.classes is not None

    @property
    def owners(self) -> Ints:
        """The cluster that each component belongs to."""
        return np.arange(len(self.names)) if self.classes is None else self.classes

    @property
    def weights(self) -> Floats:
        """Each cluster's weight, or each class's prior."""
        return self.by_cluster(self.mixture.weights)

    def save(self, path: PathName) -> None:
        """Write the model, for `load` and for every command.

        path: The file to write, or a folder for `model.json`. Only a model is ever replaced.
        """
        file = model_file(path)
        with system_errors():
            if file.exists() and not is_replaceable(file):
                raise GmmcolorError(f"{file} is not a gmmcolor model; remove it, or save elsewhere")
            write_whole(file, self.to_json())

    def to_json(self) -> bytes:
        return encode_model(
            {
                "kind": self._sort,
                "features": recipe_fields(self.recipe),
                "names": [escape_bytes(name) for name in self.names],
                "colors": self.colors,
                "classes": self.classes,
                **mixture_format.mixture_sections(self.mixture),
                **self.kind.stored(),
                "isolation": self.isolation,
                **pixel_sections(self.boundaries, self.bound, self.surroundings),
                "fit": mixture_format.summary_section(self.fit),
            }
        )

    def balanced_by(self, reference: str) -> "Model":
        """For images corrected until this class, or their `border`, looks as its examples did."""
        colors = list(self.colors)
        if reference != "border":
            known = ", ".join(self.names)
            require(
                reference in self.names,
                f"--white-balance takes border or a class ({known}), not {reference!r}",
            )
            colors.insert(0, colors.pop(self.names.index(reference)))
        elif self.recipe.ignore:  # then the backdrop is none of the classes
            colors = []
        return self.with_recipe(white_balance=reference, class_colors=tuple(colors))

    def with_recipe(self, **changes: Any) -> "Model":
        return replace(self, kind=replace(self.kind, recipe=replace(self.recipe, **changes)))

    def scores(self, points: Array) -> Scores:
        """The mixture's, with isolated points among the outliers."""
        scores = self.mixture.evaluate(points)
        if self.isolation is None:
            return scores
        return replace(scores, outlier=scores.outlier | self.isolation.flags(points))

    def by_cluster(self, per_component: Floats) -> Floats:
        """Rows for components, summed into rows for clusters."""
        if self.classes is None:
            return per_component
        totals = np.zeros((len(self.names), *per_component.shape[1:]))
        for cluster, row in zip(self.classes, per_component, strict=True):
            totals[cluster] += row
        return totals.clip(0, 1)

    def probabilities(self, points: Array) -> Floats:
        """Each cluster's probability (K, N), for rows in the model's coordinates."""
        return self.by_cluster((self.boundaries or self.mixture).evaluate(points).posterior()[0])

    def predict(self, points: Array) -> Ints:
        if len(self.names) == len(self.mixture.weights):
            return self.owners[(self.boundaries or self.mixture).predict(points)]
        return best_rows(self.probabilities(points))

    def color_probabilities(self, rgb: Bytes) -> Floats:
        """Each cluster's probability (K, N), for sRGB colors (N, 3)."""
        return self.probabilities(self.kind.points(rgb))

    def label_colors(self, keys: Ints) -> Bytes:
        """The cluster of each packed color, or UNKNOWN. Each is scored once, then looked up."""
        labels = np.empty(len(keys), np.uint8)
        for block in slices(len(keys), SCORING_BLOCK):
            np.subtract(self._labels_from_1(keys[block]), 1, out=labels[block])
        return labels

    def color_weights(self, table: Array) -> Floats:
        """How much (K + 1,) of a color table's weight each cluster wins; the last is unknown."""
        weights = np.zeros(UNKNOWN + 1)
        for part in (table[block] for block in slices(len(table), SCORING_BLOCK)):
            weights += np.bincount(self.label_colors(part["key"]), part["weight"], len(weights))
        return weights[[*range(len(self.names)), UNKNOWN]]

    def color_shares(self, table: Array) -> Floats:
        """Each cluster's share (K,) of the colors that are known."""
        weights = self.color_weights(table)[:-1]
        return weights / max(weights.sum(), 1)

    @cached_property
    def cues(self) -> Floats:
        """What `surroundings` knows of each color."""
        return cue_table(self.color_probabilities)

    @cached_property
    def _labels_from_1(self) -> ColorMemo:
        twin = replace(self)  # a reference to `self` would keep the table alive in a cycle
        return ColorMemo(lambda keys: 1 + twin._classify(unpack(keys)), np.uint8)

    def _classify(self, rgb: Bytes) -> Ints:
        points = self.kind.points(rgb)
        if self.bound is None:
            return self.predict(points)
        scores = self.mixture.evaluate(points)
        labels = best_rows(self.by_cluster(scores.posterior()[0]))
        centers = 255 * to_srgb(self.mixture.means, self.recipe.space)
        return self.bound.relabel(labels, rgb, scores.outlier, centers, self.owners)

    @property
    def _sort(self) -> str:
        return "classifier" if self.is_classifier else "mixture"


def model_file(path: PathName) -> Path:
    names_folder = os.path.isdir(path) or not os.path.basename(path)
    return Path(path, "model.json") if names_folder else Path(path)


def load(path: PathName) -> Model:
    """Open a model.

    path: A `model.json`, or the folder that holds one.
    """
    return read_model(model_file(path), _restored)


def _restored(stored: StoredModel) -> Model:
    kind = kind_of(stored.get("features", Recipe)).restored(stored)
    mixture = kind.read_mixture(stored)
    count, classes, isolation = len(mixture.weights), None, None
    sort = stored.get("kind", str)
    check(sort in ("mixture", "classifier"), "its kind must be mixture or classifier")
    if sort == "classifier":
        classes = np.array(stored.get("classes", list[int]), np.intp)
        check(len(classes) == count, "classes must give the class of every component")
        count = len(set(classes.tolist()))
        check(classes.min() == 0 and classes.max() == count - 1, "classes must count from 0")
    check(count <= MAX_K, f"it has more than {MAX_K} clusters")

    names, colors = stored.get("names", list[str]), stored.get("colors", list[str])
    check(len(names) == len(colors) == count, f"it needs {count} names and {count} colors")
    check(len(set(names)) == count and all(names), "its names must be distinct and not empty")
    check(all(re.fullmatch("#[0-9a-fA-F]{6}", c) for c in colors), "colors must be #rrggbb")
    if kind.finds_isolated and "isolation" in stored:
        isolation = mixture_format.read_isolation(stored.part("isolation"), len(kind.axes))
    summary = mixture_format.read_summary(stored)
    own_names = tuple(map(unescape_bytes, names))
    model = Model(kind, mixture, own_names, tuple(colors), summary, classes, isolation)
    if not kind.per_pixel:
        return model
    return replace(model, **read_pixel_sections(stored, count, model.is_classifier))

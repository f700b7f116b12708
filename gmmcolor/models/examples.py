"""Labeled data for training and evaluation. Each image falls in one fold, all of it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.counts import OPAQUE, Tally, merge
from gmmcolor.em.points import Points
from gmmcolor.models.learning import color_points
from gmmcolor.models.model import Features, Model, to_points
from gmmcolor.models.shares import Vocabulary
from gmmcolor.settings import Recipe

FOLDS = 4
ALL_FOLDS = range(FOLDS)


class ColorExamples:
    """Pixels: a table of colors for each class and fold."""

    def __init__(self, names: Collection[str] = ()) -> None:
        self.images: dict[str, int] = dict.fromkeys(names, 0)  # in which each class has pixels
        self._tallies: dict[tuple[str, int], Tally] = defaultdict(Tally)

    def add(self, name: str, fold: int, table: Array) -> None:
        if len(table):
            self.images[name] = self.images.get(name, 0) + 1
            self._tallies[name, fold % FOLDS].add(table)

    def size(self, name: str, folds: Collection[int] = ALL_FOLDS) -> float:
        return sum(int(table["weight"].sum()) for table in self._tables(name, folds)) / OPAQUE

    def data(
        self, name: str, folds: Collection[int], recipe: Recipe, vocabulary: Vocabulary | None
    ) -> Points | Array:
        return color_points(merge(self._tables(name, folds)), recipe.space)

    def predictions(self, model: Model, name: str, folds: Collection[int]) -> Floats:
        """How many of a class's pixels go to each of the model's clusters."""
        return (
            np.sum([model.color_weights(table) for table in self._tables(name, folds)], 0) / OPAQUE
        )

    def _tables(self, name: str, folds: Collection[int]) -> list[Array]:
        return [self._tallies[name, fold].total() for fold in folds]


@dataclass(frozen=True)
class RowExamples:
    """One row, or one image's features, for each example."""

    features: Features
    rows: dict[str, Ints]  # of each class

    @property
    def images(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self.rows.items()}

    def select(self, name: str, folds: Collection[int]) -> Features:
        rows = self._rows_in(name, folds)
        if isinstance(self.features, list):
            return [self.features[row] for row in rows]
        return self.features[rows]

    def size(self, name: str, folds: Collection[int] = ALL_FOLDS) -> float:
        return len(self._rows_in(name, folds))

    def data(
        self, name: str, folds: Collection[int], recipe: Recipe, vocabulary: Vocabulary | None
    ) -> Points | Array:
        return to_points(recipe, vocabulary, self.select(name, folds))

    def predictions(self, model: Model, name: str, folds: Collection[int]) -> Floats:
        """How many of a class's examples go to each of the model's clusters."""
        features = self.select(name, folds)
        if not len(features):
            return np.zeros(len(model.names))
        if model.recipe.kind == "pixels" and isinstance(features, list):
            winners = np.array([model.color_shares(table).argmax() for table in features])
        else:
            winners = model.predict(model.points(features))
        return np.bincount(winners, minlength=len(model.names)).astype(np.float64)

    def _rows_in(self, name: str, folds: Collection[int]) -> Ints:
        rows = self.rows[name]
        return rows[np.isin(np.arange(len(rows)) % FOLDS, list(folds))]


Examples = ColorExamples | RowExamples

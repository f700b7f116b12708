"""Labeled data for training and evaluation. Each image falls in one fold, all of it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.color.counts import OPAQUE, Tally, merge, thinned
from gmmcolor.em.points import Observations
from gmmcolor.kinds.base import Features, Kind
from gmmcolor.model import Model
from gmmcolor.models.color_points import color_points

FOLDS = 4
ALL_FOLDS = range(FOLDS)
ENOUGH_COLORS = 200_000  # of a class in a fold, to tell an accuracy to a tenth of a point


class ColorExamples:
    """Pixels: a table of colors for each class and fold."""

    def __init__(self, names: Collection[str] = ()) -> None:
        self.images: dict[str, int] = dict.fromkeys(names, 0)  # in which each class has pixels
        self._tallies: dict[tuple[str, int], Tally] = defaultdict(Tally)

    def add(self, name: str, fold: int, table: Array) -> None:
        if len(table):
            self.images[name] = self.images.get(name, 0) + 1
            self._tallies[name, fold % FOLDS].add(table)

    def thinned(self) -> "ColorExamples":
        """Enough of them for an estimate."""
        fewer = ColorExamples()
        fewer.images = self.images
        for place, tally in self._tallies.items():
            fewer._tallies[place].add(thinned(tally.total(), ENOUGH_COLORS))
        return fewer

    def keep(self, names: list[str]) -> None:
        """Only these classes, in this order."""
        self.images = {name: self.images[name] for name in names}

    def size(self, name: str, folds: Collection[int] = ALL_FOLDS) -> float:
        return sum(int(table["weight"].sum()) for table in self._tables(name, folds)) / OPAQUE

    def observations(self, name: str, folds: Collection[int], kind: Kind) -> Observations:
        return Observations.of(color_points(merge(self._tables(name, folds)), kind.recipe.space))

    def predictions(self, model: Model, name: str, folds: Collection[int]) -> Floats:
        """How many of a class's pixels go to each of the model's clusters, and last to none."""
        weights = [model.color_weights(table) for table in self._tables(name, folds)]
        return np.sum(weights, axis=0) / OPAQUE

    def _tables(self, name: str, folds: Collection[int]) -> list[Array]:
        return [self._tallies[name, fold].total() for fold in folds]


@dataclass(frozen=True)
class RowExamples:
    """One row, or one image's features, for each example."""

    features: Features
    rows: dict[str, Ints]  # of each class
    has_color_tables: bool  # then an image goes to the cluster of most of its pixels

    @property
    def images(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self.rows.items()}

    def thinned(self) -> "RowExamples":
        return self

    def select(self, name: str, folds: Collection[int]) -> Features:
        return self.features[self._rows_in(name, folds)]

    def size(self, name: str, folds: Collection[int] = ALL_FOLDS) -> float:
        return len(self._rows_in(name, folds))

    def observations(self, name: str, folds: Collection[int], kind: Kind) -> Observations:
        return Observations(kind.points(self.select(name, folds)))

    def predictions(self, model: Model, name: str, folds: Collection[int]) -> Floats:
        """How many of a class's examples go to each of the model's clusters, and last to none."""
        features = self.select(name, folds)
        if not len(features):
            return np.zeros(len(model.names) + 1)
        if self.has_color_tables:
            winners = np.array([model.color_shares(table).argmax() for table in features])
        else:
            winners = model.predict(model.kind.points(features))
        return np.bincount(winners, minlength=len(model.names) + 1).astype(np.float64)

    def _rows_in(self, name: str, folds: Collection[int]) -> Ints:
        rows = self.rows[name]
        return rows[np.isin(np.arange(len(rows)) % FOLDS, list(folds))]


Examples = ColorExamples | RowExamples

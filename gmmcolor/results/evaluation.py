"""A model's scores against labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gmmcolor.errors import GmmcolorError
from gmmcolor.files.table import Result, Table
from gmmcolor.inputs.examples import ALL_FOLDS, Examples
from gmmcolor.model import Model
from gmmcolor.models.metrics import adjusted_rand_index, class_scores


@dataclass(eq=False)
class Evaluation(Result):
    """`confusion` has a row for each of `labels`, and a column for each of the model's `names`."""

    labels: list[str]
    names: list[str]
    confusion: list[list[float]]
    accuracy: float | None = None  # for a classifier
    classes: dict[str, dict[str, float | None]] | None = None
    adjusted_rand_index: float | None = None  # for a model from `fit`

    def as_dict(self) -> dict[str, Any]:
        keys = ("accuracy", "classes", "adjusted_rand_index", "confusion", "labels", "names")
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}

    def as_table(self) -> Table:
        """A row per label. The overall score is repeated on each."""
        overall = "adjusted_rand_index" if self.accuracy is None else "accuracy"
        rows = [
            {"label": label, **(self.classes or {}).get(label, {}), overall: getattr(self, overall)}
            | {f"n_{index}": count for index, count in enumerate(counts)}
            for label, counts in zip(self.labels, self.confusion, strict=True)
        ]
        return Table.of_rows(rows[0], [list(row.values()) for row in rows])


def score_model(model: Model, examples: Examples, from_masks: bool) -> Evaluation:
    names, present = list(model.names), examples.images
    labels = names if model.is_classifier else list(present)
    for stranger in present.keys() - set(labels):
        message = f"the model has no class {stranger}, only {', '.join(names)}"
        if from_masks:
            message += "; name the masks' values with --class, as in training"
        raise GmmcolorError(message)
    confusion = np.zeros((len(labels), len(names)))
    for name in present:
        confusion[labels.index(name)] = examples.predictions(model, name, ALL_FOLDS)
    whole = (confusion == np.rint(confusion)).all()  # not so with half-transparent pixels
    result = Evaluation(labels, names, (confusion.astype(int) if whole else confusion).tolist())
    if model.is_classifier:
        result.accuracy = float(np.trace(confusion) / confusion.sum())
        result.classes = dict(zip(names, class_scores(confusion), strict=True))
    else:
        result.adjusted_rand_index = adjusted_rand_index(confusion)
    return result

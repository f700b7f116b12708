"""A model's scores against labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gmmcolor.arrays import Bytes, Floats
from gmmcolor.errors import GmmcolorError
from gmmcolor.files.table import Result, Table
from gmmcolor.images.picture import Picture, strip_rows
from gmmcolor.inputs.examples import ALL_FOLDS, Examples
from gmmcolor.inputs.masked import MaskedImages
from gmmcolor.model import Model
from gmmcolor.models.metrics import accuracy, adjusted_rand_index, class_scores, confusion_matrix
from gmmcolor.results.labeling import label_pixels
from gmmcolor.runtime.run import Run
from gmmcolor.settings import NO_CLASS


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


def score_examples(model: Model, examples: Examples) -> Evaluation:
    counts = {name: examples.predictions(model, name, ALL_FOLDS) for name in examples.images}
    return _scores(model, counts)


def score_masks(run: Run, model: Model, masked: MaskedImages) -> Evaluation:
    """Of the labels that `segment` would give."""
    work = partial(_confusion, model, len(masked.names))
    total, images = np.zeros((len(masked.names), len(model.names) + 1)), 0
    for _, confusion in masked.each(run, work, "labeling"):
        total, images = total + confusion, images + 1
    masked.require_labels(run, images, int(total.sum()))
    counts = dict(zip(masked.names, total, strict=True))
    if masked.reader.classes.from_files:
        counts = {name: row for name, row in counts.items() if row.any()}
    elif model.is_classifier and not counts.keys() <= set(model.names):
        known = ", ".join(model.names)
        raise GmmcolorError(f"the masks' classes are not the model's ({known}); {masked.advice()}")
    return _scores(model, counts)


def _confusion(model: Model, classes: int, picture: Picture, truth: Bytes) -> Floats:
    labels, count = label_pixels(model, picture), len(model.names)
    total = np.zeros((classes, count + 1))
    for rows in strip_rows(*labels.shape[::-1]):
        both = (truth[rows] != NO_CLASS) & (labels[rows] != NO_CLASS)
        guesses = np.minimum(labels[rows][both], count)
        total += confusion_matrix(truth[rows][both], guesses, classes, count + 1)
    return total


def _scores(model: Model, counts: Mapping[str, Floats]) -> Evaluation:
    """`counts` has each label's row of the confusion matrix, with the unknown last."""
    names = list(model.names)
    labels = list(model.names if model.is_classifier else counts)
    confusion = np.zeros((len(labels), len(names) + 1))
    for name, row in counts.items():
        if name not in labels:
            raise GmmcolorError(f"the model has no class {name}, only {', '.join(names)}")
        confusion[labels.index(name)] = row
    if confusion[:, -1].any():
        names.append("unknown")
    confusion = confusion[:, : len(names)]
    whole = (confusion == np.rint(confusion)).all()  # not so with half-transparent pixels
    result = Evaluation(labels, names, (confusion.astype(int) if whole else confusion).tolist())
    if model.is_classifier:
        result.accuracy = accuracy(confusion)
        result.classes = dict(zip(labels, class_scores(confusion), strict=True))
    else:
        result.adjusted_rand_index = adjusted_rand_index(confusion)
    return result
